"""The loop that the classic algorithms share: select, fit, sample, replace, and restart."""

from abc import abstractmethod
from typing import Any

import numpy as np

from eda.algorithms.base import Optimizer
from eda.algorithms.selection import Selection, replace_worst
from eda.types import Bits, Values
from mnlearn.common.checks import share, whole_number

_MOST_DOUBLINGS = 6  # or a flat function would fill the memory with ever larger populations
_MOST_CELLS = 2**29  # bits in a default population: 4 GB as the objective gets them


class Generational(Optimizer):
    """An algorithm that evolves a population; a subclass says how it fits and samples.

    It has converged when the whole population has one value, or when neither its best nor its
    median has risen for some generations. Asked again, it restarts from a random population,
    twice as large unless the size was given. Points that nobody asked for count as offspring.

    A subclass implements `_default_population()`; `_fit(X, values)`, which gets the selected rows
    of 0/1; and `_sample(count)`, which returns such rows, drawn with `self.rng`. It may override
    `_replace`, to choose the survivors, and extend `_start`, to reset its model. `_start` runs
    within this class's constructor and at each restart.

    Parameters
    ----------
    n : the number of bits.
    population : the number of points in a generation; by default it grows with n.
    selected : the fraction of them that the model is fitted to.
    selection : "truncation", "tournament" or "boltzmann".
    elitism : the fraction of the best that pass into the next generation without evaluation.
    seed : anything that `numpy.random.default_rng` takes.

    Attributes
    ----------
    generation : how many generations have been evaluated, in all starts together.
    restarts : how often the algorithm has started afresh.
    modelled : whether any point has been drawn from a model. Until then, the search is random.
    """

    modelled = False
    _learns_repairs = True  # so that the model moves towards what is feasible
    _patience = 10  # generations without a rise

    def __init__(
        self,
        n: int,
        *,
        population: int | None = None,
        selected: float = 0.5,
        selection: str = "truncation",
        elitism: float = 0.5,
        seed: Any = None,
    ) -> None:
        super().__init__(n, seed=seed)
        self._size = None if population is None else whole_number("population", population, least=2)
        self._select = Selection(selected, selection)
        self._elitism = share("elitism", elitism, zero=True, one=False)
        self.generation = 0
        self.restarts = 0
        self._start()

    @abstractmethod
    def _default_population(self) -> float:
        """Return the size of the first population where the user gave none."""

    @abstractmethod
    def _fit(self, X: Bits, values: Values) -> None:
        """Fit the model to the selected points, all of which are feasible."""

    @abstractmethod
    def _sample(self, count: int) -> Bits:
        """Draw `count` points from the model, or fewer to be called again for the rest."""

    @property
    def population(self) -> int:
        """The present size of the population."""
        growth = 2 ** min(self.restarts, _MOST_DOUBLINGS)
        return self._size or min(growth * round(self._default_population()), _MOST_CELLS // self.n)

    def _start(self) -> None:
        """Forget the population; a subclass whose model has a memory forgets that too."""
        self._members = np.empty((0, self.n), dtype=np.int8)
        self._fitness = np.empty(0)
        self._offspring: list[tuple[Bits, Values]] = []
        self._born = 0
        self._fitted = False
        self._records = np.full(2, -np.inf)
        self._stalled = 0
        self.converged = False

    def _restart_if_converged(self) -> None:
        if self.converged:
            self.restarts += 1
            self._start()

    def _missing_count(self) -> int:
        """Return how many more points the next generation needs."""
        elite = int(self._elitism * self.population) if self._fitted else 0
        return self.population - elite - self._born

    def _propose(self) -> Bits:
        self._restart_if_converged()
        return self._draw(max(1, self._missing_count()))

    def _propose_ahead(self, count: int, pending: Bits) -> Bits:
        return self._draw(count)

    def _draw(self, count: int) -> Bits:
        if not self._fitted:
            return self.rng.integers(2, size=(count, self.n), dtype=np.int8)
        self.modelled = True
        return self._sample(count)

    def _update(self, X: Bits, values: Values) -> None:
        self._restart_if_converged()
        self._offspring.append((X, values))
        self._born += len(X)
        if self._missing_count() <= 0:
            self._next_generation()

    def _next_generation(self) -> None:
        X, values = (np.concatenate(parts) for parts in zip(*self._offspring, strict=True))
        self._offspring, self._born = [], 0
        self._members, self._fitness = self._replace(X, values) if self._fitted else (X, values)
        self.generation += 1
        self.converged = self._has_converged()
        if not self.converged:
            self._evolve(self._members, self._fitness)
            self._fitted = True

    def _evolve(self, population: Bits, fitness: Values) -> None:
        """Select from an evaluated population, and fit the model that the next is drawn from."""
        selected = self._select(fitness, self.rng)
        self._fit(population[selected], fitness[selected])

    def _replace(self, X: Bits, values: Values) -> tuple[Bits, Values]:
        """Return the next population, given the offspring."""
        return replace_worst(self._members, self._fitness, X, values, self.rng)

    def _has_converged(self) -> bool:
        ranked = np.sort(self._fitness)
        median_and_best = ranked[[len(ranked) // 2, -1]]
        self._stalled = 0 if (median_and_best > self._records).any() else self._stalled + 1
        self._records = np.maximum(self._records, median_and_best)
        return bool(ranked[0] == ranked[-1]) or self._stalled >= self._patience
