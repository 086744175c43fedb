"""Design effects: how far dependent rows inflate the variance of each pair's score.

The score of a coupling is, to first order, the sum over the rows of e_i e_j, where e is a column's
residual given the other columns and the covariates. Its variance is that of independent rows times
1 + Σ ρ_i(r, s) ρ_j(r, s) / rows, over all pairs of different rows r and s. Nothing here needs the
columns to be binary.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft, linalg, ndimage, sparse

from mnlearn.common.types import Floats, Indices, Mask, Singles
from mnlearn.learners import neighbours
from mnlearn.learners.neighbours import standardised

_CLEAR = 4.0  # standard errors of a correlation, for one column to be regressed on the other
_PARTS = 16  # into which the rows are cut, by cluster or by time
_AGREEING = 3.0  # such parts, at least, must make up that correlation
_RIDGE = 4.0  # times partners over effective rows; keeps chance fits out of the residuals
_MOST_PARTNERS = 50  # in the regression that gives a column's residual
_WIDEST = 2000  # columns; of more, each is taken as its own residual
_MOST_PRODUCTS = 2e9  # clusters × pairs, for which each pair's own sandwich is found
_SKEW_COLUMNS = 40  # whose triples are looked at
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

    def take(self, rows: slice | Indices) -> "Scores":
        """Return these rows, without weights."""
        return Scores(self.values[rows], self.seen[rows], None, False, self.terms[:, rows])


class Dependence(NamedTuple):
    """The fields of `Evidence` that dependent rows set."""

    effects: Singles | None = None
    inflation: float = 1.0
    echo: float = 1.0
    block: int = 1


def _summarised(
    effects: Singles, powers: Floats, counts: Floats, skew: float, block: int = 1
) -> Dependence:
    """Add what the rows' covariance says: `powers` are its eigenvalues, each `counts` times.

    They are those of rows that all depend alike, so a measured `skew` may be larger than theirs.
    """
    inflation = typical_of(effects)
    first, second, third = (counts @ powers**k + 1e-12 for k in (1, 2, 3))
    skew = max(float(third * first / second**2), skew)
    return Dependence(effects, inflation, inflation * skew, block)


def typical_of(effects: Singles) -> float:
    """Return the geometric mean of the pairs' design effects."""
    n = len(effects)
    total = np.log(effects).sum(dtype=float) - np.log(effects.diagonal()).sum(dtype=float)
    return float(np.exp(total / max(n * (n - 1), 1)))


