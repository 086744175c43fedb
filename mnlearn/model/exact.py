"""Exact sums over every state of a few spins, one connected component at a time."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from mnlearn.common.types import Floats, Indices, Spins
from mnlearn.model import levels

LIMIT = 24  # bits of a component's state; its table then takes 134 MB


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


def states(sizes: Indices, numbers: Indices | None = None) -> Spins:
    """Return the states with these numbers (default: all); the first variable is the top digit."""
    total = sizes.prod()
    numbers = np.arange(total) if numbers is None else numbers
    return (2 * (numbers[:, None] // (total // sizes.cumprod()) % sizes) - 1).astype(np.int8)


def log_weights(couplings: NDArray | sparse.csr_array, fields: NDArray, spins: NDArray) -> Floats:
    """Return Σ_{i<j} J_ij s_i s_j + Σ_i h_i(x_i) for each row, over the cells that it has."""
    if fields.ndim == 1:
        return 0.5 * np.einsum("ri,ri->r", spins @ couplings, spins) + spins @ fields
    scores = levels.scores(spins, levels.sizes_of(fields)).astype(fields.dtype)
    own = fields[np.arange(len(fields)), levels.codes(spins)].sum(axis=1, where=spins != 0)
    return 0.5 * np.einsum("ri,ri->r", scores @ couplings, scores) + own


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
    """Return ln Z, and the means and the covariance of the scores."""
    table, log_partition = distribution(couplings, fields)
    means, products = sums(table, levels.sizes_of(fields))
    return log_partition, means, products - np.outer(means, means)


def sums(table: Floats, sizes: Indices) -> tuple[Floats, Floats]:
    """Return the sums of the scores and of their products, weighted by a table of the states."""
    head, tail = (levels.scores(states(half), half) for half in _halves(sizes))
    p_head, p_tail = table.sum(axis=1), table.sum(axis=0)
    across = head.T @ table @ tail
    products = np.block([[head.T * p_head @ head, across], [across.T, tail.T * p_tail @ tail]])
    return np.concatenate([p_head @ head, p_tail @ tail]), products


def level_sums(table: Floats, sizes: Indices, width: int) -> Floats:
    """Return the (variables, width) sums of a table of the states over each level."""
    halves = zip(_halves(sizes), (table.sum(axis=1), table.sum(axis=0)), strict=True)
    return np.concatenate([levels.totals(states(half), sums, width) for half, sums in halves])


def sample(couplings: Floats, fields: Floats, count: int, rng: np.random.Generator) -> Spins:
    """Return `count` independent states."""
    chances = distribution(couplings, fields)[0].ravel()
    return states(levels.sizes_of(fields), rng.choice(len(chances), count, p=chances))


def _halves(sizes: Indices) -> list[Indices]:
    bits = np.log2(sizes).cumsum()
    return np.split(sizes, [np.count_nonzero(bits <= bits[-1] / 2)])


def _log_weight_table(couplings: Floats, fields: Floats) -> Floats:
    """Lay the first half's states against the second's, so that one product does the work."""
    first, second = _halves(levels.sizes_of(fields))
    head, tail, k = states(first), states(second), len(first)
    table = levels.scores(head, first) @ couplings[:k, k:] @ levels.scores(tail, second).T
    table += log_weights(couplings[:k, :k], fields[:k], head)[:, None]
    table += log_weights(couplings[k:, k:], fields[k:], tail)
    return table
