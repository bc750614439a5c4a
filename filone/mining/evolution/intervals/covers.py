"""The rows that intervals cover, as bitsets.

A box has a pair of places for each column: its first, and the one after its last. A column that is
not in the box has (0, 0).
"""

import numpy as np

from filone.arrays import Floats, Int32s, Ints, Words
from filone.data.ordered import Sorted
from filone.mining.compiled.bits import intersect, lowest_bit
from filone.mining.compiled.kernel import kernel

ONE = np.uint64(1)
EVERY, NEARLY, SPARE, FIRST_INTERVAL = range(4)  # NEARLY is the rows in all intervals but one


@kernel
def cover(columns: Sorted, box: Int32s, bits: Words) -> None:
    bits[:] = ~np.uint64(0)
    for column in range(len(box)):
        if box[column, 1]:
            _narrow(columns, column, box[column, 0], box[column, 1], bits)


@kernel
def _narrow(columns: Sorted, column: int, low: int, high: int, bits: Words) -> None:
    """Takes whole steps of places from the bitsets, then clears the rows that they overshoot by."""
    step, rows = columns.step, columns.rows
    first, last = low // step, (high + step - 1) // step
    before, through = columns.first_rows[column, first], columns.first_rows[column, last]
    for word in range(len(bits)):
        bits[word] &= through[word] & ~before[word]
    _clear(bits, rows[column, first * step : low])
    _clear(bits, rows[column, high : last * step])


@kernel
def least_lift(columns: Sorted, box: Int32s, scratch: Words) -> float:
    """Between any one of two or more intervals and the rest, which must cover a row together.

    `scratch` has a bitset for each interval, after the first three.
    """
    scratch[:FIRST_INTERVAL], end = ~np.uint64(0), FIRST_INTERVAL
    every, nearly = scratch[EVERY], scratch[NEARLY]
    for column in range(len(box)):
        if box[column, 1]:
            own, end = scratch[end], end + 1
            own[:] = ~np.uint64(0)
            _narrow(columns, column, box[column, 0], box[column, 1], own)
            for word in range(len(own)):
                nearly[word] = nearly[word] & own[word] | every[word]
                every[word] &= own[word]
    covered = intersect(scratch, EVERY, EVERY, scratch, SPARE)
    near, least = intersect(scratch, NEARLY, NEARLY, scratch, SPARE), np.inf
    for interval in range(FIRST_INTERVAL, end):
        rest = covered + near - intersect(scratch, NEARLY, interval, scratch, SPARE)
        alone = intersect(scratch, interval, interval, scratch, SPARE)
        least = min(least, covered * columns.rows.shape[1] / (rest * alone))
    return least


@kernel
def _clear(bits: Words, rows: Int32s) -> None:
    for place in range(len(rows)):
        row = np.uint64(rows[place])
        bits[row >> np.uint64(6)] &= ~(ONE << (row & np.uint64(63)))


@kernel
def _has(bits: Words, row: int) -> bool:
    return bool(bits[row >> 6] >> np.uint64(row & 63) & ONE)


@kernel
def tighten(columns: Sorted, box: Int32s, bits: Words) -> None:
    """Draws each bound in to a value of the rows covered, of which there must be one."""
    for column in range(len(box)):
        low, last = box[column, 0], box[column, 1] - 1
        if last >= 0:
            while not _has(bits, columns.rows[column, low]):
                low += 1
            while not _has(bits, columns.rows[column, last]):
                last -= 1
            values = columns.values[column]
            span(values, values[low], values[last], box[column])


@kernel
def span(values: Floats, least: float, most: float, interval: Int32s) -> None:
    """Sets `interval` to the places of the values from `least` to `most`."""
    for side in range(2):
        low, high = 0, len(values)
        while low < high:
            middle = (low + high) // 2
            if values[middle] <= most if side else values[middle] < least:
                low = middle + 1
            else:
                high = middle
        interval[side] = low


@kernel
def some_row(bits: Words, start: int) -> int:
    """The first from word `start` on, going round. There must be one."""
    word = start % len(bits)
    while not bits[word]:
        word = (word + 1) % len(bits)
    return int(word * 64 + lowest_bit(bits[word]))


@kernel
def subset_counts(bitsets: Words, items: int) -> Ints:
    """By mask of the first `items` bitsets, the rows in them all. The rest are scratch."""
    counts = np.zeros(1 << items, np.int64)
    bitsets[items] = ~np.uint64(0)
    for mask in range(1, 1 << items):
        # The latest mask with one bit fewer is this one without its lowest bit.
        depth = 0
        for item in range(items):
            depth += mask >> item & 1
        newest = lowest_bit(np.uint64(mask))
        counts[mask] = intersect(bitsets, items + depth - 1, newest, bitsets, items + depth)
    return counts
