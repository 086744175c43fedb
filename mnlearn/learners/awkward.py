"""Columns that would derail a learner: find them, and tell the user."""

import warnings
from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import NDArray

from mnlearn.data import BinaryData, DataWarning
from mnlearn.pseudolikelihood.kernels import SCALE, regress, tabulate

_MOST_NAMED = 30
_GLANCE = 256  # rows that clear nearly every column of suspicion


def value_counts(data: BinaryData) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Return how many rows, and how much weight, each column has at -1 and at +1: (2, n) each."""
    rows, mass = np.zeros((2, data.n), dtype=np.int64), np.zeros((2, data.n))
    for start in range(0, len(data.spins), 4096):
        block = data.spins[start : start + 4096]
        for side, hits in enumerate((block < 0, block > 0)):
            rows[side] += hits.view(np.int8).sum(axis=0, dtype=np.int16)
            if data.weights is not None:
                mass[side] += data.weights[start : start + 4096] @ hits
    return rows, rows.astype(float) if data.weights is None else mass


def find_copies(data: BinaryData, candidates: NDArray[np.bool_]) -> dict[int, int]:
    """Map each candidate that equals an earlier one, or its opposite, to the first of its kind."""
    alike: dict[bytes, list[int]] = {}
    head = data.spins[:_GLANCE]
    head = (head * head[abs(head).argmax(axis=0), np.arange(data.n)]).T
    for k in np.flatnonzero(candidates).tolist():
        alike.setdefault(head[k].tobytes(), []).append(k)
    copies = {}
    for group in alike.values():
        originals: dict[bytes, int] = {}
        for k in group if len(group) > 1 else ():
            column = data.spins[:, k]
            column = column * column[abs(column).argmax()]
            key = np.packbits([column > 0, column < 0]).tobytes()
            if originals.setdefault(key, k) != k:
                copies[k] = originals[key]
    return copies


def find_separable(data: BinaryData, adjacency: NDArray[np.bool_]) -> list[int]:
    """Return the columns whose couplings the likelihood alone would send to infinity.

    They are the ends of an edge with an empty cell in its 2×2 table, and the columns that their
    neighbours predict without a single error.
    """
    first, second = np.divmod(np.flatnonzero(adjacency), data.n)
    head = np.ascontiguousarray(data.spins[:_GLANCE].T)
    suspects = _has_empty_cell(head, first, second)
    ends = np.unique(first[suspects])
    whole = _has_empty_cell(
        data.spins.T[ends], *np.searchsorted(ends, [first[suspects], second[suspects]])
    )
    found = set(first[suspects][whole].tolist())
    for node, others in enumerate(np.split(second, np.searchsorted(first, range(1, data.n)))):
        if node not in found and len(others) > 1 and _predicted(head[others], head[node]):
            Z = np.ascontiguousarray(data.spins.T[others])
            if _predicted(Z, np.ascontiguousarray(data.spins[:, node])):
                found.add(node)
    return sorted(found)


def _has_empty_cell(
    columns: NDArray[np.int8], first: NDArray[np.intp], second: NDArray[np.intp]
) -> NDArray[np.bool_]:
    sides = np.packbits(columns < 0, axis=1), np.packbits(columns > 0, axis=1)
    empty = np.zeros(len(first), dtype=bool)
    for start in range(0, len(first), 256):
        part = slice(start, start + 256)
        for a in sides:
            for b in sides:
                empty[part] |= ~(a[first[part]] & b[second[part]]).any(axis=1)
    return empty


def _predicted(Z: NDArray[np.int8], y: NDArray[np.int8]) -> bool:
    """Whether a linear rule on Z gets y right in every row where all of them are observed."""
    table, _ = tabulate(Z * np.int8(SCALE), y * Z.all(axis=0), np.ones(len(y)))
    _, total, signed = table
    if (abs(signed) < total).any() or total.sum() <= 2 * len(Z):
        return False
    means = regress(table, np.zeros(len(Z) + 1), 1e-3)[1]
    return bool((means * signed > 0)[total > 0].all())


def describe(
    data: BinaryData, rows: NDArray[np.int64], rarer: NDArray[np.float64], copies: dict[int, int]
) -> None:
    """Warn of missing cells, too few rows, and constant, rare and duplicate columns."""
    m, names = len(data.spins), data.names
    gaps = m - rows.sum(axis=0)
    if gaps.any():
        _warn(
            f"{gaps.sum():,} of {data.spins.size:,} cells ({gaps.mean() / m:.1%}) are missing, "
            f"most of all in {names[gaps.argmax()]!r} ({gaps.max() / m:.0%}); no row is dropped, "
            "and each column is fitted on the rows in which it is observed"
        )
    if data.size < m / 2:
        _warn(
            f"the weights of {m:,} rows add up to {data.size:.3g}, which is taken as the sample "
            "size; scale them to the number of rows unless that is meant"
        )
    if data.n > max(m, data.size):
        _warn(f"more columns ({data.n:,}) than rows ({m:,}): only the strongest edges can be found")
    for kind, chosen in {
        "empty columns": gaps == m,
        "constant columns": (rarer == 0) & (gaps < m),
        "rare columns, whose rarer value occurs once,": rarer == 1,
    }.items():
        if chosen.any():
            _warn(f"{kind} stay isolated: {listed(names[k] for k in np.flatnonzero(chosen))}")
    if copies:
        pairs = (f"{names[copy]!r} of {names[original]!r}" for copy, original in copies.items())
        _warn(
            "duplicate columns (equal or opposite in every row) are joined to their original "
            f"alone: {listed(pairs, quote=False)}"
        )


def describe_separable(data: BinaryData, adjacency: NDArray[np.bool_]) -> None:
    """Warn of the columns that `find_separable` finds."""
    if found := find_separable(data, adjacency):
        _warn(
            "separable columns, which their neighbours predict without error for one value or "
            "both, have couplings whose sign is sound but whose size only the penalty keeps "
            f"finite: {listed(data.names[k] for k in found)}"
        )


def _warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=4)  # from the line that called fit


def listed(names: Iterable[Hashable], quote: bool = True) -> str:
    """Join names for a message, cutting a very long list short."""
    words = [repr(name) if quote else str(name) for name in names]
    more = f" and {len(words) - _MOST_NAMED} more" if len(words) > _MOST_NAMED else ""
    return ", ".join(words[:_MOST_NAMED]) + more
