"""Many numbered sites are levels, also where their effects show only in a few rare answers."""

import numpy as np
import pandas as pd
import pytest

from mnlearn import BayesianIsing
from mnlearn.learners.evidence import assess

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")


def rare_answers(rng, shifts, share=0.01):
    """Return 20 columns that are independent given each row's `shifts`."""
    scores = shifts + rng.normal(size=(len(shifts), 20))
    return (scores > np.quantile(scores, 1 - share, axis=0)).astype(int)


@pytest.mark.parametrize("sites", [40, 120])
def test_sites_that_raise_all_rare_columns_make_no_edges(sites):
    edges = []
    for rng in map(np.random.default_rng, range(5)):
        site = rng.integers(sites, size=1000)
        table = rare_answers(rng, rng.normal(size=(sites, 1))[site])
        edges.append(BayesianIsing().fit(table, covariates={"g": site + 101}).adjacency_.sum() / 2)
    assert np.mean(edges) <= 1


def test_a_stronger_covariate_does_not_hide_the_sites():
    rng = np.random.default_rng(0)
    site, age = rng.integers(50, size=2000), rng.integers(18, 80, 2000)
    shifts = 0.3 * rng.normal(size=(50, 1))[site] + np.outer(age / 20, np.resize([1, -1], 20))
    table, covariates = rare_answers(rng, shifts, 0.3), {"g": site + 101, "age": age}
    fit = BayesianIsing().fit(table, covariates=covariates)
    assert {"age", "g=107"} <= set(
        fit.covariate_effects_
    ) and "age=40" not in fit.covariate_effects_
    assert fit.adjacency_.sum() / 2 <= 1


@pytest.mark.parametrize("seed", range(4))
def test_an_age_stays_a_number_however_strongly_it_acts_on_rare_columns(seed):
    rng = np.random.default_rng(seed)
    age = rng.normal(50, 12, 4000).clip(18, 85).round()
    table = rare_answers(rng, np.c_[age / 15])
    assert assess(table, BayesianIsing(), covariates={"age": age}).evidence.as_given == {"age"}


def test_numbers_that_are_called_sites_or_count_up_evenly_need_no_proof():
    rng = np.random.default_rng(0)
    names = ["clinic_id", "g", "age"]
    numbers = pd.DataFrame(rng.integers(40, size=(400, 3)) + np.r_[100, 1, 18], columns=names)
    numbers["visits"] = rng.geometric(0.15, 400).clip(1, 30)
    evidence = assess(rng.integers(2, size=(400, 5)), BayesianIsing(), covariates=numbers).evidence
    assert evidence.as_given == {"age", "visits"}
