"""A user's belief about which variables interact, from any form in which graphs are kept."""

import json
import os
import re
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from eda.space.fixed import FixedBits
from eda.space.variables import Variables
from mnlearn.common.types import Indices

FORMS = "a networkx graph, a fitted learner, a model, a result, a list of pairs or a file's path"

Edges = list[tuple[Hashable, Hashable]]
Listed = tuple[Edges, list[Hashable] | None]  # with all the nodes in order, where they are known


def believed_pairs(graph: Any, variables: FixedBits | Variables) -> Indices:
    """Return a graph's edges as sorted rows of two places among the searched variables."""
    columns = variables.columns()
    try:
        edges, nodes = _listed(graph)
        names = list(variables.choices) if isinstance(variables, Variables) else None
        positions = _positions(edges, nodes, names, len(columns))
    except ValueError as error:
        source = graph if isinstance(graph, str | os.PathLike) else "graph"
        raise ValueError(f"{source}: {error}") from None
    places = np.array([-1 if place is None else place for _, place, _ in columns], dtype=np.intp)
    ends = np.array([positions[end] for edge in edges for end in edge], dtype=np.intp)
    pairs = np.unique(np.sort(places[ends].reshape(-1, 2)), axis=0)
    return pairs[(pairs[:, 0] >= 0) & (pairs[:, 0] < pairs[:, 1])]


def _listed(graph: Any) -> Listed:
    if isinstance(graph, nx.Graph):
        return list(graph.edges()), list(graph)
    if isinstance(graph, str | os.PathLike):
        return _read(Path(graph).expanduser())
    if hasattr(graph, "columns"):
        return _table([list(graph.columns), *graph.to_numpy(dtype=object).tolist()]), None
    if hasattr(graph, "to_networkx"):
        return _listed(graph.to_networkx())
    if hasattr(graph, "fit"):
        return _learned(graph)
    if hasattr(graph, "graph"):  # a result or an optimiser, which may have learned none
        return _listed(graph.graph or [])
    if isinstance(graph, Iterable):
        edges = [tuple(e) if isinstance(e, tuple | list | np.ndarray) else () for e in graph]
        if all(len(edge) == 2 for edge in edges):
            return [(edge[0], edge[1]) for edge in edges], None
    raise ValueError(f"this {type(graph).__name__} is not {FORMS}")


def _learned(learner: Any) -> Listed:
    if hasattr(learner, "graph_"):
        return _listed(learner.graph_)
    for name in "adjacency_", "couplings_":
        if hasattr(learner, name):
            return _listed(nx.Graph(getattr(learner, name)))
    raise ValueError("the learner has no graph_ or adjacency_; call its fit first")


def _read(path: Path) -> Listed:
    """Read edges.csv, model.json or result.json."""
    from mnlearn.data.tables.sources import file_rows
    from mnlearn.model import IsingModel

    if path.suffix.lower() != ".json":
        return _table([row for _, row in file_rows(path)]), None
    stored = json.loads(path.read_bytes())
    if isinstance(stored, dict) and stored.get("format") == "eda-result":
        edges, point = _listed(stored.get("graph") or [])[0], stored.get("x")
        return edges, list(range(len(point))) if isinstance(point, list) else None
    return _listed(IsingModel.load(path))


def _table(rows: list[list[Any]]) -> Edges:
    """Return the pairs below the header, but for those of coupling 0 or of a low inclusion."""
    headers = ([str(cell).casefold() for cell in row] for row in rows)
    found = ((k, row) for k, row in enumerate(headers) if {"source", "target"} <= set(row))
    start, header = next(found, (0, []))
    if not header:
        raise ValueError("a header line must name the columns source,target")
    edges: Edges = []
    for row in rows[start + 1 :]:
        cells = dict(zip(header, row, strict=False))
        source, target = cells.get("source", ""), cells.get("target", "")
        if "" in (source, target):
            raise ValueError(f"the row {','.join(map(str, row))} lacks a source or a target")
        unlikely = float(str(cells.get("inclusion", "")).replace(",", ".") or 1) < 0.5
        if not (unlikely or re.fullmatch(r"-?0([.,]0*)?", str(cells.get("coupling")))):
            edges.append((source, target))
    return edges


def _positions(
    edges: Edges, nodes: list[Hashable] | None, names: list[str] | None, n: int
) -> dict[Hashable, int]:
    """Match nodes to the n variables: by name, by number, or for bits by the graph's own order."""
    ends = list(dict.fromkeys(end for edge in edges for end in edge))
    if names is not None:
        known = {f"'{name}": k for k, name in enumerate(names)}  # as CSV files guard "-a" or "=a"
        known |= {name: k for k, name in enumerate(names)}
        if not (strays := [end for end in ends if str(end) not in known]):
            return {end: known[str(end)] for end in ends}
        if not all(str(end).isdecimal() for end in ends):
            listed = ", ".join(map(repr, names))
            raise ValueError(f"there is no variable {strays[0]!r}; the variables are {listed}")
    if (numbered := _numbered(nodes or ends, n)) is not None:
        return numbered
    if nodes is not None and len(nodes) == n:
        return {node: k for k, node in enumerate(nodes)}
    if nodes is not None:
        raise ValueError(f"it has {len(nodes)} nodes for {n} variables; number them 0 to {n - 1}")
    raise ValueError(
        f"its nodes, such as {ends[0]!r}, are not all numbers from 0 to {n - 1}; name the "
        "variables alike, or give the model, which has its columns in order"
    )


def _numbered(nodes: list[Hashable], n: int) -> dict[Hashable, int] | None:
    """Return the positions of nodes like 3 or x3, which count from 1 if the last is n."""
    if not all(re.fullmatch(r"x?\d+", str(node)) for node in nodes):
        return None
    numbers = {node: int(str(node).removeprefix("x")) for node in nodes}
    low, high = min(numbers.values(), default=0), max(numbers.values(), default=0)
    if 0 < low <= high < n and str(nodes[0]).startswith("x"):
        raise ValueError(
            f"it has neither x0 nor x{n}, so the first bit may be x0 or x1; give the model, or "
            "plain numbers from 0"
        )
    first = int(high == n)
    return {k: i - first for k, i in numbers.items()} if first <= low and high <= n else None
