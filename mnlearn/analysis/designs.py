"""The arguments of `compare`, checked and turned into a regrouping of pooled rows."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mnlearn.analysis import overlap
from mnlearn.analysis.groups import pool
from mnlearn.analysis.permutations import Regrouping
from mnlearn.analysis.resampling import (
    FEW_CLUSTERS,
    Cases,
    Rows,
    assessed,
    blocks,
    check_same_order,
    prepare_rows,
    warn_of_few,
)
from mnlearn.common.types import Counts, Indices, Mask
from mnlearn.data import BinaryData, DataWarning
from mnlearn.data.evidence import Evidence, Selection, WeightKind
from mnlearn.data.faults import ColumnError, Faults
from mnlearn.data.weights import weighed
from mnlearn.learners.evidence import cluster_labels, heeds_rows
from mnlearn.learners.sum_score import scored
from mnlearn.model.incomplete import greatest_sums

MOST_GROUPS = 12  # 66 contrasts
_ALIKE = 4.0  # standard errors by which rows in the same position agree more than chance
_LONGER = 2  # than a bootstrap's blocks: a test's level suffers from short ones, but not from few


class PermutationDesign(NamedTuple):
    """How the rows may be regrouped, the `kind` of that, and what each group's rows are worth.

    `spared` names the covariates and weights that the odds of a regrouping leave out.
    """

    regrouping: Regrouping
    kind: str
    evidence: list[Evidence]
    spared: list[Hashable]

    def groups(self, deal: Counts) -> list[Rows]:
        """Return the rows of each group, to be fitted under the design of the observed one."""
        groups = []
        for counts, evidence in zip(deal, self.evidence, strict=True):
            data, covariates = self.regrouping.cases.take(counts)
            if data.weights_are == "sampling" and data.weights is not None:
                data = replace(data, weights=data.weights * (evidence.size / data.size))
            groups.append(Rows(replace(data, evidence=evidence), covariates))
        return groups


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


def design_of(
    tables: dict[Hashable, Any],
    learner: Any,
    *,
    paired: bool | None = None,
    adjust: bool = True,
    sample_weight: Any = None,
    weights_are: str | None = None,
    covariates: Any = None,
    clusters: Any = None,
) -> PermutationDesign:
    """Pool the tables, and choose what may be exchanged between them."""
    weights = _for_each(sample_weight, "sample_weight", tables)
    parts = _prepared(tables, learner, weights, _for_each(covariates, "covariates", tables))
    rows, sizes = _weighed_alike(parts, weights_are), [len(part.data.spins) for part in parts]
    group = np.repeat(np.arange(len(sizes)), sizes)
    overlap.check_answered(rows.data, group, list(tables))
    given = _for_each(clusters, "clusters", tables)
    stated = [each is not None for each in given]
    if any(stated) and not all(stated):
        raise ValueError("clusters must be given for every group")

    # Rows that were stated to share a cluster, such as a site, may change places singly.
    labels, singly = None, all(stated) and not paired
    paired = False if all(stated) else paired
    if paired:
        _check_pairs(tables, weights, rows, sizes)
    else:
        labels = _labels(list(tables.values()), given, weights, parts, learner, paired)
    if labels is None and paired is None and rows.data.weights_are != "counts":
        paired = _look_paired(rows.data, sizes, learner)
    if paired:
        labels = np.arange(len(group)) % sizes[0]
        if rows.data.weights_are == "counts":  # each person is exchanged alone
            cases = Cases.of(rows)
            rows = replace(cases, data=replace(rows.data, weights=None, weights_are=None)).take(
                cases.counts
            )
            group, labels = np.divmod(np.arange(cases.total), cases.total // len(sizes))

    evidence = _evidence(rows, group, labels, learner)
    kind, units = _units(group, labels, evidence)
    if units is not None:
        warn_of_few(units, stacklevel=4)
    barred = _barred(rows.data, group, [each.selection for each in evidence])
    regroup = partial(Regrouping, replace(Cases.of(rows), clusters=units), group, singly, barred)
    regrouping, spared = overlap.freed(regroup, rows) if adjust else (regroup(()), [])
    return PermutationDesign(regrouping, kind, evidence, spared)


def _prepared(
    tables: dict[Hashable, Any], learner: Any, weights: Sequence[Any], covariates: Sequence[Any]
) -> list[Rows]:
    """Code each group's table, or refuse with the faults of all."""
    parts, faults = [], Faults()
    for (label, X), weight, terms in zip(tables.items(), weights, covariates, strict=True):
        try:
            parts.append(prepare_rows(X, learner, weight, terms))
        except ValueError as error:
            faults.add(ColumnError(f"group {label!r}: {error}", str(error), label))
    faults.check()
    return parts


def same_people(labels: Sequence[pd.Series]) -> bool:
    """Tell whether separate tables share most of their labels, so that pairing costs little."""
    each = [set(own.dropna()) for own in labels]
    return 2 * len(set.intersection(*each)) > max(map(len, each))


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


def _weighed_alike(parts: list[Rows], weights_are: str | None) -> Rows:
    """Pool the groups with one kind of weights. Sampling weights average 1 in each group."""
    own = [part.data.weights for part in parts if part.data.weights is not None]
    fractions = any((weights != weights.round()).any() for weights in own)
    if weights_are is None and fractions and not any(part.data.weights_are for part in parts):
        weights_are = "sampling"
    kinds, scaled = set(), []
    for data, covariates in parts:
        data = weighed(data, weights_are)
        kinds.add(data.weights_are)
        if data.weights_are == "sampling" and data.weights is not None:
            data = replace(data, weights=data.weights / data.weights.mean())
        scaled.append(Rows(data, covariates))
    data, covariates = pool(scaled)
    kind: WeightKind | None = "sampling" if "sampling" in kinds else "counts" if own else None
    return Rows(replace(data, weights_are=kind, evidence=None), covariates)


