"""The default optimiser as a sampler for Optuna."""

import math
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from eda.algorithms.names import make_optimizer
from eda.space.variables import MOST_LEVELS

BaseSampler: Any = object  # so that `from eda import *` works without the extra
with suppress(ImportError):
    from optuna.distributions import CategoricalDistribution, IntDistribution
    from optuna.samplers import BaseSampler, TPESampler
    from optuna.study import StudyDirection
    from optuna.trial import TrialState

PATIENCE = 6  # trials without a better combination, after which the fallback gets every other one
LOG_STEPS = 16  # for each doubling of an integer on a log scale: every one up to 23, then 4 % apart


class OptunaSampler(BaseSampler):
    """Choose a study's categorical and integer parameters together, with eda's default optimiser.

    It takes those that every completed trial has, with one distribution. It learns from the
    study's storage, so a resumed or shared study loses nothing. A failed or pruned trial ranks
    below all others. No combination is tried twice while an untried one is left, unless there
    are other parameters: then, while the search stalls, every other trial has the best one again.

    Parameters
    ----------
    seed : the same seed gives the same trials, if they run one at a time.
    independent_sampler : the fallback, by default ``TPESampler(seed=seed)``. It gets floats,
        conditional parameters, the first trial, and all trials once no combination is left.

    Examples
    --------
    >>> import optuna, eda
    >>> study = optuna.create_study(sampler=eda.OptunaSampler(seed=0))
    >>> study.optimize(lambda trial: abs(trial.suggest_int("k", 1, 9) - 7), n_trials=9)
    >>> study.best_params
    {'k': 7}
    """

    def __init__(self, seed: int | None = None, *, independent_sampler: Any = None) -> None:
        if BaseSampler is object:
            raise ImportError("OptunaSampler needs Optuna: pip install 'mnlearn[optuna]'")
        if not isinstance(independent_sampler, BaseSampler | None):
            raise ValueError(
                f"independent_sampler must be an Optuna sampler, not {independent_sampler!r}"
            )
        self._fallback = independent_sampler or TPESampler(seed=seed)
        self._seed = seed
        self._searches: dict[str, _Search] = {}  # by the study's name
        self._lock = threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the lock, which cannot be pickled, and what the study's trials restore."""
        return {"_fallback": self._fallback, "_seed": self._seed}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._fallback, self._seed = state["_fallback"], state["_seed"]
        self._searches, self._lock = {}, threading.Lock()

    def before_trial(self, study: Any, trial: Any) -> None:
        if len(study.directions) > 1:
            raise ValueError("OptunaSampler optimises one objective, but this study has several")
        self._fallback.before_trial(study, trial)

    def infer_relative_search_space(self, study: Any, trial: Any) -> dict[str, Any]:
        with self._lock:
            if trial.number == 0 or study.study_name not in self._searches:
                maximise = study.direction == StudyDirection.MAXIMIZE
                self._searches[study.study_name] = _Search(1 if maximise else -1, self._seed)
            search = self._searches[study.study_name]
            search.catch_up(study.get_trials(deepcopy=False))
            ours = search.distributions or {}
        return self._fallback.infer_relative_search_space(study, trial) | ours

    def sample_relative(self, study: Any, trial: Any, search_space: Any) -> dict[str, Any]:
        with self._lock:
            params = self._searches[study.study_name].suggest(trial.number)
        offered = self._fallback.infer_relative_search_space(study, trial)
        if others := {name: kind for name, kind in offered.items() if name not in params}:
            params = self._fallback.sample_relative(study, trial, others) | params
        return {name: value for name, value in params.items() if name in search_space}

    def sample_independent(
        self, study: Any, trial: Any, param_name: str, param_distribution: Any
    ) -> Any:
        return self._fallback.sample_independent(study, trial, param_name, param_distribution)

    def after_trial(self, study: Any, trial: Any, state: Any, values: Any) -> None:
        self._fallback.after_trial(study, trial, state, values)

    def reseed_rng(self) -> None:
        self._fallback.reseed_rng()  # threads share one optimiser, which gives each its own point


