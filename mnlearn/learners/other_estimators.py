"""The adapter for other people's estimators: read a network from the attributes that `fit` set."""

import warnings
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from mnlearn.common.types import Floats, Mask, Spins
from mnlearn.data import DataWarning

if TYPE_CHECKING:
    import networkx as nx


def learn_adjacency(learner: Any, X: Spins, rng: np.random.Generator) -> Mask:
    """Fit a copy of `learner` to selected 0/1 rows, and return its edges."""
    n = X.shape[1]
    if n == 1 or (X[0] == X).all():
        return np.zeros((n, n), dtype=bool)
    learner = clone(learner, safe=False)
    if getattr(learner, "random_state", 0) is None:
        learner.random_state = int(rng.integers(2**31))
    with warnings.catch_warnings():  # selection makes columns constant or equal
        warnings.simplefilter("ignore", DataWarning)
        warnings.simplefilter("ignore", ConvergenceWarning)
        learner.fit(X.astype(np.int64))
    return adjacency_of(learner, range(n))


def adjacency_of(fitted: object, names: Sequence[Hashable]) -> Mask:
    """Return the symmetric edges of `adjacency_`, `graph_`, or else the couplings."""
    if (adjacency := getattr(fitted, "adjacency_", None)) is not None:
        return _undirected(_square(adjacency, len(names), "adjacency_"))
    if (graph := getattr(fitted, "graph_", None)) is not None:
        return graph_adjacency(graph, names)
    if (couplings := couplings_of(fitted, len(names))) is not None:
        return _undirected(couplings)
    raise ValueError(
        f"{type(fitted).__name__}.fit must set adjacency_ or graph_, or give couplings; "
        "it set none of adjacency_, graph_, couplings_ and model_"
    )


def couplings_of(fitted: object, n: int) -> Floats | None:
    """Return `couplings_`, or else `model_.couplings`, or None if there is neither."""
    couplings = getattr(fitted, "couplings_", None)
    if couplings is None:
        couplings = getattr(getattr(fitted, "model_", None), "couplings", None)
    return None if couplings is None else _square(couplings, n, "the couplings")


def graph_adjacency(graph: "nx.Graph", names: Sequence[Hashable]) -> Mask:
    """Return a graph's edges as a symmetric mask over the n variables called `names`.

    Its nodes are those names, or positions from 0 or from 1. Any n others stand for the variables
    in the graph's own order.
    """
    import networkx as nx

    n, nodes = len(names), list(graph)
    if set(nodes) <= set(names):
        nodes = list(names)
    elif set(nodes) <= set(range(n)):
        nodes = list(range(n))
    elif set(nodes) == set(range(1, n + 1)):
        nodes.sort()
    elif len(nodes) != n:
        raise ValueError(
            f"the graph must have one node for each of the {n} bits, or nodes numbered from 0 to "
            f"{n - 1}, but it has {len(nodes)} nodes from {nodes[0]!r} to {nodes[-1]!r}"
        )
    whole = nx.Graph(graph)
    whole.add_nodes_from(nodes)
    return _undirected(nx.to_numpy_array(whole, nodes, weight=None))


def _undirected(matrix: NDArray[Any]) -> Mask:
    edges = matrix.astype(bool)
    return (edges | edges.T) & ~np.eye(len(edges), dtype=bool)


def _square(matrix: Any, n: int, what: str) -> NDArray[Any]:
    dense = matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)
    if dense.shape != (n, n):
        raise ValueError(f"{what} must have the shape {(n, n)}, not {dense.shape}")
    return dense
