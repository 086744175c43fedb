"""The Bayesian optimisation algorithm, which the DEUM-ℓ1 paper calls sBOA.

Pelikan, Goldberg and Cantú-Paz (1999), "BOA: the Bayesian optimization algorithm".
"""

from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral
from typing import Any

import networkx as nx
import numpy as np

from eda.algorithms.factorised import Factorised
from eda.models.bayesian_network import Parents
from eda.models.counting import MOST_PARENTS, SCORES
from eda.models.network_search import Rules, best_branching, hill_climb
from eda.space.levels import Space
from eda.types import Bits
from mnlearn.common.checks import choice, installed, whole_number
from mnlearn.common.types import Mask

SEARCHES = ("greedy", "hill-climb", "branching")
ENGINES = ("pgmpy", "native")


class BOA(Factorised):
    """Learn a Bayesian network of the selected points, and sample it to replace the worst.

    Parameters
    ----------
    n : the number of bits.
    population : by default 40 + 30 n ln n.
    selected, selection, elitism : as in every generational algorithm.
    max_parents : the most parents of a bit; by default 5, and 1 for a branching.
    score : "bic" (also called "mdl"), "k2", "bdeu" or "aic".
    search : "greedy" adds edges; "hill-climb" also removes and reverses them; "branching" finds
        the very best network with one parent a bit.
    prior_edges : (parent, child) pairs, or a networkx graph, that every network must hold. They
        join positions or the variables' names. An undirected edge points to its later end.
    engine : "pgmpy" or "native", which climbs in the same way and is quicker. Branchings come
        from networkx under both.
    seed : anything that `numpy.random.default_rng` takes.
    """

    max_n = 2_000  # pgmpy's search keeps Python objects for all pairs

    def __init__(
        self,
        n: int,
        *,
        population: int | None = None,
        selected: float = 0.5,
        selection: str = "truncation",
        elitism: float = 0.5,
        max_parents: int | None = None,
        score: str = "bic",
        search: str = "greedy",
        prior_edges: Iterable[tuple[int, int] | tuple[str, str]] | nx.Graph = (),
        engine: str = "pgmpy",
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
        self._search = choice("search", search, SEARCHES)
        self._engine = choice("engine", engine, ENGINES)
        if engine == "pgmpy" and search != "branching":
            installed("pgmpy", "BOA's default engine", 'use engine="native"')
        limit = _parent_limit(max_parents, search)
        required = _prior(prior_edges, self.space, limit)
        self._rules = Rules(choice("score", score, SCORES), limit, required, required)

    def _default_population(self) -> float:
        return 40 + 30 * self.n * np.log(self.n)

    def _candidates(self, X: Bits) -> Mask:
        """Return the edges that the search may add: all that join two bits which still vary."""
        varies = X.min(axis=0) < X.max(axis=0)
        return np.outer(varies, varies)

    def _parents(self, X: Bits) -> Parents:
        rules = replace(self._rules, allowed=self._candidates(X) | self._rules.required)
        if self._search == "branching":
            return best_branching(X, rules)
        if self._engine == "native" or len(X) == 1:  # pgmpy refuses a single row
            return hill_climb(X, rules, additions_only=self._search == "greedy")
        from eda.algorithms.boa.pgmpy_search import pgmpy_climb

        return pgmpy_climb(X, rules, additions_only=self._search == "greedy")


def _parent_limit(max_parents: int | None, search: str) -> int:
    if max_parents is None:
        return 1 if search == "branching" else 5
    limit = whole_number("max_parents", max_parents, least=0)
    if search == "branching" and limit != 1:
        raise ValueError(f"search='branching' needs max_parents=1, not {limit}")
    if limit > MOST_PARENTS:
        raise ValueError(f"max_parents must be at most {MOST_PARENTS}, not {limit}")
    return limit


def _prior(edges: Any, space: Space, max_parents: int) -> Mask:
    try:
        graph = edges if isinstance(edges, nx.Graph) else nx.DiGraph([(j, i) for j, i in edges])
    except (TypeError, ValueError, nx.NetworkXError):
        raise ValueError("prior_edges must be (parent, child) pairs or a graph") from None
    n, undirected = space.n, not graph.is_directed()
    mask = np.zeros((n, n), dtype=bool)
    for pair in space.over_bits(graph).edges():
        if not all(isinstance(end, Integral) and 0 <= int(end) < n for end in pair):
            raise ValueError(f"a prior edge must join positions from 0 to {n - 1}, unlike {pair}")
        mask[tuple(sorted(pair)) if undirected else pair] = True
    if not nx.is_directed_acyclic_graph(nx.DiGraph(mask)):
        raise ValueError("prior_edges must not form a cycle")
    if (crowded := np.flatnonzero(mask.sum(axis=0) > max_parents)).size:
        raise ValueError(f"prior_edges give bit {crowded[0]} more than max_parents={max_parents}")
    return mask
