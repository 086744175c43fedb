"""Mutual information of each pair, the structure learner of DEUM-CE."""

from mnlearn.common.types import Floats
from mnlearn.data.pair_tables import MAX_INFORMATION_VARIABLES, PairTables
from mnlearn.learners.pairwise import SignificanceLearner


class CrossEntropy(SignificanceLearner):
    """Join the pairs whose mutual information stands out.

    Parameters
    ----------
    significance : the multiple of the mean over all pairs that a pair must exceed.
    max_degree : keep an edge only if it is among this many strongest at both of its ends.
    required, forbidden, binarize : as for every learner.
    """

    max_variables = MAX_INFORMATION_VARIABLES

    def _dependence(self, tables: PairTables) -> Floats:
        return tables.mutual_information()
