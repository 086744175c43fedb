"""Plots of a bootstrap and of case dropping."""

import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from mnlearn.analysis.dropping import CORRELATION
from mnlearn.analysis.stability import Bootstrap, CaseDropping
from mnlearn.report import row_plots
from mnlearn.report.fonts import plain_text
from mnlearn.report.labels import edge_quantity, spoken
from mnlearn.report.palette import INK, NEGATIVE, POSITIVE, TRACK
from mnlearn.report.row_plots import GREY, MOST_EDGES, MOST_NODES

_OFTEN = 0.25  # a pair that is no edge is shown if it is one in this share of the resamples


def plot_edge_intervals(result: Bootstrap) -> Figure:
    """Draw the strongest edges with their intervals, and the share of resamples that have them."""
    worth = result.edges.query("coupling != 0 or inclusion >= @_OFTEN")
    if not (binary := "standardised" not in worth):
        limits = {end: worth[f"standardised_{end}"] for end in ("lower", "upper")}
        worth = worth.assign(coupling=worth["standardised"], **limits)
    shown = worth.head(MOST_EDGES).sort_values(["coupling", "mean"], ascending=False)
    title = "Edges" if len(worth) else "No edges"
    title += row_plots.top(len(shown), len(worth), "the strongest pairs")
    with row_plots.labelled(_names(result)) as (label, _):
        labels = row_plots.pair_labels(shown["source"], shown["target"], label)
        figure, (left, right) = row_plots.rows_figure(labels, [2.8, 1.1], title)
        colours = [POSITIVE if c > 0 else NEGATIVE if c < 0 else GREY for c in shown["coupling"]]
        caption = f"{edge_quantity(binary)},\nwith {_interval(result)}"
        row_plots.draw_intervals(left, shown, "coupling", colours, caption)
        right.hlines(range(len(shown)), 0, shown["inclusion"], colors=GREY, linewidth=5)
        right.set(xlim=(0, 1), xlabel="share of resamples\nwith the edge")
        row_plots.stripe(right, len(shown))
    return figure


def plot_node_intervals(result: Bootstrap) -> Figure:
    """Draw each measure of the strongest nodes with its interval."""
    return _node_panels(result, result.nodes, "Centrality", 1.25)


def plot_bridge_intervals(result: Bootstrap) -> Figure:
    """Draw the bridge measures with their intervals, and each node's group."""
    return _node_panels(result, result.bridges, "Bridges between the groups in brackets", 2.0)


def plot_difference_tests(result: Bootstrap, measure: str = "coupling") -> Figure:
    """Draw which of the strongest edges, or of the nodes, differ from which."""
    of_edges = measure == "coupling"
    tests = result.differences(measure, most=MOST_EDGES if of_edges else MOST_NODES)
    names, keys = _names(result), ["source", "target"] if of_edges else ["node"]
    # The largest comes first in every test of its own, against all the others in falling order.
    count = round((1 + np.sqrt(1 + 8 * len(tests))) / 2) if len(tests) else 0
    ranked = [
        pd.concat([tests[f"first_{key}"][:1], tests[f"second_{key}"][: count - 1]]) for key in keys
    ]
    cells = np.full((count, count), np.nan)
    kinds = {"no clear difference": TRACK, "differ": INK}
    found = tests["significant"].astype(float)
    if of_edges and count:  # the test is of signed values, so it ranks sizes only within a sign
        positive = result.edges.set_index(keys)["coupling"][pd.MultiIndex.from_arrays(ranked)] > 0
        first, second = (positive.to_numpy()[end] for end in np.triu_indices(count, 1))
        found *= np.where(first == second, 1, 0.5)
        kinds = {
            "no clear difference": TRACK,
            "differ, with opposite signs": GREY,
            "one is stronger": INK,
        }
    cells[np.triu_indices(count, 1)] = cells.T[np.triu_indices(count, 1)] = found
    total = len(result.edges.query("coupling != 0")) if of_edges else len(names)
    what = "Which edges differ" if of_edges else f"Which nodes differ in {spoken(measure)}"
    title = f"{what} at α = {1 - result.level:.2g}" + row_plots.top(count, total, "the strongest")
    title = title if count else "Too few edges to compare"
    with row_plots.labelled(names) as (label, _):
        named = [" – ".join(label[end] for end in ends) for ends in zip(*ranked, strict=True)]
        labels = [f"{text}  {rank:\u2007>{len(str(count))}}" for rank, text in enumerate(named, 1)]
        side = row_plots.row_pitch(count) * max(count, 3)
        figure, (axes,) = row_plots.rows_figure(labels, [side], title, foot=0.2)
        if count:
            row_plots.draw_cells(axes, cells, 0.5, ListedColormap([*kinds.values()]))
            seams = np.arange(1, count) - 0.5
            axes.hlines(seams, 0.5, count + 0.5, colors="white", linewidth=0.5)
            axes.vlines(seams + 1, -0.5, count - 0.5, colors="white", linewidth=0.5)
        axes.set_xticks(range(1, count + 1) if count < 10 else [1, *range(5, count + 1, 5)])
        axes.set_xlabel("rank")
        axes.spines["bottom"].set_visible(False)
        handles = [Patch(color=colour, label=text) for text, colour in reversed(kinds.items())]
        figure.legend(handles=handles, loc="lower center", ncols=3, frameon=False, fontsize=7)
    return figure


