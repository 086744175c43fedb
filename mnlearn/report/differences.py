"""Plots of a comparison of groups."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mnlearn.analysis.comparison import SIGNIFICANT, Comparison
from mnlearn.analysis.contrasts import GROUPS
from mnlearn.analysis.node_measures import CENTRALITIES
from mnlearn.common.checks import choice
from mnlearn.common.types import Floats
from mnlearn.model import IsingModel
from mnlearn.report import row_plots
from mnlearn.report.fonts import SMALL
from mnlearn.report.labels import edge_quantity, spoken, text_width
from mnlearn.report.network import side_by_side
from mnlearn.report.palette import POSITIVE
from mnlearn.report.row_plots import GREY, MOST_EDGES, MOST_NODES, Labels
from mnlearn.report.tables import rounded

_COLOURS = ("#00664b", "#f0ab1f", "#b8609a", "#8fcdf2", "#3d3d3d", "#d55e00")  # dark, then light
_MARKERS = "oDs^vP*"  # one more than the colours, so that no two groups look alike
_LEGEND_LINE = 0.19  # inches


def plot_networks(result: Comparison, **options: Any) -> Figure:
    """Draw the groups' networks on one layout and scale; the options are `plot_network`'s."""
    names, groups = _names(result)
    undecided = result.undecided or dict.fromkeys(groups, ())
    models = {
        group: IsingModel(result.network(group), names=names, undecided=undecided[group])
        for group in groups
    }
    return side_by_side(models, binary=result.scales is None, **options)


def plot_edge_differences(result: Comparison) -> Figure:
    """Draw the edges that differ most: each group's coupling, and the widest difference."""
    names, groups = _names(result)
    widest = _with_limits(result.edges.assign(measure="coupling"), result, ["source", "target"])
    widest = widest.drop_duplicates(["source", "target"])
    shown = widest.head(MOST_EDGES)
    title = "Edges" + row_plots.top(len(shown), len(widest), "the most different")
    position = {name: k for k, name in enumerate(names)}
    ends = tuple(shown[end].map(position).to_numpy(int) for end in ("source", "target"))
    values = [result.network(group)[ends] for group in groups]
    with row_plots.labelled(names, groups) as (label, legend):
        labels = row_plots.pair_labels(shown["source"], shown["target"], label)
        title = title if len(shown) else "No edges"
        return _figure(shown, labels, values, edge_quantity(result.scales is None), title, legend)


def plot_node_differences(result: Comparison, measure: str = "strength") -> Figure:
    """Draw each node's centrality in each group, and the widest difference."""
    choice("measure", measure, CENTRALITIES)
    names, groups = _names(result)
    table = result.nodes.query("measure == @measure").rename(columns={"node": "source"})
    table = _with_limits(table, result, ["source"])
    ranked = table.iloc[np.lexsort((-abs(table["difference"]), table["p_adjusted"]))]
    shown = ranked.drop_duplicates("source").head(MOST_NODES)
    # The first rows hold the first group against each other one in turn.
    against_first = table.iloc[: len(names) * (len(groups) - 1)]
    each = np.r_[table["first"].iloc[: len(names)], against_first["second"]]
    values = list(each.reshape(len(groups), -1)[:, shown.index % len(names)])
    title = f"Nodes: {spoken(measure)}"
    title += row_plots.top(len(shown), len(names), "the most different")
    with row_plots.labelled(names, groups) as (label, legend):
        labels = shown["source"].map(label).tolist()
        return _figure(shown, labels, values, spoken(measure), title, legend)


def _names(result: Comparison) -> tuple[list[Hashable], list[Hashable]]:
    """Return the names of the nodes, and the labels of the groups."""
    return result.couplings.index.tolist(), result.couplings.columns.unique("group").tolist()


def _with_limits(table: pd.DataFrame, result: Comparison, keys: list[str]) -> pd.DataFrame:
    keys = [*keys, "measure", *(column for column in GROUPS if column in table)]
    limits = result.intervals[[*keys, "lower", "upper", "level"]]
    return table.astype(dict.fromkeys(keys, object)).merge(
        limits.astype(dict.fromkeys(keys, object)), how="left", on=keys
    )


def _figure(
    shown: pd.DataFrame,
    labels: list[str],
    values: list[Floats],
    what: str,
    title: str,
    legend: Labels,
) -> Figure:
    """Draw three panels: each group's `values`, the difference, and its p-value."""
    foot = _LEGEND_LINE * -(-len(legend) // 2) + 0.05
    short = _terms(legend)
    texts = [
        rounded(p, 3, [SIGNIFICANT]) if p >= 0.0005 else "< 0.001" for p in shown["p_adjusted"]
    ]
    if len(legend) > 2:
        which = zip(texts, *(shown[column].map(short) for column in GROUPS), strict=True)
        texts = [f"{text}   {a} − {b}" for text, a, b in which]
    label = " − ".join(short.values()) if len(legend) == 2 else "widest difference"
    widths = [1.9, max(1.9, _inches([label])), max(0.7, _inches(texts))]
    figure, (left, middle, right) = row_plots.rows_figure(labels, widths, title, foot=foot)
    at = np.arange(len(shown))
    row_plots.stripe(left, len(shown))
    left.axvline(0, color=GREY, linewidth=0.8)
    left.hlines(at, np.min(values, axis=0), np.max(values, axis=0), colors=GREY, linewidth=0.8)
    marks = []
    for k, own in enumerate(values):
        colour, marker = _COLOURS[k % len(_COLOURS)], _MARKERS[k % len(_MARKERS)]
        marks.append(left.scatter(own, at, 16 if k else 28, colour, marker=marker, lw=0, zorder=3))
    left.set_xlabel(what)
    figure.legend(marks, legend.values(), loc="lower center", ncols=2, frameon=False)

    if shown["level"].count():
        label += f"\n{100 * shown['level'].max():g} % interval, not adjusted"
    colours = [POSITIVE if p <= SIGNIFICANT else GREY for p in shown["p_adjusted"]]
    row_plots.draw_intervals(middle, shown, "difference", colours, label)

    row_plots.write_column(right, 0, texts, size=SMALL - 1)
    right.set_xticks([])
    right.spines["bottom"].set_visible(False)
    right.set_xlabel(f"adjusted p\nblue: ≤ {SIGNIFICANT:g}", loc="left")
    return figure


def _terms(legend: Labels) -> Labels:
    """Return the groups' labels as terms of a difference: "party = 'green'" is just "green"."""
    parts = {group: text.partition(" = ") for group, text in legend.items()}
    values = {group: value.strip("'") for group, (_, _, value) in parts.items()}
    alike = len({column for column, _, _ in parts.values()}) == 1
    if not (alike and all(value[:1].isalpha() for value in values.values())):
        values = legend
    return {group: text if text.isidentifier() else f"({text})" for group, text in values.items()}


def _inches(texts: list[str]) -> float:
    return max(map(text_width, texts), default=0) * SMALL / 72
