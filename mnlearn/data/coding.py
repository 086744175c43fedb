"""From any two-valued coding to spins."""

import math
import numbers
import warnings
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from mnlearn.common.types import Floats, Spins
from mnlearn.data.binary import BinaryData, DataWarning, Levels
from mnlearn.data.gaps import Codes, without_no_answers
from mnlearn.data.levels import Column, high_keys, is_binary, is_rule, key_of, listing
from mnlearn.data.refusals import not_binary
from mnlearn.data.totals import total_rows
from mnlearn.data.typist import Typist
from mnlearn.data.variables import Variable, binary_data

_READER = "These are options of read_table, which a learner takes the result of"
_BLOCK = 1 << 16  # cells handled at once, so that temporaries stay in the cache
# Whole levels are ints. A low level of 1.0 says that the 1 was the file's, as in a coding 1/2, and
# that the rows fitted were 0/1: later rows that fit both codings are then read as 0/1 too.
_FILE_ONE = 1.0


def encode(
    X: Any,
    sample_weight: Any = None,
    *,
    binarize: float | None = None,
    levels: tuple[Levels, ...] | None = None,
) -> BinaryData:
    """Validate an array, DataFrame or sparse matrix and code it as spins.

    Values above `binarize` become +1. `levels` is the coding of earlier data, which held-out
    rows must share unless they are plain 0/1 or ±1. Rows of weight zero are left out. Unnamed
    columns are called 0, 1, ... Data that is coded already passes through, and a table from
    `read_table` keeps its labels.
    """
    if isinstance(X, BinaryData):
        if sample_weight is None:
            return X
        spins, names, levels, stated = X.spins, X.names, X.levels, X.stated
    else:
        (table, names), stated = as_table(X), ()
        if binarize is None and (coded := _from_read_table(X, table)) is not None:
            spins, levels = coded, levels or _carried_levels(X, coded)
            stated = getattr(X.attrs["coding"], "stated", ())
            _check_width(names, levels)
        elif binarize is None:
            spins, levels = _two_valued(table, names, levels, isinstance(X, pd.DataFrame))
        else:
            if isinstance(X, pd.DataFrame):
                table = _measurements(X)
            spins, levels = _threshold(table, binarize), None
    if sample_weight is None:
        return BinaryData(spins, names, None, levels, stated)
    weights = _check_weights(sample_weight, len(spins))
    if isinstance(sample_weight, pd.Series):
        typed_frame(sample_weight.to_frame("sample_weight"))
    if not weights.all():
        spins, weights = spins[weights > 0], weights[weights > 0]
    return BinaryData(spins, names, weights, levels, stated)


def typed_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """Return columns that go with a table, such as covariates, with NaN for "don't know".

    Numbers that may be missing-value codes are refused.
    """
    notices: list[str] = []
    typist = Typist(notices)
    variables = [typist.aside(column) for column in columns_of(frame, list(frame))]
    if doubts := typist.codes.doubts():
        raise ValueError(
            f"{Codes.describe(doubts)}. Put NaN in place of a code, or if they are real values "
            "pass a plain array"
        )
    typist.finish()
    _warn(notices)
    typed = {}
    for variable, (name, cells) in zip(variables, frame.items(), strict=True):
        gaps = variable.codes < 0
        stays = isinstance(cells.dtype, pd.CategoricalDtype) or (gaps == cells.isna()).all()
        typed[name] = cells.mask(gaps).array if stays else variable.cells()
    return pd.DataFrame(typed, frame.index)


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
    then = data.spins[:, shared] > 0
    now = X[[data.names[j] for j in shared]].eq(1).to_numpy(bool, na_value=False)
    rows = identifier.index.get_indexer(X.index)
    if (rows < 0).any() or 2 * (now == then[rows]).all(axis=0).sum() <= len(shared):
        rows = _occurrences(then).get_indexer(_occurrences(now))
    return identifier.iloc[rows].set_axis(X.index) if (rows >= 0).all() else None


def _occurrences(cells: NDArray[np.generic]) -> pd.MultiIndex:
    """Label each row by its cells, and by the number of such rows before it."""
    kinds = pd.util.hash_pandas_object(pd.DataFrame(cells), index=False)
    return pd.MultiIndex.from_arrays([kinds, kinds.groupby(kinds).cumcount()])


