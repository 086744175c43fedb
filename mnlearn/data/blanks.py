"""What an empty cell means: a missing value, or a box that was not ticked."""

from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from statistics import median_low

import numpy as np

from mnlearn.common.wording import listing
from mnlearn.data.cells.column import Column
from mnlearn.data.cells.keys import Key, key_of
from mnlearn.data.cells.opposites import TICKS, is_low, is_yes_or_no, opposites_of
from mnlearn.data.faults import argument
from mnlearn.data.kinds import is_numeric
from mnlearn.data.thresholds import FEW, MANY, MOST, SAMPLE, STEEP, is_most, is_rare

_SURE = 3  # standard errors
_NEARLY = 0.8  # of the commonest count's cells
_WRITTEN = {"NA", "NaN", "nan", "NULL", "null", "\\N", ".", "-", "–", "—"}


def is_marked(column: Column) -> bool:
    """Tell whether the column holds empty cells and one mark: "no appetite", but no bare "no"."""
    if len(column.counts) != 1 or not column.empty:
        return False
    (key,) = column.counts
    return not is_low(key) or " " in str(key) or key in (-1, "none")  # -1 is true in Access


def with_written_blanks(column: Column) -> Column:
    """Empty the cells beside one mark that hold NA, a dot or a dash, as many write every blank."""
    if len(column.counts) != 1 or column.typed or column.empty:
        return column
    values = [None if str(value).strip() in _WRITTEN else value for value in column.values]
    return other if is_marked(other := replace(column, values=values)) else column


def with_boxes_for_none(columns: list[Column]) -> list[Column]:
    """Beside boxes that hold their options, take a column of "None" and blanks for one more."""

    def box(column: Column) -> Column:
        marks = [value for value in column.values if key_of(value) == "none"]
        return replace(column, known=(0, marks[0])) if marks and column.empty else column

    worded = any(is_marked(c) and not may_be_an_answer(*c.counts) for c in columns)
    return [box(c) if worded and not c.counts else c for c in columns]


def filled(columns: Sequence[Column], blank: object, notices: list[str]) -> list[Column]:
    """Give empty cells the user's value, but beside ticks not in columns such as F/M."""
    ticked, key = any(map(is_marked, columns)), key_of(blank)
    own = [c for c in columns if key is not None and c.empty and len(c.counts) > 1]
    kept = dict.fromkeys(c.name for c in own if ticked and key not in c.counts)
    changed = [c.name for c in own if c.name not in kept]
    for names, how in ((changed, f"were read as {blank!r} also"), (kept, "stay missing")):
        notice = f"empty cells {how} in columns that have several values of their own: "
        notices += [notice + listing(names)] * bool(names)
    return [c if key is None or c.name in kept else c.filled(blank) for c in columns]


def ticks(columns: Sequence[Column], gaps: Sequence[float]) -> list[Column]:
    """Return those of the `columns` with one answer whose empty cells are too many for gaps.

    `gaps` are the shares of empty cells in the table's other columns. A column may be a follow-up
    question like any of those, but several boxes must be like the usual one. Several that each hold
    a text or an option's number of their own are ticks however few their empty cells.
    """
    boxes = [c for c in columns if all(key == 1 or isinstance(key, str) for key in c.counts)]
    most = max(gaps) + 1 - MOST if gaps else 0
    usual = median_low(gaps) + 1 - MOST if 2 * len(gaps) >= len(boxes) > 1 else 0
    limits = dict.fromkeys(boxes, usual) if boxes[1:] else {}
    numbers = {key for c in columns for key in c.counts if isinstance(key, float)}
    numbers = numbers if numbers >= {1, 2, 3} else set()
    options = [c for c in columns if not any(map(may_be_an_answer, c.counts.keys() - numbers))]
    marks = [c for c in options if options[1:] or c.counts.keys() <= TICKS]
    return [c for c in columns if c.empty > limits.get(c, most) * len(c.codes) or c in marks]


def _is_marked_in_a_group(column: Column, groups: Column) -> bool:
    """Tell a column of 0 and 1 in which one group has ticks and empty cells instead."""
    if not (pair := opposites_of(column.counts)) or column.empty < FEW or len(groups.values) > MANY:
        return False
    parts = (column.take(np.flatnonzero(groups.codes == k)) for k in np.unique(groups.codes))
    gaps: dict[bool, list[float]] = {True: [], False: []}
    for part in parts:
        marked = part.empty >= FEW and bool(part.counts) and part.counts.keys() <= pair[1]
        gaps[marked].append(part.empty / len(part.codes))
    return bool(gaps[False]) and max(gaps[True], default=0) > min(gaps[False]) + 1 - MOST


