"""The simplest model of a table that reproduces it."""

import logging
import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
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
from mnlearn.model.sampling.draw import MixingWarning
from mnlearn.model.spread import stretched, with_shared_coupling

logger = logging.getLogger(__name__)

AVERAGED = "the posterior means of all pairs"
THIN = "a thin graph fitted by likelihood"
_REFUSED, _NEAR = "It gives no samples", "That is within either its bounds or chance"
_VARIANCE = 0.2  # the most by which the variance of the sum score may be off, as a share
_MARGIN = 0.85  # of each bound, so that a check with other draws passes too; else any pass will do
_GAIN = 0.9  # where no model passes, a larger one must cut the miss to this share
_WIDEST = 600  # columns that may all be coupled; to draw from more would take minutes


class _Tried(NamedTuple):
    wrong: bool  # it is past a bound: by more than chance, or with chains that do not mix
    fails: bool
    miss: float
    check: ModelCheck
    model: IsingModel


def simplest_model(
    network: IsingModel, means: Floats, data: BinaryData, prevalences: Floats | None = None
) -> IsingModel:
    """Return the first of `_candidates` that reproduces the table, or else the one nearest to it.

    The result carries `network`, and `means` are the posterior means of all pairs. The fields of
    binary models aim at the `prevalences`, and others are the likeliest. If even the nearest is
    surely wrong, its `misfit` says so, and it answers no question about the table.
    """
    tried: list[_Tried] = []
    with warnings.catch_warnings():  # the check says more than the warnings of its parts
        warnings.simplefilter("ignore", ConvergenceWarning)
        for candidate in chain(_candidates(network, means, data, prevalences), _last(tried, data)):
            with warnings.catch_warnings(record=True, action="always") as caught:
                model, check = _checked(candidate, data, prevalences)
            stuck = any(each.category is MixingWarning for each in caught)
            miss = _miss(check, data, drawn_rows(model, data))
            logger.info("the model with %s uses %.2f of its tolerance", model.origin, miss)
            if miss <= _MARGIN and not check.misfit:
                return model
            off = float(np.ptp(check.prevalences.to_numpy(), axis=1).max())
            fails = bool(check.misfit or miss > 1)
            wrong = (check.misfit or stuck) if miss > 1 else (check.misfit and off > TOLERANCE)
            tried.append(_Tried(wrong, fails, miss / _GAIN ** len(tried), check, model))
    wrong, fails, _, check, model = min(tried, key=lambda each: each[:3])
    if fails:
        problems = "; ".join(check.problems) or (
            f"its correlations are off by {check.correlation_error:.3f} (r.m.s.), and its sum "
            f"score has a variance of {check.fitted_variance:.1f} against "
            f"{check.observed_variance:.1f}"
        )
        model.misfit = problems if wrong else ""
        warnings.warn(
            f"no model of pairs passed every check. The nearest has {model.origin}: {problems}. "
            f"{_REFUSED if wrong else _NEAR}. The network is not affected",
            ConvergenceWarning,
            stacklevel=2,
        )
    return model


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


def _last(tried: list[_Tried], data: BinaryData) -> Iterator[IsingModel]:
    """Yield some of the models that were tried, with the spread of the table's sums.

    The caller adds each to `tried` before it asks for the next.
    """
    doing("Matching the model's sum score to the table's")
    nearest = min(tried, key=lambda each: each.check.correlation_error)
    thin = next((each for each in tried if each.model.origin == THIN), None)
    if thin and thin.check.fitted_variance < thin.check.observed_variance:
        yield stretched(thin.model, thin.check, _filled(thin.model, data))
    if data.n <= _WIDEST and tried[-1].fails:
        yield with_shared_coupling(nearest.model, nearest.check, data)
        last = tried[-1]  # a second step helps where few draws had the table's sums
        if last.fails and _variance_error(last.check) < _variance_error(nearest.check):
            yield with_shared_coupling(last.model, last.check, data)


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


def _checked(
    model: IsingModel, data: BinaryData, prevalences: Floats | None
) -> tuple[IsingModel, ModelCheck]:
    """Check a model, and again with new fields if it misses the `prevalences`.

    A refit does that where its chains cannot pass between two camps of rows.
    """
    check = check_rows(model, data, 0, np.random.default_rng(0), margin=_MARGIN)
    if prevalences is None or abs(check.prevalences["fitted"] - prevalences).max() <= TOLERANCE:
        return model, check
    return _checked(match_prevalences(model, prevalences), data, None)


def _bound(data: BinaryData) -> float:
    """Return the r.m.s. error that is allowed in the correlations."""
    chance = float(1 / np.sqrt(data.size))
    return min(0.02 + 1.2 * chance, 1 if data.is_binary else max(0.04, 0.7 * chance))


def _variance_error(check: ModelCheck) -> float:
    return abs(check.fitted_variance - check.observed_variance)


def _miss(check: ModelCheck, data: BinaryData, draws: int) -> float:
    """Return the larger of the errors in the variance and the correlations, each over its bound."""
    own_error = np.sqrt(max(check.correlation_error**2 - 1 / draws, 0))
    allowed = max(_VARIANCE * check.observed_variance, TOLERANCE)
    return max(_variance_error(check) / allowed, own_error / _bound(data))
