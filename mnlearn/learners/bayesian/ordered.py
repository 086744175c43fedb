"""Each node's regression where variables have more than two levels."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np
from scipy import sparse, special

from mnlearn.common.types import Floats, Indices, Mask, Singles, Spins
from mnlearn.data import BinaryData
from mnlearn.learners import sum_score
from mnlearn.learners.bayesian import ordered_kernels
from mnlearn.learners.bayesian.kernels import Layout
from mnlearn.learners.bayesian.likelihood import NO_RESIDUALS, Likelihood
from mnlearn.learners.bayesian.pairs import Pairs
from mnlearn.regression.columns import transpose

_BEND_RIDGE = 0.5  # on the square of the score; more would hold strong couplings down
_LEVEL_RIDGE = 9.0  # on a level's term, which is long so that a rare level may take long steps
_ROUGHNESS = np.geomspace(0.15, 5, 7)  # how far levels may stand off a parabola; all equally likely
_UNSEEN = 0.2  # rows added to each level's count
_MOST_LINKED = 256  # missing cells in a row, whose covariance costs their cube; more go without
_HELD = 1 << 22  # numbers that describe missing cells, at once


class OrderedLikelihood(Likelihood):
    """Level l of node i has the log odds z_l × field + its own shape.

    Here z is the score less its mean, in the node's `units`; partners are measured likewise. The
    shape is a parabola plus a term for each level, whose spread is learned from the column's
    counts. A node of two levels has no shape, and the regression that it has in a binary table.

    Attributes
    ----------
    columns, responses : (n, m) codes, with −1 where missing; responses also where skipped.
    scores : (n, most levels) each level's z.
    shapes : (n, shapes, most levels) the shape's terms; their coefficients follow the `terms`'.
    rounding : the variance of a score's error, if its levels were cut from a normal quantity.
    """

    def _read(self, data: BinaryData) -> None:
        codes = data.codes()
        self.columns = self.responses = transpose(codes)
        if selection := self.evidence.selection:
            used = sum_score.unselected(data, selection) != 0
            self.responses = transpose(np.where(used, codes, np.int8(-1)))
        most = self.sizes.max()
        self._real = np.arange(most) < self.sizes[:, None]
        counts = np.array([np.bincount(c + 1, self.weights, most + 1)[1:] for c in self.columns])
        self._shares = (counts + _UNSEEN) * self._real
        self._shares /= self._shares.sum(axis=1, keepdims=True)
        self._even = (2 * np.arange(most) / (self.sizes[:, None] - 1) - 1) * self._real
        self.means = (counts * self._even).sum(axis=1) / counts.sum(axis=1).clip(1e-12)
        self._widest, self.seen = _units(self._even, self._shares), counts.sum(axis=1) + _UNSEEN
        # Gaps move nodes as one.
        self.brake = 2 - self.seen / self.seen.max().clip(self.weights.sum())
        middle = (self._shares * self._even).sum(axis=1, keepdims=True)
        self._variances = (self._shares * (self._even - middle) ** 2).sum(axis=1)
        cuts = special.ndtri(self._shares.cumsum(axis=1).clip(0, 1))
        slopes = np.exp(-(cuts**2) / 2).sum(axis=1) * np.sqrt(2 / np.pi) / (self.sizes - 1)
        self.rounding = self._variances * (self._variances / slopes**2 - 1)
        self._roughness = _roughness(self._even, (counts + _UNSEEN) * self._real)
        self.ridge = np.r_[self.ridge, _BEND_RIDGE, np.full(most, _LEVEL_RIDGE)]
        gaps = (codes < 0).sum(axis=1)
        self._ranges = _ranges(gaps := gaps[gaps > 0], len(codes))  # those rows come first
        self._expected = np.zeros((self.n, len(gaps)), np.float32)
        self.measure_in(self._widest)
        self._expected += self.deviations(slice(None), slice(len(gaps)))

    def measure_in(self, units: Floats) -> None:
        """Take these lengths of score as 1."""
        self._expected *= (self.units / units)[:, None]
        self.units, most = units, self.sizes.max()
        self.scores = (self._even - self.means[:, None]) / units[:, None] * self._real
        levels = self._roughness[:, None, None] * np.sqrt(_LEVEL_RIDGE) * np.eye(most)
        self.shapes = np.concatenate([self.scores[:, None] ** 2, levels], axis=1)
        self.shapes *= (self._real & (self.sizes > 2)[:, None])[:, None]

    def units_for(self, unexplained: Floats) -> Floats:
        """Return `_units` among rows that agree elsewhere, given the variance of z there."""
        share, least = unexplained * self.units**2 / self._variances, 1 / (self.sizes - 1)
        return np.sqrt(least**2 + (self._widest**2 - least**2) * share.clip(0, 1))

    def independent_effects(self) -> Floats:
        """Return the fields' coefficients from which to start: those of independent columns."""
        own = np.r_[0, len(self.terms) : len(self.ridge)]
        design = np.concatenate([self.scores[:, None], self.shapes], axis=1)
        design -= design @ self._shares[..., None]
        weighted = design * (self._shares * (self.weights.sum() + 1))[:, None]
        logs = np.log(np.where(self._real, self._shares, 1))[..., None]
        curvature = weighted @ design.transpose(0, 2, 1) + np.diag(self.ridge[own])
        effects = np.zeros((self.n, len(self.ridge)))
        effects[:, own] = np.linalg.solve(curvature, weighted @ logs)[..., 0]
        return effects

    def deviations(self, nodes: Indices | slice, rows: Mask | slice) -> Singles:
        """Return these nodes' z in these rows, with 0 where missing."""
        table = np.c_[self.scores, np.zeros(self.n)][nodes].astype(np.float32)
        return np.take_along_axis(table, self.columns[nodes][:, rows], axis=1)

    def two_valued(self, nodes: int | slice) -> Spins:
        """Return the responses of binary nodes as ±1 or 0."""
        return (2 * self.responses[nodes] - 1) * (self.responses[nodes] >= 0)

    def expect_gaps(self, pairs: Pairs, theta: Floats) -> None:
        """Take the coefficients from which missing cells are expected."""
        self._shared = pairs.shared(theta)

    def differentiate(
        self, layout: Layout, theta: Floats, curved: Mask, information: Floats
    ) -> Floats:
        """Return the gradient at `theta`, and renew the `information` of the `curved` nodes."""
        gradient = np.zeros(len(theta))
        information[curved.repeat(layout[2][1:] - layout[2][:-1])] = 0
        for part in self._parts(layout):
            arguments = *part, layout, theta, curved, gradient, information, NO_RESIDUALS
            work = partial(self._work, layout, curved, part[2] - part[1])
            self.for_nodes(ordered_kernels.differentiate, work, *arguments)
        return gradient

    def residuals(self, nodes: Indices, layout: Layout, theta: Floats) -> Singles:
        """Return w (z − E[z]) for these nodes, in every row."""
        result = np.empty((len(nodes), len(self.weights)), np.float32)
        flat, unused = np.zeros(self.n, bool), np.zeros(len(theta))
        for part in self._parts(layout):
            ordered_kernels.differentiate(nodes, *part, layout, theta, flat, unused, unused, result)
        return result

    def fit_fields(self, couplings: sparse.csr_array) -> tuple[list[Floats], Floats]:
        """Return the levels' fields that best predict each cell, and the covariates' effects."""
        units, q = sparse.diags_array(self.units), len(self.terms)
        # Without imagined rows, a parabola would all but rule out a far level that the rows lack.
        imagined = _UNSEEN * (self._real - self.sizes[:, None] * self._shares)
        imagined *= (self.sizes > 2)[:, None]
        slopes = np.zeros((self.n, len(self.ridge)))
        slopes[:, 0] = (self.scores * imagined).sum(axis=1)
        slopes[:, q:] = np.einsum("icl,il->ic", self.shapes, imagined)
        effects = self._fit_effects(units @ couplings @ units, slopes)
        fields = effects[:, :1] * self.scores + np.einsum("ic,icl->il", effects[:, q:], self.shapes)
        fields -= (couplings @ self.means)[:, None] * self._even
        own = [row[:size] - row[:size].mean() for row, size in zip(fields, self.sizes, strict=True)]
        return own, effects[:, 1:q] / self.units[:, None]

    def _parts(
        self, layout: Layout
    ) -> Iterator[tuple[ordered_kernels.Rows, int, int, ordered_kernels.Beliefs | None]]:
        """Yield the table, a range of its rows, and what is known of their missing cells."""
        table = self.columns, self.sizes, self.scores, self.shapes, self.terms, self.weights
        rows = *table, self._expected, self.responses
        for start, stop, firsts, corners in self._ranges:
            cells = np.empty(firsts[-1], np.intp), np.empty((firsts[-1], 2))
            beliefs = firsts, *cells, corners, np.zeros(corners[-1]), self._shared
            if firsts[-1]:
                ordered_kernels.believe(rows, start, beliefs, layout)
            yield rows, start, stop, beliefs if self._expected.size else None


