"""The typed table: each variable's levels in order, and each row's code."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mnlearn.common.types import Floats, Indices, Mask, Spins
from mnlearn.data.binary import BinaryData, Levels


@dataclass(frozen=True)
class Variable:
    """A typed column: each row's position in `levels`, or -1 where the value is missing.

    The levels run from low to high. A binary column has two, of which one that never occurs may
    be None. Those of a `continuous` column are each level's greatest value.
    """

    name: Hashable
    levels: Levels
    codes: NDArray[np.signedinteger]
    stated: bool = False  # whether the user chose the order
    continuous: bool = False
    measured: Floats | None = None  # the numbers that were cut, or split ratings, while known
    varied: bool = True  # in the table as it was read; else its other level is a guess

    def take(self, rows: Indices) -> "Variable":
        """Return these rows, with the same levels."""
        measured = None if self.measured is None else self.measured[rows]
        return replace(self, codes=self.codes[rows], measured=measured)


def cut(numbers: Floats, levels: Levels) -> Indices:
    """Return the codes of numbers, given each level's greatest value; -1 for NaN."""
    codes = np.searchsorted([float(str(top).removeprefix("<= ")) for top in levels[:-1]], numbers)
    return np.where(np.isnan(numbers), -1, codes)


def spins_of(codes: NDArray[np.integer]) -> Spins:
    """Return 2 · code − 1, and 0 for the code -1 of a missing value."""
    small = codes.astype(np.int8, copy=False)
    return (2 * small - 1) * (small >= 0)


def standardised(cells: NDArray[np.number], seen: Mask) -> Floats:
    """Give each column's `seen` cells a mean of 0 and a variance of 1; the others must be 0."""
    counts = seen.sum(axis=0).clip(1)
    centred = (cells - cells.sum(axis=0) / counts) * seen
    return centred / (np.sqrt(np.einsum("ri,ri->i", centred, centred) / counts) + 1e-9)


def coded_data(variables: Sequence[Variable]) -> BinaryData:
    """Return the variables as one matrix."""
    spins = np.empty((len(variables[0].codes), len(variables)), dtype=np.int8)
    for j, variable in enumerate(variables):
        spins[:, j] = spins_of(variable.codes)
    names, levels = tuple(v.name for v in variables), tuple(v.levels for v in variables)
    measured = {v.name: v.measured for v in variables if v.measured is not None}
    ranked = tuple(j for j, v in enumerate(variables) if v.continuous)
    stated = tuple(v.name for v in variables if v.stated)
    return BinaryData(
        spins, names, None, levels, stated, continuous=ranked, measured=measured or None
    )


def variable_at(data: BinaryData, j: int) -> Variable:
    """Return a column of the matrix, with its measurements if they are still those of its rows."""
    name, spins, levels = data.names[j], data.spins[:, j], data.levels[j] if data.levels else (0, 1)
    codes = np.where(spins == 0, np.int8(-1), (spins >> 1) + np.int8(1))
    measured = (data.measured or {}).get(name)
    if measured is not None and not np.array_equal(cut(measured, levels), codes):
        measured = None
    return Variable(name, levels, codes, name in data.stated, j in data.continuous, measured)
