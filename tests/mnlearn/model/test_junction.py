"""Thin models against enumeration and networkx."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from mnlearn import IsingModel
from mnlearn.data.coding import encode
from mnlearn.model import exact, levels
from mnlearn.model.junction import Junction
from mnlearn.model.refit import enumerated, thin

seeds = st.integers(0, 10_000)


def connected_graph(rng, n):
    graph = nx.gnp_random_graph(n, rng.random() / 2, seed=int(rng.integers(1000)))
    nx.add_path(graph, rng.permutation(n).tolist())
    return graph


def chordal_model(seed, most_levels=4):
    rng = np.random.default_rng(seed)
    graph = nx.complete_to_chordal_graph(connected_graph(rng, 7))[0]
    upper = np.triu(nx.to_numpy_array(graph, range(7)) * rng.normal(0, 0.5, (7, 7)))
    fields = [rng.normal(0, 0.5, size) for size in rng.integers(2, most_levels + 1, 7)]
    return IsingModel(upper + upper.T, fields)


@given(seeds)
def test_a_small_graph_is_thin_if_it_is_chordal(seed):
    graph = connected_graph(np.random.default_rng(seed), 8)
    junction = Junction.of(nx.to_scipy_sparse_array(graph), np.full(8, 2))
    assert (junction is not None) == nx.is_chordal(graph)


def test_a_large_clique_is_not_thin():
    assert Junction.of(sparse.csr_array(1 - np.eye(22)), np.full(22, 2)) is None


@given(seeds, st.sampled_from([2, 4]))
def test_sums_are_those_of_enumeration(seed, most_levels):
    model = chordal_model(seed, most_levels)
    table, log_partition = exact.distribution(model.couplings, model.fields)
    junction = Junction.of(model.sparse_couplings, model.sizes)
    found, chances, products = junction.moments(model.sparse_couplings, model.fields)
    assert found == pytest.approx(log_partition)
    assert chances == pytest.approx(exact.level_sums(table, model.sizes, model.sizes.max()))
    expected = exact.sums(table, model.sizes)[1] * (model.couplings != 0)
    assert products.toarray() == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_rows_have_the_moments_of_all_pairs(seed):
    model = chordal_model(seed)
    junction = Junction.of(model.sparse_couplings, model.sizes)
    rows = junction.sample(model.sparse_couplings, model.fields, 50_000, np.random.default_rng(0))
    scores = levels.scores(rows, model.sizes)
    _, means, covariance = exact.moments(model.couplings, model.fields)
    assert scores.mean(axis=0) == pytest.approx(means, abs=0.02)
    assert np.cov(scores.T) == pytest.approx(covariance, abs=0.02)


@pytest.mark.parametrize("most_levels", [2, 4])
def test_the_fit_is_that_of_enumeration(monkeypatch, most_levels):
    model = chordal_model(1, most_levels)
    rows, weights = model.sample(3000, seed=0), 1 + np.arange(3000) % 3
    expected = model.refit(rows, sample_weight=weights)
    monkeypatch.setattr(enumerated, "LIMIT", 1)
    found = model.refit(rows, sample_weight=weights)
    assert found.couplings == pytest.approx(expected.couplings, abs=0.005)
    assert found.marginals().to_numpy() == pytest.approx(expected.marginals().to_numpy(), abs=1e-3)


def test_a_fit_of_thousands_of_couplings_has_the_moments_of_its_edges(monkeypatch):
    monkeypatch.setattr(thin, "_PARENTS", 7)
    rng = np.random.default_rng(0)
    table = (0.6 * rng.normal(size=(1500, 1)) + rng.normal(size=(1500, 500)) > 0.3).astype(int)
    graph = thin.thin_graph(encode(table))
    rows = IsingModel(graph).refit(table).sample(20_000, seed=0)
    assert graph.nnz > 2 * 3000
    assert abs(np.cov(rows.T) - np.cov(table.T))[graph.nonzero()].max() < 0.01


@given(seeds, st.sampled_from([2, 5, 10]))
def test_a_chosen_graph_is_thin_with_copies_and_constants(seed, size):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(2, size + 1, rng.integers(22, 60))
    table = rng.permuted(np.arange(60)[:, None] % sizes, axis=0)
    table[:, 1], table[:, -1] = table[:, 0], 0
    data = encode(table)
    graph = thin.thin_graph(data)
    (nodes, part), (constant, _) = exact.components(graph)
    assert constant.tolist() == [data.n - 1]
    assert Junction.of(part, data.sizes[nodes])
