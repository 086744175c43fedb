"""Which of a source's columns are variables, and under which of the user's rules."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from mnlearn.common.types import Floats, Mask
from mnlearn.common.wording import counted, listing
from mnlearn.data import blanks, kinds, labels
from mnlearn.data.cells.column import Column
from mnlearn.data.cells.keys import key_of
from mnlearn.data.cells.opposites import opposites_of
from mnlearn.data.faults import ColumnError, argument
from mnlearn.data.levels import is_binary
from mnlearn.data.tables import declined, exports, long
from mnlearn.data.tables.base import Source
from mnlearn.data.tables.dropouts import without_unseen
from mnlearn.data.tables.lists import longest_list
from mnlearn.data.tables.options import TableOptions, as_list, by_pattern, find_columns
from mnlearn.data.thresholds import FEW, SAMPLE
from mnlearn.data.totals.sum_scores import ROWS, WIDEST, sum_scores
from mnlearn.data.typist import Typist
from mnlearn.data.variables import Variable

_LABELS, _TOO_MANY = " as row labels: column", ", with more than {} values:"


class Sorter:
    """Takes the columns one by one, so that measurements need not all be in memory at once."""

    def __init__(self, source: Source, options: TableOptions, notices: list[str]) -> None:
        self._source, self._options, self._notices = source, options, notices
        names, rules, orders = source.names, options.rules, options.order or {}
        self._threshold = rules.get(None)
        self.rules = {j: rules[k] for k in rules for j in find_columns(k, names, "to binarise")}
        self._orders = {
            j: as_list(orders[k]) for k in orders for j in find_columns(k, names, "to order")
        }
        self._filters = find_columns(list(options.where or ()), names, None)
        picks = [p for item in map(str, as_list(options.columns)) for p in (item, *item.split(","))]
        self._named = set(find_columns([p for p in picks if "*" not in p], names, None))
        self.bookkeeping = exports.bookkeeping(names) - {*self.rules, *self._orders, *self._named}
        # A value that a rule lists is an answer, whatever it looks like.
        lists = [*self._orders.values(), *self.rules.values()]
        valid = options.answers | {key_of(v) for own in lists if isinstance(own, list) for v in own}
        self._typist = Typist(notices, options.gaps, valid, options.filler, source.faults)
        if options.several:  # another file may hold any value
            self._typist.holders = None
        self.identifiers: list[Column] = []
        self._left_out: dict[str, list[Hashable]] = defaultdict(list)  # by the reason
        self._excess: dict[Hashable, float] = {}  # the values of a column beyond `most_levels`
        self._leading: Column | None = None  # numbers that may be identifiers or measurements
        filled = find_columns(by_pattern(options.blank).keys() - {None}, names, None)
        self._boxes = {names[j] for j in filled}  # the columns whose empty cells may become 0
        self._unfinished: Mask | None = None  # the rows that a survey tool marks so
        self._first = 0  # the position of the first column past any margin
        self._unsplit: dict[Hashable, Floats] = {}  # numbers, by which sum scores are found
        self._declining: list[Column] = []  # boxes that may stand for no answer
        self._left_text: list[Column] = []  # as labels, unless their cells list options
        self._seen: list[Column] = []  # of a table that may be long

    def weights(self, columns: list[Column]) -> Floats | None:
        """Return the weights of the rows: 0 where one is marked as missing."""
        if not columns:
            return None
        if columns[1:]:
            raise ValueError(f"--weights takes one column, not {listing(c.name for c in columns)}")
        column = self._typist.aside(columns[0], "weights")
        with self._typist.faults.kept():
            kinds.require_numbers(column, "to give weights")
        weights = column.filled(np.inf).numbers()
        if (invalid := np.isinf(weights) | (weights < 0)).any():
            row = int(invalid.argmax())
            remedy = f"; --blank {argument([column.name], ['NA'])} leaves out rows with none"
            remedy *= bool(column.empty)
            self._typist.faults.add(
                f"weights must be numbers from 0 up, but in column {column.name!r} "
                f"{column.place(row)} holds {column.values[column.codes[row]]!r}{remedy}"
            )
            return None
        if lacking := int(np.isnan(weights).sum()):
            self._notices.append(f"left out {counted(lacking, 'row')} whose weight is missing")
        return np.nan_to_num(weights)

    def aside(self, j: int, raw: Column, flag: str) -> Column:
        """Read the column at position `j`, which a flag takes out of the network."""
        column = self._typist.aside(raw, None if flag in ("cluster", "paired") else "aside")
        if j in self.rules:
            with self._typist.faults.kept():
                column = kinds.column_of(kinds.split(column, self.rules[j]))
        if flag == "by":
            self._typist.groups = column
        return column

    def add(self, j: int, raw: Column, weights: Floats | None) -> None:
        """Take the column at position `j` of the source."""
        headers, typist, blank = self._source.headers, self._typist, self._options.filler
        edge = any(headers) or j == len(headers) - 1
        if headers[j] == "" and edge and all(value == "" for value in raw.values):
            self._first += j == self._first
            return  # a margin, or the trace of a separator at the end of each line
        if j in self._filters and len(raw.counts) < 2:
            return
        if j not in self._filters and j not in self.rules:
            exports.check_status(raw, j in self.bookkeeping)
        if j in self.bookkeeping and raw.name == exports.FINISHED:
            self._unfinished = raw.spins({0.0, "false"}) > 0
        if j in self._source.wholes or blanks.is_marked(blanks.with_written_blanks(raw)):
            self._boxes.add(raw.name)
        asked = j in self.rules or j in self._orders
        if not (asked or raw.typed) and (reason := self._reason_to_leave(j, raw)):
            self._left_out[reason].append(j + 1 if headers[j] == "" else raw.name)
            return
        if not asked and j not in self._named and declined.may_decline(raw, typist):
            self._declining.append(raw)
        order = self._orders.get(j)
        made = j in self._source.wholes or self._source.listed is not None  # its 0 is no code
        known = raw if order is None else replace(raw, known=tuple(order))
        column = typist.answered(known, () if made else None)
        full = column if blank is None else column.filled(blank)
        most = self._options.most_levels or np.inf
        if j in self.rules:
            self._split(full, self.rules[j], weights)
        elif order is not None:
            column = full if key_of(blank) in map(key_of, order) else column
            typist.add(column, kinds.in_order(column, order))
        elif len(column.counts) > most and not is_binary(column):
            self._left_out[_TOO_MANY].append(column.name)
            self._excess[column.name] = len(column.counts) - most
            typist.strays.look(column)
        elif self._threshold is not None and kinds.is_measurement(full, self._threshold):
            self._split(full, self._threshold, weights)
        else:
            typist.add(column)

    def _split(self, column: Column, rule: Any, weights: Floats | None) -> None:
        try:
            variable = kinds.split(column, rule, weights)
        except ColumnError:
            self._typist.look(column)  # since its numbers may hold codes as well
            raise
        self._typist.add(column, variable)
        if len(self._unsplit) < WIDEST and kinds.is_numeric(column):
            self._unsplit[column.name] = column.numbers(ROWS)

    def _reason_to_leave(self, j: int, raw: Column) -> str | None:
        """Say why a column is no variable, if it is none."""
        headers, options = self._source.headers, self._options
        if j in self.bookkeeping:
            return ", as the survey tool's own unless --columns names them:"
        if len(headers) <= long.WIDEST and not options.reshaped:
            self._seen.append(raw)
        # Less will do for the first column, unless the table is full of measurements.
        first = j == self._first and (
            self._threshold is None or (headers[j] == "" and any(headers))
        )
        kind = labels.label_kind(raw, headers[j], j == self._first)
        leading = kind is None and first and labels.are_distinct(raw)
        if j in self._source.row_labels and options.columns is None:
            kind, leading = kind or "identifier", False
        kind = "identifier" if leading else kind
        guessed = kind == "identifier" and kinds.is_numeric(raw) and not labels.is_id_name(raw.name)
        if kind is None or (j in self._named and (guessed or kind == "remark")):
            return None
        if options.most_levels is None:
            self._left_text.append(raw)
            if leading and headers[j] != "" and not labels.are_codes(raw):
                self._leading = raw
        self.identifiers += [raw] * (kind == "identifier")
        return " as free text, unless --columns names it:" if kind == "remark" else _LABELS

    def finish(self, weights: Floats | None) -> dict[Hashable, Variable]:
        """Tell of what was left out, and return the variables by name."""
        typist, left_out = self._typist, self._left_out
        if self._leading is not None and not all(map(is_binary, typist.columns)):
            typist.add(typist.answered(self._leading))
            left_out[_LABELS].remove(self._leading.name)
            self.identifiers.remove(self._leading)
        elif self._leading is not None:
            self._notices.append(
                f"if {self._leading.name!r} is a measurement, name it in --columns"
            )
        declined.apply(self._declining, typist)
        self._check_shape()
        self._tell_unsplit()
        if not (variables := typist.finish(self._excess, weights)):
            raise ValueError("no variable is left")
        named = {self._source.names[j] for j in (*self._named, *self.rules)}
        scores = [n for n in sum_scores([*variables.values()], self._unsplit) if n not in named]
        left_out[", as sums or means of other columns, unless --columns names them:"] = scores
        for reason, names in left_out.items():
            why = reason.format(self._options.most_levels)
            self._notices += [f"left out{why} {listing(names, SAMPLE)}"] * bool(names)
        return self._as_seen({n: variable for n, variable in variables.items() if n not in scores})

    def _as_seen(self, variables: dict[Hashable, Variable]) -> dict[Hashable, Variable]:
        """Take back the zeros of unseen boxes. Only a survey tool's mark overrides `blank`."""
        source = self._source
        questions = {
            name: (source.wholes.get(j) or str(name).rpartition("_")[0] or name,)
            for j, name in enumerate(source.names)
            if name in self._boxes and name in variables and variables[name].codes.max() == 1
        }
        if not questions or (self._unfinished is None and self._options.blank is not None):
            return variables
        ordered = [variables[name] for name in source.names if name in variables]
        found = without_unseen(ordered, questions, self._unfinished, self._notices)
        return {variable.name: variable for variable in found}

    def _check_shape(self) -> None:
        """Name the option for a table that looks long, or whose cells list options."""
        columns = self._typist.columns
        faulty = [c for c in columns if not is_binary(c) and not kinds.has_order(c)]
        commas = (c for c in columns if any("," in str(value) for value in c.values[:FEW]))
        suspects = [*self._left_text, *faulty, *filter(kinds.is_numeric, commas)]
        if lists := {c: example for c in suspects if (example := longest_list(c))}:
            self._typist.columns = [column for column in columns if column not in lists]
            (first, example), names = next(iter(lists.items())), argument(c.name for c in lists)
            message = (
                f"the cells of column {first.name!r} list several options, such as "
                f"{listing(example, 4)}. Give each option a column with --split {names}, or drop "
                f"it with --drop {names}"
            )
            self._typist.faults.add(*(ColumnError(message, name=column.name) for column in lists))
            return
        bits = all(is_binary(column) and kinds.is_numeric(column) for column in columns)
        suspect = self._seen and (not bits or self._left_out[_LABELS])
        unasked = faulty or self._options.columns is None
        if suspect and unasked and (advice := long.long_advice(self._seen)):
            raise ValueError(advice + "; if not, pick the variables with --columns" * (not faulty))

    def _tell_unsplit(self) -> None:
        """Name the two-valued columns that the table's threshold would have made constant."""
        numeric = [c for c in self._typist.columns if len(c.counts) == 2 and kinds.is_numeric(c)]
        names = [c.name for c in numeric if not opposites_of(c.counts)]
        if names and isinstance(self._threshold, Real):
            rule = argument(names[:1], [f"{self._threshold:g}"])
            self._notices.append(
                f"not split at {self._threshold:g}, having two values already: {listing(names)}; "
                f"to split one all the same, use --binarize {rule}"
            )
