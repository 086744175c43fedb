import errno
import os
import signal
import subprocess
import sys
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eda
from eda.problems import NKLandscape
from tests.eda.runs import WEIGHTS, Counted, Mutator, N, essence, weighted

SAMPLES = Path(__file__).parents[1] / "samples"
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


def run(f=weighted, path=None, **settings):
    return eda.maximize(f, N, Mutator(seed=0), checkpoint=path, **{"budget": 30, **settings})


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.jsonl"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    path = tmp_path_factory.mktemp("finished") / "run.jsonl"
    return path, run(Counted(), path), path.read_bytes()


@pytest.mark.parametrize("algorithm", ["auto", "gomea", "pbil", "deum-l1", Mutator()])
@pytest.mark.filterwarnings("ignore:The budget ended before")
def test_an_unseeded_run_resumes_repeats_nothing_and_ends_as_an_unbroken_one(algorithm, path):
    problem = NKLandscape(N, 2)
    first, second = Counted(problem, fail_at=70), Counted(problem)
    eda.maximize(first, N, algorithm, budget=150, checkpoint=path)
    resumed = eda.maximize(second, N, algorithm, budget=150, checkpoint=path)
    unbroken = eda.maximize(whole := Counted(problem), N, algorithm, budget=150, seed=resumed.seed)
    assert first.points[:-1] + second.points == whole.points
    assert essence(resumed) == essence(unbroken)


@pytest.mark.parametrize("vectorized", [False, True])
def test_a_larger_budget_carries_a_run_on_and_a_smaller_one_replays_its_start(path, vectorized):
    f = Counted()
    for budget in (13, 45, 45, 20):
        assert essence(run(f, path, budget=budget, vectorized=vectorized)) == essence(
            run(budget=budget)
        )
    assert len(f.points) == 45
    X, values = eda.read_checkpoint(path)
    assert (X.tolist(), values.tolist()) == (f.points, weighted(X).tolist())


def test_a_time_limit_does_not_cut_the_replay_short(path):
    first = run(path=path)
    assert run(path=path, budget=None, time_limit=1e-9).history.tolist() == first.history.tolist()


def test_infeasible_points_are_replayed_and_a_point_that_stopped_the_run_is_tried_again(path):
    with pytest.raises(eda.EvaluationError):
        run(Counted(fail_at=5, error=OSError), path)
    first = run(f := Counted(fail_at=3, error=OSError), path, on_error="infeasible")
    again = run(g := Counted(), path)
    assert (len(f.points), len(g.points), again.failures) == (26, 0, 1)
    assert essence(again) == essence(first)


@given(st.data())
def test_a_file_cut_anywhere_keeps_its_whole_records_and_resumes(finished, data):
    path, unbroken, content = finished
    kept = content[: data.draw(st.integers(0, len(content)) | st.integers(0, 300))]
    path.write_bytes(kept)
    whole = max(kept.count(b"\n") - 1, 0)
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        assert len(eda.read_checkpoint(path)[1]) == whole
        resumed = run(f := Counted(), path)
    torn = bool(kept) and not kept.endswith(b"\n")
    assert sum("torn" in str(notice.message) for notice in notices) == 2 * torn
    assert (len(f.points), essence(resumed)) == (30 - whole, essence(unbroken))
    assert path.read_bytes() == content


@given(st.data())
def test_a_changed_byte_before_the_last_records_is_never_believed(finished, data):
    path, _, content = finished
    damaged = bytearray(content)
    damaged[data.draw(st.integers(0, len(content) - 150))] ^= data.draw(st.integers(1, 255))
    path.write_bytes(damaged)
    with pytest.raises(ValueError, match=r"damaged at line|not a checkpoint|format version"):
        run(Counted(), path)
    assert path.read_bytes() == damaged


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"n": N + 1, "f": np.sum}, "its n is 12, not 13"),
        ({"algorithm": "pbil"}, "its algorithm is gomea"),
        ({"seed": 1}, "its seed is 0, not 1"),
        ({"f": lambda x: x.sum()}, "code has changed"),
        ({"f": NKLandscape(N, 2, seed=1)}, "instance has changed"),
        ({"f": NKLandscape(N, 2).shuffled()}, "instance has changed"),
    ],
)
def test_another_runs_file_is_refused_and_left_whole(path, change, message):
    call = {"f": NKLandscape(N, 2), "n": N, "algorithm": "gomea", "seed": 0, "checkpoint": path}
    eda.maximize(**call, budget=20)
    content = path.read_bytes()
    with pytest.raises(ValueError, match=f"another problem or run: .*{message}"):
        eda.maximize(**{**call, **change}, budget=40)
    assert path.read_bytes() == content


