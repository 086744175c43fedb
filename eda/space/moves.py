"""Random points and random changes, before any constraint is looked at."""

import numpy as np

from eda.types import Levels
from mnlearn.common.types import Mask

SWAPS = 0.25  # the share of changes that exchange two variables' levels, which keeps their counts


def scatter(count: int, sizes: Levels, rng: np.random.Generator) -> Levels:
    """Return rows that range from uniform to nearly all at the first level, or the last.

    Limits on a count or a sum leave only such corners, which uniform points never reach.
    """
    shape = count, len(sizes)
    spread = np.exp(rng.uniform(-np.log(4 * len(sizes)), 0, (count, 1)))
    small = np.exp(rng.random(shape) * np.log(sizes)).astype(np.int64) % sizes
    drawn = np.where(rng.random((count, 1)) < 0.5, small, rng.integers(sizes, size=shape))
    levels = np.where(rng.random(shape) < spread, drawn, 0)
    return np.where(rng.random((count, 1)) < 0.5, levels, sizes - 1 - levels)


def mutate(levels: Levels, sizes: Levels, ordered: Mask, rng: np.random.Generator) -> Levels:
    """Return the rows with one change each, and with each further one half as likely."""
    changed, rows = levels.astype(np.int64), np.arange(len(levels))
    while len(rows):
        i, j = rng.integers(len(sizes), size=(2, len(rows)))
        old, other, size = changed[rows, i], changed[rows, j], sizes[i]
        jump = (size ** rng.random(len(rows))).astype(np.int64)  # small ones are likely
        jump *= rng.choice([-1, 1], len(rows))
        near = np.clip(old + jump, 0, size - 1)
        near = np.where(near == old, np.clip(old - jump, 0, size - 1), near)
        new = np.where(ordered[i], near, (old + rng.integers(1, size)) % size)
        swap = (rng.random(len(rows)) < SWAPS) & (size == sizes[j]) & (old != other)
        changed[rows, i] = np.where(swap, other, new)
        changed[rows[swap], j[swap]] = old[swap]
        rows = rows[rng.random(len(rows)) < 0.5]
    return changed


def approach(levels: Levels, goals: Levels, rng: np.random.Generator) -> Levels:
    """Return the rows with one to three of the variables that differ from their goals' set so."""
    order = np.where(levels != goals, rng.random(levels.shape), np.inf)
    least = np.sort(order, axis=1)
    last = rng.integers(min(3, levels.shape[1]), size=(len(levels), 1))
    return np.where(order <= np.take_along_axis(least, last, axis=1), goals, levels)
