"""The default learner on ordered, continuous and mixed columns."""

import itertools

import numpy as np
import pytest
from scipy import sparse, special

from mnlearn import BayesianIsing, IsingModel
from mnlearn.data import BinaryData, DataWarning
from mnlearn.learners.base import NetworkLearner
from mnlearn.learners.bayesian import inference, ordered
from mnlearn.learners.bayesian.pairs import Pairs
from mnlearn.learners.names import make_learner

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.data.DataWarning")
SIZES = (5, 2, 7, 3, 5, 4)
CHAIN = np.diag([1.2, -1.0, 1.5, 1.0, 1.4], 1) + np.diag([1.2, -1.0, 1.5, 1.0, 1.4], -1)


def coded(X, sizes=SIZES, weights=None):
    spins = np.ascontiguousarray(np.nan_to_num(2.0 * X - 1), np.int8)
    levels = tuple(tuple(range(size)) for size in sizes)
    return BinaryData(spins, tuple(range(len(sizes))), weights, levels)


def states(couplings=CHAIN, sizes=SIZES):
    """Return every row of codes, and its probability."""
    X = np.array(list(itertools.product(*map(range, sizes))))
    S = 2 * X / (np.array(sizes) - 1) - 1
    energy = ((S @ couplings) * S).sum(axis=1) / 2 + (0.3 * S - S**2).sum(axis=1)
    return X.astype(float), special.softmax(energy + 0.4 * (X == 1).sum(axis=1))


def draw(m, seed=0, couplings=CHAIN):
    X, p = states(couplings)
    return X[np.random.default_rng(seed).choice(len(X), m, p=p)]


def test_the_derivatives_are_those_of_the_log_likelihood_written_out():
    rng = np.random.default_rng(0)
    data = coded(draw(300), weights=rng.integers(1, 4, 300).astype(float))
    rows = ordered.OrderedLikelihood(data, rng.normal(size=(1, 300)), None)
    pairs = Pairs(*np.triu_indices(6, 1), 6, len(rows.ridge))
    theta, widths = 0.2 * rng.normal(size=len(pairs.owner)), np.diff(pairs.starts)
    layout = pairs.starts, pairs.partner, np.r_[0, np.cumsum(widths**2)]
    information = np.empty(layout[2][-1])
    rows.expect_gaps(pairs, theta)
    gradient = rows.differentiate(layout, theta, np.ones(6, bool), information)
    for node, size in enumerate(SIZES):
        own, z = slice(*pairs.starts[node : node + 2]), rows.scores[node, :size]
        partners = pairs.partner[own][len(rows.ridge) :]
        others = np.array([rows.scores[j, rows.columns[j]] for j in partners])
        shapes = rows.shapes[node, :, None, :size].repeat(300, axis=1)
        features = np.concatenate([rows.terms[..., None] * z, shapes, others[..., None] * z])
        p = special.softmax(np.tensordot(theta[own], features, 1), axis=1)
        features -= (features * p).sum(axis=2, keepdims=True)
        slope = features[:, np.arange(300), rows.columns[node]] @ rows.weights
        curvature = np.einsum("arl,brl,rl,r->ab", features, features, p, rows.weights)
        np.testing.assert_allclose(gradient[own], slope, atol=5e-3)
        found = information[layout[2][node] : layout[2][node + 1]]
        np.testing.assert_allclose(found, curvature.ravel(), rtol=1e-3, atol=0.1)


@pytest.mark.parametrize("gaps", ["none", "at random", "skip logic"])
def test_the_whole_population_gives_back_its_couplings(gaps):
    X, p = states()
    if gaps == "skip logic":
        X[X[:, 3] == 0, 4:] = np.nan
    if gaps == "at random":
        masks = np.array([[0] * 6, [1, 1, 0, 0, 0, 0], [0, 0, 1, 1, 1, 0], [0, 1, 0, 0, 1, 0]])
        X, p = np.vstack([np.where(mask, np.nan, X) for mask in masks]), np.tile(p, 4) / 4
    fit = BayesianIsing().fit(coded(X, weights=1e5 * p), weights_are="counts")
    np.testing.assert_allclose(fit.posterior_mean_, CHAIN, atol=0.02)
    assert (
        (fit.pairs_.lower <= fit.pairs_["mean"]) & (fit.pairs_["mean"] <= fit.pairs_.upper)
    ).all()


def test_the_fields_are_the_populations_given_its_couplings():
    X, p = states()
    rows = ordered.OrderedLikelihood(coded(X, weights=1e6 * p), np.empty((0, len(X))), None)
    for found, size in zip(rows.fit_fields(sparse.csr_array(CHAIN))[0], SIZES, strict=True):
        s = np.linspace(-1, 1, size)
        true = 0.3 * s - s**2 + 0.4 * (np.arange(size) == 1)
        np.testing.assert_allclose(found, true - true.mean(), atol=2e-3)


