"""Test whether groups have the same network.

Give a file for each group, or one file and --by COLUMN. Prints a summary. With --out, writes tables
and plots of the tests and intervals, and the networks side by side; the same command then resumes
after a kill.
"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from mnlearn.cli.console import as_text, collected_notices, describe_table
from mnlearn.cli.figure_options import add_figure_options, figure_inputs, network_options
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
from mnlearn.cli.table_options import add_table_options, read_data
from mnlearn.common.wording import counted

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from mnlearn.analysis.comparison import Comparison
    from mnlearn.cli.row_groups import Group
    from mnlearn.data import BinaryData


class Compared(NamedTuple):
    """All that the command finds, and the number of rows in each group, by its label."""

    comparison: "Comparison"
    sizes: dict[str, int]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="the first group, or all if --by tells them apart")
    add("others", metavar="OTHER", nargs="*", help="the other groups")
    add("--by", metavar="COLUMN", help="the column that gives each row's group")
    add("--out", metavar="DIR", help="the folder for the results")
    add_options(parser)
    add_resampling_options(parser)
    add_learner_options(parser, "permutations (default: -1)")
    add_correction_options(parser)
    add_table_options(parser)
    add_figure_options(parser)


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `compute` reads, besides those of `add_resampling_options`."""
    add = parser.add_argument
    add("--paired", metavar="ID", help="the column that names the same people in every group")
    add("--permutations", type=int, default=1000, metavar="N", help="(default: 1000)")
    add(
        "--group-resamples",
        type=int,
        metavar="N",
        help="bootstraps for the intervals of the differences; 0 skips them (default: 200)",
    )
    add(
        "--adjust-prevalence",
        action="store_true",
        help="test the couplings alone, where the groups differ in how common the items are",
    )


def run(arguments: argparse.Namespace) -> None:
    from mnlearn.cli.row_groups import Group, split

    if bool(arguments.others) == (arguments.by is not None):
        raise ValueError("give either two or more files, or one file and --by COLUMN")
    if arguments.others and any(r.rpartition("=")[2] == "median" for r in arguments.binarize or ()):
        raise ValueError("each file has its own median; give --binarize a number, or use --by")
    files = [arguments.file, *arguments.others]
    flags = {flag: getattr(arguments, flag) for flag in ("by", "paired", "cluster", "covariates")}
    with (
        collected_notices(),
        checkpoint_in(arguments.out, arguments.command) as checkpoint,
        output_folder(arguments, [*files, *figure_inputs(arguments)]) as folder,
    ):
        read = [Group(*read_data(file, arguments, **flags)) for file in files]
        labels = [f"{f} ({k})" if files.count(f) > 1 else f for k, f in enumerate(files, 1)]
        groups = dict(zip(labels, read, strict=True)) if arguments.others else split(read[0])
        network = network_options(arguments, read[0].data.names)
        with workers(arguments, default=-1) as n_jobs:
            result = _compare(groups, build_learner(arguments), arguments, n_jobs, checkpoint)
        if folder is not None:
            write_results(folder, tables(result), figures(result, **network), arguments.formats)
    for file, group in zip(files, read, strict=True):
        print(describe_table(file, group.data))
    print(summary(result, arguments))
    print(closing_line(arguments.out))


def compute(
    data: "BinaryData",
    learner: Any,
    arguments: argparse.Namespace,
    aside: dict[str, "pd.DataFrame"],
    *,
    n_jobs: int | None = None,
    checkpoint: Path | None = None,
) -> Compared:
    """Compare the groups of one table; `aside` is what `read_data` returned with it."""
    from mnlearn.cli.row_groups import Group, split

    return _compare(split(Group(data, aside)), learner, arguments, n_jobs, checkpoint)


def tables(result: Compared) -> dict[str, "pd.DataFrame"]:
    """Return the tables by the names of their files."""
    comparison = result.comparison
    found = {
        "comparison": comparison.overall.reset_index(),
        "pairwise_comparison": comparison.pairwise,
        "edge_differences": comparison.edges,
        "node_differences": comparison.nodes,
    }
    return found | (
        {"difference_intervals": comparison.intervals} if len(comparison.intervals) else {}
    )


def figures(result: Compared, **network: Any) -> dict[str, "Figure"]:
    """Return the figures by the names of their files; keywords go to `plot_network`."""
    from mnlearn.report.results import plot_analysis

    return plot_analysis(result.comparison, **network)


def summary(result: Compared, arguments: argparse.Namespace) -> str:
    """Return the lines for the terminal."""
    from mnlearn.analysis.comparison import SIGNIFICANT
    from mnlearn.report.labels import printable

    comparison, sizes = result
    places = ["first", "second"] if len(sizes) == 2 else ["group"] * len(sizes)
    lines = [
        f"{place}: {printable(label)} ({counted(size, 'row')})"
        for place, (label, size) in zip(places, sizes.items(), strict=True)
    ]
    within = f" within each {arguments.paired}" if arguments.paired else ""
    lines.append(f"{arguments.method}, {counted(arguments.permutations, 'permutation')}{within}:")
    lines.append(as_text(comparison.overall.reset_index()))
    if len(sizes) > 2:
        lines += ["Each two groups:", as_text(comparison.pairwise.sort_values("p_adjusted"))]
    nodes = comparison.nodes.query("p_adjusted <= @SIGNIFICANT").sort_values("p_adjusted")
    for what, table in (("Edges", comparison.edges), ("Centralities", nodes)):
        count = (table["p_adjusted"] <= SIGNIFICANT).sum()
        lines.append(f"{what} that differ (adjusted p <= {SIGNIFICANT}): {count}")
        if len(table):
            lines.append(as_text(table.drop(columns="difference"), most=5))
    return "\n".join(lines)


def _compare(
    groups: dict[str, "Group"],
    learner: Any,
    arguments: argparse.Namespace,
    n_jobs: int | None,
    checkpoint: Path | None,
) -> Compared:
    from mnlearn import analysis
    from mnlearn.cli.row_groups import match, warn_of_shared_labels

    if arguments.paired:
        groups = match(groups)
    elif not arguments.cluster:
        warn_of_shared_labels(groups)
    comparison = analysis.compare(
        {label: group.data for label, group in groups.items()},
        learner=learner,
        paired=bool(arguments.paired),
        permutations=arguments.permutations,
        resamples=arguments.group_resamples,
        level=arguments.level,
        adjust_prevalence=arguments.adjust_prevalence,
        clusters=[group.aside.get("cluster") for group in groups.values()],
        covariates=[group.aside.get("covariates") for group in groups.values()],
        seed=arguments.seed,
        n_jobs=n_jobs,
        checkpoint=checkpoint,
    )
    return Compared(comparison, {label: len(group.data.spins) for label, group in groups.items()})
