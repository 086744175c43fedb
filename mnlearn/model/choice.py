"""The simplest model of a table that reproduces it."""

import logging
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from mnlearn.common.activity import doing
from mnlearn.common.types import Floats
from mnlearn.data import BinaryData
from mnlearn.model import levels
from mnlearn.model.calibration import match_marginals, match_prevalences
from mnlearn.model.check import TOLERANCE, ModelCheck, check_rows, drawn_rows
from mnlearn.model.incomplete import fill
from mnlearn.model.ising import IsingModel
from mnlearn.model.refit import MAX_PAIRS, enumerated, maximise_likelihood
from mnlearn.model.refit.rules import maximise_within_rules
from mnlearn.model.refit.thin import thin_graph
from mnlearn.model.sampling.chains import Chains
from mnlearn.model.spread import stretched, with_shared_coupling

logger = logging.getLogger(__name__)

AVERAGED = "the posterior means of all pairs"
THIN = "a thin graph fitted by likelihood"
_VARIANCE = 0.2  # the most by which the variance of the sum score may be off, as a share
_MARGIN = 0.85  # of each bound, so that a check with other draws passes too; else any pass will do
_GAIN = 0.9  # where no model passes, a larger one must cut the miss to this share
_STEPS = 3  # of the shared coupling; more help where few draws had the table's sums
_WIDEST = 600  # columns that may all be coupled; to draw from more would take minutes


class _Tried(NamedTuple):
    model: IsingModel
    check: ModelCheck
    miss: float  # the largest share of a bound that it uses


def simplest_model(
    network: IsingModel, means: Floats, data: BinaryData, prevalences: Floats | None = None
) -> IsingModel:
    """Return the first of `_trials` that reproduces the table, or else the one nearest to it.

    The result carries `network`, and `means` are the posterior means of all pairs. The fields of
    binary models aim at the `prevalences`, and others are the likeliest. If even the nearest
    fails, its `misfit` says how, and it answers no question about the table.
    """
    ranked = []
    with warnings.catch_warnings():  # the check says more than the warnings of its parts
        warnings.simplefilter("ignore", ConvergenceWarning)
        for place, tried in enumerate(_trials(network, means, data, prevalences)):
            logger.info("the model with %s uses %.2f of its bounds", tried.model.origin, tried.miss)
            if tried.miss <= _MARGIN:
                return tried.model
            ranked.append((tried.miss > 1, tried.miss / _GAIN**place, place, tried))
    model, check, miss = min(ranked)[-1]
    if miss > 1:
        model.misfit = "; ".join(check.problems) or (
            f"its correlations are off by {check.correlation_error:.3f} (r.m.s.), and its sum "
            f"score has a variance of {check.fitted_variance:.2f} against "
            f"{check.observed_variance:.2f}"
        )
        warnings.warn(
            f"no model of pairs passed every check. The nearest has {model.origin}: "
            f"{model.misfit}. It gives no samples. The network is not affected",
            ConvergenceWarning,
            stacklevel=2,
        )
    return model


def _trials(
    network: IsingModel, means: Floats, data: BinaryData, prevalences: Floats | None
) -> Iterator[_Tried]:
    """Yield the `_candidates`, checked, and then some of them with the spread of the sums."""
    tried = []
    for candidate in _candidates(network, means, data, prevalences):
        tried.append(_checked(candidate, data, prevalences))
        yield tried[-1]
    doing("Matching the model's sum score to the table's")
    thin = next((each for each in tried if each.model.origin == THIN), None)
    if thin and thin.check.fitted_variance < thin.check.observed_variance:
        wider = stretched(thin.model, thin.check, _filled(thin.model, data))
        yield _checked(wider, data, prevalences)
    start = min(tried, key=lambda each: each.check.correlation_error)
    for _ in range(_STEPS if data.n <= _WIDEST else 0):
        shared = with_shared_coupling(start.model, start.check)
        yield (last := _checked(shared, data, None))
        if _variance_error(last.check) >= _variance_error(start.check):
            return
        start = last


def _candidates(
    network: IsingModel, means: Floats, data: BinaryData, prevalences: Floats | None
) -> Iterator[IsingModel]:
    """Yield models by how much they add to the fit: first fields alone, then couplings too."""
    averaged = network.with_parameters(sparse.csr_array(means), None, AVERAGED)
    for model in (network, averaged):
        if prevalences is None:
            yield (last := match_marginals(model, data))
        else:
            yield (last := match_prevalences(model, prevalences))
    if 0 < network.network.nnz <= 2 * MAX_PAIRS:
        doing("Refitting the model's couplings, since the network's do not reproduce the table")
        yield (last := network.refit(data))
    large = levels.bits(last.fields) > enumerated.LIMIT
    if large and (thin := _on_thin_graph(last, _filled(last, data))):
        yield thin
    if network.n * (network.n - 1) <= 2 * MAX_PAIRS:
        doing("Refitting the model on all pairs")
        yield (last := averaged.refit(data, all_pairs=True))
        rng = np.random.default_rng(0)
        if large and (kept := maximise_within_rules(data, rng)):
            yield last.with_parameters(*kept, f"{last.origin}, within the table's linear rules")


def _on_thin_graph(model: IsingModel, data: BinaryData) -> IsingModel | None:
    """Return the likeliest model on a thin graph for a complete table."""
    if (graph := thin_graph(data)) is None:
        return None
    doing("Refitting the model on a thin graph")
    fitted = maximise_likelihood(graph, graph, data, 0, np.random.default_rng(0))
    return model.with_parameters(*fitted, THIN)


def _filled(model: IsingModel, data: BinaryData) -> BinaryData:
    chains = Chains(model.sparse_couplings, model.fields, np.random.default_rng(0))
    return replace(data, spins=fill(chains, data.spins))


def _checked(model: IsingModel, data: BinaryData, prevalences: Floats | None) -> _Tried:
    """Check a model, and again with new fields if it misses the `prevalences`.

    A refit does that where its chains cannot pass between two camps of rows.
    """
    check = check_rows(model, data, 0, np.random.default_rng(0))
    if prevalences is None or abs(check.prevalences["fitted"] - prevalences).max() <= TOLERANCE:
        return _Tried(model, check, _miss(check, data, drawn_rows(model, data)))
    return _checked(match_prevalences(model, prevalences), data, None)


def _bound(data: BinaryData) -> float:
    """Return the r.m.s. error that is allowed in the correlations."""
    chance = float(1 / np.sqrt(data.size))
    return min(0.02 + 1.2 * chance, 1 if data.is_binary else max(0.04, 0.7 * chance))


def _variance_error(check: ModelCheck) -> float:
    return abs(check.fitted_variance - check.observed_variance)


def _miss(check: ModelCheck, data: BinaryData, draws: int) -> float:
    """Return the largest of the check's strain, and of its two errors over their fixed bounds."""
    own_error = np.sqrt(max(check.correlation_error**2 - 1 / draws, 0))
    allowed = max(_VARIANCE * check.observed_variance, TOLERANCE)
    return max(check.strain, _variance_error(check) / allowed, own_error / _bound(data))
