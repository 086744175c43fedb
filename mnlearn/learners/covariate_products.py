"""The bends of covariates and the products of two, where the table clearly needs them.

What a sum of straight effects leaves of two columns would pass for an edge, as when only a trial's
treated arm improves with time. So each further set of terms gets a score test against that sum.
"""

import math
from collections.abc import Iterable
from functools import reduce
from itertools import combinations, product

import numpy as np

from mnlearn.common.types import Floats, Indices
from mnlearn.data import BinaryData
from mnlearn.data.evidence import Product
from mnlearn.learners.covariate_misfit import ScoreTest, Terms
from mnlearn.learners.covariate_shapes import MAX_TERMS, Forms, centred

_MOST_TRIED = 20  # covariates in pairs, those that move the columns most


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
    test, tried = ScoreTest(data, clusters), set(forms)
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
