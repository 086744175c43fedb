"""One call of `maximize`, `minimize` or `optimize`: check the request, set the loop up, report."""

import copy
import os
import time
import warnings
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any, Literal, TypedDict

from eda.algorithms.base import Optimizer
from eda.models.goals import Goals
from eda.problems.base import Problem
from eda.problems.ioh_checks import check_ioh
from eda.run.checkpoint.identity import Identity, recheck
from eda.run.checkpoint.journal import Journal
from eda.run.checkpoint.records import Record
from eda.run.domain import Domain
from eda.run.evaluation.objective import EvaluationError, Objective
from eda.run.evaluation.workers import Workers
from eda.run.evaluations import Evaluations
from eda.run.interrupts import interruptible
from eda.run.loop import Loop
from eda.run.noise import NoiseCheck
from eda.run.result import Learned, Result, State
from eda.run.run_warnings import doubts_about
from eda.run.start import build_optimizer, choose_seed, given_points, start_contents
from eda.run.status import Status
from eda.run.stopping import StoppingRules, Tracker
from eda.space.coding import BitCoding
from eda.space.declare import Declared, is_table
from mnlearn.common.checks import choice, whole_number
from mnlearn.common.imported import Imported
from mnlearn.common.journal import open_journal


class Controls(TypedDict, total=False):
    """The keyword-only arguments of `maximize`."""

    time_limit: float | None
    stall: int | None
    callback: Callable[[State], Any] | None
    stop_on_convergence: bool | None
    x0: Any
    y0: Any
    start: str | os.PathLike[str] | None
    fixed: Mapping[Any, Any] | None
    constraints: Any
    graph: Any
    on_error: Literal["stop", "infeasible"]
    timeout: float | None
    noisy: bool | None
    batch_size: int | None
    objective_id: str | None
    progress: bool


@dataclass
class Request:
    """The arguments of `maximize`."""

    goal: str
    f: Callable[[Any], Any]
    n: Declared
    algorithm: str | Optimizer
    options: Mapping[str, Any] | None
    budget: int | None
    target: float | None
    seed: Any
    vectorized: bool
    n_jobs: int | None
    checkpoint: str | os.PathLike[str] | None
    controls: Controls
    goals: Goals | None = None

    def __post_init__(self) -> None:
        known = Controls.__annotations__
        for name in self.controls.keys() - known.keys():
            raise ValueError(
                f"{self.goal} has no argument {name!r}; it has {', '.join(known)}, "
                "and an algorithm's own settings go in options={...}"
            )
        if self.goals and self.goals.count > 1 and self.target is not None:
            raise ValueError("target is for one goal; with several, give a budget or stall")
        if not callable(self.f):
            raise ValueError(f"f must be a function, not {self.f!r}")
        self.domain = Domain(self.n, self.controls.get("fixed"), self.controls.get("constraints"))
        f = self.f.target if isinstance(self.f, Imported) else self.f
        if isinstance(f, Problem) and (self.domain.coding or f.n != self.domain.n):
            raise ValueError(f"{f.name} has {f.n} bits, but n is {self.n}")
        check_ioh(f, self.domain.n, self.goal)
        choice("on_error", self.controls.get("on_error", "stop"), ("stop", "infeasible"))
        if (size := self.controls.get("batch_size")) is not None:
            self.controls["batch_size"] = whole_number("batch_size", size)
        rules = ("time_limit", "stall", "callback", "stop_on_convergence")
        given: dict[str, Any] = {name: self.controls.get(name) for name in rules}
        self.limits = StoppingRules(self.budget, self.target, **given)


def solve(request: Request) -> Result:
    """Carry out a request."""
    with _status(request.controls.get("progress", True), request.limits.budget) as status:
        loop = _search(request, status)
    result = _result(loop, request)
    if loop.tracker.reason == "error" and loop.last_failure:
        x, failure = loop.last_failure
        error = EvaluationError(loop.domain.show(x), failure.cause, result)
        if failure.trace:
            error.add_note(f"In the process that evaluated it:\n{failure.trace}")
        raise error from failure.error
    for doubt in doubts_about(loop):
        warnings.warn(doubt, stacklevel=3)
    return result


def _status(shown: bool, budget: int | None = None) -> AbstractContextManager[Status | None]:
    return Status(budget).shown() if shown else nullcontext()


def _search(request: Request, status: Status | None) -> Loop:
    with ExitStack() as stack:
        loop = _prepare(request, status, stack)
        tracker, controls = loop.tracker, request.controls
        x0, y0 = controls.get("x0"), controls.get("y0")
        given, start = given_points(
            x0, y0, loop.domain, loop.optimizer.noisy or controls.get("noisy"), request.goals
        )
        try:
            with interruptible(lambda: tracker.stop("interrupted")):
                earlier = _earlier_work(loop, request, given, stack)
                loop.run(earlier, start)
        except Exception as problem:
            # After a full disk or a predicate's error, hand over what was paid for.
            if not (isinstance(problem, OSError) or (loop.nfev and loop.domain.space.predicates)):
                raise
            tracker.stop("error")
            loop.close_batch()
            problem.result = _result(loop, request)  # type: ignore[attr-defined]
            raise
        loop.close_batch()
    return loop


