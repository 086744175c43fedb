"""Where a table's summaries stand: between its blocks, in rows that are suspect, or in a footer."""

import heapq
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mnlearn.common.types import Floats, Indices, Mask
from mnlearn.data.thresholds import FEW, HINT, MANY, SAMPLE
from mnlearn.data.totals.summaries import MEAN, VARIANCE, Grid, moments, profiles, running

FEWEST_ROWS = 4  # of three rows, one is often the sum of the others by chance
_SURE = 3 * HINT  # the evidence that is needed; a suspect's own sign is one such hint
_LONG = 1000  # rows: a longer block ends only where a row stands out, which saves time
_MOST_SKIPPED = 3  # rows between two blocks, which may be further summaries


class _Chain(NamedTuple):
    """The evidence of blocks that have `covered` so many cases, and end with a total in `row`."""

    score: float = 0.0
    covered: int = 0
    row: int = -1
    before: "_Chain | None" = None


def chained(grid: Grid, odd: Mask) -> Mask:
    """Mark the rows that cut the table into blocks, above or below them and at all levels.

    A chain that has broken off, as at a stale total, may go on after an unlike row.
    """
    total = np.zeros(len(odd), bool)
    while len(left := np.flatnonzero(~total)) >= FEWEST_ROWS:
        own = grid.take(left) if total.any() else grid
        sums = running(own.numbers)
        chains = ((_likeliest(own, sums, odd, left, way), left[::way]) for way in (1, -1))
        chain, rows = max(chains, key=lambda each: each[0].score)
        if chain.score <= _SURE:
            break
        while chain.before:
            total[rows[chain.row]], chain = True, chain.before
    return total & (odd | (2 * odd[total].sum() < total.sum()))  # labels may tell a chance sum


