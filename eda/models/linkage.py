"""A population and its linkage tree: the groups of variables that vary together in it."""

import networkx as nx
import numpy as np
from scipy.special import chdtri, entr

from eda.models.archive import to_bits
from eda.types import Bits
from mnlearn.common.types import Floats, Indices

LARGEST_TREE = 2000  # variables; more are split at random, since a tree costs their square
GRAPH_ROWS = 256  # of the table of pairs, tested at once


class Population:
    """A growing set of points, and the linkage tree of their variables."""

    def __init__(self, n: int) -> None:
        self.n = n
        self.points: list[int] = []
        self._groups: list[int] | None = None

    def add(self, point: int) -> None:
        """Take in a point."""
        self.points.append(point)
        self._groups = None

    def groups(self, rng: np.random.Generator) -> list[int]:
        """Return the tree's groups as bit masks, smallest first and otherwise in random order."""
        if self._groups is None:
            bits = to_bits(self.points, self.n)
            order = rng.permutation(self.n)  # ties must not be broken by the variables' order
            parts = np.array_split(order, -(-self.n // LARGEST_TREE)) if self.n > 1 else []
            self._groups = [group for part in parts for group in _cluster(bits, part)]
        shuffled = [self._groups[k] for k in rng.permutation(len(self._groups)).tolist()]
        return sorted(shuffled, key=int.bit_count)

    def graph(self) -> nx.Graph:
        """Return the pairs that fail a G-test of independence, at 5 % over all pairs."""
        graph, size = nx.empty_graph(self.n), len(self.points)
        least = chdtri(1, 0.1 / max(self.n * (self.n - 1), 1))
        if 2 * size * np.log(2) > least:  # or else not even equal columns would fail it
            bits = to_bits(self.points, self.n)
            for start in range(0, self.n, GRAPH_ROWS):
                apart, joint = _entropies(bits[:, start : start + GRAPH_ROWS], bits[:, start:])
                linked = np.triu(2 * size * (apart - joint) > least, 1)
                graph.add_edges_from((start + np.argwhere(linked)).tolist())
        return graph


def _cluster(bits: Bits, variables: Indices) -> list[int]:
    """Cluster by average linkage on the distance 2 - (H(i) + H(j)) / H(i, j)."""
    from scipy.cluster.hierarchy import linkage  # slow to load, and many runs need no tree
    from scipy.spatial.distance import squareform

    columns = bits[:, variables]
    apart, joint = (squareform(table, checks=False) for table in _entropies(columns, columns))
    distance = 2 - np.divide(apart, joint, out=np.full_like(joint, 2.0), where=joint > 0)
    groups = [1 << variable for variable in variables.tolist()]
    inseparable = set()
    for left, right, height, _ in linkage(distance.clip(0).round(12), "average").tolist():
        groups.append(groups[int(left)] | groups[int(right)])
        if height == 0:
            inseparable |= {int(left), int(right)}
    return [group for k, group in enumerate(groups[:-1]) if k not in inseparable]


def _entropies(first: Bits, second: Bits) -> tuple[Floats, Floats]:
    """Return H(i) + H(j) and H(i, j) for each column i of `first` and j of `second`."""
    size = len(first)
    term = entr(np.arange(size + 1) / size)
    both = (first.T.astype(np.float32) @ second.astype(np.float32)).astype(np.intp)
    i, j = first.sum(axis=0)[:, None], second.sum(axis=0)
    joint = term[both] + term[i - both] + term[j - both] + term[size - i - j + both]
    return (term[i] + term[size - i]) + (term[j] + term[size - j]), joint
