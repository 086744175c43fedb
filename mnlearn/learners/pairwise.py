"""What the learners that look at one pair of columns at a time have in common."""

from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass

import numpy as np

from mnlearn.common.checks import non_negative, whole_number
from mnlearn.common.types import Floats, Mask
from mnlearn.data import BinaryData
from mnlearn.data.pair_tables import PairTables
from mnlearn.learners.base import NetworkLearner
from mnlearn.learners.constraints import Constraints, Edges


@dataclass(eq=False, repr=False)
class SignificanceLearner(NetworkLearner):
    """Keeps the pairs whose dependence is above `significance` times its mean over all pairs."""

    significance: float = 1.5
    max_degree: int | None = None
    _: KW_ONLY
    required: Edges = None
    forbidden: Edges = None
    binarize: float | None = None

    @abstractmethod
    def _dependence(self, tables: PairTables) -> Floats: ...

    def _learn(self, data: BinaryData, constraints: Constraints) -> Mask:
        non_negative("significance", self.significance)
        dependence = self._dependence(PairTables(data))
        pairs = np.triu(np.outer(constraints.usable, constraints.usable), 1)
        mean = dependence[pairs].mean() if pairs.any() else 0.0
        return strongest(dependence, self.significance * mean, self.max_degree, constraints)


def strongest(
    dependence: Floats, cut: float, max_degree: int | None, constraints: Constraints
) -> Mask:
    """Return the pairs above `cut` that are among the `max_degree` strongest at both ends."""
    chosen = (dependence > cut) & constraints.allowed | constraints.required
    if max_degree is None:
        return chosen
    max_degree = whole_number("max_degree", max_degree, least=0)
    strength = np.where(constraints.required, np.inf, dependence * chosen)
    weakest = np.argsort(-strength, axis=1, kind="stable")[:, max_degree:]
    np.put_along_axis(chosen, weakest, False, axis=1)
    return chosen & chosen.T