def _ranges(gaps: Indices, rows: int) -> list[tuple[int, int, Indices, Indices]]:
    """Cut rows, the first of which have these numbers of gaps, into ranges with their `Beliefs`."""
    links = np.where((gaps > 1) & (gaps <= _MOST_LINKED), gaps**2, 0)
    held = np.cumsum(links + 3 * gaps) // _HELD
    bounds = np.unique([0, *np.flatnonzero(np.diff(held)) + 1, len(held), rows]).tolist()
    return [
        (a, b, np.append(0, gaps[a:b].cumsum()), np.append(0, links[a:b].cumsum()))
        for a, b in pairwise(bounds)
    ]


def _roughness(scores: Floats, counts: Floats) -> Floats:
    """Return the spread of each column's log counts about a parabola, beyond what chance gives."""
    weights = counts / (1 + counts * _ROUGHNESS[:, None, None] ** 2)
    powers = scores[..., None] ** np.arange(3)
    design = np.concatenate([powers, np.log(counts.clip(_UNSEEN))[..., None]], axis=2)
    products = (design * weights[..., None]).swapaxes(2, 3) @ design + 1e-6 * np.eye(4)
    pivots = np.linalg.cholesky(products).diagonal(axis1=2, axis2=3)
    log = np.log(np.where(counts > 0, weights, 1)).sum(axis=2) / 2 - pivots[..., 3] ** 2 / 2
    chances = special.softmax(log - np.log(pivots[..., :3]).sum(axis=2), axis=0)
    return np.exp(np.log(_ROUGHNESS) @ chances)


def _units(scores: Floats, shares: Floats) -> Floats:
    """Return half the typical difference between two rows that differ, E d² / (2 E|d|).

    It puts all couplings on the scale of binary ones, however many levels are rare or absent.
    """
    differences = abs(scores[:, :, None] - scores[:, None])
    first, second = (np.einsum("ia,iab,ib->i", shares, differences**k, shares) for k in (1, 2))
    return second / (2 * first)
