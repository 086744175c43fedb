"""A one-flip climb that tries first the bits that last lost least, and anneals when stuck."""

import heapq
import math
from collections import deque
from functools import reduce
from operator import or_
from statistics import median_low

import numpy as np

from eda.algorithms.auto.settings import SETTINGS
from eda.models.archive import Archive

FREE_SWEEPS = 4  # through known points alone, after which the climb is at an end
RECENT = 64  # flips, from which the typical change and the share of good flips are taken


class Climber:
    """Say which points the climb needs next; their values are read from `archive`.

    A flip that lost much is unlikely to gain after a few others, so each bit waits for its next
    turn in proportion to its loss. It tries at least `parallel` flips at once.
    """

    def __init__(self, archive: Archive, rng: np.random.Generator, parallel: int) -> None:
        self._archive, self._rng, self._parallel = archive, rng, parallel
        self._point: int | None = None
        self._queue: list[tuple[float, int]] = []  # a heap of turns and bits
        self._tried: list[tuple[float, int]] = []  # being evaluated
        self._runners_up = 0  # good flips that lost to a better one, to be tried together
        self._changes: deque[float] = deque(maxlen=RECENT)
        self._good = deque([True], maxlen=RECENT)
        self._idle = 0  # flips since the last gain
        self._warm, self._cooling = 0.0, SETTINGS.cooling * archive.n / 2  # flips: left; in all

    def offer(self, point: int) -> None:
        """Go on from an evaluated point, if it is better. Far away, no bit's loss is known."""
        archive, here = self._archive, self._point
        if here is not None and archive[point] <= archive[here]:
            return
        self._point, self._runners_up, self._idle, self._warm = point, 0, 0, 0
        if here is None or (point ^ here).bit_count() > SETTINGS.near * archive.n:
            turns = np.linspace(-1, 0, archive.n).tolist()
            self._queue = list(zip(turns, self._rng.permutation(archive.n).tolist(), strict=True))
        else:
            for turn in self._tried:
                heapq.heappush(self._queue, turn)
        self._tried = []

    def propose(self) -> list[int]:
        """Return unknown points to evaluate before the next call; none at the end of a climb."""
        free = 0
        while self._point is not None:
            point = self._point = self._step(self._point)
            # While many flips are good, those tried together mostly need a second evaluation.
            width = len(self._good) // (2 * sum(self._good) + 1)
            width = min(max(min(width, SETTINGS.widest_batch), self._parallel), len(self._queue))
            self._tried = [heapq.heappop(self._queue) for _ in range(width)]
            moves = [self._runners_up, *(1 << bit for _, bit in self._tried)]
            if points := self._archive.unknown(point ^ move for move in moves):
                return points
            if (free := free + width) > FREE_SWEEPS * self._archive.n:
                self._point = None
        return []

    def _step(self, point: int) -> int:
        """Give the bits tried their next turns, and make the best move that is good enough."""
        archive, value = self._archive, self._archive[point]
        typical = median_low(self._changes or [math.inf])
        floor = value - self._temperature(typical) * self._rng.exponential()
        moves = [self._runners_up] if self._runners_up else []
        for turn, bit in self._tried:
            moves.append(1 << bit)
            # After a gain, that is what flipping back would lose.
            change = abs(archive[point ^ 1 << bit] - value)
            self._good.append(archive[point ^ 1 << bit] >= floor)
            if 0 < change < math.inf:
                self._changes.append(change)
            wait = min(change / typical if change < math.inf else math.inf, SETTINGS.waits[1])
            heapq.heappush(self._queue, (max(turn, 0) + SETTINGS.waits[0] + wait, bit))
        # In the first sweep, a level flip would move a chance of gain to bits that had their turn.
        drifts = all(turn > 0 for turn, _ in self._tried)
        least = floor if drifts else math.nextafter(value, math.inf)
        good = [move for move in moves if archive[point ^ move] >= least]
        good.sort(key=lambda move: -archive[point ^ move])
        self._runners_up = reduce(or_, good[1:], 0)
        point ^= good[0] if good else 0
        self._idle = 0 if archive[point] > value else self._idle + len(self._tried)
        return point

    def _temperature(self, typical: float) -> float:
        """Cool by the flips just tried. Heat anew after as many without gain as there are bits."""
        self._warm = max(self._warm - len(self._tried), 0)
        if self._idle > self._archive.n and not self._warm and self._changes:
            self._warm = self._cooling = 2 * self._cooling
        return SETTINGS.heat * typical * self._warm / self._cooling if self._warm else 0
