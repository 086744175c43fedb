"""The default optimiser as a feature selector for scikit-learn."""

import math
import warnings
from collections.abc import Callable
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy.optimize import LinearConstraint
from sklearn.base import BaseEstimator, MetaEstimatorMixin, is_classifier
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_selection import SelectorMixin
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv, cross_val_score
from sklearn.utils import check_random_state, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from eda.algorithms.names import make_optimizer
from eda.types import Values
from mnlearn.common.checks import share, whole_number
from mnlearn.common.parallel import progress
from mnlearn.common.types import Mask


class FeatureSelector(SelectorMixin, MetaEstimatorMixin, BaseEstimator):
    """Search for the subset of features with the best cross-validated score.

    Every subset is scored on the same folds, and none twice. Of equal scores, the smallest subset
    wins. A subset on which the estimator fails ranks below all others.

    Parameters
    ----------
    estimator : an unfitted estimator, of which copies are fitted.
    max_features : the most features to keep, as a number or a fraction; by default any number.
    budget : the most subsets to score. Each takes one fit for each fold.
    cv, scoring : as for `sklearn.model_selection.cross_val_score`.
    n_jobs : how many folds are fitted at once. It does not change the result.
    random_state : the seed of the search.

    Attributes
    ----------
    support_ : the mask of the selected features.
    best_score_ : their mean score. As the best of many it is optimistic: judge on a test set.
    n_fits_ : how often the estimator was fitted.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> selector = FeatureSelector(GaussianNB(), max_features=1, random_state=0)
    >>> selector.fit(*load_iris(return_X_y=True)).get_support(indices=True).tolist()
    [3]
    """

    def __init__(
        self,
        estimator: Any,
        max_features: float | None = None,
        budget: int = 300,
        cv: Any = 5,
        scoring: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.max_features = max_features
        self.budget = budget
        self.cv = cv
        self.scoring = scoring
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Select the features; `groups` go to the splitter."""
        scorer, tags = check_scoring(self.estimator, self.scoring), get_tags(self)
        finite = "allow-nan" if tags.input_tags.allow_nan else True
        X = validate_data(self, X, accept_sparse="csc", ensure_all_finite=finite)
        if y is None and tags.target_tags.required:
            raise ValueError("FeatureSelector requires y to be passed, but the target y is None")
        n, most = X.shape[1], self._most(X.shape[1])
        splitter = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        folds = list(splitter.split(X, y, groups))
        settings = {"cv": folds, "scoring": scorer, "n_jobs": self.n_jobs, "error_score": "raise"}
        errors: list[Exception] = []

        def score(subset: Mask) -> float:
            try:
                return cross_val_score(self.estimator, X[:, subset], y, **settings).mean()
            except Exception as error:
                errors.append(error.with_traceback(None) if errors else error)
                return math.nan

        subsets, scores = self._search(score, n, most)
        if not np.isfinite(scores).any():
            raise errors[0] if errors else ValueError("no subset of features has a finite score")
        if errors:
            message = f"the estimator failed on {len(errors)} subsets, first with {errors[0]!r}"
            warnings.warn(message, FitFailedWarning, stacklevel=2)
        best = np.lexsort([subsets.sum(axis=1), -scores])[0]  # NaN sorts last
        self.support_, self.best_score_ = subsets[best].copy(), float(scores[best])
        self.n_fits_ = len(scores) * len(folds)
        return self

    def _search(self, score: Callable[[Mask], float], n: int, most: int) -> tuple[Mask, Values]:
        """Return the subsets that were tried, and their scores."""
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        sizes = LinearConstraint(np.ones(n), 1, most)
        optimizer = make_optimizer("auto", n, seed=seed, constraints=sizes)
        optimizer.budget = budget = whole_number("budget", self.budget)
        subsets: list[Mask] = []
        scores: list[float] = []
        # All features come first where they may, so that no subset that scores less is selected.
        asked = np.ones((1, n)) if most == n else optimizer.ask(budget)
        with progress(total=budget, label="subsets") as bar:
            while len(asked):
                for subset in asked == 1:
                    subsets.append(subset)
                    scores.append(score(subset))
                    bar.update()
                optimizer.tell(asked, scores[-len(asked) :])
                asked = optimizer.ask(budget - len(scores)) if len(scores) < budget else []
        return np.array(subsets), np.array(scores)

    def _most(self, n: int) -> int:
        if self.max_features is None:
            return n
        if isinstance(self.max_features, Integral):
            return min(n, whole_number("max_features", self.max_features))
        return max(1, math.floor(n * share("max_features, if no integer,", self.max_features)))

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self, "support_")
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.input_tags.allow_nan = inner.input_tags.allow_nan
        tags.input_tags.sparse = inner.input_tags.sparse
        tags.input_tags.positive_only = inner.input_tags.positive_only
        tags.target_tags.required = inner.target_tags.required
        return tags
