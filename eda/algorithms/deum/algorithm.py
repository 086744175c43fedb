"""DEUM: distribution estimation using Markov networks.

Malagò, Matteucci and Valentini (2011), "Introducing ℓ1-regularized logistic regression in Markov
networks based EDAs"; the framework is Shakya and McCall's (2007).
"""

from typing import Any

import networkx as nx
import numpy as np

import mnlearn
from eda.algorithms.deum.fitness_model import TRANSFORMS, FitnessModel
from eda.algorithms.deum.probes import LinkageProbes
from eda.algorithms.generational import Generational
from eda.algorithms.selection import Selection
from eda.space.levels import Space
from eda.types import Bits, Values
from mnlearn.common.checks import choice, real_number
from mnlearn.common.types import Mask
from mnlearn.learners.other_estimators import graph_adjacency, learn_adjacency

_LEAST_BATCH = 16  # samples come in small batches, since the first few usually hold the optimum
_LEAST_ROWS_PER_TERM = 1.2  # a margin over the one equation a term that full rank needs
_NEGLIGIBLE = 0.05  # a later edge below this share of the largest coefficient is taken for noise


class DEUM(Generational):
    """Fit a Markov network to the fitness of selected points, and sample it as it cools.

    One generation is usually enough. A later one adds its equations and edges to the earlier
    ones, since a population that has nearly converged says little on its own.

    The energy is scaled so that a typical bit feels a field of 1, so `cooling` does not depend on
    the units of f: T = 1 / (`cooling` · r) after r bit updates. Samples come in batches of 16 that
    grow slowly, so a run that reaches its target wastes few.

    Parameters
    ----------
    n : the number of bits.
    structure : a learner, of which a copy is fitted to each selection (its ``fit(X)`` sets
        `adjacency_` or `graph_`); a networkx graph, over the variables' names, over positions
        or, for plain bits, over any n nodes in order; or "probes", which tests every pair with
        four evaluations. The default is ``mnlearn.L1Neighborhood()``.
    population : by default 75 n ln n with a learner, as in the paper's spin glasses, and
        otherwise enough to select two points for each term of the model.
    selected : the fraction that is selected; by default 0.1 with a learner and 0.5 otherwise.
    selection : "truncation", "tournament" or "boltzmann".
    temperature : of Boltzmann selection, in the units of f; by default half the spread of f.
    fitness : "log" models ln f (Eq. 5; shifted where f is not positive), "linear" models f, and
        "auto" takes whichever of the two fits better.
    cooling : the sampler's rate c; by default the paper's 0.0005, and 0.05 / n above 100 bits.
    seed : anything that `numpy.random.default_rng` takes.
    """

    max_n = 2_000  # the normal equations, of several terms a bit, then take gigabytes
    _patience = 2  # a generation is costly, and the first usually suffices

    def __init__(
        self,
        n: int,
        structure: Any = None,
        *,
        population: int | None = None,
        selected: float | None = None,
        selection: str = "truncation",
        temperature: float | None = None,
        fitness: str = "auto",
        cooling: float | None = None,
        seed: Any = None,
    ) -> None:
        structure = mnlearn.L1Neighborhood() if structure is None else structure
        is_learner = hasattr(structure, "fit") and not isinstance(structure, type)
        self._learner = structure if is_learner else None
        self._probed = isinstance(structure, str) and structure == "probes"
        self._learns_repairs = not self._probed  # a probe is known by its bits
        super().__init__(n, population=population, elitism=0, seed=seed)
        self._given = structure if isinstance(structure, nx.Graph) else None
        if self._given is not None:
            self._wire(self._given, self.space)
        elif self._probed or self._learner is not None:
            self._adjacency = np.zeros((self.n, self.n), dtype=bool)
        else:
            raise ValueError(
                f"structure must be a learner, a networkx graph or 'probes', not {structure!r}"
            )
        if selected is None:
            selected = 0.5 if self._learner is None else 0.1
        if cooling is None:
            cooling = 0.05 / max(self.n, 100)
        self._select = Selection(selected, selection, temperature)
        self._transform = choice("fitness", fitness, TRANSFORMS)
        self._cooling = real_number("cooling", cooling, positive=True)
        self._model: FitnessModel | None = None

    def _wire(self, graph: nx.Graph, space: Space) -> None:
        self._adjacency = graph_adjacency(space.over_bits(graph, whole=True), range(self.n))

    def _set_space(self, space: Space) -> None:
        if self._given is not None:  # only now may its nodes turn out to be the variables' names
            self._wire(self._given, space)
        super()._set_space(space)

    @property
    def graph(self) -> nx.Graph:
        """The Markov network; once it is fitted linearly, `terms` holds its coefficients."""
        return nx.from_numpy_array(self._adjacency, edge_attr=None)

    @property
    def terms(self) -> dict[tuple[int, ...], float] | None:
        """The fitness model, if it was fitted to f and not to ln f."""
        return None if self._model is None else self._model.terms()

    def _evolve(self, population: Bits, fitness: Values) -> None:
        """Algorithm 1: one pass of its loop, which ask and tell interrupt to evaluate P^t."""
        # Select a subset P_s from P^t.
        selected = self._select(fitness, self.rng)
        # Learn the statistical model M from P_s (Algorithm 2).
        self._structure = self._learn_structure(population[selected])
        # Estimate the parameters θ of M from P_s (Eq. 5).
        self._fit(population[selected], fitness[selected])

    def _sample(self, count: int) -> Bits:
        """Sample P^(t+1) using the Gibbs sampler (Algorithm 3): the last step of Algorithm 1."""
        assert self._model is not None
        batch = max(_LEAST_BATCH, self._born // 4)
        return self._model.sample(min(count, batch), self._cooling, self.rng)

    def _learn_structure(self, X: Bits) -> Mask:
        if self._learner is None:
            return self._adjacency
        learned = learn_adjacency(self._learner, X, self.rng)
        self._adjacency = self._adjacency if self._fitted else learned
        return self._adjacency | learned

    def _fit(self, X: Bits, values: Values) -> None:
        """Solve Eq. 5. Edges that are new since the first generation stay only if they matter."""
        self._add_equations(X, values, self._structure)
        self._model = model = self._solve(self._structure)
        if (self._structure != self._adjacency).any():
            strong = np.abs(model.couplings) > _NEGLIGIBLE * np.abs(model.theta[1:]).max()
            i, j = model.edges[strong].T
            self._adjacency[i, j] = self._adjacency[j, i] = True
            self._model = self._solve(self._adjacency)

    def _add_equations(self, X: Bits, values: Values, structure: Mask) -> None:
        """Add one for each distinct point; the whole population's if too few for full rank."""
        if len(self._equations) + len(X) < _LEAST_ROWS_PER_TERM * self._count_terms(structure):
            feasible = np.isfinite(self._fitness)
            X, values = self._members[feasible], self._fitness[feasible]
        self._equations.update(zip((x.tobytes() for x in X), values.tolist(), strict=True))

    def _solve(self, structure: Mask) -> FitnessModel:
        X = np.frombuffer(b"".join(self._equations), dtype=np.int8).reshape(-1, self.n)
        values = np.array(list(self._equations.values()))
        return FitnessModel.fit(X, values, np.argwhere(np.triu(structure)), self._transform)

    def _count_terms(self, structure: Mask) -> int:
        return 1 + self.n + int(structure.sum()) // 2

    def _default_population(self) -> float:
        if self._learner is None:
            return max(32, 2 * self._count_terms(self._adjacency) / self._select.fraction)
        return max(100, 75 * self.n * np.log(self.n))

    def _start(self) -> None:
        super()._start()
        self._equations: dict[bytes, float] = {}
        self._probes = LinkageProbes(self.n) if self._probed else None

    def _propose(self) -> Bits:
        self._restart_if_converged()
        if self._probes is None or self._probes.done:
            return super()._propose()
        return self._probes.propose(self.rng)

    def _update(self, X: Bits, values: Values) -> None:
        if self._probes is not None and not self._probes.done:
            others = self._probes.record(X, values, self._adjacency)
            X, values = X[others], values[others]
        super()._update(X, values)

    def _next_generation(self) -> None:
        if self._probes is None or self._probes.done:
            super()._next_generation()
