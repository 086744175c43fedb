"""Columns made binary as the user says: at a threshold, at the median, or by listed values."""

import math
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from mnlearn.common.types import Floats
from mnlearn.data.kinds import check_thousands, two_valued
from mnlearn.data.levels import Column, group_level, listing, threshold_levels
from mnlearn.data.tables.options import as_list, find_columns
from mnlearn.data.variables import Variable
from mnlearn.data.wordings import Key

MEDIAN = "median"


def binarize_rules(binarize: Any, names: Sequence[Hashable]) -> tuple[dict[int, Any], Any]:
    """Return the rules for single columns, by position, and the threshold for the rest, if any."""
    if binarize is None or isinstance(binarize, Real) or _is_median(binarize):
        return {}, binarize
    if not isinstance(binarize, Mapping):
        raise ValueError(f"binarize must be a number, 'median' or a dict, not {binarize!r}")
    rules = {
        j: rule for key, rule in binarize.items() for j in find_columns(key, names, "to binarise")
    }
    return rules, binarize.get(None)


def is_measurement(column: Column, threshold: Any) -> bool:
    """Tell whether the whole table's threshold applies: not to text, nor to a binary column."""
    keys = set(column.counts)
    if keys <= {0.0, 1.0} or keys == {-1.0, 1.0} or all(isinstance(key, str) for key in keys):
        return False
    if len(keys) > 2 or _is_median(threshold):
        return len(keys) > 2
    numbers = sorted(key for key in keys if isinstance(key, float))
    between = len(numbers) == 2 and numbers[0] <= threshold < numbers[1]  # it comes to the same
    return (between or len(keys) == 1) and column.labelled() is column


def split(column: Column, rule: Any, weights: Floats | None = None) -> Variable:
    """Code the values above a threshold, or the values listed, as 1; and name the two sides."""
    if _is_median(rule) and MEDIAN not in column.counts:
        require_numbers(column, "to be split at its median")
        rule = _median(column, weights)
    if isinstance(rule, Real):
        if not math.isfinite(rule):
            raise ValueError(f"the threshold for column {column.name!r} must be finite")
        require_numbers(column, "to be split at a threshold")
        above = {key for key in column.counts if float(key) > float(rule)}
        return two_valued(column, threshold_levels(float(rule)), above)
    high = column.named(as_list(rule))
    present = {key: column.labels.get(key, column.spelling({key})) for key in column.counts}
    if not high & set(present):
        raise ValueError(
            f"column {column.name!r} never holds {listing(as_list(rule))}, "
            f"only {listing(present.values())}"
        )
    low, top = ([v for key, v in present.items() if (key in high) == side] for side in (0, 1))
    return replace(two_valued(column, (group_level(low), group_level(top)), high), stated=True)


def require_numbers(column: Column, purpose: str) -> None:
    """Refuse words, and commas that may mark decimals or thousands."""
    if words := {key for key in column.counts if isinstance(key, str)}:
        raise ValueError(
            f"column {column.name!r} needs numbers {purpose}, but {column.first(words)}"
        )
    check_thousands(column, sizes_matter=True)


def _is_median(rule: Any) -> bool:
    return isinstance(rule, str) and rule == MEDIAN


def _median(column: Column, weights: Floats | None) -> float:
    """Return the lower median, or the value below it where nothing lies above."""
    mass: Counter[Key | None] = Counter()
    for key, weight in zip(column.keys, np.bincount(column.codes, weights), strict=False):
        mass[key] += weight
    values = sorted(key for key in +mass if isinstance(key, float))
    if not values:
        return 0.0
    below = np.cumsum([mass[value] for value in values])
    return values[min(int(np.searchsorted(below, below[-1] / 2)), max(len(values) - 2, 0))]
