"""What the commands that resample do alike: their options, their checkpoint and their files."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from mnlearn.common.figures import FORMATS, save_figure

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


def add_resampling_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `stability` and `compare` share."""
    add = parser.add_argument
    add("--level", type=float, default=0.95, help="the intervals' coverage (default: 0.95)")
    add(
        "--cluster",
        metavar="COLUMN",
        help="rows with the same value, such as a person or a school, are not independent",
    )
    add("--seed", type=int, default=0, help="(default: 0)")


@contextmanager
def checkpoint_in(out: str | None, name: str = "resamples") -> Iterator[Path | None]:
    """Yield the file in which a run keeps its resamples until it has succeeded, if it has `out`.

    Enter this before the output is staged, so that the file outlives a failure to write that.
    Commands that may share a folder give different names, so that none deletes another's work.
    """
    if out is None:
        yield None
        return
    path = Path(out, f".{name}.jsonl")
    if path.is_file():
        print(f"Taking up the resamples in {path} that match this run.", file=sys.stderr)
    yield path
    path.unlink(missing_ok=True)
    path.with_name(f".{path.name}.lock").unlink(missing_ok=True)


def write_results(
    folder: Path,
    tables: dict[str, "pd.DataFrame"],
    figures: dict[str, "Figure"],
    formats: Iterable[str] = FORMATS,
) -> None:
    """Write each table and each figure under its name."""
    from mnlearn.common.files import write_csv

    for stem, table in tables.items():
        write_csv(table, folder / f"{stem}.csv")
    for stem, figure in figures.items():
        save_figure(figure, folder / stem, formats)


def closing_line(out: str | None) -> str:
    """Say where the results are, or how to get them."""
    return "Add --out DIR for all of it." if out is None else f"Wrote tables and plots to {out}"
