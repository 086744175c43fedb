"""The end of a rating scale that is no part of it, as a 6 for "don't know" is beside 1 to 5.

No hole shows such a code. But each step up a scale goes with higher answers to related items, and
those who give no answer are middling on them. So at a code the trend turns back.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from mnlearn.common.types import Floats
from mnlearn.data.levels import Column
from mnlearn.data.thresholds import SAMPLE
from mnlearn.data.typos import Doubt
from mnlearn.data.wordings import Key

_FEWEST_ITEMS = 4
_MOST_SHARE = 0.15  # of the cells: a fuller end is an answer, whatever its trend
_SURE = 4  # standard errors


def turning_ends(ratings: Sequence[Column], valid: Collection[Key | None]) -> Iterator[Doubt]:
    """Yield the highest or lowest number of several ratings, if the trend turns back there."""
    for sign, outermost in (1, max), (-1, min):
        scales = defaultdict(list)
        for column in ratings:
            scales[float(outermost(column.counts))].append(column)
        for end, items in scales.items():
            if len(items) >= _FEWEST_ITEMS and end not in valid:
                rows = slice(None, None, 1 + len(items[0].codes) // SAMPLE**2)
                numbers = np.column_stack([c.numbers()[rows] for c in items[:SAMPLE]])
                if _turns_back(sign * (numbers - end)):
                    yield from (Doubt.of(column, [end]) for column in items)


def _turns_back(steps: Floats) -> bool:
    """Tell whether the cells at the end, 0, lag behind those at -1 by half their way, and surely.

    A cell stands where its row's other answers put it, each weighted by its correlation.
    """
    at, beside = steps == 0, steps == -1
    at &= beside.any(axis=0) & (2 * (steps < 0).mean(axis=1, keepdims=True) > 1)
    if at.sum() < _FEWEST_ITEMS or (steps == 0).mean() > _MOST_SHARE:
        return False
    merged = np.minimum(steps, -1)  # so that neither level favours itself
    scores = np.nan_to_num((merged - np.nanmean(merged, 0)) / (np.nanstd(merged, 0) + 1e-9))
    ties = scores.T @ scores
    np.fill_diagonal(ties, 0)
    answered = steps < 0  # a person who gives one such code gives more
    expected = (scores * answered) @ ties / (answered @ abs(ties) + 1e-9)
    shares, counts = at.sum(axis=0) / at.sum(), beside.sum(axis=0).clip(1)
    usual = (expected * beside).sum(axis=0) / counts
    lags = ((usual - expected) * at).sum(axis=1) / at.sum()  # by row, as a row's cells go together
    lag, spread = lags.sum(), expected.var()
    own = max(((lags - lag * at.sum(axis=1) / at.sum()) ** 2).sum(), spread / at.sum())
    error = np.sqrt(own + spread * (shares**2 / counts).sum())
    return bool(lag > max(_SURE * error, usual @ shares / 2))
