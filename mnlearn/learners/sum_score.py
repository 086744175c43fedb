"""Tables whose rows were kept for a high sum score, as a clinical sample is.

Among such rows a 0 in one column implies a 1 in another, which looks like a negative edge.
"""

import warnings
from dataclasses import replace

import numpy as np
from scipy import special

from mnlearn.common.types import Floats, Indices, Mask, Spins
from mnlearn.data import BinaryData, DataWarning
from mnlearn.data.evidence import Selection
from mnlearn.model.incomplete import columns_of

_SURE = 6.0  # nats, by which sums that are cut off must be likelier than sums that thin out
_HINT = 3.0  # such nats, and rows that the network predicts below the cliff, for a correction
_BRINK = 0.03  # of the rows lie below a cliff at most, and on one that was searched for at least
_STRAGGLERS = 5  # times the rows below a cliff would be there without it, at least
_CONFIRMED = 0.5  # of the rows that the sums predict below the cliff, the network must predict too
_ENOUGH = 8.0  # or so many rows, which are a hint whatever the sums say
_PLENTY = 20.0  # rows, whose absence is proof even where the sums are too few or too uneven to say
_SEARCHED = 3  # times that proof, for a sum that is the best of many
_FEWEST = 3  # rows at the lowest sum; fewer are the end of a tail
_STEPS = 60
_FITTED_ROWS = 200  # at least, from the lowest sum up
# Of the rows have one sum where it is fixed, as in "choose five", with slips. A sum of 1 needs
# more, since "tick at least one" is the commoner cause.
_FIXED = 0.75, 0.95
_CEILING = 0.25  # of the rows at a low greatest sum: columns exclude each other, as dummies do
_SLIPS = 60  # at most, or some of them would have lowered the sum
_JUDGED_COLUMNS, _JUDGED_ROWS = 40, 5000  # at most, in the regressions that must confirm it
_ABSENT = 1 / 3  # as many rows of zeros as a table has: fewer bias a coupling by under 0.07
_OUTSIDE = 0.3  # of the rows just above the cliff hold other columns, if some alone make it


def responses(data: BinaryData, min_sum: int | None) -> Spins:
    """Return the spins, with 0 wherever a column's regression must skip the row.

    Where the other columns alone reach `min_sum`, the row would have been kept with any value,
    so the selection leaves that conditional distribution as it is in the population.
    """
    if not min_sum:
        return data.spins
    codes = data.codes().clip(0)
    return data.spins * (codes.sum(axis=1, keepdims=True) - min_sum >= codes)


def unselected(data: BinaryData, selection: Selection) -> Spins:
    """Return `responses` under a selection on any sum."""
    signs, spins = np.array(selection.signs), data.spins.copy()
    spins[:, signs != 0] *= responses(scored(data, signs), selection.least) != 0
    return spins


def scored(data: BinaryData, signs: Indices) -> BinaryData:
    """Return the columns that have a sign, with the codes of the negative ones reversed."""
    used = np.flatnonzero(signs)
    part = columns_of(data, used)
    spins = part.spins
    mirrored = np.where((signs[used] < 0) & (spins != 0), 2 * part.sizes - 4 - spins, spins)
    return replace(part, spins=mirrored.astype(np.int8), weights_are=data.weights_are)


