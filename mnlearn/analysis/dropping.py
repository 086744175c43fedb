"""Case dropping: how well ever smaller subsets of the rows agree with the whole."""

from typing import Any

import numpy as np
import pandas as pd

from mnlearn.analysis.checkpoint import Arrays
from mnlearn.analysis.community import BRIDGE_MEASURES, bridges_of, node_groups
from mnlearn.analysis.node_measures import MEASURES, correlation, node_measures
from mnlearn.analysis.repeat import Repeater
from mnlearn.analysis.resampling import Rows, fit, identity, prepare
from mnlearn.analysis.stability import CaseDropping
from mnlearn.analysis.standardising import standardise, table_scales
from mnlearn.common.checks import whole_number
from mnlearn.common.types import File, Floats

DROPPED = np.linspace(0.05, 0.75, 10)  # shares of the cases
CORRELATION, CERTAINTY = 0.7, 0.95  # as in their correlation stability coefficient


def case_dropping(
    X: Any,
    learner: Any = None,
    *,
    resamples: int = 1000,
    groups: Any = None,
    clusters: Any = None,
    covariates: Any = None,
    sample_weight: Any = None,
    weights_are: str | None = None,
    seed: Any = 0,
    n_jobs: int | None = None,
    checkpoint: File | None = None,
) -> CaseDropping:
    """Fit `learner` to subsets that lack 5 % to 75 % of the cases, in ten equal steps.

    The `resamples` are shared out among the steps, rounded up so that each has as many. With
    `groups`, the bridge measures are judged too. The other arguments are those of `bootstrap`.
    """
    resamples = whole_number("resamples", resamples)
    repeat = Repeater(seed, n_jobs, checkpoint)
    cases, learner = prepare(X, learner, sample_weight, weights_are, covariates, clusters)
    members = None if groups is None else node_groups(groups, cases.data.names)
    scales = table_scales(cases.data)

    def measure(rows: Rows) -> list[Floats]:
        couplings = fit(learner, rows).couplings_
        edges = standardise(couplings, scales)
        bridging = [] if members is None else list(bridges_of(edges, members))
        pairs = edges[np.triu_indices(len(edges), 1)]
        return [pairs, *node_measures(couplings, rows.data, scales), *bridging]

    whole = measure(Rows(cases.data, cases.covariates))

    def drop_once(k: int, rng: np.random.Generator) -> Arrays:
        size = max(2, round(cases.total * (1 - DROPPED[k % len(DROPPED)])))
        part = measure(cases.take(cases.without_replacement(rng, size)))
        return (np.array([correlation(a, b) for a, b in zip(whole, part, strict=True)]),)

    rounds = -(-resamples // len(DROPPED))
    results = repeat(
        drop_once,
        rounds * len(DROPPED),
        "case dropping",
        lambda: [cases.identity(), identity(learner, *whole), members is None or members.to_csv()],
    )
    found = np.array([arrays[0] for arrays in results])

    measures = ["coupling", *MEASURES, *BRIDGE_MEASURES][: len(whole)]
    agreeing = (found >= CORRELATION).reshape(rounds, len(DROPPED), -1).mean(axis=0) >= CERTAINTY
    steps_passed = agreeing.cumprod(axis=0).sum(axis=0)
    coefficients = pd.Series(np.append(0, DROPPED)[steps_passed], measures, name="coefficient")
    correlations = pd.DataFrame(
        {
            "measure": np.repeat(measures, len(found)),
            "dropped": np.tile(DROPPED, rounds * len(measures)),
            "correlation": found.T.ravel(),
        }
    )
    return CaseDropping(coefficients.rename_axis("measure"), correlations)
