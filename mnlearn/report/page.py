"""The report: one HTML file that needs no other file and no network."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from scipy import sparse
from scipy.sparse import csgraph

from mnlearn.analysis.standardising import standardised
from mnlearn.common.types import File
from mnlearn.common.wording import counted
from mnlearn.learners.degenerate_columns import value_counts
from mnlearn.report import coding, palette, tables
from mnlearn.report.drawing import MOST_EDGES, Drawing
from mnlearn.report.findings import TO_BINARY, Analyses, Fit, joined, versions
from mnlearn.report.labels import printable, text_width
from mnlearn.report.methods import Methods
from mnlearn.report.summaries import detectable
from mnlearn.report.svg import element, network_element

_MOST_AXIS_NAMES = 130
_EDGE_COLUMNS = (  # the limits stand beside the coupling, since they are not those of its multiples
    *("source", "target", "coupling", "lower", "upper"),
    *("weight", "standardised", "inclusion", "evidence"),
)


def save_report(
    path: File,
    fit: Fit,
    drawing: Drawing,
    figures: Mapping[str, str],
    notices: Sequence[str],
    study: Analyses | None = None,
    methods: Methods | None = None,
) -> None:
    """Write the report of a fit, or of a study. `figures` holds SVG files' texts by stem."""
    environment = Environment(
        loader=PackageLoader("mnlearn.report", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {
        "counted": counted,
        "detectable": detectable,
        "tables": tables,
        "palette": palette,
    }
    environment.filters |= {"printable": printable, "count": "{:,}".format}
    places = {name: k for k, name in enumerate(fit.data.names)}
    edges = fit.rated_edges.filter(_EDGE_COLUMNS)
    if study is not None:
        shares = study.bootstrap.edges[["source", "target", "inclusion"]]
        edges = joined(edges, shares.rename(columns={"inclusion": "resampled"}))
    page = environment.get_template("report.html" if study is None else "study.html").render(
        fit=fit,
        study=study,
        methods=methods,
        drawing=drawing,
        figures={
            stem: network_element(svg, drawing) if stem == "network" else element(svg, f"{stem}-")
            for stem, svg in figures.items()
        },
        edges=tables.shown("edge_table", edges, places),
        sliders=_sliders(
            edges.assign(coupling=edges[fit.drawn]).head(MOST_EDGES), places, drawing.quantity
        ),
        variables=tables.shown("variables", _grouped(_variables(fit), drawing)),
        grouped=_grouped,
        effects=_effects(fit),
        heat=_heat_map(fit.network.sparse_couplings, drawing),
        notices=notices,
        versions=versions(),
    )
    Path(path).write_text(page, encoding="utf-8", errors="replace")


def _sliders(edges: pd.DataFrame, places: Mapping[Any, int], size: str) -> list[dict[str, Any]]:
    """Return each slider's label, its end, and the value that the table shows for every edge."""
    labels = {
        "coupling": f"|{size}|",
        "inclusion": "probability",
        "resampled": "share of resamples",
    }
    ends, sliders = tables.pair_keys(edges, places), []
    for name in (name for name in labels if name in edges and len(edges)):
        values = tables.as_shown(name, edges[name])
        most = np.ceil(100 * max(values)) / 100 if name == "coupling" else 1.0
        sliders.append(
            {
                "name": name,
                "label": labels[name],
                "most": most,
                "step": 0.01 if most > 0.5 else 0.001,
                "of_edges": dict(zip(ends, values, strict=True)),
            }
        )
    return sliders


def _grouped(nodes: pd.DataFrame, drawing: Drawing) -> pd.DataFrame:
    """Return a table with a row for each node, and after its name the group that colours it."""
    if drawing.group_names:
        nodes, groups = nodes.copy(), np.array([*drawing.group_names, None])[drawing.groups]
        nodes.insert(list(nodes).index("node") + 1, "group", groups)
    return nodes


def _variables(fit: Fit) -> pd.DataFrame:
    data, couplings, model = fit.data, standardised(fit.network).sparse_couplings, fit.model
    table = pd.DataFrame({"number": range(1, data.n + 1), "node": list(data.names)})
    common = {
        "missing": (data.spins == 0).sum(axis=0),
        "edges": np.diff(couplings.indptr),
        "strength": abs(couplings).sum(axis=1),
    }
    if not data.is_binary:
        return table.join(coding.level_table(data)).assign(scale=fit.network.scales, **common)
    mass, levels = value_counts(data)[1], data.levels or [(0, 1)] * data.n
    return table.assign(
        low=[None if low is None else str(low) for low, _ in levels],
        high=[None if high is None else str(high) for _, high in levels],
        prevalence=pd.Series(mass[1]) / mass.sum(axis=0),  # NaN for an empty column
        **common,
        field=model.fields,
        threshold=2 * model.fields - TO_BINARY * model.sparse_couplings.sum(axis=1) / 2,
    )


def _effects(fit: Fit) -> tables.ShownTable | None:
    if fit.covariate_effects is None:
        return None
    effects = fit.covariate_effects
    steps = dict(zip(fit.data.names, fit.data.sizes - 1, strict=True))
    log_odds = 2 * effects["effect"] / [steps[node] for node in effects["node"]]
    return tables.shown("covariate_effects", effects.assign(log_odds=log_odds))


def _heat_map(couplings: sparse.csr_array, drawing: Drawing) -> dict[str, Any]:
    """Return the map's geometry, with the nodes by group, component and place in the picture."""
    _, component = csgraph.connected_components(couplings, directed=False)
    keys = drawing.centres[:, 0], component, -np.bincount(component)[component]
    order = np.lexsort((*keys, drawing.groups, drawing.groups < 0))
    names, named = drawing.names, len(drawing.names) <= _MOST_AXIS_NAMES
    cell = min(28.0, max(760 / len(names), 9.0 if named else 0.0))
    font = min(11.0, 0.85 * cell)
    labels = [name if len(name) <= 34 else f"{name[:24]}…{name[-9:]}" for name in names] * named
    return {
        "place": np.argsort(order).tolist(),
        "labels": labels,
        "cell": cell,
        "mark": max(cell, 1.5),
        "font": font,
        "side": cell * len(names),
        "margin": max(map(text_width, labels), default=0) * font + 10,
    }
