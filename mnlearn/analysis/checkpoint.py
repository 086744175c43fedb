"""The file in which finished resamples outlive a kill.

It is JSON Lines: a header, then for each resample
``{"run": DIGEST, "draw": K, "release": VERSION, "arrays": [[TYPE, SHAPE, BASE64]]}``. The digest
covers the rows, the learner, its estimate and the seed. So one file serves several runs, and no run
takes another's results, nor those of a release whose estimate was another.
"""

import base64
import hashlib
import json
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

import mnlearn
from mnlearn.common.fingerprint import DIGITS
from mnlearn.common.journal import Entry, Format, open_journal
from mnlearn.common.types import File

Arrays = tuple[NDArray[Any], ...]


logger = logging.getLogger("mnlearn.analysis")

FORMAT = Format("mnlearn resamples", 1, "a checkpoint of resamples")


@contextmanager
def open_checkpoint(
    path: File | None, label: str, inputs: Callable[[], Any]
) -> Iterator[tuple[dict[int, Arrays], Callable[[int, Arrays], None]]]:
    """Yield the draws on record for the run with these inputs, and a function that adds one."""
    if path is None:
        yield {}, lambda k, arrays: None
        return
    run, done, releases = _digest([label, inputs()]), {}, set()

    def take(entry: Entry) -> None:
        if "format" in entry:
            return
        releases.add(entry.get("release"))
        if entry["run"] == run:
            done[entry["draw"]] = tuple(
                np.frombuffer(base64.b64decode(text), kind).reshape(shape)
                for kind, shape, text in entry["arrays"]
            )

    def keep(k: int, arrays: Arrays) -> None:
        packed = [[a.dtype.str, a.shape, base64.b64encode(a.tobytes()).decode()] for a in arrays]
        entry = {"run": run, "draw": k, "release": mnlearn.__version__, "arrays": packed}
        journal.append(FORMAT.line(json.dumps(entry)))

    with open_journal(path) as journal:
        journal.read(FORMAT, take)
        if not done and releases - {mnlearn.__version__}:
            logger.info(
                f"{label}: another release left nothing in {path} that this one's method would "
                "give, so all is computed anew."
            )
        journal.begin(FORMAT.header({}))
        yield done, keep


def _digest(inputs: Any) -> str:
    """Digest nested lists of arrays and JSON values. It is part of the format."""

    def of_array(array: NDArray[Any]) -> Any:
        return [array.shape, hashlib.sha256(array.tobytes()).hexdigest()]

    return hashlib.sha256(json.dumps(inputs, default=of_array).encode()).hexdigest()[:DIGITS]
