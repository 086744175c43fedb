"""The lines of an instance file, with errors that say where they are."""

import math
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from eda.problems.base import MAX_VARIABLES
from mnlearn.common.text import encoding_of

EXACT = 2**53  # floats hold every integer up to this one


class Line(NamedTuple):
    """The fields of one line that is neither blank nor a comment."""

    path: Path
    number: int
    fields: list[str]

    def error(self, cause: str) -> ValueError:
        return ValueError(f"{self.path}, line {self.number}: {cause}")

    def expect(self, form: str) -> None:
        """Insist on as many fields as `form` has words."""
        if len(self.fields) != len(form.split()):
            raise self.error(f"expected '{form}', but found {' '.join(self.fields)[:60]!r}")

    def real(self, column: int) -> float:
        try:
            value = float(self.fields[column])
        except ValueError:
            value = math.nan
        if not math.isfinite(value) or "_" in self.fields[column]:
            raise self.error(f"{self.fields[column][:60]!r} is not a finite number")
        return value

    def exact(self, column: int) -> Decimal:
        """Return a number with all its digits, of which `real` keeps about 16."""
        self.real(column)
        return Decimal(self.fields[column])

    def integer(self, column: int, meaning: str, least: int, most: int = MAX_VARIABLES) -> int:
        value = self.real(column)
        if not (value.is_integer() and least <= value <= most):
            found = self.fields[column]
            raise self.error(f"{meaning} must be an integer from {least} to {most}, not {found}")
        return int(value)

    def check_count(self, column: int, body: list["Line"], items: str) -> None:
        """Insist that `body` has as many lines as this header announces."""
        count = self.integer(column, f"the number of {items}", 0, EXACT)
        if len(body) > count:
            cause = f"more than the {count} {items} that line {self.number} announces"
            raise body[count].error(cause)
        if len(body) < count:
            cause = f"only {len(body)} of the {count} {items} announced on line {self.number}"
            raise (body[-1] if body else self).error(cause)


def text_of(content: bytes) -> str | None:
    """Return a file's text with plain line ends, or None if it is no text."""
    if (encoding := encoding_of(content)) is None:
        return None
    text = content.decode(encoding, errors="replace")  # comments may be in any script
    return text.removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def read_lines(path: Path) -> tuple[list[Line], str]:
    """Return the lines of a text file that hold data, and its comments, which start with # or c."""
    if (text := text_of(path.read_bytes())) is None:
        raise ValueError(f"{path} is not a text file")
    lines, comments = [], []
    for number, row in enumerate(text.split("\n"), 1):
        if row.lstrip().startswith(("#", "c")):
            comments.append(row)
        elif fields := row.split():
            lines.append(Line(path, number, fields))
    if not lines:
        raise ValueError(f"{path}, line 1: the file holds no instance")
    return lines, "\n".join(comments)
