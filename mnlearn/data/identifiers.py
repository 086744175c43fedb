"""The identifier that ties rows together, whatever its column is called, and if it has none."""

from collections.abc import Sequence
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd
from scipy import fft

from mnlearn.common.types import Floats, Indices, Spins
from mnlearn.data.binary import BinaryData
from mnlearn.data.cells.column import Column
from mnlearn.data.labels import is_site_name
from mnlearn.data.thresholds import FEW, MANY, MOST, RARE, SAMPLE
from mnlearn.data.variables import standardised, variable_at

_ROWS = 10_000  # that are looked at, about
_SURE = 4  # standard errors
_FEWEST = 5  # numbers: so few show nothing
_ITEMS = 2  # columns with the same levels: more are the items of a scale
_JUMPS = 2 / 3  # of the variance between labels lies between near ones, at least
_MOST_WAVES, _WAVE_COLUMNS = 8, 50  # more waves show as the rhythm of a series
_PAIRS = 1000  # of rows a wave apart, that are looked at
_ALIKE = 0.1  # the least correlation of two waves that matters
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
        named = is_site_name(variable.name)
        item = (data.levels or ()).count(variable.levels) > _ITEMS and not named
        if not variable.continuous and levels.dtype.kind == "f" and not item:
            numbers = levels[variable.codes]
        if numbers is not None and (named or look_assigned(numbers)):
            uneven, whole = unevenness(numbers, data.spins, np.delete(np.arange(data.n), j))
            if uneven > max(RARE, _JUMPS * whole) and not _is_score(numbers, data, j):
                found[uneven] = pd.Series(numbers, name=variable.name)
    return found[max(found)] if found else None


def stacked_waves(data: BinaryData) -> pd.Series | None:
    """Return each row's place in its wave, if equal blocks list the same people in one order.

    Rows a block apart are then far more alike than any nearer ones, unlike those of a sort or a
    series. Blocks that are exact copies count as rows, as whole weights do.
    """
    m, spins = len(data.spins), data.spins[:, :_WAVE_COLUMNS]
    for size in (m // k for k in range(_MOST_WAVES, 1, -1) if m % k == 0 and m // k >= MANY):
        parts = (spins[start:][: min(m - size, _PAIRS)] for start in (0, size))
        first, second = (standardised(part, part != 0) for part in parts)
        alike = (first * second).mean(axis=1)
        sure = alike.mean() > max(_ALIKE, _SURE * alike.std() / np.sqrt(len(alike)))
        if sure and not np.array_equal(first, second):
            power = (abs(fft.rfft(first, 2 * len(first), axis=0)) ** 2).mean(axis=1)
            if alike.mean() > 2 * fft.irfft(power)[1 : size // 2].max() / len(first):
                table = crc32(spins.tobytes()) * size  # or other tables would have its people
                return pd.Series(table + np.arange(m) % size, name="position in the wave")
    return None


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
    cells = standardised(part := spins[np.ix_(rows, columns[:SAMPLE])], part != 0)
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
