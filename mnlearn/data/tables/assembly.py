"""From a source's columns to the typed table, and the columns that are set aside."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mnlearn.common.types import Indices
from mnlearn.common.wording import counted
from mnlearn.data import kinds, labels, limits
from mnlearn.data.binary import BinaryData
from mnlearn.data.cells.column import Column
from mnlearn.data.coding import check_unique, encode
from mnlearn.data.identifiers import most_binding, unnamed_identifier
from mnlearn.data.tables import exports
from mnlearn.data.tables.base import Kept, Source
from mnlearn.data.tables.options import TableOptions, find_columns
from mnlearn.data.tables.sorter import Sorter
from mnlearn.data.thresholds import FEW
from mnlearn.data.totals.row_labels import may_mark
from mnlearn.data.totals.search import without_totals
from mnlearn.data.variables import coded_data


class Table(NamedTuple):
    """A table as it was read.

    `aside` holds typed columns row for row with `data`: those of each flag; under "identifier",
    one that was left out and repeats; and under "labels" all identifiers, to pair groups by.
    """

    data: BinaryData
    aside: dict[str, pd.DataFrame]
    notices: list[str]
    persons: pd.Index | None  # of a long table
    kept: Kept
    offered: list[Hashable]  # the names that the options could choose from
    items: dict[Hashable, Hashable]  # the variables that the file only lists, each with its list


def assemble(source: Source, options: TableOptions, notices: list[str]) -> Table:
    """Load the columns that the options ask for, and type them."""
    names = source.names
    roles = {flag: find_columns(v, names, f"for --{flag}") for flag, v in options.aside.items()}
    apart = sorted(set().union(*roles.values()))
    sorter, chosen = Sorter(source, options, notices), _choose(source, options, apart)
    check_unique([names[j] for j in chosen if j not in sorter.bookkeeping])
    # Also if they were not picked, an identifier ties rows together and a label marks a total.
    others = () if options.reshaped else set(range(len(names))).difference(chosen, apart)
    unpicked = [j for j in sorted(others) if labels.is_id_name(names[j])]
    apart += sorted({*unpicked, *(j for j in sorted(others)[:FEW] if may_mark(source.first(j)))})
    loaded = zip(apart + chosen, source.load(apart + chosen), strict=True)
    columns, remaining = without_totals(
        ((j, replace(column, name=names[j])) for j, column in loaded),
        {*apart, *sorter.bookkeeping},
        sorter.rules if options.columns is None else chosen,
        options.gaps,
        options.answers,
        notices,
    )
    held = dict(next(columns) for _ in apart)
    sorter.identifiers += [
        held[j] for j in unpicked if labels.label_kind(held[j], names[j]) == "identifier"
    ]
    weights = sorter.weights([held[j] for j in roles.pop("weights", ())])
    aside = {flag: [sorter.aside(j, held[j], flag) for j in found] for flag, found in roles.items()}
    for j, column in columns:
        with source.faults.kept():
            sorter.add(j, column, weights)
    variables = sorter.finish(weights)
    data = encode(
        coded_data([variables.pop(names[j]) for j in chosen if names[j] in variables]), weights
    )
    if source.listed is not None and options.filler is None:
        data = replace(data, unlisted=_unlisted(source.listed))
    if empty := int((~data.spins.any(axis=1)).sum()):
        notices.append(f"every variable is blank or missing in {counted(empty, 'row')}")

    index = source.index if source.index is None or remaining is None else source.index[remaining]
    people = [c for c in sorter.identifiers if labels.is_id_name(c.name) or roles.get("by")]
    aside["labels"] = people
    if isinstance(index, pd.MultiIndex):
        people = [Column.of(index.names[0], index.get_level_values(0), str), *people]
    rows: Any = slice(None) if weights is None else weights > 0
    aside["identifier"] = most_binding(people, data.spins, rows)
    frames = {
        flag: pd.DataFrame({column.name: kinds.cells_of(column)[rows] for column in found})
        for flag, found in aside.items()
        if found
    }
    known = frames.keys() & {"identifier", "cluster", "paired"}
    unnamed = None if known else unnamed_identifier(data)
    if unnamed is not None:
        frames["identifier"] = unnamed.to_frame()
    listed = (j for j in chosen if source.listed is not None or j in source.wholes)
    items = {names[j]: source.wholes.get(j) for j in listed}
    offered = [*names, *source.wholes.values()]
    return Table(data, frames, notices, index, source.kept, offered, items)


def _unlisted(sizes: Indices) -> float:
    """Return the rows with no item that a file lacks for each that it has, by Chao's estimate."""
    empty, one, two = np.bincount(sizes, minlength=3)[:3]
    return max(float(one**2 / (2 * two + 1) - empty), 0) / len(sizes)


def _choose(source: Source, options: TableOptions, apart: list[int]) -> list[int]:
    """Return the positions of the columns that the user wants as variables."""
    names, picked = source.names, list(range(len(source.names)))
    if options.columns is not None:
        picked = find_columns(options.columns, names, "to pick", source.wholes)
        picked += exports.statuses(names, set(picked))
    purpose = None if options.several else "to drop"
    dropped = {*find_columns(options.drop, names, purpose, source.wholes), *apart}
    if not (chosen := [j for j in dict.fromkeys(picked) if j not in dropped]):
        raise ValueError("no column is left")
    limits.check_variables(len(chosen), not (options.transpose or options.reshaped))
    return chosen
