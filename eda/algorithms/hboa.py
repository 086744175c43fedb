"""The hierarchical Bayesian optimisation algorithm.

Pelikan and Goldberg (2001), "Escaping hierarchical traps with competent genetic algorithms".
"""

import heapq
from dataclasses import dataclass
from itertools import count
from typing import Any

import networkx as nx
import numpy as np

from eda.algorithms.generational import Generational
from eda.algorithms.selection import restricted_tournament
from eda.models.bayesian_network import Parents, ancestral_order, skeleton
from eda.models.counting import parent_gains
from eda.models.network_search import add_paths, parents_of
from eda.models.pairwise import MOST_PAIRED_BITS
from eda.types import Bits, Values
from mnlearn.common.checks import whole_number
from mnlearn.common.types import Indices


class HBOA(Generational):
    """BOA with decision trees, which hold large blocks cheaply, and niches that keep rival ones.

    Each generation draws half a population of offspring. Each of them meets the most similar of
    `window` random members, and replaces it if it is better (restricted tournament replacement).

    Parameters
    ----------
    n : the number of bits.
    population : by default 40 + 30 n ln n.
    selected, selection : as in every generational algorithm.
    window : by default n, or a twentieth of the population if that is less.
    seed : anything that `numpy.random.default_rng` takes.
    """

    max_n = MOST_PAIRED_BITS

    def __init__(
        self,
        n: int,
        *,
        population: int | None = None,
        selected: float = 0.5,
        selection: str = "truncation",
        window: int | None = None,
        seed: Any = None,
    ) -> None:
        super().__init__(
            n, population=population, selected=selected, selection=selection, seed=seed
        )
        self._window = None if window is None else whole_number("window", window)
        self._model: TreeNetwork | None = None

    @property
    def graph(self) -> nx.Graph | None:
        """Each bit joined to those that its latest tree splits on."""
        return None if self._model is None else skeleton(self._model.parents)

    def _default_population(self) -> float:
        return 40 + 30 * self.n * np.log(self.n)

    def _fit(self, X: Bits, values: Values) -> None:
        self._model = grow_trees(X)

    def _sample(self, count: int) -> Bits:
        assert self._model is not None
        return self._model.sample(count, self.rng)

    def _replace(self, X: Bits, values: Values) -> tuple[Bits, Values]:
        window = self._window or max(1, min(self.n, len(self._members) // 20))
        return restricted_tournament(self._members, self._fitness, X, values, window, self.rng)


@dataclass
class Node:
    """A leaf with the chance that its tree's bit is 1, or else a split on another bit."""

    chance: float
    split: int = -1
    branches: tuple["Node", ...] = ()


@dataclass(frozen=True)
class TreeNetwork:
    """One tree for each bit; the bits that it splits on are the parents."""

    trees: list[Node]
    parents: Parents

    def sample(self, size: int, rng: np.random.Generator) -> Bits:
        """Draw each bit after its parents, with the chance at the leaf that they lead to."""
        X = np.zeros((size, len(self.trees)), dtype=np.int8, order="F")
        for i in ancestral_order(self.parents):
            pending = [(self.trees[i], np.arange(size))]
            while pending:
                node, rows = pending.pop()
                if node.branches:
                    pending += zip(node.branches, _divide(X, rows, node.split), strict=True)
                else:
                    X[rows, i] = rng.random(len(rows)) < node.chance
        return X


def grow_trees(X: Bits) -> TreeNetwork:
    """Make the best split of any leaf that keeps the network acyclic, while one raises the score.

    The score is the Bayesian-Dirichlet (K2) evidence, less ½ log₂ m bits for each leaf.
    """
    m, n = X.shape
    edges, reaches = np.zeros((n, n), dtype=bool), np.eye(n, dtype=bool)
    queue: list[tuple[float, int, int, int, Node, Indices, Values]] = []
    arrival = count()

    def offer(child: int, leaf: Node, rows: Indices, gains: Values) -> None:
        gains[reaches[child]] = -np.inf
        best = int(gains.argmax())
        if gains[best] > np.log(m) / 2:
            heapq.heappush(queue, (-gains[best], next(arrival), best, child, leaf, rows, gains))

    def new_leaf(child: int, rows: Indices) -> Node:
        leaf = Node(float(X[rows, child].mean()))
        if 0 < leaf.chance < 1:
            offer(child, leaf, rows, parent_gains(X[rows], child, (), "k2"))
        return leaf

    trees = [new_leaf(child, np.arange(m)) for child in range(n)]
    while queue:
        _, _, parent, child, leaf, rows, gains = heapq.heappop(queue)
        if reaches[child, parent]:  # an edge added since the offer would close a cycle
            offer(child, leaf, rows, gains)
            continue
        edges[parent, child] = True
        add_paths(reaches, parent, child)
        leaf.split = parent
        leaf.branches = tuple(new_leaf(child, part) for part in _divide(X, rows, parent))
    return TreeNetwork(trees, parents_of(edges))


def _divide(X: Bits, rows: Indices, bit: int) -> tuple[Indices, Indices]:
    ones = X[rows, bit] == 1
    return rows[~ones], rows[ones]
