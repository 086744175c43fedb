"""`auto` where its model is wrong: ioh's PBO suite, a distorted glass and a noisy one.

    python examples/benchmarks/auto_misfit.py pbo [--functions 2 11]
    python examples/benchmarks/auto_misfit.py distorted
    python examples/benchmarks/auto_misfit.py noisy

Each PBO function is run on its plain instance, an inverted one and a permuted one. Where the
optimum is not known, the goal is the best value that `gomea` found.
"""

import argparse

import numpy as np
from _common import reference_folder

import eda
from eda.problems import PBO, read_problem


def glasses(first_seed):
    for k in range(10):
        problem = read_problem(reference_folder() / f"instances/spin/IsingSpinGlass_pm_100_{k}.txt")
        yield problem.shuffled(first_seed + k, complement=True), first_seed + k


def compare(f, goal, seed, budget):
    """Return the evaluations that `gomea` and `auto` need for the goal; infinite if too many."""
    counts = []
    for algorithm in ("gomea", "auto"):
        target = None if goal is None else goal - 1e-9 * abs(goal)
        result = eda.maximize(f, 100, algorithm, None, budget, target, seed, progress=False)
        goal = result.fun if goal is None else goal
        reached = np.flatnonzero(result.history >= goal - 1e-9 * abs(goal))
        counts.append(reached[0] + 1 if len(reached) else np.inf)
    return counts


def report(label, counts):
    cells = [
        f"{np.isfinite(runs).sum()}/{len(runs)} | {np.median(runs):,.0f}".replace("inf", "–")
        for runs in np.transpose(counts)
    ]
    late = sum(auto > 2 * gomea + 1000 for gomea, auto in counts)
    print(f"| {label} | {' | '.join(cells)} | {late} |", flush=True)


def pbo(arguments):
    for function in arguments.functions:
        problems = [PBO(100, function, instance) for instance in (1, 2, 51)]
        runs = enumerate(problems, start=arguments.seed)
        report(function, [compare(p, p.optimum, seed, arguments.budget) for seed, p in runs])


def distorted(arguments):
    counts = [
        compare(lambda x, p=p: np.exp(p(x) / 10), np.exp(p.optimum / 10), seed, arguments.budget)
        for p, seed in glasses(arguments.seed)
    ]
    report("exp(f / 10)", counts)


def noisy(arguments):
    print("| ground state | evaluations | error of the estimate |")
    for glass, seed in glasses(arguments.seed):
        noise = np.random.default_rng([seed, 1])

        def f(x, glass=glass, noise=noise):
            return glass(x) + noise.normal()

        settings = {"budget": 10_000, "stop_on_convergence": True, "progress": False}
        result = eda.maximize(f, 100, noisy=True, seed=seed, **settings)
        true = glass(result.x)
        print(f"| {true == glass.optimum} | {result.nfev:,} | {result.fun - true:+.2f} |")


def main():
    parts = {"pbo": pbo, "distorted": distorted, "noisy": noisy}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--functions", nargs="+", type=int, default=range(1, 26))
    parser.add_argument("--budget", type=int, default=25_000)
    parser.add_argument("--seed", type=int, default=100, help="of the first run of each row")
    arguments = parser.parse_args()
    if arguments.part != "noisy":
        print("| function | gomea solved | median | auto solved | median | runs over 2× + 1,000 |")
    parts[arguments.part](arguments)


if __name__ == "__main__":
    main()
