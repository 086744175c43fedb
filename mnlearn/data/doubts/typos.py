"""Values that are unlike the rest of their column, and the refusals that name the options."""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from mnlearn.common.wording import listing
from mnlearn.data.binary import MOST_LEVELS
from mnlearn.data.cells.column import Column
from mnlearn.data.cells.keys import Key, code_of, key_of
from mnlearn.data.cells.opposites import OPPOSITES, is_yes_or_no, opposites_of
from mnlearn.data.cells.scales import is_complete, is_graded, scale_order, worded_order
from mnlearn.data.faults import ColumnError, argument, missing_flags
from mnlearn.data.kinds import has_order, is_numeric
from mnlearn.data.levels import is_binary
from mnlearn.data.thresholds import MOST_POINTS, SAMPLE, is_rare

_MOST_TYPOS = 3  # different ones in a column

Holders = Counter[Key | None] | None  # how many columns hold each value, if all are known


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


def described(doubts: Sequence[Doubt], remedy: str = "", holders: Holders = None) -> str:
    """Name the values and all their columns, and then the `remedy`, or else the two options."""
    values = list(dict.fromkeys(value for doubt in doubts for value in doubt.values))
    names, valid = dict.fromkeys(doubt.name for doubt in doubts), argument(values=values)
    options = f"If so, use {_missing(doubts, holders)}; if not, --valid={valid}, or correct a typo"
    doubted = f"{listing(values)} may mark a missing value in {listing(names, SAMPLE)}"
    return f"{doubts[0].clause}. {doubted}. {remedy or options}"


def _missing(doubts: Sequence[Doubt], holders: Holders) -> str:
    """Return the flags that make gaps of the doubted values, but in no other column."""
    own = defaultdict[object, dict[object, None]](dict)
    for doubt in doubts:
        own[doubt.name] |= dict.fromkeys(doubt.values)
    doubting = Counter(value for values in own.values() for value in values)
    if holders and all(holders[key_of(value)] == count for value, count in doubting.items()):
        return f"--missing={argument(values=doubting)}"
    return missing_flags(own)


def stand_ins(columns: Sequence[Column], valid: Collection[Key | None]) -> list[Doubt]:
    """Return the odd values that take the place of one of a binary table's usual two."""
    pairs, found = list(filter(is_binary, columns)), []
    codings = Counter(frozenset(column.counts) for column in pairs if len(column.counts) == 2)
    for usual, users in codings.most_common(1) if 3 * len(pairs) >= len(columns) else ():
        for column in pairs:
            odd = column.counts.keys() - usual - set(valid)
            if len(odd) == 1 and 0 < codings[frozenset(column.counts)] < users:
                (key,) = odd
                coded = key < 0 or key in (7, 8) if isinstance(key, float) else not is_graded(key)
                if coded and opposites_of(usual) and not opposites_of(column.counts):
                    found.append(Doubt.of(column, odd))
    return found


def appended(column: Column, labels: Mapping[Key, str], valid: Collection[Key | None]) -> list[Key]:
    """Return the numbers and unknown `labels` that a declared order puts past a complete scale."""
    if not (column.labels or column.ordered) or not 2 < len(column.counts) <= MOST_POINTS:
        return []
    keys = [*labels] if column.ordered else sorted(labels, key=lambda key: code_of(key) or 0)
    known = [k for k, key in enumerate(keys) if is_graded(labels[key]) or is_yes_or_no(labels[key])]
    if not is_complete([labels[keys[k]] for k in known]) or worded_order([*labels.values()]):
        return []
    outer = (key for key in keys[: known[0]] + keys[known[-1] + 1 :] if key in column.counts)
    return [key for key in outer if key not in valid and labels[key] not in valid]


def words_among_numbers(column: Column, valid: Collection[Key | None]) -> list[Doubt]:
    """Return the few labels that would make a category of a measurement."""
    words = [key for key in column.words if key not in valid]
    few = 0 < len(words) <= _MOST_TYPOS and len(column.counts) - len(words) > MOST_POINTS
    named = any(re.fullmatch(r"[a-z]+\W?\d+|\d+\W?[a-z]", word) for word in words)  # as site 12b is
    return [Doubt.of(column, words)] if few and not named else []


