"""What the commands tell the user besides their results."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def announcing() -> Iterator[None]:
    """Show the library's steps on standard error, and say once if it has to compile."""
    from numba.core import event

    class Announcer(event.Listener):
        pending = True

        def on_start(self, event: object) -> None:
            if self.pending:
                self.pending = False
                print("Compiling the routines that this run is the first to need.", file=sys.stderr)

        def on_end(self, event: object) -> None:
            pass

    logger, handler = logging.getLogger("mnlearn.study"), logging.StreamHandler()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with event.install_listener("numba:compile", Announcer()):
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def closing_line(out: str | None, written: str = "tables and plots") -> str:
    """Say where the results are, or how to get them."""
    return f"Add --out DIR for {written}." if out is None else f"Wrote {written} to {out}"
