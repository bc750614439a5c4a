"""Arrays for kernels to write into: aligned, or of a size that is not known in advance."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable
from numpy.typing import NDArray

from filone.arrays import Ints
from filone.mining.compiled.kernel import kernel

CACHE_LINE = 64  # bytes


@register_jitable
def aligned_empty(shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    """Starts on a cache line: a vector that straddles two takes two loads. Kernels may call it."""
    size = 1
    for length in shape:
        size *= length
    memory = np.empty(size + CACHE_LINE, dtype)
    start = -np.int64(memory.ctypes.data) % CACHE_LINE // memory.itemsize
    return memory[start : start + size].reshape(shape)


@register_jitable
def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    array: NDArray[Any] = aligned_empty(shape, dtype)
    array.fill(0)
    return array


@kernel
def grown(buffer: Ints, used: int) -> Ints:
    larger = np.empty(2 * len(buffer), buffer.dtype)
    for index in range(used):
        larger[index] = buffer[index]
    return larger


@intrinsic
def copy_padded(_: Any, target: Any, at: Any, source: Any, start: Any, size: Any) -> Any:
    """Copies `size` elements rounded up to 16, which for short runs is one move and no branch."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        target, source = (
            context.make_array(signature.args[n])(context, builder, args[n]) for n in (0, 2)
        )
        run = ir.VectorType(context.get_data_type(signature.args[0].dtype), 16).as_pointer()
        with cgutils.for_range_slice(builder, args[4].type(0), args[4], args[4].type(16)) as (
            done,
            _,
        ):
            to, of = (
                builder.bitcast(builder.gep(array.data, [builder.add(first, done)]), run)
                for array, first in ((target, args[1]), (source, args[3]))
            )
            builder.store(builder.load(of, align=1), to, align=1)

    return types.void(target, types.intp, source, types.intp, types.intp), build
