"""A checkpoint in use: replayed, taken over and appended to.

It holds evaluations, not the optimiser's state. An optimiser depends on its seed, its settings
and the values alone, so running it again on the recorded values brings it back to where it was.

An optimiser that proposes other points takes the rest of the file over, and is told those
evaluations unasked. The header notes where they end. The same optimiser will later part from the
file at the same place, be told the same, and so find its own records again.
"""

import warnings
from collections.abc import Iterable
from typing import Any

import mnlearn
from eda.run.checkpoint.records import FORMAT, Contents, Record, record_line
from eda.run.evaluation.objective import Outcome, bit_string
from eda.types import Points
from mnlearn.common.journal import JournalFile


class Journal:
    """An open checkpoint. `contents` is what it held when it was opened, until that is replayed."""

    def __init__(self, file: JournalFile) -> None:
        self._file, self.contents = file, Contents(file.path)
        file.read(FORMAT, self.contents.take)
        self._first = self._next = 0  # the numbers of the open batch's first point, and the next's
        self._end = max(self.contents.records, default=-1) + 1
        self._unwritten: dict[str, Any] = {}  # header fields that go with the next evaluation

    @property
    def replaying(self) -> bool:
        """Whether recorded evaluations lie ahead."""
        return self._next < self._end

    def claim(self, fields: dict[str, Any]) -> None:
        """Make the header say `fields`. Nothing is written before this, or refused after it."""
        header, release = self.contents.header, {"release": mnlearn.__version__}
        news = {k: v for k, v in fields.items() if k not in header or header[k] != v}
        self._file.append(FORMAT.header(news | release) if news else b"")
        if not news and header.get("release") != mnlearn.__version__:
            self._unwritten |= release

    def recall(self, points: Points) -> dict[int, Outcome] | None:
        """Open a batch and return its recorded values by row; None if other points are recorded."""
        values: dict[int, Outcome] = {}
        if not self.replaying:
            self.contents.records.clear()  # the table of trials has them now
        for row in range(min(len(points), self._end - self._next)):
            if record := self.contents.records.get(self._next + row):
                bits, values[row] = record
                if bits != bit_string(points[row]):
                    return None
        self._first, self._next = self._next, self._next + len(points)
        return values

    def take_over(self) -> list[Record]:
        """Return the evaluations from here up to where a run next took over, or else to the end."""
        records, ends = self.contents.records, self.contents.header.get("taken_over", [])
        start, self._next = self._next, min([e for e in ends if e > self._next] + [self._end])
        if self._next not in ends:
            self._unwritten["taken_over"] = [*ends, self._next]
            warnings.warn(
                f"the checkpoint {self._file.path} was taken over, since this run proposes other "
                "points (another release, processor, budget, option or constraint): all of its "
                f"{len(records):,} evaluations count, and none is repeated",
                stacklevel=7,
            )
        return [records[index] for index in range(start, self._next) if index in records]

    def record(self, evaluations: list[tuple[int, Points, Outcome]]) -> None:
        """Append evaluations of the open batch, given by row."""
        lines = [record_line(self._first + row, bit_string(x), f) for row, x, f in evaluations]
        if lines and self._unwritten:
            lines.insert(0, FORMAT.header(self._unwritten))
            self._unwritten = {}
        self._file.append(b"".join(lines))

    def merge_earlier(self, given: list[Record]) -> list[Record]:
        """Record the values that a run starts from, and return them with those that it had."""
        stored = self.contents.earlier
        if given and self.contents.records:
            own = _texts(self.contents.records.values())
            if own <= _texts(given):  # it was handed its own file, and must not be told that twice
                given = [record for record in given if repr(record) not in own]
        if _texts(given) <= _texts(stored):
            return stored
        points = {bits for bits, _ in given}
        merged = given + [record for record in stored if record[0] not in points]
        lines = (record_line(i, *record, key="earlier") for i, record in enumerate(merged))
        self._file.append(b"".join(lines))
        return merged

    def holds(self, records: list[Record]) -> bool:
        """Whether the file already has all these evaluations."""
        return _texts(records) <= _texts(self.contents.in_order())


def _texts(records: Iterable[Record]) -> set[str]:
    return set(map(repr, records))  # as text, NaN equals NaN
