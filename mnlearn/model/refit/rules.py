"""A fit that keeps to the linear rules of a binary table, such as that dummies add up to 1.

The likelihood rises without end along them, so a prior about 0 would leave rows that break them.
"""

from dataclasses import replace

import numpy as np
from scipy import linalg, sparse

from mnlearn.common.types import Floats
from mnlearn.data import BinaryData
from mnlearn.model import levels
from mnlearn.model.refit import sampled
from mnlearn.model.refit.family import Family

_ZERO = 1e-9
_AMPLE = 2  # rows for each dimension that they span; with fewer, rules would hold by chance
_BREACH = 8.0  # in log weight, for one flip; with more, chains would stick where rules overlap


def maximise_within_rules(
    data: BinaryData, rng: np.random.Generator
) -> tuple[sparse.csr_array, Floats] | None:
    """Return the likeliest couplings on all pairs and their fields, or None without rules.

    A penalty on the square of each rule's error changes nothing among the rows that keep it.
    """
    weights = data.spins.all(axis=1) * (1.0 if data.weights is None else data.weights)
    if not data.is_binary or not weights.any():
        return None
    varied = levels.varied(data)
    covariance = np.cov(data.spins.T, aweights=weights, bias=True) + np.diag(~varied)
    values, vectors = linalg.eigh(covariance)
    rules = vectors[:, values < _ZERO]
    if not rules.size or weights.sum() < _AMPLE * (data.n - rules.shape[1]):
        return None
    across = rules @ rules.T
    bound = across.diagonal() > _ZERO
    breaks = weights.sum() / 4 * covariance.diagonal()[bound].sum() / rules.shape[1]
    if breaks < 3 * np.log(data.n):  # rows a rule, were the columns independent: rare ones coincide
        return None
    unit = across / np.sqrt(np.where(bound, across.diagonal(), np.inf))
    penalty = -_BREACH / 2 * unit @ unit.T
    pairs = _off_diagonal(np.outer(varied, varied).astype(float))
    family = Family.of(data, 0, free=pairs, fixed=_off_diagonal(penalty))
    family = replace(family, lean=-penalty.diagonal() * family.centre)  # a spin's square is 1
    return family.parameters(sampled.maximise(family, 0 * pairs, 1, rng))


def _off_diagonal(matrix: Floats) -> sparse.csr_array:
    upper = np.triu(matrix * (abs(matrix) > _ZERO), 1)
    return sparse.csr_array(upper + upper.T)
