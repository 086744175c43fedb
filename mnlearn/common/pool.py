"""Calls of one function on the workers of a joblib back end, which may die.

Only this file uses joblib's private interface, for which pyproject.toml caps its version.
"""

import pickle
import queue
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from typing import Any

import joblib
from joblib.parallel import BatchedCalls, SequentialBackend

from mnlearn.common.processes import POLL_SECONDS

Task = tuple[Any, Any]  # a key that stays here, and the function's argument

DIED = object()  # in place of the result of a call that kills its worker
SHORT_WAIT = 0.2  # seconds between replies, below which sending a call is a notable cost
WAIT_DECAY = 0.9  # for each reply, so that one slow call is remembered for some tens of them
CENSUS_SECONDS = 3.0  # between counts of a cluster's workers: more than a restart of one takes

_BROKEN = object()  # in place of the result of each call that was under way when any worker died
_loaded = threading.local()


def has_workers(parallel: joblib.Parallel) -> bool:
    """Whether an open `Parallel` has workers, be it a single one, or runs calls in this thread."""
    return not isinstance(parallel._backend, SequentialBackend)


class Pool:
    """Call `function`, which messages refer to as `name`. It is sent to each worker once.

    `joblib.Parallel` queues work ahead, bypasses a cluster of one thread, and waits for ever for
    a task that Dask gave up. Submitting to its back end instead avoids all three: a worker starts
    a call only after its last result was taken. With `ahead`, one extra call is queued while calls
    are short, so that no worker idles.
    """

    def __init__(
        self, function: Callable[[Any], Any], parallel: joblib.Parallel, name: str, ahead: bool
    ) -> None:
        self._function, self._name = function, name
        self._backend = backend = parallel._backend
        self._payload = None if getattr(backend, "uses_threads", False) else pack(function, name)
        self._token = uuid.uuid4().hex
        # A cluster may still be growing, so a number that the user gave is taken as it is.
        self.capacity = max(parallel.n_jobs, 0) or backend.effective_n_jobs(parallel.n_jobs)
        self._ahead = ahead and self._payload is not None
        self._waited = SHORT_WAIT  # the longest recent wait for a reply
        self._running: dict[object, tuple[Task, Any]] = {}
        self._replies: queue.SimpleQueue[tuple[object, Any]] = queue.SimpleQueue()
        backend.start_call()

    def map(self, tasks: Iterator[Task]) -> Iterator[tuple[Any, Any]]:
        """Yield each task's key and result as it ends. A task is drawn only when it can start."""
        while True:
            spare = self._ahead and self._waited < SHORT_WAIT
            while len(self._running) < self.capacity + spare and (task := next(tasks, None)):
                self._submit(task)
            if not self._running:
                return
            started = time.monotonic()
            task, result = self._wait()
            self._waited = max(time.monotonic() - started, WAIT_DECAY * self._waited)
            if result is _BROKEN:
                yield from self._recover(task)
            else:
                yield task[0], result

    def close(self) -> None:
        if self._running:
            self._backend.abort_everything(ensure_ready=False)
        self._backend.stop_call()

    def _recover(self, first: Task) -> Iterator[tuple[Any, Any]]:
        """A dead process breaks the whole pool: rerun each task alone to find which killed it."""
        suspects = [first]
        while self._running:
            task, result = self._wait()
            if result is _BROKEN:
                suspects.append(task)
            else:
                yield task[0], result
        self._backend.abort_everything(ensure_ready=True)
        for task in suspects:
            self._submit(task)
            _, result = self._wait()
            if result is _BROKEN:
                self._backend.abort_everything(ensure_ready=True)
            yield task[0], DIED if result is _BROKEN else result

    def _submit(self, task: Task, with_function: bool = False) -> None:
        if self._payload is None:
            call = joblib.delayed(_call)(self._function, task[1])
        else:
            payload = self._payload if with_function else None
            # As bytes, since Dask would park an array on one worker, and lose it if that one dies.
            argument = pickle.dumps(task[1])
            call = joblib.delayed(_call_remotely)(self._token, payload, self._name, argument)
        key = object()
        job = BatchedCalls([call], self._backend.get_nested_backend())  # as Dask's back end needs
        try:
            future = self._backend.submit(job, lambda reply: self._replies.put((key, reply)))
        except BrokenExecutor as error:  # a worker died since the last reply
            future = Future()
            future.set_exception(error)
            self._replies.put((key, future))
        self._running[key] = task, future

    def _wait(self) -> tuple[Task, Any]:
        """Return the next task to end, and its result."""
        counted, deserted = time.monotonic(), False
        while True:
            try:
                key, reply = self._replies.get(timeout=POLL_SECONDS)
            except queue.Empty:
                if abandoned := self._abandoned():
                    return abandoned, DIED
                if not deserted and time.monotonic() - counted > CENSUS_SECONDS:
                    counted, deserted = time.monotonic(), self._warn_if_deserted()
                continue
            task, _ = self._running.pop(key)
            try:
                (answer,) = self._backend.retrieve_result_callback(reply)
            except BrokenExecutor:
                return task, _BROKEN
            if answer:
                return task, answer[0]
            self._submit(task, with_function=True)

    def _abandoned(self) -> Task | None:
        """Return a task that Dask gave up after it killed several workers; no reply says so."""
        for key, (task, future) in self._running.items():
            error = future.exception() if isinstance(future, Future) and future.done() else None
            if error is not None and type(error).__name__ == "KilledWorker":
                del self._running[key]
                return task
            if error is not None and hasattr(self._backend, "client"):
                raise error
        return None

    def _warn_if_deserted(self) -> bool:
        client, deserted = getattr(self._backend, "client", None), False
        with suppress(OSError):  # a scheduler that has gone cancels the tasks in due course
            deserted = client is not None and client.status == "running" and not client.nthreads()
        if deserted:
            warnings.warn(
                "the Dask cluster has no worker left; waiting until one joins, or for Ctrl-C",
                RuntimeWarning,
                stacklevel=2,
            )
        return deserted


def pack(function: Callable[[Any], Any], name: str) -> bytes:
    """Pickle a function, be it a lambda or a closure."""
    try:
        return pickle.dumps(joblib.wrap_non_picklable_objects(function, keep_wrapper=False))
    except Exception as error:
        raise pickle.PicklingError(f"{name} cannot be sent to another process ({error})") from error


def unpack(payload: bytes, name: str) -> Callable[[Any], Any]:
    """Undo `pack` in another process."""
    try:
        return pickle.loads(payload)
    except Exception as error:
        raise ValueError(f"a worker could not load {name}: {error!r}") from error


def _call(function: Callable[[Any], Any], argument: Any) -> list[Any]:
    return [function(argument)]


def _call_remotely(token: str, payload: bytes | None, name: str, argument: bytes) -> list[Any]:
    """Call on a worker, which keeps the function; an empty answer asks the client to send it."""
    if getattr(_loaded, "token", None) != token:
        if payload is None:
            return []
        _loaded.function, _loaded.token = unpack(payload, name), token
    return _call(_loaded.function, pickle.loads(argument))
