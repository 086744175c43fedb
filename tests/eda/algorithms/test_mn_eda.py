"""MN-EDA, and its Kikuchi approximation against enumeration."""

from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import eda
from eda.algorithms.mn_eda import independence_graph
from eda.models.kikuchi import Kikuchi, counting_numbers
from eda.problems import AlternatedBits
from tests.eda.problems.test_problems import all_points

POINTS = all_points(6).astype(np.int8)
DRAWS = 40_000
TREE = nx.Graph([(0, 3), (3, 1), (3, 5), (5, 2), (5, 4)])
TRIANGLES = nx.Graph([(0, 4), (0, 2), (2, 4), (2, 5), (4, 5), (5, 1), (2, 1), (1, 3)])


def markov_field(graph, rng):
    """Return the chance of each point under random potentials on the graph's cliques."""
    energies = sum(
        rng.normal(size=(2,) * len(clique))[tuple(POINTS[:, clique].T)]
        for clique in nx.find_cliques(graph)
    )
    return np.exp(energies) / np.exp(energies).sum()


def table_of(chances):
    return POINTS.repeat((chances * DRAWS).round().astype(int), axis=0)


def distance(X, chances):
    """Return the total variation between the rows' frequencies and the chances."""
    digits = 2 ** np.arange(6)
    return (
        np.abs(np.bincount(X @ digits, minlength=64)[POINTS @ digits] / len(X) - chances).sum() / 2
    )


@pytest.mark.parametrize("sweeps", [0, 10])
@pytest.mark.parametrize("graph", [TREE, TRIANGLES], ids=["tree", "chordal"])
def test_the_approximation_is_exact_on_a_chordal_graph(graph, sweeps):
    rng = np.random.default_rng(0)
    chances = markov_field(graph, rng)
    assert distance(Kikuchi(table_of(chances), graph).sample(DRAWS, sweeps, rng), chances) < 0.02


def test_on_a_ring_the_sampler_draws_from_bethes_approximation():
    rng, ring = np.random.default_rng(0), nx.cycle_graph(6)
    chances = np.exp(0.7 * (2 * POINTS - 1) * np.roll(2 * POINTS - 1, 1, axis=1)).prod(axis=1)
    chances *= np.exp(POINTS @ rng.normal(scale=0.3, size=6))
    chances /= chances.sum()

    def marginal(*bits):
        return (POINTS[:, None, bits] == POINTS[:, bits]).all(axis=2) @ chances

    bethe = np.prod([marginal(i, (i + 1) % 6) / marginal(i) for i in ring], axis=0)
    X = Kikuchi(table_of(chances), ring).sample(DRAWS, 40, rng)
    assert distance(X, bethe / bethe.sum()) < 0.02 < distance(X, chances)


@pytest.mark.parametrize("seed", range(10))
def test_every_set_of_joined_bits_is_counted_once(seed):
    graph = nx.gnp_random_graph(9, 0.3 + seed / 20, seed=seed)
    numbers = counting_numbers(graph)
    for clique in nx.enumerate_all_cliques(graph):
        assert sum(c for region, c in numbers.items() if set(clique) <= set(region)) == 1


def test_a_pair_that_a_neighbour_explains_is_not_joined():
    X = np.cumsum(np.random.default_rng(0).random((3_000, 8)) < 0.2, axis=1).astype(np.int8) % 2
    assert nx.utils.graphs_equal(independence_graph(X, 15, 6), nx.path_graph(8))
    assert max(dict(independence_graph(X, 15, 1).degree).values()) == 1
    for i, j in combinations(range(3), 2):  # though all of these are dependent
        assert stats.pearsonr(X[:, i], X[:, j]).pvalue < 1e-6


@pytest.mark.parametrize("seed", range(10))
def test_a_shuffled_chain_is_found_and_solved(seed):
    chain = AlternatedBits(40).shuffled(seed, complement=True)
    result = eda.maximize(chain, 40, "mn-eda", None, 15_000, 39, seed=seed, vectorized=True)
    assert result.success
    assert sum(result.graph.has_edge(*edge) for edge in chain.graph.edges) >= 30
