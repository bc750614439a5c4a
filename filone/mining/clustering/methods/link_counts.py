"""ROCK's links, which are neighbours in common: the groups that they join, and their counts.

A row's links to all others are the sum of its neighbours' bitsets, so they cost in proportion to
its neighbours. Most rows have few, and are summed again when needed rather than kept. Where most
have many, it is quicker to intersect each pair's bitsets and keep all.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from filone.arrays import Floats, Ints, Words
from filone.mining.compiled.bits import bit_rows, count_bits, intersect, lowest_bit, words_for
from filone.mining.compiled.kernel import kernel
from filone.mining.compiled.tallies import BATCH, LINE, add_bits
from filone.threads import Threads

Counts = NDArray[np.uint16]

FEW_NEIGHBOURS = 255  # a row with more is kept
DENSE_SHARE = 16  # intersecting pays once one member in this many is a neighbour
TILE = 32  # rows whose bitsets stay in the nearest cache
NOT_KEPT = -1


class LinkCounts(NamedTuple):
    """Within one linked group."""

    neighbours: Words
    renumbered: Words
    group: Ints
    kept: Counts
    places: Ints  # by member, its row of `kept`

    @classmethod
    def of(
        cls, neighbours: Words, renumbered: Words, group: Ints, threads: Threads
    ) -> "LinkCounts":
        degrees = _sizes(neighbours, group)
        is_dense = DENSE_SHARE * degrees.mean() > len(group)
        is_kept = (degrees > FEW_NEIGHBOURS) | is_dense
        rows, places = group[is_kept], np.where(is_kept, is_kept.cumsum() - 1, NOT_KEPT)
        kept = np.zeros(
            (len(rows), len(group) if is_dense else 64 * words_for(len(group))), np.uint16
        )

        def count(first: int) -> None:
            if is_dense:
                _intersect_tile(renumbered, group, first, kept)
            else:
                tile = slice(first, first + TILE)
                _add_neighbours(neighbours, renumbered, rows[tile], kept[tile])

        threads.map(count, range(0, len(rows), TILE))
        return cls(neighbours, renumbered, group, kept, places)


@kernel
def links_of(counts: LinkCounts, member: int) -> Floats:
    neighbours, renumbered, group, rows, places = counts
    row, links = places[member], np.empty(len(group))
    if row == NOT_KEPT:
        rows, row = np.zeros((1, rows.shape[1]), np.uint16), 0
        _add_neighbours(neighbours, renumbered, group[member : member + 1], rows)
    for other in range(len(links)):
        links[other] = rows[np.uint64(row), other]
    return links


@kernel
def _intersect_tile(bits: Words, group: Ints, first: int, counts: Counts) -> None:
    """A tile of members with all earlier ones, both ways round."""
    stop = min(first + TILE, len(group))
    for b in range(stop):
        for a in range(max(first, b), stop):
            counts[a, b] = counts[b, a] = intersect(bits, group[a], group[b], None, 0)


@kernel
def _add_neighbours(neighbours: Words, renumbered: Words, rows: Ints, counts: Counts) -> None:
    for place, row in enumerate(rows):
        middles = _members(neighbours[row])
        for first in range(0, len(middles), BATCH):
            for word in range(0, counts.shape[1] // 64, LINE):
                add_bits(counts[place], renumbered, middles[first : first + BATCH], word)


@kernel
def linked_groups(neighbours: Words) -> Ints:
    """Numbers the groups of rows that chains of links join: a row's neighbours are all linked."""
    size, words = neighbours.shape
    groups, count = np.full(size, -1), 0
    ungrouped, unused = np.full(words, ~np.uint64(0)), np.full(words, ~np.uint64(0))
    for start in range(size):
        if groups[start] >= 0:
            continue
        groups[start], waiting = count, [start]
        while waiting:
            for middle in _taken(neighbours[waiting.pop()], unused):
                for row in _taken(neighbours[middle], ungrouped):
                    groups[row] = count
                    waiting.append(row)
        count += 1
    return groups


@kernel
def renumbered_by_group(neighbours: Words, groups: Ints) -> Words:
    """Each row's neighbours, which are all of one group, by their places in that."""
    places, sizes = np.empty(len(groups), np.uint64), np.zeros(len(groups), np.int64)
    for row, group in enumerate(groups):
        places[row] = sizes[group]
        sizes[group] += 1
    bits = bit_rows(len(groups), words_for(sizes.max()))
    bits[:] = 0
    for row in range(len(groups)):
        for other in _members(neighbours[row]):
            place = places[other]
            bits[row, place >> np.uint64(6)] |= np.uint64(1) << (place & np.uint64(63))
    return bits


@kernel
def _sizes(bits: Words, rows: Ints) -> Ints:
    sizes = np.empty(len(rows), np.int64)
    for place, row in enumerate(rows):
        sizes[place] = count_bits(bits[row])
    return sizes


@kernel
def _taken(bits: Words, left: Words) -> Ints:
    """The members that are still left, and now are not."""
    both = np.empty_like(bits)
    for index in range(len(bits)):
        both[index], left[index] = bits[index] & left[index], left[index] & ~bits[index]
    return _members(both)


@kernel
def _members(bits: Words) -> Ints:
    members, used = np.empty(count_bits(bits), np.int64), 0
    for index, word in enumerate(bits):
        while word:
            members[used], used = 64 * index + lowest_bit(word), used + 1
            word &= word - np.uint64(1)
    return members
