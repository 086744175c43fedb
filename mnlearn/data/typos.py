"""Values that are unlike the rest of their column, and the refusals that name the options."""

import heapq
import shlex
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from mnlearn.data.binary import MOST_LEVELS
from mnlearn.data.kinds import MOST_POINTS
from mnlearn.data.levels import Column, listing, opposites_of
from mnlearn.data.wordings import OPPOSITES, Key, is_graded, scale_order, worded_order

_RARE = 0.05  # of a column's cells; one cell is always rare
_MOST_TYPOS = 3  # different ones in a column
_NAMED = 200  # columns in one message


class Doubt(NamedTuple):
    """Values of a column that may be no answers, and a clause that shows the first of them."""

    name: object
    values: list[object]
    clause: str

    @classmethod
    def of(cls, column: Column, keys: Collection[Key]) -> "Doubt":
        """Record these keys of a column."""
        usual = column.counts.keys() - set(keys)
        shown = heapq.nsmallest(9, usual, key=lambda key: (isinstance(key, str), key))
        held = listing((column.spelling({key}) for key in shown), 9) + ", ..." * (len(usual) > 9)
        labels = [
            f"{column.spelling({k})} is {column.labels[k]!r}" for k in shown if k in column.labels
        ]
        clause = f"column {column.name!r} holds {held}, but {column.first(keys)}"
        clause += f" (in the file, {listing(labels, quote=False)})" * bool(labels)
        return cls(column.name, [column.spelling({key}) for key in keys], clause)


def described(doubts: Sequence[Doubt], remedy: str = "") -> str:
    """Name the values and all their columns, and then the `remedy`, or else the two options."""
    values = list(dict.fromkeys(value for doubt in doubts for value in doubt.values))
    words = shlex.quote(",".join(map(str, values)))
    names = listing(dict.fromkeys(doubt.name for doubt in doubts), _NAMED)
    remedy = remedy or f"If so, use --missing={words}; if not, --valid={words}, or correct a typo"
    return f"{doubts[0].clause}. {listing(values)} may mark a missing value in {names}. {remedy}"


def is_rare(cells: int, total: int) -> bool:
    """Tell whether so few of a column's cells may be slips."""
    return cells <= max(1, _RARE * total)


def odd_values(column: Column, binary_table: bool) -> set[Key]:
    """Return the values of another sort than the rest of a column that has more than two.

    They are a third value in a `binary_table`, a fraction among the points of a scale (such as a
    mean put in a gap), a word among numbers, or a rare label that spoils a worded scale.
    """
    counts = column.counts
    words = {key for key in counts if isinstance(key, str) or abs(key) == float("inf")}
    if binary_table:
        return beyond_two(column)
    if not words:
        odd = {key for key in sorted(counts)[1:-1] if not float(key).is_integer()}
        return odd if len(counts) <= MOST_POINTS and _are_rare(column, odd) else set()
    if len(counts) <= MOST_LEVELS and scale_order(counts):
        return set()
    if 2 * len(words) < len(counts) or str not in map(type, words):
        return words
    rarest = [key for key, _ in counts.most_common()[::-1]]
    for size in range(1, min(_MOST_TYPOS, len(counts) - 3) + 1):
        if _are_rare(column, rarest[:size]) and worded_order(rarest[size:]):
            return set(rarest[:size])
    return beyond_two(column)


def beyond_two(column: Column) -> set[Key]:
    """Return the few rare values without which the column would be binary."""
    counts = column.counts
    candidates = [low | high for low, high in OPPOSITES]
    candidates.append({key for key, _ in counts.most_common(2)})
    odd = set(counts) - max(candidates, key=lambda keys: sum(counts[key] for key in keys))
    usual = max(counts.values()) > 1 or opposites_of(counts.keys() - odd)  # unlike three ages
    return odd if usual and len(odd) < _MOST_TYPOS and _are_rare(column, odd) else set()


def stand_ins(pairs: Sequence[Column], valid: Collection[Key | None]) -> Iterator[Doubt]:
    """Yield odd values that take the place of one of the table's usual two."""
    codings = Counter(frozenset(column.counts) for column in pairs if len(column.counts) == 2)
    for usual, users in codings.most_common(1):
        for column in pairs:
            odd = column.counts.keys() - usual - set(valid)
            if len(odd) == 1 and 0 < codings[frozenset(column.counts)] < users:
                (key,) = odd
                coded = key < 0 or key in (7, 8) if isinstance(key, float) else not is_graded(key)
                if coded and opposites_of(usual) and not opposites_of(column.counts):
                    yield Doubt.of(column, odd)


def misspelt(found: Sequence[tuple[Column, set[Key]]]) -> str:
    """Word the refusal of columns whose odd values can be no levels as they stand."""
    column, odd = found[0]
    doubt = Doubt.of(column, sorted(odd, key=str))
    words = shlex.quote(",".join(map(str, doubt.values)))
    advice = f"Correct it, or if it marks a missing value use --missing={words}"
    if len(odd) > _MOST_TYPOS:
        advice = f"Write all {len(odd):,} such values as plain numbers, or --drop the column"
    elif all(isinstance(key, str) for key in column.counts):
        advice += f"; if it is a level, list all from low to high: {_order_flag(column)}"
    return f"{doubt.clause}. {advice}" + _likewise([f"{c.name!r} ({c.first(k)})" for c, k in found])


def unordered(columns: Sequence[Column], binary: int) -> str:
    """Word the refusal of columns of text in no known order, beside so many `binary` ones."""
    column, name = columns[0], shlex.quote(str(columns[0].name))
    values = listing((column.spelling({key}) for key in list(column.counts)[:8]), 8)
    return (
        f"column {column.name!r} has {len(column.counts):,} values in no known order "
        f"({values}{', ...' * (len(column.counts) > 8)}). If they have one, list them from low to "
        f"high: {_order_flag(column)}. If not, adjust for it with --covariates {name}, or use "
        f"--drop {name}{_likewise([repr(each.name) for each in columns])}"
        + "; --most-levels 2 keeps only the binary columns"
        * (binary > 1 and len(columns) > 1)
    )


def _are_rare(column: Column, keys: Collection[Key]) -> bool:
    cells = sum(column.counts[key] for key in keys)
    return len(keys) <= _MOST_TYPOS and is_rare(cells, column.counts.total())


def _order_flag(column: Column) -> str:
    """Return the flag with placeholders, so that nobody copies an order that is none."""
    middle = '"MIDDLE, QUOTED"' if any("," in str(key) for key in column.counts) else "MIDDLE"
    return "--order " + shlex.quote(f"{column.name}=LOW,{middle},HIGH")


def _likewise(names: list[str]) -> str:
    return f". Likewise {listing(names[1:], _NAMED, quote=False)}" if names[1:] else ""
