"""A column of cells, stored as its different values."""

import math
import reprlib
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mnlearn.common.types import Floats, Indices, Mask, Spins
from mnlearn.data.binary import Levels
from mnlearn.data.cells.amounts import as_amounts
from mnlearn.data.cells.keys import MISSING_OR_LOW, Key, code_of, key_of, plain, stripped
from mnlearn.data.cells.opposites import OPPOSITES, rank
from mnlearn.data.cells.scales import is_arbitrary, may_start_at_none, starts_at_none
from mnlearn.data.variables import Variable, spins_of

_SHORT = reprlib.Repr()
_SHORT.maxstring = 60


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
        order = sorted(range(len(self.keys)), key=lambda i: rank(self.keys[i] or 0.0))
        values = [self.labels.get(self.keys[i], self.values[i]) for i in order]
        codes = np.argsort(order).astype(self.codes.dtype)[self.codes]
        named = replace(self, values=values, codes=codes, labels={})
        keys = named.counts
        arbitrary = len(keys) == 2 and is_arbitrary(*keys)
        return replace(named, ordered=len(self.counts) > 2 or arbitrary)

    @cached_property
    def keys(self) -> list[Key | None]:
        """The key of each of `values`."""
        keys = as_amounts(self.values, [key_of(value) for value in self.values])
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

    def numbers(self, most: int | None = None, dtype: type = float) -> Floats:
        """Return the number in each row, or in the first `most`; NaN for anything else."""
        numbers = [key if isinstance(key, float) else np.nan for key in self.keys]
        return np.array(numbers, dtype).take(self.codes[:most])

    def gaps(self) -> Mask:
        """Mark the rows whose value is missing."""
        return np.array([key is None for key in self.keys])[self.codes]

    @cached_property
    def _commonest(self) -> dict[Key | None, Any]:
        counts = self.frequencies.tolist()
        rising = sorted(range(len(counts) - 1, -1, -1), key=counts.__getitem__)
        return {self.keys[i]: self.values[i] for i in rising}

    def texts(self) -> list[str | None]:
        """Return each of `values` as text, with one spelling for each label; None for a gap."""
        cells = zip(self.keys, self.values, strict=True)
        own = (self._commonest[key] if isinstance(key, str) else value for key, value in cells)
        return [None if key is None else stripped(v) for key, v in zip(self.keys, own, strict=True)]

    def spelling(self, keys: Collection[Key]) -> object:
        """Return how the fullest of `keys` is mostly written; None if it has none of them."""
        if not (found := [key for key in keys if key in self._commonest]):
            return None
        if found[1:]:
            found.sort(key=lambda key: (len(str(key)), self.counts[key], str(key)))
        key = found[-1]
        if isinstance(value := self._commonest[key], bool):
            return value
        return plain(float(key)) if isinstance(key, float) else stripped(value)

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
        if not gaps or not (gone := self.named(gaps) - {None}):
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


def _is_empty(value: object) -> bool:
    return not value.strip() if isinstance(value, str) else key_of(value) is None
