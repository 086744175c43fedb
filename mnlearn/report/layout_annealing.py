"""The last step of a layout: simulated annealing on what a reader sees.

A node moves, or changes places with another. Besides springs and repulsion, the cost counts
crossings and edges that pass behind a node, each by the weights of the edges.
"""

import numpy as np
from scipy.stats import rankdata

from mnlearn.common.jit import kernel
from mnlearn.common.types import Floats, Indices

SPACING = 0.58  # the least distance between nodes, each of which has about a unit square
MOST_UNTANGLED = 300  # nodes; a sweep costs the square of their number
_CLEARANCE = 0.3  # from a node's centre, within which an edge seems to touch it
_SHORTEST = 0.82  # a shorter edge hardly shows between its nodes
_CHANNEL = 1.3  # the distance that sets two communities visibly apart
_SWEEPS, _WORK = 1200, 3e8  # at most; the work, in tests of a pair, takes about a second
_EDGES_SEEN = 5  # a node; the weaker ones are too pale to count as clutter
# What each fault costs, set by eye and by examples/benchmarks/network_figures.py.
_CROSSING, _BEHIND, _MINGLING, _CROWDING, _STUB = 0.3, 1.0, 0.6, 0.2, 16.0
_ORDER, _COHESION, _HEAT = 3.5, 0.4, 0.3
_SPREAD = 0.4  # weights that vary by less than this share are hardly worth ordering by length
_SLACK = 0.35  # the share of edges, the weakest, that would rather be long


def untangle(
    points: Floats, ends: Indices, sizes: Floats, pull: Floats, community: Indices, effort: float
) -> Floats:
    """Improve a layout that starts at (0, 0). `sizes` are the weights, with 1 for a strong edge."""
    n, m = len(points), len(ends)
    pairs = np.zeros((n, n, 3))
    spread = min(sizes.std() / sizes.mean() / _SPREAD, 1.0) ** 2
    order = _ORDER * spread * (rankdata(sizes) / m - _SLACK) * n / m
    pairs[ends[:, 0], ends[:, 1]] = np.column_stack([pull, order, sizes])
    pairs += pairs.transpose(1, 0, 2).copy()
    if community.any():
        together = community[:, None] == community
        pairs[..., 0] += _COHESION * together / together.sum(axis=1)
    # Springs of this stiffness balance the repulsion at the layout's present size.
    squares = ((points[:, None] - points) ** 2).sum(axis=2)
    pairs[..., 0] *= n / 2 / (pairs[..., 0] * squares).sum()

    seen = np.argsort(-sizes, kind="stable")[: _EDGES_SEEN * n]
    clutter = max(1.0, sizes[seen].sum() / n)
    costs = _CROSSING / clutter**2, _BEHIND / clutter
    span = np.ptp(points, axis=0)
    box = np.maximum(span, 0.9 * (np.sqrt(n) - SPACING))
    xs, ys = (points + (box - span) / 2).T.copy()
    sweeps = int(np.clip(effort * _WORK / (2 * (len(seen) + n) ** 2), 30, _SWEEPS))
    length, turn, luck = np.random.default_rng(0).random((sweeps, n, 3)).transpose(2, 0, 1)
    done = np.arange(sweeps)[:, None] / sweeps
    step = 0.03 * (80.0 - 60.0 * done) ** length * np.exp(2j * np.pi * turn)
    allowed = -_HEAT * 0.02**done * np.log(1 - luck)
    firmness = np.broadcast_to(2 * 300.0**done, step.shape)  # nodes pass one another at first
    moves = np.stack([step.real, step.imag, allowed, firmness], axis=-1).reshape(-1, 4)
    lines = np.empty((4, len(seen)))
    _anneal(xs, ys, *box, moves, ends[seen], sizes[seen], lines, pairs, community, *costs)
    return np.column_stack([xs, ys])


@kernel(fastmath=True, no_cfunc_wrapper=True)
def _anneal(
    xs: Floats,
    ys: Floats,
    width: float,
    height: float,
    moves: Floats,
    ends: Indices,
    sizes: Floats,
    lines: Floats,
    pairs: Floats,
    community: Indices,
    crossing: float,
    behind: float,
) -> None:
    """Offer the nodes in turn a move: its x and y, the most that it may cost, and the firmness.

    `pairs` holds each pair's cost per squared distance, per distance, and its edge's size. `lines`
    is room for the edges' ends. Helpers with loops of their own would double the time to compile.
    """
    n, m = len(xs), len(ends)
    for t in range(len(moves)):
        mover = other = t % n
        x0, y0 = xs[mover], ys[mover]
        x1, y1 = min(max(x0 + moves[t, 0], 0.0), width), min(max(y0 + moves[t, 1], 0.0), height)
        for k in range(n):
            if k != mover and (xs[k] - x1) ** 2 + (ys[k] - y1) ** 2 < SPACING**2 / 2:
                other = k
        if other != mover:  # it is there already, so they change places
            x1, y1 = xs[other], ys[other]
        change = 0.0
        for case in range(0, 4, 1 + (other == mover)):  # the cost of each, before and after
            if case == 2:
                xs[other], ys[other] = x0, y0
                xs[mover], ys[mover] = x1, y1
                change = -change
            i = other if case & 1 else mover
            x, y = xs[i], ys[i]
            for j in range(n):
                if j != i:
                    d = np.sqrt((xs[j] - x) ** 2 + (ys[j] - y) ** 2 + 1e-9)
                    change += (pairs[i, j, 0] * d + pairs[i, j, 1]) * d - np.log(d) / n
                    if d < _CHANNEL:
                        change += moves[t, 3] * max(SPACING - d, 0.0) ** 2
                        change += _CROWDING * max(1 - d, 0.0) ** 2
                        change += _STUB * pairs[i, j, 2] * max(_SHORTEST - d, 0.0) ** 2
                        change += _MINGLING * (community[i] != community[j]) * (_CHANNEL - d) ** 2
            for e in range(m):
                a, b = ends[e, 0], ends[e, 1]
                lines[0, e], lines[1, e], lines[2, e], lines[3, e] = xs[a], ys[a], xs[b], ys[b]
            for e in range(m):
                a, b = ends[e, 0], ends[e, 1]
                ax, ay = xs[a], ys[a]
                ux, uy = xs[b] - ax, ys[b] - ay
                first, last, crossed, hidden = i, i + 1, 0.0, 0.0
                if a == i or b == i:  # its own edge may hide any node, and cross any edge
                    first, last = 0, n
                    for f in range(m):
                        cx, cy = lines[0, f] - ax, lines[1, f] - ay
                        dx, dy = lines[2, f] - ax, lines[3, f] - ay
                        c, d, area = ux * cy - uy * cx, ux * dy - uy * dx, cx * dy - cy * dx
                        crossed += sizes[f] * ((c * d < -1e-4) & (area * (area + c - d) < -1e-4))
                inverse = 1 / (ux * ux + uy * uy + 1e-9)
                for k in range(first, last):
                    cx, cy = xs[k] - ax, ys[k] - ay
                    along = min(max((cx * ux + cy * uy) * inverse, 0.0), 1.0)
                    gap = ((along * ux - cx) ** 2 + (along * uy - cy) ** 2) / _CLEARANCE**2
                    hidden += min(max(2.0 - 2.0 * gap, 0.0), 1.0) * ((k != a) & (k != b))
                change += sizes[e] * (crossing * crossed + behind * hidden)
        if change > moves[t, 2]:
            xs[other], ys[other] = x1, y1
            xs[mover], ys[mover] = x0, y0
