"""Fit a model's fields by likelihood, so that it reproduces given prevalences.

With the couplings fixed, the negative log-likelihood ln Z(h) − h·target is convex. Its gradient is
the error in the model's means, and its Hessian is their covariance. Newton's method takes both
from enumeration where a connected component is small, and from Markov chains where it is large.
"""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special
from scipy.sparse.linalg import LinearOperator, cg
from sklearn.exceptions import ConvergenceWarning

from mnlearn.common.types import Floats, Spins
from mnlearn.data import BinaryData
from mnlearn.model import exact
from mnlearn.model.ising import IsingModel
from mnlearn.model.refit import likeliest_fields
from mnlearn.model.sampling.annealing import STAGE_COST, anneal, resample
from mnlearn.model.sampling.chains import ROUND, Chains
from mnlearn.model.sampling.mixing import run_pilot

RAREST = 1e-6  # stands for a prevalence of 0, which no finite field gives
TOLERANCE = 0.03  # in a prevalence, where it is estimated by sampling
_LARGE_ERROR = 0.12  # in a prevalence; the couplings are then scaled by each of these in turn:
_SCALES = (1.0, 0.7, 0.5, 0.3)
_ROUNDS = 32  # of Newton steps, whose mean leaves errors of about 0.005
_STEP = 0.7  # of each of those, since a full step would chase the sampling noise
_BURN_IN = _ROUNDS // 5  # rounds left out of that mean
_WORK = 20.0  # at most, for each phase of the sampled fit; see `Chains.cost`
_STAND_INS = 20_000  # rows that stand for the marginals of a model of ordered variables


def match_marginals(model: IsingModel, data: BinaryData, min_sum: int = 0) -> IsingModel:
    """Return `model` with the likeliest fields, which give each level its share of the rows."""
    fields = likeliest_fields(model.sparse_couplings, data, min_sum, np.random.default_rng(0))
    return model.with_parameters(model.sparse_couplings, fields, model.origin)


def match_prevalences(model: IsingModel, prevalences: ArrayLike, seed: Any = 0) -> IsingModel:
    """Return `model` with the fields under which each variable is 1 with the given probability.

    A prevalence of NaN (a column without a value) counts as one half. A `ConvergenceWarning`
    says when a large, cold model could not be matched within bounded work, or only with weaker
    couplings.
    """
    model.require_binary("matching prevalences")
    shares = np.asarray(prevalences, dtype=float)
    if shares.shape != (model.n,) or (shares < 0).any() or (shares > 1 + 1e-9).any():
        raise ValueError(f"prevalences must be {model.n} numbers from 0 to 1")
    target = 2 * np.clip(np.nan_to_num(shares, nan=0.5), RAREST, 1 - RAREST) - 1
    fields = np.arctanh(target)  # exact for isolated nodes
    scales = np.ones(model.n)
    rng = np.random.default_rng(seed)
    limit = exact.LIMIT if model.n <= 4 * exact.LIMIT else 18  # many full tables would be slow
    parts = [(nodes, J) for nodes, J in exact.components(model.sparse_couplings) if J.nnz]
    sampled = sum(len(nodes) for nodes, _ in parts if len(nodes) > limit)
    for nodes, couplings in parts:
        if len(nodes) <= limit:
            fields[nodes] = _exact_fields(couplings.toarray(), target[nodes])
        else:
            fields[nodes], scales[nodes] = _sampled_fields(couplings, target[nodes], sampled, rng)
    scaled = sparse.diags_array(scales) @ model.sparse_couplings
    origin = model.origin + ", scaled down" * bool(scales.min() < 1)
    return model.with_parameters(scaled, fields, origin)


def on_network(model: IsingModel) -> IsingModel:
    """Return a model whose only couplings are on its network's edges, as a known truth needs.

    That is `model` itself, or else the network with the fields that give the same marginals.
    """
    model = model.approximate()  # a truth need not stand for any table
    if not ((model.sparse_couplings != 0) > (model.network != 0)).nnz:
        return model
    network = model.with_parameters(model.network)
    if model.is_binary:
        return match_prevalences(network, model.marginals()[1])
    spins = (2 * model.sample(_STAND_INS, seed=0) - 1).astype(np.int8)
    return match_marginals(network, BinaryData(spins, model.names, levels=model.levels))


