"""What a given graph saves, and how much of `result.graph` is true.

python examples/benchmarks/auto_graph.py prior
python examples/benchmarks/auto_graph.py evidence --problems nk:30 --budgets 250 500
"""

import argparse
from itertools import combinations

import networkx as nx
import numpy as np
from _common import reference_folder

import eda
from eda.problems import MaxCut, make_problem, read_problem

QUADRATIC = "spin-glass:36", "spin-glass:100", "max-cut:40", "max-sat:40"
PROBLEMS = *QUADRATIC, "max-sat:30,k=3", "nk:30", "trap:30", "trap:40", "table:30"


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


def posed(name, seed, noise):
    """Return f with `noise` times its spread added, and the graph that may be shown for it."""
    rng, (family, _, size) = np.random.default_rng(seed), name.partition(":")
    if family == "table":  # of random values
        graph = nx.empty_graph(int(size))
        return lambda x: np.random.default_rng([seed, *x]).normal(), graph
    if family == "max-cut":
        problem = MaxCut(nx.gnm_random_graph(int(size), 3 * int(size), seed=seed))
    else:
        problem = make_problem(f"{name},shuffle,complement,seed={seed}")
    noise *= problem(rng.integers(2, size=(500, problem.n))).std()
    return lambda x: problem(x) + noise * rng.normal(), problem.graph


def evidence(names, budgets, seeds, noise):
    """Print the true and all edges shown, and in brackets the terms whose pairs all are true."""
    print("| problem | edges |", *(f"{budget:,} |" for budget in budgets))
    for name in names:
        cells = [f"{sum(len(posed(name, seed, 0)[1].edges) for seed in seeds):,}"]
        for budget in budgets:
            edges, terms = [], []
            for seed in seeds:
                f, truth = posed(name, seed, noise)
                result = eda.maximize(f, len(truth), budget=budget, seed=seed, progress=False)
                edges += [truth.has_edge(*edge) for edge in getattr(result.graph, "edges", ())]
                sets = (combinations(term, 2) for term in result.terms or () if len(term) > 1)
                terms += [all(truth.has_edge(*pair) for pair in pairs) for pairs in sets]
            cells.append(f"{sum(edges):,}/{len(edges):,} ({sum(terms):,}/{len(terms):,})")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("prior", "evidence"))
    parser.add_argument("--problems", nargs="+", default=PROBLEMS)
    parser.add_argument("--budgets", nargs="+", type=int, default=[250, 500, 1000])
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--noise", type=float, default=0, help="as a share of the spread of f")
    arguments = parser.parse_args()
    seeds = range(100, 100 + arguments.runs)
    if arguments.part == "prior":
        prior(seeds)
    else:
        evidence(arguments.problems, arguments.budgets, seeds, arguments.noise)


if __name__ == "__main__":
    main()
