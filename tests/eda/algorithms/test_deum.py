from itertools import product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eda
import mnlearn
from eda.algorithms.deum.fitness_model import FitnessModel
from eda.problems import AlternatedBits, SpinGlass, read_problem
from mnlearn.learners.other_estimators import graph_adjacency

GLASS = SpinGlass(25, seed=3)
CHAIN = AlternatedBits(12)


def solve(optimizer, f, target, budget=20_000):
    return eda.maximize(f, optimizer.n, optimizer, budget=budget, target=target, vectorized=True)


def learned(optimizer, f):
    """Run until the first generation is complete."""
    while not optimizer.generation:
        X = optimizer.ask()
        optimizer.tell(X, f(X))
    return optimizer


@pytest.mark.parametrize(("n", "population"), [(64, 19_960), (100, 33_150)])
def test_the_papers_population_finds_a_ground_state_in_a_few_samples(reference, n, population):
    glass = read_problem(reference / f"instances/spin/IsingSpinGlass_pm_{n}_4.txt")
    optimizer = eda.DEUM(n, mnlearn.L1Neighborhood(), population=population, selected=0.1, seed=0)
    assert solve(optimizer, glass, glass.optimum, budget=population + 300).success


@pytest.mark.parametrize("selection", ["truncation", "tournament", "boltzmann"])
@pytest.mark.parametrize("fitness", ["log", "linear"])
def test_every_selection_and_fit_solves_a_glass_in_one_generation(selection, fitness):
    optimizer = eda.DEUM(25, selection=selection, fitness=fitness, seed=0)
    assert solve(optimizer, GLASS, GLASS.optimum, budget=optimizer.population + 300).success


@pytest.mark.parametrize("fitness", ["auto", "log", "linear"])
@pytest.mark.parametrize(("offset", "scale"), [(-1e3, 1), (1e12, 1), (0, 4e306), (0, 1e-312)])
def test_the_units_of_f_do_not_matter(fitness, offset, scale):
    optimizer = eda.DEUM(25, GLASS.graph, fitness=fitness, seed=0)
    result = solve(optimizer, lambda X: offset + scale * GLASS(X), offset + scale * GLASS.optimum)
    assert GLASS(result.x) == GLASS.optimum and result.nfev < optimizer.population + 100


@pytest.mark.parametrize(
    ("name", "problem", "population"),
    [("deum-chain", AlternatedBits(64), 192), ("is-deum", SpinGlass(64, seed=1), 320)],
)
def test_fixed_structures_work_at_the_papers_populations(name, problem, population):
    optimizer = eda.make_optimizer(name, 64, {"population": population}, seed=0)
    assert nx.utils.edges_equal(optimizer.graph.edges, problem.graph.edges)
    assert solve(optimizer, problem, problem.optimum, budget=population + 100).success


def test_it_goes_on_when_one_generation_is_not_enough():
    optimizer = eda.make_optimizer("deum-d", 60, {"population": 40}, seed=0)  # 61 unknowns
    assert solve(optimizer, lambda X: X.sum(axis=1), 60).success
    assert optimizer.generation > 1 and not optimizer.restarts


def test_a_later_generation_adds_the_edges_that_the_first_missed():
    class SlowLearner:
        def fit(self, X):
            self.graph_ = next(graphs)

    graphs = iter([nx.path_graph(6), nx.complete_graph(12)])
    optimizer = learned(eda.DEUM(12, SlowLearner(), population=400, selected=0.5, seed=0), CHAIN)
    while optimizer.generation < 2:
        X = optimizer.ask()
        optimizer.tell(X, CHAIN(X))
    assert nx.utils.edges_equal(optimizer.graph.edges, CHAIN.graph.edges)


def test_a_users_learner_is_copied_seeded_and_given_the_selected_rows():
    seen = []

    class Neighbours:
        random_state = None

        def fit(self, X):
            seen.append((X.shape, np.unique(X).tolist(), self.random_state))
            self.adjacency_ = np.eye(X.shape[1], k=1)

    learner = Neighbours()
    for _ in range(2):
        optimizer = eda.DEUM(12, learner, population=500, seed=0)
        assert solve(optimizer, CHAIN, CHAIN.optimum).success
    assert seen[0] == seen[1] and seen[0][:2] == ((50, 12), [0, 1]) and seen[0][2] is not None
    assert not hasattr(learner, "adjacency_")


