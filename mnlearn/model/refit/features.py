"""The sums over rows that a sampled fit needs, without storing every feature of a dense model."""

import numpy as np

from mnlearn.common.types import Floats, Singles, Spins
from mnlearn.model.refit.family import Family

_DENSE = 40  # a matrix product over all pairs beats picking out more than one pair in this many
_CELLS = 2**24  # in one work array: 64 MB


class RowFeatures:
    """The features of some complete rows, as a matrix that can be multiplied from both sides."""

    def __init__(self, family: Family, spins: Spins) -> None:
        self.family = family
        # Of a dense model, the products are formed as they are needed.
        self._centred = family.centred(spins) if _is_dense(family) else None
        self._listed = family.features(spins) if self._centred is None else family.own(spins)

    def total(self, weights: Floats, power: int = 1) -> Singles:
        """Return the weighted sum over the rows of each feature, or of its square."""
        shares = weights.astype(np.float32)
        listed = (self._listed if power == 1 else self._listed**power) @ shares
        if self._centred is None:
            return listed
        values = self._centred if power == 1 else self._centred**power
        return np.r_[listed, (values * shares @ values.T)[self.family.first, self.family.second]]

    def scores(self, direction: Floats) -> Singles:
        """Return the change in each row's log weight that this change of θ makes."""
        listed, pairs = np.split(direction.astype(np.float32), [len(self._listed)])
        if self._centred is None:
            return listed @ self._listed
        upper = np.zeros(self.family.fixed.shape, np.float32)
        upper[self.family.first, self.family.second] = pairs
        return listed @ self._listed + np.einsum("ir,ir->r", upper @ self._centred, self._centred)


def row_cost(family: Family) -> float:
    """Return the work of `scores` and `total` for each row; see `Chains.cost`."""
    n = family.data.n
    return 6e-11 * n**2 + 3e-9 * n if _is_dense(family) else 5e-10 * family.size


def feature_means(family: Family, spins: Spins, weights: Floats | None = None) -> Floats:
    """Return the weighted mean of each feature over any number of complete rows."""
    shares = np.full(len(spins), 1 / len(spins)) if weights is None else weights / weights.sum()
    stride = _CELLS // (family.own_size if _is_dense(family) else family.size)
    total = np.zeros(family.size)
    for start in range(0, len(spins), stride):
        rows = slice(start, start + stride)
        total += RowFeatures(family, spins[rows]).total(shares[rows])
    return total


def _is_dense(family: Family) -> bool:
    return family.data.n**2 < _DENSE * len(family.first)
