"""Checks of arguments, with messages that name the argument."""

import inspect
import math
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any


def whole_number(name: str, value: Any, least: int = 1) -> int:
    """Return `value` as an int; whole floats such as 1e5 pass."""
    if not (_is_number(value) and math.isfinite(value) and value == int(value) >= least):
        kind = "a positive integer" if least == 1 else f"an integer of at least {least}"
        raise ValueError(f"{name} must be {kind}, not {value!r}")
    return int(value)


def real_number(name: str, value: Any, *, positive: bool = False) -> float:
    """Return `value` as a float that is not NaN."""
    if not _is_number(value) or math.isnan(value) or (positive and value <= 0):
        raise ValueError(f"{name} must be a {'positive ' * positive}number, not {value!r}")
    return float(value)


def known_keywords(label: str, factory: Callable[..., Any], given: Iterable[str]) -> None:
    """Refuse keywords that `factory`, whose first argument is n, does not take."""
    parameters = list(inspect.signature(factory).parameters.values())[1:]
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return
    names = [parameter.name for parameter in parameters]
    for name in given:
        if name not in names:
            raise ValueError(f"{label} has no option {name!r}; it has {', '.join(names) or 'none'}")


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
