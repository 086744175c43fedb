"""Ask/tell, the random generator and the best point, for every algorithm."""

import math
import warnings
from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Mapping
from itertools import islice
from pkgutil import resolve_name
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike, NDArray

from eda.space.declare import Searched, as_space
from eda.space.history import History
from eda.space.levels import Space
from eda.space.variables import Variables
from eda.types import Bits, Values
from mnlearn import __version__
from mnlearn.common.checks import whole_number

ROOMY = "Auto", "GOMEA", "UMDA", "PBIL", "SGA"  # recommended, in this order, past a limit on n
IDLE_BATCHES = 10  # in a row without a new point, after which the space supplies one
AHEAD_CALLS = 3  # of `_propose_ahead` for one `ask`, after which the space supplies the rest
LATE_ROUNDS = 3  # of points asked ahead, after which a batch is learned without its stragglers
PATIENT_REPEATS = 3  # of pending points without a `tell`, before a warning


class Optimizer(ABC):
    """Maximise a function of `n` bits, or of named variables, through `ask` and `tell`.

    An algorithm proposes one batch at a time. Its points may be asked for and told in any order
    and in pieces of any size: the algorithm learns once the batch is whole, in the order in which
    it proposed them, so the run depends on the seed and the values alone. It never sees a clock,
    which is what lets a checkpoint be replayed.

    A subclass calls ``super().__init__(n, seed=seed)`` and implements `_propose()`, which returns
    the next batch as rows of 0/1, and `_update(X, values)`, which learns from evaluated rows. It
    draws random numbers from `self.rng` alone. It may set `converged`, and override `graph`,
    `terms`, `r2` and `effects` to show its model.

    It always deals in `self.n` bits, and need not know of `space`. Where not all of them are
    designs of their own, or there are constraints, what it proposes is repaired, and a design
    whose value is known is answered from memory.

    Attributes
    ----------
    best_x, best_value : the best point told so far (None before the first) and its value.
    best_bits : the same point as bits, even where the variables have names.
    space : the variables and constraints.
    budget : the value of `nfev` at which the run will stop, if that is known.
    stall : the evaluations without a better value after which it will stop, if there is a limit.
    max_n : the most bits that the algorithm takes, if it has a limit.
    nfev : the number of points told.
    converged : whether the algorithm's own stopping rule is met. Asking again carries on anyway,
        by a restart where need be.
    noisy : whether the algorithm averages repeated evaluations; `best_value` is then a mean.
    """

    noisy = False
    budget: int | None = None
    stall: int | None = None
    effects: Any = None
    max_n: int | None = None
    _learns_repairs = False  # whether `_update` gets the repaired points in place of the proposed
    _asynchronous = False  # whether `_propose_ahead` can carry the search on without batches
    _batch: Bits

    def __init__(self, n: Searched, *, constraints: Any = None, seed: Any = None) -> None:
        if not isinstance(n, Mapping | Space):
            self._check_size(whole_number("n", n))  # before anything of that size is built
        self._eda_release = __version__  # so that a pickle says which release wrote it
        self.space = as_space(n, constraints)
        self.n = self._check_size(self.space.n)
        self.seed = seed
        try:
            self.rng = np.random.default_rng(seed)
        except (TypeError, ValueError):
            raise ValueError(f"seed must be an integer of at least 0, not {seed!r}") from None
        self.best_bits: NDArray[np.int64] | None = None
        self.best_value = -np.inf
        self.nfev = 0
        self.converged = False
        self._history = History(self.n)
        # These two are kept from the moment that points must be new; see `_remember`.
        self._known: dict[bytes, float] | None = None
        self._pending: dict[bytes, None] = {}
        self._repeats = 0
        self._lingering = False  # whether lessons wait, so that `converged` can be seen first
        self._open_batch(np.empty((0, self.n), dtype=np.int8))

    def _check_size(self, n: int) -> int:
        if self.max_n is None or n <= self.max_n:
            return n
        able = [name.lower() for name in ROOMY if n <= (resolve_name(f"eda:{name}").max_n or n)]
        advice = f"algorithm {able[0]!r} would work" if able else "no algorithm takes so many"
        raise ValueError(
            f"{type(self).__name__} takes at most {self.max_n:,} bits, but n is {n:,}; {advice}"
        )

    def _set_space(self, space: Space) -> None:
        """Search within another space of as many bits, from the next batch on."""
        self.space = space
        self._pending.clear()
        self._close_batch()
        if self.best_bits is not None and not space.feasible(space.decode(self.best_bits[None]))[0]:
            points, values = self._history.points(), self._history.values()
            allowed = space.feasible(space.decode(points))
            self.best_bits, self.best_value = None, -np.inf
            if allowed.any():
                Optimizer._track_best(self, points[allowed], values[allowed])

    def _abandon_batch(self) -> None:
        """Await no more values for the points handed out, and propose no known point again."""
        self._close_batch()
        if not self.noisy:
            self._remember()
        self._pending.clear()

    @abstractmethod
    def _propose(self) -> Bits:
        """Return the next (k, n) batch of 0/1; empty only when no point is left to try."""

    @abstractmethod
    def _update(self, X: Bits, values: Values) -> None:
        """Learn from evaluated points; a value of -inf marks an infeasible one.

        Usually they are the last batch, in order. Points that nobody asked for follow it or come
        alone, and points that the user replaced by others are absent.
        """

    def _propose_ahead(self, count: int, pending: Bits) -> Bits:
        """Return about `count` points that are worth evaluating while `pending` await values.

        Those that are known or pending are dropped, and neighbours of the best point fill up.
        """
        return pending[:0]

    @property
    def best_x(self) -> Any:
        """The best point told so far: its bits, or a dict of named variables."""
        bits = self.best_bits
        return self.space.points(bits[None])[0] if self.space.named and bits is not None else bits

    @best_x.setter
    def best_x(self, bits: NDArray[np.int64] | None) -> None:
        self.best_bits = bits

    @property
    def graph(self) -> nx.Graph | None:
        """The learned interactions over the nodes 0 to n - 1, or None if there is no model."""
        return None

    @property
    def terms(self) -> dict[tuple[int, ...], float] | None:
        """The fitted model of f, if any: f(x) ≈ Σ terms[S] · Π_{i ∈ S} (2 x_i - 1)."""
        return None

    @property
    def r2(self) -> float | None:
        """How well `terms` predicted points that they were not fitted to, if that is known."""
        return None

    def ask(self, count: int | None = None, *, ahead: bool = False) -> Any:
        """Return up to `count` points to evaluate, by default all that the batch has left.

        They are the rows of an array, or a list of dicts for named variables. There are none only
        when no point is left to try. Once the whole batch is handed out, asking again repeats the
        points that await a value. With `ahead`, it gives `count` points that are distinct, and
        neither told nor pending.
        """
        if count is not None and not (type(count) is int and count > 0):
            count = whole_number("count", count)
        points = self._ask_bits(count, ahead)
        return self.space.points(points) if self.space.named else points.astype(np.int64)

    def tell(self, X: Any, values: ArrayLike) -> None:
        """Report the values of points, asked for or not. Larger is better.

        NaN and -inf mark an infeasible point, and so does a broken constraint, whatever the value.
        """
        self._tell_bits(self._bits_of(X), values)

    def _ask_bits(self, count: int | None, ahead: bool = False) -> Bits:
        if self._known is None and (ahead or not (self.space.free or self.noisy)):
            self._remember()
        if self._lingering:
            self._close_batch()
        return self._ask_ahead(count) if ahead else self._ask_in_turn(count)

    def _tell_bits(self, given: NDArray[Any], values: ArrayLike) -> None:
        scores = np.array(values, dtype=np.float64).ravel()
        if not (given.size or scores.size):
            return
        whole = self._is_whole_batch(given)
        points = self._batch if whole else as_bits(given, self.n)
        if len(points) != len(scores):
            raise ValueError(f"got {len(points)} points but {len(scores)} values")
        if not scores.item(scores.argmax()) < np.inf:  # argmax finds a NaN too
            if (scores == np.inf).any():
                raise ValueError("a value is +inf; tell NaN or -inf for an infeasible point")
            scores[np.isnan(scores)] = -np.inf
        allowed: Any = slice(None)
        if self.space.constrained and not whole:
            levels = self.space.decode(points)
            allowed = self.space.feasible(levels)
            scores[~allowed] = -np.inf
            self.space.offer(levels[allowed])
        self.nfev += len(points)
        self._repeats = 0
        self._history.extend(points, scores.tolist())
        if len(candidates := points[allowed]):
            self._track_best(candidates, scores[allowed])
        if self._known is not None:
            self._known.update(zip(_keys(points), scores.tolist(), strict=True))
        if whole:
            for key in _keys(points) if self._pending else ():
                self._pending.pop(key, None)
            self._learn(self._proposal, scores)
        else:
            self._match_to_batch(points, scores)

    def _bits_of(self, X: Any) -> NDArray[Any]:
        variables = self.space.variables
        if not isinstance(variables, Variables):
            return np.asarray(X)
        if ((levels := variables.levels(X)) < 0).any():
            raise ValueError(f"a point contradicts the fixed {', '.join(variables.fixed)}")
        return self.space.encode(levels)

    def _withdraw(self, X: Any) -> None:
        """Stop waiting for points that were handed out, but will never be evaluated."""
        for key in _keys(self._bits_of(X)):
            self._pending.pop(key, None)
        self._close_batch()

    def _track_best(self, X: Bits, values: Values) -> None:
        top = values.argmax()
        if self.best_bits is None or values.item(top) > self.best_value:
            self.best_bits, self.best_value = X[top].astype(np.int64), float(values[top])

    # Handing points out.

    def _ask_in_turn(self, count: int | None) -> Bits:
        if self._cursor == len(self._batch) and 0 < self._waiting <= self._replacements:
            for key in _keys(self._batch) if self._pending else ():
                self._pending.pop(key, None)
            self._close_batch()  # the user told other points in place of the missing ones
        if self._known is not None and not self.noisy:
            points = self._take_new(count)
            if len(points) or not self._pending:
                return points
            self._note_repeat()
            return self._rows(list(islice(self._pending, count)))
        if not self._waiting:
            self._next_batch()
        elif self._cursor == len(self._batch):
            self._note_repeat()
        return self._next_points(count)

    def _ask_ahead(self, count: int | None) -> Bits:
        overdue = len(self._extra_values) > LATE_ROUNDS * len(self._pending)
        if overdue and self._cursor == len(self._batch):
            self._close_batch()
        points = self._take_new(count)
        missing = (count or len(points) or 1) - len(points)
        if missing and self._asynchronous:
            self._close_batch()
        for _ in range(AHEAD_CALLS):
            if missing:
                proposed = self._propose_ahead(missing, self._rows(list(self._pending)))
                new = self._claim(self._repaired(proposed), missing)
                points, missing = np.vstack([points, new]), missing - len(new)
        return np.vstack([points, self._claim(self._unseen(missing), missing)])

    def _remember(self) -> None:
        """Start to keep the known and the pending points, which free bits can usually spare."""
        history = self._history
        self._known = dict(zip(_keys(history.points()), history.values().tolist(), strict=True))
        handed_out = [slot for slot in range(self._cursor) if slot not in self._told]
        self._pending = dict.fromkeys(_keys(self._batch[handed_out]))

    def _take_new(self, count: int | None) -> Bits:
        """Hand out the batch's new points, and answer its known ones from memory."""
        for _ in range(IDLE_BATCHES):
            if not self._waiting:
                if self._asynchronous and self._pending:
                    return self._batch[:0]
                self._next_batch()
                if not self._waiting:
                    return self._batch
            slots = self._new_slots(count)
            if slots or self._waiting:
                return self._batch[slots]
            searching = not self.converged
            self._close_batch()
            if searching and self.converged:
                self._lingering = True
                break
        return self._claim(self._unseen(1), 1)

    def _new_slots(self, count: int | None) -> list[int]:
        assert self._known is not None
        slots: list[int] = []
        while self._cursor < len(self._batch) and len(slots) != count:
            slot, key = self._cursor, self._batch[self._cursor].tobytes()
            self._cursor += 1
            if slot in self._told or (key in self._pending and not self.noisy):
                continue
            if key in self._pending:  # one draw must not count as two, so this slot is given up
                self._told[slot] = np.nan
                self._waiting -= 1
            elif key in self._known and not self.noisy:
                self._told[slot] = self._known[key]
                self._waiting -= 1
            else:
                self._pending[key] = None
                slots.append(slot)
        return slots

    def _claim(self, points: Bits, count: int) -> Bits:
        """Make the first `count` new ones of some points pending, and return them."""
        known = () if self.noisy else self._known or ()
        keys = dict.fromkeys(_keys(points))
        new = [key for key in keys if key not in known and key not in self._pending][:count]
        self._pending.update(dict.fromkeys(new))
        return self._rows(new)

    def _unseen(self, count: int) -> Bits:
        """Return new feasible points, near the best if there is one."""
        if not count:
            return self._batch[:0]
        best = self.best_bits if self.best_value > -np.inf else None
        near = None if best is None else self.space.decode(best)
        seen = ChainMap[bytes, Any](self._known or {}, self._pending)
        return self.space.encode(self.space.unseen(count, self.rng, seen, near))

    def _rows(self, keys: list[bytes]) -> Bits:
        return np.frombuffer(b"".join(keys), dtype=np.int8).reshape(-1, self.n)

    def _note_repeat(self) -> None:
        self._repeats += 1
        if self._repeats == PATIENT_REPEATS:
            warnings.warn(
                "ask keeps returning the same points, because their values were never told; tell "
                "them (NaN if one failed), or use ask(count, ahead=True) for new points meanwhile",
                stacklevel=5,
            )

    def _repaired(self, proposed: ArrayLike) -> Bits:
        bits, space = np.ascontiguousarray(proposed, dtype=np.int8), self.space
        if space.free or not len(bits):
            return bits
        space.anchors()  # settled now, they do not depend on the order in which points are told
        levels = space.decode(bits)
        if not self._learns_repairs:
            levels = space.settle_alike(levels)
        return space.encode(space.repair(levels, self.rng))

    # The open batch.

    def _next_batch(self) -> None:
        proposed = np.ascontiguousarray(self._propose(), dtype=np.int8)
        self._open_batch(self._repaired(proposed))
        if not self._learns_repairs:
            self._proposal = proposed

    def _open_batch(self, batch: Bits) -> None:
        self._batch = self._proposal = batch  # as handed out, and as the algorithm will learn it
        self._waiting = len(batch)
        self._cursor = self._replacements = 0
        # These four stay empty unless the batch comes back in pieces.
        self._told: dict[int, float] = {}
        self._slots: dict[bytes, list[int]] = {}
        self._extra_points: list[Bits] = []
        self._extra_values: list[float] = []

    def _next_points(self, count: int | None) -> Bits:
        size = len(self._batch)
        if not (self._cursor or self._told):
            self._cursor = min(count or size, size)
            return self._batch[:count]
        slots = self._untold(self._cursor, count) or self._untold(0, count)
        self._cursor = max(self._cursor, slots[-1] + 1)
        return self._batch[slots]

    def _untold(self, start: int, count: int | None) -> list[int]:
        slots = range(start, len(self._batch))
        return list(islice((slot for slot in slots if slot not in self._told), count))

    def _is_whole_batch(self, X: NDArray[Any]) -> bool:
        """Whether `X` is exactly what a plain `ask` returned, with nothing told in between."""
        return (
            X.shape == self._batch.shape
            and not (self._slots or self._told)
            and X.dtype.kind == "i"
            and X.tobytes() == self._batch.astype(X.dtype).tobytes()
        )

    def _match_to_batch(self, X: Bits, values: Values) -> None:
        """Match points to the slots of the batch, and learn once none is left waiting."""
        if not self._slots:
            for slot in reversed(self._untold(0, None)):
                self._slots.setdefault(self._batch[slot].tobytes(), []).append(slot)
        for point, key, value in zip(X, _keys(X), values.tolist(), strict=True):
            slots, asked = self._slots.get(key, []), key in self._pending
            self._pending.pop(key, None)
            while slots and slots[-1] in self._told:
                slots.pop()
            # Where a point is handed out only once, its value answers all its slots.
            filled = slots[-1:] if self._known is None or self.noisy else slots
            filled = [slot for slot in filled if slot not in self._told]
            self._told.update(dict.fromkeys(filled, value))
            self._waiting -= len(filled)
            if not filled:
                self._extra_points.append(point)
                self._extra_values.append(value)
                self._replacements += not asked
        if not (self._waiting or self._lingering):
            self._close_batch()

    def _close_batch(self) -> None:
        self._lingering = False
        slots = sorted(slot for slot, value in self._told.items() if not math.isnan(value))
        X = np.vstack([self._proposal[slots], *self._extra_points])
        self._learn(X, np.array([self._told[slot] for slot in slots] + self._extra_values))

    def _learn(self, X: Bits, values: Values) -> None:
        self._open_batch(self._batch[:0])
        if len(X):
            self._update(X, values)


def _keys(points: Bits) -> list[bytes]:
    return [point.tobytes() for point in points]


def as_bits(X: ArrayLike, n: int) -> Bits:
    """Return one point or several, coded as 0/1 or as -1/+1, as a (k, n) array of 0/1."""
    points = np.atleast_2d(X)
    if points.ndim != 2 or points.shape[1] != n:
        raise ValueError(f"points must have {n} columns, but their shape is {points.shape}")
    ones = points == 1
    if not ((ones | (points == 0)).all() or (ones | (points == -1)).all()):
        raise ValueError("points must be coded as 0/1 or as -1/+1")
    return ones.astype(np.int8, order="C")
