"""How near a fitted estimator is to the true model, and how well it predicts unseen rows."""

from typing import Any

import numpy as np
from scipy import optimize, sparse, special

from mnlearn.analysis.prediction import PRIOR_ROWS, conditionals
from mnlearn.common.types import Floats
from mnlearn.data import BinaryData
from mnlearn.learners.other_estimators import adjacency_of, couplings_of
from mnlearn.model import IsingModel
from mnlearn.model.conditionals import blocks, log_chances
from mnlearn.regression.pseudolikelihood.design import Design
from mnlearn.regression.pseudolikelihood.refit import refit


def edge_scores(estimator: object, truth: IsingModel) -> dict[str, Any]:
    """Compare the edge sets. Precision is 1 where none is found, and recall where none exists."""
    found = adjacency_of(estimator, range(truth.n))
    claimed = int(np.triu(found).sum())
    real = truth.edges()
    hits = sum(bool(found[i, j]) for i, j, _ in real)
    return {
        "precision": hits / claimed if claimed else 1.0,
        "recall": hits / len(real) if real else 1.0,
        "f1": 2 * hits / (claimed + len(real)) if claimed or real else 1.0,
        "exact": hits == claimed == len(real),
        "edges": claimed,
        "true_edges": len(real),
    }


def coupling_error(estimator: object, truth: IsingModel) -> float:
    """Return ‖Ĵ − J‖ / ‖J‖, or NaN if the estimator has no couplings or the truth no edges."""
    couplings = _best_guess(estimator, truth.n)
    size = np.linalg.norm(truth.sparse_couplings.data)
    binarised = not truth.is_binary and getattr(estimator, "binarize", None) is not None
    if couplings is None or size == 0 or binarised:
        return np.nan
    return float(np.linalg.norm(couplings - truth.sparse_couplings) / size)


def predictive_couplings(estimator: object, train: BinaryData) -> Floats:
    """Return the estimator's couplings, or those refitted on its edges if it has none."""
    couplings = _best_guess(estimator, train.n)
    if couplings is None:
        if not train.is_binary:
            raise ValueError("it has no couplings, which are refitted only in a binary table")
        couplings = refit(Design(train), adjacency_of(estimator, range(train.n)))[0]
    couplings = (couplings + couplings.T) / 2
    np.fill_diagonal(couplings, 0)
    return couplings


def held_out_score(couplings: Floats, train: BinaryData, test: BinaryData) -> float:
    """Return the test rows' mean pseudo-log-likelihood, with fields fitted to the training rows.

    All learners get their fields in this one way, so that only their couplings compete.
    """
    matrix = sparse.csr_array(couplings)
    if train.is_binary:
        fields: Any = _fields(matrix, train)
    else:
        fields = [given.fields for given in conditionals(matrix, train)]
    rows = test.to_frame().to_numpy()
    return IsingModel(matrix, fields).pseudo_log_likelihood(rows, test.weights)


def _best_guess(estimator: object, n: int) -> Floats | None:
    mean = getattr(estimator, "posterior_mean_", None)
    return couplings_of(estimator, n) if mean is None else mean


def _fields(couplings: sparse.csr_array, data: BinaryData) -> Floats:
    """Return the fields under which each column expects the ones that it has."""
    weights = np.ones(len(data.spins)) if data.weights is None else data.weights
    ones, observed, fields = weights @ (data.spins > 0), data.spins != 0, np.zeros(data.n)

    def excess(shift: float, j: int, odds: Floats) -> float:
        expected = weights @ (observed[:, j] * special.expit(odds + shift))
        return expected - ones[j] + PRIOR_ROWS * (special.expit(odds.mean() + shift) - 0.5)

    # Beside a missing cell the odds depend on the other fields too, which a second pass sees.
    for _ in range(1 if observed.all() else 2):
        logs = (log_chances(couplings, fields, block) for block in blocks(data.spins))
        log_odds = np.concatenate([high - low for low, high in logs])
        reach = abs(log_odds).max() + np.log(2 * data.size / PRIOR_ROWS + 2)  # brackets every root
        for j, odds in enumerate(log_odds.T.copy()):
            fields[j] += optimize.brentq(excess, -reach, reach, (j, odds)) / 2
    return fields
