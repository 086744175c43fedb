"""What the values of one column mean: which are missing, which become 0 and which 1."""

import math
import numbers
import re
import reprlib
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mnlearn.common.types import Floats, Indices, Spins
from mnlearn.data.binary import Levels
from mnlearn.data.variables import Variable, spins_of
from mnlearn.data.wordings import (
    ERROR_CELL,
    MISSING,
    MISSING_OR_LOW,
    MOST_POINTS,
    OPPOSITES,
    Key,
    code_of,
    is_code,
    is_low,
    is_no_answer,
    lower_of,
    may_start_at_none,
    scale_order,
    starts_at_none,
)

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")
_TIDY = re.compile(r"(-?\d+(?:\.\d+)?)|[A-Za-z][\w.-]*", re.ASCII)  # as most cells are
_ACCOUNTING = re.compile(r"^(?:\((\d[\d.,]*)\)|(\d[\d.,]*)-)$")  # (1) and 1- are −1
_AMOUNT = re.compile(r"-?[$£] ?\d[\d,]*(\.\d+)?|-?\d+([.,]\d+)? ?%")
_WITH_SHARE = re.compile(r"\d+ ?\(\d+([.,]\d+)? ?%\)")  # a count, as in 15 (50%)
_GROUPED = re.compile(r"-?[1-9]\d{0,2}([,. '’])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")
_TOP_CODED = re.compile(r"(\d+)(?: ?\+| (?:or|and) (?:more|older|over|above))|(?:>=|≥) ?(\d+)")
_THRESHOLD = re.compile(r"<= (-?[\d.]+(?:e[+-]\d+)?) > \1")
_SHORT = reprlib.Repr()
_SHORT.maxstring = 60


def key_of(value: object) -> Key | None:
    """Return what `value` says once case, spaces and type are set aside; None if missing."""
    if type(value) is float:
        return value if value == value else None
    if type(value) is str and (tidy := _TIDY.fullmatch(value)):
        return float(value) if tidy[1] else None if (text := value.lower()) in MISSING else text
    if isinstance(value, str | bytes):
        return _key_of_text(_text(value))
    if pd.isna(value) is True:
        return None
    return float(value) if isinstance(value, numbers.Real | np.bool_) else key_of(str(value))


@lru_cache(maxsize=1024)
def _key_of_text(value: str) -> Key | None:
    text = " ".join(unicodedata.normalize("NFKC", value).casefold().split())
    text = _ACCOUNTING.sub(r"-\1\2", text.strip("'\" \u200b\ufeff\ufe0f").replace("−", "-"))
    if _NUMBER.fullmatch(text):
        return float(text.replace(",", "."))
    return None if text in MISSING or ERROR_CELL.fullmatch(text) else text


def plain(number: float) -> float:
    """Return a whole number as an int."""
    return int(number) if number.is_integer() else number


def unquoted(name: str) -> str:
    """Write a name's accents in one way, less the quote that keeps it from being a formula."""
    return re.sub(r"^'(?= ?[=+@-])", "", unicodedata.normalize("NFC", name))


def tidy_name(name: object) -> str:
    """Return a name as it reads after a round trip through a CSV file."""
    return " ".join(unquoted(" ".join(str(name).split())).split())


def opposites_of(keys: Collection[Key]) -> tuple[set[Key], set[Key]] | None:
    """Return the first pair of `OPPOSITES` that covers `keys`."""
    return next((pair for pair in OPPOSITES if (pair[0] | pair[1]).issuperset(keys)), None)


def listing(items: Iterable[object], most: int = 6, quote: bool = True) -> str:
    """Name the first few `items`, for a message."""
    shown = list(map(repr if quote else str, items))
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


