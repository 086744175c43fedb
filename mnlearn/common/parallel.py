"""Where joblib's work runs, and how its progress is shown."""

import os
import pickle
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar
from functools import partial
from numbers import Integral
from typing import Any

import joblib
from joblib.parallel import get_active_backend
from tqdm import tqdm

from mnlearn.common.pool import DIED, Pool, has_workers
from mnlearn.common.processes import exit_with

CONNECT_SECONDS = 15  # time for a scheduler that is still starting, yet a wrong address fails soon
CHUNK_SECONDS = 0.25  # of work in one call: many times a round trip, and little to lose

_on_cluster = ContextVar("on_cluster", default=False)
_in_task = ContextVar("in_task", default=False)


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
        replies = pool.map(chunks()) if pool else ((chunk, run(part)) for chunk, part in chunks())
        for chunk, reply in replies:
            if reply is DIED:
                others = " or one that follows it" if len(chunk) > 1 else ""
                raise ChildProcessError(
                    f"the worker process died each time that it ran {describe(items[chunk[0]])}"
                    f"{others}; it may have crashed, or run out of memory"
                )
            results, seconds = reply
            if alike and pool:
                size = 2 * len(chunk) if seconds < CHUNK_SECONDS / 2 else len(chunk)
            yield from zip(chunk, results, strict=True)


def _run_chunk(function: Callable[[Any], Any], items: Sequence[Any]) -> tuple[list[Any], float]:
    started, token = time.monotonic(), _in_task.set(True)
    try:
        return [function(item) for item in items], time.monotonic() - started
    finally:
        _in_task.reset(token)


@contextmanager
def open_pool(
    function: Callable[[Any], Any], n_jobs: int | None, name: str, ahead: bool
) -> Iterator[Pool | None]:
    """Yield a `Pool` of joblib's active back end, or None if calls are to run in this thread."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be a positive integer, or -1 for all cores, not {n_jobs!r}")
    with ExitStack() as stack:
        pool = None
        if n_jobs != 1 or _on_cluster.get():
            theirs = getattr(get_active_backend()[0], "backend_kwargs", {})
            start = os.getpid(), theirs.get("initializer"), theirs.get("initargs", ())
            parallel = joblib.Parallel(n_jobs, initializer=_start_worker, initargs=start)
            if has_workers(stack.enter_context(parallel)):
                try:
                    pool = stack.enter_context(closing(Pool(function, parallel, name, ahead)))
                except pickle.PicklingError as error:
                    warnings.warn(f"{error}; it runs in this process alone", stacklevel=7)
        yield pool


def _start_worker(client: int, initializer: Callable[..., Any] | None, arguments: Any) -> None:
    """Tie a local worker's life to the client's, and run the user's own initializer."""
    exit_with(client)
    if initializer is not None:
        initializer(*arguments)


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
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise ValueError(f"cannot reach a Dask scheduler at {address!r}: {error}") from None
    with client, joblib.parallel_config(backend="dask", n_jobs=-1):
        token = _on_cluster.set(True)  # so that one job at a time runs there too
        try:
            yield
        except CancelledError as error:
            raise ConnectionError(f"the Dask cluster at {address} went away mid-run") from error
        finally:
            _on_cluster.reset(token)


def progress(items: Iterable[Any] | None = None, *, total: int | None = None, label: str) -> Any:
    """Return a tqdm bar that appears only on a terminal, and only once the work takes a while.

    Within a task of `run_all` it never does, since the whole has a bar of its own.
    """
    hidden = _in_task.get() or None
    # Without miniters=1, a burst of quick items would keep later slow ones from being shown.
    return tqdm(items, total=total, desc=label, disable=hidden, leave=False, delay=1.0, miniters=1)
