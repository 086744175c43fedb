"""The default optimiser, from the outside."""

import pickle

import networkx as nx
import numpy as np
import pytest

import eda
from eda.problems import LeadingOnes, NKLandscape, OneMax, SpinGlass, Trap, read_problem

GLASS = SpinGlass(36, seed=1).shuffled(1)


def run(f, n, **settings):
    return eda.maximize(f, n, vectorized=True, **{"seed": 0, **settings})


def predict(terms, X):
    return sum(weight * (2 * X[:, list(term)] - 1).prod(axis=1) for term, weight in terms.items())


def uniform(count, n):
    return np.random.default_rng(99).integers(2, size=(count, n))


@pytest.mark.parametrize(
    ("problem", "budget"),
    [(OneMax(100), 130), (GLASS, 700), (Trap(30), 1600), (NKLandscape(24, 3), 1200)],
    ids=str,
)
def test_sparse_problems_are_solved_in_few_evaluations(problem, budget):
    problem = problem.shuffled(2, complement=True)
    assert run(problem, problem.n, budget=budget, target=problem.optimum).fun == problem.optimum


def test_a_reference_glass_of_100_spins_takes_under_2000_evaluations(reference):
    glass = read_problem(reference / "instances/spin/IsingSpinGlass_pm_100_3.txt").shuffled(0)
    assert run(glass, 100, budget=2000, target=glass.optimum).fun == glass.optimum


def test_without_limits_it_stops_at_the_optimum_with_the_true_model():
    result = run(GLASS, 36)
    assert (result.reason, result.fun) == ("converged", GLASS.optimum)
    assert result.nfev < 1400
    assert nx.utils.edges_equal(result.graph.edges, GLASS.graph.edges)
    assert predict(result.terms, uniform(50, 36)) == pytest.approx(GLASS(uniform(50, 36)), abs=1e-6)
    assert result.r2 == pytest.approx(1)


@pytest.mark.parametrize(("scale", "offset"), [(1e-300, 0), (1e300, 0), (1, -1e12)])
def test_scale_and_offset_do_not_matter(scale, offset):
    result = run(lambda X: scale * GLASS(X) + offset, 36, budget=1500, stop_on_convergence=True)
    assert GLASS(result.x) == GLASS.optimum
    assert [abs(w) / scale for term, w in result.terms.items() if term] == pytest.approx([1] * 72)


def test_a_monotone_distortion_is_seen_through():
    result = run(lambda X: np.exp(GLASS(X) / 3), 36, budget=1500, stop_on_convergence=True)
    assert GLASS(result.x) == GLASS.optimum
    strong = sorted(result.terms, key=lambda term: -abs(result.terms[term]) * bool(term))[:72]
    assert nx.utils.edges_equal(strong, GLASS.graph.edges)
    assert result.r2 < 0.9  # the terms are on f's own scale, where no sum of pairs fits


def test_isolated_terms_of_high_order_are_learned():
    terms = {(0, 5, 9, 13, 21, 27): 2.0, (1, 5, 8, 17, 29): -1.5, (2, 3): 1.0, (): 4.0}
    assert run(lambda X: predict(terms, X), 30).terms == pytest.approx(terms)


def test_where_the_model_is_wrong_it_costs_little_more_than_mixing():
    problems = [LeadingOnes(40).shuffled(seed, complement=True) for seed in range(8)]
    auto, gomea = (
        np.mean(
            [run(f, 40, algorithm=name, target=40, seed=k).nfev for k, f in enumerate(problems)]
        )
        for name in ("auto", "gomea")
    )
    assert auto <= gomea + 600


def test_a_function_without_structure_gets_no_model_and_few_random_points():
    optimizer, sampled = eda.Auto(30, seed=0), 0
    while optimizer.nfev < 2500:
        X = optimizer.ask()
        optimizer.tell(X, np.sin((X @ 2 ** np.arange(30)) ** 2 % 1_000_003))
        sampled += len(X) * (len(X) > 8)
    assert sampled < 1000
    assert optimizer.r2 < 0.2
    assert optimizer.graph.number_of_edges() < 10


@pytest.mark.filterwarnings("ignore:Every value was the same")
def test_a_constant_function_ends_with_a_constant_model():
    result = run(lambda X: np.full(len(X), 7.0), 20)
    assert (result.reason, result.terms) == ("converged", {(): 7.0})


