"""Each Walsh term's chance of being in f, from the points of any search.

Such points lie close together, so many sets of terms fit them equally well, and whichever one a
selection picks is mostly false. Expectation propagation (Minka 2001) weighs them all. The prior on
the weights is the one that `BayesianIsing` learns for couplings. All that the terms cannot express
is a Gaussian process, since near one point it would otherwise pass for pairs.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from eda.algorithms.auto.walsh import Terms, stack_terms
from eda.models.archive import to_bits
from mnlearn.common.types import Floats

if TYPE_CHECKING:
    from mnlearn.learners.bayesian.prior import Marginals

STEPS = 20
SETTLED = 7  # last steps, over which the chances are averaged: a term that wavers is not sure
MOST_TERMS = 4  # expected for each point; beyond that, nothing is established
DAMPING = 0.35
TEMPER = 0.75  # the power of each likelihood; at 1, false terms can confirm one another
OUTLIER = 3  # times its variance: the squared error beyond which a point gets noise of its own
SPREAD = 0.5  # times √n: that of the values, so that a sparse f has weights like couplings
LEAST_NOISE = 1e-8  # of the variance, which keeps the covariance matrix well conditioned
MOST_DOUBT = 0.9  # of the likelihood's variance, up to which a weight's own is matched


class Kind(NamedTuple):
    """Terms with one prior. They are some or all of `total` such terms."""

    terms: Terms
    total: int


class _Learner:
    def __init__(self, kind: Kind, n: int) -> None:
        from mnlearn.learners.bayesian.prior import Prior  # only now: it loads scikit-learn

        self._prior = Prior(kind.total, n)
        self._prior.describe(np.zeros(len(kind.terms)), np.zeros(len(kind.terms), dtype=bool))
        self._shares: Floats | None = None

    def posterior(self, precision: Floats, shift: Floats, *, last: bool) -> "Marginals":
        """Learn the prior from the weights' likelihoods, and return their posteriors."""
        from mnlearn.learners.bayesian.prior import Marginals, evidence

        prior, likelihoods = self._prior, evidence(precision, shift)
        shares = prior.posterior(likelihoods) if self._shares is None else self._shares
        self._shares = prior.learn(likelihoods, shares)
        shares = prior.conclude(likelihoods, self._shares) if last else self._shares
        return Marginals(shares, precision, shift)


def columns(terms: Terms, points: Sequence[int], n: int) -> Floats:
    """Return a row of each term's values at the points."""
    spins = np.vstack([2 * to_bits(points, n).T - 1, np.ones(len(points), dtype=np.int8)])
    return spins[terms].prod(axis=1, dtype=np.int8).astype(float)


def weigh(
    kinds: list[Kind],
    points: list[int],
    values: Floats,
    n: int,
    orders: Sequence[int],
    times: Floats,
) -> tuple[Floats, Floats]:
    """Return the chance and the mean weight of all the kinds' terms, for values of variance 1.

    `orders` are those whose terms the kinds may lack. With none, the rest is mere noise.
    `times` say when each point was evaluated, from 0 to 1; they are all 0 if f cannot drift.
    """
    terms, unit = stack_terms([kind.terms for kind in kinds], n), SPREAD * np.sqrt(n)
    design, values = columns(terms, points, n), unit * values
    rest = _Rest(points, n, orders, times, unit**2)
    cuts = np.cumsum([len(kind.terms) for kind in kinds])[:-1]
    # Normal distributions that stand in for the weights' priors.
    centres = np.zeros(len(terms))
    widths = np.concatenate([np.full(len(k.terms), unit**2 / len(k.terms)) for k in kinds])
    chances, learners = [], [_Learner(kind, n) for kind in kinds]
    for step in range(STEPS):
        covariance = blas.dsyrk(1.0, design.T * np.sqrt(widths), 1.0, rest.covariance(), lower=1)
        whitener = lapack.dtrtri(lapack.dpotrf(covariance, lower=1)[0], lower=1)[0]
        white = blas.dtrmm(1.0, whitener, design.T, lower=1)
        residual = whitener @ (values - centres @ design)
        lengths = np.einsum("ij,ij->j", white, white) + 1e-12
        precision = lengths / np.maximum(1 - widths * lengths, 1e-6)
        shift = precision * (centres + residual @ white / lengths)
        tempered = (np.split(TEMPER * part, cuts) for part in (precision, shift))
        parts = zip(learners, *tempered, strict=True)
        found = [kind.posterior(a, b, last=step == STEPS - 1) for kind, a, b in parts]
        # Few points cannot tell many tiny terms from noise, and the prior would run away to those.
        if sum(marginals.inclusion.sum() for marginals in found) > MOST_TERMS * len(points):
            return np.zeros(len(terms)), np.zeros(len(terms))
        mean, variance = np.hstack([marginals.moments() for marginals in found])
        width = np.maximum(variance, 0) / np.maximum(1 - precision * variance, 1 - MOST_DOUBT)
        centres += DAMPING * (mean + width * (precision * mean - shift) - centres)
        widths += DAMPING * (width - widths)
        rest.learn(whitener, residual)
        chances.append(np.concatenate([_signed(marginals) for marginals in found]))
    return np.mean(chances[-SETTLED:], axis=0), mean / unit


def _signed(marginals: "Marginals") -> Floats:
    """Return each term's chance of having its likelier sign, which no prior alone makes sure."""
    signs = np.sign(marginals.slab.centres)
    return (marginals.shares @ (signs[:, None] == [1, -1])).max(axis=1)


class _Rest:
    """The part of f outside the terms: a constant, other orders, roughness, drift and noise."""

    def __init__(
        self, points: list[int], n: int, orders: Sequence[int], times: Floats, variance: float
    ) -> None:
        spins = 2.0 * to_bits(points, n) - 1
        similarity = spins @ spins.T / n
        rough = [((1 + similarity) / 2) ** 16] if orders else []
        drift = [np.minimum.outer(times, times)] if times.any() else []
        self._kernels = np.array(
            [*(similarity**k for k in orders), *rough, *drift, np.eye(len(points))]
        )
        self._own = np.zeros(len(points))
        self._variance, self._sizes = variance, np.full(len(self._kernels), variance / 100)

    def covariance(self) -> Floats:
        return (
            100 * self._variance + np.tensordot(self._sizes, self._kernels, 1) + np.diag(self._own)
        )

    def learn(self, whitener: Floats, residual: Floats) -> None:
        """Scale each part by the ratio of what is seen of it to what is expected (MacKay 1992)."""
        dual, inverse = residual @ whitener, whitener.T @ whitener
        doubt = 1 / inverse.diagonal()  # the variance of each value, given all the others
        excess = (dual * doubt) ** 2 / OUTLIER - (doubt - self._own)
        self._own = (self._own + np.maximum(excess, 0) * (len(self._kernels) > 1)) / 2
        expected = np.tensordot(self._kernels, inverse, 2)
        self._sizes *= self._kernels @ dual @ dual / expected
        self._sizes = np.maximum(self._sizes, LEAST_NOISE * self._variance)
