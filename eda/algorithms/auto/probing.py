"""Second differences of f at one point, which show interactions that a sample cannot.

A term of high order correlates with none of its parts, so no growing model is led to it. But
flipping one of its variables changes the effect of flipping any other, whatever the order.
"""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from eda.algorithms.auto.surrogate import Explanation
from eda.algorithms.auto.walsh import Terms, as_terms
from eda.models.archive import Archive, random_points
from mnlearn.common.types import Floats

MOST_PARTNERS = 12  # of one pivot, whose subsets all become hints


class Probe:
    """Find the partners of a few pivots, in three batches of about `size` points in all.

    1. Flip single variables. Those whose effect the model misses most are the pivots.
    2. Flip groups of variables, with and without each pivot.
    3. Flip each variable of the groups that changed a pivot's effect.

    Attributes
    ----------
    sparse : whether a good share of the groups left the pivots' effects as they were.
    """

    def __init__(
        self, archive: Archive, explanation: Explanation, size: int, rng: np.random.Generator
    ) -> None:
        n = archive.n
        self.archive = archive
        self.explanation = explanation
        self.sparse = False
        # Besides f's own noise there is rounding, or the unevenness of ranks.
        self._noise = explanation.noise + (0.15 / np.sqrt(n) if explanation.scale.ranked else 1e-6)
        (self._base,) = random_points(1, n, rng)
        width = 1 if size >= 4 * n else max(1, round(np.sqrt(n / 10)))
        self._groups = [part.tolist() for part in np.array_split(rng.permutation(n), n // width)]
        self._scanned = rng.permutation(n)[: max(24, size // 3)].tolist()
        self._count = max(2, size // (len(self._groups) + 5 * width) - 1)
        self._suspects: dict[int, list[int]] = {}  # for each pivot, its possible partners
        self._steps = [self._scan, self._flip_groups, self._flip_members]

    def propose(self) -> list[int]:
        """Return the next points to evaluate; none once the probe is over."""
        return self._steps.pop(0)() if self._steps else []

    def hints(self) -> Terms:
        """Return the terms that join a pivot with some of its partners, or with all of them."""
        sets: list[tuple[int, ...]] = []
        for pivot, suspects in self._suspects.items():
            partners = [suspects[k] for k in self._telling(pivot, [[j] for j in suspects])]
            sets.append((pivot, *partners))
            for count in range(1, MOST_PARTNERS + 1):
                sets += [(pivot, *some) for some in combinations(partners[:MOST_PARTNERS], count)]
        return as_terms(sets, self.archive.n)

    def _scan(self) -> list[int]:
        return self._points([[], *([i] for i in self._scanned)])

    def _flip_groups(self) -> list[int]:
        residuals = self._residuals(self._scan())
        missed = np.nan_to_num(np.abs(residuals[1:] - residuals[0]))
        for k in np.argsort(-missed, kind="stable")[: self._count]:
            if missed[k] > max(0.1 * missed.max(), self._noise):
                self._suspects[self._scanned[k]] = []
        return self._squares(dict.fromkeys(self._suspects, self._groups))

    def _flip_members(self) -> list[int]:
        self.sparse = self._is_sparse()
        if self.sparse:
            for pivot, suspects in self._suspects.items():
                for k in self._telling(pivot, self._groups):
                    suspects += [j for j in self._groups[k] if j != pivot]
        return self._squares({i: [[j] for j in js] for i, js in self._suspects.items()})

    def _is_sparse(self) -> bool:
        """Judge on the explanation's scale and on f's own, since ranks can blur a plain sum."""
        scaled, plain = (
            np.concatenate([[0.0], *(self._changes(i, self._groups, read) for i in self._suspects)])
            for read in (self._values, self._plain)
        )
        # Were the changes all drawn from one normal law, this quantile would be 0.39 of their size.
        small = np.quantile(scaled, 0.3) < 0.15 * np.sqrt(np.mean(scaled**2)) + self._noise
        return bool(small or np.quantile(plain, 0.3) <= 1e-9 * plain.max())

    def _telling(self, pivot: int, groups: list[list[int]]) -> list[int]:
        """Return the groups, strongest first, that move the part of its effect left unexplained."""
        changes = self._changes(pivot, groups, self._residuals)
        least = max(0.2 * changes.max(initial=0), 5 * self._noise)
        return [k for k in np.argsort(-changes, kind="stable").tolist() if changes[k] > least]

    def _changes(
        self, pivot: int, groups: list[list[int]], read: Callable[[list[int]], Floats]
    ) -> Floats:
        """Return by how much each group changes the pivot's effect; 0 where that is infeasible."""
        without = self._points([[], *([j for j in group if j != pivot] for group in groups)])
        effects = read([point ^ 1 << pivot for point in without]) - read(without)
        return np.nan_to_num(np.abs(effects[1:] - effects[0]))

    def _squares(self, groups: dict[int, list[list[int]]]) -> list[int]:
        """Return the points from which the changes of each pivot by its groups are computed."""
        points = [self._base]
        for pivot, some in groups.items():
            for point in self._points(some):
                points += [point, point ^ 1 << pivot]
        return points

    def _points(self, groups: list[list[int]]) -> list[int]:
        return [self._base ^ sum(1 << i for i in group) for group in groups]

    def _plain(self, points: list[int]) -> Floats:
        values = self.archive.lookup(points)
        return np.where(values > -np.inf, values / 4, np.nan)  # four of them must not overflow

    def _values(self, points: list[int]) -> Floats:
        values = self.archive.lookup(points)
        return np.where(values > -np.inf, self.explanation.scale(values), np.nan)

    def _residuals(self, points: list[int]) -> Floats:
        return self._values(points) - self.explanation.model(points)
