"""Rows put into the coding of a model."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from mnlearn.common.types import Spins
from mnlearn.common.wording import listing
from mnlearn.data.binary import DataWarning, Levels
from mnlearn.data.carried import is_marked_as_coded
from mnlearn.data.cells.column import Column
from mnlearn.data.cells.keys import Key, is_code, key_of
from mnlearn.data.cells.scales import scale_order
from mnlearn.data.doubts.strays import Strays
from mnlearn.data.doubts.typos import described
from mnlearn.data.faults import ColumnError, Faults
from mnlearn.data.kinds import column_of
from mnlearn.data.levels import high_keys, is_rule, is_threshold, positions, says_no
from mnlearn.data.thresholds import MANY, STEEP
from mnlearn.data.typist import no_answers
from mnlearn.data.variables import Variable, cut, spins_of

Form = Literal["codes", "values"] | None  # what new rows hold, if that is known


def by_levels(
    columns: Sequence[Column], levels: Sequence[Levels], continuous: Collection[int], form: Form
) -> Spins:
    """Code rows that hold the values of `levels`, their codes 0, 1, …, or spins.

    A column from `read_table` that has other levels counts with the values of its file.
    """
    spins, faults = np.empty((len(columns[0].codes), len(columns)), np.int8), Faults()
    typed = {j: c.typed for j, c in enumerate(columns) if c.typed and form != "codes"}
    codes = {j: own.codes for j, own in typed.items() if _stands_for(own, levels[j])}
    raw: dict[int, Column] = {}
    for j in (j for j in range(len(columns)) if j not in codes):
        with faults.kept():
            column = _as_in_file(typed[j], levels[j]) if j in typed else columns[j]
            raw[j] = _answered(column, levels[j])
    if form != "values":
        filed = [typed[j].levels for j in typed if j in codes]
        codes |= _plain_rows(raw, levels, continuous, form, filed if typed else None)
    ordered, strays = any(len(own) > 2 for own in levels), Strays()
    for j in (j for j in raw if j not in codes):
        with faults.kept():
            codes[j] = _place(raw[j], levels[j], j in continuous, ordered)
            if j in continuous or is_rule(levels[j]):
                strays.look(_beside(raw[j], levels[j] if j in continuous else ()))
    for j, own in codes.items():
        spins[:, j] = spins_of(own)
    known = dict(zip((column.name for column in columns), map(set, levels), strict=True))
    if doubts := [doubt for doubt in strays.doubts() if set(doubt.values) - known[doubt.name]]:
        faults.add(described(doubts, "Put NaN in place of a code"))
    faults.check()
    return spins


def _answered(column: Column, levels: Levels) -> Column:
    """Return a column of new rows with its gaps and ticks read as in the earlier ones."""
    known = [key_of(part) for level in levels for part in str(level).split(" or ")]
    column = replace(column, known=levels)
    column = column.without(no_answers(column, known, alone=False)[0])
    ticks = levels[0] == 0 and isinstance(levels[1], str) and len(levels) == 2
    return column.filled(0) if ticks and 0 not in column.counts else column


def _stands_for(typed: Variable, levels: Levels) -> bool:
    """Tell whether the codes of a typed column are those of `levels` too."""
    own, size = tuple(typed.levels), len(typed.levels)
    chosen, plain = typed.stated or is_rule(own), tuple(range(size))
    if own == tuple(levels) or (own == plain and chosen and size <= len(levels)):
        return True
    if size != len(levels):
        return False
    if tuple(levels) in (plain, (-1, 1)) and (chosen or typed.varied):
        return True  # the model knows no values
    alike = size == 2 and (chosen or (says_no(own) and says_no(levels)))
    return alike and _agree(own, levels) and _agree(levels, own)


def _agree(own: Levels, other: Levels) -> bool:
    """Tell whether no value on one side of a pair lies on the opposite side of the `other`."""
    if is_threshold(own) and is_threshold(other):
        return False
    parts = ((k, part) for k in (0, 1) if own[k] is not None for part in str(own[k]).split(" or "))
    sides = ((k, high_keys(Column("", [part], np.zeros(1, int)), other)) for k, part in parts)
    return all(high is None or bool(high) == k for k, high in sides)


def _as_in_file(typed: Variable, levels: Levels) -> Column:
    own, split = typed.levels, is_rule(typed.levels) and len(levels) == 2
    if is_threshold(own) or (split and {*map(key_of, own)} != {*map(key_of, levels)}):
        remedy = "Read the rows without binarize: the model splits them as the fitted ones were"
        fault = f"was coded as {listing(levels, 13)}, but these rows were split into {listing(own)}"
        raise ColumnError(f"column {typed.name!r} {fault}. {remedy}", remedy, typed.name)
    return column_of(typed)


def _plain_rows(
    columns: Mapping[int, Column],
    levels: Sequence[Levels],
    continuous: Collection[int],
    form: Form,
    filed: Collection[Levels] | None,
) -> dict[int, Spins]:
    """Return the codes of the columns that hold codes or spins.

    Rows that may hold the levels' values as well do so after a fit on values; after one on codes
    they are refused. A read table holds values, as the levels `filed` for its others may prove.
    """
    signs = all(len(levels[j]) == 2 and c.counts.keys() <= {-1, 1} for j, c in columns.items())
    codes = {
        j: column.coded({key: max(int(key), 0) for key in column.counts})
        for j, column in columns.items()
        if signs or column.counts.keys() <= set(range(len(levels[j])))
    }
    if form == "codes":
        faults = Faults()
        faults.add(*(_no_codes(c, len(levels[j])) for j, c in columns.items() if j not in codes))
        faults.check()
        return codes
    valued = any({*own} - {None, *range(len(own))} for own in filed or ())
    if valued or len(codes) < len(columns):
        # Beside values, only words can be told from their codes.
        worded = [j for j in codes if float not in map(type, map(key_of, levels[j]))]
        return {j: codes[j] for j in worded if not is_rule(levels[j])}
    values = {j: _if_values(column, levels[j], j in continuous) for j, column in columns.items()}
    if any(own is None for own in values.values()):
        return codes
    if all((codes[j] == values[j]).all() for j in codes):
        return codes
    ruled = any(is_rule(levels[j]) for j in codes)
    many = any(len(own) >= MANY and 0 in own for own in codes.values())  # as a sample would be
    if ruled and many:
        return codes  # some of so many raw rows would hold another number
    if filed is not None and not (ruled or (many and codes.keys() & set(continuous))):
        return {}
    doubt = "these rows fit both the codes 0, 1, … and the values of the model's levels"
    remedy = "Say which with model.coded(rows, 'codes') or model.coded(rows, 'values')"
    if ruled or any(map(is_marked_as_coded, levels)):
        raise ValueError(f"{doubt}. {remedy}")
    taken = "they were read as values, as the fitted rows were"
    warnings.warn(f"{doubt}; {taken}. {remedy}", DataWarning, stacklevel=5)
    return {}


def _no_codes(column: Column, size: int) -> ColumnError:
    name, cell = column.name, column.first(column.counts.keys() - set(range(size)))
    return ColumnError(f"the codes of {name!r} end at {size - 1}; {cell}", "codes", name, cell)


def _if_values(column: Column, levels: Levels, continuous: bool) -> Spins | None:
    """Return the codes of small whole numbers as values of `levels`, if they can be such."""
    if is_threshold(levels) and bool in map(type, column.values):
        return None
    if not continuous:
        return None if (found := positions(column, levels)) is None else column.coded(found)
    bounds = np.array(levels, dtype=float)
    small = (bounds % 1 == 0).all() and np.median(bounds) < len(bounds)
    few = column.counts.total() < MANY and bounds[0] < len(bounds)
    return (
        cut(column.numbers(), levels).astype(np.int8) if small or few or not column.counts else None
    )


def _place(column: Column, levels: Levels, continuous: bool, near: bool) -> Spins:
    """Return the codes of values. One that earlier rows lacked may go to the level `near` it."""
    name = column.name
    if continuous:
        if odd := [*column.words, *column.counts.keys() & {np.inf, -np.inf}]:
            cell = column.first(odd)
            raise ColumnError(f"column {name!r} needs numbers, but {cell}", "words", name, cell)
        return cut(column.numbers(), levels).astype(np.int8)
    if (exact := positions(column, levels)) is not None:
        return column.coded(exact)
    known = {key: code for code, key in enumerate(map(key_of, levels)) if key is not None}
    found = {key: known.get(key, _nearest(key, known) if near else None) for key in column.counts}
    if unseen := [key for key, code in found.items() if code is None] or _codes(column, known):
        coding, cell = f"{listing(levels[:-1], 13)} and {levels[-1]!r}", column.first(unseen)
        remedy = "If that marks a missing value, put NaN in its place"
        message = f"column {name!r} was coded as {coding}, but {cell}. {remedy}"
        raise ColumnError(message, remedy, name, cell)
    return column.coded(found)


def _codes(column: Column, known: Collection[Key]) -> list[Key]:
    """Return the usual codes that earlier rows lacked, if they recur, or lie below all others."""
    codes = {n: key for n, key in column.points.items() if key not in known and is_code(n)}
    signed = any(isinstance(key, float) and key < 0 for key in known)
    recur = sum(column.counts[key] for key in codes.values()) >= STEEP
    return [key for number, key in codes.items() if recur or (number < 0 and not signed)]


def _nearest(key: Key, known: Mapping[Key, int]) -> int | None:
    """Return the code next to a point of the scale that earlier rows lacked, two steps at most."""
    numbers = [own for own in known if isinstance(own, float)]
    if isinstance(key, float) and numbers and len(numbers) == len(known):
        closest = min(numbers, key=lambda own: abs(own - key))
        step = np.median(np.abs(np.diff(numbers))) if numbers[1:] else 1
        inside = min(numbers) < key < max(numbers)
        return known[closest] if inside or abs(key - closest) <= 2 * step else None
    if not known or not (scale := scale_order([*known, key])):
        return None
    return known[scale[scale.index(key) - 1 if scale[0] != key else 1]]


def _beside(column: Column, levels: Levels) -> Column:
    """Return the column with a row for each level, as a few rows do not show what is usual."""
    rows = np.concatenate([column.codes, len(column.values) + np.arange(len(levels))])
    last = len(column.codes) - 1
    values = [*column.values, *levels]
    return Column(column.name, values, rows, lambda row: column.place(min(row, last)))
