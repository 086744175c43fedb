"""Redraw Figures 3 and 4 of the DEUM-ℓ1 paper.

Every algorithm runs with the settings of the captions. The same command resumes an interrupted
run, and one with more runs adds to it.
"""

import argparse
from pathlib import Path

from mnlearn.common.checks import whole_number
from mnlearn.common.cli.arguments import add_format_option, add_workers
from mnlearn.common.cli.waits import naming_waits
from mnlearn.common.figures import figure_files, save_figure

PAPER_RUNS, QUICK_RUNS = 30, 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--figure", type=int, choices=(3, 4), help="only n = 64 (3) or n = 100 (4)")
    size = parser.add_mutually_exclusive_group().add_argument
    size("--runs", type=int, metavar="N", help=f"of each algorithm (default: {PAPER_RUNS})")
    size("--quick", dest="runs", action="store_const", const=QUICK_RUNS, help=f"{QUICK_RUNS} runs")
    add("--out", type=Path, default=Path("reproduction"), metavar="DIR", help="for the results")
    add_format_option(parser, ("png",))
    add_workers(parser, "runs")


@naming_waits("eda.experiments.paper")
def run(arguments: argparse.Namespace) -> None:
    from eda.experiments.paper import SIZES, averages, plot_figure, reproduce
    from mnlearn.common.files import write_csv
    from mnlearn.common.folder import output_folder
    from mnlearn.common.parallel import cluster

    figures = [arguments.figure] if arguments.figure else list(SIZES)
    count = PAPER_RUNS if arguments.runs is None else whole_number("--runs", arguments.runs)
    writes = figure_files([f"figure{figure}" for figure in figures], arguments.formats)
    with output_folder(arguments.out, ["runs.csv", "summary.csv", *writes]) as folder:
        with cluster(arguments.scheduler):
            runs = reproduce(figures, count, arguments.jobs, folder.path / "checkpoint.jsonl")
        table = averages(runs)
        formats = {"evaluations": "{:,.0f}".format, "seconds": "{:.2f}".format}
        print(table.to_string(index=False, formatters=formats).replace("ℓ", "l"))  # any terminal
        write_csv(runs, folder.scratch / "runs.csv")
        write_csv(table, folder.scratch / "summary.csv")
        for figure, rows in table.groupby("figure"):
            save_figure(plot_figure(rows), folder.scratch / f"figure{figure}", arguments.formats)
    print(f"Evaluations and seconds are means over all runs. The figures are in {arguments.out}.")
