"""Tables whose rows were kept for a high sum score, as a clinical sample is.

Among such rows a 0 in one column implies a 1 in another, which looks like a negative edge.
"""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from mnlearn.common.types import Mask, Spins
from mnlearn.data import BinaryData, DataWarning

# Rows expected just below the lowest sum, where there is none. Chance would give none once in
# e¹² tables; the margin is for the expectation, which is itself an estimate.
_MISSED_ROWS = 12
_JUDGED_COLUMNS, _JUDGED_ROWS = 40, 5000  # at most, in estimating that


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


def selected_at(data: BinaryData) -> int:
    """Return the sum score for which the rows were evidently kept, or 0.

    The sums must end at a cliff, and the rows above it must predict many rows below it. They do
    not where some columns alone make the cliff, as a set of dummies or a constant does.
    """
    ones = (data.spins > 0).view(np.int8).sum(axis=1, dtype=np.int16)
    possible = (data.spins >= 0).view(np.int8).sum(axis=1, dtype=np.int16)
    cases = data.weights if data.weights_are == "counts" else None
    # Rows may have lost cells after they were chosen, or have been chosen with their gaps.
    for least in sorted({int(possible.min()), int(ones.min())} - {0, data.n}, reverse=True):
        lowest, following = np.bincount(ones, cases, minlength=least + 2)[least : least + 2]
        cliff = following > 0 and lowest**2 >= _MISSED_ROWS * max(lowest, following)
        if cliff and lowest * _missed_for_each(data, least, ones == least) >= _MISSED_ROWS:
            return least
    return 0


def _missed_for_each(data: BinaryData, least: int, lowest: Mask) -> float:
    """Return the rows expected with a sum of `least` − 1, for each of the `lowest` rows.

    Turning a 1 of such a row into 0 gives one. The odds of that come from the column's regression
    on the rows that the selection leaves alone.
    """
    weights = np.ones(len(lowest)) if data.weights is None else data.weights
    answers, total = responses(data, least), 0.0
    used = np.flatnonzero((data.spins[lowest] > 0).any(axis=0))
    judged = used[:: -(-len(used) // _JUDGED_COLUMNS)]
    for j in judged:
        rows = np.flatnonzero(answers[:, j])
        rows = rows[:: len(rows) // _JUDGED_ROWS + 1]
        if len(np.unique(answers[rows, j])) < 2:
            continue
        others, own = np.delete(data.spins, j, axis=1), lowest & (data.spins[:, j] > 0)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            fit = LogisticRegression().fit(others[rows], answers[rows, j], weights[rows])
        # A few overfitted rows must not make the case alone.
        total += weights[own] @ np.exp(-fit.decision_function(others[own]).clip(-3))
    ways = data.n - least + 1  # in which one row below is reached
    return total * len(used) / len(judged) / ways / float(weights[lowest].sum())


def warn_if_selected(data: BinaryData) -> None:
    """Warn of a selection on the sum score, for a learner that does not correct for it."""
    if least := selected_at(data):
        warnings.warn(
            f"no row has a sum score under {least}, where many would be expected. If rows were "
            "selected on that score, false negative edges appear: BayesianIsing corrects for it, "
            f"as ELasso does with min_sum={least} (--min-sum {least})",
            DataWarning,
            stacklevel=3,
        )
