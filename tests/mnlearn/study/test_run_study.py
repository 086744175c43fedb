"""A study as a library call."""

import logging
from fnmatch import fnmatchcase
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression

import mnlearn
from mnlearn import ChowLiu, analysis, run_study
from mnlearn.analysis.resampling import Rows
from mnlearn.cli import main
from mnlearn.data.coding import encode
from mnlearn.study import progress
from mnlearn.study.output import file_names

SAMPLES = Path(__file__).parents[1] / "samples"
CLEAN = pd.read_csv(SAMPLES / "messy" / "clean.csv")
QUICK = {"resamples": 4, "subsets": 0, "learner": "chow-liu"}


def test_the_parts_are_what_the_analyses_give_and_nothing_is_printed(capsys):
    study = run_study(CLEAN, 6, 10, seed=3, learner=ChowLiu())
    assert capsys.readouterr() == ("", "")
    fit = ChowLiu().fit(CLEAN)
    assert np.array_equal(study.fit.couplings_, fit.couplings_)
    assert study.bootstrap.edges.equals(analysis.bootstrap(CLEAN, fit, resamples=6, seed=3).edges)
    expected = analysis.centrality(fit, CLEAN)
    assert np.allclose(study.centrality[list(expected)], expected)
    assert study.check.verdict == analysis.check_model(fit, CLEAN, seed=3).verdict
    assert len(study.edges) == 4 and study.comparison is None
    assert "400 rows, 5 variables" in repr(study)


@pytest.mark.usefixtures("undrawn")
def test_save_writes_the_files_of_the_command_and_claims_them_all(tmp_path):
    (table := CLEAN.assign(arm=[1, 2] * 200)).to_csv(file := tmp_path / "t.csv", index=False)
    flags = "--resamples 4 --by arm --permutations 2 --formats svg --export uai --jobs 1 --out"
    assert main(["study", str(file), *flags.split(), str(tmp_path / "command")]) == 0
    with pytest.warns(UserWarning, match="permutations"):
        study = run_study(table, 4, by="arm", permutations=2, export="uai", formats="svg")
    study.save(tmp_path / "call")
    files = sorted(file.name for file in (tmp_path / "command").glob("[!.]*"))
    assert files == sorted(file.name for file in (tmp_path / "call").glob("[!.]*"))
    assert set(file_names(study._job, tmp_path)) == {*files, "model_edges.csv"}
    for name in set(files) - {"methods.md", "report.html", "mnlearn_files.csv"}:
        assert (tmp_path / "call" / name).read_bytes() == (tmp_path / "command" / name).read_bytes()
    methods = (tmp_path / "call" / "methods.md").read_text("utf-8")
    assert "mnlearn.run_study(table, resamples=4, seed=0, by='arm'" in methods
    assert "no p-value can be below" in methods


def test_a_column_is_given_by_its_name_or_by_its_values():
    table = pd.read_csv(SAMPLES / "faults" / "confounded.csv")
    named = run_study(table, 2, 0, covariates=["age", "site"])
    given = run_study(table.drop(columns=["age", "site"]), 2, 0, covariates=table[["age", "site"]])
    assert len(named.edges) == 1 and named.bootstrap.edges.equals(given.bootstrap.edges)
    counts = CLEAN.value_counts()
    weighted = run_study(np.array([*counts.index]), weights=counts.to_numpy(), **QUICK)
    assert np.allclose(weighted.fit.couplings_, ChowLiu().fit(CLEAN).couplings_, atol=1e-5)


def test_a_table_that_was_read_keeps_its_labels():
    file = SAMPLES / "messy" / "yes_no.csv"
    read = run_study(mnlearn.read_table(file), **QUICK)
    assert read.model.levels == run_study(file, **QUICK).model.levels


def test_a_checkpoint_stays_and_spares_the_fits(tmp_path, monkeypatch):
    first = run_study(CLEAN, checkpoint=tmp_path / "c.jsonl", **QUICK)
    fits, fit = [], ChowLiu.fit
    monkeypatch.setattr(ChowLiu, "fit", lambda *given: fits.append(1) or fit(*given))
    again = run_study(CLEAN, checkpoint=tmp_path / "c.jsonl", **QUICK)
    assert len(fits) < 4 and again.bootstrap.edges.equals(first.bootstrap.edges)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"resample": 3}, "no option 'resample'"),
        ({"learner": LogisticRegression()}, "NetworkLearner"),
        ({"cluster": np.arange(3)}, "a value for each row"),
        ({"by": CLEAN["sleep"][::-1]}, "another order"),
        ({"groups": {"x": ["dreams"]}}, "none of the nodes"),
        ({"formats": ["jpg"]}, "formats"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        run_study(CLEAN, **options)


def test_a_fitted_learner_stands_for_its_model():
    fit = ChowLiu().fit(CLEAN)
    for function in (analysis.centrality, analysis.communities, analysis.bridges):
        assert function(fit).equals(function(fit.model_))
    assert mnlearn.network_layout(fit, fit.model_).equals(mnlearn.network_layout(fit.model_))
    lines = mnlearn.plot_network(fit, ax=Figure().subplots()).lines
    assert sum(fnmatchcase(line.get_gid(), "edge-*") for line in lines) == 4
    studies = [analysis.power(m, fit, sizes=[50], repeats=2).studies for m in (fit, fit.model_)]
    assert studies[0].equals(studies[1])
    with pytest.raises(ValueError, match="not fitted"):
        analysis.centrality(ChowLiu())


def test_a_long_step_says_how_long_all_that_is_left_should_take(monkeypatch, caplog):
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=iter([0.0, 0.6]).__next__))
    run = progress.Progress({"first": 1000, "second": 200, "last": 0}, resumed=False)
    run.time_a_fit(ChowLiu(), Rows(encode(CLEAN)), n_jobs=2)
    with caplog.at_level(logging.INFO, "mnlearn.activity"):
        for step in ("first", "second", "last"):
            run.begin(step)
    assert caplog.messages == [
        "[1/3] first: 1,000 fits; about 6 min left in all",
        "[2/3] second: 200 fits; about 60 s left in all",
        "[3/3] last",
    ]


@pytest.mark.usefixtures("undrawn")
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_mixed_table_is_reported_in_its_own_terms(tmp_path):
    normal = np.random.default_rng(0).normal(size=(300, 3)).cumsum(axis=1)
    table = pd.DataFrame(
        {
            "worry": np.digitize(normal[:, 0], [-1, 0, 1, 2]) + 1,
            "hours": np.exp(normal[:, 1] / 3),
            "sad": normal[:, 2] > 0,
        }
    )
    table["arm"] = np.where(table["worry"] == 5, 0, np.arange(300) // 150)  # arm 1 lacks a level
    study = run_study(table, 3, 0, by="arm", permutations=2, out=tmp_path, formats=["svg"])
    assert "ordered in 5 levels from 1 to 5 in 'worry'" in study.summary()
    assert "continuous, and cut by rank" in study.summary()
    weights = pd.read_csv(tmp_path / "weight_matrix.csv", index_col=0)
    assert np.allclose(weights.abs().sum(), study.centrality["strength"])
    methods = (tmp_path / "methods.md").read_text(encoding="utf-8")
    assert "1 ordered, 1 continuous and 1 binary variables" in methods
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    for words in ("Ising network", "0/1 weight", "4J", "±1", "prevalences", "number of ones"):
        assert words not in methods and words not in report
