"""Rough statistics for every pair at once, which decide where exact tests are worth their cost."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mnlearn.common.jit import kernel
from mnlearn.common.types import Floats, Indices, Mask, Singles
from mnlearn.regression.pseudolikelihood.design import Design
from mnlearn.regression.pseudolikelihood.kernels import RIDGE, regress_nodes

_NODES, _ROWS = 1024, 2048  # blocks large enough for fast matrix products
_CELLS = 1 << 25  # of residuals held at once: 128 MB


class Screen:
    """Each node's regression on its neighbours, and the score of every other covariate.

    Row i of `score` and `information` belongs to node i's regression. For a neighbour they hold
    the Wald form, coefficient × information, so a pair's estimate is always their ratio.
    `fitted` holds the coefficients themselves, with the fields on its diagonal.
    """

    def __init__(self, design: Design) -> None:
        self.design = design
        n = design.n
        self.score = np.zeros((n, n), dtype=np.float32)
        self.information = np.zeros((n, n), dtype=np.float32)
        self.fitted = np.zeros((n, n), dtype=np.float32)
        self._covariance = np.zeros((n, n), dtype=np.float32)
        for rows, block in self._centred_blocks():
            block *= np.sqrt(design.weights[rows] / design.weights.sum(), dtype=np.float32)
            self._covariance += block @ block.T
        m = len(design.weights)
        self._residuals = np.empty((max(1, min(n, _NODES, _CELLS // m)), m), dtype=np.float32)

    def refresh(self, nodes: Indices, adjacency: Mask) -> None:
        """Refit `nodes`; one matrix product then gives all of their scores."""
        for start in range(0, len(nodes), len(self._residuals)):
            batch = nodes[start : start + len(self._residuals)]
            residuals = self._residuals[: len(batch)]
            variances = regress_nodes(
                self.design.rows, adjacency, batch, self.fitted, self.information, residuals
            )
            _rough_information(self._covariance, adjacency, batch, variances, self.information)
            scores = np.zeros((len(batch), self.design.n), dtype=np.float32)
            for rows, block in self._centred_blocks():
                scores += residuals[:, rows] @ block.T
            wald = self.fitted[batch] * self.information[batch]
            self.score[batch] = np.where(adjacency[batch], wald, scores)

    def estimates(self, first: Indices | slice, second: Indices | slice) -> tuple[Singles, Singles]:
        """Return the estimate of each pair's coupling and its variance, from both ends."""
        score = self.score[first, second] + self.score.T[first, second]
        information = self.information[first, second] + self.information.T[first, second]
        return score / information, 2 / information

    def statistic(self, i: int, j: int) -> float:
        """Return one pair's squared estimate over its variance."""
        score = self.score.item(i, j) + self.score.item(j, i)
        return score**2 / (self.information.item(i, j) + self.information.item(j, i)) / 2

    def contrary(self, first: Any, second: Any, couplings: Any) -> Any:
        """Whether each pair shows under half the covariance that its coupling alone would give."""
        C = self._covariance
        implied = np.tanh(abs(couplings)) * C[first, first] * C[second, second]
        return np.sign(couplings) * C[first, second] < implied / 2

    def _centred_blocks(self) -> Iterator[tuple[slice, Singles]]:
        means = self.design.means.astype(np.float32)[:, None]
        for start in range(0, len(self.design.weights), _ROWS):
            rows = slice(start, start + _ROWS)
            spins = self.design.columns[:, rows]
            yield rows, spins - (means if self.design.complete else means * abs(spins))


@kernel(fastmath=True)
def _rough_information(
    covariance: Singles, adjacency: Mask, nodes: Indices, variances: Floats, information: Singles
) -> None:
    """Fill in the information on absent edges without a pass over the rows.

    It is the variance that a node's neighbours leave unexplained in the other column, as if all
    rows weighed the same in the node's regression.
    """
    n = len(covariance)
    left = np.empty(n)
    for position, node in enumerate(nodes):
        degree = 0
        for j in range(n):
            left[j] = covariance[j, j]
            degree += adjacency[node, j]
        factor, k = np.empty((degree, n)), 0  # rows of a Cholesky factor of the covariance
        for other in range(n):
            if adjacency[node, other]:
                for j in range(n):
                    factor[k, j] = covariance[other, j]
                for earlier in range(k):
                    overlap = factor[earlier, other]
                    for j in range(n):
                        factor[k, j] -= overlap * factor[earlier, j]
                norm = np.sqrt(max(left[other], 0.0) + 1e-4)
                for j in range(n):
                    factor[k, j] /= norm
                    left[j] -= factor[k, j] ** 2
                k += 1
        for j in range(n):
            if not adjacency[node, j]:
                information[node, j] = variances[position] * max(left[j], 0.0) + RIDGE
