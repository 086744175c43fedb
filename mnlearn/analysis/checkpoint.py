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
from mnlearn.common.journal import Entry, Format, open_journal

Arrays = tuple[NDArray[Any], ...]
File = str | os.PathLike[str]

FORMAT = Format("mnlearn resamples", 1, "a checkpoint of resamples")


@contextmanager
def open_checkpoint(
    path: File | None, inputs: Callable[[], Any]
) -> Iterator[tuple[dict[int, Arrays], Callable[[int, Arrays], None]]]:
    """Yield the draws on record for the run with these inputs, and a function that adds one."""
    if path is None:
        yield {}, lambda k, arrays: None
        return
    run, done = _digest(inputs()), {}

    def take(entry: Entry) -> None:
        if "format" not in entry and entry["run"] == run:
            done[entry["draw"]] = tuple(
                np.frombuffer(base64.b64decode(text), kind).reshape(shape)
                for kind, shape, text in entry["arrays"]
            )

    def keep(k: int, arrays: Arrays) -> None:
        packed = [[a.dtype.str, a.shape, base64.b64encode(a.tobytes()).decode()] for a in arrays]
        journal.append(FORMAT.line(json.dumps({"run": run, "draw": k, "arrays": packed})))

    with open_journal(path) as journal:
        journal.read(FORMAT, take)
        journal.begin(FORMAT.header({}))
        yield done, keep


def _digest(inputs: Any) -> str:
    """Digest nested lists of arrays and JSON values. It is part of the format."""

    def of_array(array: NDArray[Any]) -> Any:
        return [array.shape, hashlib.sha256(array.tobytes()).hexdigest()]

    return hashlib.sha256(json.dumps(inputs, default=of_array).encode()).hexdigest()[:DIGITS]
