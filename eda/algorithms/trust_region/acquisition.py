"""The search for the point of greatest expected improvement, within all that bounds it."""

from dataclasses import dataclass

import numpy as np

from eda.algorithms.trust_region import draws
from eda.algorithms.trust_region.failure_model import Bounds, FailureModel
from eda.algorithms.trust_region.memory import Memory
from eda.algorithms.trust_region.moves import Moves, hashes, moved, shortlist
from eda.algorithms.trust_region.outlook import Outlook
from eda.algorithms.trust_region.process import Process
from eda.algorithms.trust_region.settings import SETTINGS
from eda.space.candidates import CandidateSpace
from eda.space.levels import Space
from eda.types import Levels
from mnlearn.common.types import Floats


@dataclass
class SearchBounds:
    """Bounds on sums over the variables, so that the changes by several moves add up.

    The sums are the distances from the centre and from closed regions, then the space's linear
    constraints, then the limits that were learned.
    """

    space: Space
    centres: Levels
    radius: int
    clearance: int
    limits: FailureModel
    learned: Bounds | None

    def __post_init__(self) -> None:
        # A closed region that the centre lies in already keeps it from coming any nearer.
        apart = [np.count_nonzero(closed != self.centres[0]) for closed in self.centres[1:]]
        ends = [(0, self.radius), *((min(far, self.clearance), np.inf) for far in apart)]
        for bounds in filter(None, (self.space.linear, self.learned)):
            ends += zip(bounds.lower, bounds.upper, strict=True)
        self._bounds = np.array(ends, dtype=float).T

    def encloses(self, row: Levels) -> bool:
        """Whether a row lies within the radius."""
        return int(np.count_nonzero(row != self.centres[0])) <= self.radius

    def room(self, rows: Levels) -> tuple[Floats, Floats]:
        """Return by how much each move changes the sums, and how far they may fall and rise.

        The `rows` are as `moved` gives them. The distances are left to `shortlist`.
        """
        room, start = self._bounds.copy(), len(self.centres)
        changes = np.zeros((len(rows), room.shape[1]))
        others = [self.space.linear.totals(rows)] if self.space.linear else []
        if self.learned:
            others.append(self.limits.features(rows) @ self.learned.weights)
        if others:
            sums = np.hstack(others)
            changes[:, start:] = sums - sums[-1]
            room[:, start:] -= sums[-1]
        return changes, room


@dataclass
class Acquisition:
    """Climbs on the expected improvement over `level`, through points that are not in `memory`."""

    process: Process | Outlook
    moves: Moves
    fence: SearchBounds
    memory: Memory
    level: float
    optimism: float
    rng: np.random.Generator

    def __post_init__(self) -> None:
        self.known = self.memory.hashes
        self._drawn = self.fence.space.needs_process
        if self._drawn:
            self._reach = self.rng.uniform(*draws.FRONTIER)

    def exclude(self, rows: Levels) -> None:
        """Never climb to these rows."""
        self.known = np.concatenate([self.known, hashes(rows)])

    def suppose(self, rows: Levels) -> None:
        """Count pending rows as known, with the values that the process predicts for them."""
        self.exclude(rows)
        self.level = max(self.level, self.process.means(self.fence.centres[0], rows).max())
        for row in rows:
            self.process.suppose(row)

    def climb(self, here: Levels) -> tuple[Levels | None, float]:
        """Return the row at which the climb ends, if it finds any, and its score."""
        best, score, space = None, -np.inf, self.fence.space
        for _ in range(SETTINGS.steps):
            rows = self._candidates(here)
            if not len(rows) and best is None:
                rows = self._far_candidates(here)
            if not len(rows):
                break
            scores = self.process.log_improvements(here, rows, self.level, self.optimism)
            if not scores[top := scores.argmax()] > score:
                break
            best = here = rows[top]
            score = scores[top]
            if isinstance(space, CandidateSpace) and len(space.rows) <= draws.SCORED:
                break  # all were scored
        return best, score

    def detours(self, centre: Levels) -> Levels:
        """Return promising rows a few changes away, for where constraints wall the centre in."""
        rows = self.fence.space.neighbours(centre, 2 * SETTINGS.shortlist, self.rng)
        rows = rows[np.count_nonzero(rows != centre, axis=1) > SETTINGS.swap]
        ranked = np.argsort(-self.process.means(centre, rows), kind="stable")
        return rows[ranked[: SETTINGS.detours]]

    def _candidates(self, here: Levels) -> Levels:
        space = self.fence.space
        if not self._drawn:
            return self._shortlist(here)
        if isinstance(space, CandidateSpace):
            rows = draws.listed(space, here, self.rng)
        else:
            rows = np.vstack([draws.perturbed(space, here, self.rng), self._shortlist(here)])
        rows = rows[~np.isin(hashes(rows), self.known)]
        return rows[draws.clear_of_failures(space, rows, self.memory, self._reach)]

    def _shortlist(self, here: Levels) -> Levels:
        fence, space, count = self.fence, self.fence.space, SETTINGS.shortlist
        moves = self.moves.some(here, SETTINGS.singles, self.rng)
        means = self.process.means(here, singles := moved(here, *moves))
        gains = means[:-1] - means[-1]
        given = here, *moves, gains, fence.centres, *fence.room(singles), self.known
        if not space.predicates:
            rows = shortlist(*given, count, 1)
            return rows[space.feasible(rows)] if space.constrained else rows
        # The best moves may all be refused, so predicates see a cross-section of the pairs.
        stride = 1 + len(moves[0]) ** 2 // (2 * SETTINGS.checks)
        rows = shortlist(*given, SETTINGS.checks, stride)
        rows = rows[space.feasible(rows)]
        return rows[np.argsort(-self.process.means(here, rows), kind="stable")[: 2 * count]]

    def _far_candidates(self, here: Levels) -> Levels:
        """Return feasible rows for where no move of one or two variables is open."""
        rows = self.fence.space.neighbours(here, 4 * SETTINGS.shortlist, self.rng)
        rows = rows[~np.isin(hashes(rows), self.known)]
        if learned := self.fence.learned:
            sums = self.fence.limits.features(rows) @ learned.weights
            rows = rows[((learned.lower <= sums) & (sums <= learned.upper)).all(axis=1)]
        return rows
