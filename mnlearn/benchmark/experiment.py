"""Learners × families × sampling schemes × sample sizes × seeds."""

import math
import uuid
from collections.abc import Iterable
from functools import partial
from itertools import product
from typing import Any

import pandas as pd

from mnlearn.benchmark.entries import Usual, labelled, new_learner, new_model, suited
from mnlearn.benchmark.families import Strength, make_model
from mnlearn.benchmark.schemes import PAPER_TEMPERATURE, Scheme
from mnlearn.benchmark.trial import run_trial
from mnlearn.common.benchmark_record import run_trials
from mnlearn.common.checks import listed, seed_list, whole_numbers
from mnlearn.common.types import File
from mnlearn.model.sampling.draw import warn_unmixed

KEYS = ("family", "sampling", "rows", "seed", "learner")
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
    listing, learners = learners, labelled(learners, "learner")
    families = {
        label: partial(named, family) if isinstance(family, str) else family
        for label, family in labelled(families, "family").items()
    }
    schemes = list(dict.fromkeys(listed(sampling)))
    sizes = list(dict.fromkeys(whole_numbers("sizes", sizes, least=2)))
    seeds = list(dict.fromkeys(seed_list(seeds)))
    for scheme in schemes or [""]:  # mistakes should show before the long part
        Scheme.parse(scheme)
    if not 0 < temperature < math.inf:
        raise ValueError(f"temperature must be positive and finite, not {temperature!r}")
    unfitted = {label: new_learner(each, 0) for label, each in learners.items()}
    truths: dict[str, list[Any]] = {
        label: [each, new_model(each, 0), temperature] for label, each in families.items()
    }
    fitting = {}
    for label, (_, model, _) in truths.items():
        fitting[label] = suited(listing, label, model.is_binary)
        for scheme in schemes:
            Scheme.parse(scheme).check(model)

    cells = [
        dict(zip(KEYS, key, strict=True))
        for key in product(families, schemes, sizes, seeds, learners)
        if key[-1] in fitting[key[0]]
    ]
    trial = partial(
        run_trial,
        learners=learners,
        families=families,
        temperature=temperature,
        experiment=uuid.uuid4().hex,
    )
    scores = run_trials(
        trial,
        cells,
        parts=lambda cell: [unfitted[cell["learner"]], truths[cell["family"]]],
        by_name=lambda cell: isinstance(learners[cell["learner"]], str),
        settings={"experiment": "recovery"},
        checkpoint=checkpoint,
        n_jobs=n_jobs,
    )
    results = pd.DataFrame(cells, columns=list(KEYS)).join(pd.DataFrame(scores))
    if unmixed := results["family"][~results["mixed"]].unique().tolist():
        warn_unmixed(
            f"chains disagree on samples of {', '.join(unmixed)}, which may not follow their "
            "model; the column `mixed` marks them"
        )
    return results
