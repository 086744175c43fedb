"""Names for the kinds of array that both packages pass around."""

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