@pytest.mark.parametrize("seed", range(3))
def test_order_reversal_counts_and_the_size_of_the_parts_do_not_matter(seed, monkeypatch):
    rng, X = np.random.default_rng(seed), draw(200, seed)
    X[rng.random(X.shape) < 0.05] = np.nan
    counts, order, turned = rng.integers(1, 3, 200), rng.permutation(6), rng.random(6) < 0.5
    learner, signs = BayesianIsing(rows="independent"), 1 - 2 * turned
    expected = learner.fit(coded(X.repeat(counts, axis=0))).posterior_mean_ * np.outer(signs, signs)
    monkeypatch.setattr(ordered, "_HELD", 200)
    other = np.where(turned, np.array(SIZES) - 1 - X, X)[:, order]
    found = learner.fit(coded(other, np.array(SIZES)[order], 1.0 * counts)).posterior_mean_
    np.testing.assert_allclose(found, expected[np.ix_(order, order)], atol=0.01)


def test_constant_empty_rare_and_copied_columns_and_absent_levels_leave_the_chain():
    X = draw(800)
    X[X[:, 4] == 2, 4] = 1
    extra = np.c_[np.ones(800), np.full(800, np.nan), 2 * (np.arange(800) == 0), 6 - X[:, 2]]
    with pytest.warns(DataWarning, match="duplicate columns"):
        fit = BayesianIsing().fit(coded(np.c_[X, extra], (*SIZES, 3, 4, 3, 7)))
    expected = np.pad(CHAIN != 0, (0, 4))
    expected[2, 9] = expected[9, 2] = True
    assert (fit.adjacency_ == expected).all()
    unseen = np.c_[draw(200, 1), np.zeros((200, 4))]
    unseen[:, 9] = 6 - unseen[:, 2]
    assert -40 < fit.score(unseen) < 0
    chances = fit.averaged_model_.conditional_probabilities(unseen)
    assert (chances[np.arange(200), 9, unseen[:, 9].astype(int)] > 0.99).all()
    shares = fit.averaged_model_.marginals().to_numpy()[2]
    np.testing.assert_allclose(shares, np.bincount(X[:, 2].astype(int)) / 800, atol=0.03)


@pytest.mark.parametrize(
    ("correlation", "cuts"),
    [(0.99, None), (0.95, [-1.2, -0.4, 0.4, 1.2]), (0.85, [0, 0.6, 1.1, 1.7]), (0.8, [-0.5, 0.7])],
)
def test_rounding_makes_no_edges_in_a_chain_of_numbers_and_items(correlation, cuts):
    rng, apart = np.random.default_rng(0), abs(np.subtract.outer(range(8), range(8)))
    hidden = rng.multivariate_normal(np.zeros(8), correlation**apart, 1500, method="cholesky")
    X = np.exp(hidden)
    if cuts:
        X[:, 1::2] = np.digitize(hidden[:, 1::2], cuts)
    X[rng.random(X.shape) < 0.05] = np.nan
    pairs = BayesianIsing().fit(X).pairs_
    assert ((pairs.evidence == "present") == (pairs.target - pairs.source == 1)).all()
    assert pairs["mean"].between(pairs.lower, pairs.upper).all()


def test_an_edge_beside_a_coarse_item_is_kept():
    partial = np.array([[0, 0.45, 0.3], [0.45, 0, 0.45], [0.3, 0.45, 0]])
    rng = np.random.default_rng(0)
    X = rng.multivariate_normal(np.zeros(3), np.linalg.inv(np.eye(3) - partial), 1000)
    X[:, 1] = np.digitize(X[:, 1] / X[:, 1].std(), [-1.2, -0.4, 0.4, 1.2])
    assert (BayesianIsing().fit(X).pairs_.evidence == "present").all()


def test_required_and_forbidden_edges():
    fit = BayesianIsing(required=[(0, 5)], forbidden=[(0, 1)]).fit(coded(draw(500)))
    assert fit.inclusion_[0, 5] == 1
    assert fit.posterior_mean_[0, 1] == fit.inclusion_[0, 1] == 0


def test_a_covariate_explains_the_edges_away_and_its_effect_is_on_the_scores():
    rng = np.random.default_rng(0)
    age = rng.normal(size=2000)
    logits = 1.2 * age[:, None, None] * np.linspace(-1, 1, 5) + rng.gumbel(size=(2000, 4, 5))
    data = coded(logits.argmax(axis=2), [5] * 4)
    assert BayesianIsing().fit(data).adjacency_.sum() == 12
    fit = BayesianIsing().fit(data, covariates={"age": age})
    assert not fit.adjacency_.any()
    np.testing.assert_allclose(fit.covariate_effects_["age"], 1.2, atol=0.15)


