"""Where joblib's work runs, and how its progress is shown."""

import logging
import sys
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

import joblib
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from mnlearn.common import activity
from mnlearn.common.pool import DIED, on_cluster, open_pool

CONNECT_SECONDS = 15  # time for a scheduler that is still starting, yet a wrong address fails soon
CHUNK_SECONDS = 0.25  # of work in one call: many times a round trip, and little to lose

_in_task = ContextVar("in_task", default=False)
_thread_pools = cache(ThreadpoolController)


def run_all(
    function: Callable[[Any], Any],
    items: Sequence[Any],
    n_jobs: int | None,
    describe: Callable[[Any], str],
    *,
    alike: bool = False,
) -> Generator[tuple[int, Any], None, None]:
    """Yield each item's index and ``function(item)``, in the order in which they finish.

    If the items take `alike` times, quick ones travel together. An item that keeps killing its
    worker raises `ChildProcessError`, which `describe`s it.
    """
    if not items:
        return
    size, run = 1, partial(_run_chunk, function)

    def chunks() -> Iterator[tuple[range, Sequence[Any]]]:
        chunk = range(0)
        while chunk := range(chunk.stop, min(chunk.stop + size, len(items))):
            yield chunk, [items[index] for index in chunk]

    with open_pool(run, n_jobs, "the work", ahead=True) as pool:
        for chunk, reply in pool.map(chunks()):
            if reply is DIED:
                others = " or one that follows it" if len(chunk) > 1 else ""
                raise ChildProcessError(
                    f"the worker process died each time that it ran {describe(items[chunk[0]])}"
                    f"{others}; it may have crashed, or run out of memory"
                )
            results, seconds = reply
            if alike and not pool.local:
                size = 2 * len(chunk) if seconds < CHUNK_SECONDS / 2 else len(chunk)
            yield from zip(chunk, results, strict=True)


def _run_chunk(function: Callable[[Any], Any], items: Sequence[Any]) -> tuple[list[Any], float]:
    started, token = time.monotonic(), _in_task.set(True)
    try:
        return [function(item) for item in items], time.monotonic() - started
    finally:
        _in_task.reset(token)


def one_thread() -> AbstractContextManager[Any]:
    """Keep linear algebra to one thread in the block.

    numpy and scipy each bring a BLAS, whose idle threads spin. Small steps that alternate between
    the two, as those of L-BFGS do, take three times as long with both at full strength.
    """
    return _thread_pools().limit(limits=1)


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Send joblib's work in the block to the Dask scheduler at `address`, if one is given."""
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("a scheduler needs Dask: install mnlearn's 'dask' extra") from None
    activity.doing(f"Connecting to {address}")
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise ValueError(
            f"cannot reach a Dask scheduler at {address!r}; start one, or give its address as "
            "tcp://HOST:PORT"
        ) from error
    with client, joblib.parallel_config(backend="dask", n_jobs=-1):
        token = on_cluster.set(True)
        try:
            yield
        except CancelledError as error:
            raise ConnectionError(f"the Dask cluster at {address} went away mid-run") from error
        finally:
            on_cluster.reset(token)


def progress(items: Iterable[Any] | None = None, *, total: int | None = None, label: str) -> Any:
    """Return a tqdm bar that appears only on a terminal, and only once the work takes a while.

    Elsewhere its count is logged as an `activity`. Within a task of `run_all` it does neither,
    since the whole has a bar of its own.
    """
    # Without miniters=1, a burst of quick items would keep later slow ones from being shown.
    bar = partial(tqdm, items, total=total, leave=False, delay=1.0, miniters=1)
    if _in_task.get():
        return bar(disable=True)
    if activity.logger.isEnabledFor(logging.DEBUG) and not sys.stderr.isatty():
        log = SimpleNamespace(write=partial(_log_count, label))
        return bar(file=log, bar_format="{n_fmt} of {total_fmt}, after {elapsed}")
    return bar(desc=label, disable=None)


def _log_count(label: str, text: str) -> None:
    if text.strip():
        activity.doing(label, text.strip().replace(" of ?", ""))
