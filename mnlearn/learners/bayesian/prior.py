"""A spike at zero and a mixture of normal slabs, whose shares are learned from all pairs.

Couplings are oriented here: a positive one has the sign that the other columns suggest.
A pair's likelihood is exp(shift·J − precision·J² / 2).
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from mnlearn.common.jit import kernel, quick_exp
from mnlearn.common.types import Floats, Mask

_SIZES = 19  # of each sign
LARGEST = 0.05 * 1.3**18  # 5.6, for columns that determine one another


class Slab(NamedTuple):
    """The components, the spike first, and the slab's shares before any pair is seen.

    For each real pair, `lean` more are imagined in the spike, since a tiny slab looks like it.
    """

    centres: Floats
    variances: Floats
    base: Floats
    lean: float

    @classmethod
    def of(cls, least: float, width: float, scale: float, lean: float) -> "Slab":
        """Return normals of this relative `width`, which add up to a Cauchy of this `scale`."""
        sizes = np.geomspace(least, LARGEST, _SIZES)
        centres = np.r_[0, sizes, -sizes]
        spreads = np.maximum(width * abs(centres), 0.3 * least) * (centres != 0)
        base = abs(centres) / (1 + (centres / scale) ** 2)  # each size stands for its interval
        return cls(centres, spreads**2, base / base.sum(), lean)


BINARY = Slab.of(0.05, 0.15, 0.4, lean=0.015)
# Levels resolve smaller couplings, of the size of partial correlations, and those are never alike.
# The spike's leak already takes in tiny ones, and a lean as well would make inclusion run low.
ORDERED = Slab.of(0.025, 0.35, 0.1, lean=0)
COMPONENTS = 1 + 2 * _SIZES
_SPIKE = 1.0 * (BINARY.centres == 0)
_MIRROR = np.r_[0, np.roll(np.arange(1, COMPONENTS), _SIZES)].astype(np.uintp)

_PRIOR_EDGES, _PRIOR_GAPS = 2.0, 3.0  # imagined pairs in the slab and in the spike
_MIRRORED = 0.03  # of each size's count goes to the other sign
_MIRRORING = (1 - _MIRRORED) * np.eye(COMPONENTS) + _MIRRORED * np.eye(COMPONENTS)[_MIRROR]
_STRENGTH = BINARY.centres / (abs(BINARY.centres) + 0.3)  # what similarity may tilt a prior to
_TILT_RIDGE = 1.0  # the tilt has a standard normal prior, cut off at 0
_STEPS = 2  # of learning in each sweep; many would overshoot, as all pairs move at once
_EMPTY_ODDS = 2.0  # prior log odds on a nearly empty network against the learned prior


class Marginals(NamedTuple):
    """Each pair's posterior: its shares of the components, the spike first, and its likelihood."""

    shares: Floats
    precision: Floats
    shift: Floats
    slab: Slab = BINARY

    @property
    def inclusion(self) -> Floats:
        """The probability that the coupling is not zero."""
        return 1 - self.shares[:, 0]

    def components(self) -> tuple[Floats, Floats]:
        """Return the (pairs, components) means and variances."""
        centres, variances = self.slab[:2]
        shrink = 1 / (1 + self.precision[:, None] * variances)
        return shrink * (centres + self.shift[:, None] * variances), shrink * variances

    def moments(self) -> tuple[Floats, Floats]:
        """Return each pair's mean and variance over all components."""
        mean, variance = np.empty(len(self.shares)), np.empty(len(self.shares))
        _moments(*self[:3], self.slab[:2], mean, variance)
        return mean, variance


@kernel(fastmath=True)
def _moments(
    shares: Floats,
    precision: Floats,
    shift: Floats,
    slab: tuple[Floats, Floats],
    mean: Floats,
    variance: Floats,
) -> None:
    centres, variances = slab
    for pair in range(len(shares)):
        first, second = 0.0, 0.0
        for c in range(COMPONENTS):
            shrink = 1 / (1 + precision[pair] * variances[c])
            centre = shrink * (centres[c] + shift[pair] * variances[c])
            first += shares[pair, c] * centre
            second += shares[pair, c] * (centre * centre + shrink * variances[c])
        mean[pair], variance[pair] = first, second - first * first


def evidence(
    precision: Floats, shift: Floats, slab: Slab = BINARY, spike: Floats | float = 0.0
) -> Floats:
    """Return the (pairs, components) marginal likelihoods, each row up to a factor.

    `spike` is the logarithm of the spike's, if that is more than the point 0.
    """
    result = np.empty((len(precision), COMPONENTS))
    result[:, 0] = spike
    _evidence(precision, shift, slab[:2], np.empty(COMPONENTS), result)
    return result


