"""From a source's columns to spins: which are variables, and what their values mean."""

import shlex
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mnlearn.common.types import Floats
from mnlearn.common.wording import counted
from mnlearn.data import guesses, limits
from mnlearn.data.binary import BinaryData
from mnlearn.data.coding import check_unique, encode
from mnlearn.data.levels import (
    Column,
    choose_levels,
    high_keys,
    is_binary,
    key_of,
    listing,
    unquoted,
)
from mnlearn.data.tables import long, recoding
from mnlearn.data.tables.base import Source
from mnlearn.data.tables.lists import split_advice
from mnlearn.data.tables.options import TableOptions, as_list, find_columns
from mnlearn.data.tables.recoding import Coded
from mnlearn.data.tables.totals import without_totals
from mnlearn.data.wordings import is_low


class Table(NamedTuple):
    """A table as it was read. `aside` holds the columns of each flag, row for row with `data`."""

    data: BinaryData
    aside: dict[str, pd.DataFrame]
    notices: list[str]
    persons: pd.Index | None  # of a long table


def assemble(source: Source, options: TableOptions, notices: list[str]) -> Table:
    """Load the columns that the options ask for, and code them."""
    names = _complete(source.names)
    roles = {
        flag: find_columns(item, names, f"for --{flag}") for flag, item in options.aside.items()
    }
    apart = sorted(set().union(*roles.values()))
    chosen = _choose(source, names, options, apart)
    coder = _Coder(source, names, options, notices)
    loaded = zip(apart + chosen, source.load(apart + chosen), strict=True)
    columns, remaining = without_totals(
        ((j, replace(column, name=names[j])) for j, column in loaded),
        apart,
        coder.rules if options.columns is None else chosen,
        notices,
    )
    held = dict(next(columns) for _ in apart)
    weights = _weights([held[j] for j in roles.pop("weights", ())])
    for j, column in columns:
        coder.add(j, column, weights)
    coded = coder.finish()
    kept = tuple(names[j] for j in chosen if names[j] in coded)
    spins, levels = zip(*(coded.pop(name) for name in kept), strict=True)
    data = encode(BinaryData(np.column_stack(spins), kept, None, levels), weights)
    if empty := int((~data.spins.any(axis=1)).sum()):
        notices.append(f"every variable is blank or missing in {counted(empty, 'row')}")

    if roles.get("by"):  # to tell whether the groups hold the same people
        held |= coder.labels
        roles["labels"] = list(coder.labels)
    rows: Any = slice(None) if weights is None else weights > 0
    aside = {
        flag: pd.DataFrame(
            {
                names[j]: recoding.plain_values(held[j], options, coder.rules.get(j))[rows]
                for j in found
            }
        )
        for flag, found in roles.items()
        if found
    }
    covariates = (recoding.apply_codes(held[j], options) for j in roles.get("covariates", ()))
    notices += guesses.codes_notice([odd for c in covariates for odd in guesses.odd_values(c)])
    index = source.index if source.index is None or remaining is None else source.index[remaining]
    return Table(data, aside, notices, index)


