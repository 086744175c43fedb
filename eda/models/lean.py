"""`lean_kernel`, for the modules of `auto` that import it from here."""

from mnlearn.common.jit import lean_kernel

__all__ = ["lean_kernel"]
