"""`FeatureSelector` against scikit-learn's checks and against trying every subset."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.exceptions import FitFailedWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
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


@pytest.mark.parametrize("kind", [object, "category"])
def test_text_and_gaps_reach_the_estimator_and_the_next_step(kind):
    table = pd.DataFrame({"sign": np.where(X[:, 3] > 0, "up", "down"), "a": X[:, 1], "b": X[:, 0]})
    table = table.astype({"sign": kind})
    table.loc[::15, "a"] = np.nan
    text = OneHotEncoder(), make_column_selector(dtype_exclude="number")
    model = make_pipeline(make_column_transformer(text, remainder=SimpleImputer()), Ridge())
    selector = FeatureSelector(model, 2, cv=2)
    assert make_pipeline(selector, model).fit(table, Y).score(table, Y) > 0.7
    pd.testing.assert_frame_equal(selector.transform(table), table[["sign", "a"]])
    assert selector.best_score_ == cross_val_score(model, table[["sign", "a"]], Y, cv=2).mean()
    for columns, cause in (["sign", "b"], "could not convert"), (["a", "b"], "NaN"):
        with pytest.raises(ValueError, match=cause):
            FeatureSelector(Ridge(), 1).fit(table[columns], Y)


def test_an_imputer_takes_the_gaps_of_an_array():
    gaps = np.where(np.eye(60, 5), np.nan, X)
    selector = FeatureSelector(make_pipeline(SimpleImputer(), Ridge()), 1, cv=2)
    np.testing.assert_array_equal(selector.fit_transform(gaps, Y), gaps[:, [3]])


def test_metadata_is_routed_to_the_estimator_the_scorer_and_the_splitter():
    params = {"w": np.linspace(0.1, 9, 60), "sample_weight": X[:, 0] ** 2, "groups": X[:, 4] > 0}
    with pytest.raises(ValueError, match="enable_metadata_routing"):
        FeatureSelector(Ridge()).fit(X, Y, **params)
    with config_context(enable_metadata_routing=True):
        model = Ridge().set_fit_request(sample_weight="w").set_score_request(sample_weight=True)
        selector = FeatureSelector(model, 1, cv=GroupKFold(2))
        make_pipeline(selector, model).fit(X, Y, **params)
        scores = cross_val_score(model, X[:, [3]], Y, cv=GroupKFold(2), params=params)
        assert selector.best_score_ == pytest.approx(scores.mean())
        with pytest.raises(TypeError, match="stray"):
            selector.fit(X, Y, stray=Y, **params)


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
