"""Sums of small look-up tables, and their exact maximum by variable elimination."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eda.problems.base import Problem
from mnlearn.common.jit import kernel
from mnlearn.common.types import Floats, Mask

# Elimination builds tables over at most this many bits, which admits the 10 × 10 torus.
MAX_WIDTH = 21
_MOST_CELLS = 2**32  # in all of them together: 2 GB of choices for the backward pass


class Additive(Problem):
    """f(x) = Σ table[x[group]], where each table has one axis of length 2 for each variable."""

    def __init__(self, n: int, name: str, terms: Iterable[tuple[Sequence[int], ArrayLike]]) -> None:
        pairs = list(terms)
        super().__init__(n, name, [tuple(map(int, group)) for group, _ in pairs])
        self._variables = np.array([i for group in self.groups for i in group], dtype=np.uint32)
        self._starts = np.cumsum([0, *map(len, self.groups)]).astype(np.uint32)
        self._entries = np.concatenate([np.empty(0), *(np.ravel(table) for _, table in pairs)])
        if not np.isfinite(self._entries).all():
            raise ValueError(f"the weights of {name} must be finite")

    def _evaluate(self, ones: Mask) -> Floats:
        values = np.empty(len(ones))
        _sum_tables(ones, self._variables, self._starts, self._entries, values)
        return values

    @cached_property
    def optimum(self) -> float | None:
        """The exact maximum where eliminating the variables in their order is cheap, else None."""
        scopes = _elimination_scopes(self.n, self.groups)
        return None if scopes is None else self(_best_point(scopes, self._tables()))

    def _tables(self) -> Iterator[tuple[list[int], Floats]]:
        """Yield each term that has variables, with its axes in ascending order."""
        start = 0
        for group in self.groups:
            table = self._entries[start : start + 2 ** len(group)].reshape((2,) * len(group))
            start += table.size
            if group:
                yield sorted(group), table.transpose(np.argsort(group))


@kernel()
def _sum_tables(
    ones: Mask, variables: NDArray, starts: NDArray, entries: Floats, values: Floats
) -> None:
    for row in range(len(ones)):
        total, offset = 0.0, 0
        for term in range(len(starts) - 1):
            pattern = 0
            for position in range(starts[term], starts[term + 1]):
                pattern = 2 * pattern + ones[row, variables[position]]
            total += entries[offset + pattern]
            offset += 1 << (starts[term + 1] - starts[term])
        values[row] = total


def _elimination_scopes(n: int, groups: list[tuple[int, ...]]) -> list[list[int]] | None:
    """Return the variables of the table from which each of 0, 1, … is eliminated."""
    scopes = [{i} for i in range(n)]
    for group in filter(None, groups):
        scopes[min(group)].update(group)
    for i, scope in enumerate(scopes):
        if len(scope) > MAX_WIDTH:
            return None
        if rest := scope - {i}:
            scopes[min(rest)] |= rest
    cells = sum(2 ** len(scope) for scope in scopes)
    return [sorted(scope) for scope in scopes] if cells <= _MOST_CELLS else None


def _best_point(scopes: list[list[int]], terms: Iterable[tuple[list[int], Floats]]) -> NDArray:
    """Max-sum bucket elimination, then a backward pass that reads off a maximiser."""
    buckets: dict[int, list[tuple[list[int], Floats]]] = {i: [] for i in range(len(scopes))}
    for group, table in terms:
        buckets[group[0]].append((group, table))
    prefers_one = []
    for i, scope in enumerate(scopes):
        total = np.zeros((2,) + (1,) * (len(scope) - 1))
        for group, table in buckets.pop(i):
            total = total + table.reshape([2 if j in group else 1 for j in scope])
        prefers_one.append(total[1] > total[0])
        if len(scope) > 1:
            buckets[scope[1]].append((scope[1:], np.maximum(total[0], total[1])))
    x = np.zeros(len(scopes), dtype=np.int64)
    for i in reversed(range(len(scopes))):
        x[i] = prefers_one[i][tuple(x[scopes[i][1:]])]
    return x
