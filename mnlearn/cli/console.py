"""What the commands tell the user besides their results."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from mnlearn.common.activity import doing
from mnlearn.common.cli.waits import Console, naming_waits


@contextmanager
def announcing(module: str = "mnlearn.study.runs") -> Iterator[None]:
    """Load a module, and say on standard error what the library does in the block."""
    with naming_waits(module) as console:
        from mnlearn.common.jit import on_first_compilation

        doing("Reading the inputs")
        with (
            console.hearing(logging.getLogger("mnlearn.study"), logging.INFO),
            on_first_compilation(lambda: _mention_compiling(console)),
        ):
            yield


def _mention_compiling(console: Console) -> None:
    console.say("Compiling the routines that this run is the first to need.")


def closing_line(out: str | None, written: str = "tables and plots") -> str:
    """Say where the results are, or how to get them."""
    return f"Add --out DIR for {written}." if out is None else f"Wrote {written} to {out}"
