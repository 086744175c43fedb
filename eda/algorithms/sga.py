"""Stochastic gradient ascent on the expected fitness.

Zlochin, Birattari, Meuleau and Dorigo (2004), "Model-based search for combinatorial
optimization: a critical survey".
"""

from typing import Any

import numpy as np
from scipy.special import expit

from eda.algorithms.selection import standardised
from eda.algorithms.univariate import Univariate
from eda.types import Bits, Values
from mnlearn.common.checks import real_number


class SGA(Univariate):
    """Step θ ← θ + α · mean of f(x) ∇ ln P(x; θ), where θ holds each bit's log-odds.

    There is no selection. f is standardised within each generation, so that neither its units
    nor its offset change the step.

    Parameters
    ----------
    n : the number of bits.
    population : the samples behind each step; by default 20 + 4 √n ln n.
    learning_rate : the step size α.
    seed : anything that `numpy.random.default_rng` takes.
    """

    def __init__(
        self, n: int, *, population: int | None = None, learning_rate: float = 5.0, seed: Any = None
    ) -> None:
        super().__init__(n, population=population, selected=1, elitism=0, seed=seed)
        self._rate = real_number("learning_rate", learning_rate, positive=True)
        self._patience = max(self._patience, round(self.n / self._rate))  # late steps are ~ α / n

    def _start(self) -> None:
        super()._start()
        self._theta = np.zeros(self.n)

    def _fit(self, X: Bits, values: Values) -> None:
        gradient = standardised(values) @ (X - self.probabilities) / len(X)
        self._theta += self._rate * gradient
        self.probabilities = expit(self._theta)
