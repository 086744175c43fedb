"""Telling the user of a command what keeps them waiting."""

import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module

from mnlearn.common.activity import COMPILING, doing, logger
from mnlearn.common.processes import loading

PATIENCE = 2.5  # seconds of silence, after which the work in hand is named
REMINDER = 10.0  # seconds between two lines on how far the same work has come


class _Console(logging.Handler):
    """Prints steps at once, and an `activity` only once the user has waited for it."""

    def __init__(self) -> None:
        super().__init__()
        self._spoke_at, self._spoke_of = time.monotonic(), None
        self.pending = threading.Timer(0, print)  # the last activity's line; at first, none

    def emit(self, record: logging.LogRecord) -> None:
        self.pending.cancel()
        patience = REMINDER if getattr(record, "work", None) == self._spoke_of else PATIENCE
        wait = self._spoke_at + patience - time.monotonic()
        if record.levelno > logging.DEBUG or wait <= 0:
            return self._speak(record)
        self.pending = threading.Timer(wait, self._speak, [record])
        self.pending.start()

    def _speak(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        self._spoke_at, self._spoke_of = time.monotonic(), getattr(record, "work", None)
        tqdm.write(record.getMessage(), sys.stderr)  # above the progress bar, if there is one


@contextmanager
def naming_waits(*modules: str) -> Iterator[None]:
    """Load the modules, and name on standard error any work that keeps the user waiting."""
    console, level = _Console(), logger.level
    logger.addHandler(console)
    logger.setLevel(logging.DEBUG)
    try:
        doing("Loading the libraries")
        with loading():
            from mnlearn.common.jit import on_first_compilation

            for module in modules:
                import_module(module)
        doing("Reading the inputs")
        with on_first_compilation(partial(doing, COMPILING)):
            yield
    finally:
        logger.setLevel(level)
        logger.removeHandler(console)
        console.pending.cancel()
