"""A model in the terms of other libraries: networkx, GraphML, UAI, pgmpy and dimod."""

import io
import os
import re
from collections.abc import Iterator
from typing import Any

import networkx as nx
import numpy as np

from mnlearn.common.types import Floats
from mnlearn.model.model_file import Parameters, replace_file

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def to_networkx(model: Parameters) -> nx.Graph:
    graph = nx.Graph()
    for name, field in zip(model.names, model.fields, strict=True):
        graph.add_node(name, field=field)
    for i, j, coupling in model.edges:
        graph.add_edge(model.names[i], model.names[j], coupling=coupling, weight=coupling)
    return graph


def write_graphml(model: Parameters, path: str | os.PathLike[str]) -> None:
    labels = {name: _NOT_XML.sub("\ufffd", str(name)) for name in model.names}
    if len(set(labels.values())) < len(labels):
        raise ValueError("GraphML needs names that still differ when written as text")
    content = io.BytesIO()
    nx.write_graphml(nx.relabel_nodes(to_networkx(model), labels), content)
    replace_file(path, content.getvalue())


def write_uai(model: Parameters, path: str | os.PathLike[str]) -> None:
    """Write for the least able reader: pgmpy's takes no exponents and no isolated variables."""
    factors = list(_factors(model))
    n = len(model.names)
    if n > 1:
        isolated = set(range(n)) - {end for edge in model.edges for end in edge[:2]}
        pairs = {(i - 1, i) if i else (0, 1) for i in isolated}
        factors += [(pair, np.ones(4)) for pair in sorted(pairs)]
    lines = ["MARKOV", str(n), " ".join(["2"] * n), str(len(factors))]
    lines += [" ".join(map(str, (len(scope), *scope))) for scope, _ in factors]
    for _, table in factors:
        entries = (np.format_float_positional(value, trim="0") for value in table)
        lines += ["", str(len(table)), " ".join(entries)]
    replace_file(path, "\n".join([*lines, ""]).encode())


def to_pgmpy(model: Parameters) -> Any:
    from pgmpy.factors.discrete import DiscreteFactor
    from pgmpy.models import DiscreteMarkovNetwork

    network = DiscreteMarkovNetwork()
    network.add_nodes_from(model.names)
    network.add_edges_from([(model.names[i], model.names[j]) for i, j, _ in model.edges])
    network.add_factors(
        *(
            DiscreteFactor([model.names[i] for i in scope], [2] * len(scope), table)
            for scope, table in _factors(model)
        )
    )
    return network


def to_dimod(model: Parameters) -> Any:
    try:
        import dimod
    except ImportError:
        raise ImportError("to_dimod needs dimod: install mnlearn's 'dimod' extra") from None

    result = dimod.BinaryQuadraticModel(dimod.SPIN)
    result.add_linear_from(zip(model.names, np.negative(model.fields), strict=True))
    result.add_quadratic_from((model.names[i], model.names[j], -J) for i, j, J in model.edges)
    return result


def _factors(model: Parameters) -> Iterator[tuple[tuple[int, ...], Floats]]:
    """Yield the scope and table of a factor for each variable and each edge."""
    for i, field in enumerate(model.fields):
        yield (i,), np.exp([-field, field])
    for i, j, coupling in model.edges:
        yield (i, j), np.exp([coupling, -coupling, -coupling, coupling])
