"""The last step of a layout: simulated annealing on what a reader sees.

A node moves, or changes places with another. Besides springs and repulsion, the cost counts
crossings and edges that pass behind a node, each by the weights of the edges.
"""

from typing import NamedTuple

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


class _Network(NamedTuple):
    """`pairs` holds each pair's cost per squared distance, per distance, and its edge's size."""

    ends: Indices
    sizes: Floats
    pairs: Floats
    community: Indices
    crossing: float
    behind: float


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
    network = _Network(ends[seen], sizes[seen], pairs, community, *costs)
    span = np.ptp(points, axis=0)
    box = np.maximum(span, 0.9 * (np.sqrt(n) - SPACING))
    points = np.ascontiguousarray(points + (box - span) / 2)
    sweeps = int(np.clip(effort * _WORK / (2 * (len(seen) + n) ** 2), 30, _SWEEPS))
    _anneal(points, box, network, np.random.default_rng(0).random((sweeps, n, 3)))
    return points


@kernel(fastmath=True)
def _anneal(points: Floats, box: Floats, network: _Network, noise: Floats) -> None:
    sweeps, n, _ = noise.shape
    ends = network.ends
    lines = np.empty((4, len(ends)), np.float32)
    for i in range(n):
        _move(i, points[i, 0], points[i, 1], points, lines, ends)
    for sweep in range(sweeps):
        done = sweep / sweeps
        heat, firmness = _HEAT * 0.02**done, 2 * 300.0**done  # nodes pass one another at first
        for i in range(n):
            step = 0.03 * (80.0 - 60.0 * done) ** noise[sweep, i, 0]
            angle = 2 * np.pi * noise[sweep, i, 1]
            x0, y0 = points[i, 0], points[i, 1]
            x = min(max(x0 + step * np.cos(angle), 0.0), box[0])
            y = min(max(y0 + step * np.sin(angle), 0.0), box[1])
            j = i  # or the node that is there already
            for k in range(n):
                if k != i and (points[k, 0] - x) ** 2 + (points[k, 1] - y) ** 2 < SPACING**2 / 2:
                    j = k
            change = -_cost(i, points, lines, network, firmness)
            if j != i:
                x, y = points[j, 0], points[j, 1]
                change -= _cost(j, points, lines, network, firmness)
                _move(j, x0, y0, points, lines, ends)
            _move(i, x, y, points, lines, ends)
            change += _cost(i, points, lines, network, firmness)
            if j != i:
                change += _cost(j, points, lines, network, firmness)
            if change > -heat * np.log(1 - noise[sweep, i, 2]):
                _move(j, x, y, points, lines, ends)
                _move(i, x0, y0, points, lines, ends)


@kernel()
def _move(i: int, x: float, y: float, points: Floats, lines: Floats, ends: Indices) -> None:
    points[i, 0], points[i, 1] = x, y
    for e in range(len(ends)):
        for side in range(2):
            if ends[e, side] == i:
                lines[2 * side, e], lines[2 * side + 1, e] = x, y


@kernel(fastmath=True)
def _cost(i: int, points: Floats, lines: Floats, network: _Network, firmness: float) -> float:
    """Return the part of the cost that depends on where node i is."""
    ends, sizes, pairs, community, crossing, behind = network
    n, x, y = len(points), points[i, 0], points[i, 1]
    total = 0.0
    for j in range(n):
        if j != i:
            d = np.sqrt((points[j, 0] - x) ** 2 + (points[j, 1] - y) ** 2 + 1e-9)
            total += (pairs[i, j, 0] * d + pairs[i, j, 1]) * d - np.log(d) / n
            if d < _CHANNEL:
                total += firmness * max(SPACING - d, 0.0) ** 2 + _CROWDING * max(1 - d, 0.0) ** 2
                total += _STUB * pairs[i, j, 2] * max(_SHORTEST - d, 0.0) ** 2
                total += _MINGLING * (community[i] != community[j]) * (_CHANNEL - d) ** 2
    for e in range(len(ends)):
        ax, ay, bx, by = lines[0, e], lines[1, e], lines[2, e], lines[3, e]
        if ends[e, 0] != i and ends[e, 1] != i:
            total += behind * sizes[e] * _touch(x, y, ax, ay, bx, by)
            continue
        j, crossed, hidden = ends[e, 0] + ends[e, 1] - i, 0.0, 0.0
        for f in range(len(ends)):
            cx, cy, dx, dy = lines[0, f], lines[1, f], lines[2, f], lines[3, f]
            one = _side(cx, cy, ax, ay, bx, by) * _side(dx, dy, ax, ay, bx, by)
            other = _side(ax, ay, cx, cy, dx, dy) * _side(bx, by, cx, cy, dx, dy)
            crossed += sizes[f] * ((one < -1e-4) & (other < -1e-4))
        for k in range(n):
            hidden += _touch(points[k, 0], points[k, 1], ax, ay, bx, by) * ((k != i) & (k != j))
        total += sizes[e] * (crossing * crossed + behind * hidden)
    return total


@kernel(fastmath=True, inline="always")
def _side(x: float, y: float, ax: float, ay: float, bx: float, by: float) -> float:
    return (bx - ax) * (y - ay) - (by - ay) * (x - ax)


@kernel(fastmath=True, inline="always")
def _touch(x: float, y: float, ax: float, ay: float, bx: float, by: float) -> float:
    """Return 1 if the segment passes behind a node at (x, y), falling to 0 at `_CLEARANCE`."""
    dx, dy = bx - ax, by - ay
    along = min(max(((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy + 1e-9), 0.0), 1.0)
    square = (ax + along * dx - x) ** 2 + (ay + along * dy - y) ** 2
    return min(max(2.0 - 2.0 * square / _CLEARANCE**2, 0.0), 1.0)
