"""Tables whose rows were kept for a high sum score, as a clinical sample is.

Among such rows a 0 in one column implies a 1 in another, which looks like a negative edge.
"""

import warnings

import numpy as np

from mnlearn.common.types import Counts, Spins
from mnlearn.data import BinaryData, DataWarning

# Rows expected just below the lowest sum, where there is none. Chance would give none once in
# e¹² tables; the margin is for the expectation, which is itself a guess from two counts.
_MISSED_ROWS = 12


def responses(data: BinaryData, min_sum: int | None) -> Spins:
    """Return the spins, with 0 wherever a column's regression must skip the row.

    Where the other columns alone reach `min_sum`, the row would have been kept with either value,
    so the selection leaves that conditional distribution as it is in the population.
    """
    if not min_sum:
        return data.spins
    ones = data.spins > 0
    spare = ones.sum(axis=1, keepdims=True) - min_sum
    return data.spins * (spare >= ones)


def warn_if_selected(data: BinaryData, counts: Counts, copies: dict[int, int]) -> None:
    """Warn if the sum scores end at a cliff, where they would otherwise thin out.

    `counts` holds each column's number of rows at −1 and at +1.
    """
    sums = (data.spins > 0).view(np.int8).sum(axis=1, dtype=np.int16)
    least = int(sums.min())
    mirrored = sum((data.spins[:, a] != data.spins[:, b]).any() for a, b in copies.items())
    certain = np.count_nonzero((counts[0] == 0) & (counts[1] > 0)) + mirrored
    if least <= certain:
        return
    lowest, following = np.bincount(sums - least, data.weights, minlength=2)[:2]
    if lowest**2 / max(lowest, following) >= _MISSED_ROWS:
        warnings.warn(
            f"no row has a sum score under {least}, yet {lowest / data.size:.0%} have exactly "
            f"{least}. If rows were selected on that score, false negative edges appear: correct "
            f"for it with min_sum={least} (--min-sum {least}) in BayesianIsing or ELasso",
            DataWarning,
            stacklevel=4,
        )
