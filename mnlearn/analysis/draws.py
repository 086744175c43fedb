"""The networks of a bootstrap, kept as their edges alone."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from mnlearn.analysis.checkpoint import Arrays
from mnlearn.analysis.community import BRIDGE_MEASURES, bridge_draws
from mnlearn.analysis.intervals import sparse_interval
from mnlearn.analysis.modularity import partition
from mnlearn.analysis.node_measures import MEASURES, node_index
from mnlearn.common.types import Floats, Indices, Singles
from mnlearn.model.edges import edge_positions, pair_table

MOST_VALUES = 2**28  # kept by one bootstrap: 2 GB at 8 bytes an edge
_BLOCK = 2**22  # values that are made dense at once
_RANGES = {  # of the measures that are not simply from 0 up
    "expected_influence": (-np.inf, np.inf),
    "bridge_expected_influence": (-np.inf, np.inf),
    "predictability": (0, 1),
}


@dataclass(frozen=True)
class Draws:
    """The estimate and the resamples.

    Attributes
    ----------
    pairs : the flat positions of the pairs that were ever an edge.
    couplings, edges : their couplings in the estimate, and a sparse row for each resample.
    measures, nodes : (`MEASURES`, n) in the estimate, and one such array for each resample.
    statistics : a row of the user's own statistics for each resample.
    groups : each node's group, if the user gave them.
    level : of the intervals.
    covers_closeness : whether the learner is one whose limits of closeness hold that level.
    scales : those by which `couplings` and `edges` are standardised, unless the table is binary.
    stretch : of the intervals, where the rows lie in few clusters.
    unseen : the size that a typical pair which is no edge may yet have, where the learner says.
    """

    names: tuple[Hashable, ...]
    pairs: Indices
    couplings: Floats
    edges: sparse.csr_array
    measures: Floats
    nodes: Singles
    statistics: pd.DataFrame
    groups: pd.Series | None
    level: float
    covers_closeness: bool
    scales: Floats | None = None
    stretch: float = 1.0
    unseen: float = 0.0

    @cached_property
    def units(self) -> Floats:
        """For each pair, the standardised size of a coupling of 1."""
        if self.scales is None:
            return np.ones(len(self.pairs))
        first, second = np.divmod(self.pairs, len(self.names))
        return self.scales[first] * self.scales[second]

    @cached_property
    def members(self) -> pd.Series:
        """Each node's group: as given, or else its community in the estimate."""
        if self.groups is not None:
            return self.groups
        return pd.Series(partition(matrix(self.pairs, self.couplings, len(self.names)), self.names))

    @cached_property
    def inclusion(self) -> Floats:
        """The share of resamples in which each pair is an edge."""
        return np.bincount(self.edges.indices, minlength=len(self.pairs)) / self.edges.shape[0]

    @cached_property
    def ranking(self) -> Indices:
        """The pairs by the size of their estimates, and those of 0 by their `inclusion`."""
        return np.lexsort((-self.inclusion, -abs(self.couplings)))

    def of_nodes(self, measure: str) -> tuple[Floats, NDArray[np.floating]]:
        """Return a measure's estimates, and its (resamples, n) draws."""
        if measure in MEASURES:
            return self.measures[MEASURES.index(measure)], self.nodes[:, MEASURES.index(measure)]
        estimate, draws = (
            bridge_draws(edges, self.pairs, self.members)[:, BRIDGE_MEASURES.index(measure)]
            for edges in (sparse.csr_array(self.couplings[None]), self.edges)
        )
        return estimate[0], draws

    def edge_intervals(self, posterior: pd.DataFrame | None = None) -> pd.DataFrame:
        """Summarise each pair, making only a few of them dense at a time.

        Where the rows are worth few, the resamples drop the same true edges as the estimate. So the
        limits of a dropped pair also span those in the fit's `posterior`, its `pairs_`.
        """
        mean, lower, upper = np.zeros((3, len(self.pairs)))
        columns, width = self.edges.tocsc(), max(1, _BLOCK // self.edges.shape[0])
        for start in range(0, len(self.pairs), width):
            values = columns[:, block := slice(start, start + width)].toarray()
            mean[block] = values.mean(axis=0, dtype=float)
            limits = sparse_interval(self.couplings[block], values, self.level, self.stretch)
            lower[block], upper[block] = limits
        if posterior is not None:
            place = node_index(self.names).get_indexer
            first, second = place(posterior["source"]), place(posterior["target"])
            listed = posterior[["lower", "upper"]].set_axis(first * len(self.names) + second)
            own = listed.reindex(self.pairs).to_numpy().T * self.units
            own[:, self.couplings != 0] = np.nan
            lower, upper = np.fmin(lower, own[0]), np.fmax(upper, own[1])
        columns = {"coupling": self.couplings, "mean": mean, "lower": lower, "upper": upper}
        table = pair_table(self.pairs, self.names).assign(
            **{name: values / self.units for name, values in columns.items()},
            inclusion=self.inclusion,
        )
        if self.scales is not None:
            table = table.assign(
                standardised=self.couplings, standardised_lower=lower, standardised_upper=upper
            )
        return table.iloc[self.ranking].reset_index(drop=True)

    def node_intervals(self, measures: tuple[str, ...]) -> pd.DataFrame:
        """Summarise these measures of each node. A sum of couplings may lack an `unseen` one."""
        tables = []
        for measure in measures:
            estimate, values = self.of_nodes(measure)
            limits = sparse_interval(estimate, values, self.level, self.stretch)
            if measure.endswith("influence"):
                limits[0] = np.minimum(limits[0], estimate - self.unseen)
            if measure.endswith(("influence", "strength")):
                limits[1] = np.maximum(limits[1], estimate + self.unseen)
            lower, upper = limits.clip(*_RANGES.get(measure, (0, np.inf)))
            columns = {"estimate": estimate, "lower": lower, "upper": upper}
            tables.append(pd.DataFrame({"node": list(self.names), "measure": measure, **columns}))
        return pd.concat(tables, ignore_index=True)


def pack(couplings: Floats) -> Arrays:
    """Return the positions and the values of a network's edges, in 8 bytes an edge."""
    pairs = edge_positions(couplings)
    return pairs.astype(np.int32), couplings.flat[pairs].astype(np.float32)


def matrix(pairs: Indices, values: NDArray[np.floating], n: int) -> Floats:
    """Return the symmetric matrix with these values at these flat positions."""
    upper = np.zeros((n, n))
    upper.flat[pairs] = values
    return upper + upper.T


def stack(packed: list[Arrays], estimate: Floats) -> tuple[Indices, sparse.csr_array]:
    """Return the pairs that are an edge in any network, and a row for each packed network."""
    ever = estimate.ravel() != 0
    for positions, *_ in packed:
        ever[positions] = True
    pairs = edge_positions(ever.reshape(estimate.shape))
    starts = np.cumsum([0, *(len(arrays[0]) for arrays in packed)], dtype=np.int32)
    columns = np.concatenate([pairs.searchsorted(arrays[0]).astype(np.int32) for arrays in packed])
    values = np.concatenate([arrays[1] for arrays in packed])
    return pairs, sparse.csr_array((values, columns, starts), (len(packed), len(pairs)))


def check_size(resamples: int, values: int) -> None:
    """Refuse resamples that, at so many values each, would not fit in memory."""
    if resamples * values > MOST_VALUES:
        raise ValueError(
            f"{resamples:,} resamples of {values:,} values each are more than the {MOST_VALUES:,} "
            f"that are kept in memory; ask for at most {MOST_VALUES // values:,}"
        )
