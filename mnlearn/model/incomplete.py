"""Tables that show a part of the population: cells are missing, or rows of low sum were left out.

A missing cell is taken to be missing at random: whether it is missing may depend on the row's
observed cells, as under skip logic, but not on its own value.
"""

import numpy as np

from mnlearn.common.checks import whole_number
from mnlearn.common.types import Counts, Indices, Spins
from mnlearn.data import BinaryData
from mnlearn.model import conditionals, levels
from mnlearn.model.sampling.annealing import resample
from mnlearn.model.sampling.chains import Chains
from mnlearn.model.sampling.draw import ENUMERATED

_SWEEPS = 32  # while cooling, and as many again; observed neighbours make missing cells mix fast


def checked_min_sum(min_sum: int | None, data: BinaryData) -> int:
    """Return the least sum score for which a row was kept, which is 0 for None."""
    least = 0 if min_sum is None else whole_number("min_sum", min_sum, least=0)
    if not least:
        return 0
    if least >= (top := (data.sizes - 1).sum()):
        what = "number of columns" if data.is_binary else "greatest sum of the codes"
        raise ValueError(f"min_sum must be less than the {what}, {top}, not {least}")
    if short := np.count_nonzero(greatest_sums(data) < least):
        what = "ones" if data.is_binary else "points (each column counts from 0)"
        raise ValueError(
            f"min_sum={least} says that every row has at least {least} {what}, but {short:,} of "
            f"{len(data.spins):,} rows have fewer; leave those out, or lower min_sum"
        )
    return least


def greatest_sums(data: BinaryData) -> Counts:
    """Return the largest sum score that each row can have had."""
    return np.where(data.spins == 0, data.sizes - 1, data.codes()).sum(axis=1, dtype=np.int64)


def columns_of(data: BinaryData, nodes: Indices) -> BinaryData:
    """Return some columns of the table."""
    levels = data.levels and tuple(data.levels[node] for node in nodes)
    return BinaryData(data.spins.take(nodes, axis=1), tuple(nodes), data.weights, levels)


def spread_rows(data: BinaryData, count: int, rng: np.random.Generator) -> Spins:
    """Return `count` rows of equal weight that stand for the table, repeated or thinned evenly."""
    weights = np.ones(len(data.spins)) if data.weights is None else data.weights
    order = rng.permutation(len(weights))  # or thinning could fall in step with the rows' order
    return data.spins[order[resample(weights[order] / weights.sum(), count, rng)]]


def fill(chains: Chains, spins: Spins, min_sum: int = 0) -> Spins:
    """Return the rows with their missing cells drawn from the model, given the observed ones.

    It is exact in a small model. In others its cost is linear in the missing cells.
    """
    if not min_sum and levels.bits(chains.fields) <= ENUMERATED:
        return conditionals.complete(chains.couplings, chains.fields, spins, chains.rng)
    free = spins == 0
    filled = np.where(free, (2 * chains.sizes - 3).astype(np.int8), spins)
    chains.sweep_gaps(filled, free, np.r_[chains.schedule(_SWEEPS), np.ones(_SWEEPS)], min_sum)
    return filled
