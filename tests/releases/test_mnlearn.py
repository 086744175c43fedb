"""What mnlearn's releases stored opens whole, and resumes. `mnlearn_samples` wrote most of it."""

import json
import pickle
import shutil
import zipfile
from functools import cache
from pathlib import Path
from pkgutil import resolve_name

import joblib
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, clone

import mnlearn
from mnlearn import analysis
from mnlearn.cli import main
from mnlearn.stored import MOVED
from tests.releases.mnlearn_samples import BENCHMARK, STUDY, plain, reported

pytestmark = pytest.mark.filterwarnings(
    "ignore::mnlearn.DataWarning", "ignore::sklearn.exceptions.InconsistentVersionWarning"
)

FIRST, SECOND = (Path(__file__).parent / "data" / v / "mnlearn" for v in ("0.1.0", "0.2.0"))
each_release = pytest.mark.parametrize("release", [FIRST, SECOND], ids=["0.1.0", "0.2.0"])


@cache
def contents(archive):
    with zipfile.ZipFile(archive) as files:
        return {name: files.read(name) for name in files.namelist()}


@cache
def values_of(release):
    return json.loads(contents(release / "pickles.zip")["reported.json"])


PICKLES = [
    pytest.param(release, name, id=f"{release.parent.name}-{name}")
    for release in (FIRST, SECOND)
    for name in contents(release / "pickles.zip")
    if name != "reported.json"
]


