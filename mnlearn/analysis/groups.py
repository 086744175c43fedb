"""Several groups of rows as one table, with one coding for each column."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mnlearn.analysis.one_coding import stacked
from mnlearn.analysis.resampling import Rows
from mnlearn.common.wording import listing
from mnlearn.data import BinaryData
from mnlearn.data.cells.keys import key_of
from mnlearn.data.faults import ColumnError, Faults
from mnlearn.data.kinds import column_of
from mnlearn.data.thresholds import SAMPLE
from mnlearn.data.variables import variable_at
from mnlearn.model.levels import varied

_PAIRS = [{0, 1}, {1, 2}, {-1, 1}]  # the usual codings of two values


def pool(groups: Sequence[Rows]) -> Rows:
    """Return the rows of each group in turn, with the first group's columns."""
    faults = Faults()
    names = _shared_names([group.data for group in groups], faults)
    data = stacked(_without_marks([_in_order(group.data, names) for group in groups]), faults)
    covariates = _covariates([group.covariates for group in groups], faults)
    faults.check()
    return Rows(data, covariates)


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


def _shared_names(tables: Sequence[BinaryData], faults: Faults) -> tuple[Hashable, ...]:
    each = [set(table.names) for table in tables]
    if odd := set.union(*each) - set.intersection(*each):
        faults.add(
            f"the groups need the same columns; only {'some have' if each[2:] else 'one has'} "
            f"{listing(sorted(odd, key=str), 100)}. Rename them, or leave them out with --drop"
        )
    if odd >= each[0]:
        faults.check()
    return tuple(name for name in tables[0].names if name not in odd)


def _in_order(data: BinaryData, names: tuple[Hashable, ...]) -> BinaryData:
    position = {name: k for k, name in enumerate(data.names)}
    order = [position[name] for name in names]
    levels = data.levels and tuple(data.levels[k] for k in order)
    cut = tuple(j for j, k in enumerate(order) if k in data.continuous)
    return replace(data, spins=data.spins[:, order], names=names, levels=levels, continuous=cut)


def _covariates(given: list[pd.DataFrame | None], faults: Faults) -> pd.DataFrame | None:
    """Join the groups' covariates, with one spelling for each level."""
    frames = [frame for frame in given if frame is not None]
    if not frames:
        return None
    if len(frames) < len(given) or any(set(frame) != set(frames[0]) for frame in frames):
        raise ValueError("the groups need the same covariates")
    _check_codings(frames, faults)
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


def _check_codings(frames: list[pd.DataFrame], faults: Faults) -> None:
    """Refuse covariates of numbers here and labels there, or in which 1 means two things."""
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
