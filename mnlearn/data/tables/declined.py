"""A question's box for "don't know". Those who tick it say nothing by leaving the others empty."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mnlearn.common.types import Mask
from mnlearn.data.blanks import is_marked
from mnlearn.data.levels import Column, is_binary, key_of, listing, opposites_of
from mnlearn.data.thresholds import is_rare
from mnlearn.data.typist import Typist
from mnlearn.data.wordings import Key, is_code, is_no_answer

_BOX = re.compile(r"(.+?)(?:___|/|\(choice=|\[| - )(.+?)[)\]]?")  # as survey tools name them


def may_decline(column: Column, typist: Typist) -> bool:
    """Tell a box whose option is a label or a code for no answer."""
    if (option := _parts(column)[1]) is None or option in typist.valid or column.typed:
        return False
    unanswered = is_code(option) if isinstance(option, float) else is_no_answer(option)
    return unanswered and bool(_ticked(column).any())


def apply(boxes: Sequence[Column], typist: Typist) -> None:
    """Leave out the `boxes` that are ticked alone, and make gaps of their questions' other cells.

    A code may also stand for "none of these", so the user must name it.
    """
    names, gone, unclear = {box.name for box in boxes}, [], {}
    for box in boxes:
        (question, option), rows = _parts(box), _ticked(box)
        others = [c for c in typist.columns if c.name not in names and _parts(c)[0] == question]
        others = [*filter(is_binary, others)]
        coded = isinstance(option, float) and option not in typist.missing
        if len(others) < 2 or (coded and option in range(len(others) + len(names) + 1)):
            continue
        if not is_rare((np.any([*map(_ticked, others)], axis=0) & rows).sum(), rows.sum()):
            continue
        if coded:
            unclear[box.name] = f"{option:g}"
            continue
        typist.columns = [_gapped(c, rows) if c in others else c for c in typist.columns]
        gone.append(box.name)
    typist.columns = [column for column in typist.columns if column.name not in gone]
    if gone:
        typist.notices.append(
            f"left out {listing(gone)}: where such a box is ticked, its question is missing; to "
            "keep it, name its option with --valid"
        )
    if unclear:
        codes = ",".join(dict.fromkeys(unclear.values()))
        typist.faults.append(
            f"the boxes {listing(unclear, 100)} are only ticked alone, and may mark a question as "
            f"unanswered. If so, use --missing={codes}; if they mean none of these, --valid={codes}"
        )


def _parts(column: Column) -> tuple[str, Key | None]:
    """Return a box's question, and the option that it is named for or that it holds."""
    if named := _BOX.fullmatch(str(column.name)):
        return named[1], key_of(re.sub(r"^_(?=\d)", "-", named[2]))  # REDCap's minus sign
    question = str(column.name).rpartition("_")[0] or str(column.name)
    return question, next(iter(column.counts)) if len(column.counts) == 1 else None


def _ticked(column: Column) -> Mask:
    pair = opposites_of(column.counts)
    return column.spins(column.counts if is_marked(column) else pair[1] if pair else ()) > 0


def _gapped(column: Column, rows: Mask) -> Column:
    codes = np.where(rows, len(column.values), column.codes.astype(np.intp))
    return replace(column, values=[*column.values, "missing"], codes=codes)
