"""The cases that are resampled, and the fit of a learner to some of them."""

import warnings
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from mnlearn.common.fingerprint import digest
from mnlearn.common.types import Counts, Floats, Indices
from mnlearn.data import BinaryData, DataWarning
from mnlearn.data.coding import encode, typed_frame
from mnlearn.learners.base import NetworkLearner
from mnlearn.learners.names import DEFAULT, make_learner
from mnlearn.learners.other_estimators import adjacency_of, couplings_of
from mnlearn.regression.pseudolikelihood.design import Design
from mnlearn.regression.pseudolikelihood.refit import refit

_FEW_CLUSTERS = 20  # with fewer, the spread among clusters is itself a rough guess


class Rows(NamedTuple):
    """What a learner is fitted to: the coded rows, and their covariates if any."""

    data: BinaryData
    covariates: pd.DataFrame | None = None


@dataclass(frozen=True)
class Cases:
    """The units that are resampled.

    A row of whole weight w stands for w cases. If any weight is a fraction, as in a survey, each
    row is one case that keeps its weight wherever it is drawn. With `clusters`, which numbers each
    row's cluster from 0, a cluster's cases are drawn together.
    """

    data: BinaryData
    counts: Counts
    covariates: pd.DataFrame | None = None
    clusters: Indices | None = None

    @classmethod
    def of(cls, rows: Rows, clusters: pd.Series | None = None) -> "Cases":
        """Count the cases in each row."""
        weights = rows.data.weights
        counts = np.ones(len(rows.data.spins), dtype=np.int64)
        if weights is not None and (weights == weights.round()).all():
            counts = weights.astype(np.int64)
        numbers = None if clusters is None else _number_clusters(clusters)
        return cls(rows.data, counts, rows.covariates, numbers)

    @property
    def units(self) -> Counts:
        """How many things there are to draw: in each row or, with clusters, one a cluster."""
        return self.counts if self.clusters is None else np.ones(self.clusters.max() + 1, np.int64)

    @property
    def total(self) -> int:
        """The number of cases, or of clusters."""
        return int(self.units.sum())

    def with_replacement(self, rng: np.random.Generator, strata: Indices | None = None) -> Counts:
        """Draw as many units as each stratum has; return the cases of each row."""
        units = self.units
        drawn = np.zeros_like(units)
        for own in [slice(None)] if strata is None else (strata == s for s in np.unique(strata)):
            drawn[own] = rng.multinomial(units[own].sum(), units[own] / units[own].sum())
        return self._by_row(drawn)

    def without_replacement(self, rng: np.random.Generator, size: int) -> Counts:
        """Draw `size` different units; return the cases of each row."""
        return self._by_row(rng.multivariate_hypergeometric(self.units, size))

    def take(self, counts: Counts) -> Rows:
        """Return the rows that hold `counts` cases of each."""
        data = self.data
        if data.weights is None:
            rows, weights = np.repeat(np.arange(len(counts)), counts), None
        else:
            rows = np.flatnonzero(counts)
            weights = (data.weights / self.counts * counts)[rows]
        covariates = None
        if self.covariates is not None:
            covariates = self.covariates.take(rows).reset_index(drop=True)
        return Rows(replace(data, spins=data.spins[rows], weights=weights), covariates)

    def identity(self) -> list[Any]:
        """Return what tells these cases from others, for a checkpoint."""
        covariates = None if self.covariates is None else self.covariates.to_csv(lineterminator=";")
        clusters = None if self.clusters is None else self.clusters.astype(np.int64)
        names = list(map(str, self.data.names))
        return [self.data.spins, names, self.data.weights, covariates, clusters]

    def _by_row(self, drawn: Counts) -> Counts:
        return drawn if self.clusters is None else drawn[self.clusters] * self.counts


def prepare_learner(learner: Any) -> Any:
    """Return an unfitted, seeded copy of the learner, or the default one."""
    learner = make_learner(DEFAULT) if learner is None else clone(learner, safe=False)
    if not hasattr(learner, "fit") or isinstance(learner, type):
        raise ValueError(f"learner must be an estimator, such as BayesianIsing(), not {learner!r}")
    if getattr(learner, "random_state", 0) is None:
        learner.random_state = 0
    return learner


def prepare_rows(X: Any, learner: Any, sample_weight: Any, covariates: Any) -> Rows:
    """Code a table for `learner`, without the rows of weight 0."""
    data = encode(X, sample_weight, binarize=getattr(learner, "binarize", None))
    if data.n < 2 or len(data.spins) < 2:
        raise ValueError(f"at least 2 rows and 2 columns are needed, not {data.spins.shape}")
    if covariates is None:
        return Rows(data)
    if not has_fit_parameter(learner, "covariates"):
        raise ValueError(
            f"{type(learner).__name__} takes no covariates; BayesianIsing (--method bayes) does"
        )
    frame = _beside(covariates, "covariates", X, sample_weight, data)
    named = isinstance(covariates, pd.DataFrame | pd.Series | dict)
    return Rows(data, typed_frame(frame) if named and not isinstance(X, BinaryData) else frame)


