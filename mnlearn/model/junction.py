"""Exact sums and samples for a thin model, however many variables it has.

A connected graph is thin if its variables have an order in which the earlier neighbours of each,
its parents, are few and all linked to each other. So it is chordal, as trees are. Summing out the
variables from last to first then gives each one's chances given its parents.
"""

from functools import cache
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from mnlearn.common.types import Floats, Indices, Spins
from mnlearn.model import exact, levels

CELLS = 2**21  # at most, in the tables of all variables


class _Clique(NamedTuple):
    """A variable and its parents. Its table has a row for each level, and their states across."""

    node: int
    parents: Indices  # in the order of the cliques
    scores: Floats  # (parents, their states)
    within: Indices  # the parents' state in each cell of the last parent's table


class Junction:
    """The cliques of a thin graph."""

    def __init__(self, cliques: list[_Clique], sizes: Indices) -> None:
        self._cliques, self._sizes = cliques, sizes
        counts = [len(clique.parents) for clique in cliques]
        children = np.repeat([clique.node for clique in cliques], counts)
        self._pairs = children, np.concatenate([clique.parents for clique in cliques])
        self._ends = np.cumsum(counts)[:-1]  # of each clique's part of the pairs

    @classmethod
    def of(cls, graph: sparse.csr_array, sizes: Indices) -> Self | None:
        """Order a connected graph by maximum cardinality search; None if it is not thin."""
        if graph.nnz / 2 > len(sizes) * np.log2(CELLS / len(sizes)):
            return None
        families: dict[int, list[int]] = {}  # each variable, and then its parents
        placed, cells = np.zeros(len(sizes)), 0.0  # the number of each one's placed neighbours
        ranks = np.full(len(sizes), -1)
        for rank in range(len(sizes)):
            node = int(placed.argmax())
            near = graph.indices[graph.indptr[node] : graph.indptr[node + 1]]
            parents = sorted(near[ranks[near] >= 0].tolist(), key=ranks.__getitem__)
            families[node], ranks[node], placed[node] = [node, *parents], rank, -np.inf
            placed[near] += 1
            cells += sizes[families[node]].prod(dtype=float)
            if cells > CELLS or (parents and not set(parents) <= set(families[parents[-1]])):
                return None
        cliques, scores_of = [], cache(_scores)
        for node, *parents in families.values():
            within = _within(parents, families[parents[-1]] if parents else [], sizes)
            scores = scores_of(tuple(sizes[parents].tolist()))
            cliques.append(_Clique(node, np.array(parents, np.intp), scores, within))
        return cls(cliques, sizes)

    @property
    def cliques(self) -> list[Indices]:
        """Each variable with its parents, in their order."""
        return [np.r_[clique.parents, clique.node] for clique in self._cliques]

    def log_partition(self, couplings: sparse.csr_array, fields: Floats) -> float:
        """Return ln Z."""
        return self._conditionals(couplings, fields)[1]

    def moments(
        self, couplings: sparse.csr_array, fields: Floats
    ) -> tuple[float, Floats, sparse.csr_array]:
        """Return ln Z, the chance of each level, and the mean product of each edge's scores."""
        tables, log_partition = self._conditionals(couplings, fields)
        grid = levels.grid(levels.as_table(fields))
        chances, products = np.zeros_like(grid), []
        for node, parents, scores, within in self._cliques:
            if len(parents):
                tables[node] *= np.bincount(within, tables[parents[-1]].ravel())
            chances[node, : self._sizes[node]] = tables[node].sum(axis=1)
            products.append(scores @ (grid[node, : self._sizes[node]] @ tables[node]))
        half = sparse.csr_array((np.concatenate(products), self._pairs), shape=couplings.shape)
        return log_partition, chances, half + half.T

    def sample(
        self, couplings: sparse.csr_array, fields: Floats, count: int, rng: np.random.Generator
    ) -> Spins:
        """Return `count` independent states."""
        tables = self._conditionals(couplings, fields)[0]
        codes = np.zeros((len(fields), count), np.int8)
        for node, parents, _, _ in self._cliques:
            states = np.ravel_multi_index(tuple(codes[parents]), self._sizes[parents])
            below = tables[node].cumsum(axis=0)[:-1, np.atleast_1d(states)]
            codes[node] = (below <= rng.random(count)).sum(axis=0)
        return np.ascontiguousarray(2 * codes.T - 1)

    def _conditionals(
        self, couplings: sparse.csr_array, fields: Floats
    ) -> tuple[dict[int, Floats], float]:
        """Return each variable's chances given its parents, and ln Z."""
        own = levels.as_table(fields)
        grid, links = levels.grid(own), np.split(couplings[self._pairs], self._ends)
        tables: dict[int, Floats] = {}
        for (node, _, scores, _), link in zip(self._cliques, links, strict=True):
            used = slice(self._sizes[node])
            tables[node] = own[node, used, None] + grid[node, used, None] * (link @ scores)
        for node, parents, _, within in reversed(self._cliques):
            table = tables[node]
            table -= (peak := table.max(axis=0))
            table /= (total := np.exp(table, out=table).sum(axis=0))
            summed = peak + np.log(total)
            if len(parents):
                tables[parents[-1]] += summed[within].reshape(self._sizes[parents[-1]], -1)
        return tables, float(summed[0])


def _scores(shape: tuple[int, ...]) -> Floats:
    sizes = np.array(shape, np.intp)
    return levels.scores(exact.states(sizes), sizes).T.copy()


def _within(parents: list[int], above: list[int], sizes: Indices) -> Indices:
    """Return the state of the `parents` in each state of the variables `above`."""
    codes = dict(zip(above, np.indices(sizes[above].tolist(), sparse=True), strict=True))
    states = np.zeros(sizes[above], np.intp)
    for parent in parents:
        states = states * sizes[parent] + codes[parent]
    return states.ravel()
