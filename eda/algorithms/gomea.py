"""Parameter-less optimal mixing with linkage trees.

Goldman and Punch (2014), "Parameter-less population pyramid".
"""

from typing import Any

import networkx as nx

from eda.algorithms.base import Optimizer
from eda.models.archive import to_bits, to_points
from eda.models.pyramid import Pyramid
from eda.space.declare import Searched
from eda.types import Bits, Values
from mnlearn.common.checks import whole_number


class GOMEA(Optimizer):
    """Improve one solution after another by copying linked groups of bits from earlier ones.

    It needs no population size, uses only the order of the values, and never proposes a point
    whose value it knows.

    Parameters
    ----------
    n : the number of bits.
    parallel : how many solutions advance at once, which is the size of a batch. Raise it to keep
        several workers busy.
    seed : anything that `numpy.random.default_rng` takes.
    """

    max_n = 20_000

    def __init__(self, n: Searched, *, parallel: int = 1, seed: Any = None) -> None:
        super().__init__(n, seed=seed)
        self._archive = self._trials.archive_for(repaired=not self.space.free)
        self._pyramid = Pyramid(
            self._archive, self.rng, parallel=whole_number("parallel", parallel)
        )
        self._proposed: list[int] = []

    @property
    def graph(self) -> nx.Graph:
        """The pairs of variables that depend on each other among the local optima found."""
        return self._pyramid.levels[0].graph()

    def _propose(self) -> Bits:
        self._proposed = self._pyramid.propose()
        return to_bits(self._proposed, self.n)

    def _update(self, X: Bits, values: Values) -> None:
        points = to_points(X)
        if self._archive is not self._trials.known:
            for point, value in zip(points, values.tolist(), strict=True):
                self._archive.record(point, value)
        if foreign := set(points).difference(self._proposed):
            self._pyramid.offer(max(sorted(foreign), key=self._archive.__getitem__))
        self.converged = self._archive.stalled
