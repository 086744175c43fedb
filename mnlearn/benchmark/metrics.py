"""How near a fitted estimator is to the true model."""

from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mnlearn.model import IsingModel


def edge_scores(estimator: Any, truth: IsingModel) -> dict[str, Any]:
    """Compare the edge sets. Precision is 1 where none is found, and recall where none exists."""
    found = _adjacency(estimator, truth.n)
    claimed = int(np.triu(found | found.T, 1).sum())
    real = truth.edges()
    hits = sum(bool(found[i, j] or found[j, i]) for i, j, _ in real)
    return {
        "precision": hits / claimed if claimed else 1.0,
        "recall": hits / len(real) if real else 1.0,
        "f1": 2 * hits / (claimed + len(real)) if claimed or real else 1.0,
        "exact": hits == claimed == len(real),
        "edges": claimed,
        "true_edges": len(real),
    }


def coupling_error(estimator: Any, truth: IsingModel) -> float:
    """Return ‖Ĵ − J‖ / ‖J‖, or NaN if the estimator has no couplings or the truth no edges."""
    couplings = _couplings(estimator, truth.n)
    size = np.linalg.norm(truth.sparse_couplings.data)
    if couplings is None or size == 0:
        return np.nan
    return float(np.linalg.norm(couplings - truth.sparse_couplings) / size)


def _adjacency(estimator: Any, n: int) -> NDArray[np.bool_]:
    if (adjacency := getattr(estimator, "adjacency_", None)) is not None:
        return _square(adjacency, n, "adjacency_") != 0
    if (graph := getattr(estimator, "graph_", None)) is not None:
        if not set(graph) <= set(range(n)):
            raise ValueError(f"the nodes of graph_ must be the columns, 0 to {n - 1}")
        return nx.to_numpy_array(nx.compose(nx.empty_graph(n), nx.Graph(graph)), weight=None) != 0
    if (couplings := _couplings(estimator, n)) is not None:
        return couplings != 0
    raise ValueError("after fit, it has none of adjacency_, graph_, couplings_ and model_")


def _couplings(estimator: Any, n: int) -> NDArray[Any] | None:
    couplings = getattr(estimator, "couplings_", None)
    if couplings is None:
        couplings = getattr(getattr(estimator, "model_", None), "couplings", None)
    return None if couplings is None else _square(couplings, n, "the couplings")


def _square(matrix: Any, n: int, what: str) -> NDArray[Any]:
    dense = matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)
    if dense.shape != (n, n):
        raise ValueError(f"{what} must have the shape {(n, n)}, not {dense.shape}")
    return dense
