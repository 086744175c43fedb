"""The rows that give other statistics than plain sums and means: counts, spreads and quantiles.

Such a row needs a second sign: it stands in the table's footer, its label is unlike the others', or
its cells are.
"""

import math
from functools import cache, reduce
from itertools import pairwise

import numpy as np

from mnlearn.common.types import Floats, Indices, Mask
from mnlearn.data.levels import Column
from mnlearn.data.subtotals import SURE, Summed, rarities, slack_of
from mnlearn.data.thresholds import FEW, MOST, RARE, SAMPLE
from mnlearn.data.wordings import MOST_POINTS

_CHANCE = 0.002  # at most, that cases have the cells of rows that are taken for summaries
_FITTING = 0.75  # of a total's cells are sums; the others may be ages or the like
_ROUNDED = 0.051  # a whole mean of ratings may be given to one decimal
_RATINGS = {*map(float, range(-MOST_POINTS, MOST_POINTS + 1))}
_QUANTILES = 4  # of the statistics come first, which a case may well equal


def footer(summed: Summed, total: Mask, odd: Mask) -> Mask:
    """Mark the last rows, if each gives one statistic of all cases, and together they are sure.

    Quartiles, extremes, two ratings throughout and copies of cases show nothing.
    """
    size = len(total)
    for start in range(max(size - FEW, size // 2 + 1), size):
        fits, known = np.array(True), total[start:] & odd[start:]
        for column, amounts in summed.items():
            cells = amounts[column.codes]
            fits = fits & _near(cells[start:, None], _statistics(cells[:start][~total[:start]]))
            if not (fits.any(axis=1) | known).all():
                break
        else:
            gains = (_rarity(summed, start) - math.log(fits.shape[1])).clip(0)
            gains *= fits[:, _QUANTILES:].any(axis=1) & ~_copies(summed, slice(start))[start:]
            sure = (gains[0] or odd[start]) and gains.sum() > SURE
            sure &= not odd.any() or (odd[start:] | (gains > 0)).all()  # else its label is a case's
            if sure or (known.any() and odd[start:].all()):
                return np.arange(size) >= start
    return np.zeros_like(total)


def _rarity(summed: Summed, start: int) -> Floats:
    """Return the evidence of the rows from `start` on, if all their cells fit."""
    parts = [np.array(rarities(a, c.frequencies))[:, c.codes[start:]] for c, a in summed.items()]
    cells, _, rarity = np.stack(parts, axis=-1)
    given = [{*row[~np.isnan(row)]} for row in cells]
    telling = [len(own) > 2 or not own <= _RATINGS for own in given]
    return (rarity * ~np.isnan(cells)).sum(axis=1) * telling


def of_blocks(summed: Summed, shapes: Indices, odd: Mask, sums: bool = True) -> Mask:
    """Mark the `odd` rows that sum up the block above, the block below, or all.

    Each cell must be a statistic of its column. Such cells must be far likelier in summaries than
    in cases, over all the rows whose labels have one shape. People do give one rating throughout,
    which shows nothing, nor does a copy of a case's measurements.
    """
    size, cases, rows = len(odd), np.flatnonzero(~odd), np.flatnonzero(odd)[:SAMPLE]

    @cache
    def statistics(column: Column, start: int, stop: int) -> Floats:
        cells = summed[column][column.codes[cases[start:stop]]]
        return _statistics(cells)[_QUANTILES : None if sums else -1]

    def near(values: Floats, column: Column, row: int) -> Mask:
        return _near(summed[column][column.codes[[row]]], values)

    @cache
    def given() -> set[float]:
        return _RATINGS & {n for c in summed for n in summed[c][np.unique(c.codes[cases])]}

    copies = cache(lambda: _copies(summed, cases))
    found, surprise = np.zeros(size, bool), np.zeros(size)
    places = np.searchsorted(cases, rows).tolist()
    blocks = list(pairwise(sorted({0, *places, len(cases)})))
    for row, place in zip(rows, places, strict=True):
        fits = []  # the log chance of the row as a summary, by one statistic or by several
        for block in [(0, len(cases)), *(block for block in blocks if place in block)]:
            if all(near(statistics(c, *block), c, row).any() for c in summed):
                hits = np.array([near(statistics(c, *block), c, row) for c in summed])
                fits.append(np.log(hits.mean(axis=1)).sum())
                if share := hits.all(axis=0).mean():
                    fits.append(math.log(share))
        found[row], surprise[row] = bool(fits), math.log(RARE) * (not fits)
        own = {summed[c][c.codes[row]] for c in summed if c.keys[c.codes[row]] is not None}
        if fits and not ((len(own) < 2 and own <= given()) or (own - _RATINGS and copies()[row])):
            alike = (c.frequencies @ near(summed[c], c, row) for c in summed)
            surprise[row] = max(fits) + sum(math.log(size / count) for count in alike)
    most = 2 * np.bincount(shapes, found) > np.bincount(shapes[rows], minlength=shapes.max() + 1)
    unlikely = np.bincount(shapes, surprise) > -math.log(_CHANCE)
    return found & (most & unlikely)[shapes]


def nearly(summed: Summed, total: Mask, odd: Mask, towering: Mask) -> Mask:
    """Mark the towering rows that are no exact sums: stale after a correction, or counts.

    They need two signs of three: they nearly sum a block, the cases are ratings, the label is odd.
    """
    stale = towering & ~total
    if not 0 < stale.sum() <= SAMPLE:
        return np.zeros_like(total)
    rows, cuts = np.flatnonzero(stale), np.flatnonzero(stale | total)
    places, hits, seen = cuts.searchsorted(rows), np.zeros((3, len(rows))), []
    for column, amounts in summed.items():
        cells = np.nan_to_num(amounts)[column.codes]
        cases = cells * ~(stale | total)
        blocks = np.diff(np.r_[0, np.cumsum(cases)[np.r_[cuts, -1]]])
        sums = np.broadcast_arrays(blocks[places], blocks[places + 1], blocks.sum())
        near = np.isclose(sums, cells[rows], rtol=1 - MOST, atol=1)
        apart = cases.max() < np.minimum(MOST_POINTS, cells[rows] / 2)
        hits += np.sum(np.broadcast_arrays(near, apart, odd[rows]), axis=0) > 1
        seen.append(cells[rows])
    varied = np.ptp(seen, axis=0) > 0  # unlike a row of codes for no answer
    stale[rows] = varied & (hits.max(axis=0) > max(2, _FITTING * len(summed)))
    return stale


def _copies(summed: Summed, cases: Indices | slice) -> Mask:
    """Mark the rows whose cells are all those of one of the `cases`."""
    rng = np.random.default_rng(0)
    marks = reduce(np.add, (rng.integers(2**62, size=len(a))[c.codes] for c, a in summed.items()))
    return np.isin(marks, marks[cases])


def _statistics(cells: Floats) -> Floats:
    """Return what a summary may give of these cells, with their extremes and quartiles first."""
    count = len(cells := cells[~np.isnan(cells)])
    cells = cells if count else np.zeros(1)
    mean, spread = cells.mean(), cells.std(ddof=count > 1)
    quantiles = np.quantile(cells, [0, 0.25, 0.75, 1, 0.5])
    return np.r_[quantiles, mean, count, 100 * mean, spread, spread**2, cells.sum()]


def _near(cells: Floats, statistics: Floats) -> Mask:
    """Mark the cells that are the statistics as they may be rounded, or gaps."""
    rated = (abs(cells) <= MOST_POINTS) & (cells % 1 == 0)
    return ~(abs(cells - statistics) > np.where(rated, _ROUNDED, slack_of(cells)))
