"""The one way that kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from filone.mining.cache import kernel_folder

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, **options: Any) -> Function:
    """Without `nogil`, a long kernel would stop the job's heartbeat."""
    package = function.__module__.split(".")[2]
    numba.config.CACHE_DIR = str(kernel_folder(package))
    compile_lazily = numba.njit(nogil=True, cache=True, error_model="numpy", **options)
    return cast(Function, compile_lazily(function))


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be split across SIMD lanes: the same way on every run."""
    return kernel(function, fastmath={"reassoc", "contract"})


def lean_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, so passing arrays around costs no reference counting."""
    return kernel(function, _nrt=False)
