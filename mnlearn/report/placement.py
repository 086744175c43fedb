"""Positions for the nodes of a network, in units in which each has about a unit square."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial import KDTree

from mnlearn.common.types import Floats, Indices
from mnlearn.report.layout_annealing import SPACING
from mnlearn.report.spring_layout import embed

MOST_LABELLED = 250  # nodes; more cannot carry labels on one page
MOST_LONE = 40  # nodes without an edge; more are packed as dots
_GAP = 0.8  # between components, from centre to centre
_DOT_GAP = 0.2


def place(weights: sparse.csr_array) -> Floats:
    """Return the centres, with y pointing down: strongly joined nodes lie close.

    Smaller components lie in rows below the largest, and nodes without edges below them all.
    """
    _, component = csgraph.connected_components(weights, directed=False)
    parts = np.split(np.argsort(component, kind="stable"), np.bincount(component).cumsum()[:-1])
    lone = [nodes for nodes in parts if len(nodes) == 1]
    parts = sorted((nodes for nodes in parts if len(nodes) > 1), key=len, reverse=True)
    centres = np.zeros((weights.shape[0], 2))
    linked = len(centres) - len(lone)
    for nodes in parts:
        points = embed(weights[nodes][:, nodes], len(nodes) / linked)
        centres[nodes] = separate(points, SPACING * (1 if linked <= MOST_LABELLED else 0.65))
        centres[nodes] -= centres[nodes].min(axis=0)
    pitch = _DOT_GAP if len(lone) > MOST_LONE else 1.15 * SPACING
    boxes = np.array([centres[nodes].max(axis=0) + _GAP for nodes in parts]).reshape(-1, 2)
    area = boxes.prod(axis=1).sum() + len(lone) * pitch**2
    width = max(boxes[:, 0].max(initial=0), np.sqrt(area * (1.3 if parts else 4.0)))
    if parts and 2 * len(parts[0]) > linked and boxes[0].prod() > area / 2:
        width = boxes[0, 0]
    bottom = _shelve(centres, parts, boxes, width, 0.0)
    if lone:
        rows = -(-len(lone) // max(int((width - _GAP) / pitch) + 1, 1))
        across = -(-len(lone) // rows)
        _shelve(centres, lone, np.full((len(lone), 2), pitch), (across + 0.5) * pitch, bottom)
    return centres


def separate(centres: Floats, least: float) -> Floats:
    """Move centres apart, as little as may be, until no two are closer than `least`."""
    centres, rounds = centres.copy(), 0
    crowded = np.unique(KDTree(centres).query_pairs(least, output_type="ndarray"))
    centres[crowded] += np.random.default_rng(0).normal(0, least / 100, (len(crowded), 2))
    while len(pairs := KDTree(centres).query_pairs(least, output_type="ndarray")):
        apart = centres[pairs[:, 0]] - centres[pairs[:, 1]]
        push = apart * (1.05 * least / np.hypot(*apart.T)[:, None] - 1) / 2
        np.add.at(centres, pairs[:, 0], push)
        np.add.at(centres, pairs[:, 1], -push)
        rounds += 1
        centres *= 1.01 if rounds > 200 else 1.0  # where pushing is not enough
    return centres


def _shelve(
    centres: Floats, parts: list[Indices], boxes: Floats, width: float, top: float
) -> float:
    """Move the parts into rows centred on x = 0, and return where the next row would start."""
    rows: list[list[int]] = []
    used = np.inf
    for k, box in enumerate(boxes):
        if used + box[0] > width + 1e-9:
            rows.append([])
            used = 0.0
        rows[-1].append(k)
        used += box[0]
    for row in rows:
        x, height = -boxes[row, 0].sum() / 2, boxes[row, 1].max()
        for k in row:
            margin = boxes[k, 0] - centres[parts[k], 0].max()
            centres[parts[k]] += x + margin / 2, top + (height - boxes[k, 1]) / 2
            x += boxes[k, 0]
        top += height
    return top
