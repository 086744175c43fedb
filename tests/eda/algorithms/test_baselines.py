"""Each classic algorithm shows, with its defaults, the ability that defines it."""

import sys

import networkx as nx
import numpy as np
import pytest

import eda
from eda.algorithms.selection import Selection, replace_worst, restricted_tournament
from eda.problems import HIFF, AlternatedBits, HierarchicalTrap, NKLandscape, OneMax, Trap

TRAP = Trap(30).shuffled(7)


def solve(name, problem, budget=150_000, **options):
    return eda.maximize(
        problem, problem.n, name, options, budget, problem.optimum, seed=11, vectorized=True
    )


def after_one_generation(optimizer, f):
    X = optimizer.ask()
    optimizer.tell(X, f(X))
    return X


def edges(graph):
    return set(map(frozenset, graph.edges))


@pytest.mark.parametrize("name", ["umda", "pbil", "sga", "deum-d"])
def test_univariate_algorithms_solve_onemax(name):
    assert solve(name, OneMax(100), budget=8_000).success


@pytest.mark.parametrize(
    "name", ["mimic", "comit", "bmda", "deum-l1", "deum-ce", "deum-chi2", "deum-jemp", "deum-lda"]
)
def test_pairwise_algorithms_find_and_solve_a_shuffled_chain(name):
    chain = AlternatedBits(40).shuffled(5)
    result = solve(name, chain, budget=15_000)
    assert result.success
    assert len(edges(result.graph) & edges(chain.graph)) >= 30


@pytest.mark.parametrize("name", ["ecga", "boa", "hboa", "l1boa"])
def test_multivariate_algorithms_solve_shuffled_traps(name):
    result = solve(name, TRAP, budget=50_000)
    assert result.success
    assert len(edges(result.graph) & edges(TRAP.graph)) >= 40


def test_umda_is_deceived_by_traps():
    assert not solve("umda", TRAP, budget=50_000).success


@pytest.mark.parametrize("problem", [HIFF(32), HierarchicalTrap(27)], ids=["hiff", "trap"])
def test_hboa_solves_hierarchical_problems(problem):
    assert solve("hboa", problem.shuffled(2), budget=40_000).success


def test_fda_solves_what_its_factors_describe():
    assert solve("fda", TRAP, budget=15_000, factors=TRAP.groups).success
    assert not solve("fda", TRAP, budget=15_000, factors=[]).success


@pytest.mark.parametrize("problem", [Trap(30), NKLandscape(30, k=3, seed=4)], ids=["trap", "nk"])
def test_the_default_factors_of_fda_cover_adjacent_bits(problem):
    assert solve("fda", problem, budget=50_000).success


def test_pairwise_models_are_a_chain_a_tree_and_a_forest():
    def star(X):  # bit 0 is tied to bits 1 to 4, and the other three are free
        return (X[:, 1:5] == X[:, :1]).sum(axis=1)

    graphs = {}
    for name in "mimic", "comit", "bmda":
        optimizer = eda.make_optimizer(name, 8, {"population": 4000, "selected": 0.3}, seed=0)
        after_one_generation(optimizer, star)
        graphs[name] = optimizer.graph
    assert nx.is_isomorphic(graphs["mimic"], nx.path_graph(8))
    assert nx.is_tree(graphs["comit"]) and set(graphs["comit"][0]) >= {1, 2, 3, 4}
    assert not nx.is_connected(graphs["bmda"]) and set(graphs["bmda"][0]) >= {1, 2, 3, 4}


def test_pbil_moves_part_of_the_way_and_mutation_shifts_it():
    plain, mutated = (
        eda.PBIL(20, population=10, selected=0.2, learning_rate=0.5, mutation=chance, seed=0)
        for chance in (0, 1)
    )
    for optimizer in plain, mutated:
        X = after_one_generation(optimizer, lambda X: np.arange(10))
    assert plain.probabilities == pytest.approx(0.25 + 0.5 * X[-2:].mean(axis=0))
    towards = (mutated.probabilities - 0.95 * plain.probabilities) / 0.05
    assert set(towards.round(9)) == {0, 1}


def test_sga_steps_along_the_gradient_of_the_expected_fitness():
    weights = np.array([3.0, -4.0, 0.0])
    optimizer = eda.SGA(3, population=50_000, learning_rate=1, seed=0)
    after_one_generation(optimizer, lambda X: X @ weights)
    log_odds = np.log(optimizer.probabilities / (1 - optimizer.probabilities))
    assert log_odds == pytest.approx(0.25 * weights / 2.5, abs=0.01)  # p(1 - p) w over f's spread


