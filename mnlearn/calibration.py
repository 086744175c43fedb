"""Fit a model's fields by likelihood, so that it reproduces given prevalences.

With the couplings fixed, the negative log-likelihood ln Z(h) − h·target is convex. Its gradient is
the error in the model's means, and its Hessian is their covariance. Newton's method takes both
from enumeration where a connected component is small, and from Markov chains where it is large.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse, special
from scipy.sparse.linalg import LinearOperator, cg

from mnlearn import exact
from mnlearn.model import IsingModel
from mnlearn.sampling.annealing import STAGE_COST, anneal, resample
from mnlearn.sampling.chains import ROUND, Chains
from mnlearn.sampling.draw import warn_unmixed
from mnlearn.sampling.kernels import Spins
from mnlearn.sampling.mixing import run_pilot

Floats = NDArray[np.float64]

RAREST = 1e-6  # stands for a prevalence of 0, which no finite field gives
TOLERANCE = 0.03  # in a prevalence, where it is estimated by sampling
_AVERAGED_ROWS = 20_000  # behind the final fields, which leaves errors of about 0.004
_WORK = 20.0  # at most, for each phase on one component; see `Chains.cost`


def match_prevalences(model: IsingModel, prevalences: ArrayLike, seed: Any = 0) -> IsingModel:
    """Return `model` with the fields under which each variable is 1 with the given probability.

    A prevalence of NaN (a column without a value) counts as one half. A `ConvergenceWarning`
    says when a large, cold model could not be matched within bounded work.
    """
    shares = np.asarray(prevalences, dtype=float)
    if shares.shape != (model.n,) or (shares < 0).any() or (shares > 1 + 1e-9).any():
        raise ValueError(f"prevalences must be {model.n} numbers from 0 to 1")
    target = 2 * np.clip(np.nan_to_num(shares, nan=0.5), RAREST, 1 - RAREST) - 1
    fields = np.arctanh(target)  # exact for isolated nodes
    rng = np.random.default_rng(seed)
    for nodes in exact.components(model.sparse_couplings):
        if len(nodes) > 1:
            couplings = model.sparse_couplings[nodes][:, nodes]
            if len(nodes) <= exact.LIMIT:
                fields[nodes] = _exact_fields(couplings.toarray(), target[nodes])
            else:
                fields[nodes] = _sampled_fields(couplings, target[nodes], rng)
    return IsingModel(model.sparse_couplings, fields, model.names, levels=model.levels)


def _exact_fields(couplings: Floats, target: Floats) -> Floats:
    """Run Newton's method with Levenberg-Marquardt damping, from the mean-field solution."""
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


def _sampled_fields(
    couplings: sparse.csr_array, target: Floats, rng: np.random.Generator
) -> Floats:
    chains = Chains(couplings, np.arctanh(target), rng)
    spins = _switch_on_couplings(chains, target)
    rounds = _AVERAGED_ROWS // len(spins) + 6
    affordable = int(_WORK / (rounds * len(spins) * chains.cost))
    sweeps = run_pilot(chains, longest=min(512, max(2 * ROUND, affordable))).sweeps
    if sweeps is None:
        _check(_refine_by_annealing(chains, target))
    else:
        _check(_refine_by_averaging(chains, target, spins, rounds, sweeps))
    return chains.fields


def _switch_on_couplings(chains: Chains, target: Floats) -> Spins:
    """Raise the couplings from zero, moving the fields so that the means stay on target.

    A direct search would rarely see more than one mode of a cold model at a time. Along this
    path every mode keeps its share of the chains, by resampling once they can no longer mix.
    """
    count = int(np.clip(2**21 // chains.n, 512, 2048))
    fields = np.arctanh(target)
    spins = np.where(2 * chains.rng.random((count, chains.n)) < 1 + target, 1, -1).astype(np.int8)
    mean_field = chains.couplings @ target
    betas = chains.schedule(min(96, 4 + int(16 * chains.coldness)))
    for previous, beta in pairwise([0.0, *betas]):
        centred = (spins - target).astype(np.float32)
        tilt = (beta - previous) * exact.log_weights(chains.couplings, np.zeros(chains.n), centred)
        error = target - spins.mean(axis=0) - (tilt - tilt.mean()) @ centred / count
        step = _newton_step(spins, error)
        fields += step - (beta - previous) * mean_field
        log_weights = tilt + centred @ step
        if log_weights.std() < 2:  # on thousands of spins, too few chains would survive
            spins = spins[resample(special.softmax(log_weights), count, chains.rng)]
        chains.fields = fields / beta
        chains.run(spins, np.full(ROUND // 2, beta))
    return spins


def _refine_by_averaging(
    chains: Chains, target: Floats, spins: Spins, rounds: int, sweeps: int
) -> Floats:
    """Alternate mixing with Newton steps, keep the mean of the fields, and return the error."""
    history, errors = [], []
    for _ in range(rounds):
        chains.run(spins, np.ones(sweeps))
        errors.append(target - _means(chains, spins))
        chains.fields = chains.fields + _newton_step(spins, errors[-1])
        history.append(chains.fields)
    chains.fields = np.mean(history[rounds // 4 :], axis=0)
    return np.mean(errors[rounds // 4 :], axis=0)


def _refine_by_annealing(chains: Chains, target: Floats) -> Floats:
    """Take Newton steps on fresh annealed populations, and return the error that may be left."""
    stages, rounds = 128, 4
    size = int(np.clip(_WORK / (rounds * stages * STAGE_COST * chains.cost), 256, 16384))
    for _ in range(rounds):
        population = anneal(chains, size, stages)
        error = target - _means(chains, population.spins)
        noise = np.sqrt((1 - target**2) / population.worth)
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
    """Solve covariance · step = error, shrinking the covariance by as much as it is uncertain."""
    count, n = spins.shape
    centred = spins - spins.mean(axis=0, dtype=np.float32)
    variances = np.einsum("ci,ci->i", centred, centred) / count
    ridge = (0.01 + n / count) * variances + 8 / count + np.abs(error) / 2
    covariance = LinearOperator(
        (n, n), lambda v: centred.T @ (centred @ v.astype(np.float32)) / count + ridge * v
    )
    jacobi = sparse.diags_array(1 / (variances + ridge))
    return cg(covariance, error, rtol=0.01, maxiter=25, M=jacobi)[0]


def _check(error: Floats) -> None:
    if (worst := np.abs(error).max() / 2) > TOLERANCE:
        warn_unmixed(
            f"the model's prevalences may be off by {min(worst, 1):.2f} in a part with "
            f"{len(error)} variables, whose couplings are too strong for its fields to be fitted"
        )
