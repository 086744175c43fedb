import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from mnlearn import L1Neighborhood
from tests.mnlearn.nodewise import chain, correlated, violations

pytestmark = pytest.mark.filterwarnings(
    "ignore::mnlearn.DataWarning", "error::sklearn.exceptions.ConvergenceWarning"
)


def test_the_default_is_the_papers_lambda_on_the_logistic_weights():
    X = chain(400, 8)[0]
    alpha, spins = np.sqrt(np.log(8) / 400), 2 * X - 1
    plain = LogisticRegression(
        l1_ratio=1, C=1 / (400 * alpha), solver="saga", tol=1e-8, random_state=0
    )
    plain.fit(spins[:, :-1], X[:, -1])
    fit = L1Neighborhood().fit(X)
    assert plain.coef_.any()
    np.testing.assert_allclose(fit.alpha_, alpha)
    np.testing.assert_allclose(fit.coef_[-1, :-1], plain.coef_[0], atol=1e-5)
    np.testing.assert_allclose(fit.intercept_[-1], plain.intercept_[0], atol=1e-5)


def test_or_takes_either_ends_word_and_and_needs_both():
    X = correlated(200, 15)
    either, both = (L1Neighborhood(0.05, rule).fit(X) for rule in ("or", "and"))
    chosen = either.coef_ != 0
    assert (chosen != chosen.T).any()
    np.testing.assert_array_equal(either.adjacency_, chosen | chosen.T)
    np.testing.assert_array_equal(both.adjacency_, chosen & chosen.T)


def test_the_reduced_form_fixes_earlier_weights_and_optimises_later_ones():
    X = correlated(300, 10)
    fit = L1Neighborhood(0.02, reduced=True).fit(X)
    np.testing.assert_array_equal(fit.coef_, fit.coef_.T)
    assert np.triu(violations(fit, X)).max() < 1e-8


@pytest.mark.parametrize("reduced", [False, True])
@pytest.mark.parametrize("alpha", ["theory", "ebic", "cv"])
def test_each_way_to_choose_alpha_recovers_a_chain(alpha, reduced):
    X, truth = chain(1000, 6)
    fit = L1Neighborhood(alpha, "and", reduced=reduced).fit(X)
    assert fit.adjacency_[truth].all()
    assert (fit.adjacency_ & ~truth).sum() <= (0 if alpha == "ebic" else 4)
    assert np.triu(violations(fit, X)).max() < 1e-6


@pytest.mark.parametrize("alpha", ["ebic", "cv"])
def test_tuned_penalties_leave_noise_almost_empty(alpha):
    X = correlated(500, 20, strength=0)
    assert L1Neighborhood(alpha).fit(X).adjacency_.sum() <= 2


@pytest.mark.parametrize("alpha", ["ebic", "cv"])
def test_tuning_treats_weights_as_repeated_rows_in_any_order(alpha):
    X, rng = correlated(120, 6), np.random.default_rng(0)
    counts = rng.integers(1, 4, 120)
    weighted = L1Neighborhood(alpha).fit(X, sample_weight=counts)
    repeated = L1Neighborhood(alpha).fit(rng.permutation(X.repeat(counts, axis=0)))
    assert weighted.coef_.any()
    np.testing.assert_allclose(weighted.coef_, repeated.coef_, atol=1e-5)


def test_the_folds_follow_random_state():
    X = correlated(150, 8)
    first, again, other = (L1Neighborhood("cv", random_state=s).fit(X).alpha_ for s in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


def test_required_edges_are_unpenalised_and_forbidden_ones_absent():
    X, _ = chain(500, 5)
    fit = L1Neighborhood(required=[(0, 4)], forbidden=[(1, 2)]).fit(X)
    factor = np.ones((5, 5))
    factor[[0, 4], [4, 0]], factor[[1, 2], [2, 1]] = 0, 1e9
    assert fit.coef_[1, 2] == fit.coef_[2, 1] == 0
    assert violations(fit, X, factor=factor).max() < 1e-8


@pytest.mark.parametrize("rule", ["or", "and"])
@pytest.mark.parametrize("settings", [{"alpha": 0.08}, {"alpha": "ebic"}, {"reduced": True}])
def test_a_copy_takes_the_weight_but_not_the_edges_of_its_original(rule, settings):
    X, truth = chain(1000, 5)
    fit = L1Neighborhood(rule=rule, **settings).fit(np.c_[X, 1 - X[:, 2]])
    assert fit.coef_[2, 5] < -1
    assert fit.adjacency_[:5, :5][truth].all()
    assert np.flatnonzero(fit.adjacency_[5]).tolist() == [2]


@pytest.mark.parametrize(
    "settings",
    [
        {"alpha": -1},
        {"alpha": np.nan},
        {"alpha": "bic"},
        {"alpha": None},
        {"alpha": True},
        {"rule": "xor"},
        {"solver": "lbfgs"},
        {"reduced": "no"},
        {"n_jobs": 0},
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(settings):
    with pytest.raises(ValueError, match="{0} must be|unknown {0}".format(*settings)):
        L1Neighborhood(**settings).fit(correlated(20, 3))