def prepare_clusters(clusters: Any, X: Any, sample_weight: Any, rows: Rows) -> pd.Series | None:
    """Return the label of the cluster of each of `rows`, which came from `X`."""
    if clusters is None:
        return None
    labels = _beside(clusters, "clusters", X, sample_weight, rows.data)
    if labels.shape[1] != 1:
        raise ValueError(f"clusters must be one label a row, not {labels.shape[1]} columns")
    return labels.iloc[:, 0]


def prepare(
    X: Any, learner: Any, sample_weight: Any, covariates: Any, clusters: Any
) -> tuple[Cases, Any]:
    """Check the arguments of an analysis of one table; return its cases and its learner."""
    learner = prepare_learner(learner)
    rows = prepare_rows(X, learner, sample_weight, covariates)
    return Cases.of(rows, prepare_clusters(clusters, X, sample_weight, rows)), learner


def check_same_order(X: Any, given: Any, name: str) -> None:
    """Refuse rows that are matched by position, if their labels ask for another match."""
    if isinstance(X, pd.DataFrame) and isinstance(given, pd.DataFrame | pd.Series):
        shuffled = not X.index.equals(given.index) and X.index.isin(given.index).all()
        if shuffled:
            raise ValueError(
                f"the rows of {name} have the same labels in another order; put them in one order "
                "with .loc, or pass arrays to match them by position"
            )


def fit(learner: Any, rows: Rows) -> Any:
    """Return a fitted copy of `learner`, with `couplings_`, `adjacency_` and `names_` at least."""
    learner, (data, covariates) = clone(learner, safe=False), rows
    extra = {} if covariates is None else {"covariates": covariates}
    if isinstance(learner, NetworkLearner) and len(data.spins) > 1:
        return learner.fit(data, **extra)
    # Someone else's estimator gets a DataFrame, and is spared the constant columns.
    couplings = np.zeros((data.n, data.n))
    varying = np.flatnonzero((data.spins > 0).any(axis=0) & (data.spins < 0).any(axis=0))
    if len(varying) > 1:
        names = tuple(data.names[k] for k in varying)
        part = BinaryData(np.ascontiguousarray(data.spins[:, varying]), names, data.weights)
        couplings[np.ix_(varying, varying)] = _foreign_couplings(learner, part, extra)
    return SimpleNamespace(couplings_=couplings, adjacency_=couplings != 0, names_=list(data.names))


def identity(learner: Any, *estimates: Floats) -> list[Any]:
    """Return what tells a learner from others, for a checkpoint.

    Its estimates stand for its code: a release that changes them takes up no earlier resamples.
    """
    if type(learner).__module__.startswith("mnlearn."):
        settings = learner.get_params() | {"n_jobs": None}
        if settings.get("rows") == "auto":  # as records from before that parameter have it
            del settings["rows"]
        known_by = [type(learner).__name__, digest(settings)]
    else:
        known_by = [digest(learner)]
    return [*known_by, *(np.round(values, 3) + 0.0 for values in estimates)]


def _foreign_couplings(learner: Any, data: BinaryData, extra: dict[str, Any]) -> Floats:
    weights = {} if data.weights is None else {"sample_weight": data.weights}
    learner.fit(data.to_frame(), **weights, **extra)
    # Given `adjacency_`, only `couplings_` takes the place of a refit on those edges.
    if hasattr(learner, "couplings_") or not hasattr(learner, "adjacency_"):
        couplings = couplings_of(learner, data.n)
        if couplings is not None:
            return couplings
    return refit(Design(data), adjacency_of(learner, data.names))[0]


def _beside(given: Any, name: str, X: Any, sample_weight: Any, data: BinaryData) -> pd.DataFrame:
    """Return values that are given for each row of `X`, for the rows that `data` kept."""
    kept = np.ones(len(data.spins), bool)
    if sample_weight is not None:
        kept = np.asarray(sample_weight, float) > 0
    frame = pd.DataFrame([given] if np.isscalar(given) else given).infer_objects()
    if len(frame) != len(kept):
        raise ValueError(
            f"{name} must hold values for each of the {len(kept):,} rows, as a column of a table "
            f"does, and not the names of columns; it has {len(frame):,}"
        )
    check_same_order(X, given, name)
    return frame[kept].reset_index(drop=True)


def _number_clusters(labels: pd.Series) -> Indices:
    numbers, known = pd.factorize(labels)
    if alone := np.count_nonzero(numbers < 0):
        numbers[numbers < 0] = len(known) + np.arange(alone)
        message = f"rows without a cluster count as one cluster each: {alone:,}"
        warnings.warn(message, DataWarning, stacklevel=5)
    count = len(known) + alone
    if count < 2:
        raise ValueError("all rows are in one cluster, which leaves nothing to resample")
    if count < _FEW_CLUSTERS:
        message = f"with only {count} independent clusters, the intervals tend to be too narrow"
        warnings.warn(message, DataWarning, stacklevel=5)
    return numbers
