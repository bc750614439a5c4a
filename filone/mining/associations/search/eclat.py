"""Eclat: depth-first search over bitsets of baskets.

An item that is in every basket of an itemset is a perfect extension: it changes no count below.
The search yields an outline without the subtrees of such items, and they are copied in afterwards.
"""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from filone.arrays import Int32s, Ints, Words
from filone.data.baskets import Baskets
from filone.mining.associations.itemsets import TOO_MANY_ITEMSETS
from filone.mining.associations.nodes import MAX_LENGTH, count_of, length_of, node_of
from filone.mining.associations.search.projection import (
    Database,
    fill_bits,
    frequent_beside,
    holders_of,
    neighbours_of,
    words_of,
)
from filone.mining.compiled.bits import bit_rows, intersect, lowest_bit
from filone.mining.compiled.buffers import grown
from filone.mining.compiled.kernel import kernel
from filone.mining.context import Context


class Search(NamedTuple):
    min_count: int
    max_length: int


class Extensions(NamedTuple):
    """For each itemset on the search path, one after another, the items that can extend it."""

    items: Ints
    counts: Ints
    bits: Words
    size: int  # how many extend the head itself


def mine(baskets: Baskets, min_count: int, max_length: int, context: Context) -> Ints:
    """The frequent itemsets as nodes of a prefix tree, each after all its subsets."""
    database = Database.of(baskets, min_count)
    search = Search(min_count, min(max_length, MAX_LENGTH))
    sizes: list[float] = []

    def mine_heads(heads: tuple[int, int]) -> tuple[Ints, int]:
        outline, size = _mine_heads(database, *heads, search, context.max_rows - sum(sizes, 0.0))
        sizes.append(size)
        context.check_rows(sum(sizes), "frequent itemsets", TOO_MANY_ITEMSETS)
        return outline, int(size)

    found = context.map(mine_heads, database.head_ranges(), "Finding frequent itemsets")
    starts = [0, *accumulate(size for _, size in found)]
    nodes = np.empty(starts[-1], np.int64)
    context.threads.map(
        lambda n: _fill_in(found[n][0], search.max_length, nodes[starts[n] : starts[n + 1]]),
        range(len(found)),
    )
    return nodes


@kernel
def _mine_heads(
    database: Database, first: int, stop: int, search: Search, room: float
) -> tuple[Ints, float]:
    """An outline, and how many itemsets it stands for; a number above `room` means it gave up."""
    outline, used, size = np.empty(1024, np.int64), 0, 0.0
    scratch = np.empty(stop, np.int32)
    for head in range(first, stop):
        if database.counts[head] >= search.min_count and size <= room:
            extensions = _extensions(database, head, search, scratch)
            outline, used, added = _descend(
                database, head, extensions, search, scratch, outline, used, room - size
            )
            size += added
    return outline[:used], size


@kernel
def _extensions(database: Database, head: int, search: Search, scratch: Int32s) -> Extensions:
    """With room for the deepest possible path; only what the search reaches is ever touched."""
    neighbours = neighbours_of(database, head, head)
    beside, shared = frequent_beside(database, head, neighbours, search.min_count, scratch)
    size = len(beside) if search.max_length > 1 else 0
    rows = size * min(size, search.max_length - 1) + 1
    items, counts = np.empty(rows, np.int64), np.empty(rows, np.int64)
    for row in range(size):
        items[row], counts[row] = beside[row], shared[row]
    bits = bit_rows(rows, words_of(database, head))
    if size > 1 and search.max_length > 2:
        fill_bits(database, head, neighbours, beside, bits, scratch)
    return Extensions(items, counts, bits, size)


@kernel
def _descend(
    database: Database,
    head: int,
    extensions: Extensions,
    search: Search,
    tally: Int32s,
    outline: Ints,
    used: int,
    room: float,
) -> tuple[Ints, int, float]:
    """Outlines the itemsets that `head` heads, and counts them."""
    items, counts, bits, free = extensions
    holders = holders_of(database, head)
    # By length, for the itemset on the path: its extensions' range, the next to try, its own
    # count, and how many perfect extensions it has.
    firsts, stops, cursors, supports, perfects = np.zeros((5, MAX_LENGTH + 1), np.int64)
    stops[1], supports[1] = free, database.counts[head]
    for other in range(free):
        perfects[1] += counts[other] == supports[1]
    if used == len(outline):
        outline = grown(outline, used)
    outline[used] = node_of(supports[1], head, 1)
    length, used, size = 1, used + 1, _subsets(perfects[1], search.max_length - 1)
    while length and size <= room:
        chosen, first, support = cursors[length], firsts[length], supports[length]
        if chosen == stops[length]:
            length -= 1
            continue
        cursors[length] += 1
        count = counts[chosen]
        if used == len(outline):
            outline = grown(outline, used)
        outline[used] = node_of(count, items[chosen], length + 1)
        used += 1
        if count == support:
            continue
        if length + 1 == search.max_length:
            size += 1
            continue

        tallied = len(holders) > 0 and count * 64 < (chosen - first) * (bits.shape[1] // 2 + 8)
        if tallied:
            _tally(database, holders, extensions, first, chosen, tally)
        free, perfect = stops[length], perfects[length]
        for other in range(first, chosen):
            if counts[other] == support:
                shared = count
            elif tallied and tally[items[other]] < search.min_count:
                continue
            else:
                shared = intersect(bits, chosen, other, bits, free)
                perfect += shared == count
            items[free], counts[free] = items[other], shared
            free += shared >= search.min_count
        length += 1
        firsts[length] = cursors[length] = stops[length - 1]
        stops[length], supports[length], perfects[length] = free, count, perfect
        size += _subsets(perfect, search.max_length - length)
    return outline, used, size


@kernel
def _subsets(items: int, most: int) -> float:
    """How many ways there are to pick at most `most` of them."""
    if items <= most:
        return float(1 << items)
    total = ways = 1.0
    for picked in range(most):
        ways = ways * (items - picked) / (picked + 1)
        total += ways
    return total


@kernel
def _tally(
    database: Database,
    holders: Int32s,
    extensions: Extensions,
    first: int,
    chosen: int,
    tally: Int32s,
) -> None:
    """Counts candidates by reading the baskets: cheaper than bitsets where those are near empty."""
    for other in range(first, chosen):
        tally[extensions.items[other]] = 0
    last = extensions.items[chosen]
    for index in range(extensions.bits.shape[1]):
        word = extensions.bits[chosen, index]
        while word:
            place = database.offsets[holders[index * 64 + lowest_bit(word)]]
            while database.items[place] < last:
                tally[database.items[place]] += 1
                place += 1
            word &= word - np.uint64(1)


@kernel
def _fill_in(outline: Ints, max_length: int, nodes: Ints) -> None:
    """Gives each perfect extension its subtree: that of its earlier siblings, one level down."""
    supports, descendants = np.zeros((2, MAX_LENGTH + 1), np.int64)
    used = 0
    for node in outline:
        length, siblings_end = length_of(node), used
        nodes[used] = node
        used += 1
        supports[length], descendants[length] = count_of(node), used
        if supports[length] == supports[length - 1]:
            for earlier in range(descendants[length - 1], siblings_end):
                if length_of(nodes[earlier]) < max_length:
                    nodes[np.uint64(used)] = nodes[earlier] + 1
                    used += 1
