"""Eclat: depth-first search over bitsets of baskets.

Each item heads the itemsets in which it is the rarest, and they are mined over its own baskets
alone. That keeps bitsets short on sparse data, and makes the heads independent tasks.

An item that is in every basket of an itemset is a perfect extension: it changes no count below.
The search yields an outline without the subtrees of such items, and they are copied in afterwards.
"""

from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from filone.arrays import Int32s, Ints, Words
from filone.data.baskets import Baskets
from filone.mining.associations.itemsets import TOO_MANY_ITEMSETS
from filone.mining.compiled.bits import intersect, lowest_bit, words_for
from filone.mining.compiled.buffers import grown
from filone.mining.compiled.kernel import kernel
from filone.mining.compiled.nodes import MAX_LENGTH, count_of, length_of, node_of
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
    size: int  # how many extend the head itself


def mine(baskets: Baskets, min_count: int, max_length: int, context: Context) -> Ints:
    """The frequent itemsets as nodes of a prefix tree, each after all its subsets."""
    counts = baskets.counts[: np.count_nonzero(baskets.counts >= min_count)]
    dense = int(np.count_nonzero(counts * DENSE_SHARE >= len(baskets)))
    database = _index(baskets.offsets, baskets.items, counts, dense)
    search = Search(min_count, min(max_length, MAX_LENGTH))
    sizes: list[float] = []

    def mine_heads(heads: tuple[int, int]) -> tuple[Ints, int]:
        outline, size = _mine_heads(database, *heads, search, context.max_rows - sum(sizes, 0.0))
        sizes.append(size)
        context.check_rows(sum(sizes), "frequent itemsets", TOO_MANY_ITEMSETS)
        return outline, int(size)

    # The commonest heads cost most each, so tasks start narrow and widen.
    tasks = max(min(len(counts), TASKS), 1)
    ends = [task + (len(counts) - tasks) * task**2 // tasks**2 for task in range(tasks + 1)]
    found = context.map(mine_heads, list(pairwise(ends)), "Finding frequent itemsets")
    starts = [0, *accumulate(size for _, size in found)]
    nodes = np.empty(starts[-1], np.int64)
    context.threads.map(
        lambda n: _fill_in(found[n][0], search.max_length, nodes[starts[n] : starts[n + 1]]),
        range(tasks),
    )
    return nodes


@kernel
def _index(offsets: Ints, items: Int32s, counts: Ints, dense: int) -> Database:
    baskets, frequent = len(offsets) - 1, len(counts)
    dense_bits = np.zeros((dense, words_for(baskets)), np.uint64)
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
    database: Database, first: int, stop: int, search: Search, room: float
) -> tuple[Ints, float]:
    """An outline, and how many itemsets it stands for; a number above `room` means it gave up."""
    outline, used, size = np.empty(1024, np.int64), 0, 0.0
    tally = np.zeros(stop, np.int32)
    for head in range(first, stop):
        holders = database.holders[database.holder_starts[head] : database.holder_starts[head + 1]]
        if search.max_length == 1:
            extensions = _allocate(0, 0, search)
        elif head < len(database.dense_bits):
            extensions = _extend_dense(database, head, search)
        else:
            extensions = _extend_sparse(database, head, holders, search, tally)
        outline, used, added = _descend(
            database, head, holders, extensions, search, tally, outline, used, room - size
        )
        size += added
        if size > room:
            break
    return outline[:used], size


@kernel
def _allocate(size: int, words: int, search: Search) -> Extensions:
    """Room for the deepest possible path; only what the search reaches is ever touched."""
    rows = size * min(size, search.max_length - 1) + 1
    bits = np.empty((rows, words), np.uint64)
    return Extensions(np.empty(rows, np.int64), np.empty(rows, np.int64), bits, size)


@kernel
def _extend_dense(database: Database, head: int, search: Search) -> Extensions:
    items, counts, bits, _ = _allocate(head, database.dense_bits.shape[1], search)
    size = 0
    for item in range(head):
        items[size], counts[size] = item, intersect(database.dense_bits, head, item, bits, size)
        size += counts[size] >= search.min_count
    return Extensions(items, counts, bits, size)


@kernel
def _extend_sparse(
    database: Database, head: int, holders: Int32s, search: Search, tally: Int32s
) -> Extensions:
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

    extensions = _allocate(size, words_for(len(holders)), search)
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
    return extensions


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
    search: Search,
    tally: Int32s,
    outline: Ints,
    used: int,
    room: float,
) -> tuple[Ints, int, float]:
    """Outlines the itemsets that `head` heads, and counts them."""
    items, counts, bits, free = extensions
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
