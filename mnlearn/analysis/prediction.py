"""Each variable of an ordered table given all the others, for couplings without fields."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mnlearn.common.types import Floats, Indices
from mnlearn.data import BinaryData

PRIOR_ROWS = 0.5  # shared by a variable's levels: they keep the field of an absent one finite
_STEPS, _LONGEST_STEP, _TOLERANCE = 100, 1.0, 1e-4
_CELLS = 2**16  # chances of the variables that are fitted together, which stay in the cache


class Conditional(NamedTuple):
    """A variable's `fields` by level, and for each row that shows it, each level's chance."""

    fields: Floats
    codes: Indices
    weights: Floats
    chances: Floats


def conditionals(couplings: sparse.csr_array, data: BinaryData) -> Iterator[Conditional]:
    """Fit each variable's fields by its conditional likelihood. A gap stands at its mean."""
    scores, codes = data.scores().T, data.codes().T
    weights = np.where(codes < 0, 0.0, 1.0 if data.weights is None else data.weights)
    means = (weights * scores).sum(axis=1) / (weights.sum(axis=1) + 1e-300)
    pulls = couplings @ np.where(codes < 0, 0.0, scores - means[:, None])
    own, typical = np.arange(most := data.sizes.max())[:, None], couplings @ means
    for part in np.array_split(np.arange(data.n), min(data.n, 1 + most * codes.size // _CELLS)):
        sizes = data.sizes[part, None, None]
        levels, real = (2 * own / (sizes - 1) - 1) * (own < sizes), own < sizes
        counts = (codes[part, None] == own) @ weights[part, :, None] + PRIOR_ROWS / sizes * real
        # The last row is the prior's.
        tilts = levels * np.c_[pulls[part], np.zeros(len(part))][:, None]
        mass = np.c_[weights[part], np.full(len(part), PRIOR_ROWS)][:, None]
        fields, chances = _fit(tilts, mass, counts)
        fields -= typical[part, None, None] * levels
        for k, j in enumerate(part):
            seen, size = np.flatnonzero(codes[j] >= 0), data.sizes[j]
            given = codes[j, seen].astype(np.int64), weights[j, seen], chances[k, :size, seen]
            yield Conditional(fields[k, :size, 0], *given)


def predictability(given: Conditional) -> float:
    """Return the share of variance explained or, with two levels, that of the errors removed."""
    _, codes, weights, chances = given
    counts = np.bincount(codes, weights, size := chances.shape[1])
    if np.count_nonzero(counts) < 2:
        return 0.0
    if size == 2:
        return float(1 - weights @ (chances.argmax(axis=1) != codes) / counts.min())
    spread = weights @ (codes - weights @ codes / weights.sum()) ** 2
    return float(1 - weights @ (codes - chances @ np.arange(size)) ** 2 / spread)


def _fit(tilts: Floats, weights: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Return the fields under which the rows expect `counts`, by Newton's method, and chances.

    The axes are variables, levels and rows. A level that a variable lacks has a count of 0.
    """
    real = counts > 0
    odds = np.exp((tilts - tilts.max(axis=1, keepdims=True)).clip(-300))
    factors, identity = counts.copy(), np.eye(counts.shape[1])
    for _ in range(_STEPS):
        chances = odds * factors
        chances /= chances.sum(axis=1, keepdims=True)
        expected = (weighted := chances * weights).sum(axis=2, keepdims=True)
        curvature = identity * (expected + 1e-9 * counts + ~real) - weighted @ chances.mT
        step = np.linalg.solve(curvature, counts - expected)
        step = np.where(real, step - step[:, :1], 0)
        if (lengths := np.ptp(step, axis=1, keepdims=True)).max() < _TOLERANCE:
            break
        factors *= np.exp(step * _LONGEST_STEP / lengths.clip(_LONGEST_STEP))
    fields = np.log(np.where(real, factors, 1))
    return fields - fields.mean(axis=1, keepdims=True, where=real), chances
