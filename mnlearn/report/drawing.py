"""Where a network's nodes, labels and edges go on the page. All lengths are in points."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import KDTree

from mnlearn.analysis.node_measures import node_index
from mnlearn.analysis.standardising import standardised
from mnlearn.common.checks import choice, non_negative, real_number
from mnlearn.common.types import Floats, Indices, Mask
from mnlearn.common.wording import counted
from mnlearn.data import DataWarning
from mnlearn.learners.base import NetworkLearner, as_model
from mnlearn.model import IsingModel
from mnlearn.report import node_values
from mnlearn.report.labels import edge_quantity, printable, reach, shorten, text_width, wrap
from mnlearn.report.layout_annealing import SPACING
from mnlearn.report.palette import NEGATIVE, POSITIVE, tint
from mnlearn.report.placement import MOST_LABELLED, MOST_LONE, place, separate
from mnlearn.report.routing import route

PAGE = 504.0, 520.0  # a journal's two columns are 7 inches wide
LABEL_KINDS = ("auto", "names", "short", "numbers", "none")
MOST_EDGES = 12_000
RING = 0.15  # of a node's radius
_LEAST_FONT, _GOOD_FONT, _LARGEST_FONT = 5.0, 8.0, 9.0  # journals ask for 5 to 7 points at least
_LARGEST_CELL = 104.0  # the side of a node's share of the page, so that 3 nodes do not fill it
_RADIUS, _WIDEST = 0.19, 0.1  # of that side: a node whose label needs no more, and an edge
_BOLDEST = 6.5  # the widest edge of a small network
_HAIRLINE = 0.3  # thinner lines are lost in print
# The tints of the weakest and of a full edge. A doubtful edge must not outshine a sure one.
_UNRATED, _PRESENT, _UNDECIDED = (0.1, 1.0), (0.7, 1.0), (0.33, 0.65)
_UNCROWDED = 100  # edges; among more, the weak ones must fade further, or they hide the rest
_HEADROOM = 1.6  # `maximum` over `cut`, at least: a lattice all at full width is a blot
_OVERSHOOT = 2.0  # times `maximum`: a wider edge would cover its nodes
_TEXT_SHARE = 0.93  # of a node's radius
_HUBS, _MARGIN = 15, 4.0


@dataclass(frozen=True)
class Drawing:
    """A plan of the picture, with y pointing down.

    `labels` holds the lines of text inside each node, and `callouts` the middles of the names that
    stand beside dots. `edges` holds (i, j, coupling) for the edges drawn, strongest last, of
    `edge_count` in all, and `paths` their control points. Those in `undecided` are hollow.
    `groups` indexes `group_names`, or is -1.
    `key` lists the nodes whose label is not their name. A coupling of `maximum` is `widest` wide,
    and those below `cut` fade. `quantity` says whether the couplings are standardised.
    """

    names: list[str]
    labels: list[list[str]]
    callouts: dict[int, Floats]
    key: list[int]
    font: float
    centres: Floats
    radii: Floats
    groups: Indices
    group_names: list[str]
    rings: Floats | None
    edges: list[tuple[int, int, float]]
    undecided: frozenset[tuple[int, int]]
    paths: Floats
    edge_count: int
    maximum: float
    cut: float
    widest: float
    extent: tuple[float, float]
    omissions: str
    positions: pd.DataFrame
    quantity: str

    @property
    def strongest(self) -> float:
        """The largest absolute coupling."""
        return abs(self.edges[-1][2]) if self.edges else 1.0

    def stroke(self, coupling: float) -> float:
        """Return the width of an edge's line."""
        return max(self.widest * abs(coupling) / self.maximum, _HAIRLINE)

    def colour(self, coupling: float, hollow: bool = False) -> str:
        """Return the colour of an edge's line: weak edges fade, and so do hollow ones."""
        least, most = _UNDECIDED if hollow else _PRESENT if self.undecided else _UNRATED
        least = max(least * (_UNCROWDED / max(len(self.edges), _UNCROWDED)) ** 0.5, _UNRATED[0])
        share = least + (most - least) * min(abs(coupling) / self.cut, 1.0) ** 1.4
        return tint(POSITIVE if coupling > 0 else NEGATIVE, share)


