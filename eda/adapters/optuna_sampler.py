"""The default optimiser as a sampler for Optuna."""

import math
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from eda.adapters.optuna_scores import TrialScorer
from eda.algorithms.names import make_optimizer
from eda.space.real import Cells, Real
from eda.space.variables import MOST_LEVELS

BaseSampler: Any = object  # so that `from eda import *` works without the extra
with suppress(ImportError):
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
    from optuna.samplers import BaseSampler, TPESampler
    from optuna.samplers._base import _process_constraints_after_trial
    from optuna.study import Study, StudyDirection
    from optuna.trial import TrialState

PATIENCE = 6  # trials without a better combination, after which the fallback gets every other one
MOST_STEPS = 2**20  # of a float with a step, whose values are listed
LOG_STEPS = 16  # for each doubling of an integer on a log scale: every one up to 23, then 4 % apart


class OptunaSampler(BaseSampler):
    """Choose a study's parameters together, with eda's default optimiser.

    It takes those that every completed trial has, with one distribution. It learns from the
    study's storage, so a resumed or shared study loses nothing. A failed or pruned trial ranks
    below all others. No combination is tried twice while an untried one is left, unless there
    are other parameters: then, while the search stalls, every other trial has the best one again.
    An integer on a log scale takes 16 values for each doubling: all up to 23, then steps of 4 %.
    A trial that breaks a constraint, however Optuna was told of it, ranks below the best feasible.

    Parameters
    ----------
    seed : the same seed gives the same trials, if they run one at a time.
    independent_sampler : the fallback, by default ``TPESampler(seed=seed)``. It gets conditional
        parameters, the first trial, and all trials once no combination is left.
    constraints_func : as for Optuna's samplers; from Optuna 5, call `Trial.set_constraint` instead.

    Examples
    --------
    >>> import optuna, eda
    >>> study = optuna.create_study(sampler=eda.OptunaSampler(seed=0))
    >>> study.optimize(lambda trial: abs(trial.suggest_int("k", 1, 9) - 7), n_trials=9)
    >>> study.best_params
    {'k': 7}
    """

    def __init__(
        self,
        seed: int | None = None,
        *,
        independent_sampler: Any = None,
        constraints_func: Callable[[Any], Sequence[float]] | None = None,
    ) -> None:
        if BaseSampler is object:
            raise ImportError("OptunaSampler needs Optuna: pip install 'mnlearn[optuna]'")
        if not isinstance(independent_sampler, BaseSampler | None):
            raise ValueError(
                f"independent_sampler must be an Optuna sampler, not {independent_sampler!r}"
            )
        self._fallback = independent_sampler or TPESampler(
            seed=seed, constraints_func=constraints_func
        )
        self._constraints = independent_sampler and constraints_func  # the default calls it itself
        self._seed = seed
        self._searches: dict[str, _Search] = {}  # by the study's name
        self._lock = threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the lock, which cannot be pickled, and what the study's trials restore."""
        return {"_fallback": self._fallback, "_seed": self._seed, "_constraints": self._constraints}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._fallback, self._seed = state["_fallback"], state["_seed"]
        self._constraints = state.get("_constraints")
        self._searches, self._lock = {}, threading.Lock()

    def before_trial(self, study: Any, trial: Any) -> None:
        _require_one_objective(study)
        self._fallback.before_trial(study, trial)

    def infer_relative_search_space(self, study: Any, trial: Any) -> dict[str, Any]:
        with self._lock:
            if trial.number == 0:  # a new study may have an old one's name
                self._searches.pop(study.study_name, None)
            ours = self._search(study).shared or {}
        return self._fallback.infer_relative_search_space(study, trial) | ours

    def sample_relative(self, study: Any, trial: Any, search_space: Any) -> dict[str, Any]:
        with self._lock:
            search = self._search(study)
            # A sampler around this one has taken out of the space what it holds fixed.
            held = {
                name: study.sampler.sample_independent(study, trial, name, kind)
                for name, kind in (search.shared or {}).items()
                if name not in search_space and study.sampler is not self
            }
            params = search.suggest(trial.number, held)
            enqueued = trial.system_attrs.get("fixed_params")
            if enqueued and search.has_tried(params | held | enqueued):
                params = search.suggest(trial.number, held | enqueued)
        offered = self._fallback.infer_relative_search_space(study, trial).keys() - params.keys()
        if others := {name: kind for name, kind in search_space.items() if name in offered}:
            params = self._fallback.sample_relative(study, trial, others) | params
        return {
            name: params[name]
            if name in params
            else self.sample_independent(study, trial, name, kind)
            for name, kind in search_space.items()
        }

    def sample_independent(
        self, study: Any, trial: Any, param_name: str, param_distribution: Any
    ) -> Any:
        _require_one_objective(study)
        return self._fallback.sample_independent(study, trial, param_name, param_distribution)

    def after_trial(self, study: Any, trial: Any, state: Any, values: Any) -> None:
        if self._constraints:
            _process_constraints_after_trial(self._constraints, study, trial, state)
        self._fallback.after_trial(study, trial, state, values)

    def reseed_rng(self) -> None:
        self._fallback.reseed_rng()  # threads share one optimiser, which gives each its own point

    def _search(self, study: Any) -> "_Search":
        _require_one_objective(study)
        if study.study_name not in self._searches:
            maximise = study.direction == StudyDirection.MAXIMIZE
            self._searches[study.study_name] = _Search(1 if maximise else -1, self._seed)
        search = self._searches[study.study_name]
        # All of them: under Hyperband, the study's own method shows only one bracket's.
        search.catch_up(Study.get_trials(study, deepcopy=False))
        return search


