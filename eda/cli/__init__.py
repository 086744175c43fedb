"""The `eda` command."""

from collections.abc import Sequence

from mnlearn.common.cli.commands import run_commands

COMMANDS = ("run", "suggest", "benchmark", "reproduce")


def main(argv: Sequence[str] | None = None) -> int:
    return run_commands("eda", "Optimise black-box functions and experiments.", COMMANDS, argv)
