"""Calling the objective, and what counts as a failure."""

import json
import math
import pickle
import reprlib
import signal
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from eda.models.goals import Goals, Reading
from eda.space.coding import BitCoding
from eda.space.variables import as_json
from eda.types import Points

if TYPE_CHECKING:
    from eda.run.result import Result


PLAIN_NUMBERS = (float, int, np.integer)


class EvaluationError(RuntimeError):
    """The objective failed at the point `x` for the reason `cause`; `result` is the run so far."""

    def __init__(self, x: Any, cause: str, result: "Result") -> None:
        super().__init__(x, cause, result)
        self.x, self.cause, self.result = x, cause, result

    def __str__(self) -> str:
        return f"the objective failed at x = {point_text(self.x)}: {self.cause}"


@dataclass
class Failure:
    """Why a point has no value. It can always be sent to another process."""

    cause: str
    error: BaseException | None = None
    trace: str = ""

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        cause = f"{type(error).__name__}: {error}".removesuffix(": ")
        return cls(cause, error)

    def __reduce__(self) -> tuple[Any, ...]:
        if self.error is None:
            return Failure, (self.cause, None, self.trace)
        trace = self.trace or "".join(traceback.format_exception(self.error))
        try:
            return Failure, (self.cause, pickle.loads(pickle.dumps(self.error)), trace)
        except Exception:  # many exceptions cannot be rebuilt from their arguments
            return Failure, (self.cause, None, trace)


Outcome = float | Failure
Evaluate = Callable[[Points], list[Outcome]]


@dataclass
class Objective:
    """Turn the user's function into one that gives an outcome for each row and never raises."""

    function: Callable[[Any], Any]
    vectorized: bool
    coding: BitCoding | None = None  # of named variables
    goals: Goals | None = None  # if it returns named outcomes

    def __call__(self, points: Points) -> list[Outcome]:
        try:
            if self.vectorized:
                X = self.coding.points(points) if self.coding else points.astype(np.int64)
                if self.goals:
                    return _readings(self.goals, self.function(X), len(points))
                return _outcomes(self.function(X), len(points))
            x = self.coding.points(points)[0] if self.coding else points[0].astype(np.int64)
            if self.goals:
                return [_reading(self.goals, self.function(x))]
            return [_outcome(self.function(x))]
        except Exception as error:
            return [Failure.of(error)] * len(points)
        except SystemExit as error:
            if _from_signal_handler(error):
                raise
            return [Failure(f"it called sys.exit({error.code!r})", error)] * len(points)


def bisect_failures(evaluate: Evaluate, points: Points) -> list[Outcome]:
    """Find the points to blame when a vectorised call fails as a whole, by halving it."""
    outcomes, half = evaluate(points), len(points) // 2
    if not (half and isinstance(outcomes[0], Failure) and outcomes[0] is outcomes[1]):
        return outcomes
    return bisect_failures(evaluate, points[:half]) + bisect_failures(evaluate, points[half:])


def _from_signal_handler(error: SystemExit) -> bool:
    """Whether the program's answer to a signal happened to run while the objective did."""
    handlers = [getattr(signal.getsignal(s), "__code__", None) for s in signal.valid_signals()]
    return any(frame.f_code in handlers for frame, _ in traceback.walk_tb(error.__traceback__))


def _outcome(value: Any) -> Outcome:
    if not isinstance(value, PLAIN_NUMBERS):
        if np.ma.is_masked(value):
            return Failure("it returned a masked value")
        if isinstance(value, Mapping):
            return Failure(f"it returned {reprlib.repr(value)}; named outcomes need goals")
        array = np.asarray(value)
        if array.size != 1 or array.dtype.kind not in "biufO" or not hasattr(array.item(), "real"):
            return Failure(f"it returned {reprlib.repr(value)}, which is not a real number")
        value = array.item()
    number = float(value)
    return number if math.isfinite(number) else Failure(f"it returned {number}")


def _outcomes(values: Any, count: int) -> list[Outcome]:
    array = np.asarray(values)
    if array.size != count:
        cause = f"it returned {array.size} values for {count} points, but vectorized=True"
        return [Failure(cause)] * count
    if np.ma.is_masked(values):
        return [_outcome(value) for value in values.ravel()]
    return [_outcome(value) for value in array.ravel().tolist()]


def _reading(goals: Goals, outcomes: Any) -> Outcome:
    try:
        reading = goals.read(outcomes)
    except ValueError as error:
        return Failure(str(error))
    if math.isnan(reading):
        shown = {name: reading.outcomes[name] for name in goals.names if reading.outcomes}
        return Failure(f"it returned {shown or outcomes}")
    return plain_reading(reading)


def _readings(goals: Goals, outcomes: Any, count: int) -> list[Outcome]:
    if len(rows := goals.split(outcomes)) != count:
        cause = f"it returned {len(rows)} outcomes for {count} points, but vectorized=True"
        return [Failure(cause)] * count
    return [_reading(goals, row) for row in rows]


def plain_reading(reading: Reading) -> Reading:
    """Return a reading as a checkpoint would give it back: in JSON values, with None for NaN."""
    outcomes = {
        name: None if isinstance(value, float | np.floating) and np.isnan(value) else as_json(value)
        for name, value in reading.outcomes.items()
    }
    return Reading(reading, outcomes)


def bit_string(x: ArrayLike) -> str:
    """Return a point as text, such as "0110"."""
    return (np.asarray(x).astype(np.uint8) + ord("0")).tobytes().decode()


def point_text(x: Any, ascii: bool = False) -> str:
    """Return a point as one line: its bits, or a JSON object of named variables."""
    return json.dumps(as_json(x), ensure_ascii=ascii) if isinstance(x, Mapping) else bit_string(x)
