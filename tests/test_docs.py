"""The README, the docs and the examples work as written."""

import re
import runpy
import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def file_name(path):
    return path.name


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
    monkeypatch.setattr("sys.argv", [str(example)])
    runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out


def test_links_lead_somewhere():
    links = [
        page.parent / target
        for page in PAGES
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    ]
    assert [link for link in links if not link.exists()] == []
    assert set(PAGES[1:]) <= set(links)
