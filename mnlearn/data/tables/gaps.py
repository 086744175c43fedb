"""The codes and empty cells that the user explains for some columns alone."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from mnlearn.data.levels import Column, key_of
from mnlearn.data.tables.base import Source
from mnlearn.data.tables.options import TableOptions, as_list, by_pattern, find_columns


def with_own_gaps(source: Source, options: TableOptions) -> Source:
    """Apply the entries of `missing` and `blank` that name columns."""

    def entries(flag: str) -> list[tuple[set[int], Any]]:
        given = by_pattern(getattr(options, flag))
        purpose = None if options.several else f"for --{flag}"
        named = (pattern for pattern in given if pattern is not None)
        return [(set(find_columns(p, source.names, purpose)), given[p]) for p in named]

    codes, blanks = entries("missing"), entries("blank")

    def load(chosen: list[int]) -> Iterator[Column]:
        for j, column in zip(chosen, source.load(chosen), strict=True):
            for blank in (value for columns, value in blanks if j in columns):
                column = column.filled("missing" if key_of(blank) is None else blank)
            yield column.without([c for own, each in codes if j in own for c in as_list(each)])

    return replace(source, load=load) if codes or blanks else source
