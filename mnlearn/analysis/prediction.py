"""Each variable of an ordered table given all the others, for couplings without fields."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from mnlearn.common.types import Floats, Indices
from mnlearn.data import BinaryData

PRIOR_ROWS = 0.5  # shared by a variable's levels: they keep the field of an absent one finite
_STEPS, _LONGEST_STEP, _TOLERANCE = 100, 1.0, 1e-4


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
    for j, (size, typical) in enumerate(zip(data.sizes, couplings @ means, strict=True)):
        seen, levels = codes[j] >= 0, np.linspace(-1, 1, size)
        own, mass = codes[j, seen].astype(np.int64), weights[j, seen]
        counts = np.bincount(own, mass, size) + PRIOR_ROWS / size
        tilts = np.outer(np.append(pulls[j, seen], 0.0), levels)  # the last row is the prior's
        fields, chances = _fit(tilts, np.append(mass, PRIOR_ROWS), counts)
        yield Conditional(fields - typical * levels, own, mass, chances[:-1])


def predictability(given: Conditional) -> float:
    """Return the share of variance explained or, with two levels, that of the errors removed."""
    _, codes, weights, chances = given
    counts = np.bincount(codes, weights, size := chances.shape[1])
    if np.count_nonzero(counts) < 2:
        return 0.0
    if size == 2:
        return float(1 - weights @ (chances.argmax(axis=1) != codes) / counts.min())
    spread = weights @ (codes - np.average(codes, weights=weights)) ** 2
    return float(1 - weights @ (codes - chances @ np.arange(size)) ** 2 / spread)


def _fit(tilts: Floats, weights: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Return the fields under which the rows expect `counts`, by Newton's method, and chances."""
    fields = np.log(counts)
    for _ in range(_STEPS):
        chances = special.softmax(tilts + fields, axis=1)
        expected = weights @ chances
        curvature = np.diag(expected + 1e-9 * counts) - (chances.T * weights) @ chances
        step = np.linalg.solve(curvature, counts - expected)
        if (length := np.ptp(step)) < _TOLERANCE:
            break
        fields += (step - step.mean()) * min(1.0, _LONGEST_STEP / length)
    return fields - fields.mean(), chances
