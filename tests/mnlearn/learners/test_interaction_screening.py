import numpy as np
import pytest

from mnlearn import InteractionScreening
from tests.mnlearn.nodewise import chain, correlated


def test_agrees_with_cvxpy_on_the_screening_objective():
    cp = pytest.importorskip("cvxpy")
    X = correlated(200, 6)
    fit, spins = InteractionScreening(0.05).fit(X), 2 * X - 1
    assert 0 < np.count_nonzero(fit.coef_) < 30
    for i in (0, 3, 5):
        theta, field = cp.Variable(5), cp.Variable()
        margins = cp.multiply(spins[:, i], np.delete(spins, i, axis=1) @ theta + field)
        cp.Problem(cp.Minimize(cp.mean(cp.exp(-margins)) + 0.05 * cp.norm1(theta))).solve()
        np.testing.assert_allclose(np.delete(fit.coef_[i], i), theta.value, atol=1e-3)
        assert fit.intercept_[i] == pytest.approx(field.value, abs=1e-3)


def test_the_coefficients_estimate_the_couplings():
    X, truth = chain(20_000, 5)
    fit = InteractionScreening(1e-3).fit(X)
    np.testing.assert_allclose(fit.coef_, np.arctanh(0.5) * truth, atol=0.03)


def test_the_defaults_recover_a_chain():
    X, truth = chain(1500, 20)
    found = InteractionScreening().fit(X).adjacency_
    assert found[truth].all()
    assert np.triu(found & ~truth).sum() <= 1  # a false discovery rate of 8 % is allowed


def test_the_defaults_find_nothing_in_noise():
    assert not InteractionScreening().fit(correlated(1000, 40, strength=0)).adjacency_.any()


def test_the_defaults_beat_isingfit_on_known_models(reference):
    scores = []
    for family in ("glass", "cold", "ferro", "regular", "hubs", "symptoms"):
        stored = np.load(reference / f"recovery/{family}.npz")
        found, true = InteractionScreening().fit(stored["samples"]).adjacency_, stored["couplings"]
        scores.append(2 * found[true != 0].sum() / (found.sum() + np.count_nonzero(true)))
    assert np.mean(scores) > 0.98  # IsingFit has 0.94


def test_a_numeric_threshold_cuts_the_mean_of_the_two_directions():
    fit = InteractionScreening(0.01, threshold=0.15).fit(correlated(400, 8, strength=2))
    mean = abs(fit.coef_ + fit.coef_.T) / 2
    assert 0 < fit.adjacency_.sum() < np.count_nonzero(mean)
    np.testing.assert_array_equal(fit.adjacency_, mean > 0.15)


@pytest.mark.parametrize("settings", [{"alpha": "cv"}, {"threshold": -0.1}], ids=str)
def test_a_bad_parameter_is_named(settings):
    with pytest.raises(ValueError, match=f"{next(iter(settings))} must be"):
        InteractionScreening(**settings).fit(correlated(20, 3))
