"""A question's box for "don't know". Those who tick it say nothing by leaving the others empty."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mnlearn.common.types import Mask
from mnlearn.common.wording import listing
from mnlearn.data.blanks import is_marked
from mnlearn.data.cells.column import Column
from mnlearn.data.cells.keys import Key, is_code, key_of
from mnlearn.data.cells.opposites import opposites_of
from mnlearn.data.cells.unanswered import is_no_answer
from mnlearn.data.levels import is_binary
from mnlearn.data.thresholds import RARE
from mnlearn.data.typist import Typist

# What survey tools put before an option. A lone _ also makes dummies, as in cause_unknown.
_JOINT = re.compile(r"^|___|/|\(choice=|\[| - |: |_(?=dk$|(?i:don|do_not|refus))")
_FEWEST = 2  # other boxes, and ticks of a code


def may_decline(column: Column, typist: Typist) -> bool:
    """Tell a box whose option is a label or a code for no answer."""
    return len(column.counts) < 3 and not column.typed and any(_options(column, typist))


def apply(boxes: Sequence[Column], typist: Typist) -> None:
    """Leave out the `boxes` that are ticked alone, and make gaps of their questions' other cells.

    A code may also stand for "none of these", so the user must name it.
    """
    names, gone, unclear = {box.name for box in boxes}, [], {}
    for box, rows in zip(boxes, map(_ticked, boxes), strict=True):
        for question, option in _options(box, typist) if rows.any() else ():
            own = [c for c in typist.columns if str(c.name).startswith(question) and is_binary(c)]
            others = [column for column in own if column.name not in names]
            if len(others) < _FEWEST or np.any([*map(_ticked, others)], axis=0)[rows].mean() > RARE:
                continue
            if isinstance(option, str) or option in typist.missing:
                typist.columns = [_gapped(c, rows) if c in others else c for c in typist.columns]
                gone.append(box.name)
            elif rows.sum() > _FEWEST and not 0 < option <= len(own) + 1:
                unclear[box.name] = f"{option:g}"
            break
    typist.columns = [column for column in typist.columns if column.name not in gone]
    if gone:
        typist.notices.append(
            f"left out {listing(gone)}: where such a box is ticked, its question is missing; to "
            "keep it, name its option with --valid"
        )
    if unclear:
        codes = ",".join(dict.fromkeys(unclear.values()))
        typist.faults.add(
            f"the boxes {listing(unclear, 100)} are only ticked alone, and may mark a question as "
            f"unanswered. If so, use --missing={codes}; if they are answers, --valid={codes}"
        )


def _options(column: Column, typist: Typist) -> list[tuple[str, Key]]:
    """Return each option for no answer that a box holds or is named for, after its question."""
    name = str(column.name)
    marks = column.counts if is_marked(column) else ()
    found = [(re.sub("[^_]*$", "", name), key) for key in marks]
    for joint in [*_JOINT.finditer(name)][::-1]:
        text = re.sub(r"^_(?=\d)", "-", name[joint.end() :].rstrip(")]"))  # REDCap's minus sign
        found += [(name[: joint.end()], key) for key in [key_of(text)] if key is not None]
    unanswered = [(q, k) for q, k in found if is_no_answer(k) or _is_code(k)]
    return [] if any(key in typist.valid for _, key in unanswered) else unanswered


def _is_code(key: Key) -> bool:
    return isinstance(key, float) and is_code(key)


def _ticked(column: Column) -> Mask:
    pair = opposites_of(column.counts)
    return column.spins(column.counts if is_marked(column) else pair[1] if pair else ()) > 0


def _gapped(column: Column, rows: Mask) -> Column:
    codes = np.where(rows, len(column.values), column.codes.astype(np.intp))
    return replace(column, values=[*column.values, "missing"], codes=codes)
