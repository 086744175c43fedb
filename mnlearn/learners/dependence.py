"""Design effects: how far dependent rows inflate the variance of each pair's score.

The score of a coupling is, to first order, the sum over the rows of e_i e_j, where e is a column's
residual given the other columns and the covariates. Its variance is that of independent rows times
1 + Σ ρ_i(r, s) ρ_j(r, s) / rows, over all pairs of different rows r and s. Nothing here needs the
columns to be binary.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft, linalg, ndimage, sparse

from mnlearn.common.types import Floats, Indices, Mask, Singles
from mnlearn.learners import sorting

_SURE = 3.5  # standard errors, by which neighbouring rows must be alike to be a series
_CLEAR = 4.0  # and by which two columns must, for one to be regressed on the other
_LEAST_MEAN, _LEAST_OWN = 0.1, 0.25  # correlations of neighbours, of all columns and of one
_MILD, _MILD_PAIR = 1.3, 2.0  # design effects, typical and largest, that make no false edges
_NEAR = 3  # rows apart, up to which that is tested: people, or mornings and evenings, may alternate
_CYCLES = 8  # at least, of a longer rhythm that the columns as a whole may follow
_FAR, _LEAST_DRIFT = 12, 0.01  # the mean of so many rows, and its covariance with the next
_WINDOW = 32  # rows at least, in the mean that follows a sort; fewer would follow a short series
_SORT_RANK = 2  # directions in which a sort may drift
_KEY_CHANGES = 8  # at least, or a column of a panel could mark every new person by chance
_GATE_CELLS = 1 << 22  # that are looked at to tell a series
_RIDGE = 4.0  # times partners over effective rows; keeps chance fits out of the residuals
_MOST_PARTNERS = 50  # in the regression that gives a column's residual
_WIDEST = 2000  # columns; of more, each is taken as its own residual
_MOST_PRODUCTS = 2e9  # clusters × pairs, for which each pair's own sandwich is found
_LONG_CLUSTER = 10  # rows, from which their order within a cluster is heeded


class Scores(NamedTuple):
    """A table as numbers.

    Attributes
    ----------
    values, seen : (m, n) the cells' scores, which are 0 where a cell is not seen.
    weights, counted : the rows' weights or None, and whether they count rows.
    terms : (terms, m) the covariates.
    """

    values: NDArray[np.number]
    seen: Mask
    weights: Floats | None
    counted: bool
    terms: Floats


class Dependence(NamedTuple):
    """The fields of `Evidence` that dependent rows set."""

    effects: Singles | None = None
    inflation: float = 1.0
    echo: float = 1.0
    block: int = 1


def _summarised(effects: Singles, powers: Floats, counts: Floats, block: int = 1) -> Dependence:
    """Add what the rows' covariance says: `powers` are its eigenvalues, each `counts` times."""
    inflation = _typical(effects)
    first, second, third = (counts @ powers**k + 1e-12 for k in (1, 2, 3))
    return Dependence(effects, inflation, inflation * float(third * first / second**2), block)


def _typical(effects: Singles) -> float:
    """Return the geometric mean of the pairs' design effects."""
    n = len(effects)
    total = np.log(effects).sum(dtype=float) - np.log(effects.diagonal()).sum(dtype=float)
    return float(np.exp(total / max(n * (n - 1), 1)))


def of_order(table: Scores) -> Dependence:
    """Return the dependence of a series, if the rows are one, as far as it matters."""
    if not len(columns := _serial_columns(table)):
        return Dependence()
    found, free = of_series(table), np.ix_(columns, columns)
    effects = np.asarray(found.effects)
    if _typical(effects[free]) > _MILD:
        return found
    if np.triu(effects[free], 1).max() <= _MILD_PAIR:
        return Dependence()
    effects = np.where(effects > _MILD_PAIR, effects, np.float32(1))
    inflation = _typical(effects)
    return Dependence(effects, inflation, inflation, found.block)


