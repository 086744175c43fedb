"""Suggested experiments, in a form that a person can fill in and append to their table."""

import csv
import io
from pathlib import Path
from typing import Any

from eda.campaign.notation import spelled
from eda.campaign.sheet import Sheet

Rows = list[list[Any]]  # the first is the header

EXACT = 10**15  # a spreadsheet rounds longer integers
WIDTHS = 10, 60  # of a workbook's columns, in characters


def batch_text(sheet: Sheet, rows: Rows, newline: str = "\n") -> str:
    """Return the rows with the table's separator and decimal mark."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=sheet.separator or ",", lineterminator=newline)
    writer.writerows(map(sheet.notation.cell, row) for row in rows)
    return text.getvalue()


def write_batch(sheet: Sheet, rows: Rows, path: Path) -> None:
    """Write a workbook if the name ends in .xlsx, and else text in the table's encoding."""
    if path.suffix.lower() == ".xlsx":
        return _write_workbook(rows, path)
    text = batch_text(sheet, rows, sheet.newline)
    marked = sheet.encoding == "utf-8" and not text.isascii()  # or Excel would not know it
    try:
        path.write_bytes(text.encode("utf-8-sig" if marked else sheet.encoding))
    except UnicodeEncodeError as error:
        lack = f"{sheet.path} is in {sheet.encoding}, which has no {text[error.start]!r}"
        raise ValueError(f"{lack}; save it as UTF-8") from None


def _write_workbook(rows: Rows, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.utils.exceptions import IllegalCharacterError

    page = (book := Workbook()).active
    try:
        for row in rows:
            page.append([_typed(value) for value in row])
    except IllegalCharacterError:
        raise ValueError("a workbook cannot hold control characters; write a .csv") from None
    for column in page.columns:
        longest = max(len(str(cell.value)) for cell in column) + 2
        width = min(max(longest, WIDTHS[0]), WIDTHS[1])
        page.column_dimensions[column[0].column_letter].width = width
        for cell in column:
            if isinstance(cell.value, str):  # neither a formula nor, once edited, a number
                cell.data_type, cell.quotePrefix = "s", True
    book.save(path)


def _typed(value: object) -> object:
    if isinstance(value, float) or (isinstance(value, int) and abs(value) < EXACT):
        return value
    return spelled(value) or None
