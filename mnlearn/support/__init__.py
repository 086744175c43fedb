"""Helpers that release 0.1.0 made public. The packages themselves use `mnlearn.common`."""

from mnlearn.common.cli.commands import run_commands
from mnlearn.common.experiment_cells import run_cells
from mnlearn.common.files import staged_output, write_csv
from mnlearn.common.imported import Imported
from mnlearn.common.jit import kernel
from mnlearn.common.parallel import cluster, progress
from mnlearn.common.selection import (
    boltzmann_selection,
    tournament_selection,
    truncation_selection,
)
from mnlearn.support import arguments

__all__ = [
    "Imported",
    "arguments",
    "boltzmann_selection",
    "cluster",
    "kernel",
    "progress",
    "run_cells",
    "run_commands",
    "staged_output",
    "tournament_selection",
    "truncation_selection",
    "write_csv",
]
