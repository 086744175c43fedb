"""What `mnlearn fit` says of the evidence and the model, and how it keeps its folder."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mnlearn
from mnlearn.cli import main

DATA = Path(__file__).parents[1] / "samples"
CLEAN = DATA / "messy" / "clean.csv"


@pytest.fixture
def run(capsys):
    """Run a command, check its exit code, and return all that it printed."""

    def command(*words, code=0):
        assert main([str(word) for word in words]) == code
        return "".join(capsys.readouterr())

    return command


@pytest.fixture
def one_factor(tmp_path):
    """A table whose many weak edges a tree cannot reproduce."""
    rng = np.random.default_rng(0)
    ones = rng.normal(size=(600, 1)) + rng.normal(size=(600, 7)) > 0
    pd.DataFrame(ones.astype(int), columns=list("abcdefg")).to_csv(tmp_path / "t.csv", index=False)
    return tmp_path / "t.csv"


def svg_in(folder):
    return "--formats", "svg", "--out", folder


def index(folder):
    return pd.read_csv(folder / "mnlearn_files.csv", index_col="file").fillna("")


def test_the_default_classes_every_pair_as_the_library_does(run, one_factor, tmp_path):
    said = run("fit", one_factor, *svg_in(tmp_path))
    expected = mnlearn.BayesianIsing().fit(pd.read_csv(one_factor)).pairs_
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "pairs.csv"), expected, check_dtype=False)
    report = (tmp_path / "report.html").read_text("utf-8")
    for kind in ("present", "undecided", "absent"):
        count = f"{(expected['evidence'] == kind).sum()} {kind}"
        assert count in said
        assert count in report
    assert "posterior means" in index(tmp_path).loc["pairs.csv", "couplings"]


def test_sparse_mutations_show_their_best_known_pair(run, reference):
    lines = run("fit", reference / "tables" / "tcga_laml.csv").splitlines()
    assert any("FLT3" in line and "NPM1" in line for line in lines)


@pytest.mark.usefixtures("undrawn")
def test_covariates_remove_the_edges_that_they_cause(run, tmp_path):
    file = DATA / "faults" / "confounded.csv"
    said = run("fit", file, "--covariates", "age,site", *svg_in(tmp_path))
    assert pd.read_csv(tmp_path / "edges.csv").iloc[:, :2].to_numpy().tolist() == [["a", "b"]]
    assert set(pd.read_csv(tmp_path / "covariate_effects.csv")["node"]) == set("abcdef")
    assert "does not reproduce" not in said


@pytest.mark.parametrize("method", ["bayes", "elasso"])
def test_the_flag_that_the_warning_names_corrects_selected_rows(run, method):
    command = ["fit", DATA / "faults" / "sum_score_selected.csv", "--method", method]
    assert ("the fit is corrected" if method == "bayes" else "--min-sum 5") in run(*command)
    said = run(*command, "--min-sum", 5)
    assert "0 of them negative" in said
    assert "No misfit found" in said


@pytest.mark.usefixtures("undrawn")
def test_each_misfit_names_the_next_remedy_and_the_last_one_works(run, one_factor, tmp_path):
    command = ["fit", one_factor, "--method", "chow-liu"]
    assert "with --refit, or" in run(*command)
    assert "add --all-pairs" in run(*command, "--refit")
    said = run(*command, "--refit", "--all-pairs", *svg_in(tmp_path))
    assert "No misfit found" in said
    saved = mnlearn.IsingModel.load(tmp_path / "model.json")
    listed = pd.read_csv(tmp_path / "model_edges.csv")["coupling"]
    assert np.allclose(sorted(listed), sorted(saved.couplings[np.triu_indices(7, 1)]))
    assert len(saved.edges()) == 6
    assert (len(listed), len(pd.read_csv(tmp_path / "edges.csv"))) == (21, 6)
    report = (tmp_path / "report.html").read_text("utf-8")
    for text in (said, report, index(tmp_path).loc["model.json", "couplings"]):
        assert "all pairs fitted by likelihood" in text


@pytest.mark.usefixtures("undrawn")
def test_couplings_that_were_scaled_down_are_told_apart(run, reference, tmp_path):
    said = run("fit", reference / "tables" / "hiv_p7.csv", "--method", "chi2", *svg_in(tmp_path))
    network, model = (pd.read_csv(tmp_path / f) for f in ("edges.csv", "model_edges.csv"))
    assert model["coupling"].abs().sum() < network["coupling"].abs().sum()
    assert "the network's couplings, scaled down" in said


@pytest.mark.usefixtures("undrawn")
def test_a_second_run_sets_aside_what_it_does_not_rewrite(run, tmp_path):
    run("fit", CLEAN, "--export", "uai", *svg_in(tmp_path))
    pairs = (tmp_path / "pairs.csv").read_bytes()
    (tmp_path / "notes.txt").write_text("mine")
    assert "earlier-1" in run("fit", CLEAN, "--method", "chi2", *svg_in(tmp_path))
    assert {file.name for file in (tmp_path / "earlier-1").iterdir()} == {"pairs.csv", "model.uai"}
    assert (tmp_path / "earlier-1" / "pairs.csv").read_bytes() == pairs
    unlisted = {file.name for file in tmp_path.glob("[!.]*")} - set(index(tmp_path).index)
    assert unlisted == {"earlier-1", "notes.txt", "mnlearn_files.csv"}


@pytest.mark.usefixtures("undrawn")
def test_another_commands_files_stay_and_are_pointed_out_if_their_network_differs(run, tmp_path):
    chi2 = [CLEAN, "--method", "chi2", "--jobs", 1, *svg_in(tmp_path)]
    run("compare", CLEAN, *chi2, "--permutations", 1)
    assert "also holds 'comparison.csv'" in run("fit", *chi2)
    files = index(tmp_path)
    assert files.loc["comparison.csv", "command"].startswith("mnlearn compare clean.csv clean.csv")
    assert files.loc["comparison.csv", "network"] != files.loc["edges.csv", "network"]


def test_the_recorded_command_repeats_the_run(run, tmp_path, monkeypatch):
    options = ["--method", "l1", "--option", "rule=and", "--require", "sleep", "worry"]
    run("fit", CLEAN, *options, "--missing=-9,x y", "--refit", *svg_in(tmp_path / "a"))
    monkeypatch.chdir(CLEAN.parent)
    words = shlex.split(index(tmp_path / "a").loc["edges.csv", "command"])
    run(*words[1:], "--out", tmp_path / "b")
    for file in (tmp_path / "a").iterdir():
        assert file.read_bytes() == (tmp_path / "b" / file.name).read_bytes(), file.name


def test_the_default_takes_the_flags_for_workers(run, scheduler):
    alone = run("fit", CLEAN).partition("bayes:")[2]
    for flags in (["--jobs", 2], ["--scheduler", scheduler]):
        assert run("fit", CLEAN, *flags).partition("bayes:")[2] == alone


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--method elasso --covariates sleep", "--method bayes does"),
        ("--method chi2 --min-sum 1", "bayes and elasso do"),
        ("--min-sum 1 --option min_sum=2", "give one of them"),
        ("--min-sum 9", "min_sum"),
        ("--covariates mood", "'mood'"),
        ("--covariates sleep --refit", "give --refit or --covariates"),
        ("--all-pairs --forbid sleep worry", "--forbid"),
    ],
)
def test_options_that_cannot_work_are_refused(run, options, message):
    assert message in run("fit", CLEAN, *options.split(), code=2)
