"""How one table writes numbers and choices: from its cells to values, and back."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from mnlearn.common.files import as_text
from mnlearn.data.cells.keys import key_of, tidy_name

SHOWN_DIGITS = 1e-7  # the relative error of a number that a spreadsheet has saved
SIGNS = "%$€£¥₹"  # that a spreadsheet saves with a number
_TWO_READINGS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_PLAIN = re.compile(r"-?(?![1-9]\d{0,2}[.,]\d{3}$)\d{1,30}(?:([.,])\d+)?")  # most cells, and quick
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([., '’])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_WORDS = re.compile(r"[^\W\d_]{3,}(?:[ _-]\w+)*")  # unlike Co and CO, whose case matters
_UNSIGNED = str.maketrans("−", "-", SIGNS)
_TRUTHS = {
    **dict.fromkeys([1.0, "true", "yes", "y", "on", "wahr", "vrai", "verdadero", "waar"], True),
    **dict.fromkeys([0.0, "false", "no", "n", "off", "falsch", "faux", "falso", "onwaar"], False),
}


@dataclass(frozen=True)
class Notation:
    """`mark` is the decimal mark. In 1.234 or 1,234, one of `grouping` sets off the thousands.

    Of one in `doubtful`, the table does not tell.
    """

    mark: str = "."
    grouping: str = ""
    doubtful: str = ""

    @classmethod
    def of(cls, cells: Iterable[str], separator: str | None, stated: str | None) -> "Notation":
        """Go by the numbers that have one reading, then by what was `stated`, then by custom."""
        marks = {mark for cell in set(cells) if (mark := _decimal_mark(cell))}
        if separator is None or (separator == "," and "," not in marks):
            # A workbook's numbers come with points, whatever it shows, but its text may differ.
            if stated or (separator and marks):
                return cls(stated or ".", "" if stated == "," else ",")
            return cls(doubtful=",")
        if mark := marks.pop() if len(marks) == 1 else stated:
            return cls(mark, ".,".replace(mark, ""))
        usual, other = (",", ".") if separator == ";" else (".", ",")
        return cls(usual, doubtful=".," if marks else other)

    def number(self, cell: str) -> float | None:
        """Return the finite number in a cell, such as a price or a percentage, or else None."""
        if _PLAIN.fullmatch(cell):
            return float(cell.replace(",", "."))
        text = _bare(cell)
        grouped = _GROUPED.fullmatch(text)
        if grouped and _TWO_READINGS.fullmatch(text):
            if grouped[1] in self.doubtful:
                raise ValueError(
                    f"{cell!r} may have decimals or thousands; name the decimal mark with --decimal"
                )
            if grouped[1] not in self.grouping:
                grouped = None
        number = key_of(text.replace(grouped[1], "") if grouped else text)
        return number if isinstance(number, float) and math.isfinite(number) else None

    def choice(self, cell: str, choices: Sequence[object]) -> int | None:
        """Return the position of the choice that a cell means, or None."""
        for text in cell, tidy_name(cell):
            with suppress(ValueError):
                return choices.index(text)
        key, number = key_of(text), self.number(text)
        if number not in (None, 0, 1):  # which other kinds of choice equal
            with suppress(ValueError):
                return choices.index(number)

        def fit(choice: object) -> int:
            """Return 2 for the choice as it is written, 1 as it may be saved, and 0 for another."""
            if isinstance(choice, bool):
                return int(key is not None and _TRUTHS.get(key) is choice)
            if isinstance(choice, int | float):
                near = isinstance(choice, float) and _is_near(choice, number)
                return 2 if choice == number else int(near)
            if choice is None:
                return int(key in (None, "none"))
            if (name := tidy_name(spelled(choice))) == text:
                return 2
            if isinstance(own := key_of(name), float):  # a spreadsheet saves "007" as 7
                return int(own == number)
            return int(bool(_WORDS.fullmatch(name)) and name.casefold() == text.casefold())

        fits = list(map(fit, choices))
        return fits.index(best) if (best := max(fits)) and fits.count(best) == 1 else None

    def cell(self, value: object) -> str:
        """Return a value as a cell that a spreadsheet does not take for a formula."""
        if isinstance(value, bool) or not isinstance(value, int | float):
            return str(as_text(spelled(value)))
        text = repr(value).removesuffix(".0")
        # A fourth decimal leaves one reading, whatever else the table comes to hold.
        return (text + "0" * bool(_TWO_READINGS.fullmatch(text))).replace(".", self.mark)


def _is_near(value: float, number: float | None) -> bool:
    return number is not None and math.isclose(value, number, rel_tol=SHOWN_DIGITS)


def spelled(value: object) -> str:
    """Return text as it is, and any other choice as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _bare(cell: str) -> str:
    return " ".join(tidy_name(cell).translate(_UNSIGNED).split())


def _decimal_mark(cell: str) -> str | None:
    if plain := _PLAIN.fullmatch(cell):
        return plain[1]
    if _TWO_READINGS.fullmatch(text := _bare(cell)):
        return None
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    marks = [mark for mark in ".," if mark in text]
    return marks[0] if marks and isinstance(key_of(text), float) else None
