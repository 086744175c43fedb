"""Evaluations to the optimum on the standard problems, shuffled and randomly complemented.

    python examples/benchmarks/auto_targets.py auto
    python examples/benchmarks/auto_targets.py gomea --rows trap-100 uf50

"Own time" is the CPU time of the slowest run, the objective's included.
"""

import argparse
import resource
import time

import numpy as np
from _common import reference_folder

import eda
from eda.problems import NKLandscape, OneMax, Trap, read_problem


def shared(name):
    return read_problem(reference_folder() / "instances" / name)


ROWS = {  # the number of instances, and the maker of the k-th for a seed
    "glass-100": (10, lambda k, _: shared(f"spin/IsingSpinGlass_pm_100_{k}.txt")),
    "glass-400": (10, lambda k, _: shared(f"spin/IsingSpinGlass_pm_400_{k}.txt")),
    "trap-100": (10, lambda *_: Trap(100, 5)),
    "nk-100": (10, lambda _, seed: NKLandscape(100, 4, seed)),
    "uf50": (5, lambda k, _: shared(f"sat/uf50-0{k + 1}.cnf")),
    "uf100": (5, lambda k, _: shared(f"sat/uf100-0{k + 1}.cnf")),
    "onemax-100": (10, lambda *_: OneMax(100)),
}


def solve(problem, algorithm, seed):
    """Return the evaluations (infinite for a failure) and the CPU seconds of one run."""
    problem = problem.shuffled(seed, complement=True)
    settings = {"target": problem.target, "budget": 400_000, "seed": seed, "progress": False}
    start = time.process_time()
    result = eda.maximize(problem, problem.n, algorithm, **settings)
    return result.nfev if result.reason == "target" else np.inf, time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("algorithm")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--seed", type=int, default=100, help="of the first run of each row")
    parser.add_argument("--runs", type=int, default=10, help="at most, in each row")
    arguments = parser.parse_args()
    eda.maximize(Trap(20), 20, arguments.algorithm, budget=500, seed=0)  # load the kernels
    print("| problem | solved | median | most | own time, s |\n|---|---|---|---|---|")
    for row in arguments.rows:
        count, make = min(ROWS[row][0], arguments.runs), ROWS[row][1]
        seeds = enumerate(range(arguments.seed, arguments.seed + count))
        runs = [solve(make(k, seed), arguments.algorithm, seed) for k, seed in seeds]
        evaluations, seconds = np.array(runs).T
        print(
            f"| {row} | {np.isfinite(evaluations).sum()}/{count} | {np.median(evaluations):,.0f} "
            f"| {evaluations.max():,.0f} | {seconds.max():.1f} |",
            flush=True,
        )
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
