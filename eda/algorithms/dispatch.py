"""Between an algorithm, which deals in whole batches, and callers who ask and tell as they like."""

import warnings
from collections import ChainMap
from collections.abc import Sequence
from itertools import islice
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eda.algorithms.batch import Batch
from eda.models.archive import to_bits, to_points
from eda.models.trials import Origin, Trials
from eda.space.coding import as_bits
from eda.space.levels import Space
from eda.types import Bits, Points, Values

IDLE_BATCHES = 10  # in a row without a new point, after which the space supplies one
AHEAD_CALLS = 3  # of `_propose_ahead` for one `ask`, after which the space supplies the rest
LATE_ROUNDS = 3  # of points asked ahead, after which a batch is learned without its stragglers
PATIENT_REPEATS = 3  # of pending points without a `tell`, before a warning


class Algorithm(Protocol):
    """What the dispatcher uses of an `Optimizer`."""

    space: Space
    rng: np.random.Generator
    nfev: int
    best_bits: Points | None
    best_value: float
    noisy: bool
    converged: bool
    _asynchronous: bool
    _learns_repairs: bool
    _compound: bool

    def _propose(self) -> Bits: ...
    def _propose_ahead(self, count: int, pending: Bits) -> Bits: ...
    def _update(self, X: Bits, values: Values) -> None: ...
    def _track_best(self, X: Bits, values: Values) -> None: ...
    def _track_front(self) -> None: ...


