"""Simulated chains of stages, at each of which one may pay to hold an infestation down.

They follow the benchmarks of Baptista and Poloczek (2018), "Bayesian optimization of combinatorial
structures", and Oh et al. (2019), "Combinatorial Bayesian optimization using the graph Cartesian
product". The random numbers are drawn once, so a plan always has the same value.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from eda.problems.base import Goal, Opaque
from mnlearn.common.jit import kernel
from mnlearn.common.types import Counts, Floats, Mask

_SIMULATIONS = 100
_TOLERATED = 0.1  # the affected share above which a stage counts as unsafe
_RISK = 0.05  # the chance of an unsafe stage that costs nothing

# One column for each pesticide.
_PESTICIDES = np.array(
    [
        [1.0, 0.8, 0.7, 0.5],  # its price
        [0.2, 0.3, 0.3, 0.0],  # the discount if it is used at every stage
        [2 / 7, 3 / 7, 3 / 7, 5 / 7],  # b, where it kills a share that is Beta(1, b)
        [1 / 7, 2.5 / 7, 2 / 7, 0.5 / 7],  # the rise in b if it is used at every stage
    ]
)
_CHOICES, _BITS = 5, 3


def _outbreak(stages: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Return each simulation's first affected share, and its rate of spread at each stage."""
    return rng.beta(1, 30, _SIMULATIONS), rng.beta(1, 17 / 3, (stages, _SIMULATIONS))


class Contamination(Opaque):
    """Minus the cost of a food chain: 1 for each stage with prevention, plus each stage's risk."""

    goal = Goal("the cost", -1)
    max_n = 10_000

    def __init__(self, n: int, seed: Any = 0) -> None:
        super().__init__(n, "contamination")
        rng = np.random.default_rng(seed)
        self._first, self._spread = _outbreak(self.n, rng)
        self._cleaned = rng.beta(1, 3 / 7, self._spread.shape)

    def _evaluate(self, ones: Mask) -> Floats:
        unsafe = _count_unsafe(ones, self._first, self._spread, self._cleaned)
        return _RISK * self.n - unsafe / _SIMULATIONS - ones.sum(axis=1)


class PestControl(Opaque):
    """Minus the price of the pesticides and the risk at n / 3 stages, each with five choices.

    As bits, a choice is a number of three binary digits, modulo 5. `variables` and `design_value`
    give the same problem with whole choices. Each stage numbers its choices in its own order.
    """

    goal = Goal("the cost", -1)
    max_n = 10_000

    def __init__(self, n: int, seed: Any = 0) -> None:
        super().__init__(n, "pest")
        stages, spare = divmod(self.n, _BITS)
        if spare:
            raise ValueError(f"pest control has three bits a stage, as in pest:75, so not {n}")
        rng = np.random.default_rng(seed)
        self._first, self._spread = _outbreak(stages, rng)
        self._luck = rng.exponential(size=self._spread.shape)
        self._actions = rng.permuted(np.tile(np.arange(_CHOICES), (stages, 1)), axis=1)
        self.variables = {f"stage{i + 1}": list("abcde") for i in range(stages)}

    def design_value(self, design: Mapping[str, str]) -> float:
        """Return the value of one choice for each of `variables`."""
        choices = [options.index(design[name]) for name, options in self.variables.items()]
        return self._values(np.array([choices])).item()

    def _evaluate(self, ones: Mask) -> Floats:
        digits = ones.reshape(len(ones), len(self._actions), _BITS)
        return self._values(digits @ (1 << np.arange(_BITS)) % _CHOICES)

    def _values(self, choices: Counts) -> Floats:
        plans = np.ascontiguousarray(self._actions[np.arange(len(self._actions)), choices])
        return -_pest_costs(plans, self._first, self._spread, self._luck, _PESTICIDES)


@kernel()
def _count_unsafe(ones: Mask, first: Floats, spread: Floats, cleaned: Floats) -> Floats:
    unsafe = np.zeros(len(ones))
    for row in range(len(ones)):
        for run in range(len(first)):
            share = first[run]
            for stage in range(ones.shape[1]):
                if ones[row, stage]:
                    share *= 1 - cleaned[stage, run]
                else:
                    share += spread[stage, run] * (1 - share)
                unsafe[row] += share >= _TOLERATED
    return unsafe


@kernel()
def _pest_costs(
    plans: Counts, first: Floats, spread: Floats, luck: Floats, pesticides: Floats
) -> Floats:
    """Action 0 does nothing; action k applies pesticide k - 1."""
    costs, stages = np.zeros(len(plans)), plans.shape[1]
    for row in range(len(plans)):
        shares, used = first.copy(), np.zeros(pesticides.shape[1])
        for stage in range(stages):
            kind = plans[row, stage] - 1
            resistance = pesticides[2, kind] + pesticides[3, kind] * used[kind]
            for run in range(len(shares)):
                costs[row] += (shares[run] > _TOLERATED) / len(shares)
                if kind < 0:
                    shares[run] += spread[stage, run] * (1 - shares[run])
                else:
                    shares[run] *= np.exp(-luck[stage, run] / resistance)  # 1 - Beta(1, b)
            used[kind] += (kind >= 0) / stages
        for kind in range(len(used)):
            price = pesticides[0, kind] * (1 - pesticides[1, kind] * used[kind])
            costs[row] += price * used[kind] * stages
    return costs
