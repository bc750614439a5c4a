"""Turns rows of points into columns in registers, which LLVM would do one number at a time."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

SIDE = 16

_INDEX = ir.IntType(32)
_ROW = ir.VectorType(ir.FloatType(), SIDE)
_ZIPS = [
    ir.VectorType(_INDEX, SIDE)([start + n // 2 + n % 2 * SIDE for n in range(SIDE)])
    for start in (0, SIDE // 2)
]


@intrinsic
def turn_square(_: Any, tile: Any, lane: Any, column: Any, points: Any, rows: Any) -> Any:
    """tile[column + c, lane + n] = points[rows[lane + n], column + c], for c and n below SIDE."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        target, source, chosen = (
            context.make_array(signature.args[n])(context, builder, args[n]) for n in (0, 3, 4)
        )

        def cells(array: Any, row: Any, start: Any) -> Any:
            place = builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), start)
            return builder.bitcast(builder.gep(array.data, [place]), _ROW.as_pointer())

        lanes, columns = ([builder.add(at, at.type(n)) for n in range(SIDE)] for at in args[1:3])
        numbers = [builder.load(builder.gep(chosen.data, [lane])) for lane in lanes]
        square = [builder.load(cells(source, row, args[2]), align=4) for row in numbers]
        # Each round of zipping moves one bit of a cell's row number into its column number.
        for _ in range(SIDE.bit_length() - 1):
            pairs = zip(square[: SIDE // 2], square[SIDE // 2 :], strict=True)
            square = [builder.shuffle_vector(a, b, half) for a, b in pairs for half in _ZIPS]
        for column, vector in zip(columns, square, strict=True):
            builder.store(vector, cells(target, column, args[1]), align=4)

    matrix = types.float32[:, ::1]
    return types.void(matrix, types.intp, types.intp, matrix, types.int64[::1]), build
