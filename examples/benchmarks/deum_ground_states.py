"""DEUM-ℓ1 at the paper's populations: ten spin glasses of each size, three seeds each."""

import argparse
import time

import numpy as np
from _common import reference_folder

import eda

POPULATIONS = {64: 19_960, 100: 33_150}


def solve(problem, seed, fitness):
    """Return whether a run found the ground state, its evaluations, and its CPU seconds."""
    options = {"population": POPULATIONS[problem.n], "selected": 0.1, "fitness": fitness}
    start = time.process_time()
    result = eda.maximize(
        problem,
        problem.n,
        "deum-l1",
        options,
        budget=5 * options["population"],
        target=problem.optimum,
        seed=seed,
        vectorized=True,
    )
    return result.fun >= problem.optimum, result.nfev, time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fitness", choices=["auto", "log", "linear"], default="auto")
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    folder = reference_folder() / "instances" / "spin"
    for n, population in POPULATIONS.items():
        files = sorted(folder.glob(f"IsingSpinGlass_pm_{n}_*.txt"))
        runs = [
            solve(eda.problems.read_problem(file), arguments.first_seed + k, arguments.fitness)
            for index, file in enumerate(files)
            for k in range(3 * index, 3 * index + 3)
        ]
        solved, evaluations, seconds = np.transpose(runs)
        print(
            f"n = {n}: {solved.sum():.0f} of {len(runs)} solved; evaluations beyond the population "
            f"of {population:,}: median {np.median(evaluations) - population:,.0f}, most "
            f"{evaluations.max() - population:,.0f}; median {np.median(seconds):.2f} s a run"
        )


if __name__ == "__main__":
    main()
