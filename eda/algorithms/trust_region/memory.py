"""The trials that the trust region's models are fitted to, decoded."""

from itertools import compress

import numpy as np

from eda.algorithms.trust_region.moves import hashes
from eda.algorithms.trust_region.settings import SETTINGS
from eda.models.archive import to_bits
from eda.space.levels import Space
from eda.types import Levels
from mnlearn.common.types import Floats, Indices, Mask


class Memory:
    """Some `points` of the table of trials, oldest first, with their `rows` and `hashes`.

    It keeps no outcomes. Whoever reads those from the table says which points are `good`.
    """

    def __init__(self, space: Space, moves: int) -> None:
        self._space = space
        self.window = int(np.clip(SETTINGS.points_per_move * moves, *SETTINGS.window))
        self.points: list[int] = []
        self.rows = self.decode([])
        self.hashes = hashes(self.rows)
        self.good = np.empty(0, dtype=bool)

    def __len__(self) -> int:
        return len(self.points)

    def decode(self, points: list[int]) -> Levels:
        """Return the rows of any points."""
        if not points:
            return np.empty((0, len(self._space.levels)), dtype=np.int64)
        return self._space.decode(to_bits(points, self._space.n))

    def extend(self, points: list[int]) -> Levels:
        """Add points, and return their rows."""
        self.points += points
        self.rows = np.concatenate([self.rows, rows := self.decode(points)])
        self.hashes = np.concatenate([self.hashes, hashes(rows)])
        return rows

    def keep(self, kept: Mask) -> None:
        """Forget the other points."""
        self.points, self.rows = list(compress(self.points, kept)), self.rows[kept]
        self.hashes, self.good = self.hashes[kept], self.good[kept]

    def nearest(self, centre: Levels, merits: Floats) -> Indices:
        """Return a window of the good points nearest to a row; of equally near ones, the better."""
        places = np.flatnonzero(self.good)
        apart = (self.rows != centre).sum(axis=1)[places]
        return places[np.lexsort((-merits[places], apart))[: self.window]]


def worth_keeping(values: Floats) -> Mask:
    """Return which points stay in a memory that has overflowed: the latest and the best."""
    kept = np.arange(len(values)) >= len(values) - SETTINGS.memory // 2
    kept[np.argsort(-values, kind="stable")[: SETTINGS.memory // 4]] = True
    return kept


def usable(values: Floats) -> Mask:
    """Return which values say something about f: neither failures, nor a flat penalty.

    A penalty is a worst value that is far more common than the next one.
    """
    finite = values > -np.inf
    worst = values == values.min(where=finite, initial=np.inf)
    if (ties := np.count_nonzero(worst)) < SETTINGS.penalty_ties:
        return finite
    rest = finite & ~worst
    runners_up = np.count_nonzero(values == values.min(where=rest, initial=np.inf))
    return rest if ties > 2 * runners_up else finite
