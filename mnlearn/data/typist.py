"""Decide once what the cells of a table mean, for a file and for a table in memory alike."""

from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Literal

from mnlearn.common.types import Floats
from mnlearn.common.wording import listing
from mnlearn.data import blanks
from mnlearn.data.binary import Levels
from mnlearn.data.cells.column import Column
from mnlearn.data.cells.keys import Key, key_of
from mnlearn.data.cells.opposites import is_low
from mnlearn.data.cells.scales import is_arbitrary, may_start_at_none, worded_order
from mnlearn.data.cells.unanswered import is_answer_beside, is_no_answer, is_step_among
from mnlearn.data.doubts import typos
from mnlearn.data.doubts.strays import Strays
from mnlearn.data.doubts.trends import is_rated, turning_ends
from mnlearn.data.doubts.typos import Doubt
from mnlearn.data.faults import Faults, argument
from mnlearn.data.kinds import graded, variable_of
from mnlearn.data.levels import choose_levels, is_binary
from mnlearn.data.thresholds import MOST_POINTS, SAMPLE, is_rare
from mnlearn.data.variables import Variable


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
        faults: Faults | None = None,
    ) -> None:
        self.strays = Strays(valid)
        self.columns: list[Column] = []  # whose levels are still open
        self.groups: Column | None = None  # whose rows may each be coded in their own way
        self.faults = faults or Faults()
        self.holders: typos.Holders = Counter()
        self.notices, self.missing, self.valid, self._blank = notices, missing, valid, blank
        self._settled: list[Variable] = []  # by the user, or by an earlier reading
        self._rated: list[Column] = []  # with the few numbers of a scale
        self._doubts: list[Doubt] = []
        self._unanswered: dict[Hashable, list[object]] = {}
        self._holed: list[Hashable] = []  # by a code of `missing` amid their numbers
        self._only_ones: list[Column] = []  # and empty cells, once they were split
        self._gaps: list[float] = []  # the shares of empty cells beside two values or more
        self._gapped: list[Hashable] = []  # the variables that have such cells

    def answered(self, column: Column, missing: Collection[Key | None] | None = None) -> Column:
        """Return the column with its codes and labels for no answer marked as missing."""
        if missing is None:
            self._holed += [column.name] * bool(self._inside(column))
            self._gapped += [column.name] * (len(column.counts) > 1 and column.empty > 0)
            self._count(column)
        column = column.with_valid(self.valid)
        column = column.without(self.missing if missing is None else missing)
        found, doubtful = no_answers(column, self.valid)
        gaps = (v for v, key in zip(column.values, column.keys, strict=True) if key is None)
        marks = [v for v in gaps if str(v)[:1] == "#" or (column.counts and key_of(v) == "none")]
        if found or marks:
            labels = (column.labels.get(key) or column.spelling({key}) for key in found)
            self._unanswered[column.name] = [*labels, *marks]
        if doubtful:
            self._doubts.append(Doubt.of(column, doubtful))
        return column.without(found)

    def add(self, column: Column, variable: Variable | None = None) -> None:
        """Take a column that is `answered`, and the `variable` if the user's rule has made one."""
        if variable is None and (key_of(self._blank) is None or not column.empty):
            variable = column.typed
        if variable is None:
            self.columns.append(labelled := column.labelled())
            self.look(column if len(column.counts) > 2 else labelled)
        else:
            self._settled.append(variable)
            if not variable.stated or len(column.counts) > len(variable.levels):
                self.look(column)
        if variable and not (column.typed or variable.codes.max() < 0 or 0 in variable.codes):
            self._only_ones += [column] * (column.empty > 0 and len(variable.levels) == 2)
        elif len(column.counts) > 1:
            self._gaps.append(1 - column.counts.total() / len(column.codes))

    def look(self, column: Column) -> None:
        """Search a variable's numbers for codes, in the light of the others."""
        with self.faults.kept():
            self.strays.look(column)
        if 2 < len(column.counts) <= MOST_POINTS and not column.typed and is_rated(column):
            self._rated.append(column)

    def aside(self, column: Column, role: Literal["aside", "weights"] | None = "aside") -> Column:
        """Mark the gaps of a column that is no variable; one without a `role` names the rows.

        A code of `missing` is a value within the column's run of numbers, as an age of 88 is.
        """
        column = self.answered(column, set(self.missing) - self._inside(column))
        if role:
            signed = column.labels and len(column.counts) > 2 and min(column.points, default=0) < 0
            with self.faults.kept():
                self.strays.look(column if signed else column.labelled(), role)
            self._count(column)
            self._doubts += typos.words_among_numbers(column, self.valid)
        if role == "aside" and blanks.is_marked(column) and not column.typed:
            self.notices.append(f"the empty cells of {column.name!r} are its second value")
            return column.filled(0 if self._blank is None else self._blank)
        return column

    def _count(self, column: Column) -> None:
        """Note a column's values, less the many decimals of a measurement."""
        if self.holders is not None:
            keys, many = column.counts.keys(), len(column.counts) > SAMPLE
            self.holders.update(filter(float.is_integer, column.points) if many else keys)

    def _inside(self, column: Column) -> set[Key]:
        """Return the codes of `missing` that the column holds between two numbers in use."""
        held = (k for k in self.missing if isinstance(k, float) and k in column.counts)
        usual = self.missing and column.counts.keys() - set(self.missing)
        return {k for k in held if {k - 1, k + 1}.issubset(usual)}

    def finish(
        self, spared: Mapping[Hashable, float] | None = None, weights: Floats | None = None
    ) -> dict[Hashable, Variable]:
        """Return the variables by name, or refuse with all that is wrong.

        The columns `spared` were left out for having so many values too many. A doubt about fewer
        of their values changes nothing, and is a mere notice.
        """
        doubts = self.strays.doubts() + self._doubts + typos.stand_ins(self.columns, self.valid)
        doubted = {doubt.name for doubt in doubts}
        rated = [c for c in self._rated if c.name not in doubted]
        bits = [c for c in self.columns if len(c.counts) == 2 and is_rated(c)] if rated else []
        doubts += turning_ends(rated, [c for c in bits if c.name not in doubted], self.valid)
        if lost := [d for d in doubts if len(d.values) < (spared or {}).get(d.name, 0)]:
            self.notices.append(typos.described(lost, holders=self.holders))
        self._read_blanks()
        pairs = list(filter(is_binary, self.columns))
        longer = [column for column in self.columns if not is_binary(column)]
        sizes = [2] * len(pairs) + [len(variable.levels) for variable in self._settled]
        doubts = [doubt for doubt in doubts if doubt not in lost]
        self.faults.add(*typos.faults(longer, sizes, doubts, self.valid, self.holders))
        self.faults.check()
        if gone := self._unanswered:
            values = dict.fromkeys(value for values in gone.values() for value in values)
            self.notices.append(
                f"read as missing: {listing(values)} in {listing(gone)}; to keep a value, name it "
                "with --valid"
            )
        if self._holed:
            self.notices.append(
                f"a code of --missing lies amid the numbers of {listing(self._holed)}; if it is a "
                "value there, name the columns that it is for: --missing COLUMNS=CODES"
            )
        levels, self.columns = choose_levels(pairs), []
        self._tell_guesses(pairs, levels)
        variables = [variable_of(pairs.pop(0), pair) for pair in levels]  # each frees its cells
        variables += [graded(column, weights) for column in longer]
        return {variable.name: variable for variable in variables + self._settled}

    def _read_blanks(self) -> None:
        """Fill empty cells beside one mark, and under `blank` all; or say why that is unclear."""
        self.columns = blanks.with_boxes_for_none([*map(blanks.with_written_blanks, self.columns)])
        if self._blank is not None:
            self.columns = blanks.filled(self.columns, self._blank, self.notices)
            return
        ticks = blanks.ticks(
            [*filter(blanks.is_marked, self.columns), *self._only_ones], self._gaps
        )
        # Without another column, a row with no tick cannot be told from a blank line.
        unclear = [
            column
            for column in ticks
            if not self._gaps
            or column in self._only_ones
            or blanks.may_be_an_answer(*column.counts)
        ]
        if fault := blanks.refusal(self.columns, ticks, unclear, self.groups, self._gapped):
            self.faults.add(fault)
        elif names := dict.fromkeys(column.name for column in ticks):
            self.columns = [c.filled(0) if c.name in names else c for c in self.columns]
            self.notices.append(
                f"read as ticks, with 0 for an empty cell: {listing(names)}; if it is missing, "
                "use --blank NA"
            )

    def _tell_guesses(self, pairs: Sequence[Column], levels: Sequence[Levels]) -> None:
        """Name the columns in which nothing that the values mean chose the 1."""
        guessed, unlabelled = [], []
        for column, (low, high) in zip(pairs, levels, strict=True):
            if len(column.counts) == 2 and not column.ordered and is_arbitrary(*column.counts):
                guessed.append((column.name, low, high))
            label = column.labels.get(key_of(low))
            if label and high is not None and not is_low(key_of(label) or ""):
                unlabelled.append(f"{label!r} in {column.name!r}")
        if guessed:
            choices = (f"{high!r} over {low!r} in {name!r}" for name, low, high in guessed)
            self.notices.append(
                f"only the alphabet decided which value is 1: {listing(choices, 12, quote=False)}; "
                f"to choose, use --binarize {argument(guessed[0][:1], guessed[0][1:2])}"
            )
        if unlabelled:
            self.notices.append(
                f"became 0, as the other code is larger and has no label: "
                f"{listing(unlabelled, quote=False)}; to choose, use --binarize COLUMN=LABEL"
            )


