"""From a source's columns to the typed table: which are variables, and what the others are."""

import shlex
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mnlearn.common.types import Floats
from mnlearn.common.wording import counted
from mnlearn.data import limits
from mnlearn.data.binary import BinaryData
from mnlearn.data.coding import check_unique, encode
from mnlearn.data.kinds import has_order, is_id_name, is_numeric, label_kind, variable_of
from mnlearn.data.levels import Column, is_binary, key_of, listing, opposites_of
from mnlearn.data.sum_scores import sum_scores
from mnlearn.data.tables import exports, long, splitting
from mnlearn.data.tables.base import Source
from mnlearn.data.tables.lists import split_advice
from mnlearn.data.tables.options import TableOptions, as_list, find_columns
from mnlearn.data.totals import without_totals
from mnlearn.data.typist import Typist
from mnlearn.data.variables import Kind, Variable, coded_data

_NAMING = ("cluster", "paired")  # the roles of identifiers
_LABELS, _TOO_MANY = " as row labels: column", ", with more than {} values:"
_FEW_PEOPLE = 30
_REPEATING = 0.9  # an identifier repeats if it has no more different values than this, for each row


class Table(NamedTuple):
    """A table as it was read.

    `aside` holds typed columns row for row with `data`: those of each flag; under "identifier",
    one that was left out and repeats; and under "labels" all identifiers, to pair groups by.
    """

    data: BinaryData
    aside: dict[str, pd.DataFrame]
    notices: list[str]
    persons: pd.Index | None  # of a long table


def assemble(source: Source, options: TableOptions, notices: list[str]) -> Table:
    """Load the columns that the options ask for, and type them."""
    names = source.names
    roles = {
        flag: find_columns(item, names, f"for --{flag}") for flag, item in options.aside.items()
    }
    apart = sorted(set().union(*roles.values()))
    sorter = _Sorter(source, options, notices)
    chosen = _choose(source, options, apart)
    check_unique([names[j] for j in chosen if j not in sorter.bookkeeping])
    loaded = zip(apart + chosen, source.load(apart + chosen), strict=True)
    columns, remaining = without_totals(
        ((j, replace(column, name=names[j])) for j, column in loaded),
        {*apart, *sorter.bookkeeping},
        sorter.rules if options.columns is None else chosen,
        notices,
    )
    held = dict(next(columns) for _ in apart)
    weights = sorter.weights([held[j] for j in roles.pop("weights", ())])
    aside = {flag: [sorter.aside(j, held[j], flag) for j in found] for flag, found in roles.items()}
    for j, column in columns:
        sorter.add(j, column, weights)
    variables = sorter.finish(weights)
    kept = [variables.pop(names[j]) for j in chosen if names[j] in variables]
    data = encode(coded_data(kept), weights)
    if empty := int((~data.spins.any(axis=1)).sum()):
        notices.append(f"every variable is blank or missing in {counted(empty, 'row')}")

    index = source.index if source.index is None or remaining is None else source.index[remaining]
    identifiers = labels = sorter.identifiers()
    if isinstance(index, pd.MultiIndex):
        identifiers = [Column.of(index.names[0], index.get_level_values(0), str), *identifiers]
    repeating = [c for c in identifiers if len(c.counts) <= _REPEATING * c.counts.total()]
    aside["identifier"] = [variable_of(c, Kind.IDENTIFIER) for c in repeating[:1]]
    aside["labels"] = [variable_of(c, Kind.IDENTIFIER) for c in labels]
    rows: Any = slice(None) if weights is None else weights > 0
    frames = {
        flag: pd.DataFrame({variable.name: variable.cells()[rows] for variable in found})
        for flag, found in aside.items()
        if found
    }
    return Table(data, frames, notices, index)


