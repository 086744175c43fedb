"""Learn the network of a table.

Prints a summary, and warns if the model does not reproduce the table. With --out, writes edges.csv,
pairs.csv, model.json, pictures of the network and of the model check, and report.html.
"""

import argparse

from mnlearn.cli import options
from mnlearn.cli.keywords import keywords
from mnlearn.common.cli.commands import closing_line
from mnlearn.common.cli.waits import naming_waits


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=options.FILE_HELP)
    parser.add_argument("--out", metavar="DIR", help="the folder for the results")
    options.add_fit_options(parser, "threads or nodewise fits (bayes, l1, elasso, rise)")


@naming_waits("mnlearn.study.runs")
def run(arguments: argparse.Namespace) -> None:
    from mnlearn.study.runs import run_fit

    if arguments.export and arguments.out is None:
        raise ValueError("--export needs a folder: add --out DIR")
    print(run_fit(arguments.file, **keywords(arguments, jobs=None)))
    print(closing_line(arguments.out, "the edges, the model, pictures and report.html"))
