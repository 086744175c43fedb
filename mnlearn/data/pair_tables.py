"""The 2×2 table of every pair of columns, and the statistics of dependence that it gives."""

import numpy as np
from scipy.special import entr, rel_entr

from mnlearn.common.types import Floats
from mnlearn.data.binary import BinaryData

MAX_INFORMATION_VARIABLES = 7_500  # `mutual_information` peaks at 115 n² bytes, here 6.5 GB
_BLOCK = 4096  # rows counted at once, few enough for float32 to be exact


class PairTables:
    """Counts, (n, n) each, over the rows in which both columns of a pair are observed."""

    def __init__(self, data: BinaryData) -> None:
        self.both = np.zeros((data.n, data.n))  # x_i = 1 and x_j = 1
        self.first = np.zeros((data.n, data.n))  # x_i = 1 and x_j observed
        self.size = np.zeros((data.n, data.n))
        exact = np.float32 if data.weights is None else np.float64
        for start in range(0, len(data.spins), _BLOCK):
            block = data.spins[start : start + _BLOCK]
            weights = np.ones(len(block)) if data.weights is None else data.weights[start:][:_BLOCK]
            ones = (block > 0).astype(exact)
            seen = np.ones((len(block), 1), exact) if block.all() else (block != 0).astype(exact)
            weighted = ones.T * weights.astype(exact)
            self.both += weighted @ ones
            self.first += weighted @ seen
            self.size += (seen.T * weights.astype(exact)) @ seen
        self._total = np.where(self.size, self.size, 1)
        self._p = self.first / self._total

    def covariance(self) -> Floats:
        """p(1, 1) - p(1) p(1), which is ±(p(a, b) - p(a) p(b)) in each of the four cells."""
        return self.both / self._total - self._p * self._p.T

    def chi_square(self) -> Floats:
        """Pearson's statistic, without continuity correction."""
        spread = self._p * (1 - self._p)
        spread = spread * spread.T
        return self.size * self.covariance() ** 2 / np.where(spread > 1e-20, spread, np.inf)

    def joint_entropy(self) -> Floats:
        """H(x_i, x_j) in nats; the diagonal is H(x_i)."""
        first_only = self.first - self.both
        cells = self.both, first_only, first_only.T, self.size - self.first.T - first_only
        return np.sum([entr(cell / self._total) for cell in cells], axis=0)

    def mutual_information(self) -> Floats:
        """In nats."""
        p, covariance = self._p, self.covariance()
        total = np.zeros_like(p)
        for a, b, sign in ((p, p, 1), (p, 1 - p, -1), (1 - p, p, -1), (1 - p, 1 - p, 1)):
            apart = np.maximum(a * b.T, 1e-300)
            total += rel_entr(np.maximum(apart + sign * covariance, 0), apart)
        return (total + total.T) / 2
