"""Starting processes cheaply, and ending them alike on Linux, macOS and Windows.

Windows has no process groups, so there a descendant whose parent has already ended is missed.
"""

import atexit
import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

POLL_SECONDS = 0.2  # between checks for a dead process: prompt, at no measurable cost


@contextmanager
def loading() -> Iterator[None]:
    """Keep the garbage collector from searching, again and again, the modules imported here."""
    modules, enabled = len(sys.modules), gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > modules:
            gc.freeze()
            atexit.register(gc.freeze)  # spares the searches of a process that is ending anyway
        if enabled:
            gc.enable()


def kill_tree(pid: int) -> None:
    """Kill a child that was started in a session of its own, and all that it started."""
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        _kill([root, *root.children(recursive=True)])
    # The group also holds those whose parent has gone. macOS refuses if all of it is dead.
    if hasattr(os, "killpg"):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def exit_with(pid: int) -> None:
    """End this process and its children when the process `pid` ends, however that happens.

    It need not be the parent: on Windows, a virtual environment puts a launcher in between.
    """
    threading.Thread(target=_watch, args=[pid], daemon=True).start()


def _watch(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        owner = psutil.Process(pid)
        while owner.is_running() and owner.status() != psutil.STATUS_ZOMBIE:
            time.sleep(POLL_SECONDS)
    _kill(psutil.Process().children(recursive=True))
    os._exit(1)


def _kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