def test_a_space_that_is_used_up_gets_its_exact_model():
    terms = {(): 1.0, (0,): 0.5, (1, 2, 3): -2.0}
    assert run(lambda X: predict(terms, X), 4).terms == pytest.approx(terms)


@pytest.mark.parametrize("budget", [40, 150])
def test_a_small_budget_beats_random_search(budget):
    glass = SpinGlass(64, seed=2)
    mean = np.mean([run(glass, 64, budget=budget, seed=seed).fun for seed in range(5)])
    assert mean > 1.2 * glass(uniform(20 * budget, 64)).reshape(20, -1).max(axis=1).mean()


@pytest.mark.parametrize(("budget", "expected"), [(28, 4), (56, 8)])
def test_a_tiny_budget_has_fewer_random_points(budget, expected):
    X = run(OneMax(100), 100, budget=budget).optimizer._trials.points()
    nearest = [(X[:k] != X[k]).sum(axis=1).min(initial=100) for k in range(12)]
    assert np.count_nonzero(np.array(nearest) > 30) == expected


@pytest.mark.parametrize("seed", range(3))
def test_a_shuffled_chain_is_solved_within_600_evaluations(seed):
    order = np.random.default_rng(seed).permutation(34)
    result = run(lambda X: abs(np.diff(X[:, order])).sum(1), 34, budget=600, target=33, seed=seed)
    assert result.fun == 33


@pytest.mark.parametrize("per_bit", [1, 10])
def test_on_many_bits_it_keeps_up_with_a_climber(per_bit):
    glass, budget = SpinGlass(400, seed=0), 400 * per_bit
    climber = run(glass, 400, algorithm="hill-climbing", budget=budget)
    assert run(glass, 400, budget=budget).fun > 0.9 * climber.fun


def test_a_stuck_climb_goes_on_to_beat_restarts():
    problem = NKLandscape(170, 4)
    climber = run(problem, 170, algorithm="hill-climbing", budget=3000)
    assert run(problem, 170, budget=3000).fun > climber.fun


def test_the_climb_on_many_bits_survives_failures():
    def f(X):
        return np.where(X[:, 2], np.nan, X.sum(axis=1))

    assert run(f, 120, budget=150, on_error="infeasible").fun == 119


def test_beyond_100_bits_a_wall_is_still_learned():
    worth, weight = np.random.default_rng(0).random((2, 110)) + 0.1
    room, order = 0.4 * weight.sum(), np.argsort(-worth / weight)
    greedy = worth[order][weight[order].cumsum() <= room].sum()
    result = run(lambda X: X @ worth * (X @ weight <= room), 110, budget=400)
    assert result.fun > 0.9 * greedy


def test_given_points_do_not_count_as_a_climbers_sweep():
    worth, X = np.random.default_rng(0).normal(size=150), uniform(300, 150)
    result = run(lambda X: X @ worth, 150, x0=X, y0=X @ worth, budget=30)
    assert result.fun > 0.9 * worth.clip(0).sum()


def batch_sizes(optimizer, f, evaluations):
    sizes = []
    while optimizer.nfev < evaluations:
        X = optimizer.ask()
        optimizer.tell(X, f(X))
        sizes.append(len(X))
    return sizes


