"""`mnlearn study`: its files, its words, and its report in a browser."""

import re
import shutil
import subprocess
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
from mnlearn.report import tables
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
def tab():
    playwright = pytest.importorskip("playwright.sync_api")
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("no chromium on PATH")
    with playwright.sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=path)
        yield chromium.new_page(offline=True)
        chromium.close()


@pytest.fixture
def open_report(tab, tmp_path):
    """Open a folder's report alone and offline. Any request, dialog or error fails the test."""
    faults, alone = [], tmp_path / "alone.html"
    events = "request", "dialog", "pageerror", "console"

    def note(fault):
        faults.append(getattr(fault, "url", fault))

    def show(folder):
        tab.set_viewport_size({"width": 1280, "height": 720})
        tab.goto(shutil.copy(folder / "report.html", alone).as_uri())
        return tab

    for event in events:
        tab.on(event, note)
    yield show
    for event in events:
        tab.remove_listener(event, note)
    assert {fault for fault in faults if not str(fault).startswith("data:")} == {alone.as_uri()}


@pytest.fixture(scope="module")
def items(tmp_path_factory):
    """The folder of a fit of the variables V1 to V57."""
    folder = tmp_path_factory.mktemp("fit")
    drawn_table(57, [f"V{k + 1}" for k in range(57)]).to_csv(folder / "t.csv", index=False)
    command("fit", folder / "t.csv", "--formats", "svg", "--out", folder)
    return folder


def saved(page, selector):
    with page.expect_download() as download:
        page.click(selector)
    return download.value.path()


def cells(page, within):
    """Return the rows that a table shows, under its headings."""
    head, *rows = page.eval_on_selector_all(
        f"{within} tr:not([hidden], .in-print)",
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent.replace('−', '-')))",
    )
    return pd.DataFrame(rows, columns=head)


def printed(page, paper):
    """Return the text of each page that the browser prints, with its spaces squeezed."""
    if not shutil.which("pdftotext"):
        pytest.skip("no pdftotext on PATH")
    text = subprocess.check_output(["pdftotext", "-layout", "-", "-"], input=page.pdf(format=paper))
    return [re.sub(" +", " ", sheet) for sheet in text.decode().replace("−", "-").split("\f")]


def drawn_edges(page):
    return page.evaluate(
        """[...document.querySelectorAll('.edge')]
            .filter(edge => getComputedStyle(edge).display != 'none').length"""
    )


@pytest.mark.parametrize("n", [17, 57, 100])
def test_the_report_shows_every_node_and_edge_legibly(open_report, whole, items, tmp_path, n):
    folder = {17: whole, 57: items}.get(n, tmp_path)
    if n == 100:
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


def test_the_report_names_variables_and_groups_as_text(open_report, whole):
    page = open_report(whole)
    variables = cells(page, "#variables")
    assert variables["Variable"].tolist()[:10] == ODD_NAMES
    assert variables["Group"].tolist() == ["<i>x"] * 8 + ["@y"] * 9
    assert page.locator("img, u").count() == 0
    assert "<u>a" in page.inner_text("#findings")
    page.click("text=The tests of edges as a table")
    shown = cells(page, "#comparison details[open]")
    kept = pd.read_csv(saved(page, "#comparison details[open] >> text=Save CSV"))
    tests = pd.read_csv(whole / "edge_differences.csv")
    for table in (shown, kept):
        assert np.allclose(table["arm = '*b*'"].astype(float), tests["first"], atol=5e-4)
        assert np.allclose(table["arm = '<u>a'"].astype(float), tests["second"], atol=5e-4)


def test_no_number_is_rounded_onto_the_bound_of_a_verdict():
    table = pd.DataFrame(
        {"inclusion": [0.8996, 0.9, 0.503, 0.104], "p_value": [50 / 1001, 0.05, 1e-5, 0.3]}
    )
    assert [row for _, row in tables.shown("t", table).rows] == [
        ["0.8996", "0.04995"],
        ["0.90", "0.0500"],
        ["0.503", "0.00001"],
        ["0.104", "0.3000"],
    ]


