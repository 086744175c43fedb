"""`FeatureSelector` against scikit-learn's checks and against trying every subset."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from eda import FeatureSelector

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 5))
Y = X[:, 1] - 2 * X[:, 3] + RNG.normal(size=60) / 4


class Counting(LinearRegression):
    fits = 0

    def fit(self, X, y):
        Counting.fits += 1
        return super().fit(X, y)


class Narrow(LinearRegression):
    def fit(self, X, y):
        if X.shape[1] > 3:
            raise MemoryError("too wide")
        return super().fit(X, y)


@parametrize_with_checks([FeatureSelector(GaussianNB(), budget=3, cv=2)])
def test_scikit_learns_checks_pass(estimator, check):
    check(estimator)


@pytest.mark.parametrize("most", [2, 0.5])
def test_the_best_subset_is_found_and_each_is_fitted_once(most):
    Counting.fits, subsets = 0, [s for k in (1, 2) for s in combinations(range(5), k)]
    selector = FeatureSelector(Counting(), max_features=most, cv=3).fit(X, Y)
    scores = {s: cross_val_score(LinearRegression(), X[:, s], Y, cv=3).mean() for s in subsets}
    assert tuple(selector.get_support(indices=True)) == max(scores, key=scores.get)
    assert selector.best_score_ == pytest.approx(max(scores.values()))
    assert selector.n_fits_ == Counting.fits == 3 * len(subsets)


def test_of_equal_scores_the_smallest_subset_wins():
    gaps = X + np.sign(X)
    gaps[0, 0] = np.nan
    selector = FeatureSelector(DecisionTreeClassifier(random_state=0), cv=2).fit(gaps, X[:, 2] > 0)
    assert selector.get_support(indices=True).tolist() == [2]


def test_it_works_in_a_pipeline_and_a_grid_search_with_column_names():
    table, selector = pd.DataFrame(X, columns=list("abcde")), FeatureSelector(Ridge(), cv=2)
    pipeline = make_pipeline(selector, Ridge()).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"featureselector__max_features": [1, 2]}, cv=2).fit(table, Y)
    assert search.best_estimator_[-1].feature_names_in_.tolist() == ["b", "d"]


def test_the_seed_fixes_the_result_whatever_the_workers_and_groups_reach_the_splitter():
    settings = {"budget": 6, "random_state": 1, "scoring": "neg_mean_absolute_error"}
    one, two = (
        FeatureSelector(Ridge(), 3, cv=GroupKFold(2), n_jobs=jobs, **settings).fit(
            X, Y, groups=np.arange(60) % 2
        )
        for jobs in (1, 2)
    )
    assert one.best_score_ == two.best_score_ < 0 and (one.support_ == two.support_).all()


def test_splits_that_can_be_read_only_once_serve_every_subset():
    assert FeatureSelector(Ridge(), 1, cv=KFold(2).split(X)).fit(X, Y).support_.argmax() == 3


def test_subsets_on_which_the_estimator_fails_are_passed_over_with_a_warning():
    with pytest.warns(FitFailedWarning, match="6 subsets.*too wide"):
        assert FeatureSelector(Narrow(), cv=2).fit(X, Y).support_.sum() <= 3


@pytest.mark.filterwarnings("error")
def test_an_estimator_that_always_fails_gives_its_own_error():
    with pytest.raises(ValueError, match="'alpha' parameter"):
        FeatureSelector(Ridge(alpha=-1)).fit(X, Y)


@pytest.mark.parametrize("settings", [{"max_features": 0}, {"max_features": 1.5}, {"budget": 0}])
def test_bad_settings_are_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        FeatureSelector(Ridge(), **settings).fit(X, Y)
