"""The nodewise problem, and the state that every solver of it works on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mnlearn.common.types import Floats, Indices, Mask, Singles, Spins, Words
from mnlearn.regression.columns import column_sums, common_ones
from mnlearn.regression.penalised.covariates import OBSERVED, Predictors
from mnlearn.regression.pseudolikelihood.design import Design

_CONSTANT = 1e-12  # a variance up to this is rounding


@dataclass(frozen=True)
class Nodewise:
    """For each node i, minimise over b and w

        mean φ(x_i (b + Σ_j w_j x_j)) + α Σ_j scale_j |w_j|,

    where φ(u) is ln(1 + exp(-u)), or exp(-u) if `exponential`. The mean is weighted, over the rows
    where x_i is known. A missing x_j stands at its expectation.

    Attributes
    ----------
    columns : (n, m) the responses, one variable a row, and 0 in the rows that it skips.
    covariates : the variables as predictors, with those expectations.
    bits : the signs, 64 rows to a word, from which to guess where a solver should look first.
    weights : (m,) frequencies of the rows.
    means, sizes : (n,) the mean and the total weight of each column's known values.
    gaps : (n,) whether a column has missing values.
    allowed, required : (n, n); w_j is 0 outside the first, and unpenalised within the second.
    scale : (n,), or (n, n) if each node has its own.
    """

    columns: Spins
    covariates: Predictors
    bits: Words
    weights: Floats
    means: Floats
    sizes: Floats
    gaps: Mask
    allowed: Mask
    required: Mask
    scale: Floats
    exponential: bool = False

    @classmethod
    def of(cls, design: Design, allowed: Mask, required: Mask) -> Self:
        """Return the logistic problem on `design`, with an equal penalty on every covariate."""
        columns, weights, means = design.columns, design.weights, design.means
        sizes, gaps = design.sizes, design.gaps
        bits = np.packbits(columns[:, : len(weights) // 64 * 64] > 0, axis=1).view(np.uint64)
        covariates, scale = Predictors.of(design), np.ones(design.n)
        return cls(columns, covariates, bits, weights, means, sizes, gaps, allowed, required, scale)

    @property
    def n(self) -> int:
        """The number of variables."""
        return len(self.columns)

    def distinct(self) -> Self:
        """Return the same problem with equal rows merged, and sorted."""
        signs = np.packbits(self.columns > 0, axis=0)
        known = np.packbits(self.columns[self.gaps] != 0, axis=0)
        keys = np.ascontiguousarray(np.vstack([signs, known]).T)
        _, first, group = np.unique(
            keys.view(f"V{keys.shape[1]}").ravel(), return_index=True, return_inverse=True
        )
        columns = self.columns.take(first, axis=1)
        weights = np.bincount(group, self.weights).astype(float)
        return replace(
            self, columns=columns, covariates=self.covariates.take(first), weights=weights
        )

    def standardised(self) -> Self:
        """Penalise each covariate by its standard deviation, which is as if it were scaled to 1."""
        return replace(self, scale=np.sqrt(np.maximum(1 - self.means**2, _CONSTANT)))

    def standardised_within(self, responses: Spins) -> Self:
        """Confine each regression to the rows where `responses` is not 0, and standardise there."""
        sums, seen = np.zeros((2, self.n, self.n))
        for rows in row_chunks(self.weights):
            mass, spins = abs(responses[:, rows]) * self.weights[rows], self.columns[:, rows]
            sums += mass @ spins.T
            seen += mass @ abs(spins.T)
        means = np.divide(sums, seen, out=np.ones_like(sums), where=seen > 0)
        varied = 1 - means**2 > _CONSTANT
        _, sizes, gaps = column_sums(responses, self.weights)
        return replace(
            self,
            columns=responses,
            sizes=sizes,
            gaps=gaps | self.gaps,
            allowed=self.allowed & varied & varied.diagonal()[:, None],
            scale=np.sqrt(np.maximum(1 - means**2, _CONSTANT)),
        )

    def per_root_size(self, complexity: float) -> Floats:
        """Return √(complexity / m) for each node, where m counts the rows in which it is known."""
        return np.sqrt(complexity / np.where(self.sizes > 0, self.sizes, 1))

    def rough_covariances(self, nodes: Indices) -> Singles:
        """Return the covariances of `nodes` with all columns, ignoring weights and gaps."""
        rows = max(64 * self.bits.shape[1], 1)
        shares = np.bitwise_count(self.bits).sum(axis=1, dtype=np.float32) / rows
        return 4 * (common_ones(self.bits, nodes) / rows - shares[nodes, None] * shares)

    def loss(self, margins: Floats) -> Floats:
        """Return φ."""
        return np.exp(-margins) if self.exponential else np.logaddexp(0.0, -margins)

    def values(self, node: int, variables: Indices, rows: Indices) -> Floats:
        """Return some covariates of a node's regression, one a row."""
        shared, steps, fields, pulls, means = self.covariates
        cells = np.ix_(variables, rows)
        if self.covariates.complete:
            return shared[cells] / steps
        pull = pulls[node, variables, None].astype(np.int16) * self.columns[node, rows]
        expected = (fields[cells] != OBSERVED) & (pulls[node, variables, None] != 0)
        return np.where(expected, means[fields[cells] - pull], shared[cells]) / steps


@dataclass(frozen=True)
class Fits:
    """The regressions of some nodes, one a row, which solvers update in place.

    Attributes
    ----------
    nodes : (b,) the responses.
    factor : (b, n) the penalty on each coefficient, in units of α. Where it is infinite, the
        coefficient is held at its present value.
    coef : (b, n) the coefficients, with the intercept in the node's own place.
    alpha, loss, converged : (b,) the penalty, the mean loss without it, and whether it was solved.
    gradient : (b, n) the loss's last known gradient, or a guess, to guide the native solver.
    """

    nodes: Indices
    factor: Floats
    coef: Floats
    gradient: Singles
    alpha: Floats
    loss: Floats
    converged: Mask

    @classmethod
    def start(cls, problem: Nodewise, nodes: Indices) -> Self:
        """Return the models of `nodes` that have an intercept alone."""
        b, own = len(nodes), (np.arange(len(nodes)), nodes)
        scale = np.broadcast_to(problem.scale, problem.allowed.shape)[nodes]
        factor = np.where(problem.allowed[nodes], scale, np.inf)
        factor[problem.required[nodes]] = 0.0
        factor[own] = 0.0
        coef = np.zeros(factor.shape)
        half_log_odds = np.arctanh(problem.means[nodes].clip(-1 + 1e-9, 1 - 1e-9))
        coef[own] = half_log_odds if problem.exponential else 2 * half_log_odds
        gradient = problem.rough_covariances(nodes)
        gradient *= -1.0 if problem.exponential else -0.5
        return cls(nodes, factor, coef, gradient, np.zeros(b), np.zeros(b), np.ones(b, bool))


# A solver brings the given rows of the fits to the optimum at their `alpha`.
Solver = Callable[[Nodewise, Fits, Indices], None]


def row_chunks(chosen: Floats | Spins, size: int = 4096) -> list[Indices]:
    """Return the rows where `chosen` is not zero, in pieces small enough to expand to floats."""
    rows = np.flatnonzero(chosen)
    return [rows[start : start + size] for start in range(0, len(rows), size)]
