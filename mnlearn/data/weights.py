"""Whether weights count rows, or say how the rows were sampled."""

import math
from dataclasses import replace

import numpy as np

from mnlearn.common.checks import choice
from mnlearn.data.binary import BinaryData

KINDS = ("counts", "sampling")
# A survey has at least so many rows, and its typical row stands for at least so many people.
_SURVEY_ROWS, _EXPANSION = 50, 20


def weighed(data: BinaryData, weights_are: str | None = None) -> BinaryData:
    """Return the rows with the kind of their weights; sampling weights add up to Kish's size.

    Unless the kind is given, whole numbers are counts, and others are sampling weights.
    """
    kind = data.weights_are if weights_are is None else choice("weights_are", weights_are, KINDS)
    if (weights := data.weights) is None:
        return data
    if kind is None and (weights == weights.round()).all():
        if _expands(data):
            raise ValueError(
                f"the weights make {len(weights):,} rows stand for {data.size:,.0f}, as a survey's "
                "expansion weights do. If they are such, give weights_are='sampling' "
                "(--weights-are sampling); if each counts rows that were observed, 'counts'"
            )
        kind = "counts"
    if kind == "counts":
        return replace(data, weights_are="counts")
    shares = weights / weights.max()
    return replace(data, weights=shares * shares.sum() / (shares @ shares), weights_are="sampling")


def _expands(data: BinaryData) -> bool:
    """Tell large weights from those of a table of counts.

    That lists each pattern once. Its typical count is large only if it lists many of all patterns.
    """
    rows = len(data.spins)
    if rows < _SURVEY_ROWS or data.weights is None or np.median(data.weights) < _EXPANSION:
        return False
    return 4 * rows < math.prod(data.sizes.tolist()) or len(np.unique(data.spins, axis=0)) < rows
