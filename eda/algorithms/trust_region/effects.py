"""What each variable does near the best point."""

import heapq

import numpy as np

from eda.algorithms.trust_region.memory import Memory, usable
from eda.algorithms.trust_region.moves import Moves, moved
from eda.algorithms.trust_region.process import Process
from eda.algorithms.trust_region.settings import SETTINGS
from eda.models.archive import Archive, to_points
from eda.space.levels import Space
from mnlearn.common.types import Floats

FITS = 4  # steps from the prior kernel, after which it has all but settled


def estimate_effects(space: Space, archive: Archive, best: int, *, noisy: bool) -> Floats | None:
    """Return the change in f by each variable alone, or None if no values differ.

    For a variable of two levels it is the change from the first to the second. For another it is
    the best change by one move from the best point. A change that was measured without noise is
    given as it is, and the others are predicted by a Gaussian process.
    """
    moves = Moves(space.levels, space.ordered, space.real)
    memory, process = Memory(space, len(moves)), Process(space)
    points = heapq.nsmallest(2 * memory.window, archive.values, lambda p: (p ^ best).bit_count())
    rows, values, (centre,) = memory.extend(points), archive.lookup(points), memory.decode([best])
    memory.good = usable(values)
    if len(np.unique(values[values > -np.inf])) < 2 or not memory.good.any():
        return None
    held = memory.nearest(centre, values)
    for _ in range(FITS):
        process.fit(rows[held], values[held])
    effects = np.full(len(centre), -np.inf)
    for variables, levels in moves.every(centre, SETTINGS.singles):
        if set(variables.tolist()) <= set(space.identifiers):
            continue
        rows = moved(centre, variables, levels)[:-1]
        values = archive.lookup(to_points(space.encode(rows)))
        measured = (values > -np.inf) & (not noisy)
        changes = process.changes(centre, rows)
        with np.errstate(over="ignore"):
            changes[measured] = values[measured] - archive[best]
        np.maximum.at(effects, variables, changes)
    effects[list(space.identifiers)] = np.nan
    return np.where((space.levels == 2) & (centre == 1), -effects, effects) + 0.0
