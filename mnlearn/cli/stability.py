"""Say which edges, nodes and communities to trust, by bootstrap and by dropping cases.

Prints a summary. With --out, writes tables and plots of the intervals, the difference tests, the
communities, the bridges and the case dropping; the same command then resumes after a kill.
"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from mnlearn.cli.console import as_text, collected_notices, describe_table
from mnlearn.cli.figure_options import add_groups_option, figure_inputs, read_groups
from mnlearn.cli.folder import output_folder
from mnlearn.cli.learner_options import (
    add_correction_options,
    add_learner_options,
    build_learner,
    workers,
)
from mnlearn.cli.resampling import (
    add_resampling_options,
    checkpoint_in,
    closing_line,
    write_results,
)
from mnlearn.cli.table_options import FILE_HELP, add_table_options, read_data
from mnlearn.common.cli.arguments import add_format_option
from mnlearn.common.wording import counted

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from mnlearn.analysis.community import CommunityStability
    from mnlearn.analysis.stability import Bootstrap, CaseDropping
    from mnlearn.data import BinaryData

_SETTLED = 0.75  # a node that stays in its community less often than this is named
_MOST_LINES = 8


class Stability(NamedTuple):
    """All that the command finds."""

    bootstrap: "Bootstrap"
    dropping: "CaseDropping | None"
    communities: "CommunityStability"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help=FILE_HELP)
    add("--out", metavar="DIR", help="the folder for the results")
    add_options(parser)
    add_groups_option(parser)
    add_format_option(parser)
    add_resampling_options(parser)
    add_learner_options(parser, "resamples (default: -1)")
    add_correction_options(parser)
    add_table_options(parser)


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `compute` reads, besides those of `add_resampling_options`."""
    add = parser.add_argument
    add("--resamples", type=int, default=1000, metavar="N", help="bootstraps (default: 1000)")
    add(
        "--subsets",
        type=int,
        metavar="N",
        help="subsets for case dropping; 0 skips it (default: half of --resamples)",
    )


def run(arguments: argparse.Namespace) -> None:
    with (
        collected_notices(),
        checkpoint_in(arguments.out, arguments.command) as checkpoint,
        output_folder(arguments, [arguments.file, *figure_inputs(arguments)]) as folder,
    ):
        flags = {"cluster": arguments.cluster, "covariates": arguments.covariates}
        data, aside = read_data(arguments.file, arguments, **flags)
        subset = bool(arguments.columns or arguments.drop)
        groups = None
        if arguments.groups is not None:
            groups = read_groups(arguments.groups, data.names, subset=subset)
        with workers(arguments, default=-1) as n_jobs:
            result = compute(
                data,
                build_learner(arguments),
                arguments,
                covariates=aside.get("covariates"),
                clusters=aside.get("cluster"),
                groups=groups,
                n_jobs=n_jobs,
                checkpoint=checkpoint,
            )
        if folder is not None:
            write_results(folder, tables(result), figures(result), arguments.formats)
    print(describe_table(arguments.file, data))
    print(summary(result, arguments))
    print(closing_line(arguments.out))


def compute(
    data: "BinaryData",
    learner: Any,
    arguments: argparse.Namespace,
    *,
    covariates: Any = None,
    clusters: Any = None,
    groups: Any = None,
    n_jobs: int | None = None,
    checkpoint: Path | None = None,
) -> Stability:
    """Run one bootstrap, for the intervals, tests and communities, and then drop cases."""
    from mnlearn import analysis

    subsets = (arguments.resamples + 1) // 2 if arguments.subsets is None else arguments.subsets
    if arguments.subsets is not None and subsets < 0:
        raise ValueError(f"--subsets must be 0 or more, not {subsets}")
    work: dict[str, Any] = {"n_jobs": n_jobs, "checkpoint": checkpoint}
    common = {"covariates": covariates, "clusters": clusters, "seed": arguments.seed, **work}
    bootstrap = analysis.bootstrap(
        data, learner, resamples=arguments.resamples, level=arguments.level, groups=groups, **common
    )
    communities = bootstrap.communities(**work)
    dropping = None
    if subsets:
        groups = communities.nodes["community"].to_numpy() if groups is None else groups
        dropping = analysis.case_dropping(data, learner, resamples=subsets, groups=groups, **common)
    return Stability(bootstrap, dropping, communities)


def tables(result: Stability) -> dict[str, "pd.DataFrame"]:
    """Return the tables by the names of their files."""
    import pandas as pd

    from mnlearn.analysis.community import BRIDGE_MEASURES
    from mnlearn.analysis.node_measures import MEASURES

    bootstrap, dropping, communities = result
    tests = {name: bootstrap.differences(name) for name in (*MEASURES, *BRIDGE_MEASURES)}
    found = {
        "edge_stability": bootstrap.edges,
        "node_stability": bootstrap.nodes,
        "bridge_stability": bootstrap.bridges,
        "edge_difference_tests": bootstrap.differences(),
        "node_difference_tests": pd.concat(tests, names=["measure"]).reset_index("measure"),
        "community_stability": communities.nodes,
        "community_overlap": communities.communities,
        "community_counts": communities.counts.reset_index(),
    }
    if dropping is not None:
        table = dropping.coefficients.reset_index()
        bridging = table["measure"].isin(BRIDGE_MEASURES)
        found |= {"case_dropping": table[~bridging], "bridge_case_dropping": table[bridging]}
    return found


def figures(result: Stability) -> dict[str, "Figure"]:
    """Return the figures by the names of their files."""
    from mnlearn.report.results import plot_analysis

    parts = (plot_analysis(part) for part in result if part is not None)
    return {stem: figure for part in parts for stem, figure in part.items()}


def summary(result: Stability, arguments: argparse.Namespace) -> str:
    """Return the lines for the terminal."""
    edges = result.bootstrap.edges.query("coupling != 0")
    lines = [
        f"{arguments.method}: {counted(len(edges), 'edge')}, "
        f"{(edges['inclusion'] >= 0.9).sum():,} of them in at least 90% of "
        f"{counted(arguments.resamples, 'bootstrap')}"
    ]
    if len(edges):
        lines += [as_text(edges.drop(columns="mean")), *_community_lines(result.communities)]
    if result.dropping is not None:
        lines += [
            "Share of cases that can be dropped (below 0.25 is unstable, above 0.5 is good):",
            as_text(result.dropping.coefficients.reset_index()),
        ]
    if arguments.out is not None and arguments.method != "bayes":
        lines.append(
            "With this method, read the limits of closeness as its spread, not as an interval for "
            "its true value."
        )
    return "\n".join(lines)


def _community_lines(found: "CommunityStability") -> list[str]:
    from mnlearn.data.levels import listing

    count, nodes = len(found.communities), found.nodes
    lines = [f"Communities: {count}, and as many in {found.counts.get(count, 0):.0%} of resamples"]
    for number, _, jaccard in found.communities.head(_MOST_LINES).itertuples(index=False):
        members = listing(nodes["node"][nodes["community"] == number], 6)
        lines.append(f"  {number} (mean overlap {jaccard:.2f}): {members}")
    if len(loose := nodes["node"][(nodes["stability"] < _SETTLED) & (nodes["community"] > 0)]):
        lines.append(f"  in their community in under {_SETTLED:.0%}: {listing(loose, 6)}")
    return lines
