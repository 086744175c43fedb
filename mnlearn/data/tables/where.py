"""Only the rows that hold certain values."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from mnlearn.common.types import Mask
from mnlearn.common.wording import listing
from mnlearn.data.cells.column import Column
from mnlearn.data.cells.keys import Key, key_of
from mnlearn.data.cells.opposites import opposites_of
from mnlearn.data.faults import Faults
from mnlearn.data.tables.base import Kept, Source
from mnlearn.data.tables.options import TableOptions, as_list, find_columns


def filtered(source: Source, options: TableOptions, notices: list[str]) -> Source:
    """Return the source less the rows in which a column of `where` holds none of its values."""
    names, where = source.names, options.where or {}
    tests = [
        (j, v) for name, v in where.items() for j in find_columns([name], names, "for --where")
    ]
    tested = list(dict.fromkeys(j for j, _ in tests))

    def load(chosen: list[int]) -> Iterator[Column]:
        rest = iter(source.load(tested + [j for j in chosen if j not in tested]))
        held = {j: replace(next(rest), name=names[j]) for j in tested}
        held |= {j: held[j].with_valid(map(key_of, as_list(v))) for j, v in tests}
        kept = np.logical_and.reduce([_holds(held[j], v, source.kept) for j, v in tests])
        if not options.several:
            found_in([source.kept])
        if not len(rows := np.flatnonzero(kept)):
            raise ValueError("no row meets every condition of --where")
        notices.append(f"--where kept {len(rows):,} of {len(kept):,} rows")
        for j in chosen:
            yield (held[j] if j in held else next(rest)).take(rows)
        next(rest, None)  # a source gives its notices once it is read to the end

    return replace(source, load=load)


def found_in(tables: Iterable[Kept]) -> dict[Hashable, list[object]]:
    """Return the values that any table held. A word that none did may be misspelt."""
    found, faults = defaultdict[Hashable, Counter[object]](Counter), Faults()
    for name, own in (pair for kept in tables for pair in kept.items()):
        found[name].update(own)
    for name, counts in found.items():
        if words := [v for v, held in counts.items() if not held and _is_word(v)]:
            faults.add(f"column {name!r} never holds {listing(words)}; correct that in --where")
    faults.check()
    return {name: [*+own] for name, own in found.items()}


def _is_word(value: object) -> bool:
    """Tell a label from a number or a date, of which a range may have gaps."""
    return isinstance(key := key_of(value), str) and any(map(str.isalpha, key))


def _holds(column: Column, values: Any, kept: Kept) -> Mask:
    """Mark the rows with one of the values, as a code, a label or a synonym; None is a gap.

    Text with commas lists several, unless the column holds it whole. `kept` tells which it has.
    """
    found, given = dict[object, set[Key | None]](), as_list(values) or [None]
    for value in given:
        several = isinstance(value, str) and not _keys(column, value)
        found |= {part: _keys(column, part) for part in (value.split(",") if several else [value])}
    if not (wanted := set().union(*found.values())):
        held = (column.labels.get(key, column.spelling({key})) for key in [*column.counts][:7])
        raise ValueError(
            f"column {column.name!r} never holds {listing(given)}, but {listing(held)}"
        )
    kept[column.name] = {value: bool(keys) for value, keys in found.items()}
    return np.array([key in wanted for key in column.keys])[column.codes]


def _keys(column: Column, value: object) -> set[Key | None]:
    """Return the column's keys that mean a value."""
    wanted = column.named([value])
    for side in opposites_of({*column.counts, *(k for k in wanted if k is not None)}) or ():
        wanted |= side if side & wanted else set()
    wanted.add(f"{key_of(value)} 00:00:00")  # a workbook's dates have a time
    return wanted & {key for key, n in zip(column.keys, column.frequencies, strict=True) if n}
