"""The models among which a fit by likelihood chooses, as one vector of parameters."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mnlearn.common.types import Floats, Indices
from mnlearn.data import BinaryData

# The precision of a normal prior on each parameter. Its standard deviation of 5 only keeps a
# coupling finite where the pair's 2×2 table has an empty cell.
_PRIOR = 0.04


@dataclass(frozen=True)
class Family:
    """The models whose log weight is θ · features, plus the terms of some `fixed` couplings.

    The features are the spins less their `centre`, and then the products of those for the pairs
    (`first`, `second`). Plain products of rare columns would be nearly collinear with the spins.
    Only states with at least `min_sum` ones could have been among the rows of `data`.
    """

    data: BinaryData
    min_sum: int
    centre: Floats
    first: Indices
    second: Indices
    fixed: sparse.csr_array

    @classmethod
    def of(
        cls,
        data: BinaryData,
        min_sum: int,
        free: sparse.csr_array | None = None,
        fixed: sparse.csr_array | None = None,
    ) -> Self:
        """Return the family with a coupling to fit wherever `free` has an entry."""
        none = sparse.csr_array((data.n, data.n))
        first, second = sparse.triu(none if free is None else free).nonzero()
        weights = np.ones(len(data.spins)) if data.weights is None else data.weights
        sums, seen = (np.einsum("r,ri->i", weights, x) for x in (data.spins, data.spins != 0))
        centre = sums / (seen + 0.5)  # never ±1
        return cls(data, min_sum, centre, first, second, none if fixed is None else fixed)

    @property
    def size(self) -> int:
        """The number of parameters."""
        return self.data.n + len(self.first)

    @property
    def ridge(self) -> float:
        """The prior's precision, on the scale of the mean log-likelihood."""
        return _PRIOR / self.data.size

    @property
    def variances(self) -> Floats:
        """The variance of each feature if the columns were independent."""
        own = 1 - self.centre**2
        return np.r_[own, own[self.first] * own[self.second]]

    def start(self) -> Floats:
        """Return θ with the table's means, by mean-field theory, and no free coupling."""
        return np.r_[np.arctanh(self.centre), np.zeros(len(self.first))]

    def parameters(self, theta: Floats) -> tuple[sparse.csr_array, Floats]:
        """Return the couplings and the fields that θ stands for."""
        n = self.data.n
        upper = sparse.csr_array((theta[n:], (self.first, self.second)), shape=(n, n))
        couplings = self.fixed + upper + upper.T
        return couplings, theta[:n] - couplings @ self.centre

    def features(self, spins: NDArray) -> NDArray:
        """Return the features of complete rows, one feature a row, in single precision."""
        centred = np.subtract(spins.T, self.centre[:, None], dtype=np.float32, order="C")
        return np.concatenate([centred, centred[self.first] * centred[self.second]])
