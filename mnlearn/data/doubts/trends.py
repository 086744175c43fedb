"""The end of a rating scale that is no part of it, as a 6 for "don't know" is beside 1 to 5.

No hole shows such a code, but the rows do. Each step up a scale goes with higher answers to related
items. Those who give no answer are middling on them, and often give none there either.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from mnlearn.common.types import Floats, Mask
from mnlearn.data.cells.column import Column
from mnlearn.data.cells.keys import Key, code_of, is_code
from mnlearn.data.doubts.typos import Doubt
from mnlearn.data.thresholds import FEW, RARE, SAMPLE, is_most
from mnlearn.data.variables import standardised

_FEWEST_ITEMS = 4
_MOST_SHARE = 0.3  # of the cells, or half that in rows that it mostly fills: else it is an answer
_MOST_CELLS = 40_000  # that are looked at
_MOST_CODES = 3  # in a row, as 7, 8 and 9 are
_CLEAR = 0.15  # standard deviations, by which the next level stands out in a trend
_BRINK = 0.25  # standard deviations from the last sum, within which few lie unless they were cut
_SURE, _SURE_TIE = 3, 4  # standard errors: of a lag, and of one correlation among many
_COMPANY = 3  # times as many of a row's other cells are codes, where one is


def turning_ends(
    ratings: Sequence[Column], pairs: Sequence[Column], valid: Collection[Key | None]
) -> Iterator[Doubt]:
    """Yield the highest or lowest numbers of ratings, if the rows show that they are no levels.

    The `pairs`, columns of two numbers, only bear witness.
    """
    judged, ratings = len(ratings), [*ratings, *pairs[:SAMPLE]]
    if not judged or len(ratings) < _FEWEST_ITEMS:
        return
    rows = slice(None, None, 1 + len(ratings[0].codes) * len(ratings[:SAMPLE]) // _MOST_CELLS)
    numbers = np.column_stack([_numbers(column, rows) for column in ratings])
    for sign in 1, -1:
        scales, starts = defaultdict(list), np.nanmin(sign * numbers, axis=0, initial=np.inf)
        for j, column in enumerate(ratings):
            scales[max(sign * number for number in column.points)].append(j)
        for end, members in scales.items():
            if not (own := [j for j in members if j < judged]):
                continue
            # Fewer items will do if they overshoot the others by a step, or by a run of codes.
            reach = _MOST_CODES if is_code(sign * end) or end > FEW else 1
            shorter = [j for n in range(reach) for j in scales.get(end - 1 - n, ())]
            support = len(own) + (starts[shorter] == starts[own].min()).sum()
            if sign * end not in valid and support >= _FEWEST_ITEMS:
                others = numbers[:, :SAMPLE][:, ~np.isin(range(len(ratings))[:SAMPLE], own)]
                steps = sign * numbers[:, own[:SAMPLE]] - end
                yield from _doubts([ratings[j] for j in own], sign, end, steps, others)


def is_rated(column: Column) -> bool:
    """Tell whether each of a column's values is a number, or a label that opens with one."""
    return len(column.points) == len(column.counts)


def _numbers(column: Column, rows: slice) -> Floats:
    numbers = [None if key is None else code_of(key) for key in column.keys]
    return np.array(numbers, float)[column.codes[rows]]


def _doubts(
    items: list[Column], sign: int, end: float, steps: Floats, others: Floats
) -> Iterator[Doubt]:
    """Doubt the fewest numbers from the `end` inwards that together are no level."""
    for inner in range(min(_MOST_CODES, max(len(column.counts) for column in items) - 2)):
        codes = [sign * (end - step) for step in range(inner, -1, -1)]
        if _is_no_level(np.minimum(steps + inner, 0), others, codes):
            for column in items:
                yield Doubt.of(column, [key for n, key in column.points.items() if n in codes])
            return


