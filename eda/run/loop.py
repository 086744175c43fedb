"""Ask, evaluate, tell.

Points are numbered in the order in which the optimiser proposes them. They may finish in any
order, or come from a checkpoint, but they reach the stopping rules and the optimiser in that
order. So neither the number of workers nor a resumption changes the run.
"""

import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np

from eda.algorithms.base import Optimizer
from eda.models.front import FrontProgress
from eda.models.trials import Origin, Trials
from eda.run.checkpoint.journal import Journal
from eda.run.checkpoint.records import Record, as_arrays
from eda.run.domain import Domain
from eda.run.evaluation.objective import Failure, Outcome, bit_string, point_text
from eda.run.evaluation.workers import Task, Workers
from eda.run.noise import NoiseCheck
from eda.run.stopping import Tracker
from eda.types import Points, Values
from mnlearn.common.types import Mask

logger = logging.getLogger(__name__)

# A vectorised run that may stop at any point evaluates a batch in steps.
SMALLEST_STEP = 64  # points, over which the cost of a call is spread
STEP_DIVISOR = 8  # a larger step wastes at most an eighth of the evaluations so far
PATIENT_BATCHES = 5  # a large population gets this many generations to improve
TRIES = 50  # for each point of a small space, or each pair of bits of a large one
MOST_PARTNERS = 100  # pairs counted for each bit, so that patience grows linearly for large n
BASE_PATIENCE = 10_000  # evaluations, which leave room for restarts at small n


@dataclass(slots=True)
class BatchInProgress:
    """The points of one `ask`, the outcomes that await their turn, and the scores taken so far.

    `first` is the number of evaluations before it.
    """

    asked: Points
    points: Points
    first: int
    outcomes: dict[int, Outcome]
    scores: list[float] = field(default_factory=list)
    values: list[float] = field(default_factory=list)  # behind the scores, if there are goals
    decided: bool = False  # a finished point will end the run, so no later one need start


