"""Kernels that every first run waits for, and that must compile quickly."""

from functools import partial

from mnlearn.common.jit import kernel

# Such a kernel fills arrays that it is given, and has loops but no array expressions. It then needs
# neither reference counts nor numba's rewrites, which take time to compile.
lean_kernel = partial(kernel, _nrt=False, no_rewrites=True)
