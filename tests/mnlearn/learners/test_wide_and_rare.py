"""Columns of noise, and rare columns, neither hide edges nor make them."""

import numpy as np
import pytest

from mnlearn import BayesianIsing, DataWarning, StepwiseIsing
from mnlearn.learners.bayesian import inference

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")
ITEMS = 16


def questionnaire(rng, rows=400):
    """Two correlated scales, so that most pairs have a weak edge."""
    traits = rng.normal(size=(rows, 2)) + 0.5 * rng.normal(size=(rows, 1))
    return 0.8 * traits.repeat(ITEMS // 2, axis=1) + rng.normal(size=(rows, ITEMS)) > 0.3


def with_noise(items, width, rng):
    extra = width - items.shape[1]
    return np.c_[items, rng.random((len(items), extra)) < rng.uniform(0.1, 0.9, extra)]


def assert_hardly_an_edge(inclusions):
    """At most one edge a table on average, and none present."""
    assert np.mean([(np.triu(each) > 0.5).sum() for each in inclusions]) <= 1
    assert max(each.max() for each in inclusions) < 0.9


def test_noise_hides_few_edges_and_has_hardly_one():
    false = []
    for width in (50, 151, 400):
        rng = np.random.default_rng(width)
        items = questionnaire(rng)
        alone = BayesianIsing().fit(items).inclusion_
        padded = BayesianIsing().fit(with_noise(items, width, rng)).inclusion_
        for level in (0.5, 0.9):
            assert (padded[:ITEMS, :ITEMS][alone > level] > level).mean() > 0.8
        assert padded[ITEMS:, ITEMS:].max() < 0.5
        padded[:ITEMS, :ITEMS] = 0
        false.append(padded)
    assert_hardly_an_edge(false)


def test_noise_that_resembles_a_weak_scale_by_chance_has_hardly_an_edge():
    false = []
    for rng in map(np.random.default_rng, range(8)):
        items = 0.5 * rng.normal(size=(150, 1)) + rng.normal(size=(150, 40)) > 0.3
        inclusion = BayesianIsing().fit(with_noise(items, 300, rng)).inclusion_
        false.append((np.triu(inclusion)[:, 40:] > 0.5).sum())
    assert np.mean(false) <= 1


@pytest.mark.parametrize(("width", "commonest"), [(40, 0.12), (400, 0.9)])
def test_thirty_rows_of_noise_have_hardly_an_edge(width, commonest):
    rng = np.random.default_rng(0)
    tables = rng.random((4, 30, width)) < rng.uniform(0.05, commonest, width)
    assert_hardly_an_edge([BayesianIsing().fit(table).inclusion_ for table in tables])


@pytest.mark.parametrize("width", [50, 160])
def test_a_lone_pair_and_constraints_hold_among_noise(width):
    rng = np.random.default_rng(0)
    table = with_noise(questionnaire(rng), width, rng)
    table[:, -1] = table[:, -2] ^ (rng.random(len(table)) < 0.25)
    fit = BayesianIsing(required=[(0, 30), (2, 15)], forbidden=[(0, 1)]).fit(table)
    assert fit.inclusion_[-1, -2] > 0.9
    assert fit.inclusion_[[0, 2, 0], [30, 15, 1]] == pytest.approx([1, 1, 0])


def test_rare_columns_that_are_equal_by_chance_are_no_edges():
    table = np.random.default_rng(0).random((30, 60)) < 0.06
    table[:, :2] = (np.arange(30) % 17 == 3)[:, None]
    assert not BayesianIsing().fit(table).adjacency_.any()


def test_a_copy_that_chance_cannot_explain_is_an_edge_in_the_same_table():
    table = np.random.default_rng(0).random((30, 60)) < 0.06
    table[:, :2] = (np.random.default_rng(1).permutation(30) < 10)[:, None]
    with pytest.warns(DataWarning, match="duplicate columns"):
        fit = BayesianIsing().fit(table)
    assert np.argwhere(np.triu(fit.adjacency_)).tolist() == [[0, 1]]


def test_dummies_predict_one_another_with_fewer_rows_than_columns():
    rng = np.random.default_rng(0)
    levels = np.digitize(rng.normal(size=(340, 1)) + rng.normal(size=(340, 16)), [-1, 0, 1])
    table = np.eye(4)[levels].reshape(340, -1)
    fit = BayesianIsing().fit(table[:40])
    assert fit.score(table[40:]) > StepwiseIsing().fit(table[:40]).score(table[40:]) + 3


def test_columns_that_exclude_each_other_predict_better_than_by_stepwise():
    gains = []
    for seed in range(4):
        levels = np.random.default_rng(seed).integers(3, size=(560, 12))
        train, test = np.split(np.hstack([levels == 1, levels == 2]), [60])
        gains.append(
            BayesianIsing().fit(train).score(test) - StepwiseIsing().fit(train).score(test)
        )
    assert np.mean(gains) > 0


def test_related_columns_keep_their_edges_where_screening_begins(monkeypatch):
    rng = np.random.default_rng(0)
    table = np.hstack([questionnaire(rng) for _ in range(4)])
    whole = BayesianIsing().fit(table).inclusion_
    monkeypatch.setattr(inference, "ALL_PAIRS_UP_TO", ITEMS)
    screened = BayesianIsing().fit(table).inclusion_
    for level in (0.5, 0.9):
        assert (screened > level).sum() == pytest.approx((whole > level).sum(), rel=0.15)


@pytest.mark.parametrize("width", [20, 100])
def test_a_fit_of_one_long_scale_ends_near_where_many_more_sweeps_would(monkeypatch, width):
    rng = np.random.default_rng(0)
    X = 0.85 * rng.normal(size=(500, 1)) + rng.normal(size=(500, width)) > 0
    usual = BayesianIsing().fit(X).inclusion_
    monkeypatch.setattr(inference, "_SETTLED", 0.01)
    patient = BayesianIsing().fit(X).inclusion_
    assert patient.max() > 0.7 and abs(usual - patient).max() < 0.12


def test_the_sweeps_settle_on_many_rows_of_ordered_items(monkeypatch):
    rng = np.random.default_rng(0)
    traits = rng.normal(size=(5000, 5)).repeat(5, axis=1) + 0.4 * rng.normal(size=(5000, 1))
    X = np.digitize(traits + rng.normal(size=traits.shape), [-2, -1, 0, 1, 2])
    usual = BayesianIsing().fit(X).inclusion_
    monkeypatch.setattr(inference, "_SWEEPS", 20)
    np.testing.assert_array_equal(BayesianIsing().fit(X).inclusion_, usual)


@pytest.mark.parametrize(("rows", "columns"), [(40, 30), (60, 50), (60, 130)])
@pytest.mark.parametrize("answered", [0, 2])
def test_people_who_broke_off_at_once_make_no_column_look_determined(rows, columns, answered):
    X = np.random.default_rng(1).integers(2, size=(rows, columns)).astype(float)
    X[: rows // 3, answered:] = np.nan
    by_chance = BayesianIsing().fit(X[rows // 3 :]).adjacency_
    assert BayesianIsing().fit(X).adjacency_.sum() <= by_chance.sum() <= 2


@pytest.mark.parametrize("cuts", [[1.5], [0.5, 1.5]])
def test_empty_rows_change_nothing(cuts):
    rng = np.random.default_rng(0)
    X = np.digitize(0.5 * rng.normal(size=(150, 1)) + rng.normal(size=(150, 12)), cuts)
    plain, padded = (BayesianIsing().fit(Y) for Y in (X, np.r_[X, np.full((80, 12), np.nan)]))
    assert padded.inclusion_ == pytest.approx(plain.inclusion_, abs=1e-6)


@pytest.mark.parametrize("seed", [1, 15])
def test_the_best_chance_pairs_of_wide_noise_are_no_core(seed):
    X = np.random.default_rng([seed, 9]).integers(2, size=(300, 220))
    assert not BayesianIsing().fit(X).adjacency_.any()


@pytest.mark.parametrize(("levels", "rows", "columns"), [(2, 70, 160), (2, 60, 60), (5, 30, 30)])
@pytest.mark.parametrize("terms", [1, 10])
def test_covariates_use_up_rows_and_so_make_no_edges(levels, rows, columns, terms):
    rng = np.random.default_rng(0)
    X, covariates = rng.integers(levels, size=(rows, columns)), rng.normal(size=(rows, terms))
    assert_hardly_an_edge([BayesianIsing().fit(X, covariates=covariates).inclusion_])
