"""Numbers that stand apart from their column, and so may be codes for no answer, or typos.

The last few numbers of a column are doubted if a real tail would hardly have given them. The
surprise, in nats, is the sum of four parts:

- the hole: the cells that the column, or the columns on its scale, should have had in between;
- the distance, of which a table of counts forgives much;
- the repeats, since chance seldom gives one outlier twice;
- the digits, if they are those of a code.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import pdtr, pdtrc

from mnlearn.data.kinds import check_thousands
from mnlearn.data.levels import Column
from mnlearn.data.typos import Doubt, is_rare
from mnlearn.data.wordings import Key, code_of, scale_order

_DOUBTED = 11.5  # nats: once in 100,000
_BORROWED = 9  # at most, from other columns, which may be on another scale after all
_DIGITS = (2, 4.5, 9)  # of a code with one digit, with two, and with more
_TAIL, _COUNTS_TAIL = 4, 1.25  # the powers by which measurements, and counts, may thin out
_CODE = re.compile(r"-[1-6]|-?([789]|9+[5-9]|9+\.9+|555+|66+|77+|88+)")  # of survey software
_MOST_CODES = 5  # at one end of a column, as 95 to 99 are
_RATING = 10  # no rating scale goes beyond this


class _Scale(NamedTuple):
    """A column's numbers, less its codes. Only a rating has its `cells` for each of them."""

    bottom: float
    top: float
    cells: Mapping[float, int]
    counts: bool  # whether they are whole, and thin out from 0

    @classmethod
    def of(cls, line: Sequence[float], cells: Mapping[float, int]) -> "_Scale":
        bottom, top, whole = min(line), max(line), all(map(float.is_integer, line))
        rating = {key: cells[key] for key in line} if whole and max(top, -bottom) <= _RATING else {}
        thin = whole and bottom == 0 and top > 1 and is_rare(cells[top] - 1, sum(cells.values()))
        return cls(bottom, top, rating, thin)


class _End(NamedTuple):
    """The numbers beyond a gap at one end of a column, and what that column says of them."""

    doubt: Doubt
    numbers: Sequence[float]  # from the inside out
    cells: int
    rest: _Scale
    variable: bool
    hole: float
    distance: float  # as the logarithm of a ratio
    density: float  # the cells that one number so far out should have
    digits: float


class Strays:
    """Looks at a table's columns one by one, and then tells which numbers stand apart."""

    def __init__(self, valid: Collection[Key | None] = ()) -> None:
        self._valid = valid
        self._ends: list[_End] = []
        self._among_words: list[Doubt] = []
        self._scales: list[_Scale] = []

    def look(self, column: Column, variable: bool = True) -> None:
        """Take note of a column that is not yet typed. Only a `variable` has siblings."""
        held = {} if column.typed else column.counts
        numbers = ((code_of(key), key) for key in held if key not in self._valid)
        keys = {n: key for n, key in numbers if n is not None and math.isfinite(n)}
        cells, line = {number: held[key] for number, key in keys.items()}, sorted(keys)
        if len(line) > 2:
            check_thousands(column)

        def doubt(end: Sequence[float]) -> Doubt:
            return Doubt.of(column, [keys[number] for number in end])

        worded = line and str in map(type, held.keys() - keys.values() - set(self._valid))
        if worded and all(map(_is_code, line)) and not scale_order(held):
            self._among_words.append(doubt(line))
        ends = [end for run in (line, line[::-1]) for end in _ends(run, cells, variable, doubt)]
        self._ends += ends
        codes = {value for end in ends if end.digits for value in end.numbers}
        if variable and (usual := [key for key in line if key not in codes]):
            self._scales.append(_Scale.of(usual, cells))

    def doubts(self) -> list[Doubt]:
        """Return the doubted numbers of the columns so far."""
        counted = sum(scale.counts for scale in self._scales) > 2
        spans = {(s.bottom, max(s.top, -s.bottom)) for s in self._scales if s.cells}
        far = Counter[float]()
        for end in self._ends:
            far[end.numbers[0]] += end.cells * (abs(end.numbers[0]) > _RATING and end.distance > 1)
        outliers = sum(bool(n) for key, n in far.items() if not _is_code(key))
        wall = cache(self._wall)
        found: dict[tuple[object, bool], Doubt] = {}
        for end in self._ends:
            hole, first, (bottom, top, rating, _) = end.hole, end.numbers[0], end.rest
            tail = _COUNTS_TAIL if end.variable and counted and bottom == 0 else _TAIL
            shared = any(
                low <= min(bottom, first) and max(top, first) <= high for low, high in spans
            )
            if end.variable and shared and (len(rating) > 2 or (rating and first == bottom - 1)):
                if not end.digits or first < 0:
                    continue  # a level of its siblings
                tail = 0
            elif end.variable and rating:
                tops = range(int(top), min(math.ceil(first) - 1, _RATING + 1))
                walls = (wall(bottom if len(rating) > 2 else 1, each) for each in tops)
                hole = max(hole, min(max(walls, default=0), _BORROWED))
            cells = max(end.cells, far[first] - max(outliers - (not end.digits), 0))
            repeats = _nats(pdtrc(cells - 1, end.density) / pdtrc(0, end.density))
            if hole + tail * end.distance + repeats + end.digits > _DOUBTED:
                found.setdefault((end.doubt.name, first < 0), end.doubt)
        return [*found.values(), *self._among_words]

    def _wall(self, bottom: float, top: int) -> float:
        """Return the surprise that so few ratings and counts from `bottom` go beyond `top`."""
        alike = [s for s in self._scales if (s.cells or s.counts) and s.bottom <= bottom]
        within = [scale.cells for scale in alike if scale.top <= top]
        outer, inner = (sum(cells.get(key, 0) for cells in within) for key in (top, top - 1))
        return _nats(pdtr(len(alike) - len(within), _thinning(outer, inner, math.inf)[0]))


