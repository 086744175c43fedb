"""What the iteration adds for ordered columns: units that follow the fit, and rounding.

Levels round the quantity behind a column. Two of its neighbours share what is rounded off, so they
stay coupled without an edge, by about J_ik J_kj times the variance of that error: the *leak*. The
spike of a pair's prior is therefore either 0 or its leak, in a proportion that is learned.
"""

import numpy as np
from scipy import sparse, special

from mnlearn.common.types import Floats, Indices, Mask
from mnlearn.learners.bayesian.ordered import OrderedLikelihood
from mnlearn.learners.bayesian.pairs import Pairs
from mnlearn.learners.bayesian.prior import ORDERED, evidence
from mnlearn.learners.bayesian.propagation import Propagation

_DOUBT = 0.75  # the relative error of a leak, which is derived for normal errors
_LEAKING, _TIGHT = 1.0, 4.0  # imagined pairs without an edge that leak, and that do not
_SHARPEST = 2.0  # an error's variance over the unexplained one; past it, levels are no rounding
_DRIFT = 0.1  # of a unit's logarithm, at which all units are renewed


class OrderedPropagation(Propagation):
    """The iteration over an `OrderedLikelihood`."""

    likelihood: OrderedLikelihood
    slab = ORDERED
    _leak: Floats
    _leaking = _LEAKING / (_LEAKING + _TIGHT)

    def replace(self, kept: Mask, first: Indices, second: Indices) -> None:
        """Change the pairs. New ones have no leak yet."""
        self._leak = np.r_[self._leak[kept] if kept.any() else [], np.zeros(len(first))]
        super().replace(kept, first, second)

    def _evidence(self) -> Floats:
        a, b, leak = self.precision, self.shift, self._leak
        doubt, share = (_DOUBT * leak) ** 2, self._leaking
        shrink = 1 / (1 + a * doubt)
        log = (shrink * (2 * b * leak + b * b * doubt - a * leak**2) + np.log(shrink)) / 2
        self._if_leak = shrink * (leak + b * doubt), shrink * doubt
        self._chance = special.expit(log + special.logit(share))  # of a leak, given no edge
        spike = np.logaddexp(log + np.log(share), np.log1p(-share))
        return evidence(a, self.sign * b, self.slab, spike)

    def leaks(self) -> Floats:
        """Return the part of each pair's mean that is no edge."""
        return self.shares[:, 0] * self._chance * self._if_leak[0]

    def _match(self, mean: Floats, variance: Floats) -> float:
        leaks, (size, doubt) = self.leaks(), self._if_leak
        square = self.shares[:, 0] * self._chance * (size**2 + doubt)
        gap = super()._match(mean + leaks, variance + square - leaks * (leaks + 2 * mean))
        unexplained = self.information[self.layout[2][:-1]] / self.likelihood.seen + 1e-9
        self._expect_leaks(mean, mean + leaks, unexplained)
        return np.inf if self._renew_units(unexplained) else gap

    def _expect_leaks(self, edges: Floats, couplings: Floats, unexplained: Floats) -> None:
        """Take a Newton step for the proportion, and find each leak by its strongest paths.

        Those are picked out by a sum of cubes. Many weak paths are as well explained by an edge.
        """
        share, pairs = self._leaking, self.pairs
        slopes = self.shares[:, 0] * (self._chance - share) / (share * (1 - share))
        slope = slopes.sum() + _LEAKING / share - _TIGHT / (1 - share)
        curvature = slopes @ slopes + _LEAKING / share**2 + _TIGHT / (1 - share) ** 2
        self._leaking += min(max(slope / curvature, -share), 1 - share) / 2

        error = self.likelihood.rounding / self.likelihood.units**2
        error *= np.minimum(_SHARPEST * unexplained / error, 1) ** 3
        near, far = pairs.coefficients(0.0, edges), pairs.coefficients(0.0, couplings)
        paths = _cubes(pairs, near * error[pairs.partner]) @ _cubes(pairs, far)
        self._leak = np.add(*np.cbrt(paths[pairs.owner, pairs.partner][pairs.ends])) / 2

    def _renew_units(self, unexplained: Floats) -> bool:
        """Measure the columns by what the fit leaves of them, if that has changed much."""
        likelihood, pairs = self.likelihood, self.pairs
        units = likelihood.units_for(unexplained)
        factors, q = likelihood.units / units, len(likelihood.terms)
        if abs(np.log(factors)).max() < _DRIFT:
            return False
        likelihood.measure_in(units)
        powers = np.r_[np.ones(q), 2, np.zeros(len(likelihood.ridge) - q - 1)]
        both = factors[pairs.first] * factors[pairs.second]
        for values in (self.theta, self.site_mean):
            values /= pairs.coefficients(factors[:, None] ** powers, both)
        self.site_precision[pairs.ends] *= both**2
        self._leak /= both
        self.covariance *= factors
        self.covariance *= factors[:, None]
        self._curved_at = self.theta + 1  # so that every node is stale
        return True


def _cubes(pairs: Pairs, values: Floats) -> Floats | sparse.csr_array:
    """Return the cubes of these coefficients as a matrix, a dense one if many pairs are fitted."""
    cubes, shape = values * values * values, (pairs.n, pairs.n)
    if 10 * len(pairs) < pairs.n**2:
        return sparse.csr_array((cubes, pairs.partner, pairs.starts), shape)
    matrix = np.zeros(shape)
    matrix[pairs.owner, pairs.partner] = cubes
    return matrix
