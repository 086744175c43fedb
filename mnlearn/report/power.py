"""The picture of what studies of each size recover."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MultipleLocator

from mnlearn.analysis.sample_size import MEASURES, Power
from mnlearn.report.fonts import SMALL, plain_text
from mnlearn.report.labels import spoken
from mnlearn.report.palette import INK, NEGATIVE, POSITIVE
from mnlearn.report.row_plots import GREY

_OF_EDGES = ("sensitivity", "specificity", "precision")


def plot_power(result: Power) -> Figure:
    """Draw the share of studies that reach the goal, and each measure, against the size."""
    summary, by_size = result.summary.set_index("size"), result.studies.groupby("size")
    goal = " and ".join(f"{spoken(measure)} ≥ {least:g}" for measure, least in result.goal.items())
    verdict = "not reached" if result.size is None else f"reached with {result.size:,} rows"
    with plain_text([]):
        figure = Figure(figsize=(7, 6), facecolor="white")
        margins = {"left": 0.07, "right": 0.97, "top": 0.89, "bottom": 0.09, "hspace": 0.3}
        first, *others = figure.subplots(3, 3, sharex=True, gridspec_kw=margins).flat
        first.plot(summary["reached"], color=INK, marker="o", markersize=3)
        _finish(first, "share of studies that reach the goal", result.certainty, result.size)
        for axes, measure in zip(others, MEASURES, strict=True):
            low, high = (by_size[measure].quantile(q) for q in (0.1, 0.9))
            axes.fill_between(low.index, low, high, color=POSITIVE, alpha=0.2, linewidth=0)
            axes.plot(summary[measure], color=POSITIVE, marker="o", markersize=3)
            if summary[measure].isna().all():
                place = {"transform": axes.transAxes, "ha": "center", "size": SMALL, "color": GREY}
                axes.text(0.5, 0.5, "undefined for this model", **place)
            title = measure if measure in _OF_EDGES else f"correlation of {spoken(measure)}"
            _finish(axes, title, result.goal.get(measure), result.size)
        ticks = [summary.index[0]]
        for size in summary.index:  # as many of the sizes as have room
            if size / ticks[-1] >= max(1.01, summary.index[-1] / ticks[0]) ** (1 / 5):
                ticks.append(size)
        first.set_xscale("log")
        first.set_xticks(ticks, [f"{size:,}" for size in ticks])
        first.set_xticks([], minor=True)
        figure.suptitle(
            f"Goal: {goal} in {100 * result.certainty:g} % of studies; {verdict}", size=9, wrap=True
        )
        figure.supxlabel("rows (lines are means; bands hold 80 % of the studies)", size=9)
    return figure


def _finish(axes: Axes, title: str, goal: float | None, size: int | None) -> None:
    if goal is not None:
        axes.axhline(goal, color=NEGATIVE, linewidth=0.8, linestyle="--")
    if size is not None:
        axes.axvline(size, color=GREY, linewidth=0.8, linestyle=":")
    axes.set_ylim(min(-0.03, axes.get_ylim()[0]), 1.03)
    axes.yaxis.set_major_locator(MultipleLocator(0.2))
    axes.set_title(title)
