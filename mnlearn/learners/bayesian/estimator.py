"""The estimator: its arguments, and the posterior in the forms that users read."""

from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from mnlearn.common.types import Floats, Mask
from mnlearn.data import BinaryData
from mnlearn.learners.base import NetworkLearner
from mnlearn.learners.bayesian.inference import ALL_PAIRS_UP_TO, infer
from mnlearn.learners.bayesian.likelihood import Likelihood
from mnlearn.learners.bayesian.ordered import OrderedLikelihood
from mnlearn.learners.bayesian.posterior import PRESENT, classify
from mnlearn.learners.constraints import Constraints, Edges
from mnlearn.learners.covariates import Covariates, encode_covariates
from mnlearn.learners.evidence import cluster_labels, evidence_of, tell
from mnlearn.model import IsingModel
from mnlearn.model.choice import AVERAGED, simplest_model
from mnlearn.model.edges import pair_table
from mnlearn.model.levels import varied


@dataclass(eq=False, repr=False)
class BayesianIsing(NetworkLearner):
    """A posterior over the couplings, under a prior learned from the table. Nothing to tune.

    Columns may be binary, ordered or continuous. docs/bayesian.md describes the method.

    Parameters
    ----------
    min_sum : if rows were kept only for a sum of their codes of at least so much, that number. By
        default it is read from the table; 0 turns the correction off.
    rows : "independent", "series" for rows in the order of time, or "auto" to find out.
    n_jobs : threads. The result does not depend on it.
    required, forbidden : pairs of column names or positions that must, or must not, be edges.
    binarize : values above this threshold count as 1; None takes the columns as they are.

    Attributes
    ----------
    inclusion_ : (n, n) the probability that a pair is an edge; `adjacency_` is where it is > 0.5.
    posterior_mean_ : (n, n) the couplings averaged over all networks.
    pairs_ : a DataFrame of source, target, mean, lower, upper (a 95 % interval), inclusion and
        evidence ("present", "absent" or "undecided"), the most probable edges first.
    couplings_ : the network, `posterior_mean_ * adjacency_`.
    model_ : the simplest model that reproduces the table; its `origin` says which that is.
    averaged_model_ : the model of `posterior_mean_`, for prediction, imputation and `score`.
    covariate_effects_ : a DataFrame of the shift in each node's field (rows) for one unit of each
        covariate (columns). Both models stand for the covariates' means.

    Above 150 columns, `pairs_`, `posterior_mean_` and `averaged_model_` leave out the negligible
    pairs. The limit is 10,000 columns.

    Examples
    --------
    >>> chain = IsingModel([[0, 0.6, 0], [0.6, 0, -0.4], [0, -0.4, 0]])
    >>> fit = BayesianIsing().fit(chain.sample(2000, seed=0))
    >>> fit.pairs_[["source", "target", "evidence"]]
       source  target evidence
    0       0       1  present
    1       1       2  present
    2       0       2   absent
    """

    corrects_rows: ClassVar[bool] = True
    takes_ordered: ClassVar[bool] = True
    min_sum: int | None = None
    _: KW_ONLY
    rows: str = "auto"
    n_jobs: int | None = None
    required: Edges = None
    forbidden: Edges = None
    binarize: float | None = None

    def fit(
        self,
        X: Any,
        y: None = None,
        sample_weight: Any = None,
        *,
        covariates: Any = None,
        clusters: Any = None,
        weights_are: str | None = None,
    ) -> Self:
        """Learn the network of `X`.

        `covariates`, a row for each of its rows, shift the fields. Rows with the same label in
        `clusters` are not independent; by default that is an identifier which `read_table` found
        to repeat. Whole weights count rows, and others are sampling weights, unless `weights_are`
        says "counts" or "sampling".
        """
        if getattr(y, "ndim", 1) > 1:
            raise ValueError("the second argument, y, has no use: write fit(X, covariates=...)")
        data = self._coded(X, sample_weight, weights_are)
        labels = None if data.evidence else cluster_labels(clusters, X, sample_weight, data, self)
        terms = encode_covariates(covariates, X, sample_weight, data, labels)
        if (evidence := data.evidence) is None:
            evidence = evidence_of(data, self, terms, labels)
            tell(evidence, self, clusters is not None)
        return self._fit(
            replace(data, evidence=evidence), evidence, partial(self._learn, covariates=terms)
        )

    def _learn(
        self, data: BinaryData, constraints: Constraints, covariates: Covariates | None = None
    ) -> Mask:
        covariates = covariates or encode_covariates(None, data, None, data)
        likelihood = _likelihood(data, covariates, self.n_jobs, covariates.rank)
        posterior, inclusion = infer(likelihood, constraints.allowed, constraints.required)
        chosen = inclusion > 0.5
        for i, j in [*constraints.copies.items(), *constraints.idle]:
            inclusion[i, j] = inclusion[j, i] = 1
        self._covariates, self._posterior, self.inclusion_ = covariates, posterior, inclusion
        self._forbidden, self._units = np.flatnonzero(constraints.forbidden), likelihood.units
        return chosen

    def _own_couplings(self) -> Floats:
        return np.where(self.adjacency_, self._matrix(self._posterior.mean()), 0.0)

    def _predictive_model(self) -> IsingModel:
        return self.averaged_model_

    @cached_property
    def posterior_mean_(self) -> Floats:
        """The (n, n) couplings averaged over all networks: the best guess at every pair."""
        check_is_fitted(self)
        return self._with_copies(self._matrix(self._posterior.mean()))

    @cached_property
    def pairs_(self) -> pd.DataFrame:
        """What is known of each pair, the most probable edges first."""
        means, posterior, n = self.posterior_mean_, self._posterior, self.n_features_in_
        fitted = posterior.first * n + posterior.second
        listed = np.ones((n, n), bool) if n <= ALL_PAIRS_UP_TO else self.adjacency_
        places = np.union1d(fitted, np.flatnonzero(np.triu(listed, 1)))
        mean, inclusion = means.flat[places], self.inclusion_.flat[places]
        lower, upper, zero = mean.copy(), mean.copy(), np.isin(places, self._forbidden)
        own = places.searchsorted(fitted)
        (lower[own], upper[own]), zero[own] = posterior.interval(), posterior.speaks_for_zero()
        table = pair_table(places, self.names_).assign(
            mean=mean,
            lower=lower,
            upper=upper,
            inclusion=inclusion,
            evidence=classify(inclusion, zero),
        )
        return table.iloc[np.lexsort((-abs(mean), -inclusion))].reset_index(drop=True)

    @cached_property
    def averaged_model_(self) -> IsingModel:
        """The model of `posterior_mean_`, with the fields that best predict each cell."""
        fields, data = self._fields(self.posterior_mean_)[0], self._data
        if data.is_binary:  # a constant column is granted half a row of its other value
            granted = np.sign(fields) * np.log(2 * self.evidence_.effective_rows + 1) / 2
            fields = np.where(varied(data) | ~data.spins.any(axis=0), fields, granted)
        return self._network().with_parameters(self.posterior_mean_, fields, AVERAGED)

    @cached_property
    def covariate_effects_(self) -> pd.DataFrame:
        """The shift in each node's field for one unit of a number, or for a category's level."""
        effects = self._fields(self.posterior_mean_)[1] / self._covariates.units
        return pd.DataFrame(effects, self.names_, self._covariates.labels)

    def _network(self) -> IsingModel:
        first, second = np.nonzero(self.couplings_)
        undecided = np.c_[first, second][self.inclusion_[first, second] < PRESENT]
        return IsingModel.on(self._data, self.couplings_, undecided)

    def _joint_model(self, network: IsingModel) -> IsingModel:
        # With covariates or a selection the model stands for other rows, so no check can choose.
        if self._covariates.labels:
            return network.with_parameters(self.couplings_, self._fields(self.couplings_)[0])
        if self._min_sum:
            return super()._joint_model(network)
        prevalences = self._full_prevalences if self._data.is_binary else None
        return simplest_model(network, self.posterior_mean_, self._data, prevalences)

    def _fields(self, couplings: Floats) -> tuple[Floats | list[Floats], Floats]:
        """Return the fields and the covariates' effects. A copy merely follows its original."""
        own = np.ones(len(couplings))
        own[list(self._copies)] = 0
        untied = sparse.diags_array(own) @ sparse.csr_array(couplings) @ sparse.diags_array(own)
        likelihood = _likelihood(self._data, self._covariates, self.n_jobs)
        if isinstance(likelihood, OrderedLikelihood):
            likelihood.measure_in(self._units)
        fields, effects = likelihood.fit_fields(untied)
        if not isinstance(fields, list):
            return fields * own, effects * own[:, None]
        for copy, original in self._copies.items():
            # With these, the tie is −|J| (s − s')² / 2, which is 0 at every level that both share.
            bend = abs(couplings[copy, original]) * np.linspace(-1, 1, len(fields[copy])) ** 2 / 2
            fields[copy], fields[original] = -bend, fields[original] - bend
        return fields, effects * own[:, None]

    def _matrix(self, values: Floats) -> Floats:
        matrix = np.zeros(self.adjacency_.shape)
        i, j = self._posterior.first, self._posterior.second
        matrix[i, j] = matrix[j, i] = values + 0.0  # turns -0.0 into 0.0
        return matrix


def _likelihood(
    data: BinaryData, covariates: Covariates, n_jobs: int | None, spent: int = 0
) -> Likelihood:
    kind = Likelihood if data.is_binary else OrderedLikelihood
    return kind(data, covariates.values, n_jobs, covariates.ridge, spent)
