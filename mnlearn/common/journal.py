"""Journals: JSON Lines files that one process at a time appends to, whole lines or nothing.

The first line is a header, which begins with the name of the format and has its version.
"""

import json
import os
import time
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import FileIO
from pathlib import Path
from typing import Any

from mnlearn.common.lock import exclusive

SYNC_SECONDS = 1.0  # syncing after every line would cost more than a cheap evaluation does
SEAL_LENGTH = len(',"crc":"00000000"}\n')

Entry = dict[str, Any]  # one line
Take = Callable[[Entry], None]


@dataclass(frozen=True)
class Format:
    """A kind of journal, which messages call `noun`. A `sealed` line ends with its CRC-32."""

    name: str
    version: int
    noun: str
    sealed: bool = False

    def header(self, fields: Entry) -> bytes:
        entry = {"format": self.name, "version": self.version, **fields}
        return self.line(json.dumps(entry, separators=(",", ":") if self.sealed else None))

    def line(self, text: str) -> bytes:
        """Return the line for the text of a JSON object."""
        return _seal(text[:-1].encode()) if self.sealed else f"{text}\n".encode()

    def read(self, path: Path, take: Take) -> tuple[int, bool]:
        """Hand each line to `take`. Return their length, and whether a torn one follows them."""
        opening, length = self.header({}).partition(b",")[0], 0
        with path.open("rb") as file:
            if not opening.startswith(file.read(len(opening))):
                raise ValueError(f"{path} is not {self.noun}, and was left as it is")
            file.seek(0)
            for number, line in enumerate(file, start=1):
                intact = not self.sealed or _seal(line[:-SEAL_LENGTH]) == line
                if not line.endswith(b"\n") or not (intact or number == 1 or file.peek(1)):
                    return length, True
                try:
                    entry = json.loads(line)
                    later = number == 1 and entry["version"] > self.version
                    if intact and not later:
                        take(entry)
                except (ValueError, KeyError, TypeError):
                    intact = later = False
                if later:
                    raise ValueError(
                        f"{path} has format version {entry['version']}; upgrade mnlearn to read it"
                    )
                if not intact:
                    remedy = "delete that line to go on" if number > 1 else "name another file"
                    raise ValueError(f"{path} is damaged at line {number}; {remedy}")
                length += len(line)
        return length, False


class JournalFile:
    """A locked file. It takes lines only once `read` has found it to be a journal, or empty."""

    def __init__(self, path: Path, file: FileIO) -> None:
        self.path, self._file, self._synced = path, file, time.monotonic()

    def read(self, kind: Format, take: Take) -> None:
        self._length, self._torn = kind.read(self.path, take)

    def begin(self, header: bytes) -> None:
        """Make the file ready for more lines: an empty one gets the `header`."""
        self.append(b"" if self._length else header)

    def append(self, lines: bytes) -> None:
        """Add whole lines, in place of a torn one, or add nothing if the disk is full."""
        try:
            if self._torn:
                warn_torn(self.path)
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


@contextmanager
def open_journal(path: str | os.PathLike[str]) -> Iterator[JournalFile]:
    """Hold a file for the block, and make it if it is missing."""
    path = Path(path)
    if path.exists() and not path.is_file():
        raise ValueError(f"the checkpoint {path} must be a regular file")
    real = path.resolve()
    real.parent.mkdir(parents=True, exist_ok=True)
    busy = f"the checkpoint {path} is in use by another run"
    with exclusive(real.with_name(f".{real.name}.lock"), busy), FileIO(path, "a") as file:
        yield JournalFile(path, file)
        os.fsync(file.fileno())


def warn_torn(path: Path) -> None:
    warnings.warn(f"{path}: the last record is torn and was dropped", stacklevel=3)


def _seal(body: bytes) -> bytes:
    return b'%s,"crc":"%08x"}\n' % (body, zlib.crc32(body))
