"""The one way that kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import UserProvidedCacheLocator

from filone.mining.cache import kernel_folder

Function = TypeVar("Function", bound=Callable[..., Any])


class ContentLocator(UserProvidedCacheLocator):
    """Finds a kernel by its code, not its path, so that a reinstalled Filone keeps its cache."""

    def __init__(self, function: Callable[..., Any], path: str) -> None:
        super().__init__(function, path)
        self._cache_path = str(kernel_folder(function.__module__))

    @classmethod
    def from_function(cls, function: Callable[..., Any], path: str) -> "ContentLocator":
        return cls(function, path)


def kernel(function: Function, **options: Any) -> Function:
    """Without `nogil`, a long kernel would stop the job's heartbeat."""
    numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.{ContentLocator.__name__}"
    compile_lazily = numba.njit(nogil=True, cache=True, error_model="numpy", **options)
    return cast(Function, compile_lazily(function))


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be split across SIMD lanes: the same way on every run."""
    return kernel(function, fastmath={"reassoc", "contract"})


def lean_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, so passing arrays around costs no reference counting."""
    return kernel(function, _nrt=False)


def inlined_kernel(function: Function) -> Function:
    """A lean kernel that becomes part of its callers, so that its vectors stay in registers."""
    return kernel(function, _nrt=False, forceinline=True)
