"""Say which edges, nodes and communities to trust, by bootstrap and by dropping cases.

Prints a summary. With --out, writes tables and plots of the intervals, the difference tests, the
communities, the bridges and the case dropping; the same command then resumes after a kill.
"""

import argparse

from mnlearn.cli import options
from mnlearn.cli.keywords import keywords
from mnlearn.common.cli.arguments import add_format_option
from mnlearn.common.cli.commands import closing_line
from mnlearn.common.cli.waits import naming_waits


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help=options.FILE_HELP)
    add("--out", metavar="DIR", help="the folder for the results")
    options.add_stability_options(parser)
    options.add_groups_option(parser)
    add_format_option(parser)
    options.add_resampling_options(parser)
    options.add_learner_options(parser, "resamples (default: -1)")
    options.add_correction_options(parser)
    options.add_table_options(parser)


@naming_waits("mnlearn.study.runs")
def run(arguments: argparse.Namespace) -> None:
    from mnlearn.study.runs import run_stability

    print(run_stability(arguments.file, **keywords(arguments)))
    print(closing_line(arguments.out))
