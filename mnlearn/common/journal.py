"""A JSON Lines file that one process at a time appends to, whole lines or nothing."""

import os
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path

import filelock

SYNC_SECONDS = 1.0  # syncing after every line would cost more than a cheap evaluation does


class JournalFile:
    """The writing end. Its owner reads `path`, and knows the format of the lines."""

    def __init__(self, path: Path, file: FileIO) -> None:
        self.path, self._file = path, file
        self._length, self._torn = path.stat().st_size, False
        self._synced = time.monotonic()

    def drop_after(self, length: int) -> None:
        """Have the next `append` cut off a torn last line. Until then the file is untouched."""
        self._length, self._torn = length, length < self._length
        if self._torn:
            warn_torn(self.path)

    def append(self, lines: bytes) -> None:
        """Add whole lines or, if the disk is full, nothing."""
        try:
            if self._torn:
                self._file.truncate(self._length)
                self._torn = False
            written = 0
            while written < len(lines):
                written += self._file.write(lines[written:])
            if time.monotonic() - self._synced > SYNC_SECONDS:
                os.fsync(self._file.fileno())
                self._synced = time.monotonic()
        except OSError as error:
            with suppress(OSError):
                self._file.truncate(self._length)
            advice = "the checkpoint is whole, and the same call resumes once it can be written"
            raise OSError(error.errno, f"{error.strerror}; {advice}", str(self.path)) from None
        self._length += len(lines)


def warn_torn(path: str | os.PathLike[str]) -> None:
    warnings.warn(f"{path}: the last record is torn and was dropped", stacklevel=3)


@contextmanager
def open_journal(path: str | os.PathLike[str]) -> Iterator[JournalFile]:
    """Lock a file for the block. The system frees the lock if the process is killed."""
    path = Path(path)
    if path.exists() and not path.is_file():
        raise ValueError(f"the checkpoint {path} must be a regular file")
    real = path.resolve()
    real.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(real.with_name(f".{real.name}.lock")).acquire(blocking=False)
    except filelock.Timeout:
        raise ValueError(f"the checkpoint {path} is in use by another run") from None
    with lock, FileIO(path, "a") as file:
        yield JournalFile(path, file)
        os.fsync(file.fileno())
