"""What Windows and macOS do otherwise than Linux, simulated."""

import errno
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import pytest

import eda
from eda.run.evaluation.objective import Objective
from eda.run.evaluation.programs import split_command
from eda.run.evaluation.timeouts import TimeLimited
from mnlearn.common.processes import kill_tree

POINT = np.ones((1, 3), dtype=np.int64)
SLEEP = "import time; time.sleep(600)"


def python(code, **settings):
    return subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, **settings)


def test_windows_keeps_the_backslashes_of_a_command(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    command = r'"C:\Program Files\sim.exe" --mesh=\\host\O' + "'" + r'Neil\#1 "D:\out dir\"'
    words = [r"C:\Program Files\sim.exe", r"--mesh=\\host\O'Neil\#1", "D:\\out dir\\"]
    assert split_command(command) == words
    monkeypatch.setattr(sys, "platform", "linux")
    assert split_command(r"./my\ sim 'a b' #1") == ["./my sim", "a b", "#1"]


def test_windows_has_no_process_groups_and_yet_grandchildren_die(monkeypatch):
    monkeypatch.delattr(os, "killpg", raising=False)
    start = f"import subprocess, sys; child = subprocess.Popen([sys.executable, '-c', {SLEEP!r}])"
    parent = python(f"{start}; print(flush=True); child.wait()")
    parent.stdout.readline()
    kill_tree(parent.pid)
    assert parent.communicate(timeout=100)[0] == b""  # the grandchild held the pipe too


def test_macos_refuses_to_signal_a_dead_group_and_a_time_out_is_still_one(monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "killpg", refuse, raising=False)
    with pytest.raises(TimeoutError, match="timed out"):
        eda.Program([sys.executable, "-c", SLEEP], timeout=0.2)([0])


def test_windows_answers_a_dead_pipe_with_einval(monkeypatch):
    def refuse(*_):
        raise OSError(errno.EINVAL, "Invalid argument")

    with closing(TimeLimited(Objective(np.sum, False), 100)) as evaluate:
        assert evaluate(POINT) == [3]
        monkeypatch.setattr("pickle.dump", refuse)
        assert "its process died" in evaluate(POINT)[0].cause


def test_a_worker_notices_a_dead_client_that_is_not_its_parent():
    client = python(SLEEP)
    watch = f"from mnlearn.common.processes import exit_with; exit_with({client.pid})"
    worker = python(f"{watch}; print(flush=True); {SLEEP}", cwd=Path(__file__).parents[3])
    worker.stdout.readline()
    assert psutil.Process(worker.pid).is_running() and worker.poll() is None
    client.kill()
    worker.communicate(timeout=100)
    client.communicate()
    assert worker.returncode == 1
