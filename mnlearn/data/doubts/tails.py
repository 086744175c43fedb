"""What the numbers of one column show by themselves: where its tails end, and what lies beyond.

Odds are natural logarithms, of a code or a typo against a real number.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from mnlearn.data.cells.keys import is_code
from mnlearn.data.thresholds import FEW, HINT, MOST_POINTS, RATING, STEEP, is_rating

SIGNED = range(-6, 0)  # codes that are as often the low side of a scale
_DOUBT = 8  # the odds against a stray, which its tail and the signs must outweigh
_SHORT = 6.5  # likewise against a floor; three cells of -1 below a top of 25 just outweigh them
_POWER = 3  # of the distance, with which a heavy tail thins out, if enough cells show it
_HEAP = 0.2  # the stretch of decimals that is as common as one whole number
_ZERO = 0.8  # standard deviations between 0 and the rest, beyond which 0 is a code, as in ages

Cells = Counter[float]  # how many cells hold each number


class End(NamedTuple):
    """The last `numbers` of a column from the inside out, `hits` cells of them, and the `tail`.

    The rest may be `rated`, the numbers `coded` as usual, and negative ones `floored`: `has_floor`.
    """

    numbers: list[float]
    hits: float
    tail: Cells
    rated: bool
    coded: bool
    floored: bool

    def odds(self) -> float:
        """Weigh how seldom the tail would put so many cells there, and the signs.

        A rating stops where measurements may go on, surely so if it starts from 1 as no count does.
        """
        first, low = self.numbers[0], min(self.tail)
        sign_changes = first < 0 <= low and (self.numbers[-1] not in SIGNED or low > 1)
        stops = self.rated * (min(self.tail.total() / FEW, 1) + (low > 0) * 2 / 3)  # few show less
        series = len({number // RATING for number in self.numbers}) > 1  # as 77, 88 and 99 are
        signs = self.coded * (1 + series / 2) + stops + sign_changes
        return _surprise(self.tail, first, self.hits) + HINT * signs - _DOUBT


def ends(cells: Cells, sign: int) -> Iterator[End]:
    """Yield the ends on one side that may be strays, the longest first.

    The `cells` are in rising order. Strays are usual codes, a slip beside a rating, or any numbers
    that recur far out or below 0.
    """
    run, total = list(cells)[::-sign], cells.total()
    mirrored = len(run) <= MOST_POINTS and all(-n in cells and n > -9 for n in run)
    for size in range(min(len(run), FEW) - 1, 0, -1):
        end, rest = run[:size][::-1], run[size:]
        first, last = end[0], rest[0]
        if sign * first <= 0 or (first in SIGNED and last < 0) or 0 < first - last <= 1:
            continue
        if not (floored := first in SIGNED and has_floor(cells)) and mirrored:
            continue
        tail, rated = Cells({n: cells[n] for n in rest[: FEW + 1]}), is_rating(rest)
        held, span = sum(cells[number] for number in end), abs(last - rest[-1])
        if size > STEEP and 2 * held > total:  # a column may lie mostly below 0
            continue
        recurs = held > size and held - size >= (STEEP - 1) * _company(tail)
        if coded := all(is_code(n) or (n == 6 and {7, 8} <= {*end}) for n in end):
            # A column may be coded as 0/7, and may lie about a code.
            centred = 2 * held > total and last > max(RATING, first / 2)
            possible = sign < 0 or not (centred or (len(rest) == 1 and first < 9))
        elif len(rest) < 2 or not are_whole(end):
            continue
        elif first < 0 <= max(run[:FEW]):
            possible = recurs or (last >= 0 and -first > rest[-1])
        else:
            minor = abs(first) < RATING and STEEP * held < total - held
            slip = rated and size == 1 and span <= len(rest) and (minor or abs(first) > RATING)
            reach = max(span, abs(last), 2 * (max(tail) - min(tail)), RATING)
            dense = len(rest) > MOST_POINTS or span < 2 * len(rest) - 2  # unlike a few doses
            possible = slip or (recurs and dense and abs(first - last) > reach and 2 * held < total)
        if possible and (sign < 0 or first - last > _grain(tail, first)):
            alike = [cells[n] for n in end if n < 2 * first or sign < 0]  # 999 says nothing of 95
            hits = (sum(alike) + max(alike)) / 2
            yield End(end, hits, tail, rated, coded or first in SIGNED, floored)


def _surprise(rest: Cells, stray: float, hits: float) -> float:
    """Return how seldom a heavy tail through the nearest cells reaches a number, and so often."""
    tail = Cells({n: rest[n] for n in sorted(rest, key=lambda n: abs(n - stray))[:FEW]})
    grain, company = _grain(tail, stray), _company(tail)
    steps, cells = abs(np.array([*tail]) - stray) / grain, np.cumsum([*tail.values()]) / company
    last = min(cells.searchsorted(FEW), len(tail) - 1)
    density = cells[last] / (steps[last] - steps[0] + 1)
    gap = max(steps[0] - 1, 0) * density / min(cells[last], FEW)
    thinning = min(_POWER, cells[last] - 1) * math.log1p(gap)
    rarity = thinning - math.log(density * max(_HEAP / grain, 1))
    repeats = math.log(max(hits / math.sqrt(company), 1))  # real numbers heap, so they add little
    return rarity + repeats * (max(rarity, 0) + (gap > 0))


def _grain(cells: Collection[float], stray: float) -> float:
    """Return the step between the numbers that a column can hold."""
    if len(cells) > 1 and are_whole([stray, *cells]):
        return math.gcd(*(int(number - stray) for number in cells))
    return np.abs(np.diff([*cells])).min(initial=1)


def _company(tail: Cells) -> float:
    """Return the cells that come together in a sparse tail, as a person's visits do."""
    sparse = len(tail) > 2 and max(tail) - min(tail) > len(tail) * _grain(tail, min(tail))
    return min(tail.values()) if sparse else 1


