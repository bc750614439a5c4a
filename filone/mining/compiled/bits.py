"""Bitsets: rows of 64-bit words, padded so that a row is a whole number of SIMD vectors."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from filone.arrays import Ints, Words
from filone.mining.compiled.buffers import aligned_empty
from filone.mining.compiled.kernel import kernel, lean_kernel
from filone.mining.compiled.vectors import call

_STRIDE = 8
_VECTOR = ir.VectorType(ir.IntType(64), _STRIDE)


@kernel
def words_for(bits: int) -> int:
    return -(-bits // (64 * _STRIDE)) * _STRIDE


@kernel
def bit_rows(rows: int, words: int) -> Words:
    """Uninitialised: a search seldom touches all the rows that it might need."""
    bits: Words = aligned_empty((rows, words), np.uint64)
    return bits


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, args: builder.ctpop(args[0])


@lean_kernel
def count_bits(words: Words | Ints) -> int:
    total = 0
    for index in range(len(words)):
        total += popcount(words[index])
    return total


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit of a word that has one."""
    never_zero = ir.IntType(1)(1)
    return types.int64(types.uint64), lambda _, builder, __, args: builder.cttz(args[0], never_zero)


@intrinsic
def intersect(_: Any, source: Any, left: Any, right: Any, target: Any, row: Any) -> Any:
    """Sets `target[row]` to `source[left] & source[right]`, and returns how many bits it has.

    With None for `target`, it only counts.
    Rows are short, so LLVM's own vector loop would spend most of its time on the remainder.
    """

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def start(array: Any, row: Any) -> Any:
            first = builder.gep(array.data, [builder.mul(row, words)])
            return builder.bitcast(first, _VECTOR.as_pointer())

        source = context.make_array(signature.args[0])(context, builder, args[0])
        words = builder.extract_value(source.shape, 1)
        rows = start(source, args[1]), start(source, args[2])
        total = cgutils.alloca_once_value(builder, _VECTOR(None))
        with cgutils.for_range(builder, builder.udiv(words, words.type(_STRIDE))) as loop:
            left, right = (builder.gep(row, [loop.index]) for row in rows)
            vector = builder.and_(builder.load(left, align=8), builder.load(right, align=8))
            if target != types.none:
                both = start(context.make_array(target)(context, builder, args[3]), args[4])
                builder.store(vector, builder.gep(both, [loop.index]), align=8)
            builder.store(
                builder.add(
                    builder.load(total), call(builder, f"ctpop.v{_STRIDE}i64", _VECTOR, vector)
                ),
                total,
            )
        return call(
            builder, f"vector.reduce.add.v{_STRIDE}i64", ir.IntType(64), builder.load(total)
        )

    return types.int64(source, types.intp, types.intp, target, types.intp), build