def faults(
    columns: Sequence[Column],
    sizes: list[int],
    doubts: list[Doubt],
    valid: Collection[Key | None],
    holders: Holders,
) -> Iterator[ColumnError | str]:
    """Word the earlier `doubts`, and all that keeps columns of many values from being variables.

    `sizes` are the numbers of levels of the table's other variables.
    """
    doubted, binary = {doubt.name for doubt in doubts}, sizes.count(2)
    sure = [column for column in columns if column.name not in doubted]
    others = (c for c in columns if c.name in doubted and c.words)  # which may have typos as well
    rest = (
        c.without({key_of(v) for d in doubts if d.name == c.name for v in d.values}) for c in others
    )
    worded = [column for column in rest if column.words and not is_binary(column)]
    slips = len(sizes) == binary and len(sure) <= max(binary, 1) and all(map(_third, sure))
    misspelt, unordered = {}, []
    for column in (column for column in sure + worded if not column.ordered):
        odd = _third(column) if slips and column in sure else _odd_values(column)
        if is_numeric(column):
            doubts = doubts + [Doubt.of(column, sorted(o)) for o in [odd - set(valid)] if o]
        elif odd:
            misspelt[column] = sorted(odd, key=str)
        elif not has_order(column):
            unordered.append(column)
    few = [Doubt.of(column, odd) for column, odd in misspelt.items() if len(odd) <= _MOST_TYPOS]
    flags = _missing(few, holders)
    yield from (_misspelt(column, odd, flags) for column, odd in misspelt.items())
    if unordered:
        message = _unordered(unordered, binary)
        yield from (ColumnError(message, name=column.name) for column in unordered)
    if doubts:
        yield described(doubts, holders=holders)


def _odd_values(column: Column) -> set[Key]:
    """Return the values of another sort than the rest of a column that has more than two.

    They are a fraction among the points of a scale (such as a mean put in a gap), a word among
    numbers, or the rarest labels, if they spoil a worded scale or yes and no.
    """
    counts = column.counts
    words = {*column.words, *counts.keys() & {math.inf, -math.inf}}
    if not words:
        odd = {key for key in counts if float(key) % 1}
        between = all(float(key) // 1 in counts and float(key) // 1 + 1 in counts for key in odd)
        return odd if len(counts) <= MOST_POINTS and between and _are_rare(column, odd) else set()
    if len(counts) <= MOST_LEVELS and scale_order(counts):
        return set()
    if 2 * len(words) < len(counts) or not column.words:
        return words
    rarest = [key for key, _ in counts.most_common()[::-1]]
    for size in range(1, min(_MOST_TYPOS, len(counts) - 2) + 1):
        if opposites_of(rest := rarest[size:]) or (rest[2:] and worded_order(rest)):
            return set(rarest[:size])
    return _third(column)


def _third(column: Column) -> set[Key]:
    """Return the few rare values without which the column would be binary."""
    counts = column.counts
    candidates = [low | high for low, high in OPPOSITES]
    candidates.append({key for key, _ in counts.most_common(2)})
    odd = set(counts) - max(candidates, key=lambda keys: sum(counts[key] for key in keys))
    usual = max(counts.values()) > 1 or opposites_of(counts.keys() - odd)  # unlike three ages
    return odd if usual and len(odd) < _MOST_TYPOS and _are_rare(column, odd) else set()


def _are_rare(column: Column, keys: Collection[Key]) -> bool:
    cells = sum(column.counts[key] for key in keys)
    return len(keys) <= _MOST_TYPOS and is_rare(cells, column.counts.total())


def _misspelt(column: Column, odd: list[Key], flags: str) -> ColumnError:
    cause = advice = f"Correct it, or if it marks a missing value use {flags}"
    if len(odd) > _MOST_TYPOS:
        cause = advice = (
            f"Write all {len(odd):,} such values as plain numbers, or --drop the column"
        )
    elif len(column.counts) <= MOST_POINTS:
        advice += f"; if it is a level, list all from low to high: {_order_flag(column)}"
    message = f"{Doubt.of(column, odd).clause}. {advice}"
    return ColumnError(message, cause, column.name, column.first(odd))


def _unordered(columns: Sequence[Column], binary: int) -> str:
    column, names = columns[0], argument(column.name for column in columns)
    values = listing((column.spelling({key}) for key in list(column.counts)[:8]), 8)
    others = "; --most-levels 2 keeps only the binary columns" * (binary > 1 and len(columns) > 1)
    return (
        f"column {column.name!r} has {len(column.counts):,} values in no known order "
        f"({values}{', ...' * (len(column.counts) > 8)}). If they have one, list them from low to "
        f"high: {_order_flag(column)}. If not, adjust for it with --covariates {names}; or if "
        f"it names people, use --cluster {argument([column.name])}; or --drop {names}{others}"
    )


def _order_flag(column: Column) -> str:
    """Return the flag with placeholders, so that nobody copies an order that is none."""
    middle = '"MIDDLE, QUOTED"' if any("," in str(key) for key in column.counts) else "MIDDLE"
    return f"--order {argument([column.name], ['LOW', middle, 'HIGH'])}"
