"""The stepwise search: grow while an edge is worth adding, prune, and repeat."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mnlearn.common.types import Mask, Singles
from mnlearn.data import BinaryData
from mnlearn.regression.pseudolikelihood.design import Design
from mnlearn.regression.pseudolikelihood.kernels import edge_evidence
from mnlearn.regression.pseudolikelihood.refit import IMPUTATIONS, refit
from mnlearn.regression.stepwise.prior import CONTRARY_COST, MOST_SLAB_COST, edge_cost, size_cost
from mnlearn.regression.stepwise.screen import Screen

Pair = tuple[int, int]

_CANDIDATES = 8  # for each node in a round
_WORTH_TESTING = 0.3  # the share of the threshold at which a rough statistic earns an exact test
_RUNNER_UP = 0.7  # a node whose best partner is full takes another only at this share of its merit
_DEGREE_PER_EXTRA = 5  # a node may gain one more edge a round for every so many that it has
_BLOCK = 128  # nodes whose pairs are ranked at once, which bounds memory
_MOST_DROPS = 2  # of one edge; the tests share no objective, so the search could cycle


class Test(NamedTuple):
    """An exact test of a pair, with the neighbourhoods and the rough statistic of its time."""

    statistic: float
    coupling: float
    variance: float
    contrary: bool
    neighbours: tuple[int, int]
    rough: float


def select_edges(data: BinaryData, allowed: Mask, required: Mask) -> Mask:
    """Find the clear edges under a broad prior, then all under the prior that those suggest."""
    search = EdgeSearch(Design(data), allowed, required)
    search.settle(final=False)
    for _ in range(0 if search.design.complete else IMPUTATIONS - 1):
        search.impute()
        search.settle(final=False)
    search.settle(final=True)
    return search.adjacency


class EdgeSearch:
    """A graph, and the moves that change it."""

    def __init__(self, design: Design, allowed: Mask, required: Mask) -> None:
        self.design = design
        self.adjacency = required.copy()
        self._free = allowed & ~required
        # Bit j of entry i is set if i and j are joined.
        self._neighbours = [sum(1 << j for j in np.flatnonzero(row).tolist()) for row in required]
        self._screen = Screen(design)
        self._changed = set(range(design.n))  # nodes whose screen is out of date
        self._drops: Counter[Pair] = Counter()
        self._tests: dict[Pair, Test] = {}

    def settle(self, final: bool) -> None:
        """Move until no edge is worth adding or dropping, trying the cheapest moves first."""
        self._drops = Counter(set(self._drops))
        while True:
            self._screen.refresh(np.array(sorted(self._changed), dtype=np.int64), self.adjacency)
            self._changed.clear()
            uncertain = self._update_prior(final)
            candidates = self._candidates()
            self._grow([(merit, pair) for merit, pair in candidates if merit > 1])
            if not self._changed:
                self._prune(uncertain)
            if not self._changed and final:
                self._grow(candidates)
            if not self._changed:
                return

    def impute(self) -> None:
        """Let the present network fill in the missing covariates."""
        refit(self.design, self.adjacency)
        self._tests.clear()
        self._changed.update(range(self.design.n))

    def _update_prior(self, final: bool) -> list[Pair]:
        """Fit the prior to the present edges, and return those that need an exact test."""
        first, second = np.divmod(np.flatnonzero(self.adjacency & self._free), self.design.n)
        first, second = first[first < second], second[first < second]
        couplings, variances = self._screen.estimates(first, second)
        edges = list(zip(first.tolist(), second.tolist(), strict=True))
        contrary = self._screen.contrary(first, second, couplings)
        self._edge_cost = edge_cost(int(np.count_nonzero(self._free)) // 2, len(edges))
        self._sizes = abs(couplings).astype(float) if final else np.empty(0)
        self._places = {edge: k for k, edge in enumerate(edges)}
        # A rough statistic errs on the low side, so one that passes the worst case needs no test.
        worst = self._rough_threshold(variances) + contrary * CONTRARY_COST + MOST_SLAB_COST
        return [edges[k] for k in np.flatnonzero(couplings**2 < worst * variances)]

    def _rough_threshold(self, variances: Singles) -> NDArray[np.floating]:
        return self._edge_cost + np.log(1 + 1 / variances)

    def _candidates(self) -> list[tuple[float, Pair]]:
        """Return each node's most promising absent edges, best first.

        A merit is a rough statistic as a share of a rough threshold.
        """
        found: dict[Pair, float] = {}
        for start in range(0, self.design.n, _BLOCK):
            rows = slice(start, start + _BLOCK)
            couplings, variances = self._screen.estimates(rows, slice(None))
            merits = couplings**2 / (variances * self._rough_threshold(variances))
            merits *= self._free[rows] & ~self.adjacency[rows]
            rank = max(self.design.n - _CANDIDATES, 0)
            floor = np.maximum(np.partition(merits, rank)[:, rank, None], _WORTH_TESTING)
            i, j = np.nonzero(merits >= floor)
            ends = np.minimum(start + i, j).tolist(), np.maximum(start + i, j).tolist()
            found.update(zip(zip(*ends, strict=True), merits[i, j].tolist(), strict=True))
        for pair, drops in self._drops.items():
            if drops >= _MOST_DROPS:
                found.pop(pair, None)
        return sorted(zip(found.values(), found, strict=True), reverse=True)

    def _grow(self, candidates: list[tuple[float, Pair]]) -> None:
        """Add the best candidates: one for each node, or a few once it has many neighbours."""
        room = [1 + neighbours.bit_count() // _DEGREE_PER_EXTRA for neighbours in self._neighbours]
        least = [0.0] * self.design.n
        for merit, (i, j) in candidates:
            if not (room[i] and room[j]):
                bar = _RUNNER_UP * merit
                least[i], least[j] = least[i] or bar, least[j] or bar
                continue
            if merit < least[i] or merit < least[j]:
                continue
            # An edge that looks good enough goes in untested, since pruning will test it.
            untested = merit > 1 and (i, j) not in self._drops
            if untested or (self._quick_margin(i, j) > 0 and self._margin(i, j) > 0):
                self._toggle(i, j)
                room[i] -= 1
                room[j] -= 1

    def _prune(self, uncertain: list[Pair]) -> None:
        """Drop the edges that fail, weakest first; one drop may save the next edge."""
        for margin, edge in sorted((self._quick_margin(*edge), edge) for edge in uncertain):
            if margin < 0 and self._margin(*edge) < 0:
                self._toggle(*edge)
                self._drops[edge] += 1

    def _quick_margin(self, i: int, j: int) -> float:
        """Return the margin of an earlier test if too little has moved to overturn it."""
        if test := self._tests.get((i, j)):
            margin = self._weigh(i, j, test)
            if abs(margin) > 0.5 + 2 * abs(self._screen.statistic(i, j) - test.rough):
                return margin
        return self._margin(i, j)

    def _margin(self, i: int, j: int) -> float:
        """Return twice the log posterior odds on an edge, given the rest of the graph."""
        neighbours = self._neighbours[i] | 1 << j, self._neighbours[j] | 1 << i
        test, screen = self._tests.get((i, j)), self._screen
        if test is None or test.neighbours != neighbours:
            statistic, coupling, variance = edge_evidence(
                self.design.rows, self.adjacency, screen.fitted, i, j
            )
            contrary = bool(screen.contrary(i, j, coupling))
            test = Test(statistic, coupling, variance, contrary, neighbours, screen.statistic(i, j))
            self._tests[i, j] = test
        return self._weigh(i, j, test)

    def _weigh(self, i: int, j: int, test: Test) -> float:
        cost = size_cost(test.coupling, test.variance, self._sizes, self._places.get((i, j), -1))
        return test.statistic - cost - self._edge_cost - test.contrary * CONTRARY_COST

    def _toggle(self, i: int, j: int) -> None:
        self.adjacency[i, j] = self.adjacency[j, i] = not self.adjacency[i, j]
        self._neighbours[i] ^= 1 << j
        self._neighbours[j] ^= 1 << i
        self._changed |= {i, j}
