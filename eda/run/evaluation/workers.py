"""Where evaluations run: in this process, or on the workers of joblib's active back end."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from eda.run.evaluation.objective import Evaluate, Failure, Outcome
from eda.types import Points
from mnlearn.common.pool import DIED, Pool, open_pool

Task = tuple[list[int], Points]


class Workers:
    """A pool that evaluates points. One that kills its worker has failed."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self.evaluate, self.local, self.capacity = pool.function, pool.local, pool.capacity

    def map(self, tasks: Iterator[Task]) -> Iterator[tuple[list[int], list[Outcome]]]:
        """Yield each task's outcomes as it finishes. A task is drawn only when it can start."""
        died = Failure("the worker process died each time that it was tried")
        for rows, outcomes in self._pool.map((rows, X.astype(np.int8)) for rows, X in tasks):
            yield rows, [died] * len(rows) if outcomes is DIED else outcomes


@contextmanager
def open_workers(evaluate: Evaluate, n_jobs: int | None, ahead: bool) -> Iterator[Workers]:
    """Yield the workers for `n_jobs`, which has joblib's meaning; see `open_pool`."""
    with open_pool(evaluate, n_jobs, "the objective", ahead) as pool:
        yield Workers(pool)
