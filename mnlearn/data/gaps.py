"""Values that stand for no answer: labels that say so, and numbers that may be codes.

A label is plain, and is read as missing. A number never is, so a doubt about one is a refusal.
"""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from mnlearn.data.levels import Column, key_of, listing, opposites_of
from mnlearn.data.wordings import Key, is_answer_beside, is_graded, is_no_answer, scale_order

_NINES = re.compile(r"-?(9|9+[5-9]|99+\d|9+\.9+|555+|66+|77+|88+)")  # the codes of survey software
_MOST_CODES = 5  # at one end of a scale, as 95 to 99 are
_LONGEST_SCALE = 10  # from its first point to its last
_APART = 0.25  # of the other values' span: 9 is apart from 1 to 7, but not 88 from ages up to 86


class Doubt(NamedTuple):
    """Values of a column that may be codes, and where the first of them is."""

    name: object
    values: list[object]
    place: str

    @classmethod
    def of(cls, column: Column, keys: Collection[Key]) -> "Doubt":
        """Record these keys of a column."""
        return cls(column.name, [column.spelling({key}) for key in keys], column.first(keys))


def without_no_answers(
    column: Column, valid: Collection[Key | None], alone: bool = True
) -> tuple[Column, list[Key], list[Key]]:
    """Return the column less its "don't know" and the like, those keys, and the doubtful ones.

    If the column is judged `alone`, a label that is one of its only two values may be an answer.
    """
    said: dict[Key, str] = {key: key for key in column.counts if isinstance(key, str)}
    said |= {k: str(key_of(column.labels[k]) or "missing") for k in column.labels if k is not None}
    found = [
        key
        for key, label in said.items()
        if key in column.counts and key not in valid and label not in valid and is_no_answer(label)
    ]
    rest = [said.get(key, key) for key in column.counts if key not in found] if found else []
    if len(rest) > 3 and scale_order([*rest, "undecided"]):  # the middle of a scale
        found = [key for key in found if "undecided" not in said[key]]
    if alone and len(found) == len(rest) == 1:
        answer = is_answer_beside(said[found[0]], rest[0])
        if answer is not False:
            return column, [], [] if answer else found
    return column.without(found), found, []


class _Range(NamedTuple):
    """A column's numbers, less those that may be codes."""

    bottom: float
    top: float
    at_top: int  # cells
    cells: int
    whole: bool

    @property
    def is_short(self) -> bool:
        return self.whole and self.top - self.bottom <= _LONGEST_SCALE


class _End(NamedTuple):
    """Numbers with the digits of codes, beyond a gap at one end of a column."""

    doubt: Doubt
    size: float  # of the largest, without its sign
    cells: int  # of the commonest
    rest: _Range
    variable: bool
    certain: bool  # whatever the other columns hold
    apart: bool  # by a good part of the rest's span
    far: bool  # at several times its reach


