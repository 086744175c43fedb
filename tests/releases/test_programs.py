"""Programs that follow a release's docs still run.

data/RELEASE/snippets holds the Python of those pages that today's docs no longer show, and
data/RELEASE/commands.txt the command lines of all pages. The page on tables lacks 0.1.0's
assertion that the House votes give no notice.
"""

import re
import runpy
import shlex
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
            program, action, *words = shlex.split(line, comments=True)
            flags[f"{program} {action}"].update(w.split("=")[0] for w in words if w[:2] == "--")
    return sorted(flags.items())


@pytest.mark.usefixtures("undrawn")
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
