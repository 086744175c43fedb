"""Ask/tell, the random generator and the best point, for every algorithm."""

from abc import ABC, abstractmethod
from numbers import Integral
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike, NDArray

Bits = NDArray[np.int8]
Values = NDArray[np.float64]


class Optimizer(ABC):
    """Maximise a function of `n` bits through `ask` and `tell`.

    An algorithm proposes one batch at a time. Its points may be asked for and told in any order
    and in pieces of any size: the algorithm learns once the batch is whole, in the order in which
    it proposed them, so the run depends on the seed and the values alone. It never sees a budget
    or a clock, which is what lets a checkpoint be replayed and a finished run be carried on.

    Attributes
    ----------
    best_x, best_value : the best point told so far (None before the first) and its value.
    nfev : the number of points told.
    converged : whether the algorithm's own stopping rule is met. Asking again carries on anyway,
        by a restart where need be.
    """

    def __init__(self, n: int, *, seed: Any = None) -> None:
        if isinstance(n, bool) or not isinstance(n, Integral) or n < 1:
            raise ValueError(f"n must be a positive integer, not {n!r}")
        self.n = int(n)
        self.rng = np.random.default_rng(seed)
        self.best_x: NDArray[np.int64] | None = None
        self.best_value = -np.inf
        self.nfev = 0
        self.converged = False
        self._open_batch(np.empty((0, self.n), dtype=np.int8))

    @abstractmethod
    def _propose(self) -> Bits:
        """Return the next (k, n) batch of 0/1; empty only when no point is left to try."""

    @abstractmethod
    def _update(self, X: Bits, values: Values) -> None:
        """Learn from evaluated points; a value of -inf marks an infeasible one.

        Usually they are the last batch, in order. Points that nobody asked for follow it or come
        alone, and points that the user replaced by others are absent.
        """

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

    def ask(self, count: int | None = None) -> NDArray[np.int64]:
        """Return up to `count` points to evaluate, by default all that the batch has left.

        Once the whole batch is handed out, asking again repeats the points that await a value.
        The array is empty only when the algorithm has no point left to try.
        """
        if count is not None and (not isinstance(count, Integral) or count < 1):
            raise ValueError(f"count must be a positive integer, not {count!r}")
        handed_out = self._cursor == len(self._batch)
        if handed_out and 0 < self._waiting <= len(self._extra_values):
            self._close_batch()  # the user told other points in place of the missing ones
        if not self._waiting:
            self._open_batch(np.ascontiguousarray(self._propose(), dtype=np.int8))
        slots = self._cursor + np.flatnonzero(np.isnan(self._values[self._cursor :]))
        if not len(slots):
            slots = np.flatnonzero(np.isnan(self._values))
        slots = slots[:count]
        if len(slots):
            self._cursor = max(self._cursor, slots[-1] + 1)
        return self._batch[slots].astype(np.int64)

    def tell(self, X: ArrayLike, values: ArrayLike) -> None:
        """Report the values of points, asked for or not. Larger is better; -inf is infeasible."""
        points, scores = self._checked(X, values)
        if not len(points):
            return
        self.nfev += len(points)
        self._track_best(points, scores)
        for point, score in zip(points, scores, strict=True):
            if slots := self._slots.get(point.tobytes()):
                self._values[slots.pop()] = score
                self._waiting -= 1
            else:
                self._extra_points.append(point)
                self._extra_values.append(score)
        if not self._waiting:
            self._close_batch()

    def _track_best(self, X: Bits, values: Values) -> None:
        top = values.argmax()
        if self.best_x is None or values[top] > self.best_value:
            self.best_x, self.best_value = X[top].astype(np.int64), float(values[top])

    def _open_batch(self, batch: Bits) -> None:
        self._batch = batch
        self._values = np.full(len(batch), np.nan)
        self._waiting = len(batch)
        self._cursor = 0
        self._slots: dict[bytes, list[int]] = {}
        for slot in reversed(range(len(batch))):
            self._slots.setdefault(batch[slot].tobytes(), []).append(slot)
        self._extra_points: list[Bits] = []
        self._extra_values: list[float] = []

    def _close_batch(self) -> None:
        told = ~np.isnan(self._values)
        X, values = self._batch[told], self._values[told]
        if self._extra_points:
            X, values = np.vstack([X, self._extra_points]), np.append(values, self._extra_values)
        self._open_batch(self._batch[:0])
        self._update(X, values)

    def _checked(self, X: ArrayLike, values: ArrayLike) -> tuple[Bits, Values]:
        points = np.atleast_2d(np.asarray(X))
        scores = np.asarray(values, dtype=np.float64).reshape(-1)
        if points.ndim != 2 or points.shape[1] != self.n:
            raise ValueError(f"X must have {self.n} columns, but its shape is {points.shape}")
        if len(points) != len(scores):
            raise ValueError(f"got {len(points)} points but {len(scores)} values")
        if not (scores < np.inf).all():
            raise ValueError("a value is NaN or +inf; tell -inf for an infeasible point")
        ones = points == 1
        if not ((ones | (points == 0)).all() or (ones | (points == -1)).all()):
            raise ValueError("points must be coded as 0/1 or as -1/+1")
        return ones.astype(np.int8), scores
