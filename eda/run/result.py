"""What a run gives back."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import networkx as nx
import numpy as np

from eda.algorithms.base import Optimizer
from eda.space.variables import as_json
from eda.types import Values
from mnlearn.common.types import Indices

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from eda.run.evaluations import Evaluations


class State(NamedTuple):
    """What a callback sees: the best point so far, its value and the number of evaluations."""

    x: Any
    fun: float
    nfev: int


class Learned(NamedTuple):
    """What a run has learned about f. That can take seconds, so it waits until it is read."""

    graph: nx.Graph | None = None
    terms: dict[tuple[Any, ...], float] | None = None
    r2: float | None = None
    effects: Any = None


@dataclass(eq=False)
class Result:
    """The outcome of a run, in the objective's own sign and bit positions.

    With named variables `x` is a dict, `effects` a Series, and `graph` and `terms` use the names.

    Attributes
    ----------
    x, fun : the best point and its value; None and the worst infinity if none was feasible.
        With goals they are the first row of `front`, and its first goal, which `history` follows.
    nfev : the number of points that the objective was given, before a resumption included.
    success : whether the target was reached. Without a target, whether the run ended by one of
        its stopping rules with a feasible point.
    message, reason : why the run ended, as a sentence and as one of "target", "budget", "time",
        "stall", "callback", "converged", "exhausted", "interrupted" and "error".
    failures : the number of evaluations that failed and counted as infeasible.
    seconds : the wall-clock time of this call.
    seed : the seed, which is drawn afresh if none was given.
    history : the best value after each of the `nfev` evaluations.
    """

    x: Any
    fun: float
    nfev: int
    success: bool
    message: str
    reason: str
    failures: int
    seconds: float
    seed: Any
    history: Values = field(repr=False)
    _optimizer: Optimizer = field(repr=False)
    _find: Callable[[], Learned] = field(repr=False)
    _tried: "Evaluations | None" = field(default=None, repr=False)

    @cached_property
    def graph(self) -> nx.Graph | None:
        """The learned interactions, if the algorithm has any.

        Those of `auto` hold only what the values establish, and each edge has its `probability`.
        """
        return self._findings.graph

    @cached_property
    def terms(self) -> dict[tuple[Any, ...], float] | None:
        """The fitted model, if there is one: f(x) ≈ Σ terms[S] · Π_{i ∈ S} (2 x_i - 1)."""
        return self._findings.terms

    @cached_property
    def r2(self) -> float | None:
        """How well `terms` predicted new points."""
        return self._findings.r2

    @cached_property
    def effects(self) -> Any:
        """For each bit, the estimated change in f from 0 to 1 near the best point, or None.

        For a variable of more values, it is that by its best move; for a fixed one, NaN.
        """
        return self._findings.effects

    @cached_property
    def optimizer(self) -> Optimizer:
        """The optimiser. It maximises, and may know only the bits that were not fixed."""
        _ = self._findings  # before anyone can tell it more
        return self._optimizer

    @cached_property
    def _findings(self) -> Learned:
        return self._find()

    def __getstate__(self) -> dict[str, Any]:
        found = {name: getattr(self, name) for name in (*Learned._fields, "optimizer")}
        return vars(self) | found | {"_find": None}

    @cached_property
    def evaluations(self) -> "pd.DataFrame":
        """A row for each point that the objective was given, in order, with its `value`.

        Bits are the columns x0, x1, …; a failed evaluation has the value NaN. With goals, the
        outcomes stand in place of `value`.
        """
        if self._tried is None:
            raise AttributeError("this result holds no evaluations: its run did not keep them")
        return self._tried.table()

    @cached_property
    def front(self) -> "pd.DataFrame":
        """The points within the limits that no other beats in every goal, with their outcomes.

        The best in the first goal comes first. Of points with equal goals, the earliest stands.
        """
        if not (self._tried and self._tried.goals):
            raise AttributeError("only a result of eda.optimize has a front")
        return self._tried.front()

    def to_dict(self) -> dict[str, Any]:
        """Return the result as strict JSON values; the history keeps only its changes.

        `graph` lists the edges, and `probabilities` has that of each, if the algorithm gives any.
        """
        changes = [[int(i) + 1, float(self.history[i])] for i in change_points(self.history)]
        listed = () if self.graph is None else self.graph.edges(data="probability")
        edges = sorted(
            ((sorted(as_json(ends)), p) for *ends, p in listed), key=lambda edge: edge[0]
        )
        chances = [_finite(chance) for _, chance in edges]
        terms = self.terms and [[as_json(S), float(c)] for S, c in self.terms.items()]
        effects: Any = None if self.effects is None else list(map(_finite, self.effects))
        if hasattr(self.effects, "index"):
            effects = dict(zip(self.effects.index, effects, strict=True))
        return {
            "format": "eda-result",
            "version": 2 if self._tried and self._tried.goals else 1,  # 2 adds the front
            "x": as_json(self.x),
            "fun": _finite(self.fun),
            "nfev": self.nfev,
            "success": self.success,
            "message": self.message,
            "reason": self.reason,
            "failures": self.failures,
            "seconds": self.seconds,
            "seed": int(self.seed) if isinstance(self.seed, int | np.integer) else None,
            "history": changes,
            "graph": None if self.graph is None else [ends for ends, _ in edges],
            "probabilities": None if self.graph is None or None in chances else chances,
            "terms": terms or None,
            "r2": _finite(self.r2),
            "effects": effects,
            **(self._tried.describe_front() if self._tried else {}),
        }

    def plot_convergence(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the best value against the number of evaluations."""
        from eda.run.plots import draw_convergence

        return draw_convergence(self.history, change_points(self.history), self.fun, ax)

    def plot_front(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the evaluations and the front by two goals, or by a goal and a limited outcome.

        With more goals, each point of the front is a line across them.
        """
        from eda.run.front_plot import draw_front

        if not (self._tried and self._tried.goals):
            raise ValueError("only a result of eda.optimize has a front to draw")
        return draw_front(self._tried.goals, *self._tried.vectors(), ax)

    def plot_interactions(self, ax: "Axes | None" = None) -> "Axes":
        """Draw `graph`; where `terms` has a coefficient for a pair, the edge shows it."""
        from eda.run.plots import draw_interactions

        return draw_interactions(self.graph, self.terms, ax)


def change_points(history: Values) -> Indices:
    """Return the positions at which a history takes a new, finite value."""
    before = np.concatenate([[np.nan], history[:-1]])
    return np.flatnonzero((history != before) & np.isfinite(history))


def _finite(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None
