"""Every point that linear constraints allow, where those are few."""

from dataclasses import dataclass

import numpy as np

from eda.space.linear import Linear
from eda.types import Levels

MOST_CELLS = 2**23  # sums held at once, and branches kept in all, which bounds the memory
SLACK = 1e-9  # of the sums' size, so that rounding cuts off no feasible point


@dataclass
class Listing:
    """A tree that sets one variable after another, and cuts branches that must break a bound.

    Its leaves include every feasible point.
    """

    sizes: list[int]
    branches: list[Levels]  # for each variable: parent * size + level

    @classmethod
    def of(cls, linear: Linear, sizes: Levels, most_leaves: int) -> "Listing | None":
        """Grow the tree, or return None if it is too large."""
        tree, first = cls(sizes.tolist(), []), np.zeros((1, len(sizes)), dtype=np.int64)
        if max(sum(tree.sizes) * len(linear.lower), max(tree.sizes) * len(sizes)) > MOST_CELLS:
            return None
        sums, steps = linear.totals(first), []
        for variable, size in enumerate(tree.sizes):
            rows = first.repeat(size, axis=0)
            rows[:, variable] = np.arange(size)
            steps.append(linear.totals(rows) - sums)
        least, most = sum(s.min(axis=0) for s in steps), sum(s.max(axis=0) for s in steps)
        slack, kept = SLACK * (np.abs(sums[0]) + most - least), 0
        for step in steps:
            if max(len(sums) * step.size, kept) > MOST_CELLS:
                return None
            least, most = least - step.min(axis=0), most - step.max(axis=0)
            sums = (sums[:, None] + step).reshape(-1, sums.shape[1])
            viable = (sums + least <= linear.upper + slack) & (sums + most >= linear.lower - slack)
            tree.branches.append(np.flatnonzero(viable.all(axis=1)))
            sums, kept = sums[tree.branches[-1]], kept + len(tree)
        return tree if len(tree) <= most_leaves else None

    def __len__(self) -> int:
        return len(self.branches[-1])

    def rows(self, leaves: Levels) -> Levels:
        """Return the points at the leaves of these numbers."""
        nodes, columns = leaves, []
        for branches, size in zip(self.branches[::-1], self.sizes[::-1], strict=True):
            nodes, levels = np.divmod(branches[nodes], size)
            columns.append(levels)
        return np.column_stack(columns[::-1])
