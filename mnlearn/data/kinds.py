"""What kind a column is by its own values and name, and which levels it then has."""

import re
from collections.abc import Collection, Hashable, Sequence
from typing import Any

import numpy as np
from scipy.special import ndtr

from mnlearn.common.types import Floats
from mnlearn.data.binary import MOST_LEVELS, Levels
from mnlearn.data.levels import (
    Column,
    choose_levels,
    high_keys,
    is_binary,
    key_of,
    listing,
    opposites_of,
    threshold_levels,
)
from mnlearn.data.variables import Kind, Variable, cut
from mnlearn.data.wordings import Key, is_no_answer, scale_order

MOST_POINTS = 13  # of an ordered scale; a column with more numbers is cut into as many levels

# The shares of the rows below each cut: levels are 0.4 wide in normal scores, and 1.4 % in a tail.
_SHARES = ndtr(0.4 * (np.arange(MOST_POINTS - 1) - (MOST_POINTS - 2) / 2))
_FEW = 10  # so few rows or values may all differ by chance, as on a rating scale
_DISTINCT_SHARE = 0.9  # of the rows, in a column of labels: a few may repeat or be missing
_EXACT = 2**53  # longer serial numbers would merge as floats
_GROUPED_DIGITS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(\d{{4}}([-/.])\d\d?\2\d\d?|\d{{4}}-[01]\d|\d\d?([-/.])\d\d?\3\d\d(\d\d)?"
    rf"|(\d\d?[-/. ]?{_MONTH}|{_MONTH} \d\d?,)[-/. ]?\d\d(\d\d)?)([ t,:].*)?"
)
_PACKED_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\d{4}|\d{6})?\.0")
_DATE_NAME = re.compile(r"(?i:(^|[\W_])(date|datetime|timestamp|dob)($|[\W_]))|[a-z]Date$")
# These names mark an identifier even if it has few values, as in a diary study of six people.
_PERSON_NAME = re.compile(
    r"(?i)id|(person|subject|participant|patient|respondent)[\W_]?id|participant"
)
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|nr|no|row|case|subject|participant|respondent)\W*$|^id[\W_])"
    r"|(?i:^(row[\W_]?)?index$|^(zip|post|postal)[\W_]?code$|^zip$)|[a-z]I[Dd]$|^Unnamed: 0$|^#$"
)
_REMARK_NAME = re.compile(
    r"(?i)(^|[\W_])(remar(k|que)s?|comments?|notes?|specify|(an|be|op)merk[iu]ng(en)?"
    r"|[ck]omm?enta(ire|r|rio)[es]?|observaciones)\b|_TEXT$"
)


def is_numeric(column: Column) -> bool:
    """Tell whether the column holds nothing but finite numbers."""
    return all(isinstance(key, float) and abs(key) < np.inf for key in column.counts)


def has_order(column: Column) -> bool:
    """Tell whether the values are numbers, a known scale, or in a declared order."""
    return column.ordered or is_numeric(column) or scale_order(column.counts) is not None


def check_thousands(column: Column, sizes_matter: bool = False) -> None:
    """Refuse numbers whose order depends on whether a mark groups digits, as 950 and 1.200 do."""
    texts = [value.strip() for value in column.values if isinstance(value, str)]
    marked = [text for text in texts if ("." in text or "," in text) and text[-1].isdigit()]
    if not marked or not all(map(_GROUPED_DIGITS.fullmatch, marked)):
        return
    plain = sum(text.isdecimal() and text != "0" for text in texts)
    padded = plain and any(text.endswith("0") for text in marked)
    if plain > 2 or padded or (sizes_matter and "," in marked[0]):
        raise ValueError(
            f"in column {column.name!r} it is unclear whether {marked[0]!r} has decimals or "
            "thousands; save the file with a decimal point and no thousands separator"
        )


def variable_of(column: Column, kind: Kind | None = None) -> Variable:
    """Give each of a column's values a level, in their order unless it is of a `kind` of labels.

    Declared levels stay, even if no row has them.
    """
    column = column.labelled()
    if kind is None and is_binary(column):
        return two_valued(column, choose_levels([column])[0])
    counts, keys = column.counts, list[Any](column.keys)
    numeric = all(isinstance(key, float) and not (kind and abs(key) >= _EXACT) for key in counts)
    spelled: dict[Any, object] = {}
    for k, (key, value) in enumerate(zip(column.keys, column.values, strict=True)):
        if key in counts or (column.ordered and key is not None and not is_no_answer(key)):
            number = isinstance(key, float) and (numeric or not kind)
            level = _plain(key) if number else str(value).strip()
            keys[k] = key if number or isinstance(key, str) else level
            spelled.setdefault(keys[k], level)
    order: list[Any] | None = list(spelled)
    if not column.ordered:
        order = sorted(spelled) if numeric else None if kind else scale_order(spelled)
    if numeric and not column.ordered and len(spelled) > MOST_POINTS:
        kind = kind or Kind.CONTINUOUS
    position = {key: k for k, key in enumerate(order or spelled)}
    codes = np.array([position.get(key, -1) for key in keys], np.min_scalar_type(-len(keys) - 1))
    kind = kind or (Kind.ORDERED if order else Kind.LABEL)
    return Variable(column.name, kind, tuple(map(spelled.get, position)), codes[column.codes])


