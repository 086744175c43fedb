"""How a covariate of numbers acts: as levels, along a line, or along a line that bends."""

from collections.abc import Hashable
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import chdtri

from mnlearn.common.types import Floats
from mnlearn.data import BinaryData
from mnlearn.data.identifiers import look_assigned, unevenness
from mnlearn.data.thresholds import RARE, SAMPLE

MAX_TERMS = 200  # each node's regression costs the square of their number
FEW_LEVELS = 20  # with more, a level for nearly every row marks an identifier or free text
_LEVEL_ROWS = 5  # on average at least, for whole numbers to be levels
CHANCE = 1 / 2000  # that a column seems to need further terms
_CURVED = chdtri(8, CHANCE)
_PARTS = np.array([1, 4, 8, 12, 16, 20, 24, 28, 31]) / 32  # quantiles, between which it is judged
_KNOTS = np.array([1, 4, 8, 12, 14]) / 16
_HEAP = 0.1  # of the rows have the least value, where that may mean "none"

Terms = dict[str, tuple[Floats, float]]  # label -> the values, and their unit
Forms = dict[Hashable, list[Terms]]  # of each covariate; the first holds, the others enter products


def numbers_levels(column: pd.Series, data: BinaryData, clusters: pd.Series | None) -> bool:
    """Whether a column's whole numbers are levels, as of sites. A category suits a dose as well.

    More than a few are so only if the table's columns do not follow them smoothly. A person's
    visits are alike whatever their age means, so each cluster counts once at each number.
    """
    if not pd.api.types.is_numeric_dtype(column):
        return False
    numbers = column.to_numpy(float, na_value=np.nan)
    values = np.unique(numbers[~np.isnan(numbers)])
    if len(values) <= 2 or not all(value.is_integer() for value in values):
        return False
    few = len(values) <= min(FEW_LEVELS, len(column) / _LEVEL_ROWS)
    if few or (len(values) > MAX_TERMS / 2 and not look_assigned(numbers)):
        return few
    if clusters is not None:
        again = pd.DataFrame({0: numbers, 1: clusters.to_numpy()}).duplicated().to_numpy()
        numbers = np.where(again & clusters.notna().to_numpy(), np.nan, numbers)
    least = RARE * (len(values) > MAX_TERMS)  # since so many are refused
    return unevenness(numbers, data.spins, np.arange(data.n))[0] > least


def centred(terms: Terms, weights: Floats | None) -> Terms:
    """Return the terms less their means."""
    return {label: (x - np.average(x, weights=weights), unit) for label, (x, unit) in terms.items()}


def shapes(name: Hashable, numbers: Floats, data: BinaryData, numbered: bool) -> list[Terms]:
    """Return a number's forms: levels and a line, or a line and a bent one.

    The bent one comes first if the table clearly curves: what a straight line leaves of two columns
    would pass for an edge.
    """
    rows = np.flatnonzero(~np.isnan(numbers))
    known, table = numbers[rows], data.take(rows)
    weights = np.ones(len(rows)) if table.weights is None else table.weights

    def scaled(own: Floats) -> tuple[Floats, float]:
        shifted = np.nan_to_num(own - np.average(own[rows], weights=weights))
        spread = float(np.sqrt(np.average(shifted[rows] ** 2, weights=weights)))
        return shifted / spread, spread

    line = {f"{name}": scaled(numbers)}
    if numbered:
        return [{f"{name}={int(k)}": (1.0 * (numbers == k), 1.0) for k in np.unique(known)}, line]
    if np.isin(known, [known.min(), known.max()]).all():
        return [line]
    bent = line | {f"{name}{k}": scaled(own) for k, own in _bends(numbers, known, weights).items()}
    cuts = np.quantile(known, _PARTS, method="inverted_cdf", weights=weights)
    return [bent, line] if _curves(known, np.unique(cuts), table, weights) else [line, bent]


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


def _curves(numbers: Floats, cuts: Floats, data: BinaryData, weights: Floats) -> bool:
    """Whether the log odds between the `cuts` leave a line, in two columns or their main factor.

    The χ² must grow with the rows, since a slight curve does no harm.
    """
    part = np.unique(np.searchsorted(cuts, numbers), return_inverse=True)[1]
    members = sparse.csr_array((weights, (part, np.arange(len(part)))))
    scores, seen = data.scores(), data.spins != 0
    counts, sums = members @ seen + 1, members @ scores
    means = sums / counts
    rest = (scores - means[part]) * seen
    # An ordered column varies less than a binary one of its mean, by this factor.
    spread = (weights @ rest**2 + 1) / (counts * (1 - means**2)).sum(axis=0)
    precision = counts * (1 - means**2) / spread
    x, y = (members @ numbers / members.sum(axis=1))[:, None], np.arctanh(means)
    x, y = (each - (precision * each).sum(axis=0) / precision.sum(axis=0) for each in (x, y))
    slopes = (precision * x * y).sum(axis=0) / ((precision * x * x).sum(axis=0) + 1e-300)
    off, root = (y - slopes * x) * np.sqrt(precision), np.sqrt(weights.sum())
    if ((off**2).sum(axis=0) > _CURVED + root / 2).sum() > 1:
        return True
    whole = ((scores - sums.sum(axis=0) / counts.sum(axis=0)) * seen)[:, :SAMPLE]
    scale = np.linalg.norm(rest[:, :SAMPLE], axis=0) + 1e-9
    factor = np.linalg.eigh((whole / scale).T @ (whole / scale))[1][:, -1]
    chance = ((rest[:, :SAMPLE] / scale @ factor) ** 2).sum()
    return bool(((off[:, :SAMPLE] @ factor) ** 2).sum() > _CURVED * chance + 2 * root)
