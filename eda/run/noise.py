"""Noticing that an objective is noisy, from a repeat or two of the best point."""

import numpy as np

from eda.types import Points
from mnlearn.common.types import Floats

CHECKS = 8, 64  # evaluations, after which one is due; counts and votes can agree once by chance
ROUNDING = 1e-5  # of the best value's lead over the median: reordered arithmetic, and no noise


class NoiseCheck:
    """Follows a run's own evaluations until it has seen two repeats, or one that differs."""

    def __init__(self) -> None:
        self._scores: dict[bytes, Floats] = {}
        self._repeats = 0

    @property
    def done(self) -> bool:
        """Whether it has seen enough."""
        return self._repeats >= len(CHECKS)

    def waits(self, left: int) -> bool:
        """Whether the first check is put off to the last of the few evaluations `left`.

        The point to recommend needs a repeat, so an earlier one would be paid for twice.
        """
        return not self._repeats and 1 < left < CHECKS[0] <= len(self._scores)

    def due(self, *, last_chance: bool) -> Points | None:
        """Return the point to evaluate again now, if any. A run about to end gets one check."""
        if self.done or not self._scores:
            return None
        if len(self._scores) < CHECKS[self._repeats] and (self._repeats or not last_chance):
            return None
        best = max(self._scores, key=lambda point: self._scores[point][0])
        return np.frombuffer(best, dtype=np.int8)[None].astype(np.int64)

    def finds_noise(self, points: Points, scores: Floats) -> bool:
        """Take in a row of scores for each point; say whether one differs from its first."""
        differences = []
        for x, score in zip(points.astype(np.int8), scores, strict=True):
            if (key := x.tobytes()) in self._scores:
                self._repeats += 1
                if score[0] > -np.inf:
                    differences.append(abs(score - self._scores[key]))
            elif score[0] > -np.inf:
                self._scores[key] = score
        if not differences:
            return False
        ranked = np.sort(list(self._scores.values()), axis=0)
        lead = ranked[-1] - ranked[len(ranked) // 2]
        # The median may carry a large penalty, which says nothing of how the best are rounded.
        lead = np.minimum(lead, abs(ranked[-1]) + ranked[-1] - ranked[len(ranked) * 7 // 8 - 1])
        rounding = np.maximum(ROUNDING * lead, 64 * np.spacing(abs(ranked[-1])))
        return bool((np.array(differences) > rounding).any())
