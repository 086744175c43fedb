"""Bits that are held fixed: between the optimiser's points and the objective's."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from eda.types import Levels, Points, Values
from mnlearn.common.checks import whole_number
from mnlearn.common.types import Indices, Mask

Terms = dict[tuple[Any, ...], float]


class FixedBits:
    """The `n` bits of the objective, of which an optimiser sees those in `visible`.

    Usually it sees the free bits alone. One that was told about positions, through a graph for
    instance, sees them all, and what it proposes for a fixed bit is overwritten.
    """

    def __init__(self, n: int, fixed: Mapping[int, int] | None) -> None:
        if not isinstance(fixed, Mapping | None):
            raise ValueError(f"fixed must map positions to bits, as in {{0: 1}}, not {fixed!r}")
        self.n = n
        self.fixed: dict[int, int] = {}
        for position, bit in (fixed or {}).items():
            if whole_number("a fixed position", position, least=0) >= n:
                raise ValueError(f"a fixed position must be less than n = {n}, not {position}")
            if bit not in (0, 1):
                raise ValueError(f"bit {position} must be fixed to 0 or 1, not {bit!r}")
            self.fixed[int(position)] = int(bit)
        if len(self.fixed) == n:
            raise ValueError("every bit is fixed, so there is nothing to optimise")
        self._positions = np.array(list(self.fixed), dtype=np.intp)
        self._bits = np.array(list(self.fixed.values()), dtype=np.int64)
        self.seen = n - len(self.fixed)

    def show_all(self) -> None:
        """Let the optimiser see the fixed bits too."""
        self.seen = self.n
        self.visible = np.arange(self.n)

    @cached_property
    def visible(self) -> Indices:
        """The positions of the `seen` bits. They wait until an optimiser has accepted so many."""
        return np.setdiff1d(np.arange(self.n), self._positions)

    @property
    def sizes(self) -> Levels:
        """The number of values of each visible bit."""
        return np.full(self.seen, 2, dtype=np.int64)

    @property
    def ordered(self) -> Mask:
        """Which visible bits have ordered values: none."""
        return np.zeros(self.seen, dtype=bool)

    def points(self, levels: Levels) -> Points:
        """Return fresh copies of the objective's points for rows of visible bits."""
        return self.expand(levels.astype(np.int64))

    def columns(self) -> list[tuple[str, int | None, Sequence[Any]]]:
        """Return each bit's name, its place among the visible if it has one, and its values."""
        places = {bit: place for place, bit in enumerate(self.visible.tolist())}
        return [
            (f"x{i}", places[i], range(2)) if i in places else (f"x{i}", None, [self.fixed[i]])
            for i in range(self.n)
        ]

    def pins(self) -> list[Any]:
        """Return the fixed bits as a linear constraint, if the optimiser sees them."""
        if not (self.fixed and self.seen == self.n):
            return []
        from scipy import optimize, sparse

        rows = sparse.eye_array(self.n, format="csr")[self._positions]
        return [optimize.LinearConstraint(rows, self._bits, self._bits)]

    def expand(self, asked: Points) -> Points:
        """Return the objective's points for the optimiser's."""
        if not self.fixed:
            return asked
        points = np.empty((len(asked), self.n), dtype=np.int64)
        points[:, self.visible] = asked
        points[:, self._positions] = self._bits
        return points

    def admits(self, points: NDArray[np.integer]) -> Mask:
        """Return which of the objective's points agree with the fixed bits."""
        return (points[:, self._positions] == self._bits).all(axis=1)

    def holds(self, x: Points) -> bool:
        """Whether one of the optimiser's points agrees with the fixed bits that it sees."""
        return np.array_equal(self.expand(x[None])[0, self.visible], x)

    def expand_graph(self, graph: nx.Graph) -> nx.Graph:
        """Return the optimiser's graph over the objective's bits; fixed ones are isolated."""
        expanded = nx.relabel_nodes(graph, dict(enumerate(self.visible.tolist())))
        expanded.remove_nodes_from(self.fixed)
        ordered = nx.empty_graph(self.n, create_using=type(graph))
        ordered.update(expanded)
        return ordered

    def expand_terms(self, terms: Terms, sign: float) -> Terms:
        """Return the optimiser's model over the objective's free bits, times `sign`."""
        expanded: Terms = {}
        for subset, coefficient in terms.items():
            positions = [int(self.visible[i]) for i in subset]
            zeros = sum(self.fixed.get(i) == 0 for i in positions)
            free = tuple(i for i in positions if i not in self.fixed)
            expanded[free] = expanded.get(free, 0.0) + sign * (-1) ** zeros * float(coefficient)
        return expanded

    def expand_effects(self, effects: Values) -> Values:
        """Return the optimiser's effects over the objective's bits; fixed ones have NaN."""
        expanded = np.full(self.n, np.nan)
        expanded[self.visible] = effects
        expanded[self._positions] = np.nan
        return expanded
