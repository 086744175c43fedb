"""Pictures of one run."""

from typing import Any

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from mnlearn.common.types import Floats, Indices
from mnlearn.report.layout_annealing import SPACING
from mnlearn.report.palette import NEGATIVE, OUTLINE, POSITIVE
from mnlearn.report.placement import place

_STYLES: dict[str, Any] = {POSITIVE: "solid", NEGATIVE: "dashed", OUTLINE: "solid"}
MAX_LABELS = 150  # more numbers than this are too small to read
MAX_NAMES = 100  # the same for names
LONGEST_NAME = 28  # letters; the middle of a longer name is left out
FONT_SIZE, LETTER_WIDTH = 10.0, 6.0  # points, before a drawing is shrunk to fit its axes
NODE_BOX = 20.0  # points: the side of the square that the layout keeps for a bit


def draw_convergence(history: Floats, steps: Indices, best: float, ax: Axes | None) -> Axes:
    """Draw a history, which changes at `steps` and ends at `best`."""
    ax = ax or plt.subplots(figsize=(6, 4), layout="constrained")[1]
    if len(steps):
        steps = np.append(steps, len(history) - 1)
        ax.step(steps + 1, history[steps], where="post", color=POSITIVE)
        ax.plot(len(history), best, "o", color=POSITIVE)
    ax.set(xlabel="evaluations", ylabel="best value so far")
    ax.set_title(f"{best:.8g} after {len(history):,} evaluations")
    ax.grid(alpha=0.3)
    return ax


def draw_interactions(
    graph: nx.Graph | None, terms: dict[tuple[Any, ...], float] | None, ax: Axes | None
) -> Axes:
    if graph is None:
        raise ValueError("this run learned no interactions to draw")
    ax = ax or plt.subplots(figsize=(7, 7), layout="constrained")[1]
    pairs = {frozenset(S): c for S, c in (terms or {}).items() if len(S) == 2}
    weights = np.array([pairs.get(frozenset(edge), 0.0) for edge in graph.edges])
    colours = np.select([weights > 0, weights < 0], [POSITIVE, NEGATIVE], OUTLINE)
    widths = 0.7 + 1.8 * np.abs(weights) / (np.abs(weights).max(initial=0) or 1)
    links = nx.to_scipy_sparse_array(graph, weight=None, dtype=float)
    named = isinstance(next(iter(graph)), str)
    spelled = named and len(graph) <= MAX_NAMES
    labels = {node: _shortened(str(node)) for node in graph}
    boxes = np.full((len(graph), 2), NODE_BOX)
    if spelled:
        boxes[:, 0] += [LETTER_WIDTH * len(label) for label in labels.values()]
    labelled = spelled or (not named and len(graph) <= MAX_LABELS)
    centres = place(links) * np.sqrt(2) / SPACING * boxes.max(axis=0)  # no two boxes meet
    places = dict(zip(graph, centres * (1, -1), strict=True))  # the layout's y points down
    size = min(400, 20_000 / len(graph)) * (1 if labelled else 0.5)
    if len(weights):
        styles = [_STYLES[colour] for colour in colours]
        nx.draw_networkx_edges(
            graph, places, ax=ax, edge_color=colours.tolist(), width=widths, style=styles
        )
    if spelled:
        _draw_names(ax, labels, places, boxes)
    else:
        nx.draw_networkx_nodes(
            graph, places, ax=ax, node_size=size, node_color="white", edgecolors=OUTLINE
        )
        if labelled:
            nx.draw_networkx_labels(graph, places, ax=ax, font_size=round(0.5 * size**0.5))
    if weights.any():
        meanings = {POSITIVE: "equal bits raise f", NEGATIVE: "unequal bits raise f"}
        handles = [
            Line2D([], [], color=colour, linestyle=_STYLES[colour], label=text)
            for colour, text in meanings.items()
            if colour in colours
        ]
        ax.legend(
            handles=handles, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False
        )
    among = f"{len(graph):,} {'variables' if named else 'bits'}"
    ax.set_title(f"{graph.number_of_edges():,} learned interactions among {among}")
    ax.set_axis_off()
    return ax


def _draw_names(ax: Axes, labels: dict[str, str], places: dict[str, Floats], boxes: Floats) -> None:
    """Write each name in a box, as large as it can be without touching another."""
    centres, room = np.array(list(places.values())), np.array(ax.bbox.size) * 72 / ax.figure.dpi
    i, j = np.triu_indices(len(centres), 1)
    for size in FONT_SIZE * np.geomspace(1, 0.2, 20):
        drawn = (boxes - NODE_BOX / 4) * size / FONT_SIZE
        scale = np.maximum(room - drawn.max(axis=0), 1) / np.maximum(np.ptp(centres, axis=0), 1)
        if (2 * np.abs(centres[i] - centres[j]) * scale > drawn[i] + drawn[j]).any(axis=1).all():
            break
    low, high = (centres.min(axis=0) + centres.max(axis=0) + [[-1], [1]] * room / scale) / 2
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    box = {"boxstyle": "round", "facecolor": "white", "edgecolor": OUTLINE}
    for name, (x, y) in places.items():
        ax.text(x, y, labels[name], size=size, ha="center", va="center", bbox=box, parse_math=False)


def _shortened(name: str) -> str:
    name, half = " ".join(name.split()), LONGEST_NAME // 2
    return name if len(name) <= LONGEST_NAME else f"{name[:half]}…{name[1 - half :]}"
