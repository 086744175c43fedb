"""The best value against the evaluations, and the goal that `eda benchmark` states."""

import numpy as np
import pandas as pd
import pytest

import eda
from eda.cli import main
from eda.experiments import benchmark, plot_convergence
from eda.problems import make_problem
from tests.eda.problems.test_instance_files import DATA
from tests.eda.problems.test_problems import all_points


def test_the_curve_is_the_median_of_the_runs_own_histories():
    problem = make_problem("facility:12")
    figure = plot_convergence(benchmark(["annealing"], [problem], 3, budget=60, history=True))
    (curve,) = figure.axes[0].lines
    histories = [
        eda.maximize(problem, 12, "annealing", budget=60, seed=s).history for s in range(3)
    ]
    assert curve.get_xdata().tolist() == list(range(6, 61))
    assert curve.get_ydata().tolist() == pytest.approx(np.median(histories, axis=0)[5:])


def test_a_run_that_ended_keeps_its_value_and_one_without_a_history_is_left_out():
    histories = [[[1, 0.0], [2, 4.0]], [[1, 2.0], [4, 6.0]], None]
    names = {"problem": r"$\bad$", "algorithm": r"_$\worse$"}
    runs = pd.DataFrame({**names, "evaluations": [2, 4, 9], "history": histories})
    (figure := plot_convergence(runs)).draw_without_rendering()
    assert figure.axes[0].lines[0].get_ydata().tolist() == [1, 3, 3, 5]
    assert [text.get_text() for text in figure.legends[0].get_texts()] == [names["algorithm"]]
    assert not plot_convergence(runs.assign(history=None)).axes


def test_histories_must_be_asked_for():
    with pytest.raises(ValueError, match="history=True"):
        plot_convergence(benchmark(["hill-climbing"], ["onemax:4"], 1))


def test_the_command_runs_the_baselines_and_keeps_the_columns_of_its_table(tmp_path, capsys):
    command = "benchmark --algorithms hill-climbing annealing one-plus-one --problems set-cover:12"
    assert main([*command.split(), "--seeds", "2", "--budget", "30", "--out", str(tmp_path)]) == 0
    assert "set-cover:12: minimise the cost, with its sign reversed" in capsys.readouterr().out
    assert pd.read_csv(tmp_path / "runs.csv").columns[-1] == "reason"
    assert (tmp_path / "convergence.png").stat().st_size


def test_the_command_takes_a_format_and_a_goal_and_keeps_their_runs_apart(tmp_path, capsys):
    command = ["benchmark", "--algorithms", "annealing", "--problems", str(DATA / "mqlib_qubo.txt")]
    command += [
        "--format",
        "mqlib-qubo",
        "--seeds",
        "1",
        "--budget",
        "1024",
        "--out",
        str(tmp_path),
    ]
    assert main(command) == 0
    assert "maximise x'Qx; read as mqlib-qubo" in capsys.readouterr().out
    assert pd.read_csv(tmp_path / "runs.csv")["best"].tolist() == [123]
    assert main([*command, "--goal", "minimize"]) == 0
    assert "minimise x'Qx" in capsys.readouterr().out
    least = make_problem(str(DATA / "mqlib_qubo.txt"), "mqlib-qubo")(all_points(10)).min()
    assert pd.read_csv(tmp_path / "runs.csv")["best"].tolist() == [-least]