class Dispatcher:
    """Hands an optimiser's points out, enters their values in its table, and lets it learn."""

    def __init__(self, optimizer: Algorithm, trials: Trials) -> None:
        self._optimizer, self._trials = optimizer, trials
        self._nothing = np.empty((0, trials.n), dtype=np.int8)
        self._batch = Batch(self._nothing, self._nothing)
        self._distinct = False  # whether points must be new, which free bits can usually spare
        self._lingering = False  # whether lessons wait, so that `converged` can be seen first
        self._reminders = 0

    # Asking.

    def ask(self, count: int | None, *, ahead: bool = False) -> Bits:
        """Return up to `count` points of the batch, or with `ahead` just so many new ones."""
        optimizer = self._optimizer
        if not self._distinct and (ahead or not (optimizer.space.free or optimizer.noisy)):
            self._keep_distinct()
        if self._lingering:
            self.close_batch()
        return self._ask_ahead(count) if ahead else self._ask_in_turn(count)

    def top_up(self, points: Bits, count: int) -> Bits:
        """Return the last points of the batch with new ones that join it, `count` in all."""
        if not 0 < len(points) < count:
            return points
        self._batch.extend(new := self._further(count - len(points), self._batch.keys))
        return np.vstack([points, new])

    def _ask_in_turn(self, count: int | None) -> Bits:
        batch, pending = self._batch, self._trials.pending
        if 0 < batch.waiting <= batch.replacements and batch.handed_out:
            self.withdraw(batch.points)  # the user told other points in place of the missing ones
        if self._distinct and not self._optimizer.noisy:
            points = self._take_new(count)
            if len(points) or not pending:
                return points
            self._remind()
            return to_bits(list(islice(pending, count)), self._trials.n)
        if not self._batch.waiting:
            self._next_batch()
        elif self._batch.handed_out:
            self._remind()
        return self._batch.take(count)

    def _ask_ahead(self, count: int | None) -> Bits:
        overdue = len(self._batch.extras) > LATE_ROUNDS * len(self._trials.pending)
        if overdue and self._batch.handed_out:
            self.close_batch()
        points = self._take_new(count)
        missing = (count or len(points) or 1) - len(points)
        if missing and self._optimizer._asynchronous:
            self.close_batch()
        return np.vstack([points, self._further(missing, [])])

    def _keep_distinct(self) -> None:
        batch, self._distinct = self._batch, True
        self._trials.index()
        out = (batch.keys[slot] for slot in range(batch.cursor) if slot not in batch.scores)
        self._trials.pending = dict.fromkeys(out)

    def _take_new(self, count: int | None) -> Bits:
        """Hand out the batch's new points, and answer its known ones from the table."""
        optimizer = self._optimizer
        for _ in range(IDLE_BATCHES):
            if not self._batch.waiting:
                if optimizer._asynchronous and self._trials.pending:
                    return self._nothing
                self._next_batch()
                if not self._batch.waiting:
                    return self._unseen(1) if optimizer.space.constrained else self._nothing
            slots = self._new_slots(count)
            if slots or self._batch.waiting:
                return self._batch.points[slots]
            searching = not optimizer.converged
            self.close_batch()
            if searching and optimizer.converged:
                self._lingering = True
                break
        return self._unseen(1)

    def _new_slots(self, count: int | None) -> list[int]:
        batch, trials, noisy = self._batch, self._trials, self._optimizer.noisy
        slots: list[int] = []
        for slot, point in enumerate(islice(batch.keys, batch.cursor, None), batch.cursor):
            if len(slots) == count:
                break
            batch.cursor += 1
            if slot in batch.scores:
                continue
            if point in trials.pending:
                if noisy:  # one draw must not count as two, so this slot is given up
                    batch.fill(slot, np.nan)
            elif not noisy and point in trials:
                batch.fill(slot, trials.mean(point))
            else:
                trials.pending[point] = None
                slots.append(slot)
        return slots

    def _further(self, count: int, busy: list[int]) -> Bits:
        """Return `count` new points outside any batch: the algorithm's, and then the space's."""
        points, trials = self._nothing, self._trials
        for _ in range(AHEAD_CALLS):
            if missing := count - len(points):
                awaited = to_bits(list(dict.fromkeys([*busy, *trials.pending])), trials.n)
                proposed = self._optimizer._propose_ahead(missing, awaited)
                points = np.vstack([points, self._claim(self._repaired(proposed), missing, busy)])
        return np.vstack([points, self._unseen(count - len(points), busy)])

    def _claim(self, points: Bits, count: int, busy: list[int]) -> Bits:
        """Make the first `count` new ones of some points pending, and return them."""
        trials, noisy = self._trials, self._optimizer.noisy
        distinct = dict.fromkeys(to_points(points))
        free = [point for point in distinct if not (point in trials.pending or point in busy)]
        new = [point for point in free if noisy or point not in trials][:count]
        trials.pending.update(dict.fromkeys(new))
        return to_bits(new, trials.n)

    def _unseen(self, count: int, busy: list[int] | None = None) -> Bits:
        """Claim feasible points that were never tried, near the best if there is one."""
        if not count:
            return self._nothing
        optimizer, trials, space = self._optimizer, self._trials, self._optimizer.space
        best = optimizer.best_bits if optimizer.best_value > -np.inf else None
        taken = dict.fromkeys([*(busy or ()), *trials.arrived, *trials.pending], 0.0)
        seen = ChainMap(taken, trials.index().values)
        rows = space.unseen(
            count,
            optimizer.rng,
            lambda codes: [point in seen for point in to_points(codes)],
            None if best is None else space.decode(best),
            lambda: space.decode(trials.points(trials.in_use())),
        )
        return self._claim(space.encode(rows), count, [])

    def _next_batch(self) -> None:
        proposed = np.ascontiguousarray(self._optimizer._propose(), dtype=np.int8)
        points = self._repaired(proposed)
        self._batch = Batch(points, points if self._optimizer._learns_repairs else proposed)

    def _repaired(self, proposed: ArrayLike) -> Bits:
        bits, space = np.ascontiguousarray(proposed, dtype=np.int8), self._optimizer.space
        if space.free or not len(bits):
            return bits
        space.anchors()  # settled now, they do not depend on the order in which points are told
        levels = space.decode(bits)
        if not self._optimizer._learns_repairs:
            levels = space.settle_alike(levels)
        return space.encode(space.repair(levels, self._optimizer.rng))

    def _remind(self) -> None:
        self._reminders += 1
        if self._reminders == PATIENT_REPEATS:
            warnings.warn(
                "ask keeps returning the same points, because their values were never told; tell "
                "them (NaN if one failed), or use ask(count, ahead=True) for new points meanwhile",
                stacklevel=5,
            )

    # Telling.

    def tell(
        self,
        given: NDArray[np.generic],
        values: ArrayLike,
        readings: Sequence[float] = (),
        *,
        entered: bool = False,
    ) -> None:
        """Take the scores of points, which a run has `entered` in the table already, or not."""
        scores = np.array(values, dtype=np.float64).ravel()
        if not (given.size or scores.size):
            return
        optimizer, trials, batch = self._optimizer, self._trials, self._batch
        whole = batch.is_exactly(given)
        points = batch.points if whole else as_bits(given, trials.n)
        _check_scores(scores, len(points))
        feasible = points, scores
        if optimizer.space.constrained and not whole:
            levels = optimizer.space.decode(points)
            allowed = optimizer.space.feasible(levels)
            scores[~allowed] = -np.inf
            optimizer.space.offer(levels[allowed])
            feasible = points[allowed], scores[allowed]
            readings = [r if ok else np.nan for r, ok in zip(readings, allowed, strict=False)]
        if not entered:
            trials.add(points, scores.tolist(), Origin.GIVEN, values=readings)
        optimizer.nfev += len(points)
        self._reminders = 0
        if optimizer._compound:
            optimizer._track_front()
        elif len(feasible[0]):
            self._follow_best(*feasible, not entered)
        if whole:
            for point in batch.keys if trials.pending else ():
                trials.pending.pop(point, None)
            self._learn(batch.proposed, scores, [])
        else:
            self._match(points, scores)

    def _follow_best(self, points: Bits, scores: Values, doubt: bool) -> None:
        """Keep the best point that of the greatest mean.

        No mean exceeds the greatest score. So a table needs no index until that score's own point
        has a second one, which is looked for if in `doubt`.
        """
        optimizer, trials, before = self._optimizer, self._trials, self._optimizer.best_bits
        if trials.revised and not optimizer.noisy:
            scores = np.array([trials.mean(point) for point in to_points(points)])
            if (scores[(points == before).all(axis=1)] < optimizer.best_value).any():
                return optimizer._track_front()
        optimizer._track_best(points, scores)
        if doubt and trials.known is None and (best := optimizer.best_bits) is not None:
            bits, first = best.astype(np.int8), len(trials) - len(points) if best is before else 0
            told = bits.tobytes() in points.tobytes()
            if told and not optimizer.noisy and trials.disputes(bits, optimizer.best_value, first):
                optimizer._track_front()

    def withdraw(self, points: NDArray[np.integer]) -> None:
        """Stop waiting for points that were handed out, but will never be evaluated."""
        for point in to_points(points):
            self._trials.pending.pop(point, None)
        self.close_batch()

    def expect(self, points: NDArray[np.integer]) -> None:
        """Await the values of points that were handed out elsewhere."""
        if not self._distinct:
            self._keep_distinct()
        self._trials.pending.update(dict.fromkeys(to_points(points)))

    def abandon(self) -> None:
        """Await no more values for the points handed out, and propose no known point again."""
        self.close_batch()
        if not self._optimizer.noisy:
            self._keep_distinct()
        self._trials.pending.clear()

    def close_batch(self) -> None:
        """Let the algorithm learn what has been told, whole or not."""
        self._lingering, batch = False, self._batch
        told = [batch.keys[slot] for slot in sorted(batch.scores)] if self._trials.arrived else []
        self._learn(*batch.lesson(), told)

    def _match(self, points: Bits, scores: Values) -> None:
        batch, pending = self._batch, self._trials.pending
        once = self._distinct and not self._optimizer.noisy  # so one value answers all its slots
        for point, score in zip(to_points(points), scores.tolist(), strict=True):
            if not batch.match(point, score, every=once):
                batch.extras.append((point, score))
                batch.replacements += point not in pending
            pending.pop(point, None)
        if not (batch.waiting or self._lingering):
            self.close_batch()

    def _learn(self, X: Bits, scores: Values, order: list[int]) -> None:
        self._batch = Batch(self._nothing, self._nothing)
        self._trials.release(order)
        known = self._trials.known
        if known is not None and known.revisions and not self._optimizer.noisy:
            known.rerank()
        if len(X):
            self._optimizer._update(X, scores)


def _check_scores(scores: Values, count: int) -> None:
    """Refuse scores that cannot be those of `count` points, and turn NaN into -inf."""
    if count != len(scores):
        raise ValueError(f"got {count} points but {len(scores)} values")
    if not scores.item(scores.argmax()) < np.inf:  # argmax finds a NaN too
        if (scores == np.inf).any():
            raise ValueError("a value is +inf; tell NaN or -inf for an infeasible point")
        scores[np.isnan(scores)] = -np.inf
