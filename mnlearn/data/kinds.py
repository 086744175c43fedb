"""From a column to a variable: with its own levels, with the user's, or split in two."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from mnlearn.common.types import Floats
from mnlearn.common.wording import listing
from mnlearn.data.binary import MOST_LEVELS, Levels
from mnlearn.data.cells.column import Column
from mnlearn.data.cells.keys import Key, key_of, plain
from mnlearn.data.cells.scales import scale_order
from mnlearn.data.faults import ColumnError
from mnlearn.data.levels import group_level, levels_of, positions, threshold_levels
from mnlearn.data.thresholds import MOST_POINTS, is_rating
from mnlearn.data.variables import Variable, cut

MEDIAN = "median"
# The shares of the rows below each cut: levels are 0.4 wide in normal scores, and 1.4 % in a tail.
_SHARES = ndtr(0.4 * (np.arange(MOST_POINTS - 1) - (MOST_POINTS - 2) / 2))
_EXACT = 2**53  # longer serial numbers would merge as floats
_GROUPED_DIGITS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def is_numeric(column: Column) -> bool:
    """Tell whether the column holds nothing but finite numbers."""
    return not column.words and column.counts.keys().isdisjoint([np.inf, -np.inf])


def has_order(column: Column) -> bool:
    """Tell whether the values are numbers, a known scale, or in a declared order."""
    return column.ordered or is_numeric(column) or scale_order(column.counts) is not None


def check_thousands(column: Column, sizes_matter: bool = False) -> None:
    """Refuse numbers whose order depends on whether a mark groups digits, as 950 and 1.200 do."""
    marked, bare = [], 0
    for text in (value.strip() for value in column.values if isinstance(value, str)):
        bare += text.isdecimal() and text != "0"
        if ("." in text or "," in text) and text[-1].isdigit():
            if not _GROUPED_DIGITS.fullmatch(text):
                return
            marked.append(text)
    padded = bare and any(text.endswith("0") for text in marked)
    if marked and (bare > 2 or padded or (sizes_matter and "," in marked[0])):
        remedy = "save the file with a decimal point and no thousands separator"
        doubt = f"it is unclear whether {marked[0]!r} has decimals or thousands"
        raise ColumnError(f"in column {column.name!r} {doubt}; {remedy}", remedy, column.name)


def require_numbers(column: Column, purpose: str) -> None:
    """Refuse words, and commas that may mark decimals or thousands."""
    if words := set(column.words):
        name, cell = column.name, column.first(words)
        message = f"column {name!r} needs numbers {purpose}, but {cell}"
        raise ColumnError(message, purpose, name, cell, _spelled(column, words))
    check_thousands(column, sizes_matter=True)


def _spelled(column: Column, keys: Collection[Key]) -> list[object]:
    return [column.spelling({key}) for key in column.counts if key in keys]


def variable_of(column: Column, levels: Levels, codes: Mapping[Any, int] | None = None) -> Variable:
    """Code a column by `levels`. The user has chosen them if the `codes` of its keys are given."""
    if len(levels) > MOST_LEVELS:
        raise ValueError(
            f"column {column.name!r} has {len(levels):,} levels, more than the limit of "
            f"{MOST_LEVELS}; give it as numbers, which are cut by rank"
        )
    found = column.coded(codes or positions(column, levels) or {})
    return Variable(column.name, levels, found, stated=codes is not None)


def graded(column: Column, weights: Floats | None = None) -> Variable:
    """Give a column that `has_order` its own levels. Many numbers are cut by their mid-ranks."""
    if column.ordered or not is_numeric(column):
        return variable_of(column, levels_of(column) or ())
    numbers = column.numbers()
    values, mass = _distribution(numbers, weights)
    if many := len(values) > MOST_POINTS:
        bins = np.searchsorted(_SHARES, (mass.cumsum() - mass / 2) / mass.sum())
        values = values[np.append(np.diff(bins) > 0, True)]
    levels: Levels = tuple(map(plain, values.tolist()))
    codes = cut(numbers, levels).astype(np.int8)
    if len(levels) > 2:
        return Variable(column.name, levels, codes, False, many, numbers if many else None)
    pair = threshold_levels(values[0]) if many else (*levels, None, None)[:2]
    return Variable(column.name, pair, codes)


def in_order(column: Column, levels: Sequence[object]) -> Variable:
    """Code a column in the order that the user states, by values or by their labels."""
    coded = {key_of(label): code for code, label in column.labels.items()}
    keys = [coded.get(key_of(level), key_of(level)) for level in levels]
    if len(set(keys)) < max(2, len(keys)) or None in keys:
        raise ValueError(
            f"the order of column {column.name!r} must list two or more different values, from "
            f"low to high, not {listing(levels, 20)}"
        )
    if unlisted := column.counts.keys() - set(keys):
        order, cell = listing(levels, 20), column.first(unlisted)
        message = f"the order of column {column.name!r} lists {order}, but {cell}"
        raise ColumnError(message, order, column.name, cell, _spelled(column, unlisted))
    spelled = tuple(plain(k) if isinstance(k := key_of(v), float) else v for v in levels)
    return variable_of(column, spelled, {key: code for code, key in enumerate(keys)})


def split(column: Column, rule: Any, weights: Floats | None = None) -> Variable:
    """Code the values above a threshold or the median, or those in a list, as 1."""
    if rule == [MEDIAN] and MEDIAN not in column.counts:
        require_numbers(column, "to be split at its median")
        values, mass = _distribution(column.numbers(), weights)
        lower = np.searchsorted(mass.cumsum(), mass.sum() / 2)  # but something must lie above it
        rule = float(values[min(lower, max(len(values) - 2, 0))]) if len(values) else 0
    if not isinstance(rule, Real):
        return _listed(column, rule)
    if not math.isfinite(rule):
        raise ValueError(f"the threshold for column {column.name!r} must be finite")
    require_numbers(column, "to be split at a threshold")
    codes = column.coded({key: float(key) > float(rule) for key in column.counts})
    return Variable(column.name, threshold_levels(float(rule)), codes, measured=ratings_of(column))


def ratings_of(column: Column) -> Floats | None:
    """Return the rows' numbers in little memory, if they are the points of a scale."""
    rated = len(column.counts) > 2 and is_rating(column.counts)
    return column.numbers(dtype=np.float16) if rated else None


