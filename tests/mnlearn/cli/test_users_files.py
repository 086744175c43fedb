"""No command loses a file that it did not write, or that was edited since."""

import shutil
from pathlib import Path

import pytest

from mnlearn.cli import main
from mnlearn.common.folder import Folder
from mnlearn.study import steps
from tests.mnlearn.oracles import random_model

pytestmark = pytest.mark.usefixtures("undrawn")

OUT = "--jobs 1 --formats svg --out out"
STUDY = f"study t.csv --method chow-liu --resamples 2 --subsets 0 {OUT}"
BENCHMARK = f"benchmark --methods chi2 --families model.json --sizes 20 --seeds 1 {OUT}"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(Path(__file__).parents[1] / "samples" / "messy" / "clean.csv", "t.csv")
    random_model(3, 0, density=1).save("model.json")
    Path("out").mkdir()

    def command(line, code=0):
        assert main(line.split()) == code
        return "".join(capsys.readouterr())

    return command


def contents():
    return {file: file.read_bytes() for file in Path("out").rglob("[!.]*")}


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (f"fit t.csv {OUT}", "pairs.csv"),
        (STUDY, "network.svg"),
        (STUDY, "mnlearn_files.csv"),
        (STUDY, ".resamples.jsonl"),
        (f"stability t.csv {OUT}", "case_dropping.csv"),
        (f"compare t.csv t.csv {OUT}", "networks.svg"),
        (f"power model.json {OUT}", "power.csv"),
        (BENCHMARK, "results.csv"),
        (BENCHMARK, "checkpoint.jsonl"),
        ("sample model.json --out out/rows.csv", "rows.csv"),
    ],
)
def test_a_users_file_that_is_in_the_way_is_refused(run, command, name):
    (mine := Path("out", name)).write_text("mine")
    assert name in run(command, code=2)
    assert list(Path("out").iterdir()) == [mine] and mine.read_text() == "mine"


def test_a_rerun_replaces_its_own_files_and_no_edited_one(run):
    for name in ("pairs.csv", "network.png", "comparison.csv"):  # not written by this study
        Path("out", name).write_text("mine")
    run(STUDY)
    first = contents()
    run(STUDY)
    assert contents() == first and list(first.values()).count(b"mine") == 3

    Path("out/methods.md").write_text("completed")
    edited = contents()
    said = run(STUDY, code=2)
    assert "methods.md" in said and "[1/" not in said
    assert contents() == edited


def test_a_second_study_in_a_held_folder_is_refused_and_the_first_finishes(run, monkeypatch):
    stability = steps.stability

    def with_a_second_study(*given):
        found = stability(*given)
        said = run(STUDY, code=2)
        assert "in use" in said and "Taking up" not in said
        assert Path("out/.resamples.jsonl").exists()
        return found

    monkeypatch.setattr(steps, "stability", with_a_second_study)
    run(STUDY)
    assert Path("out/report.html").exists() and not Path("out/.resamples.jsonl").exists()


def test_resamples_outlive_a_failure_to_write_the_folder_and_are_taken_up(run, monkeypatch):
    def full_disk(folder):
        raise OSError("no space left")

    with monkeypatch.context() as patch:
        patch.setattr(Folder, "_publish", full_disk)
        assert "Taking up" not in run(STUDY, code=2)
    assert "Taking up" in run(STUDY)
    assert not Path("out/.resamples.jsonl").exists()


def test_edited_positions_can_be_read_from_the_output_folder(run):
    run(fit := f"fit t.csv --method chow-liu {OUT}")
    positions = Path("out/positions.csv")
    positions.write_bytes(edited := positions.read_bytes() + b"\n")
    run(f"{fit} --positions out/positions.csv")
    assert positions.read_bytes() == edited
