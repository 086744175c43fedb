"""The default optimiser as a feature selector for scikit-learn."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy.optimize import LinearConstraint
from scipy.sparse import issparse
from sklearn import get_config
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone, is_classifier
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_selection import SelectorMixin
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv, cross_val_score
from sklearn.utils import _safe_indexing, check_random_state, get_tags, metadata_routing
from sklearn.utils.validation import check_is_fitted, validate_data

from eda.algorithms.names import make_optimizer
from eda.types import Values
from mnlearn.common.checks import share, whole_number
from mnlearn.common.parallel import progress
from mnlearn.common.types import Mask


@dataclass(eq=False, repr=False)
class FeatureSelector(SelectorMixin, MetaEstimatorMixin, BaseEstimator):
    """Search for the subset of features with the best cross-validated score.

    Every subset is scored on the same folds, and none twice. Of equal scores, the smallest subset
    wins. A subset on which the estimator fails ranks below all others. A data frame's columns reach
    the estimator with their names, types and gaps.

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

    estimator: Any
    max_features: float | None = None
    budget: int = 300
    cv: Any = 5
    scoring: Any = None
    n_jobs: int | None = None
    random_state: Any = None

    __metadata_request__fit = {"groups": metadata_routing.UNUSED}  # noqa: RUF012 (the splitter's)

    def fit(self, X: Any, y: Any = None, groups: Any = None, **params: Any) -> Self:
        """Select the features. `groups` go to the splitter; `params` need metadata routing."""
        scorer = check_scoring(self.estimator, self.scoring)
        X = self._validated(X, accept_sparse="csc", ensure_all_finite=False)
        if y is None and get_tags(self).target_tags.required:
            raise ValueError("FeatureSelector requires y to be passed, but the target y is None")
        n, most = X.shape[1], self._most(X.shape[1])
        for_split, for_fit, for_folds = self._routed(groups, params)
        splitter = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        folds = list(splitter.split(X, y, **for_split))
        if probed := not _is_plain(X):
            # An estimator that takes no text or gaps must say so, and not lose those columns.
            clone(self.estimator).fit(X, y, **for_fit)
        settings = {"cv": folds, "scoring": scorer, "n_jobs": self.n_jobs, "params": for_folds}
        errors: list[Exception] = []

        def score(subset: Mask) -> float:
            try:
                part = _safe_indexing(X, np.flatnonzero(subset), axis=1)
                scores = cross_val_score(self.estimator, part, y, error_score="raise", **settings)
                return scores.mean()
            except Exception as error:
                errors.append(error.with_traceback(None) if errors else error)
                return math.nan

        subsets, scores = self._search(score, n, most)
        if not np.isfinite(scores).any():
            raise errors[0] if errors else ValueError("no subset of features has a finite score")
        if errors:
            message = f"the estimator failed on {len(errors)} subsets, first with {errors[0]!r}"
            warnings.warn(message, FitFailedWarning, stacklevel=2)
        best = np.lexsort([subsets.sum(axis=1), -scores])[0]
        self.support_, self.best_score_ = subsets[best].copy(), float(scores[best])
        self.n_fits_ = len(scores) * len(folds) + probed
        return self

    def transform(self, X: Any) -> Any:
        """Keep the selected features. A data frame stays one, unless an array holds it as well."""
        support = self.get_support(indices=True)
        # The tags of a pipeline do not say whether one of its steps fills gaps.
        nested = any(hasattr(part, "fit") for part in self.estimator.get_params().values())
        finite = not (nested or get_tags(self).input_tags.allow_nan)
        X = self._validated(X, reset=False, accept_sparse="csr", ensure_all_finite=finite)
        kept = _safe_indexing(X, support, axis=1)
        wanted = getattr(self, "_sklearn_output_config", {}).get("transform")
        default = (wanted or get_config()["transform_output"]) == "default"
        return kept.to_numpy() if default and _is_frame(X) and _is_numeric(X) else kept

    def get_metadata_routing(self) -> metadata_routing.MetadataRouter:
        """Route the metadata of `fit` to the estimator, the scorer and the splitter."""
        return self._fold_router().add(splitter=self.cv, method_mapping=_calls("split"))

    def _fold_router(self) -> metadata_routing.MetadataRouter:
        router = metadata_routing.MetadataRouter(owner=self)
        router.add(estimator=self.estimator, method_mapping=_calls("fit"))
        scorer = check_scoring(self.estimator, self.scoring)
        return router.add(scorer=scorer, method_mapping=_calls("score"))

    def _routed(self, groups: Any, params: dict[str, Any]) -> tuple[dict[str, Any], ...]:
        """Return the metadata for the splitter, for one fit, and for a cross-validation."""
        if not get_config()["enable_metadata_routing"]:
            if params:
                raise ValueError(
                    f"to pass {', '.join(params)} to fit, call "
                    "sklearn.set_config(enable_metadata_routing=True)"
                )
            return {"groups": groups}, {}, {}
        if groups is not None:
            params = params | {"groups": groups}
        routed = metadata_routing.process_routing(self, "fit", **params)
        for_folds = {name: params[name] for name in self._fold_router().consumes("fit", params)}
        return routed.splitter.split, routed.estimator.fit, for_folds

    def _validated(self, X: Any, **checks: Any) -> Any:
        if _is_frame(X):
            return validate_data(self, X, skip_check_array=True, **checks)
        if isinstance(X, list) and np.asarray(X).dtype.kind == "U":  # numbers must not become text
            X = np.array(X, dtype=object)
        return validate_data(self, X, dtype=None, **checks)

    def _search(self, score: Callable[[Mask], float], n: int, most: int) -> tuple[Mask, Values]:
        """Return the subsets that were tried, and their scores."""
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        sizes = LinearConstraint(np.ones(n), 1, most)
        optimizer = make_optimizer("auto", n, seed=seed, constraints=sizes)
        optimizer.budget = budget = whole_number("budget", self.budget)
        # All features come first where they may, so that no subset that scores less is selected.
        asked = np.ones((1, n)) if most == n else optimizer.ask(1)
        with progress(total=budget, label="subsets") as bar:
            while len(asked):
                optimizer.tell(asked, [score(asked[0] == 1)])
                bar.update()
                asked = optimizer.ask(1) if optimizer.nfev < budget else []
        return optimizer._trials.points() == 1, optimizer._trials.scores()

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


def _calls(method: str) -> metadata_routing.MethodMapping:
    mapping = metadata_routing.MethodMapping().add(caller="fit", callee=method)
    return mapping.add(caller="fit_transform", callee=method)


def _is_frame(X: Any) -> bool:
    return hasattr(X, "columns")


def _is_numeric(X: Any) -> bool:
    kinds = X.dtypes if _is_frame(X) else [X.dtype]
    return all(isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in kinds)


def _is_plain(X: Any) -> bool:
    """Whether a table holds finite numbers alone."""
    return _is_numeric(X) and np.isfinite(np.asarray(X.data if issparse(X) else X, float)).all()
