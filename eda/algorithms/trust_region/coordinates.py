"""Where a Gaussian process places a point: a coordinate for each variable and believed pair."""

import numpy as np

from eda.algorithms.trust_region.settings import SETTINGS
from eda.space.levels import Space
from eda.types import Levels
from mnlearn.common.types import Floats


class Coordinates:
    """Gives rows their positions. Two that lie a unit apart in a coordinate are unlike in it.

    A pair of `space.belief` has a coordinate of its own, so its interaction is as likely as a
    variable's effect. For numbers and bits that is their product about the middle. Otherwise it is
    the one's position, with each choice of the other out of reach of the next.

    Attributes
    ----------
    centring : the factors that make each coordinate's similarity 0 on average.
    kinds : 0 for a variable, and 1 for a pair.
    """

    def __init__(self, space: Space) -> None:
        levels, choices = space.levels, ~space.ordered & (space.levels > 2)
        self._spacing = np.where(space.ordered, 1 / (levels - 1), 1.0)
        self._spacing[list(space.identifiers)] = 0
        self._scaled = bool((self._spacing != 1).any())
        pairs = space.belief[: SETTINGS.pairs_per_variable * len(levels)]
        self._pairs = np.where(choices[pairs[:, :1]], pairs, pairs[:, ::-1]).T  # any choice first
        self._split = choices[self._pairs[0]]
        self._strides = 1 + self._spacing[self._pairs[1]] * (levels[self._pairs[1]] - 1)
        sizes = levels[self._pairs].prod(axis=0, dtype=float)
        sizes = np.r_[levels, np.where(sizes == 4, 2, sizes)]
        self.centring = sizes / (sizes - 1)
        self.kinds = np.repeat([0, 1], [len(levels), len(pairs)])

    def __call__(self, rows: Levels) -> Floats:
        own = rows.astype(float, order="C")
        if self._scaled:
            own *= self._spacing
        if not len(self._split):
            return own
        a, b = (own[..., ends] for ends in self._pairs)
        joint = np.where(self._split, a * self._strides + b, a + b - 2 * a * b)
        return np.ascontiguousarray(np.concatenate([own, joint], axis=-1))
