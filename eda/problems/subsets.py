"""Which columns to give a model, and which measurements to make."""

from typing import Any

import numpy as np
from scipy.optimize import LinearConstraint

from eda.problems.base import Goal, Opaque
from mnlearn.common.checks import whole_number
from mnlearn.common.types import Floats, Mask

_TABLES = {13: "wine", 30: "breast_cancer", 64: "digits"}  # scikit-learn's, by their columns
_COLUMN_PRICE = 0.002
_NEIGHBOUR_CORRELATION = 0.8  # high enough that a column can stand in for the next
_UNKNOWNS, _PRIOR_PRECISION = 8, 0.1
_MISCOUNT_PENALTY = 5.0  # more than one sensor usually adds


class Features(Opaque):
    """Minus a ridge classifier's error on a random half of a table, and 0.002 for each column."""

    goal = Goal("the validation error plus the price of the columns", -1)

    def __init__(self, n: int, seed: Any = 0) -> None:
        from sklearn import datasets, preprocessing

        super().__init__(n, "features")
        if n not in _TABLES:
            sizes = ", ".join(f"{size} ({name})" for size, name in _TABLES.items())
            raise ValueError(f"the tables for features have {sizes} columns, not {n}")
        X, labels = getattr(datasets, f"load_{_TABLES[n]}")(return_X_y=True)
        X = np.column_stack([preprocessing.scale(X), np.ones(len(X))])
        train, test = np.array_split(np.random.default_rng(seed).permutation(len(X)), 2)
        self._gram = X[train].T @ X[train] + np.eye(n + 1)
        self._moments = X[train].T @ (labels[train, None] == np.unique(labels))
        self._test, self._labels = X[test], labels[test]

    def _evaluate(self, ones: Mask) -> Floats:
        errors = np.empty(len(ones))
        for row, chosen in enumerate(ones):
            kept = np.append(chosen, True)
            weights = np.linalg.solve(self._gram[kept][:, kept], self._moments[kept])
            errors[row] = np.mean((self._test[:, kept] @ weights).argmax(axis=1) != self._labels)
        return -errors - _COLUMN_PRICE * ones.sum(axis=1)


class Regression(Opaque):
    """Minus the BIC of least squares on 3 n rows of correlated columns, a fifth of which matter."""

    goal = Goal("the BIC", -1)
    max_n = 1_000

    def __init__(self, n: int, seed: Any = 0) -> None:
        super().__init__(n, "regression")
        rng, rows, columns = np.random.default_rng(seed), 3 * self.n, np.arange(self.n)
        correlations = _NEIGHBOUR_CORRELATION ** np.abs(columns[:, None] - columns)
        self.X = rng.normal(size=(rows, self.n)) @ np.linalg.cholesky(correlations).T
        effects = rng.choice([-1, 1], self.n) * (rng.permutation(self.n) < self.n / 5)
        self.y = self.X @ effects + rng.normal(size=rows)
        self._gram, self._moments = self.X.T @ self.X, self.X.T @ self.y

    def _evaluate(self, ones: Mask) -> Floats:
        rows, squares = len(self.y), np.full(len(ones), self.y @ self.y)
        for row, kept in enumerate(ones):
            moments = self._moments[kept]
            squares[row] -= moments @ np.linalg.solve(self._gram[kept][:, kept], moments)
        return -rows * np.log(squares / rows) - np.log(rows) * ones.sum(axis=1)


class Sensors(Opaque):
    """Bayesian D-optimal design: ln det of the information that `k` of n sensors give.

    Each sensor reads a random combination of 8 unknowns. Each one too many or too few costs 5.
    """

    goal = Goal("the log-determinant of the information")

    def __init__(self, n: int, k: int = 10, seed: Any = 0) -> None:
        self.k = whole_number("k", k)
        super().__init__(whole_number("n", n, least=self.k), "sensors")
        self.readings = np.random.default_rng(seed).normal(size=(self.n, _UNKNOWNS))

    @property
    def constraints(self) -> list[LinearConstraint]:
        return [LinearConstraint(np.ones(self.n), self.k, self.k)]

    def _evaluate(self, ones: Mask) -> Floats:
        values, prior = np.empty(len(ones)), _PRIOR_PRECISION * np.eye(_UNKNOWNS)
        for row, chosen in enumerate(ones):
            readings = self.readings[chosen]
            values[row] = np.linalg.slogdet(prior + readings.T @ readings).logabsdet
        return values - _MISCOUNT_PENALTY * np.abs(ones.sum(axis=1) - self.k)
