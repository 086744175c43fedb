"""A search by expected improvement around one centre, which moves on when it finds no more.

The radius shrinks on failure as in TuRBO (Eriksson et al. 2019), but counts changed variables.
"""

from collections.abc import Iterable
from itertools import compress

import numpy as np

from eda.algorithms.trust_region.acquisition import Acquisition, SearchBounds
from eda.algorithms.trust_region.draws import spread
from eda.algorithms.trust_region.failure_model import FailureModel
from eda.algorithms.trust_region.memory import Memory, usable, worth_keeping
from eda.algorithms.trust_region.moves import Moves
from eda.algorithms.trust_region.process import Process
from eda.algorithms.trust_region.settings import SETTINGS
from eda.models.archive import Archive, to_points
from eda.space.candidates import CandidateSpace
from eda.space.levels import Space
from eda.space.moves import scatter
from eda.types import Bits, Levels

DRAWS = 4  # of starting points, before the space is searched for any point that is new


class Region:
    """Proposes feasible points that `archive` does not hold, and learns from any that it is told.

    Attributes
    ----------
    centre : the best row since the last jump, or under noise the one believed best. It is None
        until a start has a usable value.
    first_points : the random ones, before the process is asked.
    """

    def __init__(
        self, space: Space, archive: Archive, rng: np.random.Generator, *, noisy: bool = False
    ) -> None:
        self.space, self.archive, self.rng, self.noisy = space, archive, rng, noisy
        self.centre: Levels | None = None
        self.first_points = SETTINGS.first_points
        size = len(space.levels)
        self._process = Process(space)
        self._limits = FailureModel(space.levels, space.ordered)
        self._moves = Moves(space.levels, space.ordered, space.real)
        self._memory = Memory(space, len(self._moves))
        self._values = np.empty(0)  # that the models were last fitted to, for each point in memory
        self._new_points: list[int] = []
        self._new_values: list[float] = []
        self._own: set[int] = set()  # proposed for this region, and not told yet
        self._value = self._best = -np.inf  # at the centre, and anywhere
        self._latest: Levels | None = None  # the last row proposed
        self._closed = self._memory.rows  # the centres of regions that were left
        self._failures = self._until_fit = 0
        self._radius = self._widest = max(round(SETTINGS.widest * size), 2 * SETTINGS.swap)
        self._bits = int((~space.real[space.owners]).sum() + space.real.sum())  # one for a real
        self._revisions = archive.revisions  # when `_values` were last read
        self._jumps = 0  # made so far
        self._jump = self._clearance = 0  # of this region, in variables

    @property
    def stalled(self) -> bool:
        """Whether the search has long found nothing better."""
        return self.archive.stalled_for(self._bits)

    def tell(self, points: list[int], values: list[float]) -> None:
        """Note evaluated points. That costs nothing until the next proposal."""
        self._new_points += points
        self._new_values += values

    def propose(self, count: int, pending: Iterable[int] = (), left: float = 1.0) -> list[int]:
        """Return `count` new points besides the `pending` ones; fewer only if no more exist.

        `left` is the share of the budget that remains.
        """
        self.learn()
        taken = Taken(self.space, self.archive, pending)
        if self.centre is not None and len(self._memory) >= self.first_points:
            self._improve(self.centre, count, taken, left)
        for _ in range(DRAWS):
            if missing := count - len(taken.new):
                taken.add(self._starts(missing, taken))
        if missing := count - len(taken.new):
            taken.add(self.space.unseen(missing, self.rng, taken.holds, self.centre))
        self._own.update(taken.new)
        return taken.new

    def learn(self) -> None:
        """Bring the centre and the process up to date with what was told."""
        if not self._new_points:
            return
        memory, before, points = self._memory, self._memory.good, self._new_points
        values = np.array(self._new_values) if self.noisy else self.archive.lookup(points)
        self._new_points, self._new_values = [], []
        if len(points) > SETTINGS.memory:
            points, values = list(compress(points, kept := worth_keeping(values))), values[kept]
        if self._revisions < self.archive.revisions and not self.noisy:
            self._revise()
        rows, self._values = memory.extend(points), np.concatenate([self._values, values])
        memory.good = usable(self._values)
        good = memory.good[len(before) :]
        if (before != memory.good[: len(before)]).any():  # values proved a penalty, or none
            self._until_fit = 0
            if not memory.good[self._values == self._value].any():
                self.centre, self._value = None, -np.inf
                self._best = self._values.max(where=memory.good, initial=-np.inf)
        for k, point in enumerate(points):
            self._judge(rows[k], values.item(k) if good[k] else -np.inf, own=point in self._own)
            self._own.discard(point)
        if len(memory) > SETTINGS.memory:
            self._limits.keep(kept := worth_keeping(self._values))
            memory.keep(kept)
            self._values = self._values[kept]
        self._until_fit -= (added := int(np.count_nonzero(good)))
        if self.centre is None:
            self._until_fit = 0
            return
        if self._until_fit <= 0:
            held = memory.nearest(self.centre, self._values)
            self._process.fit(memory.rows[held], self._values[held])
            self._until_fit = 1 + self._process.size // SETTINGS.refit
        elif added:
            self._process.add(rows.compress(good, axis=0), values[good])
        if self.noisy:
            self.centre = self._process.favourite()

    def _revise(self) -> None:
        """Follow the points that were told again, if that moved their means."""
        values, self._revisions = self.archive.lookup(self._memory.points), self.archive.revisions
        if (values != self._values).any():
            self._values, self._until_fit, self._best = values, 0, -np.inf
            self._judge(self._memory.rows[values.argmax()], values.max(), own=False)

    def _judge(self, row: Levels, value: float, *, own: bool) -> None:
        """Move the centre to a better point. Another's point must be the best of all for that."""
        if value > self._best:
            self.centre, self._value, self._best, self._failures = row, value, value, 0
            self._closed = self._closed[(self._closed != row).sum(axis=1) >= self._clearance]
            self._until_fit = self._until_fit if own else 0
        elif own and value > self._value:
            self.centre, self._value, self._failures = row, value, 0
        elif own:
            if value == self._value > -np.inf:  # drift across a plateau
                self.centre = row
            self._fail()

    def _fail(self) -> None:
        """Count a failure: the radius halves, starts wide again, and at last the region is left."""
        self._failures += 1
        if self.centre is None:
            return
        if self._failures >= SETTINGS.patience * len(self._moves) and not self.noisy:
            self._leave(self.centre)
        elif self._failures % SETTINGS.failures == 0:
            walled = self.space.constrained or not self._memory.good.all()
            halved = max(self._radius // 2, SETTINGS.swap if walled else 1)
            self._radius = halved if halved < self._radius else self._widest

    def _leave(self, centre: Levels) -> None:
        """Close the region. The next one starts a jump away from the best point."""
        share = SETTINGS.jumps[self._jumps % len(SETTINGS.jumps)]
        self._jumps, self._jump = self._jumps + 1, round(share * len(centre))
        self._clearance = int(SETTINGS.clearance * self._jump)
        self._closed = np.vstack([self._closed, centre])[-SETTINGS.closed :]
        self.centre, self._value, self._failures, self._radius = None, -np.inf, 0, self._widest
        self._own.clear()

    def _optimism(self, left: float) -> float:
        """Return the factor on the variance. It fades as the budget ends, or the patience."""
        patience_left = 1 - self._failures / (SETTINGS.patience * len(self._moves))
        fading = min(left / SETTINGS.exploiting_share, 1 if self.noisy else patience_left**2)
        full = SETTINGS.later_optimism if self._jumps else SETTINGS.optimism
        return max(fading * full, SETTINGS.least_optimism)

    def _improve(self, centre: Levels, count: int, taken: "Taken", left: float) -> None:
        """Choose points one by one, as if those before had their predicted values."""
        memory, process, optimism = self._memory, self._process, self._optimism(left)
        centres = np.concatenate([centre[None], self._closed])
        fence = self._bounds(centres, self._radius, self._clearance)
        level = process.means(centre, centre[None])[0]
        search = Acquisition(process, self._moves, fence, memory, level, optimism, self.rng)
        waiting = memory.decode(taken.pending[-memory.window :])
        with process.supposing():
            for turn in range(len(memory), len(memory) + count):
                if len(waiting):
                    search.suppose(waiting)
                starts = [centre]
                if self.space.constrained and self._failures and not self.space.needs_process:
                    starts += list(search.detours(centre))
                elif turn % 2 and self._latest is not None and fence.encloses(self._latest):
                    starts.append(self._latest)
                row, _ = max(map(search.climb, starts), key=lambda found: found[1])
                if row is None:
                    return
                self._latest, waiting = row, row[None]
                taken.add(waiting)

    def _bounds(self, centres: Levels, radius: int, clearance: int) -> SearchBounds:
        """Return the bounds around the first centre, with a fresh draw of the limits of f."""
        memory, learned = self._memory, None
        if not memory.good.all():
            learned = self._limits.draw(memory.rows, memory.good, centres[0], self.rng)
        return SearchBounds(self.space, centres, radius, clearance, self._limits, learned)

    def _starts(self, count: int, taken: "Taken") -> Levels:
        """Return feasible rows for which the process is not asked."""
        space, memory, rng = self.space, self._memory, self.rng
        if len(memory) < self.first_points:
            if not isinstance(space, CandidateSpace):
                return space.sample(count, rng)
            return spread(space, count, memory.decode(memory.points + taken.pending), rng)
        if not memory.good.any():  # a limit on a count or a sum leaves only sparse or dense points
            return space.repair(scatter(count, space.levels, rng), rng)
        rows = np.tile(memory.rows[self._values.argmax()], (count, 1))
        jump = max(self._jump >> self._failures // 2, SETTINGS.swap)  # less, if jumps fail
        for row in rows:
            if memory.good.all() or rng.integers(2):
                some = rng.permutation(len(row))[:jump]
                row[some] = (row[some] + rng.integers(1, space.levels[some])) % space.levels[some]
            else:  # a shuffle keeps the count, which may be what f insists on
                some = rng.permutation(len(row))[: 2 * jump]
                row[some] = rng.permutation(row[some]) % space.levels[some]
        return space.repair(rows, rng) if space.constrained else rows


class Taken:
    """The points that are known, `pending`, or `new` in this batch."""

    def __init__(self, space: Space, archive: Archive, pending: Iterable[int]) -> None:
        self._space, self._known = space, archive.values
        self.pending = list(pending)
        self.new: list[int] = []
        self._claimed = set(self.pending)

    def holds(self, codes: Bits) -> list[bool]:
        return [point in self._known or point in self._claimed for point in to_points(codes)]

    def add(self, rows: Levels) -> None:
        for point in to_points(self._space.encode(rows)):
            if point not in self._known and point not in self._claimed:
                self._claimed.add(point)
                self.new.append(point)
