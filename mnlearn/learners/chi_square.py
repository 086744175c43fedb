"""Pearson's χ² test on each pair, the structure learner of DEUM-χ²."""

from dataclasses import KW_ONLY, dataclass

from mnlearn.common.checks import non_negative
from mnlearn.common.types import Mask
from mnlearn.data import BinaryData
from mnlearn.data.pair_tables import PairTables
from mnlearn.learners.base import NetworkLearner
from mnlearn.learners.constraints import Constraints, Edges
from mnlearn.learners.pairwise import strongest


@dataclass(eq=False, repr=False)
class ChiSquare(NetworkLearner):
    """Join the pairs that fail a test of marginal independence.

    Parameters
    ----------
    threshold : the χ² value to exceed; 3.84 is the 5 % level.
    max_degree : keep an edge only if it is among this many strongest at both of its ends.
    required, forbidden, binarize : as for every learner.
    """

    threshold: float = 3.84
    max_degree: int | None = None
    _: KW_ONLY
    required: Edges = None
    forbidden: Edges = None
    binarize: float | None = None

    def _learn(self, data: BinaryData, constraints: Constraints) -> Mask:
        non_negative("threshold", self.threshold)
        statistic = PairTables(data).chi_square()
        return strongest(statistic, self.threshold, self.max_degree, constraints)
