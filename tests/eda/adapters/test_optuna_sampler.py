"""`OptunaSampler` inside real Optuna studies."""

import pickle
import subprocess
import sys
import threading

import numpy as np
import pytest

import eda

optuna = pytest.importorskip("optuna")
optuna.logging.set_verbosity(optuna.logging.ERROR)

GOAL = "abcabcab"
COMPLETE = optuna.trial.TrialState.COMPLETE


def misses(trial):
    """Least, at 0, for one of 3⁸ · 20 combinations."""
    letters = [trial.suggest_categorical(f"c{i}", list("abc")) for i in range(len(GOAL))]
    wrong = sum(a != b for a, b in zip(letters, GOAL, strict=True))
    return wrong + abs(trial.suggest_int("k", 1, 20) - 13) / 4


def run(objective, trials, seed=0, direction="minimize", sampler=None, **settings):
    sampler = sampler or eda.OptunaSampler(seed=seed)
    study = optuna.create_study(sampler=sampler, direction=direction)
    study.optimize(objective, n_trials=trials, **settings)
    return study


def combinations(study):
    return [tuple(sorted(trial.params.items())) for trial in study.trials]


def all_differ(study):
    return len(set(combinations(study))) == len(study.trials)


class Recording(optuna.samplers.RandomSampler):
    def __init__(self):
        super().__init__(seed=0)
        self.asked = []

    def sample_independent(self, study, trial, name, distribution):
        self.asked.append((trial.number, name))
        return super().sample_independent(study, trial, name, distribution)


def test_both_directions_give_the_same_trials_and_beat_random_search():
    down, up = run(misses, 90), run(lambda trial: -misses(trial), 90, direction="maximize")
    assert combinations(down) == combinations(up) and all_differ(down)
    assert down.best_value <= 1 < run(misses, 90, sampler=Recording()).best_value
    assert combinations(run(misses, 9, seed=1)) != combinations(down)[:9]


@pytest.mark.parametrize("ending", ["raise", "prune", "nan", "inf", "early"])
@pytest.mark.filterwarnings("ignore:.*nan")
def test_failed_and_pruned_trials_are_avoided_and_never_repeated(ending):
    def objective(trial):
        bad = trial.suggest_categorical("c0", list("abc")) == "b"
        if bad and ending == "early":
            raise optuna.TrialPruned
        value = misses(trial)
        if bad and ending in ("raise", "prune"):
            trial.report(-100, step=0)
            raise KeyError if ending == "raise" else optuna.TrialPruned
        return float(ending) if bad else value

    study = run(objective, 70, catch=KeyError)
    assert study.best_value <= 2
    assert sum(trial.params["c0"] == "b" for trial in study.trials[20:]) < 50 / 3
    assert ending == "early" or all_differ(study)


def test_a_resumed_study_builds_on_its_stored_trials():
    storage = optuna.storages.InMemoryStorage()
    for _ in range(3):
        sampler = eda.OptunaSampler(seed=0)
        study = optuna.create_study(
            storage=storage, sampler=sampler, study_name="kept", load_if_exists=True
        )
        study.optimize(misses, n_trials=30)
    values = [trial.value for trial in study.trials]
    assert all_differ(study)
    assert np.mean(values[60:70]) < np.mean(values[:10]) - 1


def test_a_pickled_study_goes_on():
    study = pickle.loads(pickle.dumps(run(misses, 10)))
    study.optimize(misses, n_trials=10)
    assert len(set(combinations(study))) == 20


def test_conditional_parameters_go_to_the_fallback():
    def objective(trial):
        value = misses(trial) + trial.suggest_float("rate", 0, 0.1)
        return value + (trial.suggest_int("extra", 0, 9) / 99 if trial.params["k"] % 2 else 0)

    fallback = Recording()
    study = run(objective, 40, sampler=eda.OptunaSampler(0, independent_sampler=fallback))
    settled = next(trial.number for trial in study.trials if "extra" not in trial.params)
    assert {name for number, name in fallback.asked if number > settled} == {"extra"}


def test_floats_are_searched_on_their_scales_and_steps():
    def objective(trial):
        rate, x = trial.suggest_float("rate", 1e-6, 1, log=True), trial.suggest_float("x", -5, 5)
        share = trial.suggest_float("share", 0.1, 0.7, step=0.1)
        return np.log10(rate / 1e-4) ** 2 + (x - 2) ** 2 + abs(share - 0.3)

    fallback = Recording()
    study = run(objective, 50, sampler=eda.OptunaSampler(0, independent_sampler=fallback))
    assert study.best_value < 0.05 and {number for number, _ in fallback.asked} == {0}


def test_steps_and_odd_choices_are_covered_once_and_then_the_study_goes_on():
    def objective(trial):
        trial.suggest_categorical("odd", [None, 2.5, "a", True])
        return trial.suggest_int("k", -10, 10, step=5) + trial.suggest_int("one", 3, 3)

    study = run(objective, 24)
    assert len(set(combinations(study)[:20])) == 20
    assert {trial.params["k"] for trial in study.trials} == {-10, -5, 0, 5, 10}


