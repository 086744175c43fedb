"""Independent rows of spins."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mnlearn.sampling.chains import Chains


def draw(
    couplings: sparse.csr_array,
    fields: NDArray[np.float64],
    count: int,
    rng: np.random.Generator,
    sweeps: int | None = None,
) -> NDArray[np.int8]:
    chains = Chains(couplings, fields, rng)
    spins = chains.random(count)
    if sweeps is None:
        chains.run(spins, np.minimum(np.linspace(0, 2, 256), 1))
    else:
        chains.sweep(spins, np.ones(sweeps))
    return spins
