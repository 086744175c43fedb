"""Fit every learner to the same rows, and score each fit."""

import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from mnlearn.benchmark.entries import Usual, labelled, new_learner, suited
from mnlearn.common.benchmark_record import Cell, Row, run_trials
from mnlearn.common.types import Floats, Indices
from mnlearn.data import BinaryData
from mnlearn.learners.base import NetworkLearner

_warmed: set[str] = set()


class Case(NamedTuple):
    """Rows of codes, of variables with `sizes` levels. `judge` scores a fit and its seconds."""

    name: str
    X: NDArray[Any]
    sizes: Indices
    weights: Floats | None
    judge: Callable[[Any, float], Row]


def run_fits(
    make_case: Callable[..., Case],
    sources: Mapping[str, Sequence[Any]],
    cases: list[Cell],
    learners: Any,
    **recording: Any,
) -> pd.DataFrame:
    """Return a row for each of the `cases`, which are keywords of `make_case`, and each learner.

    A case's first value is a label in `sources`. That gives a model or a table, and after it all
    else that decides the rows. `recording` is for `run_trials`.
    """
    entries, usual = labelled(learners, "learner"), isinstance(learners, Usual)
    unfitted = {label: new_learner(entry, 0) for label, entry in entries.items()}
    fitting = {k: suited(unfitted, k, source[0].is_binary, usual) for k, source in sources.items()}
    cells = [case | {"learner": k} for case in cases for k in fitting[next(iter(case.values()))]]
    scores = run_trials(
        _Trial(make_case, list(cases[0]), entries),
        cells,
        parts=lambda cell: [unfitted[cell["learner"]], sources[next(iter(cell.values()))]],
        by_name=lambda cell: isinstance(entries[cell["learner"]], str),
        **recording,
    )
    return pd.DataFrame(cells).join(pd.DataFrame(scores))


class _Trial:
    """Runs cells. It keeps the last case, which so is made once for the learners of a process."""

    def __init__(self, make: Callable[..., Case], keys: list[str], learners: Row) -> None:
        self._make, self._keys, self._learners = make, keys, learners
        self._last: tuple[Cell, Any] = {}, None

    def __call__(self, cell: Cell) -> Row:
        """Return the scores, and the warnings as one text, since a worker's would be lost."""
        wanted, (made, case) = {key: cell[key] for key in self._keys}, self._last
        if made != wanted:
            self._last = wanted, (case := self._make(**wanted))
        learner = new_learner(self._learners[cell["learner"]], cell["seed"])
        _warm_up(learner, _for(learner, case.X[:500, :32], case.sizes[:32]))
        rows, options = _for(learner, case.X.copy(), case.sizes), weighing(learner, case.weights)
        try:
            with warnings.catch_warnings(record=True, action="always") as caught:
                start = time.perf_counter()
                learner.fit(rows, **options)
                scores = case.judge(learner, time.perf_counter() - start)
        except Exception as error:
            failure = f"the learner {cell['learner']} failed on {case.name}"
            raise ValueError(f"{failure}: {type(error).__name__}: {error}") from error
        return scores | {"warnings": "; ".join(dict.fromkeys(str(w.message) for w in caught))}


def weighing(learner: Any, weights: Floats | None) -> dict[str, Any]:
    """Return the keywords of `fit` for weights that were checked: whole ones are counts."""
    if weights is None:
        return {}
    counts = (weights == weights.round()).all()
    stated = counts and has_fit_parameter(learner, "weights_are")
    return {"sample_weight": weights.copy()} | ({"weights_are": "counts"} if stated else {})


def takes_levels(learner: Any, sizes: Indices) -> bool:
    """Whether the learner is to be told the variables' levels: a sample need not show them all."""
    return max(sizes) > 2 and isinstance(learner, NetworkLearner) and learner.binarize is None


def _for(learner: Any, X: NDArray[Any], sizes: Indices) -> NDArray[Any] | BinaryData:
    if not takes_levels(learner, sizes):
        return X
    spins = np.nan_to_num(2 * X - 1).astype(np.int8, order="C")
    return BinaryData(spins, tuple(range(len(sizes))), levels=tuple(tuple(range(k)) for k in sizes))


def _warm_up(learner: Any, X: NDArray[Any] | BinaryData) -> None:
    """Load a built-in learner's compiled code, which would else count as its first fit's time."""
    if isinstance(learner, NetworkLearner) and repr(learner) not in _warmed:
        _warmed.add(repr(learner))
        with warnings.catch_warnings(action="ignore"), suppress(ValueError):
            clone(learner).fit(X)
