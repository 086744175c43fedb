"""CSV files that are safe to open in a spreadsheet."""

from typing import BinaryIO

import pandas as pd

from mnlearn.common.types import File


def write_csv(table: pd.DataFrame, path: File | BinaryIO) -> None:
    """Write `table` without its index; text that looks like a formula gets a leading quote."""
    safe = table.apply(lambda cells: cells if cells.dtype.kind in "biuf" else cells.map(_as_text))
    safe.rename(columns=_as_text).to_csv(path, index=False, encoding="utf-8")


def _as_text(cell: object) -> object:
    if isinstance(cell, str) and cell.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")):
        return "'" + cell
    return cell
