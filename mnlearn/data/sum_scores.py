"""Scores that were computed from other columns, and would tie their items by false edges."""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy.linalg import solve_triangular

from mnlearn.common.types import Floats
from mnlearn.data.variables import Variable

_WIDEST, _ROWS = 1000, 5000  # that are examined
_SPARE_ROWS = 20  # complete ones beyond the number of columns, so that no fit is exact by chance
_ROUNDING = 1e-3  # of a score's variance


def sum_scores(variables: Sequence[Variable]) -> list[Hashable]:
    """Return the columns of more than two levels that are a sum or mean of several others.

    Some of those may be reversed. The columns are taken from the coarsest up, and each is
    regressed on the earlier ones.
    """
    if len(variables) > _WIDEST or all(len(variable.levels) == 2 for variable in variables):
        return []
    cells = np.column_stack([_numbers(variable) for variable in variables])
    gaps = np.isnan(cells)
    used = np.argsort(gaps.sum(axis=0), kind="stable")
    complete = (~np.logical_or.accumulate(gaps[:, used], axis=1)).sum(axis=0)
    used = used[complete >= np.arange(len(used)) + _SPARE_ROWS]  # less those with the most gaps
    if len(used) < 3:
        return []
    cells = cells[~gaps[:, used].any(axis=1)]
    covariance = np.cov(np.nan_to_num(cells), rowvar=False)
    order = sorted(used, key=lambda j: (len(np.unique(cells[:, j])), covariance[j, j]))
    factor, basis, found = np.zeros((len(order), len(order))), list[int](), []
    for j in order:
        lower = factor[: len(basis), : len(basis)]
        row = solve_triangular(lower, covariance[basis, j], lower=True) if basis else np.zeros(0)
        if (rest := covariance[j, j] - row @ row) > _ROUNDING * covariance[j, j]:
            factor[len(basis), : len(basis) + 1] = *row, np.sqrt(rest)
            basis.append(j)
        elif covariance[j, j] > 0 and len(variables[j].levels) > 2:
            sizes = np.abs(solve_triangular(lower.T, row))
            terms = sizes[sizes * np.sqrt(covariance[basis, basis] / covariance[j, j]) > 0.02]
            if len(terms) > 1 and terms.min() > 0.9 * terms.max():
                found.append(j)
    return [variables[j].name for j in sorted(found)]


def _numbers(variable: Variable) -> Floats:
    if variable.measured is not None:
        return variable.measured[:_ROWS]
    levels = variable.levels
    numeric = all(isinstance(level, int | float) for level in levels)
    values = [*(levels if numeric else range(len(levels))), np.nan]
    return np.array(values, dtype=float)[variable.codes[:_ROWS]]