def plot_case_dropping(result: CaseDropping) -> Figure:
    """Draw how each measure's correlation with the whole sample falls as cases are dropped."""
    measures = result.correlations.groupby("measure", sort=False)
    with plain_text([]):
        figure = Figure(figsize=(7, 4.2), facecolor="white")
        margins = {"left": 0.08, "right": 0.96, "top": 0.9, "bottom": 0.11, "hspace": 0.4}
        panels = figure.subplots(
            2, len(measures) // 2, sharex=True, sharey=True, gridspec_kw=margins
        )
        for axes, (measure, table) in zip(panels.flat, measures, strict=True):
            by_share = table.groupby("dropped")["correlation"]
            low, middle, high = (by_share.quantile(q) for q in (0.05, 0.5, 0.95))
            axes.fill_between(low.index, low, high, color=POSITIVE, alpha=0.2, linewidth=0)
            axes.plot(middle, color=POSITIVE, marker="o", markersize=3)
            axes.axhline(CORRELATION, color=NEGATIVE, linewidth=0.8, linestyle="--")
            axes.set_title(f"{spoken(measure)}\nCS = {result.coefficients[measure]:.2f}")
        panels[0, 0].set_xticks([0, 0.25, 0.5, 0.75], ["0", "25", "50", "75"])
        panels[0, 0].locator_params("y", nbins=5, steps=[1, 2, 5, 10])
        dashed = f"dashed: the correlation of {CORRELATION:g} that defines CS"
        figure.supxlabel(f"% of cases dropped ({dashed})", size=9)
        figure.supylabel("correlation with the whole (median, 5 % to 95 %)", size=9, x=0.008)
    return figure


def _node_panels(result: Bootstrap, table: pd.DataFrame, title: str, width: float) -> Figure:
    """Draw a panel for each measure, with the nodes in the order of the first."""
    names, measures = _names(result), dict(list(table.groupby("measure", sort=False)))
    first = next(iter(measures.values()))
    order = np.argsort(-first["estimate"].to_numpy(), kind="stable")
    order = order[: min(MOST_NODES, first["estimate"].count())]
    groups = first["group"].iloc[order].tolist() if "group" in first else []
    title += f", with {_interval(result)}" + row_plots.top(len(order), len(names), "the strongest")
    with row_plots.labelled(names, list(dict.fromkeys(groups))) as (node, group):
        labels = [node[names[k]] for k in order]
        if groups:
            labels = [f"{text} ({group[g]})" for text, g in zip(labels, groups, strict=True)]
        figure, panels = row_plots.rows_figure(labels, [width] * len(measures), title)
        for axes, (measure, values) in zip(panels, measures.items(), strict=True):
            label, colour = spoken(measure), POSITIVE
            if measure == "closeness" and not result._kept.covers_closeness:
                label, colour = "closeness (spread only)", GREY
            row_plots.draw_intervals(axes, values.iloc[order], "estimate", colour, label)
    return figure


def _names(result: Bootstrap) -> list[object]:
    return result.nodes.query("measure == 'strength'")["node"].tolist()


def _interval(result: Bootstrap) -> str:
    return f"{100 * result.level:g} % bootstrap intervals"
