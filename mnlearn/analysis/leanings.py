"""The odds with which rows would lie in one group or another, if the groups had one network.

Groups with the same couplings may still differ in their fields. The couplings then cancel from the
odds of a row's group, which leaves a logistic model that is linear in the columns' levels.
"""

from collections.abc import Collection, Hashable
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from mnlearn.analysis.resampling import Cases, Rows
from mnlearn.common.types import Floats

_PRECISIONS = np.geomspace(1e4, 0.1, 16)  # of the coefficients' prior: from no difference to any
_FLAT = 1e-6  # the precision of the intercept's prior
_STEPS, _CONVERGED = 25, 1e-4


class Source(NamedTuple):
    """A column that the odds may heed."""

    role: Literal["variable", "covariate", "weights"]
    name: Hashable


_WEIGHTS = Source("weights", "weights")


def sources_of(rows: Rows) -> list[Source]:
    """Return the variables in their order, and then the other columns."""
    covariates = () if rows.covariates is None else rows.covariates
    return [
        *(Source("variable", name) for name in rows.data.names),
        *(Source("covariate", name) for name in covariates),
        *[_WEIGHTS] * (rows.data.weights is not None),
    ]


def terms_of(cases: Cases, heeded: Collection[Source]) -> Floats:
    """Return what groups may differ in, for each row: levels, gaps, covariates and weight."""
    terms, heeded = [], set(heeded)
    variables = [Source("variable", name) in heeded for name in cases.data.names]
    for codes in cases.data.to_frame().to_numpy(float).T[variables]:
        gaps = np.isnan(codes)
        for level in np.unique(codes[~gaps])[1:]:
            reached = codes >= level
            terms.append(np.where(gaps, reached[~gaps].mean(), reached))
        terms.append(gaps)
        if len(np.unique(codes[~gaps])) > 2:  # groups differ most in their mean answers
            terms.append(np.where(gaps, codes[~gaps].mean(), codes))
    frame = pd.DataFrame(cases.covariates)
    if names := [name for name in frame if Source("covariate", name) in heeded]:
        given = pd.get_dummies(frame[names]).select_dtypes(["number", "bool"]).astype(float)
        terms.extend(((given - given.mean()) / given.std()).fillna(0).to_numpy().T)
    if cases.data.weights is not None and _WEIGHTS in heeded:
        weights = cases.data.weights / cases.counts
        terms.extend([np.log(weights), np.log(weights / weights.mean()) ** 2])
    matrix = np.array(terms, dtype=float).reshape(-1, len(cases.counts)).T
    return matrix[:, np.ptp(matrix, axis=0) > 1e-9]


def log_odds(terms: Floats, outcomes: Floats, counts: Floats, intercept: bool) -> Floats:
    """Return the slopes of a logistic regression, under the normal prior that the rows favour.

    The prior's width maximises Laplace's approximation of the evidence. So groups that look alike
    get odds near 1, and a test that is as exact and as powerful as the plain one.
    """
    slopes = terms.shape[1]
    if intercept:
        terms = np.column_stack([terms - terms.mean(axis=0), np.ones(len(terms))])
    beta = np.zeros(terms.shape[1])
    best, most = beta, -np.inf
    for precision in _PRECISIONS:
        prior = np.where(np.arange(len(beta)) < slopes, precision, _FLAT)
        for _ in range(_STEPS):
            chances = expit(terms @ beta)
            curvature = terms.T * (counts * chances * (1 - chances)) @ terms + np.diag(prior)
            gradient = terms.T @ (counts * (outcomes - chances)) - prior * beta
            step = np.linalg.solve(curvature, gradient)
            beta = beta + step / max(1, abs(terms @ step).max() / 4)
            if step @ gradient < _CONVERGED:
                break
        misfit = counts @ np.logaddexp(0, (1 - 2 * outcomes) * (terms @ beta))
        occam = np.log(prior).sum() - np.linalg.slogdet(curvature)[1] - prior @ beta**2
        if (evidence := occam / 2 - misfit) > most:
            best, most = beta, evidence
    return best[:slopes]
