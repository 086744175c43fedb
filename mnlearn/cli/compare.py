"""Test whether groups have the same network.

Give a file for each group, or one file and --by COLUMN. Prints a summary. With --out, writes tables
and plots of the tests and intervals, and the networks side by side; the same command then resumes
after a kill.
"""

import argparse

from mnlearn.cli import options
from mnlearn.cli.keywords import keywords
from mnlearn.common.cli.commands import closing_line
from mnlearn.common.cli.waits import naming_waits


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="the first group, or all if --by tells them apart")
    add("others", metavar="OTHER", nargs="*", help="the other groups")
    add("--by", metavar="COLUMN", help="the column that gives each row's group")
    add("--out", metavar="DIR", help="the folder for the results")
    options.add_comparison_options(parser)
    options.add_resampling_options(parser)
    options.add_learner_options(parser, "permutations (default: -1)")
    options.add_correction_options(parser)
    options.add_table_options(parser)
    options.add_figure_options(parser)


@naming_waits("mnlearn.study.runs")
def run(arguments: argparse.Namespace) -> None:
    from mnlearn.study.runs import run_compare

    print(run_compare([arguments.file, *arguments.others], **keywords(arguments)))
    print(closing_line(arguments.out))
