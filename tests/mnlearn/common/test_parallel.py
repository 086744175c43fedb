"""Workers that die, that are missing, or whose command is killed."""

import os
import signal
import subprocess
import sys
import threading
import time
import warnings
from pathlib import Path

import joblib
import psutil
import pytest

from mnlearn.common.parallel import cluster, progress, run_all
from mnlearn.common.pool import DIED, open_pool

LEARNER = """
import os, pathlib, time, numpy

class Slow:
    def fit(self, X):
        if os.getppid() != {tests}:
            pathlib.Path("working").touch()
            time.sleep(600)
        self.couplings_ = numpy.zeros((X.shape[1], X.shape[1]))
        return self
"""


def wait_for(condition, seconds=200):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def small_cluster():
    """A cluster of one worker with one thread, which gives a task up at its first death."""
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, scheduler_kwargs={"allowed_failures": 0}, **settings
    ) as local:
        yield local


def test_quick_items_that_travel_together_each_come_back_once():
    results = run_all(lambda item: item**2, range(5, 1005), 2, str, alike=True)
    assert sorted(results) == [(k, (k + 5) ** 2) for k in range(1000)]


def test_an_item_that_kills_its_process_is_named():
    with pytest.raises(ChildProcessError, match="died each time that it ran item 1;"):
        list(run_all(lambda item: item and os._exit(1), [0, 1], 2, "item {}".format))


def test_workers_and_their_replacements_run_the_users_own_initializer():
    with (
        joblib.parallel_config("loky", initializer=os.chdir, initargs=(sys.prefix,)),
        open_pool(lambda die: os._exit(1) if die else os.getcwd(), 2, "f", False) as pool,
    ):
        assert list(pool.map(iter([(0, True)]))) == [(0, DIED)]
        ((_, folder),) = pool.map(iter([(1, False)]))
    assert os.path.samefile(folder, sys.prefix)


def test_a_task_shows_no_bar_of_its_own(monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert not progress(label="whole").disable
    assert list(run_all(lambda _: progress(label="part").disable, [0], 1, str)) == [(0, True)]


def test_a_cluster_of_one_thread_is_used_and_a_task_that_kills_it_is_named(small_cluster):
    with cluster(small_cluster.scheduler_address):
        for n_jobs in (None, 1):
            ((_, pid),) = run_all(lambda _: os.getpid(), [0], n_jobs, str)
            assert pid != os.getpid()
        with pytest.raises(ZeroDivisionError):
            list(run_all(lambda item: 1 / item, [0], None, str))
        with pytest.raises(ChildProcessError, match="died each time that it ran item 1;"):
            list(run_all(os._exit, [1], None, "item {}".format))


def test_a_cluster_without_workers_is_reported_and_awaited(small_cluster, monkeypatch):
    monkeypatch.setattr("mnlearn.common.pool.CENSUS_SECONDS", 0)
    with cluster(small_cluster.scheduler_address), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")

        def rescue():
            wait_for(lambda: any("no worker left" in str(w.message) for w in caught))
            small_cluster.scale(1)

        results = run_all(abs, [-1, -2, -3, -4], None, str)
        first = next(results)
        small_cluster.scale(0)
        wait_for(lambda: not small_cluster.workers)
        threading.Thread(target=rescue, daemon=True).start()
        assert sorted([first, *results]) == [(0, 1), (1, 2), (2, 3), (3, 4)]


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_a_killed_command_leaves_no_worker_and_no_scratch_folder(name, tmp_path):
    (tmp_path / "slow.py").write_text(LEARNER.format(tests=os.getpid()))
    # One cell for two workers, so that one of them never gets a task.
    arguments = "benchmark --methods slow.py:Slow --families chain --sizes 20 --seeds 1"
    command = subprocess.Popen(
        [sys.executable, "-m", "mnlearn", *arguments.split(), "--jobs", "2", "--out", "out"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[3]), "TMPDIR": str(tmp_path)},
        stderr=subprocess.PIPE,
    )
    wait_for(lambda: (tmp_path / "working").exists() or command.poll() is not None)
    assert command.poll() is None, command.stderr.read()
    assert len(psutil.Process(command.pid).children()) >= 2
    command.send_signal(getattr(signal, name))
    command.communicate(timeout=200)  # the pipe closes only when every worker has gone too
    assert command.returncode == {"SIGTERM": 143, "SIGKILL": -9}[name]
    assert not list(tmp_path.glob("out/.staging-*"))
