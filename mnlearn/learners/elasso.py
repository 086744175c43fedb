"""eLasso, the method of R's IsingFit."""

from dataclasses import KW_ONLY, dataclass
from functools import partial

import numpy as np

from mnlearn.common.checks import choice, non_negative
from mnlearn.common.types import Floats, Mask
from mnlearn.data import BinaryData
from mnlearn.learners.base import NetworkLearner
from mnlearn.learners.constraints import Constraints, Edges
from mnlearn.learners.missing import imputing_design
from mnlearn.learners.neighborhood import RULES, join_neighborhoods, warn_unless_converged
from mnlearn.learners.sum_score import responses
from mnlearn.regression.penalised.nodes import regress_together
from mnlearn.regression.penalised.problem import Nodewise
from mnlearn.regression.penalised.tuning import isingfit_ebic


@dataclass(eq=False, repr=False)
class ELasso(NetworkLearner):
    """A lasso-logistic path for each node on standardised predictors, cut at its lowest EBIC.

    Parameters
    ----------
    gamma : the weight of EBIC's term for the number of predictors; 0 gives BIC.
    rule : "and" keeps an edge that both ends select, "or" one that either does.
    exact : solve every regression to its optimum. By default they are solved as glmnet solves
        them, which reproduces IsingFit, but can fail on a rare column, with a warning.
    min_sum : if rows were kept only for having at least so many ones, that number. A node's
        regression then uses the rows in which the other columns reach it.
    n_jobs : joblib workers. The result does not depend on it.
    required, forbidden : pairs of columns that are joined and unpenalised, or never joined.
    binarize : if given, values above it count as 1.

    Attributes
    ----------
    weights_ : (n, n) each edge's mean of its two directions, in the 0/1 coding.
    thresholds_ : (n,) the regressions' intercepts, in the 0/1 coding.
    lambdas_ : (n,) the chosen penalties, on glmnet's scale.

    A column that is constant, rare or a copy is left out of the regressions: it has no weights,
    a penalty of 0, and its smoothed log-odds for a threshold.
    """

    gamma: float = 0.25
    rule: str = "and"
    _: KW_ONLY
    exact: bool = False
    min_sum: int | None = None
    n_jobs: int | None = None
    required: Edges = None
    forbidden: Edges = None
    binarize: float | None = None

    def _learn(self, data: BinaryData, constraints: Constraints) -> Mask:
        non_negative("gamma", self.gamma)
        choice("rule", self.rule, RULES)
        design = imputing_design(data, constraints.allowed)
        problem = Nodewise.of(design, constraints.allowed, constraints.required)
        problem = problem.distinct().standardised()
        if self.min_sum:
            rows = BinaryData(problem.columns.T, data.names)
            problem = problem.standardised_within(responses(rows, self.min_sum).T.copy())
        tuning = partial(
            isingfit_ebic,
            gamma=self.gamma,
            covariates=constraints.usable.sum() - 1,
            exact=self.exact,
        )
        fits = regress_together(problem, tuning, n_jobs=self.n_jobs)
        advice = "their paths end early" + (
            "" if self.exact else ", as in IsingFit, and may miss edges that exact=True finds"
        )
        warn_unless_converged(fits.converged, data.names, advice)
        adjacency = join_neighborhoods(fits.coef, self.rule) | constraints.required

        # With spins s = 2x - 1, b + w·s is (b - Σw) + 2w·x.
        self.weights_ = np.where(adjacency, fits.coef + fits.coef.T, 0.0)
        log_odds = 2 * np.arctanh(problem.means * problem.sizes / (problem.sizes + 1))
        intercepts = fits.intercept - fits.coef.sum(axis=1)
        self.thresholds_ = np.where(constraints.usable, intercepts, log_odds)
        self.lambdas_ = fits.alpha
        return adjacency

    def _own_couplings(self) -> Floats:
        return self.weights_ / 4
