"""The pool of workers: calls of one function, wherever joblib's active back end says.

`joblib.Parallel` queues work ahead, bypasses a cluster of one thread, and waits for ever for a task
that Dask gave up. So calls go to the back end one by one, through the methods of
`joblib.ParallelBackendBase`, or to the Dask client itself.
"""

import os
import pickle
import queue
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import ExitStack, closing, suppress
from contextvars import ContextVar
from functools import partial
from typing import Any

import joblib
from joblib.parallel import get_active_backend

from mnlearn.common.checks import job_count
from mnlearn.common.processes import POLL_SECONDS, exit_with, loading

Function = Callable[[Any], Any]
Task = tuple[Any, Any]  # a key that stays here, and the function's argument

DIED = object()  # in place of the result of a call that kills its worker
SHORT_WAIT = 0.2  # seconds between replies, below which sending a call is a notable cost
WAIT_DECAY = 0.9  # for each reply, so that one slow call is remembered for some tens of them
CENSUS_SECONDS = 3.0  # between counts of a cluster's workers: more than a restart of one takes

on_cluster = ContextVar("on_cluster", default=False)  # where even n_jobs=1 leaves this process
_loaded = threading.local()


def open_pool(function: Function, n_jobs: int | None, name: str, ahead: bool) -> "closing[Pool]":
    """Return the pool for a function, which messages call `name`, as a context.

    A worker starts a call only after its last result was taken. With `ahead`, one extra call is
    queued while calls are short, so that no process idles.
    """
    if job_count(n_jobs) != 1 or on_cluster.get():
        backend, default = get_active_backend()
        dask = hasattr(backend, "client")
        # A cluster may still be growing, so a number that the user gave is taken as it is.
        n_jobs = n_jobs or default or (-1 if dask else 1)
        capacity = n_jobs if dask and n_jobs > 0 else backend.effective_n_jobs(n_jobs)
        try:
            if dask or capacity > 1:
                kind = _Cluster if dask else _Workers
                return closing(kind(function, backend, max(capacity, 1), name, ahead))
        except pickle.PicklingError as error:
            warnings.warn(f"{error}; it runs in this process alone", stacklevel=6)
    return closing(Pool(function))


class Pool:
    """Makes `capacity` calls at once. This one is `local`: it makes them in the calling thread."""

    local, capacity = True, 1

    def __init__(self, function: Function) -> None:
        self.function = function

    def map(self, tasks: Iterator[Task]) -> Iterator[tuple[Any, Any]]:
        """Yield each task's key and result as it ends. A task is drawn only when it can start."""
        return ((key, self.function(argument)) for key, argument in tasks)

    def close(self) -> None:
        """Give up the calls under way."""


