"""What the commands tell the user besides their results."""

import logging
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module

from mnlearn.cli.console import _Console
from mnlearn.common import activity


@contextmanager
def announcing(*modules: str) -> Iterator[None]:
    """Load the modules, and name on standard error any work that keeps the user waiting."""
    console, finished = _Console(), threading.Event()
    with ExitStack() as stack:
        stack.callback(activity.logger.setLevel, activity.logger.level)
        stack.callback(activity.logger.removeHandler, console)
        activity.logger.setLevel(logging.DEBUG)
        activity.logger.addHandler(console)
        (watcher := threading.Thread(target=console.watch, args=[finished], daemon=True)).start()
        stack.callback(watcher.join)
        stack.callback(finished.set)
        activity.doing("Loading the libraries")
        from mnlearn.common.processes import loading

        with loading():
            for module in modules:
                import_module(module)
        yield
