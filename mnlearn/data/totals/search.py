"""The rows and the column that sum up others, whatever they are called.

`subtotals` finds rows by their numbers. A row is also a total if it says so, or if it holds only
zeros and stands in step with those found.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain, filterfalse, islice

import numpy as np

from mnlearn.common.types import Floats, Indices, Mask
from mnlearn.common.wording import listing
from mnlearn.data.cells.column import Column
from mnlearn.data.cells.keys import Key, key_of
from mnlearn.data.cells.opposites import is_low, lower_of, opposites_of
from mnlearn.data.cells.unanswered import is_no_answer
from mnlearn.data.limits import MAX_HELD_VALUES
from mnlearn.data.thresholds import FEW, MOST, SAMPLE, is_most
from mnlearn.data.totals import row_labels, subtotals
from mnlearn.data.totals.sum_scores import grand_total
from mnlearn.data.totals.summaries import Grid

Numbered = tuple[int, Column]  # a column and its position in the source
_RATINGS = set(range(1, 8))  # whose sums and means would leave this scale


def without_totals(
    columns: Iterable[Numbered],
    apart: Collection[int],
    named: Collection[int],
    missing: Collection[Key | None],
    valid: Collection[Key | None],
    notices: list[str],
) -> tuple[Iterator[Numbered], Indices | None]:
    """Return the columns less their totals, and the rows that remain if not all do.

    The columns `apart` only label rows; those `named` stay. Sums may skip the codes of `missing`.
    A label such as "Total" names a case if it is `valid`.
    """
    rest, held, size = iter(columns), {}, 0
    for j, column in rest:
        held[j] = column
        if (size := size + len(column.values) * (j not in apart)) > MAX_HELD_VALUES:
            break
    own, others = [column for j, column in held.items() if j not in apart], None
    aside = [column for j, column in held.items() if j in apart]
    rows = total_rows(own, aside)
    if any(key in column.counts for column in own for key in missing):
        rows = np.union1d(rows, total_rows([column.without(missing) for column in own], aside))
    if names := {key for key in valid if isinstance(key, str) and row_labels.SUMMARY.search(key)}:
        rows = rows[np.all([column.spins(names)[rows] < 1 for column in held.values()], axis=0)]
    if len(rows):
        places = listing(map(own[0].place, rows.tolist()), quote=False)
        notices.append(f"skipped {places}: a total of other rows is no case")
        others = np.delete(np.arange(len(own[0].codes)), rows)
        held = {j: column.take(others) for j, column in held.items()}
        rest = ((j, column.take(others)) for j, column in rest)
    total = grand_total({j: column for j, column in held.items() if j not in apart})
    if total is not None and total not in named and size <= MAX_HELD_VALUES:
        name = held.pop(total).name
        notices.append(f"left out column {name!r}, a total: it is the sum of the other columns")
    return chain(((j, held.pop(j)) for j in list(held)), rest), others


@np.errstate(over="ignore", invalid="ignore", divide="ignore")  # what overflows fits nothing
def total_rows(columns: Sequence[Column], aside: Sequence[Column] = ()) -> Indices:
    """Return the rows that are subtotals or totals, above or below the rows that they sum."""
    size = len(columns[0].codes)
    if size < subtotals.FEWEST_ROWS or any(column.typed for column in columns):
        return np.empty(0, np.intp)
    if len(plain := np.union1d(_percentages(columns).nonzero()[0], _of_groups(columns, aside))):
        rest = np.delete(np.arange(size), plain)
        columns, aside = ([column.take(rest) for column in own] for own in (columns, aside))
        return np.union1d(plain, rest[total_rows(columns, aside)])
    counted = {column: _amounts(column) for column in filter(_is_counted, columns)}
    aside = [column for column in aside if _is_counted(column) and _amounts(column) is None]
    labels = [column for column in counted if counted[column] is None]
    shapes, odd, total = row_labels.shapes_of([*labels, *aside], columns[:2])
    rated = (own is None or {*own[own == own]} <= _RATINGS for own in counted.values())
    if not (odd | total).any() and all(rated):
        return np.empty(0, np.intp)
    each = ((c, counted[c] if c in counted else _amounts(c)) for c in columns)
    if not (amounts := {column: own for column, own in each if own is not None}):
        return np.empty(0, np.intp)
    grid = Grid.of(amounts)
    total |= subtotals.chained(grid, odd)
    if (labelled := subtotals.among(grid, total, odd, shapes)).any():
        total |= labelled  # now that some labels mark summaries, less will do for the others
        total |= subtotals.among(grid, total, odd, shapes)
    total |= subtotals.among(grid, total, grid.unlike)
    total |= subtotals.together(grid, total | odd) | subtotals.together(grid, total | grid.unlike)
    if total.any():
        zeros = ~reduce(np.logical_or, ((abs(own) > 0)[c.codes] for c, own in amounts.items()))
        total |= _in_step(total, zeros)
    return np.flatnonzero(total | subtotals.footer(grid, total, odd))


def _is_counted(column: Column) -> bool:
    """Tell whether a column holds more than a binary one does: two values, or ticks and blanks."""
    counts = column.counts
    if len(counts) != 2 or opposites_of(counts):
        return len(counts) > 2
    return min(counts.values()) == 1 and column.empty > 0


def _percentages(columns: Sequence[Column]) -> Mask:
    """Mark the rows of percentages across binary columns, whose other rows have none."""
    marks = []
    for column in columns:
        texts = (value for value in column.values[:SAMPLE] if type(value) is str)
        if shares := {key_of(text) for text in texts if text.endswith("%")}:
            keys = list(map(key_of, column.values))
            answers = {k for k in keys if k is not None and not is_no_answer(k)} - shares
            lone = len(answers) == 1 and any(k == 0 or is_low(k) for k in answers)
            signs = np.array([key in shares for key in keys])[column.codes]
            marks += [signs] * bool(len(answers) < 4 and not lone and signs.mean() < 0.5)
    counts = np.sum([np.zeros(len(columns[0].codes)), *marks], axis=0)
    rows = counts >= max(MOST * len(marks), len(columns) / 3, 2)
    return rows & is_most(counts[rows].sum(), counts.sum())


def _of_groups(columns: Sequence[Column], aside: Sequence[Column]) -> Indices:
    """Return the rows that go with sorted groups, if they say "total" or sum up their groups."""
    counted = [*islice(filter(_is_counted, columns), 2)]
    for column in (c for c in (*aside, *columns) if c.values[2:] and (c.words or c.empty)):
        if len(rows := row_labels.worded(column)):
            return rows
        if all(c is column for c in counted) or not (spans := [*row_labels.between_groups(column)]):
            continue
        if amounts := {c: a for c in columns if c is not column and (a := _amounts(c)) is not None}:
            grid = Grid.of(amounts)
            for starts, ends in spans:
                if len(rows := subtotals.between(grid, starts, ends)):
                    return rows
    return np.empty(0, np.intp)


def _amounts(column: Column) -> Floats | None:
    """Return what each of a column's values adds to a sum; None if it is not one to be summed."""
    counts, size = column.counts, len(column.codes)
    numbers = [key for key in counts if isinstance(key, float)]
    serial = len(numbers) > max(4, size / 2) and np.mean(np.diff(numbers) == 1) > 0.7
    if not numbers or serial or not np.isfinite(numbers).all():
        return None
    said = filterfalse(is_no_answer, column.words)
    if len(words := list(islice(said, 3))) > 2:
        return None
    worth: dict[object, object] = dict.fromkeys(column.words)
    empty = column.empty * (len(words) < 2)
    marks = sum(counts[key] for key in words) or counts[1.0]
    if marks and empty + marks > size / 2 and counts.total() <= marks + max(marks, FEW):  # counted
        low = lower_of(*words) if words[1:] else None
        worth |= {key: not is_low(key) and key != low for key in words}
        worth[None] = 0 if empty > counts[0.0] + counts[2.0] else None
    return np.array([worth.get(key, key) for key in column.keys], float)


def _in_step(total: Mask, zeros: Mask) -> Mask:
    """Mark the rows beside a block of zeros at which a subtotal is due, if blocks are all alike."""
    rows = np.flatnonzero(total[1:-1]) + 1  # an end may hold a grand total
    due = np.zeros_like(total)
    step = np.gcd.reduce(np.diff(rows)) if len(rows) > 2 else 0
    if step > 2 and 2 * len(rows) * step > len(total):
        for row in range(rows[0] % step, len(total), step):
            due[row] = step in (zeros[: row + 1][-step:].sum(), zeros[row:][:step].sum())
    return due
