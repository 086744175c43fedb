"""`eda run` with constraints, a space file and a named goal, and its table of evaluations."""

import csv
import json
import shlex
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from eda.cli import main

SOURCE = """
def score(x):
    return float("nan") if x[0] and x[1] else x @ [0.1, 2, 3, 4, 5, 6]

def switches(x):
    return x["a"] + 2 * x["b"] + 4 * x["c"] + x["k"]

def odd(x):
    return x["k"] % 2 == 1

def length(x):
    return len(str(x))
"""
PROGRAM = """
import json, sys
(line,) = sys.stdin
x = json.loads(line)
print(len(x["métal"]) + x["k"] - (x["on"] is True))
"""
SWITCHES = {name: [False, True] for name in "abc"} | {"k": {"min": 0, "max": 4}}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("designs.py").write_text(SOURCE)
    Path("switches.json").write_text(json.dumps(SWITCHES))


def run(capsys, line):
    assert main(["run", "--seed", "0", "--json", *shlex.split(line)]) == 0
    return json.loads(capsys.readouterr().out)


def test_the_number_of_ones_is_limited_and_the_csv_has_every_evaluation(capsys):
    limits = "--min-ones 2 --max-ones 3 --budget 99 --on-error infeasible --no-noisy"
    result = run(capsys, f"--function designs.py:score -n 6 {limits} --out out")
    table = pd.read_csv("out/evaluations.csv")
    X = table.drop(columns="value").to_numpy()
    assert len(table) == result["nfev"] == 35 and set(X.sum(axis=1)) == {2, 3}
    expected = np.where(X[:, 0] & X[:, 1], np.nan, X @ [0.1, 2, 3, 4, 5, 6])
    np.testing.assert_allclose(table["value"], expected, rtol=1e-12)
    assert table.nlargest(1, "value").iloc[0].tolist() == [
        *result["x"],
        pytest.approx(result["fun"]),
    ]


def test_a_limit_drops_the_known_optimum_and_a_problems_own_constraints_hold(capsys):
    assert run(capsys, "onemax:8 --max-ones 1 --budget 99")["success"]
    run(capsys, "sensors:20,k=4 --budget 30 --out out")
    assert set(pd.read_csv("out/evaluations.csv").iloc[:, :20].sum(axis=1)) == {4}


def test_ones_are_the_true_variables_and_a_constraint_can_be_named(capsys):
    limits = "--max-ones 1 --constraint designs.py:odd --fix c=false --budget 99 --no-noisy"
    result = run(capsys, f"--function designs.py:switches --space switches.json {limits}")
    assert (result["x"], result["nfev"]) == ({"a": False, "b": True, "c": False, "k": 3}, 6)


def test_a_program_gets_one_json_line(capsys):
    space = {"métal": ["étain", "a\nb"], "k": {"min": 1, "max": 2}, "on": [False, True]}
    Path("space.json").write_text(json.dumps(space, ensure_ascii=False), "utf-8")
    Path("simulate.py").write_text(PROGRAM, "utf-8")
    command = shlex.join([sys.executable, "-S", "simulate.py"])
    assert main(["run", "--program", command, "--space", "space.json", "--goal", "minimize"]) == 0
    printed = capsys.readouterr().out
    assert '{"métal": "a\\nb", "k": 1, "on": true}' in printed and "minimise the value" in printed


def test_users_text_stays_text_in_the_csv(capsys):
    space = {"=name": ["=1+1", 'a,"b"\nc', -2, None, [1, 2]], "code": ["1", "2"]}
    Path("space.json").write_text(json.dumps(space))
    run(capsys, "--function designs.py:length --space space.json --fix code=2 --budget 9 --out out")
    with open("out/evaluations.csv", newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=name", "code", "value"]
    assert {row[0] for row in rows} == {"'=1+1", 'a,"b"\nc', "-2", "null", "[1, 2]"}


def test_format_and_goal_can_be_named_and_the_goal_is_stated(capsys):
    Path("q.txt").write_text("2 3\n1 1 3\n2 2 -5\n1 2 2\n")
    for goal, value in ("maximize", 3), ("minimize", -5):
        result = run(capsys, f"q.txt --format mqlib-qubo --goal {goal} --budget 9")
        assert (result["goal"], result["fun"], result["problem"]["value"]) == (goal, value, value)
    assert main(["run", "q.txt", "--format", "mqlib-qubo"]) == 0
    assert "goal          maximise" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("onemax:8 --min-ones 9", "only 8"),
        ("onemax:8 --min-ones 3 --max-ones 2", "--max-ones is 2"),
        ("onemax:8 --max-ones -1", "--max-ones"),
        ("sensors:20 --max-ones 3", "no point satisfies"),
        ("onemax:8 --space switches.json", "place of -n"),
        ("--function designs.py:odd", "--space"),
        ("--function designs.py:odd --space absent.json", "absent.json"),
        ("--function designs.py:odd --space switches.json --fix k=9", "'k' cannot be 9"),
        ("--function designs.py:odd -n 3 --format cnf", "instance file"),
        ("onemax:8 --minimize --goal maximize", "contradicts"),
    ],
)
def test_bad_flags_get_a_message(capsys, line, message):
    assert main(["run", *line.split()]) == 2
    assert message in capsys.readouterr().err


def test_a_run_that_breaks_off_keeps_its_evaluations_and_the_earlier_ones(capsys):
    Path("frail.py").write_text(
        "import os\ndef f(x):\n with open('calls', 'a') as log:\n  return log.write('x') * x[0]\n"
        "def rule(x):\n if os.path.getsize('calls') > 9:\n  raise OSError('gone')\n return True"
    )
    Path("calls").touch()
    command = "run --function frail.py:f -n 30 --budget 30 --out out --formats svg"
    assert main(["run", "onemax:40", "--budget", "20", "--out", "out", "--formats", "svg"]) == 0
    whole = Path("out/evaluations.csv").read_bytes()
    assert main([*command.split(), "--constraint", "frail.py:rule"]) != 0
    assert 9 < len(pd.read_csv("out/evaluations.csv")) < 20
    assert Path("out/earlier-1/evaluations.csv").read_bytes() == whole


def test_ctrl_c_while_the_graph_is_weighed_loses_no_evaluation(capsys, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr("eda.Auto.graph", property(interrupt))
    assert main(["run", "onemax:40", "--budget", "20", "--out", "out", "--formats", "svg"]) == 130
    assert len(pd.read_csv("out/evaluations.csv")) == 20
