from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency
from sklearn.metrics import mutual_info_score

from mnlearn import JEMP, ChiSquare, ChowLiu, CrossEntropy
from mnlearn.benchmark.families import make_model

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")


@pytest.fixture(scope="module")
def X():
    model = make_model("regular", 10, coupling=(0.1, 0.6), field=(-0.5, 0.5), seed=0)
    rows = model.sample(400, seed=0).astype(float)
    rows[np.random.default_rng(0).random(rows.shape) < 0.1] = np.nan
    return rows


def by_pair(X, statistic):
    values = np.zeros((10, 10))
    for i, j in combinations(range(10), 2):
        values[i, j] = values[j, i] = statistic(pd.crosstab(X[:, i], X[:, j]).to_numpy())
    return values


def information(counts):
    return mutual_info_score(None, None, contingency=counts)


def distance(counts):
    p = counts / counts.sum()
    return abs(p - np.outer(p.sum(axis=1), p.sum(axis=0))).sum()


def test_chi_square_agrees_with_scipy(X):
    statistics = by_pair(X, lambda counts: chi2_contingency(counts, correction=False).statistic)
    for threshold in (1, 3.84, 20):
        assert (ChiSquare(threshold).fit(X).adjacency_ == (statistics > threshold)).all()


@pytest.mark.parametrize(("learner", "statistic"), [(CrossEntropy, information), (JEMP, distance)])
def test_significance_is_a_multiple_of_the_mean_over_pairs(X, learner, statistic):
    values = by_pair(X, statistic)
    for significance in (0.5, 1.5):
        expected = values > significance * values.sum() / 90
        assert (learner(significance).fit(X).adjacency_ == expected).all()


def test_max_degree_keeps_edges_that_are_strongest_at_both_ends(X):
    values = by_pair(X, information)
    top = values >= np.sort(values)[:, [-2]]
    assert (CrossEntropy(0, max_degree=2).fit(X).adjacency_ == (top & top.T)).all()


def test_chow_liu_is_the_maximum_spanning_tree(X):
    tree = nx.maximum_spanning_tree(nx.from_numpy_array(by_pair(X, information)))
    assert nx.utils.edges_equal(ChowLiu().fit(X).graph_.edges, tree.edges)


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (ChowLiu(required=[(0, 1), (1, 2), (2, 0)]), "cycle"),
        (ChiSquare(threshold=-1), "threshold"),
        (JEMP(significance="high"), "significance"),
        (CrossEntropy(max_degree=1.5), "max_degree"),
    ],
)
def test_bad_parameters_are_named(X, learner, message):
    with pytest.raises(ValueError, match=message):
        learner.fit(X)
