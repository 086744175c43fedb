"""Which pairs of variables a learner may, and must, join."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Edges = Iterable[tuple[Hashable, Hashable]] | None


@dataclass(frozen=True)
class Constraints:
    """What the user and the state of the data leave for a learner to decide.

    Attributes
    ----------
    allowed : (n, n) symmetric; False on the diagonal, on forbidden edges and on unusable columns.
    required : (n, n) symmetric, within `allowed`; a learner conditions on these, unpenalised.
    usable : (n,) False for a column that is constant, too rare, or a copy of an earlier one.
    copies : copy -> original, for columns that equal an earlier one or its opposite.
    forbidden : (n, n) symmetric; the pairs that the user ruled out.
    """

    allowed: NDArray[np.bool_]
    required: NDArray[np.bool_]
    usable: NDArray[np.bool_]
    copies: dict[int, int]
    forbidden: NDArray[np.bool_]


def edge_mask(edges: Edges, names: tuple[Hashable, ...], argument: str) -> NDArray[np.bool_]:
    """Turn pairs of column names or positions, or a networkx graph, into a symmetric mask."""
    mask = np.zeros((len(names), len(names)), dtype=bool)
    if edges is None:
        return mask
    position: dict[Hashable, int] = {i: i for i in range(len(names))}
    position.update({name: i for i, name in enumerate(names)})
    for edge in getattr(edges, "edges", edges):
        if isinstance(edge, str) or not hasattr(edge, "__len__") or len(edge) != 2:
            raise ValueError(f"{argument} must be a list of pairs of columns, but holds {edge!r}")
        for end in edge:
            if end not in position:
                raise ValueError(f"{argument} names {end!r}, which is not a column")
        i, j = (position[end] for end in edge)
        if i == j:
            raise ValueError(f"{argument} joins {names[i]!r} to itself")
        mask[i, j] = mask[j, i] = True
    return mask
