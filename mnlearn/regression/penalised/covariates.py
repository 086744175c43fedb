"""What stands for a missing covariate in a node's regression.

For a neighbour of the node it is, as in `Design`, the cell's mean given its own neighbours, without
the response's pull. The column's mean would leave those to stand in for the cell, and so join them
to the node. Any other covariate stays at its column's mean, so that only its observed cells can
earn it an edge: its expectation would be one more proxy for the node's true neighbours.
"""

from typing import NamedTuple, Self

import numpy as np

from mnlearn.common.types import Indices, Spins
from mnlearn.regression.pseudolikelihood.design import Design
from mnlearn.regression.pseudolikelihood.kernels import FIELD_SCALE, SCALE

# The mean of a spin, in units of 1 / SCALE, for every difference of two int8 fields. A negative
# one counts from the end.
_MEANS = np.rint(SCALE * np.tanh(np.r_[0:256, -256:0] / FIELD_SCALE)).astype(np.int8)

OBSERVED = -128  # in `Predictors.fields`, where no field takes that value


class Predictors(NamedTuple):
    """The columns as predictors.

    In row r of node i's regression, a missing x_j is ``means[fields[j, r] - pulls[i, j] * x_i]``,
    or ``shared[j, r]`` where that pull is 0.

    Attributes
    ----------
    shared : (n, m) the spins, with its column's mean in each missing cell.
    steps : the number that stands for 1 in `shared` and `means`.
    fields, pulls : (n, m) and (n, n), in units of 1 / `FIELD_SCALE`; empty for a complete table.
    """

    shared: Spins
    steps: int
    fields: Spins
    pulls: Spins
    means: Spins = _MEANS

    @classmethod
    def of(cls, design: Design) -> Self:
        """Take the expectations from the model that `design` imputes from."""
        columns, _, fields, couplings = design.rows
        pulls = np.rint(FIELD_SCALE * couplings).clip(-127, 127).astype(np.int8)
        if design.complete:
            return cls(columns, 1, fields, pulls)
        centres = np.rint(SCALE * design.means).astype(np.int8)[:, None]
        shared = np.where(columns, SCALE * columns, centres)
        return cls(shared, SCALE, np.where(columns, np.int8(OBSERVED), fields), pulls)

    @property
    def complete(self) -> bool:
        """Whether no cell is missing."""
        return not self.pulls.size

    def take(self, rows: Indices) -> Self:
        """Return some of the rows."""
        fields = self.fields if self.complete else self.fields.take(rows, axis=1)
        return self._replace(shared=self.shared.take(rows, axis=1), fields=fields)