def network_layout(*networks: IsingModel | NetworkLearner) -> pd.DataFrame:
    """Return positions for `plot_network`, shared by one or more networks.

    The table has a row for each name, with `x` and `y`, and one scale for all the pictures: a
    coupling of `maximum` has the full width, and those below `cut` fade. The layout follows the
    mean |J|. It is the same on every run, and for any order of the columns.

    >>> network_layout(IsingModel([[0, 0.5], [0.5, 0]], names="ab")).columns.tolist()
    ['x', 'y', 'maximum', 'cut']
    """
    if not (models := [standardised(as_model(network)) for network in networks]):
        raise ValueError("network_layout needs at least one model or fitted learner")
    names = list(dict.fromkeys(name for model in models for name in model.names))
    rank = {name: k for k, name in enumerate(sorted(names, key=str))}
    weights = sparse.csr_array((len(names), len(names)))
    for model in models:
        own, at = abs(model.sparse_couplings).tocoo(), np.array([rank[k] for k in model.names])
        weights += sparse.csr_array((own.data, (at[own.row], at[own.col])), weights.shape)
    points = place(weights)[[rank[name] for name in names]] * (1, -1)
    cut, strongest = _cut(*models), max(abs(model.sparse_couplings).max() for model in models)
    table = pd.DataFrame(points.round(3) + 0.0, node_index(names), ["x", "y"])
    return table.assign(maximum=np.maximum(strongest, _HEADROOM * cut), cut=cut)


