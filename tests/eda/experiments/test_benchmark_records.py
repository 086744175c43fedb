"""Both packages' benchmark records: what they reuse, and what they run again."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import eda
from eda.experiments import benchmark
from eda.problems import Custom
from mnlearn import benchmark as recovery
from mnlearn.common.benchmark_record import run_trials

TESTS = Path(__file__).parents[2]
pytestmark = pytest.mark.filterwarnings("ignore:The budget ended before")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "record.jsonl"


def outcomes(algorithm, problem="trap:20", **settings):
    table = benchmark({"mine": algorithm}, {"p": problem}, 2, budget=60, **settings)
    return table[["best", "evaluations"]].to_numpy().tolist()


@pytest.mark.parametrize(
    "second", [eda.GOMEA, (eda.UMDA, {"population": 6}), lambda n, seed: eda.GOMEA(n, seed=seed)]
)
def test_another_algorithm_under_the_same_label_inherits_nothing(path, second):
    first = outcomes(eda.UMDA, checkpoint=path)
    assert outcomes(second, checkpoint=path) == outcomes(second) != first
    content = path.read_bytes()
    assert outcomes(eda.UMDA, checkpoint=path) == first and path.read_bytes() == content


def test_a_problem_with_another_number_inherits_nothing(path):
    def problem(w):
        return Custom(lambda x: w * x.sum(), 6)

    assert outcomes("gomea", problem(1), checkpoint=path) == [[6, 60]] * 2
    assert outcomes("gomea", problem(-1), checkpoint=path) == [[0, 60]] * 2


def test_an_edited_program_inherits_nothing(path):
    script = path.parent / "sim.py"
    for value in (1, 2):
        script.write_text(f"print({value})")
        problem = Custom(eda.Program([sys.executable, script]), 4)
        assert benchmark("gomea", problem, 1, budget=1, checkpoint=path)["best"].item() == value


def test_a_count_and_a_log_of_calls_change_no_problem(path):
    log, calls = path.parent / "log", 5

    def f(x):
        nonlocal calls
        calls += 1
        log.write_text(str(calls))
        return x.sum()

    outcomes("gomea", Custom(f, 20), checkpoint=path)
    calls = 0
    outcomes("gomea", Custom(f, 20), checkpoint=path)
    assert calls == 0


def test_an_upgrade_keeps_all_rows_and_runs_again_those_that_changed(path, monkeypatch):
    def trials(release, gain):
        def trial(cell):
            ran.append((cell["method"], cell["seed"]))
            return {"score": cell["seed"] * gain[cell["method"]], "seconds": release}

        monkeypatch.setattr("mnlearn.__version__", release)
        ran, cells = [], [{"method": m, "seed": seed} for m in "ab" for seed in range(4)]
        given = {"settings": {}, "checkpoint": path, "n_jobs": None}
        return run_trials(trial, cells, parts=lambda _: [], by_name=bool, **given), ran

    trials("1", {"a": 1.0, "b": 1.0})
    content = path.read_bytes()
    with pytest.warns(UserWarning, match="sample of 4 rows and uses them, and runs 4 again"):
        rows, ran = trials("2", {"a": 1.0, "b": 2.0})
    assert [row["score"] for row in rows] == [0, 1, 2, 3, 0, 2, 4, 6]
    assert [row["seconds"] for row in rows] == ["1"] * 4 + ["2"] * 4
    assert sorted(ran) == [("a", 0), ("a", 3), *(("b", seed) for seed in range(4))]
    assert path.read_bytes().startswith(content)
    assert trials("2", {}) == (rows, [])


def test_a_released_record_of_optimisers_is_used_for_names_but_not_for_classes(path):
    shutil.copy(TESTS / "eda" / "samples" / "benchmark-v1.jsonl", path)
    old = [json.loads(line)["result"] for line in path.read_text().splitlines()[1:]]
    with pytest.warns(UserWarning, match="another release"):
        table = benchmark({"pbil": "pbil", "mine": eda.GOMEA}, "onemax:8", 3, checkpoint=path)
    reused = table["seconds"].isin([row["seconds"] for row in old])
    assert reused.tolist() == [True] * 3 + [False] * 3


def test_a_released_record_of_other_models_is_not_used(path):
    shutil.copy(TESTS / "releases/data/0.1.0/mnlearn" / "mnlearn-benchmark.jsonl", path)
    call = {"learners": "chow-liu", "families": "chain", "sizes": 100, "seeds": 2, "n": 8}
    with pytest.warns(UserWarning, match="runs 2 again"):
        table = recovery.run(**call, coupling=0.9, checkpoint=path)
    assert table["coupling_error"].equals(recovery.run(**call, coupling=0.9)["coupling_error"])
