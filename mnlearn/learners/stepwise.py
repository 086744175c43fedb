"""Stepwise selection of edges on the pseudo-likelihood, under a prior learned from the data."""

from mnlearn.common.types import Mask
from mnlearn.data import BinaryData
from mnlearn.learners.base import NetworkLearner
from mnlearn.learners.constraints import Constraints
from mnlearn.regression.stepwise.search import select_edges


class StepwiseIsing(NetworkLearner):
    """Add and drop edges until each is more probable than not.

    An edge's evidence is one likelihood-ratio statistic from the regressions of both of its ends.
    It is weighed against the density of the network and the sizes of its other couplings, so
    there is nothing to tune. `mnlearn.regression.stepwise` gives the method in full.

    Parameters
    ----------
    required, forbidden : pairs of column names or positions that must, or must not, be edges.
    binarize : values above this threshold count as 1; None asks for two-valued columns.
    """

    def _learn(self, data: BinaryData, constraints: Constraints) -> Mask:
        return select_edges(data, constraints.allowed, constraints.required)
