import json
import pickle
import time

import networkx as nx
import numpy as np
import pytest

import eda
from eda.problems import OneMax
from tests.eda.runs import BEST, Counted, Mutator, N, essence, weighted


def run(f=weighted, *, population=8, **settings):
    return eda.maximize(f, N, Mutator(population=population, seed=0), **settings)


@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize("budget", [1, 8, 21])
def test_the_budget_is_spent_exactly_and_the_history_is_the_running_best(budget, vectorized):
    f = Counted()
    result = run(f, budget=budget, vectorized=vectorized)
    assert (result.nfev, len(f.points), result.reason) == (budget, budget, "budget")
    assert np.array_equal(result.history, np.maximum.accumulate(weighted(np.array(f.points))))
    assert result.success
    assert result.fun == weighted(result.x) == result.history[-1]


def test_a_scalar_objective_stops_at_the_very_evaluation_that_reaches_the_target():
    f = Counted()
    result = run(f, target=BEST, population=50)
    assert f.points.index([1] * N) + 1 == len(f.points) == result.nfev
    assert result.success
    assert "target" in result.message


def test_a_vectorised_objective_gets_little_past_the_target():
    f = Counted()
    result = run(f, target=55, population=50_000, vectorized=True)
    values = weighted(np.array(f.points))
    assert result.nfev == len(values) <= 1.2 * np.argmax(values >= 55) + 64
    assert result.fun == values.max()


def test_batch_size_bounds_each_vectorised_call():
    sizes = []
    run(lambda X: sizes.append(len(X)) or weighted(X), budget=16, vectorized=True, batch_size=3)
    assert sizes == [3, 3, 2, 3, 3, 2]


def test_minimize_mirrors_maximize():
    high = run(target=70)
    low = eda.minimize(lambda x: -weighted(x), N, Mutator(seed=0), target=-70)
    assert (low.x.tolist(), low.fun, low.nfev) == (high.x.tolist(), -high.fun, high.nfev)
    assert np.array_equal(low.history, -high.history)


def test_a_missed_target_is_no_success():
    assert not run(target=BEST + 1, budget=30).success


def test_an_unreachable_target_alone_ends_after_a_long_stall():
    result = eda.maximize(lambda x: x.sum(), 4, Mutator(4, patience=1, seed=0), target=5)
    assert (result.reason, result.success, result.fun) == ("stall", False, 4)
    assert result.nfev > 50 * 2**4


@pytest.mark.parametrize(
    ("settings", "reason", "nfev"),
    [
        ({}, "converged", 16),
        ({"budget": 40}, "budget", 40),
        ({"budget": 40, "stop_on_convergence": True}, "converged", 16),
    ],
)
def test_convergence_ends_a_run_only_without_limits_or_on_request(settings, reason, nfev):
    result = eda.maximize(weighted, N, Mutator(patience=2), **settings)
    assert (result.reason, result.nfev) == (reason, nfev)


def test_an_optimiser_with_nothing_left_ends_the_run():
    optimizer = Mutator()
    optimizer._update = lambda *_: setattr(optimizer, "population", 0)
    result = eda.maximize(weighted, N, optimizer, budget=100)
    assert (result.reason, result.nfev) == ("exhausted", 8)


def test_stall_counts_from_the_last_improvement():
    result = run(stall=13)
    assert result.reason == "stall"
    assert result.nfev == np.argmax(result.history) + 1 + 13


def test_no_evaluation_starts_after_the_time_limit(monkeypatch):
    f = Counted()
    monkeypatch.setattr(time, "monotonic", lambda: 60.0 * len(f.points))
    result = run(f, time_limit=170)
    assert (result.reason, result.nfev) == ("time", 3)


def test_a_callback_sees_each_evaluation_and_can_stop_the_run():
    seen = []
    result = run(budget=99, callback=lambda state: seen.append(state.fun) or state.nfev == 11)
    assert (result.reason, seen) == ("callback", result.history.tolist())


def test_ctrl_c_gives_back_the_best_so_far():
    result = run(Counted(fail_at=14), budget=99)
    assert (result.reason, result.success, result.nfev) == ("interrupted", False, 14)
    assert result.fun == run(budget=13).fun
    assert result.optimizer.nfev == 13


@pytest.mark.parametrize("vectorized", [False, True])
def test_an_objective_that_changes_its_argument_harms_nothing(vectorized):
    def vandal(x):
        assert (x.dtype, x.ndim) == (np.int64, 1 + vectorized)
        value = weighted(x)
        x[...] = 7
        return value

    assert essence(run(vandal, budget=30, vectorized=vectorized)) == essence(run(budget=30))


def test_the_reported_seed_repeats_an_unseeded_run():
    first = eda.maximize(weighted, N, Mutator(), budget=30)
    assert essence(eda.maximize(weighted, N, Mutator(), budget=30, seed=first.seed)) == essence(
        first
    )


def test_earlier_values_guide_the_search_and_cost_nothing():
    f = Counted()
    result = run(f, x0=[[0] * N, [1] * N], y0=[np.nan, BEST], budget=8)
    assert (result.fun, result.nfev, len(f.points)) == (BEST, 8, 8)
    assert np.mean(f.points) > 0.6
    assert run(x0=[1] * N, y0=BEST, target=BEST).nfev == 0


