"""One coding for each column of several groups, or the reasons why there is none."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import permutations, product
from typing import Any

import numpy as np

from mnlearn.common.types import Floats
from mnlearn.common.wording import listing
from mnlearn.data import BinaryData, Levels
from mnlearn.data.cells.column import Column
from mnlearn.data.cells.keys import key_of
from mnlearn.data.cells.scales import scale_order
from mnlearn.data.faults import ColumnError, Faults
from mnlearn.data.kinds import column_of, graded, is_numeric, variable_of
from mnlearn.data.levels import choose_levels, high_keys, is_rule, says_no
from mnlearn.data.thresholds import SAMPLE, is_rare
from mnlearn.data.variables import Variable, spins_of, variable_at

_DUE = 16  # cells that a group would have at the next level, if it thinned out as it has so far


def stacked(parts: Sequence[BinaryData], faults: Faults) -> BinaryData:
    """Return the rows of tables with the same columns in turn. They count only without `faults`."""
    first, weights = parts[0], np.concatenate([_weights(part) for part in parts])
    coded = [part.levels or ((0, 1),) * part.n for part in parts]
    differing = {j: each for j, each in enumerate(zip(*coded, strict=True)) if len({*each}) > 1}
    ordered = [j for j, each in differing.items() if max(map(len, each)) > 2]
    _check_ranges(parts, ordered, faults)
    # Where each table has one coding throughout, reversing a whole table changes no coupling.
    codings = [{tuple(map(key_of, pair)) for pair in levels} for levels in coded]
    uniform = all(len(own) == 1 and None not in next(iter(own)) for own in codings)
    spins, levels, cut = np.vstack([part.spins for part in parts]), [*coded[0]], {*first.continuous}
    for j in differing if all(part.levels for part in parts) else ordered:
        variables = [variable_at(part, j) for part in parts]
        with faults.kept():
            joint = _ordered(variables, weights) if j in ordered else _binary(variables, uniform)
            spins[:, j], levels[j] = spins_of(joint.codes), joint.levels
            cut = cut | {j} if joint.continuous else cut - {j}
    return replace(
        first,
        spins=spins,
        weights=weights if any(part.weights is not None for part in parts) else None,
        levels=tuple(levels) if first.levels or ordered else None,
        continuous=tuple(sorted(cut)),
        measured=None,
    )


def _weights(data: BinaryData) -> Floats:
    return np.ones(len(data.spins)) if data.weights is None else data.weights


def _check_ranges(parts: Sequence[BinaryData], differing: Collection[int], faults: Faults) -> None:
    """Refuse groups that answered on different scales, such as 1 to 5 and 1 to 7.

    A group that merely never reaches an end of the scale thins out before it. One or two items may
    also be what sets the groups apart, unless they are a whole scale and their levels `differing`.
    """
    cut_up, first = {j for part in parts for j in part.continuous}, parts[0]
    alike = [j for j, k in enumerate(first.sizes) if k > 2 and first.names[j] not in first.stated]
    kept = {j for j, name in enumerate(first.names) if name in (first.measured or ())} - cut_up
    split = {j for j in kept if _split_within([variable_at(part, j) for part in parts])}
    columns = sorted({*differing, *alike, *split} - cut_up)
    counts = [[_answers(variable_at(part, j)) for j in columns] for part in parts]
    found, remedy = dict[str, str](), "values in order: --order, or read_table's order="
    for (mine, theirs), sign in product(permutations(counts, 2), (1, -1)):
        scales = defaultdict(list)  # by their end in the other group
        for k, (own, other) in enumerate(zip(mine, theirs, strict=True)):
            if own and other and str not in map(type, own | other):
                scales[max(sign * float(key) for key in other)].append(k)
        for items in scales.values():
            if not (whole := _stops_short(_pooled(mine, items), _pooled(theirs, items), sign)):
                # Of many items, some lack one level by chance, or show only two.
                short = (k for k in items if 2 < len(mine[k]) < len(theirs[k]) - 1)
                items = [k for k in short if _stops_short(mine[k], theirs[k], sign)]
            own, other = _pooled(mine, items), _pooled(theirs, items)
            shifted = len(own) == len(other) == 2  # as 0/1 and 1/2 are
            if items[2:] or (whole and (shifted or any(columns[k] in differing for k in items))):
                if split.intersection(columns[k] for k in items):
                    remedy = "values that become 1: --binarize COLUMNS=VALUE,VALUE"
                names = listing((parts[0].names[columns[k]] for k in items), SAMPLE)
                found[names] = found.get(names) or (
                    f"the answers to {names} run from {min(own):g} to {max(own):g} in one group, "
                    f"but from {min(other):g} to {max(other):g} in another"
                )
    if found:
        faults.add(
            f"{'. Also, '.join(found.values())}. Put them on one scale, or if they are, list its "
            + remedy
        )


def _split_within(variables: list[Variable]) -> bool:
    """Tell ratings whose split depends on their scale, unlike one just above a shared floor."""
    lows = [{*np.unique(v.measured[v.codes == 0])} for v in variables if v.measured is not None]
    return len(lows) == len(variables) and any(len(low) != 1 or low != lows[0] for low in lows)


def _answers(variable: Variable) -> Counter[Any]:
    """Count a variable's values; those of a rating as they were before it was split."""
    return column_of(replace(variable, continuous=variable.measured is not None)).counts


