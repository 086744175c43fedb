"""A benchmark's cells, whose recorded results hold only while what made them is unchanged.

Each cell is recorded with digests of the user's code and settings, `made_of`, and the `release`.
Another release's digests cannot be compared. Its rows stay in the file, and are used if this
release reproduces a sample of them.

The header has "format" ("mnlearn-cells"), "version" (2), "release" and "settings". Each further
line has a "cell" and its "result".
"""

import json
import math
import os
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import mnlearn
from mnlearn.common.experiment_cells import Cell, Record, key
from mnlearn.common.fingerprint import Describe, Fingerprint
from mnlearn.common.journal import open_journal
from mnlearn.common.wording import counted

Row = dict[str, Any]
Series = list[tuple[Cell, Row]]  # cells that differ in their seeds alone, with their old results

INCIDENTAL = ("seconds", "warnings")  # may differ between runs that did the same
ROUNDING = 1e-6  # the relative change in a score that another solver's tolerance can explain


def run_trials(
    function: Callable[[Any], Row],
    cells: Sequence[Cell],
    *,
    parts: Callable[[Cell], Sequence[Any]],
    by_name: Callable[[Cell], bool],
    settings: Mapping[str, Any],
    checkpoint: str | os.PathLike[str] | None,
    n_jobs: int | None,
    describe: Describe | None = None,
) -> list[Row]:
    """Return ``function(cell)`` for each cell, which has a "seed". No recorded one runs again.

    `parts` gives the objects that decide a cell's result. `by_name` says whether the cell's own
    fields name its method, as they must for a row of version 1, which says too little otherwise.
    Files that the parts name do not count: a growing log would keep the record from ever resuming.
    `settings` is as for `Record`, and `describe` as for `Fingerprint`.
    """
    if checkpoint is None:
        return Record(None, settings).complete(function, cells, n_jobs)
    things = {id(part): part for cell in cells for part in parts(cell)}
    prints = {at: Fingerprint(part, checkpoint, describe) for at, part in things.items()}
    stamped = [
        {**cell, "made_of": made_of, "release": mnlearn.__version__}
        for cell in cells
        for made_of in [[prints[id(part)].digest for part in parts(cell)]]
    ]
    try:
        with open_journal(checkpoint) as file:
            record = Record(file, settings)
            complete = partial(record.complete, function, n_jobs=n_jobs)
            if inherited := _other_releases(record, stamped, by_name):
                kept, changed = _inherit(record, inherited, complete)
                warnings.warn(
                    f"{checkpoint} has rows of another release, which stay in it: this one "
                    f"reproduces a sample of {counted(kept, 'row')} and uses them, and runs "
                    f"{changed:,} again",
                    stacklevel=3,
                )
            return complete(stamped)
    finally:
        for fingerprint in prints.values():
            fingerprint.excuse_changes()


def _other_releases(
    record: Record, cells: Sequence[Cell], by_name: Callable[[Cell], bool]
) -> list[Series]:
    """Return what other releases recorded for those series of `cells` that are unfinished."""
    wanted = {_labels(cell): cell for cell in cells}
    rows = [(json.loads(text), row) for text, row in record.results.items()]
    for old, _ in rows:  # what changed under this release is known to be no longer the same
        cell = wanted.get(_labels(old), old)
        if old.get("release") == mnlearn.__version__ and old["made_of"] != cell["made_of"]:
            del wanted[_labels(old)]
    found: dict[str, Series] = defaultdict(list)
    for old, row in rows:
        cell = wanted.get(_labels(old))
        if cell and old.get("release") != cell["release"] and ("release" in old or by_name(cell)):
            found[_without(old, "seed")].append((cell, row))
    return [s for s in found.values() if not all(_has(record, cell) for cell, _ in s)]


def _inherit(
    record: Record, inherited: list[Series], complete: Callable[[Sequence[Cell]], list[Row]]
) -> tuple[int, int]:
    """Run each series' first and last cell, and adopt the series if both come out as recorded.

    Return the numbers of cells that were adopted, and that were not.
    """
    complete([series[end][0] for series in inherited for end in (0, -1)])
    adopted = set()
    for series in inherited:
        fresh = [(record.results[key(cell)], row) for cell, row in series if _has(record, cell)]
        if all(_reproduces(new, old) for new, old in fresh):
            for cell, row in series:
                record.add(cell, record.results.get(key(cell), {}) | row)
                adopted.add(key(cell))
    offered = {key(cell) for series in inherited for cell, _ in series}
    return len(adopted), len(offered - adopted)


def _has(record: Record, cell: Cell) -> bool:
    return key(cell) in record.results


def _reproduces(new: Row, old: Row) -> bool:
    return all(_same(new.get(name), old[name]) for name in old if name not in INCIDENTAL)


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, float) and isinstance(b, float) and math.isclose(a, b, rel_tol=ROUNDING):
        return True
    return key(a) == key(b)  # as text, NaN equals NaN


def _labels(cell: Cell) -> str:
    """Return a cell without its digests. Releases before 0.3 had some within its "identity"."""
    identity = re.sub(r"sha256:\w+", "", cell.get("identity", "")).strip()
    return _without({**cell, "identity": identity}, "made_of", "release")


def _without(cell: Cell, *names: str) -> str:
    return key({name: value for name, value in cell.items() if name not in names})
