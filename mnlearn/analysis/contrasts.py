"""The differences between each two groups, with their p-values and intervals."""

from collections.abc import Hashable
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from mnlearn.analysis.intervals import interval, stretch_for
from mnlearn.analysis.node_measures import CENTRALITIES, node_measures
from mnlearn.analysis.permutations import Regrouping
from mnlearn.common.types import Floats, Indices
from mnlearn.model.edges import pair_table

GROUPS = ["first_group", "second_group"]
_POWER = 0.8
_TIE = 1e-9  # statistics this close count as equal, whatever the rounding


class Measured(NamedTuple):
    """What is compared, with a row for each group; axes before that one count the deals.

    `elsewhere` has a row for each two groups: the largest difference at the pairs not listed.
    """

    couplings: Floats
    elsewhere: Floats
    strength: Floats
    centralities: Floats


def measure_groups(networks: list[Floats], pairs: Indices) -> Measured:
    """Measure each group's network; `pairs` are the flat positions of the observed edges."""
    elsewhere = []
    for one, other in combinations(networks, 2):
        differences = np.triu(abs(one - other))
        differences.flat[pairs] = 0.0
        elsewhere.append([differences.max()])
    return Measured(
        np.array([network.flat[pairs] for network in networks]),
        np.array(elsewhere),
        np.array([[abs(network).sum() / 2] for network in networks]),
        np.array([node_measures(network, None).ravel() for network in networks]),
    )


