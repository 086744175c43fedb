"""A pilot run that measures how long chains take to forget where they were."""

from typing import NamedTuple

import numpy as np
from scipy import special

from mnlearn.common.types import Mask, Singles, Spins
from mnlearn.model import levels
from mnlearn.model.sampling.chains import ROUND, Chains

_WORK = 6.0  # at most, for the whole pilot; see `Chains.cost`
_WATCHED_EDGES = 4096  # at most, which bounds the memory of the features
_BLOCKS, _CANDIDATE_BLOCKS = 6, 48  # few are kept, since each costs up to a sweep
_NOISE_MARGIN = 1.2  # standard errors above the expected maximum of pure noise
CLUSTERED = 2048  # spins, at most: clustering takes memory for every pair
_VARIANCE_FLOOR = 0.1  # keeps the chance repeats of a rare value from looking like autocorrelation


class Pilot(NamedTuple):
    """The sweeps after which chains had forgotten their state (None: never), and their ends."""

    sweeps: int | None
    spins: Spins


def run_pilot(chains: Chains, longest: int) -> Pilot:
    """Double the lag until chains from far-apart starts show neither memory nor drift over it.

    Chains that are slow to forget are given `blocks` to turn over, which they keep afterwards.
    """
    spins = _dispersed(chains, 512 if chains.n <= 1024 else 256)
    longest = min(longest, max(2 * ROUND, int(_WORK / (2 * len(spins) * chains.cost))))
    lag = ROUND
    chains.run(spins, np.ones(lag))
    before = features(chains, spins)
    while lag <= longest:
        chains.run(spins, np.ones(lag))
        after = features(chains, spins)
        if _unrelated(before, after):
            return Pilot(lag, spins)
        if lag == 2 * ROUND and chains.n <= CLUSTERED:
            chains.blocks = find_blocks(chains, spins)
        before, lag = after, 2 * lag
    return Pilot(None, spins)


def features(chains: Chains, spins: Spins) -> Singles:
    """Return what is watched in each chain: its spins, its edges' products and its log weight."""
    first, second = chains.ends[:: 1 + len(chains.ends) // _WATCHED_EDGES].T
    values = chains.centred(spins)
    columns = [values, values[:, first] * values[:, second], chains.log_weights(spins)[:, None]]
    return np.concatenate(columns, axis=1, dtype=np.float32)


def variances(centred: Singles) -> Singles:
    """Return each feature's variance, raised to a level that chance cannot mimic."""
    return np.einsum("cf,cf->f", centred, centred) / len(centred) + _VARIANCE_FLOOR


def _dispersed(chains: Chains, count: int) -> Spins:
    """Start at random, and in the ordered states that a random start could take ages to find."""
    spins = chains.random(count)
    top, favoured = chains.sizes - 1, levels.as_table(chains.fields).argmax(axis=1)
    for k, codes in enumerate([top, 0 * top, favoured, top - favoured]):
        spins[k::8] = 2 * codes - 1
    return spins


def find_blocks(chains: Chains, spins: Spins) -> Mask:
    """Return large groups that move together, such as parties, and have a fair chance to flip."""
    from scipy.cluster.hierarchy import linkage

    centred = spins - spins.mean(axis=0, dtype=np.float32)
    centred /= np.sqrt(len(spins) * variances(centred))
    likeness = np.abs(centred.T @ centred)[np.triu_indices(chains.n, 1)]
    groups = list(np.eye(chains.n, dtype=bool))
    for first, second in linkage(np.sqrt(1 - likeness), "ward")[:, :2].astype(int):
        groups.append(groups[first] | groups[second])
    candidates = np.array(sorted(groups[chains.n :], key=np.count_nonzero)[-_CANDIDATE_BLOCKS:])
    now = chains.log_weights(spins)
    flipped = [chains.log_weights(chains.turned(spins, block)) for block in candidates]
    chances = special.expit(flipped - now).mean(axis=1)
    best = np.argsort(-candidates.sum(axis=1) * chances**0.25, kind="stable")
    return candidates[best[chances[best] > 1e-3][:_BLOCKS]]


def _unrelated(before: Singles, after: Singles) -> bool:
    """Test that the two snapshots look like independent samples of one distribution."""
    shift = after.mean(axis=0) - before.mean(axis=0)
    before, after = before - before.mean(axis=0), after - after.mean(axis=0)
    drift = np.abs(shift) / np.sqrt(variances(before) + variances(after))
    modes = _collective_modes(before)
    memory = np.concatenate(
        [_correlations(before, after), _correlations(before @ modes, after @ modes)]
    )
    chance = (np.sqrt(2 * np.log(len(memory))) + _NOISE_MARGIN) / np.sqrt(len(before))
    return bool(max(memory.max(), drift.max()) < chance)


def _correlations(before: Singles, after: Singles) -> Singles:
    covariances = np.einsum("cf,cf->f", before, after) / len(before)
    return covariances / np.sqrt(variances(before) * variances(after))


def _collective_modes(centred: Singles) -> Singles:
    """Return a few leading principal directions: a slow mode may be faint in each feature."""
    modes = centred[:6].T
    for _ in range(3):
        modes = np.linalg.qr(centred.T @ (centred @ modes)).Q
    return modes
