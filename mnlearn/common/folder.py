"""The one writer of commands' output, which loses no file that it did not write.

A hidden ledger in the folder has the SHA-256 of each file that was written there. A file whose
content is in the ledger may be replaced, and any other that is in the way is refused before the
work begins. What comes in the way during the work moves to ``earlier-N/``. So do the files of a
release that kept no ledger, since nothing tells whether they were edited.
"""

import glob
import hashlib
import itertools
import json
import os
import re
import shutil
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from fnmatch import fnmatchcase
from pathlib import Path

from mnlearn.common.lock import exclusive
from mnlearn.common.types import File
from mnlearn.common.wording import listing

LEDGER = ".mnlearn-written"  # a line for each write: {"version": 1, "files": {name: digest}}
_UNKNOWN = "unknown"  # the digest of a file from before there were ledgers


class Folder:
    """An output folder in use. Files written to `scratch` move into `path` when all went well."""

    def __init__(self, path: Path, scratch: Path) -> None:
        self.path, self.scratch = path, scratch
        self._retired: set[str] = set()
        self._digests = _read_ledger(path)
        self.unfinished = False  # whether the work broke off, so that earlier results must stay

    @property
    def own(self) -> set[str]:
        """The files that are as they were written, or that a release without ledgers left."""
        return set(filter(self._is_own, self._digests))

    def retire(self, names: Iterable[str]) -> None:
        """Have those of `names` that are our own, and not written anew, move to ``earlier-N/``."""
        self._retired.update(names)

    def _is_own(self, name: str) -> bool:
        unrecorded = self._digests.get(name) == {_UNKNOWN} and (self.path / name).is_file()
        return unrecorded or self._unchanged(name)

    def _unchanged(self, name: str) -> bool:
        file = self.path / name
        is_plain = file.is_file() and not file.is_symlink()
        return is_plain and name in self._digests and _digest(file) in self._digests[name]

    def _refuse_clashes(self, writes: list[str], inputs: Iterable[File]) -> None:
        def wanted(name: str) -> bool:
            return any(fnmatchcase(name, pattern) for pattern in writes)

        for file in (Path(given).expanduser().resolve() for given in inputs):
            if file.parent == self.path.resolve() and wanted(file.name):
                raise ValueError(f"cannot write {file}: it is the input; choose another --out")
        clashes = []
        for name in sorted(filter(wanted, os.listdir(self.path))):
            if (self.path / name).is_dir():
                clashes.append(f"{name} (it is a folder)")
            elif not self._is_own(name):
                cause = "edited since it was" if name in self._digests else "not"
                clashes.append(f"{name} ({cause} written by this program)")
        if clashes:
            raise ValueError(
                f"writing to {self.path} would replace {', '.join(clashes)}; "
                f"move or rename {'it' if len(clashes) == 1 else 'them'}, or choose another --out"
            )

    def _publish(self) -> None:
        new = {file.name: _digest(file) for file in sorted(self.scratch.iterdir())}
        there = [name for name in new if os.path.lexists(self.path / name)]
        foreign = [name for name in there if self.unfinished or not self._unchanged(name)]
        aside = foreign + sorted(filter(self._is_own, self._retired.difference(new)))
        entries = {name: _UNKNOWN for name, of in self._digests.items() if of == {_UNKNOWN}} | new
        with (self.path / LEDGER).open("a", encoding="utf-8") as ledger:  # first, in case of a kill
            ledger.write("\n" + json.dumps({"version": 1, "files": entries}))

        earlier = _unused(self.path, "earlier")
        leaving = {name: self.path / f".mnlearn-old-{name}" for name in there}
        leaving |= {name: earlier / name for name in aside}
        arriving = {name: self.path / f".mnlearn-new-{name}" for name in new}
        try:
            for name, staged in arriving.items():
                # A copy, since a moved file would not take the folder's group and default ACL.
                shutil.copyfile(self.scratch / name, staged)
                if name in there and name not in foreign:
                    shutil.copymode(self.path / name, staged)
            self._clear(leaving)
            for name, staged in arriving.items():
                staged.replace(self.path / name)
            for name in set(there).difference(aside):
                leaving[name].unlink()
        finally:
            for staged in arriving.values():
                staged.unlink(missing_ok=True)
        if aside:
            names = listing(aside, 4, quote=False)
            warnings.warn(f"an earlier run left {names}, which went to {earlier}", stacklevel=2)

    def _clear(self, leaving: dict[str, Path]) -> None:
        """Move all files out of the way, or none. Windows refuses one that is open elsewhere."""
        for count, (name, place) in enumerate(leaving.items()):
            try:
                place.parent.mkdir(exist_ok=True)
                (self.path / name).replace(place)
            except PermissionError as error:
                for done in list(leaving)[:count]:
                    leaving[done].replace(self.path / done)
                (kept := _unused(self.path, "unsaved")).mkdir()
                for file in self.scratch.iterdir():
                    shutil.copyfile(file, kept / file.name)
                raise PermissionError(
                    f"cannot replace {self.path / name}: it may be open in another program, such "
                    f"as Excel. No file was replaced, and the new ones are in {kept}"
                ) from error


