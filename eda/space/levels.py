"""The space that an optimiser searches: which points are feasible, and how to get to them."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import Any

import joblib
import numpy as np

from eda.space.belief import believed_pairs
from eda.space.coding import BitCoding
from eda.space.fixed import FixedBits
from eda.space.linear import Linear
from eda.space.listing import Listing
from eda.space.mixed_linear import MixedLinear
from eda.space.moves import approach, mutate, scatter
from eda.space.variables import Variables
from eda.types import Bits, Levels
from mnlearn.common.types import Mask

LISTABLE = 2**17  # points that are gone through in full, where sampling finds nothing
LARGEST_DRAW = 2**15  # rows of the last and largest draw before sampling gives up
MOST_CELLS = 2**21  # levels in one draw, which bounds its memory
ANCHORS = 32  # feasible points kept, from which others are reached
RETRIES = 12  # fresh changes that a row gets when a constraint refuses its first
WALK = 128  # steps from a feasible point towards one that cannot be repaired where it is
IDLE_STEPS = 24  # in a row that get no nearer, after which a walk ends


class Space(BitCoding):
    """Coded variables and the constraints on them. Its methods deal in rows of levels.

    Attributes
    ----------
    constraints : scipy's linear constraints and the predicates, as they were given.
    belief : the pairs of variables that are believed to interact, as rows of their places.
    free : whether every string of bits is feasible, and a design of its own.
    needs_process : what it has that a search over bits cannot handle, if anything.
    identifiers : the places of the variables that only name a candidate, and say nothing of f.
    """

    identifiers: Sequence[int] = ()

    def __init__(self, variables: FixedBits | Variables, constraints: Sequence[Any] = ()) -> None:
        super().__init__(variables)
        self.constraints = list(constraints)
        self.linear: Linear | MixedLinear | None = None
        linear = [rule for rule in constraints if not callable(rule)]
        if constraints and isinstance(variables, FixedBits):
            linear += variables.pins()
        if linear:
            kind = MixedLinear if self.real.any() else Linear
            self.linear = kind(linear, variables.columns(), self.levels, self.ordered)
        self.constrained = bool(constraints)
        self.free = self.binary and not self.constrained
        self.needs_process = "real numbers" if self.real.any() else None
        self.belief = np.empty((0, 2), dtype=np.intp)
        self._anchors = self._recent = np.empty((0, len(self.levels)), dtype=np.int64)

    def __getstate__(self) -> dict[str, Any]:
        """Let a result or an optimiser be pickled even if a predicate is a lambda."""
        wrap = partial(joblib.wrap_non_picklable_objects, keep_wrapper=False)
        return vars(self) | {"constraints": [wrap(rule) for rule in self.constraints]}

    def believing(self, graph: Any) -> "Space":
        """Return the space with the belief that `graph` states, if it is not None."""
        if graph is None:
            return self
        space = copy.copy(self)
        space.belief = believed_pairs(graph, self.variables)
        return space

    def inherit(self, other: "Space") -> "Space":
        """Take over the belief of a space of the same variables, or of their bits; return self."""
        self.belief = other.belief if other.named else self.owners[other.belief]
        return self

    @property
    def predicates(self) -> list[Callable[[Any], Any]]:
        """The constraints that are functions of a point."""
        return [rule for rule in self.constraints if callable(rule)]

    @property
    def listable(self) -> bool:
        """Whether all the feasible points can be gone through."""
        return self.size <= LISTABLE or self._listing is not None

    @cached_property
    def _listing(self) -> Listing | None:
        if not isinstance(self.linear, Linear):
            return None
        return Listing.of(self.linear, self.levels, LISTABLE)

    def feasible(self, levels: Levels) -> Mask:
        """Return which rows break no constraint. A predicate sees only what all before it pass."""
        passed = self.linear.holds(levels) if self.linear else np.ones(len(levels), dtype=bool)
        for predicate in self.predicates:
            rows = np.flatnonzero(passed)
            passed[rows] = [_verdict(predicate, x) for x in self.variables.points(levels[rows])]
        return passed

    def sample(self, count: int, rng: np.random.Generator) -> Levels:
        """Return random feasible rows, which may repeat."""
        return self.repair(rng.integers(self.levels, size=(count, len(self.levels))), rng)

    def repair(self, levels: Levels, rng: np.random.Generator) -> Levels:
        """Return the rows, with each infeasible one replaced by a feasible one near it."""
        repaired = self._settle(levels, rng)
        failed = np.flatnonzero(~self.feasible(repaired))
        failed = self._retry(repaired, failed, levels, rng)
        if len(failed):
            known = np.vstack([self._recent, self.anchors()])
            repaired[failed] = self._walk(known, levels[failed], rng)
        self._recent = np.vstack([repaired[:ANCHORS], self._recent])[:ANCHORS]
        return repaired

    def settle_alike(self, levels: Levels) -> Levels:
        """Return the rows after a repair of the linear constraints that depends on the row alone.

        A search that never sees its repairs needs this: random ones would be noise to it.
        """
        settled = levels.copy()
        for row in np.flatnonzero(~self.linear.holds(levels)) if self.linear else ():
            settled[row] = self._settle(levels[row : row + 1], np.random.default_rng(0))
        return settled

    def neighbours(self, row: Levels, count: int, rng: np.random.Generator) -> Levels:
        """Return feasible rows a few changes away from a feasible row; they may repeat it."""
        origins = np.tile(row, (count, 1))
        moved = origins.copy()
        self._retry(moved, np.arange(count), origins, rng)
        return moved

    def unseen(
        self,
        count: int,
        rng: np.random.Generator,
        seen: Callable[[Bits], list[bool]],
        near: Levels | None = None,
        visited: Callable[[], Levels] | None = None,
    ) -> Levels:
        """Return up to `count` distinct feasible rows whose codes are not `seen`.

        They lie near the row `near`, if it has such neighbours, and as a last resort near any of
        the rows that `visited` returns. To find none proves that none is left only if `listable`.
        """
        found: dict[bytes, Levels] = {}
        for rows in chain(self._candidates(count, rng, near), self._last_resort(rng, visited)):
            new = ~np.array(seen(self.encode(rows)), dtype=bool)
            rows = rows[new][self.feasible(rows[new])]
            for code, row in zip(self.encode(rows), rows, strict=True):
                found[code.tobytes()] = row
                if len(found) == count:
                    return np.array(list(found.values()))
        return np.array(list(found.values()), dtype=np.int64).reshape(-1, len(self.levels))

    def offer(self, levels: Levels) -> None:
        """Take feasible rows as the first anchors, for constraints that sampling never meets."""
        if not len(self._anchors):
            self._anchors = levels[:ANCHORS].astype(np.int64)

    def anchors(self) -> Levels:
        """Return some feasible rows, or raise a `ValueError` if none can be found."""
        if not len(self._anchors):
            self._anchors = self._first_feasible(np.random.default_rng(0))[:ANCHORS]
        return self._anchors

    def _first_feasible(self, rng: np.random.Generator) -> Levels:
        for rows in self._first_guesses(rng):
            if (passed := self.feasible(rows)).any():
                return rows[passed]
        if self.size <= LISTABLE:
            raise ValueError(
                f"no point satisfies the constraints: all {self.size:,} are infeasible"
            )
        raise ValueError(
            "no feasible point was found that satisfies the constraints. If there is one, give it "
            "as x0 (or tell it), or state the constraints as a scipy LinearConstraint"
        )

    def _first_guesses(self, rng: np.random.Generator) -> Iterator[Levels]:
        yield self._settle(rng.integers(self.levels, size=(ANCHORS, len(self.levels))), rng)
        if self.linear:
            yield self.linear.solve(rng)
        if self.size <= LISTABLE:
            yield from self._everything(rng)
        elif self.predicates:
            for count in self._draws(ANCHORS):
                yield self._settle(scatter(count, self.levels, rng), rng)

    def _candidates(
        self, count: int, rng: np.random.Generator, near: Levels | None
    ) -> Iterator[Levels]:
        if near is not None:
            yield self.neighbours(near, 4 * count, rng)
            yield self.neighbours(near, 4 * (count + ANCHORS), rng)
        yield self.sample(2 * count, rng)
        if self.listable:
            yield from self._everything(rng)
            return
        for size in self._draws(count):
            yield (rows := self.sample(math.isqrt(size), rng))  # these cost the most to make
            origins = rows[rng.integers(len(rows), size=size)]
            yield mutate(origins, self.levels, self.ordered, rng)
            yield self.neighbours(rows[0], len(rows), rng)
        if self.linear:
            yield from (self.linear.solve(rng) for _ in range(RETRIES))

    def _last_resort(
        self, rng: np.random.Generator, visited: Callable[[], Levels] | None
    ) -> Iterator[Levels]:
        if visited and not self.listable and len(rows := visited()):
            for size in [*self._draws(ANCHORS)][-1:] * RETRIES:
                origins = rows[rng.integers(len(rows), size=size)]
                yield mutate(origins, self.levels, self.ordered, rng)

    def _draws(self, first: int) -> Iterator[int]:
        """Yield the sizes of ever larger draws."""
        while first <= min(LARGEST_DRAW, max(ANCHORS, MOST_CELLS // len(self.levels))):
            yield first
            first *= 2

    def _everything(self, rng: np.random.Generator) -> Iterator[Levels]:
        listing = self._listing if self.size > LISTABLE else None
        size = self.size if listing is None else len(listing)
        for part in np.array_split(rng.permutation(size), -(-size // 1024) or 1):
            if listing is None:
                yield np.column_stack(np.unravel_index(part, self.levels.tolist()))
            else:
                yield listing.rows(part)

    def _settle(self, levels: Levels, rng: np.random.Generator) -> Levels:
        return self.linear.repair(levels, rng) if self.linear else levels.astype(np.int64)

    def _retry(
        self, out: Levels, rows: Levels, origins: Levels, rng: np.random.Generator
    ) -> Levels:
        """Put feasible mutants of `origins` into the `rows` of `out`; return those left."""
        for _ in range(RETRIES):
            if not len(rows):
                break
            tried = self._settle(mutate(origins[rows], self.levels, self.ordered, rng), rng)
            passed = self.feasible(tried)
            out[rows[passed]], rows = tried[passed], rows[~passed]
        return rows

    def _walk(self, known: Levels, goals: Levels, rng: np.random.Generator) -> Levels:
        """Walk towards each goal by feasible steps, from the nearest `known` feasible row."""
        here = known[np.argmin([(goals != row).sum(axis=1) for row in known], axis=0)]
        nearest, idle = (here != goals).sum(axis=1), np.zeros(len(goals), dtype=np.int64)
        for step in range(WALK):
            if not len(rows := np.flatnonzero(idle < IDLE_STEPS)):
                break
            if step % 4:
                tried = approach(here[rows], goals[rows], rng)
            else:  # a step aside, for walls that no direct step passes
                tried = mutate(here[rows], self.levels, self.ordered, rng)
            passed = self.feasible(tried)
            here[rows[passed]] = tried[passed]
            distances = (here != goals).sum(axis=1)
            idle = np.where(distances < nearest, 0, idle + 1)
            nearest = np.minimum(nearest, distances)
        return here


def _verdict(predicate: Callable[[Any], Any], point: Any) -> bool:
    answer = predicate(point)
    if isinstance(answer, bool | np.bool_):
        return bool(answer)
    if isinstance(answer, int | np.integer) and answer in (0, 1):  # as from `x[0] or x[1]`
        return bool(answer)
    if isinstance(answer, np.ndarray) and answer.dtype == bool:  # as from `A @ x <= b`
        return bool(answer.all())
    raise ValueError(
        f"a constraint must return True for a feasible point and False otherwise, but "
        f"{getattr(predicate, '__name__', predicate)} returned {answer!r}"
    )
