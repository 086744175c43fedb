"""What a table from `read_table` carries through pandas, and how much of it still holds."""

from collections.abc import Hashable
from copy import copy
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mnlearn.common.types import Spins
from mnlearn.data.binary import BinaryData, Levels
from mnlearn.data.variables import Kind, Variable

_FEW_ROWS = 20  # so few rows may hold only the two lowest levels; more have been binarised
# Whole levels are ints. A low level of 1.0 says that the 1 was the file's, as in a coding 1/2, and
# that the rows fitted were 0/1: later rows that fit both codings are then read as 0/1 too.
FILE_ONE = 1.0


class Coding(dict[Hashable, Levels]):
    """The levels of a table's columns by name, as `attrs["coding"]`, and their sums of spins."""

    rows: int
    sums: dict[Hashable, int]
    stated: tuple[Hashable, ...] = ()
    identified: tuple[pd.Series, BinaryData] | None = None  # see `clusters_of`
    whole: tuple[pd.Index, BinaryData] | None = None  # of a table with ordered columns

    @classmethod
    def of(
        cls, data: BinaryData, identifier: pd.Series | None = None, index: pd.Index | None = None
    ) -> "Coding":
        """Record the coding of `data`, and the `identifier` that repeats in its rows."""
        coding = cls(zip(data.names, data.levels or (), strict=True))
        coding.rows = len(data.spins)
        coding.sums = dict(zip(data.names, data.spins.sum(axis=0).tolist(), strict=True))
        coding.stated = data.stated
        coding.identified = None if identifier is None else (identifier, data)
        if not data.is_binary:
            coding.whole = pd.RangeIndex(coding.rows) if index is None else index, data
        return coding

    def __deepcopy__(self, memo: object) -> "Coding":
        return copy(self)  # pandas deep-copies `attrs` at every step, however wide the table


def carried_levels(X: pd.DataFrame, spins: Spins) -> tuple[Levels, ...]:
    """Return the labels that the columns had in their file.

    pandas keeps `attrs` through arithmetic, so a column that was reversed since loses its labels.
    """
    coding, levels = X.attrs["coding"], []
    rows, sums = getattr(coding, "rows", None), getattr(coding, "sums", {})
    for name, total in zip(X.columns, spins.sum(axis=0).tolist(), strict=True):
        low, high, *more = coding.get(name, (0, 1))
        reversed_since = rows == len(spins) and total and total == -sums.get(name, 0)
        levels.append((0, 1) if reversed_since or more else (FILE_ONE if low == 1 else low, high))
    return tuple(levels)


def ordered_in(X: Any) -> dict[Hashable, Variable]:
    """Return the ordered columns that a table from `read_table` still holds as their codes."""
    coding = X.attrs.get("coding") if isinstance(X, pd.DataFrame) else None
    if not isinstance(coding, Coding) or coding.whole is None:
        return {}
    index, data = coding.whole
    rows = index.get_indexer(X.index) if X.index.nlevels == index.nlevels else np.full(len(X), -1)
    then, position = data.codes(), {name: j for j, name in enumerate(data.names)}
    held = {}
    for name, cells in X.items():
        if (size := len(coding.get(name, ()))) > 2 and cells.dtype.kind in "iuf":
            numbers = cells.to_numpy(float, na_value=np.nan)
            if np.isin(numbers[~np.isnan(numbers)], range(size)).all():
                held[name] = np.nan_to_num(numbers, nan=-1).astype(np.int8)
    known = (rows >= 0).all()
    same = {n for n in held if known and np.array_equal(held[n], then[rows, position[n]])}
    # pandas keeps `attrs` through arithmetic, so a column may have been binarised or reversed.
    bits = {name for name, codes in held.items() if codes.max() < 2} - same
    aligned = len(X) == len(then) or any(held[name].max() > 1 for name in same)
    binarised = aligned or (len(bits) == len(held) and len(X) > _FEW_ROWS)
    found = {}
    for name, codes in held.items():
        if name in bits and binarised:
            continue
        levels, measured = coding[name], (data.measured or {}).get(name)
        before = then[rows, position[name]]
        if name not in same and known and (codes == len(levels) - 1 - before)[before >= 0].all():
            levels, measured = tuple(range(len(levels))), None
        if measured is not None:
            measured = measured[rows] if name in same else np.full(len(X), np.nan)
        if type(levels[0]) is int:
            levels = (float(levels[0]), *levels[1:])  # as `FILE_ONE`
        found[name] = Variable(name, Kind.ORDERED, levels, codes, measured)
    return found


def clusters_of(X: Any) -> pd.Series | None:
    """Return the repeating identifier that `read_table` left out, for the rows that `X` still has.

    Rows are found by their index or, if they were numbered anew, by their cells. Rows with the
    same cells are then interchangeable. None is returned for rows that the table never had.
    """
    coding = X.attrs.get("coding") if isinstance(X, pd.DataFrame) else None
    if not isinstance(coding, Coding) or coding.identified is None:
        return None
    identifier, data = coding.identified
    if not (shared := [j for j, name in enumerate(data.names) if name in X]):
        return None
    then = data.codes()[:, shared].clip(min=0)
    cells = X[[data.names[j] for j in shared]]
    now = np.zeros(cells.shape, np.int8)
    for code in range(1, data.sizes.max()):
        now[cells.eq(code).to_numpy(bool, na_value=False)] = code
    rows = identifier.index.get_indexer(X.index)
    if (rows < 0).any() or 2 * (now == then[rows]).all(axis=0).sum() <= len(shared):
        rows = _occurrences(then).get_indexer(_occurrences(now))
    return identifier.iloc[rows].set_axis(X.index) if (rows >= 0).all() else None


def _occurrences(cells: NDArray[np.generic]) -> pd.MultiIndex:
    """Label each row by its cells, and by the number of such rows before it."""
    kinds = pd.util.hash_pandas_object(pd.DataFrame(cells), index=False)
    return pd.MultiIndex.from_arrays([kinds, kinds.groupby(kinds).cumcount()])
