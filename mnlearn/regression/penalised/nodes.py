"""Run the regressions of all nodes, side by side or in turn."""

from copy import deepcopy
from dataclasses import dataclass
from functools import partial

import numpy as np
from joblib import parallel_config

from mnlearn.common.checks import job_count
from mnlearn.common.parallel import progress, run_all
from mnlearn.common.types import Floats, Indices, Mask
from mnlearn.regression.penalised.native import solve_native
from mnlearn.regression.penalised.problem import Fits, Nodewise, Solver
from mnlearn.regression.penalised.reference import interior_point, liblinear, solve_each
from mnlearn.regression.penalised.tuning import Tuning

SOLVERS: dict[str, Solver] = {
    "native": solve_native,
    "sklearn": partial(solve_each, liblinear),
    "cvxpy": partial(solve_each, interior_point),
}
_BLOCK_NODES, _BLOCK_CELLS = 256, 2**25  # at most; the residuals of a block then take 128 MB
_UNSHARED_CELLS = 2**17  # less work than this does not repay the workers' set-up


@dataclass(frozen=True)
class Regressions:
    """Row i of `coef` is node i's weight on each other node; the rest have one entry a node."""

    coef: Floats
    intercept: Floats
    alpha: Floats
    converged: Mask

    def record(self, fits: Fits) -> None:
        """Store the results of some nodes."""
        nodes = fits.nodes
        self.coef[nodes], self.alpha[nodes] = fits.coef, fits.alpha
        self.intercept[nodes], self.coef[nodes, nodes] = self.coef[nodes, nodes], 0.0
        self.converged[nodes] = fits.converged


# Earlier results, and which nodes to solve again.
Redo = tuple[Regressions, Mask] | None


def regress_together(
    problem: Nodewise,
    tuning: Tuning,
    solve: Solver = solve_native,
    n_jobs: int | None = None,
    redo: Redo = None,
) -> Regressions:
    """Regress each node on the others, in blocks that the workers share."""
    n_jobs, (results, nodes) = job_count(n_jobs), _resume(problem, redo)
    native, regress = solve is solve_native, partial(_regress, problem, tuning, solve)
    blocks = np.array_split(nodes, _block_count(problem, len(nodes)) if native else len(nodes))
    if len(blocks) == 1:
        results.record(regress(nodes))
        return results
    with parallel_config(prefer="threads" if native else None):
        finished = run_all(regress, blocks, n_jobs, lambda block: f"the regression of {block[0]}")
        for _, fits in progress(finished, total=len(blocks), label="regressions"):
            results.record(fits)
    return results


def regress_in_turn(
    problem: Nodewise, tuning: Tuning, solve: Solver, redo: Redo = None
) -> Regressions:
    """Regress each node on the later ones, with its weights on earlier ones fixed at theirs."""
    results, nodes = _resume(problem, redo)
    for i in progress(range(nodes[0], problem.n), label="regressions"):
        fits = Fits.start(problem, np.array([i]))
        fits.coef[0, :i], fits.factor[0, :i] = results.coef[:i, i], np.inf
        results.record(tuning(problem, fits, solve))
    return results


def _resume(problem: Nodewise, redo: Redo) -> tuple[Regressions, Indices]:
    """Return the results to fill in, and the nodes that are still to do."""
    if redo is not None:
        return deepcopy(redo[0]), np.flatnonzero(redo[1])
    n = problem.n
    return Regressions(np.zeros((n, n)), np.zeros(n), np.zeros(n), np.ones(n, bool)), np.arange(n)


def _regress(problem: Nodewise, tuning: Tuning, solve: Solver, nodes: Indices) -> Fits:
    return tuning(problem, Fits.start(problem, nodes), solve)


def _block_count(problem: Nodewise, nodes: int) -> int:
    """Split by the data's shape alone, so that no rounding depends on the number of workers."""
    cells = nodes * len(problem.weights)
    if cells < _UNSHARED_CELLS and nodes <= _BLOCK_NODES:
        return 1
    needed = max(nodes / _BLOCK_NODES, cells / _BLOCK_CELLS)  # wide blocks multiply fastest
    return min(nodes, 2 * int(np.ceil(needed / 2)))  # an even number shares out better
