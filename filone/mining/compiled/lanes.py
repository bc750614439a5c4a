"""A SIMD vector of float32 for kernels, since LLVM will not keep a tile in registers unasked.

It spans two hardware registers; LLVM splits it to suit whatever processor it compiles for.
"""

from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

WIDTH = 32 if llvm.get_host_cpu_features().get("avx512f") else 16

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INDEX = ir.IntType(32)


class _LanesType(types.Type):
    pass


_LANES = _LanesType(f"float32x{WIDTH}")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, _VECTOR)


def _row(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """The address of one row of a contiguous array with WIDTH columns."""
    array = context.make_array(signature.args[0])(context, builder, args[0])
    start = builder.gep(array.data, [builder.mul(args[1], args[1].type(WIDTH))])
    return builder.bitcast(start, _VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_row(context, builder, signature, args), align=4)

    return _LANES(array, types.intp), build


@intrinsic
def store(_: Any, array: Any, row: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _row(context, builder, signature, args), align=4)

    return types.void(array, types.intp, _LANES), build


@intrinsic
def splat(_: Any, number: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, args: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), args[0], _INDEX(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, WIDTH)(None))

    return _LANES(types.float32), build


@intrinsic
def add_squared_gap(_: Any, total: Any, a: Any, b: Any) -> Any:
    """total + (a − b)²"""

    def build(_: Any, builder: Any, __: Any, args: Any) -> Any:
        fused = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_VECTOR, [_VECTOR] * 3), f"llvm.fmuladd.v{WIDTH}f32"
        )
        gap = builder.fsub(args[1], args[2])
        return builder.call(fused, [gap, gap, args[0]])

    return _LANES(_LANES, _LANES, _LANES), build


@intrinsic
def if_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", args[0], args[1]), args[2], args[3])

    return _LANES(_LANES, _LANES, _LANES, _LANES), build
