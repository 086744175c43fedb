"""Maximum satisfiability."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.optimize import LinearConstraint

from eda.problems.base import Goal, Problem
from mnlearn.common.checks import whole_number
from mnlearn.common.jit import kernel
from mnlearn.common.types import Floats, Mask

_MOST_LITERALS = 1_000_000  # of a random formula, which then takes seconds to draw


class MaxSAT(Problem):
    """The number of satisfied clauses. As in DIMACS, literal 3 is bit 2 and -3 its negation."""

    goal = Goal("the number of satisfied clauses")

    def __init__(self, n: int, clauses: Iterable[Sequence[int]]) -> None:
        clauses = list(clauses)
        literals = [literal for clause in clauses for literal in clause]
        for literal in literals:
            if literal != int(literal) or not 1 <= abs(literal) <= n:
                raise ValueError(f"a literal must be one of ±1 to ±{n}, not {literal}")
        groups = [tuple(sorted({abs(int(v)) - 1 for v in clause})) for clause in clauses]
        super().__init__(n, f"max-sat-{n}", groups)
        self._variables = (np.abs(literals) - 1).astype(np.uint32)
        self._wanted = np.greater(literals, 0)
        self._starts = np.cumsum([0, *map(len, clauses)]).astype(np.uint32)

    def _evaluate(self, ones: Mask) -> Floats:
        return len(self.groups) - self._broken_weight(ones, np.ones(len(self.groups)))

    def _broken_weight(self, ones: Mask, weights: Floats) -> Floats:
        totals = np.zeros(len(ones))
        _add_broken(ones, self._variables, self._wanted, self._starts, weights, totals)
        return totals

    @property
    def target(self) -> float | None:
        """The optimum if one was assigned, and else the number of clauses."""
        return float(len(self.groups)) if self.optimum is None else self.optimum


class WeightedMaxSAT(MaxSAT):
    """Minus the weight of the clauses that are not satisfied.

    A clause of infinite weight is hard: breaking it costs 1 more than all soft clauses together.
    """

    def __init__(self, n: int, clauses: Iterable[Sequence[int]], weights: ArrayLike) -> None:
        super().__init__(n, clauses)
        self._weights = np.array(weights, dtype=np.float64)
        self._hard = np.isinf(self._weights)
        self._weights[self._hard] = fine = self._weights[~self._hard].sum() + 1
        hard = f" (a hard one weighs {fine:.{15 + (fine >= 1e15)}g})" if self._hard.any() else ""
        self.goal = Goal(f"the weight of the unsatisfied clauses{hard}", -1)

    def _evaluate(self, ones: Mask) -> Floats:
        return 0.0 - self._broken_weight(ones, self._weights)

    @property
    def target(self) -> float | None:
        """The optimum, if one was assigned: weighted clauses can seldom all be satisfied."""
        return self.optimum

    @property
    def constraints(self) -> list[LinearConstraint]:
        """The hard clauses: in each, at least one literal is true."""
        if not self._hard.any():
            return []
        cells = np.where(self._wanted, 1.0, -1.0), self._variables, self._starts
        literals = sparse.csr_array(cells, shape=(len(self.groups), self.n))
        negated = np.diff(np.append(0, np.cumsum(~self._wanted))[self._starts])
        return [LinearConstraint(literals[self._hard], lb=1 - negated[self._hard])]


class RandomMaxSAT(WeightedMaxSAT):
    """`ratio` · n random clauses of `k` literals, with weights from 1 to 10."""

    max_n = 10_000

    def __init__(self, n: int, k: int = 2, ratio: int = 10, seed: Any = 0) -> None:
        n = whole_number("n", n, least=whole_number("k", k))
        rng, count = np.random.default_rng(seed), n * whole_number("ratio", ratio)
        if count * k > _MOST_LITERALS:
            raise ValueError(f"n · ratio · k must be at most {_MOST_LITERALS:,}, not {count * k:,}")
        variables = np.array([rng.choice(n, k, replace=False) for _ in range(count)]) + 1
        clauses = variables * rng.choice([-1, 1], variables.shape)
        super().__init__(n, clauses.tolist(), rng.integers(1, 11, count))


@kernel()
def _add_broken(
    ones: Mask, variables: NDArray, wanted: Mask, starts: NDArray, weights: Floats, totals: Floats
) -> None:
    for row in range(len(ones)):
        total = 0.0
        for clause in range(len(starts) - 1):
            satisfied = False
            for position in range(starts[clause], starts[clause + 1]):
                satisfied |= ones[row, variables[position]] == wanted[position]
            total += weights[clause] * (not satisfied)
        totals[row] = total
