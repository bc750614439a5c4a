"""The baskets that hold one item, the head, as bitsets of the items found beside it.

Every search gives each head the itemsets in which it is the rarest item. Bitsets then span the
head's own baskets alone, which keeps them short on sparse data, and heads are independent tasks.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from filone.arrays import Int32s, Ints, Words
from filone.data.baskets import Baskets
from filone.errors import LimitError
from filone.mining.associations.nodes import MAX_ITEMS
from filone.mining.compiled.bits import bit_rows, intersect, words_for
from filone.mining.compiled.kernel import kernel

TASKS = 64
TASK_OCCURRENCES = 2000  # less data than this is not worth a task of its own
DENSE_SHARE = 8  # items in one basket of this many share bitsets over all baskets


class Database(NamedTuple):
    offsets: Ints
    items: Int32s
    counts: Ints  # up to the last frequent item
    dense_bits: Words  # by dense item, the baskets that hold it
    holder_starts: Ints  # by sparse item, its range in `holders`
    holders: Int32s

    @classmethod
    def of(
        cls, baskets: Baskets, min_count: int, heads: int = 0, dense: int | None = None
    ) -> "Database":
        """Indexes the frequent items, and at least `heads` items.

        The first `dense` get bitsets over all baskets: by default, the common ones.
        """
        counts = baskets.counts[: max(baskets.frequent_end(min_count), heads)]
        if len(counts) > MAX_ITEMS:
            raise LimitError(f"More than {MAX_ITEMS:,} items are frequent. Raise min_support.")
        if dense is None:
            dense = int(np.count_nonzero(counts * DENSE_SHARE >= baskets.size))
        return _index(baskets.offsets, baskets.items, counts, dense)

    def head_ranges(self) -> list[tuple[int, int]]:
        """The commonest heads cost most each, so tasks start narrow and widen."""
        heads = len(self.counts)
        tasks = max(min(heads, TASKS, len(self.items) // TASK_OCCURRENCES), 1)
        return list(pairwise(n + (heads - tasks) * n**2 // tasks**2 for n in range(tasks + 1)))


class Neighbours(NamedTuple):
    """For a sparse head, each occurrence in its baskets of an item numbered below `limit`."""

    limit: int
    items: Int32s
    homes: Int32s  # its basket's place among the head's


@kernel
def _index(offsets: Ints, items: Int32s, counts: Ints, dense: int) -> Database:
    baskets, frequent = len(offsets) - 1, len(counts)
    dense_bits = bit_rows(dense, words_for(baskets))
    dense_bits[:] = 0
    starts = np.zeros(frequent + 1, np.int64)
    for item in range(dense, frequent):
        starts[item + 1] = starts[item] + counts[item]
    holders = np.empty(starts[frequent], np.int32)
    filled = starts.copy()
    for basket in range(baskets):
        for place in range(offsets[basket], offsets[basket + 1]):
            item = items[place]
            if item < dense:
                dense_bits[item, basket >> 6] |= np.uint64(1) << np.uint64(basket & 63)
            elif item < frequent:
                holders[filled[item]] = basket
                filled[item] += 1
            else:
                break
    return Database(offsets, items, counts, dense_bits, starts, holders)


@kernel
def holders_of(database: Database, head: int) -> Int32s:
    """Empty for a dense head."""
    return database.holders[database.holder_starts[head] : database.holder_starts[head + 1]]


@kernel
def words_of(database: Database, head: int) -> int:
    is_dense = head < len(database.dense_bits)
    return int(database.dense_bits.shape[1] if is_dense else words_for(database.counts[head]))


@kernel
def neighbours_of(database: Database, head: int, limit: int) -> Neighbours:
    offsets, items, holders = database.offsets, database.items, holders_of(database, head)
    most = 0
    for basket in holders:
        most += offsets[basket + 1] - offsets[basket]
    met, homes, size = np.empty(most, np.int32), np.empty(most, np.int32), np.uint64(0)
    for home in range(len(holders)):
        for place in range(
            np.uint64(offsets[holders[home]]), np.uint64(offsets[holders[home] + 1])
        ):
            if items[place] >= limit:
                break
            met[size], homes[size] = items[place], home
            size += np.uint64(1)
    return Neighbours(limit, met[:size], homes[:size])


@kernel
def frequent_beside(
    database: Database, head: int, neighbours: Neighbours, min_count: int, scratch: Int32s
) -> tuple[Ints, Ints]:
    """The neighbours that are frequent together with `head`, in order, and those counts."""
    is_dense = head < len(database.dense_bits)
    most = neighbours.limit if is_dense else len(neighbours.items) // min_count
    items, counts, size = np.empty(most, np.int64), np.empty(most, np.int64), 0
    if is_dense:
        both = bit_rows(1, database.dense_bits.shape[1])
        for item in range(neighbours.limit):
            items[size], counts[size] = item, intersect(database.dense_bits, head, item, both, 0)
            size += counts[size] >= min_count
        return items[:size], counts[:size]
    for item in neighbours.items:
        scratch[np.uint32(item)] = 0
    for item in neighbours.items:
        scratch[np.uint32(item)] += 1
        if scratch[np.uint32(item)] == min_count:
            slot = size
            while slot and items[slot - 1] > item:
                items[slot] = items[slot - 1]
                slot -= 1
            items[slot] = item
            size += 1
    for slot in range(size):
        counts[slot] = scratch[items[slot]]
    return items[:size], counts[:size]


@kernel
def fill_bits(
    database: Database, head: int, neighbours: Neighbours, items: Ints, bits: Words, scratch: Int32s
) -> None:
    """Row n of `bits` gets the baskets of `head` and `items[n]`. The next row is overwritten."""
    if head < len(database.dense_bits):
        for row in range(len(items)):
            intersect(database.dense_bits, head, items[row], bits, row)
        return
    for item in neighbours.items:
        scratch[np.uint32(item)] = len(items)
    for row in range(len(items)):
        scratch[items[row]] = row
    for row in range(len(items)):
        for word in range(bits.shape[1]):
            bits[row, word] = 0
    for place in range(len(neighbours.items)):
        slot, home = scratch[np.uint32(neighbours.items[place])], np.uint64(neighbours.homes[place])
        bits[np.uint32(slot), home >> np.uint64(6)] |= np.uint64(1) << (home & np.uint64(63))
