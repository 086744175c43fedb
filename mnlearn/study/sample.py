"""Rows drawn from a model file."""

import pandas as pd

from mnlearn.common.checks import whole_number
from mnlearn.common.files import write_csv
from mnlearn.common.folder import output_file
from mnlearn.common.types import File
from mnlearn.common.wording import counted
from mnlearn.model import IsingModel


def draw_table(file: File, rows: int, sweeps: int | None, seed: int | None) -> pd.DataFrame:
    """Return rows from a model file, under a header that reads as one."""
    if seed is not None:
        whole_number("seed", seed, least=0)
    model = IsingModel.load(file)
    numbered = model.names == tuple(range(model.n))  # a header of 0, 1 would be read as a row
    names = [f"x{k + 1}" for k in range(model.n)] if numbered else list(map(str, model.names))
    return pd.DataFrame(model.sample(rows, sweeps, seed), columns=names)


def save_drawn_table(file: File, rows: int, sweeps: int | None, seed: int | None, out: File) -> str:
    """Write `draw_table` to `out`, and return a summary."""
    with output_file(out, [file]) as scratch:
        write_csv(table := draw_table(file, rows, sweeps, seed), scratch)
    return f"Wrote {counted(len(table), 'row')} of {counted(table.shape[1], 'variable')} to {out}"
