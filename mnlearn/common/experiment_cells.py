"""Run the independent cells of an experiment in parallel, and resume where an earlier run ended.

The record is JSON Lines: a header with the format, its version, the release that began it and
the experiment's settings, then one line for each finished cell. Of two lines for one cell, the
later counts.
"""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import mnlearn
from mnlearn.common.journal import JournalFile, open_journal
from mnlearn.common.parallel import progress, run_all

FORMAT = "mnlearn-cells"
VERSION = 2
OPENING = f'{{"format": "{FORMAT}"'.encode()

Cell = Mapping[str, Any]


def run_cells(
    function: Callable[[Any], Any],
    cells: Sequence[Cell],
    *,
    settings: Mapping[str, Any],
    checkpoint: str | os.PathLike[str] | None = None,
    n_jobs: int | None = None,
    label: str = "benchmark",
) -> list[Any]:
    """Return ``[function(cell) for cell in cells]``, computed through joblib with a progress bar.

    Cells, results and `settings` are JSON values (numpy's scalars and arrays pass), and results
    come back as JSON reads them. With `checkpoint`, each result is recorded as it arrives and no
    recorded cell runs again, so that a later call may also add cells. `settings` holds whatever
    else decides the results: a record made under other settings is refused.
    """
    with nullcontext() if checkpoint is None else open_journal(checkpoint) as file:
        return Record(file, settings).complete(function, cells, n_jobs, label)


class Record:
    """The finished cells of an experiment: `results` has each by its `key`."""

    def __init__(self, file: JournalFile | None, settings: Mapping[str, Any]) -> None:
        self._file = file
        self.results = {} if file is None else _resume(file, settings)

    def complete(
        self, function: Callable[[Any], Any], cells: Sequence[Cell], n_jobs: int | None, label: str
    ) -> list[Any]:
        """Return the results of `cells`, and compute and record those that are missing."""
        by_key = {key(cell): cell for cell in cells}
        waiting = [cell for text, cell in by_key.items() if text not in self.results]
        with closing(run_all(partial(_run, function), waiting, n_jobs, _describe)) as lines:
            for _, line in progress(lines, total=len(waiting), label=label):
                self._append(line)
        return [self.results[key(cell)] for cell in cells]

    def add(self, cell: Cell, result: Any) -> None:
        self._append(_line(cell, result))

    def _append(self, line: str) -> None:
        if self._file is not None:
            self._file.append(f"{line}\n".encode())
        self.results.update([_parse(line)])


def key(value: Any) -> str:
    """Return JSON that is the same for equal values."""
    return json.dumps(value, sort_keys=True, default=_plain)


def _run(function: Callable[[Any], Any], cell: Cell) -> str:
    return _line(cell, function(cell))


def _line(cell: Cell, result: Any) -> str:
    return f'{{"cell": {key(cell)}, "result": {json.dumps(result, default=_plain)}}}'


def _describe(cell: Cell) -> str:
    digests = "made_of", "identity", "release"
    return ", ".join(f"{name} {value}" for name, value in cell.items() if name not in digests)


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise ValueError(f"cannot record {value!r}: it is not a number, text, list or dict")
    return value.tolist()


def _parse(line: str | bytes) -> tuple[str, Any]:
    entry = json.loads(line)
    return key(entry["cell"]), entry["result"]


def _resume(file: JournalFile, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the results that the record holds, and leave it ready for more."""
    path, content = file.path, file.path.read_bytes()
    fields = {"format": FORMAT, "version": VERSION, "release": mnlearn.__version__}
    header = key({**fields, "settings": settings}).encode()
    *lines, torn = content.split(b"\n")
    if lines or not OPENING.startswith(torn[: len(OPENING)]):
        _check_header(path, lines[0] if lines else b"", json.loads(header)["settings"])
    done: dict[str, Any] = {}
    for number, line in enumerate(lines[1:], start=2):
        try:
            done.update([_parse(line)])
        except (ValueError, KeyError, TypeError):
            raise ValueError(f"{path} is damaged at line {number}") from None
    file.drop_after(len(content) - len(torn))
    file.append(b"" if lines else header + b"\n")
    return done


def _check_header(path: Path, line: bytes, settings: dict[str, Any]) -> None:
    try:
        header = json.loads(line)
        kind, version, theirs = header["format"], header["version"], dict(header["settings"])
    except (ValueError, KeyError, TypeError):
        kind = None
    if kind != FORMAT:
        raise ValueError(f"{path} is not a record of benchmark results")
    if version not in range(1, VERSION + 1):
        raise ValueError(f"{path} has format version {version}; this release reads 1 to {VERSION}")
    if "mnlearn" not in settings:
        theirs.pop("mnlearn", None)  # where version 1 kept the release
    for name in sorted({*settings, *theirs}):
        if key(theirs.get(name)) != key(settings.get(name)):
            raise ValueError(
                f"{path} records another experiment ({name} was {theirs.get(name)!r} and is now "
                f"{settings.get(name)!r}); remove it or write elsewhere"
            )
