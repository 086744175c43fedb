"""The exact maximum of the likelihood, for a part whose states can be listed."""

from functools import reduce

import numpy as np
from scipy import linalg, optimize

from mnlearn.common.parallel import one_thread
from mnlearn.common.types import Floats, Indices, Spins
from mnlearn.data import BinaryData
from mnlearn.model import exact, levels
from mnlearn.model.refit.family import Family

LIMIT = 20  # bits of a state; each step then sums a million states
_COMPLETIONS = 2**22  # at most, over the distinct rows that have missing cells
_CURVATURE_ROWS = 4096  # from which the curvature is guessed
_SHRINKAGE = 0.02  # of that guess towards independence, since few rows leave it singular
_TOLERANCE = 1e-6  # on the gradient, in standard deviations of the features
_STEPS = 500


def affordable(data: BinaryData) -> bool:
    """Whether the states, and the ways to complete the rows, are few enough to list."""
    if np.log2(data.sizes).sum() > LIMIT:
        return False
    rows, _ = _distinct(data)
    ways = np.where(rows == 0, data.sizes, 1).prod(axis=1)
    return bool(ways[ways > 1].sum() <= _COMPLETIONS)


def maximise(family: Family) -> Floats:
    """Run L-BFGS, in coordinates in which the table's features are about uncorrelated."""
    sizes, centre = family.sizes, family.centre
    start = family.start(np.zeros(len(family.first)))
    rows, shares = _distinct(family.data)
    owners, codes = _completions(rows, sizes)
    unseen = np.flatnonzero(reduce(np.add.outer, map(np.arange, sizes)) < family.min_sum)
    prior = family.prior()
    whitening = _whitening(family, rows, shares)

    def objective(position: Floats) -> tuple[float, Floats]:
        theta = start + whitening @ position
        couplings, fields = family.parameters(theta)
        table = exact.distribution(couplings.toarray(), fields)[0]
        chances = table.reshape(-1)
        chances[codes] += 1e-300
        chances[unseen] = 0
        chances /= chances.sum()
        likelihoods = np.bincount(owners, chances[codes])
        # Each row is shared out among its completions, and taken from the model's distribution.
        np.subtract.at(chances, codes, chances[codes] * (shares / likelihoods)[owners])
        means, products = exact.sums(table, sizes)
        products -= np.outer(means, centre) + np.outer(centre, means)
        own = exact.level_sums(table, sizes, sizes.max())[levels.present(sizes)]
        gradient = np.r_[own, products[family.first, family.second]] + prior * theta
        loss = float(prior * theta @ theta / 2 - shares @ np.log(likelihoods))
        return loss, gradient @ whitening

    options = {"gtol": _TOLERANCE, "ftol": 0, "maxiter": _STEPS, "maxcor": 50}
    origin = np.zeros(len(whitening))
    with one_thread():
        found = optimize.minimize(objective, origin, jac=True, method="L-BFGS-B", options=options)
    return start + whitening @ found.x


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


def _whitening(family: Family, rows: Spins, shares: Floats) -> Floats:
    """Return W such that W Wᵀ is a guess at the inverse Hessian."""
    stride = 1 + len(rows) // _CURVATURE_ROWS
    features = family.features(rows[::stride])
    weights = shares[::stride] / shares[::stride].sum()
    centred = features - (features @ weights)[:, None]
    curvature = centred * weights @ centred.T
    curvature += np.diag(_SHRINKAGE * family.variances + family.prior())
    return linalg.inv(linalg.cholesky(curvature))