def plan(
    model: IsingModel,
    groups: Any = None,
    positions: Any = None,
    minimum: float = 0,
    *,
    maximum: float | None = None,
    labels: Any = "auto",
    rings: Any = None,
    page: tuple[float, float] = PAGE,
    dots: bool = True,
    binary: bool = True,
) -> Drawing:
    """Plan a picture that fits `page`, with the options of `plot_network`.

    With `dots`, a crowd of nodes without edges is drawn as dots. `binary` is False for couplings
    that were standardised already.
    """
    quantity, model = edge_quantity(binary and model.is_binary), standardised(model)
    minimum, names = non_negative("minimum", minimum), [printable(name) for name in model.names]
    if isinstance(labels, str):
        kind, texts = choice("labels", labels, LABEL_KINDS), names
    else:
        kind, texts = "names", node_values.own_labels(labels, model.names)
    codes, group_names = node_values.group_codes(groups, model.names)
    shares = None if rings is None else node_values.ring_shares(rings, model.names)
    table, points = node_values.position_table(
        network_layout(model) if positions is None else positions, model.names
    )
    upper = sparse.triu(model.sparse_couplings, format="coo")
    maximum = _scale(maximum, table, abs(upper.data).max(initial=0))
    cut = _saved(table, "cut") or _cut(model)
    drawn = np.argsort(abs(upper.data), kind="stable")
    drawn = drawn[abs(upper.data[drawn]) >= minimum][-MOST_EDGES:]
    strengths = abs(model.sparse_couplings).sum(axis=1)

    lone = strengths == 0
    small = lone & (dots and kind != "names" and lone.sum() > MOST_LONE)
    crowded = kind == "auto" and (~small).sum() > MOST_LABELLED
    centres, cell, largest = _on_page(points * (1, -1), small, page)
    inside = _TEXT_SHARE * (1 if shares is None else 1 - RING)
    if crowded or kind == "none":
        lines: list[list[str]]
        lines, font = [[] for _ in names], _LEAST_FONT + 1
        radius = min(largest, 0.75 * _RADIUS * cell)
    else:
        lines, font, radius = _fit_labels(texts, kind, small, inside, _RADIUS * cell, largest)
        growth = max(radius / largest, 1.0)  # the page grows where labels must fit and do not
        centres, cell = centres * growth, cell * growth
    radii = np.where(small, min(radius, _dot_radius(centres)), radius)
    callouts = _callouts(names, strengths, centres, radius, font) if crowded else {}

    ends, couplings = np.column_stack([upper.row, upper.col])[drawn], upper.data[drawn]
    widest = min(_WIDEST * cell, _BOLDEST)
    paths = route(centres, radii, ends, widest * abs(couplings) / maximum, abs(couplings) / cut)
    rims = radii[:, None] * (1.2 if len(group_names) > 8 else 1.0)
    inked = [centres - rims, centres + rims]
    inked += [
        middle + np.outer([-0.5, 0.5], (text_width(_clipped(names[k])) * font, font))
        for k, middle in callouts.items()
    ]
    corner = np.vstack(inked).min(axis=0) - _MARGIN
    width, height = np.vstack(inked).max(axis=0) + _MARGIN - corner
    for k in callouts:
        lines[k] = [_clipped(names[k])]
    spelled = ["".join("".join(text).split()) for text in (*lines, *names)]
    return Drawing(
        names=names,
        labels=lines,
        callouts={k: middle - corner for k, middle in callouts.items()},
        key=[k for k in range(model.n) if spelled[k] not in ("", spelled[model.n + k])],
        font=font,
        centres=centres - corner,
        radii=radii,
        groups=codes,
        group_names=group_names,
        rings=shares,
        edges=[(i, j, c) for (i, j), c in zip(ends.tolist(), couplings.tolist(), strict=True)],
        undecided=model.undecided & {(i, j) for i, j in ends.tolist()},
        paths=paths - corner,
        edge_count=upper.nnz,
        maximum=maximum,
        cut=cut,
        widest=widest,
        extent=(width, height),
        omissions=_omissions(len(drawn), upper.nnz, minimum, small, crowded),
        positions=table.assign(maximum=maximum, cut=cut) if upper.nnz else table,
        quantity=quantity,
    )


def _cut(*models: IsingModel) -> float:
    """Return the coupling from which edges have their full colour: about one for two nodes."""
    sizes = np.sort(np.concatenate([abs(model.sparse_couplings.data) for model in models]))
    linked = sum(np.count_nonzero(np.diff(model.sparse_couplings.indptr)) for model in models)
    return max(sizes[-linked], sizes[-1] / 5) if len(sizes) else np.nan


def _saved(positions: pd.DataFrame, column: str) -> float | None:
    given = positions[column].dropna() if column in positions else []
    return real_number(column, max(given), positive=True) if len(given) else None


def _scale(maximum: float | None, positions: pd.DataFrame, strongest: float) -> float:
    """Return the coupling that is drawn at full width."""
    if maximum is None and (maximum := _saved(positions, "maximum")) is None:
        return strongest or 1.0
    maximum = non_negative("maximum", real_number("maximum", maximum, positive=True))
    if strongest > _OVERSHOOT * maximum:
        warnings.warn(
            f"a coupling of {strongest:.3g} is too wide for the scale with maximum {maximum:.3g}, "
            f"so this picture has its own; to share one, set maximum to {strongest:.3g} in all",
            DataWarning,
            stacklevel=4,
        )
        return strongest
    return maximum


