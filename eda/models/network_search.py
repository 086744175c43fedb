"""Searches for the Bayesian network that scores best."""

from dataclasses import dataclass

import networkx as nx
import numpy as np

from eda.models.bayesian_network import Parents, ancestral_order
from eda.models.counting import family_counts, family_score, parent_gains
from eda.types import Bits, Values
from mnlearn.common.types import Mask

LEAST_GAIN = 1e-4  # pgmpy's


@dataclass(frozen=True)
class Rules:
    """What a search maximises, and within which limits. `required` edges stay whatever it finds."""

    score: str
    max_parents: int
    required: Mask
    allowed: Mask


def parents_of(edges: Mask) -> Parents:
    """Return each variable's parents, in rising order."""
    return [tuple(np.flatnonzero(column).tolist()) for column in edges.T]


def add_paths(reaches: Mask, parent: int, child: int) -> None:
    """Update for a new edge the mask of who reaches whom, in which each reaches itself."""
    reaches[reaches[:, parent]] |= reaches[child]


def reachability(edges: Mask) -> Mask:
    """Return whether a path, perhaps empty, leads from j to i."""
    reaches = np.eye(len(edges), dtype=bool)
    for node in reversed(ancestral_order(parents_of(edges))):
        reaches[node] |= reaches[edges[node]].any(axis=0)
    return reaches


def hill_climb(X: Bits, rules: Rules, *, additions_only: bool) -> Parents:
    """Add, or else also remove or reverse, the one edge that gains most, until none gains."""
    climb = _Climb(X, rules, additions_only)
    while True:
        gains = climb.legal_gains()
        move, parent, child = map(int, np.unravel_index(gains.argmax(), gains.shape))
        if gains[move, parent, child] < LEAST_GAIN:
            return parents_of(climb.edges)
        climb.toggle(parent, child)
        if move == 1:
            climb.toggle(child, parent)


class _Climb:
    """A network, and what putting in or taking out each edge would add to its score."""

    def __init__(self, X: Bits, rules: Rules, additions_only: bool) -> None:
        self._X, self._rules, self._additions_only = X, rules, additions_only
        self.edges = rules.required.copy()
        self._reaches = reachability(self.edges)
        self._gains = np.column_stack([self._child_gains(i) for i in range(X.shape[1])])

    def legal_gains(self) -> Values:
        """Return (2, n, n): the gain of toggling each edge, and of reversing it."""
        gains = np.full((2, *self.edges.shape), -np.inf)
        np.copyto(gains[0], self._gains, where=~self._reaches.T)
        if not self._additions_only:
            j, i = np.nonzero(self.edges)
            only_path = (self.edges[j] & self._reaches.T[i]).sum(axis=1) == 1
            j, i = j[only_path], i[only_path]
            gains[1, j, i] = self._gains[j, i] + self._gains[i, j]
        return gains

    def toggle(self, parent: int, child: int) -> None:
        self.edges[parent, child] ^= True
        self._gains[:, child] = self._child_gains(child)
        if self.edges[parent, child]:
            add_paths(self._reaches, parent, child)
        else:
            self._reaches = reachability(self.edges)

    def _child_gains(self, child: int) -> Values:
        rules, parents = self._rules, np.flatnonzero(self.edges[:, child]).tolist()
        gains = np.full(len(self.edges), -np.inf)
        if len(parents) < rules.max_parents:
            additions = parent_gains(self._X, child, parents, rules.score)
            np.copyto(gains, additions, where=rules.allowed[:, child])
        if not self._additions_only:
            now = self._score(child, parents)
            for parent in parents:
                if not rules.required[parent, child]:
                    gains[parent] = self._score(child, [j for j in parents if j != parent]) - now
        return gains

    def _score(self, child: int, parents: list[int]) -> float:
        return float(family_score(family_counts(self._X, child, parents), self._rules.score))


def best_branching(X: Bits, rules: Rules) -> Parents:
    """Return the best network in which no variable has two parents, by Edmonds's algorithm."""
    gains = np.column_stack([parent_gains(X, i, (), rules.score) for i in range(X.shape[1])])
    gains[~rules.allowed | (gains < LEAST_GAIN)] = 0
    weights = np.rint(gains * 2**24).astype(np.int64)  # whole numbers: the algorithm subtracts
    weights[rules.required] = weights.max(axis=0).sum() + 1
    branching = nx.maximum_branching(nx.from_numpy_array(weights, create_using=nx.DiGraph))
    return [tuple(branching.predecessors(i)) for i in range(X.shape[1])]
