"""A user's table as cells under names, with the form in which it was saved."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from eda.campaign.notation import Notation
from mnlearn.common.wording import listing
from mnlearn.data.cells.keys import key_of, tidy_name
from mnlearn.data.tables.delimited import Row
from mnlearn.data.tables.options import TableOptions
from mnlearn.data.tables.sources import file_format, file_rows

HEAD = 200  # rows, among which the header is looked for
BLANK = b" \t\r\n\0\xef\xbb\xbf\xff\xfe"  # all that an editor saves of an empty file


@dataclass
class Sheet:
    """The `rows` below the header, each with its line number and a cell for each of `names`.

    A workbook has no `separator`, and an empty file has no names.
    """

    path: Path
    names: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    separator: str | None = ","
    encoding: str = "utf-8"
    newline: str = "\n"
    notation: Notation = field(default_factory=Notation)
    notices: list[str] = field(default_factory=list)
    titled: bool = False  # whether anything stands above the header

    @classmethod
    def read(
        cls,
        path: Path,
        wanted: Collection[str] = (),
        options: TableOptions | None = None,
        decimal: str | None = None,
    ) -> "Sheet":
        """Read a text file or a workbook, whose header is the row with most `wanted` names."""
        sheet, options = cls(path), options or TableOptions()
        content = path.expanduser().read_bytes()
        sheet.newline = "\r\n" if b"\r" in content else "\n"
        try:
            if content.strip(BLANK):
                sheet.separator, sheet.encoding = file_format(path, options) or (None, "utf-8")
                sheet._lay_out(file_rows(path, options, sheet.notices), wanted)
            elif options.sep:
                sheet.separator = {"tab": "\t", "\\t": "\t"}.get(options.sep, options.sep)[0]
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
        columns = [j for name in wanted for j in sheet._columns(name)] or range(len(sheet.names))
        cells = (row[j] for _, row in sheet.rows for j in columns)
        sheet.notation = Notation.of(cells, sheet.separator, decimal)
        return sheet

    def _lay_out(self, rows: list[Row], wanted: Collection[str]) -> None:
        if not rows:
            return
        known, head = {_folded(name) for name in wanted}, [cells for _, cells in rows[:HEAD]]
        width = max(sum(map(bool, cells[1:])) for cells in head)

        def likeness(cells: list[str]) -> tuple[int, bool]:
            return len(known.intersection(map(_folded, cells))), sum(map(bool, cells[1:])) == width

        start = head.index(header := max(head, key=likeness))
        self.titled = start > 0
        self.names, named = [*map(tidy_name, header)], [*filter(None, map(tidy_name, header))]
        for line, cells in rows[start + 1 :]:
            filled = [*filter(None, cells)]
            if filled and tidy_name(filled[0]) == named[0] and [*map(tidy_name, filled)] == named:
                continue  # it came with an appended batch
            if any(cells[len(header) :]):
                raise ValueError(
                    f"{self.unit} {line} has {len(cells)} cells, but the header has "
                    f"{len(header)}; quote the cell that holds a {self.separator!r}, or add a name"
                )
            self.rows.append((line, (cells + [""] * len(header))[: len(header)]))

    @property
    def unit(self) -> str:
        """What the numbers of `rows` count."""
        return "line" if self.separator else "row"

    def places(self, lines: Sequence[int]) -> str:
        """Name some lines, for a message."""
        return f"{self.unit}{'s' * (len(lines) > 1)} {listing(map(str, lines), quote=False)}"

    def _columns(self, name: str) -> list[int]:
        exact = [j for j, own in enumerate(self.names) if own == tidy_name(name)]
        return exact or [j for j, own in enumerate(self.names) if _folded(own) == _folded(name)]

    def __contains__(self, name: str) -> bool:
        return bool(self._columns(name))

    def column(self, name: str) -> int:
        """Return the position of the one column of that name."""
        if len(places := self._columns(name)) > 1:
            raise ValueError(f"{self.path} has {len(places)} columns {name!r}; rename all but one")
        if not places:
            found = listing(filter(None, self.names), most=12)
            raise ValueError(f"{self.path} has no column {name!r}, only {found}")
        return places[0]

    @contextmanager
    def at(self, line: int, name: str | None = None) -> Iterator[None]:
        """Name the place in any error about a row or a cell."""
        try:
            yield
        except ValueError as error:
            column = "" if name is None else f", column {name!r}"
            raise ValueError(f"{self.path}, {self.unit} {line}{column}: {error}") from None

    def holds_all_of(self, other: "Sheet") -> bool:
        """Whether each row of `other` is also one of this table."""

        def contents(sheet: Sheet) -> Counter[tuple[object, ...]]:
            return Counter(
                tuple(key if isinstance(key := key_of(cell), float) else cell for cell in cells)
                for _, cells in sheet.rows
            )

        plain = not other.titled and (other.separator is not None or not other.notices)  # one sheet
        return plain and other.names == self.names and contents(other) <= contents(self)


def _folded(name: str) -> str:
    return tidy_name(name).casefold()
