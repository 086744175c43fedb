"""Values by point: the index of the table of trials, through which algorithms read it.

A point is held as a Python integer whose bit i is variable i: it hashes, and a move is one XOR.
"""

from collections.abc import Iterable, Sequence
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from mnlearn.common.types import Floats, Mask

_MARGIN_PER_BIT = 100  # evaluations, so that an early best point does not end the search


def to_points(X: NDArray[np.integer] | Mask) -> list[int]:
    """Return the rows of a 0/1 matrix as integers."""
    packed = np.packbits(X, axis=1, bitorder="little")
    if len(packed) == 1:
        return [int.from_bytes(packed.tobytes(), "little")]
    data, size = packed.tobytes(), packed.shape[1]
    return [int.from_bytes(data[i : i + size], "little") for i in range(0, len(data), size)]


def to_bits(points: Sequence[int], n: int) -> NDArray[np.int8]:
    """Return integers as the rows of a 0/1 matrix with `n` columns."""
    size = (n + 7) // 8
    data = b"".join([point.to_bytes(size, "little") for point in points])
    packed = np.ndarray((len(points), size), np.uint8, data)
    return np.unpackbits(packed, axis=1, count=n, bitorder="little").view(np.int8)


def random_points(count: int, n: int, rng: np.random.Generator, density: float = 0.5) -> list[int]:
    """Return points whose bits are 1 independently with probability `density`."""
    return to_points(rng.random((count, n)) < density)


class Archive:
    """The known points of a function of `n` bits. One that is unknown reads as infeasible."""

    def __init__(self, n: int) -> None:
        self.n = n
        self.values: dict[int, float] = {}
        self.best = 0
        self.best_value = -np.inf
        self.revisions = 0  # how often a known point was recorded again
        self._size_at_best = 0

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, point: int) -> float:
        return self.values.get(point, -np.inf)

    @property
    def full(self) -> bool:
        """Whether all 2ⁿ points are known."""
        return len(self) >> self.n > 0

    @property
    def stalled(self) -> bool:
        """Whether the best point has stood twice as long as it took to find, plus a margin."""
        return self.stalled_for(self.n)

    def stalled_for(self, bits: int) -> bool:
        """Whether it has `stalled`, with the margin of so many bits."""
        return self.full or len(self) > 3 * self._size_at_best + _MARGIN_PER_BIT * bits

    def record(self, point: int, value: float) -> None:
        """Store a point's value."""
        self.revisions += point in self.values
        self.values[point] = value
        if value > self.best_value:
            self.best, self.best_value, self._size_at_best = point, value, len(self)
        elif value == -np.inf and point == self.best:  # told again, and now infeasible
            self.rerank()

    def rerank(self) -> None:
        """Find the best point anew, if its value has fallen."""
        if self[self.best] < self.best_value:
            self.best, self.best_value = max(self.values.items(), key=lambda item: item[1])

    def lookup(self, points: Iterable[int]) -> Floats:
        """Return the points' values."""
        return np.fromiter(map(self.values.get, points, repeat(-np.inf)), dtype=np.float64)

    def unknown(self, points: Iterable[int]) -> list[int]:
        """Return those of the points that have no value, in order and once each."""
        return [point for point in dict.fromkeys(points) if point not in self.values]

    def fresh(self, rng: np.random.Generator) -> int:
        """Return a random point, one that is unknown if any is."""
        (point,) = random_points(1, self.n, rng)
        stride = random_points(1, self.n, rng)[0] | 1  # odd, so the walk visits every point
        while point in self.values and not self.full:
            point = (point + stride) % (1 << self.n)
        return point
