"""The simplest model of a table that reproduces it."""

import logging
import warnings
from collections.abc import Iterator

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from mnlearn.common.types import Floats
from mnlearn.data import BinaryData
from mnlearn.model.calibration import match_marginals, match_prevalences
from mnlearn.model.check import TOLERANCE, ModelCheck, check_rows, drawn_rows
from mnlearn.model.ising import IsingModel
from mnlearn.model.refit import MAX_PAIRS

logger = logging.getLogger(__name__)

AVERAGED = "the posterior means of all pairs"
_VARIANCE = 0.2  # the most by which the variance of the sum score may be off, as a share
_MARGIN = 0.85  # of each bound, so that a check with other draws passes too
_GAIN = 0.9  # where no model passes, a larger one must cut the miss to this share


def simplest_model(
    network: IsingModel, means: Floats, data: BinaryData, prevalences: Floats | None = None
) -> IsingModel:
    """Return the first of `_candidates` that reproduces the table, or else the one nearest to it.

    The result carries `network`, and `means` are the posterior means of all pairs. The fields
    aim at the `prevalences` of a binary table, and else at the marginals of `data`.
    """
    best, least, its_warnings = network, np.inf, []
    with warnings.catch_warnings(record=True) as caught:  # those of a rejected model are noise
        warnings.simplefilter("always", ConvergenceWarning)
        for model in _candidates(network, means, data, prevalences):
            check = check_rows(model, data, 0, np.random.default_rng(0), margin=_MARGIN)
            miss = _miss(check, data)
            logger.info("the model with %s uses %.2f of its tolerance", model.origin, miss)
            passes = miss <= _MARGIN and not check.misfit
            if passes or miss < _GAIN * least:
                best, least, its_warnings = model, miss, list(caught)
            if passes:
                break
            caught.clear()
    for warning in its_warnings:
        warnings.warn(warning.message, stacklevel=2)
    return best


def _candidates(
    network: IsingModel, means: Floats, data: BinaryData, prevalences: Floats | None
) -> Iterator[IsingModel]:
    """Yield models by how much they add to the fit: first fields alone, then couplings too."""
    for model in (network, network.with_parameters(sparse.csr_array(means), None, AVERAGED)):
        if prevalences is None or not data.is_binary:
            yield match_marginals(model, data)
        else:
            yield match_prevalences(model, prevalences)
    if 0 < network.network.nnz <= 2 * MAX_PAIRS:
        yield network.refit(data)
    if network.n * (network.n - 1) <= 2 * MAX_PAIRS:
        yield network.refit(data, all_pairs=True)


def _miss(check: ModelCheck, data: BinaryData) -> float:
    """Return the larger of the errors in the variance and the correlations, each over its bound."""
    variance = abs(check.fitted_variance - check.observed_variance)
    own_error = np.sqrt(max(check.correlation_error**2 - 1 / drawn_rows(len(check.prevalences)), 0))
    chance = 1 / np.sqrt(data.size)
    return max(
        variance / max(_VARIANCE * check.observed_variance, TOLERANCE),
        own_error / (0.02 + 1.2 * chance if data.is_binary else max(0.04, 0.7 * chance)),
    )
