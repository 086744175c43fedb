"""Independent rows of spins, by the cheapest method that is right for each part of the model."""

import logging
import warnings

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from mnlearn.common.types import Floats, Spins
from mnlearn.model import exact, levels
from mnlearn.model.junction import Junction
from mnlearn.model.sampling.annealing import STAGE_COST, anneal, misses_a_mode, resample
from mnlearn.model.sampling.chains import Chains
from mnlearn.model.sampling.mixing import run_pilot

logger = logging.getLogger(__name__)

ENUMERATED = 20  # bits of a component's state; its table then takes 8 MB
_BURN_IN = 3  # times the sweeps in which the pilot's chains forgot their state
_THINNING = 4  # chains in a population for each row taken from it
_POPULATION_WORK = 15.0  # at most, for one population; see `Chains.cost`


class MixingWarning(ConvergenceWarning):
    """Markov chains did not mix, so their rows may not follow the model."""


def draw(
    couplings: sparse.csr_array,
    fields: Floats,
    count: int,
    rng: np.random.Generator,
    sweeps: int | None = None,
    most_chains: int | None = None,
) -> Spins:
    """Return (count, n) spins: plain Gibbs chains of `sweeps` sweeps, or rows that have mixed.

    With `most_chains` a chain may give several rows, which is cheaper and leaves them a bit alike.
    """
    if sweeps is not None:
        chains = Chains(couplings, fields, rng, tie=np.inf)
        spins = chains.random(count)
        chains.sweep(spins, np.ones(sweeps))
        return spins
    spins = np.empty((count, len(fields)), dtype=np.int8)
    for nodes, part in exact.components(couplings) if count else ():
        if levels.bits(fields[nodes]) <= ENUMERATED:
            spins[:, nodes] = exact.sample(part.toarray(), fields[nodes], count, rng)
        elif junction := Junction.of(part, levels.sizes_of(fields[nodes])):
            spins[:, nodes] = junction.sample(part, fields[nodes], count, rng)
        else:
            spins[:, nodes] = draw_by_chains(Chains(part, fields[nodes], rng), count, most_chains)
    return spins


def needs_chains(couplings: sparse.csr_array, fields: Floats) -> bool:
    """Tell whether some part of the model cannot be drawn exactly."""
    parts = ((part, fields[nodes]) for nodes, part in exact.components(couplings))
    large = ((part, own) for part, own in parts if levels.bits(own) > ENUMERATED)
    return not all(Junction.of(part, levels.sizes_of(own)) for part, own in large)


def draw_by_chains(chains: Chains, count: int, most_chains: int | None = None) -> Spins:
    """Give each row a chain of its own, with an annealed start, wherever chains can mix."""
    pilot = run_pilot(chains, longest=max(512, 8 * chains.n))  # past that, annealing costs less
    if pilot.sweeps is None:
        return _draw_by_annealing(chains, count, pilot.spins)
    logger.info("chains on %d spins forget their state in %d sweeps", chains.n, pilot.sweeps)
    spins = chains.random(min(count, most_chains or count))
    chains.run(spins, np.r_[chains.schedule(pilot.sweeps), np.ones(_BURN_IN * pilot.sweeps)])
    batches = [spins]
    for _ in range(len(spins), count, len(spins)):
        batches.append(batches[-1].copy())
        chains.run(batches[-1], np.ones(pilot.sweeps))
    return np.concatenate(batches)[:count]


def warn_unmixed(message: str) -> None:
    """Issue a `MixingWarning`."""
    warnings.warn(message, MixingWarning, stacklevel=2)


def _draw_by_annealing(chains: Chains, count: int, stuck: Spins) -> Spins:
    """Cool more slowly until a population is worth the rows taken from it, or work runs out."""
    size, stages = (4096 if chains.n <= 256 else 1024), 64
    population = anneal(chains, size, stages)
    while not (mixed := population.effective_size >= size / _THINNING):
        if 2 * stages * STAGE_COST * size * chains.cost > _POPULATION_WORK:
            break
        stages *= 2
        population = anneal(chains, size, stages)
    logger.info("population annealing on %d spins in %d stages", chains.n, stages)
    if not mixed or misses_a_mode(chains, population.spins, stuck):
        warn_unmixed(
            f"chains disagree on a part of the model with {chains.n} variables, even after slow "
            "annealing: the rows may be dependent, or give its modes the wrong shares"
        )
    take = size // _THINNING if mixed else size  # where thinning cannot help, spare the work
    batches = [population.spins]
    batches += [anneal(chains, size, stages).spins for _ in range(take, count, take)]
    pool = np.concatenate(batches)
    chosen = resample(np.full(len(pool), 1 / len(pool)), count, chains.rng)
    return pool[chains.rng.permutation(chosen)]
