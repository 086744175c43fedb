"""What both command-line programs do alike: dispatch, warnings, errors and exit codes."""

import argparse
import io
import os
import signal
import sys
import threading
import warnings
from collections.abc import Sequence
from importlib import import_module


def run_commands(
    program: str, description: str, commands: Sequence[str], argv: Sequence[str] | None
) -> int:
    """Run one of the modules ``<program>.cli.<command>`` and return the exit code.

    Such a module has a docstring, whose first line is its help, ``add_arguments(parser)`` and
    ``run(arguments)``. It imports heavy libraries inside ``run``, so that ``--help`` is quick.
    `ValueError` and `OSError` mean bad input: one message and exit code 2.
    """
    parser = argparse.ArgumentParser(prog=program, description=description)
    choices = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name in commands:
        module = import_module(f"{program}.cli.{name}")
        text = module.__doc__ or ""
        command = choices.add_parser(name, help=text.partition("\n")[0], description=text)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may lack a name's letters
    arguments = parser.parse_args(argv)
    in_main = threading.current_thread() is threading.main_thread()
    if ours := in_main and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
        signal.signal(signal.SIGTERM, _terminate)
    try:
        code = _run(program, arguments)
    finally:
        terminated = ours and signal.signal(signal.SIGTERM, signal.SIG_DFL) is signal.SIG_DFL
    return 128 + signal.SIGTERM if terminated else code


def closing_line(out: str | None, written: str = "tables and plots") -> str:
    """Say where the results are, or how to get them."""
    return f"Add --out DIR for {written}." if out is None else f"Wrote {written} to {out}"


def _run(program: str, arguments: argparse.Namespace) -> int:
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda text, *_, **__: print(f"warning: {text}", file=sys.stderr)
            code = arguments.run(arguments) or 0
        sys.stdout.flush()
        return code
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError, MemoryError) as error:
        print(f"{program}: error: {_describe(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(f"{program}: interrupted", file=sys.stderr)
        return 130


def _terminate(*_: object) -> None:
    """Let a first SIGTERM, as from a batch system, end the command in good order."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # which also tells that it came
    if callable(on_ctrl_c := signal.getsignal(signal.SIGINT)):
        on_ctrl_c(signal.SIGINT, None)  # a run notes it, in case its objective swallows it
    raise KeyboardInterrupt


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, MemoryError):
        return f"not enough memory ({error})" if str(error) else "not enough memory"
    return str(error)
