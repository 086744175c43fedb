"""How a covariate of numbers acts: as levels, along a line, or along a line that bends."""

from collections.abc import Collection, Hashable
from itertools import pairwise

import numpy as np
import pandas as pd

from mnlearn.common.types import Floats, Indices
from mnlearn.data import BinaryData
from mnlearn.data.evidence import Product
from mnlearn.data.identifiers import look_assigned
from mnlearn.data.labels import is_site_name
from mnlearn.learners.covariate_misfit import ScoreTest, Terms

MAX_TERMS = 200  # each node's regression costs the square of their number
FEW_LEVELS = 20  # with more, a level for nearly every row marks an identifier or free text
_LEVEL_ROWS = 5  # on average at least, for whole numbers to be levels
_KNOTS = np.array([1, 4, 8, 12, 14]) / 16
_HEAP = 0.1  # of the rows have the least value, where that may mean "none"

Forms = dict[Hashable, list[Terms]]  # of each covariate; the table may show a need for the second


def may_be_levels(column: pd.Series) -> bool:
    """Whether a column holds more than two numbers, and only whole ones."""
    numeric = pd.api.types.is_numeric_dtype(column)
    values = np.unique(column.dropna().to_numpy(float)) if numeric else ()
    return len(values) > 2 and all(value.is_integer() for value in values)


def are_plainly_levels(column: pd.Series) -> bool:
    """Whether whole numbers are few, are called sites, or are handed out evenly from 0 or 1 up.

    A category suits a dose as well.
    """
    numbers = column.to_numpy(float, na_value=np.nan)
    labels = is_site_name(column.name) or (np.nanmin(numbers) in (0, 1) and look_assigned(numbers))
    most = MAX_TERMS / 2 if labels else FEW_LEVELS
    return column.nunique() <= min(most, len(column) / _LEVEL_ROWS)


def needed_levels(
    columns: pd.DataFrame, forms: Forms, data: BinaryData, clusters: Indices | None
) -> set[Hashable]:
    """Return those `columns` of whole numbers that are levels, as of many sites.

    Bent lines in all the covariates leave enough between their numbers to make edges.
    """
    left = {
        name: pd.factorize(column, use_na_sentinel=False)[0]
        for name, column in columns.items()
        if column.nunique() <= MAX_TERMS
        or is_site_name(name)
        or look_assigned(column.to_numpy(float, na_value=np.nan))
    }
    if not left:
        return set()
    test, found = ScoreTest(data, clusters), set[Hashable]()
    terms = {k: term for own in forms.values() for k, term in max(own, key=len).items()}
    while left:
        test.fit(terms)
        excess = {name: test.excess_of_levels(codes) for name, codes in left.items()}
        if excess[name := max(excess, key=excess.__getitem__)] <= 1:
            break
        found.add(name)
        if (codes := left.pop(name)).max() >= MAX_TERMS:  # it will be refused
            break
        terms = {f"{name}={k}": (1.0 * (codes == k), 1.0) for k in range(codes.max())}
    return found


def centred(terms: Terms, weights: Floats | None) -> Terms:
    """Return the terms less their means."""
    return {label: (x - np.average(x, weights=weights), unit) for label, (x, unit) in terms.items()}


def form_of(name: Hashable, forms: Forms, products: Collection[Product]) -> Terms:
    """Return the terms by which a covariate acts on its own."""
    return forms[name][-1 if ((name, True),) in products else 0]


def shapes(name: Hashable, numbers: Floats, data: BinaryData, numbered: bool) -> list[Terms]:
    """Return a number's forms: levels and a line, or a line and a bent one."""
    rows = np.flatnonzero(~np.isnan(numbers))
    known = numbers[rows]
    weights = np.ones(len(rows)) if data.weights is None else data.weights[rows]

    def scaled(own: Floats) -> tuple[Floats, float]:
        shifted = np.nan_to_num(own - np.average(own[rows], weights=weights))
        spread = float(np.sqrt(np.average(shifted[rows] ** 2, weights=weights)))
        return shifted / spread, spread

    line = {f"{name}": scaled(numbers)}
    if numbered:
        return [{f"{name}={int(k)}": (1.0 * (numbers == k), 1.0) for k in np.unique(known)}, line]
    if np.isin(known, [known.min(), known.max()]).all():
        return [line]
    bends = {f"{name}{end}": scaled(own) for end, own in _bends(numbers, known, weights).items()}
    return [line, line | bends]


def _bends(numbers: Floats, known: Floats, weights: Floats) -> dict[str, Floats]:
    """Return further terms, by their labels' endings.

    Each varies over its own stretch alone, or a long tail would make them all alike.
    """
    least = known.min()
    heaped = weights @ (known == least) >= _HEAP * weights.sum()
    weights = weights * (known > least if heaped else 1)
    knots = np.unique(np.quantile(known, _KNOTS, method="inverted_cdf", weights=weights))
    knots = knots[(known[weights > 0].min() < knots) & (knots < known.max())]
    step = {f"={least:.15g}": 1 - np.sign(numbers - least)} if heaped else {}
    lowest = {f" below {knot:.15g}": np.minimum(numbers, knot) for knot in knots[:1]}
    inner = {f" from {a:.15g} to {b:.15g}": numbers.clip(a, b) for a, b in pairwise(knots)}
    return step | lowest | inner
