"""How the best value of a comparison's runs grows with their evaluations."""

from collections.abc import Mapping
from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STEPS = 200  # along a curve: finer than the eye resolves
_LINES = "-", "--", "-."  # so that curves that coincide show, and 30 differ with ten colours
_SKIPPED = 0.1  # of the shortest run: the first, random points would squash the rest of the plot


def _best_after(steps: np.ndarray, history: list[list[float]]) -> np.ndarray:
    """Return a run's best value so far at each step. One that ended keeps its last."""
    counts, values = np.reshape(history, (-1, 2)).T
    return np.append(np.nan, values)[counts.searchsorted(steps, side="right")]


def plot_convergence(runs: pd.DataFrame, labels: Mapping[str, str] | None = None) -> "Figure":
    """Draw the best value against the evaluations, in a panel for each problem.

    `runs` comes from ``benchmark(..., history=True)``; `labels` say what each problem's values are.
    """
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogFormatter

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
