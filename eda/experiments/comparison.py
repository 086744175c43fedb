"""Algorithms × problems × seeds, at given settings or at the least reliable population."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import joblib
import pandas as pd

from eda.experiments.entries import Entrant, entrants_of, instances_of
from eda.problems.base import Problem
from eda.run.api import maximize
from eda.run.evaluation.programs import Program
from mnlearn.common.benchmark_record import Cell, Row, run_trials
from mnlearn.common.checks import seed_list, whole_number
from mnlearn.common.fingerprint import file_digest
from mnlearn.common.parallel import progress
from mnlearn.common.types import File

Entrants = dict[str, Entrant]  # by label
Groups = dict[str, list[Problem]]  # the instances of each problem

SMALLEST_POPULATION = 8  # where doubling starts; fewer points cannot support a model
TOLERANCE = 0.1  # the relative width at which bisection ends


def benchmark(
    algorithms: Any,
    problems: Any,
    seeds: int | Iterable[int] = 10,
    *,
    budget: int | None = None,
    stop_on_convergence: bool | None = None,
    bisect: bool = False,
    max_population: int = 65_536,
    n_jobs: int | None = None,
    checkpoint: File | None = None,
    history: bool = False,
) -> pd.DataFrame:
    """Run every algorithm on every problem with every seed, up to the problem's `target`.

    Parameters
    ----------
    algorithms : a list, or a dict by label, of names, ``(name, options)`` pairs and factories
        that are called as ``factory(n, seed=seed)``.
    problems : a list, or a dict by label, of `Problem` objects and texts for `make_problem`. A
        file pattern, or a list in a dict, makes several instances count as one problem.
    seeds : the seeds, or how many.
    budget, stop_on_convergence : as in `maximize`, for each run.
    bisect, max_population : run each algorithm at its `least_population` for each problem, or at
        `max_population` if that fails too. The table gains the column "population".
    n_jobs : the number of runs at once. It changes only the column "seconds".
    checkpoint : a file that records each run. The same call, or a larger one, resumes from it.
    history : add the column "history", with [evaluations, best] for each gain of a run.

    Returns
    -------
    One row a run: problem, algorithm, instance, n, seed, success (missing without a target),
    evaluations, best, seconds, reason.
    """
    entrants, groups = entrants_of(algorithms), instances_of(problems)
    limits = {
        "budget": None if budget is None else whole_number("budget", budget),
        "stop_on_convergence": True if bisect else stop_on_convergence,
    }
    trials = _Trials(seed_list(seeds), limits, n_jobs, checkpoint)
    contests = list(product(groups.items(), entrants.items()))
    for (problem, instances), (algorithm, entrant) in contests:  # not hours into the work
        if bisect and any(instance.target is None for instance in instances):
            raise ValueError(f"bisection needs the optimum of {problem}, which is not known")
        for n in {instance.n for instance in instances}:
            try:
                (entrant.with_population(SMALLEST_POPULATION) if bisect else entrant).make(n, 0)
            except (ValueError, TypeError) as error:
                raise ValueError(f"{algorithm} on {problem}: {error}") from error
    if bisect:
        largest = whole_number("max_population", max_population, SMALLEST_POPULATION)
        rows = []
        for group, entrant in progress(contests, label="bisection"):
            rows += _bisect(partial(trials.run_at, dict([group]), *entrant), largest)
    else:
        rows = trials.run(groups, entrants)
    runs = pd.DataFrame(rows).astype({"success": "boolean"})
    histories = runs.pop("history") if "history" in runs else None  # release 0.1.0 recorded none
    return runs.assign(history=histories) if history else runs


def least_population(
    algorithm: Any, problem: Any, seeds: int | Iterable[int] = 10, **settings: Any
) -> int | None:
    """Return the least population, to within 10 %, at which every run succeeds before converging.

    The population doubles from 8 until all runs succeed, and is then bisected. The answer is None
    if `max_population` fails too. The arguments are those of `benchmark`, for one algorithm and
    one problem, which may be a list of instances.
    """
    runs = benchmark([algorithm], {"problem": problem}, seeds, bisect=True, **settings)
    return int(runs["population"].iloc[0]) if runs["success"].all() else None


def summarize(runs: pd.DataFrame) -> pd.DataFrame:
    """Return one row for each problem and algorithm of the table that `benchmark` gave.

    The columns are runs, success_rate, median_evaluations and mean_evaluations (of the runs that
    did not fail), expected_evaluations (of all runs, per success), median_best and
    median_seconds; and population, after a bisection.
    """
    success = runs["success"].astype("Float64").astype(float)
    table = runs.assign(success=success, solved=runs["evaluations"].where(success != 0))
    groups = table.groupby(["problem", "algorithm"], sort=False)
    summary = groups.agg(
        **({"population": ("population", "first")} if "population" in runs else {}),
        runs=("seed", "size"),
        success_rate=("success", "mean"),
        median_evaluations=("solved", "median"),
        mean_evaluations=("solved", "mean"),
        expected_evaluations=("evaluations", "mean"),
        median_best=("best", "median"),
        median_seconds=("seconds", "median"),
    )
    summary["expected_evaluations"] /= summary["success_rate"]
    return summary.reset_index()


@dataclass
class _Trials:
    """How runs are carried out and recorded."""

    seeds: list[int]
    limits: dict[str, Any]
    n_jobs: int | None
    checkpoint: File | None

    def run(self, groups: Groups, entrants: Entrants, part: slice = slice(None)) -> list[Row]:
        """Return the runs of each entrant on each instance, or a `part` of them."""
        cells = [
            {"problem": problem, "algorithm": label, "instance": number, "seed": seed}
            | {"target": instance.target, "identity": entrant.identity}
            for problem, (label, entrant) in product(groups, entrants.items())
            for (number, instance), seed in product(enumerate(groups[problem]), self.seeds)
        ]
        parts = partial(_parts, groups, entrants)
        return run_trials(
            partial(_run_cell, parts, self.limits),
            cells[part],
            parts=parts,
            by_name=lambda cell: isinstance(entrants[cell["algorithm"]].algorithm, str),
            settings=self.limits,
            checkpoint=self.checkpoint,
            n_jobs=self.n_jobs,
            describe={Program: _program_digests},
        )

    def run_at(
        self, group: Groups, label: str, entrant: Entrant, population: int, finish: bool
    ) -> list[Row]:
        """Run at one population; unless told to `finish`, only until a run fails."""
        sized = {label: entrant.with_population(population)}
        count = len(self.seeds) * sum(map(len, group.values()))
        rows: list[Row] = []
        while len(rows) < count and (finish or _all_succeed(rows)):
            more = max(joblib.effective_n_jobs(self.n_jobs), len(rows))
            rows += self.run(group, sized, slice(len(rows), len(rows) + more))
        return [row | {"population": population} for row in rows]


def _bisect(run_at: Callable[[int, bool], list[Row]], largest: int) -> list[Row]:
    """Return the runs at the least reliable population, or else at the largest."""
    failing, reliable = 0, SMALLEST_POPULATION
    while not _all_succeed(rows := run_at(reliable, reliable == largest)):
        if reliable == largest:
            return rows
        failing, reliable = reliable, min(2 * reliable, largest)
    while failing and reliable - failing > max(1, TOLERANCE * failing):
        middle = (failing + reliable) // 2
        if _all_succeed(attempt := run_at(middle, False)):
            reliable, rows = middle, attempt
        else:
            failing = middle
    return rows


def _parts(groups: Groups, entrants: Entrants, cell: Cell) -> tuple[Entrant, Problem]:
    return entrants[cell["algorithm"]], groups[cell["problem"]][cell["instance"]]


def _run_cell(parts: Callable[[Cell], tuple[Entrant, Problem]], limits: Row, cell: Cell) -> Row:
    (entrant, problem), target = parts(cell), cell["target"]
    optimizer = entrant.make(problem.n, cell["seed"])
    result = maximize(problem, problem.n, optimizer, target=target, progress=False, **limits)
    if result.reason == "interrupted":
        raise KeyboardInterrupt  # half a run must not be recorded as a failed one
    return {name: cell[name] for name in ("problem", "algorithm", "instance")} | {
        "n": problem.n,
        "seed": cell["seed"],
        "success": None if target is None else result.success,
        "evaluations": result.nfev,
        "best": result.fun,
        "seconds": result.seconds,
        "reason": result.reason,
        "history": result.to_dict()["history"],
    }


def _program_digests(program: Program) -> list[Any]:
    """Return what decides a program's values, which its time-out does not."""
    return [vars(program) | {"timeout": None}, *map(file_digest, program._files())]


def _all_succeed(rows: list[Row]) -> bool:
    return all(row["success"] for row in rows)
