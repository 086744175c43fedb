"""Named outcomes: which are to be small or large, and which must stay within limits."""

import math
import reprlib
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, Self

import numpy as np

from mnlearn.common.types import Floats

Outcomes = Mapping[str, Any]  # of one evaluation, by name
Limits = Mapping[str, tuple[float | None, float | None]]

SIGNS = {"max": 1.0, "min": -1.0}


class Reading(float):
    """The first goal's value, which carries all the `outcomes` of its evaluation along."""

    outcomes: Outcomes

    def __new__(cls, value: float, outcomes: Outcomes | None = None) -> Self:
        reading = super().__new__(cls, value)
        reading.outcomes = outcomes or {}
        return reading

    def __repr__(self) -> str:
        return f"Reading({float(self)}, {self.outcomes})"


class Goals:
    """The `goals` and `limits` of `optimize`.

    A *vector* holds the outcomes in `names`, each times its sign, so that larger goals are better.

    Attributes
    ----------
    names : the goals, and then the other outcomes that have a limit.
    count : the number of goals.
    lower, upper : the limits on a vector.
    compound : whether there is more to it than one value to optimise.
    """

    def __init__(self, goals: Mapping[str, str] | None, limits: Limits | None = None) -> None:
        if not (isinstance(goals, Mapping) and goals):
            raise ValueError(
                f"goals must name the outcomes to optimise, as in {{'cost': 'min'}}, not {goals!r}"
            )
        if not isinstance(limits, Mapping | None):
            raise ValueError(f"limits must be a dict, as in {{'cost': (None, 9)}}, not {limits!r}")
        for name, direction in goals.items():
            if not (isinstance(direction, str) and direction in SIGNS):
                raise ValueError(f"the goal {name!r} must be 'min' or 'max', not {direction!r}")
        self.goals = dict(goals)
        ranges = {name: _range(name, given) for name, given in (limits or {}).items()}
        self.limits = {name: ends for name, ends in ranges.items() if ends != (None, None)}
        self.names, self.count = list(self.goals | self.limits), len(goals)
        if strays := [name for name in self.names if not isinstance(name, str)]:
            raise ValueError(f"an outcome's name must be a string, not {strays[0]!r}")
        self.signs = np.array([SIGNS[goals.get(name, "max")] for name in self.names])
        ends = np.array([self.limits.get(name, (None, None)) for name in self.names], dtype=float)
        ends = np.where(np.isnan(ends), [-np.inf, np.inf], ends) * self.signs[:, None]
        self.lower, self.upper = ends.min(axis=1), ends.max(axis=1)
        self.compound = self.count > 1 or bool(self.limits)

    def describe(self) -> dict[str, Any]:
        """Return the goals and the limits as JSON values."""
        return {"goals": self.goals, "limits": {k: list(v) for k, v in self.limits.items()}}

    def read(self, outcomes: object) -> Reading:
        """Check one evaluation's outcomes. It reads NaN unless all in `names` are finite."""
        if outcomes is None or (isinstance(outcomes, float) and math.isnan(outcomes)):
            return Reading(math.nan)
        if not hasattr(outcomes, "items"):
            raise ValueError(
                f"the outcomes must be a dict with {', '.join(map(repr, self.names))}, "
                f"not {reprlib.repr(outcomes)}"
            )
        given = {str(name): value for name, value in outcomes.items()}
        if missing := [name for name in self.names if name not in given]:
            has = ", ".join(map(repr, given)) or "none"
            raise ValueError(f"there is no outcome {missing[0]!r}; the outcomes are {has}")
        numbers = {name: _number(name, given[name]) for name in self.names}
        whole = all(map(math.isfinite, numbers.values()))
        return Reading(numbers[self.names[0]] if whole else math.nan, given | numbers)

    def split(self, outcomes: Any) -> list[object]:
        """Return each point's outcomes, from a dict, a dict of columns, a list or a DataFrame."""
        if hasattr(outcomes, "columns"):
            return list(outcomes.to_dict("records"))
        if not hasattr(outcomes, "items"):
            several = isinstance(outcomes, Iterable) and not isinstance(outcomes, str)
            return list(outcomes) if several else [outcomes]
        if not np.ndim(first := outcomes.get(self.names[0])):
            return [outcomes]
        columns = {k: list(v) if np.ndim(v) else [v] * len(first) for k, v in outcomes.items()}
        if odd := [name for name, column in columns.items() if len(column) != len(first)]:
            raise ValueError(f"the outcomes {self.names[0]!r} and {odd[0]!r} differ in length")
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def vector(self, value: float) -> Floats:
        """Return a reading's vector; that of a failure is NaN."""
        if math.isnan(value) or not isinstance(value, Reading):
            return np.full(len(self.names), np.nan)
        return self.signs * [value.outcomes[name] for name in self.names]

    def excess(self, vectors: Floats) -> Floats:
        """Return by how much each outcome misses its limits: 0 within them, NaN for a failure."""
        return np.maximum(np.maximum(self.lower - vectors, vectors - self.upper), 0)

    def score(self, value: float) -> float:
        """Return a reading's first goal, larger where better; -inf unless it meets the limits."""
        vector = self.vector(value)
        return -math.inf if self.excess(vector).any() else float(vector[0])


def _range(name: str, given: Any) -> tuple[float | None, float | None]:
    def is_end(end: object) -> bool:
        return end is None or (isinstance(end, Real) and not math.isnan(end))

    if not (isinstance(given, tuple | list) and len(given) == 2 and all(map(is_end, given))):
        raise ValueError(
            f"the limit on {name!r} must be (least, most), with None for an open end, not {given!r}"
        )
    low = -math.inf if given[0] is None else float(given[0])
    high = math.inf if given[1] is None else float(given[1])
    if low > high or low == math.inf or high == -math.inf:
        raise ValueError(f"no value meets the limit {given!r} on {name!r}; write (least, most)")
    return None if math.isinf(low) else low, None if math.isinf(high) else high


def _number(name: str, value: Any) -> float:
    if value is None or np.ma.is_masked(value):
        return math.nan
    array = np.asarray(value)
    if array.size != 1 or array.dtype.kind not in "biufO" or not hasattr(array.item(), "real"):
        raise ValueError(f"the outcome {name!r} is {reprlib.repr(value)}, not a real number")
    number = array.item()
    return number if type(number) is int and abs(number) < 2**53 else float(number)
