"""Markov chains on one Ising model, one a row."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mnlearn.common.types import Floats, Mask, Spins
from mnlearn.model import exact, levels
from mnlearn.model.sampling.kernels import (
    LANES,
    cluster_flips,
    gibbs_sweeps,
    ordered_flips,
    ordered_sweeps,
    restricted_sweeps,
)

ROUND = 16  # sweeps between cluster moves; the two then take similar time
_UPDATES_PER_CALL = 2**21  # for each chain; Ctrl-C takes effect between calls


class Chains:
    """The moves that leave exp(β · log weight) unchanged. They work in place on (m, n) spins.

    `blocks` marks groups of spins that are also tried turned over as a whole: in every sweep, or
    for ordered variables with every cluster move.
    """

    def __init__(self, couplings: sparse.csr_array, fields: Floats, rng: np.random.Generator):
        self.couplings = couplings.astype(np.float32)
        self.fields = fields
        self.rng = rng
        self.n = len(fields)
        self.sizes, self.is_binary = levels.sizes_of(fields), fields.ndim == 1
        self.blocks = np.zeros((0, self.n), dtype=bool)
        upper = sparse.triu(self.couplings, format="coo")
        self.ends = np.column_stack(upper.coords).astype(np.int32)
        self._strengths = upper.data
        self._graph = (
            self.couplings.indptr.astype(np.int32),
            self.couplings.indices.astype(np.int32),
            self.couplings.data,
        )

    @property
    def cost(self) -> float:
        """The work of one sweep of one chain by `run`, in seconds on a nominal processor.

        Limits on work are stated in these units, so that no result depends on a clock.
        """
        own = 2.5e-9 * self.n if self.is_binary else 2e-9 * float(self.sizes.sum())
        return own + 0.5e-9 * self.couplings.nnz

    @property
    def coldness(self) -> float:
        """Roughly, the logarithm of the range of temperatures over which the model freezes."""
        return float(np.log1p(abs(self.couplings).sum(axis=1).max() + 0.01))

    def schedule(self, steps: int) -> Floats:
        """Return β rising to 1, in steps that are finer where the strongest couplings freeze."""
        rising = np.expm1(self.coldness * np.arange(1, steps + 1) / steps)
        return rising / rising[-1]

    def random(self, count: int) -> Spins:
        """Return uniformly random spins: an exact sample at β = 0."""
        sizes = 2 if self.is_binary else self.sizes
        return 2 * self.rng.integers(sizes, size=(count, self.n), dtype=np.int8) - 1

    def centred(self, spins: Spins) -> NDArray:
        """Return the spins less the middle of each variable's range."""
        return spins if self.is_binary else spins - (self.sizes - 2).astype(np.float32)

    def turned(self, spins: Spins, block: Mask) -> Spins:
        """Return the spins with the scores of a block negated."""
        return np.where(block, (2 * (self.sizes - 2)).astype(np.int8) - spins, spins)

    def log_weights(self, spins: Spins) -> Floats:
        """Return each chain's log probability at β = 1, up to a constant."""
        fields = self.fields.astype(np.float32)
        values = spins.astype(np.float32) if self.is_binary else spins
        return exact.log_weights(self.couplings, fields, values).astype(float)

    def sweep(self, spins: Spins, betas: Floats) -> None:
        """Make one Gibbs sweep at each β."""
        if not self.is_binary:
            self.sweep_within(spins, np.ones(spins.shape, bool), 0, betas)
            return
        fields, schedule = self.fields.astype(np.float32), betas.astype(np.float32)
        stride = max(1, _UPDATES_PER_CALL // self.n)
        for first in range(0, len(spins), LANES):
            batch = spins[first : first + LANES]
            for start in range(0, len(betas), stride):
                part = schedule[start : start + stride]
                gibbs_sweeps(self._graph, fields, self.blocks, part, self._seeds(LANES), batch)

    def sweep_within(self, spins: Spins, free: Mask, min_sum: int, betas: Floats) -> None:
        """Sweep the `free` cells alone, and keep each chain's sum score from `min_sum` up."""
        fields, schedule = self.fields.astype(np.float32), betas.astype(np.float32)
        if self.is_binary:
            restricted_sweeps(self._graph, fields, free, min_sum, schedule, self._seeds(1), spins)
            return
        model, stride = (self._graph, fields, self.sizes), 8 * LANES
        for first in range(0, len(spins), stride):  # Ctrl-C takes effect between calls
            rows, seeds = slice(first, first + stride), self._seeds(LANES)
            ordered_sweeps(*model, free[rows], min_sum, schedule, seeds, spins[rows])

    def flip_clusters(self, spins: Spins, beta: float) -> None:
        """Make one Swendsen-Wang move, which turns over whole groups of tightly coupled spins."""
        if not self.is_binary:
            strengths, table = (
                (beta * x).astype(np.float32) for x in (self._strengths, self.fields)
            )
            ordered_flips(self.ends, strengths, table, self.sizes, self._seeds(1), spins)
            for block in self.blocks:
                other = self.turned(spins, block)
                gains = beta * (self.log_weights(other) - self.log_weights(spins))
                np.copyto(spins, other, where=(self.rng.logistic(size=len(spins)) < gains)[:, None])
            return
        bonds = -np.expm1(-2 * beta * np.abs(self._strengths)) * np.sign(self._strengths)
        fields = (beta * self.fields).astype(np.float32)
        cluster_flips(self.ends, bonds.astype(np.float32), fields, self._seeds(1), spins)

    def run(self, spins: Spins, betas: Floats) -> None:
        """Sweep at each β, with a cluster move before every `ROUND` sweeps."""
        for start in range(0, len(betas), ROUND):
            self.flip_clusters(spins, betas[start])
            self.sweep(spins, betas[start : start + ROUND])

    def _seeds(self, lanes: int) -> NDArray[np.uint32]:
        return self.rng.integers(1, 2**32, size=(4, lanes), dtype=np.uint32)
