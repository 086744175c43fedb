"""Markov chains on one Ising model, one a row."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mnlearn.sampling.kernels import LANES, Spins, cluster_flips, gibbs_sweeps

ROUND = 16  # sweeps between cluster moves; the two then take similar time
_UPDATES_A_CALL = 2**21  # for each chain; Ctrl-C is heard between calls


class Chains:
    """The moves that leave exp(β · log weight) unchanged. They work in place on (m, n) spins."""

    def __init__(
        self, couplings: sparse.csr_array, fields: NDArray[np.float64], rng: np.random.Generator
    ) -> None:
        self.couplings, self.fields, self.rng = couplings, fields, rng
        self.n = len(fields)
        upper = sparse.triu(couplings, format="coo")
        self.ends = np.column_stack(upper.coords).astype(np.int32)
        self._strengths = upper.data
        self._graph = (
            couplings.indptr.astype(np.int32),
            couplings.indices.astype(np.int32),
            couplings.data.astype(np.float32),
        )

    @property
    def cost(self) -> int:
        """The work of one sweep of one chain, in units of about a tenth of a nanosecond."""
        return 8 * self.n + 2 * self.couplings.nnz

    def random(self, count: int) -> Spins:
        """Return uniformly random spins: an exact sample at β = 0."""
        return 2 * self.rng.integers(2, size=(count, self.n), dtype=np.int8) - 1

    def sweep(self, spins: Spins, betas: NDArray[np.float64]) -> NDArray[np.float64]:
        """Make a Gibbs sweep at each β, and return Σ_t (β_last − β_t) · (sweep t's gain).

        Annealed importance sampling needs that sum for the chains' weights.
        """
        fields = self.fields.astype(np.float32)
        schedule = betas.astype(np.float32)
        stride = max(1, min(1024, _UPDATES_A_CALL // self.n))
        work = np.zeros(len(spins))
        for first in range(0, len(spins), LANES):
            block = spins[first : first + LANES]
            for start in range(0, len(betas), stride):
                part = schedule[start : start + stride]
                gains = np.empty((len(part), LANES))
                gibbs_sweeps(*self._graph, fields, part, self._seeds(LANES), block, gains)
                remaining = betas[-1] - betas[start : start + stride]
                work[first : first + LANES] += (remaining @ gains)[: len(block)]
        return work

    def flip_clusters(self, spins: Spins, beta: float) -> None:
        """Make one Swendsen-Wang move, which turns over whole groups of tightly coupled spins."""
        bonds = -np.expm1(-2 * beta * np.abs(self._strengths)) * np.sign(self._strengths)
        fields = (beta * self.fields).astype(np.float32)
        cluster_flips(self.ends, bonds.astype(np.float32), fields, self._seeds(1), spins)

    def run(self, spins: Spins, betas: NDArray[np.float64]) -> None:
        """Sweep at each β, with a cluster move before every `ROUND` sweeps."""
        for start in range(0, len(betas), ROUND):
            self.flip_clusters(spins, betas[start])
            self.sweep(spins, betas[start : start + ROUND])

    def _seeds(self, lanes: int) -> NDArray[np.uint32]:
        return self.rng.integers(1, 2**32, size=(4, lanes), dtype=np.uint32)
