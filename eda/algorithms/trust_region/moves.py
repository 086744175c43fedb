"""The moves from one point that are worth a closer look, within bounds on sums over variables."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from eda.types import Levels
from mnlearn.common.jit import kernel
from mnlearn.common.types import Floats, Mask

REAL_SCALES = 6  # of the moves along a real range: a half of it, a quarter, and so on
JOINT_SIZES = 8  # of moves made together: 4, 8, and so on


class Moves:
    """Changes of one variable: to any other choice, or by a power of two along a range."""

    def __init__(self, levels: Levels, ordered: Mask, real: Mask | None = None) -> None:
        self._levels, self._ordered = levels, ordered & (levels > 2)
        scales = (levels if real is None else np.where(real, REAL_SCALES, levels)).tolist()
        offsets = [
            [sign << k for k in range((size - 1).bit_length())[-most:] for sign in (1, -1)]
            if in_order
            else range(1, size)
            for size, in_order, most in zip(levels.tolist(), self._ordered, scales, strict=True)
        ]
        self._variables = np.repeat(np.arange(len(levels)), list(map(len, offsets)))
        self._offsets = np.concatenate(offsets)

    def __len__(self) -> int:
        return len(self._offsets)

    def some(self, here: Levels, most: int, rng: np.random.Generator) -> tuple[Levels, Levels]:
        """Return up to `most` moves in random order: their variables, and the rows they lead to."""
        return self._made(here, rng.permutation(len(self))[:most])

    def every(self, here: Levels, most: int) -> Iterator[tuple[Levels, Levels]]:
        """Yield all the moves, up to `most` at a time."""
        for start in range(0, len(self), most):
            yield self._made(here, np.arange(start, min(start + most, len(self))))

    def _made(self, here: Levels, chosen: Levels) -> tuple[Levels, Levels]:
        variables, offsets = self._variables[chosen], self._offsets[chosen]
        levels, sizes = here[variables] + offsets, self._levels[variables]
        within = ~self._ordered[variables] | ((levels >= 0) & (levels < sizes))
        variables = variables[within]
        rows = here[None].repeat(len(variables), axis=0)
        rows[np.arange(len(rows)), variables] = (levels % sizes)[within]
        return variables, rows


def distances(rows: Levels, others: Levels) -> Floats:
    """Return the number of variables in which each row differs from each of a few others."""
    return (rows[:, None] != others).sum(axis=2, dtype=float)


@cache
def _multipliers(size: int) -> Levels:
    """Return the odd number by which each variable's level counts in a hash."""
    return np.random.default_rng(0).integers(-(2**63), 2**63, size) | 1


def hashes(rows: Levels) -> Levels:
    """Return a number for each row. It is a sum that wraps around, so moves add to it."""
    return rows @ _multipliers(rows.shape[-1])


@kernel()
def _is_new(code: int, known: Levels) -> bool:
    matches = 0
    for k in range(len(known)):
        matches += known[k] == code
    return matches == 0


@kernel()
def _fits(changes: Floats, i: int, j: int, lower: Floats, upper: Floats) -> bool:
    """Whether move i keeps the bounds, together with move j unless that is the same."""
    for c in range(len(lower)):
        if not lower[c] <= changes[i, c] + (i != j) * changes[j, c] <= upper[c]:
            return False
    return True


@kernel()
def shortlist(
    here: Levels,
    variables: Levels,
    singles: Levels,
    gains: Floats,
    order: Levels,
    changes: Floats,
    lower: Floats,
    upper: Floats,
    steps: Levels,
    known: Levels,
    count: int,
    stride: int,
) -> Levels:
    """Return new rows within the bounds, ranked as if the `gains` of single moves added up.

    They are `count` single moves, `count` pairs, and the best 4, 8, 16, … moves made together.
    Each single move `changes` the sums that the bounds apply to. `order` ranks the gains, and
    one pair in `stride` is tried. `steps` and `known` are `hashes`, less that of `here`.
    """
    size, found = len(singles), 0
    rows = np.empty((2 * count + JOINT_SIZES, len(here)), dtype=np.int64)
    for i in order:
        if found < count and _fits(changes, i, i, lower, upper) and _is_new(steps[i], known):
            for v in range(len(here)):
                rows[found, v] = singles[i, v]
            found += 1

    row, total, made, code = here.copy(), np.zeros((1, len(lower))), 0, 0
    for i in order:
        if gains[i] > 0 and row[variables[i]] == here[variables[i]] and made < 2 << JOINT_SIZES:
            row[variables[i]], made = singles[i, variables[i]], made + 1
            code += steps[i]
            for c in range(len(lower)):
                total[0, c] += changes[i, c]
            if made > 2 and made & (made - 1) == 0 and _fits(total, 0, 0, lower, upper):
                for v in range(len(here)):
                    rows[found, v] = row[v]
                found += _is_new(code, known)

    # Each move's partners are gone through from the best down, and the best pair is taken next.
    partners, sums = np.arange(size), np.full(size, np.inf)
    fresh, last = np.zeros(size, dtype=np.bool_), found + count
    while found < last:
        a, highest = -1, -np.inf
        for b in range(size):
            if sums[b] > highest:
                a, highest = b, sums[b]
        if a < 0:
            break
        i = order[a]
        if fresh[a]:
            j = order[partners[a]]
            for v in range(len(here)):
                rows[found, v] = singles[i, v]
            rows[found, variables[j]] = singles[j, variables[j]]
            found += _is_new(steps[i] + steps[j], known)
        sums[a], fresh[a] = -np.inf, True
        for b in range(partners[a] + 1, size):
            j = order[b]
            if (i + j) % stride != 0 or variables[i] == variables[j]:
                continue
            if _fits(changes, i, j, lower, upper):
                partners[a], sums[a] = b, gains[i] + gains[j]
                break
    return rows[:found]
