"""Learners on tables with missing cells, selected rows or weights, and at their limits."""

import warnings

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, KFold

from mnlearn import DataWarning, ELasso, InteractionScreening, L1Neighborhood, StepwiseIsing
from mnlearn.benchmark.families import make_model
from mnlearn.learners.names import LEARNERS, make_learner
from mnlearn.model import calibration
from mnlearn.model.refit import enumerated
from tests.mnlearn.nodewise import chain, correlated
from tests.mnlearn.oracles import enumerate_states

pytestmark = pytest.mark.filterwarnings("ignore:.*are missing:mnlearn.DataWarning")

CHAIN = make_model("chain", 9, coupling=0.3, signs="positive", shuffle=False, seed=0)
POPULATION = CHAIN.sample(12_000, seed=0)
SELECTED = POPULATION[POPULATION.sum(axis=1) >= 5]


def prevalences(model):
    bits, chances = enumerate_states(model)
    return chances @ bits


def screened(m=6000):
    """Return a ring's rows, and the same with four columns asked only after a positive screen."""
    rows = make_model("chain", 6, coupling=0.5, signs="positive", shuffle=False).sample(m, seed=0)
    asked = rows.astype(float)
    asked[np.ix_(rows[:, 2] + rows[:, 3] == 0, [0, 1, 4, 5])] = np.nan
    assert abs(np.nanmean(asked, axis=0) - rows.mean(axis=0)).max() > 0.08
    return rows, asked


@pytest.mark.parametrize("name", LEARNERS)
def test_the_model_has_the_prevalences_that_skip_logic_hides(name):
    rows, asked = screened()
    model = make_learner(name).fit(asked).model_
    np.testing.assert_allclose(prevalences(model), rows.mean(axis=0), atol=0.02)


def test_so_it_has_in_a_part_too_large_to_list(monkeypatch):
    monkeypatch.setattr(enumerated, "LIMIT", 1)
    rows, asked = screened()
    model = StepwiseIsing().fit(asked).model_
    np.testing.assert_allclose(prevalences(model), rows.mean(axis=0), atol=0.02)


@pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")
def test_a_mirrored_column_follows_its_original_under_skip_logic():
    _, asked = screened()
    shares = prevalences(StepwiseIsing().fit(np.c_[asked, 1 - asked[:, 1]]).model_)
    assert shares[1] + shares[6] == pytest.approx(1, abs=1e-4)
    assert shares[1] == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("learner", [ELasso, L1Neighborhood, InteractionScreening])
def test_missing_cells_add_no_false_edges(learner):
    added = 0  # with the columns' means for the missing cells, dozens
    for seed in range(3):
        X, truth = chain(2000, 24, seed, flip=0.15)
        holed = np.where(np.random.default_rng(10 + seed).random(X.shape) < 0.3, np.nan, X)
        complete, partial = (learner().fit(table).adjacency_ for table in (X, holed))
        assert partial[truth].all()
        added += (partial.sum() - complete.sum()) // 2
    assert added <= 3


def test_selected_rows_give_a_warning_that_names_the_remedy():
    with pytest.warns(DataWarning, match="min_sum=5"):
        assert (ELasso().fit(SELECTED).couplings_ < 0).any()


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
@pytest.mark.parametrize("m", [30, 300, 30_000])
def test_unselected_rows_give_no_such_warning(share, m):
    with warnings.catch_warnings(record=True, action="always") as caught:
        for n in (4, 12, 30):
            make_learner("chow-liu").fit(np.random.default_rng(n).random((m, n)) < share)
    assert not [warning for warning in caught if "min_sum" in str(warning.message)]


@pytest.mark.filterwarnings("error")
def test_min_sum_recovers_the_populations_edges_and_prevalences():
    fit = ELasso(min_sum=5).fit(SELECTED)
    np.testing.assert_array_equal(fit.adjacency_, CHAIN.couplings != 0)
    assert SELECTED.mean() > 0.65
    assert prevalences(fit.model_).mean() == pytest.approx(0.5, abs=0.05)


@pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")
def test_min_sum_regresses_each_node_on_the_rows_that_the_others_keep():
    X = correlated(900, 6, strength=1.5)
    X = X[X.sum(axis=1) >= 2]
    fit = ELasso(min_sum=2, exact=True).fit(X)
    for i in range(6):
        alone = ELasso(exact=True).fit(X[X.sum(axis=1) - X[:, i] >= 2])
        assert fit.lambdas_[i] == pytest.approx(alone.lambdas_[i], rel=1e-4)
        assert fit.thresholds_[i] == pytest.approx(alone.thresholds_[i], abs=1e-4)


@pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")
@pytest.mark.parametrize("least", [5, 8])
def test_min_sum_copes_with_missing_cells_and_with_few_rows(least):
    X = POPULATION[POPULATION.sum(axis=1) >= least][:400].astype(float)
    X[np.random.default_rng(0).random(X.shape) < 0.1] = np.nan
    model = ELasso(min_sum=least).fit(X).model_
    assert model.couplings.min() >= 0
    assert abs(model.fields).max() < 3


@pytest.mark.parametrize(
    ("least", "message"), [(6, "rows have fewer"), (9, "less than the number"), (1.5, "whole")]
)
def test_a_min_sum_that_the_table_contradicts_is_refused(least, message):
    with pytest.raises(ValueError, match=message):
        ELasso(min_sum=least).fit(SELECTED)


def test_a_weighted_grid_search_scores_by_the_weights():
    X, weights = chain(120, 4)[0], np.random.default_rng(0).integers(1, 5, 120)
    search = GridSearchCV(L1Neighborhood(), {"alpha": [0.05]}, cv=KFold(2))
    search.fit(X, sample_weight=weights)
    fit = L1Neighborhood(0.05).fit(X[60:].repeat(weights[60:], axis=0))
    expected = fit.score(X[:60].repeat(weights[:60], axis=0))
    assert search.cv_results_["split0_test_score"][0] == pytest.approx(expected)


@pytest.mark.parametrize("name", LEARNERS)
def test_an_array_past_the_limit_is_refused_before_it_is_read(name):
    learner = make_learner(name)
    vast = np.broadcast_to(np.int8(1), (10**6, learner.max_variables + 1))
    with pytest.raises(ValueError, match=f"limit of {learner.max_variables:,}.*StepwiseIsing"):
        learner.fit(vast)


@pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")
def test_a_network_too_dense_for_couplings_is_refused():
    fit = make_learner("chi2", threshold=0).fit(np.random.default_rng(0).random((101, 600)) < 0.5)
    with pytest.raises(ValueError, match=r"too many to fit.*max_degree"):
        _ = fit.couplings_


def test_the_scale_shows_where_the_model_has_weaker_couplings(monkeypatch):
    def miss_while_strong(chains, target, count, work):
        return np.full(chains.n, float(abs(chains.couplings).max() > 0.5))

    monkeypatch.setattr(calibration, "_fit_by_chains", miss_while_strong)
    fit = StepwiseIsing().fit(np.c_[chain(2000, 26)[0], chain(2000, 2, seed=1)[0]])
    with pytest.warns(ConvergenceWarning, match="multiplied by 0.7"):
        assert fit.model_scale_.tolist() == [0.7] * 26 + [1] * 2
    np.testing.assert_allclose(fit.model_.couplings, fit.model_scale_[:, None] * fit.couplings_)
