"""The trials that a run evaluated, as a DataFrame or a CSV file."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from eda.models.front import Tally
from eda.models.goals import Goals
from eda.models.trials import Origin, Trials
from eda.space.coding import BitCoding
from eda.space.variables import as_json
from eda.types import Values
from mnlearn.common.types import Floats, Indices

if TYPE_CHECKING:
    import pandas as pd

BLOCK_CELLS = 2**22  # bits that are unpacked at once


@dataclass
class Evaluations:
    """Those of a table's rows in `span` that a run paid for. `coding` is that of any names."""

    trials: Trials
    span: slice
    sign: float
    coding: BitCoding | None
    goals: Goals | None = None
    noisy: bool = False

    def _rows(self) -> tuple[Indices, Values]:
        """Return their numbers, and the objective's own values: NaN for a failure."""
        rows = self.span.start + np.flatnonzero(self.trials.of(Origin.EVALUATED)[self.span])
        scores = self.trials.scores()[rows]
        return rows, np.where(scores > -np.inf, self.sign * scores, np.nan)

    def table(self, as_text: bool = False) -> "pd.DataFrame":
        """Return a column for each bit or variable, and `value` or the named outcomes.

        `as_text` spells objects out.
        """
        from eda.space.tables import free_name, levels_table, points_table, with_outcomes

        rows, values = self._rows()
        if self.coding is None:
            table = points_table(self.trials.points(rows), None)
        else:
            coding, kind = self.coding, np.min_scalar_type(self.coding.levels.max())
            levels = np.empty((len(rows), len(coding.levels)), kind)
            for block in self._blocks(len(rows)):
                levels[block] = coding.decode(self.trials.points(rows[block]))
            table = levels_table(levels, coding, as_text)
        if self.goals:
            readings = map(self.trials.readings.get, rows.tolist())
            outcomes = [{} if reading is None else reading.outcomes for reading in readings]
            return with_outcomes(table, outcomes, self.goals.names)
        return table.assign(**{free_name("value", table): values})

    def front(self, as_text: bool = False) -> "pd.DataFrame":
        """Return the best trade-offs of all that the run knew, given points included."""
        from eda.space.tables import points_table, with_outcomes

        bits, outcomes = self._tally.leaders(noisy=self.noisy)
        table = points_table(bits, self.coding, as_text)
        return with_outcomes(table, outcomes, self._tally.goals.names)

    def describe_front(self) -> dict[str, Any]:
        """Return the goals, the limits and the front as JSON values, if there are goals."""
        if self.goals is None:
            return {}
        bits, outcomes = self._tally.leaders(noisy=self.noisy)
        points = self.coding.points(bits) if self.coding else bits
        front = [{"x": x, "outcomes": y} for x, y in zip(points, outcomes, strict=True)]
        return self.goals.describe() | {"front": as_json(front)}

    def vectors(self) -> tuple[Floats, Floats]:
        """Return the vectors of all points that did not fail, and those of the front."""
        estimates = self._tally.estimates(noisy=self.noisy)
        return estimates[self._tally.draws > 0], estimates[self._tally.front(noisy=self.noisy)]

    @cached_property
    def _tally(self) -> Tally:
        assert self.goals
        return Tally(self.trials, self.goals).update(self.span.stop)

    def write_csv(self, path: str | os.PathLike[str]) -> None:
        """Write the table. Bits go out as bytes, since formatting each would take minutes."""
        if self.coding or self.goals:
            from mnlearn.common.files import write_csv

            write_csv(self.table(as_text=True), path)
            return
        rows, values = self._rows()
        with open(path, "wb") as file:
            file.write(b"".join(b"x%d," % i for i in range(self.trials.n)) + b"value\n")
            for block in self._blocks(len(rows)):
                bits = self.trials.points(rows[block])
                cells = np.full((len(bits), 2 * self.trials.n), ord(","), dtype=np.uint8)
                cells[:, ::2] = bits + ord("0")
                starts = cells.view(f"S{cells.shape[1]}").ravel().tolist()
                ends = (b"%r\n" % v if v == v else b"\n" for v in values[block].tolist())
                file.writelines(map(bytes.__add__, starts, ends))

    def _blocks(self, count: int) -> list[slice]:
        size = max(1, BLOCK_CELLS // self.trials.n)
        return [slice(start, start + size) for start in range(0, count, size)]
