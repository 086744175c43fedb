import os

import pytest

from mnlearn.common.journal import Format, open_journal

PLAIN, SEALED = Format("log", 2, "a log"), Format("log", 2, "a log", sealed=True)
both = pytest.mark.parametrize("kind", [PLAIN, SEALED])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "log.jsonl"


def count_to(end, path, kind):
    """Carry on a journal of the numbers below `end`, and return those that it had."""
    entries = []
    with open_journal(path) as file:
        file.read(kind, entries.append)
        file.begin(kind.header({}))
        had = [entry["k"] for entry in entries[1:]]
        file.append(b"".join(kind.line(f'{{"k":{k}}}') for k in range(len(had), end)))
    return had


@both
@pytest.mark.filterwarnings("ignore:.*is torn")
def test_a_journal_cut_at_any_byte_keeps_its_whole_lines(kind, path):
    count_to(2, path, kind)
    content = path.read_bytes()
    for length in range(len(content) + 1):
        path.write_bytes(content[:length])
        assert count_to(2, path, kind) == list(range(content[:length].count(b"\n") - 1))
        assert path.read_bytes() == content


@both
@pytest.mark.parametrize(
    "content",
    [
        b"a,b\n1,2\n",
        b"notes without a line end",
        b"\n",
        b"{}",
        b'{"format": "logbook", "version": 1}\n',
        b'{"format":"logbook","version":1}',
        b"\x80\x04\x95pickle",
    ],
)
def test_another_file_is_refused_and_left_as_it_is(kind, content, path):
    path.write_bytes(content)
    with pytest.raises(ValueError, match="is not a log"):
        count_to(2, path, kind)
    assert path.read_bytes() == content
    assert list(path.parent.iterdir()) == [path]


@both
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [(b"2", b"3", "version 3; upgrade"), (b"version", b"?", "line 1"), (b'k":0', b"?", "line 2")],
)
def test_a_later_or_damaged_journal_is_left_as_it_is(kind, old, new, message, path):
    count_to(2, path, kind)
    path.write_bytes(content := path.read_bytes().replace(old, new, 1))
    with pytest.raises(ValueError, match=message):
        count_to(3, path, kind)
    assert path.read_bytes() == content


def test_a_journal_in_use_is_refused(path):
    with open_journal(path), pytest.raises(ValueError, match="in use"):
        count_to(1, path, PLAIN)


@pytest.mark.skipif(os.name != "posix", reason="needs permission bits")
def test_a_new_journal_has_the_usual_permissions(path):
    (usual := path.with_name("usual")).touch()
    count_to(1, path, PLAIN)
    assert path.stat().st_mode == usual.stat().st_mode
