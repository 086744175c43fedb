"""A study's table as it was read, and the groups of its rows: by a column, and matched by an ID."""

import os
import warnings
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mnlearn.analysis.designs import MOST_GROUPS
from mnlearn.analysis.resampling import check_same_order
from mnlearn.common.types import Indices
from mnlearn.common.wording import listing
from mnlearn.data import BinaryData, DataWarning
from mnlearn.data.carried import as_read, clusters_of
from mnlearn.data.faults import Faults
from mnlearn.data.tables.assembly import Table
from mnlearn.data.tables.gaps import check_named
from mnlearn.data.tables.options import find_columns
from mnlearn.data.tables.read import load_table
from mnlearn.data.tables.where import found_in
from mnlearn.data.weights import weighed
from mnlearn.learners.base import NetworkLearner
from mnlearn.learners.evidence import assess, heeds_rows, tell
from mnlearn.study.options import ROLES, Options


class Dataset(NamedTuple):
    """The variables of some rows and, by their role, the columns that are no variables."""

    title: str
    data: BinaryData
    aside: dict[str, pd.DataFrame]

    def assessed(self, learner: NetworkLearner) -> "Dataset":
        """Return the rows with their evidence, and warn of the corrections that it brings."""
        if learner.binarize is not None and not self.data.is_binary:
            raise ValueError("a study splits its table as it reads it: give binarize= to run_study")
        roles = ["cluster", "paired", *["identifier"] * heeds_rows(learner)]
        clusters = next((self.aside[role] for role in roles if role in self.aside), None)
        data = assess(
            self.data, learner, covariates=self.aside.get("covariates"), clusters=clusters
        )
        if data.evidence and learner.corrects_rows:
            tell(data.evidence, learner, "cluster" in self.aside or "paired" in self.aside)
        return self._replace(data=data)

    def take(self, rows: Indices) -> "Dataset":
        """Return these rows, in this order."""
        data = replace(self.data.take(rows), evidence=None)
        aside = {
            role: cells.take(rows).reset_index(drop=True) for role, cells in self.aside.items()
        }
        return Dataset(self.title, data, aside)


def is_path(given: object) -> bool:
    """Tell a file's name from a value in memory."""
    return isinstance(given, str | os.PathLike)


def read_datasets(
    sources: Sequence[Any], options: Options
) -> tuple[list[Dataset], dict[Hashable, list[Any]]]:
    """Read files or tables in memory as the options say, and warn of their notices.

    Also return the values that `where` found in each column.
    """
    tables, faults, reading = [], Faults(), replace(options.reading, several=len(sources) > 1)
    for source in sources:
        cells, roles = _with_columns(source, {role: getattr(options, role) for role in ROLES})
        try:
            tables.append(load_table(cells, replace(reading, aside=roles)))
        except ValueError as error:
            faults.add(str(error))
    faults.check()
    offered = [*dict.fromkeys(name for table in tables for name in table.offered)]
    find_columns(reading.drop, offered, "to drop")
    check_named(reading, offered)
    kept = found_in(table.kept for table in tables)
    items = {name: whole for table in tables for name, whole in table.items.items()}
    full = (_with_items(table, items) for table in tables)
    return [*map(partial(_dataset, options), sources, full)], kept


def read_dataset(source: Any, options: Options) -> Dataset:
    """Read one file or table."""
    return read_datasets([source], options)[0][0]


def _with_items(table: Table, items: Mapping[Hashable, Hashable]) -> Table:
    """Add the items that only other tables list. Nobody here has them, who answered their list."""
    data = table.data
    lists = {table.items[name]: j for j, name in enumerate(data.names) if name in table.items}
    absent = {n: lists[own] for n, own in items.items() if own in lists and n not in table.offered}
    if not absent:
        return table
    spins = np.hstack([data.spins, -abs(data.spins[:, [*absent.values()]])])
    levels = (*(data.levels or ()), *[(0, 1)] * len(absent))
    return table._replace(
        data=replace(data, spins=spins, names=(*data.names, *absent), levels=levels)
    )


def _dataset(options: Options, source: Any, table: Table) -> Dataset:
    title, data, aside = str(source) if is_path(source) else "the table", table.data, table.aside
    for notice in table.notices:
        _warn(notice)
    if data.n < 2 or len(data.spins) < 2:
        raise ValueError(
            f"{title}: a network needs at least 2 rows and 2 variables, but there are "
            f"{len(data.spins)} and {data.n}"
        )
    identifier = clusters_of(source)
    if identifier is not None and len(identifier) == len(data.spins):
        aside["identifier"] = identifier.to_frame().reset_index(drop=True)
    return Dataset(title, weighed(data, options.weights_are), aside)


def _with_columns(source: Any, roles: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Where a role is given as values for each row, add those to the table, and name them."""
    named = dict(roles)
    for role, values in roles.items():
        if isinstance(values, np.ndarray | pd.Series | pd.DataFrame):
            if not isinstance(source, np.ndarray | pd.DataFrame) or len(values) != len(source):
                raise ValueError(
                    f"{role} must name columns, or hold a value for each row of a table in memory"
                )
            check_same_order(source, values, role)
            source = source.copy() if isinstance(source, pd.DataFrame) else pd.DataFrame(source)
            columns = pd.DataFrame(as_read(values) if role in ("weights", "cluster") else values)
            if isinstance(columns.columns, pd.RangeIndex):
                several = columns.shape[1] > 1
                columns.columns = [f"{role} {k + 1}" if several else role for k in columns]
            named[role] = list(columns)
            source[named[role]] = columns.set_axis(source.index)
    return source, named


def split(whole: Dataset) -> dict[str, Dataset]:
    """Return the groups that the column of --by marks, by their labels."""
    column, cells = _one_column(whole, "by")
    marks, found = pd.factorize(cells, sort=True)
    levels = found.tolist()
    if pd.api.types.is_float_dtype(cells):  # a gap does not turn group 1 into 1.0
        levels = [int(level) if level.is_integer() else level for level in levels]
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
    if (small := [level for level in levels if len(rows[level]) < 2]) or len(levels) < 2:
        advice = f"; leave out {listing(small)} with --missing" if len(levels) > 2 else ""
        raise ValueError(
            f"column {column!r} must mark two groups or more, of at least 2 rows each{advice}"
        )
    return {f"{column} = {level!r}": whole.take(rows[level]) for level in levels}


def match(groups: dict[str, Dataset]) -> dict[str, Dataset]:
    """Keep the people whom the column of --paired names in every group, in one order."""
    people = {}
    for label, group in groups.items():
        column, cells = _one_column(group, "paired")
        people[label] = ids = as_text(cells)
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


def _one_column(group: Dataset, flag: str) -> tuple[object, pd.Series]:
    frame = group.aside[flag]
    if frame.shape[1] > 1:
        raise ValueError(f"--{flag} takes one column, not {listing(frame)}")
    ((column, cells),) = frame.items()
    return column, cells


def as_text(cells: pd.Series) -> pd.Series:
    """Spell the IDs that are given, a whole number in the same way whatever its column holds."""
    given = cells.dropna().astype(object)
    return given.map(lambda cell: str(cell).removesuffix(".0" * isinstance(cell, float)))


def _warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=3)
