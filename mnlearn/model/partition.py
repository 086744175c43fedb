"""ln Z and the likelihood: exact in small or thin parts, and by annealing in others.

Annealed importance sampling cools independent chains from β = 0, where Z is the number of states.
The mean of their importance weights is an unbiased estimate of the ratio of the two Z.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from mnlearn.common.parallel import progress
from mnlearn.common.types import Floats, Spins
from mnlearn.model import conditionals, exact, levels
from mnlearn.model.junction import Junction
from mnlearn.model.sampling.annealing import STAGE_COST, cool, misses_a_mode
from mnlearn.model.sampling.chains import Chains
from mnlearn.model.sampling.draw import warn_unmixed
from mnlearn.model.sampling.kernels import LANES
from mnlearn.model.sampling.mixing import run_pilot

_PRECISION = 0.01  # the standard error at which annealing stops slowing down
_WORK = 16.0  # at most, for the slowest cooling of all parts; see `Chains.cost`
_FEWEST_STAGES = 32
_CHAINS = 1024  # or fewer where they are dear, since slow cooling does more than many chains
_FEWEST_EFFECTIVE = 16  # chains; with fewer, their spread says too little about the error


class Estimate(NamedTuple):
    """A number, and its standard error, which is 0 where it is exact."""

    value: float
    error: float


def log_partition(
    couplings: sparse.csr_array, fields: Floats, rng: np.random.Generator
) -> Estimate:
    """Return ln Z, as the sum over the connected parts."""
    parts = list(exact.components(couplings))
    annealed = sum(len(nodes) for nodes, _ in parts if levels.bits(fields[nodes]) > exact.LIMIT)
    value = variance = 0.0
    for nodes, part in parts:
        if levels.bits(fields[nodes]) <= exact.LIMIT:
            value += exact.distribution(part.toarray(), fields[nodes])[1]
        elif junction := Junction.of(part, levels.sizes_of(fields[nodes])):
            value += junction.log_partition(part, fields[nodes])
        else:
            found = _anneal_part(Chains(part, fields[nodes], rng), _WORK * len(nodes) / annealed)
            value, variance = value + found.value, variance + found.error**2
    return Estimate(value, float(np.sqrt(variance)))


def log_marginals(
    couplings: sparse.csr_array, fields: Floats, spins: Spins, rng: np.random.Generator
) -> Floats:
    """Return the log probability of each row's observed spins; 0 marks a missing one."""
    blocks = conditionals.blocks(spins)
    totals = np.concatenate([_log_totals(couplings, fields, block, rng) for block in blocks])
    return totals - log_partition(couplings, fields, rng).value


def _log_totals(
    couplings: sparse.csr_array, fields: Floats, spins: Spins, rng: np.random.Generator
) -> Floats:
    """Return the log of each row's weight, summed over the states of its missing cells."""
    pulls = levels.scores(spins, levels.sizes_of(fields)) @ couplings
    totals = exact.log_weights(couplings, fields, spins)
    for members, rows in conditionals.rows_by_gap(couplings, spins).items():
        inner = conditionals.surroundings(couplings, members)[0]
        distinct, group = np.unique(pulls[np.ix_(rows, members)], axis=0, return_inverse=True)
        each = (levels.shifted(fields[list(members)], pull) for pull in distinct)
        totals[rows] += np.array([_gap_total(inner, own, rng) for own in each])[group.ravel()]
    return totals


def _gap_total(couplings: Floats, fields: Floats, rng: np.random.Generator) -> float:
    """A short run will do: observed neighbours leave one mode, and the rows' errors cancel."""
    if levels.bits(fields) <= exact.LIMIT:
        return exact.distribution(couplings, fields)[1]
    chains = Chains(sparse.csr_array(couplings), fields, rng)
    return _anneal(chains, LANES, 2 * _FEWEST_STAGES)[0].value


def _anneal_part(chains: Chains, work: float) -> Estimate:
    """Cool ever more slowly, until the estimate is precise or the work runs out."""
    stuck = run_pilot(chains, longest=64).spins  # which also finds blocks to turn over
    affordable = work / (STAGE_COST * chains.cost)  # chains × stages
    count = LANES * int(np.clip(np.sqrt(affordable) / (4 * LANES), 1, _CHAINS // LANES))
    stages = _FEWEST_STAGES
    with progress(label="annealing") as bar:
        while True:
            found, spins = _anneal(chains, count, stages)
            bar.update()
            enough = found.error**-2 > _FEWEST_EFFECTIVE
            trusted = enough and not misses_a_mode(chains, spins, stuck)
            if (trusted and found.error <= _PRECISION) or 2 * stages * count > affordable:
                break
            stages = min(4 * stages, int(affordable / count))
    if not trusted:
        warn_unmixed(
            f"a part of the model with {chains.n} variables is too large or too cold to anneal: "
            "ln Z may be too low, and likelihoods too high, by more than the stated error"
        )
    return found


def _anneal(chains: Chains, count: int, stages: int) -> tuple[Estimate, Spins]:
    """Return one run's ln Z, and where its chains ended."""
    spins, log_weights, previous = chains.random(count), np.zeros(count), 0.0
    for stage, beta in enumerate(chains.schedule(stages), start=1):
        log_weights += (beta - previous) * chains.log_weights(spins)
        cool(chains, spins, stage, beta)
        previous = beta
    value = levels.bits(chains.fields) * np.log(2) + special.logsumexp(log_weights) - np.log(count)
    error = special.softmax(log_weights).std(ddof=1) * np.sqrt(count)
    return Estimate(float(value), float(error) + 1e-12), spins
