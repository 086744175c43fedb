"""Compiled passes over whole columns of spins."""

import numpy as np

from mnlearn.common.jit import kernel
from mnlearn.common.types import Floats, Indices, Mask, Singles, Spins, Words

ANY_ORDER = {"reassoc", "contract"}  # lets sums run in vector lanes
_STRIP = 256  # rows, of which the first cache holds a line each
_SUMMED = 4096  # rows in one single-precision sum, which bounds its rounding error


def transpose(spins: Spins) -> Spins:
    """Return the transpose as a new array, by strips that stay in the cache."""
    columns = np.empty(spins.shape[::-1], np.int8)
    strip = _STRIP if len(columns) % 512 else _STRIP // 8  # such rows compete for the same lines
    for start in range(0, len(spins), strip):
        columns[:, start : start + strip] = spins[start : start + strip].T
    return columns


@kernel(fastmath=ANY_ORDER)
def column_sums(columns: Spins, weights: Floats) -> tuple[Floats, Floats, Mask]:
    """Return each column's weighted sum, the weight of its known values, and if any is missing."""
    n, m = columns.shape
    sums, sizes, gaps = np.empty(n), np.empty(n), np.empty(n, np.bool_)
    for j in range(n):
        total, size, known = 0.0, 0.0, 0.0
        for r in range(m):
            spin = np.float64(columns[j, r])
            total += weights[r] * spin
            size += weights[r] * spin * spin
            known += spin * spin
        sums[j], sizes[j], gaps[j] = total, size, known < m
    return sums, sizes, gaps


@kernel(fastmath=ANY_ORDER)
def correlate(columns: Spins, residuals: Singles, factor: Floats, out: Floats) -> None:
    """Add to `out` the products of residuals and columns, where `factor` is finite."""
    for j in range(len(columns)):
        for b in range(len(out)):
            for start in range(0, columns.shape[1] if factor[b, j] < np.inf else 0, _SUMMED):
                spins, residual = columns[j, start : start + _SUMMED], residuals[b, start:]
                part = np.float32(0.0)
                for r in range(len(spins)):
                    part += residual[r] * np.float32(spins[r])
                out[b, j] += part


@kernel()
def common_ones(bits: Words, nodes: Indices) -> Singles:
    """Count the bits that each of `nodes` shares with each row of `bits`."""
    counts = np.empty((len(nodes), len(bits)), np.float32)
    for j in range(len(bits)):
        for b in range(len(nodes)):
            node, total = nodes[b], 0
            for word in range(bits.shape[1]):
                common = bits[node, word] & bits[j, word]
                while common:  # LLVM turns this idiom into one popcount instruction
                    common, total = common & (common - np.uint64(1)), total + 1
            counts[b, j] = total
    return counts
