"""Names for the arrays that optimisers and objectives exchange."""

import numpy as np
from numpy.typing import NDArray

from mnlearn.common.types import Floats

Bits = NDArray[np.int8]  # 0/1, as optimisers keep points
Points = NDArray[np.int64]  # 0/1, as objectives get them: wide enough for users' arithmetic
Values = Floats  # one a point
Levels = NDArray[np.int64]  # for each variable, the index of its value
