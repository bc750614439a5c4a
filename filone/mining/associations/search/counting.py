"""Counts itemsets that were chosen beforehand."""

import numpy as np

from filone.arrays import Ints
from filone.data.baskets import Baskets
from filone.mining.associations.constraints import Focus
from filone.mining.associations.nodes import item_of, length_of, lengths, node_of
from filone.mining.associations.search.projection import (
    TASKS,
    Database,
    fill_bits,
    neighbours_of,
    words_of,
)
from filone.mining.compiled.bits import bit_rows, intersect
from filone.mining.compiled.kernel import kernel
from filone.mining.context import Context


def true_counts(
    nodes: Ints, focus: Focus, baskets: Baskets, min_count: int, context: Context
) -> Ints:
    """For itemsets that were found in what `focus` kept of the baskets."""
    if not focus.drops_baskets:
        return nodes
    return recounted(Database.of(baskets, min_count), nodes, context.for_part())


def recounted(database: Database, nodes: Ints, context: Context) -> Ints:
    """The same tree with the counts that it has in `database`."""
    counted = nodes.copy()
    heads = np.flatnonzero(lengths(nodes) == 1)
    pieces = np.split(counted, heads[:: len(heads) // TASKS + 1][1:])
    context.map(lambda piece: count_in_place(database, piece), pieces, "Counting itemsets")
    return counted


@kernel
def count_in_place(database: Database, nodes: Ints) -> None:
    """`nodes` starts at a head."""
    heads = len(database.counts)
    scratch, rows = np.empty(heads, np.int32), np.full(heads, -1)
    items, start = np.empty(heads, np.int64), 0
    while start < len(nodes):
        head, stop, size, deepest = item_of(nodes[start]), start + 1, 0, 1
        nodes[start] = node_of(database.counts[head], head, 1)
        while stop < len(nodes) and length_of(nodes[stop]) > 1:
            item, deepest = item_of(nodes[stop]), max(deepest, length_of(nodes[stop]))
            if rows[item] < 0:
                rows[item], items[size] = size, item
                size += 1
            stop += 1
        if size:
            # A row for each item, then one for each length on the path.
            bits = bit_rows(size + deepest + 1, words_of(database, head))
            fill_bits(
                database, head, neighbours_of(database, head, head), items[:size], bits, scratch
            )
            for place in range(start + 1, stop):
                item, length = item_of(nodes[place]), length_of(nodes[place])
                parent = size + length - 1 if length > 2 else rows[item]
                if length == deepest:  # nothing extends it
                    count = intersect(bits, parent, rows[item], None, 0)
                else:
                    count = intersect(bits, parent, rows[item], bits, size + length)
                nodes[place] = node_of(count, item, length)
            for item in items[:size]:
                rows[item] = -1
        start = stop
