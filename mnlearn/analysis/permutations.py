"""The ways to deal the pooled rows out to their groups again, under the null hypothesis.

A deal is a (groups, rows) array: how many cases of each row each group gets.
"""

import warnings
from abc import ABC, abstractmethod
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import optimize, special
from sklearn.linear_model import LogisticRegression

from mnlearn.analysis.resampling import Cases
from mnlearn.common.types import Counts, Floats, Indices
from mnlearn.data import DataWarning
from mnlearn.data.levels import listing

_EXCHANGES = 16  # in which each of several groups takes part, to leave a uniform deal behind
_TRIAL_DEALS = 200  # from which the warnings judge what chance alone would do
_WARNING_LEVEL = 0.01  # for all columns together, so that equal groups seldom get a warning


class PermutationScheme(ABC):
    """The pooled cases, each row's group from 0, and what may be exchanged between groups."""

    def __init__(self, cases: Cases, group: Indices) -> None:
        self.cases, self.group, self.count = cases, group, int(group.max()) + 1
        self.observed = self._deal(group, cases.counts)

    @abstractmethod
    def permuted(self, rng: np.random.Generator) -> Counts:
        """Return a random deal."""

    def resampled(self, rng: np.random.Generator) -> Counts:
        """Return a bootstrap of each group; what spans several groups is drawn for all at once."""
        return self._deal(self.group, self.cases.with_replacement(rng, self._strata()))

    def _strata(self) -> Indices:
        """Return each unit's group, or −1 for a cluster that spans several."""
        if self.cases.clusters is None:
            return self.group
        spans = pd.Series(self.group).groupby(self.cases.clusters).agg(["min", "max"])
        return spans["min"].where(spans["min"] == spans["max"], -1).to_numpy()

    def _deal(self, group: Indices, counts: Counts) -> Counts:
        return (group == np.arange(self.count)[:, None]) * counts

    def _exchanges(self) -> list[tuple[int, int]]:
        """Return the groups that a Gibbs sampler deals anew in turn. For two, once is exact."""
        sweeps = 1 if self.count == 2 else -(-_EXCHANGES // (self.count - 1))
        return list(combinations(range(self.count), 2)) * sweeps


class Independent(PermutationScheme):
    """Any case may go to any group, and the groups keep their sizes.

    With `adjust`, a case goes with the odds that it would have if the groups differed only in
    their fields. The couplings then cancel from the odds, which leaves a linear logistic model.
    """

    def __init__(self, cases: Cases, group: Indices, adjust: bool) -> None:
        super().__init__(cases, group)
        self.leanings: Floats | None = None
        if adjust:
            features = np.hstack([cases.data.spins, _covariate_terms(cases)])
            regression = LogisticRegression(max_iter=1000, tol=1e-6)
            scores = regression.fit(features, group, cases.counts).decision_function(features)
            self.leanings = scores.T if self.count > 2 else np.array([0 * scores, scores])

    def permuted(self, rng: np.random.Generator) -> Counts:
        deal = np.zeros_like(self.observed)
        left, sizes = self.cases.counts.copy(), self.observed.sum(axis=1)
        for k in range(self.count):
            deal[k] = rng.multivariate_hypergeometric(left, sizes[k])
            left -= deal[k]
        if self.leanings is not None:
            for a, b in self._exchanges():
                both = deal[a] + deal[b]
                deal[a] = _draw_by_odds(both, self.leanings[a] - self.leanings[b], sizes[a], rng)
                deal[b] = both - deal[a]
        return deal


class Paired(PermutationScheme):
    """Row k of every group is the same person, whose rows are exchanged among the groups.

    With `adjust`, an exchange has the odds that it would have if the groups differed only in their
    fields: a logistic model of the differences within people, which needs no intercept.
    """

    def __init__(self, cases: Cases, group: Indices, adjust: bool) -> None:
        super().__init__(cases, group)
        self.rows = np.arange(len(group)).reshape(self.count, -1)
        self.leanings = np.zeros((self.count, len(group)))
        if adjust:
            spins = cases.data.spins
            means = spins.sum(axis=0) / abs(spins).sum(axis=0).clip(1)  # what a gap stands for
            features = np.hstack([np.where(spins == 0, means, spins), _covariate_terms(cases)])
            for k in range(1, self.count):
                changes = features[self.rows[k]] - features[self.rows[0]]
                regression = LogisticRegression(C=0.5, fit_intercept=False, max_iter=1000, tol=1e-6)
                regression.fit(np.vstack([changes, -changes]), np.repeat([1, 0], len(changes)))
                self.leanings[k] = regression.decision_function(features)

    def permuted(self, rng: np.random.Generator) -> Counts:
        held = rng.permuted(self.rows, axis=0)
        for a, b in self._exchanges():
            towards_a = self.leanings[a] - self.leanings[b]
            chance = special.expit(towards_a[held[b]] - towards_a[held[a]])
            swap = rng.random(len(chance)) < chance
            held[a, swap], held[b, swap] = held[b, swap], held[a, swap]
        group = np.empty_like(self.group)
        group[held] = np.arange(self.count)[:, None]
        return self._deal(group, self.cases.counts)


class Clustered(PermutationScheme):
    """Clusters that lie in one group change groups whole. In any other, the rows change places."""

    def __init__(self, cases: Cases, group: Indices) -> None:
        super().__init__(cases, group)
        assert cases.clusters is not None
        self.clusters, self.homes = cases.clusters, self._strata()

    def permuted(self, rng: np.random.Generator) -> Counts:
        homes, clusters = self.homes.copy(), self.clusters
        homes[homes >= 0] = rng.permutation(homes[homes >= 0])
        within = np.empty_like(self.group)
        shuffled = np.lexsort((rng.random(len(clusters)), clusters))
        within[shuffled] = self.group[np.argsort(clusters, kind="stable")]
        group = np.where(homes[clusters] >= 0, homes[clusters], within)
        return self._deal(group, self.cases.counts)


def warn_of_design(regrouping: PermutationScheme, adjusted: bool, level: float) -> None:
    """Warn of too few possible deals, and of columns whose share of ones differs by group."""
    rng, data = np.random.default_rng(0), regrouping.cases.data
    ones, seen = (data.spins > 0).astype(np.float32), (data.spins != 0).astype(np.float32)

    def shares(deal: Counts) -> Floats:
        counts = deal.astype(np.float32)
        return counts @ ones / (counts @ seen).clip(1)

    deals, by_chance = set(), []
    for _ in range(_TRIAL_DEALS):
        deal = regrouping.permuted(rng)
        deals.add(frozenset(hash(part.tobytes()) for part in deal))  # whatever the groups' order
        if adjusted and len(deals) * level >= 1:
            return
        by_chance.append(shares(deal))
    if len(deals) * level < 1:
        _warn(f"the rows can hardly be regrouped in other ways, so no p-value can reach {level}")
    tests = data.n * (regrouping.count if regrouping.count > 2 else 1)
    allowed = special.ndtri(1 - _WARNING_LEVEL / 2 / tests) * np.std(by_chance, axis=0) + 1e-6
    excess = abs(shares(regrouping.observed) - np.mean(by_chance, axis=0)) - allowed
    if not adjusted and (excess > 0).any():
        names = listing(data.names[k] for k in np.flatnonzero((excess > 0).any(axis=0)))
        remedy = "; to test the couplings alone, use --adjust-prevalence (adjust_prevalence=True)"
        _warn(
            f"the groups differ in how common {names} are, which can by itself make the test "
            f"reject{'' if isinstance(regrouping, Clustered) else remedy}"
        )


def _draw_by_odds(counts: Counts, log_odds: Floats, size: int, rng: np.random.Generator) -> Counts:
    """Draw each case with its odds, given that `size` are drawn in all."""
    reach = abs(log_odds).max() + np.log(counts.sum()) + 1
    # A common factor in the odds changes nothing, but makes that size a likely one.
    shift = optimize.brentq(lambda s: counts @ special.expit(log_odds + s) - size, -reach, reach)
    chances = special.expit(log_odds + shift)
    while (drawn := rng.binomial(counts, chances)).sum() != size:
        pass
    return drawn


def _covariate_terms(cases: Cases) -> Floats:
    """Return the covariates as standardised numbers, on which the groups may differ as well."""
    if cases.covariates is None:
        return np.empty((len(cases.counts), 0))
    terms = pd.get_dummies(cases.covariates).select_dtypes(["number", "bool"]).astype(float)
    return ((terms - terms.mean()) / terms.std()).fillna(0).to_numpy()


def _warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=4)
