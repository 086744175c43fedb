"""Communities of a signed network: modularity, on the ties that walks along its edges make.

A learned network is sparse, so the modularity of its own edges cuts every large scale or party
into pieces. Two nodes are tied here by all walks between them, each with the product of its signs:
walks that agree add up, and those that conflict cancel. Reversing an item's coding flips the sign
of its ties and leaves their size, which is all that the partition reads.
"""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from mnlearn.common.jit import kernel_if_busy
from mnlearn.common.types import Floats, Indices

# The length of the walks, in lifetimes of the slowest pattern inside a community. Much under
# 1, parties and scales come apart; from 1.3, a small scale merges with its neighbours.
_WALK = 1.1
_SLOWEST = 0.02  # a floor on that pattern's rate of decay, which is 0 among many separate parts
_SMALLEST = 3  # nodes in the average community, at least, when the spectrum is read
_STARTS = 4  # orders in which the nodes are visited
_RESOLUTION_ROUNDS = 6  # it settles in two or three
_GAIN = 1e-10  # of the total tie: less is rounding


def partition(couplings: Floats, names: Sequence[Hashable], resolution: float = 1.0) -> Indices:
    """Number each node's community from 1, the largest first. A node without an edge gets 0."""
    strength = abs(couplings).sum(axis=1)
    # An order that the network and the names fix, so that the order of the columns has no say.
    order = np.lexsort((np.array(list(map(str, names))), -strength.round(6)))
    order = order[strength[order] > 0]
    labels = np.zeros(len(names), np.intp)
    if len(order):
        ties = _walk_ties(couplings[np.ix_(order, order)])
        found = _partition_of(abs(ties), resolution)
        if not found.any():
            found = _camps(ties)
        _, first, sizes = np.unique(found, return_index=True, return_counts=True)
        labels[order] = 1 + np.argsort(np.lexsort((first, -sizes)))[found]
    return labels


def _walk_ties(couplings: Floats) -> Floats:
    """Return the heat kernel of the normalised signed Laplacian, scaled as a correlation."""
    scale = np.sqrt(abs(couplings).sum(axis=1))
    values, vectors = np.linalg.eigh(-couplings / np.outer(scale, scale))
    rates = values - values[0]
    # Patterns before the steepest rise tell communities apart; those after it lie within them.
    slowest = rates[1 : max(3, len(rates) // _SMALLEST + 1)]
    gaps = np.diff(slowest) / (slowest[1:] + _SLOWEST)
    inner = rates[2 + gaps.round(9).argmax()] if len(gaps) else rates[-1]
    profiles = vectors * np.exp(-_WALK / 2 * rates / max(inner, _SLOWEST))
    profiles /= np.linalg.norm(profiles, axis=1, keepdims=True)
    parts = csgraph.connected_components(sparse.csr_array(couplings), directed=False)[1]
    ties = profiles @ profiles.T * (parts[:, None] == parts)
    np.fill_diagonal(ties, 0)
    return ties


def _partition_of(ties: Floats, resolution: float) -> Indices:
    """Maximise modularity, at the resolution of the planted partition that fits best (Newman).

    That lifts the limit by which plain modularity merges many small communities.
    """
    ties = ties / ties.sum()
    expected = np.outer(ties.sum(axis=1), ties.sum(axis=1))
    fitted = 1.0
    for _ in range(_RESOLUTION_ROUNDS):
        labels = _maximise(ties - fitted * expected)
        same = labels[:, None] == labels
        if same.all():
            break
        within, between = (ties[s].sum() / expected[s].sum() + _GAIN for s in (same, ~same))
        before, fitted = fitted, max(1.0, (within - between) / np.log(within / between))
        if fitted == before:
            break
    return labels if resolution == 1 else _maximise(ties - resolution * fitted * expected)


def _camps(ties: Floats) -> Indices:
    """Split nodes that are all tied alike into camps that oppose each other, if there are such."""
    labels = _maximise(ties / abs(ties).sum())
    return labels if np.bincount(labels).min() > 1 else np.zeros_like(labels)


def _maximise(gains: Floats) -> Indices:
    """Return labels from 0 with a high sum of `gains` within communities, by the Louvain method."""
    rng = np.random.default_rng(0)
    best, most = np.zeros(len(gains), np.intp), -np.inf
    for _ in range(_STARTS):
        labels, merged = np.arange(len(gains)), gains
        while True:
            joined, inner = _join(merged, np.arange(len(merged)), rng.permutation(len(merged)))
            if len(inner) == len(merged):
                break
            labels, merged = joined[labels], inner
        labels, merged = _join(gains, labels, np.arange(len(gains)))  # single nodes may now move
        if merged.trace() > most + _GAIN:
            best, most = labels, merged.trace()
    return best


@kernel_if_busy
def _join(gains: Floats, start: Indices, visits: Indices) -> tuple[Indices, Floats]:
    """Move nodes to their best communities until none gains; return those, and their sums.

    networkx's Louvain method cannot take a matrix of gains, and costs more than a resample's fit.
    """
    n, labels = len(gains), start.copy()
    pull = np.zeros(n)
    moved = True
    while moved:
        moved = False
        for node in visits:
            pull[:] = 0.0
            for other in range(n):
                if other != node:
                    pull[labels[other]] += gains[node, other]
            for label in range(n):
                if pull[label] > pull[labels[node]] + _GAIN:
                    labels[node], moved = label, True
    numbers, count = np.full(n, -1), 0
    for node in range(n):
        if numbers[labels[node]] < 0:
            numbers[labels[node]] = count
            count += 1
        labels[node] = numbers[labels[node]]
    sums = np.zeros((count, count))
    for node in range(n):
        for other in range(n):
            sums[labels[node], labels[other]] += gains[node, other]
    return labels, sums
