from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from mnlearn import ChiSquare, IsingModel, benchmark
from mnlearn.benchmark import paper
from mnlearn.benchmark.metrics import coupling_error, edge_scores
from mnlearn.benchmark.schemes import Scheme
from mnlearn.common.parallel import cluster
from mnlearn.model.sampling.draw import warn_unmixed

CHAIN = benchmark.make_model("chain", 4, signs="positive", shuffle=False)
GUESS = np.array([[0, 0.5, 0, 0.5], [0.5, 0, 0, 0], [0, 0, 0, 0], [0.5, 0, 0, 0]])


class Correlation:
    """An estimator that knows nothing of mnlearn or scikit-learn, and spoils its input."""

    fits = 0

    def __init__(self, threshold=0.33):
        self.threshold = threshold

    def fit(self, X):
        Correlation.fits += 1
        self.adjacency_ = np.abs(np.corrcoef(X.T)) > self.threshold
        X[:] = 0


def timeless(results):
    return results.drop(columns="seconds")


@pytest.mark.parametrize(
    ("attributes", "error"),
    [
        ({"adjacency_": np.triu(GUESS) != 0}, np.nan),
        ({"graph_": nx.Graph([(3, 0), (0, 1)])}, np.nan),
        ({"couplings_": sparse.csr_array(GUESS)}, 1.0),
        ({"model_": IsingModel(GUESS)}, 1.0),
    ],
)
def test_scores_come_from_whatever_the_estimator_offers(attributes, error):
    scores = edge_scores(SimpleNamespace(**attributes), CHAIN)
    assert list(scores.values()) == pytest.approx([1 / 2, 1 / 3, 2 / 5, False, 2, 3])
    assert coupling_error(SimpleNamespace(**attributes), CHAIN) == pytest.approx(error, nan_ok=True)


def test_the_table_has_a_row_for_each_fit_and_shows_learning():
    results = benchmark.run([Correlation, "chow-liu"], ["chain", "star"], [30, 3000], 2, n=10)
    assert len(results.drop_duplicates(["learner", "family", "rows", "seed"])) == len(results) == 16
    small, large = (results[results["rows"] == rows] for rows in (30, 3000))
    assert large["exact"].all()
    assert not small["exact"].all()
    assert large["coupling_error"].max() < 0.1 < small["coupling_error"].min()
    summary = benchmark.summarize(results)
    assert summary["f1"].iloc[0] == results["f1"].iloc[[0, 2]].mean()
    assert summary["f1_se"].iloc[0] == pytest.approx(np.ptp(results["f1"].iloc[[0, 2]]) / 2)


def test_a_fit_does_not_depend_on_what_else_is_run():
    alone = benchmark.run("chi2", "regular", 80, [1], n=10)
    among = benchmark.run([Correlation, "chi2"], ["star", "regular"], [40, 80], 2, n=10)
    pd.testing.assert_frame_equal(timeless(among.tail(1).reset_index(drop=True)), timeless(alone))


def test_a_cluster_gives_the_same_table(scheduler):
    arguments = ({"mine": lambda: Correlation(0.3)}, ["chain", CHAIN], 60, 3)
    with cluster(scheduler):
        remote = benchmark.run(*arguments, n=8)
    pd.testing.assert_frame_equal(timeless(remote), timeless(benchmark.run(*arguments, n=8)))


def test_a_checkpoint_repeats_only_what_is_new_or_changed(tmp_path):
    def fits(learner, seeds, coupling=0.5):
        before = Correlation.fits
        path = tmp_path / "record.jsonl"
        benchmark.run(learner, "chain", 50, seeds, n=6, coupling=coupling, checkpoint=path)
        return Correlation.fits - before

    assert [fits(Correlation(), 2), fits(Correlation(), 2), fits(Correlation(), 3)] == [2, 0, 1]
    assert [fits(Correlation(0.5), 3), fits(Correlation(), 3, coupling=0.7)] == [3, 3]


def test_selection_pressure_orders_the_schemes():
    model, rng = benchmark.make_model("torus", 36, coupling=1, seed=0), np.random.default_rng(0)
    fitness = []
    for text in ("truncation:0.05", "truncation", "boltzmann", "tournament", "truncation:1"):
        spins = 2 * Scheme.parse(text).draw(model, 500, 1 / 0.225, rng) - 1
        fitness.append((spins @ model.couplings * spins).sum() / 1000)
    assert fitness == sorted(fitness, reverse=True)
    # The best tenth of a normal distribution lies 1.755 standard deviations out.
    assert fitness[1] == pytest.approx(1.755 * 72**0.5, rel=0.06)


def test_unmixed_samples_are_marked_and_reported(monkeypatch):
    def stuck(model, rows, seed):
        warn_unmixed("chains disagree")
        return seed.integers(2, size=(rows, model.n))

    monkeypatch.setattr(IsingModel, "sample", stuck)
    with pytest.warns(ConvergenceWarning, match="chains disagree on samples of chain"):
        assert not benchmark.run(Correlation, "chain", 20, 1, n=4)["mixed"].any()


def test_a_learners_warnings_go_into_the_table():
    frozen = IsingModel(np.zeros((3, 3)), [0, 0, 30])
    assert "constant" in benchmark.run(ChiSquare(), frozen, 50, 1)["warnings"].item().lower()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"learners": "lasso"}, "unknown method"),
        ({"learners": []}, "at least one learner"),
        ({"learners": [3]}, "no fit method"),
        ({"learners": Correlation("high")}, "Correlation failed on chain with 20 rows and seed 0"),
        ({"learners": SimpleNamespace(fit=len)}, "none of adjacency_"),
        ({"families": [nx.path_graph(3)]}, "a family must be"),
        ({"sizes": [1.5]}, "sizes must be"),
        ({"seeds": 0}, "seeds must be"),
        ({"sampling": "roulette"}, "unknown sampling"),
        ({"sampling": "truncation:10"}, "at most 1"),
        ({"temperature": 0}, "temperature"),
    ],
)
def test_mistakes_are_named(options, message):
    defaults = {"learners": "chi2", "families": "chain", "sizes": 20, "seeds": 1, "n": 4}
    with pytest.raises(ValueError, match=message):
        benchmark.run(**defaults | options)


def test_plots_have_a_band_for_each_learner_and_keep_labels_as_text():
    results = benchmark.run({r"$\oops$": Correlation, "_b": "chi2"}, {"$^$": CHAIN}, [20, 40], 3)
    figure = benchmark.plot(results, "f1")
    figure.draw_without_rendering()
    (ax,) = figure.axes
    assert [text.get_text() for text in figure.legends[0].get_texts()] == [r"$\oops$", "_b"]
    assert len(ax.collections) == 2
    means = results[results["learner"] == "_b"].groupby("rows")["f1"].mean()
    assert ax.lines[1].get_ydata() == pytest.approx(means.to_numpy())


def test_the_papers_population_recovers_its_glass(monkeypatch):
    monkeypatch.setattr(paper, "SIZES", {1996: 12})
    results = paper.run_paper(seeds=1)
    f1 = results[results["population"] == 19_960].set_index(["sampling", "learner"])["f1"]
    assert f1["truncation:0.1", "l1"] > 0.98 > f1["truncation:0.1", "chi2"]
    assert len(paper.figure_1(results).legends[0].get_texts()) == 11
    assert len(paper.figure_2(results).legends[0].get_texts()) == 6
