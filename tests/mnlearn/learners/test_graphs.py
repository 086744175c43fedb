import networkx as nx
import numpy as np
import pytest

from mnlearn.benchmark.families import FAMILIES, make_model


@pytest.mark.parametrize(
    ("family", "edges", "largest_degree"),
    [
        ("chain", 35, 2),
        ("grid", 60, 4),
        ("torus", 72, 4),
        ("star", 35, 35),
        ("regular", 54, 3),
        ("erdos-renyi", 54, None),
        ("scale-free", 68, None),
        ("small-world", 72, None),
    ],
)
def test_families_have_their_shape(family, edges, largest_degree):
    graph = make_model(family, 36, seed=0).to_networkx()
    assert (len(graph), graph.number_of_edges()) == (36, edges)
    assert largest_degree in (None, max(degree for _, degree in graph.degree))


@pytest.mark.parametrize("family", FAMILIES)
def test_the_seed_decides_the_model(family):
    first, again, other = (make_model(family, 16, seed=seed).edges() for seed in (1, 1, 2))
    assert first == again != other


def test_shuffling_only_renames_the_variables():
    plain, shuffled = (make_model("grid", 12, shuffle=s, seed=0).to_networkx() for s in (0, 1))
    assert set(plain.edges) != set(shuffled.edges)
    assert nx.is_isomorphic(plain, shuffled, edge_match=dict.__eq__)


def test_couplings_and_fields_follow_their_settings():
    assert set(make_model("torus", 36, coupling=0.4, seed=0).sparse_couplings.data) == {-0.4, 0.4}
    model = make_model("torus", 400, coupling=(0.2, 0.6), signs="positive", field=(-1, 0), seed=0)
    assert np.quantile(model.sparse_couplings.data, [0, 1]) == pytest.approx([0.2, 0.6], abs=0.01)
    assert np.quantile(model.fields, [0, 1]) == pytest.approx([-1, 0], abs=0.03)


@pytest.mark.parametrize(
    ("family", "settings", "message"),
    [
        ("ring", {}, "unknown family"),
        ("torus", {"n": 14}, "product of two numbers"),
        ("chain", {"n": 1}, "at least 2"),
        ("regular", {"n": 7}, "even"),
        ("small-world", {"degree": 3}, "even"),
        ("erdos-renyi", {"degree": 64}, "degree"),
        ("chain", {"coupling": (2, 1)}, "range"),
        ("chain", {"signs": "up"}, "unknown signs"),
    ],
)
def test_impossible_settings_are_refused(family, settings, message):
    with pytest.raises(ValueError, match=message):
        make_model(family, **settings)
