"""The row and the column that are the sums of the others, whatever they are called."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain

import numpy as np

from mnlearn.common.types import Floats, Indices
from mnlearn.data.levels import Column

_HELD = 200_000  # different values: the columns that fit in this many decide for the rest
_FEWEST_ROWS = 4  # of three rows, one is often the sum of the others by chance
_AGREEING = 0.8  # of the numeric columns: a totals row may give an age as a mean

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
        if (size := size + len(column.values)) > _HELD:
            break
    row = _total_row({j: column for j, column in held.items() if j not in apart})
    others = None
    if row is not None:
        first = held[min(held)]
        notices.append(f"skipped {first.place(row)}, a total: it is the sum of the other rows")
        others = np.delete(np.arange(len(first.codes)), row)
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


def _total_row(columns: dict[int, Column]) -> int | None:
    """Return the row that stands out in two columns or more, and is the sum in nearly all."""
    votes = Counter(row for c in columns.values() if (row := _outstanding(c)) is not None)
    for row, count in votes.most_common(1):
        cells = [(j, c, c.keys[c.codes[row]]) for j, c in columns.items()]
        sums = [(j, _sums_up(c, key)) for j, c, key in cells if isinstance(key, float)]
        agreeing = [agrees for j, agrees in sums if agrees or j > 0]  # a serial number runs on
        if count >= 2 and sum(agreeing) >= _AGREEING * len(agreeing):
            return row
    return None


def _outstanding(column: Column) -> int | None:
    """Return the row of the largest number, if it occurs once and sums up several others."""
    numbers = [key for key in column.counts if isinstance(key, float)]
    top = max(numbers, key=abs, default=0.0)
    if len(column.codes) < _FEWEST_ROWS or column.counts[top] != 1 or top in (-1, 0, 1):
        return None
    if not _sums_up(column, top):
        return None
    return int(np.array([key == top for key in column.keys])[column.codes].argmax())


def _sums_up(column: Column, number: float) -> bool:
    """Tell whether a number of the column is the sum of the rest, or counts one of its labels."""
    labels = [count for key, count in column.counts.items() if isinstance(key, str)]
    if labels and sum(labels) == column.counts.total() - 1:
        return number in labels
    return math.isclose(2 * number, _sum(column), rel_tol=1e-6)


def _total_column(columns: dict[int, Column]) -> int | None:
    """Return the position of a column of counts that sums all those before it, or after it."""
    numeric = [j for j, c in columns.items() if all(isinstance(k, float) for k in c.counts)]
    for span in (numeric, numeric[1:]):  # the first may number the rows
        sums = {j: _sum(columns[j]) for j in span}
        for j in span[-1:] + span[:1] if len(span) > 2 else ():
            if len(columns[j].counts) > 2 and math.isclose(2 * sums[j], sum(sums.values())):
                parts = [_numbers(columns[k]) for k in span if k != j and sums[k]]
                if len(parts) > 1 and np.allclose(sum(parts), _numbers(columns[j])):
                    return j
    return None


def _sum(column: Column) -> float:
    return sum(key * count for key, count in column.counts.items() if isinstance(key, float))


def _numbers(column: Column) -> Floats:
    return np.array([key or 0.0 for key in column.keys], dtype=float)[column.codes]
