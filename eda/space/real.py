"""Real variables, and the levels in which they are searched and stored."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from eda.types import Levels
from mnlearn.common.checks import is_number
from mnlearn.common.types import Floats

CELLS = 2**44  # of a range, which tell 13 digits apart
FLOATS_PER_CELL = 64  # at least, so that rounding takes no number out of its cell


@dataclass(frozen=True)
class Real:
    """Any number from `low` to `high`, both included. With `log`, ratios count, not differences.

    Examples
    --------
    >>> Real(1e-6, 1, log=True)
    Real(low=1e-06, high=1.0, log=True)
    """

    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        if not (is_number(self.low) and is_number(self.high)):
            raise ValueError(f"the ends of a Real must be numbers, not {self.low!r}, {self.high!r}")
        if not isinstance(self.log, bool | np.bool_):
            raise ValueError(f"log must be True or False, not {self.log!r}")
        for name, kind in ("low", float), ("high", float), ("log", bool):
            object.__setattr__(self, name, kind(getattr(self, name)))
        if not 0 < self.high - self.low < math.inf:
            raise ValueError(
                f"a Real needs finite ends with low < high, not {self.low}, {self.high}"
            )
        if self.log and self.low <= 0:
            raise ValueError(f"a Real on a log scale needs low > 0, not {self.low}")


class Cells(Sequence[float]):
    """A real range cut into equal cells. Each stands for the number of fewest digits within it.

    So a number that a person wrote down comes back from its level unchanged.
    """

    def __init__(self, real: Real) -> None:
        self.real = real
        self._start, end = self._scaled(real.low), self._scaled(real.high)
        grain = FLOATS_PER_CELL * math.ulp(max(abs(self._start), abs(end), real.log))
        self._last = int(min(max((end - self._start) / grain, 1), CELLS - 1))
        self._step = (end - self._start) / self._last or grain
        self.widest = self._step * (real.high if real.log else 1)

    def __repr__(self) -> str:
        return f"{self.real.low:g} to {self.real.high:g}"

    def __len__(self) -> int:
        return self._last + 1

    def __getitem__(self, level: Any) -> Any:
        level = range(len(self))[level]
        if level in (0, self._last):
            return self.real.high if level else self.real.low
        middle, width = self._start + level * self._step, self._step
        if self.real.log:
            middle = math.exp(middle)
            width *= middle
        digits = math.floor(-math.log10(width))  # at most one number so short lies in the cell
        rounded = (round(middle, places) + 0.0 for places in range(digits, digits + 3))
        return next((number for number in rounded if self.find(number) == level), middle)

    def find(self, value: Any) -> int | None:
        """Return the level of a number, or None if it is no number within the range."""
        if not (is_number(value) and self.real.low <= value <= self.real.high):
            return None
        return min(round((self._scaled(value) - self._start) / self._step), self._last)

    def middles(self, levels: Levels) -> Floats:
        """Return the middles of many cells at once."""
        scaled = self._start + levels * self._step
        return np.exp(scaled) if self.real.log else scaled

    def nearest(self, values: Floats) -> Levels:
        """Return the levels of many numbers within the range at once."""
        scaled = np.log(values) if self.real.log else values
        return np.rint((scaled - self._start) / self._step).astype(np.int64).clip(0, self._last)

    def _scaled(self, value: float) -> float:
        return math.log(value) if self.real.log else float(value)
