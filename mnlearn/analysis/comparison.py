"""A permutation test of whether groups have the same network."""

import math
import warnings
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from mnlearn.analysis.contrasts import Contrasts, Measured, measure_groups
from mnlearn.analysis.designs import design_of, labelled_tables
from mnlearn.analysis.draws import check_size
from mnlearn.analysis.intervals import check_level
from mnlearn.analysis.node_measures import node_index
from mnlearn.analysis.permutations import LITTLE_FREEDOM, SIGNIFICANT
from mnlearn.analysis.repeat import Repeater
from mnlearn.analysis.resampling import Rows, fit, identity, prepare_learner
from mnlearn.analysis.standardising import standardise, table_scales
from mnlearn.common.checks import whole_number
from mnlearn.common.types import File, Floats
from mnlearn.data import DataWarning
from mnlearn.learners.base import NetworkLearner, as_model
from mnlearn.model.edges import edge_positions

RESAMPLES = 200  # by default: five draws lie beyond each limit of a 95 % interval

Undecided = Collection[tuple[int, int]]


@dataclass(frozen=True)
class Comparison:
    """The evidence that groups differ. A difference is the first group's value less the second's.

    Attributes
    ----------
    overall : statistic and p_value for "structure", the largest difference in a coupling, and for
        "strength", the difference in Σ|J|.
    edges : source, target, first, second, difference, p_value and p_adjusted, for each pair that
        is an edge in either group. The adjustment is Westfall and Young's step-down maximum over
        all pairs, which bounds the chance of any false finding.
    nodes : the same with node and measure, for the centralities, adjusted within each measure.
    intervals : measure, source, target, difference, lower, upper and level, for "global_strength"
        (Σ|J|), the couplings of `edges` and the centralities, whose node is the source.
    pairwise : test, statistic, p_value and p_adjusted: the tests of `overall`, for each two groups.
    couplings : ``couplings[label]`` is a group's (n, n) matrix; two are 'first' and 'second'.
    detectable : the difference in a typical edge's coupling that the test finds, at an adjusted
        0.05, about four times in five. It is inf if no p-value can be so small, and NaN if unknown.
    design : how the rows were regrouped: "independent", "paired", "clustered" or "series".
    adjusted : whether the regroupings allowed for differing prevalences of the levels.
    scales : those of the pooled rows, or None if they are binary. All values but `couplings` are
        standardised by them, as `network` is.
    undecided : for each group, its edges (i, j) whose evidence is short, where the learner says.

    With more than two groups, the tables of differences have rows for each two of them, named in
    first_group and second_group, and the adjustments cover all of those.
    """

    overall: pd.DataFrame
    edges: pd.DataFrame
    nodes: pd.DataFrame
    intervals: pd.DataFrame
    pairwise: pd.DataFrame
    couplings: pd.DataFrame = field(repr=False)
    detectable: float = math.nan
    design: str | None = None
    adjusted: bool | None = None
    scales: Floats | None = field(default=None, repr=False)
    undecided: dict[Hashable, Undecided] | None = field(default=None, repr=False)

    def network(self, label: Hashable) -> Floats:
        """Return a group's (n, n) couplings as they are tested and drawn."""
        return standardise(self.couplings[label].to_numpy(), self.scales)


