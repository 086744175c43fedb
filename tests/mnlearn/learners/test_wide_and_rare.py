"""Columns of noise, and rare columns, neither hide edges nor make them."""

import numpy as np
import pytest

from mnlearn import BayesianIsing, DataWarning

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")
ITEMS = 16


def questionnaire(rng, rows=400):
    """Two correlated scales, so that most pairs have a weak edge."""
    traits = rng.normal(size=(rows, 2)) + 0.5 * rng.normal(size=(rows, 1))
    return 0.8 * traits.repeat(ITEMS // 2, axis=1) + rng.normal(size=(rows, ITEMS)) > 0.3


def with_noise(items, width, rng):
    extra = width - items.shape[1]
    return np.c_[items, rng.random((len(items), extra)) < rng.uniform(0.1, 0.9, extra)]


@pytest.mark.parametrize("width", [50, 151, 400])
def test_noise_hides_few_edges_and_has_none_present(width):
    rng = np.random.default_rng(width)
    items = questionnaire(rng)
    alone = BayesianIsing().fit(items).inclusion_
    padded = BayesianIsing().fit(with_noise(items, width, rng)).inclusion_
    for level in (0.5, 0.9):
        assert (padded[:ITEMS, :ITEMS][alone > level] > level).mean() > 0.8
    assert padded[ITEMS:].max() < 0.9
    assert (padded[ITEMS:] > 0.5).any(axis=1).sum() <= 1  # one may follow a scale by chance
    assert padded[ITEMS:, ITEMS:].max() < 0.5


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
    table[:, :2] = (np.arange(30) % 3 == 0)[:, None]
    with pytest.warns(DataWarning, match="duplicate columns"):
        fit = BayesianIsing().fit(table)
    assert np.argwhere(np.triu(fit.adjacency_)).tolist() == [[0, 1]]
