"""The first rows of a sheet, and what they tell of any other: whether it is data or a note."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from mnlearn.data.cells.keys import Key, key_of, shape_of
from mnlearn.data.cells.opposites import is_yes_or_no, opposites_of
from mnlearn.data.cells.scales import is_graded, scale_order
from mnlearn.data.cells.unanswered import is_no_answer
from mnlearn.data.tables.delimited import Row
from mnlearn.data.tables.options import TableOptions
from mnlearn.data.thresholds import FEW, SAMPLE, is_most
from mnlearn.data.totals.row_labels import SUMMARY

_NOTE = re.compile(r"[:*=©†#]|^(notes?|source)\b", re.IGNORECASE)  # seldom in a row's label
_YEARS = frozenset(range(1800, 2101))


class FirstRows:
    """The first `rows` that hold something, and the `blanks` among them.

    `sample` has the cells of those of the usual `width`, and `used` the columns that they fill.
    """

    def __init__(self, rows: Iterator[Row], options: TableOptions) -> None:
        self._gaps, self._valid = options.gaps, options.answers
        self.blank_is_data = options.blank is not None or options.reshaped
        self.rows: list[Row] = []
        self.blanks: list[Row] = []
        past_line, count = max(options.header_lines, default=0), 0
        for row in rows:
            (self.rows if any(row[1]) else self.blanks).append(row)
            count += any(row[1]) and row[0] > past_line
            if count == SAMPLE:
                break
        if not self.rows:
            raise ValueError("the file holds no data")
        self.width = usual_width(self.rows)
        self.sample = [cells for _, cells in self.rows if len(cells) == self.width]
        columns = [*zip(*self.sample, strict=True)]
        self._counts = [*map(self._usual, columns[:SAMPLE])]
        self.used = [j for j, cells in enumerate(columns) if any(cells)]

    def _usual(self, cells: tuple[str, ...]) -> Counter[Key]:
        """Count a column's keys, less the few numbers that may be the totals of its ticks."""
        counts = Counter[Key]()
        for cell, count in Counter(cells).items():
            if (key := self.key(cell)) is not None:
                counts[key] += count
        texts = (key for key in counts if isinstance(key, str) and not key.endswith("%"))
        words = Counter[Key]({key: counts[key] for key in texts})
        ticked = len(words) < 3 and max(words.values(), default=0) > 1 and "" in cells
        few = counts.total() - words.total() <= min(FEW, len(cells) / 3)
        return words if ticked and few else counts

    def key(self, cell: str) -> Key | None:
        """Return the key of a cell; None also for missing-value codes and "don't know"."""
        key = key_of(cell)
        return None if key in self._gaps or is_no_answer(key) else key

    def votes(self, cells: list[str], sampled: bool = True) -> tuple[int, int]:
        """Count the cells that are like the rest of their column, and those that are unlike it."""
        votes: Counter[bool | None] = Counter()
        for cell, counts in zip(cells, self._counts, strict=False):
            if (key := self.key(cell)) is not None:
                own = sampled and len(cells) == self.width
                recurs = isinstance(key, float) and counts[key] > 1 + own
                votes[recurs or _is_usual(key, counts - Counter([key] * own))] += 1
        return votes[True], votes[False]

    def less_ticks(self, cells: list[str]) -> list[str]:
        """Empty the texts that are all that their column holds, since a box may repeat its name."""
        first, *others = self._counts  # titles and notes stand in the first, and do not recur
        marks = [[key for key in first if first[key] > 1] or first, *others]
        own = zip(map(self.key, cells), cells, marks, strict=False)
        return [cell * (not isinstance(key, str) or [*held] != [key]) for key, cell, held in own]

    def numbers_columns(self, cells: list[str]) -> bool:
        """Tell a row that counts from 0 or 1, maybe anew, or the only one of years or steps."""
        keys = [key_of(cell) for cell in filled(cells)]
        for start in 0, 1:
            runs = pairwise([0, *(k for k in range(1, len(keys)) if keys[k] == start), len(keys)])
            if all(b - a > 2 and keys[a:b] == [*range(start, start + b - a)] for a, b in runs):
                return True
        if not _is_axis(cells) or sum(map(_is_axis, self.sample)) > 1:
            return False
        own = [n[key_of(cell) or 0.0] < 2 for cell, n in zip(cells, self._counts, strict=False)]
        return 2 * sum(own) > len(own)

    def label_columns(self, start: int) -> set[int]:
        """Return the columns that differ in most rows from `start` on, and have no gap."""
        rows = [
            cells for _, cells in self.rows[start:] if len(cells) == self.width and any(cells[1:])
        ]
        columns = enumerate(map(set, zip(*rows, strict=True)))
        return {j for j, cells in columns if "" not in cells and len(cells) > max(2, len(rows) / 2)}

    def is_note(self, cells: list[str]) -> bool:
        """Tell whether a row at the end is a footnote, or is labelled as a total."""
        like, unlike = self.votes(cells, sampled=cells in self.sample)
        if len(cells) < self.width or len(filled(cells)) == 1:
            return not like and any(isinstance(self.key(cell), str) for cell in cells)
        if (label := str(self.key(filled(cells)[0]))) in self._valid:
            return False
        counts = any(isinstance(k := self.key(cell), float) and k > 2 for cell in cells)
        return bool(SUMMARY.match(label) if unlike > like else counts and SUMMARY.fullmatch(label))

    def is_heading(self, cells: list[str]) -> bool:
        """Tell whether a row of one cell names a section; cases open with a number, yes or no."""
        key = self.key(cells[0])
        if not isinstance(key, str) or len(key) < 4 or self.width < 3:
            return False
        counts = self._counts[0]
        usual = (n for k, n in counts.items() if shape_of(str(k)) != k or is_yes_or_no(k))
        worded = shape_of(key) == key and not is_graded(key) and not is_yes_or_no(key)
        return worded and 3 * sum(usual) > 2 * counts.total()

    def describes_rows(self) -> bool:
        """Tell whether nearly every row has one of several texts in some column, as a site is."""
        texts = (
            [n for k, n in own.items() if isinstance(k, str) and n > 1] for own in self._counts
        )
        return any(own[1:] and is_most(sum(own), len(self.sample)) for own in texts)

    def is_bare_record(self, cells: list[str], start: int, set_off: bool) -> bool:
        """Tell whether a row of one cell holds a tick, or a label like those from `start` on."""
        if not self.blank_is_data or len(cells) != self.width or len(filled(cells)) != 1:
            return False
        (label,), j = filled(cells), cells.index(filled(cells)[0])
        rows = [
            row for _, row in self.rows[start:] if len(row) == self.width and len(filled(row)) > 1
        ]
        if any(label in row for row in rows):
            return True
        labels = {row[j] for row in rows if isinstance(self.key(row[j]), str)}
        if len(labels) < 2 or SUMMARY.fullmatch(label.casefold()):
            return False
        if len(patterns := set(map(shape_of, labels))) == 1:  # numbered, as s1 and s2 are
            return shape_of(label) in patterns
        return (
            not set_off
            and len(label.split()) <= 1 + max(len(other.split()) for other in labels)
            and (not _NOTE.search(label) or any(map(_NOTE.search, labels)))
        )


