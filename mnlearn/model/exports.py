"""A model in the terms of other libraries: networkx, GraphML, UAI, pgmpy and dimod."""

import io
import re
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse

from mnlearn.common.types import File, Floats
from mnlearn.model.edges import edge_list
from mnlearn.model.model_file import replace_file

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Exports(ABC):
    """The methods by which `IsingModel` converts itself.

    A graph shows the network. The other formats hold the distribution, with all its couplings.
    """

    names: tuple[Hashable, ...]
    fields: Floats
    sparse_couplings: sparse.csr_array

    @abstractmethod
    def edges(self) -> list[tuple[int, int, float]]: ...

    def to_networkx(self) -> nx.Graph:
        """Return the network by name. Nodes have a `field`; edges, a `coupling` and `weight`."""
        graph = nx.Graph()
        for name, field in zip(self.names, self.fields.tolist(), strict=True):
            graph.add_node(name, field=field)
        for i, j, coupling in self.edges():
            graph.add_edge(self.names[i], self.names[j], coupling=coupling, weight=coupling)
        return graph

    def to_graphml(self, path: File) -> None:
        """Write the graph of `to_networkx` as GraphML."""
        labels = {name: _NOT_XML.sub("\ufffd", str(name)) for name in self.names}
        if len(set(labels.values())) < len(labels):
            raise ValueError("GraphML needs names that still differ when written as text")
        content = io.BytesIO()
        nx.write_graphml(nx.relabel_nodes(self.to_networkx(), labels), content)
        replace_file(path, content.getvalue())

    def to_uai(self, path: File) -> None:
        """Write a UAI Markov network with the variables in order; state 1 is spin +1."""
        # Write for the least able reader: pgmpy's takes no exponents and no isolated variables.
        factors, n = list(self._factors()), len(self.names)
        if n > 1:
            isolated = set(range(n)) - {
                end for edge in edge_list(self.sparse_couplings) for end in edge[:2]
            }
            pairs = {(i - 1, i) if i else (0, 1) for i in isolated}
            factors += [(pair, np.ones(4)) for pair in sorted(pairs)]
        lines = ["MARKOV", str(n), " ".join(["2"] * n), str(len(factors))]
        lines += [" ".join(map(str, (len(scope), *scope))) for scope, _ in factors]
        for _, table in factors:
            entries = (np.format_float_positional(value, trim="0") for value in table)
            lines += ["", str(len(table)), " ".join(entries)]
        replace_file(path, "\n".join([*lines, ""]).encode())

    def to_pgmpy(self) -> Any:
        """Return a pgmpy `DiscreteMarkovNetwork` over the names; state 1 is spin +1."""
        from pgmpy.factors.discrete import DiscreteFactor
        from pgmpy.models import DiscreteMarkovNetwork

        network = DiscreteMarkovNetwork()
        network.add_nodes_from(self.names)
        network.add_edges_from(
            [(self.names[i], self.names[j]) for i, j, _ in edge_list(self.sparse_couplings)]
        )
        for scope, table in self._factors():
            variables = [self.names[i] for i in scope]
            network.add_factors(DiscreteFactor(variables, [2] * len(scope), table))
        return network

    def to_dimod(self) -> Any:
        """Return a dimod `BinaryQuadraticModel` on spins, with p(x) ∝ exp(−energy)."""
        try:
            import dimod
        except ImportError:
            raise ImportError("to_dimod needs dimod: install mnlearn's 'dimod' extra") from None

        result = dimod.BinaryQuadraticModel(dimod.SPIN)
        result.add_linear_from(zip(self.names, -self.fields, strict=True))
        result.add_quadratic_from(
            (self.names[i], self.names[j], -J) for i, j, J in edge_list(self.sparse_couplings)
        )
        return result

    def _factors(self) -> Iterator[tuple[tuple[int, ...], Floats]]:
        """Yield the scope and table of a factor for each variable and each edge."""
        for i, field in enumerate(self.fields):
            yield (i,), np.exp([-field, field])
        for i, j, coupling in edge_list(self.sparse_couplings):
            yield (i, j), np.exp([coupling, -coupling, -coupling, coupling])
