"""Columns that would derail a learner: find them, and tell the user."""

import warnings
from contextvars import ContextVar
from functools import cache, partial

import numpy as np
from scipy import sparse, special

from mnlearn.common.types import Counts, Floats, Indices, Mask, Spins
from mnlearn.common.wording import listing
from mnlearn.data import BinaryData, DataWarning

listed = partial(listing, most=30)  # a warning names enough columns to act on
unheard = ContextVar("unheard", default=False)  # in a resample, whose warnings nobody sees
_FIRST_ROWS = 256  # checked first: they rule out nearly every column as a copy or as separable
_CHANCE = 0.01  # at most, that a table of independent columns has a copy
_STEPS = 15  # of Newton's method, in search of a separating rule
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
            column, gaps = spins[:, k], np.packbits(data.spins[:, k] == 0)
            column = column * np.sign(column[abs(column).argmax()])
            key = sizes[k], column.tobytes() + gaps.tobytes()
            if originals.setdefault(key, k) != k and _log_orders(data, k) > np.log(pairs / _CHANCE):
                copies[k] = originals[key]
    return copies


def _log_orders(data: BinaryData, k: int) -> float:
    """Return the logarithm of the number of ways to arrange a column's values in effective rows."""
    seen = data.spins[:, k] != 0
    levels = np.unique(data.spins[seen, k], return_inverse=True)[1]
    rows = np.bincount(levels, None if data.weights is None else data.weights[seen])
    counts = rows / (data.evidence.column_effects(k) if data.evidence else 1)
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
    head, (first, second) = data.spins[:_FIRST_ROWS], np.divmod(np.flatnonzero(adjacency), data.n)
    contradicted = _contradicted(head, first, second)
    for rows in head, data.spins:
        if len(first):
            used, (i, j) = np.unique([first, second], return_inverse=True)
            sides = [np.packbits(spin == rows.take(used, axis=1).T, axis=1) for spin in (-1, 1)]
            full = np.all([(a[i] & b[j]).any(axis=1) for a in sides for b in sides], 0)
            first, second = first[~full], second[~full]
    found = np.bincount(first, minlength=data.n) > 0
    for node in np.flatnonzero(~(found | contradicted)):
        columns = np.append(np.flatnonzero(adjacency[node]), node)
        found[node] = len(columns) > 2 and all(
            _predicted(rows.take(columns, axis=1)) for rows in (head, data.spins)
        )
    return np.flatnonzero(found).tolist()


def _contradicted(spins: Spins, nodes: Indices, neighbours: Indices) -> Mask:
    """Return the columns that take both values in rows where their neighbours are the same."""
    n, starts = spins.shape[1], np.searchsorted(nodes, np.arange(spins.shape[1] + 1))
    links = sparse.csr_array((np.ones(len(nodes), np.int64), neighbours, starts), (n, n))
    whole = (links @ (spins.T == 0) == 0) & (spins.T != 0)
    keys = np.sort((8 * (links @ (spins.T * _hashes(n)[:, None])) + spins.T) * whole)
    return np.any(np.diff(keys) == 2, axis=1)


@cache
def _hashes(n: int) -> Counts:
    """Return numbers whose signed sums tell rows apart."""
    return np.random.default_rng(0).integers(2**40, size=n)


def _predicted(spins: Spins) -> bool:
    """Whether a linear rule on the other columns gets the last right wherever all are observed.

    Newton's steps on the logistic loss find such a rule, or else positive weights under which the
    signed rows cancel, which prove that there is none.
    """
    spins, d = spins[spins.all(axis=1)], spins.shape[1] - 1
    if len(spins) <= 2 * d:  # so few rows can nearly always be separated
        return False
    keys, high = spins[:, :-1] @ _hashes(d), spins[:, -1] > 0
    if np.isin(keys[high], keys[~high]).any():
        return False
    signed = np.c_[spins[:, :-1], np.ones(len(spins))] * spins[:, -1:]
    margins = np.zeros(len(spins))
    for _ in range(_STEPS):
        right = special.expit(margins)
        curvature = signed.T * (right * (1 - right)) @ signed + 1e-6 * np.eye(d + 1)
        step = signed @ np.linalg.solve(curvature, (1 - right) @ signed)
        margins += step
        if margins.min() > 1e-6 or (right * step).max() < 0.9:
            break
    return bool(margins.min() > 1e-6)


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
    if not unheard.get() and (found := find_separable(data, adjacency)):
        _warn(
            "separable columns, which their neighbours predict without error for one value or "
            "both, have couplings whose sign is sound but whose size only the prior or penalty "
            f"keeps finite: {listed(data.names[k] for k in found)}"
        )


def _warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=5)  # from the line that called fit
