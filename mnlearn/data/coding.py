"""From any coding to spins."""

import math
import numbers
import warnings
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from mnlearn.common.types import Floats, Spins
from mnlearn.data.binary import BinaryData, DataWarning, Levels
from mnlearn.data.carried import FILE_ONE, Coding, carried_levels, ordered_in
from mnlearn.data.gaps import Codes
from mnlearn.data.levels import Column, high_keys, is_rule, key_of, listing
from mnlearn.data.recoding import answered, by_levels, recoded
from mnlearn.data.sum_scores import sum_scores
from mnlearn.data.totals import total_rows
from mnlearn.data.typist import Typist
from mnlearn.data.variables import Kind, Variable, coded_data, label_kind

_READER = "These are options of read_table, which a learner takes the result of"
_BLOCK = 1 << 16  # cells handled at once, so that temporaries stay in the cache


def encode(
    X: Any,
    sample_weight: Any = None,
    *,
    binarize: float | None = None,
    levels: tuple[Levels, ...] | None = None,
    continuous: Collection[int] = (),
) -> BinaryData:
    """Validate an array, DataFrame or sparse matrix and code it as spins.

    Values above `binarize` become +1. `levels` and `continuous` are the coding of earlier data,
    which held-out rows must share unless they are plain codes or ±1. Rows of weight zero are left
    out. Unnamed columns are called 0, 1, ... Data that is coded already passes through, and a
    table from `read_table` keeps its levels.
    """
    if isinstance(X, BinaryData) and sample_weight is None:
        return X
    table, names = (X.spins, X.names) if isinstance(X, BinaryData) else as_table(X)
    weights = None if sample_weight is None else _check_weights(sample_weight, table.shape[0])
    if isinstance(X, BinaryData):
        data = replace(X, weights_are=None, evidence=None)
    elif binarize is not None:
        table = _measurements(X) if isinstance(X, pd.DataFrame) else table
        data = BinaryData(_threshold(table, binarize), names)
    elif levels is None:
        data = _by_own_values(X, table, names, weights)
    else:
        _check_width(names, levels)
        spins = _by_earlier(X, table, names, levels, continuous)
        data = BinaryData(spins, names, None, levels, continuous=tuple(continuous))
    if weights is None:
        return data
    if isinstance(sample_weight, pd.Series):
        typed_frame(sample_weight.to_frame("sample_weight"))
    data = replace(data, weights=weights)
    return data if weights.all() else data.take(np.flatnonzero(weights))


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


def _finish(typist: Typist, notices: list[str], weights: Floats | None = None) -> list[Variable]:
    try:
        variables = typist.finish(weights=weights)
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


def _by_own_values(
    X: Any, table: Any, names: tuple[Hashable, ...], weights: Floats | None
) -> BinaryData:
    """Code a table that no earlier one binds. Only a DataFrame may hold ticks of 1."""
    if variables := ordered_in(X):
        return _with_ordered(X, variables, weights)
    if (coded := _from_read_table(X, table)) is not None:
        stated = getattr(X.attrs["coding"], "stated", ())
        return BinaryData(coded, names, None, carried_levels(X, coded), stated)
    spins = np.empty(table.shape, dtype=np.int8)
    low = _fill_plain(table, spins)
    if low is not None and not (isinstance(X, pd.DataFrame) and (spins.min(axis=0) == 0).any()):
        return BinaryData(spins, names, None, ((low, 1),) * len(names))
    variables = _typed(columns_of(X if isinstance(X, pd.DataFrame) else table, names), weights)
    if scores := sum_scores(list(variables.values())):
        raise ValueError(
            f"column {listing(scores)} is a sum or mean of others, which it would tie by false "
            "edges. Drop it, or use read_table, which leaves it out"
        )
    return coded_data([variables[name] for name in names])


def _with_ordered(
    X: pd.DataFrame, variables: dict[Hashable, Variable], weights: Floats | None
) -> BinaryData:
    """Code a table from `read_table` around its ordered `variables`."""
    coding = X.attrs["coding"]
    rest = [name for name in X if name not in variables]
    bits = [name for name in rest if name in coding and X[name].dropna().isin([0, 1]).all()]
    if bits:
        data = encode(X[bits].astype(np.float32))
        for name, levels, codes in zip(bits, data.levels or (), data.codes().T, strict=True):
            variables[name] = Variable(name, Kind.BINARY, levels, codes)
    if added := [name for name in rest if name not in variables]:
        variables |= _typed(columns_of(X[added], added), weights)
    return coded_data([variables[name] for name in X], coding.stated)


def _typed(columns: Iterator[Column], weights: Floats | None) -> dict[Hashable, Variable]:
    notices: list[str] = []
    typist = Typist(notices)
    for column in columns:
        if kind := label_kind(column, column.name, first=False, measured=True):
            raise ValueError(
                f"column {column.name!r} holds {kind}s, and is no variable. Drop it, or use "
                "read_table, which leaves it out"
            )
        typist.add(column)
    return {variable.name: variable for variable in _finish(typist, notices, weights)}


def _by_earlier(
    X: Any,
    table: Any,
    names: tuple[Hashable, ...],
    levels: tuple[Levels, ...],
    continuous: Collection[int],
) -> Spins:
    """Code a table by the `levels` of earlier data."""
    if variables := ordered_in(X):
        return recoded(_with_ordered(X, variables, None), levels, continuous)
    if any(len(own) > 2 for own in levels):
        coding = X.attrs.get("coding") if isinstance(X, pd.DataFrame) else None
        if isinstance(coding, Coding) and coding.whole is None and set(names) <= set(coding):
            return recoded(encode(X), levels, continuous)  # rows that showed two values each
        return by_levels(list(columns_of(table, names)), levels, continuous)
    if (coded := _from_read_table(X, table)) is not None:
        return coded
    spins = np.empty(table.shape, dtype=np.int8)
    # A 1 is high in plain data; where the earlier coding disagrees (1/2), that coding goes first.
    if all(high == 1 for _, high in levels) and _fill_plain(table, spins) is not None:
        return spins
    notices: list[str] = []
    typist = Typist(notices)
    columns = [answered(*each) for each in zip(columns_of(table, names), levels, strict=True)]
    for column, pair in zip(columns, levels, strict=True):
        if is_rule(pair) and high_keys(column, pair) is not None:
            typist.codes.look(column)
    _finish(typist, notices)
    for j, (column, high) in enumerate(zip(columns, _match(columns, levels), strict=True)):
        spins[:, j] = column.spins(high or ())
    return spins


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
    fitted_on_bits = any(isinstance(low, float) and low == FILE_ONE for low, _ in levels)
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
