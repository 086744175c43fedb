"""Numbers that stand apart from their column, and so may be codes for no answer, or typos.

The last few numbers of a column are doubted if a real tail would hardly have given them. The
surprise, in nats, is the sum of three parts:

- the hole: the cells that the column, or the columns on its scale, should have had in between;
- the distance, under an exponential tail whose scale is estimated from the last few cells;
- the aim: that so many cells, so far out, hit one number, and that it is a code.
"""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, islice, pairwise, repeat
from statistics import median
from typing import NamedTuple

from scipy.special import pdtr

from mnlearn.data.kinds import MOST_POINTS, check_thousands
from mnlearn.data.levels import Column
from mnlearn.data.typos import Doubt, is_rare
from mnlearn.data.wordings import Key, code_of, scale_order

_DOUBTED = 11.5  # nats: once in 100,000
_BORROWED = 9  # at most, from other columns, which may be on another scale after all
_TELLING = 4.5  # for a code such as -1 or 999, which is seldom anything else
# A tail is judged by so many cells. The fewer they are, the more distance it forgives.
_FOR_CODE, _FOR_TYPO, _FOR_COUNT = 10, 3, 1
_STEEP = 4  # no real column has so many times the cells of one number at the next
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
    """The numbers at one end of a column, from the inside out, and what it says of them."""

    numbers: Sequence[float]
    coded: bool
    rest: _Scale
    cells: int  # of the commonest number
    hole: float
    distances: Mapping[int, float]  # by the number of cells that judge the tail
    aim: float  # for each cell


class Strays:
    """Looks at a table's columns one by one, and then tells which numbers stand apart."""

    def __init__(self, valid: Collection[Key | None] = ()) -> None:
        self._valid = valid
        self._ends: list[tuple[_End, Doubt, bool]] = []
        self._certain: list[Doubt] = []
        self._scales: list[_Scale] = []
        self._clean: list[_Scale] = []  # the ratings that have nothing like a code

    def look(self, column: Column, variable: bool = True) -> None:
        """Take note of a column that is not yet typed. Only a `variable` has siblings."""
        held = {} if column.typed else column.counts
        numbers = ((code_of(key), key) for key in held if key not in self._valid)
        keys = {n: key for n, key in numbers if n is not None and math.isfinite(n)}
        cells, line = {number: held[key] for number, key in keys.items()}, sorted(keys)
        if len(line) > 2:
            check_thousands(column)
        worded = line and str in map(type, held.keys() - keys.values() - set(self._valid))
        among_words = worded and all(map(_is_code, line)) and not scale_order(held)
        if certain := line if among_words else _piles(line, cells):
            self._certain.append(Doubt.of(column, [keys[number] for number in certain]))
        ends = [end for run in (line, line[::-1]) for end in _ends(run, cells, variable)]
        for end in ends:
            self._ends.append((end, Doubt.of(column, [keys[n] for n in end.numbers]), variable))
        codes = {number for end in ends if end.coded for number in end.numbers}
        if variable and (usual := [number for number in line if number not in codes]):
            self._scales.append(scale := _Scale.of(usual, cells))
            self._clean += [scale] * bool(scale.cells and not codes)

    def doubts(self) -> list[Doubt]:
        """Return the doubted numbers of the columns so far."""
        counted = sum(scale.counts for scale in self._scales) > max(1, len(self._scales) / 3)
        spans = {(s.bottom, max(s.top, -s.bottom)) for s in self._scales if s.cells}
        far = Counter[float]()
        for end, _, _ in self._ends:
            far[end.numbers[0]] += end.cells * (end.rest.top * 2 <= end.numbers[0] > _RATING)
        by_chance = sum(bool(cells) for number, cells in far.items() if not _is_code(number))
        wall = cache(self._wall)
        found: dict[tuple[object, bool], Doubt] = {}
        for end, doubt, variable in self._ends:
            hole, first, (bottom, top, rating, _) = end.hole, end.numbers[0], end.rest
            distance = end.distances[_FOR_CODE if end.coded else _FOR_TYPO]
            if variable and (counted or bottom == top) and first > 0:
                distance = end.distances[_FOR_COUNT]
            shared = any(a <= min(bottom, first) and max(top, first) <= b for a, b in spans)
            graded = len(rating) + len(end.numbers) > 3 or first == bottom - 1  # and not binary
            if variable and shared and rating and graded:
                if not end.coded or first < 0:
                    continue  # a level of its siblings
                distance = 0
            elif variable and rating and first < 0:
                alike = sum(s.bottom <= bottom and top <= s.top for s in self._clean)
                hole = max(hole, _BORROWED * (alike > 1 and not end.numbers[1:]))
            elif variable and rating:
                tops = range(int(top), min(math.ceil(first) - 1, _RATING + 1))
                walls = (wall(bottom if len(rating) > 2 else 1, each) for each in tops)
                hole = max(hole, min(max(walls, default=0), _BORROWED))
            hits = max(end.cells, far[first] - by_chance) - (not end.coded)
            telling = end.coded and not 0 < first < 100
            if hole + distance + hits * end.aim + _TELLING * telling > _DOUBTED:
                found.setdefault((doubt.name, first < 0), doubt)
        return [*found.values(), *self._certain]

    def _wall(self, bottom: float, top: int) -> float:
        """Return the surprise that so few ratings and counts from `bottom` go beyond `top`."""
        alike = [s for s in self._scales if (s.cells or s.counts) and s.bottom <= bottom]
        within = [scale.cells for scale in alike if scale.top <= top]
        outer, inner = (sum(cells.get(key, 0) for cells in within) for key in (top, top - 1))
        return -math.log(pdtr(len(alike) - len(within), _hole(outer, inner, math.inf)) or 1e-300)