class _Sorter:
    """Takes the columns one by one, so that measurements need not all be in memory at once."""

    def __init__(self, source: Source, options: TableOptions, notices: list[str]) -> None:
        self._source, self._options, self._notices = source, options, notices
        names, orders = source.names, (options.order or {}).items()
        self.rules, self._threshold = splitting.binarize_rules(options.binarize, names)
        self._orders = {
            j: as_list(v) for k, v in orders for j in find_columns(k, names, "to order")
        }
        self._filters = find_columns(list(options.where or ()), names, None)
        picks = [p for item in map(str, as_list(options.columns)) for p in (item, *item.split(","))]
        self._named = set(find_columns([p for p in picks if "*" not in p], names, None))
        self.bookkeeping = exports.bookkeeping(names) - {*self.rules, *self._orders, *self._named}
        # A value that a rule lists is an answer, whatever it looks like.
        lists = [options.valid, *self._orders.values()]
        lists += [rule for rule in self.rules.values() if not isinstance(rule, Real)]
        valid = {key_of(value) for each in lists for value in as_list(each)}
        self._typist = Typist(notices, options.gaps, valid, options.blank)
        self._left_out: dict[str, list[Hashable]] = defaultdict(list)  # by the reason
        self._labels: list[Column] = []
        self._leading: Column | None = None  # numbers that may be identifiers or measurements
        self._seen: list[Column] = []  # of a table that may be long

    def weights(self, columns: list[Column]) -> Floats | None:
        """Return the weights of the rows: 0 where one is marked as missing."""
        if not columns:
            return None
        column, *others = columns
        if others:
            raise ValueError(f"--weights takes one column, not {listing(c.name for c in columns)}")
        column = self._typist.set_aside(column)
        splitting.require_numbers(column, "to give weights")
        numbers = [np.nan if key is None else key for key in column.filled(np.inf).keys]
        weights: Floats = np.array(numbers, dtype=float)[column.codes]
        if (invalid := np.isinf(weights) | (weights < 0)).any():
            row = int(invalid.argmax())
            raise ValueError(
                f"weights must be numbers from 0 up, but in column {column.name!r} "
                f"{column.place(row)} holds {column.values[column.codes[row]]!r}"
            )
        if lacking := int(np.isnan(weights).sum()):
            self._notices.append(f"left out {counted(lacking, 'row')} whose weight is missing")
        return np.nan_to_num(weights)

    def aside(self, j: int, raw: Column, flag: str) -> Variable:
        """Type the column at position `j`, which a flag takes out of the network."""
        if j in self.rules:
            return splitting.split(self._typist.set_aside(raw), self.rules[j])
        return self._typist.aside(raw, Kind.IDENTIFIER if flag in _NAMING else None)

    def add(self, j: int, raw: Column, weights: Floats | None) -> None:
        """Take the column at position `j` of the source."""
        headers, typist, threshold = self._source.headers, self._typist, self._threshold
        most = self._options.most_levels or np.inf
        edge = any(headers) or j == len(headers) - 1
        if headers[j] == "" and edge and all(value == "" for value in raw.values):
            return  # a margin, or the trace of a separator at the end of each line
        if j in self._filters and len(raw.counts) < 2:
            return
        if j not in self._filters and j not in self.rules:
            exports.check_status(raw, j in self.bookkeeping)
        if j in self.rules:
            self._add_split(typist.answered(raw), self.rules[j], weights)
        elif j in self._orders:
            typist.add_ordered(raw, self._orders[j])
        elif not raw.typed and (reason := self._reason_to_leave(j, raw)):
            self._left_out[reason].append(j + 1 if headers[j] == "" else raw.name)
        elif len((column := typist.answered(raw)).counts) > most and not is_binary(column):
            self._left_out[_TOO_MANY].append(column.name)
            typist.strays.look(column)
        elif threshold is not None and splitting.is_measurement(self._filled(column), threshold):
            self._add_split(column, threshold, weights)
        else:
            typist.add(column)

    def _reason_to_leave(self, j: int, raw: Column) -> str | None:
        """Say why a column is no variable, if it is none."""
        headers, options = self._source.headers, self._options
        if j in self.bookkeeping:
            return ", as the survey tool's own unless --columns names them:"
        if len(headers) <= long.WIDEST and not options.reshaped:
            self._seen.append(raw)
        measured = self._threshold is not None and not (headers[j] == "" and any(headers))
        kind = label_kind(raw, headers[j], j == 0, measured)
        guessed = kind is Kind.IDENTIFIER and is_numeric(raw) and not is_id_name(raw.name)
        if j in self._source.row_labels and options.columns is None:
            kind, guessed = kind or Kind.IDENTIFIER, False
        if kind is None or (j in self._named and (guessed or kind is Kind.REMARK)):
            return None
        if options.most_levels is None:
            if advice := split_advice(raw):
                raise ValueError(advice)
            if guessed and headers[j] != "" and _may_be_measured(raw):
                self._leading = raw
        self._labels += [raw] * (kind is Kind.IDENTIFIER)
        return " as free text, unless --columns names it:" if kind is Kind.REMARK else _LABELS

    def identifiers(self) -> list[Column]:
        """Return the columns that were left out and may name persons."""
        return [c for c in self._labels if is_id_name(c.name) or self._options.aside.get("by")]

    def finish(self, weights: Floats | None) -> dict[Hashable, Variable]:
        """Tell of what was left out, and return the variables by name."""
        typist, left_out = self._typist, self._left_out
        if self._leading is not None and typist.excess:
            typist.add(typist.answered(self._leading))
            left_out[_LABELS].remove(self._leading.name)
            self._labels = [c for c in self._labels if c is not self._leading]
        self._check_shape()
        self._tell_unsplit()
        if not (variables := typist.finish(left_out[_TOO_MANY], weights)):
            raise ValueError("no variable is left")
        named = {self._source.names[j] for j in self._named}
        scores = [name for name in sum_scores(variables) if name not in named]
        left_out[", as sums or means of other columns, unless --columns names them:"] = scores
        for reason, names in left_out.items():
            why = reason.format(self._options.most_levels)
            self._notices += [f"left out{why} {listing(names, 200)}"] * bool(names)
        return {variable.name: variable for variable in variables if variable.name not in scores}

    def _check_shape(self) -> None:
        """Name the option for a table that looks long, or whose cells list options."""
        typist = self._typist
        faulty = [column for column in typist.excess if not has_order(column)]
        if shape := next(filter(None, map(split_advice, faulty)), None):
            others = f". In no known order: {listing((c.name for c in faulty), 200)}"
            raise ValueError(shape + others * (len(faulty) > 1))
        words = any(isinstance(key, str) for column in typist.pairs for key in column.counts)
        suspect = self._seen and (typist.excess or words or self._left_out[_LABELS])
        unasked = faulty or self._options.columns is None
        if suspect and unasked and (advice := long.long_advice(self._seen)):
            raise ValueError(advice + "; if not, pick the variables with --columns" * (not faulty))

    def _filled(self, column: Column) -> Column:
        return column if self._options.blank is None else column.filled(self._options.blank)

    def _add_split(self, column: Column, rule: Any, weights: Floats | None) -> None:
        column = self._filled(column)
        self._typist.add_split(column, splitting.split(column, rule, weights))

    def _tell_unsplit(self) -> None:
        """Name the two-valued columns that the table's threshold would have made constant."""
        numeric = [c for c in self._typist.pairs if len(c.counts) == 2 and is_numeric(c)]
        names = [c.name for c in numeric if not opposites_of(c.counts)]
        if names and isinstance(self._threshold, Real):
            rule = shlex.quote(f"{names[0]}={self._threshold:g}")
            self._notices.append(
                f"not split at {self._threshold:g}, having two values already: {listing(names)}; "
                f"to split one all the same, use --binarize {rule}"
            )


def _may_be_measured(column: Column) -> bool:
    """Tell whether numbers that nearly all differ are no series, nor codes of one width."""
    if label_kind(column, column.name, first=False, measured=True):
        return False
    widths, rows = {len(f"{key:.0f}") for key in column.counts}, column.counts.total()
    by_chance = rows < _FEW_PEOPLE and max(widths) < 4  # as ages or heights
    return len(widths) > 1 or len(column.counts) < rows or by_chance


def _choose(source: Source, options: TableOptions, apart: list[int]) -> list[int]:
    """Return the positions of the columns that the user wants as variables."""
    names, picked = source.names, list(range(len(source.names)))
    if options.columns is not None:
        picked = find_columns(options.columns, names, "to pick", source.wholes)
        picked += [] if options.reshaped else exports.form_statuses(names, set(picked))
    dropped = {*find_columns(options.drop, names, "to drop", source.wholes), *apart}
    if not (chosen := [j for j in dict.fromkeys(picked) if j not in dropped]):
        raise ValueError("no column is left")
    limits.check_variables(len(chosen), not (options.transpose or options.reshaped))
    return chosen
