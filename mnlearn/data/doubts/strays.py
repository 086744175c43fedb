"""Numbers that stand apart from their column, and so may be codes for no answer, or typos.

They lie beyond the reach of its tail, or just below its floor of 0; or they tower amid
measurements, or lie far below them. A table's other variables tell what is usual: the items of one
scale share their tail, and in a table of counts a lone 9 or 99 is a count.
"""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Literal

import numpy as np

from mnlearn.data.cells.column import Column
from mnlearn.data.cells.keys import Key, code_of, is_code
from mnlearn.data.cells.scales import scale_order
from mnlearn.data.doubts import tails
from mnlearn.data.doubts.tails import SIGNED, Cells, End
from mnlearn.data.doubts.typos import Doubt
from mnlearn.data.kinds import check_thousands
from mnlearn.data.thresholds import FEW, HINT, MOST_POINTS, RATING, STEEP, is_rating

_TOP_SHARE, _TOP_CELLS = 0.02, 6  # at most, at the greatest of counts; a scale may have more
_SCALES = [[*range(low, top + 1)] for top in range(RATING + 1) for low in (0, 1)]

Role = Literal["variable", "aside", "weights"]


class Strays:
    """Looks at a table's columns one by one, and then tells which numbers stand apart."""

    def __init__(self, valid: Collection[Key | None] = ()) -> None:
        self._valid = valid
        self._certain: list[Doubt] = []
        self._ends: list[tuple[End, Doubt, Role, Cells]] = []  # each with its rating, if it is one
        self._scales: dict[tuple[float, float], Cells] = defaultdict(Counter)  # by their ends
        self._about_zero: list[Cells] = []  # the ratings that go below it
        self._tops = Cells()  # the greatest numbers of the variables that may be counts
        self._counts = self._counted = 0  # those variables, and their cells
        self._variables = self._signed = 0  # all, and the measurements that go below 0

    def look(self, column: Column, role: Role = "variable") -> None:
        """Take note of a column that is not yet typed. Only variables tell of each other."""
        held, keys = ({}, {}) if column.typed else (column.counts, column.points)
        cells = Cells({n: held[key] for n, key in keys.items() if key not in self._valid})
        if len(cells) > 2:
            check_thousands(column)
        worded = cells and any(code_of(w) is None and w not in self._valid for w in column.words)
        among_words = worded and all(map(is_code, cells)) and not scale_order(held)
        plain = [*cells] in _SCALES  # as most columns are, in which nothing stands apart
        inner = [] if plain else tails.towers(cells) + tails.sunken(cells, zero=role == "aside")
        if certain := [*cells] if among_words else inner:
            self._certain.append(Doubt.of(column, [keys[number] for number in certain]))
        ends = [] if plain else [*tails.ends(cells, 1), *tails.ends(cells, -1)]
        for end in ends:
            if end.coded and end.odds() > 0 and end.numbers[0] not in SIGNED:
                cells = tails.without(cells, end.numbers)
        rating = cells if is_rating(cells) else Cells()
        for end in ends:
            doubt = Doubt.of(column, [keys[number] for number in end.numbers])
            self._ends.append((end, doubt, role, rating))
        if role == "variable" and cells:
            self._note(cells)

    def _note(self, usual: Cells) -> None:
        bottom, top = min(usual), max(usual)
        if is_rating(usual):
            self._scales[bottom, top].update(usual)
            self._about_zero += [usual] * (bottom in SIGNED)
        if (top > RATING or (bottom == 0 and top > 1)) and bottom >= 0 and tails.are_whole(usual):
            self._counts += 1
            self._tops.update({number: usual[number] for number in list(usual)[-2:]})
            self._counted += usual.total()
        self._signed += bottom < -2 and len(usual) > MOST_POINTS  # -1 and -2 may be codes
        self._variables += 1

    def doubts(self) -> list[Doubt]:
        """Return the doubted numbers of the columns so far."""
        found: dict[tuple[object, bool], Doubt] = {}
        about_zero = sum(self._about_zero, Cells()) if self._about_zero[1:] else Cells()
        for end, doubt, role, rating in self._ends:
            if role == "weights":  # 1 and 9 are usual among a few, and so is any heavy row
                whole = tails.are_whole(end.tail)
                far = _exceeds_counts(end) if whole else end.odds() > 0
                fitted = not whole and len(end.tail) > FEW and end.hits > 1
                stray = far and end.coded and (end.numbers[0] > RATING or fitted)
            elif role == "aside":
                stray = end.floored or end.odds() > 0
            else:
                stray = self._is_stray(end, rating, about_zero)
            if stray:
                found.setdefault((doubt.name, end.numbers[0] < 0), doubt)
        return [*found.values(), *self._certain]

    def _is_stray(self, end: End, rating: Cells, about_zero: Cells) -> bool:
        """Judge an end of a variable by the others, and by all the ratings `about_zero`."""
        first, low, high = end.numbers[0], min(end.tail), max(end.tail)
        if first > 0 and self._are_counts(end):
            return _exceeds_counts(end)
        if not end.rated:
            signed = self._signed > max(1, self._variables / STEEP) and tails.are_whole(end.tail)
            trails = signed and first < 0 <= low < FEW and end.hits < FEW * len(end.numbers)
            return end.odds() > HINT if trails else end.floored or end.odds() > 0
        shared = end.numbers[-1] in SIGNED and about_zero and high <= 1 - min(about_zero)
        if shared and not (end.floored and low > 0):
            return tails.has_floor(about_zero)
        wider = (cells for (a, b), cells in self._scales.items() if a <= low and high <= b)
        scale = sum(wider, Cells()) - rating + end.tail
        if end.floored or (end.numbers == [-1] and high > 1 and scale[0] + scale[1] >= FEW):
            return True
        if min(scale) - 1 <= first <= max(scale) + 1:  # their level, unless this is another scale
            return end.odds() > HINT
        return max(end.odds(), end._replace(tail=scale).odds()) > 0

    def _are_counts(self, end: End) -> bool:
        """Tell counts from a scale, which many cells reach the top of, by all other numbers."""
        own, top = end.tail, max(self._tops.keys() - {end.numbers[0]}, default=0)
        counts = 2 * self._counts > self._variables and tails.are_whole(own)
        thin = self._tops[top] <= np.clip(_TOP_SHARE * self._counted, 1, _TOP_CELLS)
        return counts and own[max(own)] < 2 * FEW and (top > RATING or (thin and top > 2))


def _exceeds_counts(end: End) -> bool:
    """Tell a number that recurs far out, or a long code."""
    far = end.coded or end.numbers[0] - max(end.tail) > RATING  # unlike a dozen beside 6
    return ((far and end.hits > 1) or (end.coded and end.numbers[0] > 99)) and end.odds() > HINT
