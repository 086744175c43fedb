"""The maximum of a likelihood that can be computed exactly, with its gradient."""

from collections.abc import Callable

import numpy as np
from scipy import linalg, optimize, sparse

from mnlearn.common.parallel import one_thread
from mnlearn.common.types import Floats, Indices, Spins
from mnlearn.model import levels
from mnlearn.model.refit.family import Family

_CURVATURE_ROWS = 4096  # from which the curvature is guessed
_SHRINKAGE = 0.02  # of that guess towards independence, since few rows leave it singular
_STEPS = 500

# From couplings and fields to the mean log-likelihood, and to the model's excess over the table:
# in the share of each level, and in the mean product of the scores of each free pair.
Excess = Callable[[sparse.csr_array, Floats], tuple[float, Floats, Floats]]


def descend(
    family: Family,
    excess: Excess,
    prior: Floats,
    rows: tuple[Spins, Floats],
    cliques: list[Indices],
    tolerance: float,
) -> Floats:
    """Run L-BFGS, in coordinates in which the features of the `rows` are about uncorrelated.

    The `rows` come with their shares. The `cliques` hold every free pair, and each meets those
    before it within one of them. The `tolerance` is on the gradient, in standard deviations.
    """
    first, second, centre = family.first, family.second, family.centre
    start, present = family.start(np.zeros(len(first))), levels.present(family.sizes)
    grid = levels.grid(np.where(present, 0, -np.inf))
    axes = _axes(family, prior, *rows, cliques)

    def objective(position: Floats) -> tuple[float, Floats]:
        theta = start + axes @ position
        likelihood, own, products = excess(*family.parameters(theta))
        means = (own * grid).sum(axis=1)
        products = products - means[first] * centre[second] - centre[first] * means[second]
        gradient = np.r_[own[present], products] + prior * theta
        return float(prior * theta @ theta / 2 - likelihood), gradient @ axes

    options = {"gtol": tolerance, "ftol": 0, "maxiter": _STEPS, "maxcor": 50}
    origin = np.zeros(family.size)
    with one_thread():
        found = optimize.minimize(objective, origin, jac=True, method="L-BFGS-B", options=options)
    return start + axes @ found.x


def _axes(
    family: Family, prior: Floats, rows: Spins, shares: Floats, cliques: list[Indices]
) -> sparse.csr_array:
    """Return A, such that A Aᵀ is a guess at the inverse of the Hessian.

    Each of its columns is what a regression on the earlier features of a clique leaves of the next.
    """
    stride = 1 + len(rows) // _CURVATURE_ROWS
    rows, weights = rows[::stride], shares[::stride] / shares[::stride].sum()
    own, centred = family.own(rows), family.centred(rows)
    owners, ridge = np.arange(family.data.n).repeat(family.sizes), _SHRINKAGE * family.variances
    waiting, entries = np.ones(family.size, bool), []
    for clique in cliques:
        inside = np.bincount(clique, minlength=family.data.n) > 0
        single = np.flatnonzero(inside[owners])
        pairs = np.flatnonzero(inside[family.first] & inside[family.second])
        features = np.r_[own[single], centred[family.first[pairs]] * centred[family.second[pairs]]]
        order = np.argsort(waiting[places := np.r_[single, family.own_size + pairs]], kind="stable")
        features, places = (features - (features @ weights)[:, None])[order], places[order]
        curvature = features * weights @ features.T + np.diag(ridge[places] + prior[places])
        new, waiting[places] = waiting[places], False
        block = linalg.solve_triangular(linalg.cholesky(curvature), np.eye(len(places))[:, new])
        down, across = np.nonzero(block)
        entries.append((block[down, across], places[down], places[new][across]))
    values, *where = map(np.concatenate, zip(*entries, strict=True))
    return sparse.csr_array((values, tuple(where)), shape=(family.size,) * 2)
