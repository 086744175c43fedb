"""Suggested experiments, in a form that a person can fill in and append to their table."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

from eda.campaign.notation import spelled
from eda.campaign.sheet import Sheet

EXACT = 10**15  # a spreadsheet rounds longer integers
WIDTHS = 10, 60  # of a workbook's columns, in characters


class Batch:
    """A header and rows in the columns of `sheet`, or under `names` if it has none."""

    def __init__(
        self, sheet: Sheet, rows: Sequence[Mapping[str, object]], names: Sequence[str]
    ) -> None:
        header = sheet.names or list(names)
        at = {sheet.column(name) if sheet.names else header.index(name): name for name in names}
        cells = [[row.get(at.get(j, ""), "") for j in range(len(header))] for row in rows]
        self._sheet = sheet
        self._rows: list[Sequence[object]] = [header, *cells]

    def text(self, newline: str = "\n") -> str:
        """Return the rows with the table's separator and decimal mark."""
        text, sheet = io.StringIO(), self._sheet
        writer = csv.writer(text, delimiter=sheet.separator or ",", lineterminator=newline)
        writer.writerows(map(sheet.notation.cell, row) for row in self._rows)
        return text.getvalue()

    def write(self, path: Path) -> None:
        """Write a workbook if the name ends in .xlsx, and else text in the table's encoding."""
        if path.suffix.lower() == ".xlsx":
            return self._write_workbook(path)
        sheet, text = self._sheet, self.text(self._sheet.newline)
        marked = sheet.encoding == "utf-8" and not text.isascii()  # or Excel would not know it
        try:
            path.write_bytes(text.encode("utf-8-sig" if marked else sheet.encoding))
        except UnicodeEncodeError as error:
            raise ValueError(
                f"{sheet.path} is in {sheet.encoding}, which has no {text[error.start]!r}; "
                "save it as UTF-8"
            ) from None

    def _write_workbook(self, path: Path) -> None:
        from openpyxl import Workbook
        from openpyxl.utils.exceptions import IllegalCharacterError

        page = (book := Workbook()).active
        try:
            for row in self._rows:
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
