"""Other people's solvers of the same problem, one node at a time."""

import warnings
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning

from mnlearn.common.checks import installed
from mnlearn.common.types import Floats, Indices
from mnlearn.regression.penalised.problem import Fits, Nodewise

# (covariates led by ones, response, weights, offset, penalties, exponential) -> w
Regression = Callable[[Floats, Floats, Floats, Floats, Floats, bool], Floats]

ZERO = 1e-6  # neither solver returns exact zeros throughout
TOLERANCE = 1e-4  # on the optimality conditions
_NO_PENALTY = 1e-7  # stands for 0, which liblinear cannot take


def solve_each(regress: Regression, problem: Nodewise, fits: Fits, rows: Indices) -> None:
    """Solve `rows` by `regress`, which minimises Σ weights φ(y (Xw + offset)) + Σ penalty |w|."""
    for b in rows:
        node, coef, free = fits.nodes[b], fits.coef[b], np.isfinite(fits.factor[b])
        known = np.flatnonzero((problem.columns[node] != 0) & (problem.weights > 0))
        y = problem.columns[node, known].astype(float)
        if abs(y.sum()) == len(y):  # a constant has no finite optimum to look for
            continue
        weights = problem.weights[known] / problem.weights[known].sum()
        others = np.flatnonzero(free & (np.arange(problem.n) != node))
        held = np.flatnonzero(~free & (coef != 0))
        offset = coef[held] @ problem.values(node, held, known)
        values = problem.values(node, others, known).T
        centre = weights @ values  # centring spares the solvers the collinearity of rare columns
        X = np.column_stack([np.ones(len(y)), values - centre])
        penalty = fits.alpha[b] * fits.factor[b, np.r_[node, others]]
        w = regress(X, y, weights, offset, penalty, problem.exponential)
        w[(abs(w) < ZERO) & (penalty > 0)] = 0.0
        coef[node], coef[others] = w[0] - centre @ w[1:], w[1:]
        margins = y * (X @ w + offset)
        slopes = np.exp(-margins) if problem.exponential else expit(-margins)
        fits.loss[b] = weights @ problem.loss(margins)
        fits.converged[b] = _is_optimal(w, -(weights * y * slopes) @ X, penalty)


def _is_optimal(w: Floats, gradient: Floats, penalty: Floats) -> bool:
    """Judge by the optimality conditions, since the solvers' own warnings are unreliable."""
    excess = np.where(w == 0, abs(gradient) - penalty, abs(gradient + penalty * np.sign(w)))
    return bool(excess.max() < TOLERANCE)


def interior_point(
    X: Floats, y: Floats, weights: Floats, offset: Floats, penalty: Floats, exponential: bool
) -> Floats:
    """Solve by Clarabel's interior-point method, the kind that the paper uses."""
    installed("cvxpy", 'solver="cvxpy"', 'use solver="sklearn"')
    import cvxpy as cp

    w = cp.Variable(X.shape[1])
    errors = -cp.multiply(y, X @ w + offset)
    loss = weights @ (cp.exp(errors) if exponential else cp.logistic(errors))
    program = cp.Problem(cp.Minimize(len(y) * (loss + penalty @ cp.abs(w))))
    with warnings.catch_warnings(action="ignore", category=UserWarning), suppress(cp.SolverError):
        program.solve(cp.CLARABEL, tol_gap_abs=1e-10, tol_gap_rel=1e-10, tol_feas=1e-10)
    return np.zeros(X.shape[1]) if w.value is None else np.array(w.value)


def liblinear(
    X: Floats, y: Floats, weights: Floats, offset: Floats, penalty: Floats, exponential: bool
) -> Floats:
    """Solve by scikit-learn's liblinear, which knows the logistic loss alone."""
    from sklearn.linear_model import LogisticRegression

    # liblinear has one penalty for all, so a column that should have less is stretched.
    unit = max(penalty.max(), _NO_PENALTY)
    stretch = unit / np.maximum(penalty, _NO_PENALTY)
    k, X = X.shape[1], X * stretch
    if offset.any():
        # It has no offsets either: two very heavy rows hold that column's coefficient at 1.
        X = np.vstack([np.column_stack([X, offset]), np.eye(k + 1)[[k, k]]])
        y, weights = np.r_[y, 1, -1], np.r_[weights, 1e5 * expit([1.0, -1.0])]
    model = LogisticRegression(
        l1_ratio=1,
        C=1 / unit,
        solver="liblinear",
        fit_intercept=False,
        tol=1e-8 / stretch.max(),
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(X, y, sample_weight=weights)
    return model.coef_[0, :k] * stretch
