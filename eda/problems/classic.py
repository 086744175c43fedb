"""The synthetic functions on which estimation-of-distribution algorithms are usually tried."""

from typing import Any

import numpy as np

from eda.problems.additive import MAX_WIDTH, Additive
from eda.problems.base import Goal, Opaque
from mnlearn.common.checks import whole_number
from mnlearn.common.types import Floats, Mask

_MOST_ENTRIES = 2**27  # in all tables together: 1 GB


class OneMax(Additive):
    """The number of ones."""

    def __init__(self, n: int) -> None:
        n = whole_number("n", n)
        super().__init__(n, f"onemax-{n}", (((i,), (0, 1)) for i in range(n)))
        self.optimum = float(n)


class LeadingOnes(Opaque):
    """The number of ones before the first zero."""

    def __init__(self, n: int) -> None:
        super().__init__(n, "leading-ones")
        self.optimum = float(self.n)

    def _evaluate(self, ones: Mask) -> Floats:
        return np.logical_and.accumulate(ones, axis=1).sum(axis=1, dtype=np.float64)


class AlternatedBits(Additive):
    """The number of neighbouring bits that differ: a chain."""

    def __init__(self, n: int) -> None:
        n = whole_number("n", n)
        links = (((i, i + 1), (0, 1, 1, 0)) for i in range(n - 1))
        super().__init__(n, f"alternated-bits-{n}", links)
        self.optimum = float(n - 1)


class Trap(Additive):
    """Consecutive blocks of `k` bits. One with u ones is worth k if u = k, and else k - 1 - u."""

    def __init__(self, n: int, k: int = 5) -> None:
        n, k = whole_number("n", n), _block_size(k, least=1)
        if n % k:
            raise ValueError(f"a trap's n must be a multiple of k = {k}, not {n}")
        _check_tables(n // k, k)
        ones = np.bitwise_count(np.arange(2**k)).astype(int)
        table = np.where(ones == k, k, k - 1 - ones)
        super().__init__(n, f"trap{k}-{n}", ((range(i, i + k), table) for i in range(0, n, k)))
        self.optimum = float(n)


class NKLandscape(Additive):
    """Adjacent NK: a random table in [0, 1) for each bit and the `k` that follow it on a ring.

    The optimum is exact for k ≤ 10.
    """

    def __init__(self, n: int, k: int = 4, seed: Any = 0) -> None:
        k = _block_size(k, least=0)
        n = whole_number("n", n, least=k + 1)
        _check_tables(n, k + 1)
        # Multiples of 2⁻³⁰ add up without rounding, so equal sums compare as equal.
        tables = np.random.default_rng(seed).integers(2**30, size=(n, 2 ** (k + 1))) / 2**30
        windows = (np.arange(n)[:, None] + np.arange(k + 1)) % n
        super().__init__(n, f"nk{k}-{n}", zip(windows, tables, strict=True))


class LABS(Opaque):
    """Low-autocorrelation binary sequences: the merit factor n² / (2 Σ C_k²), for k from 1."""

    goal = Goal("the merit factor")

    def __init__(self, n: int) -> None:
        super().__init__(whole_number("n", n, least=2), "labs")

    def _evaluate(self, ones: Mask) -> Floats:
        values = np.empty(len(ones))
        for row, spins in enumerate(2.0 * ones - 1):
            correlations = np.correlate(spins, spins, "full")[: self.n - 1]
            values[row] = self.n**2 / (2 * correlations @ correlations)
        return values


def _check_tables(count: int, bits: int) -> None:
    if count * 2**bits > _MOST_ENTRIES:
        raise ValueError(f"{count:,} tables over {bits} bits would fill the memory: lower n or k")


def _block_size(k: int, least: int) -> int:
    if whole_number("k", k, least) >= MAX_WIDTH:
        raise ValueError(f"k must be less than {MAX_WIDTH}, not {k}")
    return int(k)
