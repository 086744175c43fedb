"""Who breeds and who survives."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eda.types import Bits, Values
from mnlearn.common.checks import choice, real_number, share
from mnlearn.common.jit import kernel
from mnlearn.common.selection import (
    boltzmann_selection,
    tournament_selection,
    truncation_selection,
)
from mnlearn.common.types import Indices

POLICIES = ("truncation", "tournament", "boltzmann")


def unit_scale(values: Values) -> tuple[Values, int]:
    """Return finite values divided exactly by 2**e, so that none exceeds 1 in size, and e."""
    exponent = int(np.frexp(np.abs(values).max(initial=0.0))[1])
    return np.ldexp(values, -exponent), exponent


def standardised(values: Values) -> Values:
    """Return finite values of any size with mean 0 and variance 1, or zeros if all are equal."""
    scaled = unit_scale(values)[0]
    scaled -= scaled.min()
    return (scaled - scaled.mean()) / (scaled.std() or 1.0)


@dataclass(frozen=True)
class Selection:
    """A policy that picks a fraction of a population.

    A tournament has 1 / fraction entrants, and at least two. Boltzmann selection draws in
    proportion to exp(f / temperature); the default temperature is half the spread of f.
    """

    fraction: float
    policy: str = "truncation"
    temperature: float | None = None

    def __post_init__(self) -> None:
        share("selected", self.fraction)
        choice("selection", self.policy, POLICIES)
        if self.temperature is not None:
            real_number("temperature", self.temperature, positive=True)
            if self.policy != "boltzmann":
                raise ValueError("temperature applies only to selection='boltzmann'")

    def __call__(self, values: Values, rng: np.random.Generator) -> Indices:
        """Return the positions of the chosen, which are feasible; some value must be."""
        feasible = np.flatnonzero(np.isfinite(values))
        count = min(max(2, round(self.fraction * len(values))), len(feasible))
        return feasible[self._pick(values[feasible], count, rng)]

    def _pick(self, values: Values, count: int, rng: np.random.Generator) -> Indices:
        if self.policy == "truncation":
            return truncation_selection(values, count, rng)
        if self.policy == "tournament":
            return tournament_selection(values, count, rng, size=max(2, round(1 / self.fraction)))
        if self.temperature is None:
            return boltzmann_selection(standardised(values), count, rng, temperature=0.5)
        return boltzmann_selection(values, count, rng, temperature=self.temperature)


def replace_worst(
    X: Bits, values: Values, offspring: Bits, scores: Values, rng: np.random.Generator
) -> tuple[Bits, Values]:
    """Return the population with the offspring in the places of its worst members."""
    if len(offspring) >= len(X):
        return offspring, scores
    elite = truncation_selection(values, len(X) - len(offspring), rng)
    return np.vstack([X[elite], offspring]), np.append(values[elite], scores)


def restricted_tournament(
    X: Bits, values: Values, offspring: Bits, scores: Values, window: int, rng: np.random.Generator
) -> tuple[Bits, Values]:
    """Let each offspring replace the nearest of `window` random members, if it is better."""
    X, values = X.copy(), values.copy()
    _contest(X, values, offspring, scores, rng.integers(len(X), size=(len(offspring), window)))
    return X, values


@kernel()
def _contest(
    X: Bits, values: Values, offspring: Bits, scores: Values, windows: NDArray[np.int64]
) -> None:
    n = X.shape[1]
    for child in range(len(offspring)):
        nearest, least = 0, n + 1
        for member in windows[child]:
            distance = 0
            for i in range(n):
                distance += X[member, i] ^ offspring[child, i]
            if distance < least:
                nearest, least = member, distance
        if scores[child] > values[nearest]:
            values[nearest] = scores[child]
            for i in range(n):
                X[nearest, i] = offspring[child, i]
