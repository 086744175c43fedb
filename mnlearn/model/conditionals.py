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
from mnlearn.model import exact, levels
from mnlearn.model.junction import Junction
from mnlearn.model.sampling.draw import draw

ENUMERATED = 14  # bits of a gap's state, at most: the work doubles with each
_DRAWS = 4096  # for a larger gap; a probability then has a standard error under 0.01
_ORDERED_DRAWS = 1024  # for a gap of ordered variables, whose sweeps cost ten times as much
_CELLS = 2**22  # in one work array: 32 MB
_TINY = np.finfo(float).tiny


class Gap(NamedTuple):
    """Cells that some rows lack, and the distribution of their states in each of those rows."""

    rows: Indices
    nodes: Indices
    states: Spins  # (states, nodes)
    chances: Floats  # (rows, states)
    border: Indices  # the observed neighbours
    links: Floats  # (nodes, border) couplings


def blocks(spins: Spins, depth: int = 1) -> list[Spins]:
    """Split the rows so that an array of `depth` floats for each cell of a block stays small."""
    return np.array_split(spins, min(len(spins), 1 + depth * spins.size // _CELLS))


def log_chances(couplings: sparse.csr_array, fields: Floats, spins: Spins) -> Floats:
    """Return (levels, rows, variables): ln p(level | the other observed cells of the row)."""
    sizes = levels.sizes_of(fields)
    pulls = levels.scores(spins, sizes) @ couplings
    result = levels.logits(fields, pulls)
    every, codes = np.arange(len(result))[:, None, None], levels.codes(spins)
    for gap in _gaps(couplings, fields, pulls, spins, np.random.default_rng(0)):
        shares = gap.chances @ (levels.codes(gap.states) == every)
        result[:, gap.rows[:, None], gap.nodes] = np.log(shares + _TINY)
        # Moving an observed neighbour by some levels multiplies the gap's total weight by a ratio.
        push = levels.scores(gap.states, sizes[gap.nodes]) @ gap.links * 2 / (sizes[gap.border] - 1)
        steps = range(1 - len(result), len(result))
        ratios = np.array([gap.chances @ np.exp((step * push).clip(-700, 700)) for step in steps])
        moves = every - codes[gap.rows[:, None], gap.border] - steps.start
        result[:, gap.rows[:, None], gap.border] += np.log(np.take_along_axis(ratios, moves, 0))
    return special.log_softmax(result, axis=0)


def complete(
    couplings: sparse.csr_array, fields: Floats, spins: Spins, rng: np.random.Generator
) -> Spins:
    """Return the rows with their missing cells drawn from the model."""
    filled = spins.copy()
    pulls = levels.scores(spins, levels.sizes_of(fields)) @ couplings
    for gap in _gaps(couplings, fields, pulls, spins, rng):
        cumulative = gap.chances.cumsum(axis=1)
        chosen = (cumulative[:, :-1] <= rng.random((len(gap.rows), 1))).sum(axis=1)
        filled[np.ix_(gap.rows, gap.nodes)] = gap.states[chosen]
    return filled


def marginals(couplings: sparse.csr_array, fields: Floats, rng: np.random.Generator) -> Floats:
    """Return each level's probability: exactly in small or thin parts, and else by sampling."""
    chances, sizes = special.softmax(levels.as_table(fields), axis=1), levels.sizes_of(fields)
    for nodes, part in exact.components(couplings):
        own = fields[nodes]
        large = levels.bits(own) > exact.LIMIT
        if large and (junction := Junction.of(part, sizes[nodes])):
            chances[nodes] = junction.moments(part, own)[1]
        elif large:  # conditional probabilities are less noisy than counts
            pulls = levels.scores(draw(part, own, _DRAWS, rng), sizes[nodes]) @ part
            chances[nodes] = special.softmax(levels.logits(own, pulls), axis=0).mean(axis=1).T
        elif part.nnz:
            table = exact.distribution(part.toarray(), own)[0]
            chances[nodes] = exact.level_sums(table, sizes[nodes], chances.shape[1])
    return chances.clip(0, 1)


def _gaps(
    couplings: sparse.csr_array,
    fields: Floats,
    pulls: Floats,
    spins: Spins,
    rng: np.random.Generator,
) -> Iterator[Gap]:
    sizes, draws = levels.sizes_of(fields), _DRAWS if fields.ndim == 1 else _ORDERED_DRAWS
    for members, sharing in rows_by_gap(couplings, spins).items():
        nodes, rows = np.array(members), np.array(sharing)
        inner, border, links = surroundings(couplings, members)
        if levels.bits(own := fields[nodes]) <= ENUMERATED:
            states = exact.states(sizes[nodes])
            alone = exact.log_weights(inner, own, states)
            scores = levels.scores(states, sizes[nodes])
            for part in np.array_split(rows, 1 + len(rows) * len(states) // _CELLS):
                chances = special.softmax(pulls[np.ix_(part, nodes)] @ scores.T + alone, axis=1)
                yield Gap(part, nodes, states, chances, border, links)
        else:
            distinct, group = np.unique(pulls[np.ix_(rows, nodes)], axis=0, return_inverse=True)
            for k, pull in enumerate(distinct):
                part = rows[group.ravel() == k]
                states = draw(sparse.csr_array(inner), levels.shifted(own, pull), draws, rng)
                chances = np.broadcast_to(1 / draws, (len(part), draws))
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
