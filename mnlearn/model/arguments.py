"""The arguments of `IsingModel`, checked and in the form in which it keeps them."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from mnlearn.common.types import Floats, Indices, plain
from mnlearn.data.binary import MOST_LEVELS, Levels
from mnlearn.model.levels import as_fields, even_scales, present


def couplings(couplings: Any) -> sparse.csr_array:
    """Return a symmetric matrix with a zero diagonal."""
    given = couplings if sparse.issparse(couplings) else _numbers(couplings, "couplings")
    if given.ndim != 2 or given.shape[0] != given.shape[1] or given.shape[0] == 0:
        raise ValueError(f"couplings must be an (n, n) matrix, but their shape is {given.shape}")
    matrix = sparse.csr_array(given, dtype=float, copy=True)
    if not np.isfinite(matrix.data).all():
        raise ValueError("couplings must be finite")
    if matrix.diagonal().any():
        raise ValueError("couplings must have a zero diagonal")
    if abs(matrix - matrix.T).max() > 1e-6 * abs(matrix).max():
        raise ValueError("couplings must be symmetric; for a triangular J, pass J + J.T")
    matrix = sparse.csr_array(matrix / 2 + matrix.T / 2)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


def fields(given: Any, n: int, levels: tuple[Levels, ...] | None) -> Floats:
    """Return a vector if every variable has two levels, and else a table padded with −inf."""
    given = np.zeros(n) if given is None else given
    listed = isinstance(given, list | tuple)
    rows = [_numbers(row, "fields") for row in given] if listed else _numbers(given, "fields")
    if (not listed and not np.ndim(rows)) or len(rows) != n or any(row.ndim > 1 for row in rows):
        raise ValueError(f"fields must be {n} numbers, or sequences with a number for each level")
    sizes = [2] * n if levels is None else [len(each) for each in levels]
    rows = [row[: np.count_nonzero(row != -np.inf)] if row.ndim else row for row in rows]
    if not np.isfinite(np.hstack(rows)).all():
        raise ValueError("fields must be finite")
    scores = {size: np.linspace(-1, 1, size) for size in set(sizes)}
    own = [row if row.ndim else row * scores[size] for row, size in zip(rows, sizes, strict=True)]
    for k, (row, size) in enumerate(zip(own, sizes, strict=True)):
        if not 2 <= len(row) <= MOST_LEVELS or (levels and len(row) != size):
            needed = size if levels else f"2 to {MOST_LEVELS}"
            raise ValueError(f"variable {k} needs fields for {needed} levels, not for {len(row)}")
    cells = present(np.array([len(row) for row in own]))
    table = np.full(cells.shape, -np.inf)
    table[cells] = np.concatenate(own)
    result = as_fields(table)
    result.flags.writeable = False
    return result


def scales(given: ArrayLike | None, sizes: Indices) -> Floats:
    """Return a positive factor for each variable."""
    vector = even_scales(sizes) if given is None else _numbers(given, "scales").copy()
    if vector.shape != sizes.shape or not (np.isfinite(vector) & (vector > 0)).all():
        raise ValueError(f"scales must be {len(sizes)} positive numbers")
    vector.flags.writeable = False
    return vector


def positions(continuous: Iterable[int], n: int) -> tuple[int, ...]:
    """Return the positions of the continuous variables."""
    if not (chosen := set(continuous)) <= set(range(n)):
        raise ValueError(f"continuous must list positions from 0 to {n - 1}")
    return tuple(sorted(map(int, chosen)))


def names(names: Iterable[Hashable], n: int) -> tuple[Hashable, ...]:
    """Return n different labels."""
    labels = tuple(map(plain, names))
    if len(labels) != n:
        raise ValueError(f"there are {len(labels)} names for {n} variables")
    name, count = Counter(labels).most_common(1)[0]
    if count > 1:
        raise ValueError(f"names must differ, but {name!r} occurs {count} times")
    return labels


def levels(given: Iterable[Any], n: int) -> tuple[Levels, ...]:
    """Return each variable's values."""
    values = tuple(tuple(map(plain, each)) for each in given)
    if len(values) != n or any(not 2 <= len(each) <= MOST_LEVELS for each in values):
        raise ValueError(f"levels must list 2 to {MOST_LEVELS} values for each of {n} variables")
    return values


def _numbers(values: Any, what: str) -> Floats:
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"{what} must be an array of numbers") from None
