"""Several groups of rows as one table, with one coding for each column."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mnlearn.analysis.resampling import Rows
from mnlearn.common.types import Spins
from mnlearn.data import BinaryData, Levels
from mnlearn.data.faults import ColumnError, Faults
from mnlearn.data.kinds import column_of
from mnlearn.data.levels import Column, choose_levels, high_keys, is_rule, key_of, listing
from mnlearn.data.recoding import with_one_coding
from mnlearn.data.thresholds import SAMPLE
from mnlearn.data.variables import variable_at
from mnlearn.data.wordings import lower_of
from mnlearn.model.levels import varied

_PAIRS = [{0, 1}, {1, 2}, {-1, 1}]  # the usual codings of two values


def pool(groups: Sequence[Rows]) -> Rows:
    """Return the rows of each group in turn, with the first group's columns."""
    _check_names([group.data for group in groups])
    parts = [_in_order(group.data, groups[0].data.names) for group in groups]
    parts = with_one_coding(_without_marks(parts))
    first = parts[0]
    weights = None
    if any(part.weights is not None for part in parts):
        each = [np.ones(len(p.spins)) if p.weights is None else p.weights for p in parts]
        weights = np.concatenate(each)
    data = replace(first, spins=np.vstack([part.spins for part in parts]), weights=weights)
    # Where each table has one coding throughout, reversing a whole table changes no coupling.
    codings = [{tuple(map(key_of, pair)) for pair in part.levels or ()} for part in parts]
    uniform = all(len(own) == 1 and None not in next(iter(own)) for own in codings)
    if all(codings) and any(part.levels != first.levels for part in parts):
        data = _recoded(data, parts, uniform)
    return Rows(data, _covariates([group.covariates for group in groups]))


def _without_marks(parts: list[BinaryData]) -> list[BinaryData]:
    """Make 0 of a column that only marks the groups, as a wave's number does. It has no edge."""
    fixed = np.flatnonzero(~np.any([*map(varied, parts)], axis=0)).tolist()
    held = {j: {frozenset(column_of(variable_at(p, j)).counts) for p in parts} for j in fixed}
    marks = [j for j in fixed if len(held[j]) > 1]

    def blanked(part: BinaryData) -> BinaryData:
        spins, levels = part.spins.copy(), enumerate(part.levels or ())
        spins[:, marks] = -1
        own = tuple((0, 1) if j in marks else each for j, each in levels)
        cut = tuple(j for j in part.continuous if j not in marks)
        return replace(part, spins=spins, levels=own or None, continuous=cut)

    return [*map(blanked, parts)] if marks else parts


def _check_names(tables: Sequence[BinaryData]) -> None:
    each = [set(table.names) for table in tables]
    if odd := set.union(*each) - set.intersection(*each):
        raise ValueError(
            f"the groups need the same columns; only {'some have' if each[2:] else 'one has'} "
            f"{listing(sorted(odd, key=str), 100)}. Rename them, or leave them out with --drop"
        )


def _in_order(data: BinaryData, names: tuple[Hashable, ...]) -> BinaryData:
    position = {name: k for k, name in enumerate(data.names)}
    order = [position[name] for name in names]
    levels = data.levels and tuple(data.levels[k] for k in order)
    cut = tuple(j for j, k in enumerate(order) if k in data.continuous)
    return replace(data, spins=data.spins[:, order], names=names, levels=levels, continuous=cut)


