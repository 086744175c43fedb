"""Ways to choose each node's penalty. Each returns the fits at the penalty that it chose."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace

import numpy as np

from mnlearn.common.types import Floats, Indices, Mask
from mnlearn.regression.columns import column_sums
from mnlearn.regression.penalised.glmnet import GlmnetPath
from mnlearn.regression.penalised.native import ROUNDING, solve_native, solve_within
from mnlearn.regression.penalised.problem import Fits, Nodewise, Solver

Tuning = Callable[[Nodewise, Fits, Solver], Fits]

EBIC_STEPS = 100  # glmnet's grid
EBIC_MARGIN = 4  # edges' worth of EBIC by which a path must be behind to be given up
CV_STEPS, CV_FOLDS = 40, 5  # a coarser grid, since each step costs a fit for every fold
CV_PATIENCE = 4  # steps without a better held-out loss before a path is given up
CV_DENSE = 12  # with more weights than this, steps are slow: give up once the loss levels off


def fixed(problem: Nodewise, fits: Fits, solve: Solver, *, alphas: Floats) -> Fits:
    """Take each node's penalty from `alphas`."""
    fits.alpha[:] = alphas[fits.nodes]
    solve(problem, fits, np.arange(len(fits.nodes)))
    return fits


def refitted_ebic(problem: Nodewise, fits: Fits, solve: Solver, *, gamma: float) -> Fits:
    """Score each support on the path by the EBIC of its unpenalised refit, and take the best.

    Scoring the shrunken weights instead would reward every false edge that eases the shrinkage.
    """
    sizes = problem.sizes[fits.nodes]
    price = _edge_price(sizes, gamma, problem.n - 1)
    ratio = _step_ratio(sizes, problem.n - 1, EBIC_STEPS)
    rows = _start_path(problem, fits)
    path, best, lowest = _Path(problem, fits, solve), deepcopy(fits), 2 * sizes * fits.loss
    refits = replace(deepcopy(fits), alpha=np.zeros(len(sizes)))
    for _ in range(1, EBIC_STEPS):
        if not len(rows):
            break
        before = path.support()
        path.advance(rows, ratio)
        support = path.support()
        changed = np.flatnonzero((support != before).any(axis=1))
        refits.coef[changed] = fits.coef[changed]
        solve_within(problem, refits, changed, (fits.coef != 0) | (fits.factor == 0))
        ebic = 2 * sizes * refits.loss + price * support.sum(axis=1)
        better = rows[ebic[rows] <= lowest[rows]]  # of equal supports, the least shrunken
        lowest[better] = ebic[better]
        best.coef[better], best.alpha[better] = fits.coef[better], fits.alpha[better]
        promising = fits.converged & (ebic < lowest + EBIC_MARGIN * price)
        rows = rows[promising[rows]]
    return replace(best, converged=fits.converged)


def isingfit_ebic(
    problem: Nodewise, fits: Fits, solve: Solver, *, gamma: float, covariates: int, exact: bool
) -> Fits:
    """Take the first minimum of EBIC, at the penalised weights, along glmnet's default path.

    A path is given up once it would stay well behind its best even if the deviance kept falling at
    its present rate. That saves the dense, slow end. It also ends where the solver
    fails. Unless `exact`, glmnet's method takes the place of `solve`.
    """
    sizes = problem.sizes[fits.nodes]
    price = _edge_price(sizes, gamma, covariates)
    ratio = _step_ratio(sizes, covariates, EBIC_STEPS)
    rows = _start_path(problem, fits)
    path = _Path(problem, fits, solve if exact else GlmnetPath(fits))
    best, null, lowest = deepcopy(fits), fits.loss.copy(), 2 * sizes * fits.loss
    for step in range(1, EBIC_STEPS):
        if not len(rows):
            break
        before = fits.loss.copy()
        path.advance(rows, ratio)
        rows = rows[fits.converged[rows]]
        ebic = 2 * sizes * fits.loss + price * path.support().sum(axis=1)
        better = rows[ebic[rows] < lowest[rows]]
        lowest[better] = ebic[better]
        best.coef[better], best.alpha[better] = fits.coef[better], fits.alpha[better]
        gain = before - fits.loss
        hopeless = ebic - 2 * sizes * gain / (1 - ratio) > lowest + EBIC_MARGIN * price
        ended = (step >= 4) & ((gain < 1e-5 * null) | (fits.loss < 1e-3 * null))  # as in glmnet
        rows = rows[~(hopeless | ended)[rows]]
    return replace(best, converged=fits.converged)


