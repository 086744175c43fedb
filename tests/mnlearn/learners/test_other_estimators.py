"""Other people's estimators are read alike, whichever attribute holds their network."""

from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from mnlearn.learners.other_estimators import adjacency_of

ONE_WAY = np.array([[1, 0, 0], [0, 0, 0], [-0.5, 0, 0]])


@pytest.mark.parametrize(
    "attributes",
    [
        {"adjacency_": ONE_WAY},
        {"adjacency_": sparse.csr_array(ONE_WAY)},
        {"adjacency_": None, "graph_": nx.DiGraph([("c", "a")])},
        {"graph_": nx.MultiGraph([(2, 0), (2, 0), (1, 1)])},
        {"graph_": nx.Graph([(3, 1), (2, 2)])},
        {"couplings_": ONE_WAY},
        {"model_": SimpleNamespace(couplings=ONE_WAY)},
    ],
)
def test_every_form_of_a_network_gives_the_same_edges(attributes):
    adjacency = adjacency_of(SimpleNamespace(**attributes), ("a", "b", "c"))
    assert np.argwhere(adjacency).tolist() == [[0, 2], [2, 0]]
