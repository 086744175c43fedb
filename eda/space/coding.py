"""Variables as bits."""

import math
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike, NDArray

from eda.space.fixed import FixedBits
from eda.space.variables import Variables
from eda.types import Bits, Levels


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
    owners : for each bit, its variable.
    binary : whether the levels are the bits.
    """

    def __init__(self, variables: FixedBits | Variables) -> None:
        self.variables = variables
        self.named = isinstance(variables, Variables)
        self.levels, self.ordered = variables.sizes, variables.ordered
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

    def points(self, bits: NDArray[np.integer]) -> Any:
        """Return rows of bits as users see them: dicts, or rows with the fixed bits put in."""
        return self.variables.points(self.decode(bits))

    def graph(self, over_bits: nx.Graph) -> nx.Graph:
        """Return a new graph in users' terms, in which variables are joined if their bits are."""
        if self.binary:
            return self.variables.expand_graph(over_bits)
        graph = nx.empty_graph(len(self.levels))
        owners = self.owners.tolist()
        graph.add_edges_from((owners[i], owners[j]) for i, j in over_bits.edges)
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
