"""What the commands tell the user besides their results."""

import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module

from mnlearn.common import activity
from mnlearn.common.processes import loading

PATIENCE = 2.5  # seconds of silence, after which the work in hand is named
REMINDER = 10.0  # seconds between two lines on how far the same work has come
_POLL = 0.1  # seconds


class _Console(logging.Handler):
    """Prints steps at once, and an `activity` only once the user has waited for it."""

    def __init__(self) -> None:
        super().__init__()
        self._held: logging.LogRecord | None = None
        self._spoke_at, self._spoke_of = time.monotonic(), None

    def emit(self, record: logging.LogRecord) -> None:
        self._held = record
        if record.levelno > logging.DEBUG:
            self._speak(record)

    def watch(self, finished: threading.Event) -> None:
        """Break each silence, until `finished`."""
        while not finished.wait(_POLL):
            self.acquire()
            try:
                if record := self._held:
                    known = getattr(record, "work", None) == self._spoke_of
                    if time.monotonic() - self._spoke_at > (REMINDER if known else PATIENCE):
                        self._speak(record)
            finally:
                self.release()

    def say(self, line: str) -> None:
        """Print a line, above the progress bar if there is one."""
        from tqdm import tqdm

        tqdm.write(line, sys.stderr)
        self._spoke_at = time.monotonic()

    def _speak(self, record: logging.LogRecord) -> None:
        self._held, self._spoke_of = None, getattr(record, "work", None)
        self.say(record.getMessage())


@contextmanager
def announcing(module: str = "mnlearn.study.runs") -> Iterator[None]:
    """Load a module, and say on standard error what the library does in the block."""
    console, finished = _Console(), threading.Event()
    steps = logging.getLogger("mnlearn.study")
    with ExitStack() as stack:
        for logger, level in (steps, logging.INFO), (activity.logger, logging.DEBUG):
            stack.callback(logger.setLevel, logger.level)
            stack.callback(logger.removeHandler, console)
            logger.setLevel(level)
            logger.addHandler(console)
        (watcher := threading.Thread(target=console.watch, args=[finished], daemon=True)).start()
        stack.callback(watcher.join)
        stack.callback(finished.set)
        activity.doing("Loading the libraries")
        with loading():
            import_module(module)
        activity.doing("Reading the inputs")
        from mnlearn.common.jit import on_first_compilation

        line = "Compiling the routines that this run is the first to need."
        with on_first_compilation(lambda: console.say(line)):
            yield


def closing_line(out: str | None, written: str = "tables and plots") -> str:
    """Say where the results are, or how to get them."""
    return f"Add --out DIR for {written}." if out is None else f"Wrote {written} to {out}"
