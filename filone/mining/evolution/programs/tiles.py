"""Tiles: one value for each of a block of rows, kept in SIMD registers and used like a number.

A tile has the precision of the array that it came from. Nothing is fused or reordered, so a lane
computes just what Python would.
"""

# It extends numba, which has no types.
# mypy: disallow-subclassing-any=False, disallow-untyped-decorators=False

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from filone.mining.compiled.lanes import repeated

TILE = 128  # rows; the same on every processor, since sums are taken a tile at a time

#: Contiguous, with TILE values along the last axis.
Tiles = NDArray[Any]

_ELEMENTS = {types.float32: ir.FloatType(), types.float64: ir.DoubleType()}


class _Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        super().__init__(f"{type(self).__name__}({dtype})")
        self.dtype = dtype


class _Tile(_Lanes):
    pass


class _Mask(_Lanes):
    """What comparing tiles gives."""


@register_model(_Tile)
@register_model(_Mask)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        element = _ELEMENTS[kind.dtype] if isinstance(kind, _Tile) else ir.IntType(1)
        super().__init__(manager, kind, ir.VectorType(element, TILE))


def aligned(*shape: int, dtype: type = np.float32) -> Tiles:
    """Zeroed tiles, none of whose registers straddles two cache lines."""
    size = math.prod(shape) * TILE
    memory: Tiles = np.zeros(size + TILE, dtype)
    start = -memory.ctypes.data % 64 // memory.itemsize
    return memory[start : start + size].reshape(*shape, TILE)


def tiled(columns: NDArray[Any], dtype: type) -> Tiles:
    """From values by column and row, to values by tile, column and lane. Zeros fill the last."""
    count, rows = columns.shape
    whole, rest = divmod(rows, TILE)
    tiles = aligned(whole + bool(rest), count, dtype=dtype)
    tiles[:whole] = columns[:, : rows - rest].reshape(count, whole, TILE).swapaxes(0, 1)
    tiles[whole:, :, :rest] = columns[:, rows - rest :]
    return tiles


def _spread(context: Any, builder: Any, value: Any, kind: Any, dtype: Any) -> Any:
    if isinstance(kind, _Tile):
        return value
    return repeated(builder, context.cast(builder, value, kind, dtype), TILE)


def _define(symbol: Any, gives: type[_Lanes], emit: Callable[..., Any]) -> None:
    """An operator between a tile on the left, and a tile or a number on the right."""

    def gives_type(left: Any, right: Any) -> _Lanes | None:
        return gives(left.dtype) if isinstance(left, _Tile) else None

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        left, right = signature.args
        return emit(builder, args[0], _spread(context, builder, args[1], right, left.dtype))

    type_callable(symbol)(lambda _: gives_type)
    for right in (_Tile, types.Number):
        lower_builtin(symbol, _Tile, right)(build)


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.fcmp_ordered(sign, left, right)


_define(operator.add, _Tile, ir.IRBuilder.fadd)
_define(operator.sub, _Tile, ir.IRBuilder.fsub)
_define(operator.mul, _Tile, ir.IRBuilder.fmul)
_define(operator.truediv, _Tile, ir.IRBuilder.fdiv)
_define(operator.lt, _Mask, _comparison("<"))
_define(operator.le, _Mask, _comparison("<="))
_define(operator.gt, _Mask, _comparison(">"))
_define(operator.ge, _Mask, _comparison(">="))
_define(operator.eq, _Mask, _comparison("=="))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    start = builder.gep(array.data, [builder.mul(args[1], args[1].type(TILE))])
    vector = ir.VectorType(_ELEMENTS[signature.args[0].dtype], TILE)
    return builder.bitcast(start, vector.as_pointer())


@intrinsic
def load(_: Any, tiles: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return _Tile(tiles.dtype)(tiles, types.intp), build


@intrinsic
def store(_: Any, tiles: Any, index: Any, tile: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=4)

    return types.void(tiles, types.intp, _Tile(tiles.dtype)), build


@intrinsic
def splat(_: Any, tiles: Any, number: Any) -> Any:
    """The number in every lane, with the precision of `tiles`."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return _spread(context, builder, args[1], number, tiles.dtype)

    return _Tile(tiles.dtype)(tiles, number), build


@intrinsic
def where(_: Any, mask: Any, then: Any, otherwise: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        choices = zip(args[1:], (then, otherwise), strict=True)
        return builder.select(
            args[0], *(_spread(context, builder, *choice, mask.dtype) for choice in choices)
        )

    return _Tile(mask.dtype)(mask, then, otherwise), build


@intrinsic
def total(_: Any, tile: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        sums = args[0]
        while half := sums.type.count // 2:
            lanes = ir.VectorType(ir.IntType(32), half)
            low, high = (
                builder.shuffle_vector(sums, sums, lanes(list(range(start, start + half))))
                for start in (0, half)
            )
            sums = builder.fadd(low, high)
        first = builder.extract_element(sums, ir.IntType(32)(0))
        return context.cast(builder, first, tile.dtype, types.float64)

    return types.float64(tile), build
