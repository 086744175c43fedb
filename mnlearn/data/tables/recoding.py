"""What is done to single columns on their way in: gaps, thresholds, identifiers and weights."""

import math
import re
import shlex
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from mnlearn.common.types import Floats, Spins
from mnlearn.data.binary import Levels
from mnlearn.data.guesses import odd_values
from mnlearn.data.levels import (
    Column,
    describe_excess,
    group_level,
    is_binary,
    key_of,
    listing,
    strays,
    threshold_levels,
)
from mnlearn.data.tables.options import TableOptions, as_list, find_columns
from mnlearn.data.wordings import Key

Coded = tuple[Spins, Levels]  # a column's spins, and what they stand for

MEDIAN = "median"

_FEW = 10  # so few rows or values may all differ by chance, as on a rating scale
_DISTINCT_SHARE = 0.9  # of the rows, in a column of labels: a few may repeat or be missing
_STRAY_SHARE = 0.1  # of the rows: rarer extra values are typos or missing-value codes
_EXACT = 2**53  # longer serial numbers would merge as floats
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|nr|no|index|row|case|subject|participant|respondent)\W*$|^id[\W_])"
    r"|[a-z]I[Dd]$|^Unnamed: 0$|^#$"
)
_GROUPED_DIGITS = re.compile(r"[1-9]\d{0,2},\d{3}")


def apply_codes(column: Column, options: TableOptions) -> Column:
    """Mark the user's missing-value codes, and give empty cells the value `options.blank`."""
    if not options.gaps and options.blank is None:
        return column

    def recode(value: Any) -> Any:
        if is_empty(value) and options.blank is not None:
            return options.blank
        if (key := key_of(value)) is None:
            return value
        return "NA" if {key, key_of(column.labels.get(key)) or key} & options.gaps else value

    return replace(column, values=[recode(value) for value in column.values])


def is_empty(value: Any) -> bool:
    """Tell whether a cell holds nothing, not even a mark for a missing value."""
    return not value.strip() if isinstance(value, str) else key_of(value) is None


def is_id_name(name: Hashable) -> bool:
    """Tell whether a column is called something like "id" or "subject"."""
    return bool(_ID_NAME.search(str(name)))


def is_identifier(column: Column, header: Hashable, first: bool, thresholded: bool) -> bool:
    """Tell whether the column labels the rows: serial numbers, codes, names or time stamps.

    Less evidence will do for the `first` column, unless the table is `thresholded`: full of
    numbers that the user wants binarised.
    """
    different, rows = len(column.counts), len(column.codes)
    if is_binary(column) or different <= 2 or (different < rows and different <= _FEW):
        return False
    numbers = [key for key in column.counts if isinstance(key, float)]
    if not all(number.is_integer() for number in numbers):
        return False
    if is_id_name(header):
        return True
    if different < _DISTINCT_SHARE * rows:
        return False
    if len(numbers) < different / 2:
        return first or rows > _FEW
    serial = numbers == sorted(numbers) or max(numbers) - min(numbers) < rows
    if rows <= _FEW:
        return serial and first and header == "" and not thresholded
    return serial or (first and not thresholded)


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


def split(column: Column, rule: Any, weights: Floats | None = None) -> Coded:
    """Code the values above a threshold, or the values listed, as +1; and name the two sides."""
    if _is_median(rule) and MEDIAN not in column.counts:
        _require_numbers(column, "to be split at its median")
        rule = _median(column, weights)
    if isinstance(rule, Real):
        if not math.isfinite(rule):
            raise ValueError(f"the threshold for column {column.name!r} must be finite")
        _require_numbers(column, "to be split at a threshold")
        above = {key for key in column.counts if float(key) > float(rule)}
        return column.spins(above), threshold_levels(float(rule))
    high = {key_of(label) for label in as_list(rule)}
    high |= {code for code, label in column.labels.items() if key_of(label) in high}
    present = {key: column.labels.get(key, column.spelling({key})) for key in column.counts}
    if not high & set(present):
        raise ValueError(
            f"column {column.name!r} never holds {listing(as_list(rule))}, "
            f"only {listing(present.values())}"
        )
    low, top = ([v for key, v in present.items() if (key in high) == side] for side in (0, 1))
    return column.spins([key for key in present if key in high]), (
        group_level(low),
        group_level(top),
    )


