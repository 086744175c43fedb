"""Run a whole study: the fit, its check, stability, communities and a comparison of groups.

Writes report.html, methods.md, the weights in the 0/1 scale, and the files of fit, stability and,
with --by, compare. The same command resumes after a kill.
"""

import argparse
from typing import Any

from mnlearn.cli import options
from mnlearn.cli.keywords import keywords
from mnlearn.common.cli.commands import closing_line
from mnlearn.common.cli.waits import naming_waits


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=options.FILE_HELP)
    parser.add_argument("--out", metavar="DIR", required=True, help="the folder for the results")
    resampling: Any = parser.add_argument_group("accuracy and stability")
    options.add_stability_options(resampling)
    options.add_resampling_options(resampling)
    comparing: Any = parser.add_argument_group("comparing groups of rows")
    comparing.add_argument("--by", metavar="COLUMN", help="the column that gives each row's group")
    options.add_comparison_options(comparing)
    options.add_fit_options(parser, "resamples (default: -1)")


@naming_waits("mnlearn.study.runs")
def run(arguments: argparse.Namespace) -> None:
    from mnlearn.study.runs import run_study

    print(run_study(arguments.file, **keywords(arguments)))
    print(closing_line(arguments.out, "report.html, methods.md, and the tables and figures"))
