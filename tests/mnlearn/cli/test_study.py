"""`mnlearn study`: its files, its words, and its report in a browser."""

import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.image import imread

from mnlearn import ChowLiu, IsingModel
from mnlearn.cli import main
from mnlearn.report.methods import _as_text

DATA = Path(__file__).parents[1] / "samples"
CLEAN = DATA / "messy" / "clean.csv"
ODD_NAMES = [
    *["<img src=x onerror=alert(1)>", "</script><b>", "$x_$", "a & b", "{{ 7*7 }}", "=1+1"],
    *["[a](b) *c*", "`d` | _e_", "name", 'it\'s "so"'],
]
QUICK = ["--jobs", 1, "--formats", "svg", "--resamples", 4, "--subsets", 0]


@pytest.fixture(scope="module")
def markdown():
    return pytest.importorskip("markdown_it").MarkdownIt().enable(["table", "strikethrough"])


def command(*words, code=0):
    assert main([str(word) for word in words]) == code


def drawn_table(n, names=()):
    """Draw rows from cliques of four in a ring, with some negative edges."""
    rng = np.random.default_rng(n)
    upper = np.triu(nx.to_numpy_array(nx.ring_of_cliques(-(-n // 4), 4)))[:n, :n]
    upper *= rng.uniform(0.1, 0.5, upper.shape) * rng.choice([1, 1, 1, 1, -1], upper.shape)
    rows = np.asarray(IsingModel(upper + upper.T).sample(400, seed=0))
    return pd.DataFrame(rows, columns=[*names, *(f"item {k}" for k in range(len(names), n))])


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """The folder of a study of 17 variables with every part, and awkward names throughout."""
    folder = tmp_path_factory.mktemp("study")
    table = drawn_table(17, ODD_NAMES)
    groups = pd.DataFrame({"name": table.columns, "group": ["<i>x"] * 8 + ["@y"] * 9})
    groups.to_csv(folder / "groups.csv", index=False)
    table.assign(arm=["<u>a", "*b*"] * 200).to_csv(folder / "t_1_.csv", index=False)
    command(
        *("study", folder / "t_1_.csv", "--out", folder / "out", "--groups", folder / "groups.csv"),
        *("--by", "arm", "--resamples", 12, "--permutations", 19, "--group-resamples", 3),
        *("--seed", 7, "--jobs", 1, "--formats", "svg"),
    )
    return folder / "out"


@pytest.mark.usefixtures("undrawn")
def test_a_study_writes_what_its_three_commands_would(tmp_path):
    pd.read_csv(CLEAN).assign(arm=[1, 2] * 200).to_csv(file := tmp_path / "t.csv", index=False)
    common = [file, "--method", "chow-liu", "--jobs", 1, "--formats", "svg"]
    resampling, comparing = ["--resamples", 6], ["--by", "arm", "--permutations", 3]
    command("study", *common, *resampling, *comparing, "--out", tmp_path / "study")
    written = []
    for name, options in {
        "fit": ["--drop", "arm"],
        "stability": ["--drop", "arm", *resampling],
        "compare": comparing,
    }.items():
        command(name, *common, *options, "--out", tmp_path / name)
        written += [f for f in (tmp_path / name).iterdir() if "mnlearn" not in f.name]
    assert len({file.name for file in written}) == len(written)
    for file in written:
        own = (tmp_path / "study" / file.name).read_bytes()
        assert file.suffix in (".svg", ".html") or own == file.read_bytes(), file.name


def test_the_weights_are_the_models_in_the_binary_scale(whole):
    model = IsingModel.load(whole / "model.json")
    matrix = pd.read_csv(whole / "weight_matrix.csv", index_col=0)
    assert np.allclose(matrix, model.to_binary()[0])
    assert list(matrix.index) == list(matrix.columns)
    for source, target, coupling, weight in pd.read_csv(whole / "weights.csv").to_numpy():
        assert weight == pytest.approx(4 * coupling) == matrix.loc[source, target]


def test_the_methods_give_this_runs_numbers_and_cite_what_they_list(whole):
    text = (whole / "methods.md").read_text("utf-8")
    edges, tests = (pd.read_csv(whole / name) for name in ("edges.csv", "comparison.csv"))
    for words in (
        "400 rows of 17 binary variables",
        f"{len(edges)} edges among 136 pairs",
        f"{(pd.read_csv(whole / 'pairs.csv')['evidence'] == 'present').sum()} pairs as present",
        f"{pd.read_csv(whole / 'case_dropping.csv')['coefficient'][1]:.2f} for strength",
        f"{tests['statistic'][0]:.2f} (p = {tests['p_value'][0]:.3f})",
        *("12 nonparametric bootstrap", "10 subsets", "19 permutations", "seed 7"),
        f"numpy {np.__version__}",
    ):
        assert words in text
    prose, _, references = text.partition("## References")
    listed = re.findall(r"^([^,\n]+),.*?\((\d{4})\)", references, re.MULTILINE)
    cited = re.findall(r"[(;] ?([A-Za-z ]+?)(?: et al\.| & \w+)?, (\d{4})\)", prose)
    assert set(cited) == set(listed) >= {("Burger", "2023"), ("van Borkulo", "2023")}


def test_names_stay_text_in_every_file(whole, markdown):
    page = markdown.render((whole / "methods.md").read_text("utf-8"))
    assert set(re.findall(r"<(\w+)", page)) <= {
        "h1",
        "h2",
        "p",
        "strong",
        "pre",
        "code",
        "ul",
        "li",
    }
    assert "&lt;u&gt;a" in page
    for file in whole.glob("*.svg"):
        tags = {part.tag.partition("}")[2] for part in ElementTree.parse(file).iter()}
        assert not tags & {"img", "script", "b", "i", "u"}
    for file in whole.glob("*.csv"):
        assert not re.search(r'(^|,)"?[=@]', file.read_text("utf-8"), re.MULTILINE), file.name


@given(words=st.text("a1 \\`*_[]()<>&#;|~!.-+:/=", min_size=1).map(str.strip).filter(bool))
def test_markdown_shows_any_words_as_they_are(markdown, words):
    _, line, _ = markdown.parse(_as_text(words))
    assert [(part.type, part.content) for part in line.children] == [("text", words)]


def test_an_interrupted_study_resumes_to_the_same_files(tmp_path, monkeypatch, capsys):
    study = ["study", CLEAN, "--method", "chow-liu", *QUICK, "--resamples", 12, "--out"]
    learn, fits, stop = ChowLiu._learn, [], None

    def counting(self, *arguments):
        fits.append(self)
        if len(fits) == stop:
            raise KeyboardInterrupt
        return learn(self, *arguments)

    monkeypatch.setattr(ChowLiu, "_learn", counting)
    command(*study, tmp_path / "whole")
    needed = len(fits)
    stop = 2 * needed - 2
    command(*study, tmp_path / "resumed", code=130)
    assert not (tmp_path / "resumed" / "report.html").exists()
    command(*study, tmp_path / "resumed")
    assert len(fits) - stop == needed - 9  # of 12 resamples, the tenth was interrupted
    assert "interrupted run" in capsys.readouterr().err
    assert contents(tmp_path / "resumed") == contents(tmp_path / "whole")


@pytest.mark.usefixtures("undrawn")
def test_a_later_fit_leaves_none_of_the_studys_model_behind(whole, tmp_path, capsys):
    folder = shutil.copytree(whole, tmp_path / "out")
    command("fit", CLEAN, "--method", "chi2", "--formats", "svg", "--out", folder)
    assert set(contents(folder / "earlier-1")) == {"pairs.csv"}
    assert (folder / "edge_stability.csv").exists()
    assert "table or method may differ" in capsys.readouterr().err


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_cluster_gives_the_same_study(scheduler, tmp_path):
    study = ["study", CLEAN, "--formats", "svg", "--resamples", 4]
    command(*study, "--jobs", 1, "--out", tmp_path / "here")
    command(*study, "--scheduler", scheduler, "--out", tmp_path / "there")
    assert contents(tmp_path / "there") == contents(tmp_path / "here")


@pytest.mark.usefixtures("undrawn")
def test_the_same_people_twice_are_resampled_and_permuted_as_people(tmp_path):
    options = ["--by", "time", "--paired", "id", "--permutations", 2, "--method", "elasso"]
    options += ["--where", "time=pre,post", "--most-levels", 2, "--valid", 99]
    command("study", DATA / "faults" / "pre_post.csv", *options, *QUICK, "--out", tmp_path)
    text = (tmp_path / "methods.md").read_text("utf-8")
    for words in ("share a value of id", "within each id", "cannot reach 0.05", "γ = 0.25"):
        assert words in text
    for words in ("rows with time = pre or post", "more than 2 values", "kept 99 as answers"):
        assert words in text
    assert "are no confidence interval" in text  # of closeness, with any method but the default


def test_an_empty_network_has_a_study_too(tmp_path):
    (file := tmp_path / "t.csv").write_text("a,b,g\n" + "0,0,x\n0,1,x\n1,0,x\n1,1,x\n" * 20)
    with file.open("a") as more:
        more.write("0,0,y\n0,1,y\n1,0,y\n1,1,y\n0,0,z\n0,1,z\n1,0,z\n1,1,z\n" * 20)
    command("study", file, *QUICK, "--by", "g", "--permutations", 2, "--out", tmp_path)
    text = (tmp_path / "methods.md").read_text("utf-8")
    assert "no edge among its 1 pair" in text
    assert not re.search(r"\bnan\b|None", text)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--paired id", "add --by"),
        ("--by once", "two groups"),
        ("--by sleep --permutations 0", "permutations must be"),
        ("--level 95", "0.95"),
        ("--groups absent.csv", "absent.csv"),
    ],
)
def test_a_fault_shows_before_any_work(options, message, tmp_path, capsys):
    file = DATA / "messy" / "constant_rare.csv"
    command("study", file, *options.split(), "--out", tmp_path / "out", code=2)
    assert message in (said := capsys.readouterr().err)
    assert "[1/" not in said
    assert not (tmp_path / "out").exists()


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("no chromium on PATH")
    with playwright.sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=path)
        yield chromium
        chromium.close()


@pytest.fixture
def open_report(browser, tmp_path):
    """Open a folder's report alone and offline. Any request, dialog or error fails the test."""
    context = browser.new_context(offline=True)
    page, faults, alone = context.new_page(), [], tmp_path / "alone.html"
    for event in ("request", "dialog", "pageerror", "console"):
        page.on(event, lambda fault: faults.append(getattr(fault, "url", fault)))

    def show(folder):
        page.goto(shutil.copy(folder / "report.html", alone).as_uri())
        return page

    yield show
    context.close()
    assert [fault for fault in faults if not str(fault).startswith("data:")] == [alone.as_uri()]


def saved(page, selector):
    with page.expect_download() as download:
        page.click(selector)
    return download.value.path()


def drawn_edges(page):
    return page.evaluate(
        """[...document.querySelectorAll('.edge')]
            .filter(edge => getComputedStyle(edge).display != 'none').length"""
    )


@pytest.mark.parametrize("n", [17, 57, 100])
def test_the_report_shows_every_node_and_edge_legibly(open_report, whole, tmp_path, n):
    folder = whole if n == 17 else tmp_path
    if n > 17:
        drawn_table(n).to_csv(tmp_path / "t.csv", index=False)
        command("study", tmp_path / "t.csv", "--method", "chow-liu", *QUICK, "--out", folder)
    page, edges = open_report(folder), len(pd.read_csv(folder / "edges.csv"))
    assert drawn_edges(page) == page.locator("#edges tbody tr").count() == edges
    assert page.locator("#heat-map rect:not(.frame)").count() == 2 * edges
    boxes = page.evaluate(
        """[...document.querySelectorAll('.node')].map(node => ['text', '.disc'].map(part => {
            const box = node.querySelector(part).getBoundingClientRect();
            return [box.width, box.height];
        }))"""
    )
    texts, frames = np.array(boxes).transpose(1, 0, 2)
    assert len(texts) == n
    assert (texts < frames).all()
    assert texts[:, 1].min() >= 8
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(part => part.id)")
    assert len(ids) == len(set(ids))
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 720})
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.click("#network >> text=Zoom")
    assert page.locator("#network svg").bounding_box()["width"] > 600
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_names_stay_text_in_the_report(open_report, whole):
    page = open_report(whole)
    assert page.locator("#variables td:nth-child(2)").all_inner_texts()[:10] == ODD_NAMES
    assert page.locator("img, u").count() == 0
    assert "<u>a" in page.inner_text("#findings")


