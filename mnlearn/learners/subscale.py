"""Rows that were kept for the sum of some columns, of which some may count in reverse.

A table may hold a sex or an age beside the items that chose its rows, and healthy controls are kept
for a low score. The cliff in the sums then shows only once the right columns have the right signs.
"""

import math
from typing import Any

import numpy as np

from mnlearn.common.types import Floats, Indices, Singles
from mnlearn.data import BinaryData
from mnlearn.data.evidence import Selection
from mnlearn.learners.sum_score import scored, selected_at

_FEWEST = 6  # columns: a cliff in fewer may be a strong edge, or an item that follows from another
_WIDEST, _ROWS = 100, 1000  # the columns that are searched at most, and the rows that guide that
_FEWEST_ROWS = 100
_STEEP = 2.0  # standard deviations from the mean; a sum that was not cut off reaches further
_FULLER = 1.3  # times the rows at the least plain sum, which is otherwise the better guess
_EXPECTED, _IN_ALL = 4, 40  # rows that chance would put in two columns' empty cell; in all such


def selected_on(data: BinaryData) -> Selection | None:
    """Return the selection that the rows suggest: on their plain sum, or else on another.

    Each cliff leaves lesser ones in other sums, so a rival must have more rows on its brink.
    """
    total, whole = selected_at(data), np.flatnonzero(data.spins.all(axis=1))
    if data.n < _FEWEST:
        return total if total and total.strict else None
    if data.n > _WIDEST or len(whole) < _FEWEST_ROWS:
        return total
    codes = data.take(whole[:: len(whole) // _ROWS + 1]).codes().astype(np.float32)
    # Signs are not searched one by one: that would make a cliff of any camp of alike rows.
    keyed = np.where(np.linalg.eigh(np.cov(codes.T))[1][:, -1] < 0, -1, 1)
    plain, sums = np.ones(data.n, int), codes.sum(axis=1)
    at_total = np.count_nonzero(sums == total.least) if total else _at_least(sums)
    starts = [plain, -plain, *[keyed, -keyed] * bool(np.ptp(keyed))]
    scales = [data.sizes == size for size in np.unique(data.sizes)]  # items have like answers
    starts += [sign * own for own in scales if _FEWEST <= own.sum() < data.n for sign in (1, -1)]
    for start in starts:
        signs, reach = _sharpest(start * codes + (start < 0) * (data.sizes - 1), start)
        fuller = (signs.min() < 0 and not total) or _at_least(codes @ signs) > _FULLER * at_total
        likely = reach < _STEEP and fuller and not _are_bound(codes[:, signs != 0])
        search = math.log(4 * math.comb(data.n, np.count_nonzero(signs)))
        if likely and (found := selected_at(scored(data, signs), search)):
            return Selection(tuple(signs.tolist()), found.least, data.names)
    return total


def _sharpest(scores: Floats, signs: Indices) -> tuple[Indices, float]:
    """Leave out one column at a time while the least sum comes nearer to the mean.

    Return the signs, with 0 for those columns, and how near it came, in standard deviations.
    """
    signs, scores = signs.copy(), np.c_[scores, np.zeros(len(scores))]  # the last leaves out none
    while True:
        sums = scores.sum(axis=1, keepdims=True) - scores
        least = sums.min(axis=0)
        reach = (sums.mean(axis=0) - least) / (sums.std(axis=0) + 1e-9)
        reach[least == 0] = np.inf  # the floor of the scale is no cliff
        if not reach.min() < reach[-1] - 1e-4 or np.count_nonzero(signs) <= _FEWEST:
            return signs, reach[-1]
        column = reach.argmin()
        signs[column] = scores[:, column] = 0


def _at_least(sums: Any) -> int:
    """Return the number of rows that have the least sum."""
    return int(np.count_nonzero(sums == sums.min()))


def _are_bound(codes: Singles) -> bool:
    """Whether a column is constant, or two never meet in some way, as dummies and thresholds do."""
    high = codes > codes.mean(axis=0)
    sides = np.c_[high, ~high].astype(np.float32)
    counts, other = sides.sum(axis=0), ~np.tile(np.eye(high.shape[1], dtype=bool), (2, 2))
    expected = np.outer(counts, counts)[(sides.T @ sides == 0) & other] / len(codes)
    return not counts.all() or expected.max(initial=0) > _EXPECTED or expected.sum() > _IN_ALL
