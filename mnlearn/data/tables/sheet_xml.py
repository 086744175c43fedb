"""A pass over the XML of xlsx and ods sheets: refuse vast ones, and mark what calamine would miss.

That is a formula with no stored value, and an error in ods. The pass searches the bytes, since
parsing them in Python takes several times as long as the reading.
"""

import html
import io
import re
import zipfile
from typing import NamedTuple
from xml.etree import ElementTree

from mnlearn.data import limits

_ERROR = rb"#(?:N/A|NAME\?|(?:DIV/0|NULL|NUM|REF|VALUE)!)"  # others, or translated ones, are #N/A
_ROW = re.compile(rb"<table:table-row\b(?!-)(?:[^>]*rows-repeated=.(\d+))?")
_REPEATED = re.compile(rb"columns-repeated=.(\d+)")
_CELL = re.compile(rb"<table:(?:covered-)?table-cell\b[^>]*")

Span = tuple[tuple[int, int], tuple[int, int]]  # the first and last cell, as rows and columns


class Survey(NamedTuple):
    """What calamine does not show of a sheet."""

    height: int = 0  # with the blank rows that a program wrote at the end
    unsaved: int = 0  # formulas with no stored value, which now hold #N/A
    merged: list[Span] | None = None  # None where calamine knows them


def surveyed(content: bytes, sheet: str | None) -> tuple[bytes, dict[str, Survey]]:
    """Return the workbook with #N/A in such cells, and a survey of each sheet that may be read."""
    book = zipfile.ZipFile(io.BytesIO(content))
    surveys: dict[str, Survey] = {}
    changed: dict[str, bytes] = {}
    if "content.xml" in book.namelist():
        start, *tables = re.split(rb"<table:table\s", book.read("content.xml"))
        mended = [_ods_table(table, sheet, surveys) for table in tables]
        if mended != tables:
            changed["content.xml"] = b"<table:table ".join([start, *mended])
    for title, part in _xlsx_parts(book, sheet).items():
        mended_xml, surveys[title] = _xlsx_sheet(xml := book.read(part), title)
        if mended_xml != xml:
            changed[part] = mended_xml
    if not changed:
        return content, surveys
    with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
        for name in dict.fromkeys(book.namelist()):
            copy.writestr(name, changed.get(name) or book.read(name))
    return file.getvalue(), surveys


def _xlsx_parts(book: zipfile.ZipFile, sheet: str | None) -> dict[str, str]:
    """Return the name in the archive of the chosen sheet, or else of each visible one."""
    names = {name.lower().replace("\\", "/"): name for name in book.namelist()}
    if "xl/workbook.xml" not in names:
        return {}
    pages = ElementTree.fromstring(book.read(names["xl/workbook.xml"])).findall(".//{*}sheet")
    links = ElementTree.fromstring(book.read(names["xl/_rels/workbook.xml.rels"]))
    targets = {link.get("Id"): link.attrib["Target"].lower() for link in links}
    visible = [page for page in pages if page.get("state", "visible") == "visible"] or pages
    return {
        page.attrib["name"]: names["xl/" + targets[link].lstrip("/").removeprefix("xl/")]
        for page in ([p for p in pages if p.get("name") == sheet] if sheet else visible)
        for key, link in page.items()
        if key.endswith("}id") and link
    }