@kernel(fastmath=True)
def _evidence(
    precision: Floats, shift: Floats, slab: tuple[Floats, Floats], scale: Floats, result: Floats
) -> None:
    centres, variances = slab
    for pair in range(len(result)):
        a, b, row = precision[pair], shift[pair], result[pair]
        largest = spike = row[0]
        for c in range(len(row)):
            shrink, centre = 1 / (1 + a * variances[c]), centres[c]
            row[c] = shrink * (b * centre + (b * b * variances[c] - a * centre * centre) / 2)
            scale[c] = np.sqrt(shrink)
        row[0] = spike
        for c in range(len(row)):
            largest = max(largest, row[c])
        for c in range(len(row)):
            root = quick_exp((row[c] - largest) / 2)  # halved, to reach e⁻⁸⁰
            row[c] = scale[c] * root * root


class UnfittedPairs(NamedTuple):
    """Pairs that are not fitted: for each kind its likelihoods, similarity and number."""

    likelihoods: Floats
    similarity: Floats
    counts: Floats


class Prior:
    """A Dirichlet distribution over the shares, learned by collapsed variational Bayes.

    Each pair's prior counts the other pairs alone, so that none vouches for itself. Of the `total`
    pairs, those neither fitted nor in the `pool` count as zeros. A pair's shares are then times
    exp(tilt × likeness × strength), where likeness is the standardised size of its similarity.
    Unless `tilted`, the tilt stays 0: among unrelated columns it would follow chance alone.
    """

    def __init__(self, total: int, n: int, slab: Slab = BINARY, tilted: bool = True) -> None:
        self._total, self._tilt, self._base, self._tilted = total, 0.0, slab.base, tilted
        self._imagined = _PRIOR_EDGES * slab.base + _SPIKE * (_PRIOR_GAPS + slab.lean * total)
        self._empty = _normalised(slab.base + _SPIKE * (total + 4))  # expects under one edge
        # A dense start would send all couplings among alike columns up together, far too high.
        self.shares = _normalised(_SPIKE + 2 * slab.base / n)
        self.pool = UnfittedPairs(np.empty((0, COMPONENTS)), np.empty(0), np.empty(0))
        self._typical, self._spread, self._scale = 0.0, np.inf, np.ones(COMPONENTS)

    def describe(self, similarity: Floats, required: Mask) -> None:
        """Take the fitted pairs' sizes of similarity, and which of them must be edges."""
        self._pooled = self.posterior(*self.pool[:2])
        self._last: Floats | None = None  # the totals of the last step over these pairs
        self._counts = counts = np.r_[np.ones(len(similarity)), self.pool.counts]
        similarity, self._zeros = (
            np.r_[similarity, self.pool.similarity],
            self._total - counts.sum(),
        )
        if len(self._pooled) or len(counts) == self._total > 0:  # a screened few would mislead
            self._typical = np.average(similarity, weights=counts)
            variance = np.average((similarity - self._typical) ** 2, weights=counts)
            self._spread = np.sqrt(variance) + 0.01
        self._likeness = self._standardised(similarity)
        self._required = np.append(required, np.zeros(len(self._pooled), bool))

    def learn(self, likelihoods: Floats, shares: Floats, momentum: float = 0.0) -> Floats:
        """Improve the pairs' posterior shares, and with them the prior's own."""
        fitted, (likelihoods, shares) = len(shares), self._with_pool(likelihoods, shares)
        for _ in range(_STEPS):
            _, shares, slope, curvature = self._step(likelihoods, shares, momentum)
            slope, curvature = slope - _TILT_RIDGE * self._tilt, curvature + _TILT_RIDGE
            self._tilt = max(self._tilt + min(slope / curvature, 0.5), 0.0) * self._tilted
        self._pooled = shares[fitted:]
        return shares[:fitted]

    def conclude(self, likelihoods: Floats, shares: Floats) -> Floats:
        """Average the posteriors under this prior and under that of a nearly empty network.

        They are weighed by how well they predict each pair from the others. Without this, noise
        in a small table would now and then pass for a dense network of weak edges.
        """
        fitted, (likelihoods, shares) = len(shares), self._with_pool(likelihoods, shares)
        learned = likelihoods * self._step(likelihoods, shares)[0]
        empty = likelihoods * np.where(self._required[:, None], self._base, self._empty)
        gain = np.log(learned.sum(axis=1) / empty.sum(axis=1)) @ (self._counts * ~self._required)
        gain += self._zeros * np.log(self.shares[0] / self._empty[0])
        trust = special.expit(gain - _EMPTY_ODDS)
        self.shares = trust * self.shares + (1 - trust) * self._empty
        return (trust * _normalised(learned) + (1 - trust) * _normalised(empty))[:fitted]

    def posterior(self, likelihoods: Floats, similarity: Floats | None = None) -> Floats:
        """Return the posterior shares of pairs that the prior has not learned from."""
        if similarity is not None:
            slopes = self._tilt * self._standardised(similarity)
            likelihoods = likelihoods * self._scale * np.exp(np.outer(slopes, _STRENGTH))
        return _normalised(likelihoods * self.shares)

    def _standardised(self, similarity: Floats) -> Floats:
        return ((similarity - self._typical) / self._spread).clip(-3, 3)

    def _with_pool(self, likelihoods: Floats, shares: Floats) -> tuple[Floats, Floats]:
        if not len(self._pooled):
            return likelihoods, shares
        return np.vstack([likelihoods, self.pool.likelihoods]), np.vstack([shares, self._pooled])

    def _step(
        self, likelihoods: Floats, shares: Floats, momentum: float = 0.0
    ) -> tuple[Floats, Floats, float, float]:
        """Return each pair's prior, from the shares of all the others, and what `_update` finds."""
        totals = self._imagined + self._counts.dot(shares).dot(_MIRRORING)
        totals[0] += self._zeros
        push = _push(totals if self._last is None else self._last, totals, momentum)
        priors, after = np.empty(shares.shape), np.empty(shares.shape)
        pairs, own = (self._counts, self._likeness), np.empty((4, COMPONENTS))
        _tilt(self._tilt, *pairs, totals * push, priors, own)
        self.shares, self._scale, self._last = own[0], own[1], totals
        push *= own[2]
        slopes = _update(likelihoods, shares, *pairs, self._required, totals, push, priors, after)
        return priors, after, slopes[0], slopes[1]


