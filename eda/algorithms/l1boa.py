"""BOA with candidate parents from ℓ1-regularised logistic regression.

Yang, Xu, Cai and Jia (2010), "Effective structure learning for EDA via L1-regularized Bayesian
networks".
"""

from typing import Any

import mnlearn
from eda.algorithms.boa.algorithm import BOA
from eda.types import Bits
from mnlearn.common.checks import real_number
from mnlearn.common.types import Mask
from mnlearn.learners.other_estimators import learn_adjacency


class L1BOA(BOA):
    """Let each bit take parents only from its ℓ1 neighbourhood among the selected points.

    Parameters
    ----------
    alpha : the penalty of `mnlearn.L1Neighborhood`, or its rule for one, such as "ebic". The
        default, 1 / √m for m selected points, is lenient: the search can refuse a false
        candidate, but cannot make up for a missing one.
    n, population, selected, selection, elitism, max_parents, score, seed : as in `BOA`. The
        search is the native greedy one.
    """

    def __init__(
        self,
        n: int,
        *,
        population: int | None = None,
        selected: float = 0.5,
        selection: str = "truncation",
        elitism: float = 0.5,
        max_parents: int | None = None,
        score: str = "bic",
        alpha: float | str | None = None,
        seed: Any = None,
    ) -> None:
        super().__init__(
            n,
            population=population,
            selected=selected,
            selection=selection,
            elitism=elitism,
            max_parents=max_parents,
            score=score,
            engine="native",
            seed=seed,
        )
        if alpha not in (None, "ebic", "theory", "cv"):
            real_number("alpha", alpha, positive=True)
        self._alpha = alpha

    def _candidates(self, X: Bits) -> Mask:
        learner = mnlearn.L1Neighborhood(alpha=self._alpha or len(X) ** -0.5)
        return learn_adjacency(learner, X, self.rng)
