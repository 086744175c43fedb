"""Columns of more than two values: their levels in order, and the level of a new value."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import ndtr

from mnlearn.common.types import Floats, Indices
from mnlearn.data.binary import MOST_LEVELS, Levels
from mnlearn.data.levels import Column, key_of, listing, threshold_levels
from mnlearn.data.variables import MOST_POINTS, Kind, Variable
from mnlearn.data.wordings import Key, is_no_answer, scale_order

# The shares of the rows below each cut: levels are 0.4 wide in normal scores, and 1.4 % in a tail.
_SHARES = ndtr(0.4 * (np.arange(MOST_POINTS - 1) - (MOST_POINTS - 2) / 2))
_REACH = 2  # steps beyond its end, at which a new value may still be a point of a scale


def is_numeric(column: Column) -> bool:
    """Tell whether the column holds nothing but finite numbers."""
    return all(isinstance(key, float) and abs(key) < np.inf for key in column.counts)


def has_order(column: Column) -> bool:
    """Tell whether the values are numbers, a known scale, or in a declared order."""
    return column.ordered or is_numeric(column) or scale_order(column.counts) is not None


def in_order(column: Column, levels: Sequence[object]) -> Column:
    """Return the column with the order that the user states, by values or by their labels."""
    coded = {key_of(label): code for code, label in column.labels.items()}
    keys = [coded.get(key_of(level), key_of(level)) for level in levels]
    if len(set(keys)) < max(2, len(keys)) or None in keys:
        raise ValueError(
            f"the order of column {column.name!r} must list two or more different values, from "
            f"low to high, not {listing(levels, 20)}"
        )
    column = replace(column, known=tuple(levels))
    if unlisted := column.counts.keys() - set(keys):
        raise ValueError(
            f"the order of column {column.name!r} lists {listing(levels, 20)}, but "
            f"{column.first(unlisted)}; add it, or name it with --missing"
        )
    position = {key: k for k, key in enumerate(keys)}
    codes = np.array([position.get(key, len(keys)) for key in column.keys])[column.codes]
    return Column(column.name, [*levels, None], codes, column.place, True, tuple(levels))


def graded(column: Column, weights: Floats | None = None) -> Variable:
    """Type a column that `has_order`. Declared levels stay, even if no row has them."""
    spelled: dict[Key, object]
    if column.ordered:
        cells = zip(column.keys, column.values, strict=True)
        spelled = {
            key: _plain(key) if isinstance(key, float) else str(value).strip()
            for key, value in cells
            if key is not None and (key in column.counts or not is_no_answer(key))
        }
    elif is_numeric(column):
        return _by_value(column.name, column.numbers(), weights)
    else:
        spelled = {key: column.spelling({key}) for key in scale_order(column.counts) or ()}
    if len(spelled) > MOST_LEVELS:
        raise ValueError(
            f"column {column.name!r} has {len(spelled):,} levels, more than the limit of "
            f"{MOST_LEVELS}; give it as numbers, which are cut by rank"
        )
    position: dict[Key | None, int] = {key: k for k, key in enumerate(spelled)}
    codes = np.array([position.get(key, -1) for key in column.keys], np.int8)
    return Variable(column.name, Kind.ORDERED, tuple(spelled.values()), codes[column.codes])


def _by_value(name: Any, numbers: Floats, weights: Floats | None) -> Variable:
    """Give each number a level or, if there are many, cut them by their mid-ranks."""
    used = ~np.isnan(numbers) & (True if weights is None else weights > 0)
    if not used.any():
        return Variable(name, Kind.BINARY, (None, None), np.full(len(numbers), -1, np.int8))
    values, which = np.unique(numbers[used], return_inverse=True)
    if many := len(values) > MOST_POINTS:
        mass = np.bincount(which, None if weights is None else weights[used])
        bins = np.searchsorted(_SHARES, (mass.cumsum() - mass / 2) / mass.sum())
        values = values[np.append(np.diff(bins) > 0, True)]
    levels: Levels = tuple(map(_plain, values.tolist()))
    codes = cut(numbers, levels).astype(np.int8)
    if len(levels) < 3:
        pair = threshold_levels(values[0]) if many else (*levels, None)[:2]
        return Variable(name, Kind.BINARY, pair, codes)
    if many:
        return Variable(name, Kind.CONTINUOUS, levels, codes, numbers)
    return Variable(name, Kind.ORDERED, levels, codes)


def cut(numbers: Floats, levels: Levels) -> Indices:
    """Return the codes of numbers, given each level's greatest value; -1 for NaN."""
    codes = np.searchsorted(np.array(levels[:-1], dtype=float), numbers)
    return np.where(np.isnan(numbers), -1, codes)


def nearest(key: Key, levels: Levels) -> int | None:
    """Return the code of the level next to a point of the scale that earlier rows lacked."""
    known = {own: code for code, own in enumerate(map(key_of, levels)) if own is not None}
    numbers = [own for own in known if isinstance(own, float)]
    if isinstance(key, float) and numbers and len(numbers) == len(known):
        closest = min(numbers, key=lambda own: abs(own - key))
        step = np.median(np.abs(np.diff(numbers))) if numbers[1:] else 1
        inside = min(numbers) < key < max(numbers)
        return known[closest] if inside or abs(key - closest) <= _REACH * step else None
    if not known or not (scale := scale_order([*known, key])):
        return None
    return known[scale[scale.index(key) - 1 if scale[0] != key else 1]]


def _plain(number: float) -> float:
    return int(number) if number.is_integer() else number
