"""The kinds of array and argument that both packages pass around."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Spins = NDArray[np.int8]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]
Indices32 = NDArray[np.int32]
Counts = NDArray[np.int64]
Words = NDArray[np.uint64]
File = str | os.PathLike[str]


def plain(value: Any) -> Any:
    """Return one of numpy's scalars as Python's, and any other value as it is."""
    return value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value
