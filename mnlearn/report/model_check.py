"""The picture of a model check."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from mnlearn.model.check import ModelCheck
from mnlearn.report.fonts import plain_text
from mnlearn.report.palette import INK, POSITIVE

_GREY = "#c3cad2"
_MOST_DOTS = 2_000  # more are an image, even in SVG and PDF
_STEPS = [1, 2, 5, 10]  # between ticks


def plot_model_check(check: ModelCheck) -> Figure:
    """Draw the fitted correlations against the observed ones, and both sum-score distributions."""
    with plain_text([]):
        figure = Figure(figsize=(7, 3.2), facecolor="white")
        _draw_correlations(figure.add_axes((0.1, 0.14, 0.34, 0.766)), check)
        _draw_sum_scores(figure.add_axes((0.56, 0.14, 0.42, 0.766)), check)
    return figure


def _draw_correlations(axes: Axes, check: ModelCheck) -> None:
    pairs = check.correlations[["observed", "fitted"]].to_numpy()
    limits = pairs.min(initial=0) - 0.05, pairs.max(initial=0) + 0.05
    crowding = np.sqrt(max(len(pairs), 1))
    axes.axline((0, 0), slope=1, color=INK, linewidth=0.8)
    axes.scatter(
        pairs[:, 0],
        pairs[:, 1],
        s=np.clip(200 / crowding, 3, 24),
        alpha=np.clip(15 / crowding, 0.15, 0.8),
        color=POSITIVE,
        linewidths=0,
        rasterized=len(pairs) > _MOST_DOTS,
    )
    axes.set(xlim=limits, ylim=limits, xlabel="in the table", ylabel="in the model")
    axes.locator_params(nbins=5, steps=_STEPS)
    axes.set_title(f"Correlations: r.m.s. difference {check.correlation_error:.2f}")


def _draw_sum_scores(axes: Axes, check: ModelCheck) -> None:
    """Use a logarithmic scale, on which a mode of one row in a hundred still shows."""
    seen = check.sum_scores.index[check.sum_scores.any(axis=1)]
    shown = check.sum_scores.loc[seen.min() : seen.max()]
    edges = np.arange(seen.min(), seen.max() + 2) - 0.5
    axes.stairs(shown["observed"], edges, fill=True, color=_GREY, label="table")
    axes.plot(shown["fitted"].where(shown["fitted"] > 0), ".-", color=POSITIVE, label="model")
    binary = len(check.sum_scores) == len(check.prevalences) + 1
    meaning = "the number of ones in a row" if binary else "the sum of a row's codes 0, 1, …"
    axes.set(yscale="log", xlabel=f"sum score: {meaning}", ylabel="share of rows")
    bottom, top = axes.get_ylim()
    axes.set_ylim(bottom=min(bottom, top / 100))  # two decades, so that two ticks have labels
    axes.xaxis.set_major_locator(MaxNLocator(7, steps=_STEPS, integer=True))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_locator(NullLocator())
    axes.legend(edgecolor="none", framealpha=1)  # it may lie on the bars
    axes.set_title(
        f"Variance: {check.observed_variance:.1f} in the table, "
        f"{check.fitted_variance:.1f} in the model"
    )