def has_floor(cells: Cells) -> bool:
    """Tell whether small negative numbers are no low side of their column.

    That side would be in use, go on smoothly from 0, and not stop short of the high one's reach.
    """
    low, top = min(cells), max(cells)
    below = sum(count for number, count in cells.items() if number < 0)
    if cells.keys() <= {-1, 0, 1} or (0 not in cells and is_rating(cells) and -low >= top):
        return cells.keys() != {-1, 1} and STEEP * below < cells.total() - below
    step = math.gcd(*map(int, cells)) if are_whole(cells) else 1
    fall = 1 if -low < top else max(cells[-step] / max(below - cells[-step], 1), 1)
    edges = sorted([cells[0], cells[step]])
    lone = low == -1 or 0 not in cells
    edge = edges[1] if lone else min(cells[0], math.sqrt(math.prod(edges)))
    cliff = edge - STEEP * fall * cells[-step]
    inner = sum(count for number, count in cells.items() if STEEP * number <= top)
    skewed = 2 * inner > cells.total() and top >= -STEEP * low  # as counts are, and no changes
    apart = skewed or not are_whole(cells)
    short = math.log(max(top / -low, 1) * (FEW if apart else 1))
    return cliff >= FEW or short * (1 + math.log(cells[low])) > _SHORT


def towers(cells: Cells) -> list[float]:
    """Return the codes amid measurements that tower over their neighbours, or miss their steps."""
    line = list(cells)
    codes = [n for n in line if abs(n) > RATING and 10 * n % 1 == 0 and is_code(n)]
    rest = without(cells, codes) if codes else ()
    if len(rest) > STEEP and are_whole(rest) and (step := math.gcd(*map(int, rest))) > STEEP:
        return [number for number in codes if number % step and number % 5]
    near = {n: line[max(k - 5, 0) : k + 6] for n in codes for k in [line.index(n)]}
    usual = {n: sorted([2, 2, *(cells[other] for other in near[n])])[-2] for n in codes}
    return [n for n in codes if len(line) > MOST_POINTS and cells[n] > STEEP * usual[n]]


def sunken(cells: Cells, zero: bool) -> list[float]:
    """Return the codes that lie far below measurements, as 99 does among years and 0 among ages."""
    line = list(cells) if len(cells) > MOST_POINTS else []
    low = list(takewhile(lambda n: (zero and n == 0) or (n > 0 and is_code(n)), line[:FEW]))
    if not low or STEEP * sum(cells[number] for number in low) > cells.total():
        return []
    rest = without(cells, low)
    gap = (min(rest) - low[-1]) / np.sqrt(np.cov([*rest], fweights=[*rest.values()]))
    return low * bool(gap > (STEEP if low[-1] else _ZERO) or RATING < low[-1] < min(rest) / FEW)


def without(cells: Cells, numbers: Collection[float]) -> Cells:
    """Return the cells that hold other numbers."""
    return Cells({n: count for n, count in cells.items() if n not in numbers})


def are_whole(cells: Collection[float]) -> bool:
    """Tell whether no number has a fraction."""
    return all(map(float.is_integer, cells))
