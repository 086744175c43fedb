"""From the user's function to its calls, here or on the workers of joblib's active back end."""

import copy
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np

from eda.run.evaluation.objective import Evaluate, Failure, Objective, Outcome, bisect_failures
from eda.run.evaluation.programs import Program
from eda.run.evaluation.timeouts import TimeLimited
from eda.types import Points
from mnlearn.common.checks import real_number
from mnlearn.common.pool import DIED, open_pool

Task = tuple[list[int], Points]


class Workers:
    """Evaluates points, until `stack` closes. One that kills its worker has failed.

    `n_jobs` has joblib's meaning, and `ahead` that of `open_pool`. With `tolerant`, a vectorised
    call that fails as a whole is halved to find the points to blame.
    """

    def __init__(
        self,
        objective: Objective,
        stack: ExitStack,
        n_jobs: int | None,
        timeout: float | None,
        *,
        tolerant: bool,
        ahead: bool,
    ) -> None:
        self.vectorized, self.tolerant = objective.vectorized, tolerant
        self.goals = objective.goals
        self.evaluate = _time_limited(objective, timeout, stack)
        if tolerant and self.vectorized:
            self.evaluate = partial(bisect_failures, self.evaluate)
        self._pool = stack.enter_context(open_pool(self.evaluate, n_jobs, "the objective", ahead))
        self.local, self.capacity = self._pool.local, self._pool.capacity

    def map(self, tasks: Iterator[Task]) -> Iterator[tuple[list[int], list[Outcome]]]:
        """Yield each task's outcomes as it finishes. A task is drawn only when it can start."""
        died = Failure("the worker process died each time that it was tried")
        for rows, outcomes in self._pool.map((rows, X.astype(np.int8)) for rows, X in tasks):
            yield rows, [died] * len(rows) if outcomes is DIED else outcomes


def _time_limited(objective: Objective, timeout: float | None, stack: ExitStack) -> Evaluate:
    f = objective.function
    external = isinstance(f, Program) and type(f).__call__ is Program.__call__
    if external and objective.vectorized:
        raise ValueError("an external program takes one point at a time: it is not vectorized")
    if timeout is None:
        return objective
    seconds = real_number("timeout", timeout, positive=True)
    if external:  # a program is a process already, and needs none around it
        program = copy.copy(cast(Program, f))
        program.timeout = seconds
        return replace(objective, function=program)
    return stack.enter_context(closing(TimeLimited(objective, seconds)))