def as_table(X: Any) -> tuple[Any, tuple[Hashable, ...]]:
    """Return `X` as a 2-D ndarray, CSR array or DataFrame of mixed types, and its column names."""
    if hasattr(X, "to_pandas"):
        X = X.to_pandas()
    by_name = isinstance(X, Mapping) and not sparse.issparse(X)
    if by_name or (isinstance(X, np.ndarray) and X.dtype.names):
        X = pd.DataFrame(X)
    table = X if isinstance(X, pd.DataFrame) or sparse.issparse(X) else _as_array(X)
    _check_shape(table.shape)
    if sparse.issparse(table):
        return sparse.csr_array(table), tuple(range(table.shape[1]))
    if not isinstance(table, pd.DataFrame):
        return table, tuple(range(table.shape[1]))
    names = tuple(table.columns.tolist())
    check_unique(names)
    kind, *other_kinds = set(table.dtypes)
    plain = not other_kinds and isinstance(kind, np.dtype) and kind.kind in "biuf"
    return table.to_numpy() if plain else table, names


def check_unique(names: Sequence[Hashable]) -> None:
    """Refuse column names that occur twice."""
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"columns need different names, but these repeat: {listing(repeated)}")


def columns_of(table: Any, names: Sequence[Hashable]) -> Iterator[Column]:
    """Yield the columns of what `as_table` returned."""
    if isinstance(table, pd.DataFrame):
        index = table.index
        for name, cells in table.items():
            yield Column.of(name, cells, lambda row: f"row {index[row]}")
        return
    by_column = table.tocsc() if sparse.issparse(table) else table
    for j, name in enumerate(names):
        cells = by_column[:, [j]].toarray()[:, 0] if sparse.issparse(table) else table[:, j]
        if cells.dtype.kind in "biuf":
            cells = cells.astype(np.float64)  # pandas cannot hash every width and byte order
        yield Column.of(name, cells, "row {}".format)


def _as_array(X: Any) -> NDArray[Any]:
    if isinstance(X, str) or hasattr(X, "__fspath__"):
        raise ValueError(f"expected a table, not the path {str(X)!r}: load it with read_table")
    if np.ma.isMaskedArray(X):
        return np.where(X.mask, np.nan if X.dtype.kind in "biuf" else None, X.data)  # type: ignore[arg-type]
    try:
        array = np.asarray(X)
    except ValueError:
        raise ValueError("the rows of the data differ in length") from None
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    return array


def _check_shape(shape: tuple[int, ...]) -> None:
    # scikit-learn's estimator checks look for its own wording here.
    if len(shape) != 2:
        raise ValueError(
            f"expected a 2-D table of rows and columns, but got shape {shape}. "
            "Reshape your data: a single row is X.reshape(1, -1)"
        )
    for size, what in zip(shape, ("sample(s)", "feature(s)"), strict=True):
        if size == 0:
            raise ValueError(
                f"the data is empty: 0 {what} (shape={shape}) while a minimum of 1 is required."
            )


def _check_weights(sample_weight: Any, rows: int) -> Floats:
    try:
        weights = np.asarray(sample_weight, dtype=np.float64).copy()
    except (TypeError, ValueError):
        raise ValueError("sample_weight must hold numbers") from None
    if weights.ndim == 0:
        weights = np.full(rows, weights)
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but there are {rows} rows")
    valid = np.isfinite(weights) & (weights >= 0)
    if not valid.all():
        row = valid.argmin()
        raise ValueError(
            f"sample_weight must be finite and not negative, but row {row} has {weights[row]}"
        )
    if not weights.any():
        raise ValueError("every sample weight is zero")
    return weights


