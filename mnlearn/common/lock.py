"""A lock that the operating system frees when its holder dies."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock


@contextmanager
def exclusive(path: Path, message: str) -> Iterator[None]:
    """Hold the lock file `path` for the block, or raise `ValueError(message)` if another does.

    A lock whose mere existence counts would outlive a kill. So where the file system has no
    locks, as some shared ones have not, this machine's temporary folder holds one instead.
    """
    try:
        lock = _acquire(path, message)
    except OSError:
        name = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:32]
        lock = _acquire(Path(tempfile.gettempdir(), f"mnlearn-{name}.lock"), message)
    try:
        yield
    finally:
        for file in (path, Path(lock.lock_file)):
            with suppress(OSError):  # filelock does not accept a lock on a file that is gone
                file.unlink()
        lock.release()


def _acquire(path: Path, message: str) -> filelock.BaseFileLock:
    lock = filelock.FileLock(path, fallback_to_soft=False, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise ValueError(message) from None
    return lock
