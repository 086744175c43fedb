"""The trials that a run evaluated, as a DataFrame or a CSV file."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from eda.models.trials import Origin, Trials
from eda.space.coding import BitCoding
from eda.space.real import Cells
from eda.space.variables import labels
from eda.types import Levels, Values
from mnlearn.common.files import write_csv
from mnlearn.common.types import Indices

BLOCK_CELLS = 2**22  # bits that are unpacked at once


@dataclass
class Evaluations:
    """Those of a table's rows in `span` that a run paid for. `coding` is that of any names."""

    trials: Trials
    span: slice
    sign: float
    coding: BitCoding | None

    def _rows(self) -> tuple[Indices, Values]:
        """Return their numbers, and the objective's own values: NaN for a failure."""
        rows = self.span.start + np.flatnonzero(self.trials.of(Origin.EVALUATED)[self.span])
        scores = self.trials.scores()[rows]
        return rows, np.where(scores > -np.inf, self.sign * scores, np.nan)

    def table(self, as_text: bool = False) -> pd.DataFrame:
        """Return a column for each bit or variable, and `value`; `as_text` spells objects out."""
        rows, values = self._rows()
        if self.coding is None:
            table = pd.DataFrame(self.trials.points(rows), columns=self._bit_names(), copy=False)
            return table.assign(value=values)
        coding, count = self.coding, len(rows)
        levels = np.empty((count, len(coding.levels)), np.min_scalar_type(coding.levels.max()))
        for block in self._blocks(len(rows)):
            levels[block] = coding.decode(self.trials.points(rows[block]))
        columns = {
            name: _column(
                _texts(choices) if as_text else choices,
                np.zeros(count, np.int64) if place is None else levels[:, place].astype(np.int64),
            )
            for name, place, choices in coding.variables.columns()
        }
        value = "value"
        while value in columns:
            value += "_"
        return pd.DataFrame(columns | {value: values}, copy=False)

    def write_csv(self, path: str | os.PathLike[str]) -> None:
        """Write the table. Bits go out as bytes, since formatting each would take minutes."""
        if self.coding:
            write_csv(self.table(as_text=True), path)
            return
        rows, values = self._rows()
        with open(path, "wb") as file:
            file.write(",".join([*self._bit_names(), "value\n"]).encode())
            for block in self._blocks(len(rows)):
                bits = self.trials.points(rows[block])
                cells = np.full((len(bits), 2 * self.trials.n), ord(","), dtype=np.uint8)
                cells[:, ::2] = bits + ord("0")
                starts = cells.view(f"S{cells.shape[1]}").ravel().tolist()
                ends = (b"%r\n" % v if v == v else b"\n" for v in values[block].tolist())
                file.writelines(map(bytes.__add__, starts, ends))

    def _bit_names(self) -> list[str]:
        return [f"x{i}" for i in range(self.trials.n)]

    def _blocks(self, count: int) -> list[slice]:
        size = max(1, BLOCK_CELLS // self.trials.n)
        return [slice(start, start + size) for start in range(0, count, size)]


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
