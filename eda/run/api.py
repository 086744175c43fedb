"""`maximize`, `minimize` and `optimize`."""

import os
from collections.abc import Callable, Mapping
from typing import Any, Unpack

from eda.algorithms.base import Optimizer
from eda.models.goals import Goals, Limits
from eda.run.result import Result
from eda.run.session import Controls, Request, solve
from eda.space.declare import Declared


def maximize(
    f: Callable[[Any], Any],
    n: Declared,
    algorithm: str | Optimizer = "auto",
    options: Mapping[str, Any] | None = None,
    budget: int | None = None,
    target: float | None = None,
    seed: Any = None,
    vectorized: bool = False,
    n_jobs: int | None = 1,
    checkpoint: str | os.PathLike[str] | None = None,
    **controls: Unpack[Controls],
) -> Result:
    """Search for the `n` bits that make `f` greatest. Ctrl-C returns the best so far.

    Parameters
    ----------
    f : gets a fresh int64 array of 0/1 and returns a number. If `vectorized`, it gets a 2-D array
        and returns a number for each row.
    n : the number of bits, or named variables, as in ``{"metal": ["steel", "tin"], "layers":
        range(1, 9), "heat": eda.Real(20, 80)}``, or a DataFrame whose rows are the only candidates.
        A point is then a dict, and a batch a list.
    algorithm, options : a name and its constructor's arguments, or an `Optimizer` instance.
    budget : the most points that `f` is given.
    target : stop once a value is at least this good.
    seed : the same seed gives the same run.
    n_jobs : the number of joblib workers that evaluate `f`. It does not change the result.
    checkpoint : a file that records each evaluation. The same call resumes from it.

    Other Parameters
    ----------------
    time_limit : start no evaluation after this many seconds.
    stall : stop after this many evaluations in a row without a better value.
    callback : called after each evaluation with an object that has `x`, `fun` and `nfev`, as a
        result does. A true answer stops the run.
    stop_on_convergence : whether the algorithm's own stopping rule counts. By default it does
        only without `budget`, `target`, `time_limit` and `stall`.
    x0, y0 : points to start from, and their values. Without `y0` they are evaluated first.
    start : the checkpoint of another run on the same `f`, whose evaluations are taken as given.
    fixed : bits to hold, as ``{position: 0 or 1}``, or variables, as ``{name: value}``.
    constraints : one or a list of scipy's `LinearConstraint` and of functions that return True for
        a feasible point. `f` never gets a point that breaks one.
    graph : a belief about which variables interact, which the values may overrule: a networkx
        graph, a fitted learner, a model, a result, pairs, or the path of edges.csv, model.json or
        result.json. Its nodes are the variables' names or positions.
    on_error : what NaN, infinity, an exception or a time-out leads to. "stop", the default,
        raises `EvaluationError`; "infeasible" ranks the point below all others and goes on.
    timeout : the seconds after which a call of `f` is killed. `f` then runs in another process.
    noisy : whether `f` may give another value for the same point. By default "auto" finds out by
        up to two repeats; with False it evaluates no point twice.
    batch_size : the number of points that a vectorised `f` is given at once, at most.
    objective_id : a name for `f` in the checkpoint, in place of digests of all it refers to.
    progress : whether a terminal shows a progress line; it does by default.
    """
    arguments = f, n, algorithm, options, budget, target, seed, vectorized, n_jobs, checkpoint
    return solve(Request("maximize", *arguments, controls))


def minimize(
    f: Callable[[Any], Any],
    n: Declared,
    algorithm: str | Optimizer = "auto",
    options: Mapping[str, Any] | None = None,
    budget: int | None = None,
    target: float | None = None,
    seed: Any = None,
    vectorized: bool = False,
    n_jobs: int | None = 1,
    checkpoint: str | os.PathLike[str] | None = None,
    **controls: Unpack[Controls],
) -> Result:
    """Search for the `n` bits that make `f` least; see `maximize`."""
    arguments = f, n, algorithm, options, budget, target, seed, vectorized, n_jobs, checkpoint
    return solve(Request("minimize", *arguments, controls))


def optimize(
    f: Callable[[Any], Any],
    space: Declared,
    goals: Mapping[str, str],
    limits: Limits | None = None,
    *,
    algorithm: str | Optimizer = "auto",
    options: Mapping[str, Any] | None = None,
    budget: int | None = None,
    target: float | None = None,
    seed: Any = None,
    vectorized: bool = False,
    n_jobs: int | None = 1,
    checkpoint: str | os.PathLike[str] | None = None,
    **controls: Unpack[Controls],
) -> Result:
    """Search for the best trade-offs among the named outcomes of `f`: the result's `front`.

    Parameters
    ----------
    f : returns a dict of outcomes; if `vectorized`, a dict of columns, a DataFrame or a list of
        dicts. Outcomes that are neither goals nor limited are kept in `evaluations`.
    space : as `n` of `maximize`, whose other arguments all apply. `y0` holds outcomes, and
        `target` needs a single goal.
    goals : "min" or "max" for each outcome to optimise, as in ``{"cost": "min", "life": "max"}``.
    limits : the least and the most that outcomes may be, as in ``{"weight": (None, 12)}``.
    """
    arguments = f, space, algorithm, options, budget, target, seed, vectorized, n_jobs, checkpoint
    return solve(Request("optimize", *arguments, controls, Goals(goals, limits)))
