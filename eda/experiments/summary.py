"""The table and the plots of a comparison."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def summarize(runs: pd.DataFrame) -> pd.DataFrame:
    """Return one row for each problem and algorithm of the table that `benchmark` gave.

    The columns are runs, success_rate, median_evaluations and mean_evaluations (of the runs that
    did not fail), expected_evaluations (of all runs, per success), median_best and
    median_seconds; and population, after a bisection.
    """
    success = runs["success"].astype("Float64").astype(float)
    table = runs.assign(success=success, solved=runs["evaluations"].where(success != 0))
    groups = table.groupby(["problem", "algorithm"], sort=False)
    summary = groups.agg(
        **({"population": ("population", "first")} if "population" in runs else {}),
        runs=("seed", "size"),
        success_rate=("success", "mean"),
        median_evaluations=("solved", "median"),
        mean_evaluations=("solved", "mean"),
        expected_evaluations=("evaluations", "mean"),
        median_best=("best", "median"),
        median_seconds=("seconds", "median"),
    )
    summary["expected_evaluations"] /= summary["success_rate"]
    return summary.reset_index()


def plot_runs(runs: pd.DataFrame) -> "Figure":
    """Draw a row of panels for each problem: the success rate, and each run's cost."""
    from matplotlib.figure import Figure

    problems = runs.groupby("problem", sort=False)
    height = 1.1 + 0.28 * runs["algorithm"].nunique()
    figure = Figure(figsize=(10, height * len(problems) + 0.3), layout="constrained")
    grid = figure.subplots(len(problems), 3, squeeze=False, sharey="row", width_ratios=(2, 3, 3))
    for (problem, table), (first, evaluations, seconds) in zip(problems, grid, strict=True):
        if table["success"].notna().all():
            _draw_rates(first, table)
        else:
            _draw_runs(first, table, "best", "best value")
        _draw_runs(evaluations, table, "evaluations", "evaluations", logarithmic=True)
        _draw_runs(seconds, table, "seconds", "seconds", logarithmic=True)
        labels = table["algorithm"].unique()
        first.set_yticks(range(len(labels)), labels, parse_math=False)
        first.set_ylim(len(labels) - 0.5, -0.5)
        evaluations.set_title(str(problem), fontweight="bold", parse_math=False)
    figure.supxlabel("Each dot is a run, each cross a run that failed, each bar a median.", size=9)
    return figure


def _draw_rates(ax: "Axes", table: pd.DataFrame) -> None:
    rates = summarize(table)["success_rate"]
    bars = ax.barh(range(len(rates)), rates, height=0.6, color=[f"C{i}" for i in rates.index])
    ax.bar_label(bars, fmt="{:.0%}", padding=3, fontsize=9)
    ax.set(xlim=(0, 1.35), xticks=(0, 0.5, 1), xlabel="success rate")


def _draw_runs(
    ax: "Axes", table: pd.DataFrame, column: str, label: str, logarithmic: bool = False
) -> None:
    for row, (_, runs) in enumerate(table.groupby("algorithm", sort=False)):
        values = runs[column].to_numpy()
        failed = ~runs["success"].fillna(True).to_numpy(dtype=bool)
        heights = row + np.linspace(-0.3, 0.3, len(runs) + 2)[1:-1]
        ax.plot(values[~failed], heights[~failed], "o", color=f"C{row}", markersize=4, alpha=0.7)
        ax.plot(values[failed], heights[failed], "x", color=f"C{row}", markersize=5)
        if not failed.all():
            ax.vlines(np.median(values[~failed]), row - 0.35, row + 0.35, color="black")
    if logarithmic:
        ax.set_xscale("log")
        low, high = np.log10(table[column].clip(lower=1e-4).agg(["min", "max"]))
        ax.set_xlim(10 ** np.floor(low - 0.02), 10 ** np.ceil(high + 0.02))
        ax.tick_params(axis="x", which="minor", labelbottom=False)
    ax.set_xlabel(label)
    ax.grid(axis="x", alpha=0.3)
