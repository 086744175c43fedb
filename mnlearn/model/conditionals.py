"""A model's view of each cell, given the other cells that were observed in its row.

Given the observed cells, the missing ones fall into *gaps*: connected groups that are independent
of one another. A small gap is enumerated, for all the rows that share it; a large one is sampled.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from mnlearn.common.types import Floats, Indices, Spins
from mnlearn.model import exact
from mnlearn.model.sampling.draw import draw

ENUMERATED = 14  # cells in a gap, at most: the work doubles with each
_DRAWS = 4096  # for a larger gap; a probability then has a standard error under 0.01
_CELLS = 2**22  # in one work array: 32 MB
_TINY = np.finfo(float).tiny


class Gap(NamedTuple):
    """Cells that some rows lack, and the distribution of their states in each of those rows."""

    rows: Indices
    nodes: Indices
    states: Floats  # (states, nodes)
    chances: Floats  # (rows, states)
    border: Indices  # the observed neighbours
    links: Floats  # (nodes, border) couplings


def blocks(spins: Spins) -> list[Spins]:
    """Split the rows so that an array of floats for each block stays small."""
    return np.array_split(spins, min(len(spins), 1 + spins.size // _CELLS))


def log_odds(couplings: sparse.csr_array, fields: Floats, spins: Spins) -> Floats:
    """Return each cell's log odds of +1, given the other observed cells of its row."""
    local = spins @ couplings + fields
    result = 2 * local
    for gap in _gaps(couplings, local, spins, np.random.default_rng(0)):
        up, down = gap.chances @ (gap.states > 0), gap.chances @ (gap.states < 0)
        result[np.ix_(gap.rows, gap.nodes)] = np.log(up + _TINY) - np.log(down + _TINY)
        # Turning an observed neighbour over multiplies the gap's total weight by `ratio`.
        factors = np.exp(np.clip(2 * gap.states @ gap.links, -700, 700))
        cells = np.ix_(gap.rows, gap.border)
        ratio = np.where(spins[cells] > 0, gap.chances @ (1 / factors), gap.chances @ factors)
        result[cells] -= spins[cells] * np.log(ratio)
    return result


def complete(
    couplings: sparse.csr_array, fields: Floats, spins: Spins, rng: np.random.Generator
) -> Spins:
    """Return the rows with their missing cells drawn from the model."""
    filled = spins.copy()
    for gap in _gaps(couplings, spins @ couplings + fields, spins, rng):
        cumulative = gap.chances.cumsum(axis=1)
        chosen = (cumulative[:, :-1] <= rng.random((len(gap.rows), 1))).sum(axis=1)
        filled[np.ix_(gap.rows, gap.nodes)] = gap.states[chosen]
    return filled


def prevalences(couplings: sparse.csr_array, fields: Floats, rng: np.random.Generator) -> Floats:
    """Return each spin's probability of +1: by enumeration in small parts, and else by sampling."""
    means = np.tanh(fields)
    for nodes, part in exact.components(couplings):
        if len(nodes) > exact.LIMIT:  # a spin's conditional mean is less noisy than the spin
            spins = draw(part, fields[nodes], _DRAWS, rng)
            means[nodes] = np.tanh(spins @ part + fields[nodes]).mean(axis=0)
        elif part.nnz:
            means[nodes] = exact.moments(part.toarray(), fields[nodes])[1]
    return ((1 + means) / 2).clip(0, 1)


def _gaps(
    couplings: sparse.csr_array, local: Floats, spins: Spins, rng: np.random.Generator
) -> Iterator[Gap]:
    for members, sharing in rows_by_gap(couplings, spins).items():
        nodes, rows = np.array(members), np.array(sharing)
        inner, border, links = surroundings(couplings, members)
        if len(nodes) <= ENUMERATED:
            states = exact.states(len(nodes))
            pairs = exact.log_weights(inner, np.zeros(len(nodes)), states)
            for part in np.array_split(rows, 1 + len(rows) * len(states) // _CELLS):
                chances = special.softmax(local[np.ix_(part, nodes)] @ states.T + pairs, axis=1)
                yield Gap(part, nodes, states, chances, border, links)
        else:
            distinct, group = np.unique(local[np.ix_(rows, nodes)], axis=0, return_inverse=True)
            for k, fields in enumerate(distinct):
                part = rows[group.ravel() == k]
                states = draw(sparse.csr_array(inner), fields, _DRAWS, rng).astype(float)
                chances = np.broadcast_to(1 / _DRAWS, (len(part), _DRAWS))
                yield Gap(part, nodes, states, chances, border, links)


def surroundings(
    couplings: sparse.csr_array, members: tuple[int, ...]
) -> tuple[Floats, Indices, Floats]:
    """Return a gap's own couplings, its observed neighbours, and its couplings to those."""
    dense = np.zeros((len(members), couplings.shape[1]))
    for row, node in zip(dense, members, strict=True):
        entries = slice(couplings.indptr[node], couplings.indptr[node + 1])
        row[couplings.indices[entries]] = couplings.data[entries]
    outside = np.count_nonzero(dense, axis=0) > 0
    outside[list(members)] = False
    return dense[:, members], np.flatnonzero(outside), dense[:, outside]


def rows_by_gap(couplings: sparse.csr_array, spins: Spins) -> dict[tuple[int, ...], list[int]]:
    """Return the rows in which each connected group of cells is missing."""
    sharing = defaultdict(list)
    incomplete = np.flatnonzero((spins == 0).any(axis=1))
    if len(incomplete) == 0:
        return {}
    neighbours = [set(row) for row in couplings.tolil().rows]
    for row in incomplete.tolist():
        unplaced = set(np.flatnonzero(spins[row] == 0).tolist())
        while unplaced:
            gap = [unplaced.pop()]
            for node in gap:
                found = neighbours[node] & unplaced
                unplaced -= found
                gap.extend(found)
            sharing[tuple(sorted(gap))].append(row)
    return sharing
