"""From a workbook (xlsx, xls or ods) to numbered rows of cells.

Calamine builds a sheet up to its last value, so xlsx and ods are first measured.
"""

import io
import zipfile
from datetime import date, datetime, time
from typing import IO, Any

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
    load_workbook,
)

from mnlearn.common.wording import counted, listing
from mnlearn.data.cells.keys import ERROR_CELL
from mnlearn.data.tables.delimited import Row
from mnlearn.data.tables.sheet_xml import Survey, surveyed
from mnlearn.data.thresholds import is_most

_WHOLE = {float(number): str(number) for number in range(101)}  # most cells, at a look-up's cost


def sheet_rows(stream: IO[bytes], sheet: str | None, notices: list[str]) -> list[Row]:
    """Return the rows of the chosen sheet, or of the first visible one that is no cover page."""
    content = stream.read()
    try:
        content, surveys = surveyed(content, sheet) if content[:2] == b"PK" else (content, {})
        book = load_workbook(io.BytesIO(content))
        sheets = [page for page in book.sheets_metadata if page.typ == SheetTypeEnum.WorkSheet]
        titles = [page.name for page in sheets]
        if sheet is not None and sheet not in titles:
            raise ValueError(f"there is no sheet {sheet!r}, only {listing(titles)}")
        hidden = [page.name for page in sheets if page.visible != SheetVisibleEnum.Visible]
        wanted = [sheet] if sheet else [t for t in titles if t not in hidden] or titles
        pages = {title: _page(book, title, surveys.get(title, Survey())) for title in wanted}
    except (CalamineError, zipfile.BadZipFile, KeyError, SyntaxError):
        raise ValueError(
            "this is a damaged or encrypted workbook, or a zip file to unpack first"
        ) from None
    sizes = {t: sum(len(row) - row.count("") for row in page) for t, page in pages.items()}
    fullest = max(sizes.values())  # of whose cells a cover page lacks most
    title = next(
        (t for t, size in sizes.items() if not is_most(fullest - size, fullest)), wanted[0]
    )
    if sum(map(bool, sizes.values())) > 1 or (hidden and not sheet):
        shown = listing((repr(t) + " (hidden)" * (t in hidden) for t in titles), quote=False)
        notices.append(f"read sheet {title!r} of {shown}; choose another with --sheet")
    rows = [[(type(v) is float and _WHOLE.get(v)) or _text(v) for v in row] for row in pages[title]]
    height, unsaved, _ = surveys.get(title, Survey())
    if unsaved:
        message = (
            f"{counted(unsaved, 'formula cell')} with no stored value read as missing; "
            "to compute them, open and save the workbook"
        )
        if sizes[title] - unsaved <= len(rows[0]):  # nothing but a header is stored
            raise ValueError(message)
        notices.append(message)
    rows += [[""] * len(rows[0]) for _ in range(len(rows), height if rows else 0)]
    return list(enumerate(rows, start=1))


def _page(book: CalamineWorkbook, title: str, survey: Survey) -> list[list[Any]]:
    """Return a sheet's cells. A value that is merged downwards fills its rows, but in a header."""
    sheet = book.get_sheet_by_name(title, load_merged_cells=survey.merged is None)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    ranges = sheet.merged_cell_ranges if survey.merged is None else survey.merged
    first = next((k for k, row in enumerate(rows) if len(row) - row.count("") > 1), 0)
    heads = {first, *(top for (top, left), (_, right) in ranges if right > left)}
    for (top, j), (bottom, _) in (each for each in ranges if each[0][0] not in heads):
        for row in rows[top + 1 : bottom + 1]:
            row[j : j + 1] = rows[top][j : j + 1]
    return rows


def _text(value: object) -> str:
    if type(value) is float:
        return str(int(value) if value.is_integer() else value)
    if type(value) is CellError:
        return value.value if ERROR_CELL.fullmatch(value.value.lower()) else "#N/A"
    return str(datetime.combine(value, time()) if type(value) is date else value).strip()
