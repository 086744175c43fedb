"""Noticing that an objective is noisy, from a repeat or two of the best point."""

import math
from collections.abc import Iterable

import numpy as np

from eda.types import Points

CHECKS = 8, 64  # evaluations, after which one is due; counts and votes can agree once by chance
ROUNDING = 1e-5  # of the best value's lead over the median: reordered arithmetic, and no noise


class NoiseCheck:
    """Follows a run's own evaluations until it has seen two repeats, or one that differs."""

    def __init__(self) -> None:
        self._scores: dict[bytes, float] = {}
        self._repeats = 0

    def due(self, *, last_chance: bool) -> Points | None:
        """Return the point to evaluate again now, if any. A run about to end gets one check."""
        if self._repeats >= len(CHECKS) or not self._scores:
            return None
        if len(self._scores) < CHECKS[self._repeats] and (self._repeats or not last_chance):
            return None
        best = max(self._scores, key=self._scores.__getitem__)
        return np.frombuffer(best, dtype=np.int8)[None].astype(np.int64)

    def finds_noise(self, points: Points, scores: Iterable[float]) -> bool:
        """Take in evaluations, and say whether one differs from its point's first."""
        if self._repeats >= len(CHECKS):
            return False
        differences = []
        for x, score in zip(points.astype(np.int8), scores, strict=True):
            if (key := x.tobytes()) in self._scores:
                self._repeats += 1
                if score > -math.inf:
                    differences.append(abs(score - self._scores[key]))
            elif score > -math.inf:
                self._scores[key] = score
        if not differences:
            return False
        ranked = sorted(self._scores.values())
        lead = ranked[-1] - ranked[len(ranked) // 2]
        return max(differences) > max(ROUNDING * lead, 64 * math.ulp(ranked[-1]))
