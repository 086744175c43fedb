"""Score tests for the pairs outside the working set, where there are too many to fit them all."""

import numpy as np

from mnlearn.common.types import Floats, Indices, Mask, Singles
from mnlearn.learners.bayesian.prior import evidence
from mnlearn.learners.bayesian.propagation import Propagation

_CELLS = 1 << 25  # of residuals held at once: 128 MB
_LEAST_Z = 1.0  # of a pair that is worth fitting
_LEAST_ROOM = 12  # new partners for a node in one round; one with more may double their number
_MOST_PARTNERS = 512  # of one node, whose work grows with their cube
_MEAN_PARTNERS = 64  # at most, over all nodes
_Z_GRID, _LOG_GRID = np.linspace(-8, 8, 321), np.linspace(-4, 20, 241)  # of z and ln(precision)


class OutsidePairs:
    """Every outside pair's likelihood, from the residuals of the present fit."""

    def __init__(self, state: Propagation, allowed: Mask) -> None:
        self._state = state
        self._outside = allowed.copy()
        pairs = state.pairs
        self._outside[pairs.first, pairs.second] = self._outside[pairs.second, pairs.first] = False
        self._precision = _both_ends(_information(state), state.power)
        self._z = _both_ends(_scores(state), state.power)
        self._z /= np.sqrt(self._precision)
        worth = state.likelihood.evidence
        if worth.effects is not None:
            self._precision *= worth.inflation / worth.effects
            self._z *= np.sqrt(worth.inflation / worth.effects)

    def candidates(self, kept: Mask) -> tuple[Indices, Indices]:
        """Return the pairs that are among the most promising at both ends, given those `kept`."""
        pairs = self._state.pairs
        degrees = np.bincount(np.r_[pairs.first[kept], pairs.second[kept]], minlength=pairs.n)
        room = np.minimum(degrees.clip(_LEAST_ROOM), _MOST_PARTNERS - degrees).clip(0, pairs.n - 1)
        merit = abs(self._z) * self._outside
        bar = np.array(
            [np.partition(row, -k - 1)[-k - 1] for row, k in zip(merit, room, strict=True)]
        )
        best = merit > bar.clip(_LEAST_Z)[:, None]
        first, second = np.nonzero(np.triu(best & best.T))
        left = max(_MEAN_PARTNERS * pairs.n // 2 - int(kept.sum()), 0)
        chosen = np.argsort(-merit[first, second])[:left]
        return first[chosen], second[chosen]

    def inclusion(self) -> Floats:
        """Return the (n, n) inclusion of the outside pairs, read from a grid of likelihoods."""
        precision = np.exp(_LOG_GRID).repeat(len(_Z_GRID))
        shift = np.tile(_Z_GRID, len(_LOG_GRID)) * np.sqrt(precision)
        likelihoods, prior = evidence(precision, shift, self._state.slab), self._state.prior
        zero = np.array([each.posterior(likelihoods)[:, 0] for each in prior.priors])
        table = np.minimum(1 - zero, 0.5)  # none is taken for an edge
        table = table.reshape(-1, len(_LOG_GRID), len(_Z_GRID))
        result, nodes = np.empty(self._z.shape), np.arange(len(self._z))
        for node, similarity in enumerate(self._state.similarity):
            row = _nearest(_LOG_GRID, np.log(self._precision[node]))
            column = _nearest(_Z_GRID, np.sign(similarity) * self._z[node])
            result[node] = table[prior.group(node, nodes), row, column] * self._outside[node]
        return result


def _scores(state: Propagation) -> Singles:
    """Return the slope of each node's log-likelihood in every coupling."""
    likelihood, n = state.likelihood, state.pairs.n
    scores, count = np.zeros((n, n), np.float32), max(_CELLS // len(likelihood.weights), 1)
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
        ridge = state.site_precision[own] / state.power[node] / weight
        factor = np.linalg.cholesky(overlap[:, pairs.partner[own]] + np.diag(ridge + 1e-4))
        explained = np.linalg.inv(factor).astype(np.float32) @ overlap
        result[node] = weight * (variances - np.einsum("kj,kj->j", explained, explained))
    return result.clip(1e-2, out=result)


def _both_ends(matrix: Singles, power: Floats) -> Singles:
    matrix *= power[:, None]
    return matrix + matrix.T


def _nearest(grid: Floats, values: Singles) -> Indices:
    places = np.rint((values - grid[0]) / (grid[1] - grid[0]))
    return places.clip(0, len(grid) - 1).astype(np.intp)
