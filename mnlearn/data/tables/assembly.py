"""From a source's columns to the typed table: which are variables, and what the others are."""

import shlex
from collections.abc import Hashable, Sequence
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
from mnlearn.data.levels import Column, is_binary, key_of, listing, unquoted
from mnlearn.data.sum_scores import sum_scores
from mnlearn.data.tables import exports, long, splitting
from mnlearn.data.tables.base import Source
from mnlearn.data.tables.lists import split_advice
from mnlearn.data.tables.options import TableOptions, as_list, find_columns
from mnlearn.data.totals import without_totals
from mnlearn.data.typist import Typist
from mnlearn.data.variables import Kind, Variable, coded_data

_NAMING = ("cluster", "paired")  # the roles of identifiers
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
    names = _complete(source.names)
    roles = {
        flag: find_columns(item, names, f"for --{flag}") for flag, item in options.aside.items()
    }
    apart = sorted(set().union(*roles.values()))
    sorter = _Sorter(source, names, options, notices)
    chosen = _choose(source, names, options, apart)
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
    identifiers = sorter.identifiers
    if isinstance(index, pd.MultiIndex):
        identifiers = [Column.of(index.names[0], index.get_level_values(0), str), *identifiers]
    repeating = [c for c in identifiers if len(c.counts) <= _REPEATING * c.counts.total()]
    aside["identifier"] = [variable_of(c, Kind.IDENTIFIER) for c in repeating[:1]]
    aside["labels"] = [variable_of(c, Kind.IDENTIFIER) for c in sorter.identifiers]
    rows: Any = slice(None) if weights is None else weights > 0
    frames = {
        flag: pd.DataFrame({variable.name: variable.cells()[rows] for variable in found})
        for flag, found in aside.items()
        if found
    }
    return Table(data, frames, notices, index)


