"""Rows drawn from a model file."""

import pandas as pd

from mnlearn.common.activity import doing
from mnlearn.common.checks import whole_number
from mnlearn.common.types import File
from mnlearn.model import IsingModel


def draw_table(
    file: File, rows: int, sweeps: int | None, seed: int | None, approximate: bool = False
) -> pd.DataFrame:
    """Return rows from a model file, under a header that reads as one."""
    if seed is not None:
        whole_number("seed", seed, least=0)
    model = IsingModel.load(file)
    model = model.approximate() if approximate else model
    doing("Sampling the model")
    numbered = model.names == tuple(range(model.n))  # a header of 0, 1 would be read as a row
    names = [f"x{k + 1}" for k in range(model.n)] if numbered else list(map(str, model.names))
    return pd.DataFrame(model.sample(rows, sweeps, seed), columns=names)
