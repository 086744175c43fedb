"""How the commands take a problem, and how they state its goal."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from eda.cli.goals import Bounds, digits, goals_of, in_words, limits_of

if TYPE_CHECKING:
    from eda.problems.base import Problem

PROBLEM_HELP = (
    "an instance file, or NAME:N[,shuffle][,complement][,KEY=INTEGER] with one of the names "
    "onemax, leading-ones, alternated-bits, trap, htrap, hiff, nk, spin-glass, pbo, labs, sk, "
    "max-sat, contamination, pest, sparsification, features, regression, sensors, knapsack, "
    "facility, set-cover, max-cover"
)


def add_instance_flags(add: Callable[..., Any]) -> None:
    """Add --format and --goal through a parser's or a group's `add_argument`."""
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


def add_constraint_flags(add: Callable[..., Any]) -> None:
    """Add --min-ones, --max-ones and --constraint."""
    add("--min-ones", type=int, metavar="K", help="the least number of ones, or of true variables")
    add("--max-ones", type=int, metavar="K", help="the greatest such number")
    add(
        "--constraint",
        action="append",
        metavar="SOURCE:NAME",
        help="a function that returns True for a feasible point, or a LinearConstraint",
    )


def goal_in_words(problem: "Problem", minimize: bool) -> str:
    """Say what is done to the values that the commands report, and how a file was read."""
    goal, verbs = problem.goal, ("maximise", "minimise")
    words = f"{verbs[minimize]} {goal.quantity}"
    if goal.negated:
        words = f"{verbs[not minimize]} {goal.quantity}, reported with its sign reversed"
    return f"{words}; the file was read as {problem.format}" if problem.format else words


@dataclass
class StatedGoal:
    """The goal of `eda run` and, if it was given a PROBLEM, that in the terms that are reported."""

    minimize: bool
    problem: "Problem | None" = None
    f: "Problem | None" = None
    target: float | None = None
    goals: dict[str, str] = field(default_factory=dict)  # if the objective names its outcomes
    limits: dict[str, Bounds] = field(default_factory=dict)

    @classmethod
    def of(cls, arguments: argparse.Namespace) -> "StatedGoal":
        from eda.problems.base import Negated
        from eda.problems.names import make_problem

        goals, limits = goals_of(arguments), limits_of(arguments)
        minimize = None in (arguments.minimize or ())
        if (goals or limits) and arguments.problem is not None:
            raise ValueError("a PROBLEM has one value; named outcomes need --function or --program")
        if (goals and (minimize or arguments.goal)) or (limits and not goals):
            raise ValueError(
                "with named outcomes, name each goal: --minimize cost --maximize yield"
            )
        if minimize and arguments.goal == "maximize":
            raise ValueError("--minimize contradicts --goal maximize")
        if arguments.problem is None:
            if arguments.format is not None:
                raise ValueError("--format goes with an instance file")
            lower = minimize or arguments.goal == "minimize" or [*goals.values()] == ["min"]
            return cls(lower, goals=goals, limits=limits)
        problem = make_problem(arguments.problem, arguments.format, goal=arguments.goal)
        if problem.goal.reported_sign < 0:
            target = None if problem.target is None else 0.0 - problem.target
            return cls(True, problem, Negated(problem), target)
        target = None if minimize else problem.target
        return cls(minimize, problem, problem, target)

    def facts(self, x: Any) -> dict[str, Any]:
        """Return the goal, and what the best point `x` is worth in the source's terms, for JSON."""
        if len(self.goals) > 1:
            return {}
        facts: dict[str, Any] = {"goal": "minimize" if self.minimize else "maximize"}
        if (problem := self.problem) is not None and x is not None:
            totals = [(rule, rule.A @ x) for rule in problem.constraints]
            facts["problem"] = {
                "format": problem.format,
                "quantity": problem.goal.quantity,
                "value": problem.goal.sign * problem(x) + 0.0,
                "broken": sum(int(((t < rule.lb) | (t > rule.ub)).sum()) for rule, t in totals),
            }
        return facts

    def lines(self, x: Any) -> list[str]:
        """Return the same as lines of the printed summary."""
        if self.goals:
            return [f"goal          {in_words(self.goals, self.limits)}"]
        if self.problem is None:
            return [f"goal          {'minimise' if self.minimize else 'maximise'} the value"]
        lines = [f"goal          {goal_in_words(self.problem, self.minimize)}"]
        if (facts := self.facts(x).get("problem")) and self.problem.goal.negated:
            lines.append(f"in the file   {facts['quantity']} is {digits(facts['value'])}")
        if facts and facts["broken"]:
            lines.append(f"infeasible    broken constraints or hard clauses: {facts['broken']:,}")
        return lines
