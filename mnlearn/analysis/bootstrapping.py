"""The bootstrap: a learner fitted again and again to rows that are drawn with replacement."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from mnlearn.analysis import draws as kept
from mnlearn.analysis.checkpoint import Arrays
from mnlearn.analysis.community import node_groups
from mnlearn.analysis.intervals import check_level, interval, stretch_for
from mnlearn.analysis.node_measures import MEASURES, node_measures
from mnlearn.analysis.repeat import Repeater
from mnlearn.analysis.resampling import Rows, fit, identity, prepare
from mnlearn.analysis.stability import Bootstrap
from mnlearn.analysis.standardising import standardise, table_scales
from mnlearn.common.checks import whole_number
from mnlearn.common.fingerprint import digest
from mnlearn.common.types import File, Floats
from mnlearn.learners.bayesian import BayesianIsing
from mnlearn.model.edges import edge_positions


def bootstrap(
    X: Any,
    learner: Any = None,
    *,
    resamples: int = 1000,
    level: float = 0.95,
    statistic: Callable[[Any], Any] | None = None,
    groups: Any = None,
    clusters: Any = None,
    covariates: Any = None,
    sample_weight: Any = None,
    weights_are: str | None = None,
    seed: Any = 0,
    n_jobs: int | None = None,
    checkpoint: File | None = None,
) -> Bootstrap:
    """Fit `learner` (by default `BayesianIsing`) to rows drawn with replacement, many times.

    Parameters
    ----------
    statistic : takes a fitted learner, and returns a number, or an array, dict or Series of them.
    groups : of nodes, for the bridge measures; see `bridges`.
    clusters : a label for each row. Rows that share one are drawn together, as are by default
        those with the same identifier, and the blocks of a series.
    sample_weight, weights_are : as in the learner's `fit`.
    covariates : values for each row, which go to the learner's `fit` with their rows.
    checkpoint : a file that keeps finished resamples, so that the same call resumes after a kill.
    """
    resamples = whole_number("resamples", resamples)
    check_level(level)
    if not (statistic is None or callable(statistic)):
        raise ValueError(f"statistic must be a function of a fitted learner, not {statistic!r}")
    repeat = Repeater(seed, n_jobs, checkpoint)
    cases, learner = prepare(X, learner, sample_weight, weights_are, covariates, clusters)
    data, scales = cases.data, table_scales(cases.data)
    members = None if groups is None else node_groups(groups, data.names)
    fitted = fit(learner, Rows(data, cases.covariates))
    couplings, own = fitted.couplings_, _own_values(statistic, fitted)
    kept.check_size(resamples, len(edge_positions(couplings)) + len(MEASURES) * data.n + len(own))

    def inputs() -> list[Any]:
        known = identity(learner, couplings, own.to_numpy())
        return [cases.identity(), known, statistic and digest(statistic)]

    def resample(_: int, rng: np.random.Generator) -> Arrays:
        rows = cases.take(cases.with_replacement(rng))
        again, values = fit(learner, rows), np.empty(0)
        if statistic is not None:
            values = _by_labels(_own_values(statistic, again), own.index)
        measures = node_measures(again.couplings_, rows.data, scales).astype(np.float32)
        return *kept.pack(standardise(again.couplings_, scales)), measures, values

    found = repeat(resample, resamples, "bootstrap", inputs)
    pairs, edges = kept.stack(found, couplings)
    draws = kept.Draws(
        data.names,
        pairs,
        standardise(couplings, scales).flat[pairs],
        edges,
        node_measures(couplings, data, scales),
        np.array([arrays[2] for arrays in found]),
        pd.DataFrame(np.array([arrays[3] for arrays in found]), columns=own.index),
        members,
        level,
        isinstance(learner, BayesianIsing),
        scales,
        stretch_for(cases.clusters, level),
        _unseen(fitted, scales),
    )
    lower, upper = interval(own.to_numpy(), draws.statistics.to_numpy(), level, draws.stretch)
    columns = {"statistic": list(own.index), "estimate": own.array, "lower": lower, "upper": upper}
    table = draws.edge_intervals(fitted.pairs_ if isinstance(fitted, BayesianIsing) else None)
    return Bootstrap(table, draws.node_intervals(MEASURES), pd.DataFrame(columns), draws)


def _unseen(fitted: Any, scales: Floats | None) -> float:
    """Return the median reach of the intervals of the pairs that the default learner drops."""
    if not isinstance(fitted, BayesianIsing):
        return 0.0
    dropped = fitted.pairs_.query("inclusion <= 0.5 and lower < upper")
    reach = np.maximum(-dropped["lower"], dropped["upper"])
    unit = 1 if scales is None else np.median(scales) ** 2
    return float(unit * np.median(reach)) if len(reach) else 0.0


def _own_values(statistic: Callable[[Any], Any] | None, fitted: Any) -> pd.Series:
    """Return the user's statistic as numbers with labels."""
    given = [] if statistic is None else statistic(fitted)
    try:
        values = pd.Series(given if isinstance(given, Mapping | pd.Series) else np.ravel(given))
        if given is not None and values.index.is_unique:
            return values.astype(float)
    except (TypeError, ValueError):
        pass
    raise ValueError(
        "statistic must return a number, or an array, dict or Series of numbers with different "
        f"labels, not {given!r}"
    )


def _by_labels(values: pd.Series, labels: pd.Index) -> Floats:
    """Return a resample's statistics in the order of the table's."""
    if len(values) != len(labels) or not values.index.isin(labels).all():
        raise ValueError(
            f"statistic must give the same values each time, but gave {list(labels[:5])} "
            f"({len(labels)}) for the table and {list(values.index[:5])} ({len(values)}) for a "
            "resample"
        )
    return values.loc[labels].to_numpy()
