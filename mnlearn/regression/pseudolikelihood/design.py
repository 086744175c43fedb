"""The data as each variable's regression sees it, missing values included."""

import numpy as np

from mnlearn.common.types import Floats
from mnlearn.data import BinaryData
from mnlearn.regression.columns import column_sums, transpose
from mnlearn.regression.pseudolikelihood.kernels import FIELD_SCALE, Rows


class Design:
    """Spins column by column, and what to put in place of the missing ones.

    A variable's regression uses every row in which that variable is observed. A missing
    covariate is replaced by its expectation: at first its column's mean, and after `impute` its
    mean given its own neighbours. For that, each missing cell keeps the field that acts on it.
    The kernels take the response's pull out of that field, so that nothing leaks back.
    """

    def __init__(self, data: BinaryData) -> None:
        self.n, m = data.n, len(data.spins)
        self.weights = np.ones(m) if data.weights is None else np.array(data.weights)
        self.columns = transpose(data.spins)
        sums, self.sizes, self.gaps = column_sums(self.columns, self.weights)
        self.means, self.complete = sums / np.where(self.sizes, self.sizes, 1), not self.gaps.any()
        self._gap_fields = np.zeros((0, 0) if self.complete else (self.n, m), dtype=np.int8)
        self.impute(np.zeros((len(self._gap_fields),) * 2), np.arctanh(0.999999 * self.means))

    @property
    def rows(self) -> Rows:
        """All of it, in the form that the kernels take."""
        return self.columns, self.weights, self._gap_fields, self._couplings

    def impute(self, couplings: Floats, fields: Floats) -> None:
        """Take the expectations of missing covariates from this model from now on."""
        self._couplings = couplings
        for k, gap_fields in enumerate(self._gap_fields):
            gaps, neighbours = np.flatnonzero(self.columns[k] == 0), np.flatnonzero(couplings[k])
            spins = self.columns[np.ix_(neighbours, gaps)]
            pull = couplings[k, neighbours] @ np.where(spins, spins, self.means[neighbours, None])
            gap_fields[gaps] = np.clip(np.rint(FIELD_SCALE * (fields[k] + pull)), -127, 127)
