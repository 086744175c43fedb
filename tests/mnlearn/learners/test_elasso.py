import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from mnlearn import ELasso
from tests.mnlearn.nodewise import chain, correlated

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", ["adhd", "house_votes84", "nltcs", "senate109_absent0", "hiv_p7"])
def test_reproduces_isingfit(reference, name):
    def read(part):
        return pd.read_csv(reference / f"isingfit/{name}.{part}.csv")

    X = pd.read_csv(reference / "tables/nltcs_train.csv") if name == "nltcs" else read("input")
    fit, lambdas = ELasso().fit(X), read("lambdas")["lambda"]
    np.testing.assert_array_equal(fit.adjacency_, read("weights") != 0)
    np.testing.assert_allclose(fit.weights_, read("weights"), atol=1e-3)
    np.testing.assert_allclose(fit.thresholds_, read("thresholds")["threshold"], atol=1e-3)
    real = lambdas < 1e35  # glmnet leaves a placeholder where a path has a single point
    np.testing.assert_allclose(fit.lambdas_[real], lambdas[real], rtol=1e-4)


@pytest.mark.parametrize(("exact", "tolerance"), [(True, 1e-4), (False, 5e-3)])
def test_results_are_those_of_lassos_on_standardised_bits(exact, tolerance):
    X = correlated(300, 5, strength=1.5)
    fit, weights = ELasso(rule="or", exact=exact).fit(X), np.zeros((5, 5))
    for i, penalty in enumerate(fit.lambdas_):
        others = np.delete(X, i, axis=1)
        mean, spread = others.mean(axis=0), others.std(axis=0)
        plain = LogisticRegression(
            l1_ratio=1, C=1 / (300 * penalty), solver="liblinear", tol=1e-9, intercept_scaling=1e4
        ).fit((others - mean) / spread, X[:, i])
        beta = plain.coef_[0] / spread
        weights[i] = np.insert(beta, i, 0)
        assert fit.thresholds_[i] == pytest.approx(plain.intercept_[0] - beta @ mean, abs=tolerance)
    assert weights.any()
    np.testing.assert_allclose(fit.weights_, (weights + weights.T) / 2, atol=tolerance)


def test_the_model_has_the_weights_in_spin_coding():
    fit = ELasso().fit(chain(400, 5)[0])
    assert fit.weights_.any()
    np.testing.assert_allclose(fit.model_.to_binary()[0], fit.weights_)


def test_a_larger_gamma_or_the_and_rule_keeps_fewer_edges():
    X = correlated(200, 12)
    settings = [(0, "or"), (0, "and"), (2, "and")]
    loose, middle, strict = (ELasso(*pair).fit(X).adjacency_.sum() for pair in settings)
    assert loose > middle > strict


def test_columns_left_out_change_nothing_and_have_thresholds_of_the_right_sign():
    X, _ = chain(300, 4)
    plain = ELasso().fit(X)
    fit = ELasso().fit(np.c_[X, np.zeros(300), np.ones(300), np.arange(300) == 7, X[:, 1]])
    np.testing.assert_allclose(fit.weights_[:4, :4], plain.weights_, atol=1e-6)
    assert np.sign(fit.thresholds_[4:7]).tolist() == [-1, 1, -1]
    assert np.isfinite(fit.thresholds_).all()


def test_warns_where_glmnet_fails_and_exact_finds_the_edge():
    X = np.c_[np.zeros((3000, 2)), correlated(3000, 2, strength=0)]
    X[:10, 0] = X[2:12, 1] = 1
    with pytest.warns(ConvergenceWarning, match=r"for 0, 1; .* exact=True"):
        assert not ELasso().fit(X).adjacency_[0, 1]
    assert ELasso(exact=True).fit(X).adjacency_[0, 1]


@pytest.mark.parametrize("settings", [{"gamma": -1}, {"gamma": "big"}, {"rule": True}], ids=str)
def test_a_bad_parameter_is_named(settings):
    with pytest.raises(ValueError, match="{0} must be|unknown {0}".format(*settings)):
        ELasso(**settings).fit(correlated(20, 3))