@pytest.mark.parametrize(("population", "growth"), [(None, 2), (30, 1)])
def test_a_restart_doubles_the_population_unless_it_was_given(population, growth):
    optimizer = eda.UMDA(12, population=population, seed=0)
    first = after_one_generation(optimizer, lambda X: np.zeros(len(X)))
    assert optimizer.converged
    assert len(optimizer.ask()) == growth * len(first)
    assert (optimizer.converged, optimizer.restarts) == (False, 1)


def test_the_elite_are_not_evaluated_again():
    optimizer = eda.BOA(12, population=100, elitism=0.25, engine="native", seed=0)
    after_one_generation(optimizer, OneMax(12))
    assert len(optimizer.ask()) == 75


@pytest.mark.parametrize("policy", ["truncation", "tournament", "boltzmann"])
def test_selection_prefers_the_better_and_skips_the_infeasible(policy):
    values = np.append(np.linspace(0, 1e308, 800), np.full(200, -np.inf))
    chosen = Selection(0.1, policy)(values, np.random.default_rng(0))
    assert len(chosen) == 100 and chosen.max() < 800 and chosen.mean() > 550


def test_offspring_replace_the_worst_or_else_the_nearest():
    X = np.array([[0, 0, 0, 0], [1, 1, 1, 1]], dtype=np.int8)
    child, rng = np.array([[1, 1, 1, 0]], dtype=np.int8), np.random.default_rng(0)
    values = np.array([1.0, 5.0])
    assert replace_worst(X, values, child, np.array([6.0]), rng)[1].tolist() == [5, 6]
    assert restricted_tournament(X, values, child, np.array([6.0]), 30, rng)[1].tolist() == [1, 6]
    assert restricted_tournament(X, values, child, np.array([4.0]), 30, rng)[1].tolist() == [1, 5]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("umda", {"population": 1}, "population"),
        ("umda", {"selected": 10}, r"selected must be a number in \(0, 1\]"),
        ("mimic", {"elitism": 1}, "elitism"),
        ("ecga", {"selection": "roulette"}, "choose from truncation"),
        ("pbil", {"mutation": -0.1}, "mutation"),
        ("sga", {"learning_rate": 0}, "learning_rate"),
        ("fda", {"factors": [0, 1]}, "lists of positions"),
        ("fda", {"factors": [[0, 20]]}, "from 0 to 19"),
        ("fda", {"factors": [range(20)]}, "17 bits"),
        ("boa", {"score": "bde"}, "unknown score"),
        ("boa", {"search": "branching", "max_parents": 2}, "max_parents=1"),
        ("boa", {"prior_edges": [(0, 1), (1, 0)]}, "cycle"),
        ("boa", {"prior_edges": [(0, 20)]}, "from 0 to 19"),
        ("boa", {"prior_edges": [(0, 2), (1, 2)], "max_parents": 1}, "bit 2"),
        ("mn-eda", {"max_degree": 17}, "at most 16"),
        ("mn-eda", {"sweeps": 0}, "sweeps"),
        ("hboa", {"window": 0}, "window"),
        ("l1boa", {"alpha": "big"}, "alpha"),
        ("deum-l1", {"structure": "chain"}, "structure must be"),
        ("deum-l1", {"structure": nx.path_graph("abc")}, "each of the 20 bits"),
        ("deum-l1", {"temperature": 2}, "boltzmann"),
        ("deum-d", {"fitness": "cubic"}, "unknown fitness"),
        ("deum-ce", {"max_degree": -1}, "max_degree"),
        ("deum-chi2", {"threshold": "high"}, "threshold"),
        ("is-deum", {"rows": 3}, "divide"),
    ],
)
def test_a_bad_option_is_named_before_any_evaluation(name, options, message):
    with pytest.raises(ValueError, match=message):
        eda.make_optimizer(name, 20, options)


def test_without_pgmpy_boa_says_what_it_needs_and_runs_on_its_own_engine(monkeypatch):
    monkeypatch.setitem(sys.modules, "pgmpy", None)
    with pytest.raises(ValueError, match=r'needs pgmpy.*engine="native"'):
        eda.BOA(8)
    result = eda.maximize(sum, 8, "boa", options={"engine": "native"}, target=8, seed=0)
    assert result.fun == 8
