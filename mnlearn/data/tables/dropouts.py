"""The boxes that people left empty because they never came to them."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from mnlearn.common.types import Mask
from mnlearn.common.wording import counted
from mnlearn.data.thresholds import FEW
from mnlearn.data.variables import Variable


def without_unseen(
    variables: Sequence[Variable],
    questions: Mapping[Hashable, Hashable],
    unfinished: Mask | None,
    notices: list[str],
) -> list[Variable]:
    """Mark as missing the boxes that follow the last answer of an `unfinished` row.

    The `variables` are in the file's order, and `questions` gives each box its question. Without
    the marks of a survey tool, only rows with no answer at all can be told as unfinished.
    """
    boxes = np.array([variable.name in questions for variable in variables])
    written = np.array([v.codes >= box for v, box in zip(variables, boxes, strict=True)])
    if unfinished is None:
        unfinished = _blank_throughout(written, boxes)
    reached, seen = np.zeros_like(unfinished), {}
    for variable, own in zip(variables[::-1], written[::-1], strict=True):
        reached = seen[questions.get(variable.name, variable.name)] = reached | own
    unseen = {
        v.name: unfinished & ~seen[questions[v.name]] & (v.codes == 0)
        for v in variables
        if v.name in questions
    }
    if rows := int(np.any([*unseen.values()], axis=0).sum()):
        notices.append(
            f"the empty boxes after the last answer are missing in {counted(rows, 'row')} that "
            "broke off"
        )
    return [
        replace(v, codes=np.where(unseen[v.name], -1, v.codes)) if v.name in unseen else v
        for v in variables
    ]


def _blank_throughout(written: Mask, boxes: Mask) -> Mask:
    """Mark the rows with neither a tick nor another answer, if chance cannot explain so many.

    Later questions do not count if only those who ticked answer them: they may ask about the ticks.
    """
    kinds = 2 * written[boxes].any(axis=0) + written[~boxes].any(axis=0)
    blank, answered, ticked, both = np.bincount(kinds, minlength=4)
    many = (blank - FEW / 2) * both > 2 * answered * ticked
    return np.asarray((kinds == 0) & many & (answered > 0 or not boxes[0]))
