"""The means of a benchmark, as a table and as plots with error bands."""

import math
import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import special

from mnlearn.common.checks import listed

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SCORES = {"f1": "F1", "precision": "precision", "recall": "recall", "exact": "exact recovery"}
METRICS = {**SCORES, "coupling_error": "coupling error", "seconds": "seconds"}
LABEL_WIDTH = 22  # characters that fit beside a row of panels
_MARKERS = "osD^vP<>X"
BANDS = "Lines are means over the seeds, and bands their 95 % confidence intervals."


def summarize(results: pd.DataFrame) -> pd.DataFrame:
    """Return each metric's mean over the seeds, and its standard error as ``<metric>_se``.

    `results` come from `run` or from `held_out`.
    """
    keys, metrics = ["family", "sampling", "rows", "learner"], list(METRICS)
    if "table" in results:
        keys, metrics = ["table", "learner"], ["score", "gain", "best", "edges", "seconds"]
    groups = results.astype(dict.fromkeys(metrics, float)).groupby(keys, sort=False)
    means, errors = groups[metrics].mean(), groups[metrics].sem().add_suffix("_se")
    return pd.concat([groups.size().rename("seeds"), means, errors], axis=1).reset_index()


def plot(results: pd.DataFrame, metrics: str | Iterable[str] = tuple(METRICS)) -> "Figure":
    """Draw the metrics against the sample size: a row for each family, a line for each learner."""
    from matplotlib.figure import Figure

    if "family" not in results:
        raise ValueError("plot draws the results of `run`; for those of `held_out`, use summarize")
    shown = listed(metrics)
    if not shown or not set(shown) <= set(METRICS):
        raise ValueError(f"metrics must be among {', '.join(METRICS)}, not {metrics!r}")
    shown = [metric for metric in shown if results[metric].notna().any()] or shown
    cases = results.groupby(["family", "sampling"], sort=False)
    learners = results["learner"].unique().tolist()
    width = max(6.5, 0.5 + 2.7 * len(shown))
    columns = max(1, int(width / (0.9 + 0.09 * max(map(len, learners)))))  # of the legend
    top = 0.5 + 0.25 * math.ceil(len(learners) / columns)
    height = top + 2.5 * len(cases)
    # Margins in inches; matplotlib's own layout would take seconds on so many panels.
    margins = {"left": 1 / width, "right": 1 - 0.3 / width, "wspace": 0.3, "hspace": 0.55}
    margins |= {"bottom": 0.8 / height, "top": 1 - top / height}
    figure = Figure(figsize=(width, height))
    grid = figure.subplots(len(cases), len(shown), squeeze=False, gridspec_kw=margins)
    lines = {}
    for ((family, sampling), case), axes in zip(cases, grid, strict=True):
        for ax, metric in zip(axes, shown, strict=True):
            for learner, table in case.groupby("learner", sort=False):
                k = learners.index(learner)
                style = {"color": f"C{k}", "marker": _MARKERS[k % len(_MARKERS)], "markersize": 4}
                lines[learner] = draw_curve(ax, table, "rows", metric, **style)
            _label_axes(ax, metric, sorted(case["rows"].unique()))
        title = textwrap.fill(family, LABEL_WIDTH, max_lines=2, placeholder="…")
        title += "" if sampling == "gibbs" else f"\n{sampling}"
        axes[0].set_ylabel(title, fontweight="bold", parse_math=False)
    legend = figure.legend(lines.values(), lines, loc="upper center", ncols=columns, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    figure.supxlabel(BANDS, y=0.1 / height, size=9)
    return figure


def draw_curve(ax: "Axes", table: pd.DataFrame, x: str, metric: str, **style: Any) -> Any:
    """Draw the mean of `metric` at each `x`, with its confidence interval, and return the line."""
    groups = table[metric].astype(float).groupby(table[x])
    mean = groups.mean()
    margin = (groups.sem() * special.stdtrit(groups.count() - 1, 0.975)).fillna(0)
    top = 1 if metric in SCORES else np.inf
    floor = groups.min() if metric == "seconds" else 0  # its axis is logarithmic
    low, high = (mean - margin).clip(lower=floor), (mean + margin).clip(upper=top)
    (line,) = ax.plot(mean.index, mean, **style)
    if len(mean) > 1:
        ax.fill_between(mean.index, low, high, color=line.get_color(), alpha=0.18, linewidth=0)
    else:
        ax.vlines(mean.index, low, high, color=line.get_color(), alpha=0.4, linewidth=4)
    ax.grid(True, alpha=0.3)
    return line


def _label_axes(ax: "Axes", metric: str, sizes: list[int]) -> None:
    ticks = sizes[:: 1 + len(sizes) // 6]
    ax.set_xscale("log")
    ax.set_xticks(ticks, [f"{size:,}" for size in ticks])
    ax.set(title=METRICS[metric], xlabel="rows")
    if metric == "seconds":
        low, high = ax.dataLim.intervaly
        ax.set_yscale("log")
        ax.set_ylim(10 ** np.floor(np.log10(low)), 10 ** np.ceil(np.log10(high) + 1e-9))
    elif metric in SCORES:
        ax.set_ylim(max(-0.03, min(ax.get_ylim()[0], 0.8)), 1.02)
    else:
        ax.set_ylim(bottom=0)
    ax.minorticks_off()