def assert_holds(today, stored, where=""):
    """Every stored value is still there. Today's may have more attributes and columns."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert key in today, f"{where}/{key}"
            assert_holds(today[key], value, f"{where}/{key}")
    elif isinstance(stored, list):
        assert len(today) == len(stored), where
        for new, old in zip(today, stored, strict=True):
            assert_holds(new, old, where)
    elif isinstance(stored, float):
        assert today == pytest.approx(stored, abs=1e-4), where
    else:
        assert today == stored, where


def lines_of(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


@pytest.fixture(scope="module")
def votes():
    return mnlearn.read_table(SECOND / "votes.csv", drop="party")


@pytest.fixture
def opened(tmp_path):
    def load(release, name):
        (tmp_path / name).write_bytes(contents(release / "pickles.zip")[name])
        return mnlearn.load_pickle(tmp_path / name)

    return load


@pytest.mark.parametrize(("release", "name"), PICKLES)
def test_a_pickle_reports_what_its_release_reported(release, name, opened, votes):
    thing, stored = opened(release, name), values_of(release)[name.partition(".")[0]]
    assert_holds(reported(thing, votes), stored)
    assert_holds(reported(pickle.loads(pickle.dumps(thing)), votes), stored)
    if isinstance(thing, BaseEstimator):
        assert repr(clone(thing)) == repr(thing)


@each_release
@pytest.mark.parametrize("name", ["ELasso", "StepwiseIsing", "L1Neighborhood"])
def test_an_opened_learner_fits_again_as_a_new_one_does(release, name, opened, votes):
    learner, other = opened(release, f"{name}-complete.used.pickle"), votes.iloc[:100, 1:]
    new = getattr(mnlearn, name)().fit(other)
    assert reported(learner.fit(other), other) == reported(new, other)


@each_release
def test_an_opened_learner_has_todays_graph(release, opened, votes):
    old = opened(release, "ChowLiu-complete.used.pickle").graph_
    new = mnlearn.ChowLiu().fit(votes.dropna()).graph_
    assert_holds(plain(nx.to_dict_of_dicts(old)), plain(nx.to_dict_of_dicts(new)))


@each_release
def test_pickled_classes_and_functions_are_todays(release):
    public = mnlearn.load_pickle(release / "names.pickle")
    assert len(public) >= 19
    assert public == {name: resolve_name(name) for name in public}


def test_every_move_leads_to_something_that_exists():
    assert all(resolve_name(place) for place in MOVED.values())


@each_release
def test_an_opened_table_gives_its_labels_to_a_model(release, opened):
    model = mnlearn.ChowLiu().fit(opened(release, "table.pickle")).model_
    assert list(model.levels) == [("n", "y")] * 6


def test_an_opened_bootstrap_goes_on_to_its_communities(opened):
    found = opened(SECOND, "bootstrap-statistic.pickle").communities()
    assert_holds(plain(found), values_of(SECOND)["community_stability"]["value"])


def test_a_bootstrap_that_was_stored_without_its_resamples_says_so(opened):
    with pytest.raises(ValueError, match="without its resamples"):
        opened(FIRST, "bootstrap.pickle").differences()


@pytest.mark.parametrize("suffix", ["pickle", "joblib", "gz", "xz"])
def test_todays_pickles_open_too(suffix, votes, tmp_path):
    fit, path = mnlearn.ChowLiu().fit(votes), tmp_path / f"fit.{suffix}"
    fit.graph_.nodes["crime"]["note"] = "mine"
    things = [fit, votes, analysis.bootstrap(votes, mnlearn.ChowLiu(), resamples=5)]
    if suffix == "pickle":
        path.write_bytes(pickle.dumps(things))
    else:
        joblib.dump(things, path)
    copy = mnlearn.load_pickle(path)
    assert reported(copy, votes) == reported(things, votes)
    assert copy[0].graph_.nodes["crime"]["note"] == "mine"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no pickle"),
        (b"a,b\n0,1\n", "no pickle"),
        (b"crime,party\n0,1\n1,0\n", "no pickle"),
        ((FIRST / "IsingModel.json").read_bytes(), "no pickle"),
        (contents(SECOND / "pickles.zip")["nested.pickle"][:-500], "damaged"),
        (contents(SECOND / "pickles.zip")["nested.compress3.joblib"][:-500], "damaged"),
        (b"\x80\x02cmy_learners\nMine\n.", "needs my_learners.Mine"),
        (b"\x80\x02cmnlearn\nLater\n.", "needs mnlearn.Later"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_opened_is_named_with_the_cause(content, message, tmp_path):
    (tmp_path / "fit").write_bytes(content)
    with pytest.raises(ValueError, match=f"fit .*{message}"):
        mnlearn.load_pickle(tmp_path / "fit")


@each_release
@pytest.mark.parametrize("name", ["IsingModel", "IsingModel-unnamed"])
def test_a_model_file_opens_whole(release, name):
    model = mnlearn.IsingModel.load(release / f"{name}.json")
    assert_holds(plain(model), values_of(release)[name]["value"])


def test_a_learner_of_all_the_votes_agrees_with_its_model_file(datasets):
    table = mnlearn.read_table(datasets / "house_votes84.csv")
    learner = mnlearn.load_pickle(FIRST / "learner.pickle")
    model = mnlearn.IsingModel.load(FIRST / "model.json")
    np.testing.assert_allclose(learner.model_.couplings, model.couplings, atol=1e-6)
    assert learner.score(table) == pytest.approx(model.pseudo_log_likelihood(table))


def test_the_model_in_an_output_folder_has_the_folders_edges():
    model = mnlearn.IsingModel.load(SECOND / "fit" / "model.json")
    edges = pd.read_csv(SECOND / "fit" / "edges.csv")
    couplings = pd.DataFrame(model.couplings, model.names, model.names).stack()
    assert len(edges) == len(model.edges()) > 0
    listed = couplings[list(zip(edges["source"], edges["target"], strict=True))]
    np.testing.assert_allclose(listed, edges["coupling"], atol=1e-4)


@pytest.mark.filterwarnings("ignore:.*rows of another release")
def test_the_first_benchmark_record_resumes(tmp_path):
    path = Path(shutil.copy(FIRST / "mnlearn-benchmark.jsonl", tmp_path))
    before = lines_of(path)[1:]
    table = mnlearn.benchmark.run(["chow-liu"], "chain", sizes=100, seeds=3, n=8, checkpoint=path)
    assert list(table["seed"]) == [0, 1, 2]
    assert list(table["seconds"][:2]) == [line["result"]["seconds"] for line in before]
    assert lines_of(path)[1:3] == before


@pytest.mark.filterwarnings("ignore:.*rows of another release")
@pytest.mark.usefixtures("undrawn")
def test_the_second_benchmark_record_resumes(tmp_path):
    path = Path(shutil.copy(SECOND / "benchmark.jsonl", tmp_path / "checkpoint.jsonl"))
    before = lines_of(path)[1:]
    assert main([*BENCHMARK, "--seeds", "3", "--formats", "svg", "--out", str(tmp_path)]) == 0
    results = pd.read_csv(tmp_path / "results.csv")
    assert (len(before), len(results)) == (6, 9)
    kept = np.isclose(results["seconds"][:6], [line["result"]["seconds"] for line in before], 1e-4)
    assert kept.tolist() == (results["learner"][:6] != "bayes").tolist()  # its estimate is another
    assert lines_of(path)[1:7] == before


@pytest.mark.usefixtures("undrawn")
def test_a_killed_study_finishes_without_mixing_two_estimators(tmp_path, monkeypatch):
    """The record holds the default method's couplings as 0.2.0 defined them."""
    shutil.copy(SECOND / "votes.csv", tmp_path)
    shutil.copytree(SECOND / "killed-study", tmp_path / "out")
    monkeypatch.chdir(tmp_path)
    learn, fits = mnlearn.BayesianIsing._learn, []

    def counted(*arguments, **keywords):
        fits.append(1)
        return learn(*arguments, **keywords)

    monkeypatch.setattr(mnlearn.BayesianIsing, "_learn", counted)
    assert main([*STUDY, "out"]) == 0
    assert len(fits) >= 140  # though the record holds 108 of these
    edges = pd.read_csv("out/edge_stability.csv").query("coupling != 0")
    np.testing.assert_allclose(edges["coupling"], pd.read_csv("out/edges.csv")["coupling"])


def test_stored_resamples_are_taken_up_only_where_the_estimate_is_the_same(votes, tmp_path, caplog):
    path = Path(shutil.copy(SECOND / "chow-liu-resamples.jsonl", tmp_path))
    with caplog.at_level("INFO", "mnlearn"):
        resumed = analysis.bootstrap(votes, mnlearn.ChowLiu(), resamples=5, checkpoint=path)
        assert [line["draw"] for line in lines_of(path)[1:]] == [0, 1, 2, 3, 4]
        assert "computed anew" not in caplog.text
        analysis.bootstrap(votes, resamples=1, checkpoint=path)
        assert "computed anew" in caplog.text
    fresh = analysis.bootstrap(votes, mnlearn.ChowLiu(), resamples=5)
    pd.testing.assert_frame_equal(resumed.edges, fresh.edges, atol=1e-4)
