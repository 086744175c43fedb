"""Telling the user of a command what keeps them waiting."""

import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from mnlearn.common import activity
from mnlearn.common.processes import loading

PATIENCE = 2.5  # seconds of silence, after which the work in hand is named
REMINDER = 10.0  # seconds between two lines on how far the same work has come
_POLL = 0.1  # seconds


class Console(logging.Handler):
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
    def hearing(self, logger: logging.Logger, level: int) -> Iterator[None]:
        """Take a logger's records for the length of the block."""
        before = logger.level
        logger.setLevel(level)
        logger.addHandler(self)
        try:
            yield
        finally:
            logger.removeHandler(self)
            logger.setLevel(before)


@contextmanager
def naming_waits(*modules: str) -> Iterator[Console]:
    """Load the modules, and name on standard error any work that keeps the user waiting."""
    console, finished = Console(), threading.Event()
    with console.hearing(activity.logger, logging.DEBUG):
        (watcher := threading.Thread(target=console.watch, args=[finished], daemon=True)).start()
        try:
            activity.doing("Loading the libraries")
            with loading():
                for module in modules:
                    import_module(module)
            yield console
        finally:
            finished.set()
            watcher.join()
