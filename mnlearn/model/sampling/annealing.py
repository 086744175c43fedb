"""Population annealing (Hukushima and Iba 2003), for models whose chains cannot mix.

Chains are cooled together from β = 0, and resampled by their importance weights on the way. That
gives each mode its due share, although at the end no chain can pass from one mode to another.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from mnlearn.common.types import Floats, Indices, Spins
from mnlearn.model.sampling.chains import Chains
from mnlearn.model.sampling.mixing import features, variances

STAGE_COST = 8  # in sweeps, with the stage's weights and its share of the cluster moves
_SWEEPS_PER_STAGE, _STAGES_PER_CLUSTER_MOVE = 6, 4  # see `STAGE_COST`
_UNEVEN = 1.5  # resample once the weights' effective size has fallen by this factor
_FEWEST_FAMILIES = 16  # with fewer, their spread says too little about the error


class AnnealedChains(NamedTuple):
    """Chains at β = 1, relatives side by side, and their effective sample size."""

    spins: Spins
    effective_size: float


def anneal(chains: Chains, size: int, stages: int) -> AnnealedChains:
    """Cool `size` chains from β = 0 to 1."""
    spins, ancestors = chains.random(size), np.arange(size)
    log_weights, previous = np.zeros(size), 0.0
    for stage, beta in enumerate(chains.schedule(stages), start=1):
        log_weights += (beta - previous) * chains.log_weights(spins)
        weights = special.softmax(log_weights)
        if stage == stages or size * (weights @ weights) > _UNEVEN:
            chosen = resample(weights, size, chains.rng)
            spins, ancestors, log_weights = spins[chosen], ancestors[chosen], np.zeros(size)
        cool(chains, spins, stage, beta)
        previous = beta
    chains.run(spins, np.ones(stages // 2))  # lets relatives drift apart
    return AnnealedChains(spins, _effective_size(chains, spins, ancestors))


def cool(chains: Chains, spins: Spins, stage: int, beta: float) -> None:
    """Make the moves of one stage."""
    if stage % _STAGES_PER_CLUSTER_MOVE == 0:
        chains.flip_clusters(spins, beta)
    chains.sweep(spins, np.full(_SWEEPS_PER_STAGE, beta))


def misses_a_mode(chains: Chains, population: Spins, stuck: Spins) -> bool:
    """Tell whether the pilot's chains settled in far likelier states than annealing ever met."""
    annealed = chains.log_weights(population)
    return bool(np.mean(chains.log_weights(stuck) > annealed.max() + 1) > 0.05)


def resample(weights: Floats, count: int, rng: np.random.Generator) -> Indices:
    """Return `count` rising positions by systematic resampling; the weights sum to 1."""
    return np.searchsorted(np.cumsum(weights)[:-1], (np.arange(count) + rng.random()) / count)


def _effective_size(chains: Chains, spins: Spins, ancestors: Indices) -> float:
    """Return the worst feature's effective sample size, from the disagreement between families."""
    _, starts, sizes = np.unique(ancestors, return_index=True, return_counts=True)
    families = len(spins) ** 2 / (sizes @ sizes)
    if families < _FEWEST_FAMILIES:
        return float(families)
    centred = features(chains, spins)
    centred -= centred.mean(axis=0)
    spread = (np.add.reduceat(centred, starts) ** 2).sum(axis=0) / len(spins)
    return len(spins) / max(1.0, float((spread / variances(centred)).max()))
