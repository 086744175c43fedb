"""Positions for the nodes of a network, each a box of a given size."""

import networkx as nx
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

Floats = NDArray[np.float64]

_MOST_STRESSED = 500  # nodes; a larger component keeps its quick first embedding
_MOST_UNTANGLED = 400  # edges


def place(weights: sparse.csr_array, sizes: Floats, labelled: bool) -> Floats:
    """Return the centres: strongly joined nodes lie close, and labelled ones never overlap."""
    _, component = csgraph.connected_components(weights, directed=False)
    parts = np.split(np.argsort(component, kind="stable"), np.bincount(component).cumsum()[:-1])
    parts.sort(key=len, reverse=True)
    centres = np.zeros((len(sizes), 2))
    for nodes in (nodes for nodes in parts if len(nodes) > 1):
        joined = weights[nodes][:, nodes]
        points = _embed(joined, sizes[nodes])
        if labelled:
            points = _spread(points, sizes[nodes] + 16)
        if labelled and joined.nnz <= 2 * _MOST_UNTANGLED:
            points = _untangle(points, sizes[nodes], np.argwhere(np.triu(joined.toarray())))
        centres[nodes] = points
    _pack(centres, sizes, parts, gap=22.0 if labelled else 6.0)
    return centres


def _embed(weights: sparse.csr_array, sizes: Floats) -> Floats:
    """Lay out one connected component so that distances on the page follow those in the graph."""
    n = len(sizes)
    lengths = weights.copy()
    lengths.data = np.clip((np.median(weights.data) / weights.data) ** 0.3, 0.7, 1.6)
    points = _pivot_scaling(lengths)
    if n <= _MOST_STRESSED:
        distances = {i: dict(enumerate(row)) for i, row in enumerate(csgraph.dijkstra(lengths))}
        found = nx.kamada_kawai_layout(nx.empty_graph(n), distances, dict(enumerate(points)))
        points = np.array(list(found.values()))
    points = points - points.mean(axis=0)
    points = points @ np.linalg.svd(points, full_matrices=False)[2].T  # the long side lies flat
    first, second = weights.nonzero()
    edge = np.median(np.hypot(*(points[first] - points[second]).T))
    cell = np.sqrt((sizes + 8).prod(axis=1).mean())
    points *= 1.7 * cell / edge
    # A tangle needs more room than its edges' lengths ask for.
    side = np.clip(np.sqrt(weights.nnz / n), 1.0, 2.4) * cell * np.sqrt(n)
    wanted = np.array([1.2, 0.85]) * side
    return points * max(1.0, (wanted / np.ptp(points, axis=0).clip(1e-9)).min())


def _pivot_scaling(lengths: sparse.csr_array) -> Floats:
    """Embed a graph by its distances to a few nodes (Brandes and Pich's pivot MDS)."""
    rng = np.random.default_rng(0)
    n = lengths.shape[0]
    distances = csgraph.dijkstra(lengths, indices=rng.permutation(n)[:50]).T
    squares = distances**2 - (distances**2).mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    left, singular, _ = np.linalg.svd(squares, full_matrices=False)
    points = left[:, :2] * np.sqrt(singular[:2])
    points *= distances.max() / np.ptp(points[:, 0])
    return points + rng.normal(0, 0.05, (n, 2))  # twins would otherwise coincide for good


def _spread(centres: Floats, sizes: Floats) -> Floats:
    """Push boxes apart until none overlap, widening the whole when that alone does not do."""
    reach = (sizes[:, None] + sizes[None]) / 2
    for step in range(300):
        apart = centres[:, None] - centres[None]
        overlap = np.maximum(reach - abs(apart), 0).min(axis=2)
        np.fill_diagonal(overlap, 0)
        if overlap.max() < 2:
            break
        push = overlap / (np.hypot(apart[..., 0], apart[..., 1]) + 1e-9)
        centres = centres + 0.4 * (apart * push[..., None]).sum(axis=1)
        centres *= 1.01 if step > 40 else 1.0
    return centres


def _untangle(centres: Floats, sizes: Floats, edges: NDArray[np.intp]) -> Floats:
    """Nudge nodes so that few edges pass behind a box, where they would seem to end."""
    rng = np.random.default_rng(0)
    home, centres, halves = centres, centres.copy(), sizes / 2 + 6
    step = np.sqrt(sizes.prod(axis=1).mean())
    for _ in range(min(10, 2 + 200 // len(sizes))):
        for node in range(len(centres)):
            own = (edges == node).any(axis=1)
            neighbours = edges[own].sum(axis=1) - node
            others = np.arange(len(centres)) != node
            spots = centres[node] + np.vstack([(0, 0), rng.laplace(0, 0.6 * step, (31, 2))])
            starts, ends = centres[edges[~own].T]
            behind_it = _hidden(starts, ends, spots[:, None], halves[node]).sum(axis=1)
            behind = _hidden(spots[:, None, None], centres[neighbours, None], centres, halves)
            behind *= others & (np.arange(len(centres)) != neighbours[:, None])
            clearance = (abs(spots[:, None] - centres) - halves - halves[node]).max(axis=2)
            cost = (
                behind_it
                + behind.sum(axis=(1, 2))
                + 1000 * (clearance[:, others] < 0).any(axis=1)
                + (1 - clearance[:, neighbours] / 24).clip(0).sum(axis=1) * 2
                + 0.1 * ((spots - home[node]) ** 2).sum(axis=1) / step**2
            )
            centres[node] = spots[cost.argmin()]
    return centres


def _hidden(starts: Floats, ends: Floats, centres: Floats, halves: Floats) -> Floats:
    """Score how far segments run into boxes: 0 for a miss, and from 1 to 2 for a hit."""
    along, to_box = (ends - starts) / halves, (centres - starts) / halves
    (ax, ay), (bx, by) = np.moveaxis(along, -1, 0), np.moveaxis(to_box, -1, 0)
    nearest = np.clip((ax * bx + ay * by) / (ax * ax + ay * ay + 1e-9), 0, 1)
    distance = np.maximum(abs(bx - nearest * ax), abs(by - nearest * ay))
    return (distance < 1) * (2 - distance)


def _pack(centres: Floats, sizes: Floats, parts: list[NDArray[np.intp]], gap: float) -> None:
    """Move the components onto shelves, in order."""
    low = np.array([(centres[nodes] - sizes[nodes] / 2).min(axis=0) for nodes in parts])
    high = np.array([(centres[nodes] + sizes[nodes] / 2).max(axis=0) for nodes in parts])
    boxes = high - low + gap
    width = max(boxes[:, 0].max(), 1.25 * np.sqrt(boxes.prod(axis=1).sum()))
    if boxes[0].prod() > 0.7 * boxes.prod(axis=1).sum():
        width = boxes[:, 0].max()  # the small ones go in rows below the giant
    x = y = bottom = 0.0
    for nodes, corner, box in zip(parts, low, boxes, strict=True):
        if x + box[0] > width:
            x, y = 0.0, bottom
        centres[nodes] += (x, y) - corner
        x, bottom = x + box[0], max(bottom, y + box[1])
