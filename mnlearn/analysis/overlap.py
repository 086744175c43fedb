"""Columns that tell groups apart by themselves.

Rows are regrouped by their odds, so one such column would hold them all where they are, and the
test would find nothing.
"""

from collections.abc import Hashable, Sequence
from itertools import combinations, permutations

import numpy as np
import pandas as pd

from mnlearn.analysis.resampling import Rows
from mnlearn.common.types import Indices
from mnlearn.data import BinaryData
from mnlearn.data.levels import key_of, listing
from mnlearn.data.thresholds import FEW, RARE, SAMPLE
from mnlearn.data.wordings import MOST_POINTS
from mnlearn.model.levels import totals


def check_variables(data: BinaryData, group: Indices, labels: Sequence[Hashable]) -> None:
    """Refuse variables that one group lacks, holds as ticks and gaps, or words in its own way."""
    counts = [totals(data.spins[group == k], None, data.sizes.max()) for k in range(len(labels))]
    faults = []
    for a, b in permutations(range(len(labels)), 2):
        own, other, rows = counts[a] > 0, counts[b] > 0, np.sum(group == a)
        gaps, usual = (1 - counts[k].sum(axis=1) / np.sum(group == k) for k in (a, b))
        ticked = (own.sum(axis=1) == 1) & ~own[:, 0] & (gaps > max(FEW / rows, RARE) + 2 * usual)
        varied = other.sum(axis=1) > 1
        if names := [data.names[j] for j in np.flatnonzero(varied & (ticked | ~own.any(axis=1)))]:
            faults.append(
                f"{labels[a]} has only gaps, or gaps and one answer, in {listing(names, SAMPLE)}. "
                "If a gap means absent there, use --blank 0; if not, --drop"
            )
        apart = varied & (own.sum(axis=1) > 1) & ~(own & other).any(axis=1) & (rows > FEW)
        if a < b and np.sum(group == b) > FEW and apart.any():
            names = [data.names[j] for j in np.flatnonzero(apart)]
            faults.append(
                f"{labels[a]} and {labels[b]} have no answer in common in "
                f"{listing(names, SAMPLE)}. Code them in one way, or use --drop"
            )
    if faults:
        raise ValueError("the groups cannot be compared: " + ". Also, ".join(dict.fromkeys(faults)))


def check_covariates(groups: Sequence[Rows]) -> None:
    """Refuse a covariate whose coding differs between groups, as F/M and Female/Male do."""
    frames = [group.covariates for group in groups if group.covariates is not None]
    for one, other in combinations(frames, 2):
        for name in one:
            pair = [{key_of(v): v for v in f[name].dropna().unique()} for f in (one, other)]
            most = 2 if pd.api.types.is_numeric_dtype(one[name]) else MOST_POINTS
            shared = len(pair[0].keys() & pair[1].keys())
            if all(0 < len(own) <= most and 2 * shared <= len(own) for own in pair):
                first, second = (listing(own.values(), quote=False) for own in pair)
                raise ValueError(
                    f"the covariate {name!r} holds {first} in one group, but {second} in another. "
                    "Code it in one way, or if the values do differ, pass adjust_prevalence=False "
                    "(--no-adjust-prevalence)"
                )
