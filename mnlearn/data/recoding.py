"""Rows with ordered columns, put into the coding of a model or of other groups."""

import warnings
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from mnlearn.common.types import Floats, Indices, Spins
from mnlearn.data.binary import BinaryData, DataWarning, Levels
from mnlearn.data.gaps import Codes, without_no_answers
from mnlearn.data.levels import Column, high_keys, is_rule, key_of, listing
from mnlearn.data.ordered import cut, graded, is_numeric, nearest
from mnlearn.data.variables import Kind, Variable, coded_data, spins_of
from mnlearn.data.wordings import scale_order

_MANY = 20  # so many measurements do not all look like codes by chance


def by_levels(
    columns: Sequence[Column], levels: Sequence[Levels], continuous: Collection[int]
) -> Spins:
    """Code rows that hold either the values of `levels`, or the codes 0, 1, … of these."""
    columns = [answered(column, own) for column, own in zip(columns, levels, strict=True)]
    as_codes = [_as_codes(column, len(own)) for column, own in zip(columns, levels, strict=True)]
    if all(codes is not None for codes in as_codes):
        as_values = [
            _if_values(column, levels[j], j in continuous) for j, column in enumerate(columns)
        ]
        codes = np.column_stack([each for each in as_codes if each is not None])
        if any(each is None for each in as_values):
            return spins_of(codes)
        values = np.column_stack([each for each in as_values if each is not None])
        on_codes = any(_was_coded(*own[:2]) for own in levels)
        if (codes != values).any():
            warnings.warn(
                "these rows fit both the codes 0, 1, … and the values of the model's levels; they "
                f"were read as {'codes' if on_codes else 'values'}",
                DataWarning,
                stacklevel=5,
            )
        return spins_of(codes if on_codes else values)
    placed = []
    for j, (column, own) in enumerate(zip(columns, as_codes, strict=True)):
        worded = all(not isinstance(key_of(level), float) for level in levels[j])
        plain = own is not None and worded and not is_rule(levels[j])
        placed.append(
            own if plain and own is not None else _place(column, levels[j], j in continuous)
        )
    return spins_of(np.column_stack(placed))


def recoded(data: BinaryData, levels: Sequence[Levels], continuous: Collection[int]) -> Spins:
    """Return the spins of coded rows under other `levels`."""
    spins = data.spins.copy()
    for j, (own, new) in enumerate(zip(data.levels or levels, levels, strict=True)):
        unlabelled = tuple(range(len(own))) in (tuple(own), tuple(new))
        if len(own) != len(new) or not (len(own) == 2 or tuple(own) == tuple(new) or unlabelled):
            spins[:, j] = spins_of(_place(_values(data, j), new, j in continuous))
    return spins


def with_one_coding(parts: Sequence[BinaryData]) -> list[BinaryData]:
    """Give tables with the same columns the ordered levels that their rows would get together."""
    coded = [[*(part.levels or [(0, 1)] * part.n)] for part in parts]
    differing = [
        j
        for j, each in enumerate(zip(*coded, strict=True))
        if max(map(len, each)) > 2 and len(set(each)) > 1
    ]
    if not differing:
        return list(parts)
    weights = np.concatenate(
        [np.ones(len(part.spins)) if part.weights is None else part.weights for part in parts]
    )
    joint = coded_data([_joined([_values(part, j) for part in parts], weights) for j in differing])
    kept = set(parts[0].continuous) - set(differing)
    continuous = tuple(sorted(kept | {differing[k] for k in joint.continuous}))
    ends, result = np.cumsum([len(part.spins) for part in parts]), []
    for part, levels, block in zip(parts, coded, np.split(joint.spins, ends[:-1]), strict=True):
        spins = part.spins.copy()
        spins[:, differing] = block
        for j, own in zip(differing, joint.levels or (), strict=True):
            levels[j] = own
        result.append(replace(part, spins=spins, levels=tuple(levels), continuous=continuous))
    return result


def _joined(columns: list[Column], weights: Floats) -> Variable:
    """Type the groups' columns as one."""
    orders = [[key for key in column.keys if key is not None] for column in columns]
    starts = np.cumsum([0, *(len(column.values) for column in columns)])
    codes = np.concatenate([c.codes + start for c, start in zip(columns, starts, strict=False)])
    values = [value for column in columns for value in column.values]
    whole = Column(columns[0].name, values, codes, known=tuple(values))
    keys = {key for order in orders for key in order}
    if is_numeric(whole) and all(order == sorted(order) for order in orders):
        return graded(whole, weights)
    for order in (max(orders, key=len), scale_order(keys) or []):
        if all(own == [key for key in order if key in own] for own in orders):
            position = {key: k for k, key in enumerate(order)}
            spelled = dict(zip(whole.keys[::-1], values[::-1], strict=True))
            placed = np.array([-1 if k is None else position[k] for k in whole.keys], np.int8)
            levels = tuple(spelled[key] for key in order)
            return Variable(whole.name, Kind.ORDERED, levels, placed[codes])
    one, other = orders[0], next(order for order in orders if order != orders[0])
    raise ValueError(
        f"column {whole.name!r} holds {listing(one, 13)} in one group, but {listing(other, 13)} "
        "in another. Code it in one way, or list all its values from low to high with --order"
    )


