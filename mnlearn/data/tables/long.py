"""Long tables: a line for each person and item, with or without a value."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from mnlearn.common.types import Indices
from mnlearn.common.wording import counted, listing
from mnlearn.data import limits
from mnlearn.data.cells.column import Column
from mnlearn.data.cells.keys import key_of
from mnlearn.data.cells.opposites import opposites_of
from mnlearn.data.cells.scales import is_graded
from mnlearn.data.faults import argument
from mnlearn.data.labels import is_id_name
from mnlearn.data.levels import is_binary
from mnlearn.data.tables.base import Source
from mnlearn.data.tables.lists import folded, indicator, text_of
from mnlearn.data.tables.options import TableOptions, as_list, find_columns
from mnlearn.data.thresholds import FEW, is_most

WIDEST = 12  # columns: a wider table is not examined for being long
_LINES_EACH = 1.25  # at least, on average, for a column to name persons and not lines


def widened(source: Source, options: TableOptions, notices: list[str]) -> Source:
    """Return the table with a row for each person and a column for each item.

    Columns that are set aside come along. A person has a row for each value of the one for "by".
    """
    names = source.names
    who, what, value = _roles(options.long, names)
    aside = {flag: find_columns(wanted, names, None) for flag, wanted in options.aside.items()}
    who += [j for j in aside.get("by", ()) if j not in (*who, what, *value)]
    carried = sorted(set().union(*aside.values()) - {what, *value})
    used = sorted({*who, what, *value, *carried})
    columns = dict(zip(used, source.load(used), strict=True))
    if unused := [name for j, name in enumerate(source.headers) if j not in used and name != ""]:
        notices.append(f"left out, as --long does not name them: column {listing(unused)}")

    person, index = _persons([columns[j] for j in who])
    item, items = _items(columns[what].labelled())
    limits.check_cells(len(index) * min(len(items), limits.MAX_VARIABLES))
    lines = np.flatnonzero(item >= 0)
    if unnamed := len(item) - len(lines):
        first = columns[what].place(int(item.argmin()))
        notices.append(f"no item is named on {counted(unnamed, 'line')}, such as {first}")
    cells = item[lines] * len(index) + person[lines]
    values = columns[value[0]] if value else None
    if values is None:
        kept = lines[np.unique(cells, return_index=True)[1]]
    else:
        advice = "correct one, or if they are separate occasions use --long PERSON+OCCASION,..."
        kept = _agreed(values, lines, cells, options, "person and item", advice)
    if repeats := len(lines) - len(kept):
        notices.append(f"a person and item repeat on {counted(repeats, 'line')}; each counts once")
    starts = np.searchsorted(item[kept], np.arange(len(items) + 1))
    if values is not None and options.blank is None and len(kept) < len(index) * len(items):
        notices.append(
            f"{counted(len(index) * len(items) - len(kept), 'pair')} of person and item with no "
            "line read as missing; if no line means absent, use --blank 0"
        )

    def place(row: int) -> str:
        return f"the row of {index[row]!r}"

    def spread(column: Column, name: Hashable, own: Indices) -> Column:
        part = column.take(own)
        codes = np.full(len(index), len(part.values), np.min_scalar_type(len(part.values)))
        codes[person[own]] = part.codes

        def where(row: int) -> str:
            found = own[person[own] == row]
            return column.place(int(found[0])) if len(found) else place(row)

        return replace(
            part, name=name, values=[*part.values, None], codes=codes, place=where, typed=None
        )

    def load(chosen: list[int]) -> Iterator[Column]:
        for k in chosen:
            if k >= len(items):
                column = columns[carried[k - len(items)]]
                advice = "a column that is set aside needs one value for each person"
                own = _agreed(column, np.arange(len(person)), person, options, "person", advice)
                yield spread(column, column.name, own)
            elif values is None:
                yield indicator(
                    items[k], person[kept[starts[k] : starts[k + 1]]], len(index), place
                )
            else:
                yield spread(values, items[k], kept[starts[k] : starts[k + 1]])

    headers = [*items, *(names[j] for j in carried)]
    listed = np.bincount(person[kept]) if values is None else None
    return Source(headers, load, index=index, kept=source.kept, listed=listed)


def long_advice(columns: Sequence[Column]) -> str | None:
    """Say how to read these columns if two, a person and an item, together tell the lines apart."""
    rows = len(columns[0].codes)
    repeating = [c for c in columns if 2 <= len(c.values) <= rows / _LINES_EACH]
    # Items are likelier to be words than numbers, and fewer than the persons.
    repeating.sort(key=lambda c: (is_id_name(c.name), _is_numeric(c), len(c.values)))
    persons = [column for column in repeating if not is_binary(column)]
    for item, person in product(filter(partial(_may_be_items, len(columns)), repeating), persons):
        possible = len(item.values) * len(person.values)
        if item is person or not (len(columns) == 2 or is_most(possible, rows)):
            continue
        pairs = _pairs(person, item)
        if len(columns) > 2 and not is_most(pairs, rows):
            continue
        rest = [c for c in columns if c is not person and c is not item]
        varying = [column for column in rest if _varies(column, person)]
        worded = not _is_numeric(item) and not is_binary(item)  # and so no variable anyway
        if len(varying) <= 2 and (worded or (pairs == rows and _names(person))):
            value = sorted(varying, key=lambda c: len(c.values))[:1] or rest[: len(rest) == 1]
            names = argument(column.name for column in (person, item, *value))
            return (
                f"this looks like a long table, with a line for each {person.name!r} and "
                f"{item.name!r}; if so, read it with --long {names}"
            )
    return None


def _varies(column: Column, person: Column) -> bool:
    """Tell whether a column changes within persons, and does not just number or date the lines."""
    measured = any(isinstance(key, float) and key % 1 for key in column.counts)
    return _pairs(person, column) > max(len(person.values), 0 if measured else len(column.values))


def _may_be_items(width: int, column: Column) -> bool:
    """Tell whether a column's values may name questions, and are no answers."""
    if _is_numeric(column):
        return not is_binary(column)
    answers = opposites_of(column.counts) or all(map(is_graded, column.counts))
    return not answers and (width <= 3 or not is_binary(column))


