"""The codes and empty cells that the user explains for some columns alone."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from mnlearn.data.cells.column import Column
from mnlearn.data.cells.keys import key_of
from mnlearn.data.tables.base import Source
from mnlearn.data.tables.options import TableOptions, as_list, by_pattern, find_columns


def with_own_gaps(source: Source, options: TableOptions, done: Sequence[Hashable] = ()) -> Source:
    """Apply the entries of `missing` and `blank` that name columns, but none of those `done`."""

    def entries(flag: str) -> list[tuple[set[int], Any]]:
        given = by_pattern(getattr(options, flag))
        named = (p for p in given if p is not None)
        found = ((set(find_columns(p, source.names, None)), given[p]) for p in named)
        return [({j for j in own if source.names[j] not in done}, value) for own, value in found]

    codes, blanks = entries("missing"), entries("blank")

    def load(chosen: list[int]) -> Iterator[Column]:
        for j, column in zip(chosen, source.load(chosen), strict=True):
            for blank in (value for columns, value in blanks if j in columns):
                column = column.filled("missing" if key_of(blank) is None else blank)
            yield column.without([c for own, each in codes if j in own for c in as_list(each)])

    return replace(source, load=load) if codes or blanks else source


def check_named(options: TableOptions, names: Sequence[Hashable]) -> None:
    """Refuse the entries of `missing` and `blank` that match none of these columns."""
    for flag in "missing", "blank":
        find_columns(by_pattern(getattr(options, flag)).keys() - {None}, names, f"for --{flag}")
