"""Output files that survive a failure and are safe to open in a spreadsheet."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO

import pandas as pd


@contextmanager
def staged_output(folder: str | os.PathLike[str], inputs: Iterable[str] = ()) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` only if the block succeeds.

    None of the files `inputs` is ever replaced, and a failure leaves no new folder behind. The
    scratch folder is among the system's temporary files, so even a killed command leaves no trace.
    """
    target = Path(folder)
    if target.exists() and not target.is_dir():
        raise ValueError(f"cannot write to {target}: it is a file, not a folder")
    new = [path for path in (target, *target.parents) if not path.exists()]
    target.mkdir(parents=True, exist_ok=True)
    try:
        tempfile.TemporaryFile(dir=target).close()  # better to fail before the work than after
        with tempfile.TemporaryDirectory(prefix="mnlearn-") as scratch:
            yield Path(scratch)
            _move_in(sorted(Path(scratch).iterdir()), target, inputs)
    except BaseException:
        with suppress(OSError):
            for path in new:
                path.rmdir()
        raise


def optional_output(
    folder: str | None, inputs: Iterable[str]
) -> AbstractContextManager[Path | None]:
    """Return `staged_output`, or a context that yields None if there is no `folder`."""
    return nullcontext() if folder is None else staged_output(folder, inputs)


def _move_in(files: list[Path], target: Path, inputs: Iterable[str]) -> None:
    kept = {Path(path).resolve() for path in inputs}
    for path in (target / file.name for file in files):
        if path.is_dir():
            raise ValueError(f"cannot write {path}: it is a folder")
        if path.resolve() in kept:
            raise ValueError(f"cannot write {path}: it is the input; choose another folder")
    with tempfile.TemporaryDirectory(dir=target, prefix=".staging-") as staging:
        new, old = Path(staging, "new"), Path(staging, "old")
        new.mkdir()
        old.mkdir()
        for file in files:  # only within one file system is a file replaced in one step
            shutil.move(file, new / file.name)
        _replace_all([file.name for file in files], new, old, target)


def _replace_all(names: list[str], new: Path, old: Path, target: Path) -> None:
    """Replace all files or none. Windows refuses one that another program has open."""
    for count, name in enumerate(names):
        try:
            if (target / name).exists():
                shutil.copy2(target / name, old / name)
            (new / name).replace(target / name)
        except PermissionError as error:
            for done in names[:count]:
                shutil.move(target / done, new / done)
                if (old / done).exists():
                    (old / done).replace(target / done)
            kept = tempfile.mkdtemp(dir=target, prefix="unsaved-")
            shutil.copytree(new, kept, dirs_exist_ok=True)
            raise PermissionError(
                f"cannot replace {target / name}: it may be open in another program, such as "
                f"Excel. No file was replaced, and the new ones are in {kept}"
            ) from error


def write_csv(table: pd.DataFrame, path: str | os.PathLike[str] | BinaryIO) -> None:
    """Write `table` without its index; text that looks like a formula gets a leading quote."""
    safe = table.apply(lambda cells: cells if cells.dtype.kind in "biuf" else cells.map(_as_text))
    safe.rename(columns=_as_text).to_csv(path, index=False, encoding="utf-8")


def _as_text(cell: object) -> object:
    if isinstance(cell, str) and cell.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")):
        return "'" + cell
    return cell
