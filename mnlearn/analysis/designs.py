"""The arguments of `compare`, checked and turned into a regrouping of pooled rows."""

import warnings
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mnlearn.analysis.groups import pool
from mnlearn.analysis.permutations import Clustered, Independent, Paired, PermutationScheme
from mnlearn.analysis.resampling import (
    Cases,
    Rows,
    check_same_order,
    prepare_clusters,
    prepare_rows,
)
from mnlearn.common.types import Spins
from mnlearn.data import DataWarning

MOST_GROUPS = 12  # 66 contrasts
_ALIKE = 4.0  # standard errors by which rows in the same position agree more than chance


def labelled_tables(first: Any, second: Any) -> dict[Hashable, Any]:
    """Return each group's table by its label."""
    if second is not None:
        return {"first": first, "second": second}
    tables = dict(enumerate(first, 1)) if isinstance(first, list | tuple) else first
    if not isinstance(tables, Mapping) or not 2 <= len(tables) <= MOST_GROUPS:
        raise ValueError(
            f"compare needs two tables, or one list or dict of 2 to {MOST_GROUPS} tables"
        )
    return dict(tables)


def regrouping_of(
    tables: dict[Hashable, Any],
    learner: Any,
    *,
    paired: bool,
    adjust: bool,
    sample_weight: Any,
    covariates: Any,
    clusters: Any,
) -> PermutationScheme:
    """Pool the tables, and choose what may be exchanged between them."""
    weights = _for_each(sample_weight, "sample_weight", tables)
    extras = zip(tables.values(), weights, _for_each(covariates, "covariates", tables), strict=True)
    parts = [prepare_rows(X, learner, weight, terms) for X, weight, terms in extras]
    rows = pool(parts)
    sizes = [len(part.data.spins) for part in parts]
    group = np.repeat(np.arange(len(parts)), sizes)
    given = zip(
        _for_each(clusters, "clusters", tables), tables.values(), weights, parts, strict=True
    )
    labels = [each for part in given if (each := prepare_clusters(*part)) is not None]
    if labels:
        if paired or adjust or len(labels) < len(tables):
            raise ValueError(
                "clusters must be given for every group, and go with neither paired (--paired) "
                "nor adjust_prevalence (--adjust-prevalence)"
            )
        return Clustered(Cases.of(rows, pd.concat(labels, ignore_index=True)), group)
    if not paired:
        if len(set(sizes)) == 1 and _alike(*np.split(rows.data.spins, len(sizes))[:2]):
            warnings.warn(
                "rows in the same position of two groups are alike, as if they were the same "
                "people; if so, use --paired ID_COLUMN (paired=True)",
                DataWarning,
                stacklevel=3,
            )
        return Independent(Cases.of(rows), group, adjust)

    if len(set(sizes)) > 1:
        raise ValueError(
            f"paired groups need one row for each person, in one order, but have {sizes} rows"
        )
    first, *others = tables.values()
    for other in others:
        check_same_order(first, other, "the paired groups")
    if not all(np.array_equal(weights[0], other) for other in weights[1:]) or (
        rows.data.weights is not None and np.ptp(rows.data.weights.reshape(len(sizes), -1), 0).any()
    ):
        raise ValueError("paired rows need the same weight in every group")
    rows = _one_row_a_case(rows)
    group, person = np.divmod(np.arange(len(rows.data.spins)), len(rows.data.spins) // len(sizes))
    return Paired(replace(Cases.of(rows), clusters=person), group, adjust)


def _for_each(given: Any, name: str, tables: dict[Hashable, Any]) -> list[Any]:
    """Return an argument's value for each group."""
    if isinstance(given, Mapping) and set(given) == set(tables):
        return [given[label] for label in tables]
    listed = isinstance(given, tuple | list)
    if given is None or (listed and all(value is None for value in given)):
        return [None] * len(tables)
    if not listed or len(given) != len(tables):
        many = "a pair" if len(tables) == 2 else f"a list of {len(tables)}"
        raise ValueError(f"{name} must be {many}, with the values for each group's rows")
    return list(given)


def _one_row_a_case(rows: Rows) -> Rows:
    """Repeat each row of whole weight so many times, since each person is exchanged alone."""
    cases = Cases.of(rows)
    if (cases.counts == 1).all():
        return rows
    return replace(cases, data=replace(rows.data, weights=None)).take(cases.counts)


def _alike(a: Spins, b: Spins) -> bool:
    """Tell whether row k of one group is more like row k of the other than like its next row."""
    a, b = (np.where(x == 0, 0, x - x.mean(axis=0, dtype=np.float32)) for x in (a, b))
    gains = (a * (b - np.roll(b, 1, axis=0))).sum(axis=1)  # sorted rows are like their neighbours
    return bool(gains.sum() > _ALIKE * np.sqrt(gains @ gains))