def test_an_integer_on_a_log_scale_is_searched_on_that_scale():
    study = run(lambda trial: abs(np.log(trial.suggest_int("k", 1, 10**9, log=True) / 300)), 40)
    assert 200 < study.best_params["k"] < 450


def test_enqueued_trials_count_whole_or_in_part():
    study = optuna.create_study(sampler=eda.OptunaSampler(seed=0))
    study.optimize(misses, n_trials=3)
    for k in range(1, 6):
        study.enqueue_trial({"k": k})
    study.enqueue_trial({f"c{i}": letter for i, letter in enumerate(GOAL)} | {"k": 9})
    study.optimize(misses, n_trials=70)
    assert [trial.params["k"] for trial in study.trials[3:9]] == [1, 2, 3, 4, 5, 9]
    assert study.best_value < 1


def test_trials_that_run_at_once_differ():
    barrier = threading.Barrier(4, timeout=120)

    def objective(trial):
        value = misses(trial)
        barrier.wait()
        return value

    assert len(set(combinations(run(objective, 24, n_jobs=4)))) == 24


def test_two_samplers_with_one_seed_share_a_study_without_repeats():
    storage = optuna.storages.InMemoryStorage()
    settings = {"storage": storage, "study_name": "shared", "load_if_exists": True}
    studies = [optuna.create_study(sampler=eda.OptunaSampler(0), **settings) for _ in range(2)]
    studies[0].optimize(misses, n_trials=1)
    for _ in range(15):
        running = [(study, trial := study.ask(), misses(trial)) for study in studies]
        for study, trial, value in running:
            study.tell(trial, value)
    assert len(set(combinations(studies[0]))) == 31


def excess(trial):
    return [sum(trial.params.values()) - 3]


def packed(trial):
    """Greatest, at 33, for the last three; the constraint allows no more than three."""
    return sum((i + 1) * trial.suggest_int(f"x{i}", 0, 1) for i in range(12))


@pytest.mark.parametrize("way", ["trial", "argument", "fallback", "argument and fallback"])
@pytest.mark.filterwarnings("ignore:.*constraints_func")
def test_constraints_are_honoured_however_they_are_reported(way):
    def objective(trial):
        value = packed(trial)
        if way == "trial":
            trial.set_constraint("count", *excess(trial))
        return value

    if way == "trial" and not hasattr(optuna.Trial, "set_constraint"):
        pytest.skip("needs Optuna 5")
    settings = {"constraints_func": excess} if "argument" in way else {}
    if way == "fallback":
        settings["independent_sampler"] = optuna.samplers.TPESampler(
            constraints_func=excess, seed=0
        )
    elif "fallback" in way:
        settings["independent_sampler"] = Recording()
    study = run(objective, 45, direction="maximize", sampler=eda.OptunaSampler(0, **settings))
    feasible = [trial.value for trial in study.trials if excess(trial)[0] <= 0]
    assert len(feasible) >= 8  # by chance 3
    assert study.best_value == max(feasible) >= 25 and all_differ(study)


@pytest.mark.filterwarnings("ignore:PartialFixedSampler")
def test_with_some_parameters_fixed_the_others_are_covered_once():
    def objective(trial):
        return sum(trial.suggest_int(name, 0, 3) for name in "abc")

    sampler = eda.OptunaSampler(seed=0)
    study = run(objective, 6, sampler=sampler)
    for value in (3, 0):
        study.sampler = optuna.samplers.PartialFixedSampler({"a": value}, sampler)
        study.optimize(objective, 16 - sum(trial.params["a"] == value for trial in study.trials))
    study.sampler = sampler
    for _ in range(16 - sum(trial.params["a"] == 1 for trial in study.trials)):
        study.enqueue_trial({"a": 1})
    study.optimize(objective, n_trials=64 - len(study.get_trials(states=[COMPLETE])))
    assert len(set(combinations(study))) == 64


@pytest.mark.filterwarnings("ignore:PartialFixedSampler")
@pytest.mark.parametrize("name", "uvw")  # which decides each trial's bracket
def test_hyperbands_brackets_repeat_none_of_each_others_trials(name):
    def objective(trial):
        trial.report(value := sum(trial.suggest_int(name, 0, 3) for name in "abc"), step=1)
        trial.should_prune()
        return value

    sampler = optuna.samplers.PartialFixedSampler({"a": 1}, eda.OptunaSampler(seed=0))
    pruner = optuna.pruners.HyperbandPruner(max_resource=27)
    study = optuna.create_study(study_name=name, sampler=sampler, pruner=pruner)
    study.optimize(objective, n_trials=16)
    assert all_differ(study)


def test_several_objectives_and_a_wrong_fallback_are_refused():
    study = optuna.create_study(sampler=eda.OptunaSampler(), directions=["minimize"] * 2)
    with pytest.raises(ValueError, match="one objective"):
        study.optimize(lambda trial: (misses(trial), 0), n_trials=1)
    with pytest.raises(ValueError, match="an Optuna sampler"):
        eda.OptunaSampler(independent_sampler="tpe")


def test_without_optuna_the_error_names_the_extra():
    code = "import sys; sys.modules['optuna'] = None; from eda import OptunaSampler as S; S()"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert "mnlearn[optuna]" in done.stderr
