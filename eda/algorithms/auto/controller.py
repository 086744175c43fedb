"""The default optimiser, which gives each evaluation to the part that promises most for it.

The parts are a trust region (Eriksson et al. 2019), a climber for many bits, a sparse Walsh model,
and optimal mixing (Goldman and Punch 2014). A part's promise is the number of records, values
better than all before them, that it is expected to set with one evaluation. The choice is thus a
greedy one in a bandit whose arms wear out, with old results discounted (Garivier and Moulines
2008). The model sets its records only at the end, so it is not charged while it is on course.
"""

import math
from collections.abc import Mapping
from functools import partial
from itertools import islice
from typing import Any

import networkx as nx
import numpy as np

from eda.algorithms.auto.accounts import Account, PendingPoints
from eda.algorithms.auto.bit_search import BitSearch
from eda.algorithms.auto.climber import Climber
from eda.algorithms.auto.findings import Findings, Reporter
from eda.algorithms.auto.modelling import Modelling, model_due
from eda.algorithms.auto.race import REPEATS, Race
from eda.algorithms.auto.settings import SETTINGS
from eda.algorithms.auto.surrogate import Surrogate
from eda.algorithms.base import Optimizer
from eda.algorithms.trust_region.effects import estimate_effects
from eda.algorithms.trust_region.front_region import FrontRegion
from eda.algorithms.trust_region.optimizer import share_left
from eda.algorithms.trust_region.region import Region
from eda.algorithms.trust_region.settings import SETTINGS as REGION
from eda.models.archive import to_bits, to_points
from eda.models.goals import Goals, Limits
from eda.models.pyramid import Pyramid
from eda.space.declare import Searched
from eda.space.levels import Space
from eda.types import Bits, Values
from mnlearn.common.checks import whole_number


