"""Run the independent cells of an experiment in parallel, and resume where an earlier run ended.

The record is JSON Lines: a header with the format, its version, the release that began it and
the experiment's settings, then one line for each finished cell. Of two lines for one cell, the
later counts.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import mnlearn
from mnlearn.common.activity import doing
from mnlearn.common.journal import Entry, Format, JournalFile
from mnlearn.common.parallel import progress, run_all

FORMAT = Format("mnlearn-cells", 2, "a record of benchmark results")

Cell = Mapping[str, Any]


class Record:
    """The finished cells of an experiment: `results` has each by its `key`.

    Cells, results and `settings` are JSON values (numpy's scalars and arrays pass), and results
    come back as JSON reads them. With a `file`, each is recorded as it arrives. `settings` holds
    whatever else decides the results: a file made under other settings is refused.
    """

    def __init__(self, file: JournalFile | None, settings: Mapping[str, Any]) -> None:
        self._file = file
        self._recorded_settings: Entry | None = None
        self.results: dict[str, Any] = {}
        if file is not None:
            file.read(FORMAT, self._take)
            ours = json.loads(key(settings))
            if self._recorded_settings is not None:
                _require_same(file.path, self._recorded_settings, ours)
            header = {"format": FORMAT.name, "release": mnlearn.__version__, "settings": ours}
            file.begin(FORMAT.line(key(header | {"version": FORMAT.version})))

    def complete(
        self, function: Callable[[Any], Any], cells: Sequence[Cell], n_jobs: int | None
    ) -> list[Any]:
        """Return the results of `cells`, and compute and record those that are missing."""
        by_key = {key(cell): cell for cell in cells}
        waiting = [cell for text, cell in by_key.items() if text not in self.results]
        doing(f"Running {len(waiting):,} trials")
        with closing(run_all(partial(_run, function), waiting, n_jobs, _describe)) as lines:
            for _, line in progress(lines, total=len(waiting), label="benchmark"):
                self._append(line)
        return [self.results[key(cell)] for cell in cells]

    def add(self, cell: Cell, result: Any) -> None:
        self._append(_line(cell, result))

    def _append(self, line: str) -> None:
        if self._file is not None:
            self._file.append(FORMAT.line(line))
        self._take(json.loads(line))

    def _take(self, entry: Entry) -> None:
        if "format" in entry:
            self._recorded_settings = dict(entry["settings"])
        else:
            self.results[key(entry["cell"])] = entry["result"]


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


def _require_same(path: Path, theirs: Entry, settings: Entry) -> None:
    theirs.pop("mnlearn", None)  # where version 1 kept the release
    for name in sorted({*settings, *theirs}):
        if key(theirs.get(name)) != key(settings.get(name)):
            raise ValueError(
                f"{path} records another experiment ({name} was {theirs.get(name)!r} and is now "
                f"{settings.get(name)!r}); remove it or write elsewhere"
            )
