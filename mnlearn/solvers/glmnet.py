"""Steps along a path as R's glmnet takes them, so that its users get the numbers that they know.

This is the reweighted least squares and cyclic coordinate descent of Friedman, Hastie and
Tibshirani, with glmnet's default tolerance. That tolerance is loose enough to move the end of a
path, and the undamped steps can circle for ever on a rare response; an exact solver does neither.
"""

import numpy as np

from mnlearn.solvers.columns import ANY_ORDER, Floats, Indices, Mask, Singles, Spins
from mnlearn.solvers.native import update_gradients
from mnlearn.solvers.problem import Fits, Nodewise, read_only
from mnlearn.support import kernel

TOLERANCE = 1e-7  # on a coordinate's curvature times its squared move, over the null loss
CERTAIN = 20.72  # log-odds beyond which a probability counts as 0 or 1
MAX_REWEIGHTINGS = 100
MAX_SWEEPS = 1000


class GlmnetPath:
    """A solver for one path of some fits, which remembers where the last step ended.

    It must first be called on fits that are solved at the start of the path.
    """

    def __init__(self, fits: Fits) -> None:
        self.coef, self.alpha, self.null = fits.coef.copy(), fits.alpha.copy(), fits.loss.copy()
        self.strong = fits.factor == 0
        self.strong[np.arange(len(fits.nodes)), fits.nodes] = False
        self.entered = np.full(fits.coef.shape, -1, np.intp)  # covariates, in order of entry

    def __call__(self, problem: Nodewise, fits: Fits, rows: Indices) -> None:
        data = tuple(map(read_only, (problem.columns, problem.weights, problem.means)))
        state = (fits.nodes, fits.factor, self.coef, fits.alpha, fits.loss, fits.converged)
        residuals = np.empty((len(rows), len(problem.weights)), np.float32)
        self._admit(fits, rows, 2 * fits.alpha - self.alpha)  # the sequential strong rule
        self.alpha[:] = fits.alpha
        while len(rows):
            _step(data, state, rows, self.strong, self.entered, TOLERANCE * self.null, residuals)
            update_gradients(problem, fits, rows, residuals)
            rows = rows[self._admit(fits, rows, fits.alpha) & fits.converged[rows]]
        fits.coef[:] = self.coef

    def _admit(self, fits: Fits, rows: Indices, level: Floats) -> Mask:
        """Add the covariates whose gradient passes `level`; return which rows gained any."""
        passing = abs(fits.gradient[rows]) > level[rows, None] * fits.factor[rows]
        passing &= ~self.strong[rows] & (fits.factor[rows] > 0)
        self.strong[rows] |= passing
        return passing.any(axis=1)


@kernel()
def _step(
    data: tuple[Spins, Floats, Floats],
    fits: tuple[Indices, Floats, Floats, Floats, Floats, Mask],
    rows: Indices,
    strong: Mask,
    entered: Indices,
    tolerance: Floats,
    residuals: Singles,
) -> None:
    """Solve some `rows` of the fits on their `strong` covariates."""
    columns, weights, means = data
    nodes, factor, coef, alpha, loss, converged = fits
    n, m = columns.shape
    mass, residual, variance = np.empty(m), np.empty(m), np.empty(m)
    before, curvature, penalty = np.empty(n), np.empty(n), np.empty(n)
    for place, b in enumerate(rows):
        node, w, size = nodes[b], coef[b], 0.0
        for r in range(m):
            size += weights[r] * abs(columns[node, r])
        for r in range(m):
            mass[r] = weights[r] * abs(columns[node, r]) / size
        loss[b], converged[b] = _reweight(columns, means, mass, node, w, residual, variance), False
        for _ in range(MAX_REWEIGHTINGS):
            for j in range(n):
                before[j], penalty[j] = w[j], alpha[b] * factor[b, j]
                if strong[b, j] or j == node:
                    curvature[j] = _curvature(columns[j], means[j], j == node, variance)
            if not curvature[node] > 1e-9:
                break
            quadratic = (residual, variance, curvature, penalty)
            _descend(columns, means, node, w, quadratic, strong[b], entered[b], tolerance[b])
            loss[b] = _reweight(columns, means, mass, node, w, residual, variance)
            move, shift = 0.0, w[node] - before[node]
            for j in range(n):
                if strong[b, j]:
                    move = max(move, curvature[j] * (w[j] - before[j]) * (w[j] - before[j]))
                    shift += means[j] * (w[j] - before[j])
            if max(move, curvature[node] * shift * shift) < tolerance[b]:
                converged[b] = True
                break
        for r in range(m):
            residuals[place, r] = -residual[r]