def compare(
    first: Any,
    second: Any = None,
    learner: Any = None,
    *,
    paired: bool | None = None,
    permutations: int = 1000,
    resamples: int | None = None,
    level: float = 0.95,
    adjust_prevalence: bool = True,
    clusters: Any = None,
    covariates: Any = None,
    sample_weight: Any = None,
    weights_are: str | None = None,
    seed: Any = 0,
    n_jobs: int | None = None,
    checkpoint: File | None = None,
) -> Comparison:
    """Test groups of rows against random regroupings of the same sizes.

    Give two tables, or as `first` a list or dict of several. They have the same columns, in any
    order. Clusters, and the blocks of a series, change groups whole.

    Parameters
    ----------
    paired : whether row k of every group is the same person. By default, rows are paired if they
        share an identifier or a named index, or if those in the same position are alike. With
        `clusters`, it keeps together the rows that a cluster has in one group.
    resamples : bootstraps for the intervals at `level`; 0 skips them. By default there are 200, or
        as many as the permutations if those are fewer.
    adjust_prevalence : lets the groups differ in their fields, so that only couplings are tested.
        Without it, the test is the exact one of whether the groups have one distribution.
    clusters, covariates, sample_weight : as in `bootstrap`, in a list with an entry for each group.
    """
    permutations = whole_number("permutations", permutations)
    resamples = min(permutations, RESAMPLES) if resamples is None else resamples
    resamples = whole_number("resamples", resamples, least=0)
    check_level(level)
    if np.ndim(getattr(learner, "spins", learner)) == 2:
        raise ValueError("give more than two groups as one list or dict: compare([a, b, c])")
    if callable(getattr(second, "fit", None)) and learner is None:
        second, learner = None, second
    repeat, tables = Repeater(seed, n_jobs, checkpoint), labelled_tables(first, second)
    learner = prepare_learner(learner)
    design = design_of(
        tables,
        learner,
        paired=paired,
        adjust=adjust_prevalence,
        sample_weight=sample_weight,
        weights_are=weights_are,
        covariates=covariates,
        clusters=clusters,
    )
    regrouping = design.regrouping
    groups = zip(design.groups(regrouping.observed), tables, strict=True)
    networks, undecided = zip(*[_fit_observed(learner, *group) for group in groups], strict=True)
    if (permutations + 1) * SIGNIFICANT < 1:
        warnings.warn(
            f"with {permutations} as the number of permutations, no p-value can be below "
            f"{1 / (permutations + 1):.2f}; at least {math.ceil(1 / SIGNIFICANT) - 1} are needed "
            f"to reach {SIGNIFICANT}, and 1,000 for a paper",
            stacklevel=2,
        )
    freedom = regrouping.freedom
    _warn_of_freedom(freedom)
    pairs = edge_positions(np.abs(networks).sum(axis=0))
    scales = table_scales(regrouping.cases.data)

    def measure(couplings: Iterable[Floats]) -> Measured:
        return measure_groups([standardise(each, scales) for each in couplings], pairs)

    observed = measure(networks)
    check_size(permutations + resamples, sum(values.size for values in observed))

    def inputs() -> list[Any]:
        scheme = [regrouping.observed, regrouping.unit, bool(adjust_prevalence)]
        return [
            regrouping.cases.identity(),
            [*scheme, *design.spared],
            identity(learner, *networks),
        ]

    def run(deal: Any, count: int, label: str, stream: int) -> Measured:
        def regroup(_: int, rng: np.random.Generator) -> Measured:
            return measure(fit(learner, rows).couplings_ for rows in design.groups(deal(rng)))

        found = repeat(regroup, count, label, inputs, stream)
        return Measured(*map(np.array, zip(*found, strict=True)))

    contrasts = Contrasts(regrouping, list(tables), pairs, observed)
    null = run(regrouping.permuted, permutations, "permutations", 0)
    draws = run(regrouping.resampled, resamples, "intervals", 1) if resamples else None
    index = node_index(regrouping.cases.data.names)
    couplings = [pd.DataFrame(network, index, index) for network in networks]
    overall, edges, pairwise = contrasts.network_tests(null)
    return Comparison(
        overall,
        edges,
        contrasts.node_tests(null),
        contrasts.intervals(draws, null, level),
        pairwise,
        pd.concat(couplings, axis=1, keys=node_index(list(tables)).rename("group")),
        contrasts.detectable(null, SIGNIFICANT) / freedom if freedom else math.inf,
        design.kind,
        bool(adjust_prevalence),
        scales,
        dict(zip(tables, undecided, strict=True)),
    )


def _warn_of_freedom(freedom: float) -> None:
    if not freedom:
        message = f"the rows can hardly be regrouped, so no p-value can reach {SIGNIFICANT}"
    elif freedom < LITTLE_FREEDOM:
        message = (
            "the groups overlap so little, in their answers or their people, that the test can see "
            "only very large differences in the couplings"
        )
    else:
        return
    warnings.warn(message, DataWarning, stacklevel=3)


def _fit_observed(learner: Any, rows: Rows, label: Hashable) -> tuple[Floats, Undecided]:
    """Return a group's couplings and undecided edges, and name it in the learner's warnings."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        fitted = fit(learner, rows)
        couplings = fitted.couplings_
    for warning in caught:
        warnings.warn(f"in group {label!r}: {warning.message}", warning.category, stacklevel=4)
    return couplings, as_model(fitted).undecided if isinstance(fitted, NetworkLearner) else ()
