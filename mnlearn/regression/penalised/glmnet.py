"""Steps along a path as R's glmnet takes them, so that its users get the numbers that they know.

This is the reweighted least squares and cyclic coordinate descent of Friedman, Hastie and
Tibshirani, with glmnet's default tolerance. That tolerance is loose enough to move the end of a
path, and the undamped steps can circle for ever on a rare response; an exact solver does neither.
"""

import numpy as np

from mnlearn.common.types import Floats, Indices, Mask
from mnlearn.regression.penalised.native import solve_within, update_gradients
from mnlearn.regression.penalised.problem import Fits, Nodewise

TOLERANCE = 1e-7  # on a coordinate's curvature times its squared move, over the null loss


class GlmnetPath:
    """A solver for one path of some fits, which remembers where the last step ended.

    It must first be called on fits that are solved at the start of the path.
    """

    def __init__(self, fits: Fits) -> None:
        self.coef, self.alpha = fits.coef.copy(), fits.alpha.copy()
        self.tolerance = TOLERANCE * fits.loss
        self.rank = np.zeros(fits.coef.shape, np.intp)  # the order of entry, from 1

    def __call__(self, problem: Nodewise, fits: Fits, rows: Indices) -> None:
        fits.coef[:] = self.coef  # where the iteration stops depends on where it starts
        strong = (fits.factor == 0) | (self.rank > 0)
        _admit(strong, fits, rows, 2 * fits.alpha - self.alpha)  # the sequential strong rule
        while len(rows):
            residuals = solve_within(problem, fits, rows, strong, (self.rank, self.tolerance))
            update_gradients(problem, fits, rows, residuals)
            rows = rows[_admit(strong, fits, rows, fits.alpha) & fits.converged[rows]]
        self.coef[:], self.alpha[:] = fits.coef, fits.alpha


def _admit(strong: Mask, fits: Fits, rows: Indices, level: Floats) -> Mask:
    """Add the covariates whose gradient passes `level`; return which rows gained any."""
    passing = abs(fits.gradient[rows]) > level[rows, None] * fits.factor[rows]
    passing &= ~strong[rows]
    strong[rows] |= passing
    return np.asarray(passing.any(axis=1))
