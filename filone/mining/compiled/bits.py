"""Bit operations that are one instruction each."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, args: builder.ctpop(args[0])


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit of a word that has one."""
    never_zero = ir.IntType(1)(1)
    return types.int64(types.uint64), lambda _, builder, __, args: builder.cttz(args[0], never_zero)
