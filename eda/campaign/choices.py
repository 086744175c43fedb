"""What may be tried, declared as variables or listed in a file, and which point a row means."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import pandas as pd

from eda.campaign.notation import SHOWN_DIGITS, Notation
from eda.campaign.sheet import Sheet
from eda.space.variables import Design
from mnlearn.common.wording import listing
from mnlearn.data.cells.keys import tidy_name


def value_of(cell: str, declared: Any, notation: Notation) -> Any:
    """Return the value of a variable, which is a list, a range or a `Real`, that a cell means."""
    if isinstance(declared, list):
        if (place := notation.choice(cell, declared)) is not None:
            return declared[place]
        takes = listing(declared, most=12)
    elif isinstance(declared, range):
        number = notation.number(cell)
        if number is not None and number.is_integer() and int(number) in declared:
            return int(number)
        steps = f" in steps of {declared.step}" * (declared.step > 1)
        takes = f"the integers from {declared[0]} to {declared[-1]}{steps}"
    else:
        if (number := notation.number(cell)) is not None:
            inside = min(max(number, declared.low), declared.high)
            if math.isclose(inside, number, rel_tol=SHOWN_DIGITS):
                return inside
        takes = f"numbers from {declared.low:g} to {declared.high:g}"
    found = f"{cell!r} is outside the space" if cell else "the cell is empty"
    raise ValueError(f"{found}; the variable takes {takes}")


@dataclass
class CandidateFile:
    """The rows of a file. `variables` are the columns that do more than name them."""

    path: Path
    table: pd.DataFrame
    variables: list[str]

    @classmethod
    def read(
        cls,
        path: Path,
        outcomes: Collection[str],
        space: Mapping[str, Any],
        decimal: str | None = None,
    ) -> "CandidateFile":
        """Read the columns of `space`, or else all that are filled and are not `outcomes`."""
        sheet = Sheet.read(path, list(space), decimal=decimal)
        if not sheet.rows:
            raise ValueError(f"{path} lists no candidate; it needs a header, and a row for each")
        measured = {sheet.column(name) for name in outcomes if name in sheet}
        names = list(space) or [
            name
            for j, name in enumerate(sheet.names)
            if name and j not in measured and any(cells[j] for _, cells in sheet.rows)
        ]
        if not names:
            raise ValueError(f"{path} has only outcomes; it needs a column for each variable")
        columns = {name: _values(sheet, name, space.get(name)) for name in names}
        table = pd.DataFrame(columns)
        variables = [name for name in names if space or not _is_label(columns[name])]
        if not variables or table.duplicated(variables).sum() > table.duplicated().sum():
            variables = names
        return cls(path, table.drop_duplicates(ignore_index=True), variables)

    def keys_in(self, sheet: Sheet) -> list[str]:
        """Return the columns by which a table of experiments says which candidate it means."""
        keys = [name for name in self.variables if name in sheet or not sheet.names]
        if keys != self.variables:
            keys = [name for name in self.table if name in sheet]
            if not keys or self.table.duplicated(keys).any():
                sheet.column(next(name for name in self.variables if name not in sheet))
        return keys

    def rows_by(self, keys: list[str]) -> dict[tuple[Any, ...], Design]:
        """Return each whole row under its values of `keys`. Of equal ones, the first stands."""
        return {tuple(row[k] for k in keys): row for row in self.table.to_dict("records")[::-1]}


def _values(sheet: Sheet, name: str, declared: Any) -> list[Any]:
    """Return a column as the variable's values; undeclared, as numbers if it has nothing else."""
    j, read = sheet.column(name), {}

    for line, cells in sheet.rows:
        if (cell := cells[j]) not in read:
            with sheet.at(line, name):
                if declared is not None:
                    read[cell] = value_of(cell, declared, sheet.notation)
                elif not cell:
                    raise ValueError("the cell is empty; fill it, or name the variables by --space")
                else:
                    padded = cell[0] == "0" and cell[1:2].isdigit()  # a code, such as 007
                    read[cell] = None if padded else sheet.notation.number(cell)
    if declared is None and None in read.values():
        read = {cell: tidy_name(cell) for cell in read}
    elif declared is None and all(value.is_integer() for value in read.values()):
        read = {cell: int(cell) if cell.isdecimal() else int(value) for cell, value in read.items()}
    return [read[cells[j]] for _, cells in sheet.rows]


def _is_label(values: list[Any]) -> bool:
    """Whether a column numbers the rows, or gives each a name of its own."""
    if isinstance(values[0], str):
        return len(set(values)) == len(values)
    return all(b - a == 1 for a, b in pairwise(values))
