"""The default learner's model reproduces the table, and still shows the network."""

import numpy as np
import pytest

import mnlearn
from mnlearn import BayesianIsing, IsingModel, analysis
from mnlearn.benchmark import fitted_truths, make_model
from mnlearn.data.coding import encode
from mnlearn.learners.bayesian import estimator
from mnlearn.model.calibration import on_network
from mnlearn.model.choice import simplest_model
from mnlearn.model.refit.rules import maximise_within_rules

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")


@pytest.fixture(scope="module")
def trait():
    """Items that load unevenly on one trait: many weakly coupled pairs are no edges."""
    rng = np.random.default_rng(0)
    shared = rng.normal(size=(200, 1)) * np.linspace(0.3, 1.2, 14)
    return (shared + rng.normal(size=shared.shape) > 0).astype(int)


@pytest.fixture(scope="module")
def fit(trait):
    return BayesianIsing().fit(trait)


def assert_reproduces(model, table):
    rows = model.sample(20_000, seed=1)
    assert rows.sum(axis=1).var() == pytest.approx(table.sum(axis=1).var(), rel=0.2)
    errors = (np.corrcoef(rows.T) - np.corrcoef(table.T))[np.triu_indices(model.n, 1)]
    assert np.sqrt(np.mean(errors**2)) < 0.02 + 1.2 / np.sqrt(len(table))
    assert not analysis.check_model(model, table, seed=5).misfit


def test_a_network_that_suffices_is_the_model():
    table = make_model("chain", 8, seed=0).sample(1000, seed=0)
    fit = BayesianIsing().fit(table)
    np.testing.assert_array_equal(fit.model_.couplings, fit.couplings_)
    assert_reproduces(fit.model_, table)


def test_a_dense_model_and_its_file_show_the_network(fit, trait, tmp_path):
    np.testing.assert_array_equal(fit.couplings_, fit.posterior_mean_ * fit.adjacency_)
    fit.model_.save(tmp_path / "model.json")
    for model in fit.model_, IsingModel.load(tmp_path / "model.json"):
        assert_reproduces(model, trait)
        assert np.count_nonzero(model.couplings) > 2 * len(model.edges()) == fit.adjacency_.sum()
        assert all(value == fit.couplings_[i, j] for i, j, value in model.edges())
        assert model.undecided == {e[:2] for e in model.edges() if fit.inclusion_[e[:2]] < 0.9}
        for show in analysis.centrality, analysis.communities, mnlearn.network_layout:
            assert show(model).equals(show(fit))
    assert (fit.model_scale_ == 1).all()


def test_a_truth_has_no_couplings_beside_its_edges(fit, trait):
    for truth in on_network(fit.model_), *fitted_truths({"t": trait}, ["bayes"]).values():
        np.testing.assert_allclose(truth.couplings, fit.couplings_)
        np.testing.assert_allclose(truth.marginals()[1], trait.mean(axis=0), atol=1e-3)


@pytest.mark.parametrize(("width", "origin"), [(1, "all pairs"), (8, "the network's edges")])
def test_couplings_are_fitted_by_likelihood_where_the_means_fail(trait, width, origin):
    table = trait[:, :9]
    band = 0.01 * (np.tri(9, k=width) - np.tri(9, k=-width - 1) - np.eye(9))
    model = simplest_model(IsingModel(band), band, encode(table), table.mean(axis=0))
    assert model.origin == f"{origin} fitted by likelihood"
    assert_reproduces(model, table)


@pytest.mark.parametrize("gaps", [0, 0.03])
def test_a_few_rows_that_tick_every_rare_box_get_their_share(gaps):
    rng = np.random.default_rng(0)
    whole = (rng.normal(size=(1200, 24)) + 0.4 * rng.normal(size=(1200, 1)) > 2.5).astype(float)
    whole[[100, 900]] = 1
    table, none = np.where(rng.random(whole.shape) < gaps, np.nan, whole), np.zeros((24, 24))
    model = simplest_model(IsingModel(none), none, encode(table), np.nanmean(table, axis=0))
    assert model.origin == "a thin graph fitted by likelihood"
    assert_reproduces(model, whole)


def test_a_set_of_dummies_keeps_its_steady_sum():
    rng = np.random.default_rng(0)
    table = np.c_[np.eye(21)[rng.integers(21, size=600)], rng.integers(2, size=(600, 2))]
    none = np.zeros((23, 23))
    model = simplest_model(IsingModel(none), none, encode(table), table.mean(axis=0))
    assert model.origin.endswith("within the table's linear rules")
    assert_reproduces(model, table)


def test_dummies_less_their_first_level_exclude_each_other():
    rng = np.random.default_rng(0)
    table = np.c_[np.eye(22)[rng.integers(22, size=600), 1:], rng.integers(2, size=(600, 1))]
    none = np.zeros((22, 22))
    model = simplest_model(IsingModel(none), none, encode(table), table.mean(axis=0))
    assert model.origin.endswith("one more coupling that all pairs share")
    assert_reproduces(model, table)


@pytest.mark.parametrize("rows", [8, 20])
def test_options_that_nobody_chose_do_not_widen_a_small_tables_sum(rows):
    table = np.eye(18)[np.arange(rows) % 6]
    assert BayesianIsing().fit(table).model_.sample(4000, seed=1).sum(axis=1).var() < 0.05


def test_dummies_with_hardly_more_rows_than_columns_keep_their_steady_sum():
    rng = np.random.default_rng(0)
    table = np.hstack([np.eye(k)[rng.permutation(40) % k] for k in (20, 9, 4)])
    rows = BayesianIsing().fit(table).model_.sample(4000, seed=1)
    assert rows.sum(axis=1).var() < 0.05
    np.testing.assert_allclose(rows.mean(axis=0), table.mean(axis=0), atol=0.04)


@pytest.mark.parametrize("gaps", [0, 0.005])
def test_several_sets_of_dummies_give_rows_with_one_of_each(gaps):
    rng = np.random.default_rng(1)
    answers = np.digitize(rng.normal(size=(300, 1)) + rng.normal(size=(300, 6)), [-1, 0, 1, 2])
    whole = np.eye(5)[answers].reshape(300, 30)
    table = np.c_[np.where(rng.random(whole.shape) < gaps, np.nan, whole), np.zeros(300)]
    model = IsingModel(*maximise_within_rules(encode(table), rng))
    rows = model.sample(4000, seed=0)[:, :30]
    assert (rows.reshape(-1, 6, 5).sum(axis=2) == 1).mean() > 0.995
    assert np.sqrt(np.mean((np.corrcoef(rows.T) - np.corrcoef(whole.T)) ** 2)) < 0.04


@pytest.mark.parametrize(("rows", "prevalence"), [(20, 0.5), (200, 0.5), (100, 0.01)])
def test_independent_columns_have_no_rules_however_few_or_rare(rows, prevalence):
    rng = np.random.default_rng(0)
    assert maximise_within_rules(encode(rng.random((rows, 60)) < prevalence), rng) is None


def test_no_resample_computes_a_model(trait, monkeypatch):
    monkeypatch.delattr(estimator, "simplest_model")
    assert len(analysis.bootstrap(trait[:, :5], resamples=3).draws()) == 3


def test_two_camps_that_no_chain_passes_between_get_their_shares():
    magnet = make_model("torus", 36, coupling=1.0, signs="positive", field=-0.012, seed=0)
    table = np.asarray(magnet.sample(1000, seed=0))
    model = BayesianIsing().fit(table).model_
    assert model.sample(4000, seed=1).mean() == pytest.approx(table.mean(), abs=0.03)
    assert not analysis.check_model(model, table, seed=5).misfit
