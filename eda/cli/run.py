"""Optimise a benchmark problem, a Python function or an external program.

Examples: eda run spin-glass:64 | eda run --function model.py:score -n 40 --budget 2000 |
eda run --program ./simulate --space space.json --jobs 4 --checkpoint run.jsonl --out results
"""

import argparse
import json
import sys
from contextlib import redirect_stdout
from pathlib import Path

import eda
from eda.algorithms.names import ALGORITHMS
from eda.cli.arguments import PROBLEM_HELP, add_goal_flags, add_instance_flags, add_space_flags
from mnlearn.common.cli.arguments import add_format_option, add_workers, count
from mnlearn.common.cli.waits import naming_waits
from mnlearn.common.figures import figure_files

FIGURES = ("convergence", "interactions", "front")
INPUTS = ("checkpoint", "start", "space", "candidates", "graph")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("objective").add_argument
    add("problem", nargs="?", metavar="PROBLEM", help=PROBLEM_HELP)
    add("--function", metavar="SOURCE:NAME", help="a function in a module or in a .py file")
    add("--program", metavar="COMMAND", help="a program that reads a point and prints outcomes")
    add_instance_flags(add)
    add_goal_flags(add, bare=True)
    add("--vectorized", action="store_true", help="the function takes a 2-D array of points")
    add("--shell", action="store_true", help="let a shell interpret COMMAND")
    add(
        "--noisy",
        action=argparse.BooleanOptionalAction,
        help="whether one point may get different values (default: find out by two repeats)",
    )
    add("--timeout", type=float, metavar="SECONDS", help="kill a call that takes longer")
    add(
        "--on-error",
        choices=("stop", "infeasible"),
        default="stop",
        help="what NaN, infinity, an error or a time-out leads to (default: stop)",
    )

    add = parser.add_argument_group("space").add_argument
    add("-n", "--bits", type=int, metavar="N", help="the number of bits that the objective takes")
    add(
        "--fix",
        action="append",
        metavar="POSITION=BIT",
        help="hold a bit, of which the first is 0, or a variable, as NAME=VALUE",
    )
    add_space_flags(add)

    add = parser.add_argument_group("search").add_argument
    add("--algorithm", default="auto", metavar="NAME", help=f"one of {', '.join(ALGORITHMS)}")
    add("--option", action="append", metavar="KEY=VALUE", help="a setting of the algorithm")
    add("--seed", type=int, help="the same seed gives the same run")
    add("--start", metavar="CHECKPOINT", help="start from the evaluations of another run")

    add = parser.add_argument_group("stopping").add_argument
    add("--budget", type=count, metavar="N", help="the most evaluations")
    add("--target", type=float, metavar="VALUE", help="by default a problem's known optimum")
    add("--time-limit", type=float, metavar="SECONDS", help="start no evaluation after this")
    add("--stall", type=count, metavar="N", help="the most evaluations without a better value")
    add("--stop-on-convergence", action="store_true", default=None, help="allow no restarts")
    add_workers(parser, "evaluations")

    add = parser.add_argument_group("output").add_argument
    add("--checkpoint", metavar="FILE", help="record each evaluation here, and resume from it")
    add("--objective-id", metavar="TEXT", help="the objective's name in the checkpoint")
    add("--out", type=Path, metavar="DIR", help="write result.json, the tables and plots")
    add_format_option(parser, ("png",))
    add("--json", action="store_true", help="print the result as JSON")


@naming_waits("eda.cli.task", "eda.algorithms.auto")
def run(arguments: argparse.Namespace) -> int:
    from eda.cli.task import Task, write
    from eda.run.result import Learned
    from mnlearn.common.folder import optional_folder

    task, out, failure = Task(arguments), arguments.out, None
    writes = ["result.json", "evaluations.csv", *figure_files(FIGURES[:2], arguments.formats)]
    writes += ["front.csv", *figure_files(["front"], arguments.formats)] if task.goals else []
    inputs = filter(None, (getattr(arguments, name) for name in INPUTS))
    with optional_folder(out, writes, inputs) as folder:
        try:
            with redirect_stdout(sys.stderr):  # the objective's prints must not mix with the result
                result = task.search()
        except Exception as error:
            if not hasattr(error, "result"):
                raise
            failure, result = error, error.result
        if failure is None or result.x is not None or (arguments.limit and result.nfev > 1):
            try:
                _ = result.graph
            except KeyboardInterrupt:  # the evaluations matter more than their weighing
                result._find, result.reason = Learned, "interrupted"
            facts = result.to_dict() | task.facts(result.x)
            print(json.dumps(facts) if arguments.json else task.summary(result, facts))
            if folder:
                write(result, facts, folder.scratch, arguments.formats)
                folder.unfinished = result.reason in ("error", "interrupted")
                folder.retire(["front.csv", *figure_files(FIGURES)])  # of an earlier run
    if isinstance(failure, eda.EvaluationError):
        raise ValueError(f"{failure} (--on-error infeasible would go on)") from failure
    if failure is not None:
        raise failure
    return 130 if result.reason == "interrupted" else 0
