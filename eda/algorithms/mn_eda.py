"""The Markov network estimation-of-distribution algorithm.

Santana (2005), "Estimation of distribution algorithms with Kikuchi approximations".

Dependent pairs are joined, the strongest first, unless one neighbour explains them. The model is
k(x) = Π p(x_R)^c_R over the maximal cliques and their intersections R, which is exact on a chordal
graph. A new point is drawn from a Bayesian network on the same edges, and then takes Gibbs sweeps
on k. The tests and this start are our own choices.
"""

from typing import Any

import networkx as nx
import numpy as np
from scipy.special import chdtri

from eda.algorithms.bmda import chi_square
from eda.algorithms.generational import Generational
from eda.models.counting import MOST_PARENTS, configurations
from eda.models.kikuchi import Kikuchi
from eda.models.pairwise import MOST_PAIRED_BITS
from eda.types import Bits, Values
from mnlearn.common.checks import real_number, whole_number


class MNEDA(Generational):
    """Test the selected points for a graph, and draw from its Kikuchi approximation by Gibbs.

    Parameters
    ----------
    n : the number of bits.
    population : by default 40 + 20 n.
    selected, selection, elitism, seed : as in every generational algorithm.
    threshold : the χ² from which two bits count as dependent. The default is at the level
        1 / (n + 1), so that a bit has less than one false neighbour on average.
    max_degree : the most neighbours of a bit, which bounds the cliques and their tables.
    sweeps : of the Gibbs sampler for each new point.

    Examples
    --------
    >>> import eda
    >>> chain = eda.problems.AlternatedBits(20).shuffled(seed=1)
    >>> eda.maximize(chain, 20, eda.MNEDA(20, seed=0), target=chain.optimum).fun
    19.0
    """

    max_n = MOST_PAIRED_BITS

    def __init__(
        self,
        n: int,
        *,
        population: int | None = None,
        selected: float = 0.3,
        selection: str = "truncation",
        elitism: float = 0.1,
        threshold: float | None = None,
        max_degree: int = 6,
        sweeps: int = 2,
        seed: Any = None,
    ) -> None:
        super().__init__(
            n,
            population=population,
            selected=selected,
            selection=selection,
            elitism=elitism,
            seed=seed,
        )
        if threshold is None:
            threshold = float(chdtri(1, 1 / (self.n + 1)))
        self._threshold = real_number("threshold", threshold, positive=True)
        self._max_degree = whole_number("max_degree", max_degree, least=0)
        if self._max_degree > MOST_PARENTS:
            raise ValueError(f"max_degree must be at most {MOST_PARENTS}, not {max_degree}")
        self._sweeps = whole_number("sweeps", sweeps)
        self._model: Kikuchi | None = None

    @property
    def graph(self) -> nx.Graph | None:
        """The latest independence graph."""
        return None if self._model is None else self._model.graph.copy()

    def _default_population(self) -> float:
        return 40 + 20 * self.n

    def _fit(self, X: Bits, values: Values) -> None:
        self._model = Kikuchi(X, independence_graph(X, self._threshold, self._max_degree))

    def _sample(self, count: int) -> Bits:
        assert self._model is not None
        return self._model.sample(count, self._sweeps, self.rng)


def independence_graph(X: Bits, threshold: float, max_degree: int) -> nx.Graph:
    """Join dependent bits, the strongest first, unless a neighbour of either explains the pair."""
    strength = np.triu(chi_square(X), 1)
    pairs = np.argwhere(strength >= threshold)
    graph, columns = nx.empty_graph(X.shape[1]), np.asfortranarray(X)
    degrees = [0] * len(graph)
    for i, j in pairs[np.argsort(-strength[tuple(pairs.T)], kind="stable")].tolist():
        if max(degrees[i], degrees[j]) < max_degree and all(
            _conditional_chi_square(columns, i, j, k) >= threshold for k in {*graph[i], *graph[j]}
        ):
            graph.add_edge(i, j)
            degrees[i], degrees[j] = degrees[i] + 1, degrees[j] + 1
    return graph


def _conditional_chi_square(X: Bits, i: int, j: int, given: int) -> float:
    """Return the Cochran–Mantel–Haenszel statistic, a χ² of one degree of freedom."""
    excess = variance = 0.0
    counts = np.bincount(configurations(X, (given, i, j)), minlength=8)
    for a, b, c, d in counts.reshape(2, 4).tolist():
        if (m := a + b + c + d) > 1:
            excess += (a * d - b * c) / m
            variance += (a + b) * (c + d) * (a + c) * (b + d) / (m * m * (m - 1))
    return excess**2 / variance if variance else 0.0
