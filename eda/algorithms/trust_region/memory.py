"""The window on the trials that the trust region fits: some of them, decoded."""

import numpy as np

from eda.algorithms.trust_region.moves import distances, hashes
from eda.algorithms.trust_region.settings import SETTINGS
from eda.types import Levels
from mnlearn.common.types import Floats, Mask


class Memory:
    """Rows of levels with their `values` and `hashes`, oldest first; `good` ones are `usable`."""

    def __init__(self, variables: int, moves: int) -> None:
        self.window = int(np.clip(SETTINGS.points_per_move * moves, *SETTINGS.window))
        self.rows: Levels = np.empty((0, variables), dtype=np.int64)
        self.values: Floats = np.empty(0)
        self.hashes = np.empty(0, dtype=np.uint64)
        self.good = usable(self.values)

    def __len__(self) -> int:
        return len(self.values)

    def extend(self, rows: Levels, values: Floats) -> None:
        """Add points. That may show earlier values to be a penalty, or to be none."""
        self.rows = np.concatenate([self.rows, rows])
        self.values = np.concatenate([self.values, values])
        self.hashes = np.concatenate([self.hashes, hashes(rows)])
        self.good = usable(self.values)

    def revise(self, rows: Levels, values: Floats) -> bool:
        """Give those of the rows that it holds these values, and say whether any changed."""
        places, which = np.nonzero(self.hashes[:, None] == hashes(rows))
        changed = bool((self.values[places] != values[which]).any())
        self.values[places] = values[which]
        return changed

    def keep(self, kept: Mask) -> None:
        """Forget the other points."""
        self.rows, self.values = self.rows[kept], self.values[kept]
        self.hashes, self.good = self.hashes[kept], self.good[kept]

    def nearest(self, centre: Levels) -> tuple[Levels, Floats]:
        """Return a window of the good points nearest to a row, and their values."""
        places = np.flatnonzero(self.good)
        apart = distances(self.rows, centre[None])[places, 0]
        places = places[np.lexsort((-self.values[places], apart))[: self.window]]
        return self.rows[places], self.values[places]


def worth_keeping(values: Floats) -> Mask:
    """Return which points stay in a memory that may have overflowed: the latest and the best."""
    if len(values) <= SETTINGS.memory:
        return np.ones(len(values), dtype=bool)
    kept = np.arange(len(values)) >= len(values) - SETTINGS.memory // 2
    kept[np.argsort(-values, kind="stable")[: SETTINGS.memory // 4]] = True
    return kept


def usable(values: Floats) -> Mask:
    """Return which values say something about f: neither failures, nor a flat penalty.

    A penalty is a worst value that is far more common than the next one.
    """
    finite = values > -np.inf
    worst = finite & (values == values.min(where=finite, initial=np.inf))
    if (ties := np.count_nonzero(worst)) < SETTINGS.penalty_ties:
        return finite
    rest = finite & ~worst
    runners_up = np.count_nonzero(values == values.min(where=rest, initial=np.inf))
    return rest if ties > 2 * runners_up else finite