def _names(column: Column) -> bool:
    """Tell whether the column's values are likelier to be persons than measurements."""
    regular = np.ptp(column.frequencies) == 0 and len(column.codes) > FEW
    return regular or is_id_name(column.name) or not _is_numeric(column)


def _is_numeric(column: Column) -> bool:
    return 2 * len(column.words) < len(column.counts)


def _pairs(a: Column, b: Column) -> int:
    return len(pd.unique(a.codes.astype(np.int64) * len(b.values) + b.codes))


def _roles(long: Any, names: Sequence[Hashable]) -> tuple[list[int], int, list[int]]:
    """Return the positions of the person's columns, of the item, and of the value if any."""
    parts: list[Any] = long.split(",") if isinstance(long, str) else as_list(long)
    if len(parts) in (2, 3):
        joined = isinstance(parts[0], str) and parts[0] not in names
        parts[0] = parts[0].split("+") if joined else parts[0]
        who, what, *value = (find_columns(part, names, "for --long") for part in parts)
        found = [j for positions in (what, *value) for j in positions]
        if who and len(found) == len(parts) - 1 == len(set(found) - set(who)):
            return who, found[0], found[1:]
    raise ValueError(
        f"--long takes different columns as PERSON,ITEM or PERSON,ITEM,VALUE, not {long!r}"
    )


def _persons(columns: list[Column]) -> tuple[Indices, pd.Index]:
    """Number the persons in the natural order of their names, whatever the order of the lines."""
    parts = []
    for column in columns:
        texts = [text_of(value) for value in column.values]
        if column is columns[0] and (unnamed := (np.array(texts) == "")[column.codes]).any():
            where = column.place(int(unnamed.argmax()))
            raise ValueError(f"{where} has no {column.name!r}; in a long table each line needs one")
        spellings = dict(zip(texts, column.values, strict=True))
        order = sorted(spellings, key=_natural)
        names = [text if isinstance(spellings[text], str) else spellings[text] for text in order]
        parts.append(
            (pd.Index(order).get_indexer(texts)[column.codes], pd.Index(names, name=column.name))
        )
    shape = [len(names) for _, names in parts]
    cells, person = np.unique(
        np.ravel_multi_index([r for r, _ in parts], shape), return_inverse=True
    )
    ranks = np.unravel_index(cells, shape)
    levels = [names[rank] for (_, names), rank in zip(parts, ranks, strict=True)]
    return person, levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels)


def _natural(text: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), text), text


def _items(column: Column) -> tuple[Indices, list[str]]:
    """Number the items as they first occur, case aside; a line without one gets -1."""
    spellings: dict[str, str] = {}
    for code in pd.unique(column.codes).tolist():
        if key_of(text := text_of(column.values[code])) is not None:
            spellings.setdefault(folded(text), text)
    number = {key: k for k, key in enumerate(spellings)}
    numbers = np.array([number.get(folded(text_of(value)), -1) for value in column.values])
    return numbers[column.codes], list(spellings.values())


def _agreed(
    column: Column, lines: Indices, cells: Indices, options: TableOptions, same: str, advice: str
) -> Indices:
    """Return a line for each different cell, in order: one with a value, which all must share."""
    keys = column.without(options.gaps).keys
    if pair := opposites_of({key for key in keys if key is not None}):
        keys = [None if key is None else float(key in pair[1]) for key in keys]
    meanings = pd.factorize(np.array(keys, dtype=object))[0][column.codes[lines]]
    order = np.lexsort((meanings < 0, cells))
    lines, meanings, repeat = lines[order], meanings[order], np.diff(cells[order]) == 0
    clash = repeat & (meanings[1:] >= 0) & (np.diff(meanings) != 0)
    if clash.any():
        a, b = (
            f"{column.place(line)} holds {column.values[column.codes[line]]!r}"
            for line in lines[clash.argmax() :][:2].tolist()
        )
        raise ValueError(f"in column {column.name!r}, {a} but {b} for the same {same}; {advice}")
    return lines[np.r_[True, ~repeat][: len(lines)]]
