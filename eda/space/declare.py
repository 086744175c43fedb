"""From what users write, bits, a dict or a table and their constraints, to a `Space`."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from eda.space.candidates import Candidates, CandidateSpace
from eda.space.fixed import FixedBits
from eda.space.levels import Space
from eda.space.variables import KINDS, Variables
from mnlearn.common.checks import whole_number

if TYPE_CHECKING:
    import pandas as pd

Declared: TypeAlias = "int | Mapping[str, Any] | pd.DataFrame"
Searched: TypeAlias = "Declared | Space"


def as_space(n: Searched, constraints: Any = None) -> Space:
    """Return the space of `n` bits, or of named variables, within the constraints."""
    rules = constraint_list(constraints)
    if isinstance(n, Space):
        return space_of(n.variables, n.constraints + rules).inherit(n) if rules else n
    return space_of(as_variables(n), rules)


def space_of(variables: FixedBits | Variables, constraints: list[Any]) -> Space:
    """Return the kind of space that suits the variables."""
    if isinstance(variables, Candidates):
        return CandidateSpace(variables, constraints)
    return Space(variables, constraints)


def is_table(n: Any) -> bool:
    """Whether `n` is a DataFrame, without loading pandas."""
    return hasattr(n, "iloc") and hasattr(n, "columns")


def as_variables(n: Any, fixed: Any = None) -> FixedBits | Variables:
    """Return `n` bits, or the variables of a dict or a table, of which some may be fixed."""
    if isinstance(n, Mapping):
        return Variables(n, fixed)
    if is_table(n):
        return Candidates(n, fixed)
    if isinstance(n, list | tuple):
        raise ValueError(
            "n must be a number of bits, a DataFrame of candidates, or a dict that gives each "
            f"name {KINDS}"
        )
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
