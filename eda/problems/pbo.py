"""IOHprofiler's pseudo-Boolean suite in a form that can travel to other processes."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from eda.problems.base import Problem
from mnlearn.common.checks import whole_number
from mnlearn.common.types import Floats, Mask


class PBO(Problem):
    """Function 1 to 25 of ioh's PBO suite. Its structure is hidden, so `graph` is complete.

    `optimum` is None wherever the one that ioh 0.4 states cannot be trusted.
    """

    def __init__(self, n: int, function: int = 1, instance: int = 1) -> None:
        n = whole_number("n", n)
        self._function = whole_number("function", function)
        self._instance = whole_number("instance", instance)
        if function > 25:
            raise ValueError(f"the PBO suite has the functions 1 to 25, not {function}")
        super().__init__(n, f"pbo{function}.{instance}-{n}", [tuple(range(n))])
        self.optimum = trusted_optimum(self._native)

    @cached_property
    def _native(self) -> Any:
        try:
            import ioh
        except ImportError:
            raise ValueError("the PBO suite needs the package 'ioh'") from None
        return ioh.get_problem(self._function, self._instance, self.n, ioh.ProblemClass.PBO)

    def _evaluate(self, ones: Mask) -> Floats:
        return np.array([self._native(x) for x in ones.astype(int).tolist()], dtype=np.float64)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_native"}


def trusted_optimum(native: Any) -> float | None:
    """Return the optimum that ioh states for one of its PBO problems, unless it may be wrong."""
    meta, stated = native.meta_data, float(native.optimum.y)
    function, n = meta.problem_id, meta.n_variables
    unsure = (
        function in (18, 25)
        or (function == 24 and n % 5 != 0)
        or (function in (22, 23) and meta.instance != 1)
        or (function == 23 and n in (4, 9))  # two or three queens do not fit their board
    )
    return stated if math.isfinite(stated) and not unsure else None