@dataclass(frozen=True, eq=False)
class Column:
    """A column of any type, stored as its different values and each row's index into them.

    `place` says where a row is, in the words of its source ("line 43"). `ordered` means that
    the values run from low to high, as in an ordered categorical. `known` holds the levels that
    the column had in earlier data, and `labels` what SPSS or Stata calls its codes.
    `typed` is what `read_table` made of it, if its values are still the codes that it got there.
    """

    name: Hashable
    values: Sequence[Any]
    codes: NDArray[np.integer]
    place: Callable[[int], str] = "row {}".format
    ordered: bool = False
    known: Levels = (None, None)
    labels: Mapping[Any, str] = field(default_factory=dict)
    typed: Variable | None = None

    @classmethod
    def of(cls, name: Hashable, cells: Any, place: Callable[[int], str]) -> "Column":
        """Compress a 1-D array or a Series."""
        ordered = getattr(cells.dtype, "ordered", False) is True
        if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biuf":
            cells = np.asarray(cells)  # which is factorised faster than a Series
        try:
            codes, found = (
                (pd.Categorical(cells).codes, cells.dtype.categories)
                if ordered
                else pd.factorize(cells)
            )
        except (TypeError, NotImplementedError):
            raise ValueError(f"column {name!r} holds lists or other compound values") from None
        values = found.tolist()
        if codes.min(initial=0) < 0:
            codes, values = np.where(codes < 0, len(values), codes.astype(np.intp)), [*values, None]
        return cls(name, values, codes.astype(np.min_scalar_type(len(values))), place, ordered)

    def take(self, rows: Indices) -> "Column":
        """Return these rows, which keep their places."""
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        values, place = [self.values[code] for code in used.tolist()], self.place
        part = replace(self, values=values, codes=codes.astype(self.codes.dtype))
        typed = self.typed and self.typed.take(rows)
        return replace(part, place=lambda row: place(int(rows[row])), typed=typed)

    def labelled(self) -> "Column":
        """Put labels in place of codes, if all have one. Codes order labels that do not tell."""
        if not self.labels or not self.counts.keys() <= self.labels.keys():
            return self
        order = sorted(range(len(self.keys)), key=lambda i: _rank(self.keys[i] or 0.0))
        values = [self.labels.get(self.keys[i], self.values[i]) for i in order]
        codes = np.argsort(order).astype(self.codes.dtype)[self.codes]
        named = replace(self, values=values, codes=codes, labels={})
        keys = named.counts
        arbitrary = len(keys) == 2 and is_arbitrary(*keys)
        return replace(named, ordered=len(self.counts) > 2 or arbitrary)

    @cached_property
    def keys(self) -> list[Key | None]:
        """The key of each of `values`."""
        keys = _as_amounts(self.values, [key_of(value) for value in self.values])
        if MISSING_OR_LOW.isdisjoint(keys):
            return keys
        others = {*keys, *map(key_of, self.known)} - MISSING_OR_LOW - {None}
        if len(others) == 1 and not others & OPPOSITES[0][0] and str in map(type, others):
            return keys
        gaps = MISSING_OR_LOW
        if "none" in keys:
            declared = self.ordered or "none" in map(key_of, self.known)
            labels = [key for key in others if key is not None]
            fresh = self.known == (None, None)
            kept = declared or starts_at_none(labels) or (fresh and may_start_at_none(labels))
            gaps = gaps - {"none"} if kept else gaps
        return [None if key in gaps else key for key in keys]

    @cached_property
    def frequencies(self) -> Indices:
        """How often each of `values` occurs."""
        return np.bincount(self.codes, minlength=len(self.values))

    @cached_property
    def counts(self) -> Counter[Key]:
        """How often each key occurs."""
        counts: dict[Key, int] = {}
        for key, count in zip(self.keys, self.frequencies.tolist(), strict=True):
            if key is not None and count:
                counts[key] = counts.get(key, 0) + count
        return Counter(counts)

    @cached_property
    def words(self) -> list[str]:
        """The keys in use that are no numbers."""
        return [key for key in self.counts if type(key) is str]

    @cached_property
    def points(self) -> dict[float, Key]:
        """The keys in use by their finite numbers, rising; "99 - other" has one too."""
        found: dict[Any, Key] = {key: key for key in self.counts if type(key) is float}
        found |= {code: word for word in self.words if (code := code_of(word)) is not None}
        return {number: found[number] for number in sorted(filter(math.isfinite, found))}

    def numbers(self, most: int | None = None) -> Floats:
        """Return the number in each row, or in the first `most`; NaN for anything else."""
        numbers = [key if isinstance(key, float) else np.nan for key in self.keys]
        return np.array(numbers).take(self.codes[:most])

    @cached_property
    def _commonest(self) -> dict[Key | None, Any]:
        counts = self.frequencies.tolist()
        rising = sorted(range(len(counts) - 1, -1, -1), key=counts.__getitem__)
        return {self.keys[i]: self.values[i] for i in rising}

    def texts(self) -> list[str | None]:
        """Return each of `values` as text, with one spelling for each label; None for a gap."""
        cells = zip(self.keys, self.values, strict=True)
        own = (self._commonest[key] if isinstance(key, str) else value for key, value in cells)
        return [None if key is None else _text(v) for key, v in zip(self.keys, own, strict=True)]

    def spelling(self, keys: Collection[Key]) -> object:
        """Return how the fullest of `keys` is mostly written; None if it has none of them."""
        found = [key for key in keys if key in self._commonest]
        if not found:
            return None
        key = max(found, key=lambda key: (len(str(key)), self.counts[key], str(key)))
        if isinstance(value := self._commonest[key], bool):
            return value
        return plain(float(key)) if isinstance(key, float) else _text(value)

    @cached_property
    def empty(self) -> int:
        """How many cells hold nothing, not even a mark for a missing value."""
        cells = zip(self.values, self.keys, self.frequencies.tolist(), strict=True)
        return sum(count for value, key, count in cells if key is None and _is_empty(value))

    def filled(self, blank: object) -> "Column":
        """Give the empty cells the value `blank`."""
        if not self.empty:
            return self
        values = [blank if _is_empty(value) else value for value in self.values]
        return replace(
            self, values=values, ordered=self.ordered and key_of(blank) is None, typed=None
        )

    def named(self, values: Iterable[object]) -> set[Key | None]:
        """Return the keys of these values, and of the codes that have them as labels."""
        keys = set(map(key_of, values))
        return keys | {code for code, label in self.labels.items() if key_of(label) in keys}

    def with_valid(self, keys: Iterable[Key | None]) -> "Column":
        """Take "None" for a value, if it is among the `keys` that the user has named."""
        return replace(self, known=(*self.known, "none")) if "none" in keys else self

    def without(self, gaps: Collection[Key | None]) -> "Column":
        """Mark as missing the values with these keys, or with these labels."""
        if not (gone := self.named(gaps) - {None}):
            return self
        cells = zip(self.keys, self.values, strict=True)
        values = ["missing" if key in gone else value for key, value in cells]
        return replace(self, values=values, typed=None if gone & {*self.counts} else self.typed)

    def first(self, keys: Collection[Key]) -> str:
        """Say which of `keys` comes first, and where: "line 43 holds 11"."""
        row = int(np.array([key in keys for key in self.keys])[self.codes].argmax())
        key = self.keys[self.codes[row]]
        assert key is not None
        return f"{self.place(row)} holds {_SHORT.repr(self.spelling({key}))}"

    def coded(self, positions: Mapping[Any, Any]) -> Spins:
        """Return each row's position by its key, and -1 where it has none."""
        return np.array([positions.get(key, -1) for key in self.keys], np.int8).take(self.codes)

    def spins(self, high: Collection[Key]) -> Spins:
        """Return +1 for the keys in `high`, -1 for the others and 0 where the value is missing."""
        return spins_of(self.coded({key: key in high for key in self.counts}))