def _sampled_fields(
    couplings: sparse.csr_array, target: Floats, sampled: int, rng: np.random.Generator
) -> tuple[Floats, float]:
    """Return the fields of a large part, and the factor on the couplings that they go with.

    An overfitted network can hide a mode, far from all data, that takes over the model. Weaker
    couplings are then a better description of the data than fields that miss grossly.
    """
    count = int(np.clip(2**21 // sampled, 512, 2048))  # all `sampled` spins share memory and work
    for scale in _SCALES:
        chains = Chains(scale * couplings, np.arctanh(target), rng)
        error = _fit_by_chains(chains, target, count, _WORK * (len(target) / sampled))
        if np.abs(error).max() / 2 < _LARGE_ERROR:
            break
    if scale < 1:
        warnings.warn(
            f"the couplings of a part with {len(target)} variables are too strong for any fields "
            f"to reproduce its prevalences, so the model has them multiplied by {scale}",
            ConvergenceWarning,
            stacklevel=2,
        )
    _check(error)
    return chains.fields, scale


def _exact_fields(couplings: Floats, target: Floats) -> Floats:
    """Run Newton's method with Levenberg-Marquardt damping, from the mean-field solution.

    This is the joint likelihood, not a regression: a cold model's covariance is nearly singular,
    so the step has to be damped, not merely shortened as in `mnlearn.regression`.
    """
    fields = np.arctanh(target) - couplings @ target
    variances = 1 - target**2
    log_partition, means, covariance = exact.moments(couplings, fields)
    damping = 0.1
    for _ in range(200):
        error = target - means
        if (np.abs(error) < 1e-5 * np.sqrt(variances)).all():
            break
        step = np.linalg.solve(covariance + np.diag(damping * (variances + np.abs(error))), error)
        trial = exact.moments(couplings, fields + step)
        if trial[0] - step @ target <= log_partition + 1e-12:
            fields = fields + step
            log_partition, means, covariance = trial
            damping = max(damping / 5, 1e-10)
        else:
            damping *= 8
    else:
        _check(error)
    return fields


def _fit_by_chains(chains: Chains, target: Floats, count: int, work: float) -> Floats:
    """Fit `chains.fields` with `count` chains, and return the error that may be left."""
    spins = _switch_on_couplings(chains, target, count, work)
    fewer = spins[:: max(1, count // 1024)].copy()  # for chains that are slow to forget
    affordable = int(2 * work / (_ROUNDS * len(fewer) * chains.cost))
    memory = run_pilot(chains, longest=min(512, max(4 * ROUND, affordable))).sweeps
    if memory is None:
        return _refine_by_annealing(chains, target, work)
    if memory <= 2 * ROUND:
        return _refine_by_averaging(chains, target, spins, ROUND)
    return _refine_by_averaging(chains, target, fewer, memory // 2)


def _switch_on_couplings(chains: Chains, target: Floats, count: int, work: float) -> Spins:
    """Raise the couplings from zero, moving the fields so that the means stay on target.

    A direct search would rarely see more than one mode of a cold model at a time. Along this
    path every mode keeps its share of the chains, by resampling once they can no longer mix.
    """
    fields = np.arctanh(target)
    spins = np.where(2 * chains.rng.random((count, chains.n)) < 1 + target, 1, -1).astype(np.int8)
    mean_field = chains.couplings @ target
    budget = np.clip(2 * work / (count * ROUND * chains.cost), 32, 256)  # in stages
    beta = 0.0
    while beta < 1:
        centred = (spins - target).astype(np.float32)
        energy = exact.log_weights(chains.couplings, np.zeros(chains.n, np.float32), centred)
        slope = _solve(spins, (energy - energy.mean()) @ centred / count)
        unexplained = energy - centred @ slope  # what no change of the fields can make up for
        stride = chains.coldness * (beta + 1 / np.expm1(chains.coldness))  # of the whole path
        smooth = min(stride / 12, 0.4 / (unexplained.std() + 1e-9))
        rise = min(1 - beta, max(smooth, stride / budget))
        correction = _newton_step(spins, target - spins.mean(axis=0))
        fields += correction - rise * (slope + mean_field)
        beta += rise
        weights = special.softmax(rise * unexplained + centred @ correction)
        if count * (weights @ weights) < 4:  # on thousands of spins, too few chains would survive
            spins = spins[resample(weights, count, chains.rng)]
        chains.fields = fields / beta
        chains.run(spins, np.full(ROUND // 2, beta))
    return spins


def _refine_by_averaging(chains: Chains, target: Floats, spins: Spins, sweeps: int) -> Floats:
    """Alternate mixing with Newton steps, keep the mean of the fields, and return the error."""
    history, errors = [], []
    for _ in range(_ROUNDS):
        chains.run(spins, np.ones(sweeps))
        errors.append(target - _means(chains, spins))
        chains.fields = chains.fields + _STEP * _newton_step(spins, errors[-1])
        history.append(chains.fields)
    chains.fields = np.mean(history[_BURN_IN:], axis=0)
    return np.mean(errors[_BURN_IN:], axis=0)


def _refine_by_annealing(chains: Chains, target: Floats, work: float) -> Floats:
    """Take Newton steps on fresh annealed populations, and return the error that may be left."""
    stages, rounds = 128, 4
    size = int(np.clip(work / (rounds * stages * STAGE_COST * chains.cost), 256, 16384))
    for _ in range(rounds):
        population = anneal(chains, size, stages)
        error = target - _means(chains, population.spins)
        noise = np.sqrt((1 - target**2) / population.effective_size)
        if noise.max() > 4 * TOLERANCE:  # a step would do more harm than good
            break
        chains.fields = chains.fields + _newton_step(population.spins, error)
        if np.abs(error).max() < 4 * TOLERANCE:  # near enough for that step to have been exact
            return 2 * noise
    return np.maximum(np.abs(error), noise)


def _means(chains: Chains, spins: Spins) -> Floats:
    """Average each spin's conditional mean, which is less noisy than the spin itself."""
    local = spins.astype(np.float32) @ chains.couplings + chains.fields.astype(np.float32)
    return np.tanh(local).mean(axis=0, dtype=float)


def _newton_step(spins: Spins, error: Floats) -> Floats:
    """Return the change of the fields that would remove `error`, cut to a length that is safe.

    The covariance knows nothing of a mode that no chain is in, and a long step could land there.
    """
    step = _solve(spins, error)
    safe = 1 + len(error) / 200
    return step * safe / max(safe, float(step @ error))


def _solve(spins: Spins, right: Floats) -> Floats:
    """Solve covariance · x = right, shrinking the covariance by as much as it is uncertain."""
    count, n = spins.shape
    centred = spins - spins.mean(axis=0, dtype=np.float32)
    variances = np.einsum("ci,ci->i", centred, centred) / count
    ridge = min(0.01 + n / count, 2) * variances + 16 / count

    def multiply(x: Floats) -> Floats:
        return centred.T @ (centred @ x.astype(np.float32)) / count + ridge * x

    covariance = LinearOperator((n, n), multiply, dtype=float)
    jacobi = sparse.diags_array(1 / (variances + ridge))
    return cg(covariance, right.astype(float), rtol=0.003, maxiter=25, M=jacobi)[0]


def _check(error: Floats) -> None:
    if (worst := np.abs(error).max() / 2) > TOLERANCE:
        warnings.warn(
            f"the model's prevalences may be off by {min(worst, 1):.2f} in a part with "
            f"{len(error)} variables, whose couplings are too strong for its fields to be fitted",
            ConvergenceWarning,
            stacklevel=2,
        )