def _push(before: Floats, totals: Floats, momentum: float) -> Floats:
    """Return the factors that carry the `totals` on along their last step, at the same strength.

    The rows pin down the couplings' total strength, which momentum would set swinging.
    """
    step, weights = momentum * np.log(totals / before), totals * _STRENGTH
    return np.exp(step - _STRENGTH * (weights.dot(step) / weights.dot(_STRENGTH)))


@kernel(fastmath=True)
def _tilt(
    tilt: float, counts: Floats, likeness: Floats, totals: Floats, tilts: Floats, own: Floats
) -> None:
    """Write each pair's `tilts`. The first rows of `own` get the overall shares, the scale under
    which the tilts leave those alone, and the factors by which balance and scale change `totals`.

    The contrary sign may not become the likelier. Chance correlations along two-step paths
    would otherwise be taken for a dense network that cancels them.
    """
    overall, scale, factors, sums = own[0], own[1], own[2], own[3]
    (pairs, components), along, against = tilts.shape, 0.0, 0.0
    for c in range(1, 1 + _SIZES):
        along, against = along + totals[c], against + totals[_SIZES + c]
    excess, whole = max(against - along, 0.0) / 2, totals[0] + along + against
    for c in range(components):
        factors[c] = 1.0 if c == 0 else 1 + excess / along if c <= _SIZES else 1 - excess / against
        overall[c], scale[c], sums[c] = totals[c] * factors[c] / whole, 1.0, 0.0
    for pair in range(pairs):
        slope = tilt * likeness[pair]
        for c in range(components):
            tilts[pair, c] = quick_exp(slope * _STRENGTH[c])
    for _ in range(2 if pairs else 0):
        number = 0.0
        for pair in range(pairs):
            total, number = 0.0, number + counts[pair]
            for c in range(components):
                total += tilts[pair, c] * scale[c] * overall[c]
            share = counts[pair] / total
            for c in range(components):
                sums[c] += share * tilts[pair, c]
        for c in range(components):
            factors[c] *= number / sums[c] / scale[c]
            scale[c], sums[c] = number / sums[c], 0.0


@kernel(fastmath=True)
def _update(
    likelihoods: Floats,
    before: Floats,
    counts: Floats,
    likeness: Floats,
    required: Mask,
    totals: Floats,
    factors: Floats,
    priors: Floats,
    after: Floats,
) -> tuple[float, float]:
    """Turn each pair's tilts into its prior, from the `totals` less its own shares `before`.

    Write its shares `after`, and return the log evidence's slope and curvature in the tilt.
    """
    slope, curvature, components = 0.0, 0.0, len(totals)
    for pair in range(len(after)):
        prior, own, new = priors[pair], before[pair], after[pair]
        if required[pair]:
            prior[0] = 0.0
        for c in range(components):
            new[c] = own[_MIRROR[c]]
        mass, total, found, expected, square = 0.0, 0.0, 0.0, 0.0, 0.0
        for c in range(components):
            others = totals[c] - (1 - _MIRRORED) * own[c] - _MIRRORED * new[c]
            prior[c] = chance = prior[c] * others * factors[c]
            new[c] = share = likelihoods[pair, c] * chance
            mass, total, found = mass + chance, total + share, found + share * _STRENGTH[c]
            expected += chance * _STRENGTH[c]
            square += chance * _STRENGTH[c] * _STRENGTH[c]
        for c in range(components):
            prior[c] /= mass
            new[c] /= total
        weight, expected = counts[pair] * likeness[pair], expected / mass
        slope += weight * (found / total - expected)
        curvature += weight * likeness[pair] * (square / mass - expected * expected)
    return slope, curvature


def _normalised(shares: Floats) -> Floats:
    return shares / shares.sum(axis=-1, keepdims=True)
