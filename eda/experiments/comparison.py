"""Algorithms × problems × seeds, at given settings or at the least reliable population."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import joblib
import pandas as pd

from eda.experiments.entries import Entrant, entrants_of, instances_of
from eda.problems.base import Problem
from eda.run.api import maximize
from eda.run.evaluation.programs import Program
from mnlearn.common.benchmark_record import run_trials
from mnlearn.common.checks import seed_list, whole_number
from mnlearn.common.experiment_cells import Cell
from mnlearn.common.fingerprint import file_digest
from mnlearn.common.parallel import progress

Row = dict[str, Any]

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
    checkpoint: str | os.PathLike[str] | None = None,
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
    stop_on_convergence = True if bisect else stop_on_convergence
    trials = _Trials(seed_list(seeds), budget, stop_on_convergence, n_jobs, checkpoint)
    contests = [
        _Contest(problem, algorithm, groups[problem], entrants[algorithm])
        for problem, algorithm in product(groups, entrants)
    ]
    for contest in contests:
        contest.check(bisect)
    if bisect:
        searches = progress(contests, label="bisection")
        rows = [row for contest in searches for row in trials.bisect(contest, max_population)]
    else:
        rows = trials.run(
            [cell for contest in contests for cell in trials.cells(contest)], contests
        )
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


@dataclass
class _Contest:
    """One algorithm on the instances of one problem."""

    problem: str
    algorithm: str
    instances: list[Problem]
    entrant: Entrant

    def check(self, bisect: bool) -> None:
        """Raise at once, not hours into the work, if the two do not go together."""
        entrant = self.entrant.with_population(SMALLEST_POPULATION) if bisect else self.entrant
        if bisect and any(instance.target is None for instance in self.instances):
            raise ValueError(f"bisection needs the optimum of {self.problem}, which is not known")
        for n in {instance.n for instance in self.instances}:
            try:
                entrant.make(n, 0)
            except (ValueError, TypeError) as error:
                raise ValueError(f"{self.algorithm} on {self.problem}: {error}") from error


@dataclass
class _Trials:
    """How runs are carried out and recorded."""

    seeds: list[int]
    budget: int | None
    stop_on_convergence: bool | None
    n_jobs: int | None
    checkpoint: str | os.PathLike[str] | None

    def cells(self, contest: _Contest) -> list[Row]:
        """Describe a contest's runs."""
        return [
            {
                "problem": contest.problem,
                "algorithm": contest.algorithm,
                "instance": number,
                "target": instance.target,
                "identity": contest.entrant.identity,
                "seed": seed,
            }
            for number, instance in enumerate(contest.instances)
            for seed in self.seeds
        ]

    def run(self, cells: list[Row], contests: list[_Contest]) -> list[Row]:
        budget = None if self.budget is None else whole_number("budget", self.budget)
        limits = {"budget": budget, "stop_on_convergence": self.stop_on_convergence}
        by_labels = {(contest.problem, contest.algorithm): contest for contest in contests}

        def parts(cell: Cell) -> tuple[Entrant, Problem]:
            contest = by_labels[cell["problem"], cell["algorithm"]]
            return contest.entrant, contest.instances[cell["instance"]]

        return run_trials(
            partial(_run_cell, by_labels, limits),
            cells,
            parts=parts,
            by_name=lambda cell: isinstance(parts(cell)[0].algorithm, str),
            settings=limits,
            checkpoint=self.checkpoint,
            n_jobs=self.n_jobs,
            describe={Program: _program_digests},
        )

    def bisect(self, contest: _Contest, largest: int) -> list[Row]:
        """Return the runs at the least reliable population, or else at the largest."""
        largest = whole_number("max_population", largest, SMALLEST_POPULATION)
        failing, reliable = 0, SMALLEST_POPULATION
        while not _all_succeed(rows := self._at(contest, reliable, finish=reliable == largest)):
            if reliable == largest:
                return rows
            failing, reliable = reliable, min(2 * reliable, largest)
        while failing and reliable - failing > max(1, TOLERANCE * failing):
            middle = (failing + reliable) // 2
            if _all_succeed(attempt := self._at(contest, middle, finish=False)):
                reliable, rows = middle, attempt
            else:
                failing = middle
        return rows

    def _at(self, contest: _Contest, population: int, finish: bool) -> list[Row]:
        """Run at one population; unless told to `finish`, only until a run fails."""
        sized = replace(contest, entrant=contest.entrant.with_population(population))
        cells, workers = self.cells(sized), joblib.effective_n_jobs(self.n_jobs)
        rows: list[Row] = []
        while len(rows) < len(cells) and (finish or _all_succeed(rows)):
            rows += self.run(cells[len(rows) : len(rows) + max(workers, len(rows))], [sized])
        return [{**row, "population": population} for row in rows]


def _run_cell(contests: dict[tuple[str, str], _Contest], limits: Row, cell: Row) -> Row:
    contest = contests[cell["problem"], cell["algorithm"]]
    problem, target = contest.instances[cell["instance"]], cell["target"]
    optimizer = contest.entrant.make(problem.n, cell["seed"])
    result = maximize(problem, problem.n, optimizer, target=target, progress=False, **limits)
    if result.reason == "interrupted":
        raise KeyboardInterrupt  # half a run must not be recorded as a failed one
    return {
        "problem": contest.problem,
        "algorithm": contest.algorithm,
        "instance": cell["instance"],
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