class Codes:
    """Looks at a table's columns one by one, and then tells which values may be codes.

    Beyond a rating scale, one cell is a doubt. Counts and measurements thin out towards their
    ends, so there a number must pile up, or lie very far out.
    """

    def __init__(self, valid: Collection[Key | None] = ()) -> None:
        self.labels: list[Doubt] = []
        self._valid = valid
        self._ends: list[_End] = []
        self._pairs: list[Column] = []
        self._ranges: list[_Range] = []

    def look(self, column: Column, variable: bool = True) -> None:
        """Take note of a column. Only a `variable` says what is usual in the table."""
        counts = {k: n for k, n in column.counts.items() if isinstance(k, float)}
        if variable and len(column.counts) == 2:
            self._pairs.append(column)
        line = sorted(key for key in counts if key not in self._valid)
        ends = [*_beyond_gap(line), *_beyond_gap(line[::-1])]
        coded = {key for end in ends for key in end}
        if not (others := [key for key in line if key not in coded]):
            return
        bottom, top, cells = others[0], others[-1], sum(counts.values())
        rest = _Range(bottom, top, counts[top], cells, all(key.is_integer() for key in others))
        if variable and rest.whole:
            self._ranges.append(rest)
        for end in ends:
            edge = others[-2:] if end[0] > top else others[:2]
            gap = min(abs(code - key) for code in end for key in edge)
            most, size = max(counts[code] for code in end), max(map(abs, end))
            apart, far = gap >= _APART * (top - bottom), size > 3 * max(top, -bottom)
            near = [counts[key] for key in (edge if apart else others)]
            beside = sum(near) if apart else 2 * max(near)
            piled = most > beside and most >= (5 if size < 10 else 3)
            floored = counts[bottom] + most >= cells / 10 or gap >= 8 or (apart and gap > 1)
            certain = piled or (far and size > 100) or (end[0] < 0 <= bottom and floored)
            certain |= len(others) == 1 and most > 2
            remote = [code for code in end if abs(code) > 3 * top and not rest.is_short]
            doubt = Doubt.of(column, remote or end)  # an age of 88 is not blamed for one of 999
            self._ends.append(_End(doubt, size, most, rest, variable, certain, apart, far))

    def doubts(self) -> list[Doubt]:
        """Return what may be codes in the columns so far."""
        counted = sum(not own.is_short for own in self._ranges) > 2  # as in a table of large counts
        far_out: Counter[float] = Counter()  # chance does not repeat an outlier
        for end in self._ends:
            far_out[end.size] += end.cells * (end.far and end.size > 9)
        found = [
            end.doubt
            for end in self._ends
            if end.certain
            or far_out[end.size] > 2
            or (end.apart and end.rest.is_short and self._is_scale(end))
            or (end.far and not end.rest.whole)
            or (end.far and end.rest.bottom > 1 and not (counted and end.variable))
        ]
        named = {doubt.name for doubt in found + self.labels}
        return found + self.labels + [d for d in self._stand_ins() if d.name not in named]

    @staticmethod
    def describe(doubts: Sequence[Doubt]) -> str:
        """Name the values and all their columns."""
        names = listing(dict.fromkeys(doubt.name for doubt in doubts), 100)
        return f"{listing(_values(doubts))} may mark a missing value in {names} ({doubts[0].place})"

    @staticmethod
    def words(doubts: Sequence[Doubt]) -> str:
        """Return the values as an argument of a flag."""
        return shlex.quote(",".join(map(str, _values(doubts))))

    def _is_scale(self, end: _End) -> bool:
        """Tell whether a column stops at a well-used point, alone or with all that start alike."""
        own = end.rest
        long = own.top > own.bottom + 1  # two-valued columns stand beside scales of any length
        if long and own.at_top >= max(12, own.cells / 10):
            return True
        like = [
            r for r in self._ranges if r.bottom == own.bottom and (r.top > r.bottom + 1 or not long)
        ]
        like = like if end.variable else [own]
        highest = max(r.top for r in like)
        same = [r for r in like if r.top == highest]
        used = sum(r.at_top for r in same) / max(100, sum(r.cells for r in same))
        if end.size > 9:
            return used >= 0.04 and 2 * len(same) >= len(like) and sum(r.at_top for r in same) > 3
        return used >= 0.05 and len(same) >= 0.75 * len(like)

    def _stand_ins(self) -> Iterator[Doubt]:
        """Yield odd values that take the place of one of the table's usual two."""
        codings = Counter(frozenset(column.counts) for column in self._pairs)
        for usual, users in codings.most_common(1):
            for column in self._pairs:
                odd = column.counts.keys() - usual - set(self._valid)
                if len(odd) == 1 and users > max(1, codings[frozenset(column.counts)]):
                    (key,) = odd
                    coded = (
                        key < 0 or key in (7, 8) if isinstance(key, float) else not is_graded(key)
                    )
                    if coded and opposites_of(usual) and not opposites_of(column.counts):
                        yield Doubt.of(column, odd)


def _beyond_gap(line: list[float]) -> Iterator[list[float]]:
    """Yield the most numbers at the end of `line` that look like codes and follow a gap, if any."""
    downwards = len(line) > 1 and line[0] > line[-1]
    for size in range(min(_MOST_CODES, len(line) - 1), 0, -1):
        end, last, pair = line[-size:], line[-size - 1], len(line) == size + 1
        small = [] if pair else range(-8, 0) if downwards and last >= 0 else [7, 8]
        digits = all(key in small or _NINES.fullmatch(f"{key:.10g}") for key in end)
        below_zero = downwards and last == 0 and line[0] >= -2 * end[-1]  # no scale is so lopsided
        if digits and (end[0] < 0) == downwards and (abs(end[0] - last) > 1 or below_zero):
            if end[-1] != -line[0] or (end[-1] <= -9 and not pair):  # as in -2, 0, 2
                yield end
            return


def _values(doubts: Sequence[Doubt]) -> list[object]:
    return list(dict.fromkeys(value for doubt in doubts for value in doubt.values))
