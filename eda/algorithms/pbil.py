"""Population-based incremental learning.

Baluja and Caruana (1995), "Removing the genetics from the standard genetic algorithm".
"""

from typing import Any

import numpy as np

from eda.algorithms.univariate import Univariate
from eda.types import Bits, Values
from mnlearn.common.checks import share


class PBIL(Univariate):
    """Move each bit's probability part of the way to its frequency among the selected.

    Parameters
    ----------
    n : the number of bits.
    population : by default 20 + 4 √n ln n.
    selected : the fraction of best points that the probabilities move towards.
    learning_rate : the part of the way that they move (γ in the DEUM-ℓ1 paper).
    mutation : each probability's chance to mutate; by default 0.02, and 2 / n above 100 bits.
    mutation_shift : the part of the way that a mutation moves it, to 0 or to 1 at random.
    seed : anything that `numpy.random.default_rng` takes.
    """

    def __init__(
        self,
        n: int,
        *,
        population: int | None = None,
        selected: float = 0.1,
        learning_rate: float = 0.3,
        mutation: float | None = None,
        mutation_shift: float = 0.05,
        seed: Any = None,
    ) -> None:
        super().__init__(n, population=population, selected=selected, elitism=0, seed=seed)
        if mutation is None:
            mutation = 2 / max(self.n, 100)
        self._rate = share("learning_rate", learning_rate)
        self._mutation = share("mutation", mutation, zero=True)
        self._shift = share("mutation_shift", mutation_shift, zero=True)
        self._patience = max(self._patience, round(5 / self._rate))  # 99 % of the way to a target

    def _fit(self, X: Bits, values: Values) -> None:
        p = (1 - self._rate) * self.probabilities + self._rate * X.mean(axis=0)
        mutated = (1 - self._shift) * p + self._shift * self.rng.integers(2, size=self.n)
        self.probabilities = np.where(self.rng.random(self.n) < self._mutation, mutated, p)
