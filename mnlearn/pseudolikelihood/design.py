"""The data as each variable's regression sees it, missing values included."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mnlearn.data import BinaryData
from mnlearn.pseudolikelihood.kernels import SCALE, Floats, Small, Table, tabulate


class Design:
    """Responses and covariates, column by column.

    A variable's regression uses every row in which that variable is observed. A missing
    covariate is replaced by its expectation: at first its column's mean, and after `impute` its
    mean given its own observed neighbours, leaving out the response so that nothing leaks back.
    """

    def __init__(self, data: BinaryData) -> None:
        self.n = data.n
        self.columns = _transposed(data.spins)
        self.weights = np.ones(len(data.spins)) if data.weights is None else data.weights
        self.gaps = {
            k: np.flatnonzero(column == 0).astype(np.int32)
            for k, column in enumerate(self.columns)
            if not column.all()
        }
        self.means = np.array(
            [self.weights @ column / (self.weights @ abs(column) or 1) for column in self.columns]
        )
        # By covariate and response; the response is None for all that are not its neighbours.
        self._expectations: dict[tuple[int, int | None], Small] = {
            (k, None): _quantised(self.means[k]) for k in self.gaps
        }

    def covariates(self, node: int, others: Sequence[int]) -> Small:
        """Return the columns `others`, (d, m) in units of 1 / `SCALE`, for `node`'s regression."""
        Z = self.columns.take(others, axis=0)
        Z *= SCALE
        for z, k in zip(Z, others, strict=True) if self.gaps else ():
            if k in self.gaps:
                z[self.gaps[k]] = self._expected(k, node)
        return Z

    def table(self, node: int, others: Sequence[int]) -> tuple[Table, NDArray[np.int32]]:
        """Return `node`'s regression on `others` as a table, and each row's place in it."""
        return tabulate(self.covariates(node, others), self.columns[node], self.weights)

    def impute(self, couplings: Floats, fields: Floats) -> None:
        """Take the expectations of missing covariates from this model from now on."""
        self._expectations.clear()
        for k, rows in self.gaps.items():
            neighbours = np.flatnonzero(couplings[k])
            spins = self.columns[np.ix_(neighbours, rows)]
            pulls = couplings[k, neighbours, None] * np.where(
                spins, spins, self.means[neighbours, None]
            )
            field = fields[k] + pulls.sum(axis=0)
            self._expectations[k, None] = _quantised(np.tanh(field))
            for j, pull in zip(neighbours.tolist(), pulls, strict=True):
                self._expectations[k, j] = _quantised(np.tanh(field - pull))

    def _expected(self, k: int, response: int) -> Small:
        return self._expectations.get((k, response), self._expectations[k, None])


def _quantised(means: Floats) -> Small:
    return np.rint(SCALE * means).astype(np.int8)


def _transposed(spins: Small) -> Small:
    columns = np.empty(spins.shape[::-1], dtype=np.int8)
    for start in range(0, len(spins), 256):  # in strips, which stay in the cache
        columns[:, start : start + 256] = spins[start : start + 256].T
    return columns
