"""What the learners that regress each variable on the others have in common."""

import warnings
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from mnlearn.common.types import Floats, Mask
from mnlearn.learners.constraints import Constraints
from mnlearn.learners.degenerate_columns import listed
from mnlearn.regression.penalised.nodes import Regressions
from mnlearn.regression.penalised.problem import Nodewise

RULES = {"or": np.logical_or, "and": np.logical_and}


def join_neighborhoods(coef: Floats, rule: str) -> Mask:
    """Join i and j if either ("or") or each ("and") has a weight on the other."""
    chosen = coef != 0
    return RULES[rule](chosen, chosen.T)


def regress_twice(
    regress: Callable[..., Regressions],
    problem: Nodewise,
    constraints: Constraints,
    names: Sequence[Hashable],
) -> tuple[Regressions, Regressions]:
    """Return the regressions on all columns as given, and those on the usable ones.

    A node that selects its own copy, or a rare column, would hide its true edges. Only such
    nodes need the second solve.
    """
    given = usable = regress(problem)
    affected = given.coef[:, ~constraints.usable].any(axis=1) & constraints.usable
    if affected.any():
        usable = regress(replace(problem, allowed=constraints.allowed), redo=(given, affected))
    warn_unless_converged(given.converged & usable.converged, names, "a larger alpha may help")
    return given, usable


def warn_unless_converged(converged: Mask, names: Sequence[Hashable], advice: str) -> None:
    """Name the nodes whose solver gave up."""
    if not converged.all():
        failed = listed(names[i] for i in np.flatnonzero(~converged).tolist())
        message = f"the regression did not converge for {failed}; {advice}"
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
