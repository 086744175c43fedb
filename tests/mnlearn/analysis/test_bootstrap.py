import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mnlearn
from mnlearn import IsingModel, analysis
from mnlearn.analysis import draws
from mnlearn.report.intervals import plot_node_intervals
from tests.mnlearn.resampled import LogOdds, chain

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")

DATA = Path(__file__).parents[1] / "samples"


def widths(table):
    return (table["upper"] - table["lower"]).to_numpy()


@pytest.fixture(scope="module")
def result():
    return analysis.bootstrap(
        chain([0.9, 0.3, -0.3, 0.0], 800),
        mnlearn.StepwiseIsing(),
        resamples=59,
        groups=list("xxyyy"),
        statistic=lambda fit: {"total": abs(fit.couplings_).sum() / 2, "ab": fit.couplings_[0, 1]},
    )


def test_the_draws_of_edges_nodes_bridges_and_statistics_are_of_the_same_networks(result):
    edges = result.draws()
    assert list(edges) == list(zip(result.edges["source"], result.edges["target"], strict=True))
    assert np.allclose(edges.mean(), result.edges["mean"], atol=1e-6)
    assert np.allclose((edges != 0).mean(), result.edges["inclusion"])
    assert np.allclose(result.draws("statistic"), np.c_[abs(edges).sum(axis=1), edges["a", "b"]])
    for k in range(0, 59, 9):
        upper = edges.loc[k].unstack().reindex(index=list("abcde"), columns=list("abcde")).fillna(0)
        model = IsingModel(upper + upper.T)
        measures = analysis.centrality(model).join(analysis.bridges(model, list("xxyyy")))
        for measure, values in measures.drop(columns="group").items():
            assert np.allclose(result.draws(measure).loc[k], values, atol=1e-5)


def test_every_interval_holds_its_estimate_and_the_percentile_interval(result):
    for table, estimate in [(result.edges, "coupling"), (result.statistics, "estimate")]:
        assert table[estimate].between(table["lower"], table["upper"]).all()
    for measure, table in pd.concat([result.nodes, result.bridges]).groupby("measure"):
        lower, upper = np.quantile(result.draws(measure), [0.025, 0.975], axis=0)
        assert table["estimate"].between(table["lower"], table["upper"]).all()
        assert (table["lower"] <= lower + 1e-6).all() and (table["upper"] >= upper - 1e-6).all()


def test_closeness_intervals_cover_the_truth_where_the_percentile_interval_does_not():
    truth = IsingModel(0.4 * np.kron(np.eye(6), 1 - np.eye(2)))
    closeness, ours, percentile = analysis.centrality(truth)["closeness"].to_numpy(), [], []
    for seed in range(5):
        found = analysis.bootstrap(truth.sample(200, seed=seed), resamples=20, level=0.8)
        table = found.nodes.query("measure == 'closeness'")
        ours += list((table["lower"] <= closeness) & (closeness <= table["upper"]))
        lower, upper = np.quantile(found.draws("closeness"), [0.1, 0.9], axis=0)
        percentile += list((lower <= closeness) & (closeness <= upper))
    assert np.mean(ours) >= 0.8 > np.mean(percentile)


def test_a_pair_that_is_too_weak_to_keep_gets_an_interval_on_both_sides_of_zero(result):
    dropped = result.edges.query("coupling == 0")
    assert len(dropped) and (dropped["lower"] < -0.05).all() and (dropped["upper"] > 0.05).all()


def test_true_edges_that_few_rows_hide_are_still_covered():
    couplings = 0.3 * (np.eye(6, k=1) + np.eye(6, k=-1))
    names, hits = [3, "b", ("c", 1), 0, 1.5, "f"], []
    for seed in range(10):
        table = pd.DataFrame(np.asarray(IsingModel(couplings).sample(25, seed=seed)), None, names)
        edges = analysis.bootstrap(table, resamples=19).edges.query("coupling == 0")
        ends = ([names.index(name) for name in edges[end]] for end in ("source", "target"))
        truth = couplings[tuple(ends)]
        hits += [*((edges.lower <= truth) & (truth <= edges.upper))[truth != 0]]
    assert len(hits) > 15 and np.mean(hits) > 0.9


def test_the_difference_test_is_the_percentile_interval_of_the_differences(result):
    tests, edges = result.differences(), result.draws()
    assert len(tests) == 3 and tests["significant"].all() and (tests["difference"] > 0).all()
    for row in tests.itertuples():
        gaps = (
            edges[row.first_source, row.first_target] - edges[row.second_source, row.second_target]
        )
        ranked = np.sort(gaps)  # type 6 puts the quantile p at rank 60 p
        assert [row.lower, row.upper] == pytest.approx([ranked[:2].mean(), ranked[-2:].mean()])
    nodes = result.differences("strength").set_index(["first_node", "second_node"])["significant"]
    assert len(nodes) == 10 and nodes["b", "e"] and nodes["a", "d"]
    assert len(result.differences("bridge_strength", most=3)) == 3


