"""The chain's table, and ways to write and read it, for the tests of `read_table`."""

import io
from pathlib import Path

import numpy as np
import pandas as pd

import mnlearn

DATA = Path(__file__).parent / "samples"
MESSY, FAULTS = DATA / "messy", DATA / "faults"
CLEAN = pd.read_csv(MESSY / "clean.csv").astype(np.int8)
CHAIN = CLEAN.rename(columns={"appétit": "appetite"})


def read(content, **options):
    content = content.encode() if isinstance(content, str) else content
    return mnlearn.read_table(io.BytesIO(content), **options)


def saved(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def said(table):
    return "\n".join(table.attrs["notices"])


def assert_same(table, expected):
    assert sorted(table.columns) == sorted(expected.columns)
    assert np.array_equal(table[expected.columns], expected.astype(float), equal_nan=True)
