"""Optimal mixing, and the promises about known points that it shares with the default."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eda
from eda.models.archive import to_points
from eda.models.linkage import Population
from eda.problems import HIFF, OneMax, Trap

both = pytest.mark.parametrize("algorithm", ["auto", "gomea"])


def solve(problem, **options):
    settings = {"target": problem.optimum, "budget": 20_000, "seed": 0, "vectorized": True}
    return eda.maximize(problem, problem.n, "gomea", options, **settings)


def test_the_linkage_tree_holds_the_blocks_and_none_of_their_parts():
    rng, population = np.random.default_rng(0), Population(12)
    block_of = rng.permutation(np.arange(12) % 3)
    for point in to_points(rng.integers(2, size=(60, 3))[:, block_of]):
        population.add(point)
    assert set(population.groups(rng)[:3]) == set(to_points(block_of == np.arange(3)[:, None]))
    assert {(block_of[i], block_of[j]) for i, j in population.graph().edges} == {
        (k, k) for k in range(3)
    }


def test_one_climb_solves_onemax():
    assert solve(OneMax(60)).nfev <= 61


@pytest.mark.parametrize("problem", [Trap(24, 4), HIFF(16)], ids=str)
@pytest.mark.parametrize("parallel", [1, 4])
def test_mixing_solves_shuffled_deceptive_problems(problem, parallel):
    assert solve(problem.shuffled(1, complement=True), parallel=parallel).fun == problem.optimum


def test_parallel_solutions_fill_the_batches():
    problem, optimizer, sizes = Trap(30), eda.GOMEA(30, parallel=6, seed=0), []
    for _ in range(100):
        X = optimizer.ask()
        optimizer.tell(X, problem(X))
        sizes.append(len(X))
    assert max(sizes) == 6
    assert np.mean(sizes) > 5.5


def test_parallel_must_be_a_positive_integer():
    with pytest.raises(ValueError, match="parallel"):
        eda.GOMEA(5, parallel=0)


@both
@settings(max_examples=15, deadline=None, derandomize=True)
@given(n=st.integers(1, 8), infeasible=st.sampled_from([0, 0.5, 1]), seed=st.integers(0, 999))
def test_every_point_is_proposed_exactly_once(algorithm, n, infeasible, seed):
    rng = np.random.default_rng(seed)
    table = np.where(rng.random(2**n) < infeasible, -np.inf, rng.integers(4, size=2**n))
    optimizer, seen = {"auto": eda.Auto, "gomea": eda.GOMEA}[algorithm](n, seed=seed), []
    while len(X := optimizer.ask()):
        seen += to_points(X)
        optimizer.tell(X, table[to_points(X)])
    assert sorted(seen) == list(range(2**n))
    assert optimizer.converged


@both
def test_a_rare_feasible_region_is_found_and_searched(algorithm):
    def f(X):
        return np.where(X.sum(axis=1) <= 5, X @ np.arange(40), np.nan)

    result = eda.maximize(
        f, 40, algorithm, budget=1500, seed=0, vectorized=True, on_error="infeasible"
    )
    assert result.fun >= 150  # of 185; five random bits give 98


@both
def test_an_earlier_point_is_the_start_of_the_first_climb(algorithm):
    problem = Trap(40)
    start = np.ones(40, dtype=int)
    start[:5] = [1, 1, 1, 1, 0]
    settings = {"x0": [start], "y0": [problem(start)], "budget": 200, "seed": 0}
    assert eda.maximize(problem, 40, algorithm, **settings).fun >= 39


@both
def test_points_that_the_user_replaces_do_not_stop_the_search(algorithm):
    optimizer = {"auto": eda.Auto, "gomea": eda.GOMEA}[algorithm](12, seed=0)
    while optimizer.nfev < 400:
        X = optimizer.ask()
        X[:, 0] = 0
        optimizer.tell(X, X.sum(axis=1))
    assert optimizer.best_value == 11
