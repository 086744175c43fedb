"""The couplings of a given graph, by maximum pseudo-likelihood."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg

from mnlearn.common.types import Floats, Indices, Mask
from mnlearn.regression.pseudolikelihood.design import Design
from mnlearn.regression.pseudolikelihood.kernels import FIELD_RIDGE, RIDGE, Rows, joint_derivatives

IMPUTATIONS = 3  # fits, each with the missing covariates expected under the one before
# Where both ends of an edge have more neighbours than this, its prior narrows in proportion.
# Otherwise a dense graph overfits into a model so cold that no sampler can explore it.
_CROWDED = 8
_MOST_ENTRIES = 2 * 10**8  # in the nodes' Hessians; each takes about 50 bytes
_DENSE_UP_TO = 300  # parameters; with more, conjugate gradients beat a dense solve


def refit(design: Design, adjacency: Mask) -> tuple[Floats, Floats]:
    """Return the (n, n) couplings and the fields; `design` then imputes from them."""
    n = design.n
    if (adjacency.sum(axis=1) ** 2).sum() > _MOST_ENTRIES:
        raise ValueError(
            f"{adjacency.sum() // 2:,} edges on {n:,} variables are too many to fit their "
            "couplings; choose a stricter setting, such as max_degree, or use StepwiseIsing"
        )
    first, second = np.nonzero(np.triu(adjacency))
    nodes, edges = np.arange(n), n + np.arange(len(first))
    # Node after node, its field and then its edges: the other end, and the place in theta.
    owners = np.concatenate([nodes, second, first])
    order = np.argsort(owners, kind="stable")
    members = np.concatenate([nodes, first, second])[order]
    slots = np.concatenate([nodes, edges, edges])[order]
    starts = np.searchsorted(owners[order], np.arange(n + 1))
    # Each edge stands in two conditionals, so its prior is counted twice as well.
    degrees = np.diff(starts) - 1
    crowding = np.maximum(np.minimum(degrees[first], degrees[second]) / _CROWDED, 1)
    ridge = np.concatenate([np.full(n, FIELD_RIDGE), 2 * RIDGE * crowding**2])
    theta = np.zeros(len(ridge))
    for _ in range(1 if design.complete else IMPUTATIONS):
        theta = _maximise(design.rows, starts, members, slots, ridge, theta)
        couplings = np.zeros((n, n))
        couplings[first, second] = couplings[second, first] = theta[n:]
        design.impute(couplings, theta[:n])
    return couplings, theta[:n]


def _maximise(
    data: Rows, starts: Indices, members: Indices, slots: Indices, ridge: Floats, theta: Floats
) -> Floats:
    """Maximise the sum of the nodes' log-likelihoods - Σ ridge θ²/2 by damped Newton steps.

    Unlike `kernels.regress` this has one large sparse system, for which it needs scipy.
    """
    diagonal, groups = np.arange(len(theta)), np.split(slots, starts[1:-1])
    rows = np.concatenate([diagonal, *(own.repeat(len(own)) for own in groups)])
    columns = np.concatenate([diagonal, *(own for own in groups for _ in own)])
    entries, gradients = np.resize(ridge, len(rows)), np.empty(len(slots))
    blocks, best, step = entries[len(ridge) :], -np.inf, np.zeros_like(theta)
    for _ in range(200):
        value = joint_derivatives(data, starts, members, theta[slots], gradients, blocks)
        value -= ridge @ theta**2 / 2
        if value < best:
            step /= 2
            theta = theta - step
            continue
        best = value
        gradient = np.bincount(slots, gradients) - ridge * theta
        step = _solve(entries, rows, columns, gradient)
        if gradient @ step < 1e-9 * (abs(value) + 1):
            return theta + step
        step /= max(1.0, abs(step).max())
        theta = theta + step
    return theta


def _solve(entries: Floats, rows: Indices, columns: Indices, vector: Floats) -> Floats:
    """Solve the positive definite system whose matrix is the sum of the given entries."""
    size = len(vector)
    if size <= _DENSE_UP_TO:
        dense = np.bincount(rows * size + columns, entries).reshape(size, size)
        return np.linalg.solve(dense, vector).astype(float)
    matrix = sparse.csr_array((entries, (rows, columns)))
    return cg(matrix, vector, rtol=1e-4, M=sparse.diags_array(1 / matrix.diagonal()))[0]
