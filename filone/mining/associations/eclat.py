"""Eclat: depth-first search over bitsets of baskets.

Each item heads the itemsets in which it is the rarest, and they are mined over its own baskets
alone. That keeps bitsets short on sparse data, and makes the heads independent tasks.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from filone.arrays import Int32s, Ints, Words
from filone.data.baskets import Baskets
from filone.mining.associations.itemsets import TOO_MANY_ITEMSETS
from filone.mining.compiled.bits import lowest_bit, popcount
from filone.mining.compiled.buffers import grown
from filone.mining.compiled.kernel import kernel
from filone.mining.compiled.nodes import MAX_LENGTH, length_of, node_of
from filone.mining.context import Context

TASKS = 64
DENSE_SHARE = 8  # items in one basket of this many share bitsets over all baskets


class Database(NamedTuple):
    offsets: Ints
    items: Int32s
    counts: Ints  # of the frequent items
    dense_bits: Words  # by dense item, the baskets that hold it
    holder_starts: Ints  # by sparse item, its range in `holders`
    holders: Int32s


class Search(NamedTuple):
    min_count: int
    max_length: int


class Extensions(NamedTuple):
    """For each itemset on the search path, one after another, the items that can extend it."""

    items: Ints
    counts: Ints
    bits: Words


def mine(baskets: Baskets, min_count: int, max_length: int, context: Context) -> Ints:
    """The frequent itemsets as nodes of a prefix tree, each after all its subsets."""
    counts = baskets.counts[: np.count_nonzero(baskets.counts >= min_count)]
    dense = int(np.count_nonzero(counts * DENSE_SHARE >= len(baskets)))
    database = _index(baskets.offsets, baskets.items, counts, dense)
    search = Search(min_count, min(max_length, MAX_LENGTH))
    tasks = max(min(len(counts), TASKS), 1)
    sizes: list[int] = []

    def mine_heads(heads: tuple[int, int]) -> Ints:
        nodes, size = _mine_heads(database, *heads, search, context.max_rows - sum(sizes))
        sizes.append(size)
        context.check_rows(sum(sizes), "frequent itemsets", TOO_MANY_ITEMSETS)
        return nodes[:size]

    # The commonest heads cost most each, so tasks start narrow and widen.
    spare = len(counts) - tasks
    ends = [task + spare * task**2 // tasks**2 for task in range(tasks + 1)]
    ranges = list(pairwise(ends))
    return np.concatenate(context.map(mine_heads, ranges, "Finding frequent itemsets"))


@kernel
def _index(offsets: Ints, items: Int32s, counts: Ints, dense: int) -> Database:
    baskets, frequent = len(offsets) - 1, len(counts)
    dense_bits = np.zeros((dense, (baskets + 63) // 64), np.uint64)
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
def _mine_heads(
    database: Database, first: int, stop: int, search: Search, room: int
) -> tuple[Ints, int]:
    """Returns a buffer and the number of nodes in it; a number above `room` means it gave up."""
    nodes, used = np.empty(1024, np.int64), 0
    tally = np.zeros(stop, np.int32)
    for head in range(first, stop):
        if used == len(nodes):
            nodes = grown(nodes, used, used + 1)
        nodes[used] = node_of(database.counts[head], head, 1)
        used += 1
        if search.max_length > 1:
            holders = database.holders[
                database.holder_starts[head] : database.holder_starts[head + 1]
            ]
            if head < len(database.dense_bits):
                extensions, size = _extend_dense(database, head, search)
            else:
                extensions, size = _extend_sparse(database, head, holders, search, tally)
            nodes, used = _descend(
                database, head, holders, extensions, size, search, tally, nodes, used, room
            )
        if used > room:
            break
    return nodes, used


@kernel
def _allocate(size: int, words: int, search: Search) -> Extensions:
    """Room for the deepest possible path; only what the search reaches is ever touched."""
    rows = size * min(size, search.max_length - 1) + 1
    return Extensions(
        np.empty(rows, np.int64), np.empty(rows, np.int64), np.empty((rows, words), np.uint64)
    )


@kernel
def _extend_dense(database: Database, head: int, search: Search) -> tuple[Extensions, int]:
    extensions = _allocate(head, database.dense_bits.shape[1], search)
    size = 0
    for item in range(head):
        count = _intersect(database.dense_bits, head, item, extensions.bits, size)
        if count >= search.min_count:
            extensions.items[size], extensions.counts[size] = item, count
            size += 1
    return extensions, size


@kernel
def _extend_sparse(
    database: Database, head: int, holders: Int32s, search: Search, tally: Int32s
) -> tuple[Extensions, int]:
    """Counts the commoner items in the head's baskets, then maps the frequent ones to bitsets."""
    offsets, items = database.offsets, database.items
    met, homes = _gather(offsets, items, holders, head)
    for item in met:
        tally[item] = 0
    frequent, size = np.empty(len(met) // search.min_count + 1, np.int64), 0
    for item in met:
        tally[item] += 1
        if tally[item] == search.min_count:
            slot = size
            while slot and frequent[slot - 1] > item:
                frequent[slot] = frequent[slot - 1]
                slot -= 1
            frequent[slot] = item
            size += 1

    extensions = _allocate(size, (len(holders) + 63) // 64, search)
    for slot in range(size):
        extensions.items[slot], extensions.counts[slot] = frequent[slot], tally[frequent[slot]]
    if size > 1 and search.max_length > 2:
        # `tally` now maps items to rows of bits, the infrequent ones to a spare row.
        for item in met:
            tally[item] = size
        for slot in range(size):
            tally[frequent[slot]] = slot
        bits = extensions.bits
        bits[: size + 1] = 0
        for place in range(len(met)):
            home = homes[place]
            bits[tally[met[place]], home >> 6] |= np.uint64(1) << np.uint64(home & 63)
    return extensions, size


@kernel
def _gather(offsets: Ints, items: Int32s, holders: Int32s, head: int) -> tuple[Int32s, Int32s]:
    """The items that precede `head` in its baskets, and for each the place of its basket."""
    most = 0
    for basket in holders:
        most += offsets[basket + 1] - offsets[basket]
    met, homes, size = np.empty(most, np.int32), np.empty(most, np.int32), 0
    for home in range(len(holders)):
        place = offsets[holders[home]]
        while items[place] < head:
            met[size], homes[size] = items[place], home
            size += 1
            place += 1
    return met[:size], homes[:size]


@kernel
def _descend(
    database: Database,
    head: int,
    holders: Int32s,
    extensions: Extensions,
    size: int,
    search: Search,
    tally: Int32s,
    nodes: Ints,
    used: int,
    room: int,
) -> tuple[Ints, int]:
    """Appends every frequent itemset that extends `head`."""
    items, counts, bits = extensions
    # By length, for the itemset on the path: its extensions' range, the next to try, its own
    # count, and where its descendants start in `nodes`.
    firsts, stops, cursors, supports, descendants = np.zeros((5, MAX_LENGTH + 1), np.int64)
    length = 1
    stops[1], supports[1], descendants[1] = size, database.counts[head], used
    while length and used <= room:
        chosen, first, support = cursors[length], firsts[length], supports[length]
        if chosen == stops[length]:
            length -= 1
            continue
        cursors[length] += 1
        count, siblings_end = counts[chosen], used
        is_perfect = count == support
        needed = used + 1 + (used - descendants[length] if is_perfect else 0)
        if needed > len(nodes):
            nodes = grown(nodes, used, needed)
        nodes[used] = node_of(count, items[chosen], length + 1)
        used += 1
        if length + 1 == search.max_length:
            continue

        if is_perfect:
            # The item is in every basket of the itemset, so it changes no count: its subtree is
            # that of its earlier siblings, one level down.
            for earlier in range(descendants[length], siblings_end):
                nodes[used] = nodes[earlier] + 1
                used += length_of(nodes[earlier]) < search.max_length
            continue

        words = bits.shape[1]
        tallied = len(holders) > 0 and count * 64 < (chosen - first) * (words + 16)
        if tallied:
            _tally(database, holders, extensions, first, chosen, tally)
        free = stops[length]
        for other in range(first, chosen):
            if counts[other] == support:
                shared = count
            elif tallied and tally[items[other]] < search.min_count:
                continue
            else:
                shared = _intersect(bits, chosen, other, bits, free)
            if shared >= search.min_count:
                items[free], counts[free] = items[other], shared
                free += 1
        length += 1
        firsts[length] = cursors[length] = stops[length - 1]
        stops[length], supports[length], descendants[length] = free, count, used
    return nodes, used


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
def _intersect(source: Words, left: int, right: int, target: Words, row: int) -> int:
    count = 0
    for index in range(source.shape[1]):
        word = source[left, index] & source[right, index]
        target[row, index] = word
        count += popcount(word)
    return count
