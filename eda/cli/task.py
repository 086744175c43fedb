"""What the flags of `eda run` ask for, and its result in the same terms."""

import argparse
import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from eda.cli.goals import digits, front_lines, goals_of, in_words
from eda.cli.space import constraints_of, fixed_of, variables_of
from eda.problems.base import Goal, Negated
from eda.problems.names import make_problem
from eda.run.api import maximize, minimize, optimize
from eda.run.evaluation.objective import point_text
from eda.run.evaluation.programs import Program
from eda.run.result import Result
from mnlearn.common.activity import doing
from mnlearn.common.cli.arguments import settings
from mnlearn.common.figures import save_figure
from mnlearn.common.imported import Imported
from mnlearn.common.parallel import cluster

PASSED_ON = (
    *("algorithm", "budget", "seed", "vectorized", "checkpoint", "time_limit", "stall"),
    *("stop_on_convergence", "on_error", "timeout", "noisy", "objective_id", "start", "graph"),
)


class Task:
    """A search. It has `goals` if the objective names its outcomes, and a `problem` if given one.

    `lower` says what is done to the values that are reported.
    """

    def __init__(self, given: argparse.Namespace) -> None:
        sources = given.problem, given.function, given.program
        if sources.count(None) == 3 and given.minimize and given.minimize[-1]:
            given.problem, given.minimize[-1] = given.minimize[-1], None  # --minimize onemax:10
        elif sources.count(None) != 2:
            raise ValueError("give exactly one of PROBLEM, --function and --program")
        if given.shell and given.program is None:
            raise ValueError("--shell goes with --program")
        if given.format is not None and given.problem is None:
            raise ValueError("--format goes with an instance file")
        self._given, self.goals, bare = given, goals_of(given), None in (given.minimize or ())
        if (self.goals or given.limit) and given.problem is not None:
            raise ValueError("a PROBLEM has one value; named outcomes need --function or --program")
        if (bare or given.goal) if self.goals else given.limit:
            raise ValueError("with named outcomes, name each goal: --minimize cost --maximize size")
        if bare and given.goal == "maximize":
            raise ValueError("--minimize contradicts --goal maximize")
        self.problem, self.lower = None, bool(given.minimize) or given.goal == "minimize"
        if given.problem is not None:
            self.problem = make_problem(given.problem, given.format, goal=given.goal)
            self.lower = bare or self.problem.goal.reported_sign < 0

    def search(self) -> Result:
        given, goals, problem = self._given, self.goals, self.problem
        n = variables_of(given, problem, goals.names if goals else [])
        fixed, constraints = fixed_of(given, n), constraints_of(given, n)
        f, optimum = self._objective()
        optimum = None if fixed or constraints else optimum
        search: Callable[..., Result] = minimize if self.lower else maximize
        if goals:
            search = partial(optimize, goals=goals.goals, limits=goals.limits)
        with cluster(given.scheduler):
            return search(
                f,
                n,
                options=settings(given.option or ()),
                target=optimum if given.target is None else given.target,
                n_jobs=given.jobs,
                fixed=fixed,
                constraints=[*(problem.constraints if problem else ()), *constraints] or None,
                **{name: getattr(given, name) for name in PASSED_ON},
            )

    def _objective(self) -> tuple[Any, float | None]:
        """Return it, and the value at which its search may stop if that is known."""
        given, problem = self._given, self.problem
        if problem and problem.goal.reported_sign < 0:
            return Negated(problem), None if problem.target is None else 0.0 - problem.target
        if problem:
            return problem, None if self.lower else problem.target
        if given.function is None:
            return Program(given.program, shell=given.shell), None
        if not callable((function := Imported(given.function)).target):
            raise ValueError(f"{given.function} is not a function")
        return function, None

    def facts(self, x: Any) -> dict[str, Any]:
        """Return the goal, and what the best point `x` is worth in the source's terms, for JSON."""
        facts: dict[str, Any] = {"algorithm": self._given.algorithm}
        if not self.goals or self.goals.count == 1:
            facts["goal"] = "minimize" if self.lower else "maximize"
        if (problem := self.problem) is not None and x is not None:
            totals = [(rule, rule.A @ x) for rule in problem.constraints]
            facts["problem"] = {
                "format": problem.format,
                "quantity": problem.goal.quantity,
                "value": problem.goal.sign * problem(x) + 0.0,
                "broken": sum(int(((t < rule.lb) | (t > rule.ub)).sum()) for rule, t in totals),
            }
        return facts

    def summary(self, result: Result, facts: dict[str, Any]) -> str:
        """Return what the command prints. `facts` are those of result.json."""
        lines = [result.message, f"goal          {self._goal()}"]
        if (own := facts.get("problem")) and self.problem and self.problem.goal.negated:
            lines.append(f"in the file   {own['quantity']} is {digits(own['value'])}")
        if own and own["broken"]:
            lines.append(f"infeasible    broken constraints or hard clauses: {own['broken']:,}")
        if (goals := self.goals) and goals.count > 1:
            rows = [
                ({name: row["outcomes"][name] for name in goals.names}, f": {point_text(row['x'])}")
                for row in facts["front"]
            ]
            lines += front_lines("front", rows) or ["front         none"]
        else:
            lines.append(f"best value    {'none' if result.x is None else digits(result.fun)}")
            lines.append(f"best point    {'none' if result.x is None else point_text(result.x)}")
        failures = f" ({result.failures:,} failed)" if result.failures else ""
        lines.append(f"evaluations   {result.nfev:,}{failures} in {result.seconds:.1f} s")
        lines.append(f"seed          {result.seed}")
        if result.graph is not None:
            fit = "" if result.r2 is None else f" (R² {result.r2:.3f} on new points)"
            lines.append(f"interactions  {result.graph.number_of_edges():,}{fit}")
        return "\n".join(lines)

    def _goal(self) -> str:
        if self.goals:
            return in_words(self.goals)
        goal = self.problem.goal if self.problem else Goal()
        words = f"{'minimise' if self.lower != goal.negated else 'maximise'} {goal.quantity}"
        words += ", reported with its sign reversed" * goal.negated
        read = self.problem and self.problem.format
        return f"{words}; the file was read as {read}" if read else words


def write(result: Result, facts: dict[str, Any], folder: Path, formats: tuple[str, ...]) -> None:
    """Write the files of a run."""
    doing("Writing the tables and plots")
    from mnlearn.common.files import write_csv

    plots = {"convergence": (result.plot_convergence, (6, 4))}
    if result.graph is not None:
        plots["interactions"] = result.plot_interactions, (7, 7)
    (folder / "result.json").write_text(json.dumps(facts) + "\n", encoding="utf-8")
    assert result._tried
    result._tried.write_csv(folder / "evaluations.csv")
    if goals := result._tried.goals:
        write_csv(result._tried.front(as_text=True), folder / "front.csv")
        if len(goals.names) > 1:
            plots["front"] = result.plot_front, (6, 5)
    with suppress(KeyboardInterrupt):  # which would lose the evaluations along with the plots
        from matplotlib.figure import Figure

        for name, (draw, size) in plots.items():
            figure = Figure(figsize=size, layout="constrained")
            draw(figure.subplots())
            save_figure(figure, folder / name, formats)
