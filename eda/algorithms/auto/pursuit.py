"""A few terms that give every value exactly, found by orthogonal least squares.

A search's points lie so close together that wrong terms can fit them exactly too. Uniform points
tell the two apart, since a wrong quadratic misses each with a chance of at least a quarter.
"""

from collections.abc import Callable

import numpy as np

from eda.algorithms.auto.propagation import columns
from eda.algorithms.auto.walsh import Terms, WalshModel, trim_terms
from mnlearn.common.types import Floats, Indices

EXACT = 1e-9  # an error that counts as none, for values of variance 1
WITNESSES = 12  # uniform points that the model must get right with no freedom to fit them


def pursue(
    terms: Terms, likely: Indices, points: list[int], values: Floats, n: int, uniform: int
) -> WalshModel | None:
    """Return the exact model, if one is found and the last points, the `uniform` ones, prove it.

    The `terms` are bits and pairs. The search begins with the `likely` ones, and drops the idle.
    """
    bits = np.arange(n + 1, dtype=np.int32)[:, None]
    design, spins = columns(terms, points, n), columns(bits, points, n)

    def correlate(centred: Floats) -> Floats:  # as `design @`, but it stays in the cache
        return (spins * centred @ spins.T)[terms[:, 0], terms[:, 1]]

    means = design.mean(axis=1)
    design -= means[:, None]
    if (chosen := _select(design, correlate, values - values.mean(), likely)) is None:
        return None
    weights = np.linalg.lstsq(design[chosen].T, values)[0]
    chosen, weights = chosen[present := np.abs(weights) > EXACT], weights[present]
    near = design[chosen, :-uniform]
    free = len(chosen) - np.linalg.matrix_rank(near - near.mean(axis=1, keepdims=True))
    if uniform - free < WITNESSES:
        return None
    constant = float(values.mean() - weights @ means[chosen])
    return WalshModel(n, trim_terms(terms[chosen], n), weights, constant, np.ones(len(chosen)))


def _select(
    design: Floats, correlate: Callable[[Floats], Floats], residual: Floats, first: Indices
) -> Indices | None:
    """Add the row that leaves the least error, until none is left. Both inputs are centred."""
    basis = np.empty((2 * len(residual) // 3, len(residual)))
    lengths, products = np.vecdot(design, design), correlate(residual)  # of the parts outside it
    chosen: list[int] = []
    waiting = iter(first.tolist())
    for k in range(len(basis)):
        gains = np.divide(products**2, lengths, out=np.zeros(len(design)), where=lengths > 1e-6)
        if not gains.any():
            break
        chosen.append(next((row for row in waiting if gains[row]), int(gains.argmax())))
        basis[k] = design[chosen[-1]]
        for _ in range(2):  # once leaves rounding errors that add up
            basis[k] -= basis[:k] @ basis[k] @ basis[:k]
        basis[k] /= np.linalg.norm(basis[k])
        along, step = correlate(basis[k]), basis[k] @ residual
        residual = residual - step * basis[k]
        lengths, products = lengths - along**2, products - step * along
        if np.abs(residual).max() < EXACT:
            return np.array(chosen)
    return None
