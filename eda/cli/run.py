"""Optimise a benchmark problem, a Python function or an external program.

Examples: eda run spin-glass:64 | eda run --function model.py:score -n 40 --budget 2000 |
eda run --program ./simulate --space space.json --jobs 4 --checkpoint run.jsonl --out results
"""

import argparse
import json
import sys
from collections.abc import Callable
from contextlib import nullcontext, redirect_stdout
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eda.algorithms.names import ALGORITHMS
from eda.cli.arguments import PROBLEM_HELP, StatedGoal, add_constraint_flags, add_instance_flags
from eda.cli.goals import add_goal_flags, digits
from mnlearn.common import activity
from mnlearn.common.cli.arguments import add_format_option, add_workers, count, settings
from mnlearn.common.cli.waits import naming_waits
from mnlearn.common.figures import figure_files, save_figure

if TYPE_CHECKING:
    from eda.run.result import Result
    from mnlearn.common.folder import Folder

FIGURES = ("convergence", "interactions", "front")
MOST_SHOWN = 10  # rows of the front
INPUTS = ("checkpoint", "start", "space", "candidates", "graph")
PASSED_ON = (
    *("algorithm", "budget", "seed", "vectorized", "checkpoint", "time_limit", "stall"),
    *("stop_on_convergence", "on_error", "timeout", "noisy", "objective_id", "start", "graph"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _add_objective(parser)
    _add_space(parser)
    _add_search(parser)
    _add_stopping(parser)
    add_workers(parser, "evaluations")
    add = parser.add_argument_group("output").add_argument
    add("--checkpoint", metavar="FILE", help="record each evaluation here, and resume from it")
    add("--objective-id", metavar="TEXT", help="the objective's name in the checkpoint")
    add("--out", type=Path, metavar="DIR", help="write result.json, the tables and plots")
    add_format_option(parser, ("png",))
    add("--json", action="store_true", help="print the result as JSON")


def _add_objective(parser: argparse.ArgumentParser) -> None:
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


def _add_space(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("space").add_argument
    add("-n", "--bits", type=int, metavar="N", help="the number of bits that the objective takes")
    add("--space", metavar="FILE", help='or named variables, as JSON: {"metal": ["tin", "lead"]}')
    add("--candidates", type=Path, metavar="FILE", help="or a table of all that may be tried")
    add(
        "--fix",
        action="append",
        metavar="POSITION=BIT",
        help="hold a bit, of which the first is 0, or a variable, as NAME=VALUE",
    )
    add_constraint_flags(add)


def _add_search(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("search").add_argument
    add("--algorithm", default="auto", metavar="NAME", help=f"one of {', '.join(ALGORITHMS)}")
    add("--option", action="append", metavar="KEY=VALUE", help="a setting of the algorithm")
    add("--seed", type=int, help="the same seed gives the same run")
    add("--graph", metavar="FILE", help="likely interactions: edges.csv, model.json, result.json")
    add("--start", metavar="CHECKPOINT", help="start from the evaluations of another run")


def _add_stopping(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("stopping").add_argument
    add("--budget", type=count, metavar="N", help="the most evaluations")
    add("--target", type=float, metavar="VALUE", help="by default a problem's known optimum")
    add("--time-limit", type=float, metavar="SECONDS", help="start no evaluation after this")
    add("--stall", type=count, metavar="N", help="the most evaluations without a better value")
    add("--stop-on-convergence", action="store_true", default=None, help="allow no restarts")


@naming_waits("eda.run.api", "eda.algorithms.auto")
def run(arguments: argparse.Namespace) -> int:
    from eda.run.evaluation.objective import EvaluationError
    from mnlearn.common.folder import output_folder

    failure, out = None, arguments.out
    writes = ["result.json", "evaluations.csv", *figure_files(FIGURES[:2], arguments.formats)]
    if arguments.maximize or any(arguments.minimize or ()):
        writes += ["front.csv", *figure_files(["front"], arguments.formats)]
    inputs = filter(None, (getattr(arguments, name) for name in INPUTS))
    with nullcontext() if out is None else output_folder(out, writes, inputs) as folder:
        try:
            with redirect_stdout(sys.stderr):  # the objective's prints must not mix with the result
                posed = _pose(arguments)
                result = _search(arguments, posed)
        except EvaluationError as error:
            failure, result = error, error.result
        if failure is None or result.x is not None or (posed.limits and result.nfev > 1):
            _report(result, arguments, posed, folder)
    if failure is not None:
        raise ValueError(f"{failure} (--on-error infeasible would go on)") from failure
    return 130 if result.reason == "interrupted" else 0


def _pose(arguments: argparse.Namespace) -> StatedGoal:
    if arguments.problem is arguments.function is arguments.program is None:
        for word in [*filter(None, arguments.minimize or ())][:1]:  # as in --minimize onemax:10
            arguments.problem, arguments.minimize[arguments.minimize.index(word)] = word, None
    sources = arguments.problem, arguments.function, arguments.program
    if sum(source is not None for source in sources) != 1:
        raise ValueError("give exactly one of PROBLEM, --function and --program")
    if arguments.shell and arguments.program is None:
        raise ValueError("--shell goes with --program")
    activity.doing("Reading the problem")
    return StatedGoal.of(arguments)


def _search(arguments: argparse.Namespace, posed: StatedGoal) -> "Result":
    from eda.cli.space import constraints_of, fixed_of, variables_of
    from eda.run.api import maximize, minimize, optimize
    from mnlearn.common.parallel import cluster

    n = variables_of(arguments, posed.problem, [*posed.goals, *posed.limits])
    fixed, constraints = fixed_of(arguments, n), constraints_of(arguments, n)
    known_target = None if fixed or constraints else posed.target
    search: Callable[..., Result] = minimize if posed.minimize else maximize
    if posed.goals:
        search = partial(optimize, goals=posed.goals, limits=posed.limits or None)
    with cluster(arguments.scheduler):
        return search(
            posed.f or _objective(arguments),
            n,
            options=settings(arguments.option or ()),
            target=known_target if arguments.target is None else arguments.target,
            n_jobs=arguments.jobs,
            fixed=fixed,
            constraints=[*(posed.problem.constraints if posed.problem else ()), *constraints]
            or None,
            **{name: getattr(arguments, name) for name in PASSED_ON},
        )


def _objective(arguments: argparse.Namespace) -> Any:
    from eda.run.evaluation.programs import Program
    from mnlearn.common.imported import Imported

    if arguments.function is None:
        return Program(arguments.program, shell=arguments.shell)
    function = Imported(arguments.function)
    if not callable(function.target):
        raise ValueError(f"{arguments.function} is not a function")
    return function


def _report(
    result: "Result", arguments: argparse.Namespace, posed: StatedGoal, folder: "Folder | None"
) -> None:
    facts = {"algorithm": arguments.algorithm, **posed.facts(result.x)}
    text = json.dumps(result.to_dict() | facts)
    print(text if arguments.json else _summary(result, posed))
    if folder is not None:
        _write(result, text, folder, arguments.formats)


def _summary(result: "Result", posed: StatedGoal) -> str:
    failures = f" ({result.failures:,} failed)" if result.failures else ""
    lines = [
        result.message,
        *posed.lines(result.x),
        *(_best(result) if len(posed.goals) < 2 else _front(result, posed)),
        f"evaluations   {result.nfev:,}{failures} in {result.seconds:.1f} s",
        f"seed          {result.seed}",
    ]
    if result.graph is not None:
        fit = "" if result.r2 is None else f" (R² {result.r2:.3f} on new points)"
        lines.append(f"interactions  {result.graph.number_of_edges():,}{fit}")
    return "\n".join(lines)


def _best(result: "Result") -> list[str]:
    from eda.run.evaluation.objective import point_text

    if result.x is None:
        return ["best value    none", "best point    none"]
    return [f"best value    {digits(result.fun)}", f"best point    {point_text(result.x)}"]


def _front(result: "Result", posed: StatedGoal) -> list[str]:
    from eda.run.evaluation.objective import point_text

    assert result._tried
    front, lines = result._tried.describe_front()["front"], []
    for row in front[:MOST_SHOWN]:
        values = (f"{name} {digits(row['outcomes'][name])}" for name in posed.goals | posed.limits)
        lines.append(f"{', '.join(values)}: {point_text(row['x'])}")
    if front[MOST_SHOWN:]:
        lines.append(f"and {len(front) - MOST_SHOWN:,} more")
    return [f"front         {line}" for line in lines or ["none"]]


def _write(result: "Result", text: str, folder: "Folder", formats: tuple[str, ...]) -> None:
    activity.doing("Writing the tables and plots")
    from matplotlib.figure import Figure

    from mnlearn.common.files import write_csv

    plots = {"convergence": (result.plot_convergence, (6, 4))}
    if result.graph is not None:
        plots["interactions"] = result.plot_interactions, (7, 7)
    (folder.scratch / "result.json").write_text(text + "\n", encoding="utf-8")
    assert result._tried
    result._tried.write_csv(folder.scratch / "evaluations.csv")
    if goals := result._tried.goals:
        write_csv(result._tried.front(as_text=True), folder.scratch / "front.csv")
        if len(goals.names) > 1:
            plots["front"] = result.plot_front, (6, 5)
    for name, (draw, size) in plots.items():
        figure = Figure(figsize=size, layout="constrained")
        draw(figure.subplots())
        save_figure(figure, folder.scratch / name, formats)
    folder.retire(["front.csv", *figure_files(FIGURES)])  # they would show an earlier run