def of_series(table: Scores, runs: Indices | None = None) -> Dependence:
    """Return the design effects of rows in the order of time, and a length for their blocks.

    With `runs`, only what varies within them counts.
    """
    centred, m = standardised(centred_of(table, runs)), len(table.values)
    guess = np.maximum(_bartlett(_autocorrelations(centred)), _under_shifts(centred))
    residuals = _residuals(centred, guess, np.arange(m) * _PARTS // m)
    lags = _across_gaps(_autocorrelations(residuals), table)
    # The block that best trades the bias of a block bootstrap's variance against its noise.
    common, steps = lags.mean(axis=1) ** 2, np.arange(1, len(lags) + 1)
    reach = 2 * steps @ common / (1 + 2 * common.sum())
    block = int(np.clip(np.ceil((1.5 * m * reach**2) ** (1 / 3)), 2, max(m // 8, 2)))

    # Columns that change at the same times, as when whole rows repeat, show in the sandwich alone.
    within = np.sqrt((1 - steps / (2 * block)).clip(0), dtype=np.float32)[:, None]
    blocks = np.arange(m) * max(m // (2 * block), 2) // m
    plain = table._replace(weights=None)
    excess = _excess(plain, residuals, blocks, _bartlett(lags * within))
    effects = np.maximum(_bartlett(lags) * excess, _under_shifts(residuals)).clip(1)
    effects = _with_proxies(effects, guess, centred)
    spectrum, skew = _spectrum(1, lags, m), _skew(plain, residuals, blocks // 2)
    return _summarised(effects, spectrum, np.ones(len(spectrum)), skew, block)


def of_clusters(table: Scores, clusters: Indices) -> Dependence:
    """Return the design effects of rows in clusters.

    Each pair's own sandwich is shrunk towards what its columns' intraclass correlations predict.
    """
    m, (weights, squares) = len(clusters), _weights(table)
    members = sparse.csr_array((weights, (clusters, np.arange(m))))
    sizes = members.sum(axis=1)
    # The mean and the covariates take up some of the clusters' means, and so a little of each row.
    terms, roots = np.c_[np.ones(m), table.terms.T], np.sqrt(weights)[:, None]
    taken = members @ (linalg.orth(terms * roots, 1e-6) / roots)
    shares = (taken**2).sum(axis=1) / sizes
    kept = max(float(1 - shares @ sizes / sizes.sum()), 1e-3)
    left = sizes**2 @ (1 - 2 * shares) + ((taken.T @ taken) ** 2).sum()
    others = max(float(left / squares.sum()) - kept, 1e-9)

    def effects_of(columns: Singles) -> tuple[Singles, Singles, Singles]:
        sums = members @ columns
        ratios = (sums**2).sum(axis=0) / (squares @ columns**2 + 1e-9)
        alike = _across_gaps(((ratios - kept) / others).clip(0, 1 / kept), table)
        lags = np.zeros((1, len(alike)), np.float32)  # within the clusters
        if m >= _LONG_CLUSTER * len(sizes) and not table.counted:
            within = columns - (sums / sizes[:, None])[clusters]
            if neighbours.likeness(within := within[np.argsort(clusters, kind="stable")]) >= 1:
                share = (within**2).sum(axis=0) / ((columns**2).sum(axis=0) + 1e-9)
                lags = _across_gaps(_autocorrelations(within) * share, table)
        effects = _bartlett(lags) + np.outer(alike, others * alike)
        return effects * _excess(table, columns, clusters, effects), alike, lags

    centred = standardised(centred_of(table))
    residuals = _residuals(centred, guess := effects_of(centred)[0], clusters % _PARTS)
    effects, alike, lags = effects_of(residuals)
    effects = _with_proxies(effects, guess, centred)
    rows, mean = sizes**2 / np.bincount(clusters, squares), min(alike.mean(), 1)
    between, within = 1 + (rows - 1) * (1 - shares) * mean, _spectrum(1 - mean, lags, m)
    counts = np.r_[np.ones(len(rows)), np.full(len(within), (rows - 1).sum() / len(within))]
    return _summarised(effects, np.r_[between, within], counts, _skew(table, residuals, clusters))


def with_weights(table: Scores, found: Dependence) -> Dependence:
    """Add to each pair's effect how far its own rows' sampling weights exceed the usual ones.

    The weights add up to Kish's size. Two rare columns may yet meet in one heavy row alone.
    """
    if table.weights is None or table.counted or not np.ptp(table.weights):
        return found
    squares, weights = centred_of(table) ** 2, table.weights.astype(np.float32)
    once, twice = (squares.T * weights**power @ squares + 1e-9 for power in (1, 2))
    own = (twice / once).clip(1)
    return found._replace(effects=own if found.effects is None else own * found.effects)


def centred_of(table: Scores, runs: Indices | None = None) -> Singles:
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


def _weights(table: Scores) -> tuple[Floats, Floats]:
    """Return each row's weight, and its part in the variance of a sum of independent rows."""
    weights = np.ones(len(table.values)) if table.weights is None else table.weights
    return weights, weights if table.counted else weights**2


def _residuals(centred: Singles, effects: Singles, parts: Indices) -> Singles:
    """Return what each column's clear correlates leave of it, given a first guess at `effects`.

    A regression on all columns would fit slow waves by chance, and so hide the dependence. So would
    one on a rare column that shares a single cluster or episode, and so one of the rows' `parts`.
    """
    columns, (m, n) = standardised(centred), centred.shape
    if n > _WIDEST:
        return columns
    correlations, noise = columns.T @ columns / m, effects / m
    shares = sum((own.T @ own / m) ** 2 for own in (columns[parts == k] for k in range(_PARTS)))
    clear = correlations**2 > np.maximum(_CLEAR**2 * noise, _AGREEING * shares)
    np.fill_diagonal(clear, False)
    slopes = np.eye(n, dtype=np.float32)
    for i, partners in enumerate(map(np.flatnonzero, clear)):
        own = partners[np.argsort(-abs(correlations[i, partners]))[:_MOST_PARTNERS]]
        ridge = np.diag(_RIDGE * len(own) * noise[i, own] + 0.01)
        slopes[own, i] = -np.linalg.solve(
            correlations[np.ix_(own, own)] + ridge, correlations[own, i]
        )
    return standardised(columns @ slopes)


def _with_proxies(effects: Singles, plain: Singles, columns: Singles) -> Singles:
    """Move the `effects` of unrelated pairs halfway up to those of their `plain` columns.

    One end's regression leaves out the other's partners. There that column stands in for them, with
    all their dependence, which its residual has lost.
    """
    unrelated = (columns.T @ columns) ** 2 <= _CLEAR**2 * plain * len(columns)
    return np.where(unrelated, np.maximum(effects, (effects + plain) / 2), effects)


def _autocorrelations(columns: Singles) -> Singles:
    """Return (lags, n) from lag 1 on. Each column's end where a few in a row sum to zero."""
    m = len(columns)
    length = fft.next_fast_len(2 * m, real=True)
    spectrum = abs(fft.rfft(standardised(columns), length, axis=0)) ** 2
    lags = fft.irfft(spectrum, length, axis=0)[1 : max(m // 2, 2)] / m
    ahead = ndimage.uniform_filter1d(lags, neighbours.NEAR, axis=0, origin=-1)
    kept = np.logical_and.accumulate(ahead > 0)
    lags = (lags.clip(0) * kept)[: max(kept.sum(axis=0).max(), 1)]
    lost = ((1 + 2 * lags.sum(axis=0)) / m).clip(0, 1)  # by taking out the mean
    return (lags + (lags > 0) * (1 - lags) * lost).astype(np.float32)


def _across_gaps(alike: NDArray, table: Scores) -> Singles:
    """Add to the columns' correlations between rows those of a typical column, where they lack.

    The fit expects a missing cell from its row, so its pairs draw on those rows as well.
    """
    seen = table.seen.mean(axis=0)
    typical = alike.sum(axis=-1, keepdims=True) / max(seen.sum(), 1)
    return (alike + (1 - seen) * typical).astype(np.float32)


def _spectrum(variance: float, lags: Singles, m: int) -> Floats:
    """Return the eigenvalues of the covariance of a typical column's m rows."""
    return (variance + 2 * fft.rfft(np.r_[0, lags.mean(axis=1)], m).real).clip(0)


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
    ratios = _sandwich(residuals, weights, squares, clusters) / predicted
    own = ratios[np.triu_indices(n, 1)]
    mean, noise = own.mean(), 2 * own.mean() ** 2 * (sizes**4).sum() / (sizes @ sizes) ** 2
    centre = 1 + (mean - 1) * max(1 - noise / len(own) / ((mean - 1) ** 2 + 1e-12), 0)
    shrunk = centre + (ratios - mean) * max(1 - noise / (own.var() + 1e-12), 0)
    # A sandwich of few clusters is low more often than high, and a low one makes a false edge.
    return shrunk.clip(1).astype(np.float32)


def _sandwich(residuals: Singles, weights: Floats, squares: Floats, clusters: Indices) -> Floats:
    """Return the variance of each pair's score among clusters, over that among rows."""
    e, count = residuals.astype(float), clusters.max() + 1
    mean, scores = _cluster_scores(e, weights, clusters)
    among = sum(own**2 for own in scores)
    alone = (e.T**2 * squares) @ e**2 - 2 * mean * ((e.T * squares) @ e) + squares.sum() * mean**2
    floor = 1e-3 * squares.sum()  # gives a pair with a constant column the ratio 1
    return (among * count / (count - 1) + floor) / (alone + floor)


def _skew(table: Scores, residuals: Singles, clusters: Indices) -> float:
    """Return the third moment of the rows' eigenvalues over the square of the second.

    It is large where a part of the rows holds all the dependence, as when only some people answer
    consistently. The clusters' scores show the two moments, in pairs and in triangles of columns.
    """
    (weights, squares), e = _weights(table), residuals[:, :_SKEW_COLUMNS].astype(float)
    apart, second, third = 1 - np.eye(e.shape[1]), 1e-9, 0.0
    for own in _cluster_scores(e, weights, clusters)[1]:
        scores = own * apart
        second, third = second + np.vdot(scores, scores), third + np.vdot(scores @ scores, scores)
    p, q, r = ((e**power).sum(axis=1) for power in (2, 4, 6))  # for what lone rows would give
    pairs, triangles = squares @ (p**2 - q), squares**2 / weights @ (p**3 - 3 * p * q + 2 * r)
    return float(third / max(triangles, 1) * (pairs / second) ** 2)


def _cluster_scores(
    e: Floats, weights: Floats, clusters: Indices
) -> tuple[Floats, Iterator[Floats]]:
    """Return the mean products of the columns, and each cluster's sum of them about that mean."""
    weighted = e * weights[:, None]
    mean = weighted.T @ e / weights.sum()
    parts = np.split(np.argsort(clusters, kind="stable"), np.bincount(clusters).cumsum()[:-1])
    return mean, (weighted[rows].T @ e[rows] - weights[rows].sum() * mean for rows in parts)
