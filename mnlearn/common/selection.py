"""Selection from a population: each rule gives `count` positions in `values`, larger preferred."""

import numpy as np
from numpy.typing import ArrayLike

from mnlearn.common.types import Floats, Indices


def truncation_selection(values: ArrayLike, count: int, rng: np.random.Generator) -> Indices:
    """Return the best `count`, best first, with ties broken at random."""
    fitness = _checked(values, count)
    return np.lexsort((rng.random(len(fitness)), -fitness))[:count]


def boltzmann_selection(
    values: ArrayLike, count: int, rng: np.random.Generator, *, temperature: float = 1.0
) -> Indices:
    """Draw without replacement, each time in proportion to exp(value / temperature).

    With replacement, a few points would fill the whole selection at any useful temperature.
    """
    fitness = _checked(values, count)
    if not 0 < temperature < np.inf:
        raise ValueError(f"temperature must be positive and finite, not {temperature!r}")
    best = fitness[np.isfinite(fitness)].max(initial=np.finfo(float).min)
    with np.errstate(over="ignore"):
        log_weights = (fitness - best) / temperature
    return truncation_selection(log_weights + rng.gumbel(size=len(fitness)), count, rng)


def tournament_selection(
    values: ArrayLike, count: int, rng: np.random.Generator, *, size: int = 2
) -> Indices:
    """Return the winners of `count` tournaments. All enter once before any enters again."""
    fitness = _checked(values, count)
    rounds = [rng.permutation(len(fitness)) for _ in range(0, count * size, len(fitness))]
    entrants = np.concatenate(rounds)[: count * size].reshape(count, size)
    return entrants[np.arange(count), fitness[entrants].argmax(axis=1)]


def _checked(values: ArrayLike, count: int) -> Floats:
    fitness = np.asarray(values, dtype=float)
    if not 1 <= count <= len(fitness):
        raise ValueError(f"cannot select {count} from a population of {len(fitness)}")
    return np.where(np.isnan(fitness), -np.inf, fitness)
