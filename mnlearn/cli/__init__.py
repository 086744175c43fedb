"""The `mnlearn` command."""

from collections.abc import Sequence

from mnlearn.common.cli.commands import run_commands

COMMANDS = ("fit", "sample", "stability", "compare", "study", "power", "benchmark")


def main(argv: Sequence[str] | None = None) -> int:
    return run_commands(
        "mnlearn", "Learn networks of binary, ordered and continuous variables.", COMMANDS, argv
    )
