"""From any coding to spins."""

import math
import numbers
import warnings
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from mnlearn.common.types import Floats, Spins
from mnlearn.common.wording import listing
from mnlearn.data.binary import BinaryData, DataWarning, Levels
from mnlearn.data.carried import Coding, are_codes_of, as_read, coding_of, typed_in, without_numbers
from mnlearn.data.cells.column import Column
from mnlearn.data.doubts.typos import described
from mnlearn.data.faults import ColumnError
from mnlearn.data.kinds import (
    cells_of,
    column_of,
    is_measurement,
    ratings_of,
    require_numbers,
    split,
)
from mnlearn.data.labels import label_kind
from mnlearn.data.levels import threshold_levels
from mnlearn.data.limits import MAX_HELD_VALUES
from mnlearn.data.recoding import Form, by_levels
from mnlearn.data.thresholds import FEW
from mnlearn.data.totals.search import total_rows
from mnlearn.data.totals.sum_scores import sum_scores
from mnlearn.data.typist import Typist
from mnlearn.data.variables import Variable, coded_data, spins_of

_READER = "These are options of read_table, which a learner takes the result of"
_DROP = ". Drop it, or use read_table, which leaves it out"
_BLOCK = 1 << 16  # cells handled at once, so that temporaries stay in the cache


def encode(
    X: Any,
    sample_weight: Any = None,
    *,
    binarize: float | None = None,
    levels: tuple[Levels, ...] | None = None,
    continuous: Collection[int] = (),
    form: Form = None,
) -> BinaryData:
    """Validate an array, DataFrame or sparse matrix and code it as spins.

    Values above `binarize` become +1. `levels` and `continuous` are the coding of earlier data,
    which held-out rows must share unless they are plain codes or ±1; by default, they have the
    `form` of `X`. Rows of weight zero are left out. Unnamed columns are called 0, 1, ... Data that
    is coded already passes through, and a table from `read_table` keeps its levels.
    """
    if isinstance(X, BinaryData) and sample_weight is None:
        return X
    table, names = (X.spins, X.names) if isinstance(X, BinaryData) else as_table(X)
    weights = None if sample_weight is None else _check_weights(sample_weight, table.shape[0])
    if isinstance(X, BinaryData):
        data = replace(X, weights_are=None, evidence=None)
    elif binarize is not None:
        data = _split(X, table, names, binarize)
    elif levels is None:
        data = _by_own_values(X, table, names, weights)
    else:
        spins = _by_earlier(X, table, names, levels, continuous, form or _form_of(X, levels))
        data = BinaryData(spins, names, None, levels, continuous=tuple(continuous))
    if weights is None:
        return data
    if not isinstance(X, BinaryData) and not np.ma.isMaskedArray(sample_weight):
        typed_frame(pd.DataFrame({"sample_weight": weights}), "weights")
    data = replace(data, weights=weights)
    return data if weights.all() else data.take(np.flatnonzero(weights))


