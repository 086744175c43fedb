"""The typed table: what each column is, its levels in order, and its missing cells."""

import re
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mnlearn.common.types import Floats, Spins
from mnlearn.data.binary import BinaryData, Levels
from mnlearn.data.levels import (
    Column,
    choose_levels,
    high_keys,
    is_binary,
)
from mnlearn.data.wordings import Key, scale_order

MOST_POINTS = 13  # of an ordered scale; a column with more numbers is cut into as many levels

_FEW = 10  # so few rows or values may all differ by chance, as on a rating scale
_DISTINCT_SHARE = 0.9  # of the rows, in a column of labels: a few may repeat or be missing
_EXACT = 2**53  # longer serial numbers would merge as floats
_DATE = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])(\d\d?|[a-z]{3})\3\d\d(\d\d)?)([ t,].*)?"
)
_PACKED_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\d{4}|\d{6})?\.0")
_DATE_NAME = re.compile(r"(?i:(^|[\W_])(date|datetime|timestamp)($|[\W_]))|[a-z]Date$")
# These names mark an identifier even if it has few values, as in a diary study of six people.
_PERSON_NAME = re.compile(
    r"(?i)id|(person|subject|participant|patient|respondent)[\W_]?id|participant"
)
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|nr|no|row|case|subject|participant|respondent)\W*$|^id[\W_])"
    r"|(?i:^(row[\W_]?)?index$)|[a-z]I[Dd]$|^Unnamed: 0$|^#$"
)


class Kind(StrEnum):
    """What a column is. The first three can be nodes of a network."""

    BINARY = "binary"
    ORDERED = "ordered"
    CONTINUOUS = "continuous"
    LABEL = "label"
    IDENTIFIER = "identifier"
    DATE = "date"


@dataclass(frozen=True)
class Variable:
    """A typed column: each row's position in `levels`, or -1 where the value is missing.

    The levels run from low to high, where the kind has an order. A binary column has two, of
    which one that never occurs may be None.
    """

    name: Hashable
    kind: Kind
    levels: tuple[Any, ...]
    codes: NDArray[np.signedinteger]
    measured: Floats | None = None  # the numbers of a column that was cut into levels

    @classmethod
    def binary(cls, column: Column, high: Collection[Key | None], levels: Levels) -> "Variable":
        """Return the column with 1 for the keys in `high`, and 0 for the others."""
        codes = np.array([-1 if key is None else key in high for key in column.keys], np.int8)
        return cls(column.name, Kind.BINARY, levels, codes[column.codes])

    def cells(self) -> Any:
        """Return the values: as numbers, or else as a categorical, ordered if the levels are."""
        if all(isinstance(level, int | float | None) for level in self.levels):
            numbers = np.array([*self.levels, None], dtype=float)[self.codes]
            whole = np.isfinite(numbers).all() and (numbers % 1 == 0).all()
            return numbers.astype(np.int64) if whole else numbers
        texts = [None if level is None else str(level) for level in self.levels]
        order = list(dict.fromkeys(text for text in texts if text is not None))
        ordered = self.kind in (Kind.BINARY, Kind.ORDERED)
        return pd.Categorical([*texts, None], order if ordered else None, ordered)[self.codes]


def variable_of(column: Column, kind: Kind | None = None) -> Variable:
    """Type a column by its own values, unless it is of a `kind` that labels rows."""
    column = column.labelled()
    keys: Sequence[Any] = list(column.counts)
    each: Sequence[Any] = column.keys
    numeric = all(isinstance(key, float) and not _EXACT <= abs(key) < np.inf for key in keys)
    if kind is None and is_binary(column):
        return two_valued(column, choose_levels([column])[0])
    if numeric:
        keys = levels = sorted(keys)
        kind = kind or (Kind.ORDERED if len(keys) <= MOST_POINTS else Kind.CONTINUOUS)
    else:
        texts = [str(value).strip() for value in column.values]
        each = [text if isinstance(k, float) else k for k, text in zip(each, texts, strict=True)]
        used = zip(each, texts, column.frequencies, strict=True)
        spellings = {key: text for key, text, count in [*used][::-1] if count and key is not None}
        order = None if kind else [*spellings][::-1] if column.ordered else scale_order(spellings)
        keys, kind = order or list(spellings), kind or (Kind.ORDERED if order else Kind.LABEL)
        levels = [spellings[key] for key in keys]
    position = {key: k for k, key in enumerate(keys)}
    codes = np.array([position.get(key, -1) for key in each], np.min_scalar_type(-len(keys) - 1))
    return Variable(column.name, kind, tuple(levels), codes[column.codes])


def spins_of(codes: NDArray[np.integer]) -> Spins:
    """Return 2 · code − 1, and 0 for the code -1 of a missing value."""
    small = codes.astype(np.int8)
    return (2 * small - 1) * (small >= 0)


def coded_data(variables: Sequence[Variable], stated: Collection[Hashable] = ()) -> BinaryData:
    """Return the variables as one matrix."""
    spins = np.empty((len(variables[0].codes), len(variables)), dtype=np.int8)
    for j, variable in enumerate(variables):
        spins[:, j] = spins_of(variable.codes)
    names, levels = tuple(v.name for v in variables), tuple((*v.levels,) for v in variables)
    measured = {v.name: v.measured for v in variables if v.measured is not None}
    cut = tuple(j for j, name in enumerate(names) if name in measured)
    return BinaryData(
        spins, names, None, levels, tuple(stated), continuous=cut, measured=measured or None
    )


def is_id_name(name: Hashable) -> bool:
    """Tell whether a column is called something like "id" or "subject"."""
    return bool(_ID_NAME.search(str(name)))


def label_kind(column: Column, header: Hashable, first: bool, measured: bool) -> Kind | None:
    """Tell whether the column labels the rows, by dates or by serial numbers, codes or names.

    Less evidence will do for the `first` column, unless the table is full of `measured` numbers.
    """
    different, rows = len(column.counts), len(column.codes)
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
        serial = numbers == sorted(numbers) or max(numbers) - min(numbers) < rows
        leads = first and not measured
        found = (serial or leads) if rows > _FEW else (serial and leads and header == "")
    return Kind.IDENTIFIER if found else None


def two_valued(column: Column, levels: Levels) -> Variable:
    """Return a binary column as the variable with these levels."""
    return Variable.binary(column, high_keys(column, levels) or (), levels)
