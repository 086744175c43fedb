"""What a run has established about f."""

from typing import NamedTuple

import networkx as nx

from eda.algorithms.auto.sketch import sketch
from eda.algorithms.auto.surrogate import Surrogate


class Findings(NamedTuple):
    """The `graph`, `terms` and `r2` of a result."""

    graph: nx.Graph | None = None
    terms: dict[tuple[int, ...], float] | None = None
    r2: float | None = None


class Reporter:
    """Works the findings out on demand."""

    def __init__(self, surrogate: Surrogate) -> None:
        self._surrogate = surrogate

    def findings(self, *, due: bool) -> Findings:
        """Return the sample's model. Until it has one, fit all points if findings are `due`."""
        surrogate = self._surrogate
        model, r2 = surrogate.model, surrogate.r2
        if due and not model:
            model, r2 = sketch(surrogate.archive, surrogate.held_out())
        return Findings(model.graph(), model.as_dict(), r2) if model else Findings()
