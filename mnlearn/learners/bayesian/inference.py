"""The course of a fit: choose the pairs, iterate until they settle, and conclude."""

from typing import Any

import numpy as np

from mnlearn.common.parallel import progress
from mnlearn.common.types import Floats, Mask
from mnlearn.learners.bayesian.core import CorePrior, membership
from mnlearn.learners.bayesian.determined import determination
from mnlearn.learners.bayesian.likelihood import Likelihood
from mnlearn.learners.bayesian.ordered import OrderedLikelihood
from mnlearn.learners.bayesian.ordered_propagation import OrderedPropagation
from mnlearn.learners.bayesian.posterior import PairPosteriors
from mnlearn.learners.bayesian.propagation import Propagation
from mnlearn.learners.bayesian.screening import OutsidePairs
from mnlearn.learners.bayesian.similarity import covariance_and_similarity

ALL_PAIRS_UP_TO = 150  # columns; a sweep over all pairs costs their fourth power
NEGLIGIBLE = 0.01  # the inclusion under which a pair of a wider table is left out
_MEAN_PARTNERS = 64  # at most in a wider table, which may always fit as many pairs as that one
_SWEEPS = 50  # at most
_SETTLED = 0.1  # standard errors between a pair's posterior mean and those of its ends
_SETTLED_RULES = 0.02  # the couplings of a rule grow only together, each by very small steps
_ROUNDS, _ROUND_SWEEPS = 12, 3  # of screening at most, and the sweeps after each
_FEW_FOUND, _FEW_EXPECTED = 0.01, 0.1  # screening ends once a round adds less to the edges


def infer(likelihood: Likelihood, allowed: Mask, required: Mask) -> tuple[PairPosteriors, Floats]:
    """Return the posterior of the fitted pairs, and the (n, n) inclusion of all."""
    n = likelihood.n
    state = _start(likelihood, allowed, required)
    screened, core = n > ALL_PAIRS_UP_TO, state.prior.core
    always = allowed
    if screened:
        always = required | allowed & np.outer(core, core) & (core.sum() <= ALL_PAIRS_UP_TO)
    state.replace(np.empty(0, bool), *np.nonzero(np.triu(always)))
    if screened:
        _grow(state, allowed)
    for _ in progress(range(_SWEEPS), label="posterior"):
        if state.sweep() < (_SETTLED_RULES if state.rules.firm.any() else _SETTLED):
            break
    state.conclude()

    first, second = state.pairs.first, state.pairs.second
    inclusion = np.zeros((n, n))
    if screened:
        inclusion += OutsidePairs(state, allowed).inclusion()
    inclusion[first, second] = inclusion[second, first] = state.marginals().inclusion
    kept = _matter(state) | (not screened)
    parts = first, second, state.sign, state.precision, state.shift, state.shares, state.stretches()
    unit = likelihood.units[first] * likelihood.units[second]
    chosen: list[Any] = [part[kept] for part in (*parts, unit, state.leaks())]
    return PairPosteriors(*chosen)._replace(slab=state.slab), inclusion


def _start(likelihood: Likelihood, allowed: Mask, required: Mask) -> Propagation:
    """Return a state without pairs. Within the core, similarity ignores the other columns."""
    covariance, similarity = covariance_and_similarity(likelihood)
    kind = OrderedPropagation if isinstance(likelihood, OrderedLikelihood) else Propagation
    rules = determination(likelihood, covariance, similarity, allowed)
    inside = membership(likelihood, covariance, allowed.sum(axis=1) > 0)
    inside[rules.firm | rules.loose] = 1  # however faint their plain correlations are
    prior = CorePrior(inside, allowed, kind.slab)
    if prior.divided:
        core = np.flatnonzero(prior.core)
        block, firm = np.ix_(core, core), rules.firm[core]
        own = covariance_and_similarity(likelihood, core)[1]
        similarity[block] = np.where(np.outer(firm, firm), similarity[block], own)
    return kind(likelihood, covariance, similarity, rules, prior, required)


def _matter(state: Propagation) -> Mask:
    return (state.marginals().inclusion >= NEGLIGIBLE) | (abs(state.leaks()) >= NEGLIGIBLE)


def _grow(state: Propagation, allowed: Mask) -> None:
    """Swap negligible pairs of the working set for promising ones, until few of those are edges."""
    first = len(state.pairs)  # these stay, and keep their places
    most = max(ALL_PAIRS_UP_TO**2, _MEAN_PARTNERS * len(allowed)) // 2
    for _ in range(_ROUND_SWEEPS if first else 1):
        state.sweep()
    for _ in progress(range(_ROUNDS), label="screening"):
        kept, outside = _matter(state), OutsidePairs(state, allowed)
        new = outside.candidates(kept, most)
        outside.teach()
        del outside
        kept[:first] = True
        state.replace(kept, *new)
        for _ in range(_ROUND_SWEEPS):
            state.sweep()
        inclusion = state.marginals().inclusion
        added, edges = inclusion[kept.sum() :], (inclusion > 0.5).sum()
        few = (added > 0.5).sum() <= _FEW_FOUND * edges
        if few and added.sum() <= _FEW_EXPECTED * inclusion.sum() + 2:  # noise has that many
            return
