"""The rows that cut a table into blocks, each with the sums or the means of its own.

A cell that equals its block's sum speaks for a total by how seldom a case holds that number; one
that does not speaks against it. So totals may be rounded, leave columns out, or give an age's mean.
A block starts where the last one ended, and the likeliest chain of them is taken. The sums of a few
rare counts look like cases, so those must be exact, and go on through half the table.
"""

import heapq
import math
from collections import defaultdict, deque
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mnlearn.common.types import Floats, Indices, Mask
from mnlearn.data.levels import Column
from mnlearn.data.thresholds import FEW, MANY, SAMPLE

FEWEST_ROWS = 4  # of three rows, one is often the sum of the others by chance
# Evidence is in natural logarithms of odds.
SURE = 9.0  # of a chain; one that falls so far behind is given up
_MISFIT, _SKIP = 3.0, 6.0  # against it: a cell that is no sum, and a row between two blocks
_SHARED = 0.5  # of each cell's, since columns are not independent
_MOST_CELLS, _FEWEST_COLUMNS = 1 << 16, 5  # that are weighed
_DECIMALS = 6

Summed = dict[Column, Floats]  # what each of a column's values adds to a sum; NaN for a gap


class _Rows(NamedTuple):
    """(m, n) numbers with NaN for gaps, how far each may be rounded, and its evidence if it fits.

    Rows with `odd` labels are likelier totals.
    """

    cells: Floats
    slack: Floats
    rarity: Floats
    odd: Mask

    def take(self, rows: Indices | slice) -> "_Rows":
        return _Rows(self.cells[rows], self.slack[rows], self.rarity[rows], self.odd[rows])


class _Chain(NamedTuple):
    """The evidence of blocks that have `covered` so many cases, and end with a total in `row`."""

    score: float = 0.0
    covered: int = 0
    row: int = -1
    before: "_Chain | None" = None

    def rows(self) -> list[int]:
        found, link = [], self
        while link.before:
            found.append(link.row)
            link = link.before
        return found


