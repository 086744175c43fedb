"""The table of a network's edges."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from mnlearn.common.types import Floats, Indices


def pair_table(pairs: Indices, names: Sequence[Hashable]) -> pd.DataFrame:
    """Return the source and target of each flat position in an (n, n) matrix."""
    first, second = np.divmod(pairs, len(names))
    return pd.DataFrame({"source": [names[i] for i in first], "target": [names[j] for j in second]})


def edge_positions(couplings: Floats) -> Indices:
    """Return the flat positions of the edges in the upper triangle."""
    first, second = np.nonzero(couplings)
    return (first * len(couplings) + second)[first < second]


def edge_list(couplings: sparse.csr_array) -> list[tuple[int, int, float]]:
    """Return (i, j, J_ij) for every coupling, by position, with i < j."""
    upper = sparse.triu(couplings, format="coo")
    return list(zip(upper.row.tolist(), upper.col.tolist(), upper.data.tolist(), strict=True))


def edge_table(couplings: Floats, names: Sequence[Hashable]) -> pd.DataFrame:
    """Return the edges as source, target and coupling, strongest first."""
    pairs = edge_positions(couplings)
    pairs = pairs[np.argsort(-abs(couplings.flat[pairs]), kind="stable")]
    return pair_table(pairs, names).assign(coupling=couplings.flat[pairs])
