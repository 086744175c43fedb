"""Give a model's sum score the table's spread, by one coupling that all pairs share.

A prior shrinks each of many couplings a little, and their sum a lot. So a model of few rows lets the
sum score vary where the table holds it nearly fixed, as sets of dummies do.
"""

import numpy as np
from scipy import optimize, special

from mnlearn.common.types import Floats
from mnlearn.data import BinaryData
from mnlearn.model import levels
from mnlearn.model.check import ModelCheck
from mnlearn.model.ising import IsingModel
from mnlearn.model.refit.family import WEAK_PRIOR


def match_spread(model: IsingModel, check: ModelCheck, data: BinaryData) -> IsingModel:
    """Return `model` times the likeliest exp(a z + b z²), where z is the centred sum score.

    That changes no chance among the rows of one sum, so the sums in the model's `check` are all
    that the fit needs.
    """
    observed, fitted = check.sum_scores[["observed", "fitted"]].to_numpy().T
    centre = observed @ np.arange(len(observed))
    unit = np.sqrt(check.observed_variance + check.fitted_variance + 1)
    powers = ((np.arange(len(observed)) - centre) / unit) ** np.c_[[1, 2]]

    def loss(tilt: Floats) -> float:
        total = special.logsumexp(tilt @ powers, b=fitted)
        return float(total - tilt @ powers @ observed + WEAK_PRIOR / data.size * tilt @ tilt / 2)

    a, b = optimize.minimize(loss, np.zeros(2)).x / [unit, unit**2]
    reach = (model.sizes - 1) / 2 * levels.varied(data)  # a code is reach · (score + 1)
    shared = 2 * b * np.outer(reach, reach)
    np.fill_diagonal(shared, 0)
    table = levels.as_table(model.fields)
    own = reach[:, None] * levels.grid(table)
    table = table + (a + 2 * b * (reach.sum() - centre)) * own + b * own**2
    origin = f"{model.origin}, and one more coupling that all pairs share"
    return model.with_parameters(model.couplings + shared, levels.as_fields(table), origin)