def selected_at(data: BinaryData, search: float = 0.0) -> Selection | None:
    """Return the selection on the sum score that the rows suggest, if any.

    The sums then end at a cliff, which no smooth distribution and no part of the network explains.
    A few rows may lie below it, as when a study let some in by mistake. The correction holds with
    or without a selection, so a hint will do; but the best of e^`search` sums needs more proof.
    """
    gaps, top, searched = data.spins == 0, data.sizes - 1, search > 0
    codes = data.codes() + gaps.view(np.int8)
    sums = codes.sum(axis=1, dtype=np.int32).astype(np.intp)
    possible = sums + np.einsum("ri,i->r", gaps, top) if gaps.any() else sums
    cases = data.weights if data.weights_are == "counts" else None
    cases = np.ones(len(sums)) if cases is None else cases
    # Rows may have lost cells after they were chosen, or have been chosen with their gaps.
    readings = {_brink(possible, cases): (possible, cases * (sums == possible))}
    readings |= {_brink(sums, cases): (sums, cases)}
    for least, (reached, judged) in readings.items():
        counts = np.bincount(sums, judged * (sums >= least), top.sum() + 2).astype(float)
        if not least or counts[least] < max(_FEWEST, searched * _BRINK * cases.sum()):
            continue
        short, others = cases[reached < least].sum(), cases.sum() - counts[least]
        slipped = short and least > 2 and others < counts[least]  # a fixed sum, missed either way
        slips = min(_SLIPS, _ENOUGH * (top.sum() - least) / least)  # high sums slip down sooner
        if slipped or others < min((1 - _FIXED[least == 1]) * cases.sum(), slips):
            continue
        highest = np.flatnonzero(counts)[-1]
        if least < highest < top.sum() / 2 and counts[highest] > _CEILING * counts.sum():
            continue
        gain, expected = _cliff(counts[:-1], least)
        lowest, above = (judged * (sums == least + step) for step in (0, 1))
        hinted = gain >= (max(_SEARCHED * _SURE, _SURE + search) if searched else _HINT)
        if not (hinted or (counts[least] >= _ENOUGH and not searched)):
            continue
        if _made_by_some(codes > 0, lowest, above):
            continue
        lost = _predicted_below(data, least, lowest, _FEWEST if searched else _JUDGED_COLUMNS)
        lost = (lost - _STRAGGLERS * short) / (_SEARCHED if searched else 1)
        needed = min(_CONFIRMED * expected, _ENOUGH) if gain >= _SURE else _PLENTY
        if lost >= min(needed, _HINT if hinted and gain < _SURE else _ENOUGH):
            doubted = short or lost < needed or _made_by_some(codes > 0, lowest, above, _BRINK)
            return Selection.plain(least, data.names, strict=not doubted)
    return None


def of_listed_items(data: BinaryData) -> Selection | None:
    """Return the selection of baskets, where items that were left out hide its cliff.

    It costs the rows of only zeros, so it is made only if a good part of such rows is absent.
    """
    zeros = (data.spins.max(axis=1) < 0).mean() if data.unlisted and data.n > 2 else 0
    hidden = data.unlisted > _ABSENT * zeros > 0
    return Selection.plain(1, data.names, strict=False) if hidden else None


def _brink(sums: Indices, cases: Floats) -> int:
    """Return the least sum, but for stragglers: a few rows that are far fewer than those above."""
    counts = np.bincount(sums, cases)
    below = counts.cumsum() - counts
    brinks = (2 * _STRAGGLERS * below < counts) & (below <= _BRINK * counts.sum())
    return int(np.flatnonzero(brinks)[-1])


def _cliff(counts: Floats, least: int) -> tuple[float, float]:
    """Return the log likelihood ratio for a cut below `least`, and the rows it lost just below.

    The sums of a network of equal couplings have the log weight ln C(n, s) + a s + b s². That is
    fitted with and without a cut, to the lower half of the rows so that a second mode does no harm.
    """
    top = len(counts) - 1
    wanted = np.clip(_FITTED_ROWS, counts.sum() / 2, counts.sum() - 0.5)
    half = int(counts.cumsum().searchsorted(wanted))
    sums = np.arange(min(max(half, least + 2), top) + 1)
    shares, rows = counts[sums] / counts[sums].sum(), counts[sums].sum()
    powers = ((sums - least) / max(sums[-1] - least, 1)) ** np.c_[[1, 2]]
    ways = -special.gammaln(sums + 1) - special.gammaln(top - sums + 1)
    ways -= (ways[-1] - ways[least]) * powers[0]

    def fit(first: int) -> tuple[float, Floats]:
        """Return the least loss over the sums from `first` up, by Newton's method."""
        own, seen, best, found = powers[:, first:], shares[first:], np.inf, ways
        theta = step = np.zeros(2)
        for _ in range(_STEPS):
            logs = ways + (theta + step) @ powers
            logs -= np.logaddexp.reduce(logs[first:])
            if (loss := -seen @ logs[first:]) > best:
                step = step / 2
                continue
            best, found, theta, chances = loss, logs, theta + step, np.exp(logs[first:])
            centred = own - (own @ chances)[:, None]
            slope = centred @ seen
            step = np.linalg.solve(centred * chances @ centred.T + 1e-6 * np.eye(2), slope)
            if rows * slope @ step < 0.01:
                break
        return best, found

    (cut, logs), (smooth, _) = fit(least), fit(0)
    lost = np.exp(min(logs[least - 1], 0))
    return rows * (smooth - cut), rows * lost