def _serial_columns(table: Scores) -> Indices:
    """Return all but a sort's keys, if neighbouring rows are more alike than sorting explains."""
    rows, none = slice(max(_GATE_CELLS // table.values.shape[1], 500)), np.empty(0, np.intp)
    first = Scores(table.values[rows], table.seen[rows], None, False, table.terms[:, rows])
    if min(first.values.shape) < 2:
        return none
    own = _centred(first)
    drifts = _drift(own) >= 1
    if not drifts and _likeness(own) < 1:
        return none
    if (firsts := sorting.written_out(table.values)) is not None:
        table = Scores(
            table.values[firsts], table.seen[firsts], None, False, table.terms[:, firsts]
        )
    runs = sorting.runs_of_keys(table.values, table.seen)
    serial = (
        _likeness_within(table, runs) >= 1
        and (drifts or _likeness(_without_key(_centred(table)), 1) >= 1)
        and _likeness_within(table, sorting.runs_of_scores(table.values, table.seen, runs)) >= 1
        and not _sorted_in_groups(table)
    )
    return np.flatnonzero(_centred(table, runs).any(axis=0)) if serial else none


def _without_key(centred: Singles) -> Singles:
    """Return standard scores without the direction in which neighbouring rows are most alike.

    A sort by any one score, in however many parts, leaves them alike in that direction alone.
    """
    columns, n = _standardised(centred), centred.shape[1]
    if n > _WIDEST:
        return columns
    lagged = columns[1:].T @ columns[:-1]
    key = linalg.eigh(lagged + lagged.T, subset_by_index=(n - 1, n - 1))[1]
    return _standardised(columns - columns @ key @ key.T)


def _sorted_in_groups(table: Scores) -> bool:
    """Whether the changes of the steadiest two-valued column explain all likeness of neighbours.

    It is then the inner key of a sort by groups that the table does not show. In a series or a
    panel, runs of the same lengths at other places would explain as much.
    """
    changes = np.diff(np.sign(table.values), axis=0) != 0
    counts = changes.sum(axis=0) * (np.abs(table.values).max(axis=0) == 1)
    key = np.where(counts >= _KEY_CHANGES, counts, len(changes)).argmin()
    others = table._replace(values=table.values * (np.arange(len(counts)) != key))
    own, *moved = (
        np.r_[0, np.roll(changes[:, key], k * len(changes) // 5).cumsum()] for k in range(5)
    )
    left = _likeness_within(others, own, columns=1)
    return left < 1 and all(_likeness_within(others, runs) > max(1, 1.25 * left) for runs in moved)


def of_series(table: Scores) -> Dependence:
    """Return the design effects of rows in the order of time, and a length for their blocks."""
    centred, m = _centred(table), len(table.values)
    rest = _without_key(centred)  # or a sort would pass for a wave, too slow to regress on
    guess = np.maximum(_bartlett(_autocorrelations(rest)), _under_shifts(rest))
    residuals = _residuals(centred, guess)
    lags = _autocorrelations(residuals)
    # The block that best trades the bias of a block bootstrap's variance against its noise.
    common, steps = lags.mean(axis=1) ** 2, np.arange(1, len(lags) + 1)
    reach = 2 * steps @ common / (1 + 2 * common.sum())
    block = int(np.clip(np.ceil((1.5 * m * reach**2) ** (1 / 3)), 2, max(m // 8, 2)))

    # Columns that change at the same times, as when whole rows repeat, show in the sandwich alone.
    within = np.sqrt((1 - steps / (2 * block)).clip(0), dtype=np.float32)[:, None]
    blocks = np.arange(m) * max(m // (2 * block), 2) // m
    excess = _excess(table._replace(weights=None), residuals, blocks, _bartlett(lags * within))
    effects = np.maximum(_bartlett(lags) * excess, _under_shifts(residuals)).clip(1)
    spectrum = (1 + 2 * fft.rfft(np.r_[0, lags.mean(axis=1)], m).real).clip(0)
    return _summarised(effects, spectrum, np.ones(len(spectrum)), block)


def of_rows(table: Scores, clusters: Indices | None, rows: str) -> Dependence:
    """Return the dependence of rows in these clusters, if any, and in an order as `rows` states.

    A series that cuts across the clusters, as across a panel's years, adds its effects. One that
    runs through them, as through a diary's days, shows in their means and includes their effects.
    """
    together = clusters is not None and np.mean(np.diff(clusters) == 0) >= 0.5
    if rows == "independent" or table.counted:
        series = Dependence()
    elif rows == "auto" and not together:
        series = of_order(table)
    elif rows == "series" or (clusters is not None and of_order(_means(table, clusters)).block > 1):
        series = of_series(table)
    else:
        series = Dependence()
    if clusters is None:
        return series
    found = of_clusters(table, clusters)
    if series.effects is None or found.effects is None:
        return found
    own, serial = found.effects, series.effects
    effects = np.maximum(own, serial) if together else own + serial - 1
    inflation = _typical(effects)
    echo = max(found.echo * inflation / found.inflation, series.echo)
    return Dependence(effects, inflation, echo)


def _means(table: Scores, clusters: Indices) -> Scores:
    """Return a row for each cluster."""
    members = sparse.csr_array((np.ones(len(clusters)), (clusters, np.arange(len(clusters)))))
    counts, terms = members @ table.seen, members @ table.terms.T / np.bincount(clusters)[:, None]
    return Scores(members @ table.values / counts.clip(1), counts > 0, None, False, terms.T)


def of_clusters(table: Scores, clusters: Indices) -> Dependence:
    """Return the design effects of rows in clusters.

    Each pair's own sandwich is shrunk towards what its columns' intraclass correlations predict.
    """
    m, (weights, squares) = len(clusters), _weights(table)
    members = sparse.csr_array((weights, (clusters, np.arange(m))))
    sizes = members.sum(axis=1)
    others = max(float(sizes @ sizes / squares.sum()) - 1, 1e-9)  # in a row's cluster

    def intraclass(columns: Singles) -> Singles:
        ratios = ((members @ columns) ** 2).sum(axis=0) / (squares @ columns**2 + 1e-9)
        return ((ratios - 1) / others).clip(0, 1).astype(np.float32)

    def predicted(alike: Singles) -> Singles:
        return 1 + np.outer(alike, others * alike)

    centred = _centred(table)
    residuals = _residuals(centred, predicted(intraclass(centred)))
    alike, order = intraclass(residuals), np.argsort(clusters, kind="stable")
    effects = predicted(alike)
    if m >= _LONG_CLUSTER * len(sizes) and not table.counted:
        within = (residuals - (members @ residuals / sizes[:, None])[clusters])[order]
        if _likeness(within) >= 1:
            share = (within**2).sum(axis=0) / ((residuals**2).sum(axis=0) + 1e-9)
            effects += _bartlett((_autocorrelations(within) * share).astype(np.float32)) - 1
    effects *= _excess(table, residuals, clusters, effects)
    rows, mean = sizes**2 / np.bincount(clusters, squares), alike.mean()
    powers = np.r_[1 + (rows - 1) * mean, 1 - mean]  # of each cluster's mean, and within clusters
    return _summarised(effects, powers, np.r_[np.ones(len(rows)), (rows - 1).sum()])


def _centred(table: Scores, runs: Indices | None = None) -> Singles:
    """Return the scores less their means in each run, and less what the covariates explain."""
    values, seen, weights, _, terms = table
    m = len(values)
    weights = np.ones(m, np.float32) if weights is None else weights.astype(np.float32)
    centred = values.astype(np.float32)
    if runs is None:
        centred -= weights @ centred / (weights @ seen).clip(1e-9)
    else:
        starts, column = np.flatnonzero(np.diff(runs, prepend=-1)), weights[:, None]
        sums, counts = (np.add.reduceat(part * column, starts) for part in (centred, seen))
        centred -= (sums / counts.clip(1e-9))[runs]
    centred *= seen
    if len(terms):
        weighted = terms * weights
        centred -= terms.T @ np.linalg.lstsq(weighted @ terms.T, weighted @ centred, rcond=1e-8)[0]
    centred[abs(centred) < 1e-5] = 0  # rounding, which would be scaled up as if it were a signal
    return centred


def _standardised(columns: Singles) -> Singles:
    return columns / (np.sqrt(np.einsum("ri,ri->i", columns, columns) / len(columns)) + 1e-6)


def _weights(table: Scores) -> tuple[Floats, Floats]:
    """Return each row's weight, and its part in the variance of a sum of independent rows."""
    weights = np.ones(len(table.values)) if table.weights is None else table.weights
    return weights, weights if table.counted else weights**2


def _residuals(centred: Singles, effects: Singles) -> Singles:
    """Return what each column's clear correlates leave of it, given a first guess at `effects`.

    A regression on all columns would fit slow waves by chance, and so hide the dependence.
    """
    columns, (m, n) = _standardised(centred), centred.shape
    if n > _WIDEST:
        return columns
    correlations, noise = columns.T @ columns / m, effects / m
    clear = (correlations**2 > _CLEAR**2 * noise) & ~np.eye(n, dtype=bool)
    slopes = np.eye(n, dtype=np.float32)
    for i, partners in enumerate(map(np.flatnonzero, clear)):
        own = partners[np.argsort(-abs(correlations[i, partners]))[:_MOST_PARTNERS]]
        ridge = np.diag(_RIDGE * len(own) * noise[i, own] + 0.01)
        slopes[own, i] = -np.linalg.solve(
            correlations[np.ix_(own, own)] + ridge, correlations[own, i]
        )
    return _standardised(columns @ slopes)


def _likeness(columns: Singles, least: int = 2) -> float:
    """Return the `_strength` of near rows' correlation: in all columns, or at `least` some."""
    columns, (m, n), found = _standardised(columns), columns.shape, [0.0]
    power = (abs(fft.rfft(columns[:, :_MOST_PARTNERS], axis=0)) ** 2).sum(axis=1)
    period = 1 + fft.irfft(power, m)[1 : max(m // _CYCLES, 2)].argmax()  # as of a day or a week
    for lag in {*range(1, min(_NEAR + 1, m)), period}:
        whole = np.einsum("ri,ri->r", columns[lag:], columns[:-lag]) / n
        found.append(_strength(whole[:, None], _LEAST_MEAN)[0])
        if lag <= _NEAR and n >= least:
            found.append(np.sort(_strength(columns[lag:] * columns[:-lag], _LEAST_OWN))[-least])
    return float(max(found))


def _drift(columns: Singles) -> float:
    """Return the `_strength` of slow waves, beyond the few directions that a sort leaves."""
    if len(columns) < 4 * _FAR:
        return 0
    columns, n = _standardised(columns), columns.shape[1]
    sums = np.cumsum(columns, axis=0)
    now, before = columns[_FAR + 1 :], (sums[_FAR:-1] - sums[: -_FAR - 1]) / _FAR
    if _strength(np.einsum("ri,ri->r", now, before)[:, None] / n, _LEAST_DRIFT)[0] < 1:
        return 0
    sorts = np.linalg.svd(before[::_FAR], full_matrices=False).Vh[:_SORT_RANK]
    rest = np.einsum("ri,ri->r", now, before - before @ sorts.T @ sorts) / n
    return float(_strength(rest[:, None], _LEAST_DRIFT)[0])


def _strength(products: Singles, large: float) -> Floats:
    """Return each column's mean as a multiple of what is both `large` and sure."""
    sums, spread = products.sum(axis=0), np.sqrt(np.einsum("ri,ri->i", products, products))
    return np.minimum(sums / len(products) / large, sums / (_SURE * spread + 1e-9))


def _likeness_within(table: Scores, runs: Indices, columns: int = 2) -> float:
    """Return how alike near rows are beyond their runs, and the slow trend that any sort leaves."""
    centred = _centred(table, runs)
    trend = ndimage.uniform_filter1d(centred, max(len(centred) // 4, _WINDOW), axis=0)
    return max(_likeness(centred - trend, columns), _drift(centred))


def _autocorrelations(columns: Singles) -> Singles:
    """Return (lags, n) from lag 1 on. Each column's end where a few in a row sum to zero."""
    m = len(columns)
    length = fft.next_fast_len(2 * m, real=True)
    spectrum = abs(fft.rfft(_standardised(columns), length, axis=0)) ** 2
    lags = fft.irfft(spectrum, length, axis=0)[1 : max(m // 2, 2)] / m
    kept = np.logical_and.accumulate(ndimage.uniform_filter1d(lags, _NEAR, axis=0, origin=-1) > 0)
    lags = (lags.clip(0) * kept)[: max(kept.sum(axis=0).max(), 1)]
    lost = ((1 + 2 * lags.sum(axis=0)) / m).clip(0, 1)  # by taking out the mean
    return (lags + (lags > 0) * (1 - lags) * lost).astype(np.float32)


def _bartlett(lags: Singles) -> Singles:
    return 1 + 2 * lags.T @ lags


def _under_shifts(residuals: Singles) -> Singles:
    """Return the variance of each pair's score over all circular shifts of one of its columns.

    It counts the cycles and long waves that `_autocorrelations` cuts off.
    """
    m = len(residuals)
    spectrum = abs(fft.rfft(residuals, axis=0)[1:]) ** 2 / m
    return 2 * spectrum.T @ spectrum / m


def _excess(table: Scores, residuals: Singles, clusters: Indices, predicted: Singles) -> Singles:
    """Return each pair's sandwich over the `predicted` design effect, shrunk as its noise asks."""
    (weights, squares), n = _weights(table), len(predicted)
    sizes = np.bincount(clusters, weights)
    if n < 2 or len(sizes) * n * n > _MOST_PRODUCTS:
        return np.ones_like(predicted)
    parts = np.split(np.argsort(clusters, kind="stable"), np.bincount(clusters).cumsum()[:-1])
    ratios = _sandwich(residuals, weights, squares, parts) / predicted
    own = ratios[np.triu_indices(n, 1)]
    mean, noise = own.mean(), 2 * own.mean() ** 2 * (sizes**4).sum() / (sizes @ sizes) ** 2
    centre = 1 + (mean - 1) * max(1 - noise / len(own) / ((mean - 1) ** 2 + 1e-12), 0)
    shrunk = centre + (ratios - mean) * max(1 - noise / (own.var() + 1e-12), 0)
    # A sandwich of few clusters is low more often than high, and a low one makes a false edge.
    return shrunk.clip(1).astype(np.float32)


def _sandwich(residuals: Singles, weights: Floats, squares: Floats, parts: list[Indices]) -> Floats:
    """Return the variance of each pair's score among clusters, over that among rows."""
    e = residuals.astype(float)
    weighted = e * weights[:, None]
    mean = weighted.T @ e / weights.sum()
    among = sum((weighted[rows].T @ e[rows] - weights[rows].sum() * mean) ** 2 for rows in parts)
    alone = (e.T**2 * squares) @ e**2 - 2 * mean * ((e.T * squares) @ e) + squares.sum() * mean**2
    floor = 1e-3 * squares.sum()  # gives a pair with a constant column the ratio 1
    return (among * len(parts) / (len(parts) - 1) + floor) / (alone + floor)