def test_a_learner_that_sets_no_graph_is_told_so():
    class Idle:
        def fit(self, X):
            return self

    with pytest.raises(ValueError, match=r"Idle\.fit must set adjacency_ or graph_"):
        learned(eda.DEUM(12, Idle(), seed=0), CHAIN)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("learner", ["StepwiseIsing", "ELasso", "InteractionScreening", "ChowLiu"])
def test_any_learner_of_mnlearn_serves_as_the_structure(learner):
    optimizer = learned(eda.DEUM(12, getattr(mnlearn, learner)(), seed=0), CHAIN)
    assert sum(optimizer.graph.has_edge(*edge) for edge in CHAIN.graph.edges) >= 10


@pytest.mark.parametrize(
    ("nodes", "joined"),
    [(["z", "a", "k"], [0, 2]), ([2, 0, 1], [1, 2]), ([3, 1, 2], [1, 2]), ([2, 0], [0, 2])],
)
def test_numbered_nodes_are_positions_and_named_ones_keep_their_order(nodes, joined):
    graph = nx.empty_graph(nodes)
    graph.add_edge(nodes[0], nodes[-1])
    assert np.argwhere(np.triu(graph_adjacency(graph, range(3)))).tolist() == [joined]


def test_probes_find_exactly_the_linked_pairs_and_count_as_evaluations():
    weights = np.random.default_rng(0).normal(size=25)
    optimizer = eda.make_optimizer("deum-lda", 25, seed=0)
    learned(optimizer, lambda X: GLASS(X) + X @ weights)
    assert nx.utils.edges_equal(optimizer.graph.edges, GLASS.graph.edges)
    assert optimizer.nfev == 4 * 25 * 24 // 2 + 4 * (1 + 25 + 50)


def test_terms_are_the_polynomial_of_a_quadratic_function():
    def f(X):
        s = 2 * X - 1
        return 7 + 2 * s[:, 0] - 300 * s[:, 1] * s[:, 2]

    optimizer = eda.DEUM(3, nx.Graph([(1, 2)]), population=100, selected=1, seed=0)
    expected = {(): 7, (0,): 2, (1,): 0, (2,): 0, (1, 2): -300}
    assert learned(optimizer, f).terms == pytest.approx(expected, abs=1e-5)


@given(seed=st.integers(0, 10**6))
def test_the_fit_is_the_least_squares_solution_of_equation_5(seed):
    rng = np.random.default_rng(seed)
    X, f = rng.integers(2, size=(60, 6), dtype=np.int8), rng.uniform(0.1, 50, 60)
    edges = np.argwhere(np.triu(rng.random((6, 6)) < 0.4, 1))
    s = 2.0 * X - 1
    A = np.column_stack([np.ones(60), s, s[:, edges[:, 0]] * s[:, edges[:, 1]]])
    theta = FitnessModel.fit(X, f, edges, "log").theta
    assert theta[1:] == pytest.approx(np.linalg.lstsq(A, np.log(f))[0][1:], abs=1e-6)


def test_the_automatic_fit_takes_the_logarithm_of_a_product():
    X, edges = np.array(list(product((0, 1), repeat=5)), dtype=np.int8), np.empty((0, 2), int)
    total = X @ np.arange(1.0, 6)
    assert FitnessModel.fit(X, np.exp(total), edges, "auto").terms() is None
    assert FitnessModel.fit(X, total + 1, edges, "auto").terms()[(4,)] == pytest.approx(2.5)


def test_the_sampler_ends_and_leaves_a_bit_without_a_field_to_chance():
    theta = np.array([0.0, *np.ones(20), *np.zeros(30)])
    model = FitnessModel(np.empty((0, 2), int), theta, 0.0, 0)
    X = model.sample(100, 0.0005, np.random.default_rng(0))
    assert X[:, :20].all() and X[:, 20:].mean() == pytest.approx(0.5, abs=0.05)