class Contrasts:
    """Turns the measures of the groups into tables of the differences between each two."""

    def __init__(
        self,
        regrouping: Regrouping,
        labels: list[Hashable],
        pairs: Indices,
        observed: Measured,
    ) -> None:
        self.names, self.observed = list(regrouping.cases.data.names), observed
        self.clusters, self.strata = regrouping.cases.clusters, len(np.unique(regrouping.homes))
        self.a, self.b = np.triu_indices(len(labels), 1)
        self.groups = pair_table(self.a * len(labels) + self.b, labels).set_axis(GROUPS, axis=1)
        self.pairs = pair_table(pairs, self.names)
        # Small groups differ most by chance; on this scale they do not drown the others out.
        sizes = regrouping.observed.sum(axis=1)
        scale = (1 / sizes[self.a] + 1 / sizes[self.b]) ** -0.5
        self.scale = scale[:, None] / scale.max()

    def network_tests(self, null: Measured) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        """Return `overall`, `edges` and `pairwise`."""
        seen, drawn = (abs(self._differences(m.couplings)) for m in (self.observed, null))
        unlisted = self.observed.elsewhere
        raw, adjusted = self._test(np.hstack([seen, unlisted]), np.dstack([drawn, null.elsewhere]))
        edges = self._values(self.pairs, self.observed.couplings).assign(
            p_value=raw[:, :-1].ravel(), p_adjusted=adjusted[:, :-1].ravel()
        )
        edges = edges.iloc[np.argsort(-(self.scale * seen).ravel(), kind="stable")]
        edges = edges[(edges["first"] != 0) | (edges["second"] != 0)].reset_index(drop=True)

        largest = np.maximum(drawn.max(axis=2, keepdims=True, initial=0), null.elsewhere)
        statistics = {
            "structure": (seen.max(axis=1, keepdims=True, initial=0), largest),
            "strength": [abs(self._differences(m.strength)) for m in (self.observed, null)],
        }
        tables, overall = [], {}
        for test, (statistic, by_chance) in statistics.items():
            raw, adjusted = self._test(statistic, by_chance)
            columns = {"statistic": statistic, "p_value": raw, "p_adjusted": adjusted}
            tables.append(self.groups.assign(test=test, **{k: v[:, 0] for k, v in columns.items()}))
            overall[test] = statistic.flat[(self.scale * statistic).argmax()], adjusted.min()
        summary = pd.DataFrame(overall, ["statistic", "p_value"]).T.rename_axis("test")
        return summary, edges, pd.concat(tables, ignore_index=True)

    def detectable(self, null: Measured, level: float) -> float:
        """Return the difference in an edge that is found with `_POWER`, in the smallest groups."""
        drawn = self.scale * self._differences(null.couplings)
        largest = np.dstack([abs(drawn), self.scale * null.elsewhere]).max(axis=(1, 2))
        beyond = int(level * (len(largest) + 1))
        if not beyond:
            return np.inf
        if not drawn.size:
            return np.nan
        spread = np.median(drawn.std(axis=0))
        return float((np.sort(largest)[-beyond] + ndtri(_POWER) * spread) / self.scale.min())

    def node_tests(self, null: Measured) -> pd.DataFrame:
        """Return `nodes`."""
        tables, count = [], len(CENTRALITIES)
        parts = (np.split(m.centralities, count, axis=-1) for m in (self.observed, null))
        for measure, seen, drawn in zip(CENTRALITIES, *parts, strict=True):
            raw, adjusted = self._test(abs(self._differences(seen)), abs(self._differences(drawn)))
            table = self._values(pd.DataFrame({"node": self.names, "measure": measure}), seen)
            tables.append(table.assign(p_value=raw.ravel(), p_adjusted=adjusted.ravel()))
        return pd.concat(tables, ignore_index=True)

    def intervals(self, draws: Measured | None, null: Measured, level: float) -> pd.DataFrame:
        """Return `intervals`, which has no rows without `draws`.

        A smaller group shows fewer edges. The regroupings have that bias alone, so each interval
        also spans itself less their mean difference.
        """
        stretch = stretch_for(self.clusters, level, self.strata)
        nodes = {
            "measure": np.repeat(CENTRALITIES, len(self.names)),
            "source": self.names * len(CENTRALITIES),
        }
        kinds = {
            "strength": pd.DataFrame({"measure": ["global_strength"]}),
            "couplings": self.pairs.assign(measure="coupling"),
            "centralities": pd.DataFrame(nodes),
        }
        tables = []
        for kind, labels in kinds.items():
            values = getattr(self.observed, kind)
            labels = labels.astype(object).reindex(columns=["measure", "source", "target"])
            table = self._values(labels.astype(object), values)
            drawn = values[None] if draws is None else getattr(draws, kind)
            seen, drawn = self._differences(values), self._differences(drawn)
            lower, upper = interval(seen, drawn, level, stretch)
            bias = self._differences(getattr(null, kind)).mean(axis=0)
            lower, upper = lower - bias.clip(min=0), upper - bias.clip(max=0)
            table = table.assign(lower=lower.ravel(), upper=upper.ravel(), level=level)
            listed = (table["first"] != 0) | (table["second"] != 0) | (kind != "couplings")
            tables.append(table[listed & (draws is not None)].drop(columns=["first", "second"]))
        return pd.concat(tables, ignore_index=True)

    def _differences(self, values: Floats) -> Floats:
        return values[..., self.a, :] - values[..., self.b, :]

    def _values(self, labels: pd.DataFrame, values: Floats) -> pd.DataFrame:
        """Return a row for each two groups and each label, with both values."""
        table = labels if len(self.groups) == 1 else self.groups.merge(labels, how="cross")
        first, second = values[self.a].ravel(), values[self.b].ravel()
        return table.assign(first=first, second=second, difference=first - second)

    def _test(self, observed: Floats, null: Floats) -> tuple[Floats, Floats]:
        """Return the p-values of one family of differences, and their step-down adjustment."""
        seen, drawn = (self.scale * observed).ravel(), (self.scale * null).reshape(len(null), -1)
        # Each is held against the largest difference among itself and all that rank below it.
        rising = np.argsort(-seen, kind="stable")[::-1]
        against_maxima = _p_values(np.maximum.accumulate(drawn[:, rising], axis=1), seen[rising])
        adjusted = np.empty(len(seen))
        adjusted[rising[::-1]] = np.maximum.accumulate(against_maxima[::-1])
        return _p_values(drawn, seen).reshape(observed.shape), adjusted.reshape(observed.shape)


def _p_values(null: Floats, observed: Floats) -> Floats:
    """Count the observed grouping as one of the permutations, which makes the test exact."""
    return (1 + (null >= observed - _TIE).sum(axis=0)) / (1 + len(null))
