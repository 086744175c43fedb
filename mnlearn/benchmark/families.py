"""Families of graphs, and Ising models on them, to serve as ground truth."""

import math
from collections.abc import Callable
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse

from mnlearn.common.checks import choice
from mnlearn.model import IsingModel

Strength = float | tuple[float, float]


def _lattice(n: int, periodic: bool) -> nx.Graph:
    """Return the squarest lattice with exactly n nodes."""
    rows = max(k for k in range(1, math.isqrt(n) + 1) if n % k == 0)
    least = 3 if periodic else 2
    if rows < least:
        raise ValueError(f"n must be a product of two numbers of at least {least}, such as 64")
    return nx.convert_node_labels_to_integers(nx.grid_2d_graph(rows, n // rows, periodic))


def _small_world(n: int, degree: int, seed: int) -> nx.Graph:
    if degree % 2:
        raise ValueError("its degree must be even")
    return nx.watts_strogatz_graph(n, degree, 0.1, seed)


# name -> (the builder, from n, degree and seed; the default degree, where there is a choice)
FAMILIES: dict[str, tuple[Callable[[int, int, int], nx.Graph], int]] = {
    "chain": (lambda n, degree, seed: nx.path_graph(n), 0),
    "grid": (lambda n, degree, seed: _lattice(n, periodic=False), 0),
    "torus": (lambda n, degree, seed: _lattice(n, periodic=True), 0),
    "star": (lambda n, degree, seed: nx.star_graph(n - 1), 0),
    "regular": (lambda n, degree, seed: nx.random_regular_graph(degree, n, seed), 3),
    "erdos-renyi": (lambda n, degree, seed: nx.gnm_random_graph(n, n * degree // 2, seed), 3),
    "scale-free": (lambda n, degree, seed: nx.barabasi_albert_graph(n, degree // 2, seed), 4),
    "small-world": (_small_world, 4),
}
SIGNS = ("mixed", "positive")


def make_model(
    family: str,
    n: int = 64,
    *,
    coupling: Strength = 0.5,
    signs: str = "mixed",
    field: Strength = 0.0,
    degree: int | None = None,
    shuffle: bool = True,
    seed: Any = None,
) -> IsingModel:
    """Draw an Ising model on a graph of a named family.

    Parameters
    ----------
    family : chain, grid, torus, star, regular, erdos-renyi, scale-free or small-world.
    n : the number of variables.
    coupling : the size of every coupling, or a range (low, high) to draw each from.
    signs : "mixed" gives each coupling a random sign (±J); "positive" makes a ferromagnet.
    field : every variable's field, or a range to draw each from.
    degree : the mean degree of the four random families; the others ignore it.
    shuffle : whether to number the variables at random, so that their order tells nothing.
    seed : anything that `numpy.random.default_rng` takes.
    """
    choice("signs", signs, SIGNS)
    rng = np.random.default_rng(seed)
    build, default = FAMILIES[choice("family", family, FAMILIES)]
    degree = default if degree is None else degree
    try:
        if n < 2:
            raise ValueError("it needs at least 2")
        if default and not 0 < degree < n:
            raise ValueError(f"its degree, {degree}, must be from 1 to n - 1")
        ends = np.array(build(n, degree, int(rng.integers(2**32))).edges, int).reshape(-1, 2)
    except (ValueError, nx.NetworkXError) as error:
        raise ValueError(f"cannot make a {family} graph of {n} nodes: {error}") from None
    values = _uniform(coupling, len(ends), rng, "coupling")
    if signs == "mixed":
        values *= rng.choice([-1.0, 1.0], len(ends))
    fields = _uniform(field, n, rng, "field")
    if shuffle:
        ends = rng.permutation(n)[ends]
    half = sparse.coo_array((values, tuple(ends.T)), shape=(n, n))
    return IsingModel(half + half.T, fields)


def _uniform(strength: Strength, count: int, rng: np.random.Generator, name: str) -> np.ndarray:
    bounds = np.atleast_1d(np.asarray(strength, dtype=float))
    if bounds.shape not in {(1,), (2,)} or not np.isfinite(bounds).all() or bounds[0] > bounds[-1]:
        raise ValueError(f"{name} must be a number or a range (low, high), not {strength!r}")
    return rng.uniform(bounds[0], bounds[-1], count)
