"""Sparse regression on Walsh terms by approximate message passing.

Donoho, Maleki and Montanari (2009), with a spike-and-slab prior that is learned from the data. On
uniform points, a term's weight plus its correlation with a corrected residual is its true weight
plus Gaussian noise of a known size. The fit shrinks those estimates and repeats, so it weighs
thousands of doubtful terms at once and factorises no matrix.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from eda.algorithms.auto.walsh import Terms, WalshDesign, WalshModel, as_terms, trim_terms
from eda.algorithms.auto.walsh_candidates import CandidateTerms
from mnlearn.common.types import Floats

ROUNDING = 1e-22  # the least mean squared error, for values of variance 1
DAMPING = 0.8
LEAST_STEPS = 10
MOST_ROUNDS = 12
TERMS_PER_POINT = 4  # the size of the working set
MOST_TERMS = 32_000  # and its limit, without which a fit costs the square of the sample
BINS = 12  # to each factor of e in a squared estimate


@dataclass(frozen=True)
class TermPrior:
    """For each term, the log odds that it is present, and the variance of its weight if so.

    Weights fade to zero as the chance of presence falls to `floor`. Without that, the edge of the
    working set would be a step, whose slope the correction of the residual cannot see.
    """

    log_odds: Floats
    variance: Floats
    floor: float = 0.0

    def evidence(self, estimates: Floats, noise: float) -> Floats:
        """Return the log odds of presence, given the weights plus noise of this variance."""
        return self.log_odds + _log_bayes_factor(estimates**2 / noise, self.variance / noise)

    def shrink(self, estimates: Floats, noise: float) -> tuple[Floats, Floats, float]:
        """Return the chances of presence, the weights, and the sum of the weights' slopes."""
        chance = expit(self.evidence(estimates, noise))
        factor = self.variance / (self.variance + noise)
        share = np.maximum(chance - self.floor, 0) / (1 - self.floor)
        rise = (share > 0) * chance * (1 - chance) * factor * estimates**2 / noise
        slopes = factor * (share + rise / (1 - self.floor))
        return chance, share * factor * estimates, slopes.sum()


def learn_prior(estimates: Floats, noise: float, kinds: NDArray[np.intp]) -> TermPrior:
    """Choose each kind's prior from a grid, by the likelihood of its binned estimates.

    `BayesianIsing`'s prior, which weighs the findings, cannot serve here. Its sizes span two
    decades, where an exact fit follows the noise down ten. And it holds 39 numbers for each of up
    to a million candidates, where this holds a histogram.
    """
    bins = (BINS * np.log1p(estimates**2 / noise)).astype(np.intp)
    shape = (kinds.max() + 1, bins.max() + 1)
    counts = np.bincount(kinds * shape[1] + bins, minlength=shape[0] * shape[1]).reshape(shape)
    log_odds, variance = np.zeros((2, len(counts)))
    for kind in np.flatnonzero(counts.any(axis=1)):
        used = np.flatnonzero(counts[kind])
        squares = np.expm1((used + 0.5) / BINS)
        ratios = np.geomspace(1.5, max(squares[-1], 4), 12)[:, None, None]
        odds = np.linspace(-np.log(10 * counts[kind].sum()), 2, 32)[:, None]
        mixture = np.logaddexp(0, odds + _log_bayes_factor(squares, ratios)) - np.logaddexp(0, odds)
        score = (mixture * counts[kind, used]).sum(axis=2) - odds.T / 2  # in doubt, fewer terms
        i, j = np.unravel_index(score.argmax(), score.shape)
        log_odds[kind], variance[kind] = odds[j, 0], ratios[i, 0, 0] * noise
    return TermPrior(log_odds[kinds], variance[kinds])


def _log_bayes_factor(square: Floats, ratio: Floats) -> Floats:
    """For a squared z-score, and a slab whose variance is `ratio` times that of the noise."""
    return (square * ratio / (1 + ratio) - np.log1p(ratio)) / 2


class WalshFit:
    """A fit that is carried on as the sample grows. The values must have a variance near 1.

    The `expected` terms form kinds of their own, so the values decide how far they are trusted.

    Attributes
    ----------
    error : an estimate of the mean squared error on new uniform points.
    """

    def __init__(self, n: int, expected: Terms | None = None) -> None:
        self.n = n
        self._expected = as_terms([], n) if expected is None else expected
        self.error = 1.0
        self._terms: Terms = np.empty((0, 1), dtype=np.int32)  # the working set
        self._weights: Floats = np.empty(0)
        self._chance: Floats = np.empty(0)
        self._echo: Floats = np.empty(0)  # each point's pull on its own prediction (Onsager's term)

    def refine(
        self, design: WalshDesign, values: Floats, hints: Terms, rng: np.random.Generator
    ) -> WalshModel:
        """Fit the values at a design that extends the last one; `hints` are terms to consider."""
        self._echo = np.pad(self._echo, (0, design.size - len(self._echo)))
        residual = self._residual(design, values)
        for _ in range(MOST_ROUNDS):
            before = self.error
            present = self._chance > 0.5
            candidates = CandidateTerms(self._terms, present, hints, self._expected, self.n, rng)
            prior = self._select(candidates, design, residual)
            residual = self._iterate(design, values, residual, prior)
            if self.error > 0.95 * before or self.error == ROUNDING:
                break
        believed = (self._chance > 0.5) & (np.abs(self._weights) > 1e-10)
        terms, weights = trim_terms(self._terms[believed], self.n), self._weights[believed]
        constant = float(np.mean(values - design.combine(terms, weights)))
        return WalshModel(self.n, terms, weights, constant, self._chance[believed])

    def _residual(self, design: WalshDesign, values: Floats) -> Floats:
        """Return the errors as if each point had been left out of the fit."""
        residual = values - design.combine(self._terms, self._weights) + self._echo
        residual -= residual.mean()
        self.error = max(float(np.mean(residual**2)), ROUNDING)
        return residual

    def _select(
        self, candidates: CandidateTerms, design: WalshDesign, residual: Floats
    ) -> TermPrior:
        """Score all candidates, make the likeliest the working set, and return their prior."""
        weights, chance = candidates.carry(self._weights), candidates.carry(self._chance)
        estimates = weights + design.correlate(candidates.terms, residual)
        noise = self.error / design.size
        prior = learn_prior(estimates, noise, candidates.kinds())
        evidence = prior.evidence(estimates, noise)
        size = min(TERMS_PER_POINT * design.size, MOST_TERMS)
        ranked = np.sort(evidence)[-size:]
        kept = np.flatnonzero((evidence >= ranked[0]) | (chance > 0.5))
        self._terms = trim_terms(candidates.terms[kept], self.n)
        self._weights, self._chance = weights[kept], chance[kept]
        floor = min(expit(ranked[3 * size // 5]), 0.5) if len(evidence) > size else 0.0
        return TermPrior(prior.log_odds[kept], prior.variance[kept], floor)

    def _iterate(
        self, design: WalshDesign, values: Floats, residual: Floats, prior: TermPrior
    ) -> Floats:
        """Pass messages on the working set until the error stops falling."""
        errors: list[float] = []
        while len(errors) < LEAST_STEPS or ROUNDING < self.error < 0.8 * errors[-6]:
            errors.append(self.error)
            estimates = self._weights + design.correlate(self._terms, residual)
            self._chance, weights, freedom = prior.shrink(estimates, self.error / design.size)
            self._weights += DAMPING * (weights - self._weights)
            self._echo += DAMPING * (min(freedom / design.size, 0.95) * residual - self._echo)
            residual = self._residual(design, values)
        return residual
