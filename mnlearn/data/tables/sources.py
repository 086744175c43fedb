"""Every file format, and tables in memory, behind one interface: names, then chosen columns."""

import bz2
import gzip
import io
import lzma
import math
import os
import re
import struct
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, count, islice
from operator import itemgetter
from typing import IO, Any

import numpy as np
import pandas as pd
from pandas.api.types import is_scalar

from mnlearn.data import limits
from mnlearn.data.cells.column import Column
from mnlearn.data.coding import as_table, columns_of
from mnlearn.data.tables.base import Source
from mnlearn.data.tables.baskets import from_baskets, look_like_baskets
from mnlearn.data.tables.delimited import Row, text_format, text_rows
from mnlearn.data.tables.labelled import labelled_source
from mnlearn.data.tables.layout import Layout, transposed
from mnlearn.data.tables.lists import text_of
from mnlearn.data.tables.options import TableOptions, as_list
from mnlearn.data.tables.parquet import parquet_source
from mnlearn.data.tables.workbooks import sheet_rows
from mnlearn.data.thresholds import SAMPLE

_COMPRESSED: dict[bytes, Any] = {b"\x1f\x8b": gzip, rb"BZh\d1AY": bz2, b"\xfd7zXZ\0": lzma}
_WORKBOOK = b"PK\x03\x04|\xd0\xcf\x11\xe0"
_LABELLED = {rb"\$FL[23]@": "SPSS", rb"<stata_dta>|[h-s][\x01\x02]\x01": "Stata"}
_FOREIGN = {
    rb"RD[XAB][23]\n|[XB]\n\0\0\0|A\n[23]\n\d+\n\d+\n": (
        'an R data file; in R, export the table with write.csv(x, "table.csv", row.names = FALSE)'
    ),
    rb"MATLAB \d\.\d MAT-file|# Created by Octave": (
        "a MATLAB or Octave file; export the table with writetable(T, 'table.csv'), "
        "or a matrix with csvwrite('table.csv', X)"
    ),
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB": "a SAS file; export it as CSV",
    rb"\x89HDF\r\n|ARROW1\0": "an HDF5 or Feather file; save the table as Parquet or CSV",
}


@contextmanager
def open_source(origin: Any, options: TableOptions, notices: list[str]) -> Iterator[Source]:
    """Open a path, a file object or a table in memory. The format is told by the content."""
    if not isinstance(origin, str | os.PathLike) and not hasattr(origin, "read"):
        if options.baskets:
            lists = origin.to_numpy() if isinstance(origin, pd.DataFrame) else origin
            rows = enumerate(([*map(text_of, as_list(items))] for items in lists), start=1)
            yield from_baskets(rows, "row", options, notices)
        else:
            yield _from_memory(origin, options.transpose)
        return
    with ExitStack() as stack:
        stream: Any = origin
        if not hasattr(origin, "read"):
            stream = stack.enter_context(open(os.path.expanduser(origin), "rb"))
        if stream is origin or not stream.seekable():
            content = stream.read()
            stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
        try:
            with _from_stream(stream, options, notices) as source:
                yield source
        except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile) as error:
            raise ValueError(f"the file is damaged or cut short ({error})") from None


@contextmanager
def _from_stream(stream: IO[bytes], options: TableOptions, notices: list[str]) -> Iterator[Source]:
    stream, size = _unpacked(stream)
    if source := _from_typed(stream, options, notices):
        if options.baskets:
            raise ValueError("--baskets reads text and workbooks; for this file, use --long")
        yield source
        return
    rows, unit = _rows(stream, size, options, notices)
    if options.baskets:
        yield from_baskets(rows, unit, options, notices)
        return
    head = list(islice(rows, SAMPLE))
    try:
        yield _from_rows(chain(head, rows), unit, options, notices)
    except ValueError as error:
        if options.reshaped or options.rules or not look_like_baskets(head):
            raise
        raise ValueError(
            f"the {unit}s look like baskets that each list their items; if so, read them with "
            f"--baskets. As a table, they are refused: {error}"
        ) from None


def file_rows(
    path: str | os.PathLike[str],
    options: TableOptions | None = None,
    notices: list[str] | None = None,
) -> list[Row]:
    """Return the rows of a small text file or workbook as they stand, less the blank ones."""
    with open(os.path.expanduser(path), "rb") as stream:
        if _starts(stream, b"|".join([*_LABELLED, b"PAR1"])):
            raise ValueError("save this table as text, such as CSV, or as a workbook")
        said = [] if notices is None else notices
        rows, _ = _rows(*_unpacked(stream), options or TableOptions(), said)
        return [(line, [*map(str.strip, row)]) for line, row in rows if "".join(row).strip()]


def file_format(path: str | os.PathLike[str], options: TableOptions) -> tuple[str, str] | None:
    """Return the separator and encoding with which `file_rows` reads; None for a workbook."""
    with open(os.path.expanduser(path), "rb") as packed:
        stream, size = _unpacked(packed)
        return None if _starts(stream, _WORKBOOK) else text_format(stream, size, options, [])


