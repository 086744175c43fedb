"""Columns that would derail a learner: find them, and tell the user."""

import warnings
from functools import partial

import numpy as np
from scipy import special

from mnlearn.common.jit import kernel
from mnlearn.common.types import Counts, Floats, Indices, Mask, Spins
from mnlearn.data import BinaryData, DataWarning
from mnlearn.data.levels import listing
from mnlearn.regression.pseudolikelihood.design import Design
from mnlearn.regression.pseudolikelihood.kernels import derivatives, regress, tabulate

listed = partial(listing, most=30)  # a warning names enough columns to act on
_FIRST_ROWS = 256  # checked first: they rule out nearly every column as a copy or as separable
_CHANCE = 0.01  # at most, that a table of independent columns has a copy
_BLOCK = 4096  # rows counted at once, few enough for int16


def value_counts(data: BinaryData) -> tuple[Counts, Floats]:
    """Return how many rows, and how much weight, each column has at each level: (levels, n)."""
    shape = data.sizes.max(initial=2), data.n
    rows, mass = np.zeros(shape, dtype=np.int64), np.zeros(shape)
    for start in range(0, len(data.spins), _BLOCK):
        block = data.spins[start : start + _BLOCK]
        for level in range(len(rows)):
            hits = block == 2 * level - 1
            rows[level] += hits.view(np.int8).sum(axis=0, dtype=np.int16)
            if data.weights is not None:
                mass[level] += data.weights[start : start + _BLOCK] @ hits
    return rows, rows.astype(float) if data.weights is None else mass


def about_middle(data: BinaryData) -> Spins:
    """Return spins that turn their sign if a column is reversed; 0 is the middle, or a gap."""
    if data.is_binary:
        return data.spins
    return (data.spins - (data.sizes - 2).astype(np.int8)) * (data.spins != 0)


def find_copies(data: BinaryData, candidates: Mask) -> dict[int, int]:
    """Map each candidate that equals an earlier one, or its opposite, to the first of its kind.

    Columns that may well be equal by chance, as rare ones in a short table are, are no copies.
    """
    pairs = special.comb(candidates.sum(), 2)
    alike: dict[bytes, list[int]] = {}
    spins, sizes = about_middle(data), data.sizes
    head = spins[:_FIRST_ROWS]
    head = (head * np.sign(head[abs(head).argmax(axis=0), np.arange(data.n)])).T
    for k in np.flatnonzero(candidates).tolist():
        alike.setdefault(head[k].tobytes(), []).append(k)
    copies = {}
    for group in alike.values():
        originals: dict[tuple[int, bytes], int] = {}
        for k in group if len(group) > 1 else ():
            column, own = spins[:, k], data.spins[:, k]
            column = column * np.sign(column[abs(column).argmax()])
            key = sizes[k], column.tobytes() + np.packbits(own == 0).tobytes()
            if originals.setdefault(key, k) != k and (
                _log_orders(own, data) > np.log(pairs / _CHANCE)
            ):
                copies[k] = originals[key]
    return copies


def _log_orders(column: Spins, data: BinaryData) -> float:
    """Return the logarithm of the number of ways to arrange a column's values in effective rows."""
    seen = column != 0
    levels = np.unique(column[seen], return_inverse=True)[1]
    rows = np.bincount(levels, None if data.weights is None else data.weights[seen])
    counts = rows / (data.evidence.inflation if data.evidence else 1)
    return float(special.gammaln(counts.sum() + 1) - special.gammaln(counts + 1).sum())


def find_separable(data: BinaryData, adjacency: Mask) -> list[int]:
    """Return the columns whose couplings the likelihood alone would send to infinity.

    They are the ends of an edge with an empty cell in its 2×2 table, and the columns that their
    neighbours predict without a single error. Only binary columns are looked at.
    """
    if not data.is_binary:
        two = np.flatnonzero(data.sizes == 2)
        part = BinaryData(data.spins.take(two, axis=1), tuple(two))
        return two[find_separable(part, adjacency[np.ix_(two, two)])].tolist() if len(two) else []
    nodes, neighbours = np.divmod(np.flatnonzero(adjacency), data.n)
    starts = np.searchsorted(nodes, np.arange(data.n + 1))
    found, undecided = _screen_edges(data.spins, starts, neighbours)
    for node in np.flatnonzero(undecided & ~found):
        columns = np.append(neighbours[starts[node] : starts[node + 1]], node)
        found[node] = all(
            _predicted(rows.take(columns, axis=1))
            for rows in (data.spins[:_FIRST_ROWS], data.spins)
        )
    return np.flatnonzero(found).tolist()


@kernel()
def _screen_edges(spins: Spins, starts: Indices, neighbours: Indices) -> tuple[Mask, Mask]:
    """Return the nodes with an empty cell, and those that their neighbours may predict."""
    m, n = spins.shape
    empty, undecided = np.zeros(n, np.bool_), np.zeros(n, np.bool_)
    keys = np.empty(min(m, _FIRST_ROWS), np.int64)
    for i in range(n):
        for j in neighbours[starts[i] : starts[i + 1]]:
            cells = 0
            for row in range(m):
                if spins[row, i] and spins[row, j]:
                    cells |= 1 << (spins[row, i] + 1 + (spins[row, j] > 0))
                    if cells == 15:
                        break
            empty[i] |= cells != 15
        undecided[i] = starts[i + 1] - starts[i] > 1
        for row in range(len(keys)):
            key, whole = 0, spins[row, i] != 0
            for j in neighbours[starts[i] : starts[i + 1]]:
                key, whole = 3 * key + spins[row, j], whole and spins[row, j] != 0
            keys[row] = key
            for earlier in range(row if whole else 0):  # the same neighbours, the other value
                if keys[earlier] == key and spins[earlier, i] == -spins[row, i]:
                    undecided[i] = False
            if not undecided[i]:
                break
    return empty, undecided


def _predicted(spins: Spins) -> bool:
    """Whether a linear rule on the other columns gets the last right wherever all are observed."""
    spins, d = spins[spins.all(axis=1)], spins.shape[1] - 1
    if len(spins) <= 2 * d:  # so few rows can nearly always be separated
        return False
    table, _ = tabulate(Design(BinaryData(spins, ())).rows, d, np.arange(d), d)
    at_minus, at_plus = table[1].T
    if (at_minus * at_plus).any():
        return False
    beta = np.zeros(d + 1)
    regress(table, beta, 1e-3)
    return bool((derivatives(table, beta)[3] * (at_plus - at_minus) > 0).all())


def describe(data: BinaryData, rows: Counts, rarer: Floats, copies: dict[int, int]) -> None:
    """Warn of missing cells, too few rows, and constant, rare and duplicate columns."""
    m, names = len(data.spins), data.names
    gaps = m - rows.sum(axis=0)
    if gaps.any():
        _warn(
            f"{gaps.sum():,} of {data.spins.size:,} cells ({gaps.mean() / m:.1%}) are missing, "
            f"most of all in {names[gaps.argmax()]!r} ({gaps.max() / m:.0%}); no row is dropped, "
            "and each column is fitted on the rows in which it is observed"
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


def describe_separable(data: BinaryData, adjacency: Mask) -> None:
    """Warn of the columns that `find_separable` finds."""
    if found := find_separable(data, adjacency):
        _warn(
            "separable columns, which their neighbours predict without error for one value or "
            "both, have couplings whose sign is sound but whose size only the penalty keeps "
            f"finite: {listed(data.names[k] for k in found)}"
        )


def _warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=5)  # from the line that called fit
