"""The best point of a run, its history, and the rules that end it."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from eda.run.result import State
from eda.run.status import Status
from eda.types import Points, Values
from mnlearn.common.checks import real_number, whole_number

STALL_FACTOR = 10  # each improvement tends to take several times as long as the last


@dataclass
class StoppingRules:
    """The user's stopping rules; `maximize` describes them."""

    budget: int | None = None
    target: float | None = None
    time_limit: float | None = None
    stall: int | None = None
    callback: Callable[[State], Any] | None = None
    stop_on_convergence: bool | None = None

    def __post_init__(self) -> None:
        if self.budget is not None:
            self.budget = whole_number("budget", self.budget)
        if self.target is not None:
            self.target = real_number("target", self.target)
        if self.time_limit is not None:
            self.time_limit = real_number("time_limit", self.time_limit, positive=True)
        if self.stall is not None:
            self.stall = whole_number("stall", self.stall)
        if self.callback is not None and not callable(self.callback):
            raise ValueError(f"callback must be a function, not {self.callback!r}")
        if self.stop_on_convergence is None:
            self.stop_on_convergence = self.endless and self.target is None

    @property
    def endless(self) -> bool:
        """Whether no rule is certain to end the run."""
        return self.budget is None and self.time_limit is None and self.stall is None

    @property
    def abrupt(self) -> bool:
        """Whether a rule may end the run at an evaluation that is not known beforehand."""
        rules = self.target, self.time_limit, self.callback
        return any(rule is not None for rule in rules)


class Tracker:
    """Take scores in the order of their points, and set `reason` once the run should end.

    A score is `sign` times the objective's value, so larger is better; -inf is infeasible.
    """

    def __init__(
        self, limits: StoppingRules, sign: float, status: Status | None, show: Callable[..., Any]
    ) -> None:
        self.limits, self.sign, self._show = limits, sign, show
        self.goal = math.inf if limits.target is None else sign * limits.target
        self.x: Points | None = None
        self.best = -math.inf
        self.count = 0
        self.improved_at = 0
        self.reason: str | None = None
        self.started = time.monotonic()
        self._changes = {0: -math.inf}
        self.status = status
        self._explanation = ""

    def stop(self, reason: str, explanation: str = "") -> None:
        """End the run, unless an earlier reason already has. By default the reason explains it."""
        if self.reason is None:
            self.reason, self._explanation = reason, explanation

    def add(self, x: Points, score: float) -> None:
        """Count one evaluation."""
        self.count += 1
        if score > self.best:
            self.set_best(x, score)
        if self.status:
            self.status.count()
        if self.limits.callback is not None and self.reason in (None, "target"):
            self._call_back(self.limits.callback)
        if self.limits.stall is not None and self.count - self.improved_at >= self.limits.stall:
            self.stop("stall")

    def add_all(self, points: Points, scores: Values) -> None:
        """Count evaluations that were made long ago, so that only a stall at their end matters."""
        for x, score in zip(points, scores.tolist(), strict=True):
            if self.reason == "stall":
                self.reason = None
            self.add(x, score)

    @property
    def spent(self) -> bool:
        """Whether the budget is used up. A checkpoint that was taken over may exceed it."""
        return self.limits.budget is not None and self.count >= self.limits.budget

    def set_best(self, x: Points, score: float, *, settled: bool = True) -> None:
        """Take a new best point, or a new estimate for the old one under noise."""
        if self.x is None or score > self.best or (x != self.x).any():
            self.improved_at = self.count
        self.x, self.best = x.copy(), score
        self._changes[max(self.count - 1, 0)] = score
        if self.status:
            self.status.best(self.sign * score)
        if score >= self.goal and settled:
            self.stop("target")

    def drop_best(self) -> None:
        """Have no best point."""
        self.x, self.best = None, -math.inf
        self._changes[max(self.count - 1, 0)] = self.best

    def check_clock(self) -> None:
        limit = self.limits.time_limit
        if limit is not None and time.monotonic() - self.started >= limit:
            self.stop("time")

    def end_batch(self, converged: bool, patience: int) -> None:
        """Apply the rules that hold between batches.

        A run that no rule is certain to end gives up once it has gone without a better value
        for `patience` evaluations, and for `STALL_FACTOR` times as many as the best value took.
        """
        limits, patience = self.limits, max(patience, STALL_FACTOR * self.improved_at)
        if converged and limits.stop_on_convergence:
            self.stop("converged")
        elif self.spent:
            self.stop("budget")
        elif limits.endless and self.count - self.improved_at > patience:
            self.stop("stall")

    def history(self, length: int) -> Values:
        """Return the objective's best value after each of `length` evaluations."""
        spans = np.diff([*self._changes, length])
        return self.sign * np.repeat(list(self._changes.values()), spans) + 0.0

    def message(self) -> str:
        """Say why the run ended."""
        limits = self.limits
        sentences = {
            "target": f"The target of {limits.target} was reached.",
            "budget": f"The budget of {limits.budget} evaluations was spent.",
            "time": f"The time limit of {limits.time_limit} s was reached.",
            "stall": f"The search stalled for {self.count - self.improved_at} evaluations.",
            "callback": "The callback asked to stop.",
            "converged": "The algorithm converged.",
            "exhausted": "The algorithm has no point left to try.",
            "interrupted": "The run was interrupted.",
            "error": "An error ended the run.",
        }
        return self._explanation or sentences[str(self.reason)]

    def _call_back(self, callback: Callable[[State], Any]) -> None:
        x = None if self.x is None else self._show(self.x)
        try:
            if callback(State(x, self.sign * self.best, self.count)):
                self.stop("callback")
        except StopIteration:
            self.stop("callback")
