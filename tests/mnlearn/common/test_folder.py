"""The folder writer loses nothing that it did not write."""

import errno
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from eda.cli import main as eda_main
from mnlearn.common.folder import LEDGER, output_file, output_folder

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX locks and permissions")


def write(target, **files):
    with output_folder(target, files) as folder:
        for name, text in files.items():
            (folder.scratch / name).write_text(text)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != LEDGER)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_its_own_files_are_replaced_and_others_stay(tmp_path):
    write(tmp_path, a="1", b="1")
    (tmp_path / "notes").write_text("mine")
    write(tmp_path, a="2")
    assert contents(tmp_path) == {"a": "2", "b": "1", "notes": "mine"}


def test_all_foreign_and_edited_files_are_refused_before_the_work(tmp_path):
    write(tmp_path, a="1", b="1")
    (tmp_path / "b").write_text("edited")
    (tmp_path / "c.svg").write_text("mine")
    (tmp_path / "d").mkdir()
    before = contents(tmp_path)
    causes = r"replace b \(edited.*, c.svg \(not written.*, d \(it is a folder"
    with pytest.raises(ValueError, match=causes), output_folder(tmp_path, ["a", "b", "c.*", "d"]):
        pytest.fail("the work began")
    assert contents(tmp_path) == before


def test_an_input_is_not_replaced_though_it_was_written_here(tmp_path):
    write(tmp_path, a="1")
    with (
        pytest.raises(ValueError, match="the input"),
        output_file(tmp_path / "a", [tmp_path / "a"]),
    ):
        pytest.fail("the work began")


def test_what_is_edited_during_the_work_is_kept(tmp_path):
    write(tmp_path, a="1")
    with pytest.warns(UserWarning, match="earlier-1"), output_folder(tmp_path, ["a"]) as folder:
        (tmp_path / "a").write_text("edited")
        (folder.scratch / "a").write_text("2")
    assert contents(tmp_path) == {"a": "2", "earlier-1/a": "edited"}


def test_only_own_files_retire(tmp_path):
    write(tmp_path, a="1", b="1")
    (tmp_path / "b").write_text("edited")
    with pytest.warns(UserWarning, match="left a,"), output_folder(tmp_path, []) as folder:
        folder.retire("abc")
    assert contents(tmp_path) == {"earlier-1/a": "1", "b": "edited"}


@pytest.mark.filterwarnings("ignore:an earlier run left")
def test_the_files_of_a_release_without_a_ledger_are_set_aside(tmp_path):
    old = {"result.json": '{"format": "eda-result"}', "a": "old", "b": "old"}
    for name, text in old.items():
        (tmp_path / name).write_text(text)
    write(tmp_path, a="1")
    write(tmp_path, a="2", b="2")
    kept = {"earlier-1/a": "old", "earlier-2/b": "old"}
    assert contents(tmp_path) == old | kept | {"a": "2", "b": "2"}


def test_a_ledger_of_version_1_is_read_even_after_a_torn_line(tmp_path):
    one = "6b86b273ff34fce19d6b804eff5a3f5747ada4eaa22f1d49c01e52ddb7875b4b"
    (tmp_path / LEDGER).write_text(f'\n{{"version": 1, "files": {{"a": "{one}"}}}}\n{{"vers')
    (tmp_path / "a").write_text("1")
    write(tmp_path, a="2")
    write(tmp_path, a="3")
    assert contents(tmp_path) == {"a": "3"}


def test_a_failure_leaves_nothing(tmp_path):
    with pytest.raises(KeyError), output_folder(tmp_path / "new" / "out", ["a"]) as folder:
        (folder.scratch / "a").write_text("1")
        raise KeyError
    assert not list(tmp_path.iterdir())


def test_single_files_share_a_folder_and_are_taken_literally(tmp_path):
    (tmp_path / "a1").write_text("mine")
    for text in "12":
        with output_file(tmp_path / "a[1]") as first, output_file(tmp_path / "b") as second:
            first.write_text(text)
            second.write_text(text)
    assert contents(tmp_path) == {"a1": "mine", "a[1]": "2", "b": "2"}


HOLDER = """
import fcntl, os, sys
def flock(file, how, real=fcntl.flock):
    if {error} and os.fstat(file).st_ino in [e.inode() for e in os.scandir({out!r})]:
        raise OSError({error}, "no locks here")
    real(file, how)
fcntl.flock = flock
from mnlearn.common.folder import output_folder
with output_folder({out!r}, []):
    print("held", flush=True)
    sys.stdin.read()
"""


@posix
@pytest.mark.parametrize("error", [0, errno.ENOSYS, errno.ENOLCK])
def test_the_folder_is_held_until_a_kill_with_or_without_file_locks(error, tmp_path):
    command = [sys.executable, "-c", HOLDER.format(error=error, out=str(tmp_path / "out"))]
    options = {"text": True, "env": os.environ | {"TMPDIR": str(tmp_path)}}
    with subprocess.Popen(command, stdin=-1, stdout=-1, **options) as first:
        assert first.stdout.readline() == "held\n"
        second = subprocess.run(command, input="", capture_output=True, **options)
        first.kill()
    assert "in use by another command" in second.stderr
    assert subprocess.run(command, input="", capture_output=True, **options).stdout == "held\n"
    assert not list(tmp_path.rglob("*.lock"))


@posix
def test_new_files_take_the_usual_permissions_and_replaced_ones_keep_theirs(tmp_path):
    write(tmp_path, private="1")
    (tmp_path / "private").chmod(0o600)
    (tmp_path / "usual").touch()
    write(tmp_path, private="2", new="2")
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()}
    assert (modes["private"], modes["new"]) == (0o600, modes["usual"])


def test_a_file_open_in_excel_mixes_no_results_and_loses_none(tmp_path, monkeypatch):
    def replace(source, target, real=Path.replace):
        if tmp_path / "c" in (source, target):
            raise PermissionError(errno.EACCES, "Access is denied")
        return real(source, target)

    write(tmp_path, a="old", c="old")
    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(PermissionError, match=r"c: it may be open.*unsaved-1"):
        write(tmp_path, a="new", b="new", c="new")
    unsaved = {f"unsaved-1/{name}": "new" for name in "abc"}
    assert contents(tmp_path) == {"a": "old", "c": "old"} | unsaved


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("run onemax:8", "evaluations.csv"),
        ("benchmark --algorithms umda --problems onemax:8", "runs.csv"),
        ("reproduce --quick", "figure3.png"),
    ],
)
def test_no_command_of_eda_replaces_a_users_file(command, file, tmp_path, capsys):
    (tmp_path / file).write_text("mine")
    assert eda_main([*command.split(), "--out", str(tmp_path)]) == 2
    assert file in capsys.readouterr().err
    assert contents(tmp_path) == {file: "mine"}
