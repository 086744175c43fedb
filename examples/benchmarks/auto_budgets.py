"""The best value within a budget, for `auto` and its peers.

python examples/benchmarks/auto_budgets.py small       # regret on problems that it was not tuned on
python examples/benchmarks/auto_budgets.py penalties   # flat penalties and NaN
python examples/benchmarks/auto_budgets.py noisy       # 250 noisy evaluations
python examples/benchmarks/auto_budgets.py time        # its own time, and its longest pause
python examples/benchmarks/auto_budgets.py instances   # the max-cut and QUBO files

With --reference, `small` takes the problems of budgets/problems.py in the reference data.
"""

import argparse
import csv
import runpy
import time
import warnings
from functools import partial

import numpy as np
from _common import reference_folder

import eda
from eda.problems import make_problem

UNSEEN = "facility:50", "set-cover:60", "max-cover:60", "regression:40", "sensors:50", "pest:45"
PEERS = "gomea", "hill-climbing", "annealing", "one-plus-one"
BLIND = "auto, told no budget"


def seeds(arguments):
    return range(arguments.seed, arguments.seed + arguments.runs)


def disguised(name, seed):
    return make_problem(f"{name},shuffle,complement,seed={seed}")


def sources(arguments):
    """Return, by name, what makes a function to maximise and its number of bits from a seed."""
    if not arguments.reference:
        return {
            name: lambda seed, name=name: (f := disguised(name, seed), f.n)
            for name in arguments.problems
        }
    module = runpy.run_path(str(reference_folder() / "budgets" / "problems.py"))

    def make(name, seed):
        cost = module["make"](name, seed)
        return lambda x: -cost(x), cost.n

    return {name: partial(make, name) for name in module["PROBLEMS"]}


def row(label, numbers, digits=3):
    print(f"| {label} | {' | '.join(f'{number:.{digits}f}' for number in numbers)} |", flush=True)


def small(arguments):
    """Print the mean regret: 0 at the best value of any run, 1 at the best of 50 random points."""
    budgets = np.array(arguments.budgets)

    def values(f, n, label, seed):
        def run(budget):
            return eda.maximize(f, n, label, budget=int(budget), seed=seed, progress=False)

        if label == BLIND:
            optimizer, found = eda.Auto(n, seed=seed), []
            while len(found) < budgets.max():
                X = optimizer.ask()
                optimizer.tell(X, batch := [f(x) for x in X])
                found += batch
            return np.maximum.accumulate(found)[budgets - 1]
        if label in ("auto", "annealing"):  # these plan by their budget
            return [run(budget).fun for budget in budgets]
        return run(budgets.max()).history[budgets - 1]

    labels, regrets = [*PEERS, "auto", *[BLIND] * arguments.blind], []
    for name, make in sources(arguments).items():
        found, random = [], []
        for seed in seeds(arguments):
            f, n = make(seed)
            found.append([values(f, n, label, seed) for label in labels])
            random.append(max(map(f, np.random.default_rng([seed, 1]).integers(2, size=(50, n)))))
        best = np.max(found, axis=(1, 2)).mean()
        regrets.append(regret := (best - np.mean(found, axis=0)) / (best - np.mean(random)))
        peers, ours = regret[: len(PEERS)], regret[len(PEERS)]
        row(f"{name}: auto, then the best peer", [*ours, *peers.min(axis=0)])
    for label, means in zip(labels, np.mean(regrets, axis=0), strict=True):
        row(label, means)


def penalised(seed):
    """Return, for each case, f as a percentage of its optimum, its bits, and where to start."""
    pack, worth = make_problem(f"knapsack:40,seed={seed}"), np.random.default_rng(seed).random(60)
    eight, ten = (100 * worth / np.sort(worth)[-k:].sum() for k in (8, 10))

    def knapsack(x):
        return 100 * pack(x) / pack.optimum * (pack.weights @ x <= pack.capacity)

    return {
        "knapsack, 0 if overweight": (knapsack, 40, None),
        "at most 8 of 60, else -1": (lambda x: eight @ x if x.sum() <= 8 else -1, 60, None),
        "at most 8 of 60, else NaN": (lambda x: eight @ x if x.sum() <= 8 else np.nan, 60, None),
        "exactly 10 of 60, else NaN": (
            lambda x: ten @ x if x.sum() == 10 else np.nan,
            60,
            [np.arange(60) < 10],
        ),
    }


def penalties(arguments):
    """Print the percentage of the optimum after 250 and 3,000 evaluations, and that of NaN."""
    warnings.simplefilter("ignore")
    for case in penalised(0):
        for algorithm in ("auto", "pbil"):
            runs = []
            for seed in seeds(arguments):
                f, n, start = penalised(seed)[case]
                settings = {"x0": start, "on_error": "infeasible", "progress": False}
                result = eda.maximize(f, n, algorithm, budget=3000, seed=seed, **settings)
                runs.append([*result.history[[249, -1]], 100 * result.failures / result.nfev])
            row(f"{case} | {algorithm}", np.mean(runs, axis=0), 1)


def noisy(arguments):
    """Print the true value of the result, in standard deviations above a random point's."""
    for name in ("onemax:50", "spin-glass:36", "facility:50", "set-cover:60"):
        runs = []
        for seed in seeds(arguments):
            f, rng = disguised(name, seed), np.random.default_rng([seed, 1])
            uniform = f(rng.integers(2, size=(500, f.n)))

            def blurred(x, f=f, rng=rng, uniform=uniform):
                return f(x) + rng.normal(scale=uniform.std() / 4)

            results = (
                eda.maximize(blurred, f.n, budget=250, seed=seed, progress=False, **settings)
                for settings in ({"algorithm": "gomea"}, {"noisy": True})
            )
            runs.append([(f(result.x) - uniform.mean()) / uniform.std() for result in results])
        row(f"{name}: gomea, auto", np.mean(runs, axis=0), 2)


def own_time(arguments):
    """Print the CPU milliseconds for an evaluation, and the CPU seconds of the longest pause."""
    eda.maximize(np.sum, 10, budget=900, seed=0)  # load the kernels
    for n, budget in (100, 1000), (100, 20_000), (5000, 20_000):
        optimizer, pauses = eda.Auto(n, seed=arguments.seed), []
        optimizer.budget = budget if n < 5000 else None  # so that it fits a model there too
        while optimizer.nfev < budget:
            start = time.process_time()
            X = optimizer._dispatcher.ask(500).astype(int)  # at most 500, as in a run
            runs = np.abs(np.diff(X))  # a chain, and a term that no sparse model fits
            optimizer.tell(X, runs.sum(axis=1) + np.sin(X @ np.arange(n) ** 2))
            pauses.append(time.process_time() - start)
        row(f"{n:,} | {budget:,}", [1000 * sum(pauses) / optimizer.nfev, max(pauses)], 2)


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
    parts = {part.__name__: part for part in (small, penalties, noisy, instances)}
    parts["time"] = own_time
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--budget", type=int, default=20_000, help="for each instance")
    parser.add_argument("--budgets", nargs="+", type=int, default=[50, 100, 250, 500, 1000])
    parser.add_argument("--problems", nargs="+", default=UNSEEN)
    parser.add_argument("--reference", action="store_true")
    parser.add_argument("--blind", action="store_true", help=f"add {BLIND}")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=100)
    arguments = parser.parse_args()
    parts[arguments.part](arguments)


if __name__ == "__main__":
    main()
