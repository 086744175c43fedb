"""The flags that several commands take."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

Add = Callable[..., Any]  # the `add_argument` of a parser or of a group

PROBLEM_HELP = (
    "an instance file, or NAME:N[,shuffle][,complement][,KEY=INTEGER] with one of the names "
    "onemax, leading-ones, alternated-bits, trap, htrap, hiff, nk, spin-glass, pbo, labs, sk, "
    "max-sat, contamination, pest, sparsification, features, regression, sensors, knapsack, "
    "facility, set-cover, max-cover"
)


def add_instance_flags(add: Add) -> None:
    """Add --format and --goal."""
    add(
        "--format",
        metavar="NAME",
        help="of an instance file: spin, cnf, wcnf, maxcut, qubo, qbsolv or mqlib-qubo",
    )
    add(
        "--goal",
        choices=("maximize", "minimize"),
        help="what to do with the value, in a file's own terms (default: as its format says)",
    )


def add_space_flags(add: Add) -> None:
    """Add the flags for named variables, their constraints and their likely interactions."""
    add("--space", metavar="FILE", help='named variables, as JSON: {"metal": ["tin", "lead"]}')
    add("--candidates", type=Path, metavar="FILE", help="a table of all that may be tried")
    add("--min-ones", type=int, metavar="K", help="the least number of ones, or of true variables")
    add("--max-ones", type=int, metavar="K", help="the greatest such number")
    add(
        "--constraint",
        action="append",
        metavar="SOURCE:NAME",
        help="a function that returns True for a feasible point, or a LinearConstraint",
    )
    add("--graph", metavar="FILE", help="likely interactions: edges.csv, model.json, result.json")


def add_goal_flags(add: Add, *, bare: bool = False) -> None:
    """Add --maximize, --minimize and --limit. If `bare`, --minimize needs no name."""
    more = "repeat these for several goals"
    add("--maximize", action="append", metavar="OUTCOME", help=f"an outcome to raise; {more}")
    add(
        "--minimize",
        action="append",
        nargs="?" if bare else None,
        metavar="OUTCOME",
        help="an outcome to lower" + "; without a name, the objective's one value" * bare,
    )
    add(
        "--limit",
        action="append",
        metavar="'OUTCOME<=X'",
        help="a limit on an outcome, with <= or >=, in quotes; may be repeated",
    )
