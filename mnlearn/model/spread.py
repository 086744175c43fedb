"""Two ways to give a model's sum score the table's spread, each with one more parameter.

An error that is slight in each of many pairs is large in their sum.
"""

import numpy as np
from scipy import optimize, special

from mnlearn.common.types import Floats
from mnlearn.data import BinaryData
from mnlearn.model import levels
from mnlearn.model.calibration import match_marginals
from mnlearn.model.check import ModelCheck, drawn_rows
from mnlearn.model.ising import IsingModel
from mnlearn.model.sampling.draw import draw

_FACTORS, _STEP = (1.0, 1.25), 0.005  # the range of a stretch, and how finely it is sought
_RIDGE = 1e-3  # keeps the shared coupling finite where the table's sums are all the same
_SHARED = ", and one more coupling that all pairs share"


def stretched(model: IsingModel, check: ModelCheck, complete: BinaryData) -> IsingModel:
    """Return a thin `model` with its couplings times the factor that meets the sums' variance.

    Most of its pairs correlate only through a few other columns, and so a little too weakly.
    """
    count = drawn_rows(model, complete)

    def times(factor: float) -> IsingModel:
        origin = f"{model.origin}, times {factor:.3f}"
        scaled = model.with_parameters(factor * model.sparse_couplings, model.fields, origin)
        return match_marginals(scaled, complete)

    def error(factor: float) -> float:
        other = times(factor)
        spins = draw(other.sparse_couplings, other.fields, count, np.random.default_rng(1))
        variance = levels.codes(spins).sum(axis=1).var()
        return float(np.log((variance + 1) / (check.observed_variance + 1)) ** 2)

    return times(optimize.minimize_scalar(error, bounds=_FACTORS, options={"xatol": _STEP}).x)


def with_shared_coupling(model: IsingModel, check: ModelCheck) -> IsingModel:
    """Return `model` times the likeliest exp(a z + b z²), where z is the centred sum score.

    A prior shrinks every coupling, and so lets a sum vary that the table holds nearly fixed, as
    dummies do. No chance changes among the rows of one sum, so the `check` has all that is needed.
    Constant columns take part, since their chances of the other value add up in a small table.
    """
    observed, fitted = check.sum_scores[["observed", "fitted"]].to_numpy().T
    centre = observed @ np.arange(len(observed))
    unit = np.sqrt(check.observed_variance + check.fitted_variance + 1)
    powers = ((np.arange(len(observed)) - centre) / unit) ** np.c_[[1, 2]]

    def loss(tilt: Floats) -> float:
        total = special.logsumexp(tilt @ powers, b=fitted)
        return float(total - tilt @ powers @ observed + _RIDGE * tilt @ tilt / 2)

    a, b = optimize.minimize(loss, np.zeros(2)).x / [unit, unit**2]
    reach = (model.sizes - 1) / 2  # a code is reach · (score + 1)
    shared = 2 * b * np.outer(reach, reach)
    np.fill_diagonal(shared, 0)
    table = levels.as_table(model.fields)
    own = reach[:, None] * levels.grid(table)
    table = table + (a + 2 * b * (reach.sum() - centre)) * own + b * own**2
    origin = model.origin.removesuffix(_SHARED) + _SHARED
    return model.with_parameters(model.couplings + shared, levels.as_fields(table), origin)