def _recoded(data: BinaryData, parts: list[BinaryData], uniform: bool) -> BinaryData:
    """Make 1 mean the same in every part, or refuse the columns in which that is not known."""
    levels, unclear = [], []
    for j, name in enumerate(data.names):
        pairs = [(part.levels or ())[j] for part in parts]
        if len(pairs[0]) > 2:
            levels.append(pairs[0])
            continue
        columns = [_column(part.spins[:, j], pair) for part, pair in zip(parts, pairs, strict=True)]
        full = [pair for pair, c in zip(pairs, columns, strict=True) if len(c.counts) == 2]
        seen = list({key: c.spelling({key}) for c in columns for key in c.counts}.values())
        joint = Column(name, seen[:2], np.arange(len(seen[:2])))
        shared = next(filter(is_rule, pairs), full[0] if full else choose_levels([joint])[0])
        highs = [_high(column, pair, shared) for column, pair in zip(columns, pairs, strict=True)]
        if None not in highs:
            spins = [column.spins(high or ()) for column, high in zip(columns, highs, strict=True)]
            data.spins[:, j] = np.concatenate(spins)
        elif not uniform and not all(
            name in part.stated or _says_no(pair) for part, pair in zip(parts, pairs, strict=True)
        ):
            unclear.append(f"{name!r} holds {shared} in one group, but {pairs[highs.index(None)]}")
        levels.append(shared)
    if unclear:
        raise ValueError(
            f"column {listing(unclear, 50, quote=False)} in another. If no value is 1 in one "
            "group and 0 in another, list those that are 1 with --binarize COLUMN=VALUE,VALUE, or "
            "give all one threshold. Otherwise recode the column in one of the files"
        )
    return replace(data, levels=tuple(levels))


def _column(spins: Spins, levels: Levels) -> Column:
    return Column(None, [levels[0], None, levels[1]], spins + 1)


def _high(column: Column, own: Levels, shared: Levels) -> set[float | str] | None:
    """Return the column's high keys under the `shared` levels, unless they merge its two values."""
    high = high_keys(column, shared)
    if high is None or (len(column.counts) == 2 and len(high) != 1):
        return None
    return None if is_rule(own) and high - {key_of(own[1])} else high


def _says_no(levels: Levels) -> bool:
    """Tell whether the low value means absent, as 0 and "never" do, but not the 1 of 1/2."""
    low, high = map(key_of, levels)
    if isinstance(low, float) or low is None or high is None:
        return (low in (0, -1) and high in (1, None)) or (low == 0 and isinstance(high, str))
    return not is_rule(levels) and lower_of(low, high) == low


def _covariates(given: list[pd.DataFrame | None]) -> pd.DataFrame | None:
    """Join the groups' covariates, with one spelling for each level."""
    frames = [frame for frame in given if frame is not None]
    if not frames:
        return None
    if len(frames) < len(given) or any(set(frame) != set(frames[0]) for frame in frames):
        raise ValueError("the groups need the same covariates")
    _check_codings(frames)
    joined = pd.concat(frames, ignore_index=True)
    for name in joined:
        if _are_numbers(frames, name) == {False}:
            values = joined[name].dropna().unique()
            spellings = {key_of(value): value for value in values[::-1]}
            if len(spellings) < len(values):
                joined[name] = joined[name].map({v: spellings[key_of(v)] for v in values})
    return joined


def _are_numbers(frames: list[pd.DataFrame], name: Hashable) -> set[bool]:
    return {pd.api.types.is_numeric_dtype(f[name]) for f in frames if f[name].notna().any()}


def _check_codings(frames: list[pd.DataFrame]) -> None:
    """Refuse covariates of numbers here and labels there, or in which 1 means two things."""
    faults = Faults()
    for name in (name for name in frames[0] if len(_are_numbers(frames, name)) > 1):
        cause = "holds numbers in one group and labels in another; code it in one way"
        faults.add(ColumnError(f"the covariate {name!r} {cause}", cause, name))
    held = {name: [set(frame[name].dropna().unique()) for frame in frames] for name in frames[0]}
    codings = {name: [pair for pair in _PAIRS if pair in each] for name, each in held.items()}
    if mixed := {name: pairs for name, pairs in codings.items() if pairs[1:]}:
        first, second, *_ = ("{}/{}".format(*sorted(pair)) for pair in next(iter(mixed.values())))
        faults.add(
            f"the groups code the covariates {listing(mixed, SAMPLE)} differently, as {first} and "
            f"{second}. Code them in one way, or if the values do differ, give them as labels"
        )
    faults.check()
