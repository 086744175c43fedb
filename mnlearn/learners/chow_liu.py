"""The most likely tree (Chow and Liu, 1968)."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree

from mnlearn.common.types import Mask
from mnlearn.data import BinaryData
from mnlearn.data.pair_tables import MAX_INFORMATION_VARIABLES, PairTables
from mnlearn.learners.base import NetworkLearner
from mnlearn.learners.constraints import Constraints


class ChowLiu(NetworkLearner):
    """Find the spanning tree of greatest mutual information.

    Parameters
    ----------
    required : edges that the tree must hold; they may not form a cycle.
    forbidden : pairs to leave out; the result is a forest if they cut the graph.
    binarize : as for every learner.
    """

    max_variables = MAX_INFORMATION_VARIABLES

    def _learn(self, data: BinaryData, constraints: Constraints) -> Mask:
        # The information is below 1 nat, so costs stay positive and required edges come first.
        cost = np.where(constraints.required, 1, 2 - PairTables(data).mutual_information())
        tree = minimum_spanning_tree(sparse.csr_array(np.triu(cost * constraints.allowed)))
        adjacency = (tree + tree.T).toarray() > 0
        if (constraints.required & ~adjacency).any():
            raise ValueError("the required edges form a cycle, which a tree cannot hold")
        return adjacency
