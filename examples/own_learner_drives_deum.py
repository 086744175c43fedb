"""Let DEUM learn its structure with your own learner: any object whose fit sets `adjacency_`."""

import numpy as np

import eda


class PartialCorrelation:
    """Join two bits if they are correlated once all the others are accounted for."""

    def __init__(self, z=3.0):
        self.z = z

    def fit(self, X):
        precision = np.linalg.inv(np.cov(X.T) + 1e-6 * np.eye(X.shape[1]))
        scale = np.sqrt(precision.diagonal())
        self.adjacency_ = abs(precision) / np.outer(scale, scale) > self.z / np.sqrt(len(X))
        return self


glass = eda.problems.SpinGlass(36, seed=1).shuffled(1)
optimizer = eda.DEUM(glass.n, structure=PartialCorrelation(), seed=0)
result = eda.maximize(glass, glass.n, optimizer, target=glass.optimum, budget=50_000)

found = sum(result.graph.has_edge(*bond) for bond in glass.graph.edges)
print(f"reached {result.fun:g} of {glass.optimum:g} in {result.nfev:,} evaluations")
print(f"{result.graph.number_of_edges()} edges, with {found} of the {len(glass.graph.edges)} bonds")
