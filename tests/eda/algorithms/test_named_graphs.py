"""Graphs, edges and factors over the names of variables."""

import networkx as nx
import pytest

import eda

SWITCHES = dict.fromkeys("abcde", bool)
EDGES = [("e", "a"), ("c", "e"), ("d", "b")]

pytestmark = pytest.mark.filterwarnings("ignore:The budget ended")


def f(x):
    return sum((k + 1) * (x[a] != x[b]) for k, (a, b) in enumerate(EDGES))


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        ("deum-l1", {"structure": nx.Graph(EDGES)}),
        ("boa", {"prior_edges": EDGES, "engine": "native"}),
        ("boa", {"prior_edges": nx.Graph(EDGES), "engine": "native"}),
        ("fda", {"factors": EDGES}),
    ],
)
def test_nodes_are_matched_to_the_names(algorithm, options):
    result = eda.maximize(f, SWITCHES, algorithm, options | {"population": 12}, budget=24, seed=0)
    assert all(result.graph.has_edge(*edge) for edge in EDGES)
    assert algorithm == "boa" or len(result.graph.edges) == 3
    with pytest.raises(ValueError, match="no variable 'e'"):
        eda.make_optimizer(algorithm, dict.fromkeys("abcdz", bool), options)


def test_an_instance_made_for_bits_is_matched_once_it_meets_names():
    result = eda.maximize(f, SWITCHES, eda.DEUM(5, nx.Graph(EDGES), seed=0), budget=8)
    assert nx.utils.edges_equal(result.graph.edges, EDGES)
    with pytest.raises(ValueError, match="no variable 'e'"):
        eda.maximize(f, dict.fromkeys("abcdz", bool), eda.DEUM(5, nx.Graph(EDGES)), budget=8)


def test_variables_may_take_several_bits_or_none():
    variables, options = SWITCHES | {"a": range(5), "b": range(3)}, {"structure": nx.Graph(EDGES)}
    result = eda.maximize(f, variables, "deum-l1", options, budget=8, fixed={"c": True}, seed=0)
    assert nx.utils.edges_equal(result.graph.edges, [("e", "a"), ("d", "b")])
    assert result.optimizer.graph.number_of_edges() == (3 + 2) + (3 + 1)  # between, and within
