"""Ctrl-C, wherever it lands."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def interruptible(notify: Callable[[], None]) -> Iterator[None]:
    """End the block quietly on Ctrl-C, and call `notify`.

    Compiled code may turn a KeyboardInterrupt into another error, and an objective may swallow
    it, so the signal itself is noted.
    """
    signalled = False

    def handle(*_: Any) -> None:
        nonlocal signalled
        signalled = True
        notify()
        raise KeyboardInterrupt

    ours = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )
    if ours:
        signal.signal(signal.SIGINT, handle)
    try:
        yield
    except KeyboardInterrupt:
        notify()
    except Exception:
        if not signalled:
            raise
    finally:
        if ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)