def test_series_and_clusters_make_no_edges_and_a_sort_is_no_series():
    rng = np.random.default_rng(0)
    waves = rng.normal(size=(600, 8))
    for t in range(1, 600):
        waves[t] = 0.93 * waves[t - 1] + 0.37 * waves[t]
    series = coded(np.digitize(waves, [-1, -0.3, 0.3, 1]), [5] * 8)
    assert BayesianIsing(rows="independent").fit(series).adjacency_.any()
    assert not BayesianIsing().fit(series).adjacency_.any()
    people = rng.permutation(np.arange(600) % 40)
    visits = rng.normal(size=(40, 8))[people] + 0.5 * rng.normal(size=(600, 8))
    panel = coded(np.digitize(visits, [-1, -0.3, 0.3, 1]), [5] * 8)
    assert BayesianIsing().fit(panel).adjacency_.any()
    assert not BayesianIsing().fit(panel, clusters=people).adjacency_.any()
    X = draw(600, couplings=abs(CHAIN))
    X[rng.random(X.shape) < 0.03] = np.nan
    for order in np.argsort(np.nansum(X, axis=1)), np.lexsort(X.T):
        assert BayesianIsing().fit(coded(X[order])).evidence_.inflation == 1


def test_screening_finds_the_same_edges(monkeypatch):
    X = np.hstack([draw(1000, seed) for seed in range(4)])
    X[np.random.default_rng(0).random(X.shape) < 0.05] = np.nan
    monkeypatch.setattr(inference, "ALL_PAIRS_UP_TO", 10)
    fit = BayesianIsing().fit(coded(X, SIZES * 4))
    assert ((fit.inclusion_ > 0.9) == (np.kron(np.eye(4), CHAIN) != 0)).all()


def test_dummies_beside_ordered_columns_predict_one_another():
    dummies = np.eye(3)[np.random.default_rng(0).integers(3, size=400)]
    X = np.c_[draw(400), dummies]
    model = BayesianIsing().fit(coded(X, (*SIZES, 2, 2, 2))).averaged_model_
    assert abs(model.conditional_probabilities(X)[:, 6:, 1] - dummies).max() < 0.02


def test_the_model_has_the_tables_levels_and_scores_nearly_as_the_truth():
    X, held_out = draw(1500), draw(500, 1)
    fit = BayesianIsing().fit(coded(X))
    shares = [np.bincount(column, minlength=7) / 1500 for column in X.T.astype(int)]
    np.testing.assert_allclose(fit.model_.marginals(), shares, atol=0.01)
    scores = [np.linspace(-1, 1, size) for size in SIZES]
    truth = IsingModel(CHAIN, [0.3 * s - s**2 + 0.4 * (np.arange(len(s)) == 1) for s in scores])
    assert fit.score(held_out) == pytest.approx(truth.pseudo_log_likelihood(held_out), abs=0.05)


def test_a_selection_on_the_sum_is_found_and_corrected_for():
    X = draw(4000)
    least = int(np.median(X.sum(axis=1)))
    data = coded(X[X.sum(axis=1) >= least])
    fit, plain = BayesianIsing().fit(data), BayesianIsing(min_sum=0).fit(data)
    assert fit.evidence_.min_sum == least
    np.testing.assert_array_equal(fit.inclusion_ >= 0.9, CHAIN != 0)
    assert (plain.inclusion_[CHAIN == 0] >= 0.9).any()


class Own(NetworkLearner):
    def _learn(self, data, constraints):
        return constraints.allowed


@pytest.mark.parametrize("learner", [Own(), *map(make_learner, ["stepwise", "elasso", "l1"])])
def test_methods_for_binary_data_refuse(learner):
    with pytest.raises(ValueError, match=r"values: 0, 2, 3, 4, 5\. .*BayesianIsing.*--binarize"):
        learner.fit(coded(draw(50)))


@pytest.mark.parametrize("answered", [5, 30, 100])
@pytest.mark.parametrize("columns", [1, 4])
def test_questions_that_few_people_answered_make_no_edges(answered, columns):
    rng = np.random.default_rng(0)
    X = rng.integers(5, size=(1000, 12)).astype(float)
    X[:, -1] = np.where(rng.random(1000) < 0.4, X[:, -2], X[:, -1])
    X[rng.permutation(1000)[answered:], :columns] = np.nan
    assert np.argwhere(np.triu(BayesianIsing().fit(X).adjacency_)).tolist() == [[10, 11]]
