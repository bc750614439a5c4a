"""Frequent itemsets: from the prefix tree that miners return to the `itemsets` table."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from filone.arrays import Int32s, Ints
from filone.mining.compiled.kernel import kernel
from filone.mining.compiled.nodes import MAX_LENGTH, count_of, item_of, length_of
from filone.tables.table import Layout, Table

CHUNK_ROWS = 1 << 16
TOO_MANY_ITEMSETS = "Raise min_support, or set max_length."


class Itemsets(NamedTuple):
    """Itemsets one after another, each with its commonest item first."""

    offsets: Int32s
    items: Int32s
    counts: Int32s


def itemsets_table(nodes: Ints, names: pa.Array, baskets: int) -> Table:
    starts = range(0, max(len(nodes), 1), CHUNK_ROWS)

    def chunk(index: int) -> pa.RecordBatch:
        offsets, items, counts = spell_out(nodes, starts[index], starts[index] + CHUNK_ROWS)
        return pa.record_batch({"items": item_lists(offsets, items, names), "count": counts})

    layout = Layout(
        sizes=[min(CHUNK_ROWS, len(nodes) - start) for start in starts],
        columns=["items", "count", "support"],
        constants={"baskets": baskets},
    )
    return Table(layout, chunk, names)


def item_lists(offsets: Int32s, items: Int32s, names: pa.Array) -> pa.ListArray:
    """With the narrowest codes that number `names`."""
    return pa.ListArray.from_arrays(offsets, items.astype(np.min_scalar_type(-len(names) - 1)))


@kernel
def spell_out(nodes: Ints, start: int, stop: int) -> Itemsets:
    stop = min(stop, len(nodes))
    offsets = np.zeros(stop - start + 1, np.int32)
    counts = np.empty(stop - start, np.int32)
    for row in range(stop - start):
        offsets[row + 1] = offsets[row] + length_of(nodes[start + row])
        counts[row] = count_of(nodes[start + row])

    # Filled from the end, so that an itemset is the tail of `path`.
    path = np.zeros(MAX_LENGTH, np.int32)
    earlier = start
    unknown = length_of(nodes[start]) - 1 if start < stop else 0
    while unknown:
        earlier -= 1
        if length_of(nodes[earlier]) == unknown:
            path[MAX_LENGTH - unknown] = item_of(nodes[earlier])
            unknown -= 1

    items = np.empty(offsets[stop - start], np.int32)
    for row in range(stop - start):
        length = length_of(nodes[start + row])
        path[MAX_LENGTH - length] = item_of(nodes[start + row])
        source, target = np.uint64(MAX_LENGTH - length), np.uint64(offsets[row])
        for place in range(np.uint64(length)):
            items[target + place] = path[source + place]
    return Itemsets(offsets, items, counts)