class _Workers(Pool):
    """A back end's threads, or its processes, each of which is sent the function once."""

    local = False

    def __init__(
        self, function: Function, backend: Any, capacity: int, name: str, ahead: bool
    ) -> None:
        self.function, self.capacity, self._backend, self._name = function, capacity, backend, name
        self._payload = None if getattr(backend, "uses_threads", False) else pack(function, name)
        self._token, self._ahead = uuid.uuid4().hex, ahead and self._payload is not None
        self._waited = SHORT_WAIT  # the longest recent wait for a reply
        self._running: dict[object, tuple[Task, Any]] = {}  # each task and its future
        self._replies: queue.SimpleQueue[tuple[object, Any]] = queue.SimpleQueue()
        self._stack = ExitStack()
        self._start()

    def map(self, tasks: Iterator[Task]) -> Iterator[tuple[Any, Any]]:
        while True:
            spare = self._ahead and self._waited < SHORT_WAIT
            while len(self._running) < self.capacity + spare and (task := next(tasks, None)):
                self._submit(task)
            if not self._running:
                return
            started = time.monotonic()
            task, result = self._wait()
            self._waited = max(time.monotonic() - started, WAIT_DECAY * self._waited)
            yield from self._recover(task) if result is DIED else [(task[0], result)]

    def close(self, broken: bool = False) -> None:
        with self._stack:
            if self._running or broken:
                self._backend.abort_everything(ensure_ready=False)

    def _start(self) -> None:
        theirs = self._backend.backend_kwargs
        start = os.getpid(), theirs.get("initializer"), theirs.get("initargs", ())
        settings = {"backend": self._backend, "initializer": _start_worker, "initargs": start}
        self._stack.enter_context(joblib.Parallel(self.capacity, **settings))
        self._backend.start_call()
        self._stack.callback(self._backend.stop_call)

    def _recover(self, first: Task) -> Iterator[tuple[Any, Any]]:
        """A dead process fails every call under way: rerun each alone to find which killed it."""
        suspects = [first]
        while self._running:
            task, result = self._wait()
            if result is DIED:
                suspects.append(task)
            else:
                yield task[0], result
        self._restart()
        for task in suspects:
            self._submit(task)
            if (result := self._wait()[1]) is DIED:
                self._restart()
            yield task[0], result

    def _restart(self) -> None:
        self.close(broken=True)  # the back end's own restart would forget the initializer
        self._start()

    def _submit(self, task: Task, payload: bytes | None = None) -> None:
        call = partial(_call, self.function, task[1])
        if self._payload is not None:  # as bytes, which no back end turns into a shared file
            call = partial(_call_remotely, self._token, payload, self._name, pickle.dumps(task[1]))
        key = object()
        self._running[key] = task, self._send(call, lambda reply: self._replies.put((key, reply)))

    def _wait(self) -> tuple[Task, Any]:
        """Return the next task to end, and its result."""
        while True:
            key, reply = self._next_reply()
            task, _ = self._running.pop(key)
            if answer := self._receive(reply):
                return task, answer[0]
            self._submit(task, self._payload)

    def _next_reply(self) -> tuple[object, Any]:
        while True:
            with suppress(queue.Empty):  # on Windows, Ctrl-C cannot end a wait without a limit
                return self._replies.get(timeout=POLL_SECONDS)

    def _send(self, call: Callable[[], Any], callback: Function) -> Any:
        try:
            return self._backend.submit(call, callback)
        except BrokenExecutor:  # a worker died since the last reply
            return callback(DIED)

    def _receive(self, reply: Any) -> list[Any]:
        try:
            return [DIED] if reply is DIED else self._backend.retrieve_result_callback(reply)
        except BrokenExecutor:
            return [DIED]


class _Cluster(_Workers):
    """Dask's workers. Its scheduler replaces those that die, and tries their tasks again."""

    def close(self, broken: bool = False) -> None:
        for _, future in self._running.values():
            future.release()

    def _start(self) -> None:
        self._client = self._backend.client

    def _recover(self, first: Task) -> Iterator[tuple[Any, Any]]:
        yield first[0], DIED

    def _next_reply(self) -> tuple[object, Any]:
        deserted = False
        while not deserted:
            with suppress(queue.Empty):
                return self._replies.get(timeout=CENSUS_SECONDS)
            with suppress(OSError):  # a scheduler that has gone cancels the tasks in due course
                deserted = self._client.status == "running" and not self._client.nthreads()
        message = "the Dask cluster has no worker left; waiting until one joins, or for Ctrl-C"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
        return super()._next_reply()

    def _send(self, call: Callable[[], Any], callback: Function) -> Any:
        if self._client.status != "running":
            raise CancelledError("the Dask scheduler has gone")
        future = self._client.submit(call, **self._backend.submit_kwargs | {"pure": False})
        future.add_done_callback(callback)
        return future

    def _receive(self, reply: Any) -> list[Any]:
        from distributed import KilledWorker

        try:
            return reply.result()
        except KilledWorker:
            return [DIED]


def pack(function: Function, name: str) -> bytes:
    """Pickle a function, be it a lambda or a closure."""
    try:
        return pickle.dumps(joblib.wrap_non_picklable_objects(function, keep_wrapper=False))
    except Exception as error:
        raise pickle.PicklingError(f"{name} cannot be sent to another process ({error})") from error


def unpack(payload: bytes, name: str) -> Function:
    """Undo `pack` in another process."""
    try:
        return pickle.loads(payload)
    except Exception as error:
        raise ValueError(f"a worker could not load {name}: {error!r}") from error


def _start_worker(client: int, initializer: Callable[..., Any] | None, arguments: Any) -> None:
    """Tie a local worker's life to the client's, and run the user's own initializer."""
    exit_with(client)
    if initializer is not None:
        initializer(*arguments)


def _call(function: Function, argument: Any) -> list[Any]:
    with joblib.parallel_config(backend="threading"):  # as in joblib's own nested calls
        return [function(argument)]


def _call_remotely(token: str, payload: bytes | None, name: str, argument: bytes) -> list[Any]:
    """Call on a worker, which keeps the function; an empty answer asks the client to send it."""
    if getattr(_loaded, "token", None) != token:
        if payload is None:
            return []
        with loading():
            _loaded.function, _loaded.token = unpack(payload, name), token
    return _call(_loaded.function, pickle.loads(argument))
