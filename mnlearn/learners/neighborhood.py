"""What the learners that regress each variable on the others have in common."""

from collections.abc import Collection
from numbers import Real

import numpy as np
from numpy.typing import NDArray

RULES = {"or": np.logical_or, "and": np.logical_and}


def join_neighborhoods(coef: NDArray[np.float64], rule: str) -> NDArray[np.bool_]:
    """Join i and j if either ("or") or each ("and") has a weight on the other."""
    chosen = coef != 0
    return RULES[rule](chosen, chosen.T)


def check_option(
    name: str, value: object, words: Collection[str] = (), *, number: bool = False
) -> None:
    """Refuse a `value` that is neither one of `words` nor, if allowed, a number from 0 up."""
    if isinstance(value, str) and value in words:
        return
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if number and is_number and 0 <= value < np.inf:  # type: ignore[operator]
        return
    choices = [*(["a finite number that is not negative"] if number else []), *map(repr, words)]
    raise ValueError(f"{name} must be {' or '.join(choices)}, not {value!r}")
