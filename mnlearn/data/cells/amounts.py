"""Numbers that are written as prices, as percentages or with thousands."""

import re
from collections.abc import Sequence
from typing import Any

from mnlearn.data.cells.keys import Key, is_code, key_of
from mnlearn.data.thresholds import MOST_POINTS

_AMOUNT = re.compile(r"-?[$£] ?\d[\d,]*(\.\d+)?|-?\d+([.,]\d+)? ?%")
_WITH_SHARE = re.compile(r"\d+ ?\(\d+([.,]\d+)? ?%\)")  # a count, as in 15 (50%)
_GROUPED = re.compile(r"-?[1-9]\d{0,2}([,. '’])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")
_TOP_CODED = re.compile(r"(\d+)(?: ?\+| (?:or|and) (?:more|older|over|above))|(?:>=|≥) ?(\d+)")


def as_amounts(values: Sequence[Any], keys: list[Key | None]) -> list[Key | None]:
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
