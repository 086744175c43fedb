import os
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import ConvergenceWarning

from mnlearn import ELasso, InteractionScreening, L1Neighborhood
from mnlearn.common.parallel import cluster
from mnlearn.data.coding import encode
from mnlearn.learners.missing import imputing_design
from mnlearn.regression.penalised import native, nodes, tuning
from mnlearn.regression.penalised.problem import Fits, Nodewise
from tests.mnlearn.nodewise import chain, correlated, violations

pytestmark = pytest.mark.filterwarnings(
    "ignore::mnlearn.DataWarning", "error::sklearn.exceptions.ConvergenceWarning"
)


def problem_of(X, weights=None):
    n = X.shape[1]
    design = imputing_design(encode(X, weights), ~np.eye(n, dtype=bool))
    return Nodewise.of(design, np.ones((n, n), bool), np.zeros((n, n), bool))


def awkward(kind):
    X = correlated(25, 60) if kind == "wide" else correlated(300, 12)
    if kind == "rare":
        X[:, :4] = 0
        X[:1, 1] = X[:2, 2] = X[:3, 3] = 1
    elif kind == "collinear":
        X[:, 1], X[:, 2], X[1:, 3] = X[:, 0], 1 - X[:, 0], X[1:, 0]
    elif kind == "separable":
        X[:, 0], X[:, 4] = X[:, 1:4].sum(axis=1) > 1, X[:, 5] * X[:, 6]
    return X


@pytest.mark.parametrize("alpha", [0.05, 1e-3, 1e-6])
@pytest.mark.parametrize("kind", ["rare", "collinear", "separable", "wide"])
def test_native_is_optimal_on_awkward_columns_as_given(kind, alpha):
    X = awkward(kind)
    assert violations(L1Neighborhood(alpha).fit(X), X).max() < 1e-8


@given(
    m=st.integers(2, 200),
    n=st.integers(1, 20),
    seed=st.integers(0, 1000),
    skew=st.sampled_from([0, 4]),
    hidden=st.sampled_from([0, 0.3]),
    alpha=st.sampled_from([1e-4, 0.02, "theory"]),
    exponential=st.booleans(),
)
def test_native_is_optimal_with_any_weights_and_gaps(m, n, seed, skew, hidden, alpha, exponential):
    rng = np.random.default_rng(seed)
    X, weights = correlated(m, n, seed, skew=skew), rng.lognormal(size=m)
    X[1:][rng.random((m - 1, n)) < hidden] = np.nan
    learner = InteractionScreening if exponential else L1Neighborhood
    fit = learner(alpha).fit(X, sample_weight=weights, weights_are="counts")
    assert violations(fit, X, weights, exponential=exponential).max() < 1e-8


def test_native_is_optimal_across_blocks_and_chunks_of_rows():
    X = correlated(4500, 40)
    assert violations(L1Neighborhood(0.01).fit(X), X).max() < 1e-8


@pytest.mark.parametrize("solver", ["sklearn", "cvxpy"])
@pytest.mark.parametrize("reduced", [False, True])
def test_the_solvers_agree(solver, reduced):
    X, weights = correlated(150, 6), np.random.default_rng(0).uniform(0.5, 2, 150)
    X[::7, 1], X[:, 5] = np.nan, 0
    settings = {"alpha": 0.03, "reduced": reduced, "required": [(0, 1)], "forbidden": [(2, 3)]}
    ours = L1Neighborhood(**settings).fit(X, sample_weight=weights)
    theirs = L1Neighborhood(solver=solver, **settings).fit(X, sample_weight=weights)
    assert np.count_nonzero(ours.coef_) > 4
    np.testing.assert_allclose(theirs.coef_, ours.coef_, atol=1e-4)
    np.testing.assert_allclose(theirs.intercept_, ours.intercept_, atol=1e-4)
    np.testing.assert_array_equal(theirs.adjacency_, ours.adjacency_)


def test_a_reference_solver_follows_the_same_path():
    X, _ = chain(60, 4, flip=0.15)
    ours, theirs = (L1Neighborhood("ebic", solver=name).fit(X) for name in ("native", "sklearn"))
    np.testing.assert_allclose(theirs.coef_, ours.coef_, atol=1e-3)


