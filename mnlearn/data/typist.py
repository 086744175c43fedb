"""Decide once what the cells of a table mean, for a file and for a table in memory alike."""

import shlex
from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace

from mnlearn.common.types import Floats
from mnlearn.data import typos
from mnlearn.data.binary import Levels
from mnlearn.data.kinds import graded, has_order, in_order, is_numeric, two_valued, variable_of
from mnlearn.data.levels import Column, choose_levels, is_arbitrary, is_binary, key_of, listing
from mnlearn.data.strays import Strays
from mnlearn.data.typos import Doubt
from mnlearn.data.variables import Kind, Variable
from mnlearn.data.wordings import (
    TICKS,
    Key,
    is_answer_beside,
    is_low,
    is_no_answer,
    is_yes_or_no,
    worded_order,
)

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
        self.strays = Strays(valid)
        self.excess: list[Column] = []  # of more than two values
        self.pairs: list[Column] = []
        self.notices, self._missing, self._valid, self._blank = notices, missing, valid, blank
        self._settled: list[Variable] = []  # by the user, or by an earlier reading
        self._doubts: list[Doubt] = []
        self._unanswered: dict[Hashable, list[object]] = {}
        self._single: list[Column] = []  # split columns with only ones and empty cells
        self._usual_gaps: float | None = None  # the most empty cells beside two values, as a share

    def answered(self, column: Column, missing: Collection[Key | None] | None = None) -> Column:
        """Return the column with its codes and labels for no answer marked as missing."""
        column = column.without(self._missing if missing is None else missing)
        answered, found, doubtful = without_no_answers(column, self._valid)
        cells = zip(column.values, column.keys, strict=True)
        errors = [value for value, key in cells if key is None and str(value).startswith("#")]
        if found or errors:
            labels = (column.labels.get(key) or column.spelling({key}) for key in found)
            self._unanswered[column.name] = [*labels, *errors]
        if doubtful:
            self._doubts.append(Doubt.of(column, doubtful))
        return answered

    def add(self, column: Column) -> None:
        """Take a variable that is `answered`, and keeps its values."""
        if column.typed and (key_of(self._blank) is None or not column.empty):
            self._settled.append(column.typed)
        else:
            labelled = column.labelled()
            self.strays.look(column if len(column.counts) > 2 else labelled)
            (self.pairs if is_binary(labelled) else self.excess).append(labelled)
        if len(column.counts) > 1:
            self._note_gaps(column)

    def add_ordered(self, column: Column, levels: Sequence[object]) -> None:
        """Take a variable whose `levels` the user lists from low to high."""
        column = self.answered(replace(column, known=tuple(levels)))
        if key_of(self._blank) in map(key_of, levels):
            column = column.filled(self._blank)
        self._settled.append(in_order(column, levels))
        self._note_gaps(column)

    def add_split(self, column: Column, variable: Variable) -> None:
        """Take the `variable` that a threshold, or a list of values, made of a column."""
        self._settled.append(variable)
        if not variable.stated or len(column.counts) > 2:
            self.strays.look(column)
        if (variable.codes == 0).any():
            self._note_gaps(column)
        elif column.counts and column.empty and not column.typed:
            self._single.append(column)

    def set_aside(self, column: Column, naming: bool = False) -> Column:
        """Mark the gaps of a column that is no variable, but not within its run of numbers."""
        usual = column.counts.keys() - set(self._missing)
        inside = {k for k in self._missing if isinstance(k, float) and {k - 1, k + 1} <= usual}
        column = self.answered(column, set(self._missing) - inside)
        if not naming:
            self.strays.look(column.labelled(), variable=False)
        return column

    def aside(self, column: Column, kind: Kind | None = None) -> Variable:
        """Type a column that is no variable; one of a given `kind` names the rows."""
        column = self.set_aside(column, naming=kind is not None)
        if _is_marked(column) and kind is None and not column.typed:
            column = column.filled(0 if self._blank is None else self._blank)
            self.notices.append(f"the empty cells of {column.name!r} are its second value")
        return variable_of(column, kind)

    def finish(
        self, spared: Collection[Hashable] = (), weights: Floats | None = None
    ) -> list[Variable]:
        """Return the variables in any order, or refuse with all that is wrong.

        The columns `spared` are left out of the table, so a doubt about them is a mere notice.
        """
        doubts = self.strays.doubts() + self._doubts
        if lost := [doubt for doubt in doubts if doubt.name in spared]:
            self.notices.append(typos.described(lost))
        if faults := self._faults([doubt for doubt in doubts if doubt.name not in spared]):
            raise ValueError(". Also, ".join(faults))
        if gone := self._unanswered:
            values = dict.fromkeys(value for values in gone.values() for value in values)
            self.notices.append(
                f"read as missing: {listing(values)} in {listing(gone)}; to keep a value, name it "
                "with --valid"
            )
        levels = choose_levels(self.pairs)
        self._tell_guesses(levels)
        variables = [two_valued(self.pairs.pop(0), pair) for pair in levels]  # each frees its cells
        return variables + [graded(column, weights) for column in self.excess] + self._settled

    def _faults(self, doubts: list[Doubt]) -> list[str]:
        """Read the empty cells, and word all that keeps a column from being a variable."""
        if 2 * len(self.pairs) >= len(self.excess):
            doubts += typos.stand_ins(self.pairs, self._valid)
        ticks = self._read_blanks()
        doubted = {doubt.name for doubt in doubts}
        columns = [column for column in self.excess if column.name not in doubted]
        sizes = [2] * len(self.pairs) + [len(variable.levels) for variable in self._settled]
        binary = sizes.count(2)
        mostly = len(sizes) == binary and len(columns) <= max(binary, 1)
        only = mostly and all(map(typos.beyond_two, columns))
        misspelt, unordered = [], []
        for column in (column for column in columns if not column.ordered):
            odd = typos.odd_values(column, only)
            if is_numeric(column) and (odd := odd - set(self._valid)):
                doubts.append(Doubt.of(column, sorted(odd)))
            elif odd:
                misspelt.append((column, odd))
            elif not has_order(column):
                unordered.append(column)
        faults = [
            misspelt and typos.misspelt(misspelt),
            unordered and typos.unordered(unordered, binary),
            ticks,
            doubts and typos.described(doubts),
        ]
        return [fault for fault in faults if isinstance(fault, str)]

    def _note_gaps(self, column: Column) -> None:
        self._usual_gaps = max(self._usual_gaps or 0, column.empty / len(column.codes))

    def _read_blanks(self) -> str | None:
        """Fill empty cells beside one mark, and under `blank` all; or say why that is unclear."""
        marked = [column for column in self.pairs if _is_marked(column)]
        if self._blank is not None:
            self._fill(bool(marked))
            return None
        if unwritten := _unwritten_zeros(self.pairs, self.excess):
            return unwritten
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
            return (
                f"{listing((c.name for c in unclear), 100)} hold only one answer and empty cells "
                f"({unclear[0].first(unclear[0].counts)}). If an empty cell means absent, use "
                "--blank 0; if it is missing, --blank NA"
            )
        if names := [column.name for column in ticks]:
            self.pairs = [c.filled(0) if c.name in names else c for c in self.pairs]
            self.notices.append(
                f"read as ticks, with 0 for an empty cell: {listing(names)}; if it is missing, "
                "use --blank NA"
            )
        return None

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
                self.notices.append(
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
            self.notices.append(
                f"only the alphabet decided which value is 1: {listing(choices, 12, quote=False)}; "
                f"to choose, use --binarize {shlex.quote('{}={}'.format(*guessed[0]))}"
            )
        if unlabelled:
            self.notices.append(
                f"became 0, as the other code is larger and has no label: "
                f"{listing(unlabelled, quote=False)}; to choose, use --binarize COLUMN=LABEL"
            )


def without_no_answers(
    column: Column, valid: Collection[Key | None], alone: bool = True
) -> tuple[Column, list[Key], list[Key]]:
    """Return the column less its "don't know" and the like, those keys, and the doubtful ones.

    If the column is judged `alone`, a label that is one of its only two values may be an answer.
    """
    said: dict[Key, str] = {key: key for key in column.counts if isinstance(key, str)}
    said |= {k: str(key_of(column.labels[k]) or "missing") for k in column.labels if k is not None}
    found = [
        key
        for key, label in said.items()
        if key in column.counts and key not in valid and label not in valid and is_no_answer(label)
    ]
    rest = [said.get(key, key) for key in column.counts if key not in found] if found else []
    if len(rest) > 3:  # "undecided" may be the middle of a scale
        found = [key for key in found if not worded_order([*rest, said[key]])]
    if alone and len(found) == len(rest) == 1:
        answer = is_answer_beside(said[found[0]], rest[0])
        if answer is not False:
            return column, [], [] if answer else found
    return column.without(found), found, []


def _unwritten_zeros(pairs: Sequence[Column], excess: Sequence[Column]) -> str | None:
    """Word the refusal of gappy columns that may leave out their zeros: counts, or mixed ticks."""
    gappy = [c for c in (*pairs, *excess) if c.counts.total() < (1 - _SKIPPED) * len(c.codes)]
    if marked := [c for c in gappy if len(c.counts) > 1 and c.counts.keys() <= TICKS and c.empty]:
        marks = ",".join(str(marked[0].spelling({key})) for key in marked[0].counts)
        return (
            f"{listing(c.name for c in marked)} hold several marks and empty cells. If all marks "
            f"are ticks, use --blank 0 --binarize {shlex.quote(f'{marked[0].name}={marks}')}; if "
            "an empty cell is missing, --blank NA"
        )
    counted = [c for c in gappy if c.counts and is_numeric(c)]
    cells = sum((c.counts for c in counted), Counter[Key]())
    tops = Counter(max(c.counts) for c in counted)  # which the items of a scale share
    if len(tops) < 3 or 2 * max(tops.values()) > len(counted) or min(cells) != 1:
        return None
    if cells[1] < max(cells.values()) or any(float(key) % 1 for key in cells):
        return None
    return (
        f"{listing(c.name for c in counted)} hold counts and gaps, but never 0. If a gap means "
        "none, use --blank 0, and write 0 for any dash; if it is missing, --blank NA"
    )


def _is_marked(column: Column) -> bool:
    """Tell whether the column holds one mark, which is no denial, and empty cells."""
    return len(column.counts) == 1 and not is_low(*column.counts) and column.empty > 0


def _may_be_an_answer(key: Key) -> bool:
    return isinstance(key, float) or (is_yes_or_no(key) and key != "checked")