def _is_no_level(steps: Floats, others: Floats, codes: list[float]) -> bool:
    """Tell whether the cells at the end, 0, lag behind those at -1 by half their way, and surely.

    A cell stands where its row's other answers put it, each weighted by its correlation. Those of
    `others` count where that is sure. Usual `codes` that crowd into rows need only be middling.
    """
    last, count, coded = steps == 0, steps.shape[1], all(map(is_code, codes))
    filling = last * (2 * last.sum(axis=1, keepdims=True) > max(count, _FEWEST_ITEMS))
    if last.mean() + filling.mean() * (not coded) > _MOST_SHARE:
        return False
    whole = last.all(axis=1).sum()
    if count >= _FEWEST_ITEMS and whole >= FEW / 2 and is_most(whole * count, last.sum()):
        return True  # only those give it who give nothing else, as in a section that they skipped
    merged = np.c_[np.minimum(steps, -1), others]  # so that neither level favours itself
    anywhere = ~np.isnan(merged)
    scores = standardised(np.where(anywhere, merged, 0), anywhere)
    ties = scores.T @ scores[:, :count]
    np.fill_diagonal(ties, 0)
    ties[count:] *= abs(ties[count:]) > _SURE_TIE * np.sqrt(len(steps))
    answered = anywhere & np.c_[~last, anywhere[:, count:]]
    judged = 2 * answered @ abs(ties) >= abs(ties).sum(axis=0)
    beside = (steps == -1) & judged
    at = last & judged & beside.any(axis=0)
    crowded = (coded or codes == [0]) and _crowd(last, steps == -1)
    if at.sum() < _FEWEST_ITEMS:
        return crowded and coded
    means = np.nanmean(steps[anywhere[:, :count].any(axis=1)], axis=1)
    cut_off = means.max() < -1 and np.mean(means > means.max() - _BRINK * means.std()) > RARE
    if cut_off and 2 * ties.sum() > abs(ties).sum():
        return False  # rows that were kept for their sum make up for an extreme answer elsewhere
    # A person who gives one code gives more, and so does one who likes the extremes. So the lag
    # must be plain where the row's other such cells do not count, and still there where they do.
    lag, error, way = _lag(_expected(scores, ties, answered), at, beside)
    if crowded and error < _CLEAR and way - lag <= _SURE * error:
        return True
    error *= at.sum() / (at.sum() - 1)  # it is itself unsure in a few cells
    if not lag > max(_SURE * error, way / 2):
        return False
    full = _expected(scores, ties, anywhere)
    if not _lag(full, at, beside)[0] > way / 3:
        return False
    # A faint way will do if all rows show the lag: leaving some out can feign one.
    overall, _, _ = _lag(full, last & beside.any(axis=0), steps == -1)
    return way > _CLEAR or (way > error and overall > lag / 2)


def _expected(scores: Floats, ties: Floats, used: Mask) -> Floats:
    """Return where the `used` answers of each row put its cells."""
    return (scores * used) @ ties / (used @ abs(ties) + 1e-9)


def _crowd(last: Mask, beside: Mask) -> bool:
    """Tell whether the `last` cells have far more of their like in their rows than those beside."""
    counts = last.sum(axis=1)
    if (counts > 1).sum() < FEW:
        return False
    usual = max(np.average(counts, weights=beside.sum(axis=1) + 1e-9), 0.1)
    return bool(np.median(counts.repeat(counts)) - 1 > _COMPANY * usual)


def _lag(expected: Floats, at: Mask, beside: Mask) -> tuple[float, float, float]:
    """Return how far the cells `at` the end lag, its standard error, and the mean `beside` them."""
    shares, counts = at.sum(axis=0) / at.sum(), beside.sum(axis=0).clip(1)
    usual = (expected * beside).sum(axis=0) / counts
    lags = ((usual - expected) * at).sum(axis=1) / at.sum()  # by row, as a row's cells go together
    lag, spread = lags.sum(), expected.var()
    own = max(((lags - lag * at.sum(axis=1) / at.sum()) ** 2).sum(), spread / at.sum())
    return lag, np.sqrt(own + spread * (shares**2 / counts).sum()), usual @ shares
