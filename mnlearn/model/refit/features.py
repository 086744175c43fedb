"""The sums over rows that a sampled fit needs, without storing every feature of a dense model."""

import numpy as np

from mnlearn.common.types import Floats, Singles, Spins
from mnlearn.model.refit.family import Family

_DENSE = 40  # a matrix product over all pairs beats picking out more than one pair in this many
_CELLS = 2**24  # in one work array: 64 MB


class RowFeatures:
    """The features of some complete rows, as a matrix that can be multiplied from both sides."""

    def __init__(self, family: Family, spins: Spins) -> None:
        self.family, self.count = family, len(spins)
        self._dense = _is_dense(family)
        self._values = family.centred(spins) if self._dense else family.features(spins)
        self._own = family.own(spins) if self._dense and not family.is_binary else self._values

    def total(self, weights: Singles) -> Singles:
        """Return each feature's weighted sum over the rows."""
        if not self._dense:
            return self._values @ weights
        products = self._values.T * weights @ self._values
        return np.r_[weights @ self._own, products[self.family.first, self.family.second]]

    def covariance_times(self, direction: Floats) -> Singles:
        """Multiply a vector by the covariance of the features."""
        scores = self.scores(direction)
        return self.total((scores - scores.mean()) / self.count)

    def mean_squares(self) -> Singles:
        """Return the mean of each feature's square."""
        squares = self._values**2
        if not self._dense:
            return squares.mean(axis=1)
        products = (squares.T @ squares)[self.family.first, self.family.second]
        return np.r_[(self._own**2).sum(axis=0), products] / self.count

    def scores(self, direction: Floats) -> Singles:
        """Return the change in each row's log weight that this change of θ makes."""
        if not self._dense:
            return direction.astype(np.float32) @ self._values
        own, pairs = np.split(direction.astype(np.float32), [self.family.own_size])
        upper = np.zeros(self.family.fixed.shape, np.float32)
        upper[self.family.first, self.family.second] = pairs
        if self.family.is_binary:
            return np.einsum("ri,ri->r", self._values @ upper + own, self._values)
        return np.einsum("ri,ri->r", self._values @ upper, self._values) + self._own @ own


def row_cost(family: Family) -> float:
    """Return the work of `covariance_times` for each row; see `Chains.cost`."""
    n = family.data.n
    return 6e-11 * n**2 + 3e-9 * n if _is_dense(family) else 5e-10 * family.size


def feature_means(family: Family, spins: Spins, weights: Floats | None = None) -> Floats:
    """Return the weighted mean of each feature over any number of complete rows."""
    shares = np.full(len(spins), 1 / len(spins)) if weights is None else weights / weights.sum()
    stride = _CELLS // (family.own_size if _is_dense(family) else family.size)
    total = np.zeros(family.size)
    for start in range(0, len(spins), stride):
        rows = slice(start, start + stride)
        total += RowFeatures(family, spins[rows]).total(shares[rows].astype(np.float32))
    return total


def _is_dense(family: Family) -> bool:
    return family.data.n**2 < _DENSE * len(family.first)