def _blocks(table: Any, spins: Spins) -> Iterator[tuple[Any, Spins]]:
    """Yield dense runs of rows, each with its part of `spins`."""
    step = max(64, _BLOCK // table.shape[1])
    for start in range(0, len(spins), step):
        block = table[start : start + step]
        yield block.toarray() if sparse.issparse(block) else block, spins[start : start + step]


def _measurements(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a DataFrame that is to be split at a threshold, by the rules of `read_table`."""
    # Typing costs time for each different value, and a code has one decimal at most.
    judged = [
        j
        for j, (_, cells) in enumerate(frame.items())
        if cells.dtype.kind != "f"
        or any(round(end, 1) == end for end in (cells.min(), cells.max()) if pd.notna(end))
    ]
    if not judged:
        return frame
    columns, notices = list(columns_of(frame.iloc[:, judged], ())), list[str]()
    labels = Column.of("", frame.index.to_flat_index(), str)
    if len(totals := total_rows([labels, *columns])):
        raise ValueError(
            f"{columns[0].place(totals[0])} is the sum of other rows; read_table leaves totals out"
        )
    typist = Typist(notices)
    for j, raw in zip(judged, columns, strict=True):
        typist.codes.look(column := typist.answered(raw))
        if any(isinstance(value, str) for value in column.values):
            frame = frame.copy()
            frame.isetitem(j, np.array(column.keys, dtype=object)[column.codes])
    _finish(typist, notices)
    return frame


def _finish(typist: Typist, notices: list[str]) -> list[Variable]:
    try:
        variables = typist.finish()
    except ValueError as error:
        raise ValueError(f"{error}. {_READER}") from None
    _warn(
        [f"{notice} (an option of read_table)" if "--" in notice else notice for notice in notices]
    )
    return variables


def _warn(notices: list[str]) -> None:
    for notice in notices:
        warnings.warn(notice, DataWarning, stacklevel=6)


def _threshold(table: Any, threshold: float) -> Spins:
    from sklearn.utils import check_array

    if not isinstance(threshold, numbers.Real) or not math.isfinite(threshold):
        raise ValueError(f"binarize must be a finite number or None, not {threshold!r}")
    table = check_array(table, accept_sparse="csr", ensure_all_finite="allow-nan", input_name="X")
    spins = np.empty(table.shape, dtype=np.int8)
    for block, out in _blocks(table, spins):
        np.subtract(block > threshold, block <= threshold, out=out, dtype=np.int8)
    return spins


def _check_width(names: tuple[Hashable, ...], levels: tuple[Levels, ...] | None) -> None:
    if levels is not None and len(levels) != len(names):
        raise ValueError(f"X has {len(names)} features, but {len(levels)} were expected")


def _from_read_table(X: Any, table: Any) -> Spins | None:
    """Return the spins of a DataFrame that carries a coding and still holds only 0 and 1."""
    if not isinstance(X, pd.DataFrame) or not isinstance(X.attrs.get("coding"), Mapping):
        return None
    if isinstance(table, pd.DataFrame) and all(kind.kind in "biuf" for kind in X.dtypes):
        table = X.to_numpy(np.float32, na_value=np.nan)
    spins = np.empty(table.shape, dtype=np.int8)
    return spins if _fill_plain(table, spins) == 0 else None


def _carried_levels(X: pd.DataFrame, spins: Spins) -> tuple[Levels, ...]:
    """Return the labels that the columns had in their file.

    pandas keeps `attrs` through arithmetic, so a column that was reversed since loses its labels.
    """
    coding, levels = X.attrs["coding"], []
    rows, sums = getattr(coding, "rows", None), getattr(coding, "sums", {})
    for name, total in zip(X.columns, spins.sum(axis=0).tolist(), strict=True):
        low, high = coding.get(name, (0, 1))
        reversed_since = rows == len(spins) and total and total == -sums.get(name, 0)
        levels.append((0, 1) if reversed_since else (_FILE_ONE if low == 1 else low, high))
    return tuple(levels)


class Coding(dict[Hashable, Levels]):
    """The levels of a table's columns by name, as `attrs["coding"]`, and their sums of spins."""

    rows: int
    sums: dict[Hashable, int]
    stated: tuple[Hashable, ...] = ()
    identified: tuple[pd.Series, BinaryData] | None = None  # see `clusters_of`

    @classmethod
    def of(cls, data: BinaryData, identifier: pd.Series | None = None) -> "Coding":
        """Record the coding of `data`, and the `identifier` that repeats in its rows."""
        coding = cls(zip(data.names, data.levels or (), strict=True))
        coding.rows = len(data.spins)
        coding.sums = dict(zip(data.names, data.spins.sum(axis=0).tolist(), strict=True))
        coding.stated = data.stated
        coding.identified = None if identifier is None else (identifier, data)
        return coding

    def __deepcopy__(self, memo: object) -> "Coding":
        return copy(self)  # pandas deep-copies `attrs` at every step, however wide the table


def _two_valued(
    table: Any, names: tuple[Hashable, ...], levels: tuple[Levels, ...] | None, framed: bool
) -> tuple[Spins, tuple[Levels, ...] | None]:
    """Code a table by `levels`, or by its own values. Only a DataFrame may hold ticks of 1."""
    _check_width(names, levels)
    spins = np.empty(table.shape, dtype=np.int8)
    # A 1 is high in plain data; where the earlier coding disagrees (1/2), that coding goes first.
    if levels is None or all(high == 1 for _, high in levels):
        low = _fill_plain(table, spins)
        ticked = framed and levels is None and low is not None
        if low is not None and not (ticked and (spins.min(axis=0) == 0).any()):
            return spins, levels or ((low, 1),) * len(names)
    notices: list[str] = []
    typist = Typist(notices)
    if levels is None:
        for column in columns_of(table, names):
            typist.add(column)
        data = binary_data(_finish(typist, notices))
        return data.spins, data.levels
    columns = []
    for column, pair in zip(columns_of(table, names), levels, strict=True):
        known = [key_of(part) for level in pair for part in str(level).split(" or ")]
        column = without_no_answers(replace(column, known=pair), known, alone=False)[0]
        if pair[0] == 0 and isinstance(pair[1], str) and 0 not in column.counts:
            column = column.filled(0)  # ticks
        if is_rule(pair) and high_keys(column, pair) is not None:
            typist.codes.look(column)
        elif not is_binary(column):
            raise ValueError(f"{not_binary([column], [])}. {_READER}")
        columns.append(column)
    _finish(typist, notices)
    for j, (column, high) in enumerate(zip(columns, _match(columns, levels), strict=True)):
        spins[:, j] = column.spins(high or ())
    return spins, levels


def _fill_plain(table: Any, spins: Spins) -> int | None:
    """Code a numeric table of 0/1 or of ±1, and return its low value; None for any other table."""
    if isinstance(table, pd.DataFrame) or table.dtype.kind not in "biuf":
        return None
    for low in (0, -1):
        for block, out in _blocks(table, spins):
            np.subtract((block == 1).view(np.int8), (block == low).view(np.int8), out=out)
            unknown = out.size - np.count_nonzero(out)
            if unknown and unknown != np.count_nonzero(block != block):
                break
        else:
            return low
    return None


def _match(columns: list[Column], levels: tuple[Levels, ...]) -> list[Any]:
    """Return each column's high keys under `levels`, or else as plain 0/1 or ±1."""
    highs = [high_keys(column, pair) for column, pair in zip(columns, levels, strict=True)]
    keys = set().union(*(column.counts for column in columns))
    plain = keys <= {0.0, 1.0} or keys <= {-1.0, 1.0}
    fitted_on_bits = any(isinstance(low, float) and low == _FILE_ONE for low, _ in levels)
    if plain and (None in highs or any(map(is_rule, levels))):
        return [{1.0}] * len(columns)
    if None not in highs:
        ones = [column.counts.keys() & {1.0} for column in columns]
        if plain and highs != ones:
            warnings.warn(
                "these rows fit both plain 0/1 and the model's coding, in which a 1 is the lower "
                f"value; they were read {'as 0/1' if fitted_on_bits else 'in that coding'}",
                DataWarning,
                stacklevel=5,
            )
        return ones if plain and fitted_on_bits else highs
    column, pair = columns[highs.index(None)], levels[highs.index(None)]
    unseen = {key for key in column.counts if key not in map(key_of, pair)}
    raise ValueError(
        f"column {column.name!r} was coded as {pair[0]!r} and {pair[1]!r}, "
        f"but {column.first(unseen)}"
    )
