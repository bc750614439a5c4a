"""A tile of float64 that stays in registers, and that may be loaded or stored in part."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from filone.mining.compiled.lanes import WIDTH, VectorType, call, repeated

TILE = WIDTH  # four hardware registers

_VECTOR = ir.VectorType(ir.DoubleType(), TILE)
_TILE = VectorType(_VECTOR)
_SUFFIX = f"v{TILE}f64"


def _stretch(context: Any, builder: Any, signature: Any, args: Any) -> tuple[Any, Any]:
    """From a contiguous array, a flat index and a size: an address, and which lanes are in use."""
    array = context.make_array(signature.args[0])(context, builder, args[0])
    lanes = ir.VectorType(args[2].type, TILE)(list(range(TILE)))
    mask = builder.icmp_signed("<", lanes, repeated(builder, args[2], TILE))
    return builder.bitcast(builder.gep(array.data, [args[1]]), _VECTOR.as_pointer()), mask


@intrinsic
def load(_: Any, array: Any, start: Any, size: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address, mask = _stretch(context, builder, signature, args)
        name, alignment = f"masked.load.{_SUFFIX}.p0", ir.IntType(32)(8)
        return call(builder, name, _VECTOR, address, alignment, mask, _VECTOR(None))

    return _TILE(array, types.intp, types.intp), build


@intrinsic
def store(_: Any, array: Any, start: Any, size: Any, tile: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address, mask = _stretch(context, builder, signature, args)
        name, alignment = f"masked.store.{_SUFFIX}.p0", ir.IntType(32)(8)
        call(builder, name, ir.VoidType(), args[3], address, alignment, mask)

    return types.void(array, types.intp, types.intp, _TILE), build


def _lanewise(signature: Any, emit: Callable[..., Any]) -> tuple[Any, Any]:
    return signature, lambda _, builder, __, args: emit(builder, *args)


@intrinsic
def splat(_: Any, number: Any) -> Any:
    return _lanewise(_TILE(types.float64), lambda builder, value: repeated(builder, value, TILE))


@intrinsic
def gap(_: Any, a: Any, b: Any) -> Any:
    return _lanewise(_TILE(_TILE, _TILE), ir.IRBuilder.fsub)


@intrinsic
def product(_: Any, a: Any, b: Any) -> Any:
    return _lanewise(_TILE(_TILE, _TILE), ir.IRBuilder.fmul)


@intrinsic
def add_product(_: Any, total: Any, a: Any, b: Any) -> Any:
    def emit(builder: Any, total: Any, a: Any, b: Any) -> Any:
        return call(builder, f"fmuladd.{_SUFFIX}", _VECTOR, a, b, total)

    return _lanewise(_TILE(_TILE, _TILE, _TILE), emit)


@intrinsic
def absolute(_: Any, a: Any) -> Any:
    return _lanewise(_TILE(_TILE), lambda builder, a: call(builder, f"fabs.{_SUFFIX}", _VECTOR, a))


@intrinsic
def root(_: Any, a: Any) -> Any:
    return _lanewise(_TILE(_TILE), lambda builder, a: call(builder, f"sqrt.{_SUFFIX}", _VECTOR, a))


@intrinsic
def is_nonzero(_: Any, a: Any) -> Any:
    """As 1 or 0."""

    def emit(builder: Any, a: Any) -> Any:
        zero = _VECTOR(None)
        return builder.select(builder.fcmp_ordered("!=", a, zero), _VECTOR([1.0] * TILE), zero)

    return _lanewise(_TILE(_TILE), emit)


@intrinsic
def larger(_: Any, a: Any, b: Any) -> Any:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", a, b), a, b)

    return _lanewise(_TILE(_TILE, _TILE), emit)


@intrinsic
def below(_: Any, a: Any, b: Any) -> Any:
    """A bit for each lane in which `a` is less than `b`."""

    def emit(builder: Any, a: Any, b: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(TILE))
        return builder.zext(bits, ir.IntType(64))

    return _lanewise(types.uint64(_TILE, _TILE), emit)


@intrinsic
def lane(_: Any, tile: Any, place: Any) -> Any:
    return _lanewise(types.float64(_TILE, types.intp), ir.IRBuilder.extract_element)
