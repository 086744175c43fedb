"""The validated matrix that every learner and model works on."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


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
    levels : for each column, the values that became -1 and +1; None for one that never occurs.
    """

    spins: NDArray[np.int8]
    names: tuple[Hashable, ...]
    weights: NDArray[np.float64] | None = None
    levels: tuple[tuple[object, object], ...] | None = None

    @property
    def n(self) -> int:
        """The number of variables."""
        return self.spins.shape[1]

    @property
    def size(self) -> float:
        """The sample size: the number of rows, or their total weight."""
        return float(len(self.spins) if self.weights is None else self.weights.sum())
