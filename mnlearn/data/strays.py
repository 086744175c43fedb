"""Numbers at an end of their column that stand apart, and so may be codes for no answer, or typos.

A real tail thins out before it ends, and does not pile up again. So strays are measured by the
hole before them: the unused steps, times the cells on either side. The columns of one rating
scale are judged together. Weaker cases need a hole several times as large: a lone number that is no
usual code, a code that other ratings hold as a level, and one among counts. A lone count below
100 is never doubted.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import takewhile
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import gammainc

from mnlearn.data.kinds import check_thousands
from mnlearn.data.levels import Column
from mnlearn.data.thresholds import FEW, SAMPLE, is_rare
from mnlearn.data.typos import Doubt
from mnlearn.data.wordings import MOST_POINTS, Key, code_of, is_code, scale_order

_STEEP = 4  # no real column has so many times the cells of one number at the next
_HOLE = 16  # the smallest that is doubted
_CHANCE = 0.02  # under which real numbers do not meet at a code
_ZERO = 0.8  # standard deviations: the youngest adult lies further from 0
_RATING = 10  # no rating scale goes beyond this
_TOP_SHARE, _TOP_CELLS = 0.02, 6  # at most, at the greatest of counts; a scale may have more
_MOST_CODES = 9  # different ones at one end
_SIGNED = range(-6, 0)  # codes that are as often the low side of a scale

Cells = Counter[float]  # how many cells hold each number


class _End(NamedTuple):
    """The last `numbers` of a column, from the inside out, and the `hole` that it leaves."""

    numbers: list[float]
    cells: int
    coded: bool
    hole: float
    abrupt: bool  # whether the rest stops short, as no counts do


class Strays:
    """Looks at a table's columns one by one, and then tells which numbers stand apart."""

    def __init__(self, valid: Collection[Key | None] = ()) -> None:
        self._valid = valid
        self._certain: list[Doubt] = []
        self._ends: list[tuple[_End, Doubt, Cells | None, str]] = []
        self._ratings: dict[tuple[float, float], Cells] = defaultdict(Counter)  # by their ends
        self._tops = Cells()  # the greatest numbers of the variables that may be counts
        self._signed: list[tuple[Cells, Doubt]] = []  # the ratings that cross 0, and what is below
        self._lows: list[float] = []  # how far below 0 the tails of measurements reach
        self._variables = self._counts = self._counted_cells = 0

    def look(
        self, column: Column, role: Literal["variable", "aside", "weights"] = "variable"
    ) -> None:
        """Take note of a column that is not yet typed. Only variables tell of each other."""
        held = {} if column.typed else column.counts
        numbers = ((code_of(key), key) for key in held if key not in self._valid)
        keys = {n: key for n, key in numbers if n is not None and math.isfinite(n)}
        top = max(keys, default=0)
        if role == "weights" and not (top > _RATING and is_code(top)):
            return  # weights such as 1 and 9 are usual
        cells = Cells({number: held[keys[number]] for number in sorted(keys)})
        if len(cells) > 2:
            check_thousands(column)
        worded = cells and str in map(type, held.keys() - keys.values() - set(self._valid))
        among_words = worded and all(map(is_code, cells)) and not scale_order(held)
        piles = _piles(cells) + _sunken(cells, zero=role == "aside")
        piles += _aimed(cells) if role != "weights" else []
        if certain := list(cells) if among_words else piles:
            self._certain.append(Doubt.of(column, [keys[number] for number in certain]))
        ends = [*_ends(_people(cells, column), 1), *_ends(cells, -1)]
        codes = [n for end in ends if end.coded and end.hole >= _HOLE for n in end.numbers]
        usual = _without(cells, codes)
        rating = usual if role == "variable" and _is_rating(usual) else None
        role = "aside" if role == "weights" and not _are_whole(cells) else role
        for end in ends:
            self._ends.append((end, Doubt.of(column, [keys[n] for n in end.numbers]), rating, role))
        if role == "variable" and usual:
            self._note(usual)
            if len(usual) > MOST_POINTS and min(usual) < 0 and _are_whole(usual):
                self._lows.append(-min(usual))
        if rating and min(cells) in _SIGNED and 0 in cells and max(rating) > 1:
            below = Doubt.of(column, [keys[number] for number in cells if number < 0])
            self._signed.append((_without(cells, [n for n in codes if n > 0]), below))

    def _note(self, usual: Cells) -> None:
        bottom, top = min(usual), max(usual)
        self._variables += 1
        if _is_rating(usual):
            self._ratings[bottom, top].update(usual)
        if (top > _RATING or (bottom == 0 and top > 1)) and bottom >= 0 and _are_whole(usual):
            self._counts += 1
            self._counted_cells += usual.total()
            self._tops.update({number: usual[number] for number in list(usual)[-2:]})

    def doubts(self) -> list[Doubt]:
        """Return the doubted numbers of the columns so far."""
        found: dict[tuple[object, bool], Doubt] = {}
        signed = [cells for cells, _ in self._signed]
        lows = self._lows[1:] and _STEEP * len(self._lows) >= self._variables
        reach = max(self._lows) + FEW if lows else 0  # of the table's measurements, below 0
        if signed[1:] and not reach and _hole_below_zero(signed) >= _HOLE:
            found = {(doubt.name, True): doubt for _, doubt in self._signed}
        poles = [-min(cells) for cells in signed if max(cells) <= 1 - min(cells)]
        for end, doubt, rating, role in self._ends:
            measured = role == "variable" and min(rating or end.numbers) < 0
            tail = measured and abs(end.numbers[-1]) < reach and end.cells <= FEW * len(end.numbers)
            if not tail and self._hole(end, rating, role, poles) >= _HOLE:
                found.setdefault((doubt.name, end.numbers[0] < 0), doubt)
        return [*found.values(), *self._certain]

    def _hole(self, end: _End, rating: Cells | None, role: str, poles: list[float]) -> float:
        """Return the size of an end's hole in the light of the other columns."""
        first, weak = end.numbers[0], end.hole / _STEEP
        counted = role == "variable" and first > 0 and not end.abrupt and self._are_counts(first)
        if role == "weights" or counted:
            repeated = end.cells > 1 and (end.coded or first > _RATING)
            return weak * (repeated or (end.coded and first > 99))
        if role != "variable":
            return end.hole if end.coded else weak * (end.cells > FEW)
        if first in _SIGNED and rating and poles[1:] and max(rating) <= max(poles) + 1:
            return 0  # on a scale about 0, unless all such ratings together say otherwise
        rest, scale = _without(rating or Cells(), end.numbers), Cells()
        for (bottom, top), held in self._ratings.items():
            scale.update(held if rest and bottom <= min(rest) and max(rest) <= top else ())
        others = scale - (rating or Cells())
        shared = _hole(others + rest, end.numbers, end.cells) if others else end.hole
        if not shared:  # a level of the others, which may be on another scale after all
            pair = len(rest) == 2 and (end.coded or not others[first - 1])
            return weak * (pair or (end.coded and first != max(rest, default=0) + 2))
        return max(end.hole, shared) / (1 if end.coded else _STEEP)

    def _are_counts(self, stray: float) -> bool:
        """Tell counts from a scale, which many cells reach the top of, by all other numbers."""
        top = max(self._tops.keys() - {stray}, default=0)
        thin = self._tops[top] <= np.clip(_TOP_SHARE * self._counted_cells, 1, _TOP_CELLS)
        return 2 * self._counts > self._variables and (top > _RATING or (thin and top > 2))


