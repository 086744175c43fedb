"""The default solver: many nodes together, on small working sets.

All regressions share one design matrix, so a single-precision matrix product checks the
optimality conditions of every node on every covariate. It only picks candidates: any that
is within rounding error of entering is decided in double precision. `Nodewise` has the objective.

A sparse fit costs about one product, n²m operations, for each α. A node with k predictors adds k²
min(m, 2ᵏ) for each Newton step. Memory is one more byte a cell (four with gaps), and up to 128 MB
of residuals a worker. The optimality conditions are met to 1e-8.
"""

import numpy as np

from mnlearn.common.jit import kernel
from mnlearn.common.types import Floats, Indices, Mask, Singles, Spins
from mnlearn.regression.columns import correlate
from mnlearn.regression.penalised.covariates import OBSERVED, Predictors
from mnlearn.regression.penalised.newton import fit_working_sets
from mnlearn.regression.penalised.problem import Fits, Nodewise

ROUNDING = 5e-6  # a bound on the error of a single-precision gradient
NEAR = 0.9  # a covariate is worth trying once its gradient is this share of its penalty
GROWTH = 8  # covariates that may join a small working set at once; a large one may double
MAX_ROUNDS = 100  # a safeguard: working sets can double in each
CHUNK = 2048  # rows of the data that are expanded to floats at a time
_NOT_GLMNET = (np.empty((0, 0), np.intp), np.empty(0))


def solve_native(problem: Nodewise, fits: Fits, rows: Indices) -> None:
    """Solve on working sets, and grow them until no other covariate could enter."""
    working = np.zeros(fits.coef.shape, bool)
    _revise(rows, fits.factor, fits.coef, fits.alpha, fits.gradient, working)
    for _ in range(MAX_ROUNDS):
        update_gradients(problem, fits, rows, solve_within(problem, fits, rows, working))
        rows = rows[_revise(rows, fits.factor, fits.coef, fits.alpha, fits.gradient, working)]
        if not len(rows):
            return
    fits.converged[rows] = False


def solve_within(
    problem: Nodewise,
    fits: Fits,
    rows: Indices,
    working: Mask,
    glmnet: tuple[Indices, Floats] = _NOT_GLMNET,
) -> Singles:
    """Solve `rows` on their `working` covariates, and return their residuals."""
    data = (problem.columns, problem.covariates, problem.weights, problem.means, problem.gaps)
    state = (fits.nodes, fits.factor, fits.coef, fits.alpha, fits.loss, fits.converged)
    residuals = np.empty((len(rows), len(problem.weights)), np.float32)
    fit_working_sets(data, problem.exponential, state, rows, working, residuals, glmnet)
    return residuals


def update_gradients(problem: Nodewise, fits: Fits, rows: Indices, residuals: Singles) -> None:
    """Multiply the residuals of `rows` with every covariate that they may use."""
    covariates = problem.covariates
    if len(rows) <= 3:  # too few to pay for expanding the data
        total = np.zeros((len(rows), problem.n))
        correlate(covariates.shared, residuals, fits.factor[rows], total)
    else:
        total = _multiply(covariates.shared, residuals).T
    if not covariates.complete:
        _remove_pulls(problem.columns, covariates, fits.nodes[rows], residuals, total)
    fits.gradient[rows] = total / covariates.steps


def _multiply(columns: Spins, residuals: Singles) -> Floats:
    total = np.zeros((len(columns), len(residuals)))  # BLAS is faster this way round
    values = np.empty((len(columns), min(CHUNK, columns.shape[1])), np.float32)
    for start in range(0, columns.shape[1], CHUNK):
        part = residuals[:, start : start + CHUNK]
        expanded = values[:, : part.shape[1]]
        expanded[:] = columns[:, start : start + CHUNK]
        total += expanded @ part.T
    return total


@kernel()
def _remove_pulls(
    columns: Spins, covariates: Predictors, nodes: Indices, residuals: Singles, total: Floats
) -> None:
    """Correct the products with the few covariates whose missing cells a response pulls on."""
    shared, _, fields, pulls, means = covariates
    for b, node in enumerate(nodes):
        for j in range(len(columns)):
            for r in range(columns.shape[1] if pulls[node, j] else 0):
                if fields[j, r] != OBSERVED:
                    value = means[fields[j, r] - pulls[node, j] * columns[node, r]]
                    total[b, j] += residuals[b, r] * (value - shared[j, r])


@kernel()
def _revise(
    rows: Indices, factor: Floats, coef: Floats, alpha: Floats, gradient: Singles, working: Mask
) -> Mask:
    """Update the working sets; return which of `rows` had left out a covariate that may enter."""
    n = coef.shape[1]
    violated, waiting, excess = np.zeros(len(rows), np.bool_), np.empty(n, np.intp), np.empty(n)
    for place, b in enumerate(rows):
        support = count = 0
        for j in range(n):
            penalty, slope = alpha[b] * factor[b, j], abs(gradient[b, j])
            if coef[b, j] != 0.0 or penalty == 0.0:
                working[b, j] = True
                support += 1
            elif factor[b, j] == np.inf or slope < NEAR * penalty - ROUNDING:
                working[b, j] = False
            elif not working[b, j]:
                waiting[count], excess[count] = j, slope - penalty
                violated[place] |= excess[count] > -ROUNDING
                count += 1
        for _ in range(min(count, max(GROWTH, support))):
            best = 0
            for i in range(count):
                if excess[i] > excess[best]:
                    best = i
            working[b, waiting[best]], excess[best] = True, -np.inf
    return violated
