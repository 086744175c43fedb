import json
import os
import sys

import pandas as pd
import pytest

from eda.cli import main

SOURCE = """
def score(x):
    print("chatter")
    return float(x.sum())

def fragile(x):
    return 1 / int(x.sum() < 6)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "users_model.py").write_text(SOURCE)
    return tmp_path


def run_json(capsys, *arguments):
    assert main(["run", "--algorithm", "gomea", "--seed", "0", "--json", *arguments]) == 0
    return json.loads(capsys.readouterr().out)


def test_run_solves_a_spin_glass_and_writes_the_result_and_the_plots(folder, capsys):
    assert main(["run", "spin-glass:64", "--seed", "0", "--out", "out"]) == 0
    assert "was reached" in capsys.readouterr().out
    result = json.loads((folder / "out" / "result.json").read_text())
    assert (result["success"], result["algorithm"], len(result["x"])) == (True, "auto", 64)
    assert sorted(os.listdir("out")) == [
        ".mnlearn-written",
        "convergence.png",
        "evaluations.csv",
        "interactions.png",
        "result.json",
    ]


def test_run_draws_in_other_formats_and_leaves_no_plot_of_an_earlier_run(folder):
    assert main(["run", "onemax:5", "--algorithm", "gomea", "--out", "out"]) == 0
    assert (folder / "out" / "interactions.png").exists()
    assert main(["run", "onemax:5", "--algorithm", "umda", "--out", "out", "--formats", "svg"]) == 0
    left = sorted(path.name for path in (folder / "out").glob("*.*") if path.suffix)
    assert left == ["convergence.svg", "evaluations.csv", "result.json"]
    assert "evaluations</text>" in (folder / "out" / "convergence.svg").read_text()


@pytest.mark.parametrize("source", ["users_model", "users_model.py"])
def test_a_users_function_is_minimised_with_a_bit_held(source, capsys):
    arguments = "--function", f"{source}:score", "-n", "8", "--minimize", "--fix", "2=1"
    assert run_json(capsys, *arguments, "--target", "1")["x"] == [0, 0, 1, 0, 0, 0, 0, 0]


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
def test_a_programs_run_resumes_and_can_start_another(folder, capsys):
    program = "--program", "tee -a calls | tr -cd 1 | wc -c", "--shell", "-n", "20"
    for budget in ("5", "1.2e1"):
        result = run_json(capsys, *program, "--budget", budget, "--checkpoint", "run.jsonl")
    assert len((folder / "calls").read_text().split()) - 3 == result["nfev"] == 12  # 3 rechecks
    started = run_json(capsys, *program, "--start", "run.jsonl", "--target", str(result["fun"]))
    assert (started["nfev"], started["x"]) == (0, result["x"])


def test_a_failing_objective_gets_one_message_with_the_point_and_the_cause(capsys):
    assert main(["run", "--function", "users_model.py:fragile", "-n", "30"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "failed at x = " in line
    assert "ZeroDivisionError" in line


def test_benchmark_prints_a_table_and_writes_its_files(folder, capsys):
    for name in "ab":
        (folder / f"{name}.cnf").write_text("p cnf 2 3\n1 0\n-1 0\n2 0\n")
    (folder / "optima.csv").write_text("file,maximum\nsat/a.cnf,2\nsat/b.cnf,2\n")
    command = "benchmark --algorithms gomea:parallel=2 --problems *.cnf --seeds 2 --out out"
    assert main([*command.split(), "--optima", "optima.csv"]) == 0
    assert "100%" in capsys.readouterr().out
    assert pd.read_csv("out/summary.csv")[["runs", "success_rate"]].values.tolist() == [[4, 1]]
    assert len(pd.read_csv("out/runs.csv")) == 4
    assert (folder / "out" / "benchmark.png").stat().st_size


def test_both_commands_give_the_same_results_on_a_cluster(scheduler, capsys):
    function = "--function", "users_model.py:score", "-n", "9", "--budget", "6"
    there, here = run_json(capsys, *function, "--scheduler", scheduler), run_json(capsys, *function)
    assert there | {"seconds": 0} == here | {"seconds": 0}
    command = ["benchmark", "--algorithms", "pbil", "--problems", "leading-ones:6", "--seeds", "2"]
    tables = []
    for where in ["--scheduler", scheduler], []:
        assert main([*command, *where]) == 0
        tables.append(capsys.readouterr().out.splitlines()[1].split()[:-1])
    assert tables[0] == tables[1]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run", "exactly one of"),
        ("run missing.txt", "neither a file"),
        ("run users_model.py", "line 2"),
        ("run onemax:5 --option size", "KEY=VALUE"),
        ("run onemax:5 --algorithm gomea --option size=3", "no option 'size'"),
        ("run onemax:5 --fix a=1", "POSITION=BIT"),
        ("run onemax:5 --checkpoint users_model.py", "not a checkpoint"),
        ("run onemax:5 --out users_model.py", "not a folder"),
        ("run --function users_model:score", "number of bits"),
        ("run --function users_model:missing -n 3", "no attribute 'missing'"),
        ("run --function absent.py:f -n 3", "absent.py"),
        ("run --program ./absent -n 3", "no such executable"),
        ("benchmark --algorithms nope --problems onemax:5", "unknown algorithm"),
        ("benchmark --algorithms gomea --problems onemax:5 --optima users_model.py", "line"),
    ],
)
def test_bad_input_gets_one_plain_message(command, message, capsys):
    assert main(command.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
