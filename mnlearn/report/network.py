"""The picture of a network."""

import os

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch

from mnlearn.model import IsingModel
from mnlearn.report.drawing import FONT_SIZE, INK, NEGATIVE, POSITIVE, Drawing, wrap
from mnlearn.report.fonts import plain_text
from mnlearn.report.placement import curves

_FOOT = 46.0  # points below the network, for the legend
_DASHED = (0, (2.4, 1.1))


def save_network(model: IsingModel, drawing: Drawing, path: str | os.PathLike[str]) -> None:
    """Draw the model: positive edges solid blue, negative ones dashed red, wider when stronger."""
    width, height = max(drawing.extent[0], 420.0), drawing.extent[1] + _FOOT
    margin = (width - drawing.extent[0]) / 2
    with plain_text(model.names) as names:
        figure = Figure(figsize=(width / 72, height / 72), facecolor="white")
        axes = figure.add_axes((0, 0, 1, 1), xlim=(-margin, width - margin), ylim=(height, 0))
        axes.set_axis_off()
        _draw_edges(axes, drawing)
        _draw_nodes(axes, drawing, names)
        _draw_legend(axes, drawing)
        dpi = min(150, 72 * 4000 / max(width, height))
        figure.savefig(path, dpi=dpi, pil_kwargs={"compress_level": 3})


def _draw_edges(axes: Axes, drawing: Drawing) -> None:
    couplings = [coupling for _, _, coupling in drawing.edges]
    if couplings:
        lines = LineCollection(
            list(curves(drawing.paths)),
            colors=[POSITIVE if coupling > 0 else NEGATIVE for coupling in couplings],
            linewidths=[drawing.stroke(coupling) for coupling in couplings],
            linestyles=["solid" if coupling > 0 else _DASHED for coupling in couplings],
            alpha=np.array([drawing.opacity(coupling) for coupling in couplings]),
            zorder=1,
        )
        axes.add_collection(lines, autolim=False)


def _draw_nodes(axes: Axes, drawing: Drawing, names: list[str]) -> None:
    boxed = np.array([bool(lines) for lines in drawing.labels])
    dots = drawing.centres[~boxed]
    axes.scatter(dots[:, 0], dots[:, 1], s=5, color=INK, linewidths=0, zorder=2)
    for k in np.flatnonzero(boxed):
        (x, y), (width, height) = drawing.centres[k], drawing.sizes[k]
        box = FancyBboxPatch(
            (x - width / 2, y - height / 2),
            width,
            height,
            boxstyle="round,pad=0,rounding_size=9",
            facecolor="#f6f8fa",
            edgecolor="#7b8794",
            linewidth=0.8,
            zorder=3,
        )
        axes.add_artist(box)
        text = "\n".join(wrap(names[k]))
        axes.text(x, y, text, size=FONT_SIZE, ha="center", va="center", linespacing=1.1, zorder=4)


def _draw_legend(axes: Axes, drawing: Drawing) -> None:
    steps = drawing.strongest * np.array([1, 1 / 3, -1 / 3, -1])
    handles = [
        Line2D(
            [],
            [],
            color=POSITIVE if step > 0 else NEGATIVE,
            linestyle="solid" if step > 0 else _DASHED,
            linewidth=drawing.stroke(step),
            solid_capstyle="butt",
            alpha=drawing.opacity(step),
            label=f"{step:+.2f}".replace("-", "−"),
        )
        for step in steps
    ]
    axes.legend(
        handles=handles if drawing.edges else [Line2D([], [], linewidth=0, label=" ")],
        title=f"Coupling. {drawing.omissions}".strip(". ") if drawing.edges else "No edges",
        loc="lower center",
        ncols=4,
        frameon=False,
        fontsize=9,
        title_fontsize=9,
        handlelength=3.7,
    )
