"""The levels of a column: its values from low to high, or the two sides of a split."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from mnlearn.data.binary import Levels
from mnlearn.data.cells.column import Column
from mnlearn.data.cells.keys import Key, key_of
from mnlearn.data.cells.opposites import is_low, lower_of, opposites_of, rank
from mnlearn.data.cells.scales import by_meaning
from mnlearn.data.cells.unanswered import is_no_answer

_THRESHOLD = re.compile(r"<= (-?[\d.]+(?:e[+-]\d+)?) > \1")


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
    order = keys if column.ordered else by_meaning(keys)
    order = order or (sorted(keys, key=rank) if len(keys) == 2 else None)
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
    return keys & high if high else set(sorted(new, key=rank)[-1:])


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