class _Search:
    """An optimiser that is kept up with the trials of one study. Its designs hold levels."""

    def __init__(self, sign: int, seed: int | None) -> None:
        self.shared: dict[str, Any] | None = None  # the distributions of every completed trial
        self._sign, self._seed = sign, seed
        self._finished: dict[int, Any] = {}
        self._running: list[Any] = []
        self._untold: list[Any] = []
        self._suggested: dict[int, dict[str, int]] = {}
        self._free: dict[str, Any] = {}
        self._held: dict[str, Any] = {}
        self._values: dict[str, Sequence[Any]] = {}
        self._scores = TrialScorer([], sign)
        self._best: tuple[float, dict[str, int]] | None = None
        self._found_at = 0
        self._has_others = False  # whether the best trial has parameters of the fallback's

    def catch_up(self, trials: Sequence[Any]) -> None:
        """Note the trials that have finished since the last call."""
        unseen = [trial for trial in trials if trial.number not in self._finished]
        new = [trial for trial in unseen if trial.state.is_finished()]
        self._running = [trial for trial in unseen if trial.state == TrialState.RUNNING]
        self._finished.update((trial.number, trial) for trial in new)
        self._untold += new
        for has in (trial.distributions for trial in new if trial.state == TrialState.COMPLETE):
            before = has if self.shared is None else self.shared
            self.shared = {k: v for k, v in before.items() if has.get(k) == v and _is_searched(v)}

    def suggest(self, number: int, held: dict[str, Any]) -> dict[str, Any]:
        """Return a trial's parameters but those `held`; none if there is nothing left to try."""
        free = {name: kind for name, kind in (self.shared or {}).items() if name not in held}
        if not free:
            return {}
        if (free, held) != (self._free, self._held):
            self._free, self._held, self._suggested = free, held, {}
            self._start(number)
        elif self._scores.outdated_by(self._matching(self._untold)):
            self._start(number)
        self._tell(self._matching(self._untold))
        self._untold = []
        if self._has_others and self._best and number > self._found_at + PATIENCE and number % 2:
            return self._params(self._best[1])  # so that the fallback can tune the others there
        taken = [*self._suggested.values(), *map(self._design, self._matching(self._running))]
        while designs := self._optimizer.ask(1, ahead=True):
            design = self._levels(designs[0])
            if design not in taken:  # by another process, or before the last start
                self._suggested[number] = design
                return self._params(design)
        return {}

    def has_tried(self, params: dict[str, Any]) -> bool:
        return any(params.items() <= trial.params.items() for trial in self._finished.values())

    def _matching(self, trials: Iterable[Any]) -> list[Any]:
        held = self._held.items()
        return [trial for trial in trials if all(trial.params.get(k, v) == v for k, v in held)]

    def _params(self, design: dict[str, int]) -> dict[str, Any]:
        return {name: self._values[name][level] for name, level in design.items()}

    def _point(self, design: dict[str, int]) -> dict[str, Any]:
        """Return a design as the optimiser takes it: real variables have numbers, not levels."""
        return design | {name: cells[design[name]] for name, cells in self._reals()}

    def _levels(self, point: dict[str, Any]) -> dict[str, Any]:
        return point | {name: cells.find(point[name]) for name, cells in self._reals()}

    def _reals(self) -> list[tuple[str, Cells]]:
        return [(name, of) for name, of in self._values.items() if isinstance(of, Cells)]

    def _start(self, number: int) -> None:
        self._untold, self._best = list(self._finished.values()), None
        self._scores = TrialScorer(self._matching(self._untold), self._sign)
        self._values = {name: _values(self._free[name]) for name in sorted(self._free)}
        variables = {name: _variable(values) for name, values in self._values.items()}
        seed = None if self._seed is None else [self._seed, number]  # processes may share a seed
        self._optimizer = make_optimizer("auto", variables, seed=seed)

    def _tell(self, trials: Sequence[Any]) -> None:
        designs, scores = [], []
        for trial, score in zip(trials, self._scores.of(trials), strict=True):
            suggested = self._suggested.get(trial.number)
            design = self._design(trial, suggested)
            if suggested and design != suggested:  # the user fixed some of the parameters
                self._optimizer._withdraw(self._point(self._suggested.pop(trial.number)))
            if not design:
                continue
            if score > (self._best[0] if self._best else -math.inf):
                if not (self._best and design == self._best[1]):
                    self._found_at = trial.number
                self._best = score, design
                free = {name for name, kind in trial.distributions.items() if not kind.single()}
                self._has_others = bool(free - design.keys() - self._held.keys())
            elif self._best and design == self._best[1] and design != suggested:
                continue  # a combination is worth the best that was made of it
            designs.append(self._point(design))
            scores.append(score)
        self._optimizer.tell(designs, scores)

    def _design(self, trial: Any, suggested: dict[str, int] | None = None) -> dict[str, int] | None:
        """Return a trial's levels. What it ended too early to ask for is taken from `suggested`."""
        design = dict(suggested or {})
        for name, kind in self._free.items():
            if trial.distributions.get(name) == kind:
                value, values = trial.params[name], self._values[name]
                if isinstance(kind, CategoricalDistribution):
                    if name not in design or values[design[name]] != value:  # 1 and True are alike
                        design[name] = int(kind.to_internal_repr(value))
                elif not kind.low <= value <= kind.high:  # enqueued, and out of range
                    return None
                elif isinstance(values, Cells):
                    design[name] = int(values.nearest(np.array(value)))
                elif kind.log:
                    design[name] = int(np.abs(np.log(np.divide(values, value))).argmin())
                else:
                    design[name] = round((value - kind.low) / kind.step)
        return design if len(design) == len(self._values) else None


