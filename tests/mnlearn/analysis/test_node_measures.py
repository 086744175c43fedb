import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

import mnlearn
from mnlearn import IsingModel, analysis
from mnlearn.common.parallel import cluster
from tests.mnlearn.resampled import LogOdds, chain

pytestmark = pytest.mark.filterwarnings(
    "ignore::mnlearn.DataWarning", "ignore:with .* permutations"
)


@given(st.integers(0, 999), st.integers(2, 12), st.booleans())
def test_centralities_agree_with_networkx_with_ties_and_without(seed, n, ties):
    rng = np.random.default_rng(seed)
    values = rng.choice([-0.3, 0.3], (n, n)) if ties else rng.normal(size=(n, n))
    upper = np.triu(values * (rng.random((n, n)) < 0.35), 1)
    graph = nx.from_numpy_array(upper + upper.T)
    for _, _, edge in graph.edges(data=True):
        edge.update(size=abs(edge["weight"]), length=1 / abs(edge["weight"]))
    expected = {
        "strength": dict(graph.degree(weight="size")),
        "expected_influence": dict(graph.degree(weight="weight")),
        "closeness": nx.harmonic_centrality(graph, distance="length"),
        "betweenness": nx.betweenness_centrality(graph, weight="length", normalized=False),
    }
    found = analysis.centrality(IsingModel(upper + upper.T))
    assert np.allclose(found, pd.DataFrame(expected).sort_index())


def test_predictability_is_the_error_that_a_logistic_regression_removes():
    X = chain([0.9, 0.4, 0.0], 3000)
    X["b"] &= np.arange(3000) % 4 > 0
    found = analysis.centrality(mnlearn.StepwiseIsing().fit(X).model_, X)["predictability"]
    for name in "abc":
        others = X.drop(columns=[name, "d"])
        error = 1 - LogisticRegression().fit(others, X[name]).score(others, X[name])
        assert found[name] == pytest.approx(
            1 - error / min(X[name].mean(), 1 - X[name].mean()), abs=0.02
        )
    assert found["d"] == 0


def test_the_bootstrap_includes_true_edges_and_covers_their_couplings():
    result = analysis.bootstrap(chain([0.6, -0.5, 0.4], 1500), resamples=40)
    edges = result.edges.set_index(["source", "target"])
    for pair, coupling in {("a", "b"): 0.6, ("b", "c"): -0.5, ("c", "d"): 0.4}.items():
        assert edges.loc[pair, "inclusion"] == 1
        assert edges.loc[pair, "lower"] - 0.02 < coupling < edges.loc[pair, "upper"] + 0.02
    assert (edges["inclusion"][3:] < 0.5).all()
    strength = result.nodes.query("measure == 'strength' and node == 'b'").iloc[0]
    assert strength["lower"] < strength["estimate"] < strength["upper"]
    assert strength["estimate"] == pytest.approx(1.1, abs=0.1)


@pytest.mark.parametrize("counted", [False, True])
def test_intervals_are_as_wide_as_theory_says_for_rows_and_for_counts(counted):
    X = chain([0.5], 2000)
    cells = X.value_counts()
    rows, weights = (cells.index.to_frame(), cells) if counted else (X, None)
    edge = analysis.bootstrap(rows, LogOdds(), resamples=300, sample_weight=weights).edges.iloc[0]
    standard_error = np.sqrt((1 / cells).sum()) / 4
    assert edge["upper"] - edge["lower"] == pytest.approx(3.92 * standard_error, rel=0.15)


def test_a_learner_that_gives_only_a_graph_gets_refitted_couplings():
    class Complete:
        def fit(self, X):
            self.adjacency_ = ~np.eye(X.shape[1], dtype=bool)

    edges = analysis.bootstrap(chain([0.5], 3000), Complete(), resamples=3).edges
    assert edges["coupling"][0] == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("learner", [None, mnlearn.ChowLiu(), LogOdds()])
