"""Which pairs of variables a learner may, and must, join."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np

from mnlearn.common.types import Mask
from mnlearn.data import BinaryData
from mnlearn.learners.degenerate_columns import find_copies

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
    idle : required edges that touch a constant or rare column, and so have no coupling.
    """

    allowed: Mask
    required: Mask
    usable: Mask
    copies: dict[int, int]
    forbidden: Mask
    idle: tuple[tuple[int, int], ...] = ()


def constrain(data: BinaryData, varied: Mask, required: Edges, forbidden: Edges) -> Constraints:
    """Combine the user's edges with the state of the columns; `varied` ones can have edges."""
    wanted = edge_mask(required, data.names, "required")
    banned = edge_mask(forbidden, data.names, "forbidden")
    if (wanted & banned).any():
        a, b = (data.names[k] for k in np.argwhere(wanted & banned)[0])
        raise ValueError(f"the edge between {a!r} and {b!r} is both required and forbidden")
    copies = {
        copy: original
        for copy, original in find_copies(data, varied).items()
        if not wanted[copy].any() and not banned[copy, original]  # the user's edges take priority
    }
    usable = varied.copy()
    usable[list(copies)] = False
    allowed = np.outer(usable, usable) & ~banned
    np.fill_diagonal(allowed, False)
    idle = tuple(divmod(int(flat), data.n) for flat in np.flatnonzero(wanted & ~allowed))
    return Constraints(allowed, wanted & allowed, usable, copies, banned, idle)


def edge_mask(edges: Edges, names: tuple[Hashable, ...], argument: str) -> Mask:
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
