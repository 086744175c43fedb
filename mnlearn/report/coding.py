"""Each column's kind and levels, in words."""

from collections import Counter

import numpy as np
import pandas as pd

from mnlearn.common.wording import counted, listing
from mnlearn.data import BinaryData, Levels

_MOST_CODINGS = 20  # lines: a summary should fit a screen
_KINDS = ("ordered", "continuous", "binary")


def kinds(data: BinaryData) -> list[str]:
    """Return how many columns are of each kind, as in "7 ordered"."""
    found = Counter(_kinds(data))
    return [f"{found[kind]:,} {kind}" for kind in _KINDS if found[kind]]


def codings(data: BinaryData) -> list[str]:
    """Return a phrase for each way in which columns were coded."""
    groups: dict[str, list[object]] = {}
    spellings: dict[str, str] = {}
    sizes = sorted({data.sizes[j] for j in data.continuous})
    span = " to ".join(map(str, sizes[:1] + sizes[1:][-1:]))
    cut = f"continuous, and cut by rank into {span} levels,"
    for name, kind, levels in zip(data.names, _kinds(data), data.levels or (), strict=True):
        coding = cut if kind == "continuous" else _coding(levels)
        groups.setdefault(spellings.setdefault(coding.casefold(), coding), []).append(name)
    ranked = sorted(groups.items(), key=lambda group: -len(group[1]))
    lines = []
    for position, (coding, names) in enumerate(ranked[:_MOST_CODINGS]):
        most = "every column" if len(ranked) == 1 else f"{len(names):,} columns"
        many = len(ranked) == 1 or len(names) > max(5 if data.is_binary else 12, len(ranked[1][1]))
        lines.append(f"{coding} in {most if position == 0 and many else listing(names, 12)}")
    if len(ranked) > _MOST_CODINGS:
        lines.append(f"and {counted(len(ranked) - _MOST_CODINGS, 'more coding')}, in report.html")
    return lines


def level_table(data: BinaryData) -> pd.DataFrame:
    """Return each column's kind, its number of levels, and those with their numbers of rows."""
    texts, each = [], _kinds(data)
    for kind, levels, codes in zip(each, data.levels or (), data.codes().T, strict=True):
        counts = np.bincount(codes[codes >= 0], minlength=len(levels))
        bound = "≤\xa0" * (kind == "continuous")
        shown = [
            f"{bound}{_plain(level)}\xa0({count:,})"
            for level, count in zip(levels, counts, strict=True)
            if level is not None
        ]
        texts.append(", ".join(shown))
    return pd.DataFrame({"kind": each, "levels": data.sizes, "values": texts})


def _kinds(data: BinaryData) -> list[str]:
    cut = set(data.continuous)
    return [
        "continuous" if j in cut else "ordered" if size > 2 else "binary"
        for j, size in enumerate(data.sizes)
    ]


def _coding(levels: Levels) -> str:
    if len(levels) == 2:
        sides = [f"{levels[bit]!r} as {bit}" for bit in (1, 0) if levels[bit] is not None]
        return f"coded {', '.join(sides) or 'no value'}"
    numbers = np.array([level for level in levels if not isinstance(level, str)], dtype=float)
    if len(numbers) == len(levels) and (np.diff(numbers) == 1).all():
        return f"ordered in {len(levels)} levels from {_plain(levels[0])} to {_plain(levels[-1])}"
    order = " < ".join(repr(level) if isinstance(level, str) else _plain(level) for level in levels)
    return f"ordered as {order}"


def _plain(level: object) -> str:
    return f"{level:.6g}" if isinstance(level, float) else str(level)
