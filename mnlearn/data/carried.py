"""The coding that rows carry through pandas or NumPy, and how much of it still holds."""

from collections.abc import Hashable, Mapping
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mnlearn.common.types import Counts
from mnlearn.data.binary import BinaryData, Levels
from mnlearn.data.kinds import column_of, is_numeric
from mnlearn.data.labels import is_id_name
from mnlearn.data.thresholds import MANY
from mnlearn.data.variables import Variable, variable_at


class Coding(dict[Hashable, Levels]):
    """The levels of a table's columns by name, as `attrs["coding"]`, and the table as it was."""

    read: tuple[pd.Index, BinaryData] | None = None
    identifier: pd.Series | None = None  # that was left out, and repeats
    split = False  # whether the file's values were to be split at a threshold

    def __deepcopy__(self, memo: object) -> "Coding":
        return copy(self)  # pandas deep-copies `attrs` at every step, however wide the table


class Codes(np.ndarray):
    """An array that a model made, with its `levels`. Arithmetic and pickles give plain arrays."""

    levels: tuple[Levels, ...] | None

    def __array_finalize__(self, whole: object) -> None:
        self.levels = getattr(whole, "levels", None)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return np.asarray(self).__reduce_ex__(protocol)


def as_codes(rows: Counts, levels: tuple[Levels, ...] | None) -> Counts:
    """Mark a model's rows, so that it never takes them for the values of its levels."""
    if all(map(is_plain, levels or ())):
        return rows
    marked = rows.view(Codes)
    marked.levels = levels
    return marked


def are_codes_of(X: Any, levels: tuple[Levels, ...] | None) -> bool:
    """Tell an array that a model with these levels made."""
    return isinstance(X, Codes) and X.levels == levels


def is_plain(levels: Levels) -> bool:
    """Tell whether the levels are their own codes."""
    return tuple(levels) == tuple(range(len(levels)))


def coding_of(X: Any) -> Mapping[Hashable, Levels] | None:
    """Return the coding that a table carries. Parquet brings it back as a plain dict."""
    coding = X.attrs.get("coding") if isinstance(X, pd.DataFrame) else None
    return coding if isinstance(coding, Mapping) else None


def typed_in(X: Any) -> dict[Hashable, Variable]:
    """Return the columns that a table from `read_table` still holds as their codes.

    pandas keeps `attrs` through arithmetic, so a column that was reversed or binarised since then
    loses its levels, and a table to which 1 was added holds values again.
    """
    if (coding := coding_of(X)) is None:
        return {}
    index, data = getattr(coding, "read", None) or (X.index, BinaryData(np.empty((0, 0), "b"), ()))
    rows, position = _rows_in(index, X), {name: j for j, name in enumerate(data.names)}
    found, same, shifted = {}, set(), 0
    for name, cells in pd.DataFrame(X).items():  # which has no `attrs` to copy
        levels = tuple(coding.get(name, (0, 1)))
        if (codes := _codes(cells, len(levels))) is None:
            continue
        found[name] = Variable(name, levels, codes, stated=name not in coding)
        if name not in position:
            continue
        whole = variable_at(data, position[name])
        then = whole if rows is None else whole.take(rows)
        if np.array_equal(codes, then.codes):
            varied = len(levels) > 2 or (0 in whole.codes and 1 in whole.codes)
            found[name] = replace(then, varied=varied)
            same.add(name)
        elif len(levels) == 2 and X.index.equals(index) and not np.ptp(codes):  # set for all rows
            found[name] = Variable(name, (0, 1), codes, stated=True)
        elif not _is_reversed(codes, then.codes, whole.codes, len(levels)):
            shifted += X.index.equals(index) and (codes - whole.codes == 1)[whole.codes >= 0].all()
            found[name] = replace(whole, codes=codes, measured=None)
        else:
            found[name] = replace(found[name], levels=tuple(range(len(levels))), stated=True)
    if 1 < shifted == len(found):
        return {}
    ordered = {name for name, variable in found.items() if len(variable.levels) > 2}
    bits = {name for name in ordered - same if found[name].codes.max() < 2}
    aligned = len(X) == len(index) or any(found[name].codes.max() > 1 for name in same)
    if aligned or (bits == ordered and len(X) > MANY):
        found |= {name: Variable(name, (0, 1), found[name].codes, stated=True) for name in bits}
    return {name: replace(each, levels=_marked(each.levels)) for name, each in found.items()}


