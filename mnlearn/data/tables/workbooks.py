"""From a workbook (xlsx, xls or ods) to numbered rows of cells."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from typing import IO, Any, NamedTuple

import pandas as pd
from python_calamine import CalamineError, SheetVisibleEnum

from mnlearn.common.wording import counted
from mnlearn.data import limits
from mnlearn.data.levels import listing
from mnlearn.data.tables.delimited import Row

_COVER = 0.1  # a sheet with less than this share of the fullest one's cells is a cover page

Cells = dict[tuple[int, int], Any]  # openpyxl's cells, by row and column from 1


class _Unseen(NamedTuple):
    """What calamine does not show of a sheet."""

    cells: Cells  # errors and formulas, which it may give as empty
    height: int  # with the blank rows that a program wrote at the end


def sheet_rows(stream: IO[bytes], sheet: str | None, notices: list[str]) -> list[Row]:
    """Return the rows of the chosen sheet, or of the first visible one that is no cover page."""
    try:
        with pd.ExcelFile(stream, engine="calamine") as book:
            titles = list(map(str, book.sheet_names))
            if sheet is not None and sheet not in titles:
                raise ValueError(f"there is no sheet {sheet!r}, only {listing(titles)}")
            sheets = book.book.sheets_metadata
            hidden = [page.name for page in sheets if page.visible != SheetVisibleEnum.Visible]
            wanted = [sheet] if sheet else [t for t in titles if t not in hidden] or titles
            unseen = {title: _survey(stream, title) for title in wanted}
            pages = pd.read_excel(book, wanted, header=None, dtype=str, na_filter=False)
    except (CalamineError, zipfile.BadZipFile, KeyError, SyntaxError):
        raise ValueError(
            "this is a damaged or encrypted workbook, or a zip file to unpack first"
        ) from None
    sizes = {t: (page != "").to_numpy().sum() + len(unseen[t].cells) for t, page in pages.items()}
    title = next(title for title, size in sizes.items() if size >= _COVER * max(sizes.values()))
    if sum(map(bool, sizes.values())) > 1 or (hidden and not sheet):
        shown = listing((repr(t) + " (hidden)" * (t in hidden) for t in titles), quote=False)
        notices.append(f"read sheet {title!r} of {shown}; choose another with --sheet")
    rows = pages[title].to_numpy().tolist()
    if unsaved := _restore(rows, unseen[title].cells, stream, title):
        message = (
            f"{counted(len(unsaved), 'formula cell')} with no stored value read as empty "
            f"({listing(unsaved, 3, quote=False)}); to compute them, open and save the workbook"
        )
        if len(rows) < 2:  # nothing but a header is stored
            raise ValueError(message)
        notices.append(message)
    rows += [[""] * pages[title].shape[1] for _ in range(len(rows), unseen[title].height)]
    return [(line, list(map(str.strip, cells))) for line, cells in enumerate(rows, start=1)]


def _survey(stream: IO[bytes], title: str) -> _Unseen:
    """Look over a sheet, and refuse one that is too vast to load."""
    found, filled, last_row, last_column, height, formatted = {}, 0, 0, 0, 0, 0
    for height, cells in enumerate(_xlsx_rows(stream, title, stored=False), start=1):
        for cell in cells:
            if cell.value is not None:
                filled, last_row, last_column = filled + 1, height, max(last_column, cell.column)
                if cell.data_type in ("e", "f"):
                    found[height, cell.column] = cell
            elif cell.has_style:
                formatted = height
    limits.check_sheet(title, last_row, last_column, filled)
    records = formatted <= last_row and height <= 2 * last_row  # or else they are mere layout
    return _Unseen(found, height if records else 0)


def _restore(rows: list[list[str]], unseen: Cells, stream: IO[bytes], title: str) -> list[str]:
    """Write errors such as #DIV/0! into `rows`, and name the formulas that have no value."""
    empty = {(i, j) for i, j in unseen if i > len(rows) or not any(rows[i - 1][j - 1 : j])}
    unsaved = []
    for cell in chain.from_iterable(_xlsx_rows(stream, title, stored=True)) if empty else ():
        if (cell.row, cell.column) in empty:
            if cell.data_type == "e":
                rows[cell.row - 1][cell.column - 1] = cell.value or ""
            elif cell.data_type == "n":  # a formula that gave "" has the type of text
                unsaved.append(cell.coordinate)
    return unsaved


def _xlsx_rows(stream: IO[bytes], title: str, stored: bool) -> Iterator[list[Any]]:
    """Yield each row's cells that an xlsx file lists, with formulas or their `stored` values."""
    from openpyxl import load_workbook
    from openpyxl.cell.read_only import EMPTY_CELL

    if (
        not zipfile.is_zipfile(stream)
        or "xl/workbook.xml" not in zipfile.ZipFile(stream).namelist()
    ):
        return
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # of styles, which do not matter here
        with closing(load_workbook(stream, read_only=True, data_only=stored)) as book:
            page = book[title]
            page.reset_dimensions()  # or one formatted cell far away pads every row up to it
            yield from ([cell for cell in row if cell is not EMPTY_CELL] for row in page.rows)
