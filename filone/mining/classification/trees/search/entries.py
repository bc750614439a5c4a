"""A training cell as one 64-bit entry: its value's rank in the column, its class and its row.

Each column's entries are sorted once. A node owns the same stretch of every column, and a split
partitions that stretch stably, so that it stays sorted and is only ever read from left to right.
"""

from filone.data.labelled import MAX_CLASSES, MAX_ROWS
from filone.mining.compiled.kernel import lean_kernel

ROW_BITS = MAX_ROWS.bit_length()
CLASS_BITS = MAX_CLASSES.bit_length()
RANK_SHIFT = ROW_BITS + CLASS_BITS
ROW_MASK = (1 << ROW_BITS) - 1
MISSING = ROW_MASK  # the last rank


@lean_kernel
def row_of(entry: int) -> int:
    return entry & ROW_MASK


@lean_kernel
def class_of(entry: int) -> int:
    return entry >> ROW_BITS & ((1 << CLASS_BITS) - 1)


@lean_kernel
def rank_of(entry: int) -> int:
    return entry >> RANK_SHIFT
