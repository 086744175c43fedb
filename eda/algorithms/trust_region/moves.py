"""The moves from one point that are worth a closer look, within bounds on sums over variables."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from eda.types import Levels
from mnlearn.common.jit import lean_kernel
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
        self._offsets, self._ranges = np.concatenate(offsets), bool(self._ordered.any())
        self._flips = bool((levels == 2).all())

    def __len__(self) -> int:
        return len(self._offsets)

    def some(self, here: Levels, most: int, rng: np.random.Generator) -> tuple[Levels, Levels]:
        """Return up to `most` moves in random order: their variables, and the new levels."""
        rng.shuffle(order := np.arange(len(self._offsets)))
        return self._made(here, order[:most])

    def every(self, here: Levels, most: int) -> Iterator[tuple[Levels, Levels]]:
        """Yield all the moves, up to `most` at a time."""
        for start in range(0, len(self), most):
            yield self._made(here, np.arange(start, min(start + most, len(self))))

    def _made(self, here: Levels, chosen: Levels) -> tuple[Levels, Levels]:
        if self._flips:
            return chosen, (1 - here)[chosen]
        variables = self._variables[chosen]
        levels = here[variables] + self._offsets[chosen]
        wrapped = levels % self._levels[variables]
        if not self._ranges:
            return variables, wrapped
        within = ~self._ordered[variables] | (levels == wrapped)
        return variables[within], wrapped[within]


def moved(here: Levels, variables: Levels, levels: Levels) -> Levels:
    """Return the row that each move leads to, and last `here` itself."""
    rows = here[None].repeat(len(variables) + 1, axis=0)
    rows[np.arange(len(variables)), variables] = levels
    return rows


@cache
def _multipliers(size: int) -> Levels:
    """Return the odd number by which each variable's level counts in a hash."""
    return np.random.default_rng(0).integers(-(2**63), 2**63, size) | 1


def hashes(rows: Levels) -> Levels:
    """Return a number for each row. It is a sum that wraps around, so moves add to it."""
    return rows @ _multipliers(rows.shape[-1])


def shortlist(
    here: Levels,
    variables: Levels,
    levels: Levels,
    gains: Floats,
    centres: Levels,
    changes: Floats,
    room: Floats,
    known: Levels,
    count: int,
    stride: int,
) -> Levels:
    """Return new rows within the bounds, ranked as if the `gains` of single moves added up.

    They are `count` single moves, `count` pairs, and the best 4, 8, 16, … moves made together.
    Each move `changes` some sums, which may fall and rise by the two rows of `room`; a last row of
    `changes` is 0. The first sums are the distances from the `centres`: their `room` is that at a
    distance of 0, and their `changes` are still to be written. One pair in `stride` is tried, and
    no row has one of the `known` hashes.
    """
    rows, order = here[None].repeat(2 * count + JOINT_SIZES + 1, 0), (-gains).argsort(kind="stable")
    moves = variables, levels, gains, order, centres, changes, room
    scratch = np.empty(2 * count), np.empty((3, max(2 * count, len(order))), np.int64)
    return rows[: _shortlist(*moves, _multipliers(len(here)), known, stride, *scratch, rows)]


@lean_kernel(no_cpython_wrapper=True)
def _admits(changes: Floats, i: int, j: int, room: Floats, code: int, known: Levels) -> bool:
    """Whether two rows of changes together keep the bounds, and the hash is new."""
    _, sums = changes.shape
    for c in range(sums):
        if not room[0, c] <= changes[i, c] + changes[j, c] <= room[1, c]:
            return False
    matches = 0
    for k in range(len(known)):
        matches += known[k] == code
    return matches == 0


@lean_kernel()
def _shortlist(
    variables: Levels,
    levels: Levels,
    gains: Floats,
    order: Levels,
    centres: Levels,
    changes: Floats,
    room: Floats,
    factors: Levels,
    known: Levels,
    stride: int,
    best: Floats,
    notes: Levels,
    rows: Levels,
) -> np.int64:
    """Make the moves in copies of the starting row, and return how many `rows` they fill.

    `best` gets the gains of the leading singles and then of the leading pairs, in falling order.
    `notes` gets their first moves, their second moves, and what any move adds to a hash.
    """
    size, count = len(order), len(best) // 2
    _, sums = changes.shape
    found = made = code = np.int64(0)
    for v in range(len(factors)):
        code += rows[0, v] * factors[v]
        for c in range(len(centres)):
            if centres[c, v] != rows[0, v]:
                room[0, c] -= 1
                room[1, c] -= 1
    for i in range(size):
        v = variables[i]
        old, new = rows[0, v], levels[i]
        notes[2, i] = (new - old) * factors[v]
        for c in range(len(centres)):
            changes[i, c] = (centres[c, v] == old) - 1.0 * (centres[c, v] == new)
    for k in range(2 * count):
        best[k] = -np.inf
    for a in range(-1, size):  # a single move is the partner of none
        i, first, start, own = size, 0, code, 0.0
        if a >= 0:
            i = order[a]
            first, start, own = count, code + notes[2, i], gains[i]
        for b in range(a + 1, size):
            j, k = order[b], first + count - 1
            if own + gains[j] <= best[k]:
                break
            if a >= 0 and (variables[i] == variables[j] or (i + j) % stride != 0):
                continue
            if _admits(changes, i, j, room, start + notes[2, j], known):
                while k > first and best[k - 1] < own + gains[j]:
                    best[k] = best[k - 1]
                    notes[0, k], notes[1, k] = notes[0, k - 1], notes[1, k - 1]
                    k -= 1
                best[k], notes[0, k], notes[1, k] = own + gains[j], i if a >= 0 else j, j
    for k in range(2 * count):
        if best[k] > -np.inf:
            i, j = notes[0, k], notes[1, k]
            rows[found, variables[i]], rows[found, variables[j]] = levels[i], levels[j]
            found += 1
    for a in range(size):
        i = order[a]
        if gains[i] <= 0 or made == 2 << JOINT_SIZES:
            break
        v = variables[i]
        if rows[-2, v] == rows[-1, v]:  # the last row is left as it was
            made, code = made + 1, code + notes[2, i]
            for k in range(found, len(rows) - 1):
                rows[k, v] = levels[i]
            if made > 2 and made & (made - 1) == 0:
                found += _admits(changes, size, i, room, code, known)
            for c in range(sums):
                changes[size, c] += changes[i, c]
    return found
