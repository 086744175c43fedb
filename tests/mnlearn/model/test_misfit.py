"""A default model that misses its table shows the network, and gives no rows unasked."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning

import mnlearn
from mnlearn import BayesianIsing, IsingModel, analysis
from mnlearn.cli import main
from mnlearn.model import choice
from mnlearn.model.calibration import on_network
from mnlearn.model.check import check_rows


@pytest.fixture
def table(monkeypatch):
    """One trait's items, whose only candidate is far too weak: real failures take minutes."""

    def weak(network, *_):
        yield network.with_parameters(network.sparse_couplings / 10, None, "weak couplings")

    monkeypatch.setattr(choice, "_candidates", weak)
    monkeypatch.setattr(choice, "_WIDEST", 0)
    rng = np.random.default_rng(0)
    cells = rng.normal(size=(400, 1)) + rng.normal(size=(400, 6)) > 0
    return pd.DataFrame(cells.astype(int)).add_prefix("q")


@pytest.fixture
def fit(table):
    fit = BayesianIsing().fit(table)
    with pytest.warns(ConvergenceWarning, match="gives no samples"):
        assert "its sum score has a variance" in fit.model_.misfit
    return fit


def test_every_copy_refuses_to_stand_for_the_table(fit, tmp_path):
    fit.model_.save(tmp_path / "model.json")
    copies = IsingModel.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fit)).model_
    for model in fit.model_, *copies:
        for ask in (
            lambda m: m.sample(5),
            lambda m: m.sample(5, given={"q0": 1}),
            lambda m: m.marginals(),
            lambda m: m.to_uai(tmp_path / "model.uai"),
            lambda m: m.to_pgmpy(),
        ):
            with pytest.raises(ValueError, match=r"variance of .* model\.approximate\(\)"):
                ask(model)
    assert not (tmp_path / "model.uai").exists()


def test_the_network_and_the_scores_are_still_there(fit, table):
    for show in analysis.centrality, analysis.communities, mnlearn.network_layout:
        assert show(fit.model_).equals(show(fit))
    assert fit.model_.to_networkx().number_of_edges() == fit.adjacency_.sum() / 2
    assert fit.model_.log_likelihood(table) < fit.model_.refit(table).log_likelihood(table)
    assert "refit" not in analysis.check_model(fit, table).verdict
    assert on_network(fit.model_).sample(3).shape == (3, 6)


def test_the_approximation_is_the_same_distribution(fit):
    same = IsingModel(fit.model_.couplings, fit.model_.fields)
    assert (fit.model_.approximate().sample(50, seed=0) == same.sample(50, seed=0)).all()
    assert fit.model_.misfit


def test_a_miss_of_the_bounds_refuses_even_within_chance(table, monkeypatch):
    def lenient(*arguments):
        return replace(check_rows(*arguments), problems=(), strain=0.0)

    monkeypatch.setattr(choice, "check_rows", lenient)
    with pytest.warns(ConvergenceWarning, match="no samples"):
        assert "its correlations are off" in BayesianIsing().fit(table).model_.misfit


def test_the_commands_write_the_network_and_sample_only_on_request(
    table, undrawn, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    table.to_csv("t.csv", index=False)
    assert main(["fit", "t.csv", "--out", "out"]) == 0
    assert "gives no samples" in (tmp_path / "out/report.html").read_text()
    assert main(["sample", "out/model.json", "--out", "rows.csv"]) != 0
    assert "--approximate" in capsys.readouterr().err
    assert not (tmp_path / "rows.csv").exists()
    assert main(["sample", "out/model.json", "--approximate", "--out", "rows.csv"]) == 0
    assert pd.read_csv("rows.csv").shape == (1000, 6)
