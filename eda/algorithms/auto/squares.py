"""Interactions that the evaluated points prove, whatever the form of f.

A square is four points that differ in two variables alone. Unless those share a term, a change of
one has the same effect at both values of the other, so the second difference vanishes.
"""

import heapq

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr

from eda.algorithms.trust_region.memory import usable
from eda.models.archive import Archive, to_bits
from eda.space.levels import Space
from eda.types import Levels
from mnlearn.common.types import Floats, Indices

MOST_CELLS = 1_000_000  # the points that are searched, times the variables
ROUNDING = 0.005  # of a move's typical effect: what printing or single precision may do to values
NORMAL = 0.126, 0.674  # the lowest decile and the median of the sizes of standard normal errors


def interactions(space: Space, archive: Archive) -> dict[tuple[int, int], tuple[float, float]]:
    """Return the chance and the local weight of the pairs of variables that have a square.

    f must repeat itself. A seeded simulation does, and yet is rough in every square, so the least
    differences are taken for error. So is the least step between values, which rounding can make.
    """
    most = MOST_CELLS // len(space.levels)
    points = heapq.nlargest(most, archive.values, archive.__getitem__)
    good = usable(values := archive.lookup(points))
    rows, values = space.decode(to_bits(points, space.n))[good], values[good] / 4
    low, high, first = (part[:most] for part in _steps(rows, np.zeros(len(rows), np.int64)))
    effects = values[high] - values[low]
    near, far, second = _steps(rows[low], rows[high, first] * len(space.levels) + first)
    distinct = first[near] < second
    pairs = np.c_[first[near], second][distinct].tolist()
    weights = (effects[far] - effects[near])[distinct]
    if not (sizes := np.abs(weights)).any():
        return {}
    typical = np.median(np.abs(effects[effects != 0]))
    error, middle = np.quantile(sizes, [0.1, 0.5]) / NORMAL
    # Squares share their corners, so in a rough f the least of them are often small together.
    error = max(error, middle) if error > ROUNDING * typical else ROUNDING * typical
    sizes[sizes < 1.5 * least_step(values)] = 0
    # The chance that error alone makes any square as large. Few squares say little of the error.
    doubts = 2 * len(sizes) * stdtr(1 + len(sizes) / 10, -sizes / error)
    return {
        (pairs[k][0], pairs[k][1]): (max(1 - float(doubts[k]), 0), float(weights[k]))
        for k in np.argsort(sizes, kind="stable")
    }


def least_step(values: Floats) -> float:
    """Return the step to which values may be rounded, or 0 if they are all equal."""
    gaps = np.diff(np.sort(values))
    steps = gaps[gaps > 1e-9 * gaps.max()]  # a lesser gap is the arithmetic's
    return float(steps.min()) if len(steps) else 0.0


def _steps(rows: Levels, groups: NDArray[np.int64]) -> tuple[Indices, Indices, Indices]:
    """Return the lower and the higher of rows of a group that differ in one variable, and that."""
    import pandas as pd  # slow to load, and a run whose model is complete never comes here

    size = rows.shape[1]
    codes = np.random.default_rng(0).integers(2**63, size=(3, size))
    parts = pd.util.hash_array((rows + codes[0]).ravel()).view(np.int64).reshape(rows.shape)
    others = (parts.sum(axis=1) + groups * (codes[1, 0] | 1))[:, None] - parts + codes[2]
    keys = pd.Series(others.ravel(), name="key")
    shared = keys[keys.duplicated(keep=False)].reset_index()
    a, b = shared.merge(shared, on="key")[["index_x", "index_y"]].to_numpy().T
    rising = rows.ravel()[a] < rows.ravel()[b]
    return a[rising] // size, b[rising] // size, a[rising] % size