def _pooled(counts: Sequence[Counter[Any]], items: list[int]) -> Counter[Any]:
    return sum((counts[k] for k in items), Counter[Any]())


def _stops_short(own: Counter[Any], other: Counter[Any], sign: int) -> bool:
    """Tell whether answers end abruptly on one side, where the `other` group's go on."""
    last, *inner = sorted(own, key=lambda key: -sign * key)
    due = own[last] * min(own[last] / own[inner[0]], 1) if inner else 0
    beyond = sum(count for key, count in other.items() if sign * key > sign * last)
    return due >= _DUE and not is_rare(beyond, other.total())


def _ordered(variables: list[Variable], weights: Floats) -> Variable:
    """Give the groups' columns the levels that their rows would get together."""
    columns = [*map(column_of, variables)]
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


def _binary(variables: list[Variable], uniform: bool) -> Variable:
    """Make 1 mean the same in every group, or refuse the column if that is not known."""
    name, pairs = variables[0].name, [variable.levels for variable in variables]
    columns = [Column(name, [None, *v.levels], v.codes + 1) for v in variables]
    full = [pair for pair, c in zip(pairs, columns, strict=True) if len(c.counts) == 2]
    seen = list({key: c.spelling({key}) for c in columns for key in c.counts}.values())
    joint = Column(name, seen[:2], np.arange(len(seen[:2])))
    shared = next(filter(is_rule, pairs), full[0] if full else choose_levels([joint])[0])
    highs = [_high(column, pair, shared) for column, pair in zip(columns, pairs, strict=True)]
    if None not in highs:
        sides = zip(columns, highs, strict=True)
        codes = [c.coded({key: key in (high or ()) for key in c.counts}) for c, high in sides]
        return Variable(name, shared, np.concatenate(codes))
    if uniform or all(variable.stated or says_no(variable.levels) for variable in variables):
        return Variable(name, shared, np.concatenate([variable.codes for variable in variables]))
    other = pairs[highs.index(None)]
    message = (
        f"column {name!r} holds {shared} in one group, but {other} in another. If no value is 1 in "
        "one group and 0 in another, list those that are 1 with --binarize COLUMN=VALUE,VALUE, or "
        "give it one threshold by name: --binarize COLUMN=NUMBER. Otherwise recode it in one file"
    )
    raise ColumnError(message, "pairs", name, f"{shared} against {other}")


def _high(column: Column, own: Levels, shared: Levels) -> set[float | str] | None:
    """Return the column's high keys under the `shared` levels, unless they merge its two values."""
    high = high_keys(column, shared)
    if high is None or (len(column.counts) == 2 and len(high) != 1):
        return None
    return None if is_rule(own) and high - {key_of(own[1])} else high
