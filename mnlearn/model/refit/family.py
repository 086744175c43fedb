"""The models among which a fit by likelihood chooses, as one vector of parameters."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from mnlearn.common.types import Floats, Indices, Singles, Spins
from mnlearn.data import BinaryData
from mnlearn.model import levels

# The precision of a normal prior on each parameter. Its standard deviation of 5 only keeps a
# coupling finite where the pair's 2×2 table has an empty cell.
_PRIOR = 0.04
_START_ROWS, _START_ROUNDS = 2048, 60  # of the pseudo-likelihood that gives the first fields


@dataclass(frozen=True)
class Family:
    """The models whose log weight is θ · features, plus the terms of some `fixed` couplings.

    The features are the variables' own, and then the products of the scores less their `centre`
    for the pairs (`first`, `second`). Plain products of rare columns would be nearly collinear
    with the scores. In a binary table a variable's own feature is its centred spin, and otherwise
    each level has an indicator. Only states with a sum score of at least `min_sum` could have been
    among the rows of `data`.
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
        scores = data.spins if data.is_binary else data.scores()
        sums, seen = (np.einsum("r,ri->i", weights, x) for x in (scores, data.spins != 0))
        centre = sums / (seen + 0.5)  # never ±1
        return cls(data, min_sum, centre, first, second, none if fixed is None else fixed)

    @cached_property
    def sizes(self) -> Indices:
        """Each variable's number of levels."""
        return self.data.sizes

    @cached_property
    def is_binary(self) -> bool:
        """Whether every variable has two levels."""
        return self.data.is_binary

    @cached_property
    def shares(self) -> Floats:
        """The share of each level among a column's values, of which none is 0."""
        present = levels.present(self.sizes)
        counts = levels.totals(self.data.spins, self.data.weights, present.shape[1]) + present / 4
        return (counts / counts.sum(axis=1, keepdims=True))[present]

    @property
    def own_size(self) -> int:
        """The number of the variables' own features."""
        return self.data.n if self.is_binary else len(self.shares)

    @property
    def size(self) -> int:
        """The number of parameters."""
        return self.own_size + len(self.first)

    @property
    def ridge(self) -> float:
        """The prior's precision, on the scale of the mean log-likelihood."""
        return _PRIOR / self.data.size

    @cached_property
    def units(self) -> Floats:
        """The factor that makes each pair's coupling comparable with one between spins."""
        scales = levels.scales_of(self.data)
        return scales[self.first] * scales[self.second]

    @property
    def variances(self) -> Floats:
        """The variance of each feature if the columns were independent."""
        if not self.is_binary:
            return np.r_[self.shares * (1 - self.shares), self.units**2]
        own = 1 - self.centre**2
        return np.r_[own, own[self.first] * own[self.second]]

    def start(self) -> Floats:
        """Return θ with about the table's marginals, and no free coupling."""
        own = np.arctanh(self.centre) if self.is_binary else self._predictive_fields()
        return np.r_[own, np.zeros(len(self.first))]

    def parameters(self, theta: Floats) -> tuple[sparse.csr_array, Floats]:
        """Return the couplings and the fields that θ stands for."""
        own, pairs = np.split(theta, [self.own_size])
        upper = sparse.csr_array((pairs, (self.first, self.second)), shape=self.fixed.shape)
        couplings = self.fixed + upper + upper.T
        return couplings, levels.shifted(self._as_fields(own), -(couplings @ self.centre))

    def centred(self, spins: Spins) -> Singles:
        """Return the scores less their centre, and 0 where they are missing."""
        scores = spins if self.is_binary else levels.scores(spins, self.sizes)
        return np.subtract(scores, self.centre, dtype=np.float32) * (spins != 0)

    def own(self, spins: Spins) -> Singles:
        """Return the variables' own features, which are 0 where a cell is missing."""
        if self.is_binary:
            return self.centred(spins)
        nodes, codes = np.nonzero(levels.present(self.sizes))
        cells = spins[:, nodes]
        return ((cells == (2 * codes - 1).astype(np.int8)) - np.float32(self.shares)) * (cells != 0)

    def features(self, spins: Spins) -> NDArray:
        """Return the features of some rows, one feature a row, in single precision."""
        centred = np.ascontiguousarray(self.centred(spins).T)
        own = centred if self.is_binary else self.own(spins).T
        return np.concatenate([own, centred[self.first] * centred[self.second]])

    def _as_fields(self, own: Floats) -> Floats:
        if self.is_binary:
            return own
        present = levels.present(self.sizes)
        table = np.full(present.shape, -np.inf)
        table[present] = own
        return table

    def _predictive_fields(self) -> Floats:
        """Match the shares by iterative scaling of each variable's chances given the others.

        Mean-field theory would miss how far the neighbours' pull spreads an ordered variable.
        """
        own, present = np.log(self.shares), levels.present(self.sizes)
        stride = 1 + len(self.data.spins) // _START_ROWS
        pulls = self.centred(self.data.spins[::stride]) @ self.fixed
        weights = None if self.data.weights is None else self.data.weights[::stride]
        for _ in range(_START_ROUNDS if self.fixed.nnz else 0):
            chances = special.softmax(levels.logits(self._as_fields(own), pulls), axis=0)
            found = np.average(chances, axis=1, weights=weights).T[present]
            own += np.log(self.shares / (found + 1e-12))
        table = self._as_fields(own)
        return (table - table.mean(axis=1, where=present, keepdims=True))[present]
