"""Tables whose rows were kept for a high sum score, as a clinical sample is.

Among such rows a 0 in one column implies a 1 in another, which looks like a negative edge.
"""

import warnings

import numpy as np
from sklearn.linear_model import LogisticRegression

from mnlearn.common.types import Floats, Mask, Spins
from mnlearn.data import BinaryData, DataWarning

# Rows expected just below the lowest sum, where there is none. Chance would give none once in
# e¹² tables; the margin is for the expectation, which is itself a guess from two counts.
_MISSED_ROWS = 12
_FIXED = 0.75  # of the rows have one sum where it is fixed, as in "choose five", with slips
_JUDGED_COLUMNS, _JUDGED_ROWS = 40, 5000  # at most, in the regressions that must confirm it
_OUTSIDE = 0.3  # of the rows just above the cliff hold other columns, if some alone make it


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

    The sums then end at a cliff, where they would otherwise thin out.
    """
    ones = data.spins > 0
    sums = ones.view(np.int8).sum(axis=1, dtype=np.int16)
    possible = (data.spins >= 0).view(np.int8).sum(axis=1, dtype=np.int16)
    cases = data.weights if data.weights_are == "counts" else None
    cases = np.ones(len(sums)) if cases is None else cases
    # Rows may have lost cells after they were chosen, or have been chosen with their gaps.
    for least, judged in ((possible.min(), sums == possible), (sums.min(), True)):
        edge, above = ((sums == least + step) & judged for step in (0, 1))
        lowest, following = cases @ edge, cases @ above
        if not (least and following) or lowest > _FIXED * cases.sum():
            continue
        # Binomial counts fall off so, and those of alike columns more slowly.
        bend = least / (least + 1) * (data.n - least) / (data.n - least + 1)
        if (
            lowest * min(bend * lowest / following, 1) >= _MISSED_ROWS
            and not _made_by_some(cases[edge] @ ones[edge], ones[above], cases[above])
            and _predicted_below(data, int(least), cases * edge) >= _MISSED_ROWS / 2
        ):
            return int(least)
    return 0


def _made_by_some(counts: Floats, above: Mask, cases: Floats) -> bool:
    """Whether some columns alone make the cliff, as a constant or a set of dummies does.

    `counts` holds each column's ones in the lowest rows. The other columns have none there, yet
    are common in the rows just `above`: more so than columns that were missed by chance.
    """
    missed = (counts == 1).sum() / counts.sum() * above[0].sum()  # by Good and Turing's rule
    return bool(np.average(above[:, counts == 0].any(axis=1), weights=cases) > _OUTSIDE + missed)


def _predicted_below(data: BinaryData, least: int, lowest: Floats) -> float:
    """Return the rows that the network predicts with a sum of `least` − 1.

    Turning a 1 of a `lowest` row into 0 gives one. The odds of that come from the column's
    regression on the rows that a selection leaves alone. Between opposed columns they are tiny.
    """
    answers, total = responses(data, least), 0.0
    used = np.flatnonzero(lowest @ (data.spins > 0))
    judged = used[:: -(-len(used) // _JUDGED_COLUMNS)]
    for j in judged:
        rows = np.flatnonzero(answers[:, j])
        rows = rows[:: len(rows) // _JUDGED_ROWS + 1]
        if len(np.unique(answers[rows, j])) == 2:
            others, own = np.delete(data.spins, j, axis=1), lowest * data.spins[:, j] > 0
            weights = None if data.weights is None else data.weights[rows]
            fit = LogisticRegression(max_iter=1000).fit(others[rows], answers[rows, j], weights)
            total += lowest[own] @ np.exp(-fit.decision_function(others[own]).clip(-3))
    return total * len(used) / len(judged) / (data.n - least + 1)  # each is reached in so many ways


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
