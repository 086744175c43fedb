"""A command that runs again in an output folder of 0.2.0 loses none of its files."""

import shutil
from pathlib import Path

import pytest

from eda.cli import main as eda_main
from mnlearn.cli import main as mnlearn_main

DATA = Path(__file__).parent / "data" / "0.2.0"


@pytest.mark.usefixtures("undrawn")
@pytest.mark.parametrize(
    ("sample", "main", "command"),
    [
        ("mnlearn/fit", mnlearn_main, ["fit", str(DATA / "mnlearn" / "votes.csv")]),
        ("eda/run", eda_main, ["run", "onemax:8", "--algorithm", "umda"]),
    ],
)
def test_the_old_files_are_kept(sample, main, command, tmp_path):
    out = Path(shutil.copytree(DATA / sample, tmp_path / "out"))
    before = {(file.name, file.read_bytes()) for file in out.iterdir()}
    assert main([*command, "--out", str(out)]) == 0
    assert before < {(file.name, file.read_bytes()) for file in out.rglob("*") if file.is_file()}
