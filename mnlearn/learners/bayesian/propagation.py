"""Expectation propagation between the nodes' regressions and the prior.

Each node keeps a Gaussian over its own coefficients: its likelihood, taken as quadratic, times one
Gaussian *site* for each coupling, which stands for the prior and for the pair's other end.
"""

import numpy as np

from mnlearn.common.types import Floats, Indices, Mask, Singles
from mnlearn.learners.bayesian import determined, kernels, sites
from mnlearn.learners.bayesian.core import CorePrior
from mnlearn.learners.bayesian.likelihood import Likelihood
from mnlearn.learners.bayesian.pairs import Pairs
from mnlearn.learners.bayesian.prior import BINARY, COMPONENTS, LARGEST, Marginals, evidence

_WIDEST_START = 0.03  # variance of a new site; a node's new sites add up to 1 at most
_FIRST_STEPS = 3  # of Newton's method under those sites, before the prior sees a new pair
_NEWTON_REACH = 0.6  # the most that a step may move a coupling or, as an r.m.s., a field
_STALE = 0.1  # a node that has moved so far gets new second derivatives
_MOMENTUM = 0.8  # of the prior's shares, which would creep on long after all else has settled
_FADE = 0.85  # of that momentum, at each sweep that ends farther from settled than the one before
_INCLUSION_SCALE = 5  # standard errors, for which a change of 1 in an inclusion then counts


class Propagation:
    """The state of the iteration over a set of pairs, which may change.

    Attributes
    ----------
    rules : the nodes that follow one, and the power to which each node's likelihood is raised.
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
        rules: determined.Rules,
        prior: CorePrior,
        required: Mask,
    ) -> None:
        self.likelihood, self.covariance = likelihood, covariance
        self.prior, self._required = prior, required
        self.similarity, self.rules = similarity, rules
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
        self._powers = self.rules.power[pairs.owner]
        self._design_effects = self.likelihood.evidence.relative_effects(*ends)
        self.sign = np.where(self.similarity[ends] < 0, -1.0, 1.0)
        self.prior.describe(ends, abs(self.similarity[ends]).astype(float), self._required[ends])

        def carried(values: Floats, fields: Floats | float, new: Floats | float) -> Floats:
            added = np.broadcast_to(new, (2, len(first)))
            return pairs.coefficients(fields, np.hstack([values[old.ends[:, kept]], added]))

        start = np.maximum(1 / _WIDEST_START, np.maximum(sizes[first], sizes[second]))
        self.site_precision = carried(self.site_precision, np.outer(self.rules.power, ridge), start)
        self.site_mean = carried(self.site_mean, 0.0, 0.0)
        self.theta = carried(self.theta, self.theta[old.fields], 0.0)
        self.information = np.empty(self.layout[2][-1])
        self._curved_at = self.theta + 2 * _STALE  # so that every node is stale
        for _ in range(_FIRST_STEPS):
            self._regress()
        fresh = self.prior.start(self._evidence())[len(pairs) - len(first) :]
        self.shares = np.vstack([self.shares[kept], fresh])
        self._momentum, self._gap = _MOMENTUM, np.inf

    def sweep(self) -> float:
        """Update the prior, the sites and the nodes; return how far from settled they were."""
        before = self.shares[:, 0]
        self.shares = self.prior.learn(self._evidence(), self.shares, self._momentum)
        mean, variance = self.marginals().moments()
        gap = self._match(self.sign * mean, variance)
        self._regress()
        gap = max(gap, _INCLUSION_SCALE * abs(self.shares[:, 0] - before).max(initial=0))
        self._momentum, self._gap = self._momentum * (_FADE if gap > self._gap else 1), gap
        return gap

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
        mean, edges = self.sign * marginals.moments()[0], marginals.inclusion > 0.5
        kinds = self.rules.firm, self.rules.loose
        firm, loose = (nodes[pairs.first] & nodes[pairs.second] for nodes in kinds)
        ridge, ties = self.site_precision / self._powers, edges & (firm | loose)
        factors = determined.stretches(self.likelihood, pairs, self.theta, ridge, ties)
        strict = determined.strictness(self.likelihood, pairs, mean, self.precision, edges & ~firm)
        return np.minimum(np.maximum(factors, 1 + strict), LARGEST / abs(mean).clip(1, LARGEST))

    def _evidence(self) -> Floats:
        return evidence(self.precision, self.sign * self.shift)

    def _regress(self) -> None:
        """Take a Newton step at every node, and find what its rows say of each coupling."""
        pairs, likelihood, theta = self.pairs, self.likelihood, self.theta
        stale = self._distance(theta - self._curved_at) > _STALE
        self._curved_at = np.where(stale[pairs.owner], theta, self._curved_at)
        likelihood.expect_gaps(pairs, theta)
        gradient = likelihood.differentiate(self.layout, theta, stale, self.information)

        ridge = self.site_precision / self._powers
        step, variance = np.empty(len(theta)), np.empty(len(theta))
        slope = gradient + ridge * (self.site_mean - theta)
        arguments = self.layout, self.information, ridge, slope, step, variance
        likelihood.for_nodes(kernels.solve, lambda: np.diff(pairs.starts) ** 3 / 3, *arguments)
        brake = np.maximum(self._distance(step) / _NEWTON_REACH, likelihood.brake)
        self.theta = theta + step / brake[pairs.owner]

        self._marginals = theta + step, variance / self._powers
        self._cavities, joint = np.empty((2, len(theta))), np.empty((2, len(pairs)))
        sites.divide(*self._ends(), joint)
        joint /= self._design_effects
        self.precision, self.shift = joint[0], joint[1]

    def _match(self, mean: Floats, variance: Floats) -> float:
        """Move the sites so that both ends approach these moments; return the largest gap."""
        pairs = self.pairs
        gaps = pairs.coefficients(0.0, mean - self._marginals[0][pairs.ends])
        crowds = self._distance(gaps, singly=False)[pairs.owner]
        return sites.match(*self._ends(), gaps, crowds, variance, self.precision)

    def _ends(self) -> tuple[Indices, sites.Gaussians, sites.Gaussians, Floats]:
        own = self.site_mean, self.site_precision
        return self.pairs.ends, self._marginals, own, self._cavities

    def _distance(self, change: Floats, singly: bool = True) -> Floats:
        terms = len(self.likelihood.ridge)
        return kernels.distances(self.layout, terms, self.covariance, change, singly)