def no_answers(
    column: Column, valid: Collection[Key | None], alone: bool = True
) -> tuple[list[Key], list[Key]]:
    """Return the keys of a column's "don't know" and the like, and those that are doubtful.

    If the column is judged `alone`, a label that is one of its only two values may be an answer.
    """
    if not (column.words or column.labels):
        return [], []
    said: dict[Key, str] = {key: key for key in column.words}
    said |= {k: str(key_of(column.labels[k]) or "missing") for k in column.labels if k is not None}
    found = [
        key
        for key, label in said.items()
        if key in column.counts and key not in valid and label not in valid and is_no_answer(label)
    ]
    rest = [said.get(key, key) for key in column.counts if key not in found] if found else []
    found = [key for key in found if not is_step_among(said[key], rest)]
    if len(rest) > 3:  # "undecided" may be the middle of a scale
        found = [key for key in found if not worded_order([*rest, said[key]])]
    if alone and len(found) == len(rest) == 1:
        answer = is_answer_beside(said[found[0]], rest[0])
        if answer or (answer is None and not is_rare(column.counts[found[0]], len(column.codes))):
            return [], [] if answer else found
    answers = column.counts.keys() - {*found, "none"}
    if "none" in column.counts.keys() - valid and may_start_at_none(answers) and not column.ordered:
        return found, ["none"]
    labels = {key: str(key) for key in column.counts} | said
    return found, typos.appended(column, {k: v for k, v in labels.items() if k not in found}, valid)