def cross_validated(problem: Nodewise, fits: Fits, solve: Solver, *, folds: Floats) -> Fits:
    """Take the largest penalty whose held-out loss is within a standard error of the lowest.

    `folds` holds each fold's share of the weight of each row.
    """
    ratio = _step_ratio(problem.sizes[fits.nodes], problem.n - 1, CV_STEPS)
    rows = _start_path(problem, fits)
    training = (replace(problem, weights=np.maximum(problem.weights - held, 0)) for held in folds)
    paths = [_Path(part, deepcopy(fits), solve) for part in training]
    tests = [replace(problem, weights=held) for held in folds]
    sizes = np.array([column_sums(problem.columns, held)[1][fits.nodes] for held in folds])
    losses = np.full((CV_STEPS, len(fits.nodes)), np.inf)
    errors = np.zeros(losses.shape)
    for step in range(CV_STEPS):
        if not len(rows):
            break
        for path in paths:
            path.advance(rows, ratio if step else np.ones_like(ratio))
        means = [_mean_loss(test, path.fits, rows) for test, path in zip(tests, paths, strict=True)]
        losses[step, rows], errors[step, rows] = _mean_and_error(np.array(means), sizes[:, rows])
        stalled = step - losses[:, rows].argmin(axis=0) >= CV_PATIENCE
        level = losses[step - 1, rows] - losses[step, rows] < errors[step, rows] / 10
        rows = rows[~(stalled | (level & (paths[0].support()[rows].sum(axis=1) > CV_DENSE)))]
    bound = np.take_along_axis(losses + errors, losses.argmin(axis=0)[None], axis=0)
    chosen = (losses <= bound).argmax(axis=0)
    fits.alpha[:] *= ratio**chosen
    solve(problem, fits, np.flatnonzero(chosen))
    return fits


def draw_folds(weights: Floats, generator: np.random.Generator) -> Floats:
    """Deal rows to the folds at random; a row of weight 3 is dealt as three rows would be."""
    whole = np.floor(weights)
    dealt = generator.multinomial(whole.astype(np.int64), [1 / CV_FOLDS] * CV_FOLDS)
    folds = dealt.T.astype(float, order="C")
    last = generator.integers(CV_FOLDS, size=len(weights))
    folds[last, np.arange(len(weights))] += weights - whole
    return folds


class _Path:
    """Fits that follow a falling penalty, each step starting where the last two point."""

    def __init__(self, problem: Nodewise, fits: Fits, solve: Solver) -> None:
        self.problem, self.fits, self.solve = problem, fits, solve
        self.previous = fits.coef.copy()
        self.penalised = (fits.factor > 0) & np.isfinite(fits.factor)

    def advance(self, rows: Indices, ratio: Floats) -> None:
        present = self.fits.coef[rows]
        guess = 2 * present - self.previous[rows]
        straight = (np.sign(guess) == np.sign(present)).all(axis=1, where=self.penalised[rows])
        self.previous[rows] = present
        self.fits.coef[rows[straight]] = guess[straight]
        self.fits.alpha[rows] *= ratio[rows]
        self.solve(self.problem, self.fits, rows)

    def support(self) -> Mask:
        return (self.fits.coef != 0) & self.penalised


def _start_path(problem: Nodewise, fits: Fits) -> Indices:
    """Fit at the least penalty that lets nothing in; return the rows with a path to follow."""
    fits.alpha[:] = 1e30
    solve_native(problem, fits, np.arange(len(fits.nodes)))
    slope = abs(fits.gradient) * (fits.factor > 0) * np.isfinite(fits.factor)
    fits.alpha[:] = (slope / np.where(slope > 0, fits.factor, 1)).max(axis=1)
    return np.flatnonzero(slope.max(axis=1) > ROUNDING / 10)


def _edge_price(sizes: Floats, gamma: float, covariates: int) -> Floats:
    """EBIC is -2ℓ plus this for each edge."""
    return np.log(np.maximum(sizes, 2)) + 2 * gamma * np.log(max(covariates, 1))


def _step_ratio(sizes: Floats, covariates: int, steps: int) -> Floats:
    """A path spans four decades, or two with fewer rows than covariates."""
    return np.where(sizes < covariates, 1e-2, 1e-4) ** (1 / (steps - 1))


def _mean_loss(problem: Nodewise, fits: Fits, rows: Indices) -> Floats:
    """Return the loss of some fits on another problem's rows: a solve that may change nothing."""
    held = replace(deepcopy(fits), factor=np.full(fits.coef.shape, np.inf))
    solve_within(problem, held, rows, fits.coef != 0)
    return held.loss[rows]


def _mean_and_error(means: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    """Return the mean held-out loss and its standard error, from each fold's mean and size."""
    mean = np.average(means, 0, sizes)
    return mean, np.sqrt(np.average((means - mean) ** 2, 0, sizes) / (len(sizes) - 1))
