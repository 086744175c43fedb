"""Which of a sheet's first rows name its columns, and where its data starts."""

from itertools import islice, zip_longest

from mnlearn.data.cells.keys import key_of, shape_of
from mnlearn.data.tables.delimited import Row
from mnlearn.data.tables.first_rows import FirstRows, filled
from mnlearn.data.tables.options import TableOptions, as_list

_NO_NAME = {"Response", "Open-Ended Response"}  # SurveyMonkey's, below a question of one column


def find_header(
    head: FirstRows, options: TableOptions, unit: str, notices: list[str]
) -> tuple[list[Row], int]:
    """Return the rows of the header, and the position in `head.rows` of the first data row."""
    if options.header_lines:
        return _given_header(head, options.header_lines, unit, notices)
    start = _first_data_row(head)
    full = [k for k in range(start) if len(filled(head.rows[k][1])) > len(head.used) / 2]
    candidates = [k for k in full if any(key_of(cell) is not None for cell in head.rows[k][1])]
    # The cells of these shapes vary too much to tell a header by, but the user has named it.
    named = set(",".join(map(str, as_list(options.long or options.split))).casefold().split(","))
    naming = (
        k for k, (_, row) in enumerate(head.rows) if named & {*map(str.casefold, filled(row))}
    )
    for k in islice(naming, int(any(named))):
        candidates, start = [k], max(start, k + 1)

    def header_score(k: int) -> tuple[object, ...]:
        """Prefer many different names, then a line that touches the data, then words."""
        line, cells = head.rows[k]
        names = _uncommented(cells, head.width)
        different = len(set(filled(names[len(names) >= head.width :])))  # a label needs none
        words = any(isinstance(key_of(cell), str) for cell in names[1:])
        joined = not any(line < blank < head.rows[start - 1][0] for blank, _ in head.blanks)
        fits = len(set(filled(names))) <= head.width
        return fits, min(different, head.width - 1), joined, words, not cells[0].startswith("#"), -k

    best = max(candidates, key=header_score, default=None)
    rows = [] if best is None else [best]
    if best is None or not _names_all(head, head.rows[best][1]):
        uppers = range(start) if best is None else range(max(best - 1, 0), best + 1)
        rows = next(([k, k + 1] for k in uppers if _is_pair(head, k, start)), rows)
    if options.header is None or not rows:
        start = min(full, default=start)
        while start and head.is_bare_record(head.rows[start - 1][1], start, set_off=True):
            start -= 1
        return [], start
    start = max(start, rows[-1] + 1)
    while start - 1 > rows[-1] and _may_be_data(head, start - 1, head.rows[rows[-1]][1]):
        start -= 1
    return [head.rows[k] for k in rows], start


def _given_header(
    head: FirstRows, lines: list[int], unit: str, notices: list[str]
) -> tuple[list[Row], int]:
    position = {line: k for k, (line, _) in enumerate(head.rows)}
    for line in set(lines) - set(position):
        raise ValueError(f"{unit} {line} cannot be the header: it is empty or absent")
    k = position[lines[-1]]
    if len(lines) == 1 and not _names_all(head, head.rows[k][1]) and _is_pair(head, k, k + 1):
        notices.append(
            f"{unit} {head.rows[k + 1][0]} was read as data, but looks like a second header "
            f"row; if so, use --header {lines[0]},{head.rows[k + 1][0]}"
        )
    return [head.rows[position[line]] for line in lines], k + 1


def _names_all(head: FirstRows, cells: list[str]) -> bool:
    """Tell whether each column has a name of its own; the first, a label, needs none."""
    names = [cell for j in head.used for cell in cells[j : j + 1]]
    return all(names[1:]) and len(set(names)) == len(names)


def _is_pair(head: FirstRows, k: int, start: int) -> bool:
    """Tell whether rows k and k + 1 name the columns together. `start` looks like data."""
    if k + 1 == len(head.rows) or min(len(filled(cells)) for _, cells in head.rows[k : k + 2]) < 2:
        return False
    upper, lower = head.rows[k][1], head.rows[k + 1][1]
    if len(lower) != head.width or not _names_all(head, _joined(upper, lower)):
        return False
    if k + 1 < start:
        return True
    words = not any(isinstance(key_of(cell), float) for cell in lower)
    labels = head.label_columns(k + 2)
    return words and (head.votes(lower)[1] > 1 or any(not lower[j] for j in labels))


def _first_data_row(head: FirstRows) -> int:
    for position, (_, cells) in enumerate(head.rows):
        like, unlike = head.votes(head.less_ticks(cells) if _names_all(head, cells) else cells)
        words = any(isinstance(head.key(cell), str) for cell in cells)
        data = like >= max(1, unlike + words) and len(cells) > head.width / 2
        if data and not head.numbers_columns(cells):
            return position
    return next(k for k, row in enumerate(head.rows) if len(row[1]) == head.width) + 1


def _may_be_data(head: FirstRows, k: int, names: list[str]) -> bool:
    """Tell whether row k is data. A line of questions may repeat some of the `names`."""
    cells, below = head.rows[k][1], head.rows[k + 1 :]
    like, unlike = head.votes([c * (names[j : j + 1] != [c]) for j, c in enumerate(cells)])
    if (like and 4 * like >= unlike) or any(isinstance(head.key(cell), float) for cell in cells):
        return True
    labels = {shape_of(row[0]) for _, row in below[:3]} - {cells[0]}
    if any(cells[1:]) and shape_of(cells[0]) in labels and len(cells) == head.width:
        return True
    if len(cells) != head.width or not unlike or head.blank_is_data:
        return len(cells) == head.width and not unlike
    # Its values may be rare, and yet leave most columns with two.
    rows = [row for _, row in below if len(row) == head.width and all(row)]
    fitting = sum(len(set(column)) <= 2 for column in zip(cells, *rows, strict=True))
    return len(rows) > len(below) / 2 and fitting >= max(2, head.width - 1)


def name_columns(head: FirstRows, header: list[Row], unit: str, notices: list[str]) -> list[str]:
    """Return the header's cells, with "" for each column that has none."""
    if not header:
        return [""] * head.width
    rows = [_uncommented(cells, head.width) for _, cells in header]
    names = [" ".join(cell.split()) for cell in (_joined(*rows) if rows[1:] else rows[0])]
    if rows[1:]:
        lines = " and ".join(str(line) for line, _ in header)
        notices.append(f"the names are joined from {unit}s {lines}")
    first = [cells[0] for cells in head.sample]
    if len(names) == head.width - 1 and len(set(first)) == len(first) > 2:
        return ["", *names]  # R's write.table gives its row names no header
    while len(names) > head.width and not names[-1]:
        names.pop()
    if len(names) > head.width or any(any(cells[len(names) :]) for cells in head.sample):
        raise ValueError(
            f"the header on {unit} {header[0][0]} has {len(names)} fields, but the "
            f"rows have {head.width}; correct it, or use --header or --sep"
        )
    return names + [""] * (head.width - len(names))


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    """Join two header rows. An upper cell spans the empty ones to its right."""
    names, group = [], ""
    for top, bottom in zip_longest(upper, lower, fillvalue=""):
        group = top.strip() or (group if bottom.strip() else "")
        own = "" if group and bottom in _NO_NAME else bottom
        names.append(" - ".join(filled([group, own])))
    return names


def _uncommented(cells: list[str], width: int) -> list[str]:
    """Drop the "# " with which numpy.savetxt starts a header."""
    if cells[0] == "#" and len(cells) > width:
        return cells[1:]
    return [cells[0].removeprefix("# "), *cells[1:]]
