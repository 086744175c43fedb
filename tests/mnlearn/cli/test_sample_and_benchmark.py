"""`mnlearn sample` and `mnlearn benchmark`."""

import io
import sys

import pandas as pd
import pytest

from mnlearn.cli import main
from tests.mnlearn.oracles import random_model

MINE = """
import numpy as np
from mnlearn.benchmark import make_model

class Everything:
    def fit(self, X):
        self.adjacency_ = np.ones((X.shape[1],) * 2, dtype=bool)

def stars(seed):
    return make_model("star", 5, seed=seed)
"""


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    model = random_model(3, 0, density=1, names=["a,b", "=1+1", "é"])
    model.save("model.json")
    return model


def test_sample_prints_or_writes_the_models_rows(model, capsys):
    assert main(["sample", "model.json", "--rows", "20", "--seed", "1"]) == 0
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert list(printed) == ["a,b", "'=1+1", "é"]
    assert (printed.to_numpy() == model.sample(20, seed=1)).all()
    assert main(["sample", "model.json", "-n", "20", "--seed", "1", "--out", "new/rows.csv"]) == 0
    assert pd.read_csv("new/rows.csv").equals(printed)


def test_benchmark_takes_the_users_own_code_and_resumes(tmp_path, capsys):
    (tmp_path / "mine.py").write_text(MINE)
    command = (
        "benchmark --methods chi2:threshold=1e9 mine.py:Everything --families model.json "
        "mine.py:stars --sizes 50 --seeds 2 --sampling truncation --out out"
    )
    assert main(command.split()) == 0
    assert "mine.py:Everything" in capsys.readouterr().out
    summary = pd.read_csv("out/summary.csv")
    assert summary[["precision", "recall"]].to_numpy().tolist() == [
        [1, 0],
        [1, 1],
        [1, 0],
        [0.4, 1],
    ]
    assert (tmp_path / "out/benchmark.png").read_bytes().startswith(b"\x89PNG")
    assert ">mine.py:Everything<" in (tmp_path / "out/benchmark.svg").read_text("utf-8")
    first = pd.read_csv("out/results.csv")
    assert main(command.split()) == 0
    assert pd.read_csv("out/results.csv").equals(first)  # the times too, so nothing ran again


def test_benchmark_compares_learners_on_the_users_table(datasets, capsys):
    command = ["benchmark", "--tables", str(datasets / "house_votes84.csv"), "--drop", "party"]
    command += ["--methods", "chow-liu", "chi2:threshold=1e9", "--sizes", "100", "--seeds", "2"]
    command += ["--out", "out", "--formats", "svg"]
    assert main([*command, "--truths-by", "chow-liu"]) == 0
    assert "held-out rows" in capsys.readouterr().out
    assert pd.read_csv("out/held_out_summary.csv")[["best", "edges"]].to_numpy().tolist() == [
        [1, 15],
        [0, 0],
    ]
    assert (pd.read_csv("out/results.csv")["true_edges"] == 15).all()
    first = pd.read_csv("out/held_out.csv")
    assert main([*command, "--truths-by"]) == 0
    assert "precision" not in capsys.readouterr().out
    assert pd.read_csv("out/held_out.csv").equals(first)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("sample absent.json", "absent.json"),
        ("sample model.json --rows -1", "whole number"),
        ("sample model.json --seed -1", "seed must be"),
        ("sample model.json --out model.json", "is the input"),
        ("sample model.json --out .", "folder"),
        ("benchmark --methods lasso", "unknown method"),
        ("benchmark --methods l1:lambda=1", "lambda"),
        ("benchmark --methods absent.py:Learner", "cannot load"),
        ("benchmark --families ring", "unknown family"),
        ("benchmark --coupling 1 2 3", "range"),
        ("benchmark --tables absent.csv", "absent.csv"),
        ("benchmark --train-share 0.5", "need --tables"),
        ("benchmark --paper", "needs --out"),
        ("benchmark --paper --n 9 --out out", "leave out --n"),
    ],
)
def test_bad_input_gets_one_message(command, message, capsys):
    assert main(command.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
