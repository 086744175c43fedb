"""A score test of whether the covariates' terms leave enough in the columns to make false edges."""

import numpy as np
from scipy import sparse
from scipy.special import chdtri

from mnlearn.common.types import Floats, Indices
from mnlearn.data import BinaryData
from mnlearn.data.thresholds import SAMPLE

_CHANCE = 1 / 2000  # that a column seems to need further terms
_STEPS = 6  # of the fit; what it leaves undone is projected out of the test
_REACH = 2.0  # of a step in a field, since Newton's overshoots where a value is rare
_NOTHING = 1e-8  # of a term's variance

Terms = dict[str, tuple[Floats, float]]  # label -> the values, and their unit


class ScoreTest:
    """What is left of the columns, if their log odds are a sum of the terms so far."""

    def __init__(self, data: BinaryData, clusters: Indices | None) -> None:
        rows = np.arange(len(data.spins))
        self._weights = np.ones(len(rows)) if data.weights is None else data.weights
        self._scores, self._seen = data.scores(), data.spins != 0
        self._size, self.labels = data.size, set[str]()
        self._basis = np.full((len(rows), 1), self._size**-0.5)
        self._members = None
        if clusters is not None:
            self._members = sparse.csr_array((self._weights, (clusters, rows)))

    def moved(self, terms: Terms) -> float:
        """Return the sum of squares that the terms explain, in all columns."""
        return float(((self._added(terms).T * self._weights @ self._scores) ** 2).sum())

    def fit(self, terms: Terms) -> None:
        """Take in the terms; keep the residuals and, last, their main factor."""
        scores, seen, weights = self._scores, self._seen, self._weights
        self.labels |= terms.keys()
        self._basis = np.c_[self._basis, self._added(terms)]
        fields = np.arctanh(weights @ scores / (weights @ seen + 1))
        for _ in range(_STEPS):
            means = np.tanh(fields)
            slopes = self._basis.T * weights @ ((scores - means) * seen)
            way = self._basis @ slopes
            curvature = weights @ ((1 - means**2) * seen * way**2) + _NOTHING
            step = way * (slopes**2).sum(axis=0) / curvature
            fields = fields + step / np.fmax(abs(step).max(axis=0) / _REACH, 1)
        rest = (scores - np.tanh(fields)) * seen
        rest = self._standard((rest - self._basis @ (self._basis.T * weights @ rest)) * seen)
        some = rest[:, :SAMPLE]
        loadings = np.linalg.eigh(some.T * weights @ some)[1][:, -1]
        self._rest = np.c_[rest, self._standard(some @ loadings)]
        expected = self._standard((seen / np.cosh(fields))[:, :SAMPLE]) ** 2 @ loadings**2
        self._variances = np.c_[rest**2, expected]  # a rare column is far from normal
        self._alike = np.zeros(self._rest.shape[1])  # the correlations within a cluster
        if self._members is not None:
            within = ((self._members @ self._rest) ** 2).sum(axis=0) - self._size
            pairs = (self._members.sum(axis=1) ** 2).sum() - self._size
            self._alike = (within / max(pairs, 1)).clip(0, 1)

    def excess(self, terms: Terms) -> float:
        """Return the terms' χ² in two columns or their factor, over the least that does harm.

        That grows with the effective rows, since a slight misfit makes no edge.
        """
        return self._excess(own) if (own := self._added(terms)).size else 0.0

    def excess_of_levels(self, codes: Indices) -> float:
        """Return the same for a term at each level, however many there are."""
        scales = np.bincount(codes, self._weights) ** -0.5
        return self._excess(sparse.csr_array((scales[codes], (np.arange(len(codes)), codes))))

    def _excess(self, own: Floats | sparse.csr_array) -> float:
        rest, weights = self._rest, self._weights
        spread = ((own**2).T * weights @ self._variances).clip(1)
        shared = [1.0] if self._members is None else ((self._members @ own) ** 2).sum(axis=0)
        effects = 1 + np.outer(np.fmax(shared, 1) - 1, self._alike)
        squares = ((own.T * weights @ rest) ** 2 / spread / effects).sum(axis=0)
        chance, root = chdtri(own.shape[1], _CHANCE), np.sqrt(self._size / effects.mean(axis=0))
        second = np.sort(np.r_[0, (squares / (chance + root / 2))[:-1]])[-2]
        return float(max(second, squares[-1] / (chance + root[-1])))

    def _added(self, terms: Terms) -> Floats:
        """Return columns that are orthonormal under the weights, for what the terms add."""
        own = np.column_stack([values for values, _ in terms.values()])
        own = self._standard(own) * self._size**-0.5
        own -= self._basis @ (self._basis.T @ (own.T * self._weights).T)
        sizes, axes = np.linalg.eigh(own.T * self._weights @ own)
        return own @ (axes[:, sizes > _NOTHING] / np.sqrt(sizes[sizes > _NOTHING]))

    def _standard(self, columns: Floats) -> Floats:
        return columns / np.sqrt(self._weights @ columns**2 / self._size + _NOTHING)
