"""Slow, plain computations on Ising models, which share no code with the package."""

import itertools

import numpy as np
from hypothesis import strategies as st
from scipy import special

from mnlearn import IsingModel


def random_model(n, seed, scale=0.8, density=0.6, **labels):
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.normal(0, scale, (n, n)) * (rng.random((n, n)) < density), 1)
    return IsingModel(upper + upper.T, rng.normal(0, 0.5, n), **labels)


small_models = st.builds(
    random_model, st.integers(1, 7), st.integers(0, 2**32), density=st.sampled_from([0, 0.3, 1])
)


def enumerate_states(model):
    """Return all rows of 0/1, in counting order, and their probabilities."""
    bits = np.array(list(itertools.product([0, 1], repeat=model.n)))
    spins = 2 * bits - 1
    pairs = (spins @ np.triu(model.couplings) * spins).sum(axis=1)
    return bits, special.softmax(pairs + spins @ model.fields)


def torus_moments(model, side):
    """Return the means, and the products within each row, of an unshuffled square torus."""
    J, h = model.couplings, model.fields
    spins = np.array(list(itertools.product([-1, 1], repeat=side)))
    rows = [slice(r * side, (r + 1) * side) for r in range(side)]
    transfers = []
    for here, below in zip(rows, rows[1:] + rows[:1], strict=True):
        own = (spins @ np.triu(J[here, here]) * spins).sum(axis=1) + spins @ h[here]
        transfers.append(special.softmax(own[:, None] + spins @ J[here, below] @ spins.T))
    chances = [np.diag(np.linalg.multi_dot(transfers[r:] + transfers[:r])) for r in range(side)]
    chances = [p / p.sum() for p in chances]
    return np.ravel([p @ spins for p in chances]), np.array([spins.T * p @ spins for p in chances])


def bloc_model(size, couplings, fields):
    """Return a model of equal blocs, in which all members of a bloc are alike."""
    J = np.kron(couplings, np.ones((size, size)))
    return IsingModel(J - np.diag(np.diag(J)), np.repeat(fields, size))


def bloc_moments(size, couplings, fields):
    """Return the means of the blocs' mean spins, and of their products."""
    ups = np.array(list(itertools.product(range(size + 1), repeat=len(fields))))
    sums = 2 * ups - size
    ways = np.log(special.comb(size, ups)).sum(axis=1)
    chances = special.softmax(ways + (sums @ couplings * sums).sum(axis=1) / 2 + sums @ fields)
    return chances @ sums / size, sums.T * chances @ sums / size**2
