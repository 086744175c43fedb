"""What the algorithms whose model is a Bayesian network with full tables share."""

from abc import abstractmethod
from typing import Any

import networkx as nx

from eda.algorithms.generational import Generational
from eda.models.bayesian_network import BayesianNetwork, Parents, skeleton
from eda.models.pairwise import MOST_PAIRED_BITS
from eda.types import Bits, Values


class Factorised(Generational):
    """A subclass says which parents each bit has; the tables are the selected's frequencies."""

    max_n = MOST_PAIRED_BITS
    _model: BayesianNetwork | None = None

    @abstractmethod
    def _parents(self, X: Bits) -> Parents:
        """Return the network's structure, given the selected points."""

    @property
    def graph(self) -> nx.Graph | None:
        """The edges of the latest network, without their directions."""
        return None if self._model is None else skeleton(self._model.parents)

    @property
    def network(self) -> Any:
        """The latest network as a pgmpy `DiscreteBayesianNetwork`, or None before the first."""
        return None if self._model is None else self._model.to_pgmpy()

    def _fit(self, X: Bits, values: Values) -> None:
        self._model = BayesianNetwork.fit(X, self._parents(X))

    def _sample(self, count: int) -> Bits:
        assert self._model is not None
        return self._model.sample(count, self.rng)