def test_native_warns_when_it_gives_up(monkeypatch):
    monkeypatch.setattr(native, "MAX_ROUNDS", 1)
    with pytest.warns(ConvergenceWarning, match="did not converge for 0, 1"):
        L1Neighborhood(1e-4).fit(correlated(200, 20))


@pytest.mark.parametrize("count", [2, 9])  # the compiled loop, and the matrix product
def test_fast_gradients_are_within_their_stated_rounding(count):
    X = correlated(5000, 9)
    X[::5, 0] = np.nan
    problem, rows = problem_of(X), np.arange(count)
    fits = Fits.start(problem, rows)
    residuals = np.random.default_rng(0).random((count, 5000), np.float32) / 2500
    native.update_gradients(problem, fits, rows, residuals)
    assert problem.covariates.pulls[rows, 0].any()
    exact = [problem.values(i, np.arange(9), np.arange(5000)) @ residuals[i] for i in rows]
    np.testing.assert_allclose(fits.gradient, exact, rtol=0, atol=native.ROUNDING / 5)


def test_packed_signs_give_the_covariances():
    X = correlated(640, 7)
    expected = np.cov(2 * X.T - 1, bias=True)[[1, 4]]
    found = problem_of(X).rough_covariances(np.array([1, 4]))
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_merging_rows_keeps_a_gap_apart_from_a_zero():
    X = np.array([[0, 1], [np.nan, 1], [0, 1], [1, 0]])
    merged = problem_of(X, [1, 2, 4, 8]).distinct()
    found = dict(zip(map(tuple, merged.columns.T.tolist()), merged.weights, strict=True))
    assert found == {(-1, 1): 5, (0, 1): 2, (1, -1): 8}


@pytest.mark.parametrize("learner", [ELasso(), L1Neighborhood("ebic")], ids=["elasso", "l1"])
@pytest.mark.parametrize("m", [60, 400])
def test_giving_up_a_path_early_changes_no_choice(monkeypatch, learner, m):
    X = correlated(m, 14, seed=m, strength=1.5)
    early = learner.fit(X).adjacency_
    monkeypatch.setattr(tuning, "EBIC_MARGIN", np.inf)
    assert early.any()
    np.testing.assert_array_equal(learner.fit(X).adjacency_, early)


def test_folds_share_out_each_rows_weight():
    weights = np.array([1, 1, 0.3, 2.5, 1000])
    folds = tuning.draw_folds(weights, np.random.default_rng(0))
    np.testing.assert_allclose(folds.sum(axis=0), weights)
    assert np.count_nonzero(folds, axis=0)[[0, 1, 2, 4]].tolist() == [1, 1, 1, 5]


@pytest.mark.parametrize(
    ("learner", "attribute"),
    [(L1Neighborhood, "coef_"), (InteractionScreening, "coef_"), (ELasso, "weights_")],
)
def test_results_do_not_depend_on_n_jobs(learner, attribute):
    X, _ = chain(100, 260)  # enough nodes for two blocks
    one, two = (getattr(learner(n_jobs=jobs).fit(X), attribute) for jobs in (1, 2))
    assert one.any()
    np.testing.assert_array_equal(one, two)


@dataclass(frozen=True)
class Tracked(Nodewise):
    """A problem that notes, in a file, each process that unpacks it."""

    log: str = ""

    def __setstate__(self, state):
        vars(self).update(state)
        with open(self.log, "a") as file:
            print(os.getpid(), file=file)


def test_a_cluster_gives_the_same_fits_and_gets_the_data_once_a_worker(scheduler, tmp_path):
    X, _ = chain(100, 1100)  # six blocks
    problem, log = problem_of(X), tmp_path / "arrivals"
    choose = partial(tuning.fixed, alphas=np.full(1100, 0.2))
    here = nodes.regress_together(problem, choose)
    with cluster(scheduler):
        there = nodes.regress_together(Tracked(**vars(problem), log=str(log)), choose)
    np.testing.assert_array_equal(there.coef, here.coef)
    workers = [pid for pid in log.read_text().split() if int(pid) != os.getpid()]
    assert 1 <= len(workers) == len(set(workers))