def test_nearly_all_evaluations_come_in_batches():
    sizes = batch_sizes(eda.Auto(36, seed=0), GLASS, 300)
    rounds_on_two_workers = sum((size + 1) // 2 for size in sizes)
    assert sum(sizes) / rounds_on_two_workers > 1.85


def test_parallel_sets_the_size_of_every_batch_and_the_model_is_still_learned():
    optimizer = eda.Auto(36, parallel=16, seed=0)
    assert set(batch_sizes(optimizer, GLASS, 1100)) == {16}
    assert (optimizer.best_value, optimizer.r2) == (GLASS.optimum, pytest.approx(1))


def test_the_model_is_learned_while_points_are_always_pending_and_one_is_lost():
    optimizer = eda.Auto(36, seed=0)
    running = [optimizer.ask(4, ahead=True) for _ in range(3)]
    while not optimizer.converged and optimizer.nfev < 2000:
        X = running.pop(0)[optimizer.nfev == 700 :]
        optimizer.tell(X, GLASS(X))
        running.append(optimizer.ask(4, ahead=True))
    assert optimizer.converged and optimizer.best_value == GLASS.optimum


@pytest.mark.parametrize("limit", [{"budget": 400}, {"stall": 200}])
def test_no_model_is_begun_that_the_run_could_not_finish(limit):
    glass = SpinGlass(64, seed=0)
    result = run(glass, 64, **limit)
    values = glass(result.optimizer._trials.points())
    assert np.count_nonzero(values[100:] < 24) < 64  # uniform points score 0 ± 11


@pytest.mark.parametrize("n", [20, 200])
def test_a_short_run_has_a_model_of_its_own_points(n):
    worth = np.random.default_rng(0).normal(size=n)
    result = run(lambda X: X @ worth, n, budget=int(3.5 * n + 56))
    assert predict(result.terms, uniform(50, n)) == pytest.approx(uniform(50, n) @ worth, abs=0.01)
    assert result.r2 == pytest.approx(1, abs=1e-4) and not result.graph.edges


def test_a_short_run_finds_pairs_and_is_honest_about_its_model():
    result, X = run(GLASS, 36, budget=500), uniform(2000, 36)
    true_r2 = 1 - np.mean((predict(result.terms, X) - GLASS(X)) ** 2) / GLASS(X).var()
    assert result.r2 == pytest.approx(true_r2, abs=0.3)
    assert sum(GLASS.graph.has_edge(*edge) for edge in result.graph.edges) > 36


def test_the_points_of_a_search_are_not_taken_for_a_uniform_sample():
    searched = run(GLASS, 36, algorithm="annealing", budget=600).optimizer._trials.points()
    optimizer = eda.Auto(36, seed=0)
    optimizer.tell(searched, GLASS(searched))
    assert len(optimizer._model.surrogate) < 5


def test_earlier_random_points_replace_its_own_sample():
    X = uniform(500, 36)
    assert run(GLASS, 36, x0=X, y0=GLASS(X), budget=4).fun == GLASS.optimum


def test_a_pickle_from_any_step_carries_on_alike():
    terms = {(0, 3, 5, 8, 11, 13): 1.0, (1, 2, 4, 7, 9): 1.5, (6,): 0.2}  # needs probes
    optimizer, copy = eda.Auto(14, seed=0), eda.Auto(14, seed=0)
    while not optimizer.converged:
        copy = pickle.loads(pickle.dumps(copy))
        X = optimizer.ask()
        assert np.array_equal(copy.ask(), X)
        optimizer.tell(X, predict(terms, X))
        copy.tell(X[::-1], predict(terms, X[::-1]))
    assert copy.terms == optimizer.terms == pytest.approx({(): 0, **terms})


def noisy(f, seed):
    rng = np.random.default_rng(seed)
    return lambda X: f(X) + rng.normal(size=len(X))


def test_under_noise_it_recommends_the_optimum_with_a_fair_estimate():
    results = [run(noisy(GLASS, seed), 36, noisy=True, seed=seed) for seed in range(3)]
    assert {(result.reason, GLASS(result.x)) for result in results} == {
        ("converged", GLASS.optimum)
    }
    assert np.mean([result.fun for result in results]) == pytest.approx(GLASS.optimum, abs=0.7)
    # The model's proof does not wait for the other parts, even after an unlucky check.
    assert np.mean([result.nfev for result in results]) < 2500


def test_under_noise_a_small_budget_does_better_than_mixing():
    def true_mean(**settings):
        runs = (run(noisy(OneMax(40), s), 40, budget=250, seed=s, **settings) for s in range(2))
        return np.mean([result.x.sum() for result in runs])

    assert true_mean(noisy=True) > true_mean(algorithm="gomea") + 3


def test_under_noise_a_lucky_value_does_not_reach_the_target():
    result = run(noisy(OneMax(12), 1), 12, noisy=True, target=13.5, budget=1000)
    assert (result.reason, result.x.sum()) == ("budget", 12)


def test_under_noise_a_tiny_space_is_repeated_for_ever():
    result = run(noisy(OneMax(2), 2), 2, noisy=True, budget=300)
    assert result.nfev == 300
    assert result.x.tolist() == [1, 1]


def test_noisy_must_be_a_boolean():
    with pytest.raises(ValueError, match="noisy"):
        eda.Auto(5, noisy="no")