@contextmanager
def output_folder(
    target: File, writes: Iterable[str], inputs: Iterable[File] = ()
) -> Iterator[Folder]:
    """Hold `target` for the block, which may write the names or `fnmatch` patterns `writes`.

    None of the files `inputs` is ever replaced, and a failure leaves no new, empty folder behind.
    """
    path = Path(target)
    with _held(path, path, ".mnlearn.lock") as folder:
        folder._digests = folder._digests or {name: {_UNKNOWN} for name in _without_ledger(path)}
        folder._refuse_clashes(list(writes), inputs)
        yield folder


def optional_folder(
    target: File | None, writes: Iterable[str], inputs: Iterable[File]
) -> AbstractContextManager[Folder | None]:
    """Return `output_folder`, or a context that yields None if there is no `target`."""
    return nullcontext() if target is None else output_folder(target, writes, inputs)


@contextmanager
def output_file(
    target: File, inputs: Iterable[File] = (), *, copied: bool = False
) -> Iterator[Path]:
    """Yield the path to write, under the rules of `output_folder` but holding one file alone.

    `copied` vouches that all which the file holds now is kept elsewhere, so it may be replaced.
    """
    if (path := Path(target)).exists() and not path.is_file():
        raise ValueError(f"cannot write {path}: it is a folder or a device, not a file")
    with _held(path.parent, path, f".{path.name}.lock") as folder:
        if copied:
            folder._digests.setdefault(path.name, set()).add(_digest(path))
        folder._refuse_clashes([glob.escape(path.name)], inputs)
        yield folder.scratch / path.name


@contextmanager
def _held(folder: Path, what: Path, lock: str) -> Iterator[Folder]:
    """Make and lock `folder`. The scratch folder lies elsewhere, so that a kill leaves no trace."""
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"cannot write to {folder}: it is a file, not a folder")
    new = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    busy = f"{what} is in use by another command; wait for it, or choose another --out"
    try:
        with exclusive(folder / lock, busy), tempfile.TemporaryDirectory(prefix="mnlearn-") as work:
            if not os.access(folder, os.W_OK):  # better to fail before the work than after
                raise PermissionError(f"cannot write to {folder}: permission denied")
            yield (held := Folder(folder, Path(work)))
            held._publish()
    except BaseException:
        with suppress(OSError):
            for path in new:
                path.rmdir()
        raise


def _read_ledger(folder: Path) -> dict[str, set[str]]:
    digests: dict[str, set[str]] = {}
    if (folder / LEDGER).is_file():
        for line in (folder / LEDGER).read_bytes().splitlines():
            with suppress(ValueError):  # a torn line only makes its files count as the user's
                for name, digest in json.loads(line)["files"].items():
                    if name == Path(name).name:
                        digests.setdefault(name, set()).add(digest)
    return digests


def _without_ledger(folder: Path) -> list[str]:
    """Return the files of a folder that a release before 0.3.0 wrote to, and none of any other."""
    mark = rb'"format": ?"(mnlearn|eda)|^file,couplings,network,command'
    for name in ("mnlearn_files.csv", "model.json", "result.json", "checkpoint.jsonl"):
        with suppress(OSError), (folder / name).open("rb") as file:
            if re.search(mark, file.read(200)):
                return [path.name for path in folder.glob("[!.]*") if path.is_file()]
    return []


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _unused(folder: Path, stem: str) -> Path:
    return next(path for k in itertools.count(1) if not (path := folder / f"{stem}-{k}").exists())