def test_other_data_in_a_closure_is_another_problem(path):
    def objective(weights):
        return lambda x: x @ weights

    run(objective(WEIGHTS), path)
    with pytest.raises(ValueError, match="f now gives"):
        run(objective(WEIGHTS[::-1]), path)


def test_a_rewritten_objective_that_is_given_a_name_is_checked_once(path):
    run(path=path)
    f = Counted(lambda x: (x * WEIGHTS).sum())
    for _ in range(2):
        assert essence(run(f, path, objective_id="v2")) == essence(run())
        assert len(f.points) == 3


def test_objective_id_takes_the_place_of_the_fingerprint(path):
    run(path=path, objective_id="v1")
    assert run(lambda x: 1 / 0, path, objective_id="v1").nfev == 30
    with pytest.raises(ValueError, match="objective differs"):
        run(path=path, objective_id="v2")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a,b", "not a checkpoint"),
        (b"\x80\x04\x95pickle\n", "not a checkpoint"),
        (b'{"format":"eda-checkpoint","version":4}\n', "format version 4"),
    ],
)
def test_a_foreign_file_is_never_overwritten(path, content, message):
    path.write_bytes(content)
    with pytest.raises(ValueError, match=message):
        run(path=path)
    assert path.read_bytes() == content


def test_a_file_in_use_is_refused(path):
    def intrude(state):
        with pytest.raises(ValueError, match="in use by another run"):
            run(path=path)

    run(path=path, budget=2, callback=intrude)
    assert len(eda.read_checkpoint(path)[1]) == 2


@posix
def test_a_full_disk_leaves_whole_records(path):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (700, limits[1]))
    try:
        with pytest.raises(OSError, match="the checkpoint is whole") as caught:
            run(path=path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (caught.value.errno, caught.value.filename) == (errno.EFBIG, str(path))
    assert caught.value.result.nfev == len(eda.read_checkpoint(path)[1]) + 1
    assert path.read_bytes().endswith(b"\n")
    assert essence(run(path=path)) == essence(run())


@pytest.mark.parametrize("version", [1, 2])
def test_each_version_is_read(version):
    X, values = eda.read_checkpoint(SAMPLES / f"checkpoint-v{version}.jsonl")
    assert X.tolist() == [[0, 1, 1, 0], [1, 1, 1, 0], [0, 0, 0, 1]]
    np.testing.assert_equal(values, [2, np.nan, 1])


VICTIM = """
import os, signal, sys, eda
from tests.eda.runs import Mutator, N, weighted
folder, n_jobs, victim = sys.argv[1], int(sys.argv[2]), os.getpid()

def f(x):
    with open(f"{folder}/calls", "a") as calls:
        print(*x, sep="", file=calls)
    if os.path.getsize(f"{folder}/calls") >= 25 * (N + 1):
        os.kill(victim, signal.SIGKILL)
    return weighted(x)

eda.maximize(f, N, Mutator(), budget=60, n_jobs=n_jobs, checkpoint=f"{folder}/run.jsonl",
             objective_id="weighted")
"""


@posix
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_after_sigkill_only_the_calls_under_way_are_repeated(path, n_jobs):
    command = [sys.executable, "-c", VICTIM, str(path.parent), str(n_jobs)]
    # The pipes close only when every worker has gone too.
    killed = subprocess.run(
        command, cwd=Path(__file__).parents[3], capture_output=True, timeout=200
    )
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    call = {"budget": 60, "checkpoint": path, "objective_id": "weighted"}
    resumed = eda.maximize(rest := Counted(), N, Mutator(), **call)
    unbroken = eda.maximize(whole := Counted(), N, Mutator(), budget=60, seed=resumed.seed)
    assert essence(resumed) == essence(unbroken)
    calls = Counter(tuple(map(int, bits)) for bits in (path.parent / "calls").read_text().split())
    calls.update(map(tuple, rest.points))
    assert 1 <= (calls - Counter(map(tuple, whole.points))).total() <= n_jobs
