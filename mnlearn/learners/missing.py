"""Missing cells, as seen through one network that is the same for every learner.

That guide is found by `StepwiseIsing`'s search. A learner's own network may be too sparse, or too
shrunken, to say what a missing cell would have been.
"""

import numpy as np
from scipy import sparse

from mnlearn.common.types import Floats, Mask
from mnlearn.data import BinaryData
from mnlearn.model import exact, incomplete
from mnlearn.model.refit import enumerated
from mnlearn.model.refit.family import Family
from mnlearn.model.sampling.chains import Chains
from mnlearn.regression.pseudolikelihood.design import Design
from mnlearn.regression.pseudolikelihood.refit import refit
from mnlearn.regression.stepwise.search import select_edges

_SEARCHED_ROWS = 8192  # more would add only weak edges to the guide, at a cost that rises steeply
_ALL_PAIRS = 18  # columns, whose exact fit on all pairs takes less time than to compile the search
_FILLED_CELLS = 2**21  # a smaller table is filled in several times over, which lessens the noise


def imputing_design(data: BinaryData, allowed: Mask) -> Design:
    """Return the design in which missing covariates are expected from their neighbours."""
    design = Design(data)
    if not design.complete:
        refit(design, _guide_edges(data, allowed))
    return design


def full_prevalences(data: BinaryData, allowed: Mask, observed: Floats, search: bool) -> Floats:
    """Return the prevalences that the table would show if its missing cells were known.

    The `observed` ones mislead where other answers decide which cells are missing. Unless told to
    `search`, a small table is completed through all its pairs.
    """
    small = not search and data.n <= _ALL_PAIRS and enumerated.affordable(data)
    prevalences, edges = observed.copy(), allowed if small else _guide_edges(data, allowed)
    gaps, rng = (data.spins == 0).any(axis=0), np.random.default_rng(0)
    for nodes, graph in exact.components(sparse.csr_array(edges)):
        if graph.nnz and gaps[nodes].any():
            part = incomplete.columns_of(data, nodes)
            if enumerated.affordable(part):
                found = _likeliest_prevalences(part, graph)
            else:
                found = _filled_prevalences(part, graph.toarray(), rng)
            prevalences[nodes] = np.where(gaps[nodes], found, observed[nodes])
    return prevalences


def _guide_edges(data: BinaryData, allowed: Mask) -> Mask:
    if len(data.spins) > _SEARCHED_ROWS:
        rows = np.random.default_rng(0).choice(len(data.spins), _SEARCHED_ROWS, replace=False)
        data = data.take(rows)
    return select_edges(data, allowed, np.zeros_like(allowed))


def _likeliest_prevalences(data: BinaryData, graph: sparse.csr_array) -> Floats:
    family = Family.of(data, 0, free=graph)
    couplings, fields = family.parameters(enumerated.maximise(family))
    return (1 + exact.moments(couplings.toarray(), fields)[1]) / 2


def _filled_prevalences(data: BinaryData, edges: Mask, rng: np.random.Generator) -> Floats:
    """Draw the missing cells from the conditional distributions that the pseudo-likelihood fits."""
    couplings, fields = refit(Design(data), edges)
    chains = Chains(sparse.csr_array(couplings), fields, rng)
    copies = max(1, _FILLED_CELLS // data.spins.size)
    weights = np.ones(len(data.spins)) if data.weights is None else data.weights
    ones = incomplete.fill(chains, data.spins.repeat(copies, axis=0)) > 0
    return np.einsum("r,ri->i", weights.repeat(copies), ones) / (copies * data.size)
