"""The moves of chains on variables of any number of levels; `kernels` has those for two."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from mnlearn.common.types import Floats, Mask, Spins
from mnlearn.model import levels

_BATCH = 4096  # chains that move together, whose work arrays then stay in the cache
_BONDS = 2**20  # in one work array
_NEGLIGIBLE = np.float32(-60)  # a log weight; far lower ones give slow subnormal numbers


def gibbs_sweeps(
    couplings: sparse.csr_array,
    fields: Floats,
    spins: Spins,
    betas: Floats,
    rng: np.random.Generator,
    free: Mask | None = None,
    min_sum: int = 0,
) -> None:
    """Sweep the `free` cells at each β, keeping the sum of each chain's codes from `min_sum` up."""
    sizes, n = levels.sizes_of(fields), len(fields)
    terms = np.stack([levels.grid(fields), fields], axis=2).astype(np.float32)
    running = np.tri(fields.shape[1], dtype=np.float32)
    crowded = couplings.toarray() if 4 * couplings.nnz > n * n else None
    for first in range(0, len(spins), _BATCH):
        batch = slice(first, first + _BATCH)
        codes = np.ascontiguousarray(levels.codes(spins[batch]).T)
        scores = np.ascontiguousarray(levels.scores(spins[batch], sizes).T, np.float32)
        movers = [slice(None)] * n if free is None else list(map(np.flatnonzero, free[batch].T))
        for beta in betas.astype(np.float32):
            for i, (size, chains) in enumerate(zip(sizes.tolist(), movers, strict=True)):
                if crowded is None:
                    links = slice(couplings.indptr[i], couplings.indptr[i + 1])
                    pull = couplings.data[links] @ scores[couplings.indices[links]][:, chains]
                else:
                    pull = crowded[i] @ scores[:, chains]
                own = beta * terms[i, :size]
                weights = own[:, :1] * pull
                weights += own[:, 1:]
                if min_sum:
                    least = min_sum - codes[:, chains].sum(axis=0) + codes[i, chains]
                    weights[np.arange(size)[:, None] < least] = -np.inf
                weights -= weights.max(axis=0)
                np.exp(np.maximum(weights, _NEGLIGIBLE, out=weights), out=weights)
                below = running[:size, :size] @ weights
                mark = (1 - rng.random(len(pull), np.float32)) * below[-1]
                codes[i, chains] = drawn = (below[:-1] < mark).sum(axis=0, dtype=np.int8)
                scores[i, chains] = drawn * np.float32(2 / (size - 1)) - 1
        spins[batch] = 2 * codes.T - 1


def cluster_flips(
    couplings: sparse.csr_array, fields: Floats, spins: Spins, beta: float, rng: np.random.Generator
) -> None:
    """Make a Swendsen-Wang move on the signs of the scores, which are an Ising model."""
    sizes, n = levels.sizes_of(fields), len(fields)
    upper = sparse.triu(couplings, format="coo")
    strengths, nodes = (2 * beta * upper.data).astype(np.float32), np.arange(n)
    for batch in np.array_split(spins, min(len(spins), 1 + len(spins) * upper.nnz // _BONDS)):
        scores = levels.scores(batch, sizes).astype(np.float32)
        at_stake = strengths * scores[:, upper.row] * scores[:, upper.col]
        chain, edge = np.nonzero(rng.standard_exponential(at_stake.shape, np.float32) < at_stake)
        ends = chain * n + upper.row[edge], chain * n + upper.col[edge]
        bonds = sparse.coo_array((np.ones(len(edge)), ends), shape=(batch.size,) * 2)
        count, cluster = connected_components(bonds, directed=False)
        codes = levels.codes(batch)
        gains = beta * (fields[nodes, sizes - 1 - codes] - fields[nodes, codes])
        turned = rng.logistic(size=count) < np.bincount(cluster, gains.ravel())
        np.copyto(batch, 2 * (sizes - 2) - batch, where=turned[cluster].reshape(batch.shape))
