"""Random instances of packing, location and covering problems."""

from typing import Any

import numpy as np
from scipy.optimize import LinearConstraint
from scipy.spatial.distance import cdist

from eda.problems.base import Goal, Opaque
from mnlearn.common.checks import whole_number
from mnlearn.common.types import Floats, Mask

_CLIENTS_PER_SITE = 3
_SIDE = 1_000  # of the square in which sites and clients lie
_SETS_PER_ELEMENT = 4  # on average, besides the one that makes sure of a cover


class Knapsack(Opaque):
    """The profit of a pack that may hold a quarter of all the weight; profits follow weights.

    Each unit of excess weight costs 1 % more than any item or overweight pack gains by it.
    """

    goal = Goal("the profit")
    max_n = 2_000  # the optimum takes n² steps

    def __init__(self, n: int, seed: Any = 0) -> None:
        super().__init__(n, "knapsack")
        rng = np.random.default_rng(seed)
        self.weights = rng.integers(10, 100, self.n)
        self.profits = (self.weights + rng.integers(-20, 21, self.n)).clip(min=1)
        self.capacity = int(self.weights.sum()) // 4
        profit = np.full(self.weights.sum() + 1, -np.inf)  # the most at each exact weight
        profit[0] = 0
        for weight, gain in zip(self.weights, self.profits, strict=True):
            profit[weight:] = np.maximum(profit[weight:], profit[:-weight] + gain)
        fitting, overweight = np.split(profit, [self.capacity + 1])
        self.optimum = float(fitting.max())
        gains = (overweight - self.optimum) / np.arange(1, len(overweight) + 1)
        self._fine = 1.01 * max(gains.max(), (self.profits / self.weights).max())

    @property
    def constraints(self) -> list[LinearConstraint]:
        return [LinearConstraint(self.weights, ub=self.capacity)]

    def _evaluate(self, ones: Mask) -> Floats:
        return ones @ self.profits - self._fine * np.maximum(ones @ self.weights - self.capacity, 0)


class FacilityLocation(Opaque):
    """Minus the cost of opening some of n sites, and each client's distance to the nearest."""

    goal = Goal("the cost", -1)
    max_n = 2_000

    def __init__(self, n: int, seed: Any = 0) -> None:
        super().__init__(n, "facility")
        rng = np.random.default_rng(seed)
        places = rng.uniform(0, _SIDE, ((1 + _CLIENTS_PER_SITE) * self.n, 2))
        self.distances = cdist(places[: self.n], places[self.n :]).round()
        # Distances shrink as 1 / √n, so at these costs about a fifth of the sites open at any n.
        self.costs = (rng.uniform(4, 8, self.n) * _SIDE / np.sqrt(self.n)).round()
        self._unserved = 2 * _SIDE + self.costs.max()  # for each client, if no site is open

    def _evaluate(self, ones: Mask) -> Floats:
        travel = [self.distances[row].min(axis=0, initial=self._unserved).sum() for row in ones]
        return -(ones @ self.costs) - travel


class _Covering(Opaque):
    """`members[i, j]` says whether set i holds element j."""

    max_n = 2_000

    def _draw_sets(self, rng: np.random.Generator) -> None:
        elements = _CLIENTS_PER_SITE * self.n
        self.members = rng.random((self.n, elements)) < _SETS_PER_ELEMENT / self.n
        self.members[rng.integers(self.n, size=elements), np.arange(elements)] = True


class SetCover(_Covering):
    """Minus the cost of the chosen sets, from 1 to 10 each, and 11 for each element left out."""

    goal = Goal("the cost", -1)

    def __init__(self, n: int, seed: Any = 0) -> None:
        super().__init__(n, "set-cover")
        self._draw_sets(rng := np.random.default_rng(seed))
        self.costs = rng.integers(1, 11, self.n)

    @property
    def constraints(self) -> list[LinearConstraint]:
        return [LinearConstraint(self.members.T, lb=1)]

    def _evaluate(self, ones: Mask) -> Floats:
        return -11.0 * (~(ones @ self.members)).sum(axis=1) - ones @ self.costs


class MaxCover(_Covering):
    """The weight of the elements in at most `k` sets, by default n / 6.

    Each set too many costs more than any set holds.
    """

    goal = Goal("the covered weight")

    def __init__(self, n: int, k: int | None = None, seed: Any = 0) -> None:
        super().__init__(n, "max-cover")
        self.k = max(1, self.n // 6) if k is None else whole_number("k", k)
        self._draw_sets(rng := np.random.default_rng(seed))
        self.weights = rng.integers(1, 11, self.members.shape[1])
        self._fine = 1.0 + (self.members @ self.weights).max()

    @property
    def constraints(self) -> list[LinearConstraint]:
        return [LinearConstraint(np.ones(self.n), ub=self.k)]

    def _evaluate(self, ones: Mask) -> Floats:
        excess = np.maximum(ones.sum(axis=1) - self.k, 0)
        return (ones @ self.members) @ self.weights - self._fine * excess
