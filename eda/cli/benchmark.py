"""Compare algorithms on problems over several seeds.

Example: eda benchmark --algorithms auto gomea boa:population=800 --problems trap:30,shuffle
--seeds 10 --budget 50000 --jobs 2 --out results. With --out, the same command resumes.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eda.cli.arguments import PROBLEM_HELP, add_instance_flags
from mnlearn.common.cli.arguments import add_format_option, add_workers, count, settings
from mnlearn.common.cli.waits import naming_waits
from mnlearn.common.figures import figure_files, save_figure

if TYPE_CHECKING:
    from eda.problems.base import Problem

PASSED_ON = ("seeds", "budget", "stop_on_convergence", "bisect", "max_population")
SHOWN: dict[str, Callable[[Any], str]] = {
    **dict.fromkeys(["problem", "algorithm"], str),
    **dict.fromkeys(["population", "runs"], "{:,}".format),
    "success_rate": "{:.0%}".format,
    "median_evaluations": "{:,.0f}".format,
    "median_best": "{:.8g}".format,
    "median_seconds": "{:.2f}".format,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--algorithms", nargs="+", required=True, metavar="NAME[:KEY=VALUE,...]")
    add(
        "--problems",
        nargs="+",
        required=True,
        metavar="PROBLEM",
        help=f"{PROBLEM_HELP}; the files of a quoted pattern count as one problem",
    )
    add_instance_flags(add)
    add("--seeds", type=int, default=10, metavar="N", help="runs on each instance (default: 10)")
    add("--budget", type=count, metavar="N", help="the most evaluations of a run")
    add("--optima", metavar="FILE", help="a CSV table with the columns file and maximum")
    add("--stop-on-convergence", action="store_true", default=None, help="allow no restarts")
    add("--bisect", action="store_true", help="find the least population at which all runs succeed")
    add("--max-population", type=count, default=65_536, metavar="N", help="where --bisect gives up")
    add("--out", type=Path, metavar="DIR", help="write the tables and plots here, and resume")
    add_format_option(parser, ("png",))
    add_workers(parser, "runs")


@naming_waits("eda.experiments.comparison")
def run(arguments: argparse.Namespace) -> None:
    from eda import experiments
    from eda.experiments.entries import instances_of
    from eda.problems import make_problem
    from mnlearn.common.files import write_csv
    from mnlearn.common.folder import optional_folder
    from mnlearn.common.parallel import cluster

    out, formats, algorithms = arguments.out, arguments.formats, {}
    for text in arguments.algorithms:
        name, _, options = text.partition(":")
        algorithms[text] = name, settings(options.split(",") if options else ())
    make = partial(make_problem, format=arguments.format, goal=arguments.goal)
    problems = instances_of(arguments.problems, make)
    if arguments.optima is not None:
        _assign_optima([p for group in problems.values() for p in group], arguments.optima)
    writes = ["runs.csv", "summary.csv", *figure_files(("benchmark", "convergence"), formats)]
    inputs = filter(None, [arguments.optima])
    with optional_folder(out, writes, inputs) as folder:
        with cluster(arguments.scheduler):
            runs = experiments.benchmark(
                algorithms,
                problems,
                **{name: getattr(arguments, name) for name in PASSED_ON},
                n_jobs=arguments.jobs,
                checkpoint=out and out / "checkpoint.jsonl",
                history=True,
            )
        shown = (summary := experiments.summarize(runs)).filter(SHOWN)
        titles = [name.removeprefix("median_").removesuffix("_rate") for name in shown]
        print(shown.to_string(index=False, header=titles, formatters=SHOWN, na_rep="-"))
        print("Medians; those of the evaluations leave failed runs out.")
        for label, group in problems.items():
            print(f"{label}: {_in_words(group, _goal)}")
        if folder:
            write_csv(runs.drop(columns="history"), folder.scratch / "runs.csv")
            write_csv(summary, folder.scratch / "summary.csv")
            save_figure(experiments.plot_runs(runs), folder.scratch / "benchmark", formats)
            values = {label: _in_words(group, _best) for label, group in problems.items()}
            curves = experiments.plot_convergence(runs, values)
            save_figure(curves, folder.scratch / "convergence", formats)


def _in_words(instances: list["Problem"], describe: Callable[["Problem"], str]) -> str:
    return " or ".join(dict.fromkeys(map(describe, instances)))


def _best(problem: "Problem") -> str:
    """Say what the column "best" holds, without a remark in brackets on this instance alone."""
    quantity = problem.goal.quantity.partition(" (")[0]
    return quantity if problem.goal.sign > 0 else f"{quantity}, with its sign reversed"


def _goal(problem: "Problem") -> str:
    verb = "maximise" if problem.goal.sign > 0 else "minimise"
    goal = f"{verb} {_best(problem)}" + (" in the results" if problem.goal.sign < 0 else "")
    return f"{goal}; read as {problem.format}" if problem.format else goal


def _assign_optima(problems: list["Problem"], path: str) -> None:
    import pandas as pd

    try:
        table = pd.read_csv(Path(path), usecols=["file", "maximum"], dtype=str, index_col=False)
        maxima = table.fillna("").astype({"maximum": float})
    except ValueError as error:
        expected = "a header line with file and maximum, and a number for each file"
        raise ValueError(f"{path}: expected {expected} ({error})") from None
    optima = {Path(row["file"]).name: row["maximum"] for row in maxima.to_dict("records")}
    for problem in problems:
        if problem.name in optima:
            problem.optimum = optima[problem.name]
