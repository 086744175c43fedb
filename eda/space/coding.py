"""Variables as bits."""

import math
from collections.abc import Hashable, Iterable
from itertools import combinations, product
from numbers import Integral
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike, NDArray

from eda.space.fixed import FixedBits
from eda.space.variables import Variables
from eda.types import Bits, Levels
from mnlearn.common.types import Floats


class BitCoding:
    """Variables of two or more levels each, coded in `n` bits.

    A variable of k levels takes ⌈log₂ k⌉ bits in Gray code, so that neighbouring integers are
    one flip apart. A code beyond the last level reads as the one without its top bit. `encode`
    never gives those, so each design has one canonical code.

    Attributes
    ----------
    variables : what turns levels into the points that users see.
    named : whether those are dicts.
    levels, ordered : for each variable, the number of its levels, and whether they are ordered.
    real : for each variable, whether its levels are the cells of a real range.
    owners : for each bit, its variable.
    binary : whether the levels are the bits.
    """

    def __init__(self, variables: FixedBits | Variables) -> None:
        self.variables = variables
        self.named = isinstance(variables, Variables)
        self.levels, self.ordered = variables.sizes, variables.ordered
        self.real = (
            variables.real if isinstance(variables, Variables) else np.zeros_like(self.ordered)
        )
        self._widths = np.frexp(self.levels - 1)[1].astype(np.int64)
        self._starts = np.cumsum(self._widths) - self._widths
        self.owners = np.repeat(np.arange(len(self.levels)), self._widths)
        self.n = len(self.owners)
        self._shifts = np.arange(self.n) - self._starts[self.owners]
        self.binary = self.n == len(self.levels)

    @property
    def size(self) -> int:
        """The number of designs, feasible or not."""
        return 1 << self.n if self.binary else math.prod(self.levels.tolist())

    def encode(self, levels: Levels) -> Bits:
        """Return the canonical bits of a row of levels, or of several."""
        if not self.binary:
            levels = ((levels ^ (levels >> 1))[..., self.owners] >> self._shifts) & 1
        return levels.astype(np.int8, order="C")

    def decode(self, bits: NDArray[np.integer]) -> Levels:
        """Return the levels of a row of bits, or of several."""
        levels = bits.astype(np.int64)
        if self.binary:
            return levels
        levels = np.add.reduceat(levels << self._shifts, self._starts, axis=-1)
        shift = 1
        while shift < self._widths.max():
            levels ^= levels >> shift
            shift *= 2
        return np.where(levels < self.levels, levels, (1 << self._widths) - 1 - levels)

    def distances(self, rows: Levels, others: Levels) -> Floats:
        """Return how far each row lies from each other. Another choice counts as a whole range."""
        from scipy.spatial.distance import cdist

        spans, choices = self.ordered / (self.levels - 1), ~self.ordered
        apart: Floats = cdist(rows * spans, others * spans, "cityblock")
        if choices.any():
            apart += choices.sum() * cdist(rows[:, choices], others[:, choices], "hamming")
        return apart

    def points(self, bits: NDArray[np.integer]) -> Any:
        """Return rows of bits as users see them: dicts, or rows with the fixed bits put in."""
        return self.variables.points(self.decode(bits))

    def bits_of(self, nodes: Iterable[Hashable]) -> dict[Hashable, list[int]] | None:
        """Return the bits of the variables that `nodes` name; a fixed one has none.

        None means that they are no names: the variables have none, or all nodes are integers.
        """
        nodes, variables = list(nodes), self.variables
        if not isinstance(variables, Variables) or all(isinstance(i, Integral) for i in nodes):
            return None
        if strays := [node for node in nodes if node not in variables.choices]:
            known = ", ".join(map(repr, variables.choices))
            raise ValueError(f"there is no variable {strays[0]!r}; the variables are {known}")
        spans = map(range, self._starts, self._starts + self._widths)
        bits = dict(zip(variables.searched, spans, strict=True))
        return {node: list(bits.get(str(node), ())) for node in nodes}

    def over_bits(self, graph: nx.Graph, *, whole: bool = False) -> nx.Graph:
        """Return a graph of named variables as one of their bits, and any other as it is.

        An edge joins all the bits of its ends. With `whole`, a variable's own bits are joined too.
        """
        if (bits := self.bits_of(graph)) is None:
            return graph
        joined = nx.empty_graph(self.n, nx.DiGraph if graph.is_directed() else nx.Graph)
        for a, b in graph.edges():
            joined.add_edges_from(product(bits[a], bits[b]))
        for start, width in zip(self._starts, self._widths, strict=True) if whole else ():
            joined.add_edges_from(combinations(range(start, start + width), 2))
        return joined

    def graph(self, over_bits: nx.Graph) -> nx.Graph:
        """Return a new graph in users' terms, in which variables are joined if their bits are."""
        if self.binary:
            return self.variables.expand_graph(over_bits)
        graph = nx.empty_graph(len(self.levels))
        owners = self.owners.tolist()
        for i, j, chance in sorted(over_bits.edges(data="probability"), key=lambda e: e[2] or 0):
            notes = {} if chance is None else {"probability": chance}
            graph.add_edge(owners[i], owners[j], **notes)
        graph.remove_edges_from(list(nx.selfloop_edges(graph)))
        return self.variables.expand_graph(graph)


def as_bits(X: ArrayLike, n: int) -> Bits:
    """Return one point or several, coded as 0/1 or as -1/+1, as a (k, n) array of 0/1."""
    points = np.atleast_2d(X)
    if points.ndim != 2 or points.shape[1] != n:
        raise ValueError(f"points must have {n} columns, but their shape is {points.shape}")
    ones = points == 1
    if not ((ones | (points == 0)).all() or (ones | (points == -1)).all()):
        raise ValueError("points must be coded as 0/1 or as -1/+1")
    return ones.astype(np.int8, order="C")
