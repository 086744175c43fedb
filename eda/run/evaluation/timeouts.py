"""A time limit for a Python objective.

Only a process can be stopped wherever it hangs, so the objective runs in a child that serves one
call after another and is replaced when it has been killed. The pool's workers cannot serve: joblib
kills all of them or none, and starts none within a thread or a Dask worker.
"""

import os
import pickle
import subprocess
import sys
import threading
import weakref
from contextlib import suppress
from typing import Any

from eda.run.evaluation.objective import Evaluate, Failure, Outcome
from eda.run.evaluation.programs import timed_out
from eda.types import Points
from mnlearn.common.pool import pack, unpack
from mnlearn.common.processes import exit_with, kill_tree


class TimeLimited:
    """Evaluate in a child process, and kill it when a call takes more than `seconds`."""

    def __init__(self, evaluate: Evaluate, seconds: float) -> None:
        try:
            self._payload = pack(evaluate, "the objective")
        except pickle.PicklingError as error:
            raise ValueError(f"timeout needs a process to kill, but {error}") from None
        self._seconds = seconds
        self._idle: list[_Child] = []

    def __call__(self, points: Points) -> list[Outcome]:
        try:
            child = self._idle.pop()
        except IndexError:
            child = _Child(self._payload)
        try:
            outcomes = child.evaluate(points, self._seconds)
        except (TimeoutError, ChildProcessError) as error:
            return [Failure.of(error)] * len(points)
        if not child.expired:
            self._idle.append(child)
        return outcomes

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_idle": []}

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()


class _Child:
    def __init__(self, payload: bytes) -> None:
        self.expired = False
        self._process = subprocess.Popen(
            [sys.executable, "-c", f"from {__name__} import _serve; _serve({os.getpid()})"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,
        )
        self.close = weakref.finalize(self, _dispose, self._process)
        if complaint := self._exchange(payload):  # starting up is not on the clock
            self.close()
            raise ValueError(complaint)

    def evaluate(self, points: Points, seconds: float) -> list[Outcome]:
        timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), self._expire)
        timer.daemon = True
        timer.start()
        try:
            return self._exchange(points)
        except ChildProcessError:
            if self.expired:
                raise timed_out(seconds) from None
            raise
        finally:
            timer.cancel()
            timer.join()

    def _expire(self) -> None:
        self.expired = True
        kill_tree(self._process.pid)

    def _exchange(self, request: Any) -> Any:
        requests: Any = self._process.stdin
        replies: Any = self._process.stdout
        try:
            pickle.dump(request, requests)
            requests.flush()
            return pickle.load(replies)
        except BaseException as error:
            self.close()
            # Windows answers a write to a dead pipe with EINVAL, a plain OSError.
            if not isinstance(error, EOFError | OSError | pickle.UnpicklingError):
                raise
        raise ChildProcessError(f"its process died with status {self._process.returncode}")


def _dispose(process: subprocess.Popen[bytes]) -> None:
    kill_tree(process.pid)
    with suppress(OSError), process:
        pass  # leaving the block closes the pipes and reaps the process


def _serve(parent: int) -> None:
    """Answer the parent through standard output, which the objective's own prints must avoid."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    exit_with(parent)

    def reply(message: Any) -> None:
        sys.stdout.flush()
        pickle.dump(message, replies)
        replies.flush()

    try:
        evaluate = unpack(pickle.load(requests), "the objective")
    except ValueError as error:
        return reply(str(error))
    reply(None)
    with suppress(EOFError):
        while True:
            reply(evaluate(pickle.load(requests)))
