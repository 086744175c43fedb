"""Rows whose dependence is uneven, or meets skipped sections or the clusters' covariates."""

import numpy as np
import pytest
from scipy.signal import lfilter

from mnlearn import BayesianIsing
from mnlearn.learners.design_effects import Scores, of_clusters

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")


def schools(rng, count=20, pupils=100, columns=24):
    school = np.arange(count).repeat(pupils)
    own = rng.normal(size=(count * pupils, columns))
    return 2 * rng.normal(size=(count, columns))[school] + own, school


def mean_edges(cases):
    return np.mean([BayesianIsing().fit(X, **given).adjacency_.sum() / 2 for X, given in cases])


def test_a_section_that_few_schools_answered_makes_no_edges():
    def case(rng):
        scores, school = schools(rng, 10)
        table = 1.0 * (scores > 0)
        table[(school > 1) | (rng.random(len(school)) < 0.7), 16:] = np.nan
        return table, {"clusters": school}

    assert mean_edges(map(case, map(np.random.default_rng, range(6)))) <= 1


def slow(rng, rows, columns, keeps=0.93):
    return lfilter([0.38], [1, -keeps], rng.normal(size=(rows + 100, columns)), axis=0)[100:]


def test_a_panel_in_which_only_some_people_are_consistent_makes_no_edges():
    def case(rng):
        person = np.arange(100).repeat(20)
        habits = rng.normal(size=(100, 60)) * 4 * (rng.random((100, 1)) < 0.25)
        return habits[person] + rng.normal(size=(2000, 60)) > 0, {"clusters": person}

    assert mean_edges(map(case, map(np.random.default_rng, range(3)))) <= 1


@pytest.mark.parametrize("people", [2, 6])
def test_a_few_peoples_long_diaries_of_ratings_make_no_edges(people):
    def case(rng):
        person = np.arange(people).repeat(100)
        scores = slow(rng, len(person), 24) + 0.5 * rng.normal(size=(people, 24))[person]
        return np.digitize(scores, [-1, -0.3, 0.3, 1]), {"clusters": person}

    assert mean_edges(map(case, map(np.random.default_rng, range(4)))) <= 1


def test_a_series_with_a_restless_and_a_steady_part_makes_no_edges():
    def case(rng):
        return np.r_[rng.normal(size=(1600, 40)), slow(rng, 400, 40, 0.95)] > 0, {}

    assert mean_edges(map(case, map(np.random.default_rng, range(4)))) <= 1


def test_series_that_start_at_different_times_are_no_sort():
    def case(rng):
        late = np.c_[:200] < rng.integers(140, size=40) * (np.arange(40) % 3 > 0)
        return np.where(late, np.nan, slow(rng, 200, 40, 0.95) > 0), {}

    assert mean_edges(map(case, map(np.random.default_rng, range(8)))) <= 1


def test_a_few_wide_rows_that_are_carried_forward_are_no_counts():
    def case(rng):
        return rng.integers(2, size=(20, 15)).repeat(rng.geometric(0.1, 20), axis=0), {}

    assert mean_edges(map(case, map(np.random.default_rng, range(20)))) <= 2


def test_a_covariate_that_takes_up_most_schools_makes_no_edges():
    def case(rng):
        scores, school = schools(rng)
        levels = np.digitize(scores, [-2, -0.7, 0.7, 2])
        return levels, {"clusters": school, "covariates": {"town": school % 16}}

    assert mean_edges(map(case, map(np.random.default_rng, range(6)))) <= 1


@pytest.mark.parametrize("towns", [1, 10, 15, 20])
def test_the_design_effect_is_the_variance_of_a_simulated_score(towns):
    scores, school = schools(np.random.default_rng(0), pupils=10, columns=300)
    terms = np.eye(towns)[school % towns].T
    rest = scores - np.linalg.pinv(terms) @ terms @ scores
    products = (rest.T @ rest)[np.triu_indices(300, 1)]
    truth = products.var() / len(rest) / rest.var() ** 2
    found = of_clusters(Scores(scores, scores != 0, None, False, terms), school)
    assert found.effects.mean() == pytest.approx(truth, rel=0.2)


@pytest.mark.parametrize("people", [8, 16])
def test_few_peoples_fixed_traits_neither_determine_nor_copy_each_other(people):
    def case(rng):
        person = np.arange(people).repeat(20)
        table = np.c_[rng.random((people, 16))[person], rng.random((len(person), 8))] < 0.5
        return table, {"clusters": person}

    assert mean_edges(map(case, map(np.random.default_rng, range(10)))) <= 0.2


def test_a_noisy_copy_of_a_sticky_series_has_no_other_edge():
    def case(rng):
        table = (rng.random((1200, 24)) < 0.04).cumsum(axis=0) % 2
        table[:, 1] = table[:, 0] ^ (rng.random(1200) < 0.15)
        return table, {}

    assert 1 <= mean_edges(map(case, map(np.random.default_rng, range(10)))) <= 1.3
