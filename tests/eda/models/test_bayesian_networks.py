from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pgmpy import structure_score
from pgmpy.causal_discovery import HillClimbSearch
from scipy.stats import chi2_contingency
from sklearn.metrics import mutual_info_score

import eda
import mnlearn
from eda.algorithms.bmda import chi_square
from eda.algorithms.boa.pgmpy_search import pgmpy_climb
from eda.algorithms.comit import mutual_information
from eda.algorithms.ecga import least_description_groups
from eda.algorithms.hboa import grow_trees
from eda.models.bayesian_network import BayesianNetwork, chain_rule
from eda.models.counting import configurations, family_counts, family_score, parent_gains
from eda.models.network_search import Rules, best_branching, hill_climb
from eda.problems import AlternatedBits

STOCK = {"k2": "K2", "bdeu": "BDeu", "bic": "BIC", "mdl": "BIC", "aic": "AIC"}
SEEDS = st.integers(0, 10**6)


def correlated(n, m, seed):
    """Rows in which each bit leans on a few earlier ones, in shuffled order."""
    rng = np.random.default_rng(seed)
    X = np.zeros((m, n), dtype=np.int8)
    for i in range(n):
        lean = (2 * X[:, :i] - 1) @ (rng.normal(0, 2, i) * (rng.random(i) < 0.5))
        X[:, i] = rng.logistic(rng.normal(), size=m) < lean
    return X[:, rng.permutation(n)]


def stock_score(X, score):
    states = {i: [0, 1] for i in range(X.shape[1])}
    return getattr(structure_score, STOCK[score])(pd.DataFrame(X), state_names=states)


def rules(n, score, max_parents):
    return Rules(score, max_parents, np.zeros((n, n), bool), np.ones((n, n), bool))


def total(X, parents, score):
    return sum(family_score(family_counts(X, *family), score) for family in enumerate(parents))


def is_acyclic(parents):
    return nx.is_directed_acyclic_graph(nx.DiGraph(dict(enumerate(parents))))


BRANCHINGS = list(filter(is_acyclic, product([(), (0,), (1,), (2,), (3,)], repeat=4)))


def one_move_away(parents):
    """Every graph with one edge added, removed or reversed."""
    for j, i in product(range(len(parents)), repeat=2):
        changed = [set(family) for family in parents]
        changed[i] ^= {j}
        yield [tuple(family) for family in changed]
        if j in parents[i]:
            changed[j].add(i)
            yield [tuple(family) for family in changed]


@pytest.mark.parametrize("score", STOCK)
def test_counting_gives_the_scores_of_pgmpy(score):
    X = correlated(6, 40, seed=0)  # so few rows that some settings of the parents never occur
    stock = stock_score(X, score)
    for parents in (), (3,), (5, 1, 2, 3):
        before, after = (stock.local_score(0, family) for family in (parents, (*parents, 4)))
        assert family_score(family_counts(X, 0, parents), score) == pytest.approx(before)
        assert parent_gains(X, 0, parents, score)[4] == pytest.approx(after - before)


@pytest.mark.parametrize("climb", [hill_climb, pgmpy_climb])
def test_both_engines_find_the_network_of_stock_pgmpy(climb):
    X = correlated(7, 2000, seed=1)
    search = HillClimbSearch(
        stock_score(X, "k2"), tabu_length=0, max_indegree=3, return_type="dag", show_progress=False
    )
    dag = search.fit(pd.DataFrame(X)).causal_graph_
    expected = [tuple(sorted(dag.predecessors(i))) for i in range(7)]
    assert climb(X, rules(7, "k2", 3), additions_only=False) == expected


@pytest.mark.parametrize(("seed", "additions_only"), list(product(range(4), (True, False))))
def test_the_two_engines_agree(seed, additions_only):
    X = correlated(10, 2000, seed)  # under K2, with many rows, no two moves tie
    native, pgmpy = (
        climb(X, rules(10, "k2", 3), additions_only=additions_only)
        for climb in (hill_climb, pgmpy_climb)
    )
    assert native == pgmpy


