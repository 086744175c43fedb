"""Output files that survive a failure and are safe to open in a spreadsheet."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd


@contextmanager
def staged_output(folder: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` only if the block succeeds."""
    target = Path(folder)
    target.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target, prefix=".staging-") as scratch:
        yield Path(scratch)
        files = sorted(Path(scratch).iterdir())
        for file in files:
            if (target / file.name).is_dir():
                raise ValueError(f"cannot write {target / file.name}: it is a folder")
        for file in files:
            file.replace(target / file.name)


def write_csv(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write `table` without its index; text that looks like a formula gets a leading quote."""
    table.map(_as_text).rename(columns=_as_text).to_csv(path, index=False, encoding="utf-8")


def _as_text(cell: object) -> object:
    if isinstance(cell, str) and cell.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")):
        return "'" + cell
    return cell
