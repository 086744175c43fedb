"""What every learner shares: validation, awkward columns and the fitted attributes."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from mnlearn.coding import encode
from mnlearn.data import BinaryData
from mnlearn.learners.constraints import Constraints, Edges, edge_mask


class NetworkLearner(BaseEstimator, ABC):
    """A subclass's constructor stores `required`, `forbidden` and `binarize` (keyword-only)."""

    required: Edges
    forbidden: Edges
    binarize: float | None

    @abstractmethod
    def _learn(self, data: BinaryData, constraints: Constraints) -> NDArray[np.bool_]:
        """Check the parameters and return a symmetric adjacency within `constraints.allowed`."""

    def _own_couplings(self) -> NDArray[np.float64] | None:
        """Return the method's (n, n) couplings, if they should stand in place of a refit."""
        return None

    def fit(self, X: Any, y: None = None, sample_weight: Any = None) -> Self:
        data = encode(X, sample_weight, binarize=self.binarize)
        usable = np.minimum((data.spins > 0).sum(0), (data.spins < 0).sum(0)) > 1
        forbidden = edge_mask(self.forbidden, data.names, "forbidden")
        allowed = np.outer(usable, usable) & ~forbidden & ~np.eye(data.n, dtype=bool)
        required = edge_mask(self.required, data.names, "required") & allowed
        constraints = Constraints(allowed, required, usable, {}, forbidden)
        self.adjacency_ = self._learn(data, constraints) | required
        self.n_features_in_ = data.n
        return self