def subtotals(summed: Summed, odd: Mask, towering: Mask) -> Mask:
    """Mark the totals of all levels, above or below their rows.

    A chain that has broken off, as at a stale total, may go on after a `towering` row.
    """
    total, marks = np.zeros(len(odd), bool), _marks(summed, len(odd))
    table = _weighed(summed, odd)
    while len(left := np.flatnonzero(~total)) >= FEWEST_ROWS:
        ways, least = (left, left[::-1]), 2 if total.any() else min(FEW, len(left) - 1)
        found = max((rows[_exact(marks[rows])] for rows in ways), key=len)
        if table and not len(found):
            chains = [(_whole(table.take(left)), left)]
            for rows in ways:
                cuts = 1 + np.flatnonzero(towering[rows[:-1]] | (abs(np.diff(rows)) > 1))
                starts = {0, 1, *cuts[: FEW // 2].tolist(), *cuts[-FEW // 2 :].tolist()}
                chains.append((_likeliest(table.take(rows), starts, least), rows))
            chain, rows = max(chains, key=lambda each: each[0].score)
            found = rows[chain.rows() * (chain.score > SURE)]
        if not len(found):
            break
        total[found] = True
    return total & (odd | (2 * odd[total].sum() < total.sum()))  # labels may tell a chance sum


def _marks(summed: Summed, size: int) -> NDArray[np.uint64]:
    """Return a random combination of each row's counts, which adds as they do."""
    rng, marks = np.random.default_rng(0), np.zeros(size, np.uint64)
    counts = {c: np.nan_to_num(own) for c, own in summed.items() if 0 in own}
    counts = {c: own for c, own in counts.items() if (own == own.clip(0, 2**53) // 1).all()}
    for column, own in counts.items() if len(counts) > 1 else ():
        factor = rng.integers(2**63, dtype=np.uint64) | np.uint64(1)
        marks += (own.astype(np.int64).view(np.uint64) * factor)[column.codes]
    return marks


def _exact(marks: NDArray[np.uint64]) -> Indices:
    """Return the fewest rows that each sum all since the last, if they so cover half the table."""
    above, filled = np.cumsum(marks) - marks, np.r_[0, np.cumsum(marks != 0)]
    ends = defaultdict(list)  # by the sum above the start of their block
    for row in np.flatnonzero(np.isin(above - marks, above) & (marks != 0)).tolist():
        ends[(int(above[row]) - int(marks[row])) % 2**64].append(row)
    before, queue = dict[int, int](), deque([0, 1])  # a grand total may come first
    while queue:
        start = queue.popleft()
        for row in ends.pop(int(above[start]), ()) if start < len(marks) else ():
            if row > start and row + 1 not in before:
                before[row + 1] = start
                queue.append(row + 1)
    found, sizes, start = [], [], max(before, default=0)
    while start in before:
        found.append(start - 1)
        sizes.append(filled[start - 1] - filled[before[start]])
        start = before[start]
    if found[2:] and found[0] < len(marks) - 2 and sizes[0] < min(FEWEST_ROWS, *sizes[1:]):
        found, sizes = found[1:], sizes[1:]  # a case that happens to sum the few since the last
    added = sum(size > 1 for size in sizes)  # the others may be mere copies
    covers = found and found[0] >= len(marks) / 2 and sum(sizes) >= FEW
    return np.array(found if covers and added >= max(2, len(found) / 2) else [], np.intp)


def _weighed(summed: Summed, odd: Mask) -> _Rows | None:
    """Return the columns that tell most; None if no number is rare, as among ratings."""
    most = int(np.clip(_MOST_CELLS // len(odd), _FEWEST_COLUMNS, MANY))
    columns = sorted(summed, key=lambda column: -min(len(column.counts), MANY))[:most]
    parts = {c: np.array(rarities(summed[c], c.frequencies)) for c in columns}
    if all(rarity.max() + _SHARED < math.log(FEW) for _, _, rarity in parts.values()):
        return None
    cells, slack, rarity = np.stack([part[:, c.codes] for c, part in parts.items()], axis=-1)
    return _Rows(cells, slack, rarity, odd)


def slack_of(numbers: Floats) -> Floats:
    """Return half the unit of each number's last digit, or of single precision, and a little."""
    decimals = sum(numbers != numbers.round(d) for d in range(_DECIMALS))
    return 0.501 * np.fmax(10.0**-decimals, 1e-7 * abs(numbers))


def rarities(numbers: Floats, frequencies: Indices) -> tuple[Floats, Floats, Floats]:
    """Return a column's numbers, how far each may be rounded, and its evidence if it fits."""
    seen = ~np.isnan(numbers) & (frequencies > 0)
    line, first, which = np.unique(numbers[seen], return_index=True, return_inverse=True)
    slack = slack_of(numbers)
    unit = 2 * slack[seen][first]
    step, room = (np.diff(line).min(), np.gradient(line)) if len(line) > 1 else (1, 1)
    hit = (np.maximum(unit, step) / room).clip(1 / SAMPLE)  # of the stretch around a number
    shares = np.bincount(which, frequencies[seen]) / frequencies[seen].sum()
    chance = np.full(len(numbers), max(frequencies[~seen].sum(), 1) / frequencies.sum())
    chance[seen] = np.where(abs(line) > unit / 2, shares * hit, 1)[which]  # zeros add up anywhere
    return numbers, slack, (-np.log(chance) - _SHARED).clip(0)


def _evidence(table: _Rows, sums: Floats, means: Floats, steps: Floats) -> Floats:
    """Return the evidence that each row gives the `sums`, or the `means`, and leaves gaps.

    The cells lie so many `steps` from those before them. A copy shows nothing, and a mean in a
    smooth series little; nor does a whole one, as many a case is middling throughout. A row of twos
    sums two rows of ones in every column, which shows no more than in one.
    """
    cells, slack, rarity, _ = table
    summed, averaged = (abs(cells - own) <= slack for own in (sums, means))
    misfits = (~(summed | averaged | np.isnan(cells))).sum(axis=1)
    usual = (averaged & ~summed & (cells % 1 == 0)).sum(axis=1)  # a total may give one, an age's
    misfits += (usual - 1).clip(0) * (summed & ~averaged).any(axis=1)
    at = np.nonzero((summed | averaged) & (steps > slack))
    jumps = np.log(steps[at] / slack[at] / 2) - _SHARED
    fresh = ~pd.Index(at[0] + 1j * cells[at]).duplicated()  # in its row
    mixed = np.broadcast_to(means, cells.shape)[at] % 1 > 0
    as_mean = jumps.clip(0, rarity[at]) * fresh * (cells[at] % 1 > 0)
    own = np.where(summed[at], rarity[at] * (fresh | mixed), as_mean)
    fits = np.bincount(at[0], own, len(cells))
    return fits + np.minimum((rarity * np.isnan(cells)).max(axis=1), fits) - _MISFIT * misfits


def _whole(table: _Rows) -> _Chain:
    """Return the row that best sums up all others, wherever it stands."""
    cells = np.nan_to_num(table.cells)
    sums, counts = cells.sum(axis=0), (~np.isnan(table.cells)).sum(axis=0)
    scores = _evidence(table, sums - cells, sums / counts.clip(1), abs(cells))
    scores -= math.log(len(cells)) * ~table.odd
    return _Chain(float(scores.max()), len(cells) - 1, int(scores.argmax()), _Chain())


def _likeliest(table: _Rows, starts: set[int], least: int) -> _Chain:
    """Return the likeliest chain of totals below their blocks that covers at `least` so many."""
    size, cells = len(table.cells), np.nan_to_num(table.cells)
    latest = np.maximum.accumulate(np.arange(size)[:, None] * (cells != 0))
    steps = abs(cells - np.take_along_axis(cells, np.roll(latest, 1, axis=0), axis=0))
    sums, counts = (np.cumsum(part, axis=0) - part for part in (cells, ~np.isnan(table.cells)))
    filled, due = np.count_nonzero(cells, axis=1) > 0, table.odd | (np.arange(size) >= size - 2)

    # By the first row of their next block. All advance together, so that laggards cost little.
    chains, best = dict.fromkeys(starts, _Chain()), _Chain()
    queue = sorted((start + 1, start) for start in starts)
    while queue:
        first, start = heapq.heappop(queue)
        chain = chains[start]
        if first >= size or (first > best.row and chain.score < best.score - SURE):
            continue
        rows = slice(first, stop := min(first + 4 * (first - start) + MANY, size))
        heapq.heappush(queue, (stop, start))
        block = sums[rows] - sums[start]
        means = block / (counts[rows] - counts[start]).clip(1)
        own = _evidence(table.take(rows), block, means, steps[rows])
        gains = own - np.log(FEW * (np.arange(first, stop) - start)) * ~due[rows]
        exact = np.flatnonzero((abs(block - cells[rows]) <= table.slack[rows]).all(axis=1))
        for k in {*exact[filled[rows][exact]][:2], *[gains.argmax()] * bool(gains.max() > 0)}:
            row, covered = first + int(k), chain.covered + int(filled[start : first + k].sum())
            longer = _Chain(chain.score + float(gains[k]), covered, row, chain)
            best = longer if longer.score >= best.score and covered >= least else best
            for skipped in range(1 + (gains[k] > 0)):
                after, score = row + 1 + skipped, longer.score - _SKIP * skipped
                if after not in chains:
                    heapq.heappush(queue, (after + 1, after))
                if after not in chains or score > chains[after].score:
                    chains[after] = longer._replace(score=score)
    return best
