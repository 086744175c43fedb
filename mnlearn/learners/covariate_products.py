"""The products of two covariates, where the effect of one clearly depends on the other.

What a sum of effects leaves of two columns would pass for an edge, as when only a trial's treated
arm improves with time. Each pair of covariates gets a score test against that sum.
"""

from collections.abc import Hashable
from itertools import combinations, product

import numpy as np
from scipy.special import chdtri

from mnlearn.common.types import Floats, Mask
from mnlearn.data import BinaryData
from mnlearn.data.thresholds import SAMPLE
from mnlearn.learners.covariate_shapes import CHANCE, MAX_TERMS, Forms, Terms, centred

_MOST_TRIED = 20  # covariates, those that move the columns most
_STEPS = 6  # of the fit; what it leaves undone is projected out of the test
_NOTHING = 1e-8  # of a term's variance


def products(
    forms: Forms, gaps: dict[Hashable, Terms], data: BinaryData
) -> tuple[Terms, list[set[Hashable]]]:
    """Return the centred products that the table needs, clearest first, and whose they are."""
    found, pairs = Terms(), list[set[Hashable]]()
    if len(forms) < 2:
        return found, pairs
    weights = np.ones(len(data.spins)) if data.weights is None else data.weights
    root, scores, seen = np.sqrt(weights)[:, None], data.scores(), data.spins != 0
    basis = root / np.linalg.norm(root)
    moved = {n: (_added(forms[n][0], basis, root) * root).T @ scores for n in forms}
    strongest = sorted(forms, key=lambda name: -(moved[name] ** 2).sum())[:_MOST_TRIED]
    left = [
        ({a, b}, first, second)
        for a, b in combinations(sorted(strongest, key=[*forms].index), 2)
        for first, second in product(forms[a], forms[b])
    ]
    new = {k: term for name in forms for k, term in (forms[name][0] | gaps[name]).items()}
    room = min(MAX_TERMS, weights.sum() / 2) - len(new)
    while left := [each for each in left if len(each[1]) * len(each[2]) <= room - len(found)]:
        basis = np.c_[basis, _added(new, basis, root)]
        rest = _with_factor(_residuals(scores, seen, basis / root, weights), weights)
        tried = (_added(_multiplied(*each[1:], weights), basis, root) for each in left)
        excess = [_excess(terms / root, rest, weights) for terms in tried]
        if max(excess) <= 1:
            break
        pair, first, second = left.pop(best := excess.index(max(excess)))
        del excess[best]
        new = _multiplied(first, second, weights)
        found, pairs = found | new, [*pairs, pair]
        left = [each for each, own in zip(left, excess, strict=True) if own > 1 or each[0] == pair]
    return found, pairs


def _multiplied(first: Terms, second: Terms, weights: Floats) -> Terms:
    both = product(first.items(), second.items())
    return centred({f"{a} × {b}": (x * y, u * v) for (a, (x, u)), (b, (y, v)) in both}, weights)


def _added(terms: Terms, basis: Floats, root: Floats) -> Floats:
    """Return orthonormal columns for what the terms, times `root`, add to the `basis`."""
    own = root * np.column_stack([values for values, _ in terms.values()])
    own /= np.linalg.norm(own, axis=0) + _NOTHING
    own -= basis @ (basis.T @ own)
    sizes, axes = np.linalg.eigh(own.T @ own)
    return own @ (axes[:, sizes > _NOTHING] / np.sqrt(sizes[sizes > _NOTHING]))


def _residuals(scores: Floats, seen: Mask, terms: Floats, weights: Floats) -> Floats:
    """Return what is left of each column, if its log odds are a sum of the orthonormal terms."""
    fields = np.arctanh(weights @ scores / (weights @ seen + 1)) * np.ones_like(scores)
    for _ in range(_STEPS):
        means = np.tanh(fields)
        slopes = terms.T * weights @ ((scores - means) * seen)
        way = terms @ slopes
        curvature = weights @ ((1 - means**2) * seen * way**2) + _NOTHING
        fields += way * (slopes**2).sum(axis=0) / curvature
    return (scores - np.tanh(fields)) * seen


def _with_factor(rest: Floats, weights: Floats) -> Floats:
    """Return the residuals and, last, their main factor, each with a variance of 1."""

    def standard(columns: Floats) -> Floats:
        return columns / np.sqrt(np.average(columns**2, axis=0, weights=weights) + _NOTHING)

    some = standard(rest[:, :SAMPLE])
    return standard(np.c_[rest, some @ np.linalg.eigh(some.T * weights @ some)[1][:, -1]])


def _excess(terms: Floats, rest: Floats, weights: Floats) -> float:
    """Return the terms' χ² in two columns or their factor, over the least that does harm.

    That grows with the rows, as it does for a curve.
    """
    if not terms.size:
        return 0.0
    spread = ((terms**2).T * weights @ rest**2).clip(1)  # a rare column is far from normal
    spread[:, -1] = 1
    squares = ((terms.T * weights @ rest) ** 2 / spread).sum(axis=0)
    chance, root = chdtri(terms.shape[1], CHANCE), np.sqrt(weights.sum())
    second = np.sort(np.r_[0, squares[:-1]])[-2]
    return float(max(second / (chance + root / 2), squares[-1] / (chance + root)))
