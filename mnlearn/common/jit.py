"""The one way in which hot loops are compiled."""

import math
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache, partial, wraps
from typing import Any

import numba
import numpy as np
from numba.core import event

from mnlearn.common.types import Floats, Singles

_INTERPRETED = 0.15  # seconds in all, a fifth of what it takes to compile
_SMALL = 15_000  # array elements
# For a kernel that only others call. Were it not inlined, a fresh compilation and the cache would
# run different copies of it, whose sums round differently.
INNER = {"fastmath": True, "forceinline": True, "no_cpython_wrapper": True}


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Return a decorator that compiles a serial function which releases the GIL.

    Kernels are serial because numba's ``parallel=True`` aborts under fork or under threads,
    depending on its threading layer; joblib runs them side by side instead. A kernel may call
    only kernels of this file and of its own, since numba's cache misses changes in any other.
    """

    def compile_lazily(function: Callable[..., Any]) -> Any:
        settings = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
        try:
            return numba.njit(cache=True, **settings)(function)
        except RuntimeError:  # no cache folder is writable: compile in each process
            return numba.njit(**settings)(function)

    return compile_lazily


# For kernels that every first run waits for. One that fills the arrays it is given, with loops but
# no array expressions, needs neither reference counts nor numba's rewrites, which compile slowly.
# So does ``shape[1]``: unpack the shape.
lean_kernel = partial(kernel, _nrt=False, no_rewrites=True)


def kernel_if_busy(function: Callable[..., Any]) -> Any:
    """Make a `kernel` of a function of arrays, but interpret its first few calls if they are small.

    They take less time than to compile. Results are the same to the last bit, as long as the
    function keeps to float64 and the four operations.
    """
    compiled, spent = kernel()(function), 0.0

    @wraps(function)
    def call(*arrays: Any) -> Any:
        nonlocal spent
        if spent > _INTERPRETED or sum(array.size for array in arrays) > _SMALL:
            spent = math.inf
            return compiled(*arrays)
        started, result = time.thread_time(), function(*arrays)
        spent += time.thread_time() - started
        return result

    return call


def on_first_compilation(action: Callable[[], None]) -> AbstractContextManager[Any]:
    """Return a context in which `action` is called before the first kernel is compiled."""
    once = cache(action)

    class Listener(event.Listener):
        def on_start(self, event: object) -> None:
            once()

        def on_end(self, event: object) -> None:
            pass

    return event.install_listener("numba:compile", Listener())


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


@kernel(**INNER)
def add_products(Z: Singles, size: int, sums: Floats) -> None:
    """Add the products of the first `size` rows of Z to the lower triangle of `sums`.

    That needs room for two more rows and columns. Nine sums at a time stay in registers, which is
    two to five times as fast as BLAS on so few rows. Clear the callers' caches if you change this.
    """
    last = size - 1
    for a in range(0, size, 3):
        x0, x1, x2 = Z[a], Z[min(a + 1, last)], Z[min(a + 2, last)]
        for b in range(0, a + 1, 3):
            y0, y1, y2 = Z[b], Z[min(b + 1, last)], Z[min(b + 2, last)]
            s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = s8 = np.float32(0)
            for r in range(len(x0)):
                t, u, v, x, y, z = x0[r], x1[r], x2[r], y0[r], y1[r], y2[r]
                s0, s1, s2 = s0 + t * x, s1 + t * y, s2 + t * z
                s3, s4, s5 = s3 + u * x, s4 + u * y, s5 + u * z
                s6, s7, s8 = s6 + v * x, s7 + v * y, s8 + v * z
            tile = s0, s1, s2, s3, s4, s5, s6, s7, s8
            for k in range(9):
                sums[a + k // 3, b + k % 3] += tile[k]
