"""The words that refuse columns of more than two values, with the option for each."""

import math
import reprlib
import shlex
from collections.abc import Sequence

from mnlearn.data.gaps import Codes, Doubt
from mnlearn.data.levels import Column, listing, opposites_of
from mnlearn.data.wordings import OPPOSITES, Key, scale_order

_RARE = 0.1  # of the rows: rarer extra values are typos
_NAMED = 200  # columns in one message


def not_binary(columns: Sequence[Column], doubts: Sequence[Doubt]) -> str:
    """Name all these columns, describe the first, and say which options put them right."""
    column, *others = columns
    name, odd = str(column.name), _strays(column)
    codes = [doubt for doubt in doubts if doubt.name == column.name]
    if codes and len(column.counts) - sum(len(doubt.values) for doubt in codes) <= 2:
        advice = f"Name the codes of missing values with --missing={Codes.words(doubts)}"
    elif len(odd) <= 2 and sum(column.counts[key] for key in odd) <= _RARE * len(column.codes):
        code = shlex.quote(str(column.spelling(odd)))
        advice = f"Correct it, or if it marks a missing value use --missing={code}"
    else:
        keys = _in_order(column)
        middle = (len(keys) - 1) // 2
        worded = any(isinstance(key, str) for key in keys)
        shown = keys[middle + 1 :][:6] if worded else [keys[middle]]
        rule = shlex.quote(f"{name}={','.join(str(column.spelling({key})) for key in shown)}")
        advice = (
            f"Binarise it with --binarize {rule} (1 for {'these' if worded else 'values above'})"
        )
        advice += f", name codes with --missing={Codes.words(doubts)}" if doubts else ""
    advice += f", or drop the column with --drop {shlex.quote(name)}"
    named = [key for key in column.counts if key in column.labels]
    if labels := [f"{column.spelling({key})} is {column.labels[key]!r}" for key in named]:
        advice = f"In the file, {listing(labels, quote=False)}. {advice}"
    if others:
        each = (f"{other.name!r} ({len(other.counts):,})" for other in others)
        advice += (
            f". Not binary either, with their levels: {listing(each, _NAMED, quote=False)}; "
            "--most-levels 2 leaves them all out"
        )
    return f"{_describe(column, odd)}. {advice}"


def _strays(column: Column) -> set[Key]:
    """Return the keys that keep a column from being binary."""
    counts = column.counts
    candidates = [low | high for low, high in OPPOSITES]
    candidates.append({key for key, _ in counts.most_common(2)} - {math.inf, -math.inf})
    return set(counts) - max(candidates, key=lambda keys: sum(counts[key] for key in keys))


def _in_order(column: Column) -> list[Key]:
    keys = list(column.counts)
    if column.ordered:
        return keys
    worded = scale_order(keys) if all(isinstance(key, str) for key in keys) else None
    return worded or sorted(keys, key=lambda key: (isinstance(key, str), key))


def _describe(column: Column, odd: set[Key]) -> str:
    usual = set(column.counts) - odd
    synonyms = {
        key for side in opposites_of(usual) or () for key in sorted(side & usual, key=str)[1:]
    }
    keys = [key for key in _in_order(column) if key not in synonyms]
    shown = ", ".join(reprlib.repr(column.spelling({key})) for key in keys[:8])
    levels = f"{len(keys):,} levels ({shown}{', ...' if len(keys) > 8 else ''})"
    return f"column {column.name!r} is not binary: it has {levels}; {column.first(odd)}"
