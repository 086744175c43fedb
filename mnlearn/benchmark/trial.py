"""One cell of a benchmark: draw a model and its rows, fit one learner, and score it."""

import time
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from mnlearn.benchmark.entries import new_learner, new_model
from mnlearn.benchmark.metrics import coupling_error, edge_scores
from mnlearn.benchmark.schemes import Scheme
from mnlearn.common.types import Floats, Indices
from mnlearn.data import BinaryData
from mnlearn.learners.base import NetworkLearner
from mnlearn.model import IsingModel
from mnlearn.model.sampling.draw import MixingWarning

_warmed: set[str] = set()


@dataclass(frozen=True)
class Draw:
    """All that decides a sample. Equal draws are made once, for all the learners of a process."""

    family: Any = field(compare=False)
    experiment: str
    label: str
    scheme: Scheme
    temperature: float
    rows: int
    seed: int


class Sample(NamedTuple):
    truth: IsingModel
    X: NDArray[np.int64]
    mixed: bool


def run_trial(
    cell: Mapping[str, Any],
    *,
    learners: Mapping[str, Any],
    families: Mapping[str, Any],
    temperature: float,
    experiment: str,
) -> dict[str, Any]:
    """Return the cell's scores. `experiment` keeps the samples of different calls apart."""
    family, rows, seed = cell["family"], cell["rows"], cell["seed"]
    scheme = Scheme.parse(cell["sampling"])
    sample = _sample(Draw(families[family], experiment, family, scheme, temperature, rows, seed))

    def judge(fitted: Any) -> dict[str, Any]:
        # Selected rows do not follow the model, so they tell nothing of the couplings' size.
        error = coupling_error(fitted, sample.truth) if scheme.kind == "gibbs" else np.nan
        return {**edge_scores(fitted, sample.truth), "coupling_error": error}

    learner = new_learner(learners[cell["learner"]], seed)
    name = f"{cell['learner']} failed on {family} with {rows} rows and seed {seed}"
    scores, warned = fit_and_judge(learner, sample.X, None, judge, name, sample.truth.sizes)
    size = {"n": sample.truth.n, "population": scheme.population(rows)}
    return {**size, **scores, "mixed": sample.mixed, "warnings": warned}


def fit_and_judge(
    learner: Any,
    X: NDArray[Any],
    weights: Floats | None,
    judge: Callable[[Any], dict[str, Any]],
    failure: str,
    sizes: Indices,
) -> tuple[dict[str, Any], str]:
    """Return the fitted learner's scores with its "seconds", and its warnings as one text.

    Warnings are recorded, since a worker's would be lost. `failure` names the fit in an error.
    `X` holds codes, of variables with `sizes` levels.
    """
    _warm_up(learner, _for(learner, X[:500, :32], sizes[:32]))
    rows, options = _for(learner, X.copy(), sizes), weight_options(learner, weights)
    try:
        with warnings.catch_warnings(record=True, action="always") as caught:
            start = time.perf_counter()
            learner.fit(rows, **options)
            seconds = time.perf_counter() - start
            scores = {**judge(learner), "seconds": seconds}
    except Exception as error:
        raise ValueError(f"the learner {failure}: {type(error).__name__}: {error}") from error
    return scores, "; ".join(dict.fromkeys(str(warning.message) for warning in caught))


@lru_cache(maxsize=1)
def _sample(draw: Draw) -> Sample:
    truth = new_model(draw.family, draw.seed)
    rng = np.random.default_rng([draw.seed, draw.rows])
    with warnings.catch_warnings(record=True, action="always") as caught:
        X = draw.scheme.draw(truth, draw.rows, draw.temperature, rng)
    return Sample(truth, X, not any(issubclass(w.category, MixingWarning) for w in caught))


def weight_options(learner: Any, weights: Floats | None) -> dict[str, Any]:
    """Return the keywords of `fit` for weights that were checked: whole ones are counts."""
    if weights is None:
        return {}
    counts = (weights == weights.round()).all()
    stated = counts and has_fit_parameter(learner, "weights_are")
    return {"sample_weight": weights.copy()} | ({"weights_are": "counts"} if stated else {})


def _for(learner: Any, X: NDArray[Any], sizes: Indices) -> NDArray[Any] | BinaryData:
    """Return codes as they are, or with their levels: a sample need not show them all."""
    if (
        (sizes == 2).all()
        or not isinstance(learner, NetworkLearner)
        or learner.binarize is not None
    ):
        return X
    spins = np.nan_to_num(2 * X - 1).astype(np.int8, order="C")
    return BinaryData(spins, tuple(range(len(sizes))), levels=tuple(tuple(range(k)) for k in sizes))


def _warm_up(learner: Any, X: NDArray[Any] | BinaryData) -> None:
    """Load a built-in learner's compiled code, which would else count as its first fit's time."""
    if isinstance(learner, NetworkLearner) and repr(learner) not in _warmed:
        _warmed.add(repr(learner))
        with warnings.catch_warnings(action="ignore"), suppress(ValueError):
            clone(learner).fit(X)
