"""What a study is told of its nodes, in files or in memory: groups, labels and positions."""

import difflib
import unicodedata
import warnings
from collections import Counter
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mnlearn.analysis.community import node_groups
from mnlearn.common.checks import non_negative, real_number
from mnlearn.common.wording import listing
from mnlearn.data import DataWarning
from mnlearn.data.cells.keys import key_of
from mnlearn.data.tables.lists import folded
from mnlearn.data.tables.sources import file_rows
from mnlearn.report.drawing import LABEL_KINDS
from mnlearn.report.node_values import own_labels, position_table
from mnlearn.study.datasets import is_path
from mnlearn.study.options import File, Options


def node_files(options: Options) -> list[File]:
    """Return the files that the options name."""
    given = options.groups, options.labels, options.positions
    return [file for file in given if is_path(file) and file not in LABEL_KINDS]


def network_options(options: Options, names: Sequence[Hashable]) -> dict[str, Any]:
    """Check the options against the variables' names; return them as `plot_network` takes them."""
    # Where the user has left columns out, the files may still list them.
    subset = options.reading.columns is not None or options.reading.drop is not None
    groups, labels, positions = options.groups, options.labels, options.positions
    if is_path(groups):
        groups = _read(groups, ["group"], names, subset=subset)["group"].loc[list(map(str, names))]
        if groups.isna().all():
            raise ValueError(f"{options.groups}: the column group is empty")
        spellings = groups.groupby(groups.map(folded, na_action="ignore")).transform("first")
        groups = spellings.where(groups.notna())
    if groups is not None:
        node_groups(groups, names)
    if is_path(labels) and labels not in LABEL_KINDS:
        if not Path(labels).expanduser().exists():
            raise ValueError(f"--labels takes {', '.join(LABEL_KINDS)} or a file, not {labels!r}")
        labels = _read(labels, ["label"], names, subset=subset, complete=False)["label"]
    if not isinstance(labels, str):
        own_labels(labels, names)
    if is_path(positions):
        positions = _read_positions(positions, names)
    if positions is not None:
        position_table(positions, names)
    if (maximum := options.maximum) is not None:
        non_negative("maximum", real_number("maximum", maximum, positive=True))
    return {
        "groups": groups,
        "labels": labels,
        "minimum": non_negative("minimum", options.minimum),
        "maximum": maximum,
        "positions": positions,
    }


def _read_positions(path: File, names: Sequence[Hashable]) -> pd.DataFrame:
    table = _read(path, ["x", "y"], names, subset=True)
    for column in (column for column in ("x", "y", "maximum", "cut") if column in table):
        cells = table[column]
        numbers = pd.to_numeric(cells.map(key_of), errors="coerce").astype(float)
        wrong = ~np.isfinite(numbers)
        if scale := column not in ("x", "y"):
            wrong = (wrong | (numbers <= 0)) & cells.notna()
        if wrong.any():
            name, cell = next(iter(cells[wrong].fillna("").items()))
            kind = "positive number" if scale else "number"
            raise ValueError(f"{path}: {column} of {name!r} must be a {kind}, not {cell!r}")
        table[column] = numbers
    return table


def _read(
    path: File,
    columns: list[str],
    names: Sequence[Hashable],
    *,
    subset: bool,
    complete: bool = True,
) -> pd.DataFrame:
    """Return a file's cells as text, indexed by its column "name", spelled as in `names`."""
    try:
        rows, wanted = file_rows(path), ["name", *columns]
        while rows and any([c.casefold() for c in rows[0][1]].count(w) != 1 for w in wanted):
            del rows[0]  # a title, or a line such as sep=;
        if not rows:
            raise ValueError(f"a header line must name the columns {','.join(wanted)}")
        header = [cell.casefold() for cell in rows[0][1]]
        if long := [line for line, row in rows if any(row[len(header) :])]:
            raise ValueError(f"line {long[0]} has more cells than the header; check its quotes")
        cells = [(row + [""] * len(header))[: len(header)] for _, row in rows[1:]]
        table = pd.DataFrame(cells, columns=header, dtype=object).drop_duplicates()
        index = _matched(table.pop("name").tolist(), names, subset, complete, path)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return table.mask(table == "").set_axis(pd.Index(index, name="name"))


def _matched(
    listed: list[str], names: Sequence[Hashable], subset: bool, complete: bool, path: File
) -> list[str]:
    """Return the listed names as the table spells them; refuse unknown and missing ones."""
    own = {str(name): str(name) for name in names}
    spelling = {unicodedata.normalize("NFC", name.strip()): name for name in own} | own
    spelling = {f"'{key}": name for key, name in spelling.items()} | spelling  # see `write_csv`
    listed = [spelling.get(k, spelling.get(unicodedata.normalize("NFC", k), k)) for k in listed]
    counts = Counter(listed)
    if twice := [name for name, count in counts.items() if count > 1]:
        raise ValueError(f"there is more than one line for {listing(twice)}")
    unknown = [name for name in counts if name not in own]
    missing = [name for name in own if name not in counts]
    faults = []
    if missing and complete:
        faults.append(f"there is no line for {listing(missing)}")
    if unknown and (faults or not subset or len(missing) == len(own)):
        lower = {name.casefold(): name for name in missing}
        close = difflib.get_close_matches(unknown[0].casefold(), lower, n=1)
        hint = f" (is {unknown[0]!r} meant to be {lower[close[0]]!r}?)" if close else ""
        faults.append(f"the network has no variable {listing(unknown)}{hint}")
    if faults:
        raise ValueError("; ".join(faults))
    if unknown:
        message = f"{path} also lists {listing(unknown)}, which the network does not have"
        warnings.warn(message, DataWarning, stacklevel=2)
    return listed
