"""The regularised interaction screening estimator (RISE) of Vuffray et al. (2016)."""

from dataclasses import KW_ONLY, dataclass, replace
from functools import partial

import numpy as np
from scipy.special import ndtr

from mnlearn.common.checks import non_negative
from mnlearn.common.types import Floats, Mask
from mnlearn.data import BinaryData
from mnlearn.learners.base import NetworkLearner
from mnlearn.learners.constraints import Constraints, Edges
from mnlearn.learners.missing import imputing_design
from mnlearn.learners.neighborhood import regress_twice
from mnlearn.regression.penalised.debiased import z_scores
from mnlearn.regression.penalised.nodes import regress_together
from mnlearn.regression.penalised.problem import Nodewise
from mnlearn.regression.penalised.tuning import fixed

PENALTY_FACTOR = 0.7  # the proof's 4 would leave nothing at any practical sample size
MAX_FDR, FDR_SCALE = 0.2, 3  # the rate falls as 1 / √m, so that false edges vanish with more rows


@dataclass(eq=False, repr=False)
class InteractionScreening(NetworkLearner):
    """Screen each variable's interactions, average the two directions, and drop the weak edges.

    Node i minimises mean exp(-x_i (h + θ·x)) + α‖θ‖₁ on ±1 values, so θ estimates J.

    The rule "auto" is this project's own. It undoes the shrinkage by one Newton step, averages the
    two ends' z-scores, and applies Benjamini and Hochberg's procedure at a rate of 3 / √m, at most
    0.2.

    Parameters
    ----------
    alpha : a number, or "theory" for 0.7 √(ln(3n² / 0.05) / m).
    threshold : keep the edges whose mean θ is larger than this in size; half the weakest true
        coupling is right, if it is known. "auto" keeps those that stand out from their standard
        errors, at a false discovery rate that falls as rows are added.
    n_jobs : joblib workers. The result does not depend on it.
    required, forbidden : pairs of columns that are joined and unpenalised, or never joined.
    binarize : if given, values above it count as 1.

    Attributes
    ----------
    coef_ : (n, n); ``coef_[i, j]`` is node i's θ on node j, at the optimum for all columns as
        given, before any threshold.
    intercept_, alpha_ : (n,) each node's h and α.
    """

    alpha: float | str = "theory"
    threshold: float | str = "auto"
    _: KW_ONLY
    n_jobs: int | None = None
    required: Edges = None
    forbidden: Edges = None
    binarize: float | None = None

    def _learn(self, data: BinaryData, constraints: Constraints) -> Mask:
        non_negative("alpha", self.alpha, ("theory",))
        non_negative("threshold", self.threshold, ("auto",))
        design = imputing_design(data, constraints.allowed)
        problem = Nodewise.of(design, ~constraints.forbidden, constraints.required)
        problem = replace(problem, exponential=True)
        if self.alpha == "theory":
            alphas = PENALTY_FACTOR * problem.per_root_size(np.log(3 * data.n**2 / 0.05))
        else:
            alphas = np.full(data.n, float(self.alpha))
        penalty = partial(fixed, alphas=alphas)
        regress = partial(regress_together, tuning=penalty, n_jobs=self.n_jobs)
        given, usable = regress_twice(regress, problem, constraints, data.names)
        self.coef_, self.intercept_, self.alpha_ = given.coef, given.intercept, given.alpha
        if not isinstance(self.threshold, str):
            return (abs(usable.coef + usable.coef.T) / 2 > self.threshold) & constraints.allowed
        scores = np.zeros((data.n, data.n))
        for node in np.flatnonzero(constraints.usable & usable.coef.any(axis=1)).tolist():
            scores[node, usable.coef[node] != 0] = z_scores(problem, usable, node)
        rate = min(MAX_FDR, FDR_SCALE / np.sqrt(data.size))
        return _discoveries(abs(scores + scores.T) / 2, constraints.allowed.sum() // 2, rate)


def _discoveries(scores: Floats, tests: int, rate: float) -> Mask:
    """Apply Benjamini and Hochberg's rule to symmetric z-scores, where 0 stands for no evidence."""
    ranked = -np.sort(-scores[np.triu(scores > 0)])
    passing = 2 * ndtr(-ranked) * tests <= rate * np.arange(1, len(ranked) + 1)
    return scores >= ranked[passing].min(initial=np.inf)
