"""Several groups of rows as one table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mnlearn.analysis.resampling import Rows
from mnlearn.common.types import Spins
from mnlearn.data import BinaryData
from mnlearn.data.levels import key_of, listing, opposites_of


def pool(groups: Sequence[Rows]) -> Rows:
    """Return the rows of each group in turn, coded as the first group is."""
    first, *others = (group.data for group in groups)
    parts = [first, *(_coded_like(first, other) for other in others)]
    weights = None
    if any(part.weights is not None for part in parts):
        each = [np.ones(len(p.spins)) if p.weights is None else p.weights for p in parts]
        weights = np.concatenate(each)
    data = replace(first, spins=np.vstack([part.spins for part in parts]), weights=weights)
    frames = [group.covariates for group in groups if group.covariates is not None]
    if not frames:
        return Rows(data)
    if len(frames) < len(groups) or any(set(frame) != set(frames[0]) for frame in frames):
        raise ValueError("the groups need the same covariates")
    return Rows(data, pd.concat(frames, ignore_index=True))


def _coded_like(a: BinaryData, b: BinaryData) -> BinaryData:
    """Code the second group with the first one's columns and the same meaning of 1."""
    if odd := set(a.names) ^ set(b.names):
        raise ValueError(
            f"the groups need the same columns; only one has {listing(sorted(odd, key=str))}"
        )
    position = {name: k for k, name in enumerate(b.names)}
    order = [position[name] for name in a.names]
    spins = b.spins[:, order]
    if a.levels and b.levels:
        for k, j in enumerate(order):
            spins[:, k] = _aligned(spins[:, k], b.levels[j], a.levels[k], a.names[k])
    return BinaryData(spins, a.names, b.weights)


def _aligned(spins: Spins, own: Any, wanted: Any, name: object) -> Spins:
    """Flip a column where one group never shows a value, and so may have taken the other side."""
    mine, theirs = [key_of(level) for level in own], [key_of(level) for level in wanted]
    known = [key for key in mine + theirs if key is not None]
    crossed = any(x is not None and x == y for x, y in zip(mine, theirs[::-1], strict=True))
    if None in mine or None in theirs:
        same_side = [key is None for key in mine] == [key is None for key in theirs]
        clash = same_side and len(set(known)) == 2
        synonyms = (pair := opposites_of(known)) and any(set(known) <= side for side in pair)
        return -spins if crossed or (clash and not synonyms) else spins
    if crossed and isinstance(known[0], str):
        if set(mine) == set(theirs):
            return -spins
        raise ValueError(f"column {name!r} holds {wanted} in one group, but {own} in the other")
    return spins
