"""Rough statistics for every pair at once, which decide where exact tests are worth their cost."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mnlearn.pseudolikelihood.design import Design
from mnlearn.pseudolikelihood.kernels import Floats, Small, regress_and_profile
from mnlearn.pseudolikelihood.refit import RIDGE
from mnlearn.support import kernel

_NODES, _ROWS = 1024, 2048  # the blocks of the matrix products
_CELLS = 1 << 24  # of residuals held at once


class Screen:
    """Each node's regression on its neighbours, and the score of every other covariate.

    Row i of `score` and `information` belongs to node i's regression. For a neighbour they hold
    the Wald form, coefficient × information, so a pair's estimate is always their ratio.
    """

    def __init__(self, design: Design) -> None:
        self.design = design
        n = design.n
        self.score = np.zeros((n, n), dtype=np.float32)
        self.information = np.zeros((n, n), dtype=np.float32)
        self._fields = np.zeros(n)
        self._covariance = np.zeros((n, n), dtype=np.float32)
        for rows, block in self._centred_blocks():
            block *= np.sqrt(design.weights[rows] / design.weights.sum(), dtype=np.float32)
            self._covariance += block @ block.T
        self._estimates: list[dict[int, float]] = [{} for _ in range(n)]

    def refresh(self, nodes: Sequence[int], neighbours: list[set[int]]) -> None:
        """Refit `nodes`; one matrix product then gives all of their scores."""
        m = len(self.design.weights)
        step = max(1, min(_NODES, _CELLS // m))
        for start in range(0, len(nodes), step):
            batch = list(nodes[start : start + step])
            residuals = np.empty((len(batch), m), dtype=np.float32)
            for residual, node in zip(residuals, batch, strict=True):
                self._refit(node, sorted(neighbours[node]), residual)
            scores = np.zeros((len(batch), self.design.n), dtype=np.float32)
            for rows, block in self._centred_blocks():
                scores += residuals[:, rows] @ block.T
            self.score[batch] = scores
            for node in batch:
                for j, estimate in self._estimates[node].items():
                    self.score[node, j] = estimate * self.information[node, j]

    def estimates(
        self, first: NDArray[np.intp] | slice, second: NDArray[np.intp] | slice
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Return the estimate of each pair's coupling and its variance, from both ends."""
        score = self.score[first, second] + self.score.T[first, second]
        information = self.information[first, second] + self.information.T[first, second]
        return score / information, 2 / information

    def contrary(self, first: Any, second: Any, couplings: Any) -> Any:
        """Whether each pair shows under half the covariance that its coupling alone would give."""
        C = self._covariance
        implied = np.tanh(abs(couplings)) * C[first, first] * C[second, second]
        return np.sign(couplings) * C[first, second] < implied / 2

    def _refit(self, node: int, others: list[int], residual: NDArray[np.float32]) -> None:
        table, places = self.design.table(node, others)
        known = self._estimates[node]
        beta = np.array([self._fields[node], *(known.get(j, 0.0) for j in others)])
        means, self.information[node] = regress_and_profile(
            table, beta, RIDGE, self._covariance, np.array(others, dtype=np.int64)
        )
        self._fields[node] = beta[0]
        self._estimates[node] = dict(zip(others, beta[1:].tolist(), strict=True))
        _residuals(self.design.columns[node], means, places, self.design.weights, residual)

    def _centred_blocks(self) -> Iterator[tuple[slice, NDArray[np.float32]]]:
        means = self.design.means.astype(np.float32)[:, None]
        for start in range(0, len(self.design.weights), _ROWS):
            rows = slice(start, start + _ROWS)
            spins = self.design.columns[:, rows]
            yield rows, spins - (means * abs(spins) if self.design.gaps else means)


@kernel()
def _residuals(
    y: Small, means: Floats, places: NDArray[np.int32], weights: Floats, out: NDArray[np.float32]
) -> None:
    for row in range(len(y)):
        out[row] = weights[row] * (y[row] - abs(y[row]) * means[places[row]])
