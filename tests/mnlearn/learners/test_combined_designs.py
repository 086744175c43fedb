"""Dependent rows together with skipped sections, or with covariates of the clusters."""

import numpy as np
import pytest
from scipy.signal import lfilter

from mnlearn import BayesianIsing
from mnlearn.learners.dependence import Scores, of_clusters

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


def test_a_section_that_was_asked_in_one_spell_of_a_series_makes_no_edges():
    def case(rng):
        table = 1.0 * (lfilter([1], [1, -0.97], rng.normal(size=(600, 24)), axis=0)[100:] > 0)
        table[40:, 16:] = np.nan
        return table, {}

    assert mean_edges(map(case, map(np.random.default_rng, range(6)))) <= 1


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
