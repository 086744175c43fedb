"""Scores that were computed from other columns, and would tie their items by false edges."""

import math
from collections.abc import Hashable, Mapping, Sequence

import numpy as np
from scipy.linalg import solve_triangular

from mnlearn.common.types import Floats
from mnlearn.data.cells.column import Column
from mnlearn.data.kinds import is_numeric
from mnlearn.data.variables import Variable

WIDEST, ROWS = 1000, 5000  # that are examined
_SPARE_ROWS = 20  # complete ones beyond the number of columns, so that no fit is exact by chance
_ROUNDING = 1e-3  # of a score's variance


def grand_total(columns: Mapping[int, Column]) -> int | None:
    """Return the position of a column that sums all those before it, or after it.

    That shows in any number of rows and before the columns are typed, which a total would upset.
    """
    numeric = [j for j, column in columns.items() if is_numeric(column)]
    sums = {j: sum(float(key) * n for key, n in columns[j].counts.items()) for j in numeric}
    for span in (numeric, numeric[1:]):  # the first may number the rows
        for j in span[-1:] + span[:1] if len(span) > 2 else ():
            if len(columns[j].counts) > 2 and math.isclose(2 * sums[j], sum(sums[k] for k in span)):
                parts = [np.nan_to_num(columns[k].numbers()) for k in span if k != j and sums[k]]
                if len(parts) > 1 and np.allclose(sum(parts), np.nan_to_num(columns[j].numbers())):
                    return j
    return None


def sum_scores(variables: Sequence[Variable], unsplit: Mapping[Hashable, Floats]) -> list[Hashable]:
    """Return the columns of more than two values that are a sum or mean of several others.

    Some of those may be reversed. The columns are taken from the coarsest up, and each is
    regressed on the earlier ones. `unsplit` has the first `ROWS` numbers of those that were split.
    """
    if len(variables) > WIDEST or not (unsplit or any(v.levels[2:] for v in variables)):
        return []
    cells = np.array([unsplit[v.name] if v.name in unsplit else _numbers(v) for v in variables]).T
    gaps = np.isnan(cells)
    used = np.argsort(gaps.sum(axis=0), kind="stable")
    complete = (~np.logical_or.accumulate(gaps[:, used], axis=1)).sum(axis=0)
    used = used[complete >= np.arange(len(used)) + _SPARE_ROWS]  # less those with the most gaps
    if len(used) < 3:
        return []
    cells = cells[~gaps[:, used].any(axis=1)]
    covariance = np.cov(np.nan_to_num(cells).clip(-1e100, 1e100), rowvar=False)  # not to overflow
    spreads = np.sqrt(covariance[used, used]).clip(1e-100)
    correlations = covariance[np.ix_(used, used)] / np.outer(spreads, spreads)
    if np.linalg.eigvalsh(correlations)[0] > _ROUNDING:
        return []  # no column follows from the others
    values = {j: len(np.unique(cells[:, j])) for j in used}
    order = sorted(used, key=lambda j: (values[j], covariance[j, j]))
    factor, basis, found = np.zeros((len(order), len(order))), list[int](), []
    for j in order:
        lower = factor[: len(basis), : len(basis)]
        row = solve_triangular(lower, covariance[basis, j], lower=True) if basis else np.zeros(0)
        if (rest := covariance[j, j] - row @ row) > _ROUNDING * covariance[j, j]:
            factor[len(basis), : len(basis) + 1] = *row, np.sqrt(rest)
            basis.append(j)
        elif values[j] > 2:
            sizes = np.abs(solve_triangular(lower.T, row))
            terms = sizes[sizes * np.sqrt(covariance[basis, basis] / covariance[j, j]) > 0.02]
            if len(terms) > 1 and terms.min() > 0.9 * terms.max():
                found.append(j)
    return [variables[j].name for j in sorted(found)]


def _numbers(variable: Variable) -> Floats:
    if variable.continuous and variable.measured is not None:
        return variable.measured[:ROWS]
    levels = variable.levels
    numeric = all(isinstance(level, int | float) for level in levels)
    values = [*(levels if numeric else range(len(levels))), np.nan]
    return np.array(values, dtype=float)[variable.codes[:ROWS]]
