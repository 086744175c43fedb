"""The models among which a fit by likelihood chooses, as one vector of parameters."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse, special

from mnlearn.common.types import Floats, Indices, Singles, Spins
from mnlearn.data import BinaryData
from mnlearn.model import levels

# The precision of a normal prior on each parameter. Its standard deviation of 5 only keeps a
# coupling finite where the pair's 2×2 table has an empty cell.
WEAK_PRIOR = 0.04
# That on the couplings of a large part, as in the learners. Where the likelihood is flat, as for
# rare pairs, they would otherwise drift until no chain could mix.
FIRM_PRIOR = 1.0
_START_ROWS, _START_ROUNDS = 1024, 30  # of the pseudo-likelihood that gives the first fields


@dataclass(frozen=True)
class Family:
    """The models whose log weight is θ · features, plus the terms of some `fixed` couplings.

    The features are an indicator for each level, and then the products of the scores less their
    `centre` for the pairs (`first`, `second`). Plain products of rare columns would be nearly
    collinear with the scores. Only states with a sum score of at least `min_sum` could have been
    among the rows of `data`. `lean` is a fixed part of each variable's field.
    """

    data: BinaryData
    min_sum: int
    first: Indices
    second: Indices
    fixed: sparse.csr_array
    lean: Floats | float = 0.0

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
        return cls(data, min_sum, first, second, none if fixed is None else fixed)

    @cached_property
    def sizes(self) -> Indices:
        """Each variable's number of levels."""
        return self.data.sizes

    @cached_property
    def shares(self) -> Floats:
        """The share of each level among a column's values, of which none is 0."""
        return levels.shares(self.data)

    @cached_property
    def centre(self) -> Floats:
        """The mean of each variable's scores."""
        return self._score_moment(1)

    @property
    def own_size(self) -> int:
        """The number of indicators."""
        return len(self.shares)

    @property
    def size(self) -> int:
        """The number of parameters."""
        return self.own_size + len(self.first)

    def prior(self, on_pairs: float = WEAK_PRIOR) -> Floats:
        """Return each parameter's prior precision, on the scale of the mean log-likelihood."""
        scales = levels.scales_of(self.data)
        pairs = on_pairs * (scales[self.first] * scales[self.second]) ** 2
        own = np.full(self.own_size, WEAK_PRIOR / 2)  # a spin's field h is two of these, ±h
        return np.r_[own, pairs] / self.data.size

    @cached_property
    def variances(self) -> Floats:
        """The variance of each feature if the columns were independent."""
        own = self._score_moment(2) - self.centre**2
        return np.r_[self.shares * (1 - self.shares), own[self.first] * own[self.second]]

    def start(self, pairs: Floats) -> Floats:
        """Return θ with about the table's marginals, and these free couplings.

        The shares are matched by iterative scaling of each variable's chances given the others.
        Mean-field theory would miss how far the neighbours' pull spreads an ordered variable.
        """
        own, present = np.log(self.shares), levels.present(self.sizes)
        stride = 1 + len(self.data.spins) // _START_ROWS
        couplings = self.parameters(np.r_[own, pairs])[0]
        pulls = self.centred(self.data.spins[::stride]).T @ couplings + self.lean
        weights = None if self.data.weights is None else self.data.weights[::stride]
        for _ in range(_START_ROUNDS if couplings.count_nonzero() else 0):
            chances = special.softmax(levels.logits(self._as_table(own), pulls), axis=0)
            found = np.average(chances, axis=1, weights=weights).T[present]
            own += np.log(self.shares / (found + 1e-12))
        table = self._as_table(own)
        table -= table.mean(axis=1, where=present, keepdims=True)
        return np.r_[table[present], pairs]

    def parameters(self, theta: Floats) -> tuple[sparse.csr_array, Floats]:
        """Return the couplings and the fields that θ stands for."""
        own, pairs = np.split(theta, [self.own_size])
        upper = sparse.csr_array((pairs, (self.first, self.second)), shape=self.fixed.shape)
        couplings = self.fixed + upper + upper.T
        table = levels.shifted(self._as_table(own), self.lean - couplings @ self.centre)
        return couplings, levels.as_fields(table)

    def centred(self, spins: Spins) -> Singles:
        """Return the scores less their centre, one variable a row, and 0 where they are missing."""
        steps = 1 / (self.sizes[:, None] - 1)
        slope, offset = (x.astype(np.float32) for x in (steps, steps - 1 - self.centre[:, None]))
        cells = np.ascontiguousarray(spins.T)
        return (cells * slope + offset) * (cells != 0)

    def own(self, spins: Spins) -> Singles:
        """Return the indicators less their shares, one a row, and 0 where a cell is missing."""
        nodes, codes = np.nonzero(levels.present(self.sizes))
        cells, shares = spins.T[nodes], self.shares[:, None].astype(np.float32)
        return ((cells == (2 * codes[:, None] - 1).astype(np.int8)) - shares) * (cells != 0)

    def features(self, spins: Spins) -> Singles:
        """Return the features of some rows, one feature a row."""
        centred = self.centred(spins)
        return np.concatenate([self.own(spins), centred[self.first] * centred[self.second]])

    def _as_table(self, own: Floats, beyond: float = -np.inf) -> Floats:
        present = levels.present(self.sizes)
        table = np.full(present.shape, beyond)
        table[present] = own
        return table

    def _score_moment(self, order: int) -> Floats:
        scores = levels.grid(self._as_table(self.shares))
        return (self._as_table(self.shares, 0.0) * scores**order).sum(axis=1)
