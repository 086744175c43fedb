"""BayesianIsing: its posterior against exact ones, its invariances, and hard tables."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import cross_val_predict

from mnlearn import BayesianIsing, ELasso, IsingModel, StepwiseIsing, read_table
from mnlearn.benchmark import make_model
from mnlearn.data.coding import encode
from mnlearn.learners.bayesian import determined, inference, kernels, likelihood
from mnlearn.learners.bayesian.gaps import Gaps
from mnlearn.learners.bayesian.pairs import Pairs
from mnlearn.learners.bayesian.similarity import covariance_and_similarity

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")


def symptoms(n, seed):
    settings = {"coupling": (0.1, 0.45), "signs": "positive", "field": (-0.25, 0.0)}
    return make_model("small-world", n, **settings, seed=seed)


def hide(X, share, seed=0):
    return np.where(np.random.default_rng(seed).random(X.shape) < share, np.nan, X)


def f1(found, true):
    return 2 * (found & true).sum() / (found.sum() + true.sum())


@pytest.fixture(scope="module")
def votes(datasets):
    return read_table(datasets / "house_votes84.csv")


def test_a_single_pair_has_the_interval_of_its_exact_likelihood():
    counts = np.array([300, 120, 80, 200])
    fit = BayesianIsing().fit([[0, 0], [0, 1], [1, 0], [1, 1]], sample_weight=counts)
    estimate, error = np.log(counts) @ [1, -1, -1, 1] / 4, np.sqrt((1 / counts).sum()) / 4
    found = fit.pairs_.loc[0, ["lower", "mean", "upper"]].to_numpy(float)
    np.testing.assert_allclose(found, estimate + error * np.array([-1.96, 0, 1.96]), atol=0.01)


def test_inclusion_is_calibrated_and_intervals_cover():
    tables = []
    for seed in range(40):
        truth = symptoms(14, seed)
        pairs = BayesianIsing().fit(truth.sample(250, seed=seed)).pairs_
        tables.append(pairs.assign(truth=truth.couplings[pairs.source, pairs.target]))
    pairs = pd.concat(tables).assign(edge=lambda t: t.truth != 0)
    bands = pairs.groupby(np.digitize(pairs.inclusion, [0.1, 0.5, 0.9]))[["inclusion", "edge"]]
    np.testing.assert_allclose(bands.mean().edge, bands.mean().inclusion, atol=0.12)
    assert pairs.truth.between(pairs.lower, pairs.upper)[pairs.edge].mean() > 0.92
    assert pairs.edge[pairs.evidence == "present"].mean() > 0.95
    assert pairs.edge[pairs.evidence == "absent"].mean() < 0.05


@pytest.mark.parametrize("shape", [(35, 10), (40, 50), (500, 18)])
def test_independent_columns_give_hardly_an_edge(shape):
    tables = np.random.default_rng(0).random((12, *shape)) < np.linspace(0.15, 0.85, shape[1])
    assert np.mean([BayesianIsing().fit(X).adjacency_.sum() / 2 for X in tables]) <= 0.5


def test_the_attributes_tell_one_story(votes):
    fit = BayesianIsing(forbidden=[(0, 1)], required=[(2, 3)]).fit(votes.assign(copy=votes.party))
    pairs, place = fit.pairs_, {name: k for k, name in enumerate(fit.names_)}
    i, j = pairs.source.map(place), pairs.target.map(place)
    assert list(pairs) == ["source", "target", "mean", "lower", "upper", "inclusion", "evidence"]
    assert len(pairs) == 18 * 17 // 2
    assert pairs.inclusion.is_monotonic_decreasing
    assert (pairs.inclusion == fit.inclusion_[i, j]).all()
    assert (pairs["mean"] == fit.posterior_mean_[j, i]).all()
    assert pairs["mean"].between(pairs.lower, pairs.upper).all()
    assert (fit.adjacency_ == (fit.inclusion_ > 0.5)).all()
    assert (fit.inclusion_[0, 1], fit.posterior_mean_[0, 1], fit.inclusion_[2, 3]) == (0, 0, 1)
    np.testing.assert_array_equal(fit.averaged_model_.couplings, fit.posterior_mean_)


def test_the_averaged_model_keeps_the_prevalence_of_a_duplicated_column():
    X = symptoms(8, 0).sample(1000, seed=0)[:, [*range(8), 0]]
    drawn = BayesianIsing().fit(X).averaged_model_.sample(20_000, seed=0)
    np.testing.assert_allclose(drawn.mean(axis=0), X.mean(axis=0), atol=0.03)


def test_a_pair_is_absent_only_where_the_rows_could_have_shown_it():
    X = np.random.default_rng(1).random((600, 8)) < [*[0.5] * 6, 0.01, 0.01]
    evidence = BayesianIsing().fit(X).pairs_.set_index(["source", "target"]).evidence
    assert evidence[0, 1] == "absent"
    assert evidence[6, 7] == "undecided"


@settings(max_examples=8)
@given(st.integers(0, 1000), st.sampled_from([0, 0.15]))
def test_order_and_coding_do_not_matter(seed, share):
    rng = np.random.default_rng(seed)
    X = hide(symptoms(10, seed).sample(200, seed=seed), share, seed)
    order, signs = rng.permutation(10), rng.choice([-1, 1], 10)
    other = BayesianIsing().fit(rng.permutation((2 * X - 1) * signs)[:, order])
    fit, moved = BayesianIsing().fit(X), np.ix_(order, order)
    np.testing.assert_allclose(other.inclusion_, fit.inclusion_[moved], atol=1e-4)
    expected = (fit.posterior_mean_ * np.outer(signs, signs))[moved]
    np.testing.assert_allclose(other.posterior_mean_, expected, atol=1e-4)


def test_threads_do_not_change_the_result(votes, monkeypatch):
    monkeypatch.setattr(likelihood, "_WORTH_THREADS", 0)
    one, three = (BayesianIsing(n_jobs=k).fit(votes.iloc[:, :6]) for k in (1, 3))
    np.testing.assert_array_equal(one.posterior_mean_, three.posterior_mean_)
    with pytest.raises(ValueError, match="n_jobs"):
        BayesianIsing(n_jobs=0).fit(votes)


@pytest.mark.parametrize("rows", [35, 200])
def test_predicts_unseen_votes_better_than_the_other_learners(votes, rows):
    train, test = votes[:rows], votes[rows:]
    scores = [kind().fit(train).score(test) for kind in (BayesianIsing, StepwiseIsing, ELasso)]
    assert scores[0] > max(scores[1:])


@pytest.mark.parametrize("rows", [40, 400])
def test_columns_that_are_nearly_copies_stay_stable(rows):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (rows + 500, 1)) ^ (rng.random((rows + 500, 30)) < 0.1)
    best = 30 * (special.xlogy(0.1, 0.1) + special.xlogy(0.9, 0.9))
    assert BayesianIsing().fit(X[:rows]).score(X[rows:]) > 1.3 * best


def dummies(rows, sets, levels=5):
    chosen = np.random.default_rng(0).integers(levels, size=(rows, sets))
    return np.eye(levels)[chosen].reshape(rows, -1)


@pytest.mark.parametrize(("rows", "loss"), [(50, 0.3), (1000, 0.01)])
@pytest.mark.parametrize("kind", ["dummies", "fixed sum"])
def test_determined_columns_are_predicted_almost_without_loss(kind, rows, loss):
    ranks = np.random.default_rng(0).random((rows + 300, 12)).argsort(axis=1)
    X = dummies(rows + 300, 4) if kind == "dummies" else ranks < 4
    assert BayesianIsing().fit(X[:rows]).score(X[rows:]) > -loss  # the truth scores 0


@pytest.mark.parametrize("sets", [4, 32])
def test_sets_of_dummies_are_cliques_with_means_inside_their_intervals(sets):
    fit = BayesianIsing().fit(dummies(400, sets))
    np.testing.assert_array_equal(fit.adjacency_, np.kron(np.eye(sets), 1 - np.eye(5)) > 0)
    edges = fit.pairs_.query("inclusion > 0.5")
    assert edges["mean"].between(edges.lower, edges.upper).all()
    assert (edges.upper < -1).all()


def test_order_and_coding_do_not_matter_among_dummies():
    rng, X = np.random.default_rng(0), dummies(200, 3)
    order, signs = rng.permutation(15), rng.choice([-1, 1], 15)
    other = BayesianIsing().fit(((2 * X - 1) * signs)[:, order])
    expected = BayesianIsing().fit(X).posterior_mean_ * np.outer(signs, signs)
    np.testing.assert_allclose(other.posterior_mean_, expected[np.ix_(order, order)], atol=2e-3)


@pytest.mark.parametrize("seed", range(3))
def test_a_fixed_sum_with_slips_gets_the_coupling_of_a_regression_on_that_sum(seed):
    rng = np.random.default_rng(seed)
    X = (rng.random((3000, 20)).argsort(axis=1) < 5) ^ (rng.random((3000, 20)) < 0.01)
    own = LogisticRegression(C=1e6).fit(X[:, 1:].sum(axis=1, keepdims=True), X[:, 0]).coef_.item()
    found = BayesianIsing().fit(X[:600]).posterior_mean_[np.triu_indices(20, 1)]
    assert 4 * found.mean() == pytest.approx(own, rel=0.2)


@pytest.mark.parametrize("seed", range(3))
def test_a_large_set_of_dummies_beside_a_lopsided_one_is_not_taken_for_noise(seed):
    rng = np.random.default_rng(seed)
    roles = rng.choice(10, 1200, p=[0.46, *[0.06] * 9])
    X = np.c_[np.eye(30)[rng.integers(30, size=1200)], np.eye(10)[roles]]
    fit = BayesianIsing().fit(X[:600])
    assert abs(fit.couplings_[:30, 30:]).max() < 0.2 * abs(fit.couplings_[:30, :30]).mean()
    assert fit.score(X[600:]) > -0.2


def test_dummies_with_few_rows_each_are_all_joined():
    X = np.eye(48)[np.random.default_rng(0).permutation(816)[:408] % 48]
    assert BayesianIsing().fit(X).adjacency_.sum() == 48 * 47


def test_a_constant_column_keeps_half_a_row_of_its_other_value():
    X = np.c_[np.zeros(48, int), np.random.default_rng(0).integers(2, size=(48, 3))]
    chance = special.expit(2 * BayesianIsing().fit(X).averaged_model_.fields[0])
    assert chance == pytest.approx(0.5 / 49, rel=0.05)


def powers(X, allowed=True):
    rows = likelihood.Likelihood(encode(X), np.empty((0, len(X))), None)
    allowed = ~np.eye(rows.n, dtype=bool) & allowed
    return determined.determination(rows, *covariance_and_similarity(rows), allowed)[0]


@pytest.mark.parametrize("rows", [15, 40, 300])
def test_the_power_rises_only_where_allowed_partners_determine_a_column(rows):
    X = np.c_[dummies(rows, 1, 3), np.random.default_rng(1).integers(2, size=(rows, 17))]
    allowed = np.ones((20, 20), bool)
    allowed[0, 1] = allowed[1, 0] = False
    power = powers(X, allowed)
    assert power[2] == pytest.approx(1, abs=0.02)
    assert (np.delete(power, 2) == 0.5).all()


def test_repeats_of_the_empty_row_do_not_make_a_fit_through_the_others_exact():
    X = np.r_[np.random.default_rng(0).integers(2, size=(18, 20)), np.zeros((30, 20), int)]
    assert powers(X).max() < 0.55  # an exact fit would give 1


def test_a_rule_among_rare_columns_may_be_chance():
    X = np.c_[np.zeros((60, 3), int), np.random.default_rng(0).integers(2, size=(60, 17))]
    X[:4, 0] = X[:2, 1] = X[2:4, 2] = 1
    assert (powers(X) == 0.5).all()


@pytest.mark.parametrize("length", [6, 8])
@pytest.mark.parametrize("seed", range(4))
def test_a_long_rule_among_rare_columns_pays_for_the_choice_of_its_columns(length, seed):
    """Each column of a ring shares rows with the next, so their alternating sum is 0."""
    X = np.random.default_rng(seed).random((36, 30)) < 0.06
    links = np.eye(length, dtype=bool) | np.roll(np.eye(length, dtype=bool), 1, axis=1)
    X[:, :length] = False
    X[: length + 1, :length] = np.r_[links, links[:1]]
    assert not BayesianIsing().fit(X).adjacency_.any()


def test_errors_on_rows_left_out_are_those_of_refitting_without_each_row():
    X = np.random.default_rng(0).integers(2, size=(25, 4)) * 2 - 1  # some rows repeat
    rows = likelihood.Likelihood(encode(X), np.empty((0, 25)), None)
    root = np.linalg.cholesky(np.linalg.inv(np.cov(X.T, bias=True)))
    found = determined._left_out_errors(rows, np.arange(4), root, np.arange(4) == 0)
    predicted = cross_val_predict(LinearRegression(), X[:, 1:], X[:, 0], cv=25)
    assert found == pytest.approx([np.mean((predicted - X[:, 0]) ** 2)], rel=1e-4)


def test_the_chosen_edges_keep_the_spread_of_the_sum_score():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 1)) * 2 + rng.logistic(size=(300, 14)) > 0.5
    drawn = BayesianIsing().fit(X).model_.sample(4000, seed=0)
    assert drawn.sum(axis=1).var() == pytest.approx(X.sum(axis=1).var(), rel=0.2)


def test_flt3_and_npm1_rank_near_the_top(reference):
    top = BayesianIsing().fit(read_table(reference / "tables/tcga_laml.csv")).pairs_[:5]
    assert {"FLT3", "NPM1"} in [{a, b} for a, b in zip(top.source, top.target, strict=True)]


def test_a_wide_table_is_screened_and_lists_no_negligible_pair():
    truth = make_model("torus", 169, coupling=0.4, seed=0)
    X, edges = truth.sample(1000, sweeps=60, seed=0), truth.couplings != 0
    banned, wanted = np.argwhere(edges)[0], np.argwhere(np.triu(~edges, 1))[0]
    fit = BayesianIsing(forbidden=[banned], required=[wanted]).fit(hide(X, 0.02))
    assert f1(fit.adjacency_, edges) > 0.99
    assert (fit.inclusion_[*banned], fit.inclusion_[*wanted]) == (0, 1)
    assert (fit.inclusion_ == fit.inclusion_.T).all()
    assert 338 <= len(fit.pairs_) == fit.averaged_model_.sparse_couplings.nnz / 2 < 1000


def test_screening_agrees_with_the_fit_of_all_pairs(monkeypatch):
    X = make_model("scale-free", 40, coupling=0.3, seed=0).sample(600, seed=0)
    whole = BayesianIsing().fit(X)
    monkeypatch.setattr(inference, "ALL_PAIRS_UP_TO", 10)
    screened = BayesianIsing().fit(X)
    assert f1(screened.adjacency_, whole.adjacency_) > 0.97
    assert abs(screened.inclusion_ - whole.inclusion_).mean() < 0.01


def test_a_wide_table_of_noise_has_a_model():
    X = np.random.default_rng(0).random((60, 160)) < 0.5
    fit = BayesianIsing().fit(X)
    assert fit.adjacency_.sum() <= 2
    assert fit.score(X) == pytest.approx(-160 * np.log(2), rel=0.03)


def test_many_missing_cells_invent_few_edges():
    truth = make_model("grid", 25, coupling=0.45, signs="positive", seed=0)
    fit = BayesianIsing().fit(hide(truth.sample(1500, seed=0), 0.4))
    assert f1(fit.adjacency_, truth.couplings != 0) > 0.95
    assert fit.posterior_mean_[truth.couplings != 0].mean() == pytest.approx(0.45, abs=0.04)


def test_skip_logic_leaves_the_couplings_unbiased():
    chain = 0.5 * np.eye(4, k=1)
    X = IsingModel(chain + chain.T, [-0.3, 0, 0, 0]).sample(20_000, seed=0).astype(float)
    X[(X[:, 0] == 0) & (np.arange(len(X)) % 10 > 0), 1:3] = np.nan
    np.testing.assert_allclose(BayesianIsing().fit(X).posterior_mean_, chain + chain.T, atol=0.04)


def test_min_sum_removes_the_edges_that_selection_makes():
    chain = 0.3 * np.eye(8, k=1)
    X = IsingModel(chain + chain.T).sample(8000, seed=0)
    X = X[X.sum(axis=1) >= 4]
    assert (BayesianIsing(min_sum=0).fit(X).couplings_ < 0).sum() > 10
    fit = BayesianIsing(min_sum=4).fit(X)
    np.testing.assert_allclose(fit.couplings_, chain + chain.T, atol=0.07)
    np.testing.assert_allclose(fit.averaged_model_.fields, 0, atol=0.15)


def test_expectations_of_missing_cells_are_exact_on_a_short_chain():
    pairs = Pairs(np.arange(3), np.arange(1, 4), 4, 1)
    couplings, fields = np.array([0.7, -0.5, 0.4]), np.array([0.1, -0.3, 0.2, 0.0])
    gaps = Gaps(np.array([[1, 0, 0, 0]], np.int8), np.zeros(4), np.ones((1, 1)), np.ones(1))
    gaps.update(pairs, pairs.coefficients(fields[:, None], couplings))
    model = IsingModel(np.diag(couplings, 1) + np.diag(couplings, -1), fields)
    exact = 2 * model.conditional_probabilities([[1, np.nan, np.nan, np.nan]])[0, 1:] - 1
    np.testing.assert_allclose(gaps.expected[1:, 0], exact, atol=1e-6)


def test_a_fit_repeats_to_the_last_bit_wherever_its_arrays_lie():
    rng, clutter, found = np.random.default_rng(0), [], set()
    X = rng.normal(size=(300, 1)) + rng.normal(size=(300, 18)) > 0
    for _ in range(10):
        clutter = [*clutter, *map(np.empty, rng.integers(1, 400, 30))][::2]
        found.add(BayesianIsing().fit(X).posterior_mean_.tobytes())
    assert len(found) == 1


def test_the_compiled_solver_agrees_with_numpy():
    rng = np.random.default_rng(0)
    root, ridge, slope = rng.normal(size=(9, 5)), rng.random(9) + 0.1, rng.normal(size=9)
    step, variance = np.empty((2, 9))
    layout = np.array([0, 9]), np.arange(9), np.array([0, 81])
    kernels.solve(np.arange(1), layout, (root @ root.T).ravel(), ridge, slope, step, variance)
    inverse = np.linalg.inv(root @ root.T + np.diag(ridge))
    np.testing.assert_allclose([step, variance], [inverse @ slope, inverse.diagonal()])
