"""The rows and the column that are the sums of others, whatever they are called.

A case may equal a sum by chance, so a row that does is a total only with a second sign: its label
is unlike the others, it towers over them, or such rows cut the table into blocks. A row of
zeros is one if it looks like the others that were found, or stands where the next is due.
"""

import math
import re
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain, product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mnlearn.common.types import Floats, Indices, Mask
from mnlearn.data.kinds import is_numeric
from mnlearn.data.levels import Column, listing
from mnlearn.data.wordings import SUMMARY, is_low, shape_of

_HELD = 200_000  # different values: the columns that fit in this many decide for the rest
_FEWEST_ROWS = 4  # of three rows, one is often the sum of the others by chance
_LONG_BLOCK = 10  # rows with something in them, whose sum no case equals by chance
_JUDGED, _ROUNDED = 30, 0.051  # so many columns tell a row of means, given to one decimal

Numbered = tuple[int, Column]  # a column and its position in the source


def without_totals(
    columns: Iterable[Numbered], apart: Collection[int], named: Collection[int], notices: list[str]
) -> tuple[Iterator[Numbered], Indices | None]:
    """Return the columns less their totals, and the rows that remain if not all do.

    The columns `apart` have no say, and those `named` stay.
    """
    rest, held, size = iter(columns), {}, 0
    for j, column in rest:
        held[j] = column
        if (size := size + len(column.values)) > _HELD and j not in apart:
            break
    own = [column for j, column in held.items() if j not in apart]
    others = None
    if len(rows := total_rows(own)):
        places = listing(map(own[0].place, rows.tolist()), quote=False)
        notices.append(f"skipped {places}: a total of other rows is no case")
        others = np.delete(np.arange(len(own[0].codes)), rows)
        held = {j: column.take(others) for j, column in held.items()}
    total = _total_column({j: column for j, column in held.items() if j not in apart})
    if total is not None and total not in named and size <= _HELD:
        name = held.pop(total).name
        notices.append(f"left out column {name!r}, a total: it is the sum of the other columns")
    remaining = chain(
        ((j, held.pop(j)) for j in list(held)),
        ((j, column if others is None else column.take(others)) for j, column in rest),
    )
    return remaining, others


def total_rows(columns: Sequence[Column]) -> Indices:
    """Return the rows that are subtotals or totals, above or below the rows that they sum."""
    size = len(columns[0].codes)
    amounts = [(c, found) for c in columns if (found := _amounts(c)) is not None]
    counted = any(c.counts.keys() - {0, 1} and len(c.counts) > 2 for c, _ in amounts)
    if size < _FEWEST_ROWS or not counted or any(column.typed for column in columns):
        return np.empty(0, np.intp)
    patterns, worded = _labels(columns, {id(c) for c, _ in amounts})
    odd = np.bincount(patterns)[patterns] < size / 2
    odd &= odd.sum() <= size / 2
    # A total may leave out a column such as age or year, or give its mean.
    choices = {
        tuple(k for k, (c, found) in enumerate(amounts) if test(c, found)): None
        for test in (
            lambda c, found: True,
            lambda c, found: c.counts.total() == size,
            lambda c, found: any(0 <= key <= 1 for key in c.counts if isinstance(key, float)),
            lambda c, found: 0 in c.counts and (found % 1 == 0).all(),
        )
    }
    total = np.zeros(size, dtype=bool)
    for choice in (choice for choice in choices if len(choice) > 1):
        summed = [(amounts[k][1], amounts[k][0].codes) for k in choice]
        if (total := _sums(summed, odd)).any():
            zeros = ~np.logical_or.reduce([(found != 0)[codes] for found, codes in summed])
            total |= zeros & (_in_step(total, zeros) | _look_alike(total, _traits(columns)))
            break
    total |= _summaries([c for c, _ in amounts], odd, np.isin(patterns, patterns[total]))
    return np.flatnonzero(total | worded | (odd & _look_alike(total, [patterns])))


