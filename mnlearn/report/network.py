"""The picture of a network, or of several side by side."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Polygon
from matplotlib.patheffects import Normal, Stroke

from mnlearn.common.types import Floats
from mnlearn.learners.base import NetworkLearner, as_model
from mnlearn.model import IsingModel
from mnlearn.report import legend, palette
from mnlearn.report.drawing import PAGE, RING, Drawing, network_layout, plan
from mnlearn.report.fonts import plain_text
from mnlearn.report.labels import LINE_HEIGHT, flow, printable
from mnlearn.report.node_values import position_table
from mnlearn.report.routing import curves

_NARROWEST = 252.0  # points: one column of a journal
_TITLE = 8.5  # points
_RAIL, _HOLLOW = 0.4, 0.9  # points: each side of a hollow edge, and the least gap between them
_BASELINE = 0.34  # ems below the middle of a line


def plot_network(
    model: IsingModel | NetworkLearner,
    groups: Any = None,
    positions: Any = None,
    minimum: float = 0,
    ax: Axes | None = None,
    *,
    maximum: float | None = None,
    labels: Any = "auto",
    rings: Any = None,
) -> Axes:
    """Draw the network of a model or a fitted learner with its legend, and return the axes.

    Positive edges are solid blue and negative ones dashed red; weak ones are thin and pale.
    An undecided edge is hollow. Unless all variables are binary, the couplings are standardised by
    the model's `scales`, also for `minimum` and `maximum`.

    Parameters
    ----------
    groups : colours the nodes. It maps names to groups, or groups to lists of names, or lists a
        group for each node; `analysis.communities(model)` will do.
    positions : a table from `network_layout`, a dict from names to (x, y), or an (n, 2) array.
    minimum : edges with a smaller absolute coupling are not drawn. The layout stays as it is.
    ax : the axes to fill. By default a new figure is made, at most 7 inches wide.
    maximum : the coupling drawn at full width; by default that of `positions`, or one to suit.
    labels : "auto" (names, shortened where they do not fit), "names", "short", "numbers", "none",
        or your own, by name or for each node. A key gives the names of short labels.
    rings : each node's predictability, as in `analysis.centrality(model, table)`.

    >>> model = IsingModel([[0, 0.5], [0.5, 0]], names=["sleep", "fatigue"])
    >>> [line.get_gid() for line in plot_network(model, ax=Figure().subplots()).lines][0]
    'edge-0-1'
    """
    model = as_model(model)
    options = {"groups": groups, "minimum": minimum, "labels": labels, "rings": rings}
    if ax is None:
        import matplotlib.pyplot as plt

        drawing = plan(model, positions=positions, maximum=maximum, **options)
        return network_figure(drawing, plt.figure()).axes[0]
    box = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
    width, height = np.array(box.size) * 72 / ax.figure.dpi
    drawing = plan(model, positions=positions, maximum=maximum, page=(width, height), **options)
    foot = legend.arrange([drawing], width)[1]
    page = width, max(height - foot, height / 2)
    drawing = plan(model, positions=drawing.positions, page=page, **options)
    _paint(ax, [drawing], [""], 1, max(width, drawing.extent[0]))
    return ax


def network_figure(drawing: Drawing, figure: Figure | None = None) -> Figure:
    """Return a figure of just the size that a drawing and its legend need."""
    wide = len(drawing.key) > 12 or len(drawing.group_names) > 8
    return _figure(figure, [drawing], [""], 1, PAGE[0] if wide else _NARROWEST)


def side_by_side(models: Mapping[Any, IsingModel], **options: Any) -> Figure:
    """Draw networks of the same variables under their titles, with one layout, scale and legend.

    The options are those of `plot_network`.
    """
    positions = options.get("positions")
    if not {"maximum", "cut"} <= set(getattr(positions, "columns", ())):
        shared = network_layout(*models.values())
        if positions is not None:
            shared[["x", "y"]] = position_table(positions, list(shared.index))[1]
        options["positions"] = shared
    n = max(model.n for model in models.values())
    columns = min(len(models), 3 if len(models) > 4 and n <= 12 else 2)
    side = float(np.clip(42 * np.sqrt(n), PAGE[0] / columns - 8, PAGE[0]))
    drawings = [plan(m, page=(side, side), dots=False, **options) for m in models.values()]
    return _figure(None, drawings, [printable(title) for title in models], columns, _NARROWEST)


def _figure(
    figure: Figure | None,
    drawings: Sequence[Drawing],
    titles: Sequence[str],
    columns: int,
    least_width: float,
) -> Figure:
    figure = figure or Figure()
    axes = figure.add_axes((0, 0, 1, 1))
    figure.set_size_inches(np.array(_paint(axes, drawings, titles, columns, least_width)) / 72)
    figure.set_facecolor("white")
    return figure


def _paint(
    axes: Axes, drawings: Sequence[Drawing], titles: Sequence[str], columns: int, least_width: float
) -> tuple[float, float]:
    """Draw panels in rows above one legend, and return the size of it all."""
    several = len(drawings) > 1
    panel = np.max([drawing.extent for drawing in drawings], axis=0) + 8 * several
    width = max(columns * panel[0], least_width)
    heads = [
        [*flow(title, width / columns / _TITLE), *flow(drawing.omissions, width / columns / _TITLE)]
        for title, drawing in zip(titles, drawings, strict=True)
    ]
    heads = [[line for line in lines if line and several] for lines in heads]
    head = 1.4 * _TITLE * max(map(len, heads))
    top = -(-len(drawings) // columns) * (panel[1] + head)
    entries, foot = legend.arrange(drawings, width)
    texts = [line for drawing in drawings for lines in drawing.labels for line in lines]
    texts += [entry.text for entry in entries] + [line for lines in heads for line in lines]
    texts = list(dict.fromkeys([*drawings[0].names, *texts]))
    with plain_text(texts) as drawable:
        pen = _Pen(axes, dict(zip(texts, drawable, strict=True)))
        for k, (drawing, lines) in enumerate(zip(drawings, heads, strict=True)):
            middle, y = (k % columns + 0.5) * width / columns, k // columns * (panel[1] + head)
            for row, line in enumerate(lines):
                pen.text(line, (middle, y + 1.4 * _TITLE * (row + 0.6)), _TITLE, ha="center")
            corner = np.array([middle - drawing.extent[0] / 2, y + head])
            pen.network(drawing, corner, f"panel-{k}-" * several)
        pen.legend(drawings[0], entries, top)
    axes.add_artist(pen)
    axes.set(xlim=(0, width), ylim=(top + foot, 0), aspect="equal")
    axes.set_axis_off()
    return width, top + foot


class _Pen(Artist):
    """Draws in axes whose unit is a point, and keeps text and lines to scale with them."""

    zorder = -1  # so that `draw` comes before that of everything it sizes

    def __init__(self, axes: Axes, drawable: Mapping[str, str]) -> None:
        super().__init__()
        self._on, self._drawable = axes, drawable
        self._sized: list[tuple[Any, float]] = []
        self._scale = 1.0
        self.set_in_layout(False)

    def draw(self, renderer: Any) -> None:
        pixels = np.ptp(self._on.transData.transform([(0, 0), (1, 0)])[:, 0])
        if not np.isclose(scale := pixels / renderer.points_to_pixels(1.0), self._scale):
            self._scale = scale
            for resize, points in self._sized:
                resize(points * scale)

    def network(self, drawing: Drawing, corner: Floats, prefix: str) -> None:
        """Draw the edges, weakest first, and the nodes over them."""
        bent = abs(np.diff(drawing.paths, 2, axis=1)).sum(axis=(1, 2)) > 1e-6
        for (i, j, coupling), points, curved in zip(
            drawing.edges, curves(drawing.paths) + corner, bent, strict=True
        ):
            path, hollow = points if curved else points[[0, -1]], (i, j) in drawing.undecided
            self._edge(drawing, path, coupling, f"{prefix}edge-{i}-{j}", hollow)
        for k, centre in enumerate(drawing.centres + corner):
            group, radius, lines = drawing.groups[k], drawing.radii[k], drawing.labels[k]
            share = np.nan if drawing.rings is None else drawing.rings[k]
            self._node(centre, radius, group, share, f"{prefix}node-{k}")
            style: dict[str, Any] = {"color": palette.ink_on(palette.fill(group))}
            if k in drawing.callouts:
                centre = drawing.callouts[k] + corner
                style = {"bbox": {"fc": "white", "lw": 0, "alpha": 0.85, "pad": 0.8}}
            if any(self._drawable[line] != line for line in lines):
                lines = [f"#{k + 1}"]
            for row, line in enumerate(lines):
                y = (row - (len(lines) - 1) / 2) * LINE_HEIGHT * drawing.font
                gid = f"{prefix}node-{k}-label-{row}"
                self.text(
                    line, (centre[0], centre[1] + y), drawing.font, ha="center", gid=gid, **style
                )

    def legend(self, drawing: Drawing, entries: Sequence[legend.Entry], top: float) -> None:
        """Draw the entries below `top`."""
        for k, entry in enumerate(entries):
            x, y, gid = entry.x, top + entry.y, f"legend-{k}"
            weight = "bold" if entry.bold else "normal"
            self.text(entry.text, (x, y), entry.size, weight=weight, gid=f"{gid}-label")
            radius = legend.SWATCH * (0.75 if entry.bold else 1.0)
            beside = np.array([x - 3.5 - radius, y])
            if entry.mark in ("edge", "hollow"):
                ends = np.array([(x - entry.indent, y), (x - 4, y)])
                self._edge(drawing, ends, entry.value, gid, entry.mark == "hollow")
            elif entry.mark == "group":
                self._node(beside, radius, int(entry.value), np.nan, gid)
            elif entry.mark == "ring":
                self._node(beside, radius, -1, entry.value, gid, ring=2 * RING)

    def text(self, text: str, at: Any, size: float, **style: Any) -> None:
        """Write a line whose middle is at the height of `at`."""
        shown = self._drawable.get(text, text)
        artist = self._on.text(at[0], at[1] + _BASELINE * size, shown, size=size, zorder=4, **style)
        artist.set_in_layout(False)
        self._sized.append((artist.set_fontsize, size))

    def _edge(
        self, drawing: Drawing, points: Floats, coupling: float, gid: str, hollow: bool
    ) -> None:
        width, colour = drawing.stroke(coupling), drawing.colour(coupling, hollow)
        line = Line2D(*points.T, color=colour, gid=gid, zorder=1 if hollow else 2, snap=False)
        if hollow:
            width = max(width, _HOLLOW + 2 * _RAIL)

            def empty(gap: float) -> None:
                line.set_path_effects([Normal(), Stroke(linewidth=gap, foreground="white")])

            empty(width - 2 * _RAIL)
            self._sized.append((empty, width - 2 * _RAIL))
        line.set_solid_capstyle("butt")
        if coupling < 0:
            line.set_dashes([2.0 + 1.8 / width, 0.5 + 1.0 / width])  # in widths
        self._add(line, width)

    def _node(
        self, centre: Floats, radius: float, group: int, share: float, gid: str, ring: float = RING
    ) -> None:
        rim = min(0.05 * radius + 0.15, 0.8)
        style: dict[str, Any] = {"fc": palette.fill(group), "ec": palette.OUTLINE, "zorder": 3}
        if not np.isnan(share):
            self._add(self._shape(centre, radius, group, fc=palette.TRACK, gid=f"{gid}-track"), 0)
            arc = np.vstack([centre, centre + radius * palette.outline(group, share)])
            self._add(Polygon(arc, fc=palette.INK, gid=f"{gid}-ring", zorder=3), 0)
            radius, rim = (1 - ring) * radius, rim / 2
        self._add(self._shape(centre, radius, group, gid=gid, **style), rim)

    def _shape(self, centre: Floats, radius: float, group: int, **style: Any) -> Any:
        style["zorder"] = 3
        if group < len(palette.FILLS):
            return Circle((centre[0], centre[1]), radius, **style)
        return Polygon(centre + radius * palette.outline(group), **style)

    def _add(self, artist: Any, width: float) -> None:
        artist.set_linewidth(width)
        self._on.add_artist(artist)
        artist.set_clip_on(False)
        artist.set_in_layout(False)
        self._sized.append((artist.set_linewidth, width))
