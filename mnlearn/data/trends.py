"""The end of a rating scale that is no part of it, as a 6 for "don't know" is beside 1 to 5.

No hole shows such a code. But each step up a scale goes with higher answers to related items, and
those who give no answer are middling on them. So at a code the trend turns back.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from mnlearn.common.types import Floats, Mask
from mnlearn.data.levels import Column
from mnlearn.data.thresholds import SAMPLE
from mnlearn.data.typos import Doubt
from mnlearn.data.wordings import Key

_FEWEST_ITEMS = 4
_MOST_SHARE = 0.15  # of the cells: a fuller end is an answer, whatever its trend
_MOST_CELLS = 40_000  # that are looked at
_MOST_CODES = 3  # in a row, as 7, 8 and 9 are
_CLEAR = 0.15  # standard deviations, by which the next level stands out in a trend
_CLIFF = 2.6  # standard deviations from their mean, within which sums do not end by chance
_SURE = 4  # standard errors


def turning_ends(ratings: Sequence[Column], valid: Collection[Key | None]) -> Iterator[Doubt]:
    """Yield the highest or lowest number of several ratings, if the trend turns back there."""
    for sign, outermost in (1, max), (-1, min):
        scales = defaultdict(list)
        for column in ratings:
            scales[float(outermost(column.counts))].append(column)
        for end, items in scales.items():
            if len(items) >= _FEWEST_ITEMS and end not in valid:
                judged = items[:SAMPLE]
                rows = slice(None, None, 1 + len(items[0].codes) * len(judged) // _MOST_CELLS)
                numbers = np.column_stack([column.numbers()[rows] for column in judged])
                yield from _doubts(items, sign, end, sign * (numbers - end))


def _doubts(items: list[Column], sign: int, end: float, steps: Floats) -> Iterator[Doubt]:
    """Doubt the fewest numbers from the `end` inwards, at which together the trend turns back."""
    for inner in range(min(_MOST_CODES, max(len(column.counts) for column in items) - 2)):
        if _turns_back(np.minimum(steps + inner, 0)):
            codes = {end - sign * step for step in range(inner + 1)}
            return (Doubt.of(column, sorted(codes & column.counts.keys())) for column in items)
    return iter(())


def _turns_back(steps: Floats) -> bool:
    """Tell whether the cells at the end, 0, lag behind those at -1 by half their way, and surely.

    A cell stands where its row's other answers put it, each weighted by its correlation.
    """
    answered, anywhere = steps < 0, ~np.isnan(steps)
    judged = 2 * (answered.sum(axis=1, keepdims=True) - answered) >= steps.shape[1]
    beside = (steps == -1) & judged
    at = (steps == 0) & judged & beside.any(axis=0)
    if at.sum() < _FEWEST_ITEMS or (steps == 0).mean() > _MOST_SHARE:
        return False
    merged = np.minimum(steps, -1)  # so that neither level favours itself
    scores = np.nan_to_num((merged - np.nanmean(merged, 0)) / (np.nanstd(merged, 0) + 1e-9))
    ties = scores.T @ scores
    np.fill_diagonal(ties, 0)
    means = np.nanmean(steps[anywhere.any(axis=1)], axis=1)
    cut_off = means.max() < min(means.mean() + _CLIFF * means.std(), -1)
    if cut_off and 2 * ties.sum() > abs(ties).sum():
        return False  # rows that were kept for their sum make up for an extreme answer elsewhere
    # A person who gives one code gives more, and so does one who likes the extremes. So the lag
    # must be plain where the row's other such cells do not count, and still there where they do.
    views = ((scores * used) @ ties / (used @ abs(ties) + 1e-9) for used in (answered, anywhere))
    (lag, error, way), (other_lag, _, _) = (_lag(view, at, beside) for view in views)
    return lag > max(_SURE * error, way / 2) and way > _CLEAR and other_lag > way / 3


def _lag(expected: Floats, at: Mask, beside: Mask) -> tuple[float, float, float]:
    """Return how far the cells `at` the end lag, its standard error, and the mean `beside` them."""
    shares, counts = at.sum(axis=0) / at.sum(), beside.sum(axis=0).clip(1)
    usual = (expected * beside).sum(axis=0) / counts
    lags = ((usual - expected) * at).sum(axis=1) / at.sum()  # by row, as a row's cells go together
    lag, spread = lags.sum(), expected.var()
    own = max(((lags - lag * at.sum(axis=1) / at.sum()) ** 2).sum(), spread / at.sum())
    return lag, np.sqrt(own + spread * (shares**2 / counts).sum()), usual @ shares
