"""Results as plain text, short enough for a terminal."""

import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from mnlearn.analysis.community import CommunityStability
from mnlearn.analysis.comparison import SIGNIFICANT, Comparison
from mnlearn.analysis.sample_size import Power
from mnlearn.analysis.stability import Bootstrap, CaseDropping
from mnlearn.common.wording import counted, listing
from mnlearn.data import BinaryData
from mnlearn.report import tables
from mnlearn.report.coding import codings
from mnlearn.report.findings import Fit
from mnlearn.report.labels import edge_quantity, printable

_MOST_COMMUNITIES, _NEAR_MISSES = 8, 5  # lines: it should fit a screen
_SETTLED = 0.75  # a node that stays in its community less often than this is named


def of_table(title: str, data: BinaryData) -> str:
    """Return a table's size, and how its columns were coded."""
    size = f"{title}: {counted(len(data.spins), 'row')}, {counted(data.n, 'variable')}"
    if data.weights_are == "sampling":
        size += f", worth {data.size:,.0f} rows under their weights"
    elif data.weights is not None:
        size += f", total weight {data.size:,.6g}"
    if gaps := 1 - np.count_nonzero(data.spins) / data.spins.size:
        size += f", {gaps:.1%} of cells missing"
    return "\n  ".join([size, *codings(data)])


def of_fit(fit: Fit) -> str:
    """Return the strongest edges, the evidence and the model check."""
    edges = fit.rated_edges.filter(
        ["source", "target", "coupling", "standardised", "inclusion", "evidence"]
    )
    negative = (edges["coupling"] < 0).sum()
    adjusted = f", adjusted for {listing(fit.covariates)}" if fit.covariates else ""
    lines = [
        f"{fit.method}: {counted(len(edges), 'edge')}, {negative:,} of them negative{adjusted}"
    ]
    lines += map(printable, fit.corrections)
    if len(edges):
        lines.append(_as_text(edges))
    if fit.evidence:
        counts = ", ".join(f"{count:,} {kind}" for kind, count in fit.evidence.items())
        lines.append(f"Evidence on {counted(fit.pair_count, 'pair')}: {counts}")
    if len(fit.near_misses):
        lines.append("Near misses, the most probable undecided pairs that are no edge:")
        lines.append(_as_text(fit.near_misses.head(_NEAR_MISSES)))
    lines.append(fit.about_model)
    if not (fit.misfit or fit.covariates):
        lines.append(fit.verdict)
    return "\n".join(lines)


def of_coupling_sets(fit: Fit) -> list[str]:
    """Return a line on model_edges.csv, if the folder has it."""
    line = "edges.csv lists the network, and model_edges.csv the couplings of the model."
    return [] if fit.model.is_network else [line]


def of_stability(
    method: str,
    resamples: int,
    bootstrap: Bootstrap,
    communities: CommunityStability,
    dropping: CaseDropping | None,
) -> str:
    """Return how firm the edges, the communities and the order of the nodes are."""
    edges = bootstrap.edges.query("coupling != 0")
    lines = [
        f"{method}: {counted(len(edges), 'edge')}, {(edges['inclusion'] >= 0.9).sum():,} of them "
        f"in at least 90% of {counted(resamples, 'bootstrap')}"
    ]
    if len(edges):
        sizes = list(edges.filter(like="standardised")) or ["coupling", "lower", "upper"]
        shown = edges[["source", "target", *sizes, "inclusion"]].rename(
            columns=lambda name: name.removeprefix("standardised_")
        )
        shown = shown.rename(columns={"inclusion": "share of resamples"})
        lines += [_as_text(shown), *_of_communities(communities)]
    if dropping is not None:
        lines += [
            "Share of cases that can be dropped (below 0.25 is unstable, above 0.5 is good):",
            _as_text(dropping.coefficients.reset_index()),
        ]
    if method != "bayes":
        lines.append(
            "With this method, read the limits of closeness as its spread, not as an interval for "
            "its true value."
        )
    return "\n".join(lines)