def _made_by_some(raised: Mask, lowest: Floats, above: Floats, share: float = 0) -> bool:
    """Whether some columns alone make the cliff, as a constant or a set of dummies does.

    The other columns are often `raised` in the rows just `above`, more so than columns that were
    missed by chance, and at most this `share` as often in the `lowest`.
    """
    counts, higher = (rows[rows > 0] @ raised[rows > 0] for rows in (lowest, above))
    missed = (counts == 1).sum() / lowest.sum()  # in a row, by Good and Turing's rule
    others = counts * above.sum() <= share * higher * lowest.sum()
    return bool(above @ raised[:, others].any(axis=1) > (_OUTSIDE + missed) * above.sum())


def _predicted_below(data: BinaryData, least: int, lowest: Floats, most: int) -> float:
    """Return the rows that the network predicts with a sum of `least` − 1.

    Lowering a code of a `lowest` row gives one. The odds of that come from the column's regression
    on the steps that a selection leaves alone. Between opposed columns they are tiny. At `most` so
    many columns stand for all.
    """
    from sklearn.linear_model import LogisticRegression

    codes, scores, top, total = data.codes(), data.scores(), data.sizes - 1, 0.0
    sums, edge = codes.clip(0).sum(axis=1), np.flatnonzero(lowest)
    used = np.flatnonzero((codes[edge] > 0).any(axis=0))
    judged = used[:: -(-len(used) // most)]

    def terms(j: int, rows: Indices, steps: Spins) -> Floats:
        own = steps[:, None] == np.arange(1, top[j])
        return np.c_[np.delete(scores[rows], j, axis=1), own]

    for j in judged:
        code, stride = codes[:, j], len(codes) // _JUDGED_ROWS + 1
        upper = np.flatnonzero((code > 0) & (sums > least))[::stride]
        lower = np.flatnonzero((code >= 0) & (code < top[j]) & (sums >= least))[::stride]
        if len(upper) and len(lower):
            rows, is_upper = np.r_[upper, lower], np.repeat([1, 0], [len(upper), len(lower)])
            weights = None if data.weights is None else data.weights[rows]
            fit = LogisticRegression(max_iter=1000)
            fit.fit(terms(j, rows, code[rows] - is_upper), is_upper, weights)
            own = edge[code[edge] > 0]
            odds = np.exp(-fit.decision_function(terms(j, own, code[own] - 1)).clip(-3))
            ways = (codes[own] < top).sum(axis=1) + (code[own] == top[j])  # to reach that row
            total += lowest[own] @ (odds / ways)
    return total * len(used) / len(judged)


def warn_if_selected(data: BinaryData) -> None:
    """Warn of a selection on the sum score, for a learner that does not correct for it."""
    if (found := selected_at(data)) and found.strict:
        least = found.least
        warnings.warn(
            f"no row has a sum score under {least}, where many would be expected. If rows were "
            "selected on that score, false negative edges appear: BayesianIsing corrects for it, "
            f"as ELasso does with min_sum={least} (--min-sum {least})",
            DataWarning,
            stacklevel=3,
        )