def _summaries(columns: Sequence[Column], odd: Mask, alike: Mask) -> Mask:
    """Mark the rows with an odd label that average the block above, the block below, or all.

    Those labelled `alike` with a total may also sum it, however little it holds.
    """
    found = np.zeros(len(odd), dtype=bool)
    if odd.any():
        cells = pd.DataFrame(np.column_stack([c.numbers() for c in columns[:_JUDGED]]))
        own, cases = cells[odd].to_numpy(), cells.mask(pd.Series(odd), axis=0)
        blocks = np.cumsum(np.r_[0, odd[:-1] > odd[1:]]), np.cumsum(odd), 0 * odd
        for block, how in product(blocks, ("mean", "sum")):
            near = abs(own - cases.groupby(block).transform(how)[odd].to_numpy()) < _ROUNDED
            telling = alike[odd] if how == "sum" else (near & (own % 1 > 0)).sum(axis=1) > 2
            found[odd] |= telling & (near | np.isnan(own)).all(axis=1)
    return found


def _look_alike(total: Mask, traits: Iterable[Indices]) -> Mask:
    """Mark the rows that have a trait which is mostly found in totals."""
    shares = (np.bincount(each, total)[each] / np.bincount(each)[each] for each in traits)
    return reduce(np.logical_or, (share > 0.5 for share in shares))


def _traits(columns: Sequence[Column]) -> Iterator[Indices]:
    """Number the rows by each column's first word, and by its last. A gap is a word too."""
    for column, end in product(columns, (0, -1)):
        words = ["" if isinstance(k, float) else re.split(r"\W+", f"{k}")[end] for k in column.keys]
        yield np.unique(words, return_inverse=True)[1][column.codes]


def _in_step(total: Mask, zeros: Mask) -> Mask:
    """Mark the rows beside a block of zeros at which a subtotal is due, if blocks are all alike."""
    rows = np.flatnonzero(total[1:-1]) + 1  # the ends may hold a grand total
    step = np.gcd.reduce(np.diff(rows)) if len(rows) > 2 else 0
    due = np.zeros(len(total), dtype=bool)
    if step > 2 and 2 * len(rows) * step > len(total):
        for row in range(rows[0] % step, len(total), step):
            due[row] = zeros[max(row - step + 1, 0) : row + 1].all() or zeros[row:][:step].all()
    return due


def _amounts(column: Column) -> Floats | None:
    """Return what each of a column's values adds to a sum; None if it is not one to be summed."""
    numbers = [key for key in column.counts if isinstance(key, float)]
    words = [key for key in column.counts if isinstance(key, str)]
    steps = np.diff(numbers)
    serial = len(numbers) > max(4, len(column.codes) / 2) and np.mean(steps == 1) > 0.7
    if not numbers or serial or len(words) > 2 or not np.isfinite(numbers).all():
        return None
    ticks = sum(column.counts[key] for key in words) > column.counts.total() / 2  # are counted
    ones = {key for key in words if ticks and not is_low(key)}
    return np.array([key if isinstance(key, float) else key in ones for key in column.keys], float)


def _labels(columns: Sequence[Column], summed: Collection[int]) -> tuple[Indices, Mask]:
    """Number the shapes of the rows' labels, digits aside, and mark those that say "total"."""
    size = len(columns[0].codes)
    patterns, worded = np.zeros(size, np.intp), np.zeros(size, dtype=bool)
    for column in [c for c in columns if id(c) not in summed and len(c.counts) > size / 2][:1]:
        texts = [str(key) for key in column.keys]
        patterns = np.unique([*map(shape_of, texts)], return_inverse=True)[1][column.codes]
        usual = np.bincount(patterns).max() > size / 2  # beside s1, s2, ..., so does "North total"
        says = SUMMARY.search if usual else SUMMARY.fullmatch
        worded = np.array([bool(says(text)) for text in texts])[column.codes]
        worded &= worded.sum() <= size / 2
    return patterns, worded


