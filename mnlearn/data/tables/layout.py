"""Where the table lies in a sheet of rows: below its title and header, and above its footnotes."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from mnlearn.common.wording import counted
from mnlearn.data import limits
from mnlearn.data.cells.keys import key_of
from mnlearn.data.cells.opposites import opposites_of
from mnlearn.data.cells.scales import is_graded
from mnlearn.data.tables.delimited import Row
from mnlearn.data.tables.first_rows import FirstRows, filled, usual_width
from mnlearn.data.tables.header import find_header, name_columns
from mnlearn.data.tables.options import TableOptions
from mnlearn.data.thresholds import FEW

_BATCH = 400  # rows: fewer cost more calls, and more wake the garbage collector


class Layout:
    """The column names and data rows of a sheet.

    `unit` is what the source calls a row. Whatever is skipped is added to `notices`.
    """

    def __init__(
        self, rows: Iterable[Row], options: TableOptions, unit: str, notices: list[str]
    ) -> None:
        self.unit, self._notices = unit, notices
        rest = iter(rows)
        self._head = head = FirstRows(rest, options)
        self._header, self._start = find_header(head, options, unit, notices)
        above, data = head.rows[: self._start], head.rows[self._start :]
        self._report([row for row in above if row not in self._header], "above")
        self.width, self.names = head.width, name_columns(head, self._header, unit, notices)
        self.first = [cells for _, cells in data if len(cells) == self.width]
        top = above[-1] if self._header or not data else data[0]
        self._rows = chain(sorted(data + [row for row in head.blanks if row > top]), rest)
        # Where every row has a label, a blank one is a spacer and no empty record.
        spaced = options.long or head.label_columns(self._start) or head.describes_rows()
        self._keep_blank = options.blank is not None and not spaced

    def body(self) -> Iterator[list[Row]]:
        """Yield the data rows in batches, each row as wide as the table."""
        header = [cells for _, cells in self._header if not self._spells_ticks(cells)]
        width = self.width
        held: list[Row] = []
        skipped: list[Row] = []
        blanks: list[int] = []
        bare: list[int] = []

        def is_kept(row: Row) -> bool:
            line, cells = row
            if not any(cells):
                (blanks if len(cells) == width else bare).append(line)
                return self._keep_blank and len(cells) == width
            if note := cells in header or (len(cells) != width and cells[0].startswith("#")):
                skipped.append(row)
            return not note

        def cases(rows: list[Row]) -> Iterator[Row]:
            for row in rows:
                if not any(row[1][1:]) and self._head.is_heading(row[1]):
                    skipped.append(row)
                else:
                    yield self._fitted(row)

        def are_plain(rows: list[Row]) -> bool:
            full = [c for _, c in rows if len(c) == width and (c[-1] or any(c[1:]))]
            return len(full) == len(rows) and not any(names in full for names in header)

        while batch := [*islice(self._rows, _BATCH)]:
            rows = held + batch
            plain = are_plain(rows)  # as most batches are, which saves judging each row
            rows = rows if plain else [*held, *filter(is_kept, batch)]
            rows, held = rows[:-FEW], rows[-FEW:]  # the last may be notes
            yield rows if plain else [*cases(rows)]
        notes = self._take_notes(held, blanks, bare)
        yield [*cases(held)]
        self._report(sorted(skipped), "inside")
        self._report(notes, "below")
        end = held[-1][0] if held else 0
        skipped_blank = [line for line in bare if line < end]
        if self._keep_blank:
            self._report_blank([line for line in blanks if line <= end], "read {} as data")
            skipped_blank += [line for line, cells in notes if not any(cells)]
        else:
            skipped_blank += [line for line in blanks if line < end or not notes]
        self._report_blank(skipped_blank, "skipped {}")

    def _take_notes(self, held: list[Row], blanks: list[int], bare: list[int]) -> list[Row]:
        """Remove the footnotes and totals from the last rows, and a lone blank row above them."""
        notes: list[Row] = []
        while len(held) > 1:
            line, cells = held[-1]
            if [held[k][1][0].casefold().removesuffix("imum") for k in (-2, -1)] == ["min", "max"]:
                notes[:0] = [held.pop(), held.pop()][::-1]  # alone, each may be a name
                continue
            note = self._head.is_note(cells) if any(cells) else bool(notes) and blanks == [line]
            if not note or self._head.is_bare_record(cells, self._start, line - 1 in blanks + bare):
                break
            notes.insert(0, held.pop())
        return notes

    def _fitted(self, row: Row) -> Row:
        line, cells = row
        if len(cells) == self.width:
            return row
        short = any(self.names[len(cells) :]) if self._header else len(cells) < self.width
        if short or any(cells[self.width :]):
            raise ValueError(
                f"{self.unit} {line} has {len(cells)} fields, but the table has {self.width}: "
                f"{_preview(cells)}"
            )
        return line, [*cells, *[""] * self.width][: self.width]

    def _report(self, rows: list[Row], where: str) -> None:
        if rows := [row for row in rows if any(row[1])]:
            more = f" and {len(rows) - 1} more" if len(rows) > 1 else ""
            self._notices.append(
                f"skipped {self.unit} {rows[0][0]}{more} {where} the data: {_preview(rows[0][1])}"
            )

    def _report_blank(self, lines: list[int], what: str) -> None:
        if lines:
            count = counted(len(lines), "blank row")
            self._notices.append(f"{what.format(count)}, the first on {self.unit} {min(lines)}")

    def _spells_ticks(self, names: list[str]) -> bool:
        """Tell whether a tick is its column's name, so that a full row equals the header."""
        rows = [cells for _, cells in self._head.rows[self._start :] if cells != names]
        return all(any(row[j : j + 1] == [n] for row in rows) for j, n in enumerate(names) if n)


