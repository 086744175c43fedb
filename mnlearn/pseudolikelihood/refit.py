"""The couplings of a given graph, by maximum pseudo-likelihood."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import cg

from mnlearn.pseudolikelihood.design import Design
from mnlearn.pseudolikelihood.kernels import FIELD_RIDGE, Floats, Table, derivatives

RIDGE = 1.0  # a standard normal prior on each coupling keeps separable columns finite
IMPUTATIONS = 3
_DENSE_UP_TO = 300  # parameters


def refit(design: Design, adjacency: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """Return the (n, n) couplings and the fields; `design` then imputes from them."""
    n = design.n
    first, second = np.nonzero(np.triu(adjacency))
    edges = n + np.arange(len(first))
    neighbours = [np.flatnonzero(row).tolist() for row in adjacency]
    # Node i's coefficients are theta[slots[i]]: its field, then its edges by ascending neighbour.
    owners = np.concatenate([np.arange(n), second, first])
    ordered = np.concatenate([np.arange(n), edges, edges])[np.argsort(owners, kind="stable")]
    slots = np.split(ordered, np.cumsum(np.bincount(owners))[:-1])
    # Each edge stands in two conditionals, so its prior is counted twice as well.
    ridge = np.concatenate([np.full(n, FIELD_RIDGE), np.full(len(edges), 2 * RIDGE)])
    theta = np.zeros(len(ridge))
    couplings = np.zeros((n, n))
    for _ in range(IMPUTATIONS if design.gaps else 1):
        tables = [design.table(i, neighbours[i])[0] for i in range(n)]
        theta = _maximise(tables, slots, ridge, theta)
        couplings[first, second] = couplings[second, first] = theta[n:]
        design.impute(couplings, theta[:n])
    return couplings, theta[:n]


def _maximise(
    tables: list[Table], slots: list[NDArray[np.intp]], ridge: Floats, theta: Floats
) -> Floats:
    """Damped Newton steps on the sum of the nodes' log-likelihoods, less the ridge."""
    flat = np.concatenate(slots)
    diagonal = np.arange(len(theta))
    rows = np.concatenate([diagonal, *(own.repeat(len(own)) for own in slots)])
    columns = np.concatenate([diagonal, *(np.tile(own, len(own)) for own in slots)])
    best, step = -np.inf, np.zeros_like(theta)
    for _ in range(200):
        parts = [derivatives(t, theta[own])[:3] for t, own in zip(tables, slots, strict=True)]
        values, gradients, blocks = zip(*parts, strict=True)
        value = float(sum(values) - ridge @ theta**2 / 2)
        if value < best:
            step /= 2
            theta = theta - step
            continue
        best = value
        gradient = np.bincount(flat, np.concatenate(gradients)) - ridge * theta
        entries = np.concatenate([block.ravel() for block in blocks])
        step = _solve(np.concatenate([ridge, entries]), rows, columns, gradient)
        if gradient @ step < 1e-9 * (abs(value) + 1):
            return theta + step
        step /= max(1.0, abs(step).max())
        theta = theta + step
    return theta


def _solve(
    entries: Floats, rows: NDArray[np.intp], columns: NDArray[np.intp], vector: Floats
) -> Floats:
    """Solve the positive definite system whose matrix is the sum of the given entries."""
    size = len(vector)
    if size <= _DENSE_UP_TO:
        dense = np.bincount(rows * size + columns, entries).reshape(size, size)
        return np.linalg.solve(dense, vector).astype(float)
    matrix = sparse.csr_array((entries, (rows, columns)))
    return cg(matrix, vector, rtol=1e-4, M=sparse.diags_array(1 / matrix.diagonal()))[0]
