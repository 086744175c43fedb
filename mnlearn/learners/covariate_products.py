"""The bends of covariates and the products of two, where the table clearly needs them.

What a sum of straight effects leaves of two columns would pass for an edge, as when only a trial's
treated arm improves with time. So each further set of terms gets a score test against that sum.
"""

import math
from collections.abc import Iterable
from functools import reduce
from itertools import combinations, product

import numpy as np
from scipy import sparse
from scipy.special import chdtri

from mnlearn.common.types import Floats, Indices
from mnlearn.data import BinaryData
from mnlearn.data.evidence import Product
from mnlearn.data.thresholds import SAMPLE
from mnlearn.learners.covariate_shapes import MAX_TERMS, Forms, Terms, centred

_CHANCE = 1 / 2000  # that a column seems to need further terms
_MOST_TRIED = 20  # covariates in pairs, those that move the columns most
_STEPS = 6  # of the fit; what it leaves undone is projected out of the test
_NOTHING = 1e-8  # of a term's variance


def multiplied(forms: Forms, products: Iterable[Product], weights: Floats | None) -> Terms:
    """Return the centred terms of those products whose covariates are there."""
    terms = Terms()
    for each in products:
        if all(name in forms for name, _ in each):
            for label, factors in _factors(forms, each).items():
                values, units = zip(*factors, strict=True)
                terms[label] = reduce(np.multiply, values), math.prod(units)
    return centred(terms, weights)


def _factors(forms: Forms, each: Product) -> dict[str, list[tuple[Floats, float]]]:
    """Return the label of each of a product's terms, and the terms that it multiplies."""
    parts = ((max if full else min)(forms[name], key=len).items() for name, full in each)
    return {" × ".join(own): [*own.values()] for own in map(dict, product(*parts))}


def needed_products(
    forms: Forms, data: BinaryData, clusters: Indices | None
) -> tuple[Product, ...]:
    """Return the products that the table needs, the clearest first, while there is room."""
    test, tried = _ScoreTest(data, clusters), set(forms)
    if len(tried) > _MOST_TRIED:
        tried = set(sorted(forms, key=lambda name: -test.moved(forms[name][0]))[:_MOST_TRIED])
    factors = [(name, bool(full)) for name in forms for full in range(len(forms[name]))]
    left: list[Product] = [((name, True),) for name, full in factors if full]
    left += [(a, b) for a, b in combinations(factors, 2) if len({a[0], b[0]} & tried) == 2]
    room = min(MAX_TERMS, data.size / 2)

    def excess(each: Product) -> float:
        if len(test.labels | _factors(forms, each).keys()) > room:
            return 0.0
        return test.excess(multiplied(forms, [each], data.weights))

    if left:
        test.fit({k: term for name in forms for k, term in forms[name][0].items()})
    found: list[Product] = []
    clear: dict[Product, float] = {}  # those of the last round are tried first, and else all
    while left:
        clear = {each: own for each in clear if (own := excess(each)) > 1}
        clear = clear or {each: own for each in left if (own := excess(each)) > 1}
        if not clear:
            break
        found.append(best := max(clear, key=clear.__getitem__))
        left.remove(best)
        del clear[best]
        test.fit(multiplied(forms, [best], data.weights))
    return tuple(found)


class _ScoreTest:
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
            fields = fields + way * (slopes**2).sum(axis=0) / curvature
        rest = self._standard((scores - np.tanh(fields)) * seen)
        some = rest[:, :SAMPLE]
        factor = some @ np.linalg.eigh(some.T * weights @ some)[1][:, -1]
        self._rest = np.c_[rest, self._standard(factor)]
        self._alike = np.zeros(self._rest.shape[1])  # the correlations within a cluster
        if self._members is not None:
            within = ((self._members @ self._rest) ** 2).sum(axis=0) - self._size
            pairs = (self._members.sum(axis=1) ** 2).sum() - self._size
            self._alike = (within / max(pairs, 1)).clip(0, 1)

    def excess(self, terms: Terms) -> float:
        """Return the terms' χ² in two columns or their factor, over the least that does harm.

        That grows with the effective rows, since a slight misfit makes no edge.
        """
        own, rest, weights = self._added(terms), self._rest, self._weights
        if not own.size:
            return 0.0
        spread = ((own**2).T * weights @ rest**2).clip(1)  # a rare column is far from normal
        spread[:, -1] = 1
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
