"""The values that are no levels, and the columns that have no order, with the option for each."""

import shlex
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mnlearn.data.levels import Column, listing
from mnlearn.data.ordered import has_order, is_numeric
from mnlearn.data.variables import MOST_POINTS
from mnlearn.data.wordings import OPPOSITES, Key, scale_order

_RARE = 0.05  # of a column's cells; one cell is always rare
_MOST_TYPOS = 3  # different ones in a column
_WELL_USED = 20  # cells at the last point of a scale: counts thin out before they skip values
_FAR = 4  # steps, which the thin end of a scale does not skip
_NAMED = 200  # columns in one message


def faults_of(
    columns: Sequence[Column], binary: int, valid: Collection[Key | None]
) -> Iterator[str]:
    """Word what keeps these columns from being variables, beside so many `binary` ones."""
    extra = [_beyond_two(column) for column in columns]
    all_binary = all(extra) and binary >= len(columns)
    scale = _usual_scale(columns)
    counted = sum(is_numeric(c) and not e for c, e in zip(columns, extra, strict=True)) > 1
    typos, unordered = [], []
    for column, beyond in zip(columns, extra, strict=True):
        if column.ordered:
            continue
        if is_numeric(column):
            odd = beyond if all_binary else _apart(column, scale, counted) or _fractions(column)
            if odd := odd - set(valid):
                typos.append((column, odd))
        elif not has_order(column):
            if odd := _odd_words(column) or beyond:
                typos.append((column, odd))
            else:
                unordered.append(column)
    if typos:
        others = (f"{column.name!r} ({column.first(odd)})" for column, odd in typos[1:])
        yield _typo(*typos[0]) + _likewise(list(others))
    if unordered:
        yield (
            _unordered(unordered[0])
            + _likewise([repr(c.name) for c in unordered[1:]])
            + "; --most-levels 2 keeps only the binary columns"
            * (binary > 1 and len(unordered) > 1)
        )


def _is_rare(column: Column, keys: Collection[Key]) -> bool:
    cells = sum(column.counts[key] for key in keys)
    return len(keys) <= _MOST_TYPOS and cells <= max(1, _RARE * column.counts.total())


def _beyond_two(column: Column) -> set[Key]:
    """Return the few rare values without which the column would be binary."""
    counts = column.counts
    candidates = [low | high for low, high in OPPOSITES]
    candidates.append({key for key, _ in counts.most_common(2)})
    odd = set(counts) - max(candidates, key=lambda keys: sum(counts[key] for key in keys))
    return odd if len(odd) < _MOST_TYPOS and _is_rare(column, odd) else set()


class _Scale(NamedTuple):
    """The ends that most short columns share, and how far beyond them a level may lie."""

    bottom: float
    top: float
    reach: float


def _usual_scale(columns: Sequence[Column]) -> _Scale | None:
    short = [c for c in columns if len(c.counts) <= MOST_POINTS and is_numeric(c)]
    ends = [(float(min(c.counts)), float(max(c.counts))) for c in short]
    for (bottom, top), users in Counter(ends).most_common(1):
        if users > max(1, len(short) / 2):
            alike = [c for c, own in zip(short, ends, strict=True) if own == (bottom, top)]
            step = (top - bottom) / (max(len(c.counts) for c in alike) - 1)
            stops = sum(c.counts[top] for c in alike) >= users * max(3, len(alike[0].codes) / 50)
            return _Scale(bottom, top, step if stops else max(top - bottom, _FAR * step))
    return None