def _require_one_objective(study: Any) -> None:
    if len(study.directions) > 1:
        raise ValueError("OptunaSampler optimises one objective, but this study has several")


def _is_searched(kind: Any) -> bool:
    if isinstance(kind, IntDistribution):
        return not kind.single() and (kind.log or kind.high - kind.low < MOST_LEVELS)
    if isinstance(kind, FloatDistribution) and not math.isfinite(kind.high - kind.low):
        return False
    if isinstance(kind, FloatDistribution) and kind.step:
        return not kind.single() and (kind.high - kind.low) / kind.step < MOST_STEPS
    return isinstance(kind, CategoricalDistribution | FloatDistribution) and not kind.single()


def _variable(values: Sequence[Any]) -> Real | Sequence[int]:
    if isinstance(values, Cells):
        return values.real
    return list(range(len(values))) if isinstance(values, tuple) else range(len(values))


def _values(kind: Any) -> Sequence[Any]:
    """Return the values that are tried: a tuple of choices, or numbers in order."""
    if isinstance(kind, CategoricalDistribution):
        return tuple(kind.choices)
    if isinstance(kind, FloatDistribution):
        if kind.step is None:
            return Cells(Real(kind.low, kind.high, kind.log))
        count = round((kind.high - kind.low) / kind.step)
        return [min(kind.low + k * kind.step, kind.high) for k in range(count + 1)]
    if not kind.log:
        return range(kind.low, kind.high + 1, kind.step)
    steps = math.ceil(LOG_STEPS * math.log2(kind.high / kind.low))
    between = {round(kind.low * 2 ** (step / LOG_STEPS)) for step in range(1, steps)}
    return sorted(between | {kind.low, kind.high})
