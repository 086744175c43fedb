"""Limits that f shows only by failing, or by a flat penalty.

Two kinds are learned: a range for the sum of the levels, as in "exactly ten", and one weighted
sum with a ceiling, as in a knapsack. Each proposal obeys a fresh draw from what is believed of
them (Thompson sampling), so a doubtful limit is tested and a certain one is kept.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.special import log_ndtr

from eda.algorithms.trust_region.settings import SETTINGS
from eda.types import Levels
from mnlearn.common.types import Floats, Mask

MOST_FEATURES = 256  # beyond these only the sum is learned, since a fit costs their cube
DAMPING = 0.5


class Bounds(NamedTuple):
    """``lower <= features @ weights <= upper``, with a column of weights for each bound."""

    weights: Floats
    lower: Floats
    upper: Floats


class FailureModel:
    """A probit regression of success on the levels, fitted by expectation propagation.

    All sites are updated at once, and once for each draw.
    """

    def __init__(self, levels: Levels, ordered: Mask) -> None:
        self._numeric = np.flatnonzero(ordered | (levels == 2))
        self._steps = 1 / (levels[self._numeric] - 1)
        choices = np.flatnonzero(~ordered & (levels > 2))
        self._owners = np.repeat(choices, levels[choices])
        self._choices = np.concatenate([self._owners[:0], *map(np.arange, levels[choices])])
        self._width = len(self._numeric) + len(self._owners)
        self._sites = np.zeros((2, 0))  # each point's precision, and its precision times its mean

    def features(self, rows: Levels) -> Floats:
        """Return each number on a scale of 0 to 1, and an indicator for each choice."""
        numbers = rows[:, self._numeric] * self._steps
        return np.hstack([numbers, rows[:, self._owners] == self._choices])

    def keep(self, kept: Mask) -> None:
        """Follow the memory of points when it drops some."""
        self._sites = self._sites[:, kept[: self._sites.shape[1]]]

    def draw(self, rows: Levels, good: Mask, centre: Levels, rng: np.random.Generator) -> Bounds:
        """Return plausible limits, given which rows were `good`. The centre obeys them."""
        counting = np.zeros(self._width)
        counting[: len(self._numeric)] = 1 / self._steps
        sums = rows[:, self._numeric].sum(axis=1, dtype=float)
        least, most = sums[good].min(), sums[good].max()
        lower, upper = -_reach(-sums[sums < least], rng), _reach(sums[sums > most], rng)
        within = np.flatnonzero((least <= sums) & (sums <= most))[-SETTINGS.verdicts :]
        if good[within].all() or self._width > MOST_FEATURES:
            return Bounds(counting[:, None], np.array([lower]), np.array([upper]))
        self._sites = np.pad(self._sites, ((0, 0), (0, len(rows) - self._sites.shape[1])))
        origin = self.features(centre[None])[0]
        mean, root = self._refine(self.features(rows[within]) - origin, good[within], within)
        planes = np.column_stack([mean, mean + root @ rng.normal(size=len(mean))])
        weights = planes[2:] + np.outer(counting > 0, planes[1])
        floors = origin @ weights - np.maximum(planes[0], 0.5)
        return Bounds(
            np.column_stack([counting, weights]), np.r_[lower, floors], np.r_[upper, np.inf, np.inf]
        )

    def _refine(self, features: Floats, good: Mask, places: Levels) -> tuple[Floats, Floats]:
        """Update the sites once. Return the mean of the weights, and a root of their covariance.

        The first weight is the margin at the centre, and the second is shared by all numbers.
        """
        shared = features[:, : len(self._numeric)].sum(axis=1)
        design = np.column_stack([np.ones(len(features)), shared, features])
        precisions, shifts = self._sites[:, places]
        mean, root = _posterior(design, precisions, shifts)
        spread = design @ root
        variances = np.einsum("ij,ij->i", spread, spread)
        cavity = variances / np.maximum(1 - precisions * variances, 1e-6)
        centres = cavity * (design @ mean / variances - shifts)
        signs, widths = np.where(good, 1.0, -1.0), np.sqrt(1 + cavity)
        z = np.clip(signs * centres / widths, -30, 30)
        hazard = np.exp(-z * z / 2 - log_ndtr(z)) / np.sqrt(2 * np.pi)
        curvature = hazard * (z + hazard) / widths**2
        new = np.array([curvature, signs * hazard / widths + centres * curvature])
        self._sites[:, places] += DAMPING * (new / (1 - cavity * curvature) - [precisions, shifts])
        return _posterior(design, *self._sites[:, places])


def _posterior(design: Floats, precisions: Floats, shifts: Floats) -> tuple[Floats, Floats]:
    prior = np.full(design.shape[1], SETTINGS.sharpness**-2)
    prior[0] /= len(prior)  # the margin is a sum of many effects
    factor, _ = lapack.dpotrf(design.T * precisions @ design + np.diag(prior))
    root = lapack.dtrtri(factor)[0]
    return root @ (shifts @ design @ root), root


def _reach(failed: Floats, rng: np.random.Generator) -> float:
    """Return how large a sum may be, given the larger ones that failed.

    By the rule of succession, it passes k failures with probability 1 / (k + 1).
    """
    passed = int(1 / (1 - rng.random())) - 1
    return np.partition(failed, passed)[passed] - 0.5 if passed < len(failed) else np.inf
