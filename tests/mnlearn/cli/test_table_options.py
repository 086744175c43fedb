import csv
import io
from contextlib import redirect_stdout
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import mnlearn
from mnlearn.cli import main
from mnlearn.report import page

MESSY = Path(__file__).parents[1] / "samples" / "messy"
CLEAN = pd.read_csv(MESSY / "clean.csv")
CHAIN = set(nx.utils.pairwise(CLEAN.columns))
SVG = "--formats", "svg"  # the quickest, where the pictures are not the point


@pytest.fixture
def run(capsys):
    """Run a command, check its exit code, and return all that it printed."""

    def command(*words, code=0):
        assert main([str(word) for word in words]) == code
        return "".join(capsys.readouterr())

    return command


def pairs(path):
    return set(pd.read_csv(path)[["source", "target"]].itertuples(index=False, name=None))


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_fit_writes_the_house_network(run, datasets, tmp_path):
    file = datasets / "house_votes84.csv"
    said = run("fit", file, "--out", tmp_path, "--export", "graphml", "--export", "uai")
    assert "'y' as 1" in said
    assert "'republican' as 1" in said
    assert "5.3% of cells missing" in said
    edges = pd.read_csv(tmp_path / "edges.csv")
    assert list(edges) == ["source", "target", "coupling"]
    assert tuple(edges.iloc[0])[:2] == ("party", "physician-fee-freeze")
    model = mnlearn.IsingModel.load(tmp_path / "model.json")
    assert np.allclose(sorted(edges["coupling"]), sorted(edge[2] for edge in model.edges()))
    raw, coded = pd.read_csv(file), mnlearn.read_table(file)
    assert model.pseudo_log_likelihood(raw) == model.pseudo_log_likelihood(coded)
    assert nx.read_graphml(tmp_path / "model.graphml").number_of_edges() == len(edges)
    assert (tmp_path / "model.uai").read_text().split()[:2] == ["MARKOV", "17"]
    assert (tmp_path / "network.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("file", "notice"),
    [
        ("id_column.csv", ["'id'"]),
        ("constant_rare.csv", ["'never'", "'once'"]),
        ("duplicate_column.csv", ["'fatigue_copy' of 'fatigue'"]),
        ("no_complete_row.csv", ["400 of 2,000 cells"]),
    ],
)
@pytest.mark.usefixtures("undrawn")
def test_awkward_files_keep_the_chain_and_their_notices_reach_the_report(
    run, tmp_path, file, notice
):
    said = run("fit", MESSY / file, *SVG, "--out", tmp_path)
    assert pairs(tmp_path / "edges.csv") - {("fatigue", "fatigue_copy")} == CHAIN
    assert np.isfinite(pd.read_csv(tmp_path / "edges.csv")["coupling"]).all()
    report = (tmp_path / "report.html").read_text(encoding="utf-8").replace("&#39;", "'")
    assert all(words in said and words in report for words in notice)


@pytest.mark.usefixtures("undrawn")
def test_a_column_of_counts_gives_the_fit_of_the_rows_it_stands_for(run, tmp_path):
    CLEAN.value_counts().to_csv(tmp_path / "counted.csv")
    counted = run("fit", tmp_path / "counted.csv", "--weights", "count")
    assert "total weight 400" in counted
    assert counted.split("bayes")[1] == run("fit", MESSY / "clean.csv").split("bayes")[1]


@pytest.mark.usefixtures("undrawn")
def test_options_reach_the_reader_and_the_learner(run, tmp_path):
    run(
        *("fit", MESSY / "likert.csv", *SVG, "--out", tmp_path, "--binarize", "worry=1"),
        *("--drop", "app*", "--method", "chi2", "--option", "threshold=1e9"),
        *("--require", "sleep", "worry"),
    )
    assert pairs(tmp_path / "edges.csv") == {("sleep", "worry")}
    said = run("fit", MESSY / "typo.csv", "--missing", "9,11", "--forbid", "sleep", "fatigue")
    assert not any("sleep" in line and "fatigue" in line for line in said.splitlines())


def test_names_that_look_like_formulas_stay_text_in_the_edge_table(run, tmp_path):
    names = ["=1+1", "+a", "-b", "@c", r"$\frac{$"]
    CLEAN.set_axis(names, axis=1).to_csv(tmp_path / "table.csv", index=False)
    run("fit", tmp_path / "table.csv", "--out", tmp_path)
    with (tmp_path / "edges.csv").open() as file:
        written = {name for row in list(csv.reader(file))[1:] for name in row[:2]}
    assert written == {"'=1+1", "'+a", "'-b", "'@c", r"$\frac{$"}
    assert list(mnlearn.IsingModel.load(tmp_path / "model.json").names) == names