def _sums(summed: list[tuple[Floats, NDArray[np.integer]]], odd: Mask) -> Mask:
    """Find the totals level by level: once the subtotals are gone, their totals sum plain rows."""
    # A row is known by a random combination of its numbers, which adds up as they do.
    factors = np.random.default_rng(0).integers(1, 2**63, len(summed), dtype=np.uint64)
    marks = np.zeros(len(odd), np.uint64)
    for (amounts, codes), factor in zip(summed, factors | np.uint64(1), strict=True):
        marks += (
            (amounts * 1e6).round().clip(-1e18, 1e18).astype(np.int64).view(np.uint64) * factor
        )[codes]
    total = np.zeros(len(odd), dtype=bool)
    while len(left := np.flatnonzero(~total)) >= _FEWEST_ROWS:
        found = _blocks(marks, left) or _blocks(marks, left[::-1])
        for rows in (left, left[::-1]):
            found = found or _lone(marks, rows, odd, summed, bool(total.any()))
        if not found:
            break
        total[found] = True
    return total


def _starts(marks: NDArray[np.uint64]) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
    """Return the sum above each row, and what it must be where a block starts that the row sums."""
    above = np.cumsum(marks) - marks
    return above, above - marks


def _blocks(marks: NDArray[np.uint64], rows: Indices) -> list[int]:
    """Return the fewest rows that each sum all since the last, if they so cover half the table."""
    above, wanted = _starts(marks[rows])
    filled = np.r_[0, np.cumsum(marks[rows] != 0)]
    ends = defaultdict(list)
    for row in np.flatnonzero(np.isin(wanted, above) & (marks[rows] != 0)).tolist():
        ends[int(wanted[row])].append(row)
    before, queue = dict[int, int](), deque([0, 1])  # a grand total may come first
    while queue:
        start = queue.popleft()
        for row in ends.pop(int(above[start]), ()) if start < len(rows) else ():
            if row > start and row + 1 not in before:
                before[row + 1] = start
                queue.append(row + 1)
    found, sizes, start = [], [], max(before, default=0)
    while start in before:
        found.append(start - 1)
        sizes.append(filled[start - 1] - filled[before[start]])
        start = before[start]
    added = sum(size > 1 for size in sizes)  # the others may be mere copies
    covers = found and found[0] >= len(rows) / 2 and sum(sizes) >= _LONG_BLOCK
    return rows[found].tolist() if covers and added >= max(2, len(found) / 2) else []


def _lone(
    marks: NDArray[np.uint64],
    rows: Indices,
    odd: Mask,
    summed: list[tuple[Floats, NDArray[np.integer]]],
    nested: bool,
) -> list[int]:
    """Return the rows that sum those above them or all others, and have an odd label or tower."""
    own = marks[rows]
    above, wanted = _starts(own)
    whole = (own + own == own.sum()) & (own != 0)
    sums = (np.isin(wanted, above) & (own != 0)) | whole
    if not sums.any() or sums.all():
        return []
    towers: Counter[int] = Counter()
    for amounts, codes in summed:
        sizes = abs(amounts)[codes[rows]]
        towers.update(np.flatnonzero(sizes > max(1, sizes[~sums].max())).tolist())
    filled = np.r_[0, np.cumsum(own != 0)]
    after_odd = set(above[np.r_[True, odd[rows][:-1]]].tolist())
    found = []
    for row in np.flatnonzero(sums & odd[rows]).tolist() + [r for r, n in towers.items() if n > 1]:
        start = int((above == wanted[row]).argmax())
        count = filled[-1] - 1 if whole[row] else filled[row] - filled[start]
        labelled = odd[rows[row]] and (whole[row] or int(wanted[row]) in after_odd)
        least = _FEWEST_ROWS - 1 if whole[row] or nested else _LONG_BLOCK
        if (labelled and count > 1) or (towers[row] > 1 and count >= least):
            found.append(int(rows[row]))
    return found


def _total_column(columns: dict[int, Column]) -> int | None:
    """Return the position of a column of counts that sums all those before it, or after it."""
    numeric = [j for j, column in columns.items() if is_numeric(column)]
    for span in (numeric, numeric[1:]):  # the first may number the rows
        sums = {j: sum(float(key) * n for key, n in columns[j].counts.items()) for j in span}
        for j in span[-1:] + span[:1] if len(span) > 2 else ():
            if len(columns[j].counts) > 2 and math.isclose(2 * sums[j], sum(sums.values())):
                parts = [np.nan_to_num(columns[k].numbers()) for k in span if k != j and sums[k]]
                if len(parts) > 1 and np.allclose(sum(parts), np.nan_to_num(columns[j].numbers())):
                    return j
    return None
