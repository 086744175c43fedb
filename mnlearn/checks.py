"""Checks of plain arguments."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any


def check_count(value: Any, name: str, least: int = 1) -> None:
    """Refuse anything but a whole number from `least` up."""
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")


def check_option(
    name: str, value: object, words: Collection[str] = (), *, number: bool = False
) -> None:
    """Refuse a `value` that is neither one of `words` nor, if allowed, a number from 0 up."""
    if isinstance(value, str) and value in words:
        return
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if number and is_number and 0 <= value < math.inf:  # type: ignore[operator]
        return
    choices = [*(["a finite number that is not negative"] if number else []), *map(repr, words)]
    raise ValueError(f"{name} must be {' or '.join(choices)}, not {value!r}")
