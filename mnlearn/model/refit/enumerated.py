"""The exact maximum of the likelihood, for a part whose states can be listed."""

import numpy as np
from scipy import linalg, optimize

from mnlearn.common.types import Floats, Indices, Spins
from mnlearn.data import BinaryData
from mnlearn.model import exact
from mnlearn.model.refit.family import Family

LIMIT = 20  # spins; each step then sums a million states
_COMPLETIONS = 2**22  # at most, over the distinct rows that have missing cells
_CURVATURE_ROWS = 4096  # from which the curvature is guessed
_SHRINKAGE = 0.02  # of that guess towards independence, since few rows leave it singular
_TOLERANCE = 1e-6  # on the gradient, in standard deviations of the features
_STEPS = 500


def affordable(data: BinaryData) -> bool:
    """Whether the states, and the ways to complete the rows, are few enough to list."""
    if data.n > LIMIT:
        return False
    rows, _ = _distinct(data)
    missing = (rows == 0).sum(axis=1)
    return bool((2 ** missing[missing > 0]).sum() <= _COMPLETIONS)


def maximise(family: Family) -> Floats:
    """Run L-BFGS, in coordinates in which the table's features are about uncorrelated."""
    n, centre = family.data.n, family.centre
    rows, shares = _distinct(family.data)
    owners, codes = _completions(rows)
    unseen = np.flatnonzero(np.bitwise_count(np.arange(2**n)) < family.min_sum)
    whitening = _whitening(family, rows, shares)

    def objective(position: Floats) -> tuple[float, Floats]:
        theta = family.start() + whitening @ position
        couplings, fields = family.parameters(theta)
        table = exact.distribution(couplings.toarray(), fields)[0]
        chances = table.reshape(-1)
        chances[codes] += 1e-300
        chances[unseen] = 0
        chances /= chances.sum()
        likelihoods = np.bincount(owners, chances[codes])
        # Each row is shared out among its completions, and taken from the model's distribution.
        np.subtract.at(chances, codes, chances[codes] * (shares / likelihoods)[owners])
        means, products = exact.sums(table, n)
        products -= np.outer(means, centre) + np.outer(centre, means)
        gradient = np.r_[means, products[family.first, family.second]] + family.ridge * theta
        loss = float(family.ridge * theta @ theta / 2 - shares @ np.log(likelihoods))
        return loss, gradient @ whitening

    options = {"gtol": _TOLERANCE, "ftol": 0, "maxiter": _STEPS, "maxcor": 50}
    origin = np.zeros(len(whitening))
    found = optimize.minimize(objective, origin, jac=True, method="L-BFGS-B", options=options)
    return family.start() + whitening @ found.x


def _distinct(data: BinaryData) -> tuple[Spins, Floats]:
    """Return the different rows, and the share of the table that each stands for."""
    keys = np.einsum("ri,i->r", data.spins, 3 ** np.arange(data.n))
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    return data.spins[first], np.bincount(group, data.weights) / data.size


def _completions(rows: Spins) -> tuple[Indices, Indices]:
    """Return the row and the state's number for every way to fill in every row."""
    owners, codes = np.arange(len(rows)), np.zeros(len(rows), np.intp)
    for column in rows.T:
        values = column[owners]
        owners = np.r_[owners, owners[values == 0]]
        codes = np.r_[2 * codes + (values > 0), 2 * codes[values == 0] + 1]
    return owners, codes


def _whitening(family: Family, rows: Spins, shares: Floats) -> Floats:
    """Return W such that W Wᵀ is a guess at the inverse Hessian."""
    stride = 1 + len(rows) // _CURVATURE_ROWS
    features = family.features(np.where(rows[::stride] == 0, family.centre, rows[::stride]))
    weights = shares[::stride] / shares[::stride].sum()
    centred = features - (features @ weights)[:, None]
    curvature = centred * weights @ centred.T
    curvature += np.diag(_SHRINKAGE * family.variances + family.ridge)
    return linalg.inv(linalg.cholesky(curvature))
