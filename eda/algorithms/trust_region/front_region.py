"""The trust region for several goals or for limits on outcomes: its centre is a whole front."""

from contextlib import ExitStack

import numpy as np

from eda.algorithms.trust_region.acquisition import Acquisition
from eda.algorithms.trust_region.outlook import Outlook
from eda.algorithms.trust_region.process import Process
from eda.algorithms.trust_region.region import Region, Taken
from eda.algorithms.trust_region.settings import SETTINGS
from eda.models.front import DOUBT, FrontProgress, Tally, unbeaten
from eda.space.candidates import CandidateSpace
from eda.space.levels import Space
from eda.types import Levels
from mnlearn.common.types import Floats, Indices


class FrontRegion(Region):
    """Models each outcome, and climbs on their `Outlook` from the front and from near misses.

    Its memory has each point once, and the outcomes are read from the `tally`. The region's own
    process learns where f fails, which those of the outcomes never see.
    """

    def __init__(
        self, space: Space, tally: Tally, rng: np.random.Generator, *, noisy: bool = False
    ) -> None:
        super().__init__(space, tally.trials.index(), rng, noisy=noisy)
        self._tally, self._goals = tally, tally.goals
        self._processes = [Process(space) for _ in self._goals.names]
        self._memory.window = SETTINGS.window[1]
        self._vectors = tally.means[:0]
        self._held: Indices = np.empty(0, dtype=np.intp)  # the rows that the processes hold
        self._progress, self._advanced_at = FrontProgress(self._goals), 0
        self._advances: list[bool] = []  # for each row in memory
        self._weights, self._pushes = np.empty(0), 0

    @property
    def stalled(self) -> bool:
        """Whether the front has stood twice as long as it took to find, plus a margin."""
        self._read()
        margin = SETTINGS.front_patience * len(self._moves)
        return self.archive.full or len(self._memory) > 3 * self._advanced_at + margin

    def learn(self) -> None:
        """Bring the processes up to date with what was told."""
        self._read()
        memory, vectors = self._memory, self._vectors
        if not memory.good.any():
            return
        if self._until_fit <= 0:
            self._held = self._window()
            for process, values in zip(self._processes, vectors[self._held].T, strict=True):
                process.fit(memory.rows[self._held], values.copy())
            self._until_fit = 1 + len(self._held) // SETTINGS.refit
        elif len(new := self._modelled + np.flatnonzero(memory.good[self._modelled :])):
            self._held = np.r_[self._held, new]
            for process, values in zip(self._processes, vectors[new].T, strict=True):
                process.add(memory.rows[new], values.copy())
        self._modelled: int = len(memory)
        self.centre = memory.rows[self._held[0]]

    def repeats(self, count: int, left: float, *, forced: bool = False) -> list[int]:
        """Under noise, return known points to evaluate again, if any are due.

        They are those that may be on the front. Half of their share is saved for a budget's end.
        """
        self._read()
        tally, places = self._tally, self._places()
        total = len(places) + tally.repeats
        share = SETTINGS.repeated_share / (1 if left == np.inf else 2)
        closing = forced or (left < np.inf and left <= share * (total + left))
        behind = len(places) >= SETTINGS.first_points and tally.repeats < share * total
        if not (len(places) and (closing or behind)):
            return []
        means, doubts = tally.means[places], DOUBT * tally.errors()[places]
        rivals = np.intersect1d(tally.front(noisy=True), places)
        for hope in (0,) if closing else (0, 1):
            within = np.flatnonzero((self._goals.excess(means) <= hope * doubts).all(axis=1))
            best = unbeaten((means + hope * doubts)[within, : self._goals.count])
            rivals = np.union1d(rivals, places[within[best]])
        if closing and not len(rivals) and self._memory.good.any():
            rivals = places[[np.nanargmin(tally.misses(means))]]
        rivals = self.rng.permutation(rivals)
        rivals = rivals[np.argsort(tally.draws[rivals], kind="stable")]
        chosen = np.resize(rivals, int(min(count, left))) if len(rivals) else rivals
        return [tally.points[place] for place in chosen]

    def _read(self) -> None:
        """Enter the new points in memory, and look up the outcomes."""
        if not self._new_points:
            return
        tally, memory = self._tally.update(), self._memory
        known = set(memory.points)
        new = [p for p in dict.fromkeys(self._new_points) if p in tally.places and p not in known]
        memory.extend(new)
        self._new_points, self._new_values = [], []
        self._own.clear()
        before, self._vectors = self._vectors, tally.means[self._places()]
        if not np.array_equal(before, self._vectors[: len(before)], equal_nan=True):
            self._until_fit = 0
        memory.good = ~np.isnan(self._vectors[:, 0])
        self._values = np.where(memory.good, np.arange(len(memory)), -np.inf)  # the later first
        self._until_fit -= len(new)
        for row in range(len(before), len(memory)):
            self._advances.append(self._progress.advances(self._vectors[row]))
            if self._advances[-1]:
                self._advanced_at = row

    def _places(self) -> Indices:
        """Return where the points in memory stand in the tally."""
        return np.array([self._tally.places[point] for point in self._memory.points], dtype=np.intp)

    def _leaders(self, vectors: Floats) -> tuple[Indices, Indices]:
        """Return the front of some vectors, and those that would be on it but for a near miss."""
        misses, gains = self._tally.misses(vectors), vectors[:, : self._goals.count]
        if not self._goals.limits:
            return unbeaten(gains), np.empty(0, dtype=np.intp)
        rows = unbeaten(np.column_stack([-misses, gains]))  # by rising miss
        front = rows[misses[rows] == 0]
        return front, rows[len(front) :][: max(len(front), SETTINGS.near_misses)]

    def _window(self) -> Indices:
        """Return the rows to model: all, or those nearest to some leader, which comes first."""
        rows, good = self._memory.rows, np.flatnonzero(self._memory.good)
        front, near = self._leaders(self._vectors[good])
        leader = good[self.rng.choice(front) if len(front) else near[0]]
        return self._memory.nearest(rows[leader], self._values)

    def _improve(self, centre: Levels, count: int, taken: Taken, left: float) -> None:
        """Choose points one by one, as if those before had their predicted outcomes."""
        memory, held, optimism = self._memory, self._held, self._optimism(left)
        success = None if memory.good.all() else self._process
        if success:
            success.fit(memory.rows[-memory.window :], 1.0 * memory.good[-memory.window :])
        outlook = Outlook(self._processes, success, self._goals, self.rng)
        vectors = self._vectors.copy()
        if self.noisy:
            vectors[held] = outlook.predict(memory.rows[held])
        front, near = (held[rows] for rows in self._leaders(vectors[held]))
        waiting = supposed = memory.decode(taken.pending[-memory.window :])
        with ExitStack() as stack:
            for process in self._processes:
                stack.enter_context(process.supposing())
            for _ in range(count):
                if len(waiting):
                    vectors = np.vstack([vectors, outlook.predict(waiting)])
                for row in waiting:
                    outlook.suppose(row)
                if len(front) and self._pushing(left):
                    outlook.push(vectors, self._weights)
                    top = front[outlook.sums(vectors[front], self._weights).argmax()]
                    starts = memory.rows[np.unique([top, held.max()])]
                else:
                    outlook.aim(vectors, vectors[held[0]])
                    starts = self._climb_starts(front, near)
                found = [self._climb(outlook, start, supposed, optimism) for start in starts]
                best, _ = max(found, key=lambda pair: pair[1])
                if best is None:
                    return
                waiting, supposed = best[None], np.vstack([supposed, best])
                taken.add(waiting)

    def _pushing(self, left: float) -> bool:
        """Whether this proposal is to raise a weighted sum: of each goal alone, then of all."""
        count, period = self._goals.count, SETTINGS.period
        slow = 2 * self._advances[-period:].count(False) > period
        early = count > 1 and left > SETTINGS.filling_share
        if not (slow and early and self.rng.random() < SETTINGS.pushing_share):
            return False
        turn, made = divmod(self._pushes, period)
        if not made:
            self._weights = np.eye(count)[turn] if turn < count else self.rng.dirichlet([2] * count)
        self._pushes += 1
        return True

    def _climb_starts(self, front: Indices, near: Indices) -> Levels:
        """Return a near miss, the front's latest row, any of its rows, and any row held.

        The last is the restart: a basin that is behind now may lead beyond the front.
        """
        rng, leaders = self.rng, np.r_[front, near[:1]]
        if isinstance(self.space, CandidateSpace):  # where any one start sees far
            return self._memory.rows[rng.choice(leaders, 1)]
        groups = near, np.sort(front)[-1:], leaders, self._held
        return self._memory.rows[np.unique([rng.choice(group) for group in groups if len(group)])]

    def _climb(
        self, outlook: Outlook, start: Levels, supposed: Levels, optimism: float
    ) -> tuple[Levels | None, float]:
        fence = self._bounds(start[None], self._widest, clearance=0)
        search = Acquisition(outlook, self._moves, fence, self._memory, 0.0, optimism, self.rng)
        search.exclude(supposed)
        return search.climb(start)