def _check_pairs(
    tables: dict[Hashable, Any], weights: list[Any], rows: Rows, sizes: list[int]
) -> None:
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
        raise ValueError(
            "paired rows need the same weight in every group; if each group has its own, name the "
            "people with clusters= (--cluster) instead"
        )


def _labels(
    tables: list[Any],
    given: list[Any],
    weights: list[Any],
    parts: list[Rows],
    learner: Any,
    paired: bool | None,
) -> Indices | None:
    """Return a number for each row's cluster or person: as given, or as the tables name them."""
    each = zip(given, tables, weights, (part.data for part in parts), strict=True)
    found = [cluster_labels(*own, learner) for own in each]
    names = {getattr(getattr(X, "index", None), "name", None) for X in tables}
    if paired is None and all(own is None for own in found) and None not in names:
        indexes = [X.index.to_series() for X in tables]
        if len(names) == 1 and heeds_rows(learner) and same_people(indexes):
            each = zip(indexes, tables, weights, (part.data for part in parts), strict=True)
            found = [cluster_labels(*own, learner) for own in each]
    if all(own is None for own in found):
        return None

    filled = [
        pd.Series(None, range(len(part.data.spins)), object) if own is None else own
        for own, part in zip(found, parts, strict=True)
    ]
    apart = paired is False and given[0] is None  # a label then holds only within its table
    labels = pd.concat(filled, keys=range(len(filled)))
    numbers, known = pd.factorize(labels)
    if apart:
        table = labels.index.codes[0].astype(int)
        numbers = np.where(numbers < 0, -1, numbers + len(known) * table)
    alone = numbers < 0
    numbers[alone] = numbers.max() + 1 + np.arange(alone.sum())
    numbers = pd.factorize(numbers)[0]
    if numbers.max() + 1 == len(numbers):
        return None
    if given[0] is None:
        name = next(own.name for own in found if own is not None)
        _warn(
            f"{name!r} repeats, so rows that share it are regrouped as one person's; if they are "
            "unrelated, give rows='independent' to the learner"
        )
    return numbers


def _look_paired(data: BinaryData, sizes: list[int], learner: Any) -> bool:
    """Tell whether row k of one group is more like row k of the next than like its neighbour."""
    if len(set(sizes)) > 1 or not heeds_rows(learner):
        return False
    parts = np.split(data.to_frame().to_numpy(np.float32), len(sizes))[:2]
    a, b = (pd.DataFrame(x).pipe(lambda f: f - f.mean()).fillna(0).to_numpy() for x in parts)
    gains = (a * (b - np.roll(b, 1, axis=0))).sum(axis=1)  # sorted rows are like their neighbours
    if alike := bool(gains.sum() > _ALIKE * np.sqrt(gains @ gains)):
        _warn(
            "rows in the same position of the groups are alike, so they are paired as the same "
            "people; if they are not, give paired=False (--rows independent)"
        )
    return alike


def _evidence(rows: Rows, group: Indices, labels: Indices | None, learner: Any) -> list[Evidence]:
    """Assess each group as its own fit would. A selection that one shows holds where it can."""
    cases, found = Cases.of(rows), []
    for k in range(group.max() + 1):
        own = None if labels is None else labels[group == k]
        repeats = own is not None and 1 < len(np.unique(own)) < len(own)
        part = cases.take(cases.counts * (group == k))
        data = assessed(part, learner, own if repeats else None).data
        assert data.evidence is not None
        found.append(data.evidence)
    if cuts := {each.min_sum for each in found if each.selection_found} - {0}:
        lowest = pd.Series(greatest_sums(rows.data)).groupby(group).min()
        for k, each in enumerate(found):
            if not each.min_sum and lowest[k] in cuts:
                selection = Selection.plain(int(lowest[k]), rows.data.names)
                found[k] = replace(each, selection=selection, selection_found=True)
    return found


def _barred(data: BinaryData, group: Indices, selections: list[Selection | None]) -> Mask | None:
    """Mark, for each group, the rows of the others that its selection would not have admitted."""
    barred = np.zeros((len(selections), len(group)), bool)
    for k, own in enumerate(selections):
        if own:
            short = greatest_sums(scored(data, np.array(own.signs))) < own.least
            barred[k] = short & (group != k)
    return barred if barred.any() else None


def _units(
    group: Indices, labels: Indices | None, evidence: list[Evidence]
) -> tuple[str, Indices | None]:
    """Return the kind of design, and a number for each set of rows that belong together."""
    block = max(each.block for each in evidence)
    if labels is None:
        if block == 1:
            return "independent", None
        # Blocks of one length in all groups, so that they can stand in for each other.
        sizes = np.bincount(group)
        length = max(block, min(_LONGER * block, sizes.min() // (FEW_CLUSTERS // 2)))
        numbers = np.concatenate([blocks(size, length) for size in sizes])
        return "series", pd.factorize(numbers * len(sizes) + group)[0]
    if len(np.unique(labels * len(evidence) + group)) < len(labels):
        return "clustered", labels
    people = labels.max() + 1
    if block > 1 and people * len(evidence) == len(labels):  # series that ran side by side
        length = max(block, min(_LONGER * block, people // FEW_CLUSTERS))
        return "paired", blocks(people, length)[labels]
    return "paired", labels


def _warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=5)
