"""What every benchmark problem offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any, NamedTuple

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike, NDArray

from eda.problems.ioh_checks import check_ioh
from mnlearn.common.checks import choice, whole_number
from mnlearn.common.types import Floats, Mask

if TYPE_CHECKING:
    from scipy.optimize import LinearConstraint

MAX_VARIABLES = 100_000  # in a name or a file; no algorithm takes more
SIGNS = {"maximize": 1.0, "minimize": -1.0}


class Goal(NamedTuple):
    """A problem in the terms of its source: `quantity` is `sign` times the problem's value."""

    quantity: str = "the value"
    sign: float = 1.0
    negated: bool = False  # the commands report minus the quantity, which scripts rely on

    @property
    def reported_sign(self) -> float:
        """The factor from the problem's value to the one that the commands report."""
        return 1.0 if self.negated else self.sign


class Problem(ABC):
    """A function of `n` bits to maximise. Call it on one point, or on a 2-D batch of points.

    Attributes
    ----------
    n, name : the number of bits, and a label for tables.
    optimum : the greatest value, or None if it is not known. It may be assigned.
    groups : the tuples of variables on which the function's summands depend.
    goal : what the value stands for. A cost to minimise has ``goal.sign == -1``.
    """

    goal = Goal()
    format: str | None = None  # of the file that it was read from
    max_n = MAX_VARIABLES  # the most bits that `make_problem` builds

    def __init__(self, n: int, name: str, groups: list[tuple[int, ...]]) -> None:
        self.n = whole_number("n", n)
        self.name = name
        self.groups = groups

    @abstractmethod
    def _evaluate(self, ones: Mask) -> Floats:
        """Return the value of each row of a C-contiguous (k, n) array."""

    def __call__(self, x: ArrayLike) -> Any:
        ones = np.greater(x, 0, order="C")
        if ones.shape == (self.n,):
            return self._evaluate(ones[None]).item()
        if ones.ndim != 2 or ones.shape[1] != self.n:
            raise ValueError(f"{self.name} takes {self.n} bits a point, not the shape {ones.shape}")
        return self._evaluate(ones)

    def __repr__(self) -> str:
        return f"<Problem {self.name}, {self.n} bits>"

    @cached_property
    def optimum(self) -> float | None:
        """The greatest value, or None if it is not known."""
        return None

    @property
    def target(self) -> float | None:
        """The value at which a search may stop: the optimum, or else a bound that none exceeds."""
        return self.optimum

    @property
    def constraints(self) -> list["LinearConstraint"]:
        """What a solution must satisfy. The value of any other point includes a penalty."""
        return []

    @property
    def graph(self) -> nx.Graph:
        """The true interactions: two variables are joined if a summand depends on both."""
        graph = nx.empty_graph(self.n)
        for group in self.groups:
            graph.add_edges_from(combinations(group, 2))
        return graph

    def shuffled(self, seed: Any = 0, *, complement: bool = False) -> "Problem":
        """Return this problem with its variables in a random order.

        With `complement`, a random half of the bits also swap the meanings of 0 and 1.
        """
        rng = np.random.default_rng(seed)
        return _Shuffled(self, rng.permutation(self.n), (rng.random(self.n) < 0.5) & complement)


class Custom(Problem):
    """Your own function of one point as a problem, so that it can be shuffled and benchmarked."""

    def __init__(
        self, f: Callable[[Any], float], n: int, optimum: float | None = None, name: str = "custom"
    ) -> None:
        super().__init__(n, name, [tuple(range(whole_number("n", n)))])
        check_ioh(f, self.n, "maximize")
        self._f, self.optimum = f, optimum

    def _evaluate(self, ones: Mask) -> Floats:
        return np.array([self._f(x) for x in ones.astype(np.int64)], dtype=np.float64)


class Opaque(Problem):
    """A problem in which any bit may interact with any other."""

    def __init__(self, n: int, family: str) -> None:
        n = whole_number("n", n)
        super().__init__(n, f"{family}-{n}", [tuple(range(n))])


class Negated(Problem):
    """Minus another problem, whose quantity it drives the other way."""

    def __init__(self, original: Problem) -> None:
        super().__init__(original.n, original.name, original.groups)
        self._original = original
        self.goal, self.format = Goal(original.goal.quantity, -original.goal.sign), original.format

    def _evaluate(self, ones: Mask) -> Floats:
        return 0.0 - self._original._evaluate(ones)


def with_goal(problem: Problem, goal: str | None) -> Problem:
    """Return the problem whose maximum takes the source's quantity the way that `goal` says."""
    if goal is None:
        return problem
    if SIGNS[choice("goal", goal, SIGNS)] == problem.goal.sign:
        problem.goal = problem.goal._replace(negated=False)
        return problem
    if problem.constraints:
        raise ValueError(
            f"to {goal} {problem.goal.quantity} would reward breaking the constraints of "
            f"{problem.name}: leave the goal out"
        )
    return Negated(problem)


class _Shuffled(Problem):
    """Variable i of `original` is read from position `order[i]`, and inverted if `flipped[i]`."""

    def __init__(self, original: Problem, order: NDArray[np.int64], flipped: Mask) -> None:
        groups = [tuple(int(order[i]) for i in group) for group in original.groups]
        super().__init__(original.n, original.name, groups)
        self._original, self._order, self._flipped = original, order, flipped
        self.goal = original.goal

    def _evaluate(self, ones: Mask) -> Floats:
        return self._original._evaluate(ones.take(self._order, axis=1) ^ self._flipped)

    @cached_property
    def optimum(self) -> float | None:
        return self._original.optimum

    @property
    def target(self) -> float | None:
        return self._original.target if self.optimum is None else self.optimum

    @property
    def constraints(self) -> list["LinearConstraint"]:
        from scipy import optimize, sparse

        signs = np.where(self._flipped, -1.0, 1.0)
        move = sparse.csr_array((signs, (np.arange(self.n), self._order)))
        return [
            optimize.LinearConstraint(rule.A @ move, rule.lb - shift, rule.ub - shift)
            for rule in self._original.constraints
            for shift in [rule.A @ self._flipped]
        ]
