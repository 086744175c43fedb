"""From the bytes of a text file to numbered rows of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any

from mnlearn.common.text import code_page, encoding_of
from mnlearn.data import limits
from mnlearn.data.tables.options import TableOptions, find_columns
from mnlearn.data.thresholds import FEW

Row = tuple[int, list[str]]  # a line number, counted from 1, and the line's cells

_SAMPLE = 1 << 20  # bytes from which the encoding and the separator are found
_RANK_COST = 0.02  # of a separator's score for each place down its list: enough to settle ties
_SEPARATORS = ["\t", ";", "|", ",", " ", ":", "~", "^"]  # " " is any run of spaces and tabs
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "whitespace": " ", r"\s+": " "}
_BADLY_SPLIT = re.compile(r"[\t;|]|\d +(?!\d{3}\b|\d+:)[-+]?\d|,\S")
_DECIMAL = re.compile(r"\s*[-+]?\d+,\d+\s*")


def text_format(
    stream: IO[bytes], size: int, options: TableOptions, notices: list[str]
) -> tuple[str, str]:
    """Return the separator and encoding of a delimited file, which is `size` bytes long on disk."""
    sep, encoding = options.sep, options.encoding
    head = stream.read(_SAMPLE)
    stream.seek(0)
    if not head.strip():
        raise ValueError("the file is empty")
    if not encoding and (encoding := encoding_of(head)) == code_page():
        notices.append(f"the text was read as {encoding}; if names look wrong, use --encoding")
    if not encoding:
        raise ValueError(
            "this is not text, nor a workbook, SPSS, Stata, Parquet or npy; "
            "if it is text, name its encoding with --encoding"
        )
    try:
        sample = head.decode(encoding, errors="ignore")
    except LookupError:
        raise ValueError(f"unknown encoding {encoding!r}") from None
    lines = list(islice(filter(str.strip, io.StringIO(sample, newline=None)), 100))
    if sep:
        sep = _SEPARATOR_NAMES.get(sep, sep)
    elif declared := re.match(r'\ufeff?"?sep=([^"\r\n])', sample, re.IGNORECASE):  # as for Excel
        sep = declared[1]
    elif options.baskets:  # their lines differ in length, and their items may hold spaces
        sep = max("\t;|,", key=lambda mark: sum(mark in line for line in lines))
        sep = sep if sep in sample else " "
    else:
        sep = max(_SEPARATORS, key=lambda mark: _score(lines, mark, options.split))
        tabs, spaces = ({len(line.split(mark)) for line in lines} for mark in ("\t", None))
        sep = "\t" if sep == " " and len(tabs - {1}) == len(tabs) == 1 < len(spaces) else sep
    if len(sep) != 1 or sep in '"\r\n':
        raise ValueError(f"the separator must be one character, 'tab' or 'space', not {sep!r}")
    cells = len(sample.split()) if sep == " " else sample.count(sep)
    limits.check_cells(cells * size / len(head))
    return sep, encoding


def text_rows(
    stream: IO[bytes], size: int, options: TableOptions, notices: list[str]
) -> Iterator[Row]:
    """Yield the rows of a delimited file, which is `size` bytes long on disk."""
    sep, encoding = text_format(stream, size, options, notices)
    line = 1
    try:
        with io.TextIOWrapper(stream, encoding, newline=None) as text:
            reader = _split(chain.from_iterable(_blocks(text)), sep, strict=True)
            for row in reader:
                yield line, row
                line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line} cannot be split; check its quotes ({error})") from None
    except UnicodeError:
        raise ValueError(
            f"the text is not {encoding} from about line {line}; name its encoding with --encoding"
        ) from None


def _blocks(text: IO[str]) -> Iterator[IO[str]]:
    """Yield runs of whole lines, less byte-order marks and the end mark of DOS."""
    while start := text.read(io.DEFAULT_BUFFER_SIZE):
        rest = text.readline(limits.MAX_LINE)
        if len(start.rpartition("\n")[2]) + len(rest) >= limits.MAX_LINE:
            raise ValueError(f"a line is longer than the limit of {limits.MAX_LINE:,} characters")
        block = (start + rest).removeprefix("\ufeff").replace("\n\ufeff", "\n")
        yield io.StringIO(block.removesuffix("\x1a"))


def _split(lines: Iterable[str], sep: str, strict: bool) -> Any:
    if sep == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    return csv.reader(lines, delimiter=sep, skipinitialspace=True, strict=strict)


def _score(lines: list[str], sep: str, lists: Any) -> float:
    """Score a separator by how many lines it splits alike, into cells that look like one value.

    A cell that still holds the separator was quoted. The cells of the columns that hold `lists` may
    have more marks than their lines, so a mark that sets such a name apart comes first.
    """
    if not any(mark in line for mark in (" \t" if sep == " " else sep) for line in lines):
        return 0.0
    try:
        rows = list(_split((line[:100_000] for line in lines), sep, strict=False))
    except csv.Error:
        return 0.0
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0.0
    cells = Counter(chain.from_iterable(row[:200] for row in rows))
    clean = sum(count for cell, count in cells.items() if _is_one_value(cell.replace(sep, "_")))
    score = (max(widths.values()) + widths.total()) / len(rows) * clean / cells.total()
    names = [cell.strip() for row in rows[:FEW] if row[1:] for cell in row]
    named = sep in "\t;|," and bool(find_columns(lists, names, None))
    return score * (1 - _RANK_COST * _SEPARATORS.index(sep)) + 2 * named


def _is_one_value(cell: str) -> bool:
    return not _BADLY_SPLIT.search(cell) or bool(_DECIMAL.fullmatch(cell))