def test_earlier_points_without_values_are_evaluated_first():
    f = Counted()
    assert run(f, x0=[[1] * N], budget=5).fun == BEST
    assert (f.points[0], len(f.points)) == ([1] * N, 5)


@pytest.mark.parametrize("algorithm", ["gomea", Mutator(seed=0), Mutator(N - 2, seed=0)])
def test_fixed_bits_hold_in_every_point(algorithm):
    f = Counted()
    result = eda.maximize(f, N, algorithm, fixed={0: 0, 5: 1}, target=BEST - 1, seed=0)
    assert {(x[0], x[5]) for x in f.points} == {(0, 1)}
    assert result.x.tolist() == [0] + [1] * (N - 1)


def test_earlier_points_that_contradict_the_fixed_bits_are_left_out():
    with pytest.warns(UserWarning, match="contradict the fixed bits"):
        result = run(x0=[[1] * N], y0=[BEST], fixed={0: 0}, budget=5)
    assert result.fun == weighted(result.x) < BEST


class Modelled(Mutator):
    graph = nx.path_graph(3)
    terms = {(): 1.0, (0, 1): 2.0, (1, 2): -3.0}  # noqa: RUF012
    r2 = 0.5


def test_the_model_comes_back_in_the_users_sign_and_positions():
    hidden = eda.minimize(np.sum, 4, Modelled(3), fixed={1: 0}, budget=3)
    assert hidden.terms == {(): -1, (0, 2): -2, (2, 3): 3}
    assert (list(hidden.graph), list(hidden.graph.edges)) == ([0, 1, 2, 3], [(0, 2), (2, 3)])
    overwritten = eda.maximize(np.sum, 3, Modelled(3), fixed={0: 0}, budget=3)
    assert overwritten.terms == {(): 1, (1,): -2, (1, 2): -3}
    assert list(overwritten.graph.edges) == [(1, 2)]


def test_a_result_is_picklable_and_strict_json_and_can_be_drawn():
    from matplotlib.figure import Figure

    result = pickle.loads(pickle.dumps(eda.maximize(np.sum, 3, Modelled(3), budget=20, seed=0)))
    stored = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert stored["history"][-1] == [np.argmax(result.history) + 1, result.fun]
    assert (stored["graph"], stored["terms"][1]) == ([[0, 1], [1, 2]], [[0, 1], 2.0])
    left, right = Figure().subplots(1, 2)
    assert result.plot_convergence(left).lines[0].get_xydata()[-1].tolist() == [20, result.fun]
    assert len(result.plot_interactions(right).collections[0].get_segments()) == 2


class Averaging(Mutator):
    noisy = True

    def _track_best(self, X, values):
        self.best_x, self.best_value = X[0].astype(np.int64), values.mean()


def test_under_noise_a_lucky_draw_is_neither_the_result_nor_a_success():
    draws = iter([0, 100, 0, 0, 8, 8, 8, 8])
    result = eda.maximize(lambda _: next(draws), N, Averaging(population=4), target=50, budget=8)
    assert (result.fun, result.success, result.nfev) == (8, False, 8)


def test_noisy_reaches_the_algorithms_that_take_it_and_warns_for_the_rest():
    assert eda.maximize(weighted, N, noisy=True, budget=5).optimizer.noisy
    with pytest.warns(UserWarning, match="lucky draw"):
        run(noisy=True, budget=5)


def test_an_ioh_problem_is_an_objective():
    ioh = pytest.importorskip("ioh")
    f = ioh.get_problem(1, 3, N, ioh.ProblemClass.PBO)
    result = eda.maximize(f, N, "gomea", target=f.optimum.y, seed=0)
    assert (result.x.tolist(), result.nfev) == (list(f.optimum.x), f.state.evaluations)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"algorithm": "nope"}, "unknown algorithm 'nope'"),
        ({"algorithm": Mutator}, "name or an Optimizer instance"),
        ({"algorithm": Mutator(5)}, "made for 5 bits"),
        ({"algorithm": Mutator(), "options": {"population": 4}}, "options go with"),
        ({"options": {"populaton": 4}}, "gomea has no option 'populaton'"),
        ({"population": 4}, "no argument 'population'"),
        ({"budget": 0}, "budget must be a positive integer"),
        ({"budget": 2.5}, "budget must be a positive integer"),
        ({"target": np.nan}, "target must be a number"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"seed": -1}, "seed"),
        ({"timeout": 0}, "timeout must be a positive number"),
        ({"on_error": "skip"}, "on_error"),
        ({"fixed": {N: 1}}, "less than n"),
        ({"fixed": {0: 2}}, "0 or 1"),
        ({"fixed": dict.fromkeys(range(N), 1)}, "every bit is fixed"),
        ({"y0": [1]}, "y0 needs x0"),
        ({"x0": [[0] * N], "y0": [1, 2]}, "1 points, but y0 has 2"),
        ({"f": OneMax(5)}, "has 5 bits"),
        ({"f": 3}, "f must be a function"),
    ],
)
def test_bad_arguments_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        eda.maximize(**{"f": weighted, "n": N, "algorithm": "gomea", **settings})
