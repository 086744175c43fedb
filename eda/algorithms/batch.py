"""One batch of an algorithm, which may go out and come back in pieces."""

import math
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from eda.models.archive import to_bits, to_points
from eda.types import Bits, Values


class Batch:
    """A slot for each point. `points` are handed out, and the algorithm learns `proposed`.

    Attributes
    ----------
    cursor : the first slot that was not handed out.
    waiting : the number of slots without a score.
    scores : by slot; NaN for one that was given up. Empty if the batch comes back whole.
    extras : the points and scores that were told meanwhile, and fit no slot.
    replacements : how many of those nobody had asked for.
    """

    def __init__(self, points: Bits, proposed: Bits) -> None:
        self.points, self.proposed = points, proposed
        self.waiting = len(points)
        self.cursor = self.replacements = 0
        self.scores: dict[int, float] = {}
        self.extras: list[tuple[int, float]] = []
        self._keys: list[int] = []
        self._slots: dict[int, list[int]] = {}  # of each point, from its last to its first

    @property
    def keys(self) -> list[int]:
        """The points as integers."""
        if len(self._keys) < len(self.points):
            self._keys = to_points(self.points)
        return self._keys

    @property
    def handed_out(self) -> bool:
        """Whether the cursor has passed every slot."""
        return self.cursor == len(self.points)

    def is_exactly(self, X: NDArray[np.generic]) -> bool:
        """Whether `X` is the whole batch in order, with nothing told before."""
        if self.scores or self.extras:
            return False
        return X is self.points or (
            X.shape == self.points.shape
            and X.dtype.kind == "i"
            and X.tobytes() == self.points.astype(X.dtype, copy=False).tobytes()
        )

    def take(self, count: int | None) -> Bits:
        """Hand out the next points, or if all are out, those that await a score."""
        if not (self.cursor or self.scores):
            self.cursor = count if count and count < self.waiting else self.waiting
            return self.points if self.cursor == self.waiting else self.points[:count]
        slots = self._open(self.cursor, count) or self._open(0, count)
        self.cursor = max(self.cursor, slots[-1] + 1)
        return self.points[slots]

    def extend(self, points: Bits) -> None:
        """Add slots for points that go out at once."""
        self.points = np.vstack([self.points, points])
        self.proposed = np.vstack([self.proposed, points])
        self.waiting += len(points)
        self.cursor, self._slots = len(self.points), {}

    def fill(self, slot: int, score: float) -> None:
        """Give an open slot its score."""
        self.scores[slot] = score
        self.waiting -= 1

    def match(self, point: int, score: float, *, every: bool) -> bool:
        """Fill the point's first open slot, or `every` one; say whether it had any."""
        if not self._slots:
            for slot in reversed(self._open(0, None)):
                self._slots.setdefault(self.keys[slot], []).append(slot)
        slots, waiting = self._slots.get(point, []), self.waiting
        while slots and (every or self.waiting == waiting):
            if (slot := slots.pop()) not in self.scores:
                self.fill(slot, score)
        return self.waiting < waiting

    def lesson(self) -> tuple[Bits, Values]:
        """Return what was told, in the order of the slots, and then the extras."""
        slots = sorted(slot for slot, score in self.scores.items() if not math.isnan(score))
        extras = to_bits([point for point, _ in self.extras], self.points.shape[1])
        scores = [self.scores[slot] for slot in slots] + [score for _, score in self.extras]
        return np.vstack([self.proposed[slots], extras]), np.array(scores)

    def _open(self, start: int, count: int | None) -> list[int]:
        slots = range(start, len(self.points))
        return list(islice((slot for slot in slots if slot not in self.scores), count))
