"""pgmpy's hill climb, made quick enough to run in every generation. Importing it takes seconds."""

from collections.abc import Collection, Iterator
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from pgmpy.causal_discovery import ExpertKnowledge, HillClimbSearch
from pgmpy.structure_score import BaseStructureScore

from eda.models.bayesian_network import Parents
from eda.models.counting import family_counts, family_score, parent_gains
from eda.models.network_search import LEAST_GAIN, Rules
from eda.types import Bits

Edge = tuple[int, int]
Move = tuple[tuple[str, Edge], float]


def pgmpy_climb(X: Bits, rules: Rules, *, additions_only: bool) -> Parents:
    """Return the network that pgmpy's `HillClimbSearch` learns from two or more rows."""
    data = pd.DataFrame(X)
    knowledge = ExpertKnowledge(
        required_edges=map(tuple, np.argwhere(rules.required).tolist()),
        forbidden_edges=map(tuple, np.argwhere(~rules.allowed).tolist()),
    )
    search = _QuickClimb(
        scoring_method=CountingScore(data, rules.score),
        tabu_length=0,
        max_indegree=rules.max_parents,
        expert_knowledge=knowledge,
        return_type="dag",
        epsilon=LEAST_GAIN,
        show_progress=False,
    )
    search.additions_only = additions_only
    dag = search.fit(data).causal_graph_
    return [tuple(sorted(map(int, dag.predecessors(i)))) for i in range(X.shape[1])]


class CountingScore(BaseStructureScore):
    """pgmpy's K2, BDeu, BIC or AIC for 0/1 columns labelled 0 to n - 1, without its group-bys."""

    def __init__(self, data: pd.DataFrame, metric: str) -> None:
        super().__init__(data, state_names={column: [0, 1] for column in data})
        self.metric = metric
        self._X = np.ascontiguousarray(data, dtype=np.int8)
        self._ranked: dict[tuple[int, tuple[int, ...]], list[tuple[int, float]]] = {}

    def _local_score(self, variable: int, parents: tuple[int, ...]) -> float:
        return float(family_score(family_counts(self._X, variable, parents), self.metric))

    def ranked_parents(self, child: int, parents: tuple[int, ...]) -> list[tuple[int, float]]:
        """Return every further parent with its gain, the best first."""
        if (child, parents) not in self._ranked:
            gains = parent_gains(self._X, child, parents, self.metric)
            order = np.argsort(-gains, kind="stable")
            self._ranked[child, parents] = list(zip(order.tolist(), gains[order], strict=True))
        return self._ranked[child, parents]


class _QuickClimb(HillClimbSearch):
    """Offer the climb each child's best new edge; stock pgmpy seeks a path for all n² of them."""

    additions_only: bool

    def _legal_operations_dag(
        self,
        model: nx.DiGraph,
        scoring_method: CountingScore,
        tabu_list: Any,
        max_indegree: int,
        forbidden_edges: Collection[Edge],
        required_edges: Collection[Edge],
    ) -> Iterator[Move]:
        below: dict[int, set[int]] = {}
        for node in reversed(list(nx.topological_sort(model))):
            below[node] = {node}.union(*(below[child] for child in model.successors(node)))
        for child in model:
            parents = tuple(model.predecessors(child))
            if len(parents) < max_indegree:
                for parent, gain in scoring_method.ranked_parents(child, parents):
                    if parent not in below[child] and (parent, child) not in forbidden_edges:
                        yield ("+", (parent, child)), gain
                        break
        if self.additions_only:
            return
        for edge in model.edges():
            if edge not in required_edges:
                reversible = edge[::-1] not in forbidden_edges
                yield from self._changes(model, edge, below, reversible)

    def _changes(
        self, model: nx.DiGraph, edge: Edge, below: dict[int, set[int]], reversible: bool
    ) -> Iterator[Move]:
        """Yield the moves that take an edge out or turn it round."""
        score, (parent, child) = self.scoring_method.local_score, edge
        family, above = tuple(model.predecessors(child)), tuple(model.predecessors(parent))
        removal = score(child, tuple(j for j in family if j != parent)) - score(child, family)
        yield ("-", edge), removal
        only_path = below[parent].intersection(family) == {parent}
        if reversible and only_path and len(above) < self.max_indegree:
            yield ("flip", edge), removal + score(parent, (*above, child)) - score(parent, above)
