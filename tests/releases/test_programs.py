"""Programs that follow a release's docs still run.

data/RELEASE/snippets holds the Python of those pages that today's docs no longer show, and
data/RELEASE/commands.txt the command lines of all pages.
"""

import re
import runpy
import shutil
from collections import defaultdict
from pathlib import Path
from pkgutil import resolve_name

import pytest

DATA = Path(__file__).parent / "data"


def documented_flags():
    flags = defaultdict(set)
    for path in DATA.glob("*/commands.txt"):
        for line in path.read_text("utf-8").splitlines():
            flags[" ".join(line.split()[:2])].update(re.findall(r" (--[\w-]+)", line))
    return sorted(flags.items())


@pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")
@pytest.mark.parametrize(
    "page", sorted(DATA.glob("*/snippets/*.txt")), ids=lambda p: f"{p.parts[-3]}-{p.stem}"
)
def test_the_snippets_of_a_page_run(page, datasets, tmp_path, monkeypatch):
    shutil.copytree(datasets, tmp_path / "datasets")
    monkeypatch.chdir(tmp_path)
    names = runpy.run_path(shutil.copy(page, "snippets.py"), run_name="__main__")
    assert any(not name.startswith("__") for name in names)


@pytest.mark.parametrize(("command", "flags"), documented_flags())
def test_a_command_still_takes_the_flags_that_were_shown(command, flags, capsys):
    program, action = command.split()
    with pytest.raises(SystemExit, match="0"):
        resolve_name(f"{program}.cli:main")([action, "--help"])
    assert flags <= set(re.findall(r"--[\w-]+", capsys.readouterr().out))
