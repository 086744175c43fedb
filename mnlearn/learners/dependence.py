"""Which dependence a table's rows have: that of a series, of clusters, of both or of neither."""

import numpy as np
from scipy import sparse

from mnlearn.common.types import Indices
from mnlearn.learners import neighbours, sorting
from mnlearn.learners.design_effects import (
    Dependence,
    Scores,
    centred_of,
    of_clusters,
    of_series,
    typical_of,
)

_MILD, _MILD_PAIR = 1.3, 2.0  # design effects, typical and largest, that make no false edges
_NARROW = 10  # columns; with more, the learned prior finds a smaller excess in their many pairs
_STRONG = 3.5  # the typical one, from which the rows count as a series even if they look sorted
_KEY_CHANGES = 8  # at least, or a column of a panel could mark every new person by chance
_GATE_CELLS = 1 << 22  # that are looked at to tell a series


def of_order(table: Scores) -> Dependence:
    """Return the dependence of a series, if the rows are one, as far as it matters.

    Where little is left once a sort is taken out, only that rest counts for the other columns.
    """
    first = table.take(slice(max(_GATE_CELLS // table.values.shape[1], 500)))
    if min(first.values.shape) < 2 or not neighbours.are_alike(centred_of(first)):
        return Dependence()
    cases = table.take(sorting.written_out(table.values))
    runs = sorting.runs_of(cases.values, cases.seen)
    if not neighbours.follow_each_other(unsorted := centred_of(cases, runs)):
        return Dependence()
    keyed = runs[-1] > 0 and len(runs) == len(table.values)
    found = of_series(table, runs if keyed else None)
    effects, free = np.asarray(found.effects), unsorted.any(axis=0)
    if (typical := typical_of(effects[np.ix_(free, free)])) > _STRONG:
        return of_series(table) if keyed else found
    if _sorted_in_groups(cases):
        return Dependence()
    mild = typical <= 1 + (_MILD - 1) * min(_NARROW / len(effects), 1)
    if mild and np.triu(effects, 1).max() <= _MILD_PAIR:
        return Dependence()
    if keyed and not free.all():  # a key may be a diary's phase, and so its slowest column
        effects = np.where(np.outer(free, free), effects, np.asarray(of_series(table).effects))
    if mild:
        effects = np.where(effects > _MILD_PAIR, effects, np.float32(1))
    inflation = typical_of(effects)
    echo = inflation * (1 if mild else found.echo / found.inflation)
    return Dependence(effects, inflation, echo, found.block)


def _sorted_in_groups(table: Scores) -> bool:
    """Whether the changes of the steadiest two-valued column explain all likeness of neighbours.

    It is then the inner key of a sort by groups that the table does not show. In a series or a
    panel, runs of the same lengths at other places would explain as much.
    """
    changes = np.diff(np.sign(table.values), axis=0) != 0
    counts = changes.sum(axis=0) * (np.abs(table.values).max(axis=0) == 1)
    key = np.where(counts >= _KEY_CHANGES, counts, len(changes)).argmin()
    others = table._replace(values=table.values * (np.arange(len(counts)) != key))
    shifted = (np.roll(changes[:, key], k * len(changes) // 5) for k in range(5))
    rests = (centred_of(others, np.r_[0, breaks.cumsum()]) for breaks in shifted)
    own, *moved = (neighbours.likeness(neighbours.detrended(rest), 1) for rest in rests)
    return own < 1 and min(moved) > max(1, 1.25 * own)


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
    inflation = typical_of(effects)
    echo = max(found.echo * inflation / found.inflation, series.echo)
    return Dependence(effects, inflation, echo)


def _means(table: Scores, clusters: Indices) -> Scores:
    """Return a row for each cluster."""
    members = sparse.csr_array((np.ones(len(clusters)), (clusters, np.arange(len(clusters)))))
    counts, terms = members @ table.seen, members @ table.terms.T / np.bincount(clusters)[:, None]
    return Scores(members @ table.values / counts.clip(1), counts > 0, None, False, terms.T)