def _apart(column: Column, scale: _Scale | None, counted: bool) -> set[Key]:
    """Return the rare numbers beyond a gap, at an end where the others stop as a scale does.

    In a table that may be `counted`, a small sample does not show that they stop.
    """
    counts = column.counts
    if len(counts) > MOST_POINTS + _MOST_TYPOS:
        return set()
    enough = _WELL_USED if counted else min(_WELL_USED, max(2, counts.total() / 5))
    line = sorted(map(float, counts))
    for run in (line, line[::-1]):
        for size in range(min(_MOST_TYPOS, len(run) - 2), 0, -1):
            rest, end = run[:-size], run[-size:]
            steps = np.abs(np.diff(rest))
            if not _is_rare(column, end) or not np.allclose(steps / steps.min() % 1, 0):
                continue
            gap = abs(end[0] - rest[-1]) / steps.max()
            if scale and scale.bottom <= min(rest) and max(rest) <= scale.top:
                if max(scale.bottom - end[0], end[0] - scale.top) > scale.reach:
                    return set(end)
                if scale.bottom <= end[0] <= scale.top and (len(rest) > 2 or gap <= 3):
                    continue
            rating = min(rest) == 1 and gap > max(_FAR, len(rest))  # counts start at 0
            if rating or (gap > 2 and counts[rest[-1]] >= enough):
                return set(end)
    return set()


def _fractions(column: Column) -> set[Key]:
    """Return the rare fractions between the points of a scale, such as a mean put in a gap."""
    if len(column.counts) > MOST_POINTS:
        return set()
    odd = {key for key in column.counts if not float(key).is_integer()}
    return odd if _is_rare(column, odd) else set()


def _odd_words(column: Column) -> set[Key]:
    """Return the words among numbers, or the rare labels that spoil a worded scale."""
    counts = column.counts
    words = {key for key in counts if isinstance(key, str) or abs(key) == np.inf}
    if 2 * len(words) < len(counts) or words <= {np.inf, -np.inf}:
        return words
    rarest = [key for key, _ in counts.most_common()[::-1]]
    for size in range(1, min(_MOST_TYPOS, len(counts) - 3) + 1):
        if _is_rare(column, rarest[:size]) and scale_order(rarest[size:]):
            return set(rarest[:size])
    return set()


def _typo(column: Column, odd: set[Key]) -> str:
    usual = sorted(column.counts.keys() - odd, key=lambda key: (isinstance(key, str), key))
    values = listing((column.spelling({key}) for key in usual[:9]), 9) + ", ..." * (len(usual) > 9)
    words = shlex.quote(",".join(sorted(str(column.spelling({key})) for key in odd)))
    keep = ""
    if is_numeric(column):
        keep = f"; if it is a level, --valid={words}"
    elif all(isinstance(key, str) for key in column.counts):
        keep = f"; if it is a level, list all from low to high: {_order_flag(column)}"
    advice = f"Correct it, or if it marks a missing value use --missing={words}{keep}"
    if len(odd) > _MOST_TYPOS:
        advice = f"Write all {len(odd):,} such values as plain numbers, or --drop the column"
    named = [key for key in column.counts if key in column.labels]
    labels = [f"{column.spelling({key})} is {column.labels[key]!r}" for key in named]
    return (
        f"column {column.name!r} holds {values}, but {column.first(odd)}"
        + f" (in the file, {listing(labels, quote=False)})" * bool(labels)
        + f". {advice}"
    )


def _unordered(column: Column) -> str:
    name = shlex.quote(str(column.name))
    values = listing((column.spelling({key}) for key in list(column.counts)[:8]), 8)
    return (
        f"column {column.name!r} has {len(column.counts):,} values in no known order "
        f"({values}{', ...' * (len(column.counts) > 8)}). If they have one, list them from low to "
        f"high: {_order_flag(column)}. If not, adjust for it with --covariates {name}, or use "
        f"--drop {name}"
    )


def _order_flag(column: Column) -> str:
    """Return the flag with placeholders, so that nobody copies an order that is none."""
    middle = '"MIDDLE, QUOTED"' if any("," in str(key) for key in column.counts) else "MIDDLE"
    return "--order " + shlex.quote(f"{column.name}=LOW,{middle},HIGH")


def _likewise(others: list[str]) -> str:
    return f". Likewise {listing(others, _NAMED, quote=False)}" if others else ""
