import numpy as np
import pytest
from hypothesis import given
from scipy import special
from sklearn.exceptions import ConvergenceWarning

from mnlearn import IsingModel
from mnlearn.benchmark.families import make_model
from mnlearn.model import exact, partition
from tests.mnlearn.oracles import bloc_model, enumerate_states, random_model, small_models

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(autouse=True)
def little_work(monkeypatch):
    monkeypatch.setattr(partition, "_WORK", 0.2)


def random_tree(n, seed):
    rng = np.random.default_rng(seed)
    parents, upper = rng.integers(np.arange(1, n)), np.zeros((n, n))
    upper[parents, np.arange(1, n)] = rng.normal(0, 0.8, n - 1)
    return IsingModel(upper + upper.T, rng.normal(0, 0.5, n))


def tree_total(model, row):
    """Sum the leaves out, one by one; a parent has a lower number than its children."""
    spin = np.array([-1, 1])
    logs = np.where(row[:, None] == [1, 0], -np.inf, model.fields[:, None] * spin)
    for parent, child, coupling in sorted(model.edges(), key=lambda edge: -edge[1]):
        logs[parent] += special.logsumexp(coupling * np.outer(spin, spin) + logs[child], axis=1)
    return special.logsumexp(logs[0])


@given(small_models)
def test_small_models_are_exact(model):
    weight_of_ones = model.couplings.sum() / 2 + model.fields.sum()
    expected = weight_of_ones - np.log(enumerate_states(model)[1][-1])
    assert model.log_partition() == (pytest.approx(expected), 0)


def test_annealing_agrees_with_enumeration_within_its_stated_error(monkeypatch):
    models = [random_model(12, seed, scale=0.4) for seed in range(8)]
    truths = np.array([model.log_partition()[0] for model in models])
    monkeypatch.setattr(exact, "LIMIT", 3)
    monkeypatch.setattr(partition, "_PRECISION", 0.03)
    values, errors = np.transpose([model.log_partition(k) for k, model in enumerate(models)])
    assert errors.max() < 0.03
    assert 0.3 < np.sqrt(np.mean(((values - truths) / errors) ** 2)) < 2


def test_a_large_tree_is_exact():
    model = random_tree(300, seed=0)
    total, given = tree_total(model, np.full(300, np.nan)), np.full(300, np.nan)
    assert model.log_partition() == (pytest.approx(total), 0)
    given[7] = 1
    both = tree_total(model, np.r_[given[:-1], 1]) - tree_total(model, given)
    assert model.marginals({7: 1}).loc[299, 1] == pytest.approx(np.exp(both))


def test_a_large_tree_agrees_with_message_passing(by_chains):
    model = random_tree(80, seed=0)
    value, error = model.log_partition()
    assert abs(value - tree_total(model, np.full(80, np.nan))) < 4 * error < 0.3


def test_both_modes_of_a_cold_model_count():
    sums = 2 * np.arange(31) - 30
    logs = np.log(special.comb(30, np.arange(31))) + 0.15 * (sums**2 - 30) / 2 + 0.01 * sums
    value, _ = bloc_model(30, np.array([[0.15]]), np.array([0.01])).log_partition()
    assert value == pytest.approx(special.logsumexp(logs), abs=0.08)


def test_likelihoods_of_large_models_sum_small_and_large_gaps_out(by_chains):
    model = random_tree(40, seed=1)
    rows = model.sample(4, seed=0).astype(float)
    rows[1, ::3] = rows[2, :30] = rows[3, :8] = np.nan
    total = tree_total(model, np.full(40, np.nan))
    expected = np.mean([tree_total(model, row) - total for row in rows])
    assert model.log_likelihood(rows) == pytest.approx(expected, abs=0.1)
    assert model.log_likelihood(rows) == model.log_likelihood(rows)


def test_an_estimate_that_cannot_be_trusted_gives_a_warning(monkeypatch):
    monkeypatch.setattr(partition, "_WORK", 0.0)
    with pytest.warns(ConvergenceWarning, match="ln Z may be too low"):
        make_model("torus", 400, coupling=2.0, signs="mixed", seed=0).log_partition()
