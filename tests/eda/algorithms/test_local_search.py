"""The three simple baselines make the moves that define them."""

import numpy as np
import pytest

import eda
from eda.problems import NKLandscape, OneMax, SpinGlass
from tests.eda.runs import Counted

NAMES = "hill-climbing", "annealing", "one-plus-one"


def points_of(name, problem, budget, seed=0):
    eda.maximize(f := Counted(problem), problem.n, name, budget=budget, seed=seed)
    return np.array(f.points)


@pytest.mark.parametrize("name", NAMES)
def test_onemax_is_solved_within_a_few_n_log_n(name):
    assert eda.maximize(OneMax(60), 60, name, budget=1_500, target=60, seed=0).success


@pytest.mark.parametrize("name", NAMES)
def test_no_point_is_paid_for_twice(name):
    points = points_of(name, NKLandscape(7, k=2), budget=500)
    assert len(points) == len(np.unique(points, axis=0)) == 2**7


def test_hill_climbing_solves_a_linear_function_in_one_sweep():
    assert points_of("hill-climbing", OneMax(50), budget=51).sum(axis=1).max() == 50


@pytest.mark.filterwarnings("ignore:Every value was the same")
def test_the_one_plus_one_ea_drifts_on_a_plateau_by_about_one_flip():
    points = points_of("one-plus-one", eda.problems.Custom(lambda x: 0, 200), budget=600)
    flips = np.abs(np.diff(points, axis=0)).sum(axis=1)
    assert flips.mean() == pytest.approx(1 / (1 - np.exp(-1)), abs=0.15)  # Poisson, but for 0


def test_annealing_beats_hill_climbing_on_spin_glasses():
    def total(name):
        return sum(
            eda.maximize(SpinGlass(100, seed), 100, name, budget=3_000, seed=seed).fun
            for seed in range(4)
        )

    assert total("annealing") > total("hill-climbing")


def test_annealing_does_not_depend_on_the_units_of_f():
    f = NKLandscape(20, k=3)
    scaled = eda.problems.Custom(lambda x: 1024 * f(x), 20)
    assert np.array_equal(points_of("annealing", f, 300), points_of("annealing", scaled, 300))