def _xlsx_sheet(xml: bytes, title: str) -> tuple[bytes, Survey]:
    prefix = found[1] if (found := re.search(rb"<(\w+:|)sheetData", xml)) else b""

    def tags(pattern: bytes) -> bytes:
        return re.sub(rb"(</?)(?=[cfv]\b|row\b)", rb"\1" + prefix, pattern)

    def as_text(cell: re.Match[bytes]) -> bytes:
        place = b"".join(re.findall(rb"\sr=\S\w+\S", cell[1]))
        return tags(b'<c%s t="str"><v>#N/A</v></c>') % place

    unsaved = 0
    if tags(b"<f") in xml:  # a formula that gave "" has the type "str"
        bare = rb"<c\b((?![^>]*\st=.str)[^>]*)>\s*<f\b[^>]*(?:/>|>[^<]*</f>)\s*"
        xml, unsaved = re.subn(tags(bare + rb"(?:<v\s*/>|<v></v>)?\s*</c>"), as_text, xml)
    filled = re.findall(tags(rb"<c\s[^>]*?\br=.([A-Z]+)(\d+)[^>/]*>\s*<(?!/)"), xml)
    last = max((int(row) for _, row in filled), default=0)
    letters = max({column for column, _ in filled}, key=lambda c: (len(c), c), default=b"")
    width = sum((letter - ord("@")) * 26**k for k, letter in enumerate(letters[::-1]))
    limits.check_sheet(title, last, width, len(filled))
    below = xml[max(xml.rfind(tags(b"<v")), xml.rfind(b"is>"), 0) :]
    height = max(map(int, re.findall(tags(rb"<row\s[^>]*?\br=.(\d+)"), below)), default=0)
    layout = height > 2 * last or re.search(tags(rb"<c\s[^>]*?\bs=.[1-9]"), below)
    return xml, Survey(0 if layout else height, unsaved, None if b"mergeCell" in xml else [])


def _ods_table(xml: bytes, sheet: str | None, surveys: dict[str, Survey]) -> bytes:
    """Survey a table, given from its attributes on. Calamine loads all, so empty the unwanted."""
    name = re.search(rb"table:name=([\"'])(.*?)\1", xml)
    title = html.unescape(name[2].decode()) if name else ""
    if sheet not in (None, title):
        return xml[: xml.find(b">") + 1] + xml[xml.rfind(b"</table:table>") :]
    unsaved = 0

    def as_text(cell: re.Match[bytes]) -> bytes:
        nonlocal unsaved
        # Some programs store an error as the number 0, and only its text tells.
        error = re.search(rb">(?:(%s)|Err:\d+)<" % _ERROR, cell[0])
        if not error and b'type="error"' not in cell[1]:
            if b"value-type" in cell[1] or b"<text:p" in cell[0]:
                return cell[0]
            unsaved += 1
        repeats = b"".join(re.findall(rb"\stable:number-columns-repeated=\S\d+\S", cell[1]))
        text = b'<table:table-cell%s office:value-type="string" office:string-value="%s"/>'
        return text % (repeats, (error and error[1]) or b"#N/A")

    if b"table:formula=" in xml or b'type="error"' in xml:
        start = rb'(?s)<table:table-cell(\s[^>]*?(?:table:formula=|type="error")[^>]*?)'
        xml = re.sub(start + rb"(?:/>|>.*?</table:table-cell>)", as_text, xml)
    limits.check_sheet(title, *_ods_extent(xml), xml.count(b"office:value-type"))
    surveys[title] = Survey(0, unsaved, _ods_merged(xml))
    return xml


def _ods_merged(xml: bytes) -> list[Span]:
    def size(cell: bytes, attribute: bytes) -> int:
        return int(found[1]) if (found := re.search(attribute + rb"=.(\d+)", cell)) else 1

    if b"-spanned" not in xml:
        return []
    spans, top, parts = [], 0, _ROW.split(xml)
    for repeats, row in zip(parts[1::2], parts[2::2], strict=True):
        left = 0
        for cell in _CELL.findall(row) if b"-spanned" in row else ():
            height, width = size(cell, b"rows-spanned"), size(cell, b"columns-spanned")
            if height + width > 2:
                spans.append(((top, left), (top + height - 1, left + width - 1)))
            left += size(cell, b"columns-repeated")
        top += int(repeats or 1)
    return spans


def _ods_extent(xml: bytes) -> tuple[int, int]:
    """Return the row and the column that the values reach."""
    rows = list(_ROW.finditer(xml))
    height = last = width = 0
    for row, end in zip(rows, [*(row.start() for row in rows[1:]), len(xml)], strict=False):
        height += int(row[1] or 1)
        if (end := xml.rfind(b"office:value-type", start := row.end(), end)) >= 0:
            cells = xml.count(b"<table:", start, end)
            repeats = _REPEATED.findall(xml, start, xml.find(b">", end))
            last, width = height, max(width, cells + sum(map(int, repeats)) - len(repeats))
    return last, width