def plain_values(column: Column, options: TableOptions, rule: Any) -> Any:
    """Return a column that is no variable: as numbers, or else as a categorical of its labels.

    The options meant for the variables reach it only where they make sense: a `rule` that names
    it, `blank` if it holds ticks, and missing codes that lie outside its run of numbers.
    """
    counts = column.counts
    usual = counts.keys() - options.gaps
    inside = {k for k in options.gaps if isinstance(k, float) and {k - 1, k + 1} <= usual}
    blank = options.blank if len(usual) == 1 else None
    column = apply_codes(column, replace(options, missing=options.gaps - inside, blank=blank))
    if rule is not None:
        spins, levels = split(column, rule)
        sides = [str(level) for level in levels]
        return pd.Categorical.from_codes(np.array([-1, 1, 0])[spins], sides, ordered=True)
    column = column.labelled()
    if all(isinstance(key, float) and abs(key) < _EXACT for key in column.counts):
        numbers = np.array(column.keys, dtype=float)[column.codes]
        return numbers.astype(np.int64) if (numbers % 1 == 0).all() else numbers
    spellings: dict[object, str] = {}
    labels = [
        None if key is None else spellings.setdefault(text if isinstance(key, float) else key, text)
        for key, text in zip(column.keys, (str(v).strip() for v in column.values), strict=True)
    ]
    order = list(spellings.values()) if column.ordered else None
    return pd.Categorical(labels, order, ordered=column.ordered)[column.codes]


def read_weights(column: Column) -> Floats:
    """Return a column of row weights as numbers."""
    _require_numbers(column, "to give weights")
    weights = np.array([np.nan if key is None else key for key in column.keys])[column.codes]
    valid = np.isfinite(weights) & (weights >= 0)
    if not valid.all():
        row = int(valid.argmin())
        raise ValueError(
            f"weights must be numbers from 0 up, but in column {column.name!r} "
            f"{column.place(row)} holds {column.values[column.codes[row]]!r}"
        )
    return weights


def explain_not_binary(columns: list[Column]) -> str:
    """Say what is wrong with the first of these columns, and which options put it right."""
    column, *others = columns
    name, odd = str(column.name), strays(column)
    rare = len(odd) <= 2 and sum(column.counts[k] for k in odd) <= _STRAY_SHARE * len(column.codes)
    codes = [key for _, key in odd_values(column)]
    if codes and len(column.counts) - len(codes) <= 2:
        code = shlex.quote(",".join(str(column.spelling({key})) for key in codes))
        advice = f"Name the codes of missing values with --missing={code}"
    elif rare:
        code = shlex.quote(str(column.spelling(odd)))
        advice = f"Correct it, or if it marks a missing value use --missing={code}"
    else:
        keys = sorted(column.counts, key=lambda key: (isinstance(key, str), key))
        rule = shlex.quote(f"{name}={column.spelling({keys[(len(keys) - 1) // 2]})}")
        effect = "that label" if isinstance(keys[0], str) else "values above it"
        advice = (
            f"Binarise it with --binarize {rule} (1 for {effect}), name codes for missing values "
            "with --missing"
        )
    also = f". Not binary either: {listing(other.name for other in others)}" if others else ""
    advice += f", or drop the column with --drop {shlex.quote(name)}"
    named = [key for key in column.counts if key in column.labels]
    if labels := [f"{column.spelling({key})} is {column.labels[key]!r}" for key in named]:
        advice = f"In the file, {listing(labels, quote=False)}. {advice}"
    return f"{describe_excess(column)}. {advice}{also}"


def _require_numbers(column: Column, purpose: str) -> None:
    if words := {key for key in column.counts if isinstance(key, str)}:
        raise ValueError(
            f"column {column.name!r} needs numbers {purpose}, but {column.first(words)}"
        )
    commas = [value.strip() for value in column.values if isinstance(value, str) and "," in value]
    if commas and all(map(_GROUPED_DIGITS.fullmatch, commas)):
        raise ValueError(
            f"in column {column.name!r} a comma may mark decimals or thousands: "
            f"{column.first({float(commas[0].replace(',', '.'))})}, written {commas[0]!r}; "
            "use a decimal point and no thousands separator"
        )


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
