"""The trust-region search: its arithmetic against plain formulas, and its behaviour."""

import copy
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import LinearConstraint
from scipy.stats import norm

import eda
from eda.algorithms.trust_region.memory import usable
from eda.algorithms.trust_region.moves import Moves, hashes, moved, shortlist
from eda.algorithms.trust_region.process import Process, log_excess
from eda.algorithms.trust_region.warp import likeliest_warp, warps
from eda.problems import SpinGlass
from eda.problems.operations import Knapsack, SetCover
from eda.space.declare import as_space

pytestmark = pytest.mark.filterwarnings("ignore:Most points were infeasible")

quick = settings(max_examples=15, deadline=None, derandomize=True)
seeds = st.integers(0, 2**32)
both = pytest.mark.parametrize("algorithm", ["trust-region", "auto"])

SPACE = as_space(dict.fromkeys("abc", bool) | {"d": [*"xyz"], "e": [*"vwxyz"], "f": range(9)})
LEVELS, ORDERED = SPACE.levels, SPACE.ordered


def covariance(process, first, second):
    gap = np.minimum(np.abs(first[:, None] - second) / np.where(ORDERED, LEVELS - 1, 1), 1)
    weights = LEVELS / (LEVELS - 1) * process.relevance / process.relevance.sum()
    t = 1 - (1 - (1 - gap) ** 3 * (1 + 3 * gap)) @ weights
    return np.stack([t**0, t, t**2, t**4, ((1 + t) / 2) ** 16], axis=2) @ process.mixture[:-1]


@quick
@given(seeds)
def test_the_process_gives_the_textbook_posterior_and_expected_improvement(seed):
    rng, process = np.random.default_rng(seed), Process(SPACE)
    rows, new = np.split(rng.integers(LEVELS, size=(37, 6)), [30])
    values = rng.integers(4, size=30).astype(float)  # too few different ones for a warp
    process.fit(rows[:10], values[:10])
    process.add(rows[10:], values[10:])

    inverse = np.linalg.inv(covariance(process, rows, rows) + process.mixture[-1] * np.eye(30))
    targets, cross = (values - values.mean()) / values.std(), covariance(process, new, rows)
    mean = cross @ inverse @ targets
    variance = process.mixture[:-1].sum() - (cross @ inverse * cross).sum(axis=1)
    deviation = np.sqrt(2 * variance * (targets @ inverse @ targets) / 30)
    z = (mean - 0.5) / deviation
    assert process.means(rows[0], new) == pytest.approx(mean, abs=1e-6)
    assert np.exp(process.log_improvements(rows[0], new, 0.5, 2)) == pytest.approx(
        deviation * (z * norm.cdf(z) + norm.pdf(z)), rel=1e-4, abs=1e-6
    )


def test_a_supposed_point_keeps_the_means_and_is_forgotten():
    rng, process = np.random.default_rng(0), Process(SPACE)
    rows, new = np.split(rng.integers(LEVELS, size=(25, 6)), [20])
    process.fit(rows, rows.sum(axis=1) + rng.normal(size=20))
    means, scores = process.means(new[0], new), process.log_improvements(new[0], new, 3, 1)
    with process.supposing():
        process.suppose(new[0])
        assert process.means(new[0], new) == pytest.approx(means)
        assert process.log_improvements(new[0], new, 3, 1)[0] < scores[0] - 5
    assert process.log_improvements(new[0], new, 3, 1) == pytest.approx(scores)


def test_hopeless_points_are_still_ranked():
    scores = log_excess(-np.geomspace(1, 1e4, 200), np.ones(200))
    assert np.isfinite(scores).all() and (np.diff(scores) < 0).all()


def test_each_warp_keeps_the_order_and_can_be_undone():
    values = np.sort(np.random.default_rng(0).uniform(-1, 1, 30))
    for warp in warps(values):
        assert (np.diff(warp(values)) > 0).all()
        assert warp.restore(warp(values), values) == pytest.approx(values)


@pytest.mark.parametrize("side", [1, -1])
def test_the_likeliest_warp_compresses_the_long_tail(side):
    values = -side * np.random.default_rng(0).lognormal(size=200)
    assert likeliest_warp(values / abs(values).max(), np.eye(200)).side == side


def test_no_warp_magnifies_rounding_and_one_still_tames_a_huge_penalty():
    values = np.linspace(0.1, 0.9, 20)
    assert min(warp.width for warp in warps(np.r_[values, values * np.cos(np.pi / 2)])) > 0.01
    assert min(warp.width for warp in warps(np.r_[values * 1e-30, -0.9])) < 1e-30


