"""The README, the docs and the examples work as written."""

import re
import runpy
import shutil
from importlib import import_module
from pathlib import Path

import pytest

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "datasets" / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
PACKAGES = [
    "mnlearn",
    "mnlearn.analysis",
    "mnlearn.benchmark",
    "eda",
    "eda.problems",
    "eda.experiments",
]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)


def links(page):
    """Yield the file and the anchor, which may be empty, of each link within the project."""
    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', prose(page)):
        target, _, anchor = link.partition("#")
        yield (page.parent / target if target else page).resolve(), anchor


def anchors(page):
    """Return the anchors that GitHub gives to the headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def file_name(path):
    return path.relative_to(ROOT).as_posix()


@pytest.fixture
def workplace(tmp_path, monkeypatch, datasets):
    shutil.copytree(datasets, tmp_path / "datasets")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=file_name)
def test_python_snippets_run(page, workplace):
    script = workplace / "snippets.py"
    script.write_text("\n".join(blocks(page, "python")), "utf-8")
    names = runpy.run_path(str(script), run_name="__main__")
    assert any(not name.startswith("__") for name in names)


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=file_name)
def test_examples_run_and_report(example, workplace, monkeypatch, capsys):
    smaller = {"feature_selection": ["60", "2"]}.get(example.stem, [])
    monkeypatch.setattr("sys.argv", [str(example), *smaller])
    runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=file_name)
def test_links_lead_to_files_and_headings(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target), target


def test_every_page_is_in_an_index():
    indexes = [page for page in PAGES if page.name == "README.md"]
    listed = {target for index in indexes for target, _ in links(index) if target != index}
    assert set(PAGES[1:]) <= listed


def test_the_api_page_lists_exactly_the_public_names():
    sections = re.findall(r"^## (\S+)\n(.*?)(?=^## |\Z)", prose(ROOT / "docs/api.md"), re.M | re.S)
    listed = {
        name: sorted(re.findall(r"\w+", " ".join(re.findall(r"^- (`.+?`): \S", text, re.M))))
        for name, text in sections
    }
    assert listed == {name: sorted(import_module(name).__all__) for name in PACKAGES}
