import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.linear_model import LogisticRegression

from mnlearn.benchmark.families import make_model
from mnlearn.data import BinaryData
from mnlearn.data.coding import encode
from mnlearn.learners.degenerate_columns import find_separable
from mnlearn.regression.pseudolikelihood import kernels, refit
from mnlearn.regression.pseudolikelihood.design import Design


@given(st.integers(0, 70), st.integers(1, 1500), st.integers(0, 99))
def test_a_table_loses_no_row(d, m, seed):
    rng = np.random.default_rng(seed)
    spins = rng.choice(np.array([-1, 1, 0], dtype=np.int8), (m, d + 1), p=[0.1, 0.85, 0.05])
    data = BinaryData(spins, (), rng.random(m))
    design = Design(data)
    (patterns, sums), places = kernels.tabulate(design.rows, d, np.arange(d), d)
    Z, y = spins[:, :d], spins[:, d]
    expected = np.where(Z, Z, design.means[:d])
    np.testing.assert_allclose(patterns[places, 1:] / kernels.SCALE, expected, atol=0.1)
    assert len(np.unique(patterns, axis=0)) == len(patterns)
    for side, spin in enumerate((-1, 1)):
        np.testing.assert_allclose(sums[:, side], np.bincount(places, data.weights * (y == spin)))


def test_one_regression_agrees_with_scikit_learn():
    X = 2 * make_model("star", 6, field=0.2, shuffle=False, seed=0).sample(2000, seed=0) - 1
    table, _ = kernels.tabulate(Design(encode(X)).rows, 0, np.arange(1, 6), 0)
    beta = np.zeros(6)
    kernels.regress(table, beta, 1.0)
    peer = LogisticRegression(C=4, tol=1e-10).fit(X[:, 1:], X[:, 0])  # its w is 2β
    np.testing.assert_allclose(2 * beta, [*peer.intercept_, *peer.coef_[0]], atol=2e-3)


@pytest.mark.parametrize("dense_up_to", [0, 300])
def test_refit_agrees_with_cvxpy(monkeypatch, dense_up_to):
    cp = pytest.importorskip("cvxpy")
    monkeypatch.setattr(refit, "_DENSE_UP_TO", dense_up_to)
    model = make_model("regular", 6, field=(-0.5, 0.5), seed=1)
    S, adjacency = 2 * model.sample(120, seed=1) - 1, model.couplings != 0
    couplings, fields = refit.refit(Design(encode(S)), adjacency)

    J, h = cp.Variable((6, 6)), cp.Variable((1, 6))
    loss = cp.sum(cp.logistic(-2 * cp.multiply(S, S @ J + np.ones((120, 1)) @ h)))
    ridge = (kernels.RIDGE * cp.sum_squares(J) + kernels.FIELD_RIDGE * cp.sum_squares(h)) / 2
    cp.Problem(cp.Minimize(loss + ridge), [J[~adjacency] == 0, J == J.T]).solve()
    np.testing.assert_allclose(couplings, J.value, atol=1e-3)
    np.testing.assert_allclose(fields, h.value[0], atol=1e-3)


def test_refit_is_not_misled_by_missing_cells():
    model = make_model("torus", 16, coupling=0.4, seed=0)
    X = model.sample(20_000, sweeps=60, seed=0).astype(float)
    X[np.random.default_rng(0).random(X.shape) < 0.25] = np.nan
    couplings, _ = refit.refit(Design(encode(X)), model.couplings != 0)
    np.testing.assert_allclose(couplings, model.couplings, atol=0.06)


def test_the_statistic_of_an_absent_edge_is_chi_square():
    model = make_model("torus", 64, coupling=0.6, seed=0)
    design = Design(encode(model.sample(1000, sweeps=100, seed=0)))
    start = np.zeros((64, 64), dtype=np.float32)
    statistics = [
        kernels.edge_evidence(design.rows, model.couplings != 0, start, i, j)[0]
        for i, j in np.argwhere(np.triu(model.couplings == 0, 1))
    ]
    assert stats.kstest(statistics, stats.chi2(1).cdf).statistic < 0.04


def test_a_majority_vote_is_separable_though_no_pair_has_an_empty_cell():
    X = np.random.default_rng(0).integers(0, 2, (600, 4))
    X[:, 3] = X[:, :3].sum(axis=1) > 1
    assert find_separable(encode(X), ~np.eye(4, dtype=bool)) == [3]
    X[-1, 3] ^= 1
    assert find_separable(encode(X), ~np.eye(4, dtype=bool)) == []
