"""Figures 3 and 4 of the DEUM-ℓ1 paper, drawn from our runs."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

_MEASURES = {"evaluations": "{:,.0f}", "seconds": "{:.2f}"}
_COLOURS = {"PBIL": "#999999", "DEUM-CE": "#009e73", "DEUM-ℓ1": "#d55e00", "sBOA": "#0072b2"}
_GIVEN_STRUCTURE = "#cc79a7"


def plot_figure(table: pd.DataFrame) -> Figure:
    """Draw one figure's rows of `paper.averages`: a column for each problem, a row for each cost.

    As in the paper, only an algorithm that solved every run gets a bar.
    """
    panels = table.groupby("problem", sort=False)
    figure = Figure(figsize=(3.7 * len(panels), 4.4), layout="constrained")
    grid = figure.subplots(len(_MEASURES), len(panels), squeeze=False)
    for letter, (problem, rows), column in zip("abc", panels, grid.T, strict=False):
        column[0].set_title(f"({letter}) {problem}")
        for axes, measure in zip(column, _MEASURES, strict=True):
            _draw_bars(axes, rows, measure)
    first = table.iloc[0]
    figure.suptitle(f"Figure {first['figure']}: n = {first['n']}, runs = {first['runs']}")
    return figure


def _draw_bars(axes: Any, rows: pd.DataFrame, measure: str) -> None:
    lengths = rows[measure].where(rows["solved"] == rows["runs"], 0)
    colours = [_COLOURS.get(name, _GIVEN_STRUCTURE) for name in rows["algorithm"]]
    labels = [
        _MEASURES[measure].format(length) if solved == runs else f"solved {solved} of {runs}"
        for length, solved, runs in zip(lengths, rows["solved"], rows["runs"], strict=True)
    ]
    axes.bar_label(axes.barh(rows["algorithm"], lengths, color=colours), labels, padding=3)
    axes.set(xlabel=f"mean {measure}", xlim=(0, 1.35 * lengths.max() or 1))
    axes.locator_params(axis="x", nbins=4)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
