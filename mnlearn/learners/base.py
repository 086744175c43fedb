"""What every learner shares: validation, notices about the data, and the fitted attributes."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from mnlearn.common.types import Floats, Mask
from mnlearn.data import BinaryData
from mnlearn.data.carried import are_codes_of, typed_in
from mnlearn.data.cells.keys import unquoted
from mnlearn.data.coding import encode
from mnlearn.data.evidence import Evidence, Selection
from mnlearn.data.limits import MAX_VARIABLES
from mnlearn.data.weights import weighed
from mnlearn.learners import degenerate_columns, sum_score
from mnlearn.learners.constraints import Constraints, Edges, constrain
from mnlearn.learners.missing import full_prevalences
from mnlearn.model import IsingModel
from mnlearn.model.calibration import match_marginals, match_prevalences
from mnlearn.model.incomplete import checked_min_sum
from mnlearn.model.ising import OF_NETWORK
from mnlearn.regression.pseudolikelihood.design import Design
from mnlearn.regression.pseudolikelihood.refit import refit

if TYPE_CHECKING:
    import networkx as nx


class NetworkLearner(BaseEstimator, ABC):
    """A scikit-learn estimator of an Ising network. A subclass says only how edges are chosen.

    It implements `_learn`, and inherits the checks of the data, the couplings and the model. Its
    ``__init__``, if any, stores each argument under its own name; those below default to None.

    Parameters
    ----------
    required, forbidden : pairs of column names or positions that must, or must not, be edges.
    binarize : values above this threshold count as 1; None asks for two-valued columns.

    Attributes
    ----------
    max_variables : the most columns that the class takes.
    adjacency_ : (n, n) bool.
    evidence_ : what the fit took the rows to be worth.
    names_ : the column labels.
    graph_, couplings_, model_ : computed on first use, for which the training rows are kept.
    model_scale_ : (n,) the factor from each node's `couplings_` to its couplings in `model_`. It
        is 1, except in a part so overfitted that no fields would reproduce its prevalences.
    """

    max_variables: ClassVar[int] = MAX_VARIABLES
    corrects_rows: ClassVar[bool] = False  # for their dependence and selection, unasked
    takes_ordered: ClassVar[bool] = False  # columns of more than two levels
    min_sum: int | None = None  # a parameter of the learners that use `sum_score.responses`
    required: Edges = None
    forbidden: Edges = None
    binarize: float | None = None

    def __init__(
        self, *, required: Edges = None, forbidden: Edges = None, binarize: float | None = None
    ) -> None:
        self.required, self.forbidden, self.binarize = required, forbidden, binarize

    @abstractmethod
    def _learn(self, data: BinaryData, constraints: Constraints) -> Mask:
        """Check the parameters, and return a symmetric (n, n) bool array of the chosen edges.

        `data.spins` is an (m, n) int8 array of ±1, with 0 where missing; leave it unchanged.
        `data.weights` holds the rows' frequencies, or None, and `data.names` the column labels.
        Choose only pairs that are True in `constraints.allowed`, which leaves out forbidden edges
        and constant, rare or copied columns. `fit` adds those in `constraints.required`.
        """

    def _own_couplings(self) -> Floats | None:
        """Return the method's (n, n) couplings, if they should stand in place of a refit."""
        return None

    def _predictive_model(self) -> IsingModel:
        """Return the model that `score` judges."""
        return self.model_

    def fit(
        self,
        X: Any,
        y: None = None,
        sample_weight: ArrayLike | None = None,
        *,
        weights_are: str | None = None,
    ) -> Self:
        """Learn the network of the columns of `X`.

        Whole weights count rows, and others are sampling weights, unless `weights_are` says
        "counts" or "sampling".
        """
        data = self._coded(X, sample_weight, weights_are)
        selection = Selection.plain(checked_min_sum(self.min_sum, data), data.names)
        if self.min_sum is None and data.evidence is None:
            sum_score.warn_if_selected(data)
        rows = len(data.spins) if data.weights_are == "sampling" else data.size
        evidence = Evidence(rows, data.size, data.weights_are, selection=selection)
        return self._fit(data, evidence, self._learn)

    def _coded(self, X: Any, sample_weight: Any, weights_are: str | None) -> BinaryData:
        shape: tuple[int, ...] = getattr(X, "shape", ())
        if len(shape) == 2:  # before the cost of coding it
            self._check_width(shape[1])
        data = encode(X, sample_weight, binarize=self.binarize)
        self._check_width(data.n)
        if not (self.takes_ordered or data.is_binary):
            ordered = degenerate_columns.listed(
                name for name, size in zip(data.names, data.sizes, strict=True) if size > 2
            )
            raise ValueError(
                f"{type(self).__name__} is for binary data, but these columns have more than two "
                f"values: {ordered}. The default, BayesianIsing (--method bayes), takes them as "
                "they are. Otherwise leave them out (--drop), or split them with "
                "read_table(..., binarize='median') (--binarize median)"
            )
        return data if data.evidence else weighed(data, weights_are)

    def _fit(
        self, data: BinaryData, evidence: Evidence, learn: Callable[[BinaryData, Constraints], Mask]
    ) -> Self:
        rows, mass = degenerate_columns.value_counts(data)
        rarer = np.sort(np.maximum(rows, mass), axis=0)[:-1].sum(axis=0)  # than the commonest
        constraints = constrain(data, rarer > 1, self.required, self.forbidden)
        degenerate_columns.describe(data, rows, rarer, constraints.copies)
        adjacency = learn(data, constraints) | constraints.required
        degenerate_columns.describe_separable(data, adjacency)

        for name in list(vars(self)):
            cached = isinstance(getattr(type(self), name, None), cached_property)
            if cached or name == "feature_names_in_":
                delattr(self, name)
        self._data, self._copies, self._min_sum = data, constraints.copies, evidence.min_sum
        self.evidence_ = evidence
        self._learned = np.flatnonzero(adjacency)
        if data.is_binary:
            self._prevalences = (mass[1] + 0.25) / (mass.sum(axis=0) + 0.5)  # never 0 or 1
            self._prevalences[rarer > 0] = mass[1, rarer > 0] / mass.sum(axis=0)[rarer > 0]
        for i, j in [*constraints.copies.items(), *constraints.idle]:
            adjacency[i, j] = adjacency[j, i] = True
        self.adjacency_ = adjacency
        self.names_ = list(data.names)
        self.n_features_in_ = data.n
        if all(isinstance(name, str) for name in data.names):
            self.feature_names_in_ = np.array(data.names, dtype=object)
        return self

    def score(self, X: Any, y: None = None, sample_weight: ArrayLike | None = None) -> float:
        """Return the weighted mean pseudo-log-likelihood of held-out rows, in nats."""
        check_is_fitted(self)
        if isinstance(X, pd.DataFrame):  # a CSV file of ours quotes names that look like formulas
            known = set(self.names_)
            X = X.rename(
                columns=lambda c: unquoted(c) if isinstance(c, str) and c not in known else c
            )
        if isinstance(X, pd.DataFrame) and set(X.columns) == set(self.names_):
            X = X[self.names_]
        elif isinstance(X, pd.DataFrame) and hasattr(self, "feature_names_in_"):
            odd = sorted(set(X.columns) ^ set(self.names_), key=str)
            raise ValueError(
                f"X must have the columns seen in fit; check {degenerate_columns.listed(odd)}"
            )
        shape: tuple[int, ...] = np.shape(X) if isinstance(X, list) else getattr(X, "shape", ())
        if len(shape) == 2 and shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        model = self._predictive_model()
        if not self._data.is_binary:
            return model.pseudo_log_likelihood(X, sample_weight)
        levels = self._data.levels  # which split any rows that carry a coding
        split = self.binarize is not None and not (typed_in(X) or are_codes_of(X, levels))
        rows = encode(X, binarize=self.binarize if split else None, levels=levels).to_frame()
        unlabelled = IsingModel(model.sparse_couplings, model.fields)
        return unlabelled.pseudo_log_likelihood(rows.to_numpy(), sample_weight)

    @cached_property
    def graph_(self) -> "nx.Graph":
        """The network over all column names. An edge's `weight` and `coupling` are both its J."""
        import networkx as nx

        check_is_fitted(self)
        graph = nx.Graph()
        graph.add_nodes_from(self.names_)
        for i, j in np.argwhere(np.triu(self.adjacency_)):
            coupling = float(self.couplings_[i, j])
            graph.add_edge(self.names_[i], self.names_[j], coupling=coupling, weight=coupling)
        return graph

    @cached_property
    def couplings_(self) -> Floats:
        """The (n, n) couplings of the network."""
        check_is_fitted(self)
        own = self._own_couplings()
        learned = np.zeros_like(self.adjacency_)
        learned.flat[self._learned] = True
        return self._with_copies(refit(Design(self._data), learned)[0] if own is None else own)

    @cached_property
    def model_(self) -> IsingModel:
        """The joint distribution, which carries the network."""
        return self._joint_model(self._network())

    @cached_property
    def model_scale_(self) -> Floats:
        """The (n,) factors by which `model_` had to weaken each node's couplings."""
        if not self.model_.origin.startswith(OF_NETWORK):
            return np.ones(self.n_features_in_)
        given = abs(self.couplings_).sum(axis=1)
        kept = abs(self.model_.sparse_couplings).sum(axis=1)
        return np.divide(kept, given, out=np.ones(len(given)), where=given > 0).round(6)

    def _with_copies(self, couplings: Floats) -> Floats:
        """Return the couplings with each duplicate column tied to its original."""
        couplings = couplings.copy()
        # A copy that never differed in m rows is tied as if it differed once in 2m + 2.
        tie = np.log(2 * self._data.size + 1) / 2
        steps = self._data.sizes - 1
        for copy, original in self._copies.items():
            own = self._sign(copy, original) * tie * steps[copy] ** 2
            couplings[copy, original] = couplings[original, copy] = own
        return couplings

    def _network(self) -> IsingModel:
        """Return `couplings_` as a model without fields."""
        return IsingModel.on(self._data, self.couplings_)

    def _joint_model(self, network: IsingModel) -> IsingModel:
        """Return the network with fields fitted to the training rows."""
        if self._min_sum:
            return match_marginals(network, self._data, self._min_sum)
        return match_prevalences(network, self._full_prevalences)

    @cached_property
    def _full_prevalences(self) -> Floats:
        """The prevalences that the training rows would show if no cell were missing."""
        return self._completed_prevalences(search=not self.corrects_rows)

    def _completed_prevalences(self, search: bool) -> Floats:
        if self._data.spins.all():
            return self._prevalences
        usable = np.maximum(*degenerate_columns.value_counts(self._data)).min(axis=0) > 1
        usable[list(self._copies)] = False
        allowed = np.outer(usable, usable) & ~np.eye(len(usable), dtype=bool)
        prevalences = full_prevalences(self._data, allowed, self._prevalences, search)
        for copy, original in self._copies.items():
            same = self._sign(copy, original) > 0
            prevalences[copy] = prevalences[original] if same else 1 - prevalences[original]
        return prevalences

    def _sign(self, copy: int, original: int) -> int:
        return 1 if np.array_equal(*self._data.spins[:, [copy, original]].T) else -1

    def _check_width(self, n: int) -> None:
        if n > self.max_variables:
            advice = (
                f"StepwiseIsing (--method stepwise) takes up to {MAX_VARIABLES:,}"
                if n <= MAX_VARIABLES
                else f"pick at most {MAX_VARIABLES:,}, which StepwiseIsing takes, or transpose the "
                "table if the variables are in its rows"
            )
            raise ValueError(
                f"{n:,} columns are more than {type(self).__name__}'s limit of "
                f"{self.max_variables:,}; {advice}"
            )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "adjacency_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags


def as_model(given: IsingModel | NetworkLearner) -> IsingModel:
    """Return the network of a model or a fitted learner, as a model with no other couplings.

    It is to be drawn and measured. `on_network` gives one with fields, which can be sampled.
    """
    if isinstance(given, IsingModel):
        return given if given.is_network else given.with_parameters(given.network)
    return _fitted(given)._network()


def model_of(given: IsingModel | NetworkLearner) -> IsingModel:
    """Return a model as it is, and of a fitted learner its `model_`."""
    return given if isinstance(given, IsingModel) else _fitted(given).model_


def _fitted(given: object) -> NetworkLearner:
    if not isinstance(given, NetworkLearner):
        raise ValueError(f"expected an IsingModel or a fitted learner, not {type(given).__name__}")
    check_is_fitted(given, msg="this %(name)s is not fitted; call its fit(table) first")
    return given