def _likeliest(grid: Grid, sums: Floats, odd: Mask, left: Indices, way: int) -> _Chain:
    """Return the likeliest chain that covers enough cases, going down (1) or up (-1) the rows.

    `grid` holds the rows that are `left`, and `sums` their `running` sums.
    """
    grid, sums, left = grid.take(slice(None, None, way)), sums[:, ::way], left[::way]
    cuts = 1 + np.flatnonzero(grid.unlike[:-1] | (abs(np.diff(left)) > 1))
    starts = {0, 1, *cuts[: FEW // 2].tolist(), *cuts[-FEW // 2 :].tolist()}
    size = len(left)
    due, least = odd[left] | (np.arange(size) >= size - 2), min(FEW, size // 2)
    marked = np.flatnonzero(due | grid.unlike)

    # By the first row of their next block. All advance together, so that laggards cost little.
    chains, best = dict.fromkeys(starts, _Chain()), _Chain()
    queue = sorted((start + 1, start) for start in starts)
    while queue:
        first, start = heapq.heappop(queue)
        chain = chains[start]
        if first >= size or (first > best.row and chain.score < best.score - _SURE):
            continue
        far = start + (_LONG if start < 2 or chain.before else SAMPLE)
        stepwise = chain.before and first < far
        stop = min(first + 4 * (first - start) + MANY, size) if stepwise else size
        near = np.arange(first, far := max(first, min(stop, far)))
        rows = np.concatenate([near, marked[slice(*marked.searchsorted([far, stop]))]])
        heapq.heappush(queue, (stop, start))
        ends = grid.take(rows)
        own = ends.evidence(moments(*way * (sums[:, rows] - sums[:, [start]])))
        gains = own - np.log(FEW * (rows - start)) * ~due[rows]
        filled = (abs(ends.numbers) > 0).any(axis=1)
        fitting = np.flatnonzero((own >= 0) & filled)  # a few rare counts show little
        for k in {*fitting[:2], *np.flatnonzero(gains == gains.max(initial=1e-9))[:1]}:
            row, score = int(rows[k]), chain.score + float(gains[k])
            longer = _Chain(score, chain.covered + row - start, row, chain)
            best = longer if score >= best.score and longer.covered >= least else best
            for skipped in range(1 + _MOST_SKIPPED * (gains[k] > 0)):
                after, rest = row + 1 + skipped, score - skipped - HINT * bool(skipped)
                if after not in chains:
                    heapq.heappush(queue, (after + 1, after))
                if after not in chains or rest > chains[after].score:
                    chains[after] = longer._replace(score=rest)
    return best


def among(grid: Grid, total: Mask, suspect: Mask, shapes: Indices | None = None) -> Mask:
    """Mark the suspect rows that sum up the block above, the block below, or all cases.

    They are judged together, or by the `shapes` of their labels if those made them suspect. Then
    any plain statistic will do, such as the maximum, if all rows of a shape give the same.
    """
    found, cases = np.zeros_like(total), np.flatnonzero(~total & ~suspect)
    rows, labelled = np.flatnonzero(suspect & ~total)[:SAMPLE], shapes is not None
    cuts = np.unique(cases.searchsorted([0, *np.flatnonzero(suspect | total), len(total)]))
    spans, places = np.array([(0, len(cases)), *pairwise(cuts)]), cases.searchsorted(rows)[:, None]
    near = (spans[:, 0] <= places) & (places <= spans[:, 1])
    row, span = np.nonzero(near & (spans[:, 1] - spans[:, 0] >= (1 if labelled else FEW)))
    if not len(row):
        return found
    (used, span), numbers = np.unique(span, return_inverse=True), grid.numbers.T[:, cases].T
    blocks = profiles([numbers[start:stop] for start, stop in spans[used]])[:, span]
    own, kinds = grid.take(rows[row]), np.zeros_like(rows) if shapes is None else shapes[rows]
    plain = own.plainly_of_blocks(blocks, HINT * (suspect & total).any()) if labelled else ()
    ways = [(own.of_blocks(blocks, labelled), -HINT), *((each, -np.inf) for each in plain)]
    known = 0 if shapes is None else HINT * np.bincount(shapes, total)[kinds]  # of the same shape
    for evidence, least in ways:
        np.maximum.at(gains := np.full(len(rows), least), row, evidence)
        found[rows] |= (gains > 0) & (np.bincount(kinds, gains)[kinds] + known > _SURE - HINT)
    return found


def between(grid: Grid, starts: Indices, ends: Indices) -> Indices:
    """Return the first or else the last rows of these spans, if most sum up the block beside them.

    Labels have told the blocks, so even the smallest sums show, unless they repeat a case beside
    them or their block's only number. A column keeps to one statistic. One column proves
    nothing, since the third wave is the sum of the first two.
    """
    tops, bottoms = np.r_[0, ends + 1], np.r_[starts, len(grid.numbers)]
    sums = running(grid.numbers)
    blocks = moments(*sums[:, bottoms] - sums[:, tops])
    varied = blocks[VARIANCE] > 1e-9 * (1 + blocks[MEAN] ** 2)
    for rows, side in (starts, slice(-1)), (ends, slice(1, None)):
        own = grid.take(rows)
        telling = (own.novelty > 0) & ~np.isnan(own.numbers) & varied[side]
        telling &= (own.numbers != own.numbers[0]).any(axis=0)
        filled = np.delete(telling, telling.sum(axis=0).argmax(), axis=1).sum(axis=1)
        misses = abs(own.numbers - blocks[:, side]) > own.slack
        fits = ~misses[misses.sum(axis=1).argmin(axis=0), :, range(misses.shape[2])].any(axis=0)
        if (fits & (filled > 0)).sum() > 2 * max((~fits).sum(), 1) and filled.sum() >= FEW / 2:
            return rows
    return starts[:0]


def together(grid: Grid, suspect: Mask) -> Mask:
    """Mark all suspect rows if they add up to the others, once or at several levels.

    Their blocks may then lie anywhere, as under subtotals that are gathered at the end.
    """
    if not 0 < suspect.mean() <= 1 / 3:
        return np.zeros_like(suspect)
    own, cases = [suspect, ~suspect] @ np.where(np.isnan(grid.numbers), 0, grid.numbers)
    telling = np.count_nonzero(cases) > 2 and abs(cases).sum() >= FEW
    fits = abs(own - np.c_[[1, 2, 3]] * cases) <= np.nansum(grid.slack[suspect] ** 2, axis=0) ** 0.5
    return suspect & telling & fits.all(axis=1).any()


def footer(grid: Grid, total: Mask, odd: Mask) -> Mask:
    """Mark the last rows, if each gives a statistic of all cases, and together they are sure."""
    if not np.nan_to_num(grid.numbers[-1]).any():  # zeros fit, but may be cases
        return np.zeros_like(total)
    size = len(total)
    for start in range(max(size - FEW, size // 2 + 1), size):
        stands_out = total[start] or grid.unlike[start] or start >= size - 2
        if odd[start:].all() or (stands_out and not odd.any()):  # else its label is a case's
            cases = grid.numbers[:start].T.compress(~total[:start], axis=1).T
            gains = grid.take(slice(start, None)).of_blocks(profiles([cases]))
            if gains[0] > HINT and gains.min() >= 0 and gains.sum() > _SURE:
                return np.arange(size) >= start
    return np.zeros_like(total)
