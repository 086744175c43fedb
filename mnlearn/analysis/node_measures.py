"""How central each node is, and how well its neighbours predict it."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csgraph

from mnlearn.analysis import prediction
from mnlearn.analysis.standardising import standardise, standardised
from mnlearn.common.jit import kernel_if_busy
from mnlearn.common.types import Floats, Indices
from mnlearn.data import BinaryData
from mnlearn.learners.base import NetworkLearner, as_model
from mnlearn.model import IsingModel

MEASURES = ("strength", "expected_influence", "closeness", "betweenness", "predictability")
CENTRALITIES = MEASURES[:-1]  # those that need no rows
CONSTANT = 1e-12  # a smaller range of values is rounding
_SOURCES = 256  # shortest-path trees held at once
_TIE = 1 + 1e-12  # paths whose lengths differ only by rounding are equally short
_NEWTON_STEPS, _LONGEST_STEP, _TOLERANCE = 50, 0.5, 1e-4  # short steps: tanh is flat far out


def centrality(
    model: IsingModel | NetworkLearner, X: Any = None, sample_weight: Any = None
) -> pd.DataFrame:
    """Return a row of measures for each node of a model or fit. An edge's length is 1 / |J|.

    strength : Σ_j |J_ij|.
    expected_influence : Σ_j J_ij.
    closeness : harmonic, Σ_j 1 / d(i, j), so that an unreachable node adds 0.
    betweenness : the number of pairs whose shortest path passes the node; ties share.
    predictability : only with rows `X`. The share of the errors of always guessing the node's
        commoner value that its neighbours remove or, with more than two levels, the share of its
        variance that they explain; 0 for an isolated node.

    Unless all variables are binary, J is standardised by the model's `scales`.
    """
    model = as_model(model)
    values = [*node_measures(standardised(model).sparse_couplings, None)]
    if X is not None:
        values.append(_predictability(model.sparse_couplings, model.rows_of(X, sample_weight)))
    return pd.DataFrame(dict(zip(MEASURES, values, strict=False)), index=list(model.names))


def node_index(names: Sequence[Hashable]) -> pd.Index:
    """Return the names as an index, in which a tuple stays one name."""
    return pd.Index(list(names), name="name", tupleize_cols=False)


def correlation(truth: Floats, estimate: Floats) -> float:
    """Return Pearson's r over the values that are not NaN, or 0 if either side is constant."""
    a, b = truth[known := ~np.isnan(truth)], estimate[known]
    if min(np.ptp(a), np.ptp(b)) <= CONSTANT:
        return 0.0
    a, b = a - a.mean(), b - b.mean()
    return max(min(float(a @ b / np.sqrt((a @ a) * (b @ b))), 1.0), -1.0)


def node_measures(couplings: Any, data: BinaryData | None, scales: Floats | None = None) -> Floats:
    """Return a row for each of `MEASURES`; the last only if there is `data`."""
    edges = sparse.csr_array(standardise(couplings, scales))
    strengths = abs(edges)
    rows = [strengths.sum(axis=1), edges.sum(axis=1), *_path_measures(strengths)]
    if data is not None:
        rows.append(_predictability(edges if scales is None else sparse.csr_array(couplings), data))
    return np.array(rows)


def _path_measures(strengths: sparse.csr_array) -> tuple[Floats, Floats]:
    n = strengths.shape[0]
    lengths = strengths.copy()
    lengths.data = 1 / strengths.data
    graph = lengths.indptr.astype(np.int64), lengths.indices.astype(np.int64), lengths.data
    closeness, betweenness = np.zeros(n), np.zeros(n)
    for start in range(0, n, _SOURCES):
        sources = np.arange(start, min(n, start + _SOURCES))
        distances = csgraph.dijkstra(lengths, indices=sources)
        closeness[sources] = (1 / np.where(distances > 0, distances, np.inf)).sum(axis=1)
        _add_dependencies(*graph, distances, np.argsort(distances, axis=1), betweenness)
    return closeness, betweenness / 2


@kernel_if_busy
def _add_dependencies(
    indptr: Indices,
    indices: Indices,
    lengths: Floats,
    distances: Floats,
    nearest_first: Indices,
    betweenness: Floats,
) -> None:
    """Brandes's accumulation: count shortest paths outwards, then share them out inwards.

    With networkx's betweenness in its place, a default bootstrap of 1,000 rows of a chain took
    1.4 times as long at 100 variables, and 1.25 times at 300.
    """
    n = len(betweenness)
    for source in range(len(distances)):
        distance, order = distances[source], nearest_first[source]
        paths, dependency = np.zeros(n), np.zeros(n)
        paths[order[0]] = 1.0
        reached = 1
        while reached < n and distance[order[reached]] < np.inf:
            node = order[reached]
            for e in range(indptr[node], indptr[node + 1]):
                if distance[indices[e]] + lengths[e] <= distance[node] * _TIE:
                    paths[node] += paths[indices[e]]
            reached += 1
        for rank in range(reached - 1, 0, -1):
            node = order[rank]
            betweenness[node] += dependency[node]
            share = (1 + dependency[node]) / paths[node]
            for e in range(indptr[node], indptr[node + 1]):
                if distance[indices[e]] + lengths[e] <= distance[node] * _TIE:
                    dependency[indices[e]] += paths[indices[e]] * share


def _predictability(couplings: sparse.csr_array, data: BinaryData) -> Floats:
    """Predict each node from its neighbours, with the best-fitting intercepts.

    The intercepts are fitted here since a model's own fields are too slow to fit in a resample.
    """
    if not data.is_binary:
        shares = [*map(prediction.predictability, prediction.conditionals(couplings, data))]
        return np.where(np.diff(couplings.indptr) > 0, shares, 0.0).clip(0).round(12)
    spins = np.ascontiguousarray(data.spins.T)
    weights = np.where(spins == 0, 0.0, 1.0 if data.weights is None else data.weights)
    totals = weights.sum(axis=1) + 1e-300
    means = (weights * spins).sum(axis=1) / totals
    local = couplings @ np.where(spins == 0, 0.0, spins - means[:, None])  # a gap is its mean
    local += np.arctanh(0.999 * means)[:, None]
    for _ in range(_NEWTON_STEPS):
        expected = np.tanh(local, dtype=np.float32)
        slope = (weights * (spins - expected)).sum(axis=1)
        curvature = (weights * (1 - expected**2)).sum(axis=1) + 1e-9
        step = np.clip(slope / curvature, -_LONGEST_STEP, _LONGEST_STEP)
        step[abs(means) == 1] = 0.0
        local += step[:, None]
        if abs(step).max() < _TOLERANCE:
            break
    errors = (weights * ((local > 0) != (spins > 0))).sum(axis=1) / totals
    base_error = (1 - abs(means)) / 2
    informed = (np.diff(couplings.indptr) > 0) & (base_error > 0) & weights.any(axis=1)
    return np.where(informed, 1 - errors / base_error.clip(1e-300), 0.0).clip(0).round(12)
