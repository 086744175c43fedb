"""Expectation propagation between the nodes' regressions and the prior.

Each node keeps a Gaussian over its own coefficients: its likelihood, taken as quadratic, times one
Gaussian *site* for each coupling, which stands for the prior and for the pair's other end.
"""

import numpy as np

from mnlearn.common.types import Floats, Indices, Mask, Singles
from mnlearn.learners.bayesian import determined, kernels
from mnlearn.learners.bayesian.core import CorePrior
from mnlearn.learners.bayesian.likelihood import Likelihood
from mnlearn.learners.bayesian.pairs import Pairs
from mnlearn.learners.bayesian.prior import BINARY, COMPONENTS, LARGEST, Marginals, evidence

_WIDEST_START = 0.03  # variance of a new site; a node's new sites add up to 1 at most
_FIRST_STEPS = 3  # of Newton's method under those sites, before the prior sees a new pair
_DAMPING = 0.6  # the share of its way to the pair's posterior that an end goes in one sweep
_REACH = 0.3  # the most that this may move a coupling or, as an r.m.s. over the rows, a field
_NEWTON_REACH = 0.6  # likewise for a step of the point at which the likelihood is expanded
_FARTHEST = 1.0  # that the peak of a pair's quadratic may lie from its present coupling
_STALE = 0.1  # a node that has moved so far gets new second derivatives
_LEAST_PRECISION = 50  # in judging convergence, or a vague coupling would settle while it drifts
_INCLUSION_SCALE = 5  # standard errors, for which a change of 1 in an inclusion then counts
_KEPT = 0.3  # of the other end's precision stays in a site, however wide the posterior


