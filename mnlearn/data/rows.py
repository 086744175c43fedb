"""New rows for an existing model: its columns, in its order and its coding."""

from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
import pandas as pd

from mnlearn.common.wording import listing
from mnlearn.data.binary import BinaryData, Levels
from mnlearn.data.cells.keys import tidy_name
from mnlearn.data.coding import coded_frame, encode
from mnlearn.data.recoding import Form


def encode_rows(
    X: Any,
    names: tuple[Hashable, ...],
    levels: tuple[Levels, ...] | None,
    sample_weight: Any = None,
    continuous: Collection[int] = (),
    form: Form = None,
) -> BinaryData:
    """Code `X` by `levels`, or else as codes 0, 1, … or ±1. `continuous` columns are cut at them.

    No column is judged by its own values, since in a few rows any of them may be constant.
    """
    levels = levels or ((0, 1),) * len(names)
    if isinstance(X, BinaryData):
        sample_weight = X.weights if sample_weight is None else sample_weight
        X = coded_frame(X)
    rows = _aligned(X, names)
    return encode(rows, sample_weight, levels=levels, continuous=continuous, form=form)


def _aligned(X: Any, names: tuple[Hashable, ...]) -> Any:
    if isinstance(X, pd.Series):
        X = X.to_frame().T
    if isinstance(X, pd.DataFrame):
        X = _by_name(X, names)
    elif np.ndim(X) == 1:
        X = X[None] if isinstance(X, np.ndarray) else [X]
    shape = np.shape(X)
    if len(shape) != 2 or shape[1] != len(names):
        raise ValueError(f"the model has {len(names)} variables, but the rows have shape {shape}")
    return X


def _by_name(table: pd.DataFrame, names: tuple[Hashable, ...]) -> pd.DataFrame:
    """Pick the model's columns. Where either side has no names, go by position."""
    columns = list(table.columns)
    for key in (lambda label: label, str, tidy_name):  # a file turns the name 7 into "7"
        position = {key(column): k for k, column in enumerate(columns)}
        if all(key(name) in position for name in names):
            return table.iloc[:, [position[key(name)] for name in names]]
    if list(range(len(names))) in (columns, list(names)):
        return table
    absent = [name for name in names if tidy_name(name) not in position]
    raise ValueError(f"the table lacks the model's columns {listing(absent, 5)}")
