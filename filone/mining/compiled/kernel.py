"""The one way that kernels are compiled."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, UserProvidedCacheLocator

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


class _Cache(FunctionCache):
    """A kernel may be compiled for its caller's tuples, whose code its own folder does not cover.

    They are keyed as text: numba would unpickle them, even once an upgrade has removed them.
    """

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        _, *rest = super()._index_key(sig, codegen)
        return repr(sig), tuple(folders_of_tuples(sig)), *rest


def folders_of_tuples(types: Iterable[Any]) -> Iterator[str]:
    for each in types:
        if isinstance(each, numba.types.BaseNamedTuple):
            yield kernel_folder(each.instance_class.__module__).name
        if isinstance(each, numba.types.BaseTuple):
            yield from folders_of_tuples(each.types)


def kernel(function: Function, **options: Any) -> Function:
    """Without `nogil`, a long kernel would stop the job's heartbeat."""
    numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.{ContentLocator.__name__}"
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
    dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be split across SIMD lanes: the same way on every run."""
    return kernel(function, fastmath={"reassoc", "contract"})


def lean_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, so passing arrays around costs no reference counting."""
    return kernel(function, _nrt=False)


def inlined_kernel(function: Function) -> Function:
    """A lean kernel that becomes part of its callers, so that its vectors stay in registers."""
    return kernel(function, _nrt=False, forceinline=True)
