"""The columns that belong to a network, where a table also has columns that relate to nothing.

Such columns would drown a prior that is learned from all pairs alike. So the pairs within the
*core* learn one prior, and all other pairs another.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import special

from mnlearn.common.types import Floats, Indices, Mask, Singles
from mnlearn.learners.bayesian.likelihood import Likelihood
from mnlearn.learners.bayesian.prior import Prior, Slab

_STEP, _BINS = 0.125, 64  # of a correlation's |z|
_EDGES = np.r_[_STEP * np.arange(_BINS), np.inf]
_SPREADS = np.hypot(1, [0, 1.5, 3, 6, 12])  # of z within the core; the first is that of noise
_CHANCES = -2 * np.diff(special.ndtr(-_EDGES / _SPREADS[:, None]))  # (spreads, bins)
_EXCESS = np.r_[(_EDGES[:-1] + _STEP / 2) ** 2 - 1, 0]  # of each bin's z² over that of noise
_LARGEST_CORE = 0.9  # as a share of the columns
_SILENT = 0.04  # the most mean excess outside the core, as a share of that within
_ROUNDS, _EM_STEPS = 20, 30
_CELLS = 1 << 20  # of z held at once


def membership(likelihood: Likelihood, covariance: Singles, free: Mask) -> Floats:
    """Return each column's probability of being in the core; 1 for all `free` ones if none is out.

    An isolated column is independent of every other, so plain correlations can tell. Their z is
    standard normal, unless both columns are in the core: there it follows a learned mixture.
    """
    nodes, result = np.flatnonzero(free), free.astype(float)
    n = len(nodes)
    if n < 3:
        return result
    bins = _binned_z(likelihood, covariance, nodes)
    overall = np.array([np.bincount(row, minlength=_BINS + 1) for row in bins])
    core = overall[:, int(-special.ndtri(1 / n**2) / _STEP) + 1 : _BINS].sum(axis=1) > 0
    for _ in range(_ROUNDS):
        if core.all() or not core.any():
            return result
        counts = np.array([np.bincount(row[core], minlength=_BINS + 1) for row in bins])
        gains, size = _gains(counts, core), core.sum()
        odds = gains + np.log((size - core + 1) / (n - size + core))
        if np.array_equal(odds > 0, core):
            break
        core = odds > 0
    # Every size of core is as likely as any other, and so is every choice of that many columns.
    size, undivided = core.sum(), _gains(overall).sum() / 2
    gain = gains[core].sum() / 2 + special.betaln(size + 1, n - size + 1)
    if gain <= undivided or not _stands_out(bins, core):
        return result
    redundancy = _redundancy(covariance[np.ix_(nodes[core], nodes[core])])
    result[nodes] = 0
    result[nodes[core]] = special.expit(gains[core] / redundancy + np.log(size / (n - size)))
    return result * np.sqrt(special.expit(max(gain, -30)))  # all may be noise; a pair has two ends


def _stands_out(bins: NDArray[np.uint8], core: Mask) -> bool:
    """Whether the other columns are many and silent. Merely weaker ones gain from one prior."""
    if not 1 < core.sum() <= _LARGEST_CORE * len(core):
        return False
    whole, within = (sum(_EXCESS[row].sum() for row in b) for b in (bins, bins[core][:, core]))
    pairs, core_pairs = (k * (k - 1) for k in (len(core), core.sum()))
    return bool((whole - within) / (pairs - core_pairs) < _SILENT * within / core_pairs)


def _redundancy(covariance: Singles) -> Singles:
    """Return how many times over each column's correlations say the same thing.

    Noise that happens to follow one item of a scale follows all the others too.
    """
    spread = np.sqrt(covariance.diagonal()) + 1e-6
    correlation = covariance / np.outer(spread, spread)
    np.fill_diagonal(correlation, 0)
    repeated = np.einsum("ij,ij->i", correlation @ correlation, correlation)
    return 1 + (repeated / ((correlation**2).sum(axis=1) + 1e-12)).clip(0)


def _gains(counts: Indices, core: Mask | slice = slice(None)) -> Floats:
    """Return the log Bayes factor of each row of counts: the `core` rows' mixture against noise."""
    counts, shares = counts[:, :_BINS], np.full(len(_SPREADS), 1 / len(_SPREADS))
    pooled = counts[core].sum(axis=0) / 2
    for _ in range(_EM_STEPS):
        shares = shares * (_CHANCES @ (pooled / (shares @ _CHANCES))) + 1 / len(shares)
        shares /= shares.sum()
    return counts @ np.log(shares @ _CHANCES / _CHANCES[0])


