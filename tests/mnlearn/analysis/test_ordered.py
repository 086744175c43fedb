"""The analyses on tables of ordered, continuous and binary columns."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, sparse, special

from mnlearn import BayesianIsing, IsingModel, analysis, benchmark, plot_network
from mnlearn.analysis import prediction
from mnlearn.report.differences import plot_networks

UPPER = np.diag([1.4, 1.0, -0.9], 1)
TRUTH = IsingModel(UPPER + UPPER.T, [[-1, 0, 0.5, 0, -1], [0, 0.5, 0], 0.2, [0, 0, 0, -4]], "abcd")


@pytest.fixture(scope="module")
def table():
    return pd.DataFrame(TRUTH.sample(400, seed=0), columns=list("abcd"))


@pytest.fixture(scope="module")
def fit(table):
    return BayesianIsing().fit(table)


def test_the_fields_of_a_conditional_are_the_likeliest():
    data = TRUTH.rows_of(TRUTH.sample(3000, seed=1))
    found = next(prediction.conditionals(sparse.csr_array(TRUTH.couplings), data))
    tilts = np.outer(data.scores() @ TRUTH.couplings[0], np.linspace(-1, 1, 5))

    def misfit(fields):
        return -special.log_softmax(tilts + fields, axis=1)[range(3000), found.codes].mean()

    best = optimize.minimize(misfit, np.zeros(5)).x
    assert found.fields - found.fields.mean() == pytest.approx(best - best.mean(), abs=0.01)
    expected = special.softmax(tilts + best, axis=1) @ np.arange(5)
    explained = 1 - ((found.codes - expected) ** 2).mean() / found.codes.var()
    assert prediction.predictability(found) == pytest.approx(explained, abs=0.001)


def test_figures_centralities_and_resamples_share_one_scale(table, fit):
    scales = fit.model_.scales
    edges = fit.couplings_ * np.outer(scales, scales)
    measures = analysis.centrality(fit, table)
    assert measures["strength"].to_numpy() == pytest.approx(abs(edges).sum(axis=1))
    assert analysis.bridges(fit, [1, 1, 2, 2])["bridge_strength"]["b"] == pytest.approx(
        abs(edges[1, 2:]).sum()
    )
    texts = [text.get_text() for text in plot_network(fit).texts]
    assert "Standardised coupling" in texts

    result = analysis.bootstrap(table, resamples=8)
    estimates = result.nodes.pivot(index="node", columns="measure", values="estimate")
    assert estimates[measures.columns].to_numpy() == pytest.approx(measures.to_numpy())
    first = result.edges.set_index(["source", "target"]).loc["a", "b"]
    assert [first["coupling"], first["standardised"]] == pytest.approx(
        [fit.couplings_[0, 1], edges[0, 1]]
    )
    assert first["standardised_upper"] == pytest.approx(first["upper"] * scales[0] * scales[1])
    assert result.draws()["a", "b"].mean() == pytest.approx(first["mean"], rel=1e-5)


def test_a_comparison_finds_the_edge_that_differs(table):
    other = pd.DataFrame(TRUTH.sample(400, seed=2), columns=list("abcd")).query("d < 3")
    result = analysis.compare(table, other.assign(a=4 - other["a"]), permutations=19, resamples=0)
    differing = result.edges.query("p_adjusted <= 0.05")
    assert differing[["source", "target"]].to_numpy().tolist() == [["a", "b"]]
    assert differing["first"].item() == pytest.approx(result.network("first")[0, 1])


def test_the_pictures_of_groups_mark_their_undecided_edges():
    weak = IsingModel(0.2 * (np.eye(8, k=1) + np.eye(8, k=-1)))
    groups = [weak.sample(150, seed=seed) for seed in (0, 1)]
    result = analysis.compare(*groups, permutations=19, resamples=0)
    own = [BayesianIsing().fit(group).model_.undecided for group in groups]
    assert list(result.undecided.values()) == own and any(own)
    assert any("undecided" in text.get_text() for text in plot_networks(result).axes[0].texts)


def test_power_grows_with_the_rows():
    summary = analysis.power(TRUTH, sizes=[12, 600], repeats=5).summary
    assert summary["sensitivity"][0] < 0.9 < summary["sensitivity"][1]


def test_benchmarks_leave_out_or_refuse_the_methods_for_binary_data(table):
    scores = benchmark.held_out(table, seeds=1)
    assert scores["learner"].tolist() == ["bayes"] and scores["gain"].item() > 0.3
    truths = benchmark.fitted_truths(table)
    results = benchmark.run(families=truths, sizes=1000, seeds=1)
    assert results[["family", "learner"]].to_numpy().tolist() == [["table by bayes", "bayes"]]
    assert results["f1"].item() > 0.8
    with pytest.raises(ValueError, match="elasso is for binary data"):
        benchmark.held_out(table, ["bayes", "elasso"])
    with pytest.raises(ValueError, match="selects among bit strings"):
        benchmark.run(families=truths, sampling="truncation")
