import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import mnlearn
from mnlearn import IsingModel, analysis
from mnlearn.cli import main
from mnlearn.common.figures import svg_text
from mnlearn.study import output
from tests.mnlearn.resampled import LogOdds, chain

FAULTS = Path(__file__).parents[1] / "samples" / "faults"
PRE_POST = pd.read_csv(FAULTS / "pre_post.csv")
QUICK = ["--jobs", 1, "--method", "chow-liu"]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command in a folder of its own, check its exit code, and return what it printed."""
    monkeypatch.chdir(tmp_path)

    def command(*words, code=0):
        assert main([str(word) for word in words]) == code
        return "".join(capsys.readouterr())

    return command


def columns(path):
    return ",".join(pd.read_csv(path))


@pytest.mark.usefixtures("undrawn")
def test_stability_resumes_and_keeps_the_released_columns(run, monkeypatch):
    chain([0.8, 0.8, 0.3, 0.8, 0.8], 400).to_csv("t.csv", index=False)
    Path("g.csv").write_text("name,group\na,x\nb,x\nc,=y\nd,=y\ne,=y\nf,=y\n")
    command = ["stability", "t.csv", "--resamples", 10, "--groups", "g.csv", "--out", "out", *QUICK]

    def interrupt(result):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(output, "tabulate", interrupt)
        run(*command, code=130)
    fits, fit = [], mnlearn.ChowLiu.fit
    monkeypatch.setattr(mnlearn.ChowLiu, "fit", lambda *given: fits.append(1) or fit(*given))
    assert "Communities: 2, and as many in 100%" in run(*command, "--formats", "svg")
    assert len(fits) == 2 and not list(Path("out").glob(".*.jsonl*"))

    assert columns("out/edge_stability.csv") == "source,target,coupling,mean,lower,upper,inclusion"
    assert columns("out/node_stability.csv") == "node,measure,estimate,lower,upper"
    assert pd.read_csv("out/case_dropping.csv").shape == (6, 2)
    assert pd.read_csv("out/community_stability.csv")["community"].nunique() == 2
    bridges = pd.read_csv("out/bridge_stability.csv").query("estimate > 0")
    assert set(bridges["node"] + bridges["group"]) == {"bx", "c'=y"}
    assert len(list(Path("out").glob("*.svg"))) == 7


@pytest.mark.parametrize(
    ("file", "flags", "edges"),
    [
        ("confounded.csv", ["--covariates", "age,site"], 1),
        ("sum_score_selected.csv", ["--min-sum", 5], 8),
    ],
)
def test_corrections_reach_every_resample(run, file, flags, edges):
    options = ["--method", "bayes", "--resamples", 10, "--subsets", 10, "--jobs", 1]
    assert f" {edges} of them in at least 90%" in run("stability", FAULTS / file, *flags, *options)


def test_the_same_people_twice_are_matched_by_their_id(run):
    options = ["--permutations", 19, "--group-resamples", 0, *QUICK]
    shuffled = PRE_POST.sample(frac=1, random_state=0)
    shuffled.to_csv("shuffled.csv", index=False)
    unasked = run("compare", "shuffled.csv", "--by", "time", *options)
    said = run("compare", FAULTS / "pre_post.csv", "--by", "time", "--paired", "id", *options)
    assert "warning" not in said and "the groups are paired on it" in unasked
    assert said[said.index("chow-liu, 19") :] in unasked
    for time, rows in shuffled.groupby("time"):
        stray = rows[:2].assign(id=[None, 7 if time == "pre" else 8])
        pd.concat([stray, rows]).drop(columns="time").to_csv(f"{time}.csv", index=False)
    from_files = run("compare", "post.csv", "pre.csv", "--paired", "id", *options)
    assert "not in every group are left out: 4" in from_files
    tests = [text[text.index("chow-liu, 19") :] for text in (said, from_files)]
    unnamed = [re.sub(r"source +target.*", "", text).split() for text in tests]
    assert unnamed[0] == unnamed[1][: len(unnamed[0])]
    assert re.search("target +time = 'post' +time = 'pre'", said)
    whole = run("compare", "post.csv", "pre.csv", *options)
    assert "within each id" in whole and "(302 rows)" in whole


def test_three_groups_get_tables_for_each_two_and_one_picture_of_all(run):
    parts = {"a": [0.6, 0.6], "b": [0.6, 0.6], "c": [0.6, -0.6]}
    tables = [chain(c, 300, seed).assign(arm=arm) for seed, (arm, c) in enumerate(parts.items())]
    pd.concat(tables).to_csv("t.csv", index=False)
    options = ["--permutations", 19, "--out", "out", "--formats", "svg", *QUICK]
    said = run("compare", "t.csv", "--by", "arm", *options)
    first_two = said[said.index("Edges that differ") :].splitlines()[2:4]
    assert all(line.split()[5:8] == ["'c'", "b", "c"] for line in first_two)
    assert columns("out/comparison.csv") == "test,statistic,p_value"
    assert len(pd.read_csv("out/pairwise_comparison.csv")) == 6
    assert "lower,upper" in columns("out/difference_intervals.csv")
    assert all(f"arm = '{arm}'" in Path("out/networks.svg").read_text("utf-8") for arm in parts)


def test_power_states_the_size_for_a_goal(run):
    IsingModel(np.diag([0.2, 0.3], 1) + np.diag([0.2, 0.3], -1)).save("model.json")
    command = ["power", "model.json", "--goal", "weights=0.95", "--repeats", 10, *QUICK]
    said = run(*command, "--sizes", "20,3000", "--out", "out", "--formats", "pdf")
    assert "3,000 rows reach weights >= 0.95 in at least 80% of studies" in said
    assert pd.read_csv("out/power.csv")["size"].tolist() == [20, 3000]
    assert Path("out/power.pdf").read_bytes().startswith(b"%PDF")
    assert "Even 20 rows" in run(*command, "--sizes", 20)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("compare t.csv --by time --paired s0", "several for"),
        ("compare t.csv --by time --paired row", "occur in every group"),
        ("compare t.csv --by id --drop time,row", "up to 12 groups"),
        ("stability t.csv --cluster id,time", "one label a row"),
        ("power t.csv", "t.csv"),
    ],
)
def test_bad_input_gets_a_message_and_leaves_no_folder(run, command, message):
    PRE_POST.assign(row=range(600)).to_csv("t.csv", index=False)
    assert message in run(*command.split(), "--out", "out", code=2)
    assert not Path("out").exists()


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_names_stay_text_in_every_figure():
    names, labels = ["$x^{2$", "<b>&", "_hidden"], ["_one", r"$\two$"]
    X = chain([0.5, 0.5], 200).set_axis(names, axis=1)
    result = analysis.bootstrap(X, LogOdds(), resamples=3, groups=labels + labels[:1])
    compared = analysis.compare(
        dict(zip(labels, (X[:90], X[90:]), strict=True)), learner=LogOdds(), permutations=2
    )
    for part in (result, result.communities(), compared):
        for stem, figure in mnlearn.plot_analysis(part).items():
            text = "".join(ElementTree.fromstring(svg_text(figure)).itertext())
            wanted = names + labels * (part is compared or stem == "bridge_stability")
            assert all(name in text for name in wanted), stem
