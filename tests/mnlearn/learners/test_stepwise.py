import numpy as np
import pandas as pd
import pytest

from mnlearn import StepwiseIsing, read_table
from mnlearn.benchmark.families import make_model

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")


def f1(X, couplings):
    found, true = StepwiseIsing().fit(X).adjacency_, couplings != 0
    return 2 * (found & true).sum() / (found.sum() + true.sum())


def test_beats_isingfit_on_the_reference_samples(reference):
    scores = pd.read_csv(reference / "recovery/isingfit.csv")
    draws = {name: dict(np.load(reference / f"recovery/{name}.npz")) for name in set(scores.family)}
    scores["ours"] = [
        f1(draws[name]["samples"][:m], draws[name]["couplings"])
        for name, m in zip(scores.family, scores.rows, strict=True)
    ]
    means = scores.groupby("rows")[["ours", "f1"]].mean()
    assert means.ours.mean() >= 0.95
    assert (means.ours > means.f1).all()
    assert means.ours[2000] >= 0.99
    assert means.ours[500] >= means.f1[2000]


def test_independent_columns_give_almost_no_edges():
    rng = np.random.default_rng(0)
    tables = rng.random((20, 1000, 64)) < np.linspace(0.1, 0.9, 64)
    assert np.mean([StepwiseIsing().fit(X).graph_.number_of_edges() for X in tables]) <= 0.5


@pytest.mark.parametrize(("hidden", "least"), [(0, 0.99), (0.1, 0.97), (0.3, 0.95)])
def test_recovers_a_glass_with_hidden_cells(hidden, least):
    model = make_model("torus", 64, seed=3)
    X = model.sample(2000, sweeps=100, seed=3).astype(float)
    X[np.random.default_rng(3).random(X.shape) < hidden] = np.nan
    assert f1(X, model.couplings) >= least


def test_recovers_a_hub_of_many_neighbours():
    model = make_model("star", 60, coupling=0.25, seed=0)
    assert f1(model.sample(3000, seed=0), model.couplings) >= 0.97


def test_order_and_polarity_of_the_data_do_not_matter():
    rng = np.random.default_rng(0)
    X = make_model("small-world", 20, coupling=(0.1, 0.5), seed=0).sample(500, seed=0)
    order = rng.permutation(20)
    shuffled = rng.permutation(X ^ rng.integers(0, 2, 20))[:, order]
    expected = StepwiseIsing().fit(X).adjacency_[np.ix_(order, order)]
    assert (StepwiseIsing().fit(shuffled).adjacency_ == expected).all()


def test_positive_senate_edges_stay_within_a_party(datasets):
    table = read_table(datasets / "senate109.csv")
    party = np.array([name[-1] for name in table.columns])
    positive = StepwiseIsing().fit(table).couplings_ > 0
    assert positive.any(axis=1).all()
    assert (party[:, None] == party)[positive].mean() >= 0.9


def test_predicts_held_out_nltcs_rows(reference):
    train, test = (read_table(reference / f"tables/nltcs_{part}.csv") for part in ("train", "test"))
    assert StepwiseIsing().fit(train).model_.log_likelihood(test) >= -6.045
