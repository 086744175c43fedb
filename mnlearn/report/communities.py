"""The picture of how stable the communities are."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from mnlearn.analysis.community import CommunityStability
from mnlearn.report import row_plots
from mnlearn.report.palette import INK, POSITIVE
from mnlearn.report.row_plots import MOST_NODES

_WIDEST = 5.0  # inches of the matrix


def plot_community_stability(result: CommunityStability) -> Figure:
    """Draw how often each node stays in its community, and how often each two share one."""
    nodes = result.nodes.query("community > 0")
    shown = nodes.sort_values(["community", "stability"], ascending=[True, False]).head(MOST_NODES)
    count, names, found = len(shown), result.nodes["node"].tolist(), len(result.communities)
    repeated = 100 * result.counts.get(found, 0)
    title = f"Communities: {found}, and as many in {repeated:.0f} % of resamples"
    title += row_plots.top(count, len(nodes), "nodes")
    with row_plots.labelled(names) as (label, _):
        labels = shown["node"].map(label).tolist()
        side = float(np.clip(row_plots.row_pitch(count) * count, 2.0, _WIDEST))
        figure, (bars, matrix, scale) = row_plots.rows_figure(labels, [1.5, side, 0.6], title)
        bars.hlines(range(count), 0, shown["stability"], colors=POSITIVE, linewidth=5)
        bars.set_xlim(0, 1)
        bars.set_xlabel("share of resamples\nin its community")
        together = result.together.to_numpy()[np.ix_(shown.index, shown.index)]
        if count:
            cells = row_plots.draw_cells(matrix, together, -0.5, "Blues")
            bar = scale.inset_axes((0, 0, 0.2, min(1, 20 / count)))
            steps = np.linspace(0, 1, 41)  # more would be an image, which is slow to save
            key = figure.colorbar(cells, cax=bar, boundaries=steps, ticks=[0, 0.5, 1])
            key.set_label("share of resamples")
            bar.collections[-1].set_edgecolor("face")
        scale.set_axis_off()
        sizes = shown.groupby("community").size()
        starts = sizes.cumsum() - sizes - 0.5
        for start, size in zip(starts, sizes, strict=True):
            box = Rectangle((start, start), size, size, fill=False, edgecolor=INK, clip_on=False)
            matrix.add_patch(box)
        bars.hlines(starts[1:], 0, 1, colors=INK, linewidth=0.5)
        matrix.set_xticks(starts + sizes / 2, list(map(str, sizes.index)))
        matrix.tick_params(length=0)
        matrix.spines["bottom"].set_visible(False)
        matrix.set_xlabel("community (darker: two nodes\nare more often in the same one)")
    return figure
