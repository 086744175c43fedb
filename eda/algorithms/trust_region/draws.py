"""Random rows for a climb to choose among, where moves cannot be listed or mostly lead nowhere."""

import numpy as np

from eda.algorithms.trust_region.memory import Memory
from eda.space.candidates import CandidateSpace
from eda.space.levels import Space
from eda.types import Levels
from mnlearn.common.types import Mask

STEPS = 0.001, 0.4  # the least and greatest deviation of a step, as shares of a range
DRAWN = 192  # steps from a point with real variables
SCORED = 2048  # candidates whose improvement is computed at once; a longer list is sampled
RIVALS = 32  # random candidates, of which the farthest from those known becomes a first point
FRONTIER = 0.1, 1.0  # a row may be so many times as far from a success as from a failure


def perturbed(space: Space, here: Levels, rng: np.random.Generator) -> Levels:
    """Return feasible rows in which some ordered variables took normal steps, of all sizes.

    Now and then a choice changes too, as it may pay only together with other numbers.
    """
    shape, last = (DRAWN, len(here)), space.levels - 1
    deviations = STEPS[0] * (STEPS[1] / STEPS[0]) ** rng.random((DRAWN, 1))
    moving = rng.random(shape) < len(here) ** -rng.random((DRAWN, 1))
    steps = np.rint(moving * deviations * rng.normal(size=shape) * last).astype(np.int64)
    others = np.where(rng.random(shape) < deviations, rng.integers(space.levels, size=shape), here)
    rows = np.where(space.ordered, (here + steps).clip(0, last), others)
    if space.linear:
        rows = space.linear.repair(rows, rng)
    return rows[space.feasible(rows)]


def listed(space: CandidateSpace, here: Levels, rng: np.random.Generator) -> Levels:
    """Return all the candidates, or of a long list those nearest to `here` and some others."""
    if len(space.rows) <= SCORED:
        return space.rows
    near = space.neighbours(here, SCORED // 2, rng)
    return np.vstack([near, space.sample(SCORED // 2, rng)])


def spread(space: Space, count: int, known: Levels, rng: np.random.Generator) -> Levels:
    """Return candidates far from each other and from the `known` rows.

    A list crowds around some default, and random rows would show little else.
    """
    for _ in range(count):
        rows = space.sample(RIVALS, rng)
        apart = space.distances(rows, known).min(axis=1, initial=np.inf)
        known = np.vstack([known, rows[apart.argmax()]])
    return known[-count:]


def clear_of_failures(space: Space, rows: Levels, memory: Memory, reach: float) -> Mask:
    """Return which rows are at most `reach` times as far from a success as from a failure.

    The process knows nothing of failures, and would try next to each for ever.
    """
    if memory.good.all():
        return np.ones(len(rows), dtype=bool)
    good, failed = (
        space.distances(rows, memory.rows[kind][-2 * memory.window :]).min(axis=1)
        for kind in (memory.good, ~memory.good)
    )
    return good <= reach * failed
