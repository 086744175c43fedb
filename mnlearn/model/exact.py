"""Exact sums over every state of a few spins, one connected component at a time."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from mnlearn.common.types import Floats, Indices

LIMIT = 24  # spins in one component; its table then takes 134 MB


def components(couplings: sparse.csr_array) -> Iterator[tuple[Indices, sparse.csr_array]]:
    """Yield the nodes of each connected component, in rising order, and their couplings."""
    _, labels = connected_components(couplings, directed=False)
    order = np.argsort(labels, kind="stable")
    blocks = couplings[order][:, order]
    for start, stop in pairwise([0, *np.cumsum(np.bincount(labels))]):
        first, last = blocks.indptr[[start, stop]]  # scipy's own slicing is many times slower
        arrays = (
            blocks.data[first:last],
            blocks.indices[first:last] - start,
            blocks.indptr[start : stop + 1] - first,
        )
        yield order[start:stop], sparse.csr_array(arrays, shape=(stop - start,) * 2)


def states(n: int, codes: Indices | None = None) -> Floats:
    """Return the states with these numbers (default: all 2ⁿ); the first spin is the top bit."""
    codes = np.arange(2**n) if codes is None else codes
    return 2.0 * (codes[:, None] >> np.arange(n)[::-1] & 1) - 1.0


def log_weights(couplings: NDArray | sparse.csr_array, fields: NDArray, spins: NDArray) -> Floats:
    """Return Σ_{i<j} J_ij x_i x_j + Σ_i h_i x_i for each row."""
    return 0.5 * np.einsum("ri,ri->r", spins @ couplings, spins) + spins @ fields


def distribution(couplings: Floats, fields: Floats) -> tuple[Floats, float]:
    """Return every state's probability, as a matrix whose flat index is its number, and ln Z."""
    table = _log_weight_table(couplings, fields)
    peak = table.max()
    table -= peak
    np.exp(table, out=table)
    total = table.sum()
    table /= total
    return table, float(peak + np.log(total))


def moments(couplings: Floats, fields: Floats) -> tuple[float, Floats, Floats]:
    """Return ln Z and its first two derivatives in the fields: the means and the covariance."""
    table, log_partition = distribution(couplings, fields)
    means, products = sums(table, len(fields))
    return log_partition, means, products - np.outer(means, means)


def sums(table: Floats, n: int) -> tuple[Floats, Floats]:
    """Return the sums of the n spins and of their products, weighted by a table of the states."""
    head, tail = _halves(n)
    p_head, p_tail = table.sum(axis=1), table.sum(axis=0)
    across = head.T @ table @ tail
    products = np.block([[head.T * p_head @ head, across], [across.T, tail.T * p_tail @ tail]])
    return np.concatenate([p_head @ head, p_tail @ tail]), products


def sample(couplings: Floats, fields: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Return `count` independent states."""
    chances = distribution(couplings, fields)[0].ravel()
    return states(len(fields), rng.choice(len(chances), count, p=chances))


def _halves(n: int) -> tuple[Floats, Floats]:
    return states(n // 2), states(n - n // 2)


def _log_weight_table(couplings: Floats, fields: Floats) -> Floats:
    """Lay the first half's states against the second's, so that one product does the work."""
    head, tail = _halves(len(fields))
    k = head.shape[1]
    table = head @ couplings[:k, k:] @ tail.T
    table += log_weights(couplings[:k, :k], fields[:k], head)[:, None]
    table += log_weights(couplings[k:, k:], fields[k:], tail)
    return table
