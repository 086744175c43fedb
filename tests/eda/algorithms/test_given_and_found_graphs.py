"""`graph=` as a prior for the default optimiser, and `result.graph` as evidence."""

import json
from itertools import count

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import eda
import mnlearn
from eda.cli import main
from eda.problems import NKLandscape, SpinGlass, Trap

GLASS = SpinGlass(36, seed=1).shuffled(1)
CHAIN = mnlearn.IsingModel(np.eye(4, k=1) + np.eye(4, k=-1), names="abcd")
PAIRS = [[0, 1], [1, 2], [2, 3]]


def belief(n, graph, **controls):
    result = eda.maximize(lambda x: 0, n, graph=graph, budget=1, **controls)
    return result.optimizer.space.belief.tolist()


def test_a_true_graph_saves_evaluations_and_a_false_one_is_overruled():
    false = nx.gnm_random_graph(36, 72, seed=0)
    none, true, wrong = (
        eda.maximize(GLASS, 36, graph=graph, seed=0) for graph in (None, GLASS.graph, false)
    )
    assert true.nfev < 0.7 * none.nfev and wrong.nfev < 1.4 * none.nfev
    for result in true, wrong:
        assert result.fun == GLASS.optimum
        assert nx.utils.edges_equal(result.graph.edges, GLASS.graph.edges)


def test_every_form_gives_the_same_belief(tmp_path):
    rows = np.cumsum(np.random.default_rng(0).random((500, 4)) < [0.5, 0.1, 0.1, 0.1], axis=1) % 2
    fit = mnlearn.ChowLiu().fit(pd.DataFrame(rows, columns=list("abcd")))
    CHAIN.save(tmp_path / "model.json")
    for graph in fit, fit.graph_, CHAIN, tmp_path / "model.json", nx.path_graph(4), PAIRS:
        assert belief(4, graph) == belief(dict.fromkeys("abcd", bool), graph) == PAIRS
    assert belief(dict.fromkeys("bacd", range(5)), fit) == [[0, 1], [0, 2], [2, 3]]
    assert belief(4, PAIRS, fixed={1: 0}) == [[1, 2]]
    assert belief(4, None, algorithm=eda.Auto(4, graph=PAIRS), constraints=lambda x: True) == PAIRS
    assert belief(4, None, options={"graph": [(2, 3)]}, fixed={0: 1}) == [[2, 3]]


@pytest.mark.parametrize(
    ("n", "text"),
    [
        (4, "source,target,coupling\nx1,x2,1\nx3,x2,-1\nx3,x4,1\nx1,x4,0.0\n"),
        (4, "\ufeffTarget;Source\r\nx0;x1\r\nx1;x2\r\nx2;x3\r\n"),
        (
            dict.fromkeys(["-a", "b, c", "1", "0"], bool),
            'source,target\n\'-a,"b, c"\n1,"b, c"\n1,0',
        ),
    ],
)
def test_a_file_of_edges(n, text, tmp_path):
    (tmp_path / "edges.csv").write_bytes(text.encode())
    assert belief(n, tmp_path / "edges.csv") == PAIRS


@pytest.mark.parametrize(
    ("n", "graph", "cause"),
    [
        (4, [(0, 9)], "numbers from 0 to 3"),
        (4, [("x1", "x2")], "neither x0 nor x4"),
        (5, CHAIN, "4 nodes for 5"),
        (dict.fromkeys("abcz", bool), CHAIN, "no variable 'd'"),
        (4, mnlearn.ChowLiu(), "fit first"),
        (4, 7, "not a networkx graph"),
    ],
)
def test_a_graph_that_does_not_fit_is_refused(n, graph, cause):
    with pytest.raises(ValueError, match=cause):
        belief(n, graph)


def test_other_algorithms_refuse_a_graph():
    with pytest.raises(ValueError, match="algorithm='auto'"):
        belief(4, PAIRS, algorithm="umda")


def test_the_command_takes_an_earlier_result(tmp_path, capsys):
    command = ["run", "spin-glass:36", "--seed", "0", "--json", "--target", "1000"]
    main(command := [*command, "--stop-on-convergence"])
    (tmp_path / "result.json").write_text(first := capsys.readouterr().out)
    main([*command, "--graph", str(tmp_path / "result.json")])
    assert json.loads(capsys.readouterr().out)["nfev"] < (saved := json.loads(first))["nfev"]
    assert saved["probabilities"] == [1] * len(saved["graph"]) == [1] * 72


@pytest.mark.parametrize(
    ("problem", "least"), [(GLASS, 40), (Trap(30, 5).shuffled(0), 0), (NKLandscape(30, 4), 25)]
)
def test_the_edges_of_short_runs_are_true(problem, least):
    graphs = [eda.maximize(problem, problem.n, budget=300, seed=seed).graph for seed in range(3)]
    edges = [edge for graph in graphs for edge in graph.edges(data="probability")]
    assert all(0.95 <= probability <= 1 for *_, probability in edges)
    assert sum(problem.graph.has_edge(a, b) for a, b, _ in edges) >= max(0.9 * len(edges), least)


@pytest.mark.parametrize(("n", "least"), [(32, 31), (48, 0)])  # wrong terms fit the second exactly
def test_an_exact_fit_shows_all_edges_but_only_if_uniform_points_bear_it_out(n, least):
    rng = np.random.default_rng(1)
    order, weights = rng.permutation(n), rng.normal(size=n - 1)
    result = eda.maximize(lambda x: np.diff(x[order]) ** 2 @ weights, n, budget=250, seed=1)
    assert all(nx.path_graph(order.tolist()).has_edge(*edge) for edge in result.graph.edges)
    assert len(result.graph.edges) >= least


def test_too_few_points_for_the_pairs_do_not_make_a_dense_graph():
    glass = SpinGlass(100, seed=100).shuffled(100, complement=True)
    edges = eda.maximize(glass, 100, budget=500, seed=100).graph.edges
    assert sum(glass.graph.has_edge(*edge) for edge in edges) >= 0.9 * len(edges)


@pytest.mark.parametrize("kind", ["rounded", "seeded", "heavy tails"])
def test_the_errors_of_a_linear_function_make_no_edges(kind):
    worth = (rng := np.random.default_rng(1)).normal(size=20)
    f = {
        "rounded": lambda x: round(worth @ x, 1),
        "seeded": lambda x: worth @ x + np.random.default_rng(x.tolist()).normal(scale=0.1),
        "heavy tails": lambda x: worth @ x + 0.3 * rng.standard_t(2),
    }[kind]
    assert not eda.maximize(f, 20, budget=150, seed=0).graph.edges


def test_an_edge_between_variables_of_many_values_has_a_probability():
    space = {"a": range(4), "b": range(4), **dict.fromkeys("cdefgh", bool)}
    result = eda.maximize(lambda x: (x["a"] > 1) != (x["b"] > 1), space, budget=200, seed=0)
    assert list(result.graph.edges(data="probability")) == [("a", "b", pytest.approx(1))]


def test_a_drifting_objective_gets_no_false_edges():
    edges = []
    for seed in range(3):
        clock = count()

        def f(x, clock=clock):
            return GLASS(x) + 0.1 * next(clock)

        edges += eda.maximize(f, GLASS.n, budget=400, seed=seed).graph.edges
    assert sum(GLASS.graph.has_edge(*edge) for edge in edges) >= max(0.9 * len(edges), 1)


def test_a_table_of_all_pairs_stands_for_its_likely_ones():
    fit = mnlearn.BayesianIsing().fit(CHAIN.sample(500, seed=0))
    assert belief(4, fit.pairs_) == PAIRS
