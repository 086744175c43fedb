"""Plots of the tables that `mnlearn.analysis` returns."""

import os

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mnlearn.report.drawing import INK, NEGATIVE, POSITIVE
from mnlearn.report.fonts import plain_text

File = str | os.PathLike[str]

_MOST_ROWS = 60
_GREY = "#9aa5b1"


def save_edge_intervals(edges: pd.DataFrame, names: list[str], level: float, path: File) -> None:
    """Draw the strongest edges with their intervals and inclusion rates."""
    worth = edges[(edges["coupling"] != 0) | (edges["inclusion"] >= 0.25)]
    shown = worth.head(_MOST_ROWS).sort_values(["coupling", "mean"], ascending=False)
    with plain_text(names) as labels:
        figure, (left, right) = _rows(_edge_labels(shown, names, labels), len(worth), [3, 1.3])
        colours = [POSITIVE if c > 0 else NEGATIVE if c < 0 else _GREY for c in shown["coupling"]]
        _intervals(left, shown["coupling"], shown["lower"], shown["upper"], colours)
        left.set_xlabel(f"coupling, with its {100 * level:g} % bootstrap interval")
        right.barh(range(len(shown)), shown["inclusion"], height=0.6, color=_GREY)
        right.set(xlim=(0, 1), xlabel="inclusion rate")
        figure.savefig(path, dpi=130)


def save_node_intervals(nodes: pd.DataFrame, names: list[str], path: File) -> None:
    """Draw each measure of the strongest nodes with its interval."""
    measures = dict(list(nodes.groupby("measure", sort=False)))
    order = np.argsort(-measures["strength"]["estimate"].to_numpy(), kind="stable")[:_MOST_ROWS]
    with plain_text(names) as labels:
        figure, panels = _rows(
            [_short(labels[k]) for k in order], len(names), [1.7] * len(measures)
        )
        for axes, (measure, table) in zip(panels, measures.items(), strict=True):
            shown = table.iloc[order]
            _intervals(axes, shown["estimate"], shown["lower"], shown["upper"], POSITIVE)
            axes.set_xlabel(str(measure).replace("_", " "))
        figure.savefig(path, dpi=130)


def save_case_dropping(correlations: pd.DataFrame, coefficients: pd.Series, path: File) -> None:
    """Draw how each measure's correlation with the whole sample falls as cases are dropped."""
    figure = Figure(figsize=(9, 5.4), layout="constrained")
    panels = figure.subplots(2, 3, sharex=True, sharey=True)
    for axes, (measure, table) in zip(
        panels.flat, correlations.groupby("measure", sort=False), strict=True
    ):
        low, middle, high = (
            table.groupby("dropped")["correlation"].quantile(q) for q in (0.05, 0.5, 0.95)
        )
        axes.fill_between(low.index, low, high, color=POSITIVE, alpha=0.2, linewidth=0)
        axes.plot(middle, color=POSITIVE, marker="o", markersize=3)
        axes.axhline(0.7, color=NEGATIVE, linewidth=0.8, linestyle="--")
        axes.set_title(f"{measure}: CS = {coefficients[measure]:.2f}".replace("_", " "), size=10)
        axes.spines[["top", "right"]].set_visible(False)
    figure.supxlabel("share of cases dropped", size=10)
    figure.supylabel("correlation with the whole sample (median, 5 % to 95 %)", size=10)
    figure.savefig(path, dpi=130)


def save_differences(edges: pd.DataFrame, names: list[str], groups: list[str], path: File) -> None:
    """Draw both groups' couplings for the edges that differ most, with adjusted p-values."""
    shown = edges.head(_MOST_ROWS)
    rows = np.arange(len(shown))
    with plain_text([*names, *groups]) as labels:
        figure, (axes,) = _rows(_edge_labels(shown, names, labels), len(edges), [4.5])
        colours = [INK if p <= 0.05 else "#c9d0d6" for p in shown["p_adjusted"]]
        axes.hlines(rows, shown["first"], shown["second"], colors=colours)
        marks = [
            axes.scatter(shown[group], rows, s=22, color=colour, marker=marker, zorder=3)
            for group, colour, marker in (("first", "#1b7f6b", "o"), ("second", "#b8590a", "D"))
        ]
        axes.axvline(0, color=_GREY, linewidth=0.8)
        axes.set_xlabel("coupling")
        margin = axes.secondary_yaxis("right")
        margin.set_yticks(rows, [f"{p:.3f}" for p in shown["p_adjusted"]], size=8)
        margin.set_ylabel("adjusted p-value")
        figure.legend(
            marks,
            [f" {_short(label)}" for label in labels[-2:]],
            loc="outside lower center",
            ncols=2,
            frameon=False,
        )
        figure.savefig(path, dpi=130)


def _rows(labels: list[str], total: int, widths: list[float]) -> tuple[Figure, list[Axes]]:
    """Return panels side by side, with one named row for each label."""
    margin = 0.07 * max(map(len, labels), default=0) + 1
    figure = Figure(figsize=(sum(widths) + margin, 0.19 * len(labels) + 1.5), layout="constrained")
    panels = list(
        figure.subplots(1, len(widths), sharey=True, width_ratios=widths, squeeze=False)[0]
    )
    panels[0].set_yticks(range(len(labels)), labels, size=8)
    panels[0].set_ylim(max(len(labels), 1) - 0.3, -0.7)
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="y", color="#f0f2f4")
        axes.set_axisbelow(True)
    if total > len(labels) or not labels:
        figure.suptitle(f"The top {len(labels)} of {total:,}" if labels else "No edges", size=10)
    return figure, panels


def _intervals(
    axes: Axes, estimate: pd.Series, lower: pd.Series, upper: pd.Series, colours: list[str] | str
) -> None:
    rows = np.arange(len(estimate))
    axes.axvline(0, color=_GREY, linewidth=0.8)
    axes.hlines(rows, lower, upper, colors=colours, alpha=0.4, linewidth=3)
    axes.scatter(estimate, rows, s=16, c=colours, zorder=3)


def _edge_labels(edges: pd.DataFrame, names: list[str], labels: list[str]) -> list[str]:
    label = dict(zip(names, map(_short, labels), strict=False))
    return [
        f"{label[a]} – {label[b]}" for a, b in zip(edges["source"], edges["target"], strict=True)
    ]


def _short(name: str) -> str:
    return name if len(name) <= 30 else f"{name[:20]}…{name[-9:]}"
