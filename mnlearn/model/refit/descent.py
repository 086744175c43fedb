"""The maximum of a likelihood that can be computed exactly, with its gradient."""

from collections.abc import Callable

import numpy as np
from scipy import linalg, optimize, sparse

from mnlearn.common.parallel import one_thread
from mnlearn.common.types import Floats, Spins
from mnlearn.model import levels
from mnlearn.model.refit.family import Family

_CURVATURE_ROWS = 4096  # from which the curvature is guessed
_SHRINKAGE = 0.02  # of that guess towards independence, since few rows leave it singular
_STEPS = 500

# From couplings and fields to the mean log-likelihood, and to the model's excess over the table:
# in the share of each level, and in the mean product of the scores of each free pair.
Excess = Callable[[sparse.csr_array, Floats], tuple[float, Floats, Floats]]


def descend(
    family: Family, excess: Excess, prior: Floats, rows: Spins, shares: Floats, tolerance: float
) -> Floats:
    """Run L-BFGS, in coordinates in which the features of the `rows` are about uncorrelated.

    The `tolerance` is on the gradient, in standard deviations of the features.
    """
    first, second, centre = family.first, family.second, family.centre
    start, present = family.start(np.zeros(len(first))), levels.present(family.sizes)
    grid = levels.grid(np.where(present, 0, -np.inf))
    factor = _curvature_factor(family, prior, rows, shares)

    def theta_at(position: Floats) -> Floats:
        return start + linalg.solve_triangular(factor, position, check_finite=False)

    def objective(position: Floats) -> tuple[float, Floats]:
        theta = theta_at(position)
        likelihood, own, products = excess(*family.parameters(theta))
        means = (own * grid).sum(axis=1)
        products = products - means[first] * centre[second] - centre[first] * means[second]
        gradient = np.r_[own[present], products] + prior * theta
        whitened = linalg.solve_triangular(factor, gradient, trans="T", check_finite=False)
        return float(prior * theta @ theta / 2 - likelihood), whitened

    options = {"gtol": tolerance, "ftol": 0, "maxiter": _STEPS, "maxcor": 50}
    origin = np.zeros(family.size)
    with one_thread():
        found = optimize.minimize(objective, origin, jac=True, method="L-BFGS-B", options=options)
    return theta_at(found.x)


def _curvature_factor(family: Family, prior: Floats, rows: Spins, shares: Floats) -> Floats:
    """Return the Cholesky factor of a guess at the Hessian."""
    stride = 1 + len(rows) // _CURVATURE_ROWS
    features = family.features(rows[::stride])
    weights = shares[::stride] / shares[::stride].sum()
    centred = features - (features @ weights)[:, None]
    curvature = centred * weights @ centred.T
    curvature += np.diag(_SHRINKAGE * family.variances + prior)
    return linalg.cholesky(curvature)