class Auto(Optimizer):
    """Search with whichever of its methods promises most, given the budget. Nothing to tune.

    It opens as `TrustRegion` does, or on many bits by climbing. If enough evaluations are left, it
    learns which bits interact and maximises that model instead of f. Where no sparse model fits,
    it goes on as `GOMEA` does.

    Parameters
    ----------
    n : the number of bits, or a dict of named variables.
    noisy : whether f may give one point different values. Good points are then evaluated again,
        and `best_x` and `best_value` are a recommendation and the mean of its repeats.
        Otherwise no point is proposed twice, and the values told for one point are averaged.
        With None, `maximize` repeats a point or two, and sets it to True if their values differ.
    parallel : the number of points in a batch, to keep that many workers busy. By default
        batches start at two points, and grow as waiting for each value matters less.
    graph : a belief about which variables interact, as for `maximize`.
    goals, limits : as for `optimize`. `tell` then takes outcomes by name, and there is a `front`.
    constraints : scipy's `LinearConstraint`, predicates, or a list of them.
    seed : anything that `numpy.random.default_rng` takes.

    Examples
    --------
    >>> optimizer = Auto(12, parallel=4, seed=0)
    >>> while optimizer.nfev < 40:
    ...     X = optimizer.ask()
    ...     optimizer.tell(X, X @ np.arange(1, 13))
    >>> optimizer.best_value
    78.0
    """

    max_n = 20_000
    _takes_goals = True
    _asynchronous = _learns_repairs = _takes_graph = _has_process = True

    def __init__(
        self,
        n: Searched,
        *,
        noisy: bool | None = None,
        parallel: int | None = None,
        graph: Any = None,
        goals: Mapping[str, str] | None = None,
        limits: Limits | None = None,
        constraints: Any = None,
        seed: Any = None,
    ) -> None:
        super().__init__(n, constraints=constraints, seed=seed)
        if not isinstance(noisy, bool | np.bool_ | None):
            raise ValueError(f"noisy must be True, False or None, not {noisy!r}")
        self.noisy, self._may_be_noisy = bool(noisy), noisy is None
        self.parallel = None if parallel is None else whole_number("parallel", parallel)
        self.space = self.space.believing(graph)
        self._start()
        if goals is not None or limits is not None:
            self._set_goals(Goals(goals, limits))

    def _set_space(self, space: Space) -> None:
        super()._set_space(space)
        self._start()
        if known := self._archive.values:
            self._update(to_bits(list(known), self.n), self._archive.lookup(known))

    def _expect_noise(self) -> None:
        self.noisy = self._region.noisy = self._model.noisy = True
        self._recommend(list(self._archive.values))

    @property
    def _settled(self) -> bool:
        if self.noisy and self._tally and self._compound:
            return bool((self._tally.draws[self._tally.front(noisy=True)] > REPEATS).any())
        return not self.noisy or self._race.settled

    def _start(self) -> None:
        """Set the parts up, as yet ignorant of the trials."""
        self._archive, self._race = self._trials.index(), Race(self._trials)
        self._size, self._record = 0, -math.inf  # of the archive, as far as it was learned
        space, archive = self.space, self._archive
        surrogate = Surrogate(archive, self.rng, space.belief)
        self._region = Region(space, archive, self.rng, noisy=self.noisy)
        if self._tally and self._compound:
            self._region = FrontRegion(space, self._tally, self.rng, noisy=self.noisy)
        self._model = Modelling(space, surrogate, self._race, max(self.parallel or 1, REPEATS))
        self._model.noisy, batch = self.noisy, self.parallel or 1
        pyramid = partial(Pyramid, parallel=-(-batch // SETTINGS.width), width=SETTINGS.width)
        self._searches = {"mixing": BitSearch(space, archive, self.rng, pyramid)}
        self._accounts = {
            "region": Account(*SETTINGS.opening_prior),
            "model": Account(*SETTINGS.model_prior),
            "mixing": Account(*SETTINGS.mixing_prior),
        }
        self._accounts["model"].prior_evaluations /= self._model.curve.saving
        excess = max(len(space.levels) / SETTINGS.region_reach, 1)
        climbs = excess > 1 and space.binary and not space.constrained
        # Mixing needs many local optima, so it pays late; unless it has to do the climbing too.
        self._accounts["mixing"].prior_evaluations *= 2 * excess if climbs else excess**-2
        if climbs:
            climber = partial(Climber, parallel=batch)
            self._searches["climber"] = BitSearch(space, archive, self.rng, climber)
            self._accounts["climber"] = Account(*SETTINGS.opening_prior)
        self._orders = {part: PendingPoints() for part in ("model", *self._searches)}
        self._proposers: dict[int, str] = {}  # of the points that await a value
        self._repeats_due: list[int] = []
        self._last_record, self._worst = self.nfev, math.inf
        self._floored = 0  # points that failed, or tied with the worst as under a flat penalty
        self._reporter = Reporter(self._model)

    # What it knows of f.

    @property
    def graph(self) -> nx.Graph | None:
        """The variables shown to interact; each edge has a `probability` and a `weight`."""
        return self._findings().graph

    @property
    def terms(self) -> dict[tuple[int, ...], float] | None:
        """The fitted model: f(x) ≈ Σ terms[S] · Π_{i ∈ S} (2 x_i - 1). None early in a run."""
        return self._findings().terms

    @property
    def r2(self) -> float | None:
        """The R² of `terms` on uniform points that were held out of the fit."""
        return self._findings().r2

    @property
    def effects(self) -> Values | None:
        """Each variable's estimated effect near the best point; for a bit, from 0 to 1."""
        if self._tally and self._tally.goals.count > 1:
            return None
        best = self._archive.best if self._race.leader is None else self._race.leader
        return estimate_effects(self.space, self._archive, best, noisy=self.noisy)

    def _findings(self) -> Findings:
        if self._compound or not (self._model.surrogate.model or self.nfev >= model_due(self.n)):
            return Findings()
        return self._reporter.findings()

    # Proposing.

    def _propose(self) -> Bits:
        if self.noisy and (repeats := self._next_repeats(self.parallel or REPEATS)):
            return to_bits(repeats, self.n)
        count, room = self.parallel, self._unspent() - self._race.block
        if self.noisy and not self._compound and 0 < room < (count or SETTINGS.widest_batch):
            count = min(count or 2, int(room))  # which saves the last block of repeats
        points = self._choose(count, {})
        if not points and self.noisy:
            points = self._forced_repeats()
        self.converged |= not points
        return to_bits(points, self.n)

    def _propose_ahead(self, count: int, pending: Bits) -> Bits:
        waiting, repeats = dict.fromkeys(to_points(pending)), []
        if self.noisy and waiting.keys().isdisjoint(self._repeats_due[:1]):
            repeats = self._next_repeats(1)
        return to_bits(repeats + self._choose(count - len(repeats), waiting), self.n)

    def _choose(self, count: int | None, pending: dict[int, None]) -> list[int]:
        """Return `count` new points, or by default one batch of the most promising part.

        A part that must wait for values leaves its turn to the next. The region never must.
        """
        chosen: list[int] = []
        promises = self._promises()
        for part in sorted(promises, key=promises.__getitem__, reverse=True):
            missing = None if count is None else count - len(chosen)
            if missing == 0 or (missing is None and chosen) or self._archive.full:
                break
            points = self._points_of(part, missing, pending)
            self._proposers.update(dict.fromkeys(points, part))
            pending.update(dict.fromkeys(points))
            chosen += points
            if part == "region":
                break
        return chosen

    def _promises(self) -> dict[str, float]:
        """Return the promise of each part that can be of use; work that is owed comes first."""
        if self.space.needs_process or self._compound:
            return {"region": 1.0}
        promises = {part: account.promise for part, account in self._accounts.items()}
        patience = self._last_record + (self.stall or math.inf) - self.nfev
        self._model.left = min(self._unspent(), patience)
        if self._orders["model"].open or self._model.owes:
            promises["model"] = math.inf
        elif not self._model.can_finish:
            del promises["model"]
        if "climber" in promises:
            # A climb needs a slope and no walls. Less than a sweep gains less than bold moves.
            opening = min(self.n - self._spent() - self._unspent(), SETTINGS.longest_opening)
            walled = self._floored > SETTINGS.floored * self._size + REGION.first_points
            if self._record <= self._worst or walled or self._spent() < opening:
                del promises["climber"]
            else:
                prior = SETTINGS.relief[0] / self.n, SETTINGS.relief[1]
                promises["region"] = self._accounts["region"].under(*prior)
        return promises

    def _spent(self) -> int:
        return sum(account.spent for account in self._accounts.values())

    def _unspent(self) -> float:
        return self.budget - self.nfev if self.budget and self.nfev < self.budget else math.inf

    def _points_of(self, part: str, count: int | None, pending: dict[int, None]) -> list[int]:
        if part == "region":
            usual = min(2 * (1 + self._spent() // SETTINGS.lag), SETTINGS.widest_batch)
            if self.budget and self.space.binary and not self._compound:
                most = max(self.budget // SETTINGS.random_part, 2)
                self._region.first_points = min(most, REGION.first_points)
            return self._region.propose(count or usual, pending, share_left(self))
        points = self._orders[part].take(count, self._archive, pending)
        if points or self._orders[part].awaited(self._archive, pending):
            return points
        if part in self._searches and self._model.optimum is not None:
            self._share("model", self._model.optimum)
            self._model.optimum = None
        self._orders[part] = PendingPoints(self._searches.get(part, self._model).propose())
        return self._orders[part].take(count, self._archive, pending)

    def _share(self, source: str, point: int, finder: str | None = None) -> None:
        for part, search in self._searches.items():
            if part != finder:
                search.offer(source, point)

    def _next_repeats(self, count: int) -> list[int]:
        """Under noise, return known points to evaluate again, if any are due."""
        if isinstance(self._region, FrontRegion):
            return self._region.repeats(count if self.parallel else min(count, 2), self._unspent())
        if not self._repeats_due and self._race.due(self._unspent()):
            self._region.learn()
            if self._region.centre is not None and not self._model.confirmations:
                self._race.nominate(to_points(self.space.encode(self._region.centre[None]))[0])
            self._repeats_due = self._race.propose()
        count = int(min(count, self._unspent()))  # a batch that is cut short is never learned
        repeats, self._repeats_due = self._repeats_due[:count], self._repeats_due[count:]
        return repeats

    def _forced_repeats(self) -> list[int]:
        """Under noise, return points to evaluate again where no new one is left."""
        if isinstance(self._region, FrontRegion):
            return self._region.repeats(self.parallel or 2, self._unspent(), forced=True)
        return self._race.propose(forced=True)

    # Learning.

    def _update(self, X: Bits, values: Values) -> None:
        points, scores, archive = to_points(X), values.tolist(), self._archive
        if self._compound:
            self._proposers.clear()
            self._region.tell(points, scores)
            self.converged = self._region.stalled
            return
        fading = (self._size / (self._size + len(points) or 1)) ** SETTINGS.forgetting
        for account in self._accounts.values():
            account.fade(fading)
        foreign, new = [], set(islice(reversed(archive.values), len(archive) - self._size))
        for point, score in zip(points, scores, strict=True):
            part = self._proposers.pop(point, None)
            if point in new:
                new.remove(point)
                self._charge(part, point, score)
                if part is None:
                    foreign.append(point)
        if self._model.on_course:  # an outlay, whose records are yet to come
            self._accounts["model"].evaluations = 0
        self._size, self._record = len(archive), archive.best_value
        self._region.tell(points, scores)
        if foreign:
            self._model.adopt(foreign)
            self._share("user", max(foreign, key=archive.__getitem__))
        if self.noisy:
            self._recommend(points)
        if archive.full:
            self._model.surrogate.solve()
        self.converged = self._has_converged()

    def _charge(self, part: str | None, point: int, score: float) -> None:
        """Enter a new point in the account of the part that proposed it, and share a record."""
        record = score > self._record
        if part is not None:
            self._accounts[part].charge(record=record)
        self._floored += score in (-math.inf, self._worst)
        if score > -math.inf:
            self._worst = min(self._worst, score)
        if record:
            self._last_record, self._record = self.nfev, score
            self._share("record", point, part)

    def _has_converged(self) -> bool:
        model = self._model
        hopeless = not (model.on_course and "model" in self._promises())
        return self._archive.full or model.proven or (hopeless and self._region.stalled)

    def _track_best(self, X: Bits, values: Values) -> None:
        if self._race.leader is None:
            super()._track_best(X, values)

    def _recommend(self, evaluated: list[int]) -> None:
        if self._compound:
            return self._track_front()
        self._race.rank(evaluated)
        if (leader := self._race.leader) is not None:
            self.best_x = to_bits([leader], self.n)[0].astype(np.int64)
            self.best_value = self._race.estimate(leader)