def without_numbers(X: Any, typed: Mapping[Hashable, Variable]) -> list[Hashable]:
    """Return the ordered columns of a read table that do not tell the file's numbers."""
    coding = coding_of(X) or {}
    if all(is_plain(own) for own in coding.values() if own[2:]):
        return []

    def tells(name: Hashable) -> bool:
        own = typed[name].levels
        return not own[2:] or (own == tuple(coding[name]) and str not in map(type, own))

    return [name for name in X if name not in typed or not tells(name)]


def as_read(cells: Any) -> Any:
    """Return weights or clusters that come from `read_table` as their numbers, and not as codes."""
    if not isinstance(cells, pd.Series) or cells.dtype.kind == "b":
        return cells
    variable = typed_in(cells.to_frame()).get(cells.name)
    if variable is None or not is_numeric(column := column_of(variable)):
        return cells
    return pd.Series(column.numbers(), cells.index, name=cells.name)


def is_marked_as_coded(levels: Levels) -> bool:
    """Tell the levels of a model that was fitted on codes, which later rows then hold too.

    Whole levels are ints, so the mark is a first level such as 1.0. Model files keep it.
    """
    return [isinstance(level, float) and level.is_integer() for level in levels[:2]] == [1, 0]


def _marked(levels: Levels) -> Levels:
    low = levels[0]
    return (float(low), *levels[1:]) if type(low) is int and (levels[2:] or low == 1) else levels


def _codes(cells: pd.Series, size: int) -> NDArray[np.int8] | None:
    if cells.dtype.kind not in "biuf":
        return None
    numbers = cells.to_numpy(na_value=np.nan, dtype=np.float32)
    gaps = np.isnan(numbers)
    codes = np.where(gaps, -1, numbers.clip(0, size - 1)).astype(np.int8)
    return codes if ((codes == numbers) | gaps).all() else None


def _is_reversed(
    codes: NDArray[np.integer], then: NDArray[np.integer], whole: NDArray[np.integer], size: int
) -> bool:
    """Tell a column that mirrors its rows as they were or, if they were shuffled, their counts."""
    if len(codes) == len(then) and (codes + then == size - 1)[then >= 0].all():
        return True
    now, before = (np.bincount(each[each >= 0], minlength=size) for each in (codes, whole))
    return bool((now == before[::-1]).all() and (now != before).any())


def _rows_in(index: pd.Index, X: pd.DataFrame) -> NDArray[np.intp] | None:
    """Return the positions of the rows of `X`; None if they are all, or not all are found."""
    if X.index.equals(index) or X.index.nlevels != index.nlevels or not index.is_unique:
        return None
    rows = index.get_indexer(X.index)
    return rows if (rows >= 0).all() else None


def clusters_of(X: Any) -> pd.Series | None:
    """Return the repeating identifier that `read_table` left out, for the rows that `X` still has.

    Rows are found by their index or, if they were numbered anew, by their cells. Rows with the
    same cells are then interchangeable. None is returned for rows that the table never had. Any
    other DataFrame may have its identifier as its index.
    """
    if not isinstance(X, pd.DataFrame):
        return None
    if not isinstance(coding := coding_of(X), Coding) or coding.identifier is None:
        people = X.index.get_level_values(0)
        repeats = is_id_name(people.name) and 1 < people.nunique() < len(people)
        return people.to_series(X.index) if repeats else None
    assert coding.read
    identifier, data, typed = coding.identifier, coding.read[1], typed_in(X)
    if not (shared := [j for j, name in enumerate(data.names) if name in typed]):  # all renamed
        return identifier.set_axis(X.index) if X.index.equals(identifier.index) else None
    then = data.codes()[:, shared].clip(min=0)
    now = np.column_stack([typed[data.names[j]].codes for j in shared]).clip(min=0)
    rows = _rows_in(identifier.index, X)
    rows = np.arange(len(X)) if X.index.equals(identifier.index) else rows
    if rows is None or 2 * (now == then[rows]).all(axis=0).sum() <= len(shared):
        rows = _occurrences(then).get_indexer(_occurrences(now))
    return identifier.iloc[rows].set_axis(X.index) if (rows >= 0).all() else None


def _occurrences(cells: NDArray[np.generic]) -> pd.MultiIndex:
    """Label each row by its cells, and by the number of such rows before it."""
    kinds = pd.util.hash_pandas_object(pd.DataFrame(cells), index=False)
    return pd.MultiIndex.from_arrays([kinds, kinds.groupby(kinds).cumcount()])
