"""Adds up bitsets bit by bit, in bytes that stay in registers."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

BATCH = 255  # the most bitsets whose sum fits in bytes
LINE = 8  # words that are summed at once


@intrinsic
def add_bits(_: Any, counts: Any, bits: Any, rows: Any, word: Any) -> Any:
    """To the count of each bit in the line from `word` on, adds how many of the rows set it."""
    flags, tallies, totals = (ir.VectorType(ir.IntType(size), 64) for size in (1, 8, 16))

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        target, source, chosen = (
            context.make_array(signature.args[n])(context, builder, args[n]) for n in range(3)
        )
        words = [builder.add(args[3], args[3].type(n)) for n in range(LINE)]
        sums = [cgutils.alloca_once_value(builder, tallies(None)) for _ in words]
        with cgutils.for_range(builder, chosen.nitems) as loop:
            row = builder.load(builder.gep(chosen.data, [loop.index]))
            start = builder.gep(
                source.data, [builder.mul(row, builder.extract_value(source.shape, 1))]
            )
            for word, tally in zip(words, sums, strict=True):
                lanes = builder.bitcast(builder.load(builder.gep(start, [word])), flags)
                builder.store(builder.add(builder.load(tally), builder.zext(lanes, tallies)), tally)
        for word, tally in zip(words, sums, strict=True):
            cells = builder.gep(builder.bitcast(target.data, totals.as_pointer()), [word])
            more = builder.zext(builder.load(tally), totals)
            builder.store(builder.add(builder.load(cells, align=2), more), cells, align=2)

    return types.void(types.uint16[::1], types.uint64[:, ::1], types.int64[::1], types.intp), build
