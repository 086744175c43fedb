"""Data for the nodewise learners' tests, and the optimality conditions in plain numpy."""

import numpy as np
from scipy.special import expit

from mnlearn.data.coding import encode
from mnlearn.learners.constraints import constrain
from mnlearn.learners.degenerate_columns import value_counts
from mnlearn.learners.missing import imputing_design


def correlated(m, n, seed=0, strength=1.0, skew=0.5):
    """Rows of 0/1 whose columns all depend on two hidden factors."""
    rng = np.random.default_rng(seed)
    hidden = strength * rng.normal(size=(m, 2)) @ rng.normal(size=(2, n))
    return (hidden + skew * rng.normal(size=n) + rng.logistic(size=(m, n)) > 0).astype(float)


def chain(m, n, seed=0, flip=0.25):
    """Rows of a Markov chain of bits, and its adjacency."""
    rng = np.random.default_rng(seed)
    flips = rng.random((m, n)) < np.r_[0.5, np.full(n - 1, flip)]
    return (flips.cumsum(axis=1) % 2).astype(float), abs(np.subtract.outer(*[range(n)] * 2)) == 1


def covariates(X, weights):
    """Return, for each node, the spins with the missing ones as its regression should see them."""
    spins, n = np.nan_to_num(2 * X - 1), X.shape[1]
    if spins.all():
        return np.broadcast_to(spins, (n, *X.shape))
    data = encode(X, weights)
    varied = np.maximum(*value_counts(data)).min(axis=0) > 1
    design = imputing_design(data, constrain(data, varied, None, None).allowed)
    _, _, fields, couplings = design.rows
    pulls = np.rint(16 * couplings)[:, None, :]
    expected = np.tanh((fields.T - pulls * spins.T[:, :, None]) / 16)
    return np.where(spins, spins, np.rint(8 * np.where(pulls, expected, design.means)) / 8)


def violations(fit, X, weights=None, factor=None, exponential=False):
    """How far each coefficient is from its optimality condition; intercepts are on the diagonal.

    `factor` is each coefficient's penalty in units of alpha.
    """
    m, n = X.shape
    spins, known = np.nan_to_num(2 * X - 1), ~np.isnan(X)
    mass = known * (np.ones(m) if weights is None else weights)[:, None]
    mass /= np.maximum(mass.sum(axis=0), 1e-300)
    filled = covariates(X, weights)
    margins = spins * (np.einsum("irj,ij->ri", filled, fit.coef_) + fit.intercept_)
    slopes = -mass * spins * (np.exp(-margins) if exponential else expit(-margins))
    gradient = np.einsum("ri,irj->ij", slopes, filled)
    penalty = fit.alpha_[:, None] * (np.ones((n, n)) if factor is None else factor)
    excess = np.where(
        fit.coef_ == 0, abs(gradient) - penalty, abs(gradient + penalty * np.sign(fit.coef_))
    )
    np.fill_diagonal(excess, abs(slopes.sum(axis=0)))
    return excess