def graded(column: Column, weights: Floats | None = None) -> Variable:
    """Make a node of a column that `has_order`. Many numbers are cut by their mid-ranks."""
    if column.ordered or not is_numeric(column):
        return _within_limit(variable_of(column))
    name, numbers = column.name, column.numbers()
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


def in_order(column: Column, levels: Sequence[object]) -> Variable:
    """Type a column in the order that the user states, by values or by their labels."""
    coded = {key_of(label): code for code, label in column.labels.items()}
    keys = [coded.get(key_of(level), key_of(level)) for level in levels]
    if len(set(keys)) < max(2, len(keys)) or None in keys:
        raise ValueError(
            f"the order of column {column.name!r} must list two or more different values, from "
            f"low to high, not {listing(levels, 20)}"
        )
    if unlisted := column.counts.keys() - set(keys):
        raise ValueError(
            f"the order of column {column.name!r} lists {listing(levels, 20)}, but "
            f"{column.first(unlisted)}; add it, or name it with --missing"
        )
    position = {key: k for k, key in enumerate(keys)}
    codes = np.array([position.get(key, -1) for key in column.keys], np.int16)[column.codes]
    spelled = tuple(_plain(k) if isinstance(k := key_of(v), float) else v for v in levels)
    return _within_limit(Variable(column.name, Kind.ORDERED, spelled, codes, stated=True))


def two_valued(column: Column, levels: Levels, high: Collection[Key | None] = ()) -> Variable:
    """Return a column with 1 for the keys in `high`, or else for those of the higher level."""
    high = high or high_keys(column, levels) or ()
    codes = np.array([-1 if key is None else key in high for key in column.keys], np.int8)
    return Variable(column.name, Kind.BINARY, levels, codes[column.codes])


def is_id_name(name: Hashable) -> bool:
    """Tell whether a column is called something like "id" or "subject"."""
    return bool(_ID_NAME.search(str(name)))


def label_kind(column: Column, header: Hashable, first: bool, measured: bool) -> Kind | None:
    """Tell whether the column labels the rows, by dates, remarks, serial numbers or names.

    Less evidence will do for the `first` column, unless the table is full of `measured` numbers.
    """
    different, rows = len(column.counts), len(column.codes)
    if _are_remarks(column, str(header)):
        return Kind.REMARK
    if different <= 2 or is_binary(column):
        return None
    dated = different > MOST_POINTS and _DATE_NAME.search(str(header))
    texts = map(str, column.counts)
    if dated or all(_DATE.fullmatch(text) or _PACKED_DATE.fullmatch(text) for text in texts):
        return Kind.DATE
    numbers = [key for key in column.counts if isinstance(key, float)]
    if _PERSON_NAME.fullmatch(str(header)) and all(number.is_integer() for number in numbers):
        return Kind.IDENTIFIER
    if different <= min(_FEW, rows - 1) or not all(number.is_integer() for number in numbers):
        return None
    if is_id_name(header):
        found = True
    elif different < _DISTINCT_SHARE * rows:
        found = False
    elif len(numbers) < different / 2:
        found = first or rows > _FEW
    else:
        span, alike = max(numbers) - min(numbers), first and min(numbers) >= max(numbers) / 2
        serial = span < rows or (numbers == sorted(numbers) and (alike or span < _FEW * rows))
        serial |= min(numbers) >= max(numbers) / 10 >= 1e8  # as long as telephone numbers
        leads = first and not measured
        found = (serial or leads) if rows > _FEW else (serial and leads and header == "")
    return Kind.IDENTIFIER if found else None


def _are_remarks(column: Column, header: str) -> bool:
    """Tell text that is no known answer, by its name, or as it is sparse and does not recur."""
    counts = column.counts
    gappy = _FEW < len(column.codes) < 5 * column.empty and not is_id_name(header)
    sparse = gappy and len(counts) > 0.7 * counts.total()
    named = _REMARK_NAME.search(header)
    if not (named or sparse) or column.ordered or column.labels:
        return False
    if (len(counts) > 1 or not named) and (opposites_of(counts) or scale_order(counts)):
        return False
    texts = [key for key in counts if isinstance(key, str) and key not in header.casefold()]
    mark = len(counts) == 1 and not named and " " not in "".join(texts)
    return not counts or (2 * len(texts) > len(counts) and not mark)


def _within_limit(variable: Variable) -> Variable:
    if len(variable.levels) > MOST_LEVELS:
        raise ValueError(
            f"column {variable.name!r} has {len(variable.levels):,} levels, more than the limit of "
            f"{MOST_LEVELS}; give it as numbers, which are cut by rank"
        )
    return variable


def _plain(number: Any) -> object:
    return int(number) if number.is_integer() else number
