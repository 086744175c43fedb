"""What a given graph saves, and how much of `result.graph` is true.

python examples/benchmarks/auto_graph.py prior
python examples/benchmarks/auto_graph.py evidence --problems nk:30 --budgets 250 500
"""

import argparse

import networkx as nx
import numpy as np
from _common import reference_folder

import eda
from eda.problems import make_problem, read_problem

PROBLEMS = "spin-glass:36", "spin-glass:100", "nk:30", "trap:40", "max-sat:40"


def spoilt(graph, share, rng):
    """Return the graph's edges, with a share of them replaced by false ones."""
    true, false = list(graph.edges), list(nx.non_edges(graph))
    count = round(share * len(true))
    return [*rng.permutation(true)[count:], *rng.permutation(false)[:count]]


def prior(seeds):
    print("| wrong edges | median evaluations | most |\n|---|---|---|")
    for share in None, 0, 0.2, 1:
        spent = []
        for k, seed in enumerate(seeds):
            path = reference_folder() / f"instances/spin/IsingSpinGlass_pm_100_{k % 10}.txt"
            glass = read_problem(path).shuffled(seed, complement=True)
            rng = np.random.default_rng(seed)
            graph = None if share is None else spoilt(glass.graph, share, rng)
            spent.append(eda.maximize(glass, 100, target=glass.target, graph=graph, seed=seed).nfev)
        label = "no graph" if share is None else f"{share:.0%}"
        print(f"| {label} | {np.median(spent):,.0f} | {max(spent):,} |", flush=True)


def evidence(names, budgets, seeds):
    print("| problem | edges |", *(f"{budget:,} |" for budget in budgets))
    for name in names:
        problems = {seed: make_problem(f"{name},shuffle,seed={seed}") for seed in seeds}
        cells = [f"{sum(len(problem.graph.edges) for problem in problems.values()):,}"]
        for budget in budgets:
            true = []
            for seed, problem in problems.items():
                graph = eda.maximize(problem, problem.n, budget=budget, seed=seed).graph
                true += [problem.graph.has_edge(*edge) for edge in (graph.edges if graph else ())]
            cells.append(f"{sum(true):,} of {len(true):,}")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("prior", "evidence"))
    parser.add_argument("--problems", nargs="+", default=PROBLEMS)
    parser.add_argument("--budgets", nargs="+", type=int, default=[250, 500, 1000, 2000])
    parser.add_argument("--runs", type=int, default=10)
    arguments = parser.parse_args()
    seeds = range(100, 100 + arguments.runs)
    if arguments.part == "prior":
        prior(seeds)
    else:
        evidence(arguments.problems, arguments.budgets, seeds)


if __name__ == "__main__":
    main()
