"""One number for each of a study's trials, from its value and its constraints."""

import math
import statistics
from collections.abc import Sequence
from typing import Any

import numpy as np

from mnlearn.common.types import Floats

PENALTY = 1.0  # standard deviations of the value, for each one by which a constraint is broken


class TrialScorer:
    """Larger is better. The scales of the values and of the constraints come from `trials`.

    Until a trial is feasible, only the breaches count. After that, an infeasible trial gets at most
    the best feasible value, less a penalty that grows with its breaches, so a near miss teaches.
    """

    def __init__(self, trials: Sequence[Any], sign: int) -> None:
        self._sign, self._best = sign, -math.inf
        valued = [trial for trial in trials if _has_value(trial)]
        self._basis = self._count = len(valued)
        self._spread = _spread([trial.value for trial in valued])
        limits = [_constraints(trial) for trial in valued]
        names = {name for each in limits for name in each}
        self._spreads = {k: _spread([each[k] for each in limits if k in each]) for k in names}
        self._breached = False

    def outdated_by(self, trials: Sequence[Any]) -> bool:
        """Whether to score anew: at the first feasible trial, and as the trials double."""
        breaches = [self._breach(trial) for trial in trials if _has_value(trial)]
        if not (self._breached or any(breaches)):
            return False
        first = self._best == -math.inf and 0 in breaches
        return first or self._count + len(breaches) >= 2 * self._basis

    def of(self, trials: Sequence[Any]) -> list[float]:
        """Score trials that are new to this object."""
        valued = [trial for trial in trials if _has_value(trial)]
        values: Floats = self._sign * np.array([trial.value for trial in valued])
        breaches = np.array([self._breach(trial) for trial in valued])
        self._count += len(valued)
        self._breached |= bool(breaches.any())
        self._best = values[breaches == 0].max(initial=self._best)
        scores = -breaches
        if self._best > -math.inf:
            scores = np.minimum(values, self._best) - PENALTY * self._spread * breaches
        by_number = {trial.number: score for trial, score in zip(valued, scores, strict=True)}
        return [by_number.get(trial.number, -math.inf) for trial in trials]

    def _breach(self, trial: Any) -> float:
        return sum(max(v, 0) / self._spreads.get(k, 1.0) for k, v in _constraints(trial).items())


def _has_value(trial: Any) -> bool:
    return trial.state.name == "COMPLETE" and math.isfinite(trial.value)


def _constraints(trial: Any) -> dict[Any, float]:
    """Return what `set_constraint` or a sampler's `constraints_func` gave; above 0 is a breach."""
    listed = trial.system_attrs.get("constraints", ())
    if listed is None:  # the function failed
        return {None: math.inf}
    pairs = trial.constraints.items() if hasattr(trial, "constraints") else enumerate(listed)
    return {name: float(value) for name, value in pairs}


def _spread(numbers: Sequence[float]) -> float:
    return statistics.pstdev([x for x in numbers if math.isfinite(x)] or [0]) or 1.0