@quick
@given(seeds)
def test_the_shortlist_holds_the_best_new_pairs_within_the_bounds(seed):
    rng = np.random.default_rng(seed)
    here, worth, weight = rng.integers(2, size=9), rng.normal(size=9), rng.normal(size=(9, 1))
    moves = Moves(np.full(9, 2), np.zeros(9, dtype=bool)).some(here, 9, rng)
    singles = moved(here, *moves)[:-1]
    pairs = [a ^ b ^ here for a, b in combinations(singles, 2)]
    allowed = sorted((row for row in pairs if (row - here) @ weight <= 0.3), key=worth.__matmul__)
    gains, known = (singles - here) @ worth, hashes(np.array([here, *allowed[-1:]]))
    changes = np.c_[np.zeros(10), (moved(here, *moves) - here) @ weight]
    bounds = here[None], changes, np.array([[0, -np.inf], [3, 0.3]])
    rows = shortlist(here, *moves, gains, *bounds, known, 4, 1)
    assert ((rows - here) @ weight <= 0.3).all() and (rows != here).sum(axis=1).max(initial=0) <= 3
    assert np.array_equal(
        rows[(rows != here).sum(axis=1) == 2], np.reshape(allowed[-2:-6:-1], (-1, 9))
    )


def test_only_a_worst_value_that_stands_out_is_taken_for_a_penalty():
    assert usable(np.array([0, 0, 0, 5, 6, -np.inf])).tolist() == [0, 0, 0, 1, 1, 0]
    assert usable(np.array([0.0, 0, 0, 1, 1, 1, 2])).all()


def test_it_is_ahead_of_hill_climbing_on_a_small_budget():
    def mean_cost(algorithm):
        problems = [SetCover(60, seed).shuffled(seed, complement=True) for seed in range(12)]
        return -np.mean([eda.maximize(f, 60, algorithm, budget=100, seed=0).fun for f in problems])

    assert mean_cost("trust-region") < 0.95 * mean_cost("hill-climbing")


def test_a_true_graph_helps_on_a_small_budget():
    def found(glass, graph):
        return eda.maximize(glass, 36, "trust-region", graph=graph, budget=70, seed=0).fun

    glasses = [SpinGlass(36, seed=seed) for seed in range(3)]
    assert sum(found(f, f.graph) for f in glasses) > 1.1 * sum(found(f, None) for f in glasses)


@both
def test_integers_are_searched_in_their_order(algorithm):
    def f(x):
        return (x["a"] - 700) ** 2 + 3 * (x["b"] - 123) ** 2 + 1e4 * (x["kind"] != "z")

    space = {"a": range(1000), "b": range(1000), "kind": list("wxyz")}
    assert eda.minimize(f, space, algorithm, budget=120, seed=0).fun <= 25


@both
@pytest.mark.parametrize("rule", [LinearConstraint(np.ones(24), 5, 5), lambda x: x.sum() == 5])
def test_swaps_find_the_best_subset_of_a_known_size(algorithm, rule):
    worth = np.random.default_rng(0).permutation(24)
    result = eda.maximize(worth.__matmul__, 24, algorithm, budget=60, seed=0, constraints=rule)
    assert result.fun == sum(range(19, 24))


def test_a_knapsack_whose_excess_scores_nothing_is_nearly_solved():
    pack = Knapsack(40, seed=1)
    result = eda.maximize(
        lambda x: pack(x) * (pack.weights @ x <= pack.capacity), 40, budget=500, seed=0
    )
    assert result.fun >= 0.97 * pack.optimum


@pytest.mark.parametrize(("penalty", "bit"), [(-5.0, 0), (np.nan, 1)])
def test_a_sparse_or_dense_corner_is_found_under_a_flat_penalty(penalty, bit):
    worth = np.random.default_rng(0).random(60)

    def f(x):
        return worth @ (x == bit) if (x == bit).sum() <= 8 else penalty

    result = eda.maximize(f, 60, budget=350, seed=0, on_error="infeasible")
    assert result.fun >= 0.95 * np.sort(worth)[-8:].sum()


def test_it_learns_that_only_swaps_stay_feasible():
    worth, start = np.random.default_rng(0).random(60), np.arange(60) < 10

    def f(x):
        return worth @ x if x.sum() == 10 else np.nan

    result = eda.maximize(f, 60, budget=400, seed=0, x0=[start], on_error="infeasible")
    assert result.failures < 130
    assert result.fun >= 0.99 * np.sort(worth)[-10:].sum()


@both
def test_workers_that_never_wait_for_each_other_get_useful_points(algorithm):
    worth, optimizer = np.arange(1, 31), eda.make_optimizer(algorithm, 30, seed=0)
    running = list(optimizer.ask(8, ahead=True))
    for _ in range(80):
        x = running.pop(0)
        optimizer.tell(x, worth @ x)
        running += list(optimizer.ask(1, ahead=True))
    assert optimizer.best_value == worth.sum()


@both
def test_thousands_of_points_that_it_never_asked_for_are_used(algorithm):
    rng, optimizer = np.random.default_rng(0), eda.make_optimizer(algorithm, 40, seed=0)
    X = (rng.random((3000, 40)) < 0.25).astype(int)
    optimizer.tell(X, X.sum(axis=1))
    assert eda.maximize(np.sum, 40, optimizer, budget=24).fun == 40


@both
def test_effects_are_those_near_the_best_point_and_reading_them_changes_nothing(algorithm):
    worth = np.linspace(-2, 2, 16)
    result = eda.minimize(lambda x: worth @ x, 16, algorithm, budget=40, seed=0)
    assert np.asarray(result.effects) == pytest.approx(worth, abs=0.2)
    twin = copy.deepcopy(result.optimizer)
    assert result.optimizer.effects is not None
    assert np.array_equal(twin.ask(), result.optimizer.ask())