def test_constant_columns_and_empty_networks_in_resamples_stop_nothing(learner):
    X = chain([0.0, 0.0], 12).assign(twice=[1, 1] + [0] * 10, never=0)
    resampled = analysis.bootstrap(X, learner, resamples=20)
    results = [
        resampled.edges,
        resampled.nodes,
        analysis.case_dropping(X, learner, resamples=20).correlations,
        *vars(analysis.compare(X[:6], X[6:], learner, permutations=10)).values(),
    ]
    tables = [table for table in results if isinstance(table, pd.DataFrame)]
    assert all(np.isfinite(table.select_dtypes("number")).all(axis=None) for table in tables)


def test_the_stability_coefficient_is_high_for_clear_structure_and_zero_for_noise():
    clear = analysis.case_dropping(chain([1.0, 0.8, 0.3, 0.3], 4000), resamples=20)
    noise = analysis.case_dropping(chain([0.0] * 4, 200), resamples=20)
    assert clear.coefficients["strength"] == 0.75
    assert (noise.coefficients == 0).all()


def test_the_comparison_finds_the_one_edge_that_differs():
    first, second = chain([0.5, 0.5, 0.5], 800), chain([0.5, -0.5, 0.5], 600, seed=1)
    result = analysis.compare(first, second[list("dcba")], permutations=39)
    assert result.overall["p_value"]["structure"] == 1 / 40
    assert result.overall["p_value"]["strength"] > 0.05
    found = result.edges.query("p_adjusted <= 0.05")
    assert found[["source", "target"]].to_numpy().tolist() == [["b", "c"]]
    assert found["difference"][0] == pytest.approx(1.0, abs=0.15)
    assert (result.edges["p_adjusted"] >= result.edges["p_value"]).all()


def test_the_permutation_test_holds_its_level():
    rejections = []
    for seed in range(120):
        X = chain([0.4, 0.4], 150, seed)
        result = analysis.compare(
            X[:100], X[100:], LogOdds(), permutations=4, resamples=0, seed=seed
        )
        p_values = [*result.overall["p_value"], result.edges["p_adjusted"].min()]
        rejections.append(np.array(p_values) <= 0.2)
    assert np.allclose(np.mean(rejections, axis=0), 0.2, atol=3 * np.sqrt(0.2 * 0.8 / 120))


def test_a_label_that_one_group_lacks_keeps_its_meaning():
    first = chain([1.0], 200)
    second = first.assign(a=0)
    labelled = [X.replace({0: "cat", 1: "dog"}).assign(b=X["b"]) for X in (first, second)]
    for order in (slice(None), slice(None, None, -1)):
        results = [
            analysis.compare(*groups[order], LogOdds(), permutations=20).overall
            for groups in ([first, second], labelled)
        ]
        assert np.allclose(*results)


def test_results_depend_on_the_seed_and_not_on_the_workers(scheduler):
    X = chain([0.5, 0.3, 0.2], 200)

    def tables(**options):
        return [
            analysis.bootstrap(X, resamples=4, **options).edges,
            analysis.case_dropping(X, resamples=10, **options).correlations,
            analysis.compare(X[:100], X[100:], permutations=4, **options).edges,
            analysis.bootstrap(X, resamples=2, statistic=lambda fit: fit.couplings_[0], **options)
            .communities()
            .together,
            analysis.power(
                IsingModel(0.2 - 0.2 * np.eye(3)), sizes=50, repeats=6, **options
            ).studies,
        ]

    serial = tables()
    with cluster(scheduler):
        spread = tables()
    assert all(map(pd.DataFrame.equals, serial, spread))
    assert not serial[0].equals(tables(seed=1)[0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X: analysis.bootstrap(X, resamples=0), "resamples must be"),
        (lambda X: analysis.bootstrap(X, level=95), "between 0 and 1"),
        (lambda X: analysis.bootstrap(X, "l1"), "must be an estimator"),
        (lambda X: analysis.case_dropping(X[["a"]]), "2 columns"),
        (lambda X: analysis.compare(X, X.rename(columns={"a": "z"})), "only one has 'a', 'z'"),
        (lambda X: analysis.compare(X, X, sample_weight=np.ones(20)), "a pair"),
        (lambda X: analysis.centrality(X), "IsingModel"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call(chain([0.5], 20))
