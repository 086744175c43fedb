"""Each node's logistic regression on its partners and on the covariates."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import joblib
import numpy as np
from scipy import sparse

from mnlearn.common.types import Floats, Indices, Mask, Singles, Spins
from mnlearn.data import BinaryData
from mnlearn.data.evidence import Evidence
from mnlearn.learners import sum_score
from mnlearn.learners.bayesian import kernels
from mnlearn.learners.bayesian.gaps import Gaps
from mnlearn.learners.bayesian.pairs import Pairs
from mnlearn.learners.covariates import RIDGE
from mnlearn.regression.columns import transpose

_LEAST_LEFT = 0.05  # of the rows' weight, however many the covariates
_INTERCEPT_RIDGE = 0.1  # leaves a value that was never seen about a sixth of a row
_ROWS = 2048  # in a block: enough for fast matrix products
_WORTH_THREADS = 1e8  # operations; joblib takes some 10 ms to gather its threads
NO_RESIDUALS = np.empty((0, 0), np.float32)


class Likelihood:
    """The distinct rows of a table, column by column.

    Node i's field is its terms' effects plus Σ_j J_ij (x_j − mean_j). Its regression uses the rows
    that observe it. A missing partner is summed out, given that partner's other neighbours.

    Attributes
    ----------
    columns, responses : (n, m) spins; a response is 0 where its regression skips the row.
    weights : what each row is worth to a typical pair; see `Evidence`.
    repeats : the independent cases in each row, as far as they would echo a pair's own noise.
    seen : the weight of the rows that observe each node.
    terms : (terms, m) a row of ones, then the covariates.
    ridge : the prior precision of each coefficient of a node's field.
    sizes, units : each node's number of levels, and the length of score that counts as 1.
    brake : what each node's Newton steps are divided by, at least.
    """

    def __init__(
        self,
        data: BinaryData,
        covariates: Floats,
        n_jobs: int | None,
        ridge: float = RIDGE,
        spent: int = 0,
    ) -> None:
        self.evidence = data.evidence or Evidence(data.size, data.size)
        kept, weights, cases = _distinct_rows(data, covariates)
        left = max(1 - spent / weights.sum(), _LEAST_LEFT)  # of the rows, once some are `spent`
        self.weights = weights * left / self.evidence.inflation
        self.repeats = (cases / self.evidence.echo).astype(np.float32)
        self.n, self._threads = data.n, joblib.effective_n_jobs(n_jobs)
        self.terms = np.ascontiguousarray(np.vstack([np.ones(len(kept)), covariates[:, kept]]))
        self.ridge = np.r_[_INTERCEPT_RIDGE, np.full(len(covariates), ridge)]
        self.sizes, self.units, self.brake = data.sizes, np.ones(data.n), np.ones(data.n)
        self._read(BinaryData(data.spins[kept], data.names, levels=data.levels))

    def _read(self, data: BinaryData) -> None:
        self.columns = self.responses = transpose(data.spins)
        if selection := self.evidence.selection:
            self.responses = transpose(sum_score.unselected(data, selection))
        sums = np.einsum("ir,r->i", self.columns, self.weights)
        self.seen = np.einsum("ir,r->i", self.columns != 0, self.weights)
        self.means = sums / np.where(self.seen, self.seen, 1)
        self.gaps = Gaps(data.spins, self.means, self.terms, self.weights)

    def independent_effects(self) -> Floats:
        """Return (n, terms) effects from which to start: those of independent columns."""
        effects = np.zeros((self.n, len(self.terms)))
        effects[:, 0] = np.arctanh(self.means * (1 - 1 / (self.weights.sum() + 2)))
        return effects

    def deviations(self, nodes: Indices | slice, rows: Mask | slice) -> Singles:
        """Return these nodes' deviations from their means in these rows, with 0 where missing."""
        spins = self.columns[nodes][:, rows]
        result = spins.astype(np.float32)
        result -= self.means[nodes, None].astype(np.float32)
        return result * (spins != 0) if self.gaps.expected.size else result

    def two_valued(self, nodes: int | slice) -> Spins:
        """Return the responses of binary nodes as ±1 or 0."""
        return self.responses[nodes]

    def expect_gaps(self, pairs: Pairs, theta: Floats) -> None:
        """Take the coefficients from which missing cells are expected."""
        self.gaps.update(pairs, theta)

    def centred_blocks(self) -> Iterator[tuple[slice, Singles]]:
        """Yield blocks of rows as (n, rows) deviations from the mean, with 0 where missing."""
        for start in range(0, len(self.weights), _ROWS):
            rows = slice(start, start + _ROWS)
            yield rows, self.deviations(slice(None), rows)

    def residual_blocks(self) -> Iterator[tuple[slice, Singles]]:
        """Yield those blocks less what the covariates explain, times √(each row's share)."""
        roots, basis, explained = self._explained
        for rows, block in self.centred_blocks():
            yield rows, block * roots[rows] - explained @ basis[rows].T

    @property
    def leverages(self) -> Singles:
        """Each row's leverage in a regression on the terms."""
        return (self._explained[1] ** 2).sum(axis=1)

    @cached_property
    def _explained(self) -> tuple[Singles, Singles, Singles]:
        """√(each row's share), an orthonormal basis of the terms, and the columns in that basis."""
        roots = np.sqrt(self.weights / self.weights.sum()).astype(np.float32)
        basis, strengths, _ = np.linalg.svd(self.terms.T * roots[:, None], full_matrices=False)
        basis = basis[:, strengths > 1e-6].astype(np.float32)
        parts = [(block * roots[rows]) @ basis[rows] for rows, block in self.centred_blocks()]
        return roots, basis, np.sum(parts, axis=0)

    def differentiate(
        self, layout: kernels.Layout, theta: Floats, curved: Mask, information: Floats
    ) -> Floats:
        """Return the gradient at `theta`, and renew the `information` of the `curved` nodes."""
        gradient, work = (
            np.empty(len(theta)),
            partial(self._work, layout, curved, len(self.weights)),
        )
        arguments = self._rows, layout, theta, curved, gradient, information, NO_RESIDUALS
        self.for_nodes(kernels.differentiate, work, *arguments)
        return gradient

    def residuals(self, nodes: Indices, layout: kernels.Layout, theta: Floats) -> Singles:
        """Return w (y − E[y]) for these nodes, in every row."""
        result = np.empty((len(nodes), len(self.weights)), np.float32)
        flat, unused = np.zeros(self.n, bool), np.empty(len(theta))
        kernels.differentiate(nodes, self._rows, layout, theta, flat, unused, unused, result)
        return result

    def for_nodes(
        self, function: Callable[..., None], work: Callable[[], Floats], *arguments: Any
    ) -> None:
        """Call a kernel on all nodes, shared among the threads by the `work` of each."""
        nodes, threads = np.arange(self.n), self._threads
        if threads == 1 or (so_far := work().cumsum())[-1] < _WORTH_THREADS:
            return function(nodes, *arguments)
        cuts = np.searchsorted(so_far, so_far[-1] * np.arange(1, threads) / threads)
        calls = (joblib.delayed(function)(part, *arguments) for part in np.split(nodes, cuts))
        joblib.Parallel(threads, require="sharedmem")(calls)

    def _work(self, layout: kernels.Layout, curved: Mask, rows: int) -> Floats:
        """Return the operations that `differentiate` takes for each node."""
        sizes = np.diff(layout[0])
        return rows * (sizes + 20 * (self.sizes - 1) + curved * sizes**2 / 20)

    def fit_fields(self, couplings: sparse.csr_array) -> tuple[Floats | list[Floats], Floats]:
        """Return the fields that best predict each cell, and the covariates' effects on them."""
        effects = self._fit_effects(couplings)
        return effects[:, 0] - couplings @ self.means, effects[:, 1:]

    def _fit_effects(self, couplings: sparse.csr_array, imagined: Floats | float = 0.0) -> Floats:
        upper, q = sparse.triu(couplings, format="coo"), len(self.ridge)
        pairs = Pairs(upper.row.astype(np.intp), upper.col.astype(np.intp), self.n, q)
        theta = pairs.coefficients(self.independent_effects(), upper.data)
        layout = pairs.starts, pairs.partner, q * q * np.arange(self.n + 1)
        information = np.empty((self.n, q, q))
        for iteration in range(60):
            self.expect_gaps(pairs, theta)
            gradient = self.differentiate(layout, theta, np.ones(self.n, bool), information.ravel())
            slope = gradient[pairs.fields] + imagined - self.ridge * theta[pairs.fields]
            step = np.linalg.solve(information + np.diag(self.ridge), slope[..., None])[..., 0]
            reach = 1 / (1 + iteration / 8)  # shrinks, so that Newton's steps cannot cycle
            theta[pairs.fields] += (
                step / np.maximum(abs(step).max(axis=1) / reach, self.brake)[:, None]
            )
            if abs(step).max() < 1e-4:
                break
        return theta[pairs.fields]

    @property
    def _rows(self) -> kernels.Rows:
        table = self.columns, self.means, self.terms, self.responses, self.weights
        return *table, self.gaps.expected, self.gaps.leak


def _distinct_rows(data: BinaryData, covariates: Floats) -> tuple[Indices, Floats, Floats]:
    """Return one row of each kind, each kind's weight, and the independent cases that make it up.

    The order ignores the table's. Rows with gaps come first, so that the rest skip their cost.
    Empty ones are left out.
    """
    parts = [data.spins.view(np.uint8)]
    if data.is_binary:
        parts = [np.packbits(side, axis=1) for side in (data.spins > 0, data.spins < 0)]
    keys = np.hstack(
        [data.spins.all(axis=1, keepdims=True), *parts, covariates.T.copy().view(np.uint8)]
    )
    keys = np.ascontiguousarray(keys).view(f"V{keys.shape[1]}").ravel()
    _, kept, kind = np.unique(keys, return_index=True, return_inverse=True)
    weights = np.bincount(kind, data.weights).astype(float)
    cases = weights.clip(1)
    if data.weights is not None and data.weights_are == "sampling":
        cases = weights**2 / np.bincount(kind, data.weights**2)
    used = data.spins[kept].any(axis=1) | (not data.spins.any())
    return kept[used], weights[used], cases[used]