def _as_amounts(values: Sequence[Any], keys: list[Key | None]) -> list[Key | None]:
    """Read prices, percentages, an age of 90+ and 1,234.5 as numbers.

    The last shows what 1,234 means here.
    """
    words = [key for key in keys if type(key) is str]
    if words and all(word.endswith("%") and _AMOUNT.fullmatch(word) for word in words):
        shares = [key for key in keys if type(key) is float and key % 1]
        if shares and max(shares) < 1:  # a workbook stores 49 % as 0.49, unless it is text
            return [_share(key) if type(key) is str else key for key in keys]
    if len(words) == 1 and len(keys) > MOST_POINTS and (top := _TOP_CODED.fullmatch(words[0])):
        highest = float(top[1] or top[2])
        if not any(type(key) is float and key > highest and not is_code(key) for key in keys):
            return [highest if type(key) is str else key for key in keys]
    if words and all(map(_GROUPED.fullmatch, words)):
        mark = r"\s|" + re.escape(words[0].lstrip("-0123456789")[0])
    elif len(words) > 2 and all(map(_AMOUNT.fullmatch, words)):
        mark = r"[$£%\s]|,(?!.*%)"
    elif words and all(map(_WITH_SHARE.fullmatch, words)):
        mark = r"\(.*"
    else:
        return keys
    return [
        key and key_of(re.sub(mark, "", v) if type(v) is str else v)
        for v, key in zip(values, keys, strict=True)
    ]


def _share(percentage: str) -> float:
    return float(percentage.strip("% ").replace(",", ".") + "e-2")


def _text(value: object) -> str:
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip()


def _is_empty(value: object) -> bool:
    return not value.strip() if isinstance(value, str) else key_of(value) is None


def is_binary(column: Column) -> bool:
    """Tell whether the column has at most two values, synonyms counted as one."""
    keys = column.counts
    if math.inf in keys or -math.inf in keys:
        return False
    return len(keys) <= 2 or opposites_of(keys) is not None


def levels_of(column: Column) -> Levels | None:
    """Return a column's values from low to high; None if more than two are in no known order.

    Yes beats no. Otherwise a declared order holds, with its unused levels, or else what the values
    mean. Of two labels that do not tell, the later in the alphabet is the higher.
    """
    keys = list(column.counts)
    if column.ordered:
        listed = (key for key in dict.fromkeys(column.keys) if key is not None)
        declared = [key for key in listed if key in column.counts or not is_no_answer(key)]
        keys = keys if is_binary(column) and len(declared) != 2 else declared
    if pair := opposites_of(keys):
        return column.spelling(pair[0]), column.spelling(pair[1])
    if len(keys) == 1:
        return (column.spelling(keys), None) if is_low(keys[0]) else (None, column.spelling(keys))
    order = keys if column.ordered else _by_meaning(keys)
    order = order or (sorted(keys, key=_rank) if len(keys) == 2 else None)
    return None if order is None else tuple(column.spelling({key}) for key in order)


