"""Dealing the pooled rows out to their groups again, under the null hypothesis.

A deal is a (groups, rows) array: how many cases of each row each group gets.
"""

from collections.abc import Collection
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import optimize, sparse, special

from mnlearn.analysis.leanings import Source, log_odds, terms_of
from mnlearn.analysis.resampling import FEW_CLUSTERS, Cases
from mnlearn.common.types import Counts, Floats, Indices, Mask

SIGNIFICANT = 0.05
LITTLE_FREEDOM = 0.25  # of a true difference, that regrouping undoes
_EXCHANGES = 16  # in which a unit takes part, to leave a uniform deal behind
_NEVER = 50.0  # log odds
_TRIAL_DEALS = 200  # at most, from which the freedom of a regrouping is judged


class Regrouping:
    """The pooled cases, each row's group from 0, and what may be exchanged between groups.

    A unit is what changes groups as a whole: a case, or a cluster that lies in one group. These
    may go anywhere. A cluster that spans groups, as a person does in a paired design, is cut into
    units that only change places with each other. Each group keeps its number of units.

    A deal has the odds that it would have if the groups differed in the fields of the `heeded`
    columns alone, so that it keeps their prevalences on average. With none, all are equally likely.
    `singly` is as in `_units`. `barred` marks, for each group, the rows that it would not admit.
    """

    def __init__(
        self,
        cases: Cases,
        group: Indices,
        singly: bool,
        barred: Mask | None,
        heeded: Collection[Source],
    ) -> None:
        self.cases, self.group, self.count = cases, group, int(group.max()) + 1
        self.observed = self._by_group(group) * cases.counts
        self.homes = _homes(cases, group)
        self.unit, stratum = _units(cases, group, self.homes, singly)
        first = np.unique(self.unit, return_index=True)[1]
        self.unit_group, self.stratum = group[first], stratum[first]
        self.copies = cases.counts if cases.clusters is None else np.ones(len(first), np.int64)
        self.free, self.tied = np.flatnonzero(self.stratum < 0), np.flatnonzero(self.stratum >= 0)
        self.tied = self.tied[np.argsort(self.stratum[self.tied], kind="stable")]
        self.rank = _ranks(self.stratum[self.tied])
        shut = np.zeros((self.count, len(first)), bool)
        if barred is not None:
            np.logical_or.at(shut.T, self.unit, barred.T)
        self.leanings = self._leanings(shut, heeded) if heeded else None
        if shut.any():
            self.leanings = (0 if self.leanings is None else self.leanings) - _NEVER * shut

    def permuted(self, rng: np.random.Generator) -> Counts:
        """Return a random deal."""
        deal = np.zeros((self.count, len(self.copies)), np.int64)
        if len(self.free):
            deal[:, self.free] = self._deal_free(rng)
        if len(self.tied):
            deal[:, self.tied] = self._by_group(self._deal_tied(rng))
        return deal if self.cases.clusters is None else deal[:, self.unit] * self.cases.counts

    def resampled(self, rng: np.random.Generator) -> Counts:
        """Return a bootstrap of each group; what spans several groups is drawn for all at once."""
        return self._by_group(self.group) * self.cases.with_replacement(rng, self.homes)

    @cached_property
    def freedom(self) -> float:
        """The share of a true difference that deals undo: 1 at best, 0 if they are few."""
        rng, shares = np.random.default_rng(0), self.observed / self.cases.counts
        sizes, deals, staying = self.observed.sum(axis=1) / self.observed.sum(), set(), []
        for _ in range(_TRIAL_DEALS):
            deal = self.permuted(rng)
            deals.add(frozenset(hash(part.tobytes()) for part in deal))  # in any order of groups
            staying.append((deal * shares).sum() / deal.sum())
            if len(deals) * SIGNIFICANT >= 1:
                return min(1.0, float((1 - np.mean(staying)) / (1 - sizes @ sizes)))
        return 0.0

    def _by_group(self, group: Indices) -> Counts:
        return (group == np.arange(self.count)[:, None]).astype(np.int64)

    def _deal_free(self, rng: np.random.Generator) -> Counts:
        left = self.copies[self.free]
        deal = self._by_group(self.unit_group[self.free]) * left
        sizes = deal.sum(axis=1)
        for k in range(self.count):
            deal[k] = rng.multivariate_hypergeometric(left, sizes[k])
            left = left - deal[k]
        if self.leanings is not None:  # a Gibbs sampler, which for two groups is exact at once
            present, leanings = np.flatnonzero(sizes), self.leanings[:, self.free]
            sweeps = 1 if len(present) <= 2 else -(-_EXCHANGES // (len(present) - 1))
            for a, b in list(combinations(present, 2)) * sweeps:
                both = deal[a] + deal[b]
                deal[a] = _draw_by_odds(both, leanings[a] - leanings[b], sizes[a], rng)
                deal[b] = both - deal[a]
        return deal

    def _deal_tied(self, rng: np.random.Generator) -> Indices:
        """Shuffle the groups in each stratum, and then let random pairs swap with their odds."""
        stratum = self.stratum[self.tied]
        group = self.unit_group[self.tied][np.argsort(stratum + rng.random(len(stratum)))]
        if self.leanings is None:
            return group
        leanings, seconds = self.leanings[:, self.tied], np.flatnonzero(self.rank % 2)
        for _ in range(1 if self.rank.max() == 1 else 2 * _EXCHANGES):
            order = np.argsort(stratum + rng.random(len(stratum)))
            u, v = order[seconds - 1], order[seconds]
            a, b = group[u], group[v]
            gain = leanings[b, u] + leanings[a, v] - leanings[a, u] - leanings[b, v]
            swap = rng.random(len(gain)) < special.expit(gain)
            group[u[swap]], group[v[swap]] = b[swap], a[swap]
        return group

    def _leanings(self, shut: Mask, heeded: Collection[Source]) -> Floats:
        """Return the log odds of each group for each unit, from a regression for each two."""
        counts = self.cases.counts
        members = sparse.csr_array((counts, (self.unit, np.arange(len(counts)))), dtype=float)
        sizes = members.sum(axis=1)[:, None]
        terms = members @ terms_of(self.cases, heeded) / sizes
        if self.cases.clusters is not None:
            terms = np.hstack([terms, np.log(sizes)])
        # The k-th unit of one group in a stratum is held against the k-th of the other.
        place = self.stratum * len(terms) + _ranks(self.stratum * self.count + self.unit_group)
        leanings = np.zeros((self.count, len(terms)))
        for a, b in combinations(range(self.count), 2):
            towards_a = np.zeros(len(terms))
            movable = np.isin(self.unit_group, (a, b)) & ~shut[a] & ~shut[b]
            own, tied = self.free[movable[self.free]], self.tied[movable[self.tied]]
            if len(set(in_a := self.unit_group[own] == a)) == 2:
                slopes = log_odds(terms[own], 1.0 * in_a, 1.0 * self.copies[own], intercept=True)
                towards_a[self.free] = terms[self.free] @ slopes
            u, v = (tied[self.unit_group[tied] == k] for k in (a, b))
            _, i, j = np.intersect1d(place[u], place[v], return_indices=True)
            if len(ones := np.ones(len(i))):
                slopes = log_odds(terms[u[i]] - terms[v[j]], ones, ones, intercept=False)
                towards_a[self.tied] = terms[self.tied] @ slopes
            leanings[a] += towards_a / self.count
            leanings[b] -= towards_a / self.count
        return leanings


def _homes(cases: Cases, group: Indices) -> Indices:
    """Return the group of each row or, with clusters, of each cluster: −1 if it spans several."""
    if cases.clusters is None:
        return group
    spans = pd.Series(group).groupby(cases.clusters).agg(["min", "max"])
    return spans["min"].where(spans["min"] == spans["max"], -1).to_numpy()


def _units(cases: Cases, group: Indices, homes: Indices, singly: bool) -> tuple[Indices, Indices]:
    """Return each row's unit, and the stratum within which that moves: −1 for anywhere.

    The rows that a cluster has in one group may be more alike than its others, as when two files
    number different people from 1. So they stay together, in runs as long as the cluster's smallest
    part. With `singly` they need not, if the clusters are so few that this would leave few deals.
    """
    if cases.clusters is None:
        return np.arange(len(group)), np.full(len(group), -1)
    rows = pd.DataFrame({"cluster": cases.clusters, "group": group})
    parts, spanning = rows.groupby(["cluster", "group"])["group"], homes[cases.clusters] < 0
    length = parts.transform("size").groupby(cases.clusters).transform("min")
    if singly and np.count_nonzero(homes < 0) < FEW_CLUSTERS:
        length[spanning] = 1
    runs = rows.assign(run=parts.cumcount() // length).groupby(["cluster", "group", "run"])
    strata = rows.assign(size=runs["run"].transform("size")).groupby(["cluster", "size"]).ngroup()
    return runs.ngroup().to_numpy(), np.where(spanning, strata, -1)


def _ranks(keys: Indices) -> Indices:
    """Return how many earlier entries have the same key."""
    return pd.Series(keys).groupby(keys).cumcount().to_numpy()


def _draw_by_odds(counts: Counts, log_odds: Floats, size: int, rng: np.random.Generator) -> Counts:
    """Draw each case with its odds, given that `size` are drawn in all."""
    reach = abs(log_odds).max() + np.log(counts.sum()) + 1
    # A common factor in the odds changes nothing, but makes that size a likely one.
    shift = optimize.brentq(lambda s: counts @ special.expit(log_odds + s) - size, -reach, reach)
    chances = special.expit(log_odds + shift)
    single, expected = counts.max() == 1, counts * chances  # single cases are drawn far faster
    while True:
        drawn = rng.random(len(counts)) < expected if single else rng.binomial(counts, chances)
        if drawn.sum() == size:
            return drawn.astype(np.int64)