@kernel(fastmath=ANY_ORDER)
def _reweight(
    columns: Spins,
    means: Floats,
    mass: Floats,
    node: int,
    w: Floats,
    residual: Floats,
    variance: Floats,
) -> float:
    """Fill in the rows' weighted residuals and variances at `w`, and return the loss."""
    n, m = columns.shape
    predictor, loss = np.zeros(m), 0.0
    for j in range(n):
        spins, weight, mean = columns[j], w[j], means[j]
        for r in range(m if weight != 0.0 and j != node else 0):
            predictor[r] += weight * (mean if spins[r] == 0 else spins[r])
    for r in range(m):
        margin = columns[node, r] * (predictor[r] + w[node])
        right = 1.0 / (1.0 + np.exp(-margin)) if abs(margin) < CERTAIN else 1.0 * (margin > 0)
        residual[r] = mass[r] * columns[node, r] * (1.0 - right)
        variance[r] = mass[r] * right * (1.0 - right)
        loss -= mass[r] * np.log(max(right, 1e-9))
    return loss


@kernel(fastmath=ANY_ORDER)
def _curvature(spins: Spins, mean: float, intercept: bool, variance: Floats) -> float:
    total = 0.0
    for r in range(len(spins)):
        centred = 1.0 if intercept else 0.0 if spins[r] == 0 else spins[r] - mean
        total += variance[r] * centred * centred
    return total


@kernel(fastmath=ANY_ORDER)
def _descend(
    columns: Spins,
    means: Floats,
    node: int,
    w: Floats,
    quadratic: tuple[Floats, Floats, Floats, Floats],
    strong: Mask,
    entered: Indices,
    tolerance: float,
) -> None:
    """Sweep the strong covariates, then those that ever entered until they settle, and repeat."""
    residual, variance, curvature, penalty = quadratic
    n, m = columns.shape
    everything = True
    for _ in range(MAX_SWEEPS):
        move = 0.0
        for turn in range(n):
            j = turn if everything else entered[turn]
            if j < 0:
                break
            if not strong[j]:
                continue
            spins, mean, pull = columns[j], means[j], curvature[j] * w[j]
            for r in range(m):
                pull += residual[r] * (0.0 if spins[r] == 0 else spins[r] - mean)
            excess = abs(pull) - penalty[j]
            new = np.copysign(excess, pull) / curvature[j] if excess > 0.0 else 0.0
            change, w[j] = new - w[j], new
            if change != 0.0:
                w[node] -= change * mean
                move = max(move, curvature[j] * change * change)
                for r in range(m):
                    residual[r] -= (
                        change * variance[r] * (0.0 if spins[r] == 0 else spins[r] - mean)
                    )
                slot = 0
                while everything and entered[slot] not in (j, -1):
                    slot += 1
                entered[slot] = j if everything else entered[slot]
        shift = 0.0
        for r in range(m):
            shift += residual[r]
        shift /= curvature[node]
        w[node] += shift
        for r in range(m):
            residual[r] -= shift * variance[r]
        settled = max(move, curvature[node] * shift * shift) < tolerance
        if settled and everything:
            return
        everything = settled
