"""What the other columns suggest for each pair, which the prior may learn to follow.

Two items that relate to the rest in the same way tend to have a strong positive edge. Their
*similarity* is the cosine between their correlations with all other columns. Recoding a column
turns over both its couplings and its similarities, so the prior stays free of the coding.
"""

import numpy as np

from mnlearn.common.types import Indices, Singles
from mnlearn.learners.bayesian.likelihood import Likelihood

_LEAST_SPREAD = 0.05  # added to a column's standard deviation, so that rare ones count for less


def covariance_and_similarity(
    likelihood: Likelihood, nodes: Indices | slice = slice(None)
) -> tuple[Singles, Singles]:
    """Return the `nodes`' covariance given the covariates, and their similarity, from −1 to 1."""
    blocks = likelihood.residual_blocks
    variance = np.sum([np.einsum("ir,ir->i", block, block) for _, block in blocks()], axis=0)
    spread = np.sqrt(variance[nodes])[:, None] + _LEAST_SPREAD

    # Terms of the sum that take both factors from one row would echo the pair's own noise.
    correlation, echo = np.zeros((2, len(spread), len(spread)), np.float32)
    for rows, block in blocks():
        block = block[nodes] / spread
        correlation += block @ block.T
        squares = block**2 / likelihood.repeats[rows]
        echo += (block * (squares.sum(axis=0) / 2 - squares)) @ block.T
    # Centring ties the rows together, which repeats a little of that echo across rows.
    cases, covariates = float(likelihood.repeats.sum()), len(likelihood.terms) - 1
    echo *= cases / max(cases - 1 - covariates / likelihood.evidence.echo, 1)  # each takes a row
    own = correlation.diagonal().copy()
    np.fill_diagonal(correlation, 0)
    suggested = correlation @ correlation.T
    lengths = np.sqrt(np.maximum(suggested.diagonal()[:, None] - correlation**2, 0)) + 1e-3
    suggested -= echo
    suggested -= echo.T
    suggested += 1e-4 * correlation  # decides where the other columns are silent
    suggested /= lengths * lengths.T
    np.fill_diagonal(correlation, own)
    return correlation * spread * spread.T, suggested.clip(-1, 1)
