"""Where a table's summaries stand: between its blocks, in rows that are suspect, or in a footer."""

import heapq
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mnlearn.common.types import Indices, Mask
from mnlearn.data.summaries import Grid, moments, powers
from mnlearn.data.thresholds import FEW, HINT, MANY, SAMPLE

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
        chains = []
        for rows in left, left[::-1]:
            cuts = 1 + np.flatnonzero(grid.unlike[rows[:-1]] | (abs(np.diff(rows)) > 1))
            starts = {0, 1, *cuts[: FEW // 2].tolist(), *cuts[-FEW // 2 :].tolist()}
            chains.append((_likeliest(grid.take(rows), odd[rows], starts), rows))
        chain, rows = max(chains, key=lambda each: each[0].score)
        if chain.score <= _SURE:
            break
        while chain.before:
            total[rows[chain.row]], chain = True, chain.before
    return total & (odd | (2 * odd[total].sum() < total.sum()))  # labels may tell a chance sum


def _likeliest(grid: Grid, odd: Mask, starts: set[int]) -> _Chain:
    """Return the likeliest chain of summaries below their blocks that covers enough cases."""
    size, terms = len(odd), powers(grid.numbers)
    above, filled = np.cumsum(terms, axis=1) - terms, terms[1].any(axis=1)
    due, least = odd | (np.arange(size) >= size - 2), min(FEW, size // 2)

    # By the first row of their next block. All advance together, so that laggards cost little.
    chains, best = dict.fromkeys(starts, _Chain()), _Chain()
    queue = sorted((start + 1, start) for start in starts)
    while queue:
        first, start = heapq.heappop(queue)
        chain = chains[start]
        if first >= size or (first > best.row and chain.score < best.score - _SURE):
            continue
        rows = np.arange(first, stop := min(first + 4 * (first - start) + MANY, size))
        rows = rows[(rows - start < _LONG) | due[rows] | grid.unlike[rows]]
        heapq.heappush(queue, (stop, start))
        own = grid.take(rows).evidence(moments(*above[:, rows] - above[:, [start]]))
        gains = own - np.log(FEW * (rows - start)) * ~due[rows]
        fitting = np.flatnonzero((own >= 0) & filled[rows])  # a few rare counts show little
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

    They are judged together, or by the `shapes` of their labels if those made them suspect.
    """
    found, cases = np.zeros_like(total), np.flatnonzero(~total & ~suspect)
    rows, labelled = np.flatnonzero(suspect & ~total)[:SAMPLE], shapes is not None
    places, gains = cases.searchsorted(rows), np.full(len(rows), -HINT)
    cuts = np.unique(cases.searchsorted([0, *np.flatnonzero(suspect | total), len(total)]))
    cuts = cuts[: cuts.searchsorted(places.max(initial=0)) + 2]  # later blocks touch none of them
    for start, stop in [(0, len(cases)), *pairwise(cuts)]:
        near = (start <= places) & (places <= stop)
        if near.any() and stop - start >= (1 if labelled else FEW):
            own = grid.take(rows[near]).of_block(grid.numbers[cases[start:stop]], labelled)
            gains[near] = np.maximum(gains[near], own)
    kinds = np.zeros_like(rows) if shapes is None else shapes[rows]
    found[rows] = (gains > 0) & (np.bincount(kinds, gains) > _SURE - HINT)[kinds]
    return found


def together(grid: Grid, suspect: Mask) -> Mask:
    """Mark all suspect rows if they add up to the others, once or at several levels.

    Their blocks may then lie anywhere, as under subtotals that are gathered at the end.
    """
    if not 0 < suspect.mean() <= 1 / 3:
        return np.zeros_like(suspect)
    own, cases = (np.nansum(grid.numbers[rows], axis=0) for rows in (suspect, ~suspect))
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
            gains = grid.take(slice(start, None)).of_block(grid.numbers[:start][~total[:start]])
            if gains[0] > HINT and gains.min() >= 0 and gains.sum() > _SURE:
                return np.arange(size) >= start
    return np.zeros_like(total)
