"""Tests of the weights that a regression with the exponential loss selected."""

import numpy as np

from mnlearn.common.types import Floats
from mnlearn.regression.penalised.nodes import Regressions
from mnlearn.regression.penalised.problem import Nodewise, row_chunks


def z_scores(problem: Nodewise, fits: Regressions, node: int) -> Floats:
    """Undo a node's shrinkage by one Newton step, and divide by the sandwich standard errors."""
    support = np.flatnonzero(fits.coef[node])
    theta = np.r_[fits.intercept[node], fits.coef[node, support]]
    score, hessian, outer = np.zeros(len(theta)), *np.zeros((2, len(theta), len(theta)))
    for rows in row_chunks(problem.columns[node]):
        terms = np.vstack([np.ones(len(rows)), problem.values(node, support, rows)])
        terms *= problem.columns[node, rows]
        losses = problem.loss(theta @ terms)
        weighted = terms * (problem.weights[rows] * losses)
        score += weighted.sum(axis=1)
        hessian += weighted @ terms.T
        outer += (weighted * losses) @ terms.T
    inverse = np.linalg.inv(hessian + 1e-9 * hessian[0, 0] * np.eye(len(theta)))
    variances = np.maximum(np.diag(inverse @ outer @ inverse), 1e-300)
    return ((theta + inverse @ score) / np.sqrt(variances))[1:]
