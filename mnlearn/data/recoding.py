"""Rows put into the coding of a model, or of other groups."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import permutations, product
from typing import Any, Literal

import numpy as np

from mnlearn.common.types import Floats, Spins
from mnlearn.data.binary import BinaryData, DataWarning, Levels
from mnlearn.data.carried import is_marked_as_coded
from mnlearn.data.faults import ColumnError, Faults
from mnlearn.data.kinds import column_of, graded, is_numeric, variable_of
from mnlearn.data.levels import Column, is_rule, key_of, listing, positions
from mnlearn.data.strays import Strays
from mnlearn.data.thresholds import MANY, SAMPLE, STEEP, is_rare
from mnlearn.data.typist import no_answers
from mnlearn.data.typos import described
from mnlearn.data.variables import Variable, coded_data, cut, spins_of, variable_at
from mnlearn.data.wordings import Key, is_code, scale_order

_BITS = {0, 1, None}
_DUE = 16  # cells that a group would have at the next level, if it thinned out as it has so far

# What new rows hold if the user has said it, and else how they came: a model's samples are arrays.
Form = Literal["codes", "values", "array", "table"]


def by_levels(
    columns: Sequence[Column], levels: Sequence[Levels], continuous: Collection[int], form: Form
) -> Spins:
    """Code rows that hold the values of `levels`, their codes 0, 1, …, or spins."""
    spins = np.empty((len(columns[0].codes), len(columns)), np.int8)
    # The reader leaves two values unsplit. Unless it split others, 0 and 1 may be codes as well.
    own_levels = {j: column.typed.levels for j, column in enumerate(columns) if column.typed}
    unsplit = {j for j, own in own_levels.items() if is_rule(levels[j]) and not is_rule(own)}
    if not any(map(is_rule, own_levels.values())):
        own_levels = {j: v for j, v in own_levels.items() if j not in unsplit or {*v} - _BITS}
    raw = {j: _answered(c, levels[j]) for j, c in enumerate(columns) if j not in own_levels}
    plain = {} if form == "values" else _plain_rows(raw, levels, continuous, form)
    ordered, strays, faults = any(len(own) > 2 for own in levels), Strays(), Faults()
    for j, (column, own) in enumerate(zip(columns, levels, strict=True)):
        if column.typed and _stands_for(column.typed.levels, own) and j not in unsplit:
            spins[:, j] = spins_of(column.typed.codes)
        elif j in plain:
            spins[:, j] = spins_of(plain[j])
        else:
            column = column_of(column.typed) if column.typed else raw[j]
            with faults.kept():
                spins[:, j] = spins_of(_place(column, own, j in continuous, ordered))
                if j in continuous or is_rule(own):
                    strays.look(_beside(column, own if j in continuous else ()))
    known = dict(zip((column.name for column in columns), map(set, levels), strict=True))
    if doubts := [doubt for doubt in strays.doubts() if set(doubt.values) - known[doubt.name]]:
        faults.add(described(doubts, "Put NaN in place of a code"))
    faults.check()
    return spins


def with_one_coding(parts: Sequence[BinaryData]) -> list[BinaryData]:
    """Give tables with the same columns the ordered levels that their rows would get together."""
    coded = [[*(part.levels or [(0, 1)] * part.n)] for part in parts]
    differing = [
        j
        for j, each in enumerate(zip(*coded, strict=True))
        if max(map(len, each)) > 2 and len(set(each)) > 1
    ]
    faults, joined = Faults(), []
    _check_ranges(parts, differing, faults)
    weights = np.concatenate(
        [np.ones(len(part.spins)) if part.weights is None else part.weights for part in parts]
    )
    for j in differing:
        with faults.kept():
            joined.append(_joined([column_of(variable_at(part, j)) for part in parts], weights))
    faults.check()
    if not differing:
        return list(parts)
    joint = coded_data(joined)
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


def _check_ranges(parts: Sequence[BinaryData], differing: Collection[int], faults: Faults) -> None:
    """Refuse groups that answered on different scales, such as 1 to 5 and 1 to 7.

    A group that merely never reaches an end of the scale thins out before it. Unless their levels
    are `differing`, one or two items may also be what sets the groups apart.
    """
    cut_up, first = {j for part in parts for j in part.continuous}, parts[0]
    alike = [j for j, k in enumerate(first.sizes) if k > 2 and first.names[j] not in first.stated]
    columns = sorted({*differing, *alike} - cut_up)
    counts = [[column_of(variable_at(part, j)).counts for j in columns] for part in parts]
    found: dict[str, str] = {}
    for (mine, theirs), sign in product(permutations(counts, 2), (1, -1)):
        scales = defaultdict(list)  # by their end in the other group
        for k, (own, other) in enumerate(zip(mine, theirs, strict=True)):
            if own and other and str not in map(type, own | other):
                scales[max(sign * float(key) for key in other)].append(k)
        for items in scales.values():
            own, other = (sum((each[k] for k in items), Counter[Any]()) for each in (mine, theirs))
            last, *inner = sorted(own, key=lambda key: -sign * float(key))
            due = own[last] * min(own[last] / own[inner[0]], 1) if inner else 0
            beyond = sum(
                count for key, count in other.items() if sign * float(key) > sign * float(last)
            )
            shifted = len(own) == len(other) == 2  # as 0/1 and 1/2 are
            shown = shifted or len(items) > 2 or any(columns[k] in differing for k in items)
            if shown and due >= _DUE and not is_rare(beyond, other.total()):
                names = listing((parts[0].names[columns[k]] for k in items), SAMPLE)
                found[names] = found.get(names) or (
                    f"the answers to {names} run from {min(own):g} to {max(own):g} in one group, "
                    f"but from {min(other):g} to {max(other):g} in another"
                )
    if found:
        faults.add(
            f"{'. Also, '.join(found.values())}. Put them on one scale, or if they are, list its "
            "values in order: --order, or read_table's order="
        )


def _joined(columns: list[Column], weights: Floats) -> Variable:
    """Type the groups' columns as one."""
    held = (c.keys if len(c.counts) > 1 else c.counts for c in columns)  # a constant borrows levels
    orders = [[key for key in keys if key is not None] for keys in held]
    starts = np.cumsum([0, *(len(column.values) for column in columns)])
    codes = np.concatenate([c.codes + start for c, start in zip(columns, starts, strict=False)])
    values = [value for column in columns for value in column.values]
    whole = Column(columns[0].name, values, codes, known=tuple(values))
    keys = {key for order in orders for key in order}
    if is_numeric(whole) and all(order == sorted(order) for order in orders):
        return graded(whole, weights)
    for order in (max(orders, key=len), scale_order(keys) or []):
        if all(own == [key for key in order if key in own] for own in orders):
            return variable_of(whole, tuple(whole.spelling({key}) for key in order))
    one, other = orders[0], next(order for order in orders if order != orders[0])
    message = (
        f"column {whole.name!r} holds {listing(one, 13)} in one group, but {listing(other, 13)} "
        "in another. Word it in one way or, if all these are different steps, list them from low "
        "to high with --order"
    )
    raise ColumnError(message, "wordings", whole.name)


