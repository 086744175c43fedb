"""Figures with one named row for each edge or node.

They are laid out by arithmetic, and name their rows with plain text: a layout engine and ticks
would make a figure of a hundred rows take seconds in each of its three formats.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator, NullLocator

from mnlearn.common.types import Floats
from mnlearn.report.fonts import SMALL, plain_text
from mnlearn.report.labels import text_width

MOST_EDGES, MOST_NODES = 50, 120  # rows
GREY, PALE = "#8793a0", "#f1f3f5"
_GAP, _EDGE, _FOOT, _HEAD = 0.22, 0.15, 0.62, 0.34  # inches
_SHADES = 50  # of one colour, more than the eye tells apart

Labels = dict[Hashable, str]


def rows_figure(
    labels: Sequence[str], widths: Sequence[float], title: str, *, foot: float = 0.0
) -> tuple[Figure, list[Axes]]:
    """Return panels of these widths in inches, side by side, with row k at height k from the top.

    `foot` inches are left free below them.
    """
    pitch = row_pitch(len(labels))
    size = min(SMALL, 72 * pitch - 2)
    left = 2 * _EDGE + max((text_width(label) * size / 72 for label in labels), default=0)
    body = pitch * max(len(labels), 3)
    width = max(left + sum(widths) + _GAP * len(widths), text_width(title) * 9 / 72 + 2 * _EDGE)
    height = _HEAD + body + _FOOT + foot
    figure = Figure(figsize=(width, height), facecolor="white")
    figure.text(_EDGE / width, 1 - _HEAD / 2 / height, title, size=9, va="center")
    panels = []
    for inches in widths:
        box = left / width, (_FOOT + foot) / height, inches / width, body / height
        axes = figure.add_axes(box)
        axes.set_ylim(max(len(labels), 1) - 0.5, -0.5)
        axes.yaxis.set(visible=False, major_locator=NullLocator())
        axes.spines["left"].set_visible(False)
        axes.xaxis.set_major_locator(MaxNLocator(int(1.5 * inches) + 1, steps=[1, 2, 5, 10]))
        axes.xaxis.set_label_coords(0.5, -0.26 / body)
        panels.append(axes)
        left += inches + _GAP
    write_column(panels[0], -0.08 / widths[0], labels, size=size, ha="right")
    return figure, panels


def row_pitch(rows: int) -> float:
    """Return a row's height in inches: fifty rows fit a page with their caption."""
    return 0.17 if rows <= 30 else 0.125


def write_column(axes: Axes, x: float, texts: Iterable[str], **style: Any) -> None:
    """Write a text in each row, at a share `x` of the panel's width."""
    for row, text in enumerate(texts):
        axes.text(x, row, text, transform=axes.get_yaxis_transform(), va="center", **style)


def stripe(axes: Axes, rows: int) -> None:
    """Shade every other row, so that the eye can follow one across the panels."""
    across, width = axes.get_yaxis_transform(), 72 * row_pitch(rows)
    axes.hlines(range(0, rows, 2), 0, 1, colors=PALE, zorder=0, transform=across, linewidth=width)


def draw_cells(axes: Axes, cells: Floats, left: float, colours: Any) -> PathCollection:
    """Draw a square of shares, or NaN for none, from x = `left`.

    Each shade is one shape, of the runs along the rows: a shape for each cell would take megabytes.
    """
    shades = np.nan_to_num(np.round(cells * _SHADES) / _SHADES, nan=-1)
    row, start = np.nonzero(np.diff(shades, prepend=-2))
    end = np.nonzero(np.diff(shades, append=-2))[1] + 1
    x, y = left + np.c_[start, end, end, start], row[:, None] + [-0.5, -0.5, 0.5, 0.5]
    boxes, shade = np.stack([x, y], axis=-1), shades[row, start]
    shown = np.unique(shade[shade >= 0])
    shapes = [Path.make_compound_path_from_polys(boxes[shade == value]) for value in shown]
    # The outline closes the seams that viewers of PDF draw between neighbours.
    drawn = PathCollection(shapes, array=shown, cmap=colours, edgecolor="face", linewidth=0.1)
    drawn.set_clim(0, 1)
    axes.add_collection(drawn, autolim=False)
    axes.set_xlim(left, left + len(cells))
    return drawn


def draw_intervals(
    axes: Axes, table: pd.DataFrame, estimate: str, colours: Any, label: str
) -> None:
    """Draw each row's estimate as a dot, on a bar from its lower to its upper limit."""
    rows = np.arange(len(table))
    stripe(axes, len(table))
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.hlines(rows, table["lower"], table["upper"], colors=colours, alpha=0.45, linewidth=3)
    axes.scatter(table[estimate], rows, s=14, c=colours, linewidths=0, zorder=3)
    axes.set_xlabel(label)


def top(shown: int, total: int, what: str) -> str:
    """Say how much of a long table a figure shows."""
    return f" ({what}: {shown} of {total:,})" if shown < total else ""


@contextmanager
def labelled(
    names: Sequence[Hashable], groups: Sequence[Hashable] = ()
) -> Iterator[tuple[Labels, Labels]]:
    """Set matplotlib up to draw the names of nodes and of groups, and yield the labels of both."""
    with plain_text([*names, *groups]) as texts:
        yield _short_labels(names, texts[: len(names)]), _short_labels(groups, texts[len(names) :])


def _short_labels(names: Sequence[Hashable], texts: Sequence[str]) -> Labels:
    """Map names to their texts, the long ones shortened unless two would then be the same."""
    short = [text if len(text) <= 40 else f"{text[:24]}…{text[-11:]}" for text in texts]
    clashing = pd.Series(short).duplicated(keep=False)
    labels = [f"{s} (#{k + 1})" if clashing[k] else s for k, s in enumerate(short)]
    return dict(zip(names, labels, strict=True))


def pair_labels(sources: pd.Series, targets: pd.Series, label: Labels) -> list[str]:
    """Name each pair."""
    return [f"{label[a]} – {label[b]}" for a, b in zip(sources, targets, strict=True)]