def is_measurement(column: Column, threshold: Any) -> bool:
    """Tell whether the whole table's threshold applies: not to text, nor to a binary column."""
    keys = set(column.counts)
    if keys <= {0.0, 1.0} or keys == {-1.0, 1.0} or all(isinstance(key, str) for key in keys):
        return False
    if len(keys) > 2 or not isinstance(threshold, Real):
        return len(keys) > 2
    numbers = sorted(key for key in keys if isinstance(key, float))
    between = len(numbers) == 2 and numbers[0] <= float(threshold) < numbers[1]  # so no change
    return (between or len(keys) == 1) and column.labelled() is column


def _listed(column: Column, ones: Collection[object]) -> Variable:
    high = column.named(ones)
    present = {key: column.labels.get(key, column.spelling({key})) for key in column.counts}
    if not high & set(present):
        cause = f"never holds {listing(ones)}"
        message = f"column {column.name!r} {cause}, only {listing(present.values())}"
        raise ColumnError(message, cause, column.name)
    sides = ([v for key, v in present.items() if (key in high) == side] for side in (0, 1))
    return variable_of(column, tuple(map(group_level, sides)), {k: k in high for k in present})


def _distribution(numbers: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """Return the different numbers that have weight, in order, and their weights."""
    used = ~np.isnan(numbers) & (True if weights is None else weights > 0)
    values, which = np.unique(numbers[used], return_inverse=True)
    return values, np.bincount(which, None if weights is None else weights[used]).astype(float)


def column_of(variable: Variable) -> Column:
    """Return a variable as the column that it was, with its values from low to high."""
    name, levels = variable.name, variable.levels
    if not variable.continuous:
        codes = variable.codes % (len(levels) + 1)
        return Column(name, [*levels, None], codes, ordered=True, known=levels)
    if variable.measured is None:
        raise ValueError(
            f"column {name!r} was cut into levels at other values, and its measurements are no "
            "longer known; pass the rows as they stand in the file"
        )
    values, which = np.unique(variable.measured, return_inverse=True)
    return Column(name, values.tolist(), which)


def cells_of(column: Column) -> Any:
    """Return a column that is no variable: as numbers, or as categories in any order they have."""
    column = column.labelled()
    if all(isinstance(key, float) and not _EXACT <= abs(key) < np.inf for key in column.counts):
        numbers = column.numbers()
        whole = np.isfinite(numbers).all() and not (numbers % 1).any()
        return numbers.astype(np.int64) if whole else numbers
    worded = column.words and len(column.values) <= MOST_LEVELS
    if worded and (levels := levels_of(column)):
        texts = [None if level is None else str(level) for level in levels]
        cells = pd.Categorical([*texts, None], list(filter(None, texts)), ordered=True)
        return cells[variable_of(column, levels).codes].remove_unused_categories()
    return pd.Categorical(column.texts())[column.codes]
