"""Functions whose solved blocks become the symbols of the next level."""

import math

import numpy as np
from numpy.typing import NDArray

from eda.problems.base import Problem
from mnlearn.common.checks import whole_number
from mnlearn.common.jit import kernel
from mnlearn.common.types import Floats, Mask


class _Hierarchy(Problem):
    """A block of k symbols earns `rewards[level, ones]`, unless one of them is void.

    It hands the symbol 0 or 1 up if all its symbols are that one, and else the void symbol.
    """

    def __init__(self, name: str, rewards: list[list[float]], constant: float = 0.0) -> None:
        self._rewards = np.array(rewards, dtype=np.float64)
        self._constant = float(constant)
        k, levels = len(rewards[0]) - 1, len(rewards)
        n = k**levels
        sizes = [k**level for level in range(1, levels + 1)]
        blocks = [tuple(range(i, i + size)) for size in sizes for i in range(0, n, size)]
        super().__init__(n, f"{name}-{n}", blocks)

    def _evaluate(self, ones: Mask) -> Floats:
        values = np.full(len(ones), self._constant)
        _add_rewards(ones, self._rewards, values)
        return values


class HIFF(_Hierarchy):
    """Hierarchical if-and-only-if: each block of 1, 2, 4, … equal bits earns its length."""

    def __init__(self, n: int) -> None:
        sizes = _block_sizes("HIFF", n, 2)
        super().__init__("hiff", [[size, 0, size] for size in sizes], constant=n)
        self.optimum = float(n * (len(sizes) + 1))


class HierarchicalTrap(_Hierarchy):
    """Traps of three symbols on every level, each worth the number of bits below it.

    000 and 111 tie on the lower levels; at the top 000 earns nine tenths of 111.
    """

    def __init__(self, n: int) -> None:
        sizes = _block_sizes("a hierarchical trap", n, 3)
        zeros = [*sizes[:-1], 0.9 * n]
        rewards = [[low, low / 2, 0, size] for low, size in zip(zeros, sizes, strict=True)]
        super().__init__("htrap", rewards)
        self.optimum = float(n * len(sizes))


def _block_sizes(label: str, n: int, k: int) -> list[int]:
    levels = round(math.log(whole_number("n", n, least=k), k))
    if k**levels != n:
        raise ValueError(f"{label} needs n to be a power of {k}, such as {k**levels}, not {n}")
    return [k**level for level in range(1, levels + 1)]


@kernel()
def _add_rewards(ones: Mask, rewards: NDArray, values: NDArray) -> None:
    k = rewards.shape[1] - 1
    void = k + 1  # so large that a block's sum gives it away
    symbols = np.empty(ones.shape[1], dtype=np.int64)
    for row in range(len(ones)):
        blocks = len(symbols)
        for i in range(blocks):
            symbols[i] = ones[row, i]
        for level in range(len(rewards)):
            blocks //= k
            for block in range(blocks):
                count = 0
                for i in range(block * k, block * k + k):
                    count += symbols[i]
                if count <= k:
                    values[row] += rewards[level, count]
                symbols[block] = 0 if count == 0 else 1 if count == k else void