def test_equal_edges_differ_no_more_often_than_the_level_allows():
    tests = [
        analysis.bootstrap(chain([0.5, 0.5], 300, seed), LogOdds(), resamples=19, level=0.8)
        .differences(most=2)["significant"]
        .item()
        for seed in range(40)
    ]
    assert 0.03 < np.mean(tests) < 0.38


def test_copies_of_a_row_in_one_cluster_narrow_no_interval():
    X = chain([0.5], 200)
    copied, person = X.loc[X.index.repeat(4)].reset_index(drop=True), np.arange(800) // 4
    shuffled = copied.sample(frac=1, random_state=0)
    sticky = X.loc[X.index.repeat(np.random.default_rng(0).geometric(1 / 4, 200))]
    plain, naive, series, clustered = (
        widths(analysis.bootstrap(rows, LogOdds(), resamples=120, clusters=clusters).edges)[0]
        for rows, clusters in [
            (X, None),
            (shuffled, None),
            (sticky.reset_index(drop=True), None),
            (copied, [f"p{k}" for k in person]),
        ]
    )
    assert clustered == pytest.approx(plain, rel=0.1)
    assert series == pytest.approx(plain * 1.75**0.5, rel=0.25)  # unequal runs count for less
    assert naive == pytest.approx(plain / 2, rel=0.3)


def test_few_clusters_give_students_interval():
    parts = [chain([0.1 * k], 200, k) for k in range(6)]
    own = [LogOdds().fit(part).couplings_[0, 1] for part in parts]
    X, clusters = pd.concat(parts, ignore_index=True), np.arange(1200) // 200
    edges = analysis.bootstrap(X, LogOdds(), resamples=200, clusters=clusters).edges
    student = 2 * stats.t.ppf(0.975, 5) * stats.sem(own)
    assert (edges["upper"] - edges["lower"]).item() == pytest.approx(student, rel=0.15)


