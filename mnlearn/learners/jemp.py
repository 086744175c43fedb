"""Joint against marginal probabilities, the structure learner of DEUM-JEMP."""

from mnlearn.common.types import Floats
from mnlearn.data.pair_tables import PairTables
from mnlearn.learners.pairwise import SignificanceLearner


class JEMP(SignificanceLearner):
    """Join the pairs whose Σ_ab |p(a, b) - p(a) p(b)| stands out.

    The DEUM-ℓ1 paper names this criterion without a formula; this one is the project's reading.

    Parameters
    ----------
    significance : the multiple of the mean over all pairs that a pair must exceed.
    max_degree : keep an edge only if it is among this many strongest at both of its ends.
    required, forbidden, binarize : as for every learner.
    """

    def _dependence(self, tables: PairTables) -> Floats:
        return 4 * abs(tables.covariance())
