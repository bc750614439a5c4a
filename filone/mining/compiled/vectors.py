"""SIMD vectors for kernels, used like numbers: LLVM will not keep a tile in registers unasked.

A vector has the precision of the array that it came from, and LLVM splits it to suit the processor.
Only `add_product` is fused, so otherwise a lane computes just what Python would.
"""

import operator
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

#: Two hardware registers of float32, or four of float64.
WIDTH = 32 if llvm.get_host_cpu_features().get("avx512f") else 16

_ELEMENTS = {types.float32: ir.FloatType(), types.float64: ir.DoubleType()}
_INDEX = ir.IntType(32)


class _Lanes(types.Type):
    def __init__(self, dtype: Any, width: int) -> None:
        super().__init__(f"{type(self).__name__}({dtype}, {width})")
        self.dtype, self.width = dtype, width


class _Vector(_Lanes):
    pass


class _Mask(_Lanes):
    """What comparing vectors gives."""


@register_model(_Vector)
@register_model(_Mask)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        element = _ELEMENTS[kind.dtype] if isinstance(kind, _Vector) else ir.IntType(1)
        super().__init__(manager, kind, ir.VectorType(element, kind.width))


def call(builder: Any, name: str, returns: Any, *args: Any) -> Any:
    """One of LLVM's own functions."""
    kind = ir.FunctionType(returns, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), args)


def _suffix(vector: Any) -> str:
    return f"v{vector.count}{vector.element.intrinsic_name}"


def _repeated(builder: Any, value: Any, width: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, width)(ir.Undefined), value, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, width)(None))


def _lanewise(like: _Lanes, emit: Callable[..., Any]) -> Callable[..., Any]:
    """A builder that first puts each plain number among the arguments in every lane."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands = [
            _repeated(builder, context.cast(builder, value, kind, like.dtype), like.width)
            if isinstance(kind, types.Number)
            else value
            for value, kind in zip(args, signature.args, strict=True)
        ]
        return emit(builder, *operands)

    return build


def _define(symbol: Any, gives: type[_Lanes], emit: Callable[..., Any]) -> None:
    """An operator between a vector on the left, and a vector or a number on the right."""

    def gives_type(left: Any, right: Any) -> _Lanes | None:
        return gives(left.dtype, left.width) if isinstance(left, _Vector) else None

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _lanewise(signature.args[0], emit)(context, builder, signature, args)

    type_callable(symbol)(lambda _: gives_type)
    for right in (_Vector, types.Number):
        lower_builtin(symbol, _Vector, right)(build)


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.fcmp_ordered(sign, left, right)


def _function(name: str) -> Callable[..., Any]:
    return lambda builder, a, *more: call(builder, f"{name}.{_suffix(a.type)}", a.type, a, *more)


_define(operator.add, _Vector, ir.IRBuilder.fadd)
_define(operator.sub, _Vector, ir.IRBuilder.fsub)
_define(operator.mul, _Vector, ir.IRBuilder.fmul)
_define(operator.truediv, _Vector, ir.IRBuilder.fdiv)
_define(operator.lt, _Mask, _comparison("<"))
_define(operator.le, _Mask, _comparison("<="))
_define(operator.gt, _Mask, _comparison(">"))
_define(operator.ge, _Mask, _comparison(">="))
_define(operator.eq, _Mask, _comparison("=="))
_define(operator.ne, _Mask, _comparison("!="))


@intrinsic
def add_product(_: Any, a: Any, b: Any, total: Any) -> Any:
    return a(a, b, total), _lanewise(a, _function("fmuladd"))


@intrinsic
def absolute(_: Any, a: Any) -> Any:
    return a(a), _lanewise(a, _function("fabs"))


@intrinsic
def root(_: Any, a: Any) -> Any:
    return a(a), _lanewise(a, _function("sqrt"))


@intrinsic
def where(_: Any, mask: Any, then: Any, otherwise: Any) -> Any:
    chosen = _Vector(mask.dtype, mask.width)
    return chosen(mask, then, otherwise), _lanewise(mask, ir.IRBuilder.select)


@intrinsic
def bits_of(_: Any, mask: Any) -> Any:
    """Of at most 64 lanes."""

    def emit(builder: Any, lanes: Any) -> Any:
        return builder.zext(builder.bitcast(lanes, ir.IntType(mask.width)), ir.IntType(64))

    return types.uint64(mask), _lanewise(mask, emit)


@intrinsic
def lane_of(_: Any, vector: Any, place: Any) -> Any:
    return vector.dtype(vector, types.intp), lambda _, builder, __, a: builder.extract_element(*a)


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """Half onto half, so in the same order on every processor."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        sums = args[0]
        while half := sums.type.count // 2:
            lanes = ir.VectorType(_INDEX, half)
            low, high = (
                builder.shuffle_vector(sums, sums, lanes(list(range(start, start + half))))
                for start in (0, half)
            )
            sums = builder.fadd(low, high)
        first = builder.extract_element(sums, _INDEX(0))
        return context.cast(builder, first, vector.dtype, types.float64)

    return types.float64(vector), build


def _address(context: Any, builder: Any, kind: Any, array: Any, start: Any, width: int) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [start])
    return builder.bitcast(first, ir.VectorType(_ELEMENTS[kind.dtype], width).as_pointer())


def of_width(width: int) -> tuple[Any, Any, Any]:
    """`load`, `store` and `splat`, for a contiguous array taken as a run of such vectors."""

    def address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = builder.mul(args[1], args[1].type(width))
        return _address(context, builder, signature.args[0], args[0], start, width)

    @intrinsic
    def load(_: Any, array: Any, index: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.load(address(context, builder, signature, args), align=4)

        return _Vector(array.dtype, width)(array, types.intp), build

    @intrinsic
    def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
            builder.store(args[2], address(context, builder, signature, args), align=4)

        return types.void(array, types.intp, _Vector(array.dtype, width)), build

    @intrinsic
    def splat(_: Any, array: Any, number: Any) -> Any:
        """The number in every lane, with the array's precision."""
        vector = _Vector(array.dtype, width)
        return vector(array, number), _lanewise(vector, lambda _, __, lanes: lanes)

    return load, store, splat


load, store, splat = of_width(WIDTH)


def _stretch(context: Any, builder: Any, signature: Any, args: Any) -> tuple[Any, Any, Any]:
    """From a contiguous array, a flat index and a size: an address, its alignment, and a mask."""
    lanes = ir.VectorType(args[2].type, WIDTH)(list(range(WIDTH)))
    mask = builder.icmp_signed("<", lanes, _repeated(builder, args[2], WIDTH))
    return _address(context, builder, signature.args[0], args[0], args[1], WIDTH), _INDEX(4), mask


@intrinsic
def load_part(_: Any, array: Any, start: Any, size: Any) -> Any:
    """The lanes from `size` on are 0."""
    vector = ir.VectorType(_ELEMENTS[array.dtype], WIDTH)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        stretch = _stretch(context, builder, signature, args)
        return call(builder, f"masked.load.{_suffix(vector)}.p0", vector, *stretch, vector(None))

    return _Vector(array.dtype, WIDTH)(array, types.intp, types.intp), build


@intrinsic
def store_part(_: Any, array: Any, start: Any, size: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        name = f"masked.store.{_suffix(args[3].type)}.p0"
        call(builder, name, ir.VoidType(), args[3], *_stretch(context, builder, signature, args))

    return types.void(array, types.intp, types.intp, _Vector(array.dtype, WIDTH)), build