def _answered(column: Column, levels: Levels) -> Column:
    """Return a column of new rows with its gaps and ticks read as in the earlier ones."""
    known = [key_of(part) for level in levels for part in str(level).split(" or ")]
    column = replace(column, known=levels)
    column = column.without(no_answers(column, known, alone=False)[0])
    ticks = levels[0] == 0 and isinstance(levels[1], str) and len(levels) == 2
    return column.filled(0) if ticks and 0 not in column.counts else column


def _stands_for(own: Levels, levels: Levels) -> bool:
    """Tell whether the codes of a typed column are those of `levels` too."""
    unlabelled = len(own) == 2 or tuple(range(len(own))) in (tuple(own), tuple(levels))
    return len(own) == len(levels) and (unlabelled or tuple(own) == tuple(levels))


def _plain_rows(
    columns: Mapping[int, Column], levels: Sequence[Levels], continuous: Collection[int], form: Form
) -> dict[int, Spins]:
    """Return the codes of the columns that hold codes or spins.

    Rows that may hold the levels' values as well are read as the fitted rows were. A table from
    `read_table` says that it holds codes, though, so one that does not is in doubt.
    """
    signs = all(len(levels[j]) == 2 and c.counts.keys() <= {-1, 1} for j, c in columns.items())
    codes = {
        j: column.coded({key: max(int(key), 0) for key in column.counts})
        for j, column in columns.items()
        if signs or column.counts.keys() <= set(range(len(levels[j])))
    }
    if form == "codes":
        for j in sorted(columns.keys() - codes.keys()):
            odd = columns[j].first(columns[j].counts.keys() - set(range(len(levels[j]))))
            raise ValueError(f"the codes of {columns[j].name!r} end at {len(levels[j]) - 1}; {odd}")
        return codes
    if len(codes) < len(columns):  # beside values, only words can be told from their codes
        worded = [j for j in codes if float not in map(type, map(key_of, levels[j]))]
        return {j: codes[j] for j in worded if not is_rule(levels[j])}
    values = {j: _if_values(column, levels[j], j in continuous) for j, column in columns.items()}
    if any(own is None for own in values.values()):
        return codes
    if all((codes[j] == values[j]).all() for j in codes):
        return codes
    ruled = any(is_rule(levels[j]) for j in codes)
    if ruled and (form == "array" or all(len(own) >= MANY for own in codes.values())):
        return codes  # some of so many raw rows would hold another number
    on_codes = ruled or any(map(is_marked_as_coded, levels))
    doubt = "these rows fit both the codes 0, 1, … and the values of the model's levels"
    remedy = "Say which with model.coded(rows, 'codes') or model.coded(rows, 'values')"
    if on_codes and form == "table":
        raise ValueError(f"{doubt}. {remedy}")
    taken = f"they were read as {'codes' if on_codes else 'values'}, as the fitted rows were"
    warnings.warn(f"{doubt}; {taken}. {remedy}", DataWarning, stacklevel=5)
    return codes if on_codes else {}


def _if_values(column: Column, levels: Levels, continuous: bool) -> Spins | None:
    """Return the codes of small whole numbers as values of `levels`, if they can be such."""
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
