"""What a point promises for several goals and limits, from a process for each outcome.

That is the volume that it is expected to add to what the front dominates, weighted by its chance to
meet the limits. The space that is not yet dominated is cut into boxes. The outcomes are modelled
apart, so the expected volume in a box is the product of its expected sides. A volume has no
preference among units, and a gap in a concave front is as good to it as any.

That volume prefers a sure, small gain in a gap to a step that may lead to a better basin. For such
steps the promise is the expected improvement of a weighted sum of the standardised goals.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_ndtr, ndtr

from eda.algorithms.trust_region.process import Process, log_excess
from eda.algorithms.trust_region.settings import SETTINGS
from eda.models.front import unbeaten
from eda.models.goals import Goals
from eda.types import Levels
from mnlearn.common.types import Floats, Indices

NARROWEST = 0.05  # standard deviations between two limits, so that an equality has a chance
LEAST_DEVIATION = 1e-4
END, FAR = 0.25, 8.0  # standard deviations over which a scale's last slope is taken, and kept up
KNOTS = 8
DIGITS = 7  # of a score, so that no tie is broken by the rounding of an outcome's unit
ROUNDING = 1e-12  # of the values' range


def open_boxes(front: Floats, corner: Floats, near: Floats) -> tuple[Floats, Floats]:
    """Return the lower and upper corners of disjoint boxes: all above `corner` that is unbeaten.

    If they are too many, those nearest to the vector `near` are kept.
    """
    lower, upper = corner[None], np.full((1, len(corner)), np.inf)
    for point in front:
        cut = (lower < point).all(axis=1)
        parts, low, high = [(lower[~cut], upper[~cut])], lower[cut], upper[cut]
        for goal, value in enumerate(point):
            beyond = high[:, goal] > value
            parts.append((low[beyond], high[beyond]))
            parts[-1][0][:, goal] = value
            high[:, goal] = np.minimum(high[:, goal], value)
        lower, upper = map(np.vstack, zip(*parts, strict=True))
        if len(lower) > SETTINGS.boxes:
            apart = (np.maximum(lower - near, 0) / (front.max(axis=0) - corner)).sum(axis=1)
            kept = np.argsort(apart, kind="stable")[: SETTINGS.boxes]
            lower, upper = lower[kept], upper[kept]
    return lower, upper


class OutcomeScale:
    """Between an outcome's own values and those that its process predicts.

    Beyond the values seen it goes straight on, since a warp says nothing about what lies there.
    """

    def __init__(self, process: Process) -> None:
        values, targets = process.targets()
        self.seen, first = np.unique(values, return_index=True)
        self.ties = np.count_nonzero(values >= values.max() - ROUNDING * np.ptp(values))
        targets = np.maximum.accumulate(targets[first])
        inner = np.interp(targets[[0, -1]] + [END, -END], targets, self.seen)
        slopes = abs(inner - self.seen[[0, -1]]) / END
        low, high = FAR * np.where(slopes > 0, slopes, abs(self.seen).max() or 1.0)
        self._values = np.r_[self.seen[0] - low, self.seen, self.seen[-1] + high]
        self._targets = np.r_[targets[0] - FAR, targets, targets[-1] + FAR]

    def __call__(self, values: Floats) -> Floats:
        return np.where(np.isinf(values), values, np.interp(values, self._values, self._targets))

    def restore(self, targets: Floats) -> Floats:
        """Return the outcome's own values."""
        return np.interp(targets, self._targets, self._values)

    def knots(self) -> Floats:
        """Return values between which the scale is nearly straight, up to its far end."""
        within = self.restore(np.linspace(self._targets[1], self._targets[-2], KNOTS))
        return np.r_[within, self._values[-1]]

    def limits(self, lower: float, upper: float) -> tuple[float, float]:
        """Return limits on the process's scale, so that a value right at one is well within it."""
        low, high = self(np.array([lower, upper]))
        if lower in self.seen:
            low = max((low + self._targets[np.searchsorted(self._values, lower) - 1]) / 2, low - 1)
        if upper in self.seen:
            above = self._targets[np.searchsorted(self._values, upper) + 1]
            high = min((high + above) / 2, high + 1)
        # The chance to reach a far limit is greatest where least is known, which leads nowhere.
        low = min(low, self._targets[-2] + SETTINGS.farthest_limit)
        high = max(high, self._targets[1] - SETTINGS.farthest_limit)
        lacking = max(NARROWEST - (high - low), 0) / 2
        return low - lacking, high + lacking


