"""Score tests for the pairs outside the working set, where there are too many to fit them all."""

from collections.abc import Iterator

import numpy as np
from scipy import linalg

from mnlearn.common.types import Floats, Indices, Mask, Singles
from mnlearn.learners.bayesian.prior import Prior, UnfittedPairs, evidence
from mnlearn.learners.bayesian.propagation import Propagation

_HELD = 1 << 25  # of residuals held at once: 128 MB
_BLOCK = 1 << 18  # pairs that are put into cells at once
_LEAST_Z = 1.0  # of a pair that is worth fitting
_LEAST_ROOM = 12  # new partners for a node in one round; one with more may double their number
_MOST_PARTNERS = 512  # of one node, whose work grows with their cube
_PROMISE = 20  # in z, for which an inclusion of 1 counts in choosing pairs
# Outside pairs are pooled in cells, by oriented z, ln(precision) and the size of similarity.
_GRIDS = np.linspace(-8, 8, 65), np.linspace(-4, 20, 49), np.linspace(0.02, 0.98, 25)
_SHAPE = 2, *map(len, _GRIDS)  # the first axis is the pair's prior


class OutsidePairs:
    """Every outside pair's likelihood, from the residuals of the present fit."""

    def __init__(self, state: Propagation, allowed: Mask) -> None:
        self._state, self._outside = state, allowed.copy()
        precision = _both_ends(_information(state), state.rules.power)
        self._z = _both_ends(_scores(state), state.rules.power)
        self._z /= np.sqrt(precision)
        worth = state.likelihood.evidence
        if worth.effects is not None:
            precision *= worth.inflation / worth.effects
            self._z *= np.sqrt(worth.inflation / worth.effects)
        self._leave_out(state.pairs.first, state.pairs.second)
        self._cells, nodes = precision.view(np.int32), np.arange(len(allowed))
        for rows in np.array_split(nodes, len(nodes) ** 2 // _BLOCK + 1):
            similarity = state.similarity[rows]
            values = np.sign(similarity) * self._z[rows], np.log(precision[rows]), abs(similarity)
            places = state.prior.group(rows[:, None], nodes), *map(_nearest, _GRIDS, values)
            self._cells[rows] = np.ravel_multi_index(places, _SHAPE)

    def candidates(self, kept: Mask, most: int) -> tuple[Indices, Indices]:
        """Return pairs that are among the most promising at both ends: `most` with those `kept`."""
        pairs = self._state.pairs
        degrees = np.bincount(np.r_[pairs.first[kept], pairs.second[kept]], minlength=pairs.n)
        room = np.minimum(degrees.clip(_LEAST_ROOM), _MOST_PARTNERS - degrees).clip(0, pairs.n - 1)
        merit = abs(self._z) * self._outside + _PROMISE * self.inclusion()
        bar = np.array(
            [np.partition(row, -k - 1)[-k - 1] for row, k in zip(merit, room, strict=True)]
        )
        best = merit > bar.clip(_LEAST_Z)[:, None]
        first, second = np.nonzero(np.triu(best & best.T))
        left = max(most - int(kept.sum()), 0)
        chosen = np.argsort(-merit[first, second])[:left]
        self._leave_out(first[chosen], second[chosen])
        return first[chosen], second[chosen]

    def teach(self) -> None:
        """Let the priors learn from these pairs too."""
        for prior, _, pool in self._pools():
            prior.pool = pool

    def inclusion(self) -> Singles:
        """Return the (n, n) inclusion of the outside pairs, of which none is taken for an edge."""
        table = np.zeros(np.prod(_SHAPE), np.float32)
        for prior, cells, pool in self._pools():
            table[cells] = np.minimum(1 - prior.posterior(*pool[:2])[:, 0], 0.5)
        return table[self._cells] * self._outside

    def _leave_out(self, first: Indices, second: Indices) -> None:
        self._outside[first, second] = self._outside[second, first] = False

    def _pools(self) -> Iterator[tuple[Prior, Indices, UnfittedPairs]]:
        """Yield each prior, the cells that hold pairs of it, and those pairs."""
        counts = np.zeros(np.prod(_SHAPE))
        for rows in np.array_split(np.arange(len(self._z)), self._z.size // _BLOCK + 1):
            counts += np.bincount(self._cells[rows][self._outside[rows]], minlength=len(counts)) / 2
        for group, prior in enumerate(self._state.prior.priors):
            places = np.nonzero(counts.reshape(_SHAPE)[group])
            z, log, similarity = (grid[at] for grid, at in zip(_GRIDS, places, strict=True))
            cells = np.ravel_multi_index((group, *places), _SHAPE)
            likelihoods = evidence(np.exp(log), z * np.exp(log / 2), self._state.slab)
            yield prior, cells, UnfittedPairs(likelihoods, similarity, counts[cells])


def _scores(state: Propagation) -> Singles:
    """Return the slope of each node's log-likelihood in every coupling."""
    likelihood, n = state.likelihood, state.pairs.n
    scores, count = np.zeros((n, n), np.float32), max(_HELD // len(likelihood.weights), 1)
    for start in range(0, n, count):
        nodes = np.arange(start, min(start + count, n))
        residuals = likelihood.residuals(nodes, state.layout, state.theta)
        for rows, block in likelihood.centred_blocks():
            scores[start : start + count] += residuals[:, rows] @ block.T
    return scores


def _information(state: Propagation) -> Singles:
    """Return the curvature that goes with `_scores`, without a pass over the rows.

    It is the variance that a node's partners leave unexplained in the other column, as far as
    their sites let them move, and as if all rows weighed the same in the node's regression.
    """
    pairs, covariance = state.pairs, state.covariance
    variances, result = covariance.diagonal().copy(), np.empty_like(covariance)
    for node, weight in enumerate(state.information[state.layout[2][:-1]] + 1e-9):
        own = slice(pairs.fields[node, -1] + 1, pairs.starts[node + 1])
        overlap = covariance[pairs.partner[own]]
        ridge = state.site_precision[own] / state.rules.power[node] / weight
        explained, matrix = overlap, overlap[:, pairs.partner[own]] + np.diag(ridge + 1e-4)
        if len(overlap):
            factor = linalg.cholesky(matrix.T, overwrite_a=True, check_finite=False)
            inverse = linalg.lapack.dtrtri(factor, overwrite_c=True)[0]
            explained = inverse.T.astype(np.float32) @ overlap
        result[node] = weight * (variances - np.einsum("kj,kj->j", explained, explained))
    return result.clip(1e-2, out=result)


def _both_ends(matrix: Singles, power: Floats) -> Singles:
    matrix *= power[:, None]
    return matrix + matrix.T


def _nearest(grid: Floats, values: Singles) -> Indices:
    places = np.rint((values - grid[0]) / (grid[1] - grid[0]))
    return places.clip(0, len(grid) - 1).astype(np.intp)