def _unpacked(stream: IO[bytes]) -> tuple[IO[bytes], int]:
    """Return the file's content, and its size on disk."""
    size = stream.seek(0, os.SEEK_END)
    for magic, module in _COMPRESSED.items():
        if _starts(stream, magic):
            stream = module.open(stream)
    return stream, size


def _rows(
    stream: IO[bytes], size: int, options: TableOptions, notices: list[str]
) -> tuple[Iterator[Row], str]:
    if _starts(stream, _WORKBOOK):
        return iter(sheet_rows(stream, options.sheet, notices)), "row"
    return text_rows(stream, size, options, notices), "line"


def _from_typed(stream: IO[bytes], options: TableOptions, notices: list[str]) -> Source | None:
    """Open a file that stores its columns with their types; None for text and workbooks."""
    for magic, what in _FOREIGN.items():
        if _starts(stream, magic):
            raise ValueError(f"this is {what}")
    for magic, program in _LABELLED.items():
        if _starts(stream, magic):
            if options.transpose:
                raise ValueError(f"{program} keeps its variables in columns; leave out --transpose")
            return labelled_source(stream, program, options.encoding, notices)
    if _starts(stream, b"PAR1"):
        source = parquet_source(stream, notices)  # refuses a vast file
        return _from_memory(pd.read_parquet(stream), True) if options.transpose else source
    return _from_npy(stream, options.transpose) if _starts(stream, b"\x93NUMPY") else None


def _starts(stream: IO[bytes], magic: bytes) -> bool:
    stream.seek(0)
    start = stream.read(32)
    stream.seek(0)
    return bool(re.match(magic, start))


def _from_memory(X: Any, transpose: bool) -> Source:
    table, names = as_table(X)
    limits.check_cells(math.prod(table.shape))
    table = X if isinstance(X, pd.DataFrame) else table
    if transpose:
        if isinstance(table, pd.DataFrame):
            labels = table.iloc[:, 0]
            if pd.api.types.is_string_dtype(labels) and labels.is_unique:
                table = table.set_index(names[0])
        table, names = as_table(table.T)

    def first(j: int) -> list[str]:
        cells = list(table.iloc[:SAMPLE, j]) if isinstance(table, pd.DataFrame) else []
        return [str(c) * pd.notna(c) for c in cells] if all(map(is_scalar, cells)) else []

    return Source(names, lambda chosen: columns_of(table, names, chosen), first=first)


def _from_npy(stream: IO[bytes], transpose: bool) -> Source:
    npy = np.lib.format
    old = npy.read_magic(stream) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(stream)
    if dtype.hasobject:
        raise ValueError("this array holds pickled objects; save it as numbers or strings")
    limits.check_cells(math.prod(shape))
    stream.seek(0)
    source = _from_memory(npy.read_array(stream, allow_pickle=False), transpose)
    return source if dtype.names else replace(source, headers=[""] * len(source.names))


def _from_rows(rows: Iterable[Row], unit: str, options: TableOptions, notices: list[str]) -> Source:
    if options.transpose:
        rows, unit = transposed(rows, unit, notices), "field"
    layout = Layout(rows, options, unit, notices)
    if layout.width < 2 and options.split is None:
        remedy = "sheet with --sheet" if unit == "row" else "separator with --sep"
        raise ValueError(f"found only one column; if there are more, name the {remedy}")
    load = partial(_gather, layout)
    return Source(layout.names, load, first=lambda j: [row[j] for row in layout.first])


def _gather(layout: Layout, chosen: list[int]) -> Iterator[Column]:
    """Read the body in batches, keeping of each cell only an index into its column's values."""
    lines, whole = array("L"), chosen == list(range(layout.width))
    pick = itemgetter(*chosen) if chosen[1:] else itemgetter(slice(chosen[0], chosen[0] + 1))
    indices: list[dict[str, int]] = [defaultdict(count().__next__) for _ in chosen]
    codes = [array("B") for _ in chosen]
    for batch in filter(None, layout.body()):
        lines.fromlist([line for line, _ in batch])
        rows = [cells if whole else pick(cells) for _, cells in batch]
        for k, cells in enumerate(zip(*rows, strict=True)):
            found = itemgetter(*cells)(indices[k])  # a lone cell gives no tuple
            if len(indices[k]) >= 256 ** codes[k].itemsize:
                codes[k] = array(np.min_scalar_type(len(indices[k])).char, codes[k])
            form = f"{len(rows)}{codes[k].typecode}"
            codes[k].frombytes(struct.pack(form, *(found if rows[1:] else [found])))
        limits.check_cells(len(lines) * layout.width)
        if sum(map(len, indices)) > limits.MAX_DIFFERENT_VALUES:
            raise ValueError(
                f"the columns hold more than the limit of {limits.MAX_DIFFERENT_VALUES:,} "
                "different values; drop or binarise the measurements first"
            )
    if not lines:
        raise ValueError("the file has a header but no data rows")
    for j in chosen:
        values, own = list(indices.pop(0)), np.asarray(codes.pop(0))
        yield Column(layout.names[j], values, own, lambda row: f"{layout.unit} {lines[row]}")
