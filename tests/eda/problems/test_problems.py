import pickle
from itertools import product

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import mnlearn
from eda import problems
from eda.problems import make_problem

SMALL = [
    "onemax:7",
    "leading-ones:7",
    "alternated-bits:8,shuffle",
    "trap:10,complement",
    "trap:9,k=3,shuffle,seed=2",
    "htrap:9",
    "hiff:8,shuffle",
    "nk:11,k=3,seed=5",
    "nk:5,k=4",
    "spin-glass:9,seed=1",
    "spin-glass:16,seed=2",
]


def all_points(n):
    return (np.arange(2**n)[:, None] >> np.arange(n)) & 1


def bits(text):
    return [int(bit) for bit in text]


@pytest.mark.parametrize("text", SMALL)
def test_the_optimum_is_the_greatest_value_and_batches_agree_with_single_points(text):
    problem = pickle.loads(pickle.dumps(make_problem(text)))
    X = all_points(problem.n)
    values = problem(X)
    assert problem.optimum == problem.target == values.max()
    assert [problem(x) for x in X[::37]] == values[::37].tolist()
    assert np.array_equal(problem(np.asfortranarray(2 * X - 1)), values)


@pytest.mark.parametrize("text", SMALL)
def test_the_graph_joins_exactly_the_bits_that_interact(text):
    problem = make_problem(text)
    X, flips = all_points(problem.n)[:2048], np.eye(problem.n, dtype=int)
    for i, j in nx.complete_graph(problem.n).edges:
        a, b = flips[i], flips[j]
        second_difference = problem(X) - problem(X ^ a) - problem(X ^ b) + problem(X ^ a ^ b)
        assert (np.abs(second_difference).max() > 1e-9) == problem.graph.has_edge(i, j)


@pytest.mark.parametrize(
    ("text", "x", "value"),
    [
        ("onemax:4", "1011", 3),
        ("leading-ones:4", "1101", 2),
        ("alternated-bits:4", "0100", 2),
        ("trap:15", "111110000011110", 5 + 4 + 0),
        ("hiff:8", "00001101", 8 + 2 + 2 + 2 + 4),
        ("htrap:9", "000000000", 3 * 3 + 0.9 * 9),
        ("htrap:9", "000111000", 3 * 3 + 0.45 * 9),
        ("htrap:9", "100110111", 1.5 + 0 + 3),
    ],
)
def test_values_follow_the_definitions(text, x, value):
    assert make_problem(text)(bits(x)) == pytest.approx(value)


def test_shuffling_permutes_the_values_and_complementing_moves_the_optimum():
    trap, X = problems.Trap(10), all_points(10)
    hidden = trap.shuffled(1, complement=True)
    assert sorted(hidden(X)) == sorted(trap(X))
    assert hidden(np.ones(10)) < trap.shuffled(1)(np.ones(10)) == 10
    assert not nx.utils.graphs_equal(hidden.graph, trap.graph)


def test_qubo_is_the_quadratic_form():
    Q, X = np.random.default_rng(0).normal(size=(6, 6)), all_points(6)
    for problem in problems.QUBO(Q), problems.QUBO(sparse.csr_array(Q)):
        np.testing.assert_allclose(problem(X), np.einsum("ki,ij,kj->k", X, Q, X), atol=1e-12)
        assert problem.optimum == problem(X).max()


def test_max_cut_agrees_with_networkx():
    graph = nx.Graph([("a", "b", {"weight": 2.5}), ("b", "c"), ("c", "a"), ("c", "d")])
    for x in all_points(4):
        side = {node for node, bit in zip(graph, x, strict=True) if bit}
        assert problems.MaxCut(graph)(x) == nx.cut_size(graph, side, weight="weight")


def test_max_sat_counts_satisfied_clauses():
    problem = problems.MaxSAT(3, [[1, -2], [2, 3], [-1], [3, -3], []])
    for a, b, c in product((0, 1), repeat=3):
        assert problem([a, b, c]) == (a or not b) + (b or c) + (not a) + 1
    assert (problem.optimum, problem.target, problem.shuffled().target) == (None, 5, 5)


def test_an_ising_model_is_worth_its_log_probability_up_to_a_constant():
    rng, X = np.random.default_rng(0), all_points(4)
    upper = np.triu(rng.normal(size=(4, 4)), 1)
    model = mnlearn.IsingModel(upper + upper.T, rng.normal(size=4))
    logs = [model.log_likelihood(x[None]) for x in X]
    assert np.ptp(problems.Ising(model)(X) - logs) < 1e-9


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_a_dimod_model_is_worth_minus_its_energy(vartype):
    dimod = pytest.importorskip("dimod")
    model = dimod.BQM({"z": 1, 3: -2, "a": 0}, {("z", 3): 0.5, ("a", "z"): -4}, 7, vartype)
    problem, X = problems.Ising(model), all_points(3)
    samples = 2 * X - 1 if vartype == "SPIN" else X
    assert np.array_equal(problem(X), -model.energies((samples, problem.variables)))


def test_pbo_problems_travel_and_state_no_doubtful_optimum():
    pytest.importorskip("ioh")
    ring = pickle.loads(pickle.dumps(make_problem("pbo:8,function=19,instance=3")))
    assert ring.optimum == ring(all_points(8)).max()
    assert problems.PBO(8, function=18).optimum is None


@pytest.mark.parametrize("function", range(18, 26))
def test_every_stated_pbo_optimum_is_the_greatest_value(function):
    pytest.importorskip("ioh")
    for n, instance in product((4, 9), (1, 2, 51)):
        problem = problems.PBO(n, function, instance)
        assert problem.optimum in (None, pytest.approx(problem(all_points(n)).max()))


def test_a_wide_problem_has_no_optimum_rather_than_a_wrong_one():
    assert problems.SpinGlass(144).optimum is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("onemax", "number of bits"),
        ("onemax:0", "positive integer"),
        ("twomax:5", "neither a file nor"),
        ("trap:12", "multiple of k = 5"),
        ("trap:12,size=3", "no option 'size'"),
        ("trap:12,k=x", "KEY=INTEGER"),
        ("hiff:12", "power of 2"),
        ("spin-glass:50", "square"),
        ("nk:4", "at least 5"),
    ],
)
def test_a_bad_name_is_explained(text, message):
    with pytest.raises(ValueError, match=message):
        make_problem(text)


def test_a_point_of_the_wrong_length_is_refused():
    with pytest.raises(ValueError, match="takes 4 bits"):
        problems.OneMax(4)([1, 1, 1])


def test_a_custom_problem_refuses_an_ioh_problem_that_says_otherwise():
    ioh = pytest.importorskip("ioh")
    onemax = ioh.get_problem(1, 1, 5, ioh.ProblemClass.PBO)
    cost = ioh.wrap_problem(
        lambda x: float(sum(x)), "cost", ioh.ProblemClass.INTEGER, dimension=5, lb=0, ub=1
    )
    assert problems.Custom(onemax, 5)([1, 1, 0, 0, 1]) == 3
    sphere = ioh.get_problem(1, 1, 5)
    for f, n, cause in (onemax, 6, "has 5 bits"), (cost, 5, "minimize"), (sphere, 5, "not binary"):
        with pytest.raises(ValueError, match=cause):
            problems.Custom(f, n)
