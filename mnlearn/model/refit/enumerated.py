"""The exact maximum of the likelihood, for a part whose states can be listed."""

from functools import reduce

import numpy as np
from scipy import sparse

from mnlearn.common.types import Floats, Indices, Spins
from mnlearn.data import BinaryData
from mnlearn.model import exact, levels
from mnlearn.model.refit.descent import descend
from mnlearn.model.refit.family import Family

LIMIT = 20  # bits of a state; each step then sums a million states
_COMPLETIONS = 2**22  # at most, over the distinct rows that have missing cells
_TOLERANCE = 1e-6


def affordable(data: BinaryData) -> bool:
    """Whether the states, and the ways to complete the rows, are few enough to list."""
    if np.log2(data.sizes).sum() > LIMIT:
        return False
    rows, _ = _distinct(data)
    ways = np.where(rows == 0, data.sizes, 1).prod(axis=1)
    return bool(ways[ways > 1].sum() <= _COMPLETIONS)


def maximise(family: Family) -> Floats:
    """Return θ, with missing cells summed out."""
    sizes = family.sizes
    rows, shares = _distinct(family.data)
    owners, codes = _completions(rows, sizes)
    unseen = np.flatnonzero(reduce(np.add.outer, map(np.arange, sizes)) < family.min_sum)

    def excess(couplings: sparse.csr_array, fields: Floats) -> tuple[float, Floats, Floats]:
        table = exact.distribution(couplings.toarray(), fields)[0]
        chances = table.reshape(-1)
        chances[codes] += 1e-300
        chances[unseen] = 0
        chances /= chances.sum()
        likelihoods = np.bincount(owners, chances[codes])
        # Each row is shared out among its completions, and taken from the model's distribution.
        np.subtract.at(chances, codes, chances[codes] * (shares / likelihoods)[owners])
        products = exact.sums(table, sizes)[1][family.first, family.second]
        own = exact.level_sums(table, sizes, sizes.max())
        return float(shares @ np.log(likelihoods)), own, products

    whole = [np.arange(family.data.n)]
    return descend(family, excess, family.prior(), (rows, shares), whole, _TOLERANCE)


def _distinct(data: BinaryData) -> tuple[Spins, Floats]:
    """Return the different rows, and the share of the table that each stands for."""
    keys = np.einsum("ri,i->r", data.spins, np.r_[1, (2 * data.sizes[:-1] - 1).cumprod()])
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    return data.spins[first], np.bincount(group, data.weights) / data.size


def _completions(rows: Spins, sizes: Indices) -> tuple[Indices, Indices]:
    """Return the row and the state's number for every way to fill in every row."""
    owners, codes = np.arange(len(rows)), np.zeros(len(rows), np.intp)
    for column, size in zip(rows.T, sizes, strict=True):
        values = column[owners]
        others = size * codes[values == 0, None] + np.arange(1, size)
        owners = np.r_[owners, owners[values == 0].repeat(size - 1)]
        codes = np.r_[size * codes + levels.codes(values), others.ravel()]
    return owners, codes