def _binned_z(likelihood: Likelihood, covariance: Singles, nodes: Indices) -> NDArray[np.uint8]:
    """Return the bin of each correlation's |z|, and `_BINS` on the diagonal.

    Skewed columns coincide by chance far more often than a normal law says, so z is the root of
    the deviance of a Poisson count that has the skewness of their product.
    """
    weights, evidence, seen = likelihood.weights, likelihood.evidence, likelihood.seen[nodes]
    rows, spread = weights.sum(), np.sqrt(covariance.diagonal()[nodes]) + 1e-6
    roots = np.sqrt(rows / weights.clip(1e-12)).astype(np.float32)
    cubes = [(block * block * block) @ roots[part] for part, block in likelihood.residual_blocks()]
    skewness = np.sum(cubes, axis=0)[nodes] / spread**3
    bins = np.empty((len(nodes), len(nodes)), np.uint8)
    for part in np.array_split(np.arange(len(nodes)), len(nodes) ** 2 // _CELLS + 1):
        correlation = covariance[np.ix_(nodes[part], nodes)] / np.outer(spread[part], spread)
        excess = (correlation * np.outer(skewness[part], skewness)).astype(float).clip(-1)
        excess[abs(excess) < 1e-4] = 1e-4
        deviance = 2 * (special.xlog1py(1 + excess, excess) - excess) / excess**2
        if evidence.effects is not None:
            deviance /= evidence.effects[np.ix_(nodes[part], nodes)] / evidence.inflation
        deviance *= np.maximum.outer(seen[part], seen)  # exact where people break off
        bins[part] = np.minimum(abs(correlation) * np.sqrt(deviance) / _STEP, _BINS - 1)
    np.fill_diagonal(bins, _BINS)
    return bins


class CorePrior:
    """One `Prior` for the pairs within the core, and one for the rest, if there are any."""

    def __init__(self, membership: Floats, allowed: Mask, slab: Slab) -> None:
        self._membership, self.core = membership, membership > 0
        total = int(np.count_nonzero(allowed)) // 2
        within = int(np.count_nonzero(allowed[self.core] & self.core)) // 2
        self.divided = within < total
        self.priors = [Prior(within, int(self.core.sum()) if self.divided else len(allowed), slab)]
        if self.divided:
            self.priors.append(Prior(total - within, len(allowed), slab, tilted=False))

    def group(self, first: Indices | int, second: Indices) -> Indices:
        """Return the place of each pair's prior in `priors`."""
        return (self.divided & ~(self.core[first] & self.core[second])).astype(np.intp)

    def describe(self, ends: tuple[Indices, Indices], similarity: Floats, required: Mask) -> None:
        """Take the fitted pairs, their sizes of similarity, and which of them must be edges."""
        group = self.group(*ends)
        self._parts = [group == 0, group == 1] if self.divided else [slice(None)]
        self._inside = np.where(required, 1, self._membership[ends[0]] * self._membership[ends[1]])
        for prior, part in zip(self.priors, self._parts, strict=True):
            prior.describe(similarity[part], required[part])

    def start(self, likelihoods: Floats) -> Floats:
        """Return the fitted pairs' shares as if the priors had learned from none of them."""
        shares = np.empty_like(likelihoods)
        for prior, part in zip(self.priors, self._parts, strict=True):
            shares[part] = prior.posterior(likelihoods[part])
        return shares

    def learn(self, likelihoods: Floats, shares: Floats, momentum: float) -> Floats:
        """Improve the pairs' posterior shares, and with them the priors' own."""
        result = np.empty_like(shares)
        for prior, part in zip(self.priors, self._parts, strict=True):
            result[part] = prior.learn(likelihoods[part], shares[part], momentum)
        return result

    def conclude(self, likelihoods: Floats, shares: Floats) -> Floats:
        """Return the final shares. A pair gets the core's prior only as far as it is sure to be in.

        That pays for the selection: a column that is in the core by chance is barely in it.
        """
        result = np.empty_like(shares)
        for prior, part in zip(self.priors, self._parts, strict=True):
            result[part] = prior.conclude(likelihoods[part], shares[part])
        if self.divided:
            within = self._parts[0]
            outer = self.priors[1].posterior(likelihoods[within])
            result[within] = outer + self._inside[within, None] * (result[within] - outer)
        return result
