import numpy as np
import pytest
from scipy import special

from mnlearn.common.selection import (
    boltzmann_selection,
    tournament_selection,
    truncation_selection,
)


def shares(rule, values, **options):
    rng = np.random.default_rng(0)
    winners = [rule(values, 1, rng, **options)[0] for _ in range(2000)]
    return np.bincount(winners, minlength=len(values)) / 2000


def test_truncation_keeps_the_best_and_breaks_ties_at_random():
    assert truncation_selection([1, np.nan, 5, 3], 3, np.random.default_rng(0)).tolist() == [
        2,
        3,
        0,
    ]
    assert shares(truncation_selection, [2, 2, 1]) == pytest.approx([0.5, 0.5, 0], abs=0.04)


@pytest.mark.parametrize("offset", [0, -1e15, 1e15])
def test_boltzmann_selection_follows_the_exponential_at_any_offset(offset):
    values = np.array([0, 2, 4, -np.inf])
    found = shares(boltzmann_selection, values + offset, temperature=2)
    assert found == pytest.approx(special.softmax(values / 2), abs=0.04)


def test_a_binary_tournament_follows_the_rank():
    assert shares(tournament_selection, [5, 1, 9]) == pytest.approx([1 / 3, 0, 2 / 3], abs=0.04)


@pytest.mark.parametrize("rule", [truncation_selection, boltzmann_selection, tournament_selection])
def test_half_a_population_is_selected_without_repeats(rule):
    rng = np.random.default_rng(0)
    assert len(set(rule(np.arange(20.0), 10, rng))) == 10
    assert len(rule(np.full(3, -np.inf), 3, rng)) == 3
    with pytest.raises(ValueError, match="cannot select 4"):
        rule([1, 2, 3], 4, rng)