def may_be_an_answer(key: Key) -> bool:
    """Tell a mark such as 1 or yes, beside which an empty cell may as well be a gap."""
    return isinstance(key, float) or (is_yes_or_no(key) and key != "checked")


def refusal(
    columns: Sequence[Column],
    ticked: Sequence[Column],
    unclear: Sequence[Column],
    groups: Column | None,
    gapped: Collection[Hashable],
) -> str | None:
    """Name the `unclear` ticks, and all other columns that may leave out their zeros.

    The advice spares the other `ticked` columns, and those `gapped` beside several values.
    """
    gappy = [c for c in columns if c.counts and not is_most(c.counts.total(), len(c.codes))]
    mixed = [c for c in gappy if len(c.counts) > 1 and c.empty and _are_mostly_ticks(c)]
    counted = list(filter(is_numeric, gappy))
    counted *= len(counted) > 2 and _lack_zeros(counted)
    unclear = [column for column in unclear if column not in counted]
    parted = [c for c in columns if groups and _is_marked_in_a_group(c, groups)]
    example = "".join(f" ({column.first(column.counts)})" for column in unclear[:1])
    causes = {
        f"hold only one answer and empty cells{example}": unclear,
        "hold only one answer and empty cells in one group": parted,
        "hold several marks and empty cells": mixed,
        "hold numbers and gaps, but almost never 0 (write 0 for any dash)": counted,
    }
    kin = columns if counted else [c for c in gappy if unclear and c.counts.keys() == {0, 1}]
    alike = [c for c in kin if c.empty and is_numeric(c) and is_rare(c.counts[0], len(c.codes))]
    if not (names := dict.fromkeys(c.name for own in (*causes.values(), alike) for c in own)):
        return None
    zero = argument(names if set(gapped) - {*names} else (), [0])
    gap = argument(names if any(column.name not in names for column in ticked) else (), ["NA"])
    found = (f"{listing((c.name for c in v), SAMPLE)} {cause}" for cause, v in causes.items() if v)
    return (
        f"{'; '.join(found)}. If an empty cell means absent, use --blank {zero}"
        f"{''.join(map(_all_marks, mixed))}; if it is missing, --blank {gap}"
    )


def _all_marks(column: Column) -> str:
    marks = (column.spelling({key}) for key in column.counts if key != 0 and not is_low(key))
    return f" --binarize {argument([column.name], marks)}"


def _are_mostly_ticks(column: Column) -> bool:
    others = sum(count for key, count in column.counts.items() if key not in TICKS)
    return is_rare(others, column.counts.total())


def _lack_zeros(columns: Sequence[Column]) -> bool:
    """Tell counts from ratings, both from 1 up: their top is thin, and their gaps act as zeros.

    Zeros lie in rows and columns of low numbers, as the ones do. Where that shows neither way, they
    are about the commonest cell. Someone may have typed them in a few rows, which have no gaps.
    """
    cells = sum((c.counts for c in columns), Counter[Key]())
    zeros, typed = sum(len(c.codes) for c in columns) - cells.total(), cells.pop(0, 0)
    if STEEP * typed >= min(zeros, cells[1]) or any(float(k) % 1 or float(k) < 1 for k in cells):
        return False
    numbers = np.array([c.numbers() for c in columns[:SAMPLE]])
    written = (numbers == 0).any(axis=0)
    if not is_most((written & ~np.isnan(numbers).any(axis=0)).sum(), written.sum()):
        return False
    if not is_rare(cells[max(cells)], cells.total()):
        return len(cells) == 1 and 0 < FEW * typed < zeros  # without any, they are `ticks`
    sizes = np.log([own for own in numbers[:, ~written] if (own > 0).any()])
    gaps, usual = np.isnan(sizes), np.nanmean(sizes, axis=1, keepdims=True)
    own = np.nan_to_num(sizes - usual)
    expected = usual + (own.sum(axis=0) - own) / ((~gaps).sum(axis=0) + gaps)  # by the other cells
    at_gaps, error = expected[gaps].mean(), _SURE * expected.std() / np.sqrt(gaps.sum())
    if at_gaps < expected[~gaps].mean() - error:
        return True
    common = min(zeros, cells[1]) > _NEARLY * max(cells.values())
    return bool(common and at_gaps < expected[sizes == 0].mean() + error)
