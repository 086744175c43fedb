"""How much a network changes with its rows, by the methods of Epskamp, Borsboom and Fried."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from mnlearn.analysis import draws as kept
from mnlearn.analysis.checkpoint import Arrays
from mnlearn.analysis.community import BRIDGE_MEASURES, CommunityStability, community_stability
from mnlearn.analysis.intervals import percentile_interval
from mnlearn.analysis.modularity import partition
from mnlearn.analysis.node_measures import MEASURES, node_index
from mnlearn.analysis.repeat import Repeater
from mnlearn.common.checks import choice, real_number, whole_number
from mnlearn.common.types import File
from mnlearn.model.edges import pair_table


@dataclass(frozen=True)
class Bootstrap:
    """Intervals from resamples of the rows, and the resamples themselves.

    Attributes
    ----------
    edges : source, target, coupling, mean, lower, upper and inclusion (the share of resamples with
        the edge), for each pair that was ever an edge. An absent edge counts as a coupling of 0.
        Unless the table is binary, standardised, standardised_lower and standardised_upper follow,
        and it is these that `differences` and the measures of nodes go by.
    nodes : node, measure, estimate, lower and upper, for the measures of `centrality`.
    statistics : statistic, estimate, lower and upper, for the values of `statistic`, if any.
    """

    edges: pd.DataFrame
    nodes: pd.DataFrame
    statistics: pd.DataFrame
    _draws: kept.Draws | None = field(default=None, repr=False)

    @property
    def level(self) -> float:
        """The level of the intervals and the difference tests."""
        return self._kept.level

    @property
    def bridges(self) -> pd.DataFrame:
        """As `nodes`, for the measures of `analysis.bridges`, with each node's group."""
        table = self._kept.node_intervals(BRIDGE_MEASURES)
        table.insert(1, "group", self._kept.members.tolist() * len(BRIDGE_MEASURES))
        return table

    def draws(self, measure: str = "coupling") -> pd.DataFrame:
        """Return a row for each resample, and a column for each of `edges` or each node.

        `measure` is "coupling", a measure of `nodes` or `bridges`, or "statistic".
        """
        draws = self._kept
        choice("measure", measure, ("coupling", *MEASURES, *BRIDGE_MEASURES, "statistic"))
        if measure == "statistic":
            return draws.statistics.copy()
        if measure != "coupling":
            return pd.DataFrame(draws.of_nodes(measure)[1].astype(float), None, list(draws.names))
        order = draws.ranking
        columns = pd.MultiIndex.from_frame(pair_table(draws.pairs[order], draws.names))
        values = draws.edges[:, order].toarray()
        values /= draws.units[order]
        return pd.DataFrame(values, None, columns)

    def differences(self, measure: str = "coupling", *, most: int = 120) -> pd.DataFrame:
        """Test each two of the `most` largest edges, or nodes, for a difference, as bootnet does.

        The columns name the two, the larger first, and give difference, lower, upper and
        significant: whether the percentile interval of the resamples' differences leaves out 0.
        Nothing corrects for the number of tests.
        """
        draws, most = self._kept, whole_number("most", most, least=2)
        if choice("measure", measure, ("coupling", *MEASURES, *BRIDGE_MEASURES)) == "coupling":
            chosen = draws.ranking[: min(most, np.count_nonzero(draws.couplings))]
            estimate, values = draws.couplings[chosen], draws.edges[:, chosen].toarray()
            labels = pair_table(draws.pairs[chosen], draws.names)
        else:
            estimate, values = draws.of_nodes(measure)
            chosen = np.argsort(-abs(estimate), kind="stable")[:most]
            chosen = chosen[~np.isnan(estimate[chosen])]
            estimate, values = estimate[chosen], values[:, chosen]
            labels = node_index(draws.names)[chosen].to_frame(index=False, name="node")
        order = np.argsort(-estimate, kind="stable")
        first, second = (order[end] for end in np.triu_indices(len(order), 1))
        limits = [
            percentile_interval(
                values[:, [one]] - values[:, order[rank + 1 :]], self.level, draws.stretch
            )
            for rank, one in enumerate(order[:-1])
        ]
        lower, upper = np.hstack([np.empty((2, 0)), *limits])
        sides = {"first_": first, "second_": second}
        named = [labels.take(k).reset_index(drop=True).add_prefix(s) for s, k in sides.items()]
        return pd.concat(named, axis=1).assign(
            difference=estimate[first] - estimate[second],
            lower=lower,
            upper=upper,
            significant=(lower > 0) | (upper < 0),
        )

    def communities(
        self, *, resolution: float = 1.0, n_jobs: int | None = None, checkpoint: File | None = None
    ) -> CommunityStability:
        """Find the communities of each resample, and say how often they repeat the sample's."""
        draws, resolution = self._kept, real_number("resolution", resolution, positive=True)
        names, edges = draws.names, draws.edges
        rows = map(slice, edges.indptr[:-1], edges.indptr[1:])
        networks = [(draws.pairs[edges.indices[row]], edges.data[row]) for row in rows]

        def labels_of(network: Arrays) -> Arrays:
            return (partition(kept.matrix(network[0], network[1], len(names)), names, resolution),)

        labels = Repeater(0, n_jobs, checkpoint).over(
            labels_of,
            networks,
            "communities",
            lambda: [list(map(str, names)), resolution, draws.pairs, edges.indices, edges.data],
        )
        (found,) = labels_of((draws.pairs, draws.couplings))
        return community_stability(found, np.concatenate(labels), names)

    @property
    def _kept(self) -> kept.Draws:
        if self._draws is None:
            raise ValueError("this result was stored without its resamples; run bootstrap again")
        return self._draws


@dataclass(frozen=True)
class CaseDropping:
    """How well subsets of the rows agree with the whole.

    Attributes
    ----------
    coefficients : for each measure, the largest share of cases up to which 95 % of the subsets
        still correlate at least 0.7 with the whole.
    correlations : measure, dropped (the share of cases) and correlation, for each subset. It is
        0 where the measure is the same at every node, as in an empty network.
    """

    coefficients: pd.Series
    correlations: pd.DataFrame
