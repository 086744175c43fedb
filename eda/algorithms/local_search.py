"""The simple baselines, which move one point about: hill climbing, annealing and the (1+1)-EA."""

import math
from abc import abstractmethod
from collections import deque
from statistics import median_low
from typing import Any

from eda.algorithms.base import Optimizer
from eda.models.archive import random_points, to_bits, to_points
from eda.types import Bits, Values

_MOST_FREE_STEPS = 1_000  # in a row, besides a few sweeps; a walk is then stuck among known points
_FREE_SWEEPS = 20
_HOT, _COLD = 0.3, 0.02  # temperatures, as shares of the typical change that a flip makes
_REHEAT = 1.5  # after a sweep that met no new point
_FIRST_COOLING = 10  # sweeps, where there is no budget


class LocalSearch(Optimizer):
    """Try one neighbour of the current point at a time. A known point costs no evaluation."""

    max_n = 100_000  # each known point then takes 13 kB

    def __init__(self, n: int, *, seed: Any = None) -> None:
        super().__init__(n, seed=seed)
        self._archive = self._trials.archive_for(repaired=not self.space.free)
        self._current: int | None = None
        self._proposed: int | None = None
        self._sweep: list[int] = []

    @abstractmethod
    def _neighbour(self, point: int) -> int | None:
        """Return the next point to try from the current one, or None to start afresh."""

    @abstractmethod
    def _accepts(self, old: float, new: float) -> bool:
        """Whether to move from a point of one value to a point of another."""

    def _start_at(self, point: int) -> None:
        self._current, self._sweep = point, []

    def _propose(self) -> Bits:
        self._proposed = None if self._archive.full else self._walk_to_unknown()
        return to_bits([] if self._proposed is None else [self._proposed], self.n)

    def _walk_to_unknown(self) -> int:
        for _ in range(_MOST_FREE_STEPS + _FREE_SWEEPS * self.n):
            if self._current is None or (point := self._neighbour(self._current)) is None:
                break
            if point not in self._archive.values:
                return point
            self._consider(point)
        self._current = None
        return self._archive.fresh(self.rng)

    def _consider(self, point: int) -> None:
        if self._current is None:
            self._start_at(point)
        elif self._accepts(self._archive[self._current], self._archive[point]):
            self._current = point

    def _update(self, X: Bits, values: Values) -> None:
        for point, value in zip(to_points(X), values.tolist(), strict=True):
            if self._archive is not self._trials.known:
                self._archive.record(point, value)
            if point == self._proposed:
                self._consider(point)
            elif self._current is None or self._archive[point] > self._archive[self._current]:
                self._start_at(point)
        self._proposed = None
        self.converged = self._archive.stalled


class HillClimbing(LocalSearch):
    """Flip the bits in random order, keep each gain, and restart after a sweep without one."""

    _gained = True

    def _start_at(self, point: int) -> None:
        super()._start_at(point)
        self._gained = True

    def _neighbour(self, point: int) -> int | None:
        if not self._sweep:
            if not self._gained:
                return None
            self._sweep, self._gained = self.rng.permutation(self.n).tolist(), False
        return point ^ 1 << self._sweep.pop()

    def _accepts(self, old: float, new: float) -> bool:
        self._gained |= new > old
        return new > old


class OnePlusOne(LocalSearch):
    """The (1+1)-EA: flip each bit with probability 1 / n, and keep the result if no worse."""

    def _neighbour(self, point: int) -> int:
        return point ^ random_points(1, self.n, self.rng, density=1 / self.n)[0]

    def _accepts(self, old: float, new: float) -> bool:
        return new >= old


class Annealing(LocalSearch):
    """Metropolis sweeps of single flips, which cool geometrically over the run's budget.

    The temperature is relative to the median of the recent changes, so the units of f do not
    matter. Without a budget it cools again and again, each time for twice as long.
    """

    def __init__(self, n: int, *, seed: Any = None) -> None:
        super().__init__(n, seed=seed)
        self._changes: deque[float] = deque(maxlen=2 * self.n)
        self._scale, self._heat, self._swept_at = 0.0, 1.0, 0

    def _neighbour(self, point: int) -> int:
        if not self._sweep:
            self._sweep = self.rng.permutation(self.n).tolist()
            self._heat = 1.0 if self.nfev > self._swept_at else _REHEAT * self._heat
            self._scale, self._swept_at = median_low(self._changes or [0.0]), self.nfev
        return point ^ 1 << self._sweep.pop()

    def _accepts(self, old: float, new: float) -> bool:
        if 0 < abs(new - old) < math.inf:
            self._changes.append(abs(new - old))
        temperature = self._heat * self._scale * _HOT * (_COLD / _HOT) ** self._progress()
        return new >= old or old - new < temperature * self.rng.exponential()

    def _progress(self) -> float:
        """Return the share of the present cooling that is done."""
        if self.budget and self.nfev <= self.budget:
            return self.nfev / self.budget
        first = _FIRST_COOLING * self.n
        length = first << ((self.nfev // first + 1).bit_length() - 1)
        return (self.nfev + first - length) / length