class Propagation:
    """The state of the iteration over a set of pairs, which may change.

    Attributes
    ----------
    power : that to which each node's likelihood is raised.
    theta : the coefficients at which the likelihood is expanded; see `Pairs`.
    precision, shift : each pair's likelihood from both ends, with all else integrated out, and
        tempered by its design effect.
    shares : each pair's posterior over the prior's components.
    """

    slab = BINARY

    def __init__(
        self,
        likelihood: Likelihood,
        covariance: Singles,
        similarity: Singles,
        prior: CorePrior,
        allowed: Mask,
        required: Mask,
    ) -> None:
        self.likelihood, self.covariance = likelihood, covariance
        self.prior, self._required = prior, required
        self.power, self.similarity = determined.determination(
            likelihood, covariance, similarity, allowed
        )
        none = np.empty(0, np.intp)
        self.pairs = Pairs(none, none, likelihood.n, len(likelihood.ridge))
        self.theta = likelihood.independent_effects().ravel()
        self.site_mean, self.site_precision = np.zeros((2, len(self.theta)))
        self.shares = np.empty((0, COMPONENTS))

    def replace(self, kept: Mask, first: Indices, second: Indices) -> None:
        """Keep some of the pairs, add others, and fit those under a broad Gaussian prior."""
        old, ridge = self.pairs, self.likelihood.ridge
        ends = np.r_[old.first[kept], first], np.r_[old.second[kept], second]
        self.pairs = pairs = Pairs(*ends, old.n, len(ridge))
        sizes = np.diff(pairs.starts)
        self.layout = pairs.starts, pairs.partner, np.r_[0, np.cumsum(sizes**2)]
        self._work = sizes**3 / 3
        self._design_effects = self.likelihood.evidence.relative_effects(*ends)
        self.sign = np.where(self.similarity[ends] < 0, -1.0, 1.0)
        self.prior.describe(ends, abs(self.similarity[ends]).astype(float), self._required[ends])

        def carried(values: Floats, fields: Floats | float, new: Floats | float) -> Floats:
            added = np.broadcast_to(new, (2, len(first)))
            return pairs.coefficients(fields, np.hstack([values[old.ends[:, kept]], added]))

        start = np.maximum(1 / _WIDEST_START, np.maximum(sizes[first], sizes[second]))
        self.site_precision = carried(self.site_precision, np.outer(self.power, ridge), start)
        self.site_mean = carried(self.site_mean, 0.0, 0.0)
        self.theta = carried(self.theta, self.theta[old.fields], 0.0)
        self.information = np.empty(self.layout[2][-1])
        self._curved_at = self.theta + 2 * _STALE  # so that every node is stale
        for _ in range(_FIRST_STEPS):
            self._regress()
        fresh = self.prior.start(self._evidence())[len(pairs) - len(first) :]
        self.shares = np.vstack([self.shares[kept], fresh])

    def sweep(self) -> float:
        """Update the prior, the sites and the nodes; return how far from settled they were."""
        before = self.shares[:, 0]
        self.shares = self.prior.learn(self._evidence(), self.shares)
        mean, variance = self.marginals().moments()
        gap = self._match(self.sign * mean, variance)
        self._regress()
        return max(gap, _INCLUSION_SCALE * abs(self.shares[:, 0] - before).max(initial=0))

    def conclude(self) -> None:
        """Give the pairs their final shares."""
        self.shares = self.prior.conclude(self._evidence(), self.shares)

    def marginals(self) -> Marginals:
        """Return the posteriors of the oriented couplings."""
        return Marginals(self.shares, self.precision, self.sign * self.shift, self.slab)

    def leaks(self) -> Floats:
        """Return the part of each pair's mean that is no edge."""
        return np.zeros(len(self.pairs))

    def stretches(self) -> Floats:
        """Return a factor for each pair's mean: 1, unless its rows bound it on one side only."""
        pairs, marginals = self.pairs, self.marginals()
        power, mean = self.power[pairs.owner], self.sign * marginals.moments()[0]
        edges, ties = marginals.inclusion > 0.5, (power[pairs.ends] > determined.HALF).all(axis=0)
        ridge = self.site_precision / power
        factors = determined.stretches(self.likelihood, pairs, self.theta, ridge, edges & ties)
        factors += determined.strictness(
            self.likelihood, pairs, mean, self.precision, edges & ~ties
        )
        return np.minimum(factors, LARGEST / abs(mean).clip(1, LARGEST))

    def field_shifts(self, change: Floats) -> Floats:
        """Return the r.m.s. shift over the rows that a change of coefficients gives each field."""
        return kernels.field_shifts(
            self.layout, len(self.likelihood.ridge), self.covariance, change
        )

    def _evidence(self) -> Floats:
        return evidence(self.precision, self.sign * self.shift)

    def _regress(self) -> None:
        """Take a Newton step at every node, and find what its rows say of each coupling."""
        pairs, likelihood, theta = self.pairs, self.likelihood, self.theta
        stale = self._distance(theta - self._curved_at) > _STALE
        self._curved_at = np.where(stale[pairs.owner], theta, self._curved_at)
        likelihood.expect_gaps(pairs, theta)
        gradient = likelihood.differentiate(self.layout, theta, stale, self.information)

        power = self.power[pairs.owner]
        ridge = self.site_precision / power
        step, variance = np.empty((2, len(theta)))
        slope = gradient + ridge * (self.site_mean - theta)
        arguments = self.layout, self.information, ridge, slope, step, variance
        likelihood.for_nodes(kernels.solve, self._work, *arguments)
        brake = np.maximum(self._distance(step) / _NEWTON_REACH, likelihood.brake)
        self.theta = theta + step / brake[pairs.owner]

        # Dividing an end's marginal by its site leaves the cavity: the word of that node's rows.
        self._mean, self._variance = (theta + step)[pairs.ends], (variance / power)[pairs.ends]
        site_mean, site_precision = self.site_mean[pairs.ends], self.site_precision[pairs.ends]
        self._precisions = np.maximum(1 / self._variance - site_precision, 1e-9)
        self._shifts = self._mean * (self._precisions + site_precision) - site_mean * site_precision
        # Where the rows are nearly separated, a quadratic would promise gains without end.
        precision, here = np.add(*self._precisions), np.add(*self._mean) / 2
        slope = np.add(*self._shifts) - precision * here
        precision = np.maximum(precision, abs(slope) / _FARTHEST)
        self.precision = precision / self._design_effects
        self.shift = (slope + precision * here) / self._design_effects

    def _match(self, mean: Floats, variance: Floats) -> float:
        """Move the sites so that both ends approach these moments; return the largest gap."""
        pairs, gap = self.pairs, mean - self._mean
        crowd = self.field_shifts(pairs.coefficients(0.0, gap))[pairs.owner[pairs.ends]]
        share = _REACH / np.maximum(np.maximum(abs(gap), crowd), _REACH / _DAMPING)
        target = 1 / (self._variance + share * (variance - self._variance))
        site = np.maximum(target - self._precisions, _KEPT * self._precisions[::-1] + 1)
        total_shift = (self._mean + share * gap) * (site + self._precisions)
        self.site_precision[pairs.ends] = site
        self.site_mean[pairs.ends] = (total_shift - self._shifts) / site
        return float((abs(gap) * np.sqrt(self.precision + _LEAST_PRECISION)).max(initial=0))

    def _distance(self, change: Floats) -> Floats:
        """Measure each node's change. A rare partner's counts in full, though few rows feel it."""
        return np.maximum(self.field_shifts(change), self.pairs.largest(change))
