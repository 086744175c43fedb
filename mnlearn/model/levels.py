"""Variables of any number of levels.

Throughout this package `fields` is a vector where every variable has two levels. Otherwise it is
a table with a field for each level, and −inf past a variable's last. States are spins, 2·code − 1.
"""

import numpy as np
from numpy.typing import NDArray

from mnlearn.common.types import Floats, Indices, Mask
from mnlearn.data import BinaryData


def sizes_of(fields: NDArray) -> Indices:
    """Return each variable's number of levels."""
    return np.full(len(fields), 2) if fields.ndim == 1 else np.isfinite(fields).sum(axis=1)


def bits(fields: Floats) -> float:
    """Return log₂ of the number of states."""
    return float(np.log2(sizes_of(fields)).sum())


def present(sizes: Indices) -> Mask:
    """Return the cells of a table of fields that stand for a level."""
    return np.arange(sizes.max()) < sizes[:, None]


def as_table(fields: Floats) -> Floats:
    """Return a field for each level."""
    return np.column_stack([-fields, fields]) if fields.ndim == 1 else fields


def as_fields(table: Floats) -> Floats:
    """Return a table of fields as a vector, if every variable has two levels."""
    return table[:, 1] / 2 - table[:, 0] / 2 if table.shape[1] == 2 else table


def grid(table: Floats) -> Floats:
    """Return the score of each level in a table of fields."""
    return 2 * np.arange(table.shape[1]) / (sizes_of(table)[:, None] - 1) - 1


def codes(spins: NDArray) -> NDArray:
    """Return the codes of whole-numbered spins; a missing one gets 0."""
    return (spins + 1) >> 1


def scores(spins: NDArray, sizes: Indices) -> Floats:
    """Return the spins with each variable's levels spaced from −1 to 1, and 0 where missing."""
    return (spins - (sizes - 2.0)) / (sizes - 1) * (spins != 0)


def shifted(fields: Floats, pull: Floats) -> Floats:
    """Return the fields with the term pull · score added."""
    return fields + pull if fields.ndim == 1 else fields + pull[:, None] * grid(fields)


def logits(fields: Floats, pulls: Floats) -> Floats:
    """Return the (levels, rows, variables) log weights under each row's pulls."""
    table = as_table(fields)
    return table.T[:, None] + grid(table).T[:, None] * pulls


def totals(spins: NDArray, weights: Floats | None, width: int) -> Floats:
    """Return the (variables, width) weight of the rows at each level."""
    weights = np.ones(len(spins)) if weights is None else weights
    return np.column_stack(
        [np.einsum("r,ri->i", weights, spins == 2 * code - 1) for code in range(width)]
    )


def shares(data: BinaryData) -> Floats:
    """Return the share of each `present` level in its column; an unseen one gets a quarter row."""
    cells = present(data.sizes)
    counts = totals(data.spins, data.weights, cells.shape[1])
    counts[counts == 0] = 0.25
    return (counts / counts.sum(axis=1, keepdims=True, where=cells))[cells]


def varied(data: BinaryData) -> Mask:
    """Return which columns show more than one level."""
    return (totals(data.spins, None, data.sizes.max()) > 0).sum(axis=1) > 1


def even_scales(sizes: Indices) -> Floats:
    """Return the standard deviation of each variable's scores if its levels are equally likely."""
    return np.sqrt((sizes + 1) / (3 * (sizes - 1)))


def scales_of(data: BinaryData) -> Floats:
    """Return the standard deviation of each column's scores, or ones for a binary table."""
    if data.is_binary:
        return np.ones(data.n)
    counts = totals(data.spins, data.weights, data.sizes.max())
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    steps = np.arange(shares.shape[1])
    variances = (shares * (steps - (shares @ steps)[:, None]) ** 2).sum(axis=1)
    deviations = 2 * np.sqrt(variances) / (data.sizes - 1)
    return np.where(varied(data), deviations, even_scales(data.sizes))
