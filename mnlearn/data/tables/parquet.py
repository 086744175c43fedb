"""Parquet files, read one column at a time."""

from collections.abc import Iterator
from typing import IO, Any

import pandas as pd

from mnlearn.common.wording import listing
from mnlearn.data import limits
from mnlearn.data.cells.column import Column
from mnlearn.data.tables.base import Source


def parquet_source(stream: IO[bytes], notices: list[str]) -> Source:
    """Open a file. Arrow stores the order of categories only for text, in a dictionary page."""
    from pyarrow import parquet

    file = parquet.ParquetFile(stream)
    names, about = file.schema_arrow.names, file.schema_arrow.pandas_metadata or {}
    limits.check_cells(file.metadata.num_rows * len(names))
    ordered = {
        column.get("field_name")
        for column in about.get("columns", [])
        if (column.get("metadata") or {}).get("ordered")
    }

    def load(chosen: list[int]) -> Iterator[Column]:
        lost: list[str] = []
        for name in (names[j] for j in chosen):
            cells = file.read([name], use_threads=False).column(0).to_pandas()
            if isinstance(cells.dtype, pd.CategoricalDtype):
                if cells.cat.ordered and _is_plain(file, name):  # in the order of first appearance
                    cells, lost = cells.cat.as_unordered(), [*lost, name]
            elif name in ordered:
                cells, lost = cells.astype(pd.CategoricalDtype(ordered=True)), [*lost, name]
            yield Column.of(name, cells, lambda row: f"row {row + 1}")
        if lost:
            notices.append(
                f"the file does not store the order of the categories of {listing(lost)}, so their "
                "values decide; to keep another order, save them as text with use_dictionary=True"
            )

    headers = ["" if name.startswith("__index_level_") else name for name in names]
    index = about.get("index_columns", [])
    return Source(headers, load, [j for j, name in enumerate(names) if name in index])


def _is_plain(file: Any, name: str) -> bool:
    groups = map(file.metadata.row_group, range(min(1, file.num_row_groups)))
    chunks = (group.column(j) for group in groups for j in range(group.num_columns))
    return any(chunk.path_in_schema == name and not chunk.has_dictionary_page for chunk in chunks)
