"""`eda run` with goals, limits, real numbers and candidates."""

import json
import shlex
import sys
from pathlib import Path

import pandas as pd
import pytest

import eda
from eda.cli import main

SOURCE = """
def both(x):
    return {"gain": x["k"] % 5, "cost": x["k"], "kind": "=a"}

def third(x):
    return 1 / 3 + x.sum()
"""
PROGRAM = "import json; x = json.loads(input())['x']; print(f'gain={x} cost={x * x}')"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("named.py").write_text(SOURCE)


def test_the_front_of_candidates_is_exact(capsys):
    Path("all.csv").write_text("k;colour\n" + "".join(f"{k};c{k % 2}\n" for k in range(1, 10)))
    flags = "--function named.py:both --candidates all.csv --maximize gain --minimize cost"
    assert main(["run", *flags.split(), "--limit", "cost>=2", "--budget", "30", "--out", "o"]) == 0
    assert pd.read_csv("o/front.csv")[["k", "kind"]].values.tolist() == [
        [k, "'=a"] for k in (4, 3, 2)
    ]
    assert sorted(pd.read_csv("o/evaluations.csv")["k"]) == list(range(1, 10))
    assert json.loads(Path("o/result.json").read_text())["reason"] == "exhausted"
    assert Path("o/front.png").stat().st_size
    assert "front         gain 4, cost 4: " in capsys.readouterr().out


def test_a_program_keeps_a_limit_on_a_real_number(capsys):
    Path("space.json").write_text('{"x": {"min": 0.0, "max": 1.0}}')
    program = shlex.join([sys.executable, "-S", "-c", PROGRAM])
    flags = "--space space.json --maximize gain --limit cost<=0.25 --budget 20 --seed 0 --json"
    assert main(["run", "--program", program, *flags.split()]) == 0
    assert 0.45 < json.loads(capsys.readouterr().out)["fun"] <= 0.5


@pytest.mark.parametrize("line", ['{"a": 1, "b": -2.5}', "a=1 b=-2.5", "a = 1, b = -25e-1"])
def test_a_program_names_its_outcomes(line):
    program = eda.Program([sys.executable, "-S", "-c", f"print('log'); print({line!r})"])
    assert program([0]) == {"a": 1, "b": -2.5}


def test_the_bare_flag_still_minimises_and_all_digits_are_shown(capsys):
    assert main(["run", "--minimize", "onemax:4", "--budget", "18"]) == 0
    assert "best value    0\n" in capsys.readouterr().out
    assert main(["run", "--function", "named.py:third", "--minimize", "-n", "3"]) == 0
    assert f"best value    {1 / 3!r}\n" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--limit cost<=1", "name each goal"),
        ("--maximize gain --minimize", "name each goal"),
        ("--maximize gain --limit cost", "the quotes"),
        ("--maximize gain --minimize gain", "to both"),
        ("--maximize gain --minimize cost --algorithm umda", "cannot pursue several goals"),
    ],
)
def test_unclear_goals_are_refused(flags, message, capsys):
    assert main(["run", "--function", "named.py:both", "-n", "3", *flags.split()]) == 2
    assert message in capsys.readouterr().err
