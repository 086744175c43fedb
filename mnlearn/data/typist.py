"""Decide once what the cells of a table mean, for a file and for a table in memory alike."""

import shlex
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace

from mnlearn.common.types import Floats
from mnlearn.data.binary import Levels
from mnlearn.data.gaps import Codes, Doubt, without_no_answers
from mnlearn.data.levels import (
    Column,
    choose_levels,
    is_arbitrary,
    is_binary,
    key_of,
    listing,
)
from mnlearn.data.ordered import graded, in_order
from mnlearn.data.typos import faults_of
from mnlearn.data.variables import Kind, Variable, two_valued, variable_of
from mnlearn.data.wordings import TICKS, Key, is_low, is_yes_or_no

_SKIPPED = 0.1  # of the rows: so many more may have skipped one question than any other


class Typist:
    """Takes a table's columns one by one, and types them in the light of each other.

    `missing`, `valid` and `blank` are the user's options. What is assumed goes to `notices`.
    """

    def __init__(
        self,
        notices: list[str],
        missing: Collection[Key | None] = (),
        valid: Collection[Key | None] = (),
        blank: object = None,
    ) -> None:
        self.codes = Codes(valid)
        self.excess: list[Column] = []  # of more than two values
        self.pairs: list[Column] = []
        self._notices, self._missing, self._valid, self._blank = notices, missing, valid, blank
        self._stated: list[Column] = []  # in an order that the user gave
        self._splits = 0
        self._unanswered: list[Doubt] = []
        self._single: list[Column] = []  # split columns with only ones and empty cells
        self._usual_gaps: float | None = None  # the most empty cells beside two values, as a share

    def answered(self, column: Column, missing: Collection[Key | None] | None = None) -> Column:
        """Return the column with its codes and labels for no answer marked as missing."""
        column = column.without(self._missing if missing is None else missing)
        answered, found, doubtful = without_no_answers(column, self._valid)
        if found:
            self._unanswered.append(Doubt.of(column, found))
        cells = zip(column.values, column.keys, strict=True)
        if errors := [v for v, key in cells if key is None and str(v).startswith("#")]:
            self._unanswered.append(Doubt(column.name, errors, ""))
        if doubtful:
            self.codes.labels.append(Doubt.of(column, doubtful))
        return answered

    def add(self, column: Column, answered: bool = False) -> None:
        """Take a variable that keeps its values."""
        column = column if answered else self.answered(column)
        labelled = column.labelled()
        self.codes.look(labelled)
        if is_binary(labelled):
            self.pairs.append(labelled)
        else:
            self.excess.append(labelled)
        if len(labelled.counts) > 1:
            self._note_gaps(column)

    def add_ordered(self, column: Column, levels: Sequence[object]) -> None:
        """Take a variable whose `levels` the user lists from low to high."""
        column = self.answered(replace(column, known=tuple(levels)))
        if key_of(self._blank) in map(key_of, levels):
            column = column.filled(self._blank)
        self._stated.append(in_order(column, levels))
        self._note_gaps(column)

    def add_split(self, column: Column, variable: Variable, listed: bool) -> None:
        """Take note of a variable that was split at a threshold, or by `listed` values."""
        self._splits += 1
        if not listed or len(column.counts) > 2:
            self.codes.look(column)
        if (variable.codes == 0).any():
            self._note_gaps(column)
        elif column.counts and column.empty:
            self._single.append(column)

    def set_aside(self, column: Column, naming: bool = False) -> Column:
        """Mark the gaps of a column that is no variable, but not within its run of numbers."""
        usual = column.counts.keys() - set(self._missing)
        inside = {k for k in self._missing if isinstance(k, float) and {k - 1, k + 1} <= usual}
        column = self.answered(column, set(self._missing) - inside)
        if not naming:
            self.codes.look(column.labelled(), variable=False)
        return column

    def aside(self, column: Column, kind: Kind | None = None) -> Variable:
        """Type a column that is no variable; one of a given `kind` names the rows."""
        column = self.set_aside(column, naming=kind is not None)
        if _is_marked(column) and kind is None:
            column = column.filled(0 if self._blank is None else self._blank)
            self._notices.append(f"the empty cells of {column.name!r} are its second value")
        return variable_of(column, kind)

    def finish(
        self, spared: Collection[Hashable] = (), weights: Floats | None = None
    ) -> list[Variable]:
        """Return the variables, the binary ones first, or refuse with all that is wrong.

        The columns `spared` are left out of the table, so a doubt about them is a mere notice.
        """
        everywhere, faults = self.codes.doubts(), list[str]()
        doubts = [doubt for doubt in everywhere if doubt.name not in spared]
        if lost := [doubt for doubt in everywhere if doubt.name in spared]:
            self._notices.append(
                f"{Codes.describe(lost)}; if so, use --missing={Codes.words(lost)}"
            )
        self._read_blanks(faults)
        doubted = {doubt.name for doubt in doubts}
        others = [column for column in self.excess if column.name not in doubted]
        faults[:0] = faults_of(others + self._stated, len(self.pairs) + self._splits, self._valid)
        if doubts:
            words = Codes.words(doubts)
            faults.append(
                f"{Codes.describe(doubts)}. If so, use --missing={words}; if not, --valid={words}"
            )
        if faults:
            raise ValueError(". Also, ".join(faults))
        if gone := self._unanswered:
            values = dict.fromkeys(value for doubt in gone for value in doubt.values)
            self._notices.append(
                f"read as missing: {listing(values)} in {listing(doubt.name for doubt in gone)}; "
                "to keep a value, name it with --valid"
            )
        levels = choose_levels(self.pairs)
        self._tell_guesses(levels)
        variables = [two_valued(self.pairs.pop(0), pair) for pair in levels]  # each frees its cells
        return variables + [graded(column, weights) for column in self.excess + self._stated]

    def _note_gaps(self, column: Column) -> None:
        self._usual_gaps = max(self._usual_gaps or 0, column.empty / len(column.codes))

    def _read_blanks(self, faults: list[str]) -> None:
        """Decide what empty cells are in the columns of one mark, and under `blank` in all."""
        marked = [column for column in self.pairs if _is_marked(column)]
        if self._blank is not None:
            self._fill(bool(marked))
            return
        usual = self._usual_gaps
        alone = usual is None and not self.excess
        limit = 0 if alone else (usual or 0) + _SKIPPED
        ticks = [
            column
            for column in marked + self._single
            if column.empty > limit * len(column.codes) or column.counts.keys() <= TICKS
        ]
        # Without another column, a row with no tick cannot be told from a blank line.
        if unclear := [c for c in ticks if alone or any(map(_may_be_an_answer, c.counts))]:
            faults.append(
                f"{listing((c.name for c in unclear), 100)} hold only one answer and empty cells "
                f"({unclear[0].first(unclear[0].counts)}). If an empty cell means absent, use "
                "--blank 0; if it is missing, --blank NA"
            )
        elif names := [column.name for column in ticks]:
            self.pairs = [c.filled(0) if c.name in names else c for c in self.pairs]
            self._notices.append(
                f"read as ticks, with 0 for an empty cell: {listing(names)}; if it is missing, "
                "use --blank NA"
            )

    def _fill(self, ticked: bool) -> None:
        """Give empty cells the user's value, but beside ticks not in columns such as F/M."""
        blank, own, kept = key_of(self._blank), [], []
        columns = self.pairs + self.excess
        for k, column in enumerate(columns):
            if blank is None or not column.empty:
                continue
            if len(column.counts) > 1 and ticked and blank not in column.counts:
                kept.append(column.name)
                continue
            own += [column.name] * (len(column.counts) > 1)
            columns[k] = column.filled(self._blank)
        self.pairs = [column for column in columns if is_binary(column)]
        self.excess = [column for column in columns if not is_binary(column)]
        for names, how in ((own, f"were read as {self._blank!r} also"), (kept, "stay missing")):
            if names:
                self._notices.append(
                    f"empty cells {how} in columns that have several values of their own: "
                    f"{listing(names)}"
                )

    def _tell_guesses(self, levels: Sequence[Levels]) -> None:
        """Name the columns in which nothing that the values mean chose the 1."""
        guessed, unlabelled = [], []
        for column, (low, high) in zip(self.pairs, levels, strict=True):
            if len(column.counts) == 2 and not column.ordered and is_arbitrary(*column.counts):
                guessed.append((column.name, low, high))
            label = column.labels.get(key_of(low))
            if label and high is not None and not is_low(key_of(label) or ""):
                unlabelled.append(f"{label!r} in {column.name!r}")
        if guessed:
            choices = (f"{high!r} over {low!r} in {name!r}" for name, low, high in guessed)
            self._notices.append(
                f"only the alphabet decided which value is 1: {listing(choices, 12, quote=False)}; "
                f"to choose, use --binarize {shlex.quote('{}={}'.format(*guessed[0]))}"
            )
        if unlabelled:
            self._notices.append(
                f"became 0, as the other code is larger and has no label: "
                f"{listing(unlabelled, quote=False)}; to choose, use --binarize COLUMN=LABEL"
            )


def _is_marked(column: Column) -> bool:
    """Tell whether the column holds one mark, which is no denial, and empty cells."""
    return len(column.counts) == 1 and not is_low(*column.counts) and column.empty > 0


def _may_be_an_answer(key: Key) -> bool:
    return isinstance(key, float) or (is_yes_or_no(key) and key != "checked")
