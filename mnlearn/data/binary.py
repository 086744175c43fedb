"""The validated matrix that every learner and model works on."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mnlearn.common.types import Floats, Spins
from mnlearn.data.evidence import Evidence, WeightKind

Levels = tuple[object, object]  # the values of a column that stand for 0 and for 1


class DataWarning(UserWarning):
    """Something about the data that its owner should know."""


@dataclass(frozen=True)
class BinaryData:
    """Rows of spins.

    Attributes
    ----------
    spins : (m, n) C-ordered int8, +1 or -1, and 0 where the value is missing.
    names : the n column labels, all different.
    weights : (m,) positive frequencies (a weight of 2 is the row twice), or None for all 1.
    levels : for each column, the values that became -1 and +1; None for one that is not known.
    stated : the columns whose 1 the user chose.
    weights_are : the kind of the weights, once that is settled.
    evidence : what the rows are worth, once they are assessed. A resample keeps the original's.
    """

    spins: Spins
    names: tuple[Hashable, ...]
    weights: Floats | None = None
    levels: tuple[Levels, ...] | None = None
    stated: tuple[Hashable, ...] = ()
    weights_are: WeightKind | None = None
    evidence: Evidence | None = None

    @property
    def n(self) -> int:
        """The number of variables."""
        return self.spins.shape[1]

    @property
    def size(self) -> float:
        """The sample size: the number of rows, or their total weight."""
        return float(len(self.spins) if self.weights is None else self.weights.sum())

    def to_frame(self) -> pd.DataFrame:
        """Return the rows as 0/1: int8, or float32 with NaN if any value is missing."""
        if self.spins.all():
            values = (self.spins > 0).view(np.int8)
        else:
            values = np.empty(self.spins.shape, dtype=np.float32)
            np.equal(self.spins, 1, out=values)
            values[self.spins == 0] = np.nan
        return pd.DataFrame(values, columns=list(self.names), copy=False)
