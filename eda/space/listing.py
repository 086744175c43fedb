"""Every point that linear constraints allow, where those are few."""

from collections.abc import Iterator

import numpy as np

from eda.space.linear import Linear
from eda.types import Levels

MOST_CELLS = 2**23  # sums held at once, and branches kept in all, which bounds the memory
SLACK = 1e-9  # of the sums' size, so that rounding cuts off no feasible point
BLOCK = 1024


class Listing:
    """A tree that sets one variable after another, and cuts branches that must break a bound.

    It is `complete` if it stayed small enough. Its leaves then include every feasible point.
    """

    def __init__(self, linear: Linear, sizes: Levels) -> None:
        self._branches: list[Levels] = []  # for each variable: parent * size + level
        self._sizes = sizes.tolist()
        affordable = sum(self._sizes) * len(linear.lower) <= MOST_CELLS >= max(sizes) * len(sizes)
        self.complete = bool(affordable) and self._grow(linear)

    def _grow(self, linear: Linear) -> bool:
        sums = linear.totals(np.zeros((1, len(self._sizes)), dtype=np.int64))
        steps = []
        for variable, size in enumerate(self._sizes):
            rows = np.zeros((size, len(self._sizes)), dtype=np.int64)
            rows[:, variable] = np.arange(size)
            steps.append(linear.totals(rows) - sums)
        least, most = sum(s.min(axis=0) for s in steps), sum(s.max(axis=0) for s in steps)
        slack, kept = SLACK * (np.abs(sums[0]) + most - least), 0
        for step in steps:
            if len(sums) * step.size > MOST_CELLS or kept > MOST_CELLS:
                self._branches = []
                return False
            least, most = least - step.min(axis=0), most - step.max(axis=0)
            sums = (sums[:, None] + step).reshape(-1, sums.shape[1])
            viable = (sums + least <= linear.upper + slack) & (sums + most >= linear.lower - slack)
            self._branches.append(np.flatnonzero(viable.all(axis=1)))
            sums = sums[self._branches[-1]]
            kept += len(sums)
        return True

    def leaves(self, rng: np.random.Generator) -> Iterator[Levels]:
        """Yield all the leaves of a complete tree in random order, a block at a time."""
        order = rng.permutation(len(self._branches[-1]))
        for start in range(0, len(order), BLOCK):
            nodes, columns = order[start : start + BLOCK], []
            for branches, size in zip(self._branches[::-1], self._sizes[::-1], strict=True):
                nodes, levels = np.divmod(branches[nodes], size)
                columns.append(levels)
            yield np.column_stack(columns[::-1])
