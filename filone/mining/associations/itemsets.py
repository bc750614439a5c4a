"""Itemsets as the chunks of a table."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from filone.arrays import Int32s, Ints
from filone.mining.associations import nodes as tree
from filone.mining.associations.nodes import MAX_LENGTH, count_of, item_of, length_of
from filone.mining.compiled.buffers import copy_padded
from filone.mining.compiled.kernel import kernel
from filone.tables.table import Piece, Table

CHUNK_ROWS = 1 << 16
TOO_MANY_ITEMSETS = "Raise min_support, or set max_length."


class Itemsets(NamedTuple):
    """Itemsets one after another, each with its commonest item first."""

    offsets: Int32s
    items: Int32s
    counts: Int32s


def tree_pieces(nodes: Ints, items: int, baskets: int, has_hidden: bool) -> list[Piece]:
    """Stored as the tree itself, which takes a small share of the space that lists would."""

    def stored(start: int) -> pa.RecordBatch:
        lengths, last_items, counts = unpack_nodes(nodes, start, start + CHUNK_ROWS)
        columns = [lengths, _narrowed(last_items, items), _narrowed(counts, baskets)]
        return pa.record_batch(columns, ["length", "item", "count"])

    def rows(part: Ints) -> int:
        return int(np.count_nonzero(tree.counts(part))) if has_hidden else len(part)

    return [
        Piece(rows(nodes[start : start + CHUNK_ROWS]), partial(stored, start))
        for start in range(0, max(len(nodes), 1), CHUNK_ROWS)
    ]


def flat_pieces(found: list[Itemsets], items: int) -> list[Piece]:
    """For itemsets that do not form a tree."""
    batches = [
        pa.record_batch({"items": item_lists(some, items), "count": some.counts}) for some in found
    ]
    table = Table.of(pa.table(pa.concat_batches(batches)))
    return [Piece(rows, partial(table.stored, n)) for n, rows in enumerate(table.layout.sizes)]


def unpack_chunk(stored: pa.RecordBatch) -> pa.RecordBatch:
    lengths, items, counts = (column.to_numpy() for column in stored)
    itemsets = spell_out(lengths.copy(), items.astype(np.int32), counts.astype(np.int32))
    lists = pa.ListArray.from_arrays(itemsets.offsets, itemsets.items.astype(items.dtype))
    return pa.record_batch({"items": lists, "count": itemsets.counts})


def item_lists(itemsets: Itemsets, items: int) -> pa.ListArray:
    return pa.ListArray.from_arrays(itemsets.offsets, _narrowed(itemsets.items, items))


def _narrowed(numbers: Int32s, largest: int) -> NDArray[Any]:
    return numbers.astype(np.min_scalar_type(-largest - 1))


@kernel
def unpack_nodes(nodes: Ints, start: int, stop: int) -> tuple[NDArray[np.uint8], Int32s, Int32s]:
    """Lengths, items and counts. The first node's ancestors lead, with a count of 0."""
    part = nodes[start:stop]
    ancestors = length_of(part[0]) - 1 if len(part) else 0
    lengths = np.empty(ancestors + len(part), np.uint8)
    items, counts = np.empty(len(lengths), np.int32), np.empty(len(lengths), np.int32)
    for row in range(len(part)):
        place, node = np.uint64(ancestors + row), part[row]
        lengths[place], items[place], counts[place] = length_of(node), item_of(node), count_of(node)
    while ancestors:
        start -= 1
        if length_of(nodes[start]) == ancestors:
            lengths[ancestors - 1], items[ancestors - 1] = ancestors, item_of(nodes[start])
            counts[ancestors - 1] = 0
            ancestors -= 1
    return lengths, items, counts


@kernel
def spell_out(lengths: NDArray[np.uint8], last_items: Int32s, counts: Int32s) -> Itemsets:
    """Leaves out the hidden ones."""
    offsets, kept = np.zeros(len(lengths) + 1, np.int32), np.empty(len(lengths), np.int32)
    items = np.empty(int(lengths.sum()) + MAX_LENGTH, np.int32)
    path = np.zeros(2 * MAX_LENGTH, np.int32)  # filled backwards from the middle
    rows = end = 0
    for node in range(len(lengths)):
        length: Any = np.int64(lengths[node])
        path[MAX_LENGTH - length] = last_items[node]
        if counts[node]:
            copy_padded(items, end, path, MAX_LENGTH - length, length)
            end += length
            offsets[rows + 1], kept[rows] = end, counts[node]
            rows += 1
    return Itemsets(offsets[: rows + 1], items[:end], kept[:rows])
