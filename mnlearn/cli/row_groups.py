"""The groups of rows that `compare` tests: from files or a column, and matched by an ID."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd

from mnlearn.analysis.designs import MOST_GROUPS
from mnlearn.common.types import Indices
from mnlearn.data import BinaryData, DataWarning
from mnlearn.data.levels import Column, choose_levels, high_keys, is_binary, listing


class Group(NamedTuple):
    """Some rows, and the columns that `read_data` set aside for them."""

    data: BinaryData
    aside: dict[str, pd.DataFrame]

    def take(self, rows: Indices) -> "Group":
        """Return these rows, in this order."""
        spins, weights = self.data.spins[rows], self.data.weights
        data = BinaryData(spins, self.data.names, None if weights is None else weights[rows])
        aside = {
            flag: cells.take(rows).reset_index(drop=True) for flag, cells in self.aside.items()
        }
        return Group(data, aside)


def split(whole: Group) -> dict[str, Group]:
    """Return the groups that the column of --by marks, by their labels."""
    column, cells = _one_column(whole, "by")
    marker = Column.of(column, cells, str)
    if is_binary(marker):
        (pair,) = choose_levels([marker])
        levels = list(pair)
        marks = np.array([-1, 1, 0])[marker.spins(high_keys(marker, pair) or ())]
    else:
        marks, found = pd.factorize(cells, sort=True)
        levels = found.tolist()
    if len(levels) > MOST_GROUPS:
        raise ValueError(
            f"--by takes up to {MOST_GROUPS} groups, but column {column!r} holds "
            f"{listing(levels)}; split it with --binarize COLUMN=RULE, or leave groups out with "
            "--missing"
        )
    if unmarked := np.count_nonzero(marks < 0):
        which = "neither" if len(levels) == 2 else "no"
        _warn(f"rows with no value in {column!r} are in {which} group: {unmarked:,}")
    rows = {level: np.flatnonzero(marks == k) for k, level in enumerate(levels)}
    if small := [level for level in levels if len(rows[level]) < 2]:
        advice = f"; leave out {listing(small)} with --missing" if len(levels) > 2 else ""
        raise ValueError(
            f"column {column!r} must mark two groups or more, of at least 2 rows each{advice}"
        )
    return {f"{column} = {level!r}": whole.take(rows[level]) for level in levels}


def match(groups: dict[str, Group]) -> dict[str, Group]:
    """Keep the people whom the column of --paired names in every group, in one order."""
    people = {}
    for label, group in groups.items():
        column, cells = _one_column(group, "paired")
        people[label] = ids = _as_text(cells)
        if len(twice := ids[ids.duplicated()]):
            raise ValueError(
                f"--paired needs one row for each {column!r} in a group, but {label} has several "
                f"for {listing(twice.unique())}; for repeated rows, use --cluster instead"
            )
    shared = sorted(set.intersection(*map(set, people.values())))
    if len(shared) < 2:
        raise ValueError(f"--paired needs values of {column!r} that occur in every group")
    if lost := sum(len(group.data.spins) - len(shared) for group in groups.values()):
        _warn(f"rows whose {column!r} is not in every group are left out: {lost:,}")
    return {
        label: groups[label].take(ids.index[pd.Index(ids).get_indexer(shared)].to_numpy())
        for label, ids in people.items()
    }


def warn_of_shared_labels(groups: dict[str, Group]) -> None:
    """Point out a column of row labels whose values recur in all groups."""
    frames = [group.aside.get("labels", pd.DataFrame()) for group in groups.values()]
    for column in (name for name in frames[0] if all(name in frame for frame in frames)):
        each = [set(_as_text(frame[column])) for frame in frames]
        if 2 * len(shared := set.intersection(*each)) > min(map(len, each)):
            _warn(
                f"the groups are taken as independent, but {len(shared):,} values of {column!r} "
                f"occur in each; if they are the same people, use --paired {column}"
            )


def _one_column(group: Group, flag: str) -> tuple[object, pd.Series]:
    frame = group.aside[flag]
    if frame.shape[1] > 1:
        raise ValueError(f"--{flag} takes one column, not {listing(frame)}")
    ((column, cells),) = frame.items()
    return column, cells


def _as_text(cells: pd.Series) -> pd.Series:
    """Spell the IDs that are given, a whole number in the same way whatever its column holds."""
    given = cells.dropna().astype(object)
    return given.map(lambda cell: str(cell).removesuffix(".0" * isinstance(cell, float)))


def _warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=3)