class _Search:
    """An optimiser that is kept up with the trials of one study. Its designs hold levels."""

    def __init__(self, sign: int, seed: int | None) -> None:
        self.distributions: dict[str, Any] | None = None
        self._sign, self._seed = sign, seed
        self._finished: dict[int, Any] = {}
        self._running: list[Any] = []
        self._suggested: dict[int, dict[str, int]] = {}
        self._values: dict[str, Sequence[Any]] = {}
        self._best: tuple[float, dict[str, int]] | None = None
        self._found_at = 0
        self._has_others = False  # whether the best trial has parameters of the fallback's

    def catch_up(self, trials: Sequence[Any]) -> None:
        """Learn from the trials that have finished since the last call."""
        unseen = [trial for trial in trials if trial.number not in self._finished]
        new = [trial for trial in unseen if trial.state.is_finished()]
        self._running = [trial for trial in unseen if trial.state == TrialState.RUNNING]
        self._finished.update((trial.number, trial) for trial in new)
        shared = self.distributions
        for has in (trial.distributions for trial in new if trial.state == TrialState.COMPLETE):
            if shared is None:
                shared = {name: kind for name, kind in has.items() if _is_searched(kind)}
            shared = {name: kind for name, kind in shared.items() if has.get(name) == kind}
        if shared is not None and shared != self.distributions:
            self._start(shared)
            new = list(self._finished.values())
        if self.distributions:
            self._tell(new)

    def suggest(self, number: int) -> dict[str, Any]:
        """Return the parameters for a trial; none if there is nothing left to try."""
        if not self.distributions:
            return {}
        if self._has_others and self._best and number > self._found_at + PATIENCE and number % 2:
            return self._params(self._best[1])  # so that the fallback can tune the others there
        elsewhere = [trial for trial in self._running if trial.number not in self._suggested]
        taken = [self._design(trial) for trial in elsewhere]
        while designs := self._optimizer.ask(1, ahead=True):
            (design,) = designs
            if design not in taken:  # by another process
                self._suggested[number] = design
                return self._params(design)
        return {}

    def _params(self, design: dict[str, int]) -> dict[str, Any]:
        return {name: self._values[name][level] for name, level in design.items()}

    def _start(self, distributions: dict[str, Any]) -> None:
        self.distributions, self._suggested, self._best = distributions, {}, None
        self._values = {name: _values(distributions[name]) for name in sorted(distributions)}
        variables = {
            name: list(range(len(values))) if isinstance(values, tuple) else range(len(values))
            for name, values in self._values.items()
        }
        if variables:
            self._optimizer = make_optimizer("auto", variables, seed=self._seed)

    def _tell(self, trials: Sequence[Any]) -> None:
        designs, scores = [], []
        for trial in trials:
            suggested = self._suggested.pop(trial.number, None)
            design = self._design(trial, suggested)
            if suggested and design != suggested:  # the user fixed some of the parameters
                self._optimizer._withdraw(suggested)
            if not design:
                continue
            counts = trial.state == TrialState.COMPLETE and math.isfinite(trial.value)
            score = self._sign * trial.value if counts else -math.inf
            if score > (self._best[0] if self._best else -math.inf):
                if not (self._best and design == self._best[1]):
                    self._found_at = trial.number
                self._best = score, design
                free = {name for name, kind in trial.distributions.items() if not kind.single()}
                self._has_others = bool(free - design.keys())
            elif self._best and design == self._best[1] and design != suggested:
                continue  # a combination is worth the best that was made of it
            designs.append(design)
            scores.append(score)
        self._optimizer.tell(designs, scores)

    def _design(self, trial: Any, suggested: dict[str, int] | None = None) -> dict[str, int] | None:
        """Return a trial's levels. What it ended too early to ask for is taken from `suggested`."""
        design = dict(suggested or {})
        for name, kind in (self.distributions or {}).items():
            if trial.distributions.get(name) == kind:
                value, values = trial.params[name], self._values[name]
                if isinstance(kind, CategoricalDistribution):
                    if name not in design or values[design[name]] != value:  # 1 and True are alike
                        design[name] = int(kind.to_internal_repr(value))
                elif not kind.low <= value <= kind.high:  # enqueued, and out of range
                    return None
                elif kind.log:
                    design[name] = int(np.abs(np.log(np.divide(values, value))).argmin())
                else:
                    design[name] = int(value - kind.low) // kind.step
        return design if len(design) == len(self._values) else None


def _is_searched(kind: Any) -> bool:
    if isinstance(kind, IntDistribution):
        return not kind.single() and (kind.log or kind.high - kind.low < MOST_LEVELS)
    return isinstance(kind, CategoricalDistribution) and not kind.single()


def _values(kind: Any) -> Sequence[Any]:
    """Return the values that are tried: a tuple of choices, or integers in order."""
    if isinstance(kind, CategoricalDistribution):
        return tuple(kind.choices)
    if not kind.log:
        return range(kind.low, kind.high + 1, kind.step)
    steps = math.ceil(LOG_STEPS * math.log2(kind.high / kind.low))
    between = {round(kind.low * 2 ** (step / LOG_STEPS)) for step in range(1, steps)}
    return sorted(between | {kind.low, kind.high})
