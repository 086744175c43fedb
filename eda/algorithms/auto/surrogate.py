"""A uniform sample of f, and the Walsh model that explains it best."""

from dataclasses import dataclass, replace
from itertools import islice
from math import sqrt

import numpy as np
from scipy.special import ndtri

from eda.algorithms.auto.walsh import (
    Terms,
    WalshDesign,
    WalshModel,
    as_terms,
    stack_terms,
    trim_terms,
)
from eda.algorithms.auto.walsh_candidates import cliques
from eda.algorithms.auto.walsh_fit import WalshFit
from eda.models.archive import Archive, random_points
from mnlearn.common.types import Floats, Indices

LEAST_HELD_OUT = 24
FAR = 0.02  # from normal: the mean squared difference between the two scales
MOST_HINTS = 100_000
AROUND = 4  # points on each side of a told one, with which it is compared
NO_BELIEF: Indices = np.empty((0, 2), dtype=np.intp)


class Scale:
    """Maps values of f to a mean of 0 and a variance of 1, as they are or by their ranks.

    Ranks undo any monotone distortion of a sum of many terms, since such a sum is near normal.

    Attributes
    ----------
    plateau : the share of the values that equal the commonest one.
    rounding : an error on this scale that counts as none.
    """

    def __init__(self, values: Floats, *, ranked: bool) -> None:
        self.ranked = ranked
        self._levels, counts = np.unique(values, return_counts=True)
        self.plateau = float(counts.max() / len(values))
        self._scores = ndtri((counts.cumsum() - counts / 2) / len(values))
        self._exponent = np.frexp(np.abs(values).max())[1]  # keeps squares from overflowing
        self._mean, self._spread = 0.0, 1.0
        raw = self(values)
        self._mean, self._spread = raw.mean(), raw.std() if len(counts) > 1 else 0.5
        # A huge penalty makes all else look like rounding, but the gaps between values show it.
        gap = np.median(np.diff(self(self._levels))) if len(counts) > 1 else 1.0
        self.rounding = float(np.clip(gap / 30, 1e-10, 3e-5))

    def __call__(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            raw = np.ldexp(values, -self._exponent)
            if self.ranked:
                raw = np.interp(raw, np.ldexp(self._levels, -self._exponent), self._scores)
            return np.clip((raw - self._mean) / self._spread, -1e50, 1e50)

    def spread(self, deviation: float) -> float:
        """Return what a small deviation from a middling value of f amounts to."""
        middle = self._levels[np.abs(self._scores).argmin()]
        return float(np.ptp(self(middle + np.array([-deviation, deviation]))) / 2)

    def restore(self, model: WalshModel) -> WalshModel:
        """Return a model of unranked standard values in the units of f, tidily rounded."""
        unit = float(np.ldexp(self._spread, self._exponent))
        digits = 9 - int(np.log10(self._spread) + self._exponent * np.log10(2))
        weights = np.array([float(f"{weight:.9g}") for weight in unit * model.weights])
        constant = float(unit * model.constant + np.ldexp(self._mean, self._exponent))
        return replace(model, weights=weights, constant=round(constant, digits) + 0.0)


@dataclass(frozen=True)
class Explanation:
    """A model of f on some scale, the share of the variance that it leaves, and f's noise there."""

    model: WalshModel
    scale: Scale
    unexplained: float
    noise: float

    @property
    def complete(self) -> bool:
        """Whether nothing but noise is left to explain."""
        return self.unexplained < self.scale.rounding**2 + 2 * self.noise**2

    def confirmed_by(self, points: list[int], values: Floats) -> bool:
        """Whether the model is complete, and right about these values too."""
        errors = np.abs(self.model(points) - self.scale(values))
        return self.complete and bool(errors.max() < 10 * self.scale.rounding + 5 * self.noise)


class Surrogate:
    """Owns the sample. The newest points are held out of each fit, to check it.

    The values are fitted as they are and, if they are far from normal, by their ranks as well.

    Attributes
    ----------
    best : the explanation that predicts best; None until there are enough feasible points.
    model, r2 : that model in the units of f, and its R² on the held-out points.
    """

    def __init__(
        self, archive: Archive, rng: np.random.Generator, belief: Indices = NO_BELIEF
    ) -> None:
        self.archive = archive
        self.rng = rng
        self.belief = belief
        self.best: Explanation | None = None
        self.model: WalshModel | None = None
        self.r2: float | None = None
        self._sample: dict[int, None] = {}  # an ordered set
        self._hints = as_terms([], archive.n)
        self._expected = cliques(belief, archive.n)
        self._fits = {ranked: WalshFit(archive.n, self._expected) for ranked in (False, True)}
        self._fitted: list[int] = []

    def __len__(self) -> int:
        return len(self._sample)

    def __contains__(self, point: int) -> bool:
        return point in self._sample

    @property
    def hoped(self) -> int:
        """The size of sample that finishes the model if the belief is right; 0 without one."""
        terms = len(self.belief) + self.archive.n // 4
        return int(1.2 * terms) + LEAST_HELD_OUT if len(self.belief) else 0

    def draw(self, count: int) -> list[int]:
        """Add uniform points to the sample and return them. Some may be known already."""
        start, size = len(self), min(len(self) + count, 1 << self.archive.n)
        while len(self) < size:
            self._sample |= dict.fromkeys(random_points(size - len(self), self.archive.n, self.rng))
        return list(self._sample)[start:]

    def adopt(self, points: list[int], most: int) -> None:
        """Add the points that look uniform, until the sample holds `most`.

        Such a point lies far from each recent one in the sample, and half the bits away, on
        average, from those told around it. The points of a search do neither.
        """
        n = self.archive.n
        for k, point in enumerate(points):
            if len(self) >= most:
                return
            around = points[max(k - AROUND, 0) : k] + points[k + 1 : k + 1 + AROUND]
            bits = n * len(around)
            if 2 * sum((point ^ other).bit_count() for other in around) < bits - 3 * sqrt(bits):
                continue
            recent = islice(reversed(self._sample), 64)
            if all((point ^ other).bit_count() >= n / 2 - 2 * sqrt(n) for other in recent):
                self._sample[point] = None

    def held_out(self) -> list[int]:
        """Return the sample's newest feasible points, on which another model can be checked."""
        feasible = (point for point in reversed(self._sample) if self.archive[point] > -np.inf)
        return list(islice(feasible, max(LEAST_HELD_OUT, len(self._fitted) // 25)))

    def hint(self, terms: Terms) -> None:
        """Make later fits consider these terms."""
        n = self.archive.n
        self._hints = trim_terms(stack_terms([terms, self._hints], n)[:MOST_HINTS], n)

    def fit(self, noise: float) -> None:
        """Bring the model up to date; `noise` is the standard deviation of f's own."""
        feasible = [point for point in self._sample if self.archive[point] > -np.inf]
        values = self.archive.lookup(feasible)
        cut = len(feasible) - max(LEAST_HELD_OUT, len(feasible) // 25)
        if cut < LEAST_HELD_OUT:
            return
        if not noise and self.best and self.best.confirmed_by(feasible, values):
            return
        points, held_out = feasible[:cut], feasible[cut:]
        if points[: len(self._fitted)] != self._fitted:  # an old point's feasibility has changed
            self._fits = {ranked: WalshFit(self.archive.n, self._expected) for ranked in self._fits}
        self._fitted = points
        plain, ranks = Scale(values, ranked=False), Scale(values, ranked=True)
        self.best = self._explain(plain, points, held_out, noise)
        if not self.best.complete and np.mean((plain(values) - ranks(values)) ** 2) > FAR:
            rival = self._explain(ranks, points, held_out, noise)
            self.best = min(self.best, rival, key=lambda option: option.unexplained)
        model = self.best.model
        if self.best.scale.ranked:
            model = _stretched(model, points, plain(values[:cut]))
        self.model = plain.restore(model)
        self.r2 = 1 - unexplained_share(model(held_out), plain(values[cut:]))

    def solve(self) -> None:
        """With all 2ⁿ values known and finite, take the model from their Walsh transform."""
        n = self.archive.n
        values = self.archive.lookup(range(1 << n))
        if np.isfinite(values).all():
            scale = Scale(values, ranked=False)
            self.model, self.r2 = scale.restore(WalshModel.of_table(scale(values))), 1.0

    def _explain(
        self, scale: Scale, points: list[int], held_out: list[int], noise: float
    ) -> Explanation:
        fit, design = self._fits[scale.ranked], WalshDesign(points, self.archive.n)
        model = fit.refine(design, scale(self.archive.lookup(points)), self._hints, self.rng)
        checked = unexplained_share(model(held_out), scale(self.archive.lookup(held_out)))
        # The fit's own estimate is the steadier one; the check overrules it when far worse.
        return Explanation(model, scale, max(fit.error, checked / 2), scale.spread(noise))


def unexplained_share(predicted: Floats, values: Floats) -> float:
    """Return 1 - R²."""
    return float(np.mean((predicted - values) ** 2) / (values.var() if np.ptp(values) else 1.0))


def _stretched(model: WalshModel, points: list[int], values: Floats) -> WalshModel:
    """Return the multiple of the model, plus a constant, that is closest to the values."""
    predicted = model(points) - model.constant
    slope = np.mean((predicted - predicted.mean()) * values) / (predicted.var() or 1.0)
    constant = values.mean() - slope * predicted.mean()
    return replace(model, weights=slope * model.weights, constant=constant)