def _ends(run: list[float], cells: Mapping[float, int], variable: bool) -> Iterator[_End]:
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
        scale, held = _Scale.of(rest, cells), sum(cells[number] for number in end)
        steps = [abs(a - b) for a, b in pairwise(rest[-_FOR_CODE:])] or [1]
        gap, step = abs(first - last), median(steps)
        inward = chain.from_iterable(repeat(abs(last - n), cells[n]) for n in reversed(rest))
        tail = list(islice(inward, _FOR_CODE + 1))
        excess = {m: _excess(tail[: m + 1], step) for m in (_FOR_CODE, _FOR_TYPO, _FOR_COUNT)}
        spread, hole = excess[_FOR_CODE] / len(tail), 0.0
        if apart := gap > max(1.5 * step, spread):
            hole = _hole(cells[last], cells[rest[-2]], gap / step - 1) if rest[1:] else 0
        if coded and signed and (minus or scale.top >= -2 * end[-1]):  # no scale is so lopsided
            below = [cells.get(number, 0) for number in range(int(min(last, 1)), -_RATING - 1, -1)]
            hole = max(hole, *((a - _STEEP * b) / 2 for a, b in pairwise(below)), minus * _DOUBTED)
        elif coded:  # but a column may lie about a code, and may be coded as 0/7
            if not apart or (held > total / 2 and _RATING < last > first / 2):
                continue
            if not rest[1:] and abs(first) < 9:
                continue
        else:  # people round their counts: 5, 10, 20, 30
            rounded = scale.bottom == 0 and first % 5 == 0 and first <= 2 * last
            piled = max(steps) == 1 and abs(first) > max(_RATING, 3 * abs(last))
            remote = variable if is_rare(held, total) else piled
            if rounded or not (apart and remote and step == 1 and len(scale.cells) > 1):
                continue
        beyond = max(gap - step, 0)
        distances = {m: len(tail[:m]) * math.log1p(beyond / each) for m, each in excess.items()}
        aim = math.log(max(gap, spread, 1) / min(1, max(min(steps), 0.1)))
        most = max(cells[number] for number in end if abs(number - first) < _MOST_CODES)
        hole += apart * math.lgamma(most + 1) / 2  # a tail that has ended does not pile up again
        yield _End(end, coded, scale, most, hole, distances, aim)


def _piles(line: list[float], cells: Mapping[float, int]) -> list[float]:
    """Return the codes inside a run of measurements that tower over all their neighbours."""
    return [
        number
        for k, number in enumerate(line if len(line) > MOST_POINTS else ())
        if cells[number] > 2 * _STEEP and abs(number) > _RATING and _is_code(number)
        if cells[number] > _STEEP * sorted(cells[n] for n in line[max(k - 5, 0) : k + 6])[-2]
    ]


def _is_code(number: float) -> bool:
    return bool(_CODE.fullmatch(f"{number:.10g}"))


def _excess(depths: Sequence[float], step: float) -> float:
    """Sum how far the last cells lie beyond the innermost, each at least by half a step."""
    return sum(depths[-1] - depth + step / 2 for depth in depths)


def _hole(outer: float, inner: float, steps: float) -> float:
    """Return the surprise at no cell for so many `steps`, after these cells at the last two."""
    ratio = min(outer / (outer + inner + 1), 0.5)
    return outer * math.log1p(ratio * (1 - ratio**steps) / (1 - ratio))
