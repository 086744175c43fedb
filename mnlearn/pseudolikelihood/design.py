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
        self._couplings: Floats | None = None
        self._fields: dict[int, Floats] = {}

    def covariates(self, node: int, others: Sequence[int]) -> Small:
        """Return the columns `others`, (d, m) in units of 1 / `SCALE`, for `node`'s regression."""
        Z = self.columns.take(others, axis=0)
        Z *= SCALE
        for z, k in zip(Z, others, strict=True) if self.gaps else ():
            if k in self.gaps:
                z[self.gaps[k]] = np.rint(SCALE * self._expected(k, node))
        return Z

    def table(self, node: int, others: Sequence[int]) -> tuple[Table, NDArray[np.int32]]:
        """Return `node`'s regression on `others` as a table, and each row's place in it."""
        return tabulate(self.covariates(node, others), self.columns[node], self.weights)

    def impute(self, couplings: Floats, fields: Floats) -> None:
        """Take the expectations of missing covariates from this model from now on."""
        self._couplings = couplings
        for k, rows in self.gaps.items():
            field = np.full(len(rows), fields[k])
            for j in np.flatnonzero(couplings[k]):
                spins = self.columns[j, rows]
                field += couplings[k, j] * np.where(spins, spins, self.means[j])
            self._fields[k] = field

    def _expected(self, k: int, response: int) -> Floats:
        if self._couplings is None:
            return self.means[k]
        pull = self._couplings[k, response] * self.columns[response, self.gaps[k]]
        return np.tanh(self._fields[k] - pull)


def _transposed(spins: Small) -> Small:
    columns = np.empty(spins.shape[::-1], dtype=np.int8)
    for start in range(0, len(spins), 256):  # in strips, which stay in the cache
        columns[:, start : start + 256] = spins[start : start + 256].T
    return columns
