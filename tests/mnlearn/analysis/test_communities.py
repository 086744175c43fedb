import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag
from sklearn.metrics import adjusted_rand_score

import mnlearn
from mnlearn import IsingModel, analysis
from mnlearn.analysis.community import community_stability

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")


def planted(sizes, seed, inside=0.9, outside=0.5):
    """Return couplings with a share `inside` of each block's pairs, and `outside` edges a node."""
    rng, block = np.random.default_rng(seed), np.repeat(range(len(sizes)), sizes)
    shape = (len(block), len(block))
    within = (rng.random(shape) < inside) * rng.uniform(0.2, 0.4, shape)
    between = (rng.random(shape) < outside / len(block)) * rng.uniform(-0.15, 0.15, shape)
    upper = np.triu(np.where(block[:, None] == block, within, between), 1)
    return upper + upper.T, block


@pytest.mark.parametrize(
    ("sizes", "inside"), [([4, 4], 1), ([5] * 20, 0.9), ([30, 30], 0.3), ([12, 8, 5], 0.8)]
)
def test_planted_blocks_are_found_be_they_many_and_small_or_large_and_sparse(sizes, inside):
    for seed in range(3):
        couplings, block = planted(sizes, seed, inside)
        assert adjusted_rand_score(block, analysis.communities(IsingModel(couplings))) == 1


@given(st.integers(0, 999), st.integers(1, 14), st.booleans())
def test_the_order_of_the_columns_does_not_matter_even_among_ties(seed, n, ties):
    rng = np.random.default_rng(seed)
    values = rng.choice([-0.3, 0.3], (n, n)) if ties else rng.normal(size=(n, n))
    upper = np.triu(values * (rng.random((n, n)) < 0.3), 1)
    couplings, order = upper + upper.T, rng.permutation(n)
    found = analysis.communities(IsingModel(couplings))
    shuffled = analysis.communities(IsingModel(couplings[np.ix_(order, order)], names=order))
    assert shuffled.sort_index().tolist() == found.tolist()
    assert ((found == 0) == ~couplings.any(axis=0)).all()
    assert found[found > 0].value_counts().sort_index().is_monotonic_decreasing


def test_a_reversed_item_stays_in_its_scale_and_opposed_camps_come_apart():
    couplings, block = planted([6, 6, 6], 0)
    flips = np.where(np.arange(18) % 3, 1, -1)
    reversed_items = IsingModel(couplings * np.outer(flips, flips))
    assert adjusted_rand_score(block, analysis.communities(reversed_items)) == 1
    side = np.repeat([1, -1], [6, 4])
    camps = IsingModel(0.2 * (np.outer(side, side) - np.eye(10)))
    assert analysis.communities(camps).tolist() == [1] * 6 + [2] * 4


def test_separate_parts_stay_apart_and_a_higher_resolution_splits_more():
    cliques = IsingModel(block_diag(*(0.3 * (1 - np.eye(k)) for k in (2, 7, 1, 3))))
    assert analysis.communities(cliques).tolist() == [3] * 2 + [1] * 7 + [0] + [2] * 3
    model = IsingModel(planted([30, 30], 0, 0.3)[0])
    assert analysis.communities(model, resolution=2).max() > 2


def test_the_senate_falls_into_its_parties(reference):
    votes = mnlearn.read_table(reference / "tables" / "senate109.csv")
    found = analysis.communities(IsingModel(mnlearn.BayesianIsing().fit(votes).couplings_))
    assert adjusted_rand_score([name.endswith("R") for name in votes], found) > 0.9


def test_bridge_measures_sum_the_edges_that_leave_a_group():
    upper = np.zeros((4, 4))
    upper[0, 1], upper[0, 2], upper[0, 3], upper[2, 3] = 0.9, 0.2, -0.5, 0.7
    model = IsingModel(upper + upper.T, names="abcd")
    by_name = {"d": "y", "c": "y", "b": "x", "a": "x", "dropped": "z"}
    forms = [list("xxyy"), by_name, pd.Series(by_name), {"x": ["a", "b"], "y": ["c", "d"]}]
    for groups in forms:
        found = analysis.bridges(model, groups)
        assert found["group"].tolist() == list("xxyy")
        assert np.allclose(found["bridge_strength"], [0.7, 0, 0.2, 0.5])
        assert np.allclose(found["bridge_expected_influence"], [-0.3, 0, 0.2, -0.5])
    assert analysis.bridges(model)["group"].equals(analysis.communities(model).rename("group"))
    with pytest.warns(mnlearn.DataWarning, match="no group.*'d'"):
        found = analysis.bridges(model, {"a": "x", "b": "x", "c": "y"})
    np.testing.assert_allclose(found["bridge_strength"], [0.2, 0, 0.2, np.nan])
    with pytest.raises(ValueError, match="puts 'b' in both"):
        analysis.bridges(model, {"x": ["a", "b"], "y": ["b", "c", "d"]})


def test_stability_matches_communities_by_their_members_and_not_their_numbers():
    resampled = np.array([[2, 2, 2, 1, 1, 0], [1, 1, 2, 2, 2, 0], [1, 1, 1, 2, 2, 3], [1] * 6])
    found = community_stability(np.array([1, 1, 1, 2, 2, 0]), resampled, "abcdef")
    assert found.nodes["stability"].tolist() == [1, 1, 0.75, 0.75, 0.75, 0.5]
    assert np.allclose(found.communities["jaccard"], [(2 + 2 / 3 + 1 / 2) / 4, (2 + 2 / 3) / 4])
    assert found.counts.to_dict() == {2: 0.5, 1: 0.25, 3: 0.25}
    assert found.together["c"].tolist() == [0.75, 0.75, 1, 0.5, 0.5, 0.25]


def test_a_node_between_two_blocks_is_the_unstable_one():
    couplings = block_diag(*[0.35 * (1 - np.eye(4))] * 2, [[0]])
    couplings[8, [0, 4]] = couplings[[0, 4], 8] = 0.3
    rows = IsingModel(couplings).sample(1500, seed=2)
    found = analysis.bootstrap(rows, mnlearn.StepwiseIsing(), resamples=30).communities()
    assert (found.nodes["stability"][:8] > 0.9).all() and found.nodes["stability"][8] < 0.9