def coded_frame(
    data: BinaryData, index: pd.Index | None = None, identifier: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Return the rows as a table of codes that carries its coding."""
    frame = data.to_frame() if index is None else data.to_frame().set_axis(index)
    frame.attrs["coding"] = coding = Coding(zip(data.names, data.levels or (), strict=False))
    coding.read = frame.index, data
    coding.identifier = None if identifier is None else identifier.iloc[:, 0].set_axis(frame.index)
    return frame


def typed_frame(frame: pd.DataFrame, role: Literal["aside", "weights"] = "aside") -> pd.DataFrame:
    """Return columns that go with a table, such as covariates, with NaN for "don't know".

    Numbers that may be missing-value codes are refused.
    """
    typist = Typist([])
    columns = [typist.aside(column, role) for column in columns_of(frame, list(frame))]
    if doubts := typist.strays.doubts():
        remedy = "Leave out a code; if they are real values, pass them as np.ma.array(values)"
        raise ValueError(described(doubts, remedy))
    _finish(typist)
    typed = {}
    for column, (name, cells) in zip(columns, frame.items(), strict=True):
        gaps = column.gaps()
        # Numbers that one label has made categorical, as pandas.read_spss does, are numbers.
        worded = isinstance(cells.dtype, pd.CategoricalDtype) and column.words
        stays = worded or (gaps == cells.isna()).all()
        typed[name] = cells.mask(gaps).array if stays else cells_of(column)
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


def columns_of(
    table: Any, names: Sequence[Hashable], chosen: Iterable[int] | None = None
) -> Iterator[Column]:
    """Yield the `chosen` columns, or all, of a DataFrame, an array or a sparse matrix."""
    typed, framed = typed_in(table), isinstance(table, pd.DataFrame)
    index = table.index if framed else range(table.shape[0])
    table = pd.DataFrame(table) if framed else table.tocsc() if sparse.issparse(table) else table

    def place(row: int) -> str:
        return f"row {index[row]}"

    for j in range(len(names)) if chosen is None else chosen:
        if variable := typed.get(names[j]):
            values = [*range(len(variable.levels)), None]
            codes = np.minimum(variable.codes.view(np.uint8), len(values) - 1)
            yield Column(names[j], values, codes, place, typed=variable)
            continue
        cells = table.iloc[:, j] if framed else table[:, [j]]
        if not framed:
            cells = (cells.toarray() if sparse.issparse(cells) else cells)[:, 0]
            if cells.dtype.kind in "biuf":  # pandas cannot hash every width and byte order
                cells = cells.astype(np.float64)
        yield Column.of(names[j], cells, place)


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
    given = as_read(sample_weight)
    try:
        weights = np.ma.array(given, dtype=np.float64, copy=True).filled(np.nan)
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


def _measurements(frame: pd.DataFrame) -> tuple[pd.DataFrame, dict[Hashable, Floats | None]]:
    """Return a DataFrame that is to be split, by the rules of `read_table`, and its ratings."""
    typist, frame, ratings = Typist([]), frame.copy(deep=False), {}
    # Typing costs time for each value. A few columns show totals; a code has one decimal at most.
    ends = ((c.min(), c.max()) if c.dtype.kind == "f" else [0] for _, c in frame.items())
    few = min(FEW, MAX_HELD_VALUES // len(frame))
    judged = [j for j, pair in enumerate(ends) if j < few or any(map(_is_short, pair))]
    columns = list(columns_of(frame, list(frame), judged))
    _refuse_totals(frame, columns)
    for j, column in zip(judged, map(typist.answered, columns), strict=True):
        typist.look(column)
        ratings[column.name] = ratings_of(column)
        if frame.dtypes.iloc[j].kind not in "biuf":
            with typist.faults.kept():
                require_numbers(column, "to be split at a threshold")
            frame.isetitem(j, column.numbers())
    _finish(typist)
    return frame, ratings


def _is_short(number: Any) -> bool:
    return bool(pd.notna(number) and round(number, 1) == number)


def _refuse_totals(frame: pd.DataFrame, columns: list[Column]) -> None:
    index = frame.index.to_flat_index()
    labels = [] if index.dtype.kind in "iu" else [Column.of("", index, str)]
    if columns and len(totals := total_rows([*labels, *columns])):
        raise ValueError(
            f"{columns[0].place(totals[0])} is the sum of other rows, or their mean; read_table "
            "leaves totals out"
        )


def _finish(typist: Typist, weights: Floats | None = None) -> dict[Hashable, Variable]:
    try:
        variables = typist.finish(weights=weights)
    except ValueError as error:
        raise ValueError(f"{error}. {_READER}" if "--" in str(error) else str(error)) from None
    for notice in typist.notices:
        notice += " (an option of read_table)" * ("--" in notice)
        warnings.warn(notice, DataWarning, stacklevel=5)
    return variables


def _split(X: Any, table: Any, names: tuple[Hashable, ...], threshold: float) -> BinaryData:
    """Split the numbers. Of a table from `read_table`, split the file's, as the reader would."""
    table, ratings = _measurements(X) if isinstance(X, pd.DataFrame) else (table, {})
    spins = _threshold(table, threshold)
    levels, typed = [threshold_levels(threshold)] * len(names), typed_in(X)
    if lost := without_numbers(X, typed):
        raise ValueError(
            f"binarize splits the file's numbers, but {listing(lost)} hold labels or were edited. "
            "Split them with read_table(binarize=...), which also takes lists of labels"
        )
    for j, own in ((j, typed[name]) for j, name in enumerate(names) if name in typed):
        column = column_of(own)
        measured = own.levels[2:] or is_measurement(column, threshold)
        variable = split(column, threshold) if measured else own
        spins[:, j], levels[j] = spins_of(variable.codes), variable.levels
        ratings[own.name] = variable.measured
    known = {name: numbers for name, numbers in ratings.items() if numbers is not None}
    return BinaryData(spins, names, None, tuple(levels), measured=known or None)


def _threshold(table: Any, threshold: float) -> Spins:
    from sklearn.utils import check_array

    if not isinstance(threshold, numbers.Real) or not math.isfinite(threshold):
        raise ValueError(f"binarize must be a finite number or None, not {threshold!r}")
    table = check_array(table, accept_sparse="csr", ensure_all_finite="allow-nan", input_name="X")
    spins = np.empty(table.shape, dtype=np.int8)
    for block, out in _blocks(table, spins):
        np.subtract(block > threshold, block <= threshold, out=out, dtype=np.int8)
    return spins


def _by_own_values(
    X: Any, table: Any, names: tuple[Hashable, ...], weights: Floats | None
) -> BinaryData:
    """Code a table that no earlier one binds. Only a DataFrame may hold ticks of 1."""
    framed, spins = isinstance(X, pd.DataFrame), np.empty(table.shape, dtype=np.int8)
    low = _fill_plain(table, spins) if coding_of(X) is None else None
    if low is not None and not (framed and (spins.min(axis=0) == 0).any()):
        return BinaryData(spins, names, None, ((low, 1),) * len(names))
    typist, columns = Typist([]), list(columns_of(X if framed else table, names))
    if framed:
        _refuse_totals(X, columns)
    fresh = {column.name for column in columns if not column.typed}
    for column in columns:
        if not column.typed and (kind := label_kind(column, column.name)):
            message = f"column {column.name!r} holds {kind}s, and is no variable{_DROP}"
            typist.faults.add(ColumnError(message, "labels", column.name))
        else:
            typist.add(typist.answered(column))
    found = _finish(typist, weights)
    variables = [found[name] for name in names]
    if fresh and (scores := [name for name in sum_scores(variables, {}) if name in fresh]):
        raise ValueError(
            f"column {listing(scores)} is a sum or mean of others, which it would tie by false "
            f"edges{_DROP}"
        )
    read = getattr(coding_of(X), "read", None)
    return replace(coded_data(variables), unlisted=read[1].unlisted if read else 0.0)


def _form_of(X: Any, levels: tuple[Levels, ...]) -> Form:
    if are_codes_of(X, levels):
        return "codes"
    return "values" if getattr(coding_of(X), "split", False) and typed_in(X) else None


def _by_earlier(
    X: Any,
    table: Any,
    names: tuple[Hashable, ...],
    levels: tuple[Levels, ...],
    continuous: Collection[int],
    form: Form,
) -> Spins:
    """Code a table by the `levels` of earlier data."""
    if len(levels) != len(names):
        raise ValueError(f"X has {len(names)} features, but {len(levels)} were expected")
    spins = np.empty(table.shape, dtype=np.int8)
    ones = coding_of(X) is None and all(tuple(own[1:]) == (1,) for own in levels)
    if ones and _fill_plain(table, spins) is not None:
        return spins
    columns = columns_of(X if isinstance(X, pd.DataFrame) else table, names)
    return by_levels(list(columns), levels, continuous, form)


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
