"""Whether neighbouring rows are alike, and whether a sort explains that.

A sort makes them alike only through its key: given the key, they are independent. In a series they
stay alike, whichever score is held fixed.
"""

import numpy as np
from scipy import fft, linalg, ndimage

from mnlearn.common.types import Floats, Singles

NEAR = 3  # rows apart, up to which likeness is tested: people, or times of day, may alternate
_SURE = 3.5  # standard errors, by which neighbouring rows must be alike
_LEAST_MEAN, _LEAST_OWN = 0.1, 0.25  # correlations of neighbours, of all columns and of one
_CYCLES, _RHYTHM_COLUMNS = 8, 50  # at least, of a longer rhythm; and the columns that show it
_FAR, _LEAST_DRIFT = 12, 0.01  # the mean of so many rows, and its covariance with the next
_FAINTEST = 0.4  # strength that is left of a faint drift; a sort leaves none
_NEXT = 0.7  # strength that is left at the very next row: as one test, it needs less than a search
_WINDOW = 64  # rows at least, in the mean that follows a sort; fewer would follow a short series
_PIECES, _PIECE_ROWS = 8, 40  # of the broken line by which a column follows a key
_SPENT = 0.1  # the share of a column's variance under which it is the key itself
_WIDEST = 2000  # columns, among which a key is sought


def are_alike(centred: Singles) -> bool:
    """Whether neighbouring rows are alike, for whatever reason."""
    return likeness(centred) >= 1 or _drift(centred) >= 1


def follow_each_other(centred: Singles) -> bool:
    """Whether they stay alike given the key, from row to row or in slow waves."""
    level = detrended(centred)
    if likeness(level) >= 1:
        rest = _without_key(level)
        if _in_all_columns(rest, 1) >= _NEXT or likeness(rest, 1) >= 1:
            return True
    drift = _drift(centred)
    return drift >= 1 and _drift(_without_key(centred)) >= np.clip(drift / 4, _FAINTEST, 1)


def detrended(columns: Singles) -> Singles:
    """Return the columns less the slow trend that any sort leaves."""
    return columns - ndimage.uniform_filter1d(columns, max(len(columns) // 4, _WINDOW), axis=0)


def _without_key(centred: Singles) -> Singles:
    """Return what a regression on the likeliest key leaves of the standardised columns.

    That key is the weighted sum of them that changes least from row to row.
    """
    columns, (m, n) = standardised(centred), centred.shape
    if n > _WIDEST:
        return columns
    lagged, spread = columns[1:].T @ columns[:-1], columns.T @ columns + (n + 1e-4 * m) * np.eye(n)
    key = columns @ linalg.eigh(lagged + lagged.T, spread, subset_by_index=(n - 1, n - 1))[1][:, 0]
    pieces = np.clip(m // _PIECE_ROWS, 1, _PIECES)
    low, high = np.quantile(key, [0.02, 0.98])
    knots = np.linspace(low, high, pieces + 1)[1:-1]
    basis = np.c_[np.ones(m), key, (key[:, None] - knots).clip(0)]
    rest = columns - basis @ np.linalg.lstsq(basis, columns, rcond=1e-6)[0]
    return standardised((rest * (rest.var(axis=0) > _SPENT)).astype(np.float32))


def standardised(columns: Singles) -> Singles:
    """Return centred columns with a variance of 1, or of 0 if they are constant."""
    return columns / (np.sqrt(np.einsum("ri,ri->i", columns, columns) / len(columns)) + 1e-6)


def likeness(columns: Singles, least: int = 2) -> float:
    """Return the `_strength` of near rows' correlation: in all columns, or at `least` some."""
    columns, (m, n), found = standardised(columns), columns.shape, [0.0]
    power = (abs(fft.rfft(columns[:, :_RHYTHM_COLUMNS], axis=0)) ** 2).sum(axis=1)
    period = 1 + fft.irfft(power, m)[1 : max(m // _CYCLES, 2)].argmax()  # as of a day or a week
    for lag in {*range(1, min(NEAR + 1, m)), period}:
        found.append(_in_all_columns(columns, lag))
        if lag <= NEAR and n >= least:
            found.append(np.sort(_strength(columns[lag:] * columns[:-lag], _LEAST_OWN))[-least])
    return float(max(found))


def _in_all_columns(columns: Singles, lag: int) -> float:
    """Return the `_strength` of the mean correlation of standardised columns at this lag."""
    whole = np.einsum("ri,ri->r", columns[lag:], columns[:-lag]) / columns.shape[1]
    return float(_strength(whole[:, None], _LEAST_MEAN)[0])


def _drift(columns: Singles) -> float:
    """Return the `_strength` of slow waves, beyond one direction, as of hidden groups."""
    if len(columns) < 4 * _FAR:
        return 0
    columns, n = standardised(columns), columns.shape[1]
    sums = np.cumsum(columns, axis=0)
    now, before = columns[_FAR + 1 :], (sums[_FAR:-1] - sums[: -_FAR - 1]) / _FAR
    if _strength(np.einsum("ri,ri->r", now, before)[:, None] / n, _LEAST_DRIFT)[0] < 1:
        return 0
    sorts = np.linalg.svd(before[::_FAR], full_matrices=False).Vh[:1]
    rest = np.einsum("ri,ri->r", now, before - before @ sorts.T @ sorts) / n
    return float(_strength(rest[:, None], _LEAST_DRIFT)[0])


def _strength(products: Singles, large: float) -> Floats:
    """Return each column's mean as a multiple of what is both `large` and sure."""
    sums, spread = products.sum(axis=0), np.sqrt(np.einsum("ri,ri->i", products, products))
    return np.minimum(sums / len(products) / large, sums / (_SURE * spread + 1e-9))