@given(SEEDS, st.sampled_from(list(STOCK)), st.sampled_from([hill_climb, pgmpy_climb]))
def test_no_legal_move_improves_the_end_of_a_climb(seed, score, climb):
    X = correlated(6, 200, seed)
    parents = climb(X, rules(6, score, 2), additions_only=False)
    assert is_acyclic(parents) and max(map(len, parents)) <= 2
    legal = [p for p in one_move_away(parents) if max(map(len, p)) <= 2 and is_acyclic(p)]
    assert max(total(X, p, score) for p in legal) < total(X, parents, score) + 1e-4


@given(SEEDS, st.sampled_from(list(STOCK)))
def test_the_branching_is_the_best_of_all_networks_with_one_parent(seed, score):
    X = correlated(4, 60, seed)
    best = max(total(X, parents, score) for parents in BRANCHINGS)
    assert total(X, best_branching(X, rules(4, score, 1)), score) == pytest.approx(best, abs=1e-3)


@pytest.mark.parametrize("engine", ["pgmpy", "native"])
@pytest.mark.parametrize("search", ["greedy", "hill-climb", "branching"])
def test_boa_keeps_its_prior_edges_and_its_limit_and_gives_a_pgmpy_model(engine, search):
    options = {"engine": engine, "search": search, "max_parents": 1, "population": 1000}
    optimizer = eda.BOA(8, prior_edges=[(5, 0)], seed=0, **options)
    assert optimizer.network is None
    X = optimizer.ask()
    optimizer.tell(X, AlternatedBits(7)(X[:, :7]))
    network = optimizer.network
    assert network.check_model() and set(network) == set(range(8)) and network.has_edge(5, 0)
    assert max(degree for _, degree in network.in_degree) == 1 and len(network.edges) >= 6


def test_samples_and_the_pgmpy_model_follow_the_same_distribution():
    model = BayesianNetwork.fit(correlated(4, 500, 2), [(3, 1), (), (0, 1), ()])
    network = model.to_pgmpy()
    exact = [network.get_state_probability(dict(enumerate(x))) for x in product((0, 1), repeat=4)]
    sample = model.sample(100_000, np.random.default_rng(0))
    assert np.bincount(configurations(sample, range(4))) / 1e5 == pytest.approx(exact, abs=0.005)


def test_overlapping_factors_condition_on_what_came_before():
    assert chain_rule([[2, 0], [1, 0, 3]], 5) == [(2,), (0,), (), (0, 1), ()]


def test_pairwise_statistics_match_scipy_and_scikit_learn():
    X = correlated(3, 200, 0)
    pearson = chi2_contingency(family_counts(X, 0, [2]), correction=False).statistic
    assert chi_square(X)[0, 2] == pytest.approx(pearson)
    assert mutual_information(X)[0, 2] == pytest.approx(mutual_info_score(X[:, 0], X[:, 2]))


def test_description_length_groups_exactly_the_dependent_bits():
    couplings = nx.to_numpy_array(nx.Graph([(0, 4), (4, 2), (1, 5), (3, 3)]), nodelist=range(6))
    np.fill_diagonal(couplings, 0)
    X = mnlearn.IsingModel(couplings).sample(1000, sweeps=30, seed=0).astype(np.int8)
    assert sorted(map(sorted, least_description_groups(X, 1000))) == [[0, 2, 4], [1, 5], [3]]


def test_decision_trees_reproduce_a_large_block_with_few_leaves():
    def leaves(node):
        return sum(map(leaves, node.branches)) or 1

    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(4000, 10), dtype=np.int8)
    X[:2000] = 1
    model = grow_trees(X)
    assert is_acyclic(model.parents) and sum(map(leaves, model.trees)) < 100  # a table has 1,023
    assert model.sample(5000, rng).all(axis=1).mean() == pytest.approx(0.5, abs=0.05)
