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


class VectorType(types.Type):
    def __init__(self, vector: Any) -> None:
        super().__init__(str(vector))
        self.vector = vector


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, kind.vector)


_LANES = VectorType(_VECTOR)


def repeated(builder: Any, value: Any, width: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, width)(ir.Undefined), value, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, width)(None))


def call(builder: Any, name: str, returns: Any, *args: Any) -> Any:
    """One of LLVM's own functions."""
    kind = ir.FunctionType(returns, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), args)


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
    return _LANES(types.float32), lambda _, builder, __, args: repeated(builder, args[0], WIDTH)


@intrinsic
def add_squared_gap(_: Any, total: Any, a: Any, b: Any) -> Any:
    """total + (a − b)²"""

    def build(_: Any, builder: Any, __: Any, args: Any) -> Any:
        gap = builder.fsub(args[1], args[2])
        return call(builder, f"fmuladd.v{WIDTH}f32", _VECTOR, gap, gap, args[0])

    return _LANES(_LANES, _LANES, _LANES), build


@intrinsic
def if_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", args[0], args[1]), args[2], args[3])

    return _LANES(_LANES, _LANES, _LANES, _LANES), build
