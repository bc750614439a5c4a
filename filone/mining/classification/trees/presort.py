"""Sorts each column once, for every tree that is grown on some of the same rows."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from filone.arrays import Bools, Floats, Int32s, Ints
from filone.data.labelled import Labelled
from filone.mining.classification.trees.search.entries import (
    MISSING,
    RANK_SHIFT,
    ROW_BITS,
    ROW_MASK,
    row_of,
)
from filone.mining.classification.trees.sorting import heapsort
from filone.mining.compiled.kernel import lean_kernel
from filone.threads import Threads

_ALL_BUT_SIGN = (1 << 63) - 1
_WORTH_MAKING_ROOM = 1 << 24  # bytes


class Sorted(NamedTuple):
    entries: Ints  # by column, then in order
    distinct: Ints  # by column, not counting gaps
    spans: Floats  # by column: half the distance from the least value to the greatest


def presort(training: Labelled, threads: Threads) -> Sorted:
    """Sorting leading bits with the row beneath them is several times faster than `argsort`."""
    values = training.values
    if values.nbytes > _WORTH_MAKING_ROOM:
        pa.default_memory_pool().release_unused()  # what the loaded table, or the last job, freed
    entries = np.empty(values.shape, np.int64)
    distinct, spans = np.empty(len(values), np.int64), np.empty(len(values))

    def sort(column: int) -> None:
        cells, keys = values[column], entries[column]
        _write_keys(cells, keys)
        keys.sort()
        distinct[column], spans[column] = _keys_to_entries(cells, training.classes, keys)

    threads.map(sort, range(len(values)))
    return Sorted(entries, distinct, spans)


@lean_kernel
def _ordinal(value: float) -> int:
    """An integer that sorts as the number does, and a gap last."""
    bits: int = np.float64(value + 0.0).view(np.int64)  # type: ignore[assignment]
    return _ALL_BUT_SIGN if np.isnan(value) else bits ^ (bits >> 63 & _ALL_BUT_SIGN)


@lean_kernel
def _write_keys(cells: Floats, keys: Ints) -> None:
    for row in range(len(cells)):
        keys[row] = _ordinal(cells[row]) & ~ROW_MASK | row


@lean_kernel
def _keys_to_entries(cells: Floats, classes: Int32s, keys: Ints) -> tuple[int, float]:
    """Ranks the values, telling apart those whose leading bits tie. Returns distinct and span."""
    rank = start = known = 0
    while start < len(keys):
        leading, stop = keys[start] >> ROW_BITS, start + 1
        while stop < len(keys) and keys[stop] >> ROW_BITS == leading:
            stop += 1
        if stop > start + 1:
            _sort_by_trailing_bits(cells, keys[start:stop])
        is_gap = leading == _ALL_BUT_SIGN >> ROW_BITS
        last = keys[start] >> ROW_BITS
        for index in range(start, stop):
            row, bits = row_of(keys[index]), keys[index] >> ROW_BITS
            rank, last = rank + (bits != last), bits
            keys[index] = (
                (MISSING if is_gap else rank) << RANK_SHIFT | classes[row] << ROW_BITS | row
            )
        if not is_gap:
            rank, known = rank + 1, stop
        start = stop
    return rank, cells[row_of(keys[known - 1])] / 2 - cells[row_of(keys[0])] / 2


@lean_kernel
def _sort_by_trailing_bits(cells: Floats, keys: Ints) -> None:
    in_order, last = True, 0
    for index in range(len(keys)):
        row = row_of(keys[index])
        keys[index] = (_ordinal(cells[row]) & ROW_MASK) << ROW_BITS | row
        in_order, last = in_order & (keys[index] >= last), keys[index]
    if not in_order:
        heapsort(keys)


def of_rows(entries: Ints, chosen: Bools) -> Ints:
    """A copy with only the chosen rows, which keep their numbers."""
    columns, rows = len(entries), np.count_nonzero(chosen)
    copy = np.empty(columns * rows + 1, np.int64)
    _copy_chosen(entries.ravel(), chosen, copy)
    return copy[:-1].reshape(columns, rows)


@lean_kernel
def _copy_chosen(entries: Ints, chosen: Bools, copy: Ints) -> None:
    """`copy` has a spare place, so that the loop needs no branch."""
    used = np.uint64(0)
    for entry in entries:
        copy[used] = entry
        used += np.uint64(chosen[row_of(entry)])