def transposed(rows: Iterable[Row], unit: str, notices: list[str]) -> Iterator[Row]:
    """Turn a sheet on its side, leaving out titles and notes. Rows are then numbered by field."""
    table, cells_read = [], 0
    for row in rows:
        if any(row[1]):
            table.append(row)
            cells_read += len(row[1])
            limits.check_cells(cells_read)
    width = usual_width(table)
    for end in (0, -1):
        while len(table) > 1 and _is_title(table[end][1], width):
            line, cells = table.pop(end)
            notices.append(f"skipped {unit} {line} outside the data: {_preview(cells)}")
    if sum(not cells[0].strip() for _, cells in table[1:]) < len(table) / 2:  # variables have names
        for line, cells in [row for row in table[1:] if _are_units(row[1])]:
            table.remove((line, cells))
            notices.append(f"skipped {unit} {line}, which is no variable: {_preview(cells)}")
    for line, cells in table:
        if len(cells) != width:
            raise ValueError(f"{unit} {line} has {len(cells)} fields, but the table has {width}")
    return enumerate(map(list, zip(*(cells for _, cells in table), strict=True)), start=1)


def _is_title(cells: list[str], width: int) -> bool:
    texts = filled(cells)
    key = key_of(texts[-1]) if texts else None
    wordy = isinstance(key, str) and len(key) > 1 and not opposites_of([key])
    return wordy and (len(cells) < width or len(texts) < min(3, width / 2))


def _are_units(cells: list[str]) -> bool:
    """Tell a line that has no name, or is called "unit", and holds neither numbers nor answers."""
    keys = (key for key in map(key_of, cells) if key is not None)
    unnamed = cells[0].strip().casefold() in ("", "unit", "units")
    return unnamed and not any(isinstance(key, float) or is_graded(key) for key in keys)


def _preview(cells: list[str]) -> str:
    text = ", ".join(filled(cells[:40]))
    return repr(text if len(text) <= 60 else text[:57] + "...")
