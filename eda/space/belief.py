"""A user's belief about which variables interact."""

from typing import Any

import numpy as np

from eda.space.coding import BitCoding
from mnlearn.common.types import Indices


def believed_pairs(graph: Any, coding: BitCoding) -> Indices:
    """Return a graph's edges as rows of two places among the searched variables."""
    pairs = np.array(list(coding.over_bits(graph).edges()), dtype=np.intp).reshape(-1, 2)
    return coding.owners[pairs]
