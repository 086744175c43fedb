"""Columns that tell groups apart by themselves.

Rows are regrouped by their odds, so one such column would hold them all where they are, and the
test would find nothing.
"""

import warnings
from collections.abc import Callable, Collection, Hashable, Sequence
from itertools import combinations

import numpy as np

from mnlearn.analysis.leanings import Source, sources_of
from mnlearn.analysis.permutations import LITTLE_FREEDOM, Regrouping
from mnlearn.analysis.resampling import Rows
from mnlearn.common.types import Floats, Indices
from mnlearn.common.wording import listing
from mnlearn.data import BinaryData, DataWarning
from mnlearn.data.thresholds import SAMPLE
from mnlearn.model.levels import totals

_AMPLE = 0.5  # freedom without some variables, which shows that they alone take it


def check_answered(data: BinaryData, group: Indices, labels: Sequence[Hashable]) -> None:
    """Refuse variables that vary in one group, and have only gaps in another."""
    seen = (_shares(data, group)[..., :-1] > 0).sum(axis=2)
    faults = [
        f"{label} has only gaps in {listing((data.names[j] for j in lacking), SAMPLE)}"
        for label, own in zip(labels, seen, strict=True)
        if len(lacking := np.flatnonzero((own == 0) & (seen.max(axis=0) > 1)))
    ]
    if faults:
        raise ValueError(
            f"the groups cannot be compared: {'; '.join(faults)}. Leave out a question with "
            "--drop; for a box that nobody there has ticked, use --blank 0"
        )


def freed(
    regroup: Callable[[Collection[Source]], Regrouping], rows: Rows
) -> tuple[Regrouping, list[Hashable]]:
    """Return the regrouping whose odds heed all but the columns that hold the rows, and those.

    A fit is adjusted for a covariate, and weighted, whatever the odds. A variable cannot be spared.
    """

    def freedom(heeded: Collection[Source]) -> float:
        return regroup(heeded).freedom

    sources = sources_of(rows)
    whole = regroup(sources)
    if whole.freedom >= LITTLE_FREEDOM or freedom([]) < LITTLE_FREEDOM:
        return whole, []
    spared = [each for each in sources[rows.data.n :] if freedom([each]) < LITTLE_FREEDOM]
    heeded = [each for each in sources if each not in spared]
    freer = regroup(heeded) if spared else whole
    shares = combinations(_shares(rows.data, whole.group), 2)
    common = np.min([np.minimum(a, b).sum(axis=1) for a, b in shares], axis=0)
    marks = [sources[j] for j in np.flatnonzero(common < LITTLE_FREEDOM)]
    rest = [each for each in heeded if each not in marks]
    if marks and freer.freedom < LITTLE_FREEDOM and freedom(rest) > _AMPLE:
        raise ValueError(
            f"the groups have few answers in common in {listing(m.name for m in marks)}, "
            "which leaves the test no power. Code such a column in one way, or --drop it; to test "
            "whether the groups differ at all, pass adjust_prevalence=False "
            "(--no-adjust-prevalence)"
        )
    if spared:
        warnings.warn(
            f"the groups hardly overlap in {listing(each.name for each in spared)}, so rows are "
            "regrouped regardless of that; each fit still allows for it",
            DataWarning,
            stacklevel=4,
        )
    return freer, [each.name for each in spared]


def _shares(data: BinaryData, group: Indices) -> Floats:
    """Return (groups, variables, levels + 1): the share of the rows at each level, and at a gap."""
    parts = (data.spins[group == k] for k in range(group.max() + 1))
    shares = np.array([totals(part, None, data.sizes.max()) / len(part) for part in parts])
    return np.concatenate([shares, 1 - shares.sum(axis=2, keepdims=True)], axis=2)
