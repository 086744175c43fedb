"""Linear constraints on variables of which some are real."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from eda.space.linear import ROUNDING, Column, Linear, stack
from eda.space.real import Cells
from eda.types import Levels
from mnlearn.common.types import Floats, Mask

SWEEPS = 200  # of projections on one constraint after another, before a repair gives up


class MixedLinear:
    """As `Linear`. The discrete variables leave the real ones room, and those are then projected.

    A sum may pass a bound by the width of its terms' cells, so that equalities can hold. Repairs
    keep further than that inside an inequality.
    """

    def __init__(
        self, constraints: Sequence[Any], columns: Sequence[Column], sizes: Levels, ordered: Mask
    ) -> None:
        from scipy.optimize import LinearConstraint

        given, lower, upper = stack(constraints, len(columns))
        reals = {k: cells for k, (*_, cells) in enumerate(columns) if isinstance(cells, Cells)}
        self._cells, self._sizes = list(reals.values()), sizes
        self._places = np.array([columns[k][1] for k in reals])
        self._matrix = given[:, list(reals)].toarray()
        self._ends = np.array([(cells[0], cells[-1]) for cells in self._cells]).T
        terms = self._matrix * self._ends[:, None]
        least, most = terms.min(axis=0).sum(axis=1), terms.max(axis=0).sum(axis=1)
        slack = abs(self._matrix) @ [cells.widest for cells in self._cells]
        slack += ROUNDING * len(columns) * abs(terms).max(axis=0).sum(axis=1)
        rest = [(c[0], None, [0]) if k in reals else c for k, c in enumerate(columns)]
        room = LinearConstraint(given, lower - most - slack, upper - least + slack)
        coarse = sizes.copy()
        coarse[self._places] = 2
        self._discrete = Linear([room], rest, coarse, ordered)
        self.lower, self.upper = self._discrete.lower + most, self._discrete.upper + least
        self._slack, self._margin = slack, np.minimum(4 * slack, (self.upper - self.lower) / 2)

    def totals(self, levels: Levels) -> Floats:
        """Return, for each row of levels, the sums that `lower` and `upper` bound."""
        return self._discrete.totals(levels) + self._values(levels) @ self._matrix.T

    def holds(self, levels: Levels) -> Mask:
        """Return which rows satisfy every constraint."""
        totals = self.totals(levels)
        return ((totals >= self.lower) & (totals <= self.upper)).all(axis=1)

    def repair(self, levels: Levels, rng: np.random.Generator) -> Levels:
        """Return the rows moved to the nearest that hold; some may still fail."""
        repaired = self._discrete.repair(levels, rng)
        rows = np.flatnonzero(~self.holds(repaired))
        values = self._project(self._values(repaired[rows]), self._discrete.totals(repaired[rows]))
        for place, cells, column in zip(self._places, self._cells, values.T, strict=True):
            repaired[rows, place] = cells.nearest(column)
        return repaired

    def solve(self, rng: np.random.Generator) -> Levels:
        """Return a row that may be feasible, or raise if one constraint alone cannot hold."""
        rows = self._discrete.solve(rng)
        rows[:, self._places] = rng.integers(self._sizes[self._places])
        return self.repair(rows, rng)

    def _values(self, levels: Levels) -> Floats:
        pairs = zip(self._cells, self._places, strict=True)
        return np.column_stack([cells.middles(levels[:, place]) for cells, place in pairs])

    def _project(self, values: Floats, held: Floats) -> Floats:
        """Take the shortest step to each bound in turn, in the variables that can still move."""
        low, high = self._ends
        floors, ceilings = self.lower + self._margin - held, self.upper - self._margin - held
        for _ in range(SWEEPS):
            moved = False
            for k in np.flatnonzero(self._slack):
                totals = values @ (weights := self._matrix[k])
                lacking = totals.clip(floors[:, k], ceilings[:, k]) - totals
                lacking[abs(lacking) < self._slack[k] / 4] = 0
                free = np.where(np.outer(lacking, weights) > 0, values < high, values > low)
                direction = free * weights * (high - low) ** 2
                slope = direction @ weights
                steps = np.divide(lacking, slope, out=np.zeros(len(slope)), where=slope > 0)
                values = (values + steps[:, None] * direction).clip(low, high)
                moved |= bool(steps.any())
            if not moved:
                break
        return values
