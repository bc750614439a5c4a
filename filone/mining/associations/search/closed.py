"""Closed and maximal itemsets, found without listing the frequent itemsets below them.

A depth-first search takes each itemset straight to its closure. It also keeps the items that it
has passed over, since those can cover an itemset though they may no longer be added to it.
"""

from typing import NamedTuple

import numpy as np

from filone.arrays import Ints, Words
from filone.data.baskets import Baskets
from filone.mining.associations.itemsets import TOO_MANY_ITEMSETS, Itemsets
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

DENSE_SHARE = 16  # the mean support from which every item gets a bitset over all baskets
SHORT_BITSET = 4096


class Search(NamedTuple):
    min_count: int
    max_length: int
    maximal: bool


def mine(baskets: Baskets, search: Search, context: Context) -> list[Itemsets]:
    counts = baskets.counts[: baskets.frequent_end(search.min_count)]
    is_dense = counts.sum() * DENSE_SHARE >= len(counts) * baskets.size
    database = Database.of(baskets, search.min_count, dense=len(counts) if is_dense else 0)
    sizes: list[int] = []

    def mine_heads(heads: tuple[int, int]) -> Itemsets:
        found = _unflattened(*_mine_heads(database, *heads, search, context.max_rows - sum(sizes)))
        sizes.append(len(found.counts))
        context.check_rows(sum(sizes), "such itemsets", TOO_MANY_ITEMSETS)
        return found

    return context.map(mine_heads, database.head_ranges(), "Finding itemsets")


@kernel
def _mine_heads(
    database: Database, first: int, stop: int, search: Search, room: int
) -> tuple[Ints, int]:
    """Each itemset as its count, its length and its items; and how many there are."""
    found, used, size = np.empty(1024, np.int64), 0, 0
    scratch = np.empty(len(database.counts), np.int32)
    tally = np.zeros(len(database.counts) + 1, np.int64)
    for head in range(first, stop):
        if size > room:
            break
        # Bitsets of all the rarer items would be too many and too long for a very common head.
        has_all = len(database.dense_bits) > 0 or database.counts[head] <= SHORT_BITSET
        neighbours = neighbours_of(database, head, len(database.counts) if has_all else head + 1)
        items = frequent_beside(database, head, neighbours, search.min_count, scratch)[0]
        bits = bit_rows(4 * len(items) + 2, words_of(database, head))
        fill_bits(database, head, neighbours, items, bits, scratch)
        found, used, added = _descend(
            database, head, has_all, items, bits, search, tally, found, used, room - size
        )
        size += added
    return found[:used], size


@kernel
def _descend(
    database: Database,
    head: int,
    has_all: bool,
    items: Ints,
    bits: Words,
    search: Search,
    tally: Ints,
    found: Ints,
    used: int,
    room: int,
) -> tuple[Ints, int, int]:
    """`items` ascend, and include `head`. A slot is a place in `items`."""
    width = len(items)
    # By row of `bits`: its slot. Each itemset on the path owns the rows of its frequent extensions.
    slots, chosen = np.arange(len(bits)), np.count_nonzero(items < head)
    # By depth: those rows, the next to try, the slot it must stay below, and the closure's length.
    firsts, stops, cursors, limits, lengths = np.zeros((5, width + 1), np.int64)
    closure, members = np.empty(width, np.int64), np.zeros(width, np.bool_)
    stops[0], cursors[0], limits[0] = width, chosen, chosen + 1
    depth = length = size = 0
    while depth >= 0 and size <= room:
        chosen = cursors[depth]
        if chosen == stops[depth] or slots[chosen] >= limits[depth]:
            depth -= 1
            continue
        cursors[depth] += 1
        while length > lengths[depth]:
            length -= 1
            members[closure[length]] = False
        free = stops[depth]
        if free + width >= len(bits):
            bits, slots = _deepened(bits, free), grown(slots, free)

        count, is_covered = intersect(bits, chosen, chosen, bits, free), False
        for other in range(firsts[depth], stops[depth]):
            shared = intersect(bits, chosen, other, bits, free)
            if shared < count:
                slots[free] = slots[other]
                free += shared >= search.min_count
            elif other <= chosen:
                closure[length], members[slots[other]] = slots[other], True
                length += 1
            else:
                is_covered = True
                break
        if is_covered or length > search.max_length:
            continue
        if not has_all and _rarer_reaches(database, head, bits[chosen], count, count, tally):
            continue

        is_wanted = not search.maximal or free == stops[depth]
        if is_wanted and search.maximal and not has_all:
            is_wanted = not _rarer_reaches(
                database, head, bits[chosen], count, search.min_count, tally
            )
        if is_wanted:
            while used + length + 3 > len(found):
                found = grown(found, used)
            found[used], found[used + 1] = count, length
            used += 2
            for slot in range(width):
                found[used] = items[slot]
                used += members[slot]
            size += 1
        depth += 1
        firsts[depth] = cursors[depth] = stops[depth - 1]
        stops[depth], limits[depth], lengths[depth] = free, slots[chosen], length
        if search.maximal:
            cursors[depth] = _look_ahead(
                bits, slots, firsts[depth], free, limits[depth], search.min_count
            )
    return found, used, size


@kernel
def _look_ahead(bits: Words, slots: Ints, first: int, stop: int, limit: int, min_count: int) -> int:
    """The first extension worth trying. If all are frequent together, only that can be maximal."""
    last = first
    while last + 1 < stop and slots[last + 1] < limit:
        last += 1
        if intersect(bits, first if last == first + 1 else stop, last, bits, stop) < min_count:
            return first
    if last > first:
        intersect(bits, stop, stop, bits, last)
    return last


@kernel
def _deepened(bits: Words, used: int) -> Words:
    deeper = bit_rows(2 * len(bits), bits.shape[1])
    for row in range(used):
        intersect(bits, row, row, deeper, row)
    return deeper


@kernel
def _rarer_reaches(
    database: Database, head: int, homes: Words, count: int, needed: int, tally: Ints
) -> bool:
    """Whether an item rarer than the head is in `needed` of the `count` baskets in `homes`.

    For items without bitsets. Reading a few baskets usually settles it.
    """
    offsets, items, holders = database.offsets, database.items, holders_of(database, head)
    # Counting from above all earlier tallies, kept in the last cell, saves clearing them.
    zero, frequent = tally[-1], len(database.counts)
    tally[-1] += count
    best, left = 0, count
    for index in range(len(homes)):
        word = homes[index]
        while word:
            place = offsets[holders[index * 64 + lowest_bit(word)] + 1] - 1
            while items[place] > head:
                if items[place] < frequent:
                    tally[items[place]] = max(tally[items[place]], zero) + 1
                    best = max(best, tally[items[place]] - zero)
                place -= 1
            left -= 1
            if not best < needed <= best + left:
                return best >= needed
            word &= word - np.uint64(1)
    return False


@kernel
def _unflattened(found: Ints, size: int) -> Itemsets:
    offsets, counts = np.zeros(size + 1, np.int32), np.empty(size, np.int32)
    items, place = np.empty(len(found) - 2 * size, np.int32), 0
    for row in range(size):
        counts[row], offsets[row + 1] = found[place], offsets[row] + found[place + 1]
        for item in range(found[place + 1]):
            items[offsets[row] + item] = found[place + 2 + item]
        place += 2 + found[place + 1]
    return Itemsets(offsets, items, counts)
