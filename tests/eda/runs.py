"""Small optimisers and objectives that the tests of the loop share."""

import numpy as np

from eda.algorithms.base import Optimizer

N = 12
WEIGHTS = np.arange(1.0, N + 1)
BEST = WEIGHTS.sum()


def weighted(x):
    """A function of one point or of many, with its only maximum at all ones."""
    return x @ WEIGHTS


class Mutator(Optimizer):
    """Mutate the best point of the last batch, so that the run depends on every value's place."""

    def __init__(self, n=N, *, population=8, patience=np.inf, seed=None):
        super().__init__(n, seed=seed)
        self.population, self.patience = population, patience
        self.parent = np.zeros(n, dtype=np.int8)
        self.lessons = []

    def _propose(self):
        return self.parent ^ (self.rng.random((self.population, self.n)) < 0.2)

    def _update(self, X, values):
        self.lessons.append((X.tolist(), values.tolist()))
        self.parent = X[values.argmax()]
        self.converged = len(self.lessons) >= self.patience


class Counted:
    """Note the points that `f` is given, and raise `error` at call number `fail_at`."""

    def __init__(self, f=weighted, fail_at=None, error=KeyboardInterrupt):
        self.f, self.points = f, []
        # An iterator, since a checkpoint would take a number here for a setting of the function.
        self.errors = iter([None] * (fail_at - 1) + [error] if fail_at else [])

    def __call__(self, x):
        self.points += np.atleast_2d(x).tolist()
        if error := next(self.errors, None):
            raise error
        return self.f(x)


def essence(result):
    """What two runs must share to count as the same."""
    return result.x.tolist(), result.fun, result.nfev, result.message, result.history.tolist()
