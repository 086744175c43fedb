"""The table of trials: each point with its score, its state and its origin."""

import math
from array import array
from collections.abc import Iterable, Sequence
from enum import IntEnum
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from eda.models.archive import Archive, to_points
from eda.models.goals import Reading
from eda.types import Bits, Values
from mnlearn.common.types import Indices, Mask

LOOSE_BYTES = 2**14  # wait to be packed together, which halves the cost of a single point
Rows = slice | Indices | Mask


class Origin(IntEnum):
    """Where a trial's value came from."""

    GIVEN = 0  # by `tell`, `y0` or `start`
    EVALUATED = 1  # by a run, in this sitting or in one that its checkpoint holds


class Trials:
    """A row for each value of a point of `n` bits, in the order of arrival; a point may recur.

    A score is larger where better, and -inf for a failure. A row is in `use`, or else set aside:
    it was paid for, but came after a run's end or lies outside the present space.

    The rows take a bit for each bit and ten bytes more. Looking points up takes ten times that,
    so it starts with the first call of `index`. A point is then an integer, as in `Archive`.

    Attributes
    ----------
    readings : the named outcomes of the rows that have any, by row.
    pending : the points that are being evaluated, as an ordered set. They have no row yet.
    known : each point's mean score. It lags until `release`, so that what an algorithm reads
        does not depend on the order in which a batch came back.
    arrived : the scores that await `release`.
    revised : whether the latest rows gave some point another score than it had.
    repeats, noise : the number of released scores that were not their point's first, and their
        pooled standard deviation.
    """

    def __init__(self, n: int) -> None:
        self.n = n
        self._packed, self._loose = bytearray(), bytearray()
        self._scores, self._origins, self._in_use = array("d"), bytearray(), bytearray()
        self.readings: dict[int, Reading] = {}
        self.pending: dict[int, None] = {}
        self._drop_index()

    def _drop_index(self) -> None:
        self.known: Archive | None = None
        self.arrived: dict[int, list[float]] = {}
        self._draws: dict[int, list[float]] = {}  # of the points that have several
        self.revised, self.noise = False, 0.0
        self.repeats = self._freedom = 0

    def __len__(self) -> int:
        return len(self._scores)

    def add(
        self,
        points: NDArray[np.integer],
        scores: list[float],
        origin: Origin,
        use: Mask | None = None,
        values: Sequence[float] = (),
    ) -> None:
        """Append rows of 0/1; by default all in use. The readings among their `values` are kept."""
        for row, value in enumerate(values, len(self._scores)) if values else ():
            if isinstance(value, Reading):
                self.readings[row] = value
        bits = points.astype(np.int8, copy=False)
        self._loose += bits.tobytes()
        self._scores.fromlist(scores)
        self._origins += origin.to_bytes() * len(scores)
        self._in_use += b"\1" * len(scores) if use is None else use.tobytes()
        if len(self._loose) > LOOSE_BYTES:
            self._pack()
        if self.known is not None:
            if use is not None:
                bits, scores = bits[use], np.compress(use, scores).tolist()
            self._arrive(bits, scores)

    # Columns.

    def points(self, rows: Rows = slice(None)) -> Bits:
        """Return the points of some rows; by default of all."""
        self._pack()
        packed = np.frombuffer(self._packed, dtype=np.uint8).reshape(-1, (self.n + 7) // 8)
        return np.unpackbits(packed[rows], axis=1, count=self.n).view(np.int8)

    def scores(self) -> Values:
        """Return the score of each row."""
        return np.array(self._scores)

    def of(self, origin: Origin) -> Mask:
        """Return which rows have that origin."""
        return np.array(self._origins) == origin

    def in_use(self) -> Mask:
        """Return which rows are not set aside."""
        return np.array(self._in_use, dtype=bool)

    def disputes(self, point: Bits, score: float, first: int) -> bool:
        """Whether a row from `first` on gives a point another score. This needs no index."""
        self._pack()
        key = np.packbits(point).tobytes()
        rows = np.frombuffer(self._packed, dtype=f"S{len(key)}")[first:] == np.array(key)
        return bool((np.frombuffer(self._scores)[first:][rows] != score).any())

    def set_aside(self, rows: Mask) -> None:
        """Take rows out of use. The next `index` is a new one."""
        self._in_use = bytearray((self.in_use() & ~rows).tobytes())
        self._drop_index()

    def _pack(self) -> None:
        rows = np.frombuffer(self._loose, dtype=np.int8).reshape(-1, self.n)
        self._packed += np.packbits(rows, axis=1).tobytes()
        self._loose = bytearray()

    # Looking points up.

    def index(self) -> Archive:
        """Return `known`, and keep it up to date from now on."""
        if self.known is None:
            self.known, use = Archive(self.n), self.in_use()
            self._arrive(self.points(use), self.scores()[use].tolist())
            self.release()
        return self.known

    def archive_for(self, *, repaired: bool) -> Archive:
        """Return the index, or a blank archive for proposals that are `repaired` before a trial."""
        return Archive(self.n) if repaired else self.index()

    def __contains__(self, point: int) -> bool:
        """Whether a point has a score, released or not."""
        return point in self.index().values or point in self.arrived

    def draws(self, point: int) -> list[float]:
        """Return a point's released scores."""
        known = self.index().values
        return self._draws.get(point) or ([known[point]] if point in known else [])

    def mean(self, point: int) -> float:
        """Return the mean of all a point's scores."""
        return mean_score(self.draws(point) + self.arrived.get(point, []))

    def best(self) -> tuple[int | None, float]:
        """Return the point whose mean is greatest and that mean, or None and -inf."""
        means = self.index().values | {point: self.mean(point) for point in self.arrived}
        return max(means.items(), key=itemgetter(1), default=(None, -math.inf))

    def release(self, first: Iterable[int] = ()) -> None:
        """Enter the scores that have arrived in `known`, beginning with those of `first`."""
        if (known := self.known) is None:
            return
        for point in (*first, *self.arrived):
            for score in self.arrived.pop(point, ()):
                known.record(point, self._repeat(point, score) if point in known.values else score)

    def _arrive(self, points: Bits, scores: list[float]) -> None:
        self.revised, known = False, self.index().values
        for point, score in zip(to_points(points), scores, strict=True):
            if point in known or point in self.arrived:
                self.revised |= score != self.mean(point)
            self.arrived.setdefault(point, []).append(score)

    def _repeat(self, point: int, score: float) -> float:
        """Take in a further score of a point, and return its new mean."""
        draws = self._draws[point] = self.draws(point)
        if math.isfinite(deviation := score - mean_score(draws)):
            self._freedom += 1
            old = self.noise * math.sqrt(self._freedom - 1)
            new = deviation * math.sqrt(len(draws) / (len(draws) + 1))
            self.noise = math.hypot(old, new) / math.sqrt(self._freedom)
        draws.append(score)
        self.repeats += 1
        return mean_score(draws)


def mean_score(scores: list[float]) -> float:
    """Return the mean, exact for equal scores. A failure counts only until a retry succeeds."""
    if scores[-1] == -math.inf:
        return -math.inf
    finite = [score for score in scores if score > -math.inf]
    return finite[0] + sum(score - finite[0] for score in finite) / len(finite)
