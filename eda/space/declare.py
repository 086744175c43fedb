"""From what users write, a number of bits or a dict and their constraints, to a `Space`."""

from collections.abc import Iterable, Mapping
from typing import Any

from eda.space.fixed import FixedBits
from eda.space.levels import Space
from eda.space.variables import KINDS, Variables
from mnlearn.common.checks import whole_number

Searched = int | Mapping[str, Any] | Space


def as_space(n: Searched, constraints: Any = None) -> Space:
    """Return the space of `n` bits, or of named variables, within the constraints."""
    rules = constraint_list(constraints)
    if isinstance(n, Space):
        return Space(n.variables, n.constraints + rules).inherit(n) if rules else n
    return Space(as_variables(n), rules)


def as_variables(n: Any, fixed: Any = None) -> FixedBits | Variables:
    """Return `n` bits, or the variables of a dict, of which some may be fixed."""
    if isinstance(n, Mapping):
        return Variables(n, fixed)
    if isinstance(n, list | tuple):
        raise ValueError(f"n must be a number of bits, or a dict that gives each name {KINDS}")
    return FixedBits(whole_number("n", n), fixed)


def constraint_list(constraints: Any) -> list[Any]:
    """Return none, one or several constraints as a list of linear ones and predicates."""
    if constraints is None:
        return []
    from scipy.optimize import LinearConstraint

    several = isinstance(constraints, Iterable) and not isinstance(constraints, str | Mapping)
    given = list(constraints) if several else [constraints]
    for constraint in given:
        if not (isinstance(constraint, LinearConstraint) or callable(constraint)):
            raise ValueError(
                "a constraint must be a scipy.optimize.LinearConstraint, or a function that "
                f"returns True for a feasible point, not {constraint!r}"
            )
    return given
