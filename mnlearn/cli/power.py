"""Say how many rows a study needs, by simulating studies from a saved model.

Prints what studies of each size recover, and the size that reaches the goal. With --out, writes
power.csv, power_studies.csv and a plot; the same command then resumes after a kill.
"""

import argparse
from typing import TYPE_CHECKING

from mnlearn.cli.console import as_text, collected_notices
from mnlearn.cli.learner_options import add_learner_options, build_learner, workers
from mnlearn.cli.resampling import checkpoint_in, closing_line, write_results
from mnlearn.common.cli.arguments import add_format_option, count, settings
from mnlearn.common.wording import counted

if TYPE_CHECKING:
    from mnlearn.analysis.sample_size import Power


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="the true network: a model.json, as `mnlearn fit` writes it")
    add("--out", metavar="DIR", help="the folder for the results")
    add(
        "--goal",
        action="append",
        metavar="MEASURE=LEAST",
        help="sensitivity, specificity or precision of the edges, or the correlation with the "
        "truth of weights, strength, expected_influence, closeness or betweenness; repeat it to "
        "ask for several (default: sensitivity=0.6)",
    )
    add(
        "--certainty",
        type=float,
        default=0.8,
        metavar="SHARE",
        help="the share of studies that must reach the goal (default: 0.8)",
    )
    add(
        "--sizes",
        type=sizes,
        nargs="+",
        metavar="ROWS",
        help="the sizes to try, as in 250,500,1000 (default: a search from 25 to 51,200)",
    )
    add("--repeats", type=int, default=100, metavar="N", help="studies a size (default: 100)")
    add("--seed", type=int, default=0, help="(default: 0)")
    add_format_option(parser)
    add_learner_options(parser, "studies (default: -1)")


def sizes(text: str) -> list[int]:
    """Parse whole numbers that commas separate."""
    return [count(part) for part in text.split(",")]


def run(arguments: argparse.Namespace) -> None:
    from mnlearn import IsingModel, analysis
    from mnlearn.common.files import optional_output

    goals = [goal for text in arguments.goal or () for goal in text.split(",")]
    with (
        collected_notices(),
        checkpoint_in(arguments.out, arguments.command) as checkpoint,
        optional_output(arguments.out, inputs=[arguments.model]) as folder,
    ):
        model = IsingModel.load(arguments.model)
        with workers(arguments, default=-1) as n_jobs:
            result = analysis.power(
                model,
                build_learner(arguments),
                sizes=arguments.sizes and [size for part in arguments.sizes for size in part],
                goal=settings(goals) or None,
                certainty=arguments.certainty,
                repeats=arguments.repeats,
                seed=arguments.seed,
                n_jobs=n_jobs,
                checkpoint=checkpoint,
            )
        if folder is not None:
            from mnlearn.report.results import plot_analysis

            tables = {"power": result.summary, "power_studies": result.studies}
            write_results(folder, tables, plot_analysis(result), arguments.formats)

    edges = counted(model.sparse_couplings.nnz // 2, "edge")
    print(f"{arguments.model}: {counted(model.n, 'variable')}, {edges}")
    print(f"{arguments.method}, means over {arguments.repeats:,} simulated studies of each size:")
    shown = ["size", "reached", "sensitivity", "specificity", "weights", "strength", *result.goal]
    print(as_text(result.summary[list(dict.fromkeys(shown))], most=len(result.summary)))
    print(_verdict(result))
    print(closing_line(arguments.out))


def _verdict(result: "Power") -> str:
    goal = " and ".join(f"{measure} >= {least:g}" for measure, least in result.goal.items())
    aim = f"{goal} in at least {100 * result.certainty:g}% of studies"
    tried = result.summary["size"]
    if result.size is None:
        return f"Even {tried.max():,} rows, the most that were tried, do not reach {aim}."
    fewest = ", the fewest that were tried," * int(result.size == tried.min())
    return f"{result.size:,} rows{fewest} reach {aim}."
