"""A Bayesian network over bits: chains, trees, groups and factorisations are all of this form."""

from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any, Self

import networkx as nx
import numpy as np

from eda.models.counting import configurations, family_counts
from eda.types import Bits, Values

Parents = list[tuple[int, ...]]


def ancestral_order(parents: Parents) -> list[int]:
    """Return the variables, each after its parents."""
    return list(TopologicalSorter(dict(enumerate(parents))).static_order())


def skeleton(parents: Parents) -> nx.Graph:
    """Return the edges without their directions, over all the variables."""
    graph = nx.empty_graph(len(parents))
    graph.add_edges_from((j, i) for i, family in enumerate(parents) for j in family)
    return graph


def chain_rule(factors: Sequence[Sequence[int]], n: int) -> Parents:
    """Return the network for Π p(a factor's new variables | those that earlier factors hold)."""
    parents: dict[int, tuple[int, ...]] = {}
    for factor in factors:
        given = [i for i in factor if i in parents]
        for i in factor:
            if i not in parents:
                parents[i] = tuple(given)
                given.append(i)
    return [parents.get(i, ()) for i in range(n)]


@dataclass(frozen=True)
class BayesianNetwork:
    """p(x) = Π p(x_i | parents of i); ``tables[i][setting]`` is the chance that x_i = 1."""

    parents: Parents
    tables: list[Values]

    @classmethod
    def fit(cls, X: Bits, parents: Parents) -> Self:
        """Estimate the tables by frequencies; a setting that never occurs gets an even chance."""
        tables = []
        for child, family in enumerate(parents):
            counts = family_counts(X, child, family)
            counts[~counts.any(axis=1)] = 1
            tables.append(counts[:, 1] / counts.sum(axis=1))
        return cls(parents, tables)

    def sample(self, count: int, rng: np.random.Generator) -> Bits:
        """Draw each variable after its parents (probabilistic logic sampling)."""
        X = np.zeros((count, len(self.parents)), dtype=np.int8, order="F")
        for i in ancestral_order(self.parents):
            X[:, i] = rng.random(count) < self.tables[i][configurations(X, self.parents[i])]
        return X

    def to_pgmpy(self) -> Any:
        """Return the same distribution as a `pgmpy.models.DiscreteBayesianNetwork`."""
        from pgmpy.factors.discrete import TabularCPD
        from pgmpy.models import DiscreteBayesianNetwork

        network = DiscreteBayesianNetwork()
        network.add_nodes_from(range(len(self.parents)))
        for i, (family, ones) in enumerate(zip(self.parents, self.tables, strict=True)):
            network.add_edges_from([(j, i) for j in family])
            network.add_cpds(TabularCPD(i, 2, [1 - ones, ones], list(family), [2] * len(family)))
        return network
