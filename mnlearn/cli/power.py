"""Say how many rows a study needs, by simulating studies from a saved model.

Prints what studies of each size recover, and the size that reaches the goal. With --out, writes
power.csv, power_studies.csv and a plot; the same command then resumes after a kill.
"""

import argparse

from mnlearn.cli import options
from mnlearn.cli.keywords import keywords
from mnlearn.common.cli.arguments import add_format_option, count, settings
from mnlearn.common.cli.commands import closing_line
from mnlearn.common.cli.waits import naming_waits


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
    add(
        "--design-effect",
        type=float,
        metavar="ROWS",
        help="so many of the study's rows are worth one independent, unweighted row (default: 1)",
    )
    add("--seed", type=int, default=0, help="(default: 0)")
    add_format_option(parser)
    options.add_learner_options(parser, "studies (default: -1)")


def sizes(text: str) -> list[int]:
    """Parse whole numbers that commas separate."""
    return [count(part) for part in text.split(",")]


@naming_waits("mnlearn.study.power")
def run(arguments: argparse.Namespace) -> None:
    from mnlearn.study.power import run_power

    goals = [goal for text in arguments.goal or () for goal in text.split(",")]
    design = {
        "sizes": arguments.sizes and [size for part in arguments.sizes for size in part],
        "goal": settings(goals) or None,
        "certainty": arguments.certainty,
        "repeats": arguments.repeats,
        "design_effect": arguments.design_effect,
    }
    print(run_power(arguments.model, design, **keywords(arguments, "model", *design)))
    print(closing_line(arguments.out))
