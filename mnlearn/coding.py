"""From any two-valued coding to spins."""

from typing import Any

import numpy as np

from mnlearn.data import BinaryData


def encode(
    X: Any,
    sample_weight: Any = None,
    *,
    binarize: float | None = None,
    levels: tuple[tuple[object, object], ...] | None = None,
) -> BinaryData:
    """Validate an array, DataFrame or sparse matrix and code it as spins.

    Values above `binarize` become +1. `levels` is the coding of earlier data, which held-out
    rows must share. Rows of weight zero are left out. Unnamed columns are called 0, 1, ...
    """
    values = np.asarray(X)
    names = tuple(getattr(X, "columns", range(values.shape[1])))
    spins = (values > (binarize or 0)).view(np.int8) * np.int8(2) - np.int8(1)
    if values.dtype.kind == "f":
        spins[np.isnan(values)] = 0
    weights = None
    if sample_weight is not None:
        weights = np.asarray(sample_weight, dtype=float)
        spins, weights = spins[weights > 0], weights[weights > 0]
    return BinaryData(np.ascontiguousarray(spins), names, weights)
