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

def allowed(x):
    return x["k"] != 3
"""
BENCH = """
import json, random
x, k = json.loads(input()).values()
print(f"gain={k * x} cost={3 * k * x * x + random.uniform(-0.01, 0.01)}" if k < 4 else "failed")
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


def test_everything_combines_on_workers_and_resumes():
    Path("space.json").write_text('{"x": {"min": 0.0, "max": 1.0}, "k": [1, 2, 3, 4]}')
    Path("edges.csv").write_text("source,target\nx,k\n")
    Path("bench.py").write_text(BENCH)
    flags = """run --space space.json --maximize gain --minimize cost --limit cost<=2 --noisy
        --constraint named.py:allowed --graph edges.csv --jobs 2 --timeout 60 --seed 0 --budget 24
        --on-error infeasible --checkpoint run.jsonl --objective-id bench --out o --program"""
    command = [*flags.split(), shlex.join([sys.executable, "-S", "bench.py"])]
    assert main(command) == 0
    whole, front = pd.read_csv("o/evaluations.csv"), pd.read_csv("o/front.csv")
    assert 3 not in set(whole["k"]) and whole.duplicated(["x", "k"]).any()
    assert whole["cost"].isna().equals(whole["k"] == 4)
    assert len(front) > 3 and front["cost"].max() <= 2
    assert front["cost"].to_numpy() == pytest.approx(front["k"] * front["x"] ** 2 * 3, abs=0.01)
    lines = Path("run.jsonl").read_text().splitlines(keepends=True)
    Path("run.jsonl").write_text("".join(lines[:14]) + lines[14][:9])  # as a kill leaves it
    assert main(command) == 0
    assert pd.read_csv("o/evaluations.csv")[:10].equals(whole[:10])
    assert len(pd.read_csv("o/evaluations.csv")) == 24


@pytest.mark.parametrize("line", ['{"a": "hi", "b": -2.5}', "a=hi b=-2.5", "a = hi, b = -25e-1"])
def test_a_program_names_its_outcomes(line):
    program = eda.Program([sys.executable, "-S", "-c", f"print('log'); print({line!r})"])
    assert program([0]) == {"a": "hi", "b": -2.5}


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
