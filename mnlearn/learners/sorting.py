"""The marks of a sort. Its neighbouring rows are alike, as a series' are, yet independent.

A sort leaves a key that only rises or only falls, where a series goes back and forth. The functions
number the *runs* of rows in which all such keys are equal.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from mnlearn.common.types import Indices, Mask

_ONE_WAY = 4  # times as many steps one way as back: the sum score within each of some groups
_GEOMETRIC = 0.6  # the factor within which a variance of lengths is that of a series' runs
_DOUBT = 5.0  # over the root of the runs, is 2.5 standard errors of that variance's logarithm
_MOST_CELLS = 100_000  # of the steps from which a score's weights are found
_MOST_GROUPS = 12  # that are sorted one by one
_CHANCE = 0.01  # that any two columns of a series change together as often as such keys
_MOST_SCORES = 8  # by which rows are sorted in turn


def runs_of(values: NDArray[np.number], seen: Mask) -> Indices:
    """Return each row's run, under all the keys that the table shows."""
    return _runs_of_scores(values, seen, _runs_of_keys(values, seen))


def _runs_of_keys(values: NDArray[np.number], seen: Mask) -> Indices:
    """Find sorts by the sum score and by columns, whose gaps may come first or last."""
    keys = values.astype(np.float32)
    sums, n = np.c_[keys.sum(axis=1), (keys > 0).sum(axis=1)], keys.shape[1]
    if not seen.all():
        beyond = abs(keys).max() + 1
        keys = np.c_[keys, np.where(seen, keys, beyond), np.where(seen, keys, -beyond)]
    steps = np.diff(np.c_[sums, keys], axis=0)
    rises, falls = steps > 0, steps < 0
    breaks = _sorted_at(rises, falls, np.zeros(len(steps), bool))
    # Groups that were sorted one by one: the first key steps back, and only with it do the next.
    backs = np.minimum(rises[~breaks].sum(axis=0), falls[~breaks].sum(axis=0))
    few = np.flatnonzero((backs > 0) & (backs < _MOST_GROUPS))
    moves = int(steps.any(axis=1).sum())
    places = len(steps) if _crowded(moves + 1, n) else moves  # else equal rows are copies
    for key in few[np.argsort(backs[few], kind="stable")][:_MOST_GROUPS]:
        first = breaks | (steps[:, key] != 0)
        next_keys = rises[~first].any(axis=0) != falls[~first].any(axis=0)
        next_keys[2 + (key - 2) % n :: n] &= key < 2  # a column changes together with itself
        together = np.count_nonzero(steps[first][:, next_keys], axis=0).max(initial=0)
        if (first.sum() / places) ** together * len(backs) ** 2 < _CHANCE:
            return np.r_[0, _sorted_at(rises, falls, first).cumsum()]
    return np.r_[0, breaks.cumsum()]


def _sorted_at(rises: Mask, falls: Mask, breaks: Mask) -> Mask:
    """Add to the `breaks` the steps of each key that goes only one way between them."""
    ups, downs = rises[~breaks].sum(axis=0), falls[~breaks].sum(axis=0)
    while (found := np.maximum(ups, downs) > _bar(np.minimum(ups, downs))).any():
        new = (rises[:, found] | falls[:, found]).any(axis=1) & ~breaks
        ups, downs = ups - rises[new].sum(axis=0), downs - falls[new].sum(axis=0)
        breaks = breaks | new
    return breaks


def _runs_of_scores(values: NDArray[np.number], seen: Mask, runs: Indices) -> Indices:
    """Split `runs` by any weighted sums of the columns that never fall, as a subscale's score."""
    turns = np.diff(seen, axis=0)
    staggered = turns[:, turns.sum(axis=0) == 1].any(axis=1).sum() > 2  # as series start, not keys
    gappy = turns.sum(axis=0) > staggered
    steps = np.diff(np.c_[values, seen[:, gappy]].astype(np.float32), axis=0)
    breaks, n = np.diff(runs) > 0, steps.shape[1]
    for _ in range(_MOST_SCORES):
        rest = steps[~breaks & steps.any(axis=1)].astype(float)
        rest = rest[:: rest.size // _MOST_CELLS + 1]
        if len(rest) < 2 * n:  # so few steps can all rise by chance
            if len(rest) < breaks.sum():  # they are the last ties of a sort
                breaks |= steps.any(axis=1)
            break
        found = optimize.linprog(-rest.sum(axis=0), -rest, np.zeros(len(rest)), bounds=(-1, 1))
        if not found.success or found.fun > -1e-6:
            break
        change = (steps @ found.x).round(7) * ~breaks
        if (change > 0).sum() <= _ONE_WAY * (change < 0).sum():  # it rose in those steps alone
            break
        breaks |= change != 0
    return np.r_[0, breaks.cumsum()]


def written_out(values: NDArray[np.number]) -> Indices | slice:
    """Return the first row of each run of equal rows, if those are counts written out; else all.

    A series forgets how long it has stood still, so its runs have geometric lengths. Counts vary
    less than that; or they vary more, and each pattern has one run. Rows that all come twice, or
    thrice, are copies and no counts. Few runs of wide rows must differ more.
    """
    firsts = np.flatnonzero(np.r_[True, (values[1:] != values[:-1]).any(axis=1)])
    lengths = np.diff(firsts, append=len(values))
    spread, geometric = lengths.var(), lengths.mean() * (lengths.mean() - 1)
    crowded = _crowded(len(firsts), values.shape[1])
    factor = _GEOMETRIC if crowded else min(_GEOMETRIC, np.exp(-_DOUBT / np.sqrt(len(firsts))))
    once = spread * factor > geometric and len(np.unique(values[firsts], axis=0)) == len(firsts)
    even = spread < factor * geometric and np.gcd.reduce(lengths) == 1
    return firsts if once or even else slice(None)


def _crowded(rows: int, columns: int) -> bool:
    """Whether some of so many rows would be equal by chance."""
    return bool(2 * np.log2(rows) > columns)


def _bar(steps_back: Indices) -> NDArray[np.float64]:
    """Return the steps one way above which a key is sorted. Only the two sums may step back."""
    bar = np.where(steps_back > 0, np.inf, 0)
    bar[:2] = _ONE_WAY * steps_back[:2]
    return bar
