"""Points and their outcomes as DataFrames."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from eda.space.coding import BitCoding
from eda.space.real import Cells
from eda.space.variables import labels
from eda.types import Bits, Levels


def points_table(bits: Bits, coding: BitCoding | None, as_text: bool = False) -> pd.DataFrame:
    """Return a column for each bit, or for each variable that they code."""
    if coding is None:
        return pd.DataFrame(bits, columns=[f"x{i}" for i in range(bits.shape[1])], copy=False)
    return levels_table(coding.decode(bits), coding, as_text)


def levels_table(levels: Levels, coding: BitCoding, as_text: bool = False) -> pd.DataFrame:
    """Return a column for each variable; `as_text` spells objects out."""
    columns = {
        name: _column(
            _texts(choices) if as_text else choices,
            np.zeros(len(levels), np.int64) if place is None else levels[:, place].astype(np.int64),
        )
        for name, place, choices in coding.variables.columns()
    }
    return pd.DataFrame(columns, copy=False)


def with_outcomes(
    table: pd.DataFrame, outcomes: Sequence[Mapping[str, Any]], names: Sequence[str]
) -> pd.DataFrame:
    """Append a column for each outcome, those in `names` first."""
    others = (name for row in outcomes for name in row)
    for name in dict.fromkeys([*names, *others]):
        column = [np.nan if (value := row.get(name)) is None else value for row in outcomes]
        table[free_name(name, table)] = pd.Series(column, dtype=None if column else float)
    return table


def free_name(name: str, table: pd.DataFrame) -> str:
    """Return the name, with as many underscores after it as tell it from the table's columns."""
    while name in table.columns:
        name += "_"
    return name


def _column(choices: Sequence[Any], levels: Levels) -> Any:
    if isinstance(choices, range):
        return choices.start + choices.step * levels
    if isinstance(choices, Cells):
        return np.array([choices[level] for level in levels.tolist()], dtype=np.float64)
    kinds = set(map(type, choices))
    if kinds == {str} and len(set(choices)) == len(choices):
        return pd.Categorical.from_codes(levels, pd.Index(choices))
    if kinds in ({bool}, {int}, {float}):
        return pd.Series(choices).to_numpy()[levels]
    return pd.Series(np.fromiter(choices, dtype=object)[levels], dtype=object)


def _texts(choices: Sequence[Any]) -> Sequence[Any]:
    """Return the choices for a CSV file: text and numbers as they are, and the rest as JSON."""
    if isinstance(choices, range | Cells):
        return choices
    return [
        label if isinstance(label, str | int | float) else json.dumps(label, ensure_ascii=False)
        for label in labels(choices)
    ]
