"""A model in the terms of other libraries: networkx, GraphML, UAI, pgmpy and dimod."""

import io
import re
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from mnlearn.common.types import File, Floats, Indices
from mnlearn.model.edges import edge_list
from mnlearn.model.levels import as_table
from mnlearn.model.model_file import replace_file

if TYPE_CHECKING:
    import networkx as nx

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Exports(ABC):
    """The methods by which `IsingModel` converts itself.

    A graph shows the network. The other formats hold the distribution, with all its couplings.
    """

    names: tuple[Hashable, ...]
    fields: Floats
    sparse_couplings: sparse.csr_array
    sizes: Indices
    scales: Floats
    misfit: str

    @abstractmethod
    def edges(self) -> list[tuple[int, int, float]]: ...

    @property
    def is_binary(self) -> bool:
        """Whether every variable has two levels."""
        return self.fields.ndim == 1

    @property
    def level_fields(self) -> list[Floats]:
        """For each variable, the field of each of its levels."""
        return [row[:size] for row, size in zip(as_table(self.fields), self.sizes, strict=True)]

    def require_binary(self, purpose: str) -> None:
        """Refuse a model with ordered variables."""
        if not self.is_binary:
            k = int(np.argmax(self.sizes > 2))
            raise ValueError(
                f"{purpose} needs binary variables, but {self.names[k]!r} has {self.sizes[k]} "
                "levels; fit the table with binarize= for a binary model"
            )

    def _require_fit(self) -> None:
        if self.misfit:
            raise ValueError(
                f"the model does not reproduce its table, nor did any other that was tried: "
                f"{self.misfit}. Fit fewer columns, such as one of each group that determine one "
                "another; or to use it all the same, take model.approximate() (--approximate)"
            )

    def to_networkx(self) -> "nx.Graph":
        """Return the network by name. Edges have a `coupling`, and that scaled as their `weight`.

        Nodes have a `field`, or in an ordered model a `scale` and `field_0`, `field_1`, ….
        """
        import networkx as nx

        graph, scales = nx.Graph(), self.scales.tolist()
        for name, scale, own in zip(self.names, scales, self.level_fields, strict=True):
            fields = {f"field_{code}": field for code, field in enumerate(own.tolist())}
            notes = {"field": fields["field_1"]} if self.is_binary else {"scale": scale, **fields}
            graph.add_node(name, **notes)
        for i, j, coupling in self.edges():
            weight = coupling * scales[i] * scales[j]
            graph.add_edge(self.names[i], self.names[j], coupling=coupling, weight=weight)
        return graph

    def to_graphml(self, path: File) -> None:
        """Write the graph of `to_networkx` as GraphML."""
        import networkx as nx

        labels = {name: _NOT_XML.sub("\ufffd", str(name)) for name in self.names}
        if len(set(labels.values())) < len(labels):
            raise ValueError("GraphML needs names that still differ when written as text")
        content = io.BytesIO()
        nx.write_graphml(nx.relabel_nodes(self.to_networkx(), labels), content)
        replace_file(path, content.getvalue())

    def to_uai(self, path: File) -> None:
        """Write a UAI Markov network with the variables in order; its states are the codes."""
        # Write for the least able reader: pgmpy's takes no exponents and no isolated variables.
        factors, n = list(self._factors()), len(self.names)
        if n > 1:
            isolated = np.flatnonzero(np.diff(self.sparse_couplings.indptr) == 0).tolist()
            pairs = {(i - 1, i) if i else (0, 1) for i in isolated}
            factors += [(pair, np.ones(self.sizes[list(pair)].prod())) for pair in sorted(pairs)]
        lines = ["MARKOV", str(n), " ".join(map(str, self.sizes)), str(len(factors))]
        lines += [" ".join(map(str, (len(scope), *scope))) for scope, _ in factors]
        for _, table in factors:
            entries = (np.format_float_positional(value, trim="0") for value in table)
            lines += ["", str(len(table)), " ".join(entries)]
        replace_file(path, "\n".join([*lines, ""]).encode())

    def to_pgmpy(self) -> Any:
        """Return a pgmpy `DiscreteMarkovNetwork` over the names; its states are the codes."""
        from pgmpy.factors.discrete import DiscreteFactor
        from pgmpy.models import DiscreteMarkovNetwork

        network = DiscreteMarkovNetwork()
        network.add_nodes_from(self.names)
        network.add_edges_from(
            [(self.names[i], self.names[j]) for i, j, _ in edge_list(self.sparse_couplings)]
        )
        for scope, table in self._factors():
            variables = [self.names[i] for i in scope]
            network.add_factors(DiscreteFactor(variables, self.sizes[list(scope)].tolist(), table))
        return network

    def to_dimod(self) -> Any:
        """Return a dimod `BinaryQuadraticModel` on spins, with p(x) ∝ exp(−energy)."""
        self.require_binary("dimod")
        self._require_fit()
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
        self._require_fit()
        for i, fields in enumerate(self.level_fields):
            yield (i,), np.exp(fields)
        for i, j, coupling in edge_list(self.sparse_couplings):
            first, second = (np.linspace(-1, 1, self.sizes[end]) for end in (i, j))
            yield (i, j), np.exp(coupling * np.outer(first, second)).ravel()
