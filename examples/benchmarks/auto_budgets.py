"""The best value within a budget, for `auto`, `gomea` and random search.

python examples/benchmarks/auto_budgets.py small       # 50, 200 and 1,000 evaluations
python examples/benchmarks/auto_budgets.py instances   # the max-cut and QUBO files
"""

import argparse
import csv

import numpy as np
from _common import reference_folder

import eda
from eda.problems import NKLandscape, SpinGlass, Trap, make_problem

BUDGETS = np.array([50, 200, 1000])


def small(arguments):
    """Print the mean best value of five runs at each budget."""
    print("| problem | budget | random | gomea | auto |")
    for problem in (SpinGlass(100), Trap(100), NKLandscape(100)):
        histories = []
        for seed in range(arguments.seed, arguments.seed + 5):
            f = problem.shuffled(seed, complement=True)
            points = np.random.default_rng([seed, 1]).integers(2, size=(BUDGETS[-1], f.n))
            runs = [
                eda.maximize(f, f.n, name, budget=BUDGETS[-1], seed=seed).history
                for name in ("gomea", "auto")
            ]
            histories.append([np.maximum.accumulate(f(points)), *runs])
        for budget, means in zip(BUDGETS, np.mean(histories, axis=0).T[BUDGETS - 1], strict=True):
            print(
                f"| {problem.name} | {budget:,} | " + " | ".join(f"{v:.1f}" for v in means) + " |"
            )


def instances(arguments):
    """Print the evaluations to the best known value, or in brackets the best value found."""
    folder = reference_folder() / "instances"
    with open(folder / "optima.csv", newline="") as file:
        rows = [row for row in csv.reader(file) if row[0].startswith(("maxcut", "qubo"))]
    print("| instance | n | best known | gomea | auto |")
    for name, n, best in rows:
        f, cells = make_problem(str(folder / name)).shuffled(arguments.seed), []
        for algorithm in ("gomea", "auto"):
            result = eda.maximize(
                f, f.n, algorithm, None, arguments.budget, float(best), arguments.seed
            )
            cells.append(f"{result.nfev:,}" if result.reason == "target" else f"({result.fun:g})")
        print(f"| {name} | {n} | {float(best):g} | {' | '.join(cells)} |", flush=True)


def main():
    parts = {"small": small, "instances": instances}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--budget", type=int, default=20_000, help="for each instance")
    parser.add_argument("--seed", type=int, default=100)
    arguments = parser.parse_args()
    parts[arguments.part](arguments)


if __name__ == "__main__":
    main()