def test_a_failure_leaves_earlier_output_whole_and_no_new_folder(run, tmp_path, monkeypatch):
    run("fit", MESSY / "clean.csv", *SVG, "--out", tmp_path)
    before = contents(tmp_path)

    def full_disk(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(page, "save_report", full_disk)
    assert "No space" in run("fit", MESSY / "no_header.txt", *SVG, "--out", tmp_path, code=2)
    run("fit", MESSY / "typo.csv", "--out", tmp_path / "new" / "deeper", code=2)
    assert contents(tmp_path) == before


def test_the_input_is_never_overwritten(run, tmp_path):
    CLEAN.to_csv(tmp_path / "edges.csv", index=False)
    assert "is the input" in run("fit", tmp_path / "edges.csv", *SVG, "--out", tmp_path, code=2)
    assert pd.read_csv(tmp_path / "edges.csv").equals(CLEAN)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit typo.csv", "line 43 holds 11"),
        ("fit absent.csv", "absent.csv: No such file"),
        ("fit clean.csv --out clean.csv", "not a folder"),
        ("fit clean.csv --columns sleep", "at least 2"),
        ("fit clean.csv --method l1 --option lambda=1", "no option 'lambda'; it takes alpha"),
        ("fit clean.csv --method l1 --option alpha=big", "alpha"),
        ("fit clean.csv --require sleep dreams", "'dreams'"),
        ("fit clean.csv --binarize high", "COLUMN=NUMBER"),
        ("fit id_column.csv --weights id", "line 2 holds 'P0000'"),
        ("fit plus_minus.tsv --weights sleep", "line 2 holds '-1'"),
        ("fit clean.csv --export uai", "--out"),
        ("stability clean.csv --resamples 0", "resamples"),
        ("stability clean.csv --jobs 0", "--jobs"),
        ("compare clean.csv", "--by"),
        ("compare clean.csv --by mood", "'mood'"),
        ("compare constant_rare.csv --by once", "two groups"),
        ("compare clean.csv constant_rare.csv", "only one has 'never', 'once'"),
    ],
)
def test_bad_input_gets_one_plain_message(run, monkeypatch, command, message):
    monkeypatch.chdir(MESSY)
    (error,) = run(*command.split(), code=2).splitlines()
    assert error.startswith("mnlearn: error: ")
    assert message in error


def test_the_summary_prints_in_a_terminal_that_has_only_ascii():
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "ascii")) as terminal:
        assert main(["fit", str(MESSY / "clean.csv")]) == 0
    assert rb"app\xe9tit" in terminal.buffer.getvalue()


@pytest.mark.usefixtures("undrawn")
def test_stability_writes_its_tables_and_plots_from_a_cluster(run, scheduler, tmp_path):
    options = ["--resamples", 8, "--subsets", 10, "--scheduler", scheduler, "--out", tmp_path]
    assert "4 edges, 4 of them in at least 90%" in run("stability", MESSY / "clean.csv", *options)
    stems = ["case_dropping", "edge_stability", "node_stability"]
    assert set(contents(tmp_path)) > {f"{s}.{kind}" for s in stems for kind in ("csv", "png")}
    assert pairs(tmp_path / "edge_stability.csv") >= CHAIN


@pytest.mark.usefixtures("undrawn")
def test_compare_gives_the_same_for_two_files_and_for_a_group_column(run, tmp_path):
    first, second = CLEAN[:200], CLEAN[200:].assign(sleep=1 - CLEAN["sleep"])
    first.to_csv(tmp_path / "a.csv", index=False)
    (second + 1).to_csv(tmp_path / "b.csv", index=False)
    both = [first.assign(arm="control"), second.assign(arm="drug"), first[:3]]
    pd.concat(both).to_csv(tmp_path / "both.csv", index=False)
    options = ["--permutations", 19, "--jobs", 1, *SVG, "--out"]
    run("compare", tmp_path / "a.csv", tmp_path / "b.csv", *options, tmp_path / "files")
    said = run("compare", tmp_path / "both.csv", "--by", "arm", *options, tmp_path / "column")
    assert "neither group: 3" in said
    assert "Edges that differ (adjusted p <= 0.05): 1" in said
    for name in ("comparison.csv", "edge_differences.csv"):
        assert contents(tmp_path / "files")[name] == contents(tmp_path / "column")[name]


def test_a_threshold_reaches_the_group_column_only_by_name(run, tmp_path):
    (CLEAN * 4).assign(arm=np.arange(400) % 2 + 1, age=np.arange(400) % 50).to_csv(
        file := tmp_path / "t.csv", index=False
    )
    command = ["compare", file, "--permutations", 1, "--jobs", 1, "--binarize", 3]
    said = run(*command, "--by", "arm", "--drop", "age")
    assert "first: arm = 1 (200 rows)" in said
    assert "1 permutation:" in said
    assert "--binarize COLUMN=RULE" in run(*command, "--by", "age", code=2)
    assert "second: age = '> 39' (80 rows)" in run(*command, "--by", "age", "--binarize", "age=39")


def test_one_edge_is_singular_and_fonts_log_nothing(run, tmp_path, caplog):
    CLEAN.iloc[:, :2].set_axis(["a", "\U00013000"], axis=1).to_csv(tmp_path / "t.csv", index=False)
    assert "1 edge," in run("fit", tmp_path / "t.csv", "--out", tmp_path)
    assert "<b>1</b> edge<" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "findfont" not in caplog.text


def test_an_empty_network_is_reported_by_every_command(run, tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n" + "0,0\n0,1\n1,0\n1,1\n" * 20)
    file, out = tmp_path / "t.csv", ["--jobs", 1, *SVG, "--out", tmp_path]
    assert "0 edges" in run("fit", file, *out)
    assert (tmp_path / "edges.csv").read_text().strip() == "source,target,coupling"
    assert "0 edges" in run("stability", file, "--resamples", 2, "--subsets", 0, *out)
    run("compare", file, file, "--permutations", 2, *out)
    assert pd.read_csv(tmp_path / "comparison.csv")["p_value"].tolist() == [1, 1]
