"""Neighbourhood selection by ℓ1-regularised logistic regression.

Algorithm 2 of Malagò, Matteucci and Valentini, "Introducing ℓ1-regularized logistic regression in
Markov networks based EDAs" (2011), after Ravikumar, Wainwright and Lafferty (2010).
"""

from dataclasses import KW_ONLY, dataclass
from functools import partial

import numpy as np
from sklearn.utils import check_random_state

from mnlearn.common.checks import choice, non_negative
from mnlearn.common.types import Mask
from mnlearn.data import BinaryData
from mnlearn.learners.base import NetworkLearner
from mnlearn.learners.constraints import Constraints, Edges
from mnlearn.learners.missing import imputing_design
from mnlearn.learners.neighborhood import RULES, join_neighborhoods, regress_twice
from mnlearn.regression.penalised import tuning
from mnlearn.regression.penalised.nodes import SOLVERS, regress_in_turn, regress_together
from mnlearn.regression.penalised.problem import Nodewise

EBIC_GAMMA = 1.0  # strict, since the "or" rule gives each false edge two chances


@dataclass(eq=False, repr=False)
class L1Neighborhood(NetworkLearner):
    """Join each variable to those that its ℓ1-penalised logistic regression selects.

    Node i minimises mean ln(1 + exp(-x_i (b + w·x))) + α‖w‖₁ on ±1 values, so w estimates 2J.

    "ebic" refits each support on a path of 100 penalties, with γ = 1. "cv" takes the largest of 40
    whose loss is within a standard error of the lowest.

    Parameters
    ----------
    alpha : a number; "theory" for the paper's √(ln n / m); or "ebic" or "cv" to choose one for each
        node along a path, by the extended BIC or by five-fold cross-validation.
    rule : "or" keeps an edge that either end selects, "and" one that both do.
    solver : "native", or "sklearn" or "cvxpy", which are far slower and serve as references.
    reduced : regress each variable only on later ones, keeping the weights already found.
    n_jobs : joblib workers for the complete form. The result does not depend on it.
    random_state : seeds the folds of "cv".
    required, forbidden : pairs of columns that are joined and unpenalised, or never joined.
    binarize : if given, values above it count as 1.

    Attributes
    ----------
    coef_ : (n, n); ``coef_[i, j]`` is node i's w on node j, at the optimum for all columns as
        given. The graph ignores rare columns and copies, so there the two can differ.
    intercept_, alpha_ : (n,) each node's b and α.
    """

    alpha: float | str = "theory"
    rule: str = "or"
    solver: str = "native"
    reduced: bool = False
    n_jobs: int | None = None
    _: KW_ONLY
    random_state: int | np.random.RandomState | None = 0
    required: Edges = None
    forbidden: Edges = None
    binarize: float | None = None

    def _learn(self, data: BinaryData, constraints: Constraints) -> Mask:
        """Algorithm 2 of the paper, whose loop over the variables runs inside the solver."""
        self._check_parameters()
        design = imputing_design(data, constraints.allowed)
        problem = Nodewise.of(design, ~constraints.forbidden, constraints.required)
        # Set λ = √(ln n / m), or as `alpha` says.
        problem, penalty = self._penalty(problem)
        # For each i, solve the logistic regression of X_i over the other variables (Eq. 6).
        form = regress_in_turn if self.reduced else partial(regress_together, n_jobs=self.n_jobs)
        regress = partial(form, tuning=penalty, solve=SOLVERS[self.solver])
        given, usable = regress_twice(regress, problem, constraints, data.names)
        self.coef_, self.intercept_, self.alpha_ = given.coef, given.intercept, given.alpha
        # Add the edge (i, j) if the j-th component of θ_i is not 0.
        return join_neighborhoods(usable.coef, self.rule) & constraints.allowed

    def _check_parameters(self) -> None:
        non_negative("alpha", self.alpha, ("theory", "ebic", "cv"))
        choice("rule", self.rule, RULES)
        choice("solver", self.solver, SOLVERS)
        if not isinstance(self.reduced, bool | np.bool_):
            raise ValueError(f"reduced must be True or False, not {self.reduced!r}")

    def _penalty(self, problem: Nodewise) -> tuple[Nodewise, tuning.Tuning]:
        """Return how α is chosen, and the problem in the form that suits that best."""
        if self.alpha == "theory":  # Eq. 7
            return problem, partial(tuning.fixed, alphas=problem.per_root_size(np.log(problem.n)))
        if self.alpha == "ebic":
            return problem.distinct(), partial(tuning.refitted_ebic, gamma=EBIC_GAMMA)
        if self.alpha == "cv":
            seeded = self.random_state is not None
            seed = check_random_state(self.random_state).randint(2**31) if seeded else None
            problem = problem.distinct()
            folds = tuning.draw_folds(problem.weights, np.random.default_rng(seed))
            return problem, partial(tuning.cross_validated, folds=folds)
        return problem, partial(tuning.fixed, alphas=np.full(problem.n, float(self.alpha)))