def _on_page(points: Floats, small: Mask, page: tuple[float, float]) -> tuple[Floats, float, float]:
    """Return the centres, the side of a node's share of the page, and the largest radius."""
    full = ~small if (~small).sum() > 1 else np.ones(len(points), bool)
    count = max((~small).sum() + small.sum() / 16, 1)
    cell = min(np.sqrt(page[0] * page[1] / count), _LARGEST_CELL)
    room = np.maximum(np.array(page) - 2 * _MARGIN - SPACING * cell, cell / 2)
    centres = points - points.min(axis=0)
    if centres.any():
        centres *= 1 / (np.ptp(centres, axis=0) / room).max()
        # A few nodes need not fill the page.
        centres *= min(1.0, 1.15 * cell * np.sqrt(count) / centres.max())
        nearest = np.median(_nearest(centres[full]))
        centres *= min(1.0, (cell if (~small).any() else 10.0) / (nearest or 1.0))
    if small.all() or len(points) == 1:
        return centres, cell, SPACING * cell / 2
    least = min(0.6 * SPACING * cell, 24.0)
    if _nearest(centres[full]).min() < least:
        centres[full] = separate(centres[full], least)
    return centres, cell, 0.44 * min(_nearest(centres[full]).min(), 1.15 * SPACING * cell)


def _nearest(centres: Floats) -> Floats:
    return KDTree(centres).query(centres, k=2)[0][:, 1]


def _dot_radius(centres: Floats) -> float:
    return float(np.clip(0.35 * _nearest(centres).min(), 0.6, 3.0))


def _fit_labels(
    texts: list[str], kind: str, small: Mask, inside: float, usual: float, largest: float
) -> tuple[list[list[str]], float, float]:
    """Return each node's lines, the size of the font, and the radius that holds them."""
    shown, room = np.flatnonzero(~small).tolist(), inside * largest / _LEAST_FONT
    if kind == "numbers":
        texts = [str(k + 1) for k in range(len(texts))]
    elif kind == "short":
        texts = shorten(texts, shown, room)
    elif kind == "auto":
        long = [k for k in shown if reach(wrap(texts[k], room)) > room]
        texts = shorten(texts, shown if 3 * len(long) > len(shown) else long, room)
    needed = max((reach(wrap(texts[k])) for k in shown), default=1.0)
    usual = min(usual, largest)
    good = np.clip(0.55 * usual, _LEAST_FONT, _GOOD_FONT)  # in a crowd, edges need the room
    radius = float(np.clip(good * needed / inside, usual, largest))
    font = float(np.clip(inside * radius / needed, _LEAST_FONT, _LARGEST_FONT))
    radius = max(radius, font * needed / inside)
    room = inside * radius / font + 1e-9
    return [[] if small[k] else wrap(text, room) for k, text in enumerate(texts)], font, radius


def _callouts(
    names: Sequence[str], strengths: Floats, centres: Floats, radius: float, font: float
) -> dict[int, Floats]:
    """Put names above the strongest nodes, where they cover no other name and no named node."""
    sizes = np.array([(text_width(_clipped(name)) * font + 4, 2 * font + radius) for name in names])
    hubs: list[int] = []
    for k in np.argsort(-strengths, kind="stable")[:_HUBS].tolist():
        if (abs(centres[hubs] - centres[k]) > (sizes[hubs] + sizes[k]) / 2).any(axis=1).all():
            hubs.append(k)
    return {k: centres[k] - (0, radius + 0.8 * font) for k in hubs}


def _clipped(name: str) -> str:
    return name if len(name) <= 24 else f"{name[:23]}…"


def _omissions(drawn: int, edges: int, minimum: float, small: Mask, crowded: bool) -> str:
    """Say what the picture leaves out."""
    notes = []
    if not edges:
        return f"No edges among the {counted(len(small), 'variable')}."
    if drawn == MOST_EDGES < edges:
        notes.append(f"The strongest {drawn:,} of {edges:,} edges are drawn.")
    elif drawn < edges:
        notes.append(
            f"Not drawn: {edges - drawn:,} of {counted(edges, 'edge')}, below {minimum:g}."
        )
    if crowded:
        notes.append(f"Of {len(small):,} nodes, only the strongest are named.")
    elif small.any():
        notes.append(f"The dots are {small.sum():,} variables without an edge.")
    return " ".join(notes)
