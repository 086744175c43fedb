"""Rows that were kept for the sum of some columns, of which some may count in reverse.

A table may hold a sex or an age beside the items that chose its rows, and healthy controls are kept
for a low score. The cliff in the sums then shows only once the right columns have the right signs.
"""

from typing import Any

import numpy as np

from mnlearn.common.types import Indices, Singles
from mnlearn.data import BinaryData
from mnlearn.data.evidence import Subscale
from mnlearn.learners.sum_score import scored, selected_at

_FEWEST = 6  # columns: a cliff in fewer may be a strong edge, or an item that follows from another
_WIDEST, _ROWS = 100, 1000  # the columns that are searched at most, and the rows that guide that
_FEWEST_ROWS = 100
_STEEP = 2.0  # standard deviations from the mean; a sum that was not cut off reaches further
_FULLER = 1.3  # times the rows at the least plain sum, which is otherwise the better guess
_EXPECTED = 4  # rows, from which an empty cell of two columns is no chance


def selected_on(data: BinaryData) -> Subscale | None:
    """Return a sum, other than the plain one, for which the rows were evidently kept."""
    whole = np.flatnonzero(data.spins.all(axis=1))
    if not _FEWEST <= data.n <= _WIDEST or len(whole) < _FEWEST_ROWS:
        return None
    codes = data.take(whole[:: len(whole) // _ROWS + 1]).codes().astype(np.float32)
    for side in 1, -1:
        signs, reach = _sharpest(codes, data.sizes - 1, np.full(data.n, side))
        fuller = side < 0 or _at_least(codes @ signs) > _FULLER * _at_least(codes.sum(axis=1))
        found = reach < _STEEP and fuller and not _are_bound(codes[:, signs != 0])
        if found and (least := selected_at(scored(data, signs), searched=True)):
            return Subscale(tuple(signs.tolist()), least, data.names)
    return None


def _sharpest(codes: Singles, tops: Indices, signs: Indices) -> tuple[Indices, float]:
    """Change one sign at a time while the least sum comes nearer to the mean; return how near."""
    n, best = len(signs), np.inf
    options = np.stack([tops - codes, 0 * codes, codes]).astype(np.float32)  # by sign, from -1
    for _ in range(2 * n):
        own = options[signs + 1, :, np.arange(n)].T
        sums = options + (own.sum(axis=1, keepdims=True) - own)
        least = sums.min(axis=1)
        reach = (sums.mean(axis=1) - least) / (sums.std(axis=1) + 1e-9)
        reach[least == 0] = np.inf  # the floor of the scale is no cliff
        reach[1, (signs != 0) & (np.count_nonzero(signs) <= _FEWEST)] = np.inf
        sign, column = np.unravel_index(reach.argmin(), reach.shape)
        if not reach[sign, column] < best - 1e-4:
            break
        signs[column], best = sign - 1, reach[sign, column]
    return signs, best


def _at_least(sums: Any) -> int:
    """Return the number of rows that have the least sum."""
    return int(np.count_nonzero(sums == sums.min()))


def _are_bound(codes: Singles) -> bool:
    """Whether a column is constant, or two never meet in some way, as dummies and thresholds do."""
    high = codes > codes.mean(axis=0)
    sides = np.c_[high, ~high].astype(np.float32)
    counts, other = sides.sum(axis=0), ~np.tile(np.eye(high.shape[1], dtype=bool), (2, 2))
    empty = (sides.T @ sides == 0) & (np.outer(counts, counts) > _EXPECTED * len(codes))
    return not counts.all() or bool((empty & other).any())
