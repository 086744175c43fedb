"""Counts of selected points, and the scores that network searches make of them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, xlogy

from eda.types import Bits, Values
from mnlearn.common.jit import kernel
from mnlearn.common.types import Counts

SCORES = ("bic", "mdl", "k2", "bdeu", "aic")
MOST_PARENTS = 16  # a table has 2**parents rows
_EQUIVALENT_SAMPLE = 10  # BDeu's, as in pgmpy


def configurations(X: Bits, variables: Sequence[int]) -> Counts:
    """Read `variables` in each row as a binary number, the first being its highest digit."""
    codes = np.zeros(len(X), dtype=np.int64)
    for variable in variables:
        codes = 2 * codes + X[:, variable]
    return codes


def family_counts(X: Bits, child: int, parents: Sequence[int]) -> Counts:
    """Return (2**len(parents), 2): the rows with each setting of the parents and the child."""
    codes = configurations(X, [*parents, child])
    return np.bincount(codes, minlength=2 << len(parents)).reshape(-1, 2)


def extended_counts(X: Bits, child: int, parents: Sequence[int]) -> Counts:
    """Return `family_counts` with each variable in turn as one more parent, in one pass."""
    codes = configurations(X, [*parents, child])
    totals = np.bincount(codes, minlength=2 << len(parents))
    ones = _sum_rows(np.ascontiguousarray(X), codes, len(totals)).T
    return np.hstack([totals - ones, ones]).reshape(X.shape[1], -1, 2)


def family_score(counts: Counts, score: str) -> Values:
    """Return the score of a child given its parents from (..., settings, 2) counts.

    K2 and BDeu are log marginal likelihoods; BIC (or MDL) and AIC are the log-likelihood less
    ½ ln m, or 1, for each parameter.
    """
    settings = counts.shape[-2]
    zeros, ones = counts[..., 0], counts[..., 1]
    totals = zeros + ones
    if score in ("k2", "bdeu"):
        a = 1.0 if score == "k2" else _EQUIVALENT_SAMPLE / (2 * settings)
        evidence = gammaln(zeros + a) + gammaln(ones + a) - gammaln(totals + 2 * a)
        return evidence.sum(axis=-1) + settings * (gammaln(2 * a) - 2 * gammaln(a))
    likelihood = (xlogy(zeros, zeros) + xlogy(ones, ones) - xlogy(totals, totals)).sum(axis=-1)
    return likelihood - settings * (1.0 if score == "aic" else np.log(totals.sum(axis=-1)) / 2)


def parent_gains(X: Bits, child: int, parents: Sequence[int], score: str) -> Values:
    """Return what each variable would add to the score as one more parent of `child`."""
    scores = family_score(extended_counts(X, child, parents), score)
    gains = scores - family_score(family_counts(X, child, parents), score)
    gains[[child, *parents]] = -np.inf
    return gains


@kernel()
def _sum_rows(X: Bits, groups: Counts, count: int) -> NDArray[np.int32]:
    sums = np.zeros((count, X.shape[1]), dtype=np.int32)
    for row in range(len(X)):
        total, bits = sums[groups[row]], X[row]
        for i in range(len(bits)):
            total[i] += bits[i]
    return sums