def test_the_sliders_go_by_the_numbers_shown_and_what_is_saved_follows(open_report, whole):
    page = open_report(whole)
    edges = pd.read_csv(saved(page, "#edges >> text=Save CSV"))
    assert edges["coupling"].equals(pd.read_csv(whole / "edges.csv")["coupling"])
    shown = cells(page, "#edges")
    for name, heading, least in [
        ("inclusion", "Probability", 0.9),
        ("inclusion", "Probability", 1),
        ("coupling", "Coupling", 0.35),
    ]:
        page.fill(f"input[name={name}]", str(least))
        before, shown = len(shown), shown[shown[heading].astype(float).abs() >= least]
        assert drawn_edges(page) == len(cells(page, "#edges")) == len(shown)
        assert 0 < len(shown) < before
    page.click("#edges th >> text=Coupling")
    kept = pd.read_csv(saved(page, "#edges >> text=Save CSV"))
    (said,) = set(kept.pop("filter"))
    assert said.startswith(f"{len(shown)} of {len(edges)} rows: |coupling| ≥ 0.350, probability")
    assert kept["coupling"].round(3).is_monotonic_increasing
    assert sorted(kept.to_numpy().tolist()) == sorted(edges.loc[shown.index].to_numpy().tolist())
    page.click("#edges >> text=Show all")
    page.fill("input[name=resampled]", "1")
    assert drawn_edges(page) == (edges["resampled"] == 1).sum()


def test_a_figure_is_saved_as_it_is_shown(open_report, whole):
    page = open_report(whole)
    page.fill("input[name=inclusion]", "0.9")
    page.click("[data-node='1']")
    picture = ElementTree.parse(saved(page, "#network >> text=Save SVG")).getroot()
    lines = [part for part in picture.iter() if "data-ends" in part.attrib]
    assert len(lines) == drawn_edges(page)
    for line in lines:
        assert (float(line.get("opacity", 1)) == 1) == ("1" in line.get("data-ends").split())
    assert "edges of </script><b>; probability ≥ 0.90" in "".join(picture.itertext())
    heat = "".join(
        ElementTree.parse(saved(page, "#heat-map >> text=Save SVG")).getroot().itertext()
    )
    strongest = pd.read_csv(whole / "edges.csv")["coupling"].abs().max()
    assert heat.split()[-5:-1] == ["Coupling", f"−{strongest:.3f}", "0", f"+{strongest:.3f}"]
    for stem in ("network", "heat_map", "model_check"):
        pixels = imread(saved(page, f"[data-stem={stem}] >> text=Save PNG"), format="png")
        assert pixels.shape[1] > 1500
        assert (pixels[..., 2] - pixels[..., 0]).max() > 0.3  # something is blue


def test_a_print_has_whole_rows_under_headings_and_states_what_it_leaves_out(open_report, items):
    page = open_report(items)
    total = len(cells(page, "#edges"))
    page.fill("input[name=inclusion]", "0.6")
    page.click("#network >> text=Zoom")
    rows = [" ".join(row) for row in cells(page, "#edges").to_numpy()]
    sheets = printed(page, "Letter")
    assert len(set(re.findall(r"V\d+", sheets[0]))) == 57  # the zoomed network is whole
    listing = [sheet for sheet in sheets if any(row in sheet for row in rows)]
    assert len(listing) > 1
    assert all(row in "".join(listing) for row in rows)
    for sheet in listing:
        assert f"{len(rows)} of {total} rows: probability ≥ 0.60" in sheet
        assert "Probability Evidence" in sheet
    pairs = [" ".join(row) in "".join(sheets) for row in cells(page, "#evidence details").values]
    assert pairs[:151] == [True] * 150 + [False]
    assert "first 150 of 1,596 rows" in "".join(sheets)
    assert page.locator("details[open]").count() == 0


def test_every_table_and_figure_of_a_study_fits_the_paper(open_report, whole):
    page = open_report(whole)
    page.set_viewport_size({"width": 680, "height": 990})  # A4 within its margins
    page.emulate_media(media="print")
    parts = page.eval_on_selector_all(
        "table, .picture > svg",
        "parts => parts.map(part => [part.checkVisibility(), part.getBoundingClientRect().right])",
    )
    page.emulate_media(media="null")
    assert all(visible and right <= 680 for visible, right in parts)


def test_choosing_and_finding_work_in_the_report_of_a_fit(open_report, items):
    page, edges = open_report(items), pd.read_csv(items / "edges.csv")
    assert "numpy" in page.inner_text("#method")
    own = (edges[["source", "target"]] == "V1").any(axis=1).sum()
    for on, off in [(" ", "Escape"), ("Enter", " ")]:
        page.press("[data-node='0']", on)
        assert len(cells(page, "#edges")) == page.locator(".edge:not(.faded)").count() == own
        assert "edges of V1" in page.inner_text("#network figcaption")
        assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
        page.keyboard.press(off)
        assert len(cells(page, "#edges")) == len(edges)
    page.fill("#edges input", "V")
    assert len(cells(page, "#edges")) == len(edges)
    page.fill("#edges input", "v1 ")
    assert len(cells(page, "#edges")) == own
    page.goto("about:blank")
    page.go_back()
    page.wait_for_selector("#edges output:has-text('v1')")
    assert len(cells(page, "#edges")) == own
