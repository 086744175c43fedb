"""The stepwise search: grow while an edge is worth adding, prune, and repeat."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from mnlearn.data import BinaryData
from mnlearn.learners.stepwise.prior import EdgePrior
from mnlearn.learners.stepwise.screen import Screen
from mnlearn.pseudolikelihood.design import Design
from mnlearn.pseudolikelihood.kernels import edge_evidence
from mnlearn.pseudolikelihood.refit import IMPUTATIONS, RIDGE, refit

Mask = NDArray[np.bool_]
Pair = tuple[int, int]

_CANDIDATES = 8  # for each node in a round
_HOPEFUL = 0.3  # the share of the threshold at which a rough statistic earns an exact test
_CERTAIN = 50.0  # a rough statistic that needs no exact test
_NEARLY = 0.7  # a node waits for a busy partner unless another is at least this nearly as good
_MOST_DROPS = 2  # tests have no common objective, so this is what rules out endless cycles


def select_edges(data: BinaryData, allowed: Mask, required: Mask) -> Mask:
    """Search under a broad prior on the couplings, then under the one that they suggest."""
    search = Search(Design(data), allowed, required)
    search.settle(learn_slab=False)
    for _ in range(IMPUTATIONS - 1 if search.design.gaps else 0):
        search.impute()
        search.settle(learn_slab=False)
    search.settle(learn_slab=True)
    return search.adjacency


class Search:
    """A graph, and the moves that change it."""

    def __init__(self, design: Design, allowed: Mask, required: Mask) -> None:
        self.design = design
        self.adjacency = required.copy()
        self._free = allowed & ~required
        self._neighbours = [set(np.flatnonzero(row).tolist()) for row in required]
        self._screen = Screen(design)
        self._changed = Counter(range(design.n))  # nodes whose screen is out of date
        self._drops: Counter[Pair] = Counter()
        self._tests: dict[tuple[tuple[int, ...], ...], tuple[float, float, float]] = {}

    def settle(self, learn_slab: bool) -> None:
        """Move until no edge is worth adding or dropping."""
        self._drops.clear()
        pairs = np.count_nonzero(self._free) // 2
        while True:
            self._screen.refresh(sorted(self._changed), self._neighbours)
            self._changed.clear()
            first, second = np.nonzero(np.triu(self.adjacency & self._free))
            couplings, variances = self._screen.estimates(first, second)
            edges = list(zip(first.tolist(), second.tolist(), strict=True))
            self._slab = dict(zip(edges, couplings.tolist(), strict=True)) if learn_slab else {}
            self._prior = EdgePrior(pairs, len(edges), np.array(list(self._slab.values())))
            self._grow()
            if not self._changed:
                self._prune([edges[k] for k in np.flatnonzero(couplings**2 < _CERTAIN * variances)])
            if not self._changed:
                return

    def impute(self) -> None:
        """Let the present network fill in the missing covariates."""
        refit(self.design, self.adjacency)
        self._tests.clear()
        self._changed.update(range(self.design.n))

    def _grow(self) -> None:
        """Add the best candidates: one for each node, or a few once it has many neighbours."""
        awaited: dict[int, float] = {}
        for statistic, (i, j) in self._candidates():
            if any(self._changed[k] > len(self._neighbours[k]) // 6 for k in (i, j)):
                awaited.setdefault(i, statistic)
                awaited.setdefault(j, statistic)
            elif statistic >= _NEARLY * max(awaited.get(i, 0), awaited.get(j, 0)):
                certain = statistic > _CERTAIN and not self._drops[i, j]
                if certain or self._margin(i, j) > 0:
                    self._toggle(i, j)

    def _prune(self, doubtful: list[Pair]) -> None:
        """Drop the edges that fail, weakest first; one drop may save the next edge."""
        for margin, edge in sorted((self._margin(*edge), edge) for edge in doubtful):
            if margin < 0 and self._margin(*edge) < 0:
                self._toggle(*edge)
                self._drops[edge] += 1

    def _candidates(self) -> list[tuple[float, Pair]]:
        """Return the absent edges whose rough statistic is hopeful, best first."""
        found: dict[Pair, float] = {}
        n = self.design.n
        for start in range(0, n, 256):
            rows = slice(start, start + 256)
            couplings, variances = self._screen.estimates(rows, slice(None))
            statistics = couplings**2 / variances
            hopeful = statistics > _HOPEFUL * (self._prior.cost + np.log(1 + 1 / variances))
            statistics *= hopeful & self._free[rows] & ~self.adjacency[rows]
            quota = _CANDIDATES + self.adjacency[rows].sum(axis=1, keepdims=True) // 6
            floor = np.take_along_axis(np.sort(statistics), np.maximum(n - quota, 0), axis=1)
            for i, j in np.argwhere((statistics >= floor) & (statistics > 0)).tolist():
                found[min(start + i, j), max(start + i, j)] = float(statistics[i, j])
        live = ((value, pair) for pair, value in found.items() if self._drops[pair] < _MOST_DROPS)
        return sorted(live, reverse=True)

    def _margin(self, i: int, j: int) -> float:
        """Twice the log posterior odds on the edge, given the rest of the graph."""
        of_i = (*sorted(self._neighbours[i] - {j}), j)
        of_j = (*sorted(self._neighbours[j] - {i}), i)
        if (of_i, of_j) not in self._tests:
            x_i, x_j = self.design.columns[i], self.design.columns[j]
            self._tests[of_i, of_j] = edge_evidence(
                self.design.covariates(i, of_i),
                x_i * abs(x_j),  # only rows in which both ends are observed can testify
                self.design.covariates(j, of_j),
                x_j * abs(x_i),
                self.design.weights,
                RIDGE,
            )
        statistic, coupling, variance = self._tests[of_i, of_j]
        return statistic - self._prior.threshold(coupling, variance, self._slab.get((i, j)))

    def _toggle(self, i: int, j: int) -> None:
        self.adjacency[i, j] = self.adjacency[j, i] = not self.adjacency[i, j]
        self._neighbours[i] ^= {j}
        self._neighbours[j] ^= {i}
        self._changed.update((i, j))