def _of_communities(found: CommunityStability) -> list[str]:
    count, nodes = len(found.communities), found.nodes
    lines = [f"Communities: {count}, and as many in {found.counts.get(count, 0):.0%} of resamples"]
    for number, _, jaccard in found.communities.head(_MOST_COMMUNITIES).itertuples(index=False):
        members = listing(nodes["node"][nodes["community"] == number], 6)
        lines.append(f"  {number} (mean overlap {jaccard:.2f}): {members}")
    if len(loose := nodes["node"][(nodes["stability"] < _SETTLED) & (nodes["community"] > 0)]):
        lines.append(f"  in their community in under {_SETTLED:.0%}: {listing(loose, 6)}")
    return lines


def of_comparison(
    method: str, permutations: int, paired: str, comparison: Comparison, sizes: Mapping[str, int]
) -> str:
    """Return the groups with their `sizes`, and the tests. `paired` names the ID, if any."""
    places = ["first", "second"] if len(sizes) == 2 else ["group"] * len(sizes)  # as in the files
    lines = [
        f"{place}: {printable(label)} ({counted(size, 'row')})"
        for place, (label, size) in zip(places, sizes.items(), strict=True)
    ]
    within = f" within each {paired}" if paired else ""
    within += "" if comparison.scales is None else ", on standardised couplings"
    lines.append(f"{method}, {counted(permutations, 'permutation')}{within}:")
    lines.append(_as_text(comparison.overall.reset_index()))
    if len(sizes) > 2:
        lines += ["Each two groups:", _as_text(comparison.pairwise.sort_values("p_adjusted"))]
    nodes = comparison.nodes.query("p_adjusted <= @SIGNIFICANT").sort_values("p_adjusted")
    for what, table in (("Edges", comparison.edges), ("Centralities", nodes)):
        count = (table["p_adjusted"] <= SIGNIFICANT).sum()
        lines.append(f"{what} that differ (adjusted p <= {SIGNIFICANT}): {count}")
        if len(table):
            lines.append(_as_text(table.drop(columns="difference"), 5, list(sizes)))
    return "\n".join(filter(None, [*lines, detectable(comparison)]))


def detectable(comparison: Comparison) -> str:
    """Return a sentence on how large a difference the test of edges could have seen, if known."""
    size = comparison.detectable
    if np.isnan(size):
        return ""
    if np.isinf(size):
        return f"This test cannot reach {SIGNIFICANT}, so it is no sign of equal networks."
    blind = size > comparison.edges[["first", "second"]].abs().to_numpy().max(initial=0)
    return (
        f"To judge by the permutations, the test would find a difference of about {size:.2f} in a "
        f"typical {edge_quantity(comparison.scales is None)} four times in five"
    ) + (
        ". No edge is that large, so a test that finds nothing is no sign of equal networks."
        if blind
        else "; smaller ones may well go unseen."
    )


def of_power(method: str, repeats: int, result: Power) -> str:
    """Return what studies of each size recover, and the size that reaches the goal."""
    shown = ["size", "reached", "sensitivity", "specificity", "weights", "strength", *result.goal]
    table = _as_text(result.summary[list(dict.fromkeys(shown))], most=len(result.summary))
    heading = f"{method}, means over {repeats:,} simulated studies of each size:"
    return "\n".join([heading, table, _size_needed(result)])


def _size_needed(result: Power) -> str:
    goal = " and ".join(f"{measure} >= {least:g}" for measure, least in result.goal.items())
    aim = f"{goal} in at least {100 * result.certainty:g}% of studies"
    tried = result.summary["size"]
    if result.size is None:
        return f"Even {tried.max():,} rows, the most that were tried, do not reach {aim}."
    fewest = ", the fewest that were tried," * int(result.size == tried.min())
    return f"{result.size:,} rows{fewest} reach {aim}."


def _as_text(table: pd.DataFrame, most: int = 10, groups: Sequence[str] = ()) -> str:
    """Return the first rows of a table, indented, with three decimals."""
    shown = table.head(most).map(lambda cell: cell if isinstance(cell, float) else printable(cell))
    for name in shown.columns.intersection(list(tables.BOUNDS)):
        shown[name] = [tables.rounded(cell, 3, tables.BOUNDS[name]) for cell in shown[name]]
    shown = shown.rename(columns=tables.group_columns(shown, groups))
    text = textwrap.indent(shown.to_string(index=False, float_format="{:.3f}".format), "  ")
    return text + f"\n  ... and {len(table) - most:,} more" * (len(table) > most)