class _Sorter:
    """Takes the columns one by one, so that measurements need not all be in memory at once."""

    def __init__(
        self, source: Source, names: list[Hashable], options: TableOptions, notices: list[str]
    ) -> None:
        self.rules, self._threshold = splitting.binarize_rules(options.binarize, names)
        self._orders = {
            j: as_list(levels)
            for key, levels in (options.order or {}).items()
            for j in find_columns(key, names, "to order")
        }
        picks = ",".join(map(str, as_list(options.columns))).casefold()
        self._picked = {n for n in names if f",{n},".casefold() in f",{picks},".replace(", ", ",")}
        asked = {*self.rules, *self._orders}
        self.bookkeeping = {
            j for j in exports.bookkeeping(names) - asked if names[j] not in self._picked
        }
        self._leading: Column | None = None  # numbers that may be identifiers or measurements
        self.identifiers: list[Column] = []
        self._source, self._options, self._notices = source, options, notices
        # A value that a rule lists is an answer, whatever it looks like.
        listed = [
            v for rule in self.rules.values() if not isinstance(rule, Real) for v in as_list(rule)
        ]
        listed += [level for levels in self._orders.values() for level in levels]
        valid = set(map(key_of, as_list(options.valid) + listed))
        self._typist = Typist(notices, options.gaps, valid, options.blank)
        self._filters = find_columns(list(options.where or ()), names, None)
        self._maybe_long = len(names) <= long.WIDEST and not options.reshaped
        self._seen: list[Column] = []
        self._labels: list[Hashable] = []
        self._remarks: list[Hashable] = []
        self._tools: list[Hashable] = []
        self._too_many: list[Hashable] = []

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
        headers, options, threshold = self._source.names, self._options, self._threshold
        edge = any(headers) or j == len(headers) - 1
        if headers[j] == "" and edge and all(value == "" for value in raw.values):
            return  # a margin, or the trace of a separator at the end of each line
        if j in self._filters and len(raw.counts) < 2:
            return
        if j not in self._filters and j not in self.rules:
            exports.check_status(raw, j in self.bookkeeping)
        if j in self.bookkeeping and not raw.typed:
            self._tools.append(raw.name)
            return
        if j in self.rules:
            self._add_split(self._typist.answered(raw), self.rules[j], weights)
            return
        if j in self._orders:
            self._typist.add_ordered(raw, self._orders[j])
            return
        if self._maybe_long and not raw.typed:
            self._seen.append(raw)
        indexes = j in self._source.row_labels and options.columns is None
        measured = threshold is not None and not (headers[j] == "" and any(headers))
        kind = None if raw.typed else label_kind(raw, headers[j], j == 0, measured)
        if kind is Kind.IDENTIFIER and is_numeric(raw) and not is_id_name(raw.name) and not indexes:
            if raw.name in self._picked:
                kind = None
            elif headers[j] != "" and _may_be_measured(raw) and options.most_levels is None:
                self._leading = raw
        if kind is Kind.REMARK and raw.name in self._picked:
            kind = None
        if kind or indexes:
            if options.most_levels is None and (advice := split_advice(raw)):
                raise ValueError(advice)
            (self._remarks if kind is Kind.REMARK else self._labels).append(
                j + 1 if headers[j] == "" else headers[j]
            )
            if kind in (Kind.IDENTIFIER, None) and (
                is_id_name(raw.name) or options.aside.get("by")
            ):
                self.identifiers.append(raw)
            return
        column = self._typist.answered(raw)
        if len(column.counts) > (options.most_levels or np.inf) and not is_binary(column):
            self._too_many.append(column.name)
            self._typist.strays.look(column)
        elif threshold is not None and splitting.is_measurement(self._filled(column), threshold):
            self._add_split(column, threshold, weights)
        else:
            self._typist.add(column)

    def finish(self, weights: Floats | None) -> dict[Hashable, Variable]:
        """Tell of what was left out, and return the variables by name."""
        typist, notices = self._typist, self._notices
        if self._leading is not None and typist.excess:
            typist.add(typist.answered(self._leading))
            self._labels.remove(self._leading.name)
            self.identifiers = [c for c in self.identifiers if c is not self._leading]
        faulty = [column for column in typist.excess if not has_order(column)]
        words = any(isinstance(key, str) for column in typist.pairs for key in column.counts)
        named = any(column.name in self._labels for column in self._seen)
        suspect = self._seen and (typist.excess or words or named)
        advice = long.long_advice(self._seen) if suspect else None
        if shape := next(filter(None, map(split_advice, faulty)), None):
            others = f". In no known order: {listing((c.name for c in faulty), 200)}"
            raise ValueError(shape + others * (len(faulty) > 1))
        if advice and (faulty or (typist.excess and self._options.columns is None)):
            raise ValueError(advice + "; if not, pick the variables with --columns" * (not faulty))
        left_out = {
            " as row labels: column": self._labels,
            " as free text, unless --columns names it:": self._remarks,
            ", as the survey tool's own unless --columns names them:": self._tools,
            f", with more than {self._options.most_levels} values:": self._too_many,
        }
        notices += [f"left out{why} {listing(each, 200)}" for why, each in left_out.items() if each]
        notices += [advice] if advice else []
        self._tell_unsplit()
        if not (variables := typist.finish(self._too_many, weights)):
            raise ValueError("no variable is left")
        if scores := [name for name in sum_scores(variables) if name not in self._picked]:
            notices.append(
                f"left out, as sums or means of other columns: {listing(scores, 20)}; to keep one, "
                "name it in --columns"
            )
        return {variable.name: variable for variable in variables if variable.name not in scores}

    def _filled(self, column: Column) -> Column:
        return column if self._options.blank is None else column.filled(self._options.blank)

    def _add_split(self, column: Column, rule: Any, weights: Floats | None) -> None:
        column = self._filled(column)
        self._typist.add_split(column, splitting.split(column, rule, weights))

    def _tell_unsplit(self) -> None:
        """Name the two-valued columns that the table's threshold would have made constant."""
        names = [
            column.name
            for column in self._typist.pairs
            if all(isinstance(key, float) for key in column.counts)
            and len(column.counts) == 2
            and set(column.counts) not in ({0.0, 1.0}, {-1.0, 1.0})
        ]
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
    widths = {len(str(key)) for key in column.counts}
    return len(widths) > 1 or len(column.counts) < column.counts.total()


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
    picked = list(range(len(names)))
    if options.columns is not None:
        picked = find_columns(options.columns, names, "to pick", source.wholes)
        statuses = [] if options.reshaped else exports.form_statuses(names, set(picked))
        picked = list(dict.fromkeys(picked + statuses))
    dropped = {*find_columns(options.drop, names, "to drop", source.wholes), *apart}
    chosen = [j for j in picked if j not in dropped]
    if not chosen:
        raise ValueError("no column is left")
    limits.check_variables(len(chosen), not (options.transpose or options.reshaped))
    return chosen