class _Coder:
    """Takes the columns one by one, so that measurements need not all be in memory at once."""

    def __init__(
        self, source: Source, names: list[Hashable], options: TableOptions, notices: list[str]
    ) -> None:
        self.rules, self._threshold = recoding.binarize_rules(options.binarize, names)
        self.labels: dict[int, Column] = {}  # the row labels, kept if there are groups
        self._source, self._options, self._notices = source, options, notices
        self._maybe_long = len(names) <= long.WIDEST and not options.reshaped
        self._coded: dict[Hashable, Coded] = {}
        self._plain: list[Column] = []  # coded together, since each may follow the others
        self._seen: list[Column] = []
        self._left_out: list[Hashable] = []
        self._suspects: list[guesses.Suspect] = []
        self._filled: list[Hashable] = []

    def add(self, j: int, raw: Column, weights: Floats | None) -> None:
        """Take the column at position `j` of the source."""
        headers, threshold = self._source.names, self._threshold
        edge = any(headers) or j == len(headers) - 1
        if headers[j] == "" and edge and all(value == "" for value in raw.values):
            return  # a margin, or the trace of a separator at the end of each line
        if self._maybe_long and j not in self.rules:
            self._seen.append(raw)
        column = recoding.apply_codes(raw, self._options)
        indexes = j in self._source.row_labels and self._options.columns is None
        measured = threshold is not None and not (headers[j] == "" and any(headers))
        if j in self.rules:
            self._split(column, self.rules[j], weights)
        elif indexes or recoding.is_identifier(column, headers[j], j == 0, measured):
            if advice := split_advice(raw):
                raise ValueError(advice)
            self._left_out.append(j + 1 if headers[j] == "" else headers[j])
            if self._options.aside.get("by"):
                self.labels[j] = raw
        elif threshold is not None and recoding.is_measurement(column, threshold):
            self._split(column, threshold, weights)
        else:
            labelled = column.labelled()
            self._plain.append(labelled if is_binary(labelled) else column)
            if self._options.blank is not None and len(raw.counts) > 1 and _has_empty(raw):
                self._filled.append(raw.name)

    def finish(self) -> dict[Hashable, Coded]:
        """Code the two-valued columns, tell of every guess, and return all columns by name."""
        plain, notices = self._plain, self._notices
        faulty = [column for column in plain if not is_binary(column)]
        words = any(isinstance(key, str) for column in plain for key in column.counts)
        named = any(column.name in self._left_out for column in self._seen)
        advice = long.long_advice(self._seen) if self._seen and (faulty or words or named) else None
        if faulty:
            lists = next(filter(None, map(split_advice, faulty)), None)
            raise ValueError(lists or advice or recoding.explain_not_binary(faulty))
        if not plain and not self._coded:
            raise ValueError("no binary column is left")
        if self._left_out:
            notices.append(f"left out as row labels: column {listing(self._left_out)}")
        levels = choose_levels(plain)
        self._suspects += guesses.odd_levels(plain, self._options.blank)
        notices += [advice] if advice else []
        notices += self._blank_notice()
        notices += self._unsplit_notice()
        notices += guesses.alphabet_notice(plain, levels)
        notices += guesses.labels_notice(plain, levels)
        notices += guesses.codes_notice(self._suspects)
        for pair in levels:
            column = plain.pop(0)  # to free its memory
            self._coded[column.name] = column.spins(high_keys(column, pair) or ()), pair
        return self._coded

    def _split(self, column: Column, rule: Any, weights: Floats | None) -> None:
        self._coded[column.name] = recoding.split(column, rule, weights)
        listed = set(map(key_of, as_list(rule))) if isinstance(rule, list | tuple | set) else ()
        self._suspects += (odd for odd in guesses.odd_values(column) if odd[1] not in listed)

    def _blank_notice(self) -> Iterator[str]:
        """Tell where empty cells may mean "absent", or may not; refuse a table of only ticks."""
        if self._filled:
            yield (
                f"empty cells were read as {self._options.blank!r} also in columns that have two "
                f"values of their own: {listing(self._filled)}"
            )
        if self._options.blank is not None:
            return
        columns = [column for column in self._plain if column.counts]
        gaps = any(column.counts.total() < len(column.codes) for column in self._plain)
        single = [column for column in columns if len(column.counts) == 1]
        if gaps and single and len(single) == len(columns) and not self._coded:
            raise ValueError(
                f"no column has two values: in {single[0].name!r}, "
                f"{single[0].first(single[0].counts)} and no cell holds anything else; "
                "if an empty cell means absent, use --blank 0"
            )
        if ticks := [c.name for c in single if _has_empty(c) and not is_low(*c.counts)]:
            yield (
                f"one value and empty cells, which were read as missing, fill {listing(ticks)}; "
                "if an empty cell means absent, use --blank 0"
            )

    def _unsplit_notice(self) -> Iterator[str]:
        """Name the two-valued columns that the table's threshold would have made constant."""
        names = [
            column.name
            for column in self._plain
            if all(isinstance(key, float) for key in column.counts)
            and len(column.counts) == 2
            and set(column.counts) not in ({0.0, 1.0}, {-1.0, 1.0})
        ]
        if names and isinstance(self._threshold, Real):
            rule = shlex.quote(f"{names[0]}={self._threshold:g}")
            yield (
                f"not split at {self._threshold:g}, having two values already: {listing(names)}; "
                f"to split one all the same, use --binarize {rule}"
            )


def _has_empty(column: Column) -> bool:
    cells = zip(column.values, column.frequencies, strict=True)
    return any(count and recoding.is_empty(value) for value, count in cells)


def _weights(columns: list[Column]) -> Floats | None:
    if len(columns) > 1:
        raise ValueError(f"--weights takes one column, not {listing(c.name for c in columns)}")
    return recoding.read_weights(columns[0]) if columns else None


def _complete(headers: Sequence[Hashable]) -> list[Hashable]:
    """Call unnamed columns x1, x2, ... by their position, and write accents in one way."""
    names = [unquoted(header) if isinstance(header, str) else header for header in headers]
    taken = set(names)
    for j in (j for j, name in enumerate(names) if name == ""):
        names[j] = f"x{j + 1}"
        while names[j] in taken:
            names[j] = f"{names[j]}_"
    return names


def _choose(
    source: Source, names: list[Hashable], options: TableOptions, apart: list[int]
) -> list[int]:
    """Return the positions of the columns that the user wants as variables."""
    picked: Sequence[int] = range(len(names))
    if options.columns is not None:
        picked = find_columns(options.columns, names, "to pick", source.wholes)
    dropped = {*find_columns(options.drop, names, "to drop", source.wholes), *apart}
    chosen = [j for j in picked if j not in dropped]
    if not chosen:
        raise ValueError("no column is left")
    limits.check_variables(len(chosen), not (options.transpose or options.reshaped))
    check_unique([names[j] for j in chosen])
    return chosen
