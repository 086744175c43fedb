"""Where a network's nodes and edges go on the page. The PNG and the report draw the same plan."""

import re
import textwrap
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import networkx as nx
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

Floats = NDArray[np.float64]

POSITIVE, NEGATIVE, INK = "#2166ac", "#d6482f", "#1f2933"
FONT_SIZE = 10.0  # all lengths are in points
LINE_HEIGHT = 1.15 * FONT_SIZE
MOST_LABELLED = 250  # a larger network is drawn as dots, with names on its strongest nodes
MOST_EDGES = 12_000
_HUBS = 15


@dataclass(frozen=True)
class Drawing:
    """A plan of the picture, with y pointing down.

    `labels` holds each node's lines of text (none for a dot), `centres` and `sizes` its box, and
    `edges` (i, j, coupling) for the edges drawn, strongest last, of `edge_count` in all.
    """

    labels: list[list[str]]
    centres: Floats
    sizes: Floats
    edges: list[tuple[int, int, float]]
    edge_count: int
    extent: tuple[float, float]

    @property
    def strongest(self) -> float:
        """The largest absolute coupling."""
        return abs(self.edges[-1][2]) if self.edges else 1.0

    def stroke(self, coupling: float) -> float:
        """Return the width of an edge's line."""
        widest = 6.0 if len(self.labels) <= MOST_LABELLED else 2.0
        return widest * (0.1 + 0.9 * abs(coupling) / self.strongest)

    @property
    def omissions(self) -> str:
        """What the picture leaves out, or nothing."""
        notes = []
        if len(self.edges) < self.edge_count:
            notes.append(
                f"The strongest {len(self.edges):,} of {self.edge_count:,} edges are drawn."
            )
        if len(self.labels) > MOST_LABELLED:
            notes.append(f"The {_HUBS} strongest of {len(self.labels):,} nodes are named.")
        return " ".join(notes)


def plan(couplings: sparse.csr_array, names: Sequence[str]) -> Drawing:
    """Lay out a network so that strongly coupled nodes are close and no two labels overlap."""
    labelled = len(names) <= MOST_LABELLED
    weights = abs(couplings)
    named = set(np.argsort(-weights.sum(axis=1))[: len(names) if labelled else _HUBS].tolist())
    labels = [wrap(name) if k in named else [] for k, name in enumerate(names)]
    sizes = np.array([_box(lines) for lines in labels])
    room = sizes if labelled else np.full_like(sizes, 5.0)

    _, component = csgraph.connected_components(weights, directed=False)
    parts = np.split(np.argsort(component, kind="stable"), np.bincount(component).cumsum()[:-1])
    parts.sort(key=len, reverse=True)
    centres = np.zeros((len(names), 2))
    for nodes in parts:
        if len(nodes) > 1:
            centres[nodes] = _place(weights[nodes][:, nodes], room[nodes], labelled)
    _pack(centres, room, parts, gap=22.0 if labelled else 6.0)
    centres -= (centres - sizes / 2).min(axis=0) - 14
    width, height = (centres + sizes / 2).max(axis=0) + 14

    upper = sparse.triu(couplings, format="coo")
    drawn = np.argsort(abs(upper.data), kind="stable")[-MOST_EDGES:]
    edges = [(int(upper.row[e]), int(upper.col[e]), float(upper.data[e])) for e in drawn]
    return Drawing(labels, centres, sizes, edges, upper.nnz, (width, height))


def printable(name: object) -> str:
    """Return a name without the control characters that would upset a terminal or a font."""
    return "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in str(name))


def wrap(name: str) -> list[str]:
    """Break a name into at most three short lines; the middle of a very long one is left out."""
    lines = [""]
    for word in re.findall(r"[^ _-]*[ _-]|[^ _-]+", printable(name)):
        for piece in textwrap.wrap(word, 18, drop_whitespace=False):
            if lines[-1] and len(lines[-1] + piece) > 16:
                lines.append("")
            lines[-1] += piece
    lines = [line.strip() for line in lines]
    return lines if len(lines) <= 3 else [lines[0], lines[1] + "…", lines[-1]]


def text_width(text: str) -> float:
    """Estimate the width of a line in ems, generously enough for any usual font."""
    return sum(map(_width, text))


def _box(lines: list[str]) -> tuple[float, float]:
    if not lines:
        return 4.0, 4.0
    return max(max(map(text_width, lines)) * FONT_SIZE + 12, 22.0), len(lines) * LINE_HEIGHT + 9


def _width(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF" or character in "mwMW@%…":
        return 1.0
    return 0.36 if character in "fijlrtI .,:;'-()" else 0.72 if character.isupper() else 0.64


def _place(weights: sparse.csr_array, sizes: Floats, labelled: bool) -> Floats:
    """Return the centres of one connected component."""
    lengths = weights.copy()
    lengths.data = np.clip((np.median(weights.data) / weights.data) ** 0.3, 0.7, 1.6)
    points = _pivot_scaling(lengths)
    if len(sizes) <= 2 * MOST_LABELLED:
        distances = {i: dict(enumerate(row)) for i, row in enumerate(csgraph.dijkstra(lengths))}
        found = nx.kamada_kawai_layout(
            nx.empty_graph(len(sizes)), distances, dict(enumerate(points))
        )
        points = np.array(list(found.values()))
    points = points - points.mean(axis=0)
    points = points @ np.linalg.svd(points, full_matrices=False)[2].T  # the long side lies flat
    first, second = weights.nonzero()
    edge = np.median(np.hypot(*(points[first] - points[second]).T))
    cell = np.sqrt((sizes + 8).prod(axis=1).mean())
    by_area = 1.75 * cell * np.sqrt(len(sizes)) / max(np.sqrt(np.ptp(points, axis=0).prod()), edge)
    points *= max(by_area, (1.6 if labelled else 0.5) * cell / edge)
    return _spread(points, sizes + 16) if labelled else points


def _pivot_scaling(lengths: sparse.csr_array) -> Floats:
    """Embed a graph by its distances to a few nodes (Brandes and Pich 2006), in linear time."""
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
        centres = (centres + 0.4 * (apart * push[..., None]).sum(axis=1)) * (
            1.01 if step > 40 else 1
        )
    return centres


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
