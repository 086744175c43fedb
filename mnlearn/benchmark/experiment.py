"""Learners × families × sampling schemes × sample sizes × seeds."""

import math
import warnings
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from mnlearn.benchmark.entries import Usual, labelled, new_model
from mnlearn.benchmark.families import Strength, make_model
from mnlearn.benchmark.metrics import coupling_error, edge_scores
from mnlearn.benchmark.schemes import PAPER_TEMPERATURE, Scheme
from mnlearn.benchmark.trial import Case, run_fits
from mnlearn.common.checks import listed, seed_list, whole_numbers
from mnlearn.common.types import File
from mnlearn.model.sampling.draw import MixingWarning, warn_unmixed

KEYS = ("family", "sampling", "rows", "seed")
METHODS = Usual(("bayes", "stepwise", "elasso", "l1"))


def run(
    learners: Any = METHODS,
    families: Any = "torus",
    sizes: int | Iterable[int] = (250, 500, 1000, 2000),
    seeds: int | Iterable[int] = 10,
    *,
    n: int = 64,
    coupling: Strength = 0.5,
    signs: str = "mixed",
    field: Strength = 0.0,
    degree: int | None = None,
    sampling: str | Iterable[str] = "gibbs",
    temperature: float = PAPER_TEMPERATURE,
    n_jobs: int | None = None,
    checkpoint: File | None = None,
) -> pd.DataFrame:
    """Fit every learner to samples of known models, and return a table with one row a fit.

    All learners get the same rows, and a seed gives the same model at every size.

    Parameters
    ----------
    learners : a list, or a dict by label, of method names, estimators, or their classes. After
        ``fit(X)`` an estimator has `adjacency_`, `graph_`, `couplings_` or `model_`. By default
        "bayes" and, for binary models, "stepwise", "elasso" and "l1".
    families : a list, or a dict by label, of family names, `IsingModel`s, or functions that
        return one when called with ``seed=``.
    sizes : the numbers of rows.
    seeds : the number of repetitions, or their seeds.
    n, coupling, signs, field, degree : the settings of `make_model` for the named families.
    sampling : "gibbs" for rows of the model, or "truncation", "boltzmann" or "tournament" for a
        selected tenth of a random population ("truncation:0.05" for another share); or a list.
    temperature : that of Boltzmann selection.
    n_jobs : joblib's number of workers, on which only the times depend.
    checkpoint : a file that records each finished fit. A later call repeats none of them.
    """
    named = partial(make_model, n=n, coupling=coupling, signs=signs, field=field, degree=degree)
    families = {
        label: partial(named, family) if isinstance(family, str) else family
        for label, family in labelled(families, "family").items()
    }
    if not 0 < temperature < math.inf:
        raise ValueError(f"temperature must be positive and finite, not {temperature!r}")
    truths = {label: (new_model(each, 0), each, temperature) for label, each in families.items()}
    levels = listed(sampling) or [""], whole_numbers("sizes", sizes, least=2), seed_list(seeds)
    for scheme, (model, _, _) in product(levels[0], truths.values()):  # before the long part
        Scheme.parse(scheme).check(model)
    results = run_fits(
        partial(_sample, families, temperature),
        truths,
        [dict(zip(KEYS, key, strict=True)) for key in dict.fromkeys(product(families, *levels))],
        learners,
        settings={"experiment": "recovery"},
        checkpoint=checkpoint,
        n_jobs=n_jobs,
    )
    if unmixed := results["family"][~results["mixed"]].unique().tolist():
        warn_unmixed(
            f"chains disagree on samples of {', '.join(unmixed)}, which may not follow their "
            "model; the column `mixed` marks them"
        )
    return results


def _sample(
    families: Mapping[str, Any], heat: float, family: str, sampling: str, rows: int, seed: int
) -> Case:
    truth, scheme = new_model(families[family], seed), Scheme.parse(sampling)
    with warnings.catch_warnings(record=True, action="always") as caught:
        X = scheme.draw(truth, rows, heat, np.random.default_rng([seed, rows]))
    mixed = not any(issubclass(warning.category, MixingWarning) for warning in caught)

    def judge(fitted: Any, seconds: float) -> dict[str, Any]:
        # Selected rows do not follow the model, so they tell nothing of the couplings' size.
        error = coupling_error(fitted, truth) if scheme.kind == "gibbs" else np.nan
        scores = {"n": truth.n, "population": scheme.population(rows), **edge_scores(fitted, truth)}
        return scores | {"coupling_error": error, "seconds": seconds, "mixed": mixed}

    return Case(f"{family} with {rows} rows and seed {seed}", X, truth.sizes, None, judge)