class Outlook:
    """Scores rows for `Acquisition`, as a single process does.

    It takes a process for each outcome of `goals`, and if f has failed, one fitted to `success`.
    """

    def __init__(
        self,
        processes: Sequence[Process],
        success: Process | None,
        goals: Goals,
        rng: np.random.Generator,
    ) -> None:
        self._processes, self._success, self._goals, self._rng = processes, success, goals, rng
        self._scales = [OutcomeScale(process) for process in processes]
        self._limits = {
            j: scale.limits(goals.lower[j], goals.upper[j])
            for j, scale in enumerate(self._scales)
            if goals.names[j] in goals.limits
        }
        self._sides: list[tuple[Floats, Indices, Indices, Floats]] = []
        self._sum: tuple[Floats, float] | None = None  # its weights, and its greatest value

    def aim(self, vectors: Floats, near: Floats) -> None:
        """Measure gains from the front of these vectors; with none in the limits, seek those."""
        goals, self._sides, self._sum = self._goals, [], None
        if not len(within := self._within(vectors)):
            return
        front = within[unbeaten(within)]
        seen = [scale.seen for scale in self._scales[: goals.count]]
        spreads = np.array([(s[-1] - s[len(s) // 4]) or abs(s[0]) or 1.0 for s in seen])
        least, most = np.log(SETTINGS.beyond_front)
        depths = np.exp(self._rng.uniform(least, most, goals.count))
        corner = front.min(axis=0) - depths * spreads
        lower, upper = open_boxes(front, corner, near[: goals.count])
        for scale, spread, low, high in zip(self._scales, spreads, lower.T, upper.T, strict=False):
            # The scale is taken to be straight between the boxes' edges and some further knots.
            knots = scale.knots()
            knots = np.unique(np.r_[low, high[high < np.inf], knots[knots > low.min()]])
            targets = scale(knots)
            stretch = np.diff(knots) / spread / np.maximum(np.diff(targets), 1e-9)
            # A best value that many points share is probably a bound, as no cost is below 0.
            stretch[knots[:-1] >= scale.seen[-1]] /= scale.ties**2
            ends = np.searchsorted(knots, [low, high]).clip(max=len(knots) - 1)
            self._sides.append((targets, ends[0], ends[1], stretch))

    def push(self, vectors: Floats, weights: Floats) -> None:
        """Measure gains from the greatest weighted sum among the vectors within the limits."""
        self._sides, self._sum = [], (weights, self.sums(self._within(vectors), weights).max())

    def sums(self, vectors: Floats, weights: Floats) -> Floats:
        """Return weighted sums of the goals, on the processes' scales."""
        targets = [scale(column) for scale, column in zip(self._scales, vectors.T, strict=False)]
        return (weights @ targets[: len(weights)]).round(DIGITS)

    def _within(self, vectors: Floats) -> Floats:
        return vectors[~self._goals.excess(vectors).any(axis=1), : self._goals.count]

    def predict(self, rows: Levels) -> Floats:
        """Return the vectors that are expected of some rows."""
        means = zip(self._scales, self._means(rows[0], rows).T, strict=True)
        return np.column_stack([scale.restore(column) for scale, column in means])

    def suppose(self, row: Levels) -> None:
        """Take a pending row to have its predicted outcomes."""
        for process in self._processes:
            process.suppose(row)

    def means(self, here: Levels, rows: Levels) -> Floats:
        """Return a sum of the predicted outcomes, each weighted by about its worth at `here`."""
        means = self._means(here, np.vstack([here, rows]))
        steps = means.std(axis=0) + LEAST_DEVIATION
        probes = means[0] + np.vstack([np.zeros_like(steps), np.diag(steps / 4)])
        worth = self._worth(probes, np.tile(steps, (len(probes), 1)), 1.0)
        jitter = self._rng.lognormal(0, SETTINGS.weight_spread, len(steps))
        return (means[1:] @ ((worth[1:] - worth[0]) / steps * jitter)).round(DIGITS)

    def log_improvements(self, here: Levels, rows: Levels, level: float, optimism: float) -> Floats:
        """Return the logarithm of each row's promise. The front stands in place of a `level`."""
        means, variances = np.stack([each.moments(here, rows) for each in self._processes], -1)
        worth = self._worth(means, np.sqrt(np.maximum(variances, LEAST_DEVIATION**2)), optimism)
        if self._success:
            mean, variance = self._success.moments(here, rows)
            margin = mean - np.unique(self._success.targets()[1]).mean()
            worth += SETTINGS.caution * log_ndtr(margin / np.sqrt(np.maximum(variance, 1e-8)))
        return worth.round(DIGITS)

    def _means(self, here: Levels, rows: Levels) -> Floats:
        return np.column_stack([process.means(here, rows) for process in self._processes])

    def _worth(self, means: Floats, deviations: Floats, optimism: float) -> Floats:
        worth, volumes = np.zeros(len(means)), np.ones((len(means), 1))
        for j, (low, high) in self._limits.items():
            worth += SETTINGS.caution * _log_chance(means[:, j], deviations[:, j], low, high)
        if self._sum:
            weights, level = self._sum
            variances = optimism * deviations[:, : len(weights)] ** 2 @ weights**2
            return worth + log_excess(means[:, : len(weights)] @ weights - level, variances)
        for j, (edges, lows, highs, stretch) in enumerate(self._sides):
            deviation = np.sqrt(optimism) * deviations[:, j, None]
            z = np.maximum((means[:, j, None] - edges) / deviation, -40)
            excess = deviation * (z * ndtr(z) + np.exp(-z * z / 2) / np.sqrt(2 * np.pi))
            above = np.zeros_like(excess)  # the expected excess over each knot, in its own units
            above[:, -2::-1] = np.cumsum((-np.diff(excess) * stretch)[:, ::-1], axis=1)
            volumes = volumes * (above[:, lows] - above[:, highs])
        return worth + np.log(np.maximum(volumes.sum(axis=1), 1e-300))


def _log_chance(means: Floats, deviations: Floats, low: float, high: float) -> Floats:
    """Return the logarithm of the chance that normal values lie between two limits."""
    a, b = (low - means) / deviations, (high - means) / deviations
    a, b = np.where(a > -b, -b, a), np.where(a > -b, -a, b)  # into the tail that is exact
    return log_ndtr(b) + np.log1p(-np.exp(np.minimum(log_ndtr(a) - log_ndtr(b), -1e-12)))