def choose_levels(columns: Sequence[Column]) -> list[Levels]:
    """Return the levels of binary columns.

    A constant column follows the table's commonest coding that has its value, so that a column
    of ones is low among columns of 1 and 2.
    """
    own = [levels_of(column) or () for column in columns]
    complete = Counter(pair for pair in own if None not in pair)
    side = {key_of(value): pair for pair, _ in complete.most_common()[::-1] for value in pair}
    return [
        side.get(next(iter(column.counts)), pair) if len(column.counts) == 1 else pair
        for column, pair in zip(columns, own, strict=True)
    ]


def positions(column: Column, levels: Levels) -> dict[Key, int] | None:
    """Return the code of each of the column's keys under `levels`; None if it has other values."""
    if len(levels) == 2:
        high = high_keys(column, levels)
        return None if high is None else {key: int(key in high) for key in column.counts}
    known = {key: code for code, key in enumerate(map(key_of, levels)) if key is not None}
    return known if column.counts.keys() <= known.keys() else None


def is_arbitrary(a: Key, b: Key) -> bool:
    """Tell whether nothing in two values says which of them is the higher."""
    return not opposites_of([a, b]) and not _by_meaning([a, b])


def high_keys(column: Column, levels: Levels) -> set[Key] | None:
    """Return the column's keys that are high under `levels`; None if it has other values."""
    low, high = (set() if key is None else {key} for key in map(key_of, levels))
    keys = set(column.counts)
    if is_rule(levels) and (found := _high_by_rule(keys, levels)) is not None:
        return found
    pair = opposites_of(keys | low | high)
    if pair and low <= pair[0] and high <= pair[1]:
        return keys & pair[1]
    new = keys - low - high
    if len(new) > (not low) + (not high):
        return None
    return keys & high if high else set(sorted(new, key=_rank)[-1:])


def threshold_levels(threshold: float) -> Levels:
    """Name the two sides of a threshold, so that `high_keys` can apply it again."""
    return f"<= {threshold:.15g}", f"> {threshold:.15g}"


def group_level(labels: Sequence[object]) -> object:
    """Name the values on one side of a split, so that `high_keys` can find them again."""
    if len(labels) > 1:
        return " or ".join(map(str, labels)) if len(labels) <= 6 else f"{len(labels)} other values"
    return labels[0] if labels else None


def is_threshold(levels: Levels) -> bool:
    """Tell whether the levels are the two sides of a threshold."""
    return bool(_THRESHOLD.fullmatch("{} {}".format(*levels)))


def is_rule(levels: Levels) -> bool:
    """Tell whether the levels may stand for a threshold, or for groups of values."""
    text = "{} {}".format(*levels)
    return is_threshold(levels) or " or " in text or " other values" in text


def says_no(levels: Levels) -> bool:
    """Tell whether the low value means absent, as 0 and "never" do, but not the 1 of 1/2."""
    low, high = map(key_of, levels)
    if isinstance(low, float) or low is None or high is None:
        return (low in (0, -1) and high in (1, None)) or (low == 0 and isinstance(high, str))
    return not is_rule(levels) and lower_of(low, high) == low


def _high_by_rule(keys: set[Key], levels: Levels) -> set[Key] | None:
    """Return the keys on the high side of a rule; None if it does not cover them."""
    if found := _THRESHOLD.fullmatch("{} {}".format(*levels)):
        numeric = all(isinstance(key, float) for key in keys)
        return {key for key in keys if float(key) > float(found[1])} if numeric else None
    if keys <= set(map(key_of, levels)):
        return None
    low, high = ({key_of(part) for part in str(level).split(" or ")} for level in levels)
    if str(levels[0]).endswith(" other values"):
        return keys & high
    return keys & high if keys <= low | high else None


def _by_meaning(keys: list[Key]) -> list[Key] | None:
    if len(keys) == 2 and (low := lower_of(*keys)) is not None:
        return sorted(keys, key=lambda key: key != low)
    return scale_order(keys) if str in map(type, keys) else sorted(keys)


def _rank(key: Key) -> tuple[int, Key]:
    """Sort numbers first, then denials ("no pain", "never", "none"), then other labels."""
    return (0, key) if isinstance(key, float) else (1 if is_low(key) else 2, key)
