"""CSV files that are safe to open in a spreadsheet."""

from typing import BinaryIO

import pandas as pd

from mnlearn.common.types import File


def write_csv(table: pd.DataFrame, path: File | BinaryIO) -> None:
    """Write `table` without its index; text that looks like a formula gets a leading quote."""
    safe = table.apply(lambda cells: cells if cells.dtype.kind in "biuf" else cells.map(as_text))
    safe.rename(columns=as_text).to_csv(path, index=False, encoding="utf-8")


def as_text(cell: object) -> object:
    """Return the cell, with a leading quote if a spreadsheet would take it for a formula."""
    if isinstance(cell, str) and cell.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")):
        return "'" + cell
    return cell
