"""What a command says while it works."""

import logging
import queue
import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import numba
import pytest
from tqdm import tqdm

from mnlearn.cli import main
from mnlearn.common import parallel
from mnlearn.common.activity import doing
from mnlearn.common.cli import waits
from tests.mnlearn.cli.test_table_options import MESSY


def test_quick_work_goes_unmentioned(capsys):
    with waits.naming_waits():
        doing("Reading")
    assert capsys.readouterr().err == ""


def test_a_wait_is_named_and_counted_where_there_is_no_terminal(monkeypatch):
    written = queue.SimpleQueue()
    pipe = SimpleNamespace(write=written.put, flush=lambda: None, isatty=lambda: False)
    said = filter(str.strip, iter(partial(written.get, timeout=60), None))
    monkeypatch.setattr(sys, "stderr", pipe)
    monkeypatch.setattr(parallel, "tqdm", lambda *a, **k: tqdm(*a, **k | {"delay": 0}))
    with waits.naming_waits():
        monkeypatch.setattr(waits, "PATIENCE", 0)
        doing("Reading")
        assert next(said) == "Reading..."
        assert numba.njit(lambda: 1)() == 1
        assert next(said).startswith("Compiling")
        with parallel.progress(total=7, label="bootstrap"):
            assert next(said).startswith("bootstrap: 0 of 7")


@pytest.mark.parametrize(
    ("command", "work"),
    [
        ("fit clean.csv --refit", "Loading Reading Checking Fitting Fitting Refitting Checking"),
        ("stability clean.csv --resamples 2 --subsets 0 --jobs 1", "Reading Fitting Going"),
        ("benchmark --methods l1 --n 9 --sizes 50 --seeds 1", "Loading Running"),
    ],
)
def test_each_part_of_a_command_has_words_for_a_wait(caplog, monkeypatch, command, work):
    monkeypatch.chdir(MESSY)
    with caplog.at_level(logging.DEBUG, "mnlearn.activity"):
        assert main(command.split()) == 0
    logged = iter(message.split()[0] for message in caplog.messages)
    assert all(word in logged for word in work.split())


def test_a_fit_loads_no_library_that_it_has_no_use_for():
    code = "import sys, mnlearn.study.runs; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "sklearn.base" in loaded.split()
    assert not {"networkx", "sklearn.linear_model", "sklearn.impute"} & set(loaded.split())