@dataclass
class Loop:
    """One run of an optimiser. In `outcomes`, NaN stands for a failure that was let pass."""

    optimizer: Optimizer
    domain: Domain
    tracker: Tracker
    workers: Workers
    journal: Journal | None
    batch_size: int | None
    check: NoiseCheck | None = None  # until it finds noise
    nfev: int = 0
    failures: int = 0
    last_failure: tuple[Points, Failure] | None = None
    _batch: BatchInProgress | None = None

    def __post_init__(self) -> None:
        # A subclass may extend `ask` and `tell`, but with names those deal in dicts.
        optimizer, kind = self.optimizer, type(self.optimizer)
        extended = kind.ask is not Optimizer.ask or kind.tell is not Optimizer.tell
        self._extended = extended and not optimizer.space.named
        # The run and its optimiser share one table, unless they may see other points or values.
        self._shared = not (self._extended or self.domain.bits.fixed)
        self.trials = optimizer._trials if self._shared else Trials(self.domain.n)
        self.first = len(self.trials)
        self.goals = goals = self.workers.goals
        self._progress = FrontProgress(goals) if goals and goals.count > 1 else None

    def _ask(self, most: int | None) -> Any:
        optimizer = self.optimizer
        if self.check and most and self.check.waits(most) and not optimizer.converged:
            most -= 1
        elif self.check and (repeat := self._repeat()) is not None:
            if most == 1:
                optimizer._dispatcher.close_batch()
            return repeat
        if self._extended:
            return optimizer.ask(None if optimizer._asynchronous else most)[:most]
        return optimizer._dispatcher.ask(most)

    def _repeat(self) -> Points | None:
        """Return the point that the check for noise needs next, if any."""
        return self.check.due(last_chance=self.optimizer.converged) if self.check else None

    def _notice_noise(
        self, asked: Points, scores: Values | list[float], values: Sequence[float]
    ) -> None:
        if not self.check or self.check.done:
            return
        rows = np.array(
            list(map(self.goals.vector, values)) if self.goals else [[s] for s in scores]
        )
        if self.check.finds_noise(asked, rows):
            self.check = None
            self.optimizer._expect_noise()

    def _tell(self, asked: Points, scores: Values | list[float], values: Sequence[float]) -> None:
        """Pass on the rows in use of those just added to the table."""
        if self._extended:
            outcomes = [getattr(value, "outcomes", None) or None for value in values]
            self.optimizer.tell(asked, outcomes if self.optimizer._tally else scores)
        else:
            self.optimizer._dispatcher.tell(asked, scores, values, entered=self._shared)

    def run(self, earlier: list[Record], start: Points) -> None:
        """Go on until a rule says stop, from `earlier` evaluations and the points `start`."""
        tracker, budget = self.tracker, self.tracker.limits.budget
        self.optimizer.stall = tracker.limits.stall
        self._tell_unasked(earlier, Origin.GIVEN)
        if (best := self.optimizer.best_bits) is not None and self.domain.bits.holds(best):
            self._adopt_best()
        patience = _patience(self.optimizer.n)
        while tracker.reason is None:
            left = None if budget is None else budget - tracker.count
            asked = start[:left] if len(start) else self._ask(left)
            if not len(asked) and self._repeat() is not None:
                continue
            if not len(asked):
                self._run_dry()
                break
            points = self.domain.bits.expand(asked)
            recorded = self.journal.recall(points) if self.journal else {}
            if recorded is None:
                start = self._take_over(start)
            else:
                start = start[:0]
                self._evaluate(BatchInProgress(asked, points, tracker.count, recorded))
                self.close_batch()
            patience = max(patience, PATIENT_BATCHES * len(asked))
            converged = self.optimizer.converged and self._repeat() is None
            tracker.end_batch(converged and recorded is not None, patience)
            if not (self.journal and self.journal.replaying):  # a replay is never cut short
                tracker.check_clock()

    def _run_dry(self) -> None:
        """End a run that has nothing to evaluate: as exhausted only if nothing can be left."""
        space = self.optimizer.space
        if space.listable or not space.constrained:
            self.tracker.stop("exhausted")
        else:
            self.tracker.stop(
                "stall",
                "A long search found no further point that satisfies the constraints, though "
                "there may be some; to go on from one, give it as x0.",
            )

    def _take_over(self, start: Points) -> Points:
        """Count and tell the recorded points in place of those asked for.

        Return the points of `start` that are not among them.
        """
        assert self.journal
        tracker, optimizer = self.tracker, self.optimizer
        records = self.journal.take_over()
        points, values = as_arrays(records, self.domain.n)
        self.nfev += len(points)
        self.failures += int(np.isnan(values).sum())
        admitted = self.domain.admits(points)
        usable = [v if ok else math.nan for (_, v), ok in zip(records, admitted, strict=True)]
        scores = self._scores(usable)
        self._notice_noise(points[:, self.domain.bits.visible], scores, usable)
        tracker.add_all(points, np.full(len(points), -np.inf) if optimizer.noisy else scores)
        self._tell_unasked(records, Origin.EVALUATED)
        optimizer._dispatcher.abandon()
        if optimizer.noisy:
            self._adopt_best()
        if self.journal.replaying and (tracker.reason or tracker.spent):
            return self._take_over(start)  # a run that ends here leaves nothing paid for unused
        known = set(map(bit_string, points)) if len(start) else ()
        return start[[bit_string(x) not in known for x in self.domain.bits.expand(start)]]

    def _tell_unasked(self, records: list[Record], origin: Origin) -> None:
        """Enter points in the table; tell the optimiser its budget, and those that it may use."""
        points, values = as_arrays(records, self.domain.n)[0], [value for _, value in records]
        admitted, budget = self.domain.admits(points), self.tracker.limits.budget
        scores = self._scores(values)
        self.trials.add(points, scores.tolist(), origin, admitted, values)
        scores, values = scores[admitted], list(compress(values, admitted))
        if self.goals and sum(map(self._advances, values)):
            self.tracker.improved_at = self.tracker.count
        told = self.optimizer.nfev + len(scores)
        self.optimizer.budget = budget and told + max(budget - self.tracker.count, 0)
        if len(scores):
            self._tell(points[admitted][:, self.domain.bits.visible], scores, values)

    def _scores(self, values: Sequence[float]) -> Values:
        if self.goals:
            return np.array(list(map(self.goals.score, values)))
        return np.where(np.isnan(values), -np.inf, self.tracker.sign * np.array(values))

    def _advances(self, value: float) -> bool:
        """Take note of a reading, and say whether it is a new trade-off among several goals."""
        progress, goals = self._progress, self.goals
        return bool(progress and goals and progress.advances(goals.vector(value)))

    @property
    def flat(self) -> bool:
        """Whether all feasible points had one value."""
        if self.goals and self.goals.compound:
            rows = [self.goals.vector(reading) for reading in self.trials.readings.values()]
            return bool(rows) and not np.ptp(rows, axis=0).any()
        scores = self.trials.scores()[self.first :][self.trials.in_use()[self.first :]]
        least = scores.min(where=scores > -np.inf, initial=np.inf)
        return bool(scores.max(initial=-np.inf) == least)

    def close_batch(self) -> None:
        """Tell the optimiser what is known of the open batch."""
        batch, self._batch = self._batch, None
        if batch is None:
            return
        if not batch.outcomes:
            points, asked = batch.points, batch.asked
            if (done := len(batch.scores)) < len(points):
                points, asked = points[:done], asked[:done]
            self.trials.add(points, batch.scores, Origin.EVALUATED, None, batch.values)
            self._tell(asked, batch.scores, batch.values)
            self._notice_noise(asked, batch.scores, batch.values)
        else:
            rows, scores, values, use = self._with_late(batch)
            self.trials.add(batch.points[rows], scores.tolist(), Origin.EVALUATED, use, values)
            self._tell(batch.asked[rows][use], scores[use], list(compress(values, use)))
        if self.optimizer.noisy or self.optimizer._compound:
            self._adopt_best()

    def _with_late(self, batch: BatchInProgress) -> tuple[list[int], Values, list[float], Mask]:
        """Return all rows that were paid for, even late; their scores and values; which count."""
        rows, scores = list(range(len(batch.scores))), batch.scores.copy()
        use, values = [True] * len(rows), batch.values.copy()
        # These ends cannot be repeated anyway, so values that came out of turn count too.
        counts = self.tracker.reason in ("time", "interrupted", "error")
        for row in sorted(batch.outcomes.keys() - rows):
            outcome = batch.outcomes[row]
            value = math.nan if isinstance(outcome, Failure) else outcome
            rows.append(row)
            scores.append(self._scores([value]).item())
            values += [value] if self.goals else []
            use.append(counts and not isinstance(outcome, Failure))
            if use[-1]:
                self._score(batch, row, value)
        return rows, np.array(scores), values, np.array(use, dtype=bool)

    def _adopt_best(self) -> None:
        """Use the optimiser's estimate of the best point."""
        x, score = self.optimizer.best_bits, self.optimizer.best_value
        if x is not None and score > -math.inf:
            x = self.domain.bits.expand(x[None])[0]
            self.tracker.set_best(x, score, settled=self.optimizer._settled)
        elif self.optimizer._compound:  # repeats have shown the best point to miss a limit
            self.tracker.drop_best()

    def _evaluate(self, batch: BatchInProgress) -> None:
        self._batch = batch
        self.nfev += len(batch.outcomes)
        if self.workers.local and not (self.workers.vectorized or batch.outcomes):
            self._evaluate_here(batch)
        while self.tracker.reason is None and len(batch.scores) < len(batch.points):
            end = self._step_end(batch)
            self._take_in_turn(batch, end)
            for rows, outcomes in self.workers.map(self._tasks(batch, end)):
                self._finish(batch, rows, outcomes)
                self._take_in_turn(batch, end)

    def _evaluate_here(self, batch: BatchInProgress) -> None:
        """Evaluate in order in this process, at half the overhead of the general path."""
        tracker, evaluate, points = self.tracker, self.workers.evaluate, batch.points
        for row in range(len(points)):
            tracker.check_clock()
            if tracker.reason:
                return
            self.nfev += 1
            (outcome,) = outcomes = evaluate(points[row : row + 1])
            if self.journal or isinstance(outcome, Failure):
                self._finish(batch, [row], outcomes)
                self._take_in_turn(batch, row + 1)
            else:
                self._score(batch, row, outcome)

    def _step_end(self, batch: BatchInProgress) -> int:
        """Return the row up to which to evaluate next: a near one if the run may stop early."""
        tracker, done, end = self.tracker, len(batch.scores), len(batch.points)
        if tracker.limits.stall is not None:
            end = min(end, tracker.improved_at + tracker.limits.stall - batch.first)
        if self.workers.vectorized and (self.batch_size or tracker.limits.abrupt):
            step = self.batch_size or max(SMALLEST_STEP, min(done, tracker.count // STEP_DIVISOR))
            end = min(end, done + step)
        return end

    def _tasks(self, batch: BatchInProgress, end: int) -> Iterator[Task]:
        """Yield the calls to make, each at the moment when a worker is free for it."""
        rows = [row for row in range(len(batch.scores), end) if row not in batch.outcomes]
        vectorized = self.workers.vectorized
        size = max(1, math.ceil(len(rows) / self.workers.capacity)) if vectorized else 1
        for start in range(0, len(rows), size):
            if not (vectorized and start):  # the pieces of a vectorised call go together
                self.tracker.check_clock()
                if self.tracker.reason or batch.decided:
                    return
            piece = rows[start : start + size]
            self.nfev += len(piece)
            yield piece, batch.points.take(piece, axis=0)

    def _finish(self, batch: BatchInProgress, rows: list[int], outcomes: list[Outcome]) -> None:
        tracker, kept = self.tracker, []
        for row, outcome in zip(rows, outcomes, strict=True):
            batch.outcomes[row] = outcome
            if not isinstance(outcome, Failure):
                score = self.goals.score(outcome) if self.goals else tracker.sign * outcome
                batch.decided |= score >= tracker.goal and not self.optimizer.noisy
            elif self.workers.tolerant and tracker.reason != "interrupted":
                x = self.domain.show(batch.points[row])
                logger.info("x = %s is infeasible: %s", point_text(x), outcome.cause)
                self.last_failure = batch.points[row], outcome
                batch.outcomes[row] = math.nan
            else:
                batch.decided = True
                continue  # unrecorded, so that the resumed run tries the point again
            if self.journal:
                kept.append((row, batch.points[row], outcome))
        if self.journal:
            self.journal.record(kept)

    def _take_in_turn(self, batch: BatchInProgress, end: int) -> None:
        """Pass on the outcomes whose turn has come. A vectorised call counts in full."""
        row, tracker, vectorized = len(batch.scores), self.tracker, self.workers.vectorized
        while row < end and row in batch.outcomes and (vectorized or not tracker.reason):
            outcome = batch.outcomes[row]
            if isinstance(outcome, Failure):
                if tracker.reason is None:
                    self.last_failure = batch.points[row], outcome
                    tracker.stop("error")
                return
            self._score(batch, row, outcome)
            del batch.outcomes[row]
            row += 1

    def _score(self, batch: BatchInProgress, row: int, value: float) -> None:
        score = self.tracker.sign * value
        if math.isnan(score):
            score = -math.inf
            self.failures += 1
        if self.goals:
            score = self.goals.score(value)
            batch.values.append(value)
            if self._advances(value):
                self.tracker.improved_at = self.tracker.count + 1
        batch.scores.append(score)
        # Under noise a single draw proves nothing: `_adopt_best` supplies the best point.
        self.tracker.add(batch.points[row], -math.inf if self.optimizer.noisy else score)


def _patience(n: int) -> int:
    """Return the fewest evaluations without progress after which an unlimited run gives up."""
    points, pairs = 2**n, n * min(n, MOST_PARTNERS)
    return min(TRIES * points, BASE_PATIENCE + TRIES * pairs)
