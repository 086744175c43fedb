"""The validated matrix that every learner and model works on."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mnlearn.common.types import Floats, Indices, Spins
from mnlearn.data.evidence import Evidence, WeightKind

Levels = tuple[object, ...]  # the values of a column that stand for the codes 0, 1, …
MOST_LEVELS = 64  # that int8 spins can hold


class DataWarning(UserWarning):
    """Something about the data that its owner should know."""


@dataclass(frozen=True)
class BinaryData:
    """Rows of spins, which for a variable of more than two levels go on upwards.

    Attributes
    ----------
    spins : (m, n) C-ordered int8: 2 · code − 1, so -1, 1, 3, …, and 0 where the value is missing.
    names : the n column labels, all different.
    weights : (m,) positive frequencies (a weight of 2 is the row twice), or None for all 1.
    levels : for each column, its values from low to high; None for one that is not known. Without
        `levels`, every column has two.
    stated : the columns whose 1 the user chose.
    weights_are : the kind of the weights, once that is settled.
    evidence : what the rows are worth, once they are assessed. A resample keeps the original's.
    continuous : the positions of the columns that were cut into levels by their ranks. Their
        `levels` are each level's greatest value.
    measured : by name, the numbers that those columns held, so that they can be cut anew, and
        those of split ratings. Whoever uses them checks that they are still those of these rows.
    unlisted : for each row, about so many with no item are absent, as from a file of baskets.
    """

    spins: Spins
    names: tuple[Hashable, ...]
    weights: Floats | None = None
    levels: tuple[Levels, ...] | None = None
    stated: tuple[Hashable, ...] = ()
    weights_are: WeightKind | None = None
    evidence: Evidence | None = None
    continuous: tuple[int, ...] = ()
    measured: Mapping[Hashable, Floats] | None = None
    unlisted: float = 0.0

    @property
    def n(self) -> int:
        """The number of variables."""
        return self.spins.shape[1]

    @property
    def size(self) -> float:
        """The sample size: the number of rows, or their total weight."""
        return float(len(self.spins) if self.weights is None else self.weights.sum())

    @property
    def sizes(self) -> Indices:
        """Each variable's number of levels, whether or not these rows show them all."""
        return np.array([len(each) for each in self.levels] if self.levels else [2] * self.n)

    @property
    def is_binary(self) -> bool:
        """Whether every variable has two levels, so that the spins are the scores."""
        return bool((self.sizes == 2).all())

    def codes(self) -> Spins:
        """Return the rows as codes 0, 1, …, with -1 where a value is missing."""
        return (self.spins >> 1) + 2 * (self.spins & 1) - 1  # several times as fast as `where`

    def scores(self) -> Floats:
        """Return the rows with each variable's levels spaced from -1 to 1, and 0 where missing."""
        return np.where(self.spins == 0, 0.0, (self.spins + 1.0) / (self.sizes - 1) - 1)

    def take(self, rows: Indices) -> "BinaryData":
        """Return these rows, in the same coding."""
        weights = None if self.weights is None else self.weights[rows]
        kept = {name: v for name, v in (self.measured or {}).items() if len(v) == len(self.spins)}
        measured = {name: numbers[rows] for name, numbers in kept.items()} or None
        return replace(self, spins=self.spins[rows], weights=weights, measured=measured)

    def to_frame(self) -> pd.DataFrame:
        """Return the rows as codes: int8, or float32 with NaN if any value is missing."""
        values: NDArray[np.number] = self.spins >> 1
        values += 1
        if not self.spins.all():
            values = values.astype(np.float32)
            values[self.spins == 0] = np.nan
        return pd.DataFrame(values, columns=list(self.names), copy=False)
