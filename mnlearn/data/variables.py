"""The typed table: what each column is, its levels in order, and its missing cells."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mnlearn.common.types import Floats, Indices, Spins
from mnlearn.data.binary import BinaryData, Levels


class Kind(StrEnum):
    """What a column is. The first three can be nodes of a network."""

    BINARY = "binary"
    ORDERED = "ordered"
    CONTINUOUS = "continuous"
    LABEL = "label"
    IDENTIFIER = "identifier"
    DATE = "date"
    REMARK = "remark"


@dataclass(frozen=True)
class Variable:
    """A typed column: each row's position in `levels`, or -1 where the value is missing.

    The levels run from low to high, where the kind has an order. A binary column has two, of
    which one that never occurs may be None.
    """

    name: Hashable
    kind: Kind
    levels: tuple[Any, ...]
    codes: NDArray[np.signedinteger]
    measured: Floats | None = None  # the numbers of a column that was cut into levels
    stated: bool = False  # whether the user chose the order

    def take(self, rows: Indices) -> "Variable":
        """Return these rows, with the same levels."""
        measured = None if self.measured is None else self.measured[rows]
        return replace(self, codes=self.codes[rows], measured=measured)

    def cells(self) -> Any:
        """Return the values: as numbers, or else as a categorical, ordered if the levels are."""
        if all(isinstance(level, int | float | None) for level in self.levels):
            numbers = np.array([*self.levels, None], dtype=float)[self.codes]
            whole = np.isfinite(numbers).all() and (numbers % 1 == 0).all()
            return numbers.astype(np.int64) if whole else numbers
        texts = [None if level is None else str(level) for level in self.levels]
        order = list(dict.fromkeys(text for text in texts if text is not None))
        ordered = self.kind in (Kind.BINARY, Kind.ORDERED)
        cells = pd.Categorical([*texts, None], order if ordered else None, ordered)[self.codes]
        return cells.remove_unused_categories() if len(order) > 2 else cells


def cut(numbers: Floats, levels: Levels) -> Indices:
    """Return the codes of numbers, given each level's greatest value; -1 for NaN."""
    codes = np.searchsorted(np.array(levels[:-1], dtype=float), numbers)
    return np.where(np.isnan(numbers), -1, codes)


def spins_of(codes: NDArray[np.integer]) -> Spins:
    """Return 2 · code − 1, and 0 for the code -1 of a missing value."""
    small = codes.astype(np.int8)
    return (2 * small - 1) * (small >= 0)


def coded_data(variables: Sequence[Variable]) -> BinaryData:
    """Return the variables as one matrix."""
    spins = np.empty((len(variables[0].codes), len(variables)), dtype=np.int8)
    for j, variable in enumerate(variables):
        spins[:, j] = spins_of(variable.codes)
    names, levels = tuple(v.name for v in variables), tuple((*v.levels,) for v in variables)
    measured = {v.name: v.measured for v in variables if v.measured is not None}
    ranked = tuple(j for j, v in enumerate(variables) if v.kind is Kind.CONTINUOUS)
    stated = tuple(v.name for v in variables if v.stated)
    return BinaryData(
        spins, names, None, levels, stated, continuous=ranked, measured=measured or None
    )


def variable_at(data: BinaryData, j: int) -> Variable:
    """Return a column of the matrix, with its measurements if they are still those of its rows."""
    name, spins, levels = data.names[j], data.spins[:, j], data.levels[j] if data.levels else (0, 1)
    codes = np.where(spins == 0, np.int8(-1), (spins >> 1) + np.int8(1))
    kind = Kind.ORDERED if len(levels) > 2 else Kind.BINARY
    measured = (data.measured or {}).get(name)
    if measured is not None and not np.array_equal(cut(measured, levels), codes):
        measured = None
    kind = Kind.CONTINUOUS if j in data.continuous else kind
    return Variable(name, kind, levels, codes, measured, name in data.stated)
