"""The picture of a run's best trade-offs."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from eda.models.goals import Goals
from mnlearn.common.types import Floats
from mnlearn.report.palette import NEGATIVE, OUTLINE, POSITIVE

LONG_TAIL = 50  # the ratio of largest to least, from which an axis of positive values is a log one


def draw_front(goals: Goals, tried: Floats, front: Floats, ax: Axes | None) -> Axes:
    """Draw the vectors of all points that did not fail, and those of the front."""
    if len(goals.names) < 2:
        raise ValueError("a front is drawn for two goals, or a goal and a limit on another outcome")
    ax = ax or plt.subplots(figsize=(6, 4.5), layout="constrained")[1]
    if goals.count > 2:
        _draw_lines(goals, front, ax)
    else:
        _draw_points(goals, tried, front, ax)
    plural = "" if len(front) == 1 else "s"
    best = "The best" if goals.count == 1 else f"{len(front):,} best trade-off{plural}"
    ax.set_title(f"{best if len(front) else 'None within the limits'} of {len(tried):,} points")
    return ax


def _draw_points(goals: Goals, tried: Floats, front: Floats, ax: Axes) -> None:
    shown = [0, 1] if goals.count == 2 else [1, 0]
    missed = goals.excess(tried).any(axis=1)
    tried, front = ((vectors * goals.signs)[:, shown] for vectors in (tried, front))
    if missed.any():
        ax.plot(*tried[missed].T, "x", color=NEGATIVE, ms=4, alpha=0.6, label="outside the limits")
    if not missed.all():
        ax.plot(*tried[~missed].T, "o", color=OUTLINE, ms=3.5, alpha=0.4, mew=0, label="beaten")
    if len(front):
        ax.step(*front.T, where="post", color=POSITIVE, lw=1)
        ax.plot(*front.T, "o", color=POSITIVE, ms=5, label="front" if goals.count > 1 else "best")
    for axis, j, values in zip((ax.xaxis, ax.yaxis), shown, tried.T, strict=True):
        axis.set_label_text(_label(goals, j), parse_math=False)
        if len(values) and 0 < LONG_TAIL * values.min() < values.max():
            ax.set(**{"xscale" if axis is ax.xaxis else "yscale": "log"})
        for end in goals.limits.get(goals.names[j], ()):
            if end is not None:
                line = ax.axvline if axis is ax.xaxis else ax.axhline
                line(end, color=NEGATIVE, ls="dashed", lw=1)
    ax.grid(alpha=0.3)
    if len(tried):
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=3, frameon=False)


def _draw_lines(goals: Goals, front: Floats, ax: Axes) -> None:
    """Draw each point as a line across the goals, whose best ends are at the top."""
    count, front = goals.count, front[:, : goals.count]
    ax.set_xticks(range(count), goals.names[:count], parse_math=False)
    ax.set_yticks([0, 1], ["worst", "best"])
    ax.set(xlim=(-0.3, count - 0.7), ylim=(-0.1, 1.1))
    if not len(front):
        return
    low, high = front.min(axis=0), front.max(axis=0)
    heights = 1 - (high - front) / np.where(high > low, high - low, 1)
    for row in heights:
        ax.plot(row, color=plt.get_cmap("viridis")(0.9 * row[0]), lw=1, alpha=0.7)
    ax.vlines(range(count), 0, 1, color=OUTLINE)
    for j, sign in enumerate(goals.signs[:count]):
        ax.text(j, 1.02, f"{sign * high[j] + 0:.4g}", ha="center", va="bottom")
        ax.text(j, -0.02, f"{sign * low[j] + 0:.4g}", ha="center", va="top")


def _label(goals: Goals, j: int) -> str:
    better = {"min": " (lower is better)", "max": " (higher is better)"}
    return goals.names[j] + better.get(goals.goals.get(goals.names[j], ""), "")
