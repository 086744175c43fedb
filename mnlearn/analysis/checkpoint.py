"""The file in which finished resamples outlive a kill.

It is JSON Lines: a header, then ``{"run": DIGEST, "draw": K, "arrays": [[TYPE, SHAPE, BASE64]]}``
for each resample. The digest covers the rows, the learner and the seed. So one file serves several
runs, and no run takes another's results.
"""

import base64
import hashlib
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mnlearn.common.fingerprint import DIGITS
from mnlearn.common.journal import JournalFile, open_journal

Arrays = tuple[NDArray[Any], ...]
File = str | os.PathLike[str]

FORMAT, VERSION = "mnlearn resamples", 1
_HEADER = json.dumps({"format": FORMAT, "version": VERSION}).encode() + b"\n"


@contextmanager
def open_checkpoint(
    path: File | None, inputs: Callable[[], Any]
) -> Iterator[tuple[dict[int, Arrays], Callable[[int, Arrays], None]]]:
    """Yield the draws on record for the run with these inputs, and a function that adds one."""
    if path is None:
        yield {}, lambda k, arrays: None
        return
    run = _digest(inputs())
    with open_journal(path) as journal:

        def keep(k: int, arrays: Arrays) -> None:
            packed = [
                [a.dtype.str, a.shape, base64.b64encode(a.tobytes()).decode()] for a in arrays
            ]
            journal.append(json.dumps({"run": run, "draw": k, "arrays": packed}).encode() + b"\n")

        yield _read(journal, run), keep


def _read(journal: JournalFile, run: str) -> dict[int, Arrays]:
    done = {}
    with journal.path.open("rb") as file:
        header = file.readline(1024)
        if header != _HEADER and _HEADER.startswith(header):  # new, or killed at its first write
            journal.drop_after(0)
            journal.append(_HEADER)
            return {}
        _check_header(header, journal.path)
        length = len(header)
        for number, line in enumerate(file, 2):
            if not line.endswith(b"\n"):
                break
            try:
                record = json.loads(line)
                if record["run"] == run:
                    done[record["draw"]] = tuple(
                        np.frombuffer(base64.b64decode(text), kind).reshape(shape)
                        for kind, shape, text in record["arrays"]
                    )
            except (ValueError, KeyError, TypeError):
                raise ValueError(
                    f"{journal.path}: line {number} is damaged; delete that line, or the file"
                ) from None
            length += len(line)
    journal.drop_after(length)
    return done


def _check_header(line: bytes, path: File) -> None:
    try:
        header = json.loads(line)
        version = header["version"] if header["format"] == FORMAT else None
    except (ValueError, KeyError, TypeError):
        version = None
    if version is None:
        raise ValueError(f"{path} is not a checkpoint of resamples; name another file")
    if version != VERSION:
        raise ValueError(f"{path} has version {version} of its format; upgrade mnlearn")


def _digest(inputs: Any) -> str:
    """Digest nested lists of arrays and JSON values. It is part of the format."""

    def of_array(array: NDArray[Any]) -> Any:
        return [array.shape, hashlib.sha256(array.tobytes()).hexdigest()]

    return hashlib.sha256(json.dumps(inputs, default=of_array).encode()).hexdigest()[:DIGITS]
