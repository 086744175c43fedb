"""Which edges of an Ising model to keep.

Baptista and Poloczek (2018), "Bayesian optimization of combinatorial structures".
"""

import math
from typing import Any

import numpy as np

from eda.problems.base import Goal, Opaque
from mnlearn.common.types import Floats, Mask

_EDGE_PRICE = 0.01


class Sparsification(Opaque):
    """Minus the KL divergence from a model on a square grid to its chosen edges, and their price.

    The n edges are those within each row, and then those from each row to the next.
    """

    goal = Goal("the divergence plus the price of the edges", -1)
    max_n = 60  # a 6 × 6 grid, whose partition function still fits a float

    def __init__(self, n: int, seed: Any = 0) -> None:
        super().__init__(n, "sparsification")
        side = math.isqrt(self.n // 2) + 1
        if 2 * side * (side - 1) != self.n:
            raise ValueError(f"a square grid has 4, 12, 24, 40 or 60 edges, not {n}")
        rng = np.random.default_rng(seed)
        self.couplings = J = rng.uniform(0.1, 10, self.n) * rng.choice([-1, 1], self.n)
        rows = 2.0 * (np.arange(2**side)[:, None] >> np.arange(side) & 1) - 1
        self._within = rows[:, 1:] * rows[:, :-1]
        self._between = rows[:, None] * rows
        self._log_z = self._log_partition(J)
        # Dropping an edge multiplies Z by E[exp(-J s s')] = cosh J - E[s s'] sinh J.
        ratios = np.exp([self._log_partition(J * kept) - self._log_z for kept in 1 - np.eye(n)])
        self._mean_terms = J * (np.cosh(J) - ratios) / np.sinh(J)

    def _evaluate(self, ones: Mask) -> Floats:
        log_z = np.array([self._log_partition(self.couplings * kept) for kept in ones])
        divergence = (~ones * self._mean_terms).sum(axis=1) + log_z - self._log_z
        return -divergence - _EDGE_PRICE * ones.sum(axis=1)

    def _log_partition(self, couplings: Floats) -> float:
        """Sum over the states of one row of the grid after another."""
        side = self._between.shape[-1]
        within, between = couplings.reshape(2, -1)
        weights, *later = np.exp(within.reshape(side, -1) @ self._within.T)
        for row, links in zip(later, between.reshape(-1, side), strict=True):
            weights = row * (np.exp(self._between @ links) @ weights)
        return math.log(weights.sum())
