"""Run the independent cells of a benchmark in parallel, and resume where an earlier run ended.

The record is JSON Lines. The header has "format" ("mnlearn-cells"), "version" (2), "release" and
"settings". Each further line has a "cell" and its "result"; of two for one cell, the later counts.

A result holds only while what made it is unchanged, so a cell is recorded with digests of the
user's code and settings, `made_of`, and the `release`. Another release's digests cannot be
compared. Its rows stay in the file, and are used if this release reproduces a sample of them.
"""

import json
import math
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import Any

import mnlearn
from mnlearn.common.activity import doing
from mnlearn.common.fingerprint import Describe, Fingerprint
from mnlearn.common.journal import Entry, Format, JournalFile, open_journal
from mnlearn.common.parallel import progress, run_all
from mnlearn.common.types import File
from mnlearn.common.wording import counted

Cell = dict[str, Any]  # of JSON values; numpy's scalars and arrays pass
Row = dict[str, Any]  # a cell's result, of the same

FORMAT = Format("mnlearn-cells", 2, "a record of benchmark results")
INCIDENTAL = ("seconds", "warnings")  # may differ between runs that did the same
ROUNDING = 1e-6  # the relative change in a score that another solver's tolerance can explain


def run_trials(
    function: Callable[[Cell], Row],
    cells: Sequence[Cell],
    *,
    parts: Callable[[Cell], Sequence[Any]],
    by_name: Callable[[Cell], bool],
    settings: Mapping[str, Any],
    checkpoint: File | None,
    n_jobs: int | None,
    describe: Describe | None = None,
) -> list[Row]:
    """Return ``function(cell)`` for each cell, which has a "seed". No recorded one runs again.

    `parts` gives the objects that decide a cell's result. `by_name` says whether the cell's own
    fields name its method, as they must for a row of version 1, which says too little otherwise.
    Files that the parts name do not count: a growing log would keep the record from ever resuming.
    `settings` is as for `Record.resume`, and `describe` as for `Fingerprint`.
    """
    record = Record(function, n_jobs)
    if checkpoint is None:
        return record.complete(cells)
    things = {id(part): part for cell in cells for part in parts(cell)}
    prints = {at: Fingerprint(part, checkpoint, describe) for at, part in things.items()}
    stamp = {"release": mnlearn.__version__}
    stamped = [c | stamp | {"made_of": [prints[id(p)].digest for p in parts(c)]} for c in cells]
    try:
        with open_journal(checkpoint) as file:
            record.resume(file, settings)
            kept, changed = record.inherit(stamped, by_name)
            if kept or changed:
                warnings.warn(
                    f"{checkpoint} has rows of another release, which stay in it: this one "
                    f"reproduces a sample of {counted(kept, 'row')} and uses them, and runs "
                    f"{changed:,} again",
                    stacklevel=3,
                )
            return record.complete(stamped)
    finally:
        for fingerprint in prints.values():
            fingerprint.excuse_changes()


class Record:
    """The results of `function` on cells, as JSON reads them."""

    def __init__(self, function: Callable[[Cell], Any], n_jobs: int | None) -> None:
        self._function, self._n_jobs = function, n_jobs
        self._file: JournalFile | None = None
        self._results: dict[str, Any] = {}

    def resume(self, file: JournalFile, settings: Mapping[str, Any]) -> None:
        """Take a file's results, and add new ones to it. One of other `settings` is refused."""
        self._file, self._settings = file, dict(settings)
        file.read(FORMAT, self._take)
        for name in sorted({*settings, *self._settings} - {"mnlearn"}):  # version 1's release
            if _key(then := self._settings.get(name)) != _key(now := settings.get(name)):
                raise ValueError(
                    f"{file.path} records another experiment ({name} was {then!r} and is now "
                    f"{now!r}); remove it or write elsewhere"
                )
        header = {"format": FORMAT.name, "release": mnlearn.__version__, "settings": settings}
        file.begin(FORMAT.line(_key(header | {"version": FORMAT.version})))

    def complete(self, cells: Sequence[Cell]) -> list[Any]:
        """Return the results of `cells`, and compute and record those that are missing."""
        by_key = {_key(cell): cell for cell in cells}
        waiting = [cell for text, cell in by_key.items() if text not in self._results]
        doing(f"Running {counted(len(waiting), 'trial')}")
        with closing(run_all(self._function, waiting, self._n_jobs, _describe)) as results:
            for k, result in progress(results, total=len(waiting), label="benchmark"):
                self._add(waiting[k], result)
        return [self._results[_key(cell)] for cell in cells]

    def inherit(self, cells: Sequence[Cell], by_name: Callable[[Cell], bool]) -> tuple[int, int]:
        """Adopt each series of another release whose first and last cell come out as recorded.

        A series is of cells that differ in their seeds alone. Return the numbers of cells that were
        adopted, and that were not.
        """
        wanted = {_labels(cell): cell for cell in cells}
        rows = [(json.loads(text), row) for text, row in self._results.items()]
        for old, _ in rows:  # what changed under this release is known to be no longer the same
            cell = wanted.get(_labels(old), old)
            if old.get("release") == mnlearn.__version__ and old["made_of"] != cell["made_of"]:
                del wanted[_labels(old)]
        found = defaultdict[str, dict[str, Row]](dict)
        for old, row in rows:
            cell = wanted.get(_labels(old), old)
            if old.get("release") != cell.get("release") and ("release" in old or by_name(cell)):
                found[_without(old, "seed")][_key(cell)] = row
        unfinished = [series for series in found.values() if series.keys() - self._results.keys()]
        self.complete([json.loads([*series][end]) for series in unfinished for end in (0, -1)])
        adopted: set[str] = set()
        for series in unfinished:
            fresh = series.keys() & self._results.keys()
            if all(_reproduces(self._results[text], series[text]) for text in fresh):
                adopted.update(series)
                for text, row in series.items():
                    self._add(json.loads(text), self._results.get(text, {}) | row)
        return len(adopted), len(set().union(*unfinished) - adopted)

    def _add(self, cell: Cell, result: Any) -> None:
        line = f'{{"cell": {_key(cell)}, "result": {json.dumps(result, default=_plain)}}}'
        if self._file is not None:
            self._file.append(FORMAT.line(line))
        self._take(json.loads(line))

    def _take(self, entry: Entry) -> None:
        if "format" in entry:
            self._settings = dict(entry["settings"])
        else:
            self._results[_key(entry["cell"])] = entry["result"]


def _reproduces(new: Row, old: Row) -> bool:
    def same(a: Any, b: Any) -> bool:
        near = type(a) is type(b) is float and math.isclose(a, b, rel_tol=ROUNDING)
        return near or _key(a) == _key(b)  # as text, NaN equals NaN

    return all(same(new.get(name), old[name]) for name in old if name not in INCIDENTAL)


def _labels(cell: Cell) -> str:
    """Return a cell without its digests. Releases before 0.3 had some within its "identity"."""
    identity = re.sub(r"sha256:\w+", "", cell.get("identity", "")).strip()
    return _without({**cell, "identity": identity}, "made_of", "release")


def _without(cell: Cell, *names: str) -> str:
    return _key({name: value for name, value in cell.items() if name not in names})


def _describe(cell: Cell) -> str:
    digests = "made_of", "identity", "release"
    return ", ".join(f"{name} {value}" for name, value in cell.items() if name not in digests)


def _key(value: Any) -> str:
    """Return JSON that is the same for equal values."""
    return json.dumps(value, sort_keys=True, default=_plain)


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise ValueError(f"cannot record {value!r}: it is not a number, text, list or dict")
    return value.tolist()
