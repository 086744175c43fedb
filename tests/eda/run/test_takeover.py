"""A checkpoint outlives a change in what the optimiser proposes."""

import json
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eda
from eda.problems import NKLandscape
from tests.eda.runs import Counted, Mutator, N, essence, weighted

pytestmark = pytest.mark.filterwarnings("ignore:The budget ended before")
STAGE = st.tuples(st.integers(2, 9), st.integers(1, 15))  # a population, and more budget


def run(f, path, population=8, **settings):
    return eda.maximize(f, N, Mutator(population=population, seed=0), checkpoint=path, **settings)


def notice():
    return pytest.warns(UserWarning, match="was taken over")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.jsonl"


@pytest.mark.parametrize("algorithm", ["auto", "gomea", "pbil", "deum-l1", "annealing", "ecga"])
def test_every_evaluation_is_told_counted_and_kept_and_none_is_repeated(algorithm, path):
    call = {"n": N, "algorithm": algorithm, "seed": 0, "checkpoint": path, "noisy": False}
    eda.maximize(old := Counted(NKLandscape(N, 2)), **call, budget=60, x0=[1] * N)
    content = path.read_bytes()
    with notice():
        result = eda.maximize(new := Counted(NKLandscape(N, 2)), **call, budget=100)
    X, values = eda.read_checkpoint(path)
    assert path.read_bytes().startswith(content) and X.tolist() == old.points + new.points
    assert (result.nfev, result.optimizer.nfev, len(new.points)) == (100, 100, 40)
    assert not set(map(tuple, old.points)) & set(map(tuple, new.points))
    assert result.history.tolist() == np.maximum.accumulate(values).tolist()


@pytest.mark.filterwarnings("ignore:the checkpoint .* was taken over")
@given(
    st.lists(st.tuples(st.integers(2, 9), st.integers(1, 15)), min_size=2, max_size=4), st.data()
)
def test_after_any_takeovers_a_broken_run_ends_as_an_unbroken_one(tmp_path_factory, stages, data):
    broken, whole = (tmp_path_factory.mktemp("run") / "run.jsonl" for _ in range(2))
    budget, f = 0, Counted()
    for population, more in stages:
        budget += more
        expected = run(f, whole, population, budget=budget)
        run(Counted(fail_at=data.draw(st.integers(1, more))), broken, population, budget=budget)
        assert essence(run(Counted(), broken, population, budget=budget)) == essence(expected)
    assert eda.read_checkpoint(broken)[0].tolist() == f.points and len(f.points) == budget


def test_the_notice_comes_once(path):
    run(weighted, path, budget=20)
    with notice():
        first = run(weighted, path, 5, budget=30)
    with warnings.catch_warnings(action="error"):
        assert essence(run(weighted, path, 5, budget=30)) == essence(first)


def test_a_budget_below_the_records_still_gives_the_best_of_them_all(path):
    run(Counted(), path, budget=20)
    with notice():
        best = run(Counted(), path, 5, budget=60).fun
    content = path.read_bytes()
    with notice():
        result = run(f := Counted(), path, 3, budget=10)
    assert (result.fun, result.nfev, result.reason, f.points) == (best, 60, "budget", [])
    assert path.read_bytes() == content


def test_records_that_contradict_new_fixed_bits_count_but_cannot_win(path):
    assert run(weighted, path, budget=80).x[-1] == 1
    with notice():
        result = run(weighted, path, budget=90, fixed={N - 1: 0})
    assert (result.x[-1], result.fun, result.nfev) == (0, weighted(result.x), 90)


def test_new_starting_points_are_evaluated_after_a_takeover(path):
    run(Counted(), path, budget=10)
    seen = eda.read_checkpoint(path)[0][3].tolist()
    with notice():
        run(f := Counted(), path, budget=11, x0=[seen, [1] * N])
    assert f.points == [[1] * N]


def test_a_takeover_that_has_seen_every_point_ends(path):
    call = {"f": np.sum, "n": 3, "algorithm": "umda", "seed": 0, "checkpoint": path}
    eda.maximize(**call, budget=4, x0=[0, 1, 0])
    with notice():
        result = eda.maximize(**call, budget=100)
    assert (result.reason, result.fun) == ("exhausted", 3)


def test_calls_that_never_finished_leave_gaps_that_cost_nothing(path):
    run(weighted, path, budget=16)
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(lines[:11] + lines[13:]))
    with notice():
        result = run(weighted, path, 5, budget=25)
    assert result.nfev == len(eda.read_checkpoint(path)[1]) == 25
    assert essence(run(weighted, path, 5, budget=25)) == essence(result)


class Planner(Mutator):
    def _propose(self):
        self.population = self.budget // 4
        return super()._propose()


def test_an_optimiser_knows_the_budget_so_a_larger_one_is_a_takeover(path):
    first = eda.maximize(weighted, N, Planner(seed=0), budget=20, checkpoint=path)
    with notice():
        second = eda.maximize(weighted, N, Planner(seed=0), budget=40, checkpoint=path)
    assert (first.optimizer.budget, second.optimizer.budget, second.nfev) == (20, 40, 40)
    started = eda.maximize(weighted, N, Planner(), budget=20, x0=[0] * N, y0=0)
    assert started.optimizer.budget == started.optimizer.nfev == 21


def test_the_header_names_each_release_that_wrote_to_the_file(path, monkeypatch):
    run(weighted, path, budget=5)
    monkeypatch.setattr("mnlearn.__version__", "9.0")
    run(weighted, path, budget=6)
    lines = map(json.loads, path.read_text().splitlines())
    assert [line["release"] for line in lines if "format" in line] == [eda.__version__, "9.0"]