def _people(cells: Cells, column: Column) -> Cells:
    """Count once the rows in which a measurement below 99 repeats, as an age does in a panel."""
    if len(cells) <= MOST_POINTS or not (max(cells) < 99 and is_code(max(cells))):
        return cells
    steps = np.nan_to_num(np.diff(column.numbers()))
    turns = np.flatnonzero(steps)
    unsorted = min(np.sum(steps > 0), np.sum(steps < 0)) > max(len(turns) / _STEEP, 1)
    visits = max(math.gcd(*cells.values()), int(np.median(np.diff(turns))) if unsorted else 1)
    return Cells({number: -(-count // visits) for number, count in cells.items()})


def due_beyond(last: float, inner: float) -> float:
    """Return the cells at the next number, if a column thinned out as from its `inner` one."""
    return last * min(last / max(inner, 1), 1)


def _ends(cells: Cells, sign: int) -> Iterator[_End]:
    """Yield the ends on one side that may be strays, the longest first.

    They are runs of usual codes, a slip beside a rating, or any numbers that pile up far out.
    """
    run, total = list(cells)[::-sign], cells.total()
    if len(run) < 2 or sign * run[0] <= 0:
        return
    # A scale such as -2, 0, 2 has no strays. Beside 0/1 or 1/2, the low side must be in use.
    below = sum(count for number, count in cells.items() if number < 0)
    minus = sign < 0 and (run[-1] == 1) == (0 in cells) and _STEEP * below < total - below
    mirrored = all(-number in cells for number in run)
    if mirrored and abs(run[0]) < 9 and not minus:
        return
    for size in range(min(len(run) - 1, _MOST_CODES), 0, -1):
        first, last = run[size - 1], run[size]
        if sign * first <= 0 or (sign > 0 and first - last == 1):  # across 0, or with no gap
            continue
        end = run[:size][::-1]
        held = [cells[number] for number in end]
        usual = all(is_code(number) or (number == 6 and {7, 8} <= {*end}) for number in end)
        if usual and first in _SIGNED:
            possible = last >= 0
        elif usual:  # a column may be coded as 0/7, and may lie about a code
            centred = 2 * sum(held) > total and last > max(_RATING, first / 2)
            possible = not centred and not (size == len(run) - 1 and 0 < first < 9)
        else:
            possible = size == 1 and _is_slip(cells, run)
        coded = usual or (possible and abs(first) > max(_RATING, 3 * abs(last)))
        if not (usual or mirrored) and _is_pile(cells, run, size):
            possible = coded = True
        if possible:
            rest = _without(cells, end)
            hits = sum(held) if sign < 0 else max(held)
            shelf = _shelf(cells) if first < 0 <= last else 0
            if (hole := max(_hole(rest, end, hits), shelf)) or (first < 0 and _is_rating(rest)):
                due = due_beyond(cells[last], cells[run[min(size + 1, len(run) - 1)]])
                yield _End(end, hits, coded, hole, due >= _HOLE or last % 1 > 0)


def _is_slip(cells: Cells, run: list[float]) -> bool:
    """Tell whether the rest of the `run` is a rating, and its first is rare, or lies off it.

    Beside a rating with no hole, that is any number above 10, or below 10 in under a fifth of it.
    """
    span, rest = abs(run[-1] - run[1]), run[1:]
    minor = _STEEP * cells[run[0]] < cells.total() - cells[run[0]]
    far = (abs(run[0]) > _RATING or (minor and abs(run[0]) < _RATING)) and span < len(rest)
    rare = is_rare(cells[run[0]], cells.total()) and span < 2 * len(rest) - 1
    return len(rest) > 1 and (far or rare) and _is_rating(rest)


def _is_pile(cells: Cells, run: list[float], size: int) -> bool:
    """Tell whether the first numbers of the `run` act as a study's own codes, whatever they are.

    Those recur among its few negative numbers, or lie further out than the rest of the column
    reaches and than its tail would take it: across 0, or more often than real ones are shared.
    """
    end, tail, kept = run[:size], run[size : size + FEW], len(run) - size
    if kept < 2 or not _are_whole(end):
        return False
    held, span = sum(cells[number] for number in end), abs(tail[0] - run[-1])
    repeats = sorted(cells[number] for number in tail)
    sparse = kept > MOST_POINTS and abs(tail[0] - tail[-1]) > 2 * FEW  # so repeats are households
    shared = _STEEP * size * (repeats[len(tail) // 2] - 1) * sparse
    recur = held - size >= min(repeats[-1], _STEEP - 1)
    reach = max(span, abs(tail[0]), 2 * abs(tail[0] - tail[-1]))
    dense = kept > MOST_POINTS or span < 2 * kept - 2  # unlike a few doses
    far = dense and size <= _STEEP and abs(end[-1]) > _RATING and abs(end[-1] - tail[0]) > reach
    if end[-1] < 0 <= max(run[: _MOST_CODES + 1]):
        return recur or (far and tail[0] >= 0)
    return recur and far and shared < held < cells.total() / 2


def _hole(rest: Cells, end: list[float], cells: int) -> float:
    """Return the unused steps between `rest` and `end`, times the cells on either side."""
    first = end[0]
    tail = sorted(rest, reverse=first > 0)[:FEW]
    steps = np.abs(np.diff(tail)) if tail[1:] else np.ones(1)
    step = steps.min() if _is_rating(rest) else max(steps.mean(), np.ptp([*rest]) / _HOLE / 2)
    unused = (first - tail[0]) * math.copysign(1, first) / step - 1
    hole = rest[tail[0]] * unused * cells if unused >= 1 else 0
    stretch = max(2 * abs(tail[-1] - tail[0]), FEW * _are_whole(tail))
    near = tail[0] - first < stretch < SAMPLE  # so that the tail may hit it by chance
    thin = len(rest) > MOST_POINTS and max(rest[tail[0]], cells) < _STEEP
    trails = near and thin and tail[0] - first < FEW
    if first < 0 <= tail[0] and not trails:  # a change of sign is a hole, but not in a thin tail
        signed = first in _SIGNED and near and (end != [-1] or tail[0] == 0)
        if is_code(first) and (not signed or (end == [-1] and rest.keys() == {0, 1})):
            return math.inf
        if first not in _SIGNED:
            return hole
        if tail[0] > 0:
            return rest[tail[0]] * cells
        lopsided = end == [-1] and max(rest) != 2  # -1 to 2 is a scale that lost its end
        abrupt = cells * lopsided * (_STEEP if max(rest) >= _RATING else 1)  # a wide tail goes on
        return max(max(rest[0], rest[1]) - _STEEP * cells, abrupt)
    return hole


def _shelf(cells: Cells) -> float:
    """Return the hole around negative numbers that stop short, as -1 to -5 do below an income.

    A tail has fewer cells than lie just above 0, and ends as gradually as it has thinned.
    That counts the less, the further it reaches, unless there is a cliff at 0.
    """
    below = [number for number in cells if number < 0]
    reach, step = -below[0], math.gcd(*map(int, cells)) or 1
    cliff = _STEEP * (cells[-step] + 1) <= min(cells[0], cells[step])
    weight = _STEEP if cliff else np.clip(max(cells) / reach - 2, 0, _STEEP)
    mirror = sum(count for number, count in cells.items() if 0 < number <= reach)
    due = due_beyond(cells[-reach], cells[step - reach or step])
    return weight * max(sum(cells[number] for number in below) - 2 * mirror, due)


def _hole_below_zero(ratings: list[Cells]) -> float:
    """Return the hole between 0 and the numbers below it, in all these ratings.

    A scale about 0 thins out ever faster, and ends abruptly only at the mirror image of its top.
    """
    cells = sum(ratings, Cells())
    lowest, below = min(cells), sum(cells[number] for number in cells if number < -1)
    lopsided = -lowest < np.median([*map(max, ratings)])
    fall = 1 if lopsided else max(cells[-1] / max(below, 1), 1)
    return max(min(cells[0], cells[1]) - _STEEP * fall * cells[-1], lopsided * cells[lowest])


def _piles(cells: Cells) -> list[float]:
    """Return the codes inside a run of measurements that tower over all their neighbours."""
    line = list(cells) if len(cells) > MOST_POINTS else []
    return [
        number
        for k, number in enumerate(line)
        if cells[number] > 2 * _STEEP and abs(number) > _RATING and is_code(number)
        if cells[number] > _STEEP * sorted(cells[n] for n in line[max(k - 5, 0) : k + 6])[-2]
    ]


def _aimed(cells: Cells) -> list[float]:
    """Return the codes at an end that recur, where a thin tail would hardly hit one number twice.

    Those from 0 to 100 do not count: ages, counts and percentages do end there.
    """
    found, line = [], list(cells)
    for code, *tail in (line[: FEW + 1], line[: -FEW - 2 : -1]) if len(line) > MOST_POINTS else ():
        outside = code < 0 <= tail[0] or abs(code) > max(100, abs(tail[0]))
        if outside and cells[code] > 1 and is_code(code):
            grain = 1 if _are_whole(tail) else 0.1
            due = sum(cells[number] for number in tail) * grain / abs(code - tail[-1])
            found += [code] * bool(due < 1 and gammainc(cells[code], due) < _CHANCE)
    return found


def _sunken(cells: Cells, zero: bool) -> list[float]:
    """Return the codes that lie far below measurements, as 99 does among years and 0 among ages."""
    line = list(cells) if len(cells) > MOST_POINTS else []
    low = list(takewhile(lambda n: (zero and n == 0) or (n > 0 and is_code(n)), line[:FEW]))
    if not low or _STEEP * sum(cells[number] for number in low) > cells.total():
        return []
    rest = _without(cells, low)
    gap = (min(rest) - low[-1]) / np.sqrt(np.cov([*rest], fweights=[*rest.values()]))
    return low * bool(gap > (_STEEP if low[-1] else _ZERO))


def _without(cells: Cells, numbers: Collection[float]) -> Cells:
    return Cells({n: count for n, count in cells.items() if n not in numbers}) if numbers else cells


def _are_whole(cells: Collection[float]) -> bool:
    return all(map(float.is_integer, cells))


def _is_rating(cells: Collection[float]) -> bool:
    return all(abs(number) <= _RATING for number in cells) and _are_whole(cells)