def _ends(
    run: list[float],
    cells: Mapping[float, int],
    variable: bool,
    doubt: Callable[[list[float]], Doubt],
) -> Iterator[_End]:
    """Yield the last numbers of `run` that may be strays, the most first.

    Beside a rating any number may be one, and otherwise only a code.
    """
    total = sum(cells.values())
    for size in range(min(_MOST_CODES, len(run) - 1), 0, -1):
        rest, end = run[:-size], run[-size:]
        last, first = rest[-1], end[0]
        signed = first < 0 <= last
        coded = all(map(_is_code, end)) and (signed or not -7 < first < 0)
        mirrored = end[-1] == -run[0] and (abs(end[-1]) < 9 or len(run) == 2)  # as in -2, 0, 2
        minus = run == [1, 0, -1] and size == 1 and cells[-1] < total / 5  # beside 0 and 1
        if 0 <= first < last or (mirrored and not minus) or not (coded or abs(last) <= _RATING):
            continue
        scale, held = _Scale.of(rest, cells), sum(cells[key] for key in end)
        gap, span = abs(first - last), abs(last - rest[0])
        step = float(np.median(np.abs(np.diff(rest[-10:])))) if span else 1
        distance = math.log(max(1, abs(first) / max(abs(last), scale.top / 2 * signed, 1)))
        digits = _DIGITS[min(len(f"{first:g}") - signed, 3) - 1] if coded else 0
        if coded and signed and (minus or scale.top >= -2 * end[-1]):  # no scale is so lopsided
            floored = scale.cells or cells[last] + held >= max(total / 10, 6) or gap >= 8
            digits = math.inf if floored else digits
        if coded:  # but a column may lie about a code, and may be coded as 0/7
            apart = (scale.cells or held < total / 2 or distance > 0.3) and (span or abs(first) > 8)
        else:  # people round their counts: 5, 10, 20, 30
            rounded = scale.bottom == 0 and first % 5 == 0 and first <= 2 * last
            unbroken = len(scale.cells) > span and distance > 1 and abs(first) > _RATING
            remote = variable if is_rare(held, total) else unbroken
            apart = len(scale.cells) > 1 and size <= 3 and remote and not rounded
        if digits < math.inf and not (apart and gap > 1.5 * step):
            continue
        width = max(step, span / 10)
        windows = np.bincount(
            (np.abs(np.array(rest) - last) / width + 1e-9).astype(int), [cells[k] for k in rest], 2
        )
        hole, density = _thinning(windows[0] * bool(span), windows[1], (gap - step) / width)
        hole /= 1 if scale.cells else 2  # measurements thin out ever faster
        most = max(cells[key] for key in end if abs(key - first) < _MOST_CODES)
        density = max(density * step / width, step / gap)
        yield _End(doubt(end), end, most, scale, variable, hole, distance, density, digits)


def _is_code(number: float) -> bool:
    return bool(_CODE.fullmatch(f"{number:.10g}"))


def _thinning(outer: float, inner: float, windows: float) -> tuple[float, float]:
    """Continue a tail from the cells in its last two windows.

    Return the surprise at none in so many more `windows`, and the cells that the next should have.
    """
    ratio = min(outer / (outer + inner + 1), 0.5)
    left = ratio ** max(windows, 0)
    return outer * math.log1p(ratio * (1 - left) / (1 - ratio)), outer * ratio * left


def _nats(chance: float) -> float:
    return -math.log(chance) if chance else math.inf
