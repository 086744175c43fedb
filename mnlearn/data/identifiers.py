"""The identifier that ties rows together, whatever its column is called."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from mnlearn.common.types import Floats, Indices, Spins
from mnlearn.data.binary import BinaryData
from mnlearn.data.labels import is_site_name
from mnlearn.data.levels import Column
from mnlearn.data.thresholds import FEW, MOST, RARE, SAMPLE
from mnlearn.data.variables import variable_at
from mnlearn.data.wordings import MOST_POINTS

_ROWS = 10_000  # that are looked at, about
_SURE = 4  # standard errors
_FEWEST = 5  # numbers: so few show nothing
_JUMPS = 2 / 3  # of the variance between labels lies between near ones, at least
_CROWDED = 2.5  # times the rows of one quarter of the numbers in another, or of the mean in one


def most_binding(identifiers: Sequence[Column], spins: Spins, rows: Any) -> list[Column]:
    """Return the identifier that repeats, if any; of several, that whose `rows` are most alike."""
    found = {}
    for column in identifiers:
        counts = np.array([*column.counts.values()], float)
        if (company := counts @ counts / max(counts.sum(), 1) - 1) > 1 - MOST:
            found[column] = company
    if len(found) < 2:
        return [*found]
    cells = pd.DataFrame(spins[:, :SAMPLE]).where(lambda cells: cells != 0)
    cells -= cells.mean()
    spread = (cells**2).sum()

    def design_effect(column: Column) -> float:
        sums = cells.groupby(column.codes[rows]).sum()
        return float(((sums**2).sum() / spread - 1).clip(0).mean() ** 2 / found[column])

    return [max(found, key=design_effect)]


def unnamed_identifier(data: BinaryData) -> pd.Series | None:
    """Return a variable whose whole numbers repeat, if they number people or sites."""
    found, many = {}, np.flatnonzero(data.sizes > _FEWEST)
    for j in np.r_[many[:FEW], many[FEW:][-FEW:]]:
        variable = variable_at(data, j)
        numbers, levels = variable.measured, np.array([*variable.levels, np.nan])
        few = not variable.continuous and levels.dtype.kind == "f"
        named = is_site_name(variable.name)
        if few and (levels[0] > MOST_POINTS or named):  # and so no rating
            numbers = levels[variable.codes]
        if numbers is not None and (named or look_assigned(numbers)):
            uneven, whole = unevenness(numbers, data.spins, np.delete(np.arange(data.n), j))
            if uneven > max(RARE, _JUMPS * whole) and not _is_score(numbers, data, j):
                found[uneven] = pd.Series(numbers, name=variable.name)
    return found[max(found)] if found else None


def look_assigned(numbers: Floats) -> bool:
    """Tell whole numbers that are used evenly, or none of which stands out, as with late entrants.

    Measurements crowd in their middle or at an end.
    """
    values, sizes = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    if len(values) <= _FEWEST or (values % 1).any():
        return False
    quarters = [part.mean() for part in np.array_split(sizes, 4)]
    return bool(min(max(quarters) / min(quarters), sizes.max() / sizes.mean()) < _CROWDED)


def _is_score(numbers: Floats, data: BinaryData, j: int) -> bool:
    """Tell whether variable `j` is a weighted sum of items, which alone makes its rows alike."""
    rows = np.flatnonzero(~np.isnan(numbers))[:_ROWS]
    items = np.setdiff1d(np.arange(data.n), [j, *data.continuous])[:SAMPLE]
    own, terms = numbers[rows], np.c_[data.spins[np.ix_(rows, items)], np.ones(len(rows))]
    rest = own - terms @ np.linalg.lstsq(terms, own)[0]
    return bool(rest @ rest < (1 - MOST) * own.var() * (len(rows) - terms.shape[1]))


def unevenness(numbers: Floats, spins: Spins, columns: Indices) -> tuple[float, float]:
    """Return the shares of these columns' variance that lie between near numbers, and between all.

    Rows follow a measurement smoothly, but jump from one label to the next. The first share is 0
    unless such jumps are sure. The two largest do not count, since a measurement may have a step.
    """
    rows = np.flatnonzero(numbers <= np.nanquantile(numbers, min(_ROWS / len(numbers), 1)))
    rows = rows[np.diff(spins[rows, :SAMPLE], axis=0, prepend=0).any(axis=1)]  # copies say nothing
    repeats = pd.Series(numbers[rows]).duplicated(keep=False).to_numpy()
    rows, lone = rows[repeats], int((~repeats).sum())
    _, value, sizes = np.unique(numbers[rows], return_inverse=True, return_counts=True)
    if len(sizes) <= max(_FEWEST, lone) or not len(columns):
        return 0, 0
    cells = np.ma.masked_equal(spins[np.ix_(rows, columns[:SAMPLE])], 0)
    cells = ((cells - cells.mean(axis=0)) / (cells.std(axis=0) + 1e-9)).filled(0)
    means = pd.DataFrame(cells).groupby(value).mean().to_numpy()
    rest, free = cells - means[value], len(sizes) ** 2 / (1 / (sizes - 1)).sum()
    within = rest.T / (sizes - 1)[value] @ rest / len(sizes)  # each number counts once
    total = (cells**2).sum() / len(rows) + 1e-9
    noise = 1 / sizes[1:] + 1 / sizes[:-1]
    jumps = np.sort((np.diff(means, axis=0) ** 2).sum(axis=1) / noise)[:-2]
    excess = jumps.mean() - within.trace()
    error = np.sqrt((within**2).sum() * (3 / len(jumps) + 2 / free))
    share = excess / (2 / noise).mean() / total * (excess > _SURE * error)
    return float(share), float(1 - (rest**2).sum() / (len(rows) - len(sizes)) / total)
