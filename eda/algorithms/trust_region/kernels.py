"""The compiled loops of the Gaussian process.

Known points are the columns of `positions`, whose rows are the `Features`. Two points have a
similarity t, which is 1 where they are equal and 0 on average, and their covariance is a
polynomial in t. So a move changes t by a term for each variable that it touches, and all the
moves from one point are scored in a single pass over the known points each.
"""

import numpy as np

from mnlearn.common.jit import kernel
from mnlearn.common.types import Floats

Mixture = tuple[float, ...]  # variances: constant, single bits, pairs, quadruples, rough, noise
_FAST = {"reassoc", "contract", "nsz", "nnan"}


@kernel(fastmath=_FAST)
def _gap(a: float, b: float) -> float:
    """Rise smoothly from 0 to 1 as positions move a unit apart: 1 less Wendland's function."""
    rest = max(1.0 - abs(a - b), 0.0)
    return 1.0 - rest * rest * rest * (4.0 - 3.0 * rest)


@kernel(fastmath=_FAST)
def _rough(t: float) -> float:
    """Return ((1 + t) / 2)¹⁵. The rough component is the 16th power, and this is its slope / 8."""
    one = 0.5 + 0.5 * t
    three = one * one * one
    six = three * three
    return six * six * three


@kernel(fastmath=_FAST)
def _covariance(t: float, mixture: Mixture) -> float:
    constant, single, pair, quadruple, rough, _ = mixture
    smooth = constant + t * (single + t * (pair + quadruple * t * t))
    return smooth + rough * _rough(t) * (0.5 + 0.5 * t)


@kernel(fastmath=_FAST)
def _similarities(positions: Floats, size: int, point: Floats, weights: Floats) -> Floats:
    """Return a point's similarity to each of the first `size` known points."""
    t = np.empty(size)
    for i in range(size):
        t[i] = 1.0
    for v in range(len(point)):
        row, here, weight = positions[v], point[v], weights[v]
        for i in range(size):
            t[i] -= weight * _gap(row[i], here)
    return t


@kernel(fastmath=_FAST)
def covariances(
    positions: Floats, weights: Floats, mixture: Mixture, points: Floats, first: int
) -> tuple[Floats, Floats]:
    """Return rows from `first` on of the lower triangles of similarities and covariances."""
    shape = len(points), first + len(points)
    similarity, covariance = np.zeros(shape), np.zeros(shape)
    for j in range(len(points)):
        t = _similarities(positions, first + j + 1, points[j], weights)
        for i in range(len(t)):
            similarity[j, i], covariance[j, i] = t[i], _covariance(t[i], mixture)
        covariance[j, first + j] += mixture[-1]
    return similarity, covariance


@kernel(fastmath=_FAST)
def traces(
    positions: Floats, centring: Floats, mixture: Mixture, similarity: Floats, matrix: Floats
) -> tuple[Floats, Floats]:
    """Return tr(matrix · ∂K) for each share of the mixture, and for each variable's weight.

    The matrix is symmetric, and only its lower triangle is read.
    """
    by_share, by_variable = np.zeros(len(mixture)), np.zeros(len(positions))
    slopes = np.empty(len(matrix))
    for j in range(len(matrix)):
        constant = single = pair = quadruple = rough = slope = 0.0
        for i in range(j + 1):
            t, entry = similarity[j, i], matrix[j, i] * (2 if i < j else 1)
            constant += entry
            single += entry * t
            pair += entry * t * t
            quadruple += entry * t * t * t * t
            rough += entry * _rough(t) * (0.5 + 0.5 * t)
            smooth = mixture[1] + t * (2 * mixture[2] + 4 * mixture[3] * t * t)
            slopes[i] = entry * (smooth + 8 * mixture[4] * _rough(t))
            slope += slopes[i]
        for k, total in enumerate((constant, single, pair, quadruple, rough, matrix[j, j])):
            by_share[k] += total
        for v in range(len(positions)):
            row, here, apart = positions[v], positions[v, j], 0.0
            for i in range(j):
                apart += slopes[i] * _gap(row[i], here)
            by_variable[v] += slope - centring[v] * apart
    return by_share, by_variable


@kernel(fastmath=_FAST)
def cross_covariances(
    positions: Floats, weights: Floats, mixture: Mixture, size: int, here: Floats, rows: Floats
) -> Floats:
    """Return the covariances of rows with the known points; the nearer to `here`, the faster."""
    t = _similarities(positions, size, here, weights)
    result = np.empty((len(rows), size))
    for m in range(len(rows)):
        out = result[m]
        for i in range(size):
            out[i] = t[i]
        for v in range(len(here)):
            if rows[m, v] != here[v]:
                known, old, new, weight = positions[v], here[v], rows[m, v], weights[v]
                for i in range(size):
                    out[i] += weight * (_gap(known[i], old) - _gap(known[i], new))
        for i in range(size):
            out[i] = _covariance(out[i], mixture)
    return result
