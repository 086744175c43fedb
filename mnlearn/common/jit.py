"""The one way in which hot loops are compiled."""

from collections.abc import Callable
from typing import Any

import numba


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Return a decorator that compiles a serial function which releases the GIL.

    Kernels are serial because numba's ``parallel=True`` aborts under fork or under threads,
    depending on its threading layer; joblib runs them side by side instead. A kernel may call
    only `quick_exp` and kernels of its own file, since numba's cache misses changes in any other.
    """

    def compile_lazily(function: Callable[..., Any]) -> Any:
        settings = {"nogil": True, "error_model": "numpy", **options}
        try:
            return numba.njit(cache=True, **settings)(function)
        except RuntimeError:  # no cache folder is writable: compile in each process
            return numba.njit(**settings)(function)

    return compile_lazily


@kernel(inline="always")
def quick_exp(x: float) -> float:
    """Return exp(x), clipped to |x| ≤ 40, in arithmetic that vectorises as the library's does not.

    Callers compile this into themselves, so clear their caches if you change it.
    """
    x = (40.0 if x > 40.0 else -40.0 if x < -40.0 else x) * (1 / 256)
    series = 1.0
    for order in range(7, 0, -1):
        series = 1.0 + series * x * (1 / order)
    for _ in range(8):
        series *= series
    return series