def test_covariates_and_clusters_stay_with_their_rows_in_every_analysis():
    class Checking(LogOdds):
        def fit(self, X, sample_weight=None, covariates=None):
            assert (covariates["twin"] == X["a"]).all()
            assert set(covariates.groupby("pair").size()) == {2}
            return super().fit(X, sample_weight)

    X = chain([0.5], 120)
    weights = np.where(X.index // 2 % 5 == 0, 0, 1.5)
    extra = pd.DataFrame({"twin": X["a"], "pair": X.index // 2})
    given = {"covariates": extra, "clusters": extra["pair"], "sample_weight": weights}
    assert len(analysis.bootstrap(X, Checking(), resamples=5, **given).edges) == 1
    assert len(analysis.case_dropping(X, Checking(), resamples=10, **given).correlations) == 60
    halves = {name: (values[:60], values[60:]) for name, values in given.items()}
    assert len(analysis.compare(X[:60], X[60:], Checking(), permutations=19, **halves).edges) == 1


def test_a_result_survives_a_pickle(result):
    assert pickle.loads(pickle.dumps(result)).differences().equals(result.differences())


def test_draws_that_would_not_fit_in_memory_are_refused_before_any_is_made():
    with pytest.raises(ValueError, match=f"ask for at most {draws.MOST_VALUES // 11:,}"):
        analysis.bootstrap(chain([0.5], 50), LogOdds(), resamples=10**8)


class TestCheckpoints:
    @pytest.fixture
    def fits(self, monkeypatch):
        """The fits so far. Raising its `limit` interrupts the run."""
        count, fit = {"made": 0, "limit": np.inf}, mnlearn.ChowLiu.fit

        def counted(learner, data):
            if count["made"] >= count["limit"]:
                raise KeyboardInterrupt
            count["made"] += 1
            return fit(learner, data)

        monkeypatch.setattr(mnlearn.ChowLiu, "fit", counted)
        return count

    @pytest.mark.parametrize(
        ("run", "firsts"),
        [
            (lambda X, *a, **k: analysis.bootstrap(X, *a, resamples=20, **k).nodes, 1),
            (lambda X, *a, **k: analysis.case_dropping(X, *a, resamples=20, **k).correlations, 1),
            (lambda X, *a, **k: analysis.compare(X, X[:50], *a, permutations=19, **k).intervals, 2),
        ],
    )
    def test_an_interrupted_run_repeats_no_fit_and_ends_the_same(self, run, firsts, fits, tmp_path):
        X, path = chain([0.5, 0.3], 100), tmp_path / "resamples.jsonl"
        expected, total = run(X, mnlearn.ChowLiu()), fits["made"]
        fits.update(made=0, limit=12)
        with pytest.raises(KeyboardInterrupt):
            run(X, mnlearn.ChowLiu(), checkpoint=path)
        with path.open("ab") as file:
            file.write(b'{"run": "cut off')
        fits["limit"] = np.inf
        with pytest.warns(UserWarning, match="torn"):
            assert run(X, mnlearn.ChowLiu(), checkpoint=path).equals(expected)
        assert fits["made"] == total + firsts

    @pytest.mark.parametrize(
        "change",
        [
            {"seed": 1},
            {"X": chain([0.5, 0.3], 100)[::-1]},
            {"learner": mnlearn.ChowLiu(forbidden=[("a", "c")])},
            {"clusters": np.arange(100) // 2},
            {"statistic": lambda fit: 1.0},
        ],
    )
    def test_a_changed_run_takes_up_nothing(self, change, fits, tmp_path):
        same = {"X": chain([0.5, 0.3], 100), "learner": mnlearn.ChowLiu(), "resamples": 3}
        for arguments in (same, same | change, same):
            analysis.bootstrap(**arguments, checkpoint=tmp_path / "resamples.jsonl")
        assert fits["made"] == 4 + 4 + 1

    def test_the_stored_sample_of_version_1_resumes(self, fits, tmp_path):
        path = shutil.copy(DATA / "resamples-1.jsonl", tmp_path)
        X = mnlearn.read_table(DATA / "messy" / "clean.csv")
        found = analysis.bootstrap(X, mnlearn.ChowLiu(), resamples=5, checkpoint=path)
        assert fits["made"] == 1 + 2
        assert np.allclose(
            found.draws(), analysis.bootstrap(X, mnlearn.ChowLiu(), resamples=5).draws()
        )

    @pytest.mark.parametrize(
        ("text", "message"),
        [
            ("a,b\n0,1\n", "not a checkpoint"),
            (json.dumps({"format": "mnlearn resamples", "version": 2}) + "\n", "upgrade"),
            (json.dumps({"format": "mnlearn resamples", "version": 1}) + "\n???\n", "line 2"),
        ],
    )
    def test_another_file_is_refused_and_left_as_it_is(self, text, message, tmp_path):
        (path := tmp_path / "file").write_bytes(text.encode())
        with pytest.raises(ValueError, match=message):
            analysis.bootstrap(chain([0.5], 50), LogOdds(), resamples=2, checkpoint=path)
        assert path.read_bytes() == text.encode()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"statistic": "strength"}, "must be a function"),
        ({"statistic": lambda fit: None}, "must return a number"),
        ({"statistic": lambda fit: "text"}, "must return a number"),
        ({"statistic": lambda fit: {fit.couplings_[0, 1]: 1}}, "the same values each time"),
        ({"clusters": "school"}, "not the names of columns"),
        ({"clusters": np.zeros(40)}, "one cluster"),
        ({"clusters": pd.Series(range(40))[::-1]}, "another order"),
        ({"covariates": np.arange(40)}, "LogOdds takes no covariates"),
        ({"groups": {"z": 1}}, "none of the nodes"),
        ({"checkpoint": "never-written", "seed": None}, "needs a seed"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        analysis.bootstrap(chain([0.5], 40), LogOdds(), resamples=3, **options)


@pytest.mark.parametrize(
    ("learner", "label"),
    [(None, "closeness"), (mnlearn.StepwiseIsing(), "closeness (spread only)")],
)
def test_closeness_is_drawn_as_an_interval_only_where_it_covers(learner, label):
    figure = plot_node_intervals(analysis.bootstrap(chain([0.9, 0.3], 200), learner, resamples=5))
    assert label in [axes.get_xlabel() for axes in figure.axes]


def test_a_strength_from_a_few_clusters_allows_for_an_edge_that_was_dropped():
    rng, school = np.random.default_rng(0), np.arange(6).repeat(40)
    rows = 3 * rng.normal(size=(6, 6))[school] + rng.normal(size=(240, 6)) > 0
    nodes = analysis.bootstrap(rows, clusters=school, resamples=20).nodes.set_index("measure")
    reach = mnlearn.BayesianIsing().fit(rows, clusters=school).pairs_["upper"].min()
    assert reach > 0.2 and (nodes.loc["strength", "upper"] >= reach).all()
    assert (widths(nodes.loc["expected_influence"]) >= 2 * reach).all()
