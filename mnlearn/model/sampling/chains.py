"""Markov chains on one Ising model, one a row."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mnlearn.common.types import Floats, Mask, Singles, Spins
from mnlearn.model import exact, levels
from mnlearn.model.sampling import kernels
from mnlearn.model.sampling.kernels import LANES

ROUND = 16  # sweeps between cluster moves; the two then take similar time
_DENSE = 16  # a full matrix multiplies faster than one with more than one entry in this many
_UPDATES_PER_CALL = 2**21  # for each chain; Ctrl-C takes effect between calls


class Chains:
    """The moves that leave exp(β · log weight) unchanged. They work in place on (m, n) spins.

    `blocks` marks groups of spins that are also tried turned over as a whole: in every sweep, or
    for ordered variables with every cluster move. So are pairs of binary spins whose coupling is
    larger in size than `tie`, since one of them seldom turns over alone, as in a set of dummies.
    """

    def __init__(
        self,
        couplings: sparse.csr_array,
        fields: Floats,
        rng: np.random.Generator,
        tie: float = 1.25,
    ):
        self.couplings = couplings.astype(np.float32)
        self.fields = fields
        self.rng = rng
        self.n = len(fields)
        self.sizes, self.is_binary = levels.sizes_of(fields), fields.ndim == 1
        self.blocks = np.zeros((0, self.n), dtype=bool)
        upper = sparse.triu(self.couplings, format="coo")
        self.ends = np.column_stack(upper.coords).astype(np.int32)
        self._strengths = upper.data
        self._graph, self._ties = _arrays(self.couplings), _arrays(abs(self.couplings) > tie)

    @property
    def cost(self) -> float:
        """The work of one sweep of one chain by `run`, in seconds on a nominal processor.

        Limits on work are stated in these units, so that no result depends on a clock.
        """
        own = 2.5e-9 * self.n if self.is_binary else 2e-9 * float(self.sizes.sum())
        tied = np.count_nonzero(np.diff(self._ties[0])) / self.n if self.is_binary else 0
        return (own + 0.5e-9 * self.couplings.nnz) * (1 + 3 * tied)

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
        dense = self.n**2 < _DENSE * self.couplings.nnz
        couplings = self.couplings.toarray() if dense else self.couplings
        values = spins.astype(np.float32) if self.is_binary else spins
        return exact.log_weights(couplings, self.fields.astype(np.float32), values).astype(float)

    def sweep(self, spins: Spins, betas: Floats, min_sum: int = 0) -> None:
        """Make one Gibbs sweep at each β, keeping each chain's sum score from `min_sum` up."""
        model: list[object]
        if self.is_binary and not min_sum:
            move = kernels.gibbs_sweeps
            model = [self.fields.astype(np.float32), self.blocks, self._ties]
        else:
            move, model = kernels.ordered_sweeps, [self._table(), self.sizes, min_sum]
        stride = max(1, _UPDATES_PER_CALL // self.n)
        for start in range(0, len(betas), stride):
            part = betas[start : start + stride].astype(np.float32)
            seeds = self._seeds(-(-len(spins) // LANES))
            for first, own in zip(range(0, len(spins), LANES), seeds, strict=True):
                move(self._graph, *model, part, own, spins[first : first + LANES])

    def sweep_gaps(self, spins: Spins, free: Mask, betas: Floats, min_sum: int = 0) -> None:
        """Sweep the `free` cells alone."""
        model, schedule = (self._graph, self._table(), self.sizes), betas.astype(np.float32)
        kernels.gap_sweeps(*model, free, min_sum, schedule, self._seeds(1)[0], spins)

    def flip_clusters(self, spins: Spins, beta: float) -> None:
        """Make one Swendsen-Wang move, which turns over whole groups of tightly coupled spins."""
        model = self.ends, np.float32(beta) * self._strengths, self._table(beta), self.sizes
        kernels.cluster_flips(*model, self._seeds(1)[0], spins)
        for block in () if self.is_binary else self.blocks:
            other = self.turned(spins, block)
            gains = beta * (self.log_weights(other) - self.log_weights(spins))
            np.copyto(spins, other, where=(self.rng.logistic(size=len(spins)) < gains)[:, None])

    def run(self, spins: Spins, betas: Floats) -> None:
        """Sweep at each β, with a cluster move before every `ROUND` sweeps."""
        for start in range(0, len(betas), ROUND):
            self.flip_clusters(spins, betas[start])
            self.sweep(spins, betas[start : start + ROUND])

    def _table(self, beta: float = 1.0) -> Singles:
        return (beta * levels.as_table(self.fields)).astype(np.float32)

    def _seeds(self, batches: int) -> NDArray[np.uint32]:
        return self.rng.integers(1, 2**32, size=(batches, 4, LANES), dtype=np.uint32)


def _arrays(matrix: sparse.csr_array) -> kernels.Graph:
    indptr, indices = matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32)
    return indptr, indices, matrix.data.astype(np.float32)
