import numpy as np

import eda


class Mutation(eda.Optimizer):
    def __init__(self, n, *, seed=None):
        super().__init__(n, seed=seed)
        self.parent, self.lessons = self.rng.integers(2, size=n), 0

    def _propose(self):
        return self.parent ^ (self.rng.random((4, self.n)) < 1 / self.n)

    def _update(self, X, values):
        self.lessons += 1
        if values.max() >= self.best_value:
            self.parent = X[values.argmax()]


class Frequencies(eda.Generational):
    def _default_population(self):
        return 2 * self.n

    def _fit(self, X, values):
        self.p = X.mean(axis=0).clip(0.05, 0.95)

    def _sample(self, count):
        return (self.rng.random((count, self.n)) < self.p).astype(np.int8)


class Labelled(eda.GOMEA):
    def __init__(self, n, label, *, seed=None):
        super().__init__(n, parallel=2, seed=seed)
        self.label = label
