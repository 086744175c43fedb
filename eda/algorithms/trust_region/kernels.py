"""The covariances of the Gaussian process, and their derivatives.

Known points are the columns of `positions`, whose rows are the `Coordinates`. Two points have a
similarity t, which is 1 where they are equal and 0 on average, and their covariance is a
polynomial in t. So a move changes t by a term for each variable that it touches, and all the
moves from one point are scored in a single pass over the known points each.
"""

import math
from collections.abc import Iterator

import numpy as np

from mnlearn.common.jit import lean_kernel
from mnlearn.common.types import Floats

Mixture = tuple[float, ...]  # variances: constant, single bits, pairs, quadruples, rough, noise
SIMILARITY: Mixture = 0.0, 1.0, 0.0, 0.0, 0.0, 0.0  # under which the covariance is t itself
_ROOT_HALF, _LOG_ROOT_TAU = math.sqrt(0.5), math.log(math.tau) / 2
_FAST = {"reassoc", "contract", "nsz", "nnan"}


def covariances(
    positions: Floats, weights: Floats, mixture: Mixture, size: int, here: Floats, rows: Floats
) -> Floats:
    """Return the covariances of rows with `size` known points, without the noise.

    The nearer the rows are to `here`, the faster.
    """
    result = np.empty((len(rows), size))
    _covariances(positions, weights, mixture, here, rows, np.empty(size), result)
    return result


def traces(
    positions: Floats, centring: Floats, mixture: Mixture, t: Floats, *matrices: Floats
) -> Iterator[tuple[Floats, Floats]]:
    """Yield tr(matrix · ∂K) for each share of the mixture, and for each variable's weight.

    The matrices are symmetric, and only their lower triangles are read.
    """
    lower = np.tri(len(t), dtype=bool)
    t, diagonal = t[lower], np.arange(1, len(t) + 1).cumsum() - 1
    square, half = t * t, 0.5 + 0.5 * t
    three = half * half * half
    fifteen = np.square(np.square(three)) * three
    parts = t, square, square * square, fifteen * half
    rise = mixture[1] + t * (2 * mixture[2] + 4 * mixture[3] * square) + 8 * mixture[4] * fifteen
    for matrix in matrices:
        entries, apart = 2 * matrix[lower], np.empty(len(positions))
        entries[diagonal] /= 2
        _sum_gaps(positions, slopes := entries * rise, apart)
        by_share = np.array([entries.sum(), *(entries @ part for part in parts), matrix.trace()])
        yield by_share, slopes.sum() - centring * apart


@lean_kernel(fastmath=_FAST, no_cpython_wrapper=True)
def _gap(a: float, b: float) -> float:
    """Rise smoothly from 0 to 1 as positions move a unit apart: 1 less Wendland's function."""
    rest = 1.0 - abs(a - b)
    rest = rest if rest > 0.0 else 0.0
    return 1.0 - rest * rest * rest * (4.0 - 3.0 * rest)


@lean_kernel(fastmath=_FAST)
def _covariances(
    positions: Floats,
    weights: Floats,
    mixture: Mixture,
    here: Floats,
    rows: Floats,
    base: Floats,
    out: Floats,
) -> None:
    """Write the similarities of `here` to `base`, and change them for each row."""
    constant, single, pair, quadruple, rough, _ = mixture
    size, width = len(base), len(here)
    for i in range(size):
        base[i] = 1.0
    for v in range(width):
        old, weight = here[v], weights[v]
        for i in range(size):
            base[i] -= weight * _gap(positions[v, i], old)
    for m in range(len(rows)):
        for i in range(size):
            out[m, i] = 0.0
        for v in range(width):
            if rows[m, v] != here[v]:
                old, new, weight = here[v], rows[m, v], weights[v]
                for i in range(size):
                    known = positions[v, i]
                    out[m, i] += weight * (_gap(known, old) - _gap(known, new))
        for i in range(size):
            t = base[i] + out[m, i]
            half = 0.5 + 0.5 * t
            eighth = (half * half) * (half * half) * ((half * half) * (half * half))
            smooth = constant + t * (single + t * (pair + quadruple * t * t))
            out[m, i] = smooth + rough * eighth * eighth


@lean_kernel(fastmath=_FAST)
def _sum_gaps(positions: Floats, slopes: Floats, out: Floats) -> None:
    """Write each variable's gaps times the `slopes`, which are a lower triangle row by row."""
    for v in range(len(positions)):
        total, j, start = 0.0, 0, 0
        while start < len(slopes):
            here = positions[v, j]
            for i in range(j):
                total += slopes[np.uint64(start + i)] * _gap(positions[v, i], here)
            j += 1
            start += j
        out[v] = total


@lean_kernel(fastmath=_FAST)
def variances(whitener: Floats, cross: Floats, prior: float, factor: float, out: Floats) -> None:
    """Write `factor` (`prior` - |L⁻¹ k|²) for each row k of `cross`.

    Four rows share a pass over L⁻¹. BLAS would multiply its zeros too.
    """
    count, size = cross.shape
    last = count - 1
    for a in range(0, count, 4):
        b = a + (a < last)
        c = b + (b < last)
        d = c + (c < last)
        pp = qq = rr = ss = 0.0
        for j in range(size):
            p = q = r = s = 0.0
            for i in range(j + 1):
                w = whitener[j, i]
                p, q = p + w * cross[a, i], q + w * cross[b, i]
                r, s = r + w * cross[c, i], s + w * cross[d, i]
            pp, qq, rr, ss = pp + p * p, qq + q * q, rr + r * r, ss + s * s
        out[d], out[c] = factor * (prior - ss), factor * (prior - rr)
        out[b], out[a] = factor * (prior - qq), factor * (prior - pp)


@lean_kernel()
def log_excesses(means: Floats, variances: Floats, level: float, out: Floats) -> None:
    """Write the logarithm of E max(0, y - level), for normal y with these means and variances."""
    for m in range(len(out)):
        deviation = math.sqrt(variances[m]) if variances[m] > 1e-14 else 1e-7
        z = (means[m] - level) / deviation
        log_density = -z * z / 2 - _LOG_ROOT_TAU
        if z > -5:
            out[m] = math.log(
                deviation * (math.exp(log_density) + z * math.erfc(-z * _ROOT_HALF) / 2)
            )
        else:  # the sum above cancels; this is the start of its continued fraction
            out[m] = log_density + math.log(deviation / (z * z + 3))