def test_the_sliders_hide_weak_and_uncertain_edges_in_what_is_saved_too(open_report, whole):
    page = open_report(whole)
    edges = pd.read_csv(saved(page, "#edges >> text=Save CSV"))
    assert edges["coupling"].equals(pd.read_csv(whole / "edges.csv")["coupling"])
    for name, least in {"inclusion": 0.9, "resampled": 1, "coupling": 0.3}.items():
        page.fill(f"input[name={name}]", str(least))
        before, edges = len(edges), edges[edges[name].abs() >= least]
        assert drawn_edges(page) == page.locator("#edges tbody tr:visible").count() == len(edges)
        assert 0 < len(edges) < before
    picture = ElementTree.parse(saved(page, "#network >> text=Save SVG"))
    assert sum("data-ends" in part.attrib for part in picture.iter()) == len(edges)


@pytest.mark.parametrize("stem", ["network", "heat_map", "model_check"])
def test_a_figure_is_saved_as_a_large_picture(open_report, whole, stem):
    file = saved(open_report(whole), f"[data-stem={stem}] >> text=Save PNG")
    pixels = imread(file, format="png")
    assert pixels.shape[1] > 1500
    assert (pixels[..., 2] - pixels[..., 0]).max() > 0.3  # something is blue


def test_choosing_searching_and_sorting_work_in_the_report_of_a_fit(open_report, tmp_path):
    command("fit", CLEAN, "--method", "chow-liu", "--formats", "svg", "--out", tmp_path)
    page = open_report(tmp_path)
    assert "numpy" in page.inner_text("#method")
    shown = page.locator("#edges tbody tr:visible")
    page.click("[data-node='1']")
    assert shown.count() == 2
    assert page.locator(".edge.faded").count() == 2
    page.press("[data-node='1']", "Enter")
    page.click("#edges th >> text=Coupling")
    cells = page.locator("#edges td:nth-child(3)").all_inner_texts()
    couplings = [float(cell.replace("−", "-")) for cell in cells]
    assert couplings == sorted(couplings)
    page.fill("#edges input", "SLEEP")
    assert shown.count() == 1