def _prepare(request: Request, status: Status | None, stack: ExitStack) -> Loop:
    controls, domain = request.controls, request.domain
    algorithm, journal = request.algorithm, None
    if request.checkpoint is not None:
        journal = Journal(stack.enter_context(open_journal(request.checkpoint)))
        algorithm = copy.deepcopy(algorithm)  # the same call must find its instance unused
    header = journal.contents.header if journal else {}
    seed = choose_seed(algorithm, request.options, request.seed, header)
    noisy = controls.get("noisy")
    graph = controls.get("graph")
    optimizer = build_optimizer(
        algorithm, request.options, domain, seed, noisy, graph, request.goals
    )
    workers = Workers(
        Objective(request.f, bool(request.vectorized), domain.coding, request.goals),
        stack,
        request.n_jobs,
        controls.get("timeout"),
        tolerant=controls.get("on_error") == "infeasible",
        ahead=journal is None,
    )
    sign = 1.0 if request.goal == "maximize" else -1.0
    if request.goals:
        sign = float(request.goals.signs[0])
    tracker = Tracker(request.limits, sign, status, domain.show)
    unsure = noisy is None and optimizer._may_be_noisy and not optimizer.noisy
    check = NoiseCheck() if unsure and not is_table(request.n) else None
    return Loop(optimizer, domain, tracker, workers, journal, controls.get("batch_size"), check)


def _earlier_work(
    loop: Loop, request: Request, given: list[Record], stack: ExitStack
) -> list[Record]:
    """Check the checkpoint and the one to start from, and return all values known beforehand.

    Nothing is written until both have passed.
    """
    journal, controls, domain = loop.journal, request.controls, loop.domain
    source = request.checkpoint or controls.get("start")
    if source is None:
        return given
    objects = domain.objects()  # f may call them, so they are part of it
    f = (request.f, objects) if objects else request.f
    identity = Identity(f, controls.get("objective_id"), source)
    if identity.fingerprint:
        stack.callback(identity.fingerprint.excuse_changes)
    noisy = None if loop.check else bool(controls.get("noisy") or loop.optimizer.noisy)
    if journal:
        journal.contents.require_variables(domain.describe())
        journal.contents.require(header := _describe_run(request, loop.optimizer.seed))
        if request.goals:  # the limits may change, as constraints may
            journal.contents.require_outcomes(request.goals)
            header |= request.goals.describe()
        if not (vouched := identity.matches(journal.contents.header)):
            identity.refuse_changes(journal.contents, resuming=True)
            recheck(journal.contents, domain, loop.workers, noisy)
        if not (vouched and identity.fingerprint):  # or else its logs would join the files
            header |= identity.fields
    if path := controls.get("start"):
        start = start_contents(path, domain, request.goals)
        records = start.in_order()
        if not (identity.matches(start.header) or (journal and journal.holds(records))):
            identity.refuse_changes(start, resuming=False)
            recheck(start, domain, loop.workers, noisy)
        given = given + records
    if journal is None:
        return given
    journal.claim(header)
    return journal.merge_earlier(given)


def _describe_run(request: Request, seed: Any) -> dict[str, Any]:
    """Return what a run must share with a checkpoint to resume it, besides the objective."""
    algorithm, variables = request.algorithm, request.domain.describe()
    return {
        "n": request.domain.n,
        **({"variables": variables} if variables else {}),
        "goal": request.goal,
        "algorithm": algorithm if isinstance(algorithm, str) else type(algorithm).__name__,
        "seed": int(seed) if isinstance(seed, Integral) else None,
    }


def _result(loop: Loop, request: Request) -> Result:
    tracker, domain = loop.tracker, loop.domain
    if tracker.limits.target is None:
        success = tracker.reason not in ("interrupted", "error")
    else:
        success = tracker.best >= tracker.goal
    message = " ".join([tracker.message(), *doubts_about(loop)])
    if loop.optimizer.noisy and loop.optimizer._may_be_noisy:
        message += " The objective proved noisy, so the best value is a mean of repeats."
    if tracker.x is None and loop.last_failure and not loop.trials.readings:
        message += f" No point was feasible; the last failure: {loop.last_failure[1].cause}"
    shown = tracker.status is not None
    result = Result(
        x=None if tracker.x is None else domain.show(tracker.x),
        fun=tracker.sign * tracker.best + 0.0,
        nfev=loop.nfev,
        success=success and tracker.x is not None,
        message=message,
        reason=str(tracker.reason),
        failures=loop.failures,
        seconds=time.monotonic() - tracker.started,
        seed=loop.optimizer.seed,
        history=tracker.history(loop.nfev),
        _optimizer=loop.optimizer,
        _find=partial(_findings, loop.optimizer, domain, tracker.sign, tracker.reason, shown),
        _tried=Evaluations(
            loop.trials,
            slice(loop.first, len(loop.trials)),
            tracker.sign,
            domain.coding,
            loop.goals,
            loop.optimizer.noisy,
        ),
    )
    if result._optimizer is request.algorithm:  # its owner may go on with it at any time
        _ = result.optimizer
    return result


def _findings(
    optimizer: Optimizer, domain: Domain, sign: float, reason: str | None, shown: bool
) -> Learned:
    """Return the optimiser's findings in the objective's own names and sign."""
    try:
        with _status(shown) as status:
            if status:
                status.doing("Weighing the effects and interactions")
            graph, terms, r2, effects = (getattr(optimizer, name) for name in Learned._fields)
    except Exception:
        if reason != "interrupted":
            raise
        return Learned()  # Ctrl-C caught the model half built
    if graph is not None:
        graph = (domain.coding or BitCoding(domain.variables)).graph(graph)
        for *_, attributes in graph.edges(data=True):
            if "weight" in attributes:
                attributes["weight"] *= sign
    if terms is not None:
        terms = domain.variables.expand_terms(terms, sign)
    if effects is not None:
        effects = domain.variables.expand_effects(sign * effects + 0.0)
    return Learned(graph, terms, r2, effects)
