"""From a user's file to a table of codes."""

import os
import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from mnlearn.data.binary import DataWarning
from mnlearn.data.coding import coded_frame
from mnlearn.data.tables.assembly import Table, assemble
from mnlearn.data.tables.gaps import check_named, with_own_gaps
from mnlearn.data.tables.lists import with_split
from mnlearn.data.tables.long import widened
from mnlearn.data.tables.options import TableOptions
from mnlearn.data.tables.sources import open_source
from mnlearn.data.tables.where import filtered


def read_table(
    source: Any,
    *,
    columns: str | Iterable[Hashable] | None = None,
    drop: str | Iterable[Hashable] | None = None,
    binarize: float | str | Mapping[Hashable, Any] | None = None,
    missing: object = None,
    blank: object = None,
    transpose: bool = False,
    header: int | tuple[int, int] | str | None = "auto",
    sep: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    long: str | Sequence[Any] | None = None,
    baskets: bool = False,
    split: str | Iterable[Hashable] | None = None,
    where: Mapping[Hashable, Any] | None = None,
    most_levels: int | None = None,
    valid: object = None,
    order: Mapping[Hashable, Sequence[Any]] | None = None,
) -> pd.DataFrame:
    """Read a table as codes 0, 1, … of each column's levels, with NaN where a value is missing.

    A column of more than 13 different numbers is cut into at most 13 levels by their ranks.

    Parameters
    ----------
    source : a path or file object (delimited text, compressed or not, xlsx, xls, ods, SPSS, Stata,
        Parquet or npy), or a DataFrame, array or sparse matrix.
    columns, drop : the names, or patterns such as "q*", of the columns to keep or to leave out.
    binarize : a threshold above which numbers become 1, or "median"; it leaves two-valued columns
        alone. Or a dict that gives columns one of these, or a list of the values that become 1.
    missing : codes for a missing value, besides an empty cell, NA, ? and the like.
    blank : the value of an empty cell, such as 0 in a presence table; by default it is missing.
        Both may be dicts that give columns, or patterns, their own.
    transpose : whether the variables are in the rows.
    header : the number of the line with the names, from 1; two numbers; or None for no header.
    sep, encoding, sheet : found from the file unless given.
    long : the columns (person, item, value) of a table with a line for each person and item.
        Without the third, a listed pair is 1. The persons become the index.
    baskets : whether each line lists the items that are 1.
    split : the columns whose cells list ticked options; each option becomes a column.
    where : a dict that gives columns a value, or a list of values; only rows with them are read.
    most_levels : leave out the columns that have more values than this.
    valid : values that are data, though they look like missing values, typos or labels of totals.
    order : a dict that gives columns, or patterns, the list of their values from low to high.

    Returns
    -------
    A DataFrame of int8, or of float32 if any value is missing. ``attrs["coding"]`` maps each
    column to the values that became 0, 1, …: where it was cut, each level's greatest.
    ``attrs["notices"]`` lists whatever was skipped or assumed; each is a `DataWarning` too.

    Raises
    ------
    ValueError : where the table is ambiguous, naming the column, the line and the value.
    """
    keywords = dict(locals())
    options = TableOptions(**{key: value for key, value in keywords.items() if key != "source"})
    table = load_table(source, options)
    for notice in table.notices:
        warnings.warn(notice, DataWarning, stacklevel=2)
    frame = coded_frame(table.data, table.persons, table.aside.get("identifier"))
    frame.attrs["coding"].split = None in options.rules
    frame.attrs["notices"] = table.notices
    return frame


def load_table(origin: Any, options: TableOptions) -> Table:
    """Open, reshape and code a table."""
    notices: list[str] = []
    try:
        with open_source(origin, options, notices) as source:
            source, stored = with_own_gaps(source, options), source.names
            if options.where:
                source = filtered(source, options, notices)
            if options.long is not None:
                source = widened(source, options, notices)
                if source.listed is None:  # the items have cells of their own
                    source = with_own_gaps(source, options, stored)
                    stored = [*stored, *source.names]
            if not options.several:
                check_named(options, stored)
            if options.split is not None:
                source = with_split(source, options, notices)
            table = assemble(source, options, notices)
            return table._replace(offered=[*stored, *table.offered])
    except ValueError as error:
        if not isinstance(origin, str | os.PathLike):
            raise
        raise ValueError(f"{os.fspath(origin)}: {error}") from None
