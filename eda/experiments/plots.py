"""The plots of a comparison: its runs, and how their best values grew."""

from collections.abc import Mapping
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

_STEPS = 200  # along a curve: finer than the eye resolves
_LINES = "-", "--", "-."  # so that curves that coincide show, and 30 differ with ten colours
_SKIPPED = 0.1  # of the shortest run: the first, random points would squash the rest of the plot


def plot_runs(runs: pd.DataFrame) -> Figure:
    """Draw a row of panels for each problem: the success rate, and each run's cost."""
    problems = runs.groupby("problem", sort=False)
    height = 1.1 + 0.28 * runs["algorithm"].nunique()
    figure = Figure(figsize=(10, height * len(problems) + 0.3), layout="constrained")
    grid = figure.subplots(len(problems), 3, squeeze=False, sharey="row", width_ratios=(2, 3, 3))
    for (problem, table), (first, evaluations, seconds) in zip(problems, grid, strict=True):
        if table["success"].notna().all():
            rates = table.groupby("algorithm", sort=False)["success"].mean().to_numpy(float)
            places = range(len(rates))
            bars = first.barh(places, rates, height=0.6, color=[f"C{i}" for i in places])
            first.bar_label(bars, fmt="{:.0%}", padding=3, fontsize=9)
            first.set(xlim=(0, 1.35), xticks=(0, 0.5, 1), xlabel="success rate")
        else:
            _draw_runs(first, table, "best")
        _draw_runs(evaluations, table, "evaluations")
        _draw_runs(seconds, table, "seconds")
        labels = table["algorithm"].unique()
        first.set_yticks(range(len(labels)), labels, parse_math=False)
        first.set_ylim(len(labels) - 0.5, -0.5)
        evaluations.set_title(str(problem), fontweight="bold", parse_math=False)
    figure.supxlabel("Each dot is a run, each cross a run that failed, each bar a median.", size=9)
    return figure


def _draw_runs(ax: Axes, table: pd.DataFrame, column: str) -> None:
    for row, (_, runs) in enumerate(table.groupby("algorithm", sort=False)):
        values = runs[column].to_numpy()
        failed = ~runs["success"].fillna(True).to_numpy(dtype=bool)
        heights = row + np.linspace(-0.3, 0.3, len(runs) + 2)[1:-1]
        ax.plot(values[~failed], heights[~failed], "o", color=f"C{row}", markersize=4, alpha=0.7)
        ax.plot(values[failed], heights[failed], "x", color=f"C{row}", markersize=5)
        if not failed.all():
            ax.vlines(np.median(values[~failed]), row - 0.35, row + 0.35, color="black")
    if column == "best":
        ax.locator_params(axis="x", nbins=2)  # its panel is narrow, and its numbers may be long
    else:
        ax.set_xscale("log")
        low, high = np.log10(table[column].clip(lower=1e-4).agg(["min", "max"]))
        ax.set_xlim(10 ** np.floor(low - 0.02), 10 ** np.ceil(high + 0.02))
        ax.tick_params(axis="x", which="minor", labelbottom=False)
    ax.set_xlabel("best value" if column == "best" else column)
    ax.grid(axis="x", alpha=0.3)


def plot_convergence(runs: pd.DataFrame, labels: Mapping[str, str] | None = None) -> Figure:
    """Draw the best value against the evaluations, in a panel for each problem.

    `runs` comes from ``benchmark(..., history=True)``; `labels` say what each problem's values are.
    """
    if "history" not in runs:
        raise ValueError("the runs have no history: call benchmark with history=True")
    algorithms = runs["algorithm"].unique().tolist()
    problems = runs.dropna(subset="history").groupby("problem", sort=False)
    columns = int(np.clip(len(problems), 1, 3))
    rows = max(1, -(-len(problems) // columns))
    figure = Figure(figsize=(4.2 * columns + 2, 3.2 * rows + 0.3), layout="constrained")
    lines = {}
    for number, (problem, table) in enumerate(problems, 1):
        ax = figure.add_subplot(rows, columns, number, xscale="log", xlabel="evaluations")
        first, last = max(1, _SKIPPED * table["evaluations"].min()), table["evaluations"].max()
        x = np.unique(np.geomspace(first, last, _STEPS).round()).astype(int)
        for algorithm, histories in table.groupby("algorithm", sort=False)["history"]:
            values = [_best_after(x, history) for history in histories]
            lower, median, upper = np.quantile(values, [0.25, 0.5, 0.75], axis=0)
            place = algorithms.index(algorithm)
            colour, dashes = f"C{place % 10}", _LINES[place % len(_LINES)]
            ax.fill_between(x, lower, upper, step="post", alpha=0.12, lw=0, color=colour)
            (lines[str(algorithm)],) = ax.step(x, median, dashes, where="post", color=colour)
        ax.set_title(str(problem), fontweight="bold", parse_math=False)
        ax.set_ylabel(fill((labels or {}).get(str(problem), "best value"), 36), parse_math=False)
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.xaxis.set_minor_formatter(LogFormatter(minor_thresholds=(1.5, 0.4)))
        ax.grid(alpha=0.3)
    for text in figure.legend(lines.values(), lines, loc="outside right upper").get_texts():
        text.set_parse_math(False)
    figure.supxlabel("Each line is a median over the runs, each band their middle half.", size=9)
    return figure


def _best_after(steps: np.ndarray, history: list[list[float]]) -> np.ndarray:
    """Return a run's best value so far at each step. One that ended keeps its last."""
    counts, values = np.reshape(history, (-1, 2)).T
    return np.append(np.nan, values)[counts.searchsorted(steps, side="right")]
