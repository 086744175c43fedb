"""Find out what a table's rows are worth, once, for the fit and for all that resamples it."""

import warnings
from dataclasses import replace
from typing import Any

import pandas as pd

from mnlearn.common.checks import choice
from mnlearn.data import BinaryData, DataWarning
from mnlearn.data.carried import clusters_of
from mnlearn.data.coding import encode
from mnlearn.data.evidence import Evidence, Selection, numbered_clusters
from mnlearn.data.identifiers import stacked_waves, unnamed_identifier
from mnlearn.data.weights import weighed
from mnlearn.learners import dependence, sum_score
from mnlearn.learners.covariates import Covariates, beside, encode_covariates
from mnlearn.learners.degenerate_columns import about_middle
from mnlearn.learners.design_effects import Scores, with_weights
from mnlearn.learners.subscale import selected_on
from mnlearn.model.incomplete import checked_min_sum

ROWS = ("auto", "independent", "series")


def assess(
    X: Any,
    learner: object,
    sample_weight: Any = None,
    *,
    covariates: Any = None,
    clusters: Any = None,
    weights_are: str | None = None,
) -> BinaryData:
    """Code a table as `learner` would, and return it with its `evidence`.

    Coded rows that have theirs are returned as they are. So a resample made by
    ``replace(data, spins=..., weights=...)`` is fitted under the design of the original.
    """
    data = encode(X, sample_weight, binarize=getattr(learner, "binarize", None))
    if data.evidence is not None:
        return data
    data = weighed(data, weights_are)
    labels = cluster_labels(clusters, X, sample_weight, data, learner)
    with warnings.catch_warnings(action="ignore", category=DataWarning):  # the fit tells of them
        terms = encode_covariates(covariates, X, sample_weight, data, labels)
    return replace(data, evidence=evidence_of(data, learner, terms, labels))


def heeds_rows(learner: object) -> bool:
    """Whether rows may be tied together unasked, as by an identifier that repeats."""
    return getattr(learner, "rows", "auto") != "independent"


def cluster_labels(
    given: Any, X: Any, sample_weight: Any, data: BinaryData, learner: object
) -> pd.Series | None:
    """Return the cluster of each row of `data`: as `given`, or the identifier that `X` carries."""
    if given is None and heeds_rows(learner) and (given := clusters_of(X)) is None:
        return stacked_waves(data) if (found := unnamed_identifier(data)) is None else found
    if given is None:
        return None
    frame = beside(given, "clusters", X, sample_weight, data)
    if frame.shape[1] != 1:
        raise ValueError(f"clusters must be one label a row, not {frame.shape[1]} columns")
    return frame.iloc[:, 0]


def evidence_of(
    data: BinaryData, learner: object, terms: Covariates, labels: pd.Series | None
) -> Evidence:
    """Return the evidence of rows that are `weighed`; `terms` are their covariates."""
    rows = choice("rows", getattr(learner, "rows", "auto"), ROWS)
    counted = data.weights_are == "counts"
    if rows == "series" and counted:
        raise ValueError("rows with counts have no order in time; give each time a row of its own")
    stated = getattr(learner, "min_sum", None)
    selection = Selection.plain(checked_min_sum(stated, data), data.names)
    if stated is None and getattr(learner, "corrects_rows", False):
        selection = selected_on(data) or sum_score.of_listed_items(data)
    elif stated is None:
        sum_score.warn_if_selected(data)

    clusters = None if labels is None else numbered_clusters(labels)
    table = Scores(about_middle(data), data.spins != 0, data.weights, counted, terms.values)
    tied = with_weights(table, dependence.of_rows(table, clusters, rows))
    if selection and stated is None and tied.block > 1:  # a slow wave may turn round at a cliff
        selection = selection._replace(strict=False)
    return Evidence(
        rows=data.size if counted else len(data.spins),
        size=data.size,
        weights=data.weights_are,
        clusters=clusters,
        cluster_name=labels.name if labels is not None and isinstance(labels.name, str) else None,
        selection=selection,
        selection_found=stated is None and selection is not None,
        as_given=terms.as_given,
        products=terms.products,
        **tied._asdict(),
    )


def tell(evidence: Evidence, learner: object, clusters_given: bool) -> None:
    """Warn of each correction that was made unasked, and say how to turn it off."""
    notices = []
    if evidence.clusters is not None and not clusters_given:
        notices.append(
            f"{evidence.cluster_name or 'the identifier'!r} repeats, so rows that share it are "
            "taken as a cluster; if they are unrelated, give rows='independent' "
            "(--rows independent)"
        )
    if evidence.block > 1 and getattr(learner, "rows", "auto") == "auto":
        notices.append(
            f"neighbouring rows are alike, so they are taken as a time series, worth about "
            f"{evidence.effective_rows:,.0f} independent rows; if they are only sorted, give "
            "rows='independent' (--rows independent)"
        )
    if evidence.selection_found:
        notices.append(
            f"the rows have {evidence.selection}, where more with less would be expected, so the "
            "fit is corrected for a selection on it; min_sum=0 (--min-sum 0) turns that off"
        )
    for notice in notices:
        warnings.warn(notice, DataWarning, stacklevel=3)
