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
from mnlearn.data.coding import encode
from mnlearn.learners.base import NetworkLearner
from mnlearn.learners.covariates import beside
from mnlearn.learners.evidence import assess, cluster_labels, tell
from mnlearn.learners.names import DEFAULT, make_learner
from mnlearn.learners.other_estimators import adjacency_of, couplings_of
from mnlearn.model.incomplete import columns_of
from mnlearn.model.levels import varied
from mnlearn.regression.pseudolikelihood.design import Design
from mnlearn.regression.pseudolikelihood.refit import refit

FEW_CLUSTERS = 20  # with fewer, the spread among clusters is itself a rough guess


class Rows(NamedTuple):
    """What a learner is fitted to: the coded rows, and their covariates if any."""

    data: BinaryData
    covariates: pd.DataFrame | None = None


@dataclass(frozen=True)
class Cases:
    """The units that are resampled.

    A row that is counted w times stands for w cases. Under sampling weights, each row is one case
    that keeps its weight wherever it is drawn. `clusters` numbers from 0 the cases that are drawn
    together: a cluster, or a block of a series. Rows that are taken keep the table's evidence, so
    that their fit is told the original's design and selection.
    """

    data: BinaryData
    counts: Counts
    covariates: pd.DataFrame | None = None
    clusters: Indices | None = None

    @classmethod
    def of(cls, rows: Rows) -> "Cases":
        """Count the cases in each row, and join those that the rows' evidence ties together."""
        data, evidence = rows.data, rows.data.evidence
        counts, clusters = np.ones(len(data.spins), dtype=np.int64), None
        if data.weights is not None and data.weights_are == "counts":
            # Counts that were stated to be such may be fractions; the weight keeps the remainder.
            counts = data.weights.round().clip(1).astype(np.int64)
        if evidence is not None:
            series = evidence.clusters is None and evidence.block > 1
            clusters = blocks(len(counts), evidence.block) if series else evidence.clusters
        return cls(data, counts, rows.covariates, clusters)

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
        sizes = [] if self.data.is_binary else [self.data.sizes.tolist()]
        return [self.data.spins, names, self.data.weights, covariates, clusters, *sizes]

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
    frame = beside(covariates, "covariates", X, sample_weight, data)
    return Rows(data, frame.reset_index(drop=True))


def assessed(rows: Rows, learner: Any, clusters: Any, weights_are: str | None = None) -> Rows:
    """Return the rows with their evidence, and say what was found unasked, besides clusters."""
    if rows.data.evidence is not None:
        return rows
    data, covariates = rows
    data = assess(data, learner, covariates=covariates, clusters=clusters, weights_are=weights_are)
    assert data.evidence is not None
    if getattr(learner, "corrects_rows", False):
        tell(data.evidence, learner, clusters_given=True)
    elif data.evidence.block > 1:
        message = "neighbouring rows are alike, so they are drawn in blocks; if they are only "
        warnings.warn(message + "sorted, shuffle them", DataWarning, stacklevel=4)
    return Rows(data, covariates)


def prepare(
    X: Any, learner: Any, sample_weight: Any, weights_are: Any, covariates: Any, clusters: Any
) -> tuple[Cases, Any]:
    """Check the arguments of an analysis of one table; return its cases and its learner."""
    learner = prepare_learner(learner)
    rows = prepare_rows(X, learner, sample_weight, covariates)
    labels = cluster_labels(clusters, X, sample_weight, rows.data, learner)
    if labels is not None and clusters is None:
        message = (
            f"{labels.name!r} repeats, so rows that share it are drawn together; if they are "
            "unrelated, give rows='independent' to the learner"
        )
        warnings.warn(message, DataWarning, stacklevel=3)
    if labels is not None and (alone := labels.isna().sum()):
        message = f"rows without a cluster count as one cluster each: {alone:,}"
        warnings.warn(message, DataWarning, stacklevel=3)
    cases = Cases.of(assessed(rows, learner, labels, weights_are))
    if cases.clusters is not None:
        warn_of_few(cases.clusters, stacklevel=4)
    return cases, learner


def blocks(rows: int, length: int) -> Indices:
    """Cut a series into blocks of about this length, at least two; return each row's."""
    return np.arange(rows) * max(rows // length, 2) // rows


def warn_of_few(clusters: Indices, stacklevel: int) -> None:
    """Warn if there are too few clusters or blocks to tell their spread."""
    if (count := clusters.max() + 1) < FEW_CLUSTERS:
        message = f"with only {count} independent clusters of rows, intervals may be too narrow"
        warnings.warn(message, DataWarning, stacklevel=stacklevel)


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
    """Return a fitted copy of `learner`, with `couplings_`, `adjacency_` and `names_` at least.

    A resample does not start from the whole table's fit. That leaves it nearer to the whole, with
    up to an eighth more edges, and saves few sweeps.
    """
    learner, (data, covariates) = clone(learner, safe=False), rows
    extra = {} if covariates is None else {"covariates": covariates}
    if isinstance(learner, NetworkLearner) and len(data.spins) > 1:
        return learner.fit(data, **extra)
    # Someone else's estimator gets a DataFrame, and is spared the constant columns.
    couplings = np.zeros((data.n, data.n))
    varying = np.flatnonzero(varied(data))
    if len(varying) > 1:
        part = replace(columns_of(data, varying), names=tuple(data.names[k] for k in varying))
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
    if not data.is_binary:
        raise ValueError(
            f"{type(learner).__name__} gives no couplings_, and they are fitted to given edges "
            "only in a binary table; give it couplings_, or use BayesianIsing"
        )
    return refit(Design(data), adjacency_of(learner, data.names))[0]
