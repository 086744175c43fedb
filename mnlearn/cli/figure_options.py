"""The options of the commands that draw, and the files that those options name."""

import argparse
import difflib
import warnings
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mnlearn.common.cli.arguments import add_format_option
from mnlearn.common.figures import save_figure

if TYPE_CHECKING:
    import pandas as pd

    from mnlearn.report.drawing import Drawing

_LABEL_KINDS = ("auto", "names", "short", "numbers", "none")


def add_groups_option(parser: argparse.ArgumentParser) -> None:
    """Add --groups."""
    parser.add_argument("--groups", metavar="CSV", help="the nodes' groups, in columns name,group")


def add_figure_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of a picture of a network, which `network_options` reads, and --formats."""
    section: Any = parser.add_argument_group("figures")
    add_groups_option(section)
    section.add_argument(
        "--labels",
        default="auto",
        metavar="KIND",
        help=f"{', '.join(_LABEL_KINDS)}, or a CSV with the columns name,label (default: auto)",
    )
    section.add_argument(
        "--minimum", type=float, default=0.0, metavar="J", help="the least coupling to draw"
    )
    section.add_argument(
        "--maximum", type=float, metavar="J", help="the coupling that is drawn at full width"
    )
    section.add_argument(
        "--positions",
        metavar="CSV",
        help="the layout and scale of widths of an earlier run: its positions.csv",
    )
    add_format_option(section)


def figure_inputs(arguments: argparse.Namespace) -> list[str]:
    """Return the files that no output may replace. Positions are written back as they were read."""
    files = [getattr(arguments, flag, None) for flag in ("groups", "labels")]
    return [file for file in files if file is not None and file not in _LABEL_KINDS]


def network_options(arguments: argparse.Namespace, names: Sequence[Hashable]) -> dict[str, Any]:
    """Check the options against the variables' names; return them as `plot_network` takes them."""
    from mnlearn.common.checks import non_negative, real_number
    from mnlearn.report.node_values import own_labels

    subset = any(getattr(arguments, flag, None) for flag in ("columns", "drop"))
    groups, labels, positions = arguments.groups, arguments.labels, arguments.positions
    if labels not in _LABEL_KINDS:
        if not Path(labels).exists():
            raise ValueError(f"--labels takes {', '.join(_LABEL_KINDS)} or a file, not {labels!r}")
        labels = _read(labels, ["label"], names, subset=subset, complete=False)["label"]
        own_labels(labels, names)
    if (maximum := arguments.maximum) is not None:
        non_negative("--maximum", real_number("--maximum", maximum, positive=True))
    return {
        "groups": None if groups is None else read_groups(groups, names, subset=subset),
        "labels": labels,
        "minimum": non_negative("--minimum", arguments.minimum),
        "maximum": maximum,
        "positions": None if positions is None else _read_positions(positions, names),
    }


def read_groups(path: str, names: Sequence[Hashable], *, subset: bool = False) -> "pd.Series":
    """Return each variable's group, or NaN where its cell is empty.

    With `subset`, the user has left columns out, and the file may still list them.
    """
    groups = _read(path, ["group"], names, subset=subset)["group"].loc[list(map(str, names))]
    if groups.isna().all():
        raise ValueError(f"{path}: the column group is empty")
    return groups


def write_network(folder: Path, drawing: "Drawing", formats: Iterable[str]) -> list[str]:
    """Write the picture and its positions, and return the files' names."""
    from mnlearn.common.files import write_csv
    from mnlearn.report.network import network_figure

    write_csv(drawing.positions.rename_axis("name").reset_index(), folder / "positions.csv")
    return [*save_figure(network_figure(drawing), folder / "network", formats), "positions.csv"]


def _read_positions(path: str, names: Sequence[Hashable]) -> "pd.DataFrame":
    import numpy as np
    import pandas as pd

    table = _read(path, ["x", "y"], names, subset=True)
    for column in (column for column in ("x", "y", "maximum", "cut") if column in table):
        cells = table[column]
        numbers = pd.to_numeric(cells.str.replace(",", "."), errors="coerce").astype(float)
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
    path: str, columns: list[str], names: Sequence[Hashable], *, subset: bool, complete: bool = True
) -> "pd.DataFrame":
    """Return a file's cells as text, indexed by its column "name", spelled as in `names`."""
    import pandas as pd

    from mnlearn.data.tables.delimited import text_rows
    from mnlearn.data.tables.options import TableOptions

    try:
        file = Path(path).expanduser()
        with file.open("rb") as stream:
            lines = text_rows(stream, file.stat().st_size, TableOptions(), [])
            rows = [(line, [c.strip() for c in row]) for line, row in lines if "".join(row).strip()]
        header = [cell.casefold() for cell in rows[0][1]] if rows else []
        if any(header.count(column) != 1 for column in ["name", *columns]):
            wanted = ",".join(["name", *columns])
            raise ValueError(f"the first line must name the columns {wanted}")
        if long := [line for line, row in rows if any(row[len(header) :])]:
            raise ValueError(f"line {long[0]} has more cells than the first; check its quotes")
        cells = [(row + [""] * len(header))[: len(header)] for _, row in rows[1:]]
        table = pd.DataFrame(cells, columns=header, dtype=object).drop_duplicates()
        index = _matched(table.pop("name").tolist(), names, subset, complete, path)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return table.mask(table == "").set_axis(pd.Index(index, name="name"))


def _matched(
    listed: list[str], names: Sequence[Hashable], subset: bool, complete: bool, path: str
) -> list[str]:
    """Return the listed names as the table spells them; refuse unknown and missing ones."""
    import unicodedata
    from collections import Counter

    from mnlearn.data import DataWarning
    from mnlearn.data.levels import listing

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
        folded = {name.casefold(): name for name in missing}
        close = difflib.get_close_matches(unknown[0].casefold(), folded, n=1)
        hint = f" (is {unknown[0]!r} meant to be {folded[close[0]]!r}?)" if close else ""
        faults.append(f"the network has no variable {listing(unknown)}{hint}")
    if faults:
        raise ValueError("; ".join(faults))
    if unknown:
        message = f"{path} also lists {listing(unknown)}, which the network does not have"
        warnings.warn(message, DataWarning, stacklevel=2)
    return listed
