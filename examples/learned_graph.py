"""Give the optimiser a graph that mnlearn learned from past solutions, or an earlier run found.

The objective is a spin glass on a hidden grid of 64 bits. Earlier work on it left decent solutions
without their values. A related objective has the same grid with other couplings.
"""

import numpy as np

import eda
import mnlearn
from eda.problems import SpinGlass

N = 64
problem, related = (SpinGlass(N, seed=seed).shuffled(0) for seed in (1, 2))


def decent_solutions(count, rng):
    """Stand in for the archive of earlier work: random points, each improved by random flips."""
    X = rng.integers(2, size=(count, N))
    for _ in range(2 * N):
        flipped = X ^ np.eye(N, dtype=int)[rng.integers(N, size=count)]
        X = np.where((problem(flipped) > problem(X))[:, None], flipped, X)
    return X


graphs = {
    "none": None,
    "learned from 300 past solutions": mnlearn.BayesianIsing().fit(
        decent_solutions(300, np.random.default_rng(0))
    ),
    "carried over from a related run": eda.maximize(related, N, seed=0).graph,
}
for name, graph in graphs.items():
    runs = [eda.maximize(problem, N, graph=graph, target=problem.optimum, seed=s) for s in range(3)]
    print(f"graph {name}: the optimum after {sorted(run.nfev for run in runs)} evaluations")
