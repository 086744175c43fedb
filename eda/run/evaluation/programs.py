"""An external program as the objective."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from eda.run.evaluation.objective import point_text
from mnlearn.common.checks import real_number
from mnlearn.common.processes import kill_tree

LONGEST_LINE = 200  # characters of output that are quoted in an error
_BETWEEN_PAIRS = re.compile(r"[\s,;]+")


class Program:
    """An objective that runs `command` once for each point.

    The program reads one line from standard input: 0 and 1, or a JSON object of named variables.
    As the last line of its output it prints a number, or named outcomes as a JSON object or as
    ``cost=3 tag=hi``, and it exits with status 0. Anything else is a failure.

    Parameters
    ----------
    command : the program and its arguments, as a list or as one string to split at spaces.
    timeout : the seconds after which a call is killed, with the processes that it started.
    shell : whether a shell interprets the command.
    """

    def __init__(
        self,
        command: str | Sequence[str | os.PathLike[str]],
        *,
        timeout: float | None = None,
        shell: bool = False,
    ) -> None:
        self.timeout = None if timeout is None else real_number("timeout", timeout, positive=True)
        self.shell = shell
        self.command: str | list[str]
        if isinstance(command, str):
            self.command = command if shell else split_command(command)
        else:
            self.command = " ".join(map(str, command)) if shell else [*map(str, command)]
        if not self.command:
            raise ValueError("the command is empty")
        if not shell and shutil.which(self.command[0]) is None:
            raise ValueError(f"cannot run {self.command[0]!r}: there is no such executable")

    def __repr__(self) -> str:
        return f"Program({self.command!r})"

    def __call__(self, x: ArrayLike | Mapping[str, Any]) -> float | dict[str, Any]:
        line = self._run(point_text(x, ascii=True) + "\n").strip().rpartition("\n")[2].strip()
        try:
            if line.startswith("{"):
                return json.loads(line)
            if "=" not in line:
                return float(line)
            pairs = (pair.split("=") for pair in _BETWEEN_PAIRS.split(re.sub(" *= *", "=", line)))
            return {name: _outcome(value) for name, value in pairs}
        except ValueError:
            raise ValueError(
                f"the program printed {_last_line(line)!r}, not a number or named outcomes"
            ) from None

    def _files(self) -> list[str]:
        """Return the files that the command names, the program's own among them."""
        words = self.command
        if isinstance(words, str):
            try:
                words = split_command(words, operators=True)
            except ValueError:  # a shell takes more than can be split here
                words = self.command.split()  # type: ignore[union-attr]
        found = [shutil.which(word) or word for word in words[: None if self.shell else 1]]
        paths = [*found, *words, *(word.partition("=")[2] for word in words)]
        return [path for path in paths if os.path.isfile(path) and os.access(path, os.R_OK)]

    def _run(self, text: str) -> str:
        with subprocess.Popen(
            self.command,
            shell=self.shell,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
            start_new_session=True,
        ) as process:
            try:
                output, complaints = process.communicate(text, self.timeout)
            except subprocess.TimeoutExpired:
                raise timed_out(self.timeout) from None
            finally:
                if process.returncode is None:
                    kill_tree(process.pid)
        if process.returncode:
            status = f"the program exited with status {process.returncode}"
            raise ChildProcessError(f"{status}: {_last_line(complaints)}".removesuffix(": "))
        return output


def _outcome(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def timed_out(seconds: float | None) -> TimeoutError:
    return TimeoutError(f"the call timed out after {seconds:g} s")


def split_command(command: str, operators: bool = False) -> list[str]:
    """Split at spaces outside quotes, and with `operators` at a shell's ; & | < > ( ) too."""
    words = shlex.shlex(command, posix=True, punctuation_chars=operators)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":  # backslashes and apostrophes are plain characters of a path
        words.escape, words.quotes = "", '"'
    return list(words)


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2][-LONGEST_LINE:]