def _values(data: BinaryData, j: int) -> Column:
    """Return a column of coded rows as it was before, with its values from low to high."""
    name, levels = data.names[j], data.levels[j] if data.levels else (0, 1)
    codes = np.where(data.spins[:, j] == 0, -1, (data.spins[:, j] >> 1) + 1)
    if j not in data.continuous:
        return Column(name, [*levels, None], codes % (len(levels) + 1), known=levels)
    numbers = (data.measured or {}).get(name)
    if numbers is None or not np.array_equal(cut(numbers, levels), codes):
        raise ValueError(
            f"column {name!r} was cut into levels at other values, and its measurements are no "
            "longer known; pass the rows as they stand in the file"
        )
    values, which = np.unique(numbers, return_inverse=True)
    return Column(name, values.tolist(), which)


def answered(column: Column, levels: Levels) -> Column:
    """Return a column of new rows with its gaps and ticks read as in the earlier ones."""
    known = [key_of(part) for level in levels for part in str(level).split(" or ")]
    column = without_no_answers(replace(column, known=levels), known, alone=False)[0]
    ticks = levels[0] == 0 and isinstance(levels[1], str) and len(levels) == 2
    return column.filled(0) if ticks and 0 not in column.counts else column


def _was_coded(low: object, second: object) -> bool:
    """Tell the mark of a table from `read_table`: see `mnlearn.data.carried.FILE_ONE`."""
    return isinstance(low, float) and low.is_integer() and isinstance(second, int)


def _as_codes(column: Column, size: int) -> Indices | None:
    if len(column.counts) > size or not column.counts.keys() <= set(range(size)):
        return None
    return np.nan_to_num(column.numbers(), nan=-1).astype(np.intp)


def _if_values(column: Column, levels: Levels, continuous: bool) -> Indices | None:
    """Return the codes of small whole numbers as values of `levels`, if they can be such."""
    if not continuous:
        return _exactly(column, levels)
    bounds = np.array(levels, dtype=float)
    small = (bounds % 1 == 0).all() and np.median(bounds) < len(bounds)
    few = column.counts.total() < _MANY and bounds[0] < len(bounds)
    return cut(column.numbers(), levels) if small or few or not column.counts else None


def _exactly(column: Column, levels: Levels) -> Indices | None:
    if len(levels) == 2:
        high = high_keys(column, levels)
        position = {} if high is None else {key: int(key in high) for key in column.counts}
    else:
        position = {key: k for k, key in enumerate(map(key_of, levels)) if key is not None}
    if not column.counts.keys() <= position.keys():
        return None
    return np.array([-1 if key is None else position.get(key, -1) for key in column.keys])[
        column.codes
    ]


def _place(column: Column, levels: Levels, continuous: bool) -> Indices:
    """Return the codes of values. One that earlier rows lacked goes to the level next to it."""
    if continuous:
        return _cut_again(column, levels)
    if (codes := _exactly(column, levels)) is not None:
        return codes
    position = {key_of(level): k for k, level in enumerate(levels)}
    found = {key: position.get(key, nearest(key, levels)) for key in column.counts}
    if unseen := [key for key, code in found.items() if code is None]:
        raise ValueError(
            f"column {column.name!r} has the levels {listing(levels, 13)}, "
            f"but {column.first(unseen)}"
        )
    return np.array([-1 if key is None else found.get(key, -1) for key in column.keys])[
        column.codes
    ]


def _cut_again(column: Column, levels: Levels) -> Indices:
    if not is_numeric(column):
        odd = [key for key in column.counts if isinstance(key, str) or abs(key) == np.inf]
        raise ValueError(f"column {column.name!r} needs numbers, but {column.first(odd)}")
    rows = np.concatenate([column.codes, len(column.values) + np.arange(len(levels))])
    codes = Codes()  # which sees the levels too, as a few rows do not show what is usual
    codes.look(
        Column(
            column.name,
            [*column.values, *levels],
            rows,
            lambda row: column.place(min(row, len(column.codes) - 1)),
        )
    )
    known = set(levels)
    if doubts := [doubt for doubt in codes.doubts() if not known.issuperset(doubt.values)]:
        raise ValueError(f"{Codes.describe(doubts)}. Put NaN in place of a code")
    return cut(column.numbers(), levels)
