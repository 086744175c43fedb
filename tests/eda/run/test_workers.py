import json
import os
import threading
import time

import joblib
import numpy as np
import pytest

import eda
from mnlearn.common.parallel import cluster
from tests.eda.runs import BEST, WEIGHTS, Counted, Mutator, N, essence, weighted


def run(f=weighted, **settings):
    return eda.maximize(f, N, Mutator(seed=0), **settings)


def uneven(weights=WEIGHTS):
    """A closure whose calls overtake one another."""
    return lambda x: time.sleep(0.004 * x.flat[0]) or x @ weights


@pytest.mark.parametrize(
    "settings",
    [
        {"budget": 45},
        {"stall": 11},
        {"budget": 45, "fixed": {1: 0}},
        {"budget": 45, "vectorized": True},
        {"target": 70, "vectorized": True},
    ],
)
def test_the_result_is_the_same_for_any_number_of_workers(settings):
    assert essence(run(uneven(), n_jobs=2, **settings)) == essence(run(**settings))


@pytest.mark.parametrize("settings", [{"target": BEST}, {"target": 50}])
def test_only_calls_under_way_add_to_the_count(settings, tmp_path):
    alone, f = run(**settings), Counted(uneven())
    with joblib.parallel_config(backend="threading"):
        shared = run(f, n_jobs=3, checkpoint=tmp_path / "run", **settings)
    assert essence(shared)[:2] == essence(alone)[:2]
    assert alone.nfev <= shared.nfev == len(f.points) == len(shared.history) < alone.nfev + 8
    assert essence(run(f, checkpoint=tmp_path / "run", **settings)) == essence(shared)


def test_an_evaluation_is_recorded_while_an_earlier_one_still_runs(tmp_path):
    path, x0 = tmp_path / "run", np.eye(N)[:3]

    def f(x):
        while x[0] and len(eda.read_checkpoint(path)[1]) < 2:
            time.sleep(0.01)
        return weighted(x)

    with joblib.parallel_config(backend="threading"):
        result = run(f, n_jobs=2, x0=x0, budget=3, checkpoint=path)
    assert [json.loads(line)["i"] for line in path.read_text().splitlines()[1:]] == [1, 2, 0]
    assert result.history.tolist() == [1, 2, 3]


def test_a_workers_exception_comes_back_with_its_traceback():
    class Awkward(Exception):
        def __init__(self, first, second):
            super().__init__(f"{first} and {second}")

    def f(x):
        raise Awkward("this", "that")

    with pytest.raises(eda.EvaluationError, match="Awkward: this and that") as caught:
        run(f, n_jobs=2)
    assert ", in f\n" in caught.value.__notes__[0]
    assert np.array_equal(caught.value.x, Mutator(seed=0).ask()[0])


def test_an_objective_that_cannot_travel_runs_here_with_a_warning():
    lock = threading.Lock()
    with pytest.warns(UserWarning, match="cannot be sent to another process"):
        result = run(lambda x: lock.locked() + weighted(x), n_jobs=2, budget=10)
    assert essence(result) == essence(run(budget=10))


def test_a_point_that_kills_its_process_fails_alone():
    def f(x):
        return os._exit(1) if x[0] else x.sum()

    result = run(f, n_jobs=2, x0=np.eye(N)[:3], budget=3, on_error="infeasible")
    assert (result.failures, result.history.tolist()) == (1, [-np.inf, 1, 1])


def test_a_dask_worker_that_dies_mid_run_changes_nothing(scheduler, tmp_path):
    here, marker, weights = os.getpid(), tmp_path / "died", WEIGHTS

    def f(x):
        assert os.getpid() != here
        if x.sum() > 4 and not marker.exists():
            marker.touch()
            os._exit(1)
        return x @ weights

    with cluster(scheduler):
        result = run(f, n_jobs=-1, budget=40)
    assert marker.exists()
    assert essence(result) == essence(run(budget=40))
