"""Where evaluations run: in this process, or on the workers of joblib's active back end."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from eda.run.evaluation.objective import Evaluate, Failure, Outcome
from eda.types import Points
from mnlearn.common.parallel import open_pool
from mnlearn.common.pool import DIED, Pool

Task = tuple[list[int], Points]
Finished = tuple[list[int], list[Outcome]]


class Workers:
    """Evaluate on the workers of `pool`, or without one in this process."""

    def __init__(self, evaluate: Evaluate, pool: Pool | None) -> None:
        self.evaluate, self._pool = evaluate, pool
        self.local = pool is None
        self.capacity = 1 if pool is None else pool.capacity

    def map(self, tasks: Iterator[Task]) -> Iterator[Finished]:
        """Yield each task's outcomes as it finishes. A task is drawn only when it can start."""
        if self._pool is None:
            yield from ((rows, self.evaluate(points)) for rows, points in tasks)
            return
        for rows, outcomes in self._pool.map((rows, X.astype(np.int8)) for rows, X in tasks):
            if outcomes is DIED:
                cause = "the worker process died each time that it was tried"
                outcomes = [Failure(cause)] * len(rows)
            yield rows, outcomes


@contextmanager
def open_workers(evaluate: Evaluate, n_jobs: int | None, ahead: bool) -> Iterator[Workers]:
    """Yield the workers for `n_jobs`, which has joblib's meaning. For `ahead`, see `Pool`."""
    with open_pool(evaluate, n_jobs, "the objective", ahead) as pool:
        yield Workers(evaluate, pool)