def filled(cells: list[str]) -> list[str]:
    """Return the cells that are not empty."""
    return [cell for cell in cells if cell.strip()]


def usual_width(rows: list[Row]) -> int:
    """Return the commonest number of cells, other than one."""
    widths = Counter(len(cells) for _, cells in rows)
    return max(widths, key=lambda width: (width > 1, widths[width], width), default=0)


def _is_axis(cells: list[str]) -> bool:
    """Tell whether a row's numbers are years in order, or go on in equal steps."""
    numbers = [key for key in map(key_of, cells[:SAMPLE]) if isinstance(key, float)]
    steps = {round(b - a, 6) for a, b in pairwise(numbers)}
    years = len(numbers) > 2 and all(number in _YEARS for number in numbers)
    return (years or (len(numbers) > 3 and len(steps) == 1)) and min(steps) * max(steps) > 0


def _is_usual(key: Key, counts: Counter[Key]) -> bool | None:
    """Tell whether `key` belongs among a column's other values; None if they cannot say."""
    numbers = Counter[Key]({k: count for k, count in counts.items() if isinstance(k, float)})
    numeric = numbers.total() > counts.total() / 2
    if numeric and isinstance(key, str):
        return False
    counts = numbers if numeric else counts
    if not (usual := dict(counts.most_common(2))):
        return None
    binary = is_most(sum(usual.values()), counts.total())
    if key in usual or counts[key] > 1 or opposites_of([*usual, key]) or (numeric and not binary):
        return True
    if numeric:
        return len(usual) == 1 and key in (-1, 0, 1, 2)
    steps = [label for label, count in counts.items() if count > 1 or label in usual]
    if isinstance(key, str) and len(steps) > 1 and scale_order([*steps, key]):
        return True
    closed = (
        (len(usual) == 2 or opposites_of(usual)) if binary else steps[2:] and scale_order(steps)
    )
    return False if closed else None
